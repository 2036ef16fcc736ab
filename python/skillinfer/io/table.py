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
from skillinfer.io.answers import MOST_LEVELS, recoding_advice
from skillinfer.io.cell_messages import OR_MISSING_OR_TEXT
from skillinfer.io.declared import Declared, NaValues, Recode, Rows
from skillinfer.io.features import InstrumentLike, read_features, with_labels
from skillinfer.io.grid import Cells, Grid
from skillinfer.io.labels import IndexCol, entity_index, read_labels
from skillinfer.io.layout import without_maxima
from skillinfer.io.long import widen
from skillinfer.io.numeric import Numbers
from skillinfer.io.roles import KEEP_IT, Request, Roles, assign_roles
from skillinfer.io.sources import read_grid
from skillinfer.io.summaries import computed_rows, computed_summaries, opens_with_maxima

__all__ = ["ReadOptions", "Table", "read_table"]


Names = str | Iterable[str] | None


@dataclass(frozen=True, eq=False)
class Table:
    """The scores in a file, with what stood beside them. `Population.from_table` fits one."""

    #: The scores, entities × features, as float64, with NaN for a missing cell.
    values: pd.DataFrame
    #: The columns that describe the entities and are no scores, as text, with the same index.
    attributes: pd.DataFrame
    #: Sentences that say what was left out or guessed, and why.
    left_out: tuple[str, ...]
    #: The wording of the features that have one, such as a survey's questions; else None.
    descriptions: pd.Series[str] | None = None
    #: The scores' standard errors, in the shape and unit of `values`. One that is unknown is NaN,
    #: and a file without any gives None.
    standard_errors: pd.DataFrame | None = None


class ReadOptions(TypedDict, total=False):
    """The keyword options of `read_table` and `Population.from_file`. Most files need none.

    Wherever several names are taken, one may be given alone.

    Attributes:
        index_col: The column that labels the entities: its name, or its position from 0. Several
            names give labels joined by " / ", and False numbers the rows.
        columns: The only features to read, in this order.
        exclude: Columns or rows to leave out, by name.
        keep: Columns or rows to read as scores although they look like ranks, ids or summaries.
        text: Columns to read as attributes although they hold numbers, such as a year or a size.
        sheet: Which of several tables to read: a workbook's sheet, a Markdown table's heading, a
            JSON key, or a position from 0. For JSON objects by label, "index" or "columns" says
            whether the outer keys are the entities or the features.
        long: The names of the entity, feature and value columns, in a table with one score a row.
        where: Read only the rows with this value, or one of these values, in each named column:
            `{"split": ["dev", "test"]}`.
        duplicates: Whether a long table's repeated scores are an "error" (the default) or are
            averaged ("mean").
        na_values: More spellings of a missing cell, such as "pending" or -99. A mapping limits them
            to some columns: `{"q1": 99}`, `{("q1", "q2"): [98, 99]}` or `{"q*": 99}`.
        encoding: The text's encoding. UTF-8 and Windows-1252 are found without it, and so are
            UTF-16 and UTF-32 with a byte-order mark.
        sep: The character between cells. A comma, semicolon, tab or bar is found without it.
        decimal: The decimal mark, "." or ",". By default the cells show it.
        header_row: The row with the columns' names, counted from 1. With 0 there is none, and they
            are named "column 1", "column 2" and so on.
        skip_rows: The numbers of rows to pass over, counted from 1. Unlike pandas' `skiprows`, 2
            means row 2 alone.
        recode: The number that each answer stands for, or None for no answer: `{"Agree": 4}`, or
            for some columns `{"q1": {"Agree": 4}}`.
        task_metric: For results of lm-evaluation-harness, the metric to read in place of each
            task's main one, such as "acc_norm" or "gsm8k=exact_match". Of several, the first that a
            task has is read. "samples" reads the single items in place of whole tasks.
    """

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
    skip_rows: Rows
    recode: Recode
    task_metric: str | Sequence[str] | None


