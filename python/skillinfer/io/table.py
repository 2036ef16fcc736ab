"""A file as a table of entities × features."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Literal, TypedDict

import numpy as np
import pandas as pd

from skillinfer._present.messages import Message, Option
from skillinfer._present.words import listed, unknown_label
from skillinfer._support.errors import OptionError
from skillinfer._table import limits
from skillinfer._table.cells import as_text
from skillinfer.io import names
from skillinfer.io.grid import Cells, Grid
from skillinfer.io.labels import IndexCol, entity_index, read_labels
from skillinfer.io.long import widen
from skillinfer.io.numeric import OR_MISSING_OR_TEXT, NaValues, Numbers
from skillinfer.io.roles import KEEP_IT, Request, Roles, assign_roles, computed_summaries
from skillinfer.io.sources import read_grid

__all__ = ["ReadOptions", "Table", "read_table"]


Names = str | Iterable[str] | None


@dataclass(frozen=True, eq=False)
class Table:
    """What a file holds."""

    #: Entities × features, float64, with NaN for a missing cell.
    values: pd.DataFrame
    #: The text columns, with the same index.
    attributes: pd.DataFrame
    #: Sentences that say what was left out, and why.
    left_out: tuple[str, ...]


class ReadOptions(TypedDict, total=False):
    """The keyword options of `read_table`."""

    index_col: IndexCol
    columns: Names
    exclude: Names
    keep: Names
    text: Names
    sheet: str | int | None
    long: Sequence[str] | None
    where: Mapping[str, object] | None
    duplicates: Literal["error", "mean"]
    na_values: NaValues
    encoding: str | None
    sep: str | None
    decimal: str | None
    header_row: int | None


def read_table(
    path: str | os.PathLike[str],
    *,
    index_col: IndexCol = None,
    columns: Names = None,
    exclude: Names = None,
    keep: Names = None,
    text: Names = None,
    sheet: str | int | None = None,
    long: Sequence[str] | None = None,
    where: Mapping[str, object] | None = None,
    duplicates: Literal["error", "mean"] = "error",
    na_values: NaValues = None,
    encoding: str | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    header_row: int | None = None,
) -> Table:
    """Read a CSV, TSV (gzipped too), xlsx or Parquet file of scores.

    Args:
        path: The file.
        index_col: The label column by name or position from 0, several names, or False for none.
        columns: The only features to read, in this order.
        exclude: Columns or rows to leave out.
        keep: Ranks, averages and totals, columns or rows, to read although they are derived.
        text: Columns to read as attributes although they hold numbers.
        sheet: A workbook's sheet, by name or position from 0.
        long: The entity, feature and value columns of a table with one score a row.
        where: Read only the rows with this value, or one of these values, in each named column.
        duplicates: Whether a long table's repeated scores are an error or averaged.
        na_values: More spellings of a missing cell, such as "pending" or -99.
        encoding: The text's encoding.
        sep: The character between cells.
        decimal: The decimal mark, "." or ",".
        header_row: The row with the names, counted from 1; 0 if there is none.

    Raises:
        ValueError: The file is faulty or ambiguous. The message says where, and what settles it.
        KeyError: An option names a column, row or sheet that the file does not have.
    """
    if duplicates not in ("error", "mean"):
        raise OptionError(Option("duplicates"), f" must be 'error' or 'mean', not {duplicates!r}")
    if long is None and duplicates != "error":
        raise OptionError(
            Option("duplicates"), " applies to long tables: pass ", Option("long"), " too"
        )
    if long is not None and index_col is not None:
        raise OptionError(
            Option("long"), " already names the label column: leave out ", Option("index_col")
        )
    grid = read_grid(
        path, sheet=sheet, encoding=encoding, sep=sep, decimal=decimal, header_row=header_row
    )
    for name, wanted in (where or {}).items():
        grid = _filter(grid, grid.find(name), wanted)
    if long is not None:
        grid = widen(grid, long, duplicates, na_values)

    request = Request(
        index_col=index_col,
        columns=None if columns is None else [grid.find(name) for name in as_names(columns)],
        exclude=as_names(exclude),
        keep=as_names(keep),
        text=[grid.find(name) for name in as_names(text)],
    )
    grid = _without_summary_rows(grid, request, na_values)
    numbers, roles, labels = _lay_out(grid, request, na_values)
    texts = {name: numbers.text(name) for name in roles.attributes}
    # The file's text is as large as the scores, and must be gone before they are copied.
    grid = numbers.grid = replace(numbers.grid, as_typed=None)
    return _assemble(numbers, roles, labels, texts, request)


def as_names(given: object) -> list[str]:
    """One name, several or None, as a list of distinct texts."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        return list(dict.fromkeys(map(as_text, given)))
    return [] if given is None else [as_text(given)]


