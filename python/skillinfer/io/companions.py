"""Files that go with a table already read: more attributes, and new entities."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable
from typing import Any, Protocol, Unpack

import pandas as pd

from skillinfer._present.words import entities, listed
from skillinfer._support.errors import warn
from skillinfer.io.records import read_records
from skillinfer.io.sources import read_grid
from skillinfer.io.table import ReadOptions, Table, as_names, read_table

__all__ = ["read_attributes", "read_column_names", "read_new_entities", "read_new_table"]


_OF_TEXT = ("sep", "decimal", "encoding")
_OF_LONG = ("long", "where", "duplicates")


class _Known(Protocol):
    """What is needed of a population."""

    @property
    def feature_names(self) -> list[Hashable]: ...

    @property
    def attributes(self) -> pd.DataFrame: ...


def read_column_names(path: str | os.PathLike[str], **options: Any) -> list[str]:
    """A file's columns. `options` are `read_table`'s sheet, header_row, sep, decimal, encoding."""
    return list(read_grid(path, **options).columns)


def read_attributes(path: str | os.PathLike[str], attributes: pd.DataFrame) -> pd.DataFrame:
    """`attributes` with a file's columns added as text, in place of any of the same name.

    Rows are matched by label: in the column that is named like the index, or else in the first.
    """
    grid, index = read_grid(path), attributes.index
    columns = list(grid.columns)
    key = str(index.name) if index.name in columns else columns[0]
    side = read_records(path, text=columns)
    # As a cell, the label `NA` would be missing.
    side.index = pd.Index(list(grid.text(key)))
    if side.index.has_duplicates:
        raise ValueError(f"{path} repeats {listed(side.index[side.index.duplicated()].unique())}")
    labels = pd.Index([str(label) for label in index])
    absent = labels[~labels.isin(side.index)]
    if len(absent) == len(labels):
        raise ValueError(f"the column {key!r} of {path} holds none of {listed(labels, 3)}")
    if len(absent):
        warn(f"{path} has no row for {entities(len(absent))}: {listed(absent, 3)}.")
    added = side.drop(columns=key).reindex(labels).set_axis(index)
    return attributes.drop(columns=added.columns, errors="ignore").join(added)


def read_new_entities(
    path: str | os.PathLike[str], pop: _Known, **options: Unpack[ReadOptions]
) -> pd.DataFrame:
    """A file with some of a population's features, as the frame that its `predict` takes.

    `options` are those that the population's own table was read with. How its cells are spelt
    holds here too, a long layout holds if this file has those columns, and what it left out is
    left out.
    """
    return read_new_table(path, pop, **options).values


def read_new_table(
    path: str | os.PathLike[str],
    pop: _Known,
    *,
    attributes: Iterable[Hashable] = (),
    **options: Unpack[ReadOptions],
) -> Table:
    """As `read_new_entities`, with those of these `attributes` that the file has."""
    given: dict[str, Any] = dict(options)
    wanted = {str(name): name for name in attributes}
    reading = {name: given[name] for name in _OF_TEXT if name in given}
    present = list(read_grid(path, **reading).columns)
    features, known = {str(name): name for name in pop.feature_names}, pop.attributes
    if given.get("long") and set(given["long"]) <= set(present):
        reading |= {name: given[name] for name in _OF_LONG if name in given}
    elif set(present) <= {known.index.name, *map(str, known.columns)} - set(features):
        return _unmeasured(path, known.index.name, wanted, reading)
    else:
        others = [*as_names(given.get("exclude")), *map(str, known.columns)]
        reading["keep"] = [name for name in present if name in features]
        reading["text"] = [name for name in present if name in others and name not in features]
        if known.index.name in present:
            reading["index_col"] = known.index.name
        elif wanted and all(name in features or name in wanted for name in present):
            reading["index_col"] = False
    new = read_table(path, na_values=given.get("na_values"), **reading)
    for note in new.left_out:
        warn(f"{path}: ", note)
    if words := [name for name in new.attributes.columns if name in features]:
        raise ValueError(f"{listed(words)} in {path} must hold numbers")
    values = new.values
    if given.get("columns") is not None:
        values = values[[name for name in values.columns if name in features]]
    described = new.attributes
    if described.index.name in wanted:  # it was taken for the labels
        described = described.assign(**{str(described.index.name): described.index})
    described = described[[name for name in wanted if name in described.columns]]
    return Table(values.rename(columns=features), described.rename(columns=wanted), new.left_out)


def _unmeasured(
    path: str | os.PathLike[str],
    key: Hashable,
    wanted: dict[str, Hashable],
    reading: dict[str, Any],
) -> Table:
    """A file of names and attributes alone."""
    grid = read_grid(path, **reading)
    records = read_records(path, text=list(grid.columns), **reading)
    if key in grid.columns:  # as a cell, the label `NA` would be missing
        records.index = pd.Index(list(grid.text(str(key))), name=key)
    described = records[[name for name in wanted if name in records.columns]]
    return Table(pd.DataFrame(index=records.index), described.rename(columns=wanted), ())