# Sums of cells near 1e308 overflow, and then match no cell, which is the right answer.
@np.errstate(over="ignore", invalid="ignore")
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
    skip_rows: Rows = None,
    recode: Recode = None,
    task_metric: str | Sequence[str] | None = None,
    instrument: InstrumentLike | None = None,
) -> Table:
    """Read scores from CSV, TSV, xlsx, Parquet, JSON, Markdown or lm-evaluation-harness.

    The format, the header, the label column and the spelling of numbers are found from the content.
    Titles, ranks and averages are left out, and `Table.left_out` says so. `ReadOptions` explains
    the keyword options from `index_col` to `task_metric`, which overrule these guesses.

    Args:
        path: The file, or a folder of harness results or of Parquet parts.
        instrument: A questionnaire's items, as `read_features` takes them. Answers in words are
            then read by their labels.

    Returns:
        A `Table`. Its `values` have a row for each entity and a column for each feature.

    Raises:
        ValueError: The file is faulty or ambiguous. The message says where, and what settles it.
        KeyError: An option names a column, row or sheet that the file does not have.

    Examples:
        >>> import pathlib, tempfile
        >>> folder = tempfile.TemporaryDirectory()
        >>> path = pathlib.Path(folder.name, "board.csv")
        >>> with path.open("w") as file:
        ...     print("Rank;Model;maths;code", file=file)
        ...     print("1;alpha;81,5%;70%", file=file)
        ...     print("2;beta;pending;64,5%", file=file)
        >>> table = read_table(path, na_values="pending")
        >>> print(table.values)
               maths  code
        Model
        alpha   81.5  70.0
        beta     NaN  64.5
        >>> print(*table.left_out)
        Left out 'Rank': ranks are derived from the scores; pass keep= to read them.
        >>> folder.cleanup()
    """
    _check_long(long, duplicates, index_col)
    if instrument is not None:
        recode = with_labels(recode, read_features(instrument))
    grid = read_grid(
        path,
        sheet=sheet,
        encoding=encoding,
        sep=sep,
        decimal=decimal,
        header_row=header_row,
        skip_rows=skip_rows,
        task_metric=task_metric,
    )
    for name, wanted in (where or {}).items():
        grid = _filter(grid, grid.find(name), wanted)
    if long is not None:
        grid, na_values, recode = widen(grid, long, duplicates, na_values, recode), None, None

    request = Request(
        index_col=index_col,
        columns=None if columns is None else [grid.find(name) for name in as_names(columns)],
        exclude=as_names(exclude),
        keep=as_names(keep),
        text=[grid.find(name) for name in as_names(text)],
    )
    declared = Declared(grid, na_values, recode)
    if long is None and not grid.from_tool:
        grid = _without_summary_rows(without_maxima(grid, request.keep), request, declared)
    numbers, roles, labels = _lay_out(grid, request, declared)
    texts = {name: numbers.text(name) for name in roles.attributes}
    index = _index(numbers.grid, roles, labels)
    numbers.look_at(roles.features)
    # The file's text is as large as the scores, and must be gone before they are copied.
    grid = numbers.grid = replace(numbers.grid, as_typed=None)
    return _assemble(numbers, roles, pd.DataFrame(texts, index=index), request)


def _check_long(long: Sequence[str] | None, duplicates: str, index_col: IndexCol) -> None:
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


def _without_summary_rows(grid: Grid, request: Request, declared: Declared) -> Grid:
    """Drop a closing `Total` row whose title stands in a first column of ranks or ids.

    That word would otherwise decide what the column is taken for.
    """
    first = next(iter(grid.columns))
    if grid.columns[first].dtype != object or len(grid.rows) < 2:
        return grid
    title = as_text(grid.columns[first][-1])
    if not names.names_summary(title) or title in request.keep + request.exclude:
        return grid
    note = _summary_note([title], "." if names.names_rank(first) else KEEP_IT)
    trimmed = grid.take(np.arange(len(grid.rows)) < len(grid.rows) - 1, note)
    return trimmed if Numbers(trimmed, declared).kind(first) == "number" else grid


def _summary_note(rows: Sequence[str], advice: str = KEEP_IT) -> str:
    return Message(f"Left out {listed(rows)} as a summary of the other rows", advice)