def _filter(grid: Grid, name: str, wanted: object) -> Grid:
    texts, values = grid.text(name), as_names(wanted)
    present = dict.fromkeys(texts)
    for value in values:
        if value not in present:
            raise unknown_label(f"{name!r} value", value, present)
    if not values:
        raise OptionError(Option("where"), f" gives no value for {name!r}")
    chosen = pd.Index(texts).isin(values)
    return grid.take(
        chosen, f"Left out {(~chosen).sum()} rows whose {name!r} is not {listed(values)}."
    )


def _without_summary_rows(grid: Grid, request: Request, na_values: NaValues) -> Grid:
    """Drop a closing `Total` row whose title stands in a first column of ranks or ids.

    That word would otherwise decide what the column is taken for.
    """
    first = next(iter(grid.columns))
    if grid.columns[first].dtype != object or len(grid.rows) < 2:
        return grid
    title = as_text(grid.columns[first][-1])
    if not names.names_summary(title) or title in request.keep + request.exclude:
        return grid
    trimmed = grid.take(np.arange(len(grid.rows)) < len(grid.rows) - 1, _summary_note([title]))
    return trimmed if Numbers(trimmed, na_values).kind(first) == "number" else grid


def _summary_note(rows: Sequence[str]) -> str:
    return Message(f"Left out {listed(rows)} as a summary of the other rows", KEEP_IT)


def _lay_out(grid: Grid, request: Request, na_values: NaValues) -> tuple[Numbers, Roles, Cells]:
    """The rows that are entities, each column's role, and each row's label."""
    numbers = Numbers(grid, na_values)
    roles = assign_roles(grid, numbers, request)
    labels = read_labels(grid, roles.labels) if roles.labels else np.array([], dtype=object)
    if named := request.exclude + request.keep:
        known = dict.fromkeys([*grid.columns, *labels])
        for name in named:
            if name not in known:
                raise unknown_label("column or row", name, known)

    excluded = [name for name in request.exclude if name not in grid.columns]
    summaries = [row for row in names.summaries_among(labels) if row not in request.keep + excluded]
    if summaries:
        # Alone, Max may be someone's name; in the closing rows, beside a mean, it is not.
        closing = takewhile(lambda row: row in summaries or names.names_spread(row), labels[::-1])
        summaries += [row for row in closing if row not in summaries + request.keep + excluded]
    if excluded or summaries:
        wanted = ~pd.Index(labels).isin(excluded + summaries)
        notes = [_summary_note(summaries)] if summaries else []
        notes += [f"Left out row {listed(excluded)}, as asked."] if excluded else []
        if not wanted.any():
            raise OptionError("no row is left.", *(Message(" ", note) for note in notes))
        grid, labels = grid.take(wanted, *notes), labels[wanted]
        numbers = Numbers(grid, na_values)
        # Text in the dropped rows no longer counts against a column.
        roles = assign_roles(grid, numbers, request, labels=roles.labels)
    return numbers, roles, labels


def _assemble(
    numbers: Numbers, roles: Roles, labels: Cells, texts: dict[str, Cells], request: Request
) -> Table:
    grid = numbers.grid
    index = (
        entity_index(grid, roles.labels, labels) if roles.labels else pd.RangeIndex(len(grid.rows))
    )
    if not roles.features:
        raise OptionError(
            f"no column of scores is among {listed(grid.columns)}: pass ",
            Option("sep"),
            ", ",
            Option("header_row"),
            ", ",
            Option("sheet"),
            " or ",
            Option("columns"),
            " to say where they are",
        )
    limits.check_size(len(index), len(roles.features))
    scores = numbers.read(roles.features, advice=OR_MISSING_OR_TEXT)
    values = pd.DataFrame(scores, index=index, columns=roles.features, copy=False)
    notes = [*grid.notes, *roles.notes]
    if request.columns is None:
        for name in computed_summaries(values):
            if name not in request.keep:
                values = values.drop(columns=name)
                notes.append(
                    Message(
                        f"Left out column {name!r}: it is the mean or sum of the other columns",
                        KEEP_IT,
                    )
                )
    return Table(values, pd.DataFrame(texts, index=index), tuple(notes))