def _lay_out(grid: Grid, request: Request, declared: Declared) -> tuple[Numbers, Roles, Cells]:
    """The rows that are entities, each column's role, and each row's label."""
    numbers = Numbers(grid, declared)
    roles = assign_roles(grid, numbers, request)
    labels = read_labels(grid, roles.labels) if roles.labels else np.array([], dtype=object)
    if named := request.exclude + request.keep:
        known = dict.fromkeys([*grid.columns, *labels])
        for name in named:
            if name not in known and name not in grid.passed_over:
                raise unknown_label("column or row", name, known)

    excluded = [name for name in request.exclude if name not in grid.columns and name in known]
    found = [] if grid.from_tool else names.summaries_among(labels)
    summaries = [row for row in found if row not in request.keep + excluded]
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
        numbers = Numbers(grid, declared)
        # Text in the dropped rows no longer counts against a column.
        roles = assign_roles(grid, numbers, request, labels=roles.labels)
    return numbers, roles, labels


def _index(grid: Grid, roles: Roles, labels: Cells) -> pd.Index:
    if not roles.labels:
        return pd.RangeIndex(len(grid.rows))
    return entity_index(grid, roles.labels, labels, (roles.attributes, roles.features))


def _assemble(numbers: Numbers, roles: Roles, attributes: pd.DataFrame, request: Request) -> Table:
    grid = numbers.grid
    advice = _recoding_advice(attributes.drop(columns=request.text, errors="ignore"), roles)
    if not roles.features:
        raise _no_scores(grid, roles, advice)
    limits.check_size(len(attributes), len(roles.features))
    scores = numbers.read(roles.features, advice=OR_MISSING_OR_TEXT)
    values = pd.DataFrame(scores, index=attributes.index, columns=roles.features, copy=False)
    notes = [*grid.notes, *roles.notes, *filter(None, [advice]), *numbers.notes]
    errors = _errors(numbers, roles, values)
    if roles.labels and not grid.from_tool:
        rows = [row for row in values.index[computed_rows(values)] if row not in request.keep]
        if rows:
            values, attributes = values.drop(index=rows), attributes.drop(index=rows)
            notes.append(_summary_note(rows))
        if opens_with_maxima(values) and (first := values.index[0]) not in request.keep:
            notes.append(
                Message(
                    f"{first!r} has full marks throughout. If that row holds the maxima, pass ",
                    Option("exclude", repr([first])),
                    ".",
                )
            )
    if request.columns is None and not grid.from_tool:
        for name, parts in computed_summaries(values).items():
            if name not in request.keep:
                values = values.drop(columns=name)
                of = (
                    "the other columns"
                    if len(parts) == len(roles.features) - 1
                    else listed(parts, 3)
                )
                notes.append(
                    Message(f"Left out column {name!r}: it is the mean or sum of {of}", KEEP_IT)
                )
    wording = {name: text for name, text in grid.descriptions.items() if name in values.columns}
    descriptions = pd.Series(wording, name="description") if wording else None
    if errors is not None:
        errors = errors.reindex_like(values)
        errors = errors if errors.notna().any(axis=None) else None
    return Table(values, attributes, tuple(notes), descriptions, errors)


def _recoding_advice(attributes: pd.DataFrame, roles: Roles) -> str:
    if len(attributes.columns) < 1 + bool(roles.features):
        return ""
    answers = {
        str(name): cells.dropna().unique().tolist()
        for name, cells in attributes.items()
        if cells.head(1000).nunique() <= MOST_LEVELS
    }
    return recoding_advice(answers, has_scores=bool(roles.features))


def _no_scores(grid: Grid, roles: Roles, recoding: str) -> OptionError:
    cause = f"no column of scores is among {listed(grid.columns)}."
    if recoding:
        return OptionError(cause, " ", recoding)
    if len(grid.columns) == 1:
        is_spaced = " " in next(iter(grid.columns))
        sep = Option("sep", "' '" if is_spaced else "")
        return OptionError(cause, " If the row holds several cells, pass ", sep, ".")
    return OptionError(
        cause,
        *(Message(" ", note) for note in (*grid.notes, *roles.notes)),
        " If the table begins in another row, pass ",
        Option("header_row"),
        ".",
    )


def _errors(numbers: Numbers, roles: Roles, values: pd.DataFrame) -> pd.DataFrame | None:
    found = {
        name: errors
        for name in values.columns
        for errors in [
            numbers.glance_at_errors(roles.errors[name])
            if name in roles.errors
            else numbers.errors(name)
        ]
        if errors is not None
    }
    if not found:
        return None
    errors = pd.DataFrame(found, index=values.index)
    return errors.reindex(columns=values.columns).mask(values.isna())
