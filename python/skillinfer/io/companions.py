"""Files that go with a table already read: more attributes, and new entities."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable
from typing import Any, Protocol, Unpack

import pandas as pd

from skillinfer._present.messages import OF_LONG_TABLES
from skillinfer._present.words import entities, listed, unknown_label
from skillinfer._support.errors import warn
from skillinfer.io import names
from skillinfer.io.declared import Borrowed
from skillinfer.io.grid import Grid
from skillinfer.io.numeric import Numbers
from skillinfer.io.side_files import side_file
from skillinfer.io.sources import read_grid
from skillinfer.io.table import ReadOptions, Table, as_names, read_table

__all__ = ["read_attributes", "read_column_names", "read_new_entities", "read_new_table"]


_OF_TEXT = ("sep", "decimal", "encoding")
_OF_SHEET = ("sheet", "header_row", "skip_rows")


class _Known(Protocol):
    """What is needed of a population."""

    @property
    def feature_names(self) -> list[Hashable]: ...

    @property
    def attributes(self) -> pd.DataFrame: ...

    @property
    def descriptions(self) -> pd.Series[str] | None: ...

    @property
    def instrument(self) -> pd.DataFrame | None: ...


def read_column_names(path: str | os.PathLike[str], **options: Any) -> list[str]:
    """Give the names in a file's header, without reading its cells as numbers.

    It takes these of `ReadOptions`: `sheet`, `encoding`, `sep`, `decimal`, `header_row`,
    `skip_rows` and `task_metric`.
    """
    return list(read_grid(path, **options).columns)


def read_attributes(path: str | os.PathLike[str], attributes: pd.DataFrame) -> pd.DataFrame:
    """Add a file's columns, as text, to the entities' attributes.

    Args:
        path: A table with a row for each entity. Its labels are in the column that is named like
            the index of `attributes`, or else in the first.
        attributes: The attributes so far, such as a `Table`'s or a `Population`'s.

    Returns:
        A new frame with the rows of `attributes`. A column of the file replaces one of the same
        name. An entity that the file lacks gets NaN, with a warning.
    """
    with side_file(path):
        grid, index = read_grid(path), attributes.index
        side = _as_text(grid)
    key = str(index.name) if index.name in grid.columns else next(iter(grid.columns))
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
    """Read new entities that have some of a population's features.

    Args:
        path: A table with a row for each new entity, or results of lm-evaluation-harness.
        pop: The population whose features the columns are.
        **options: The `ReadOptions` that the population's own table was read with. How its cells
            are spelt holds here too, `long` holds if this file has those columns, and what was left
            out there is left out here.

    Returns:
        A frame of entities × features, with NaN where a value is unknown, for `Population.predict`.
    """
    return read_new_table(path, pop, **options).values


def read_new_table(
    path: str | os.PathLike[str],
    pop: _Known,
    *,
    attributes: Iterable[Hashable] = (),
    own_layout: bool = False,
    **options: Unpack[ReadOptions],
) -> Table:
    """Read new entities as `read_new_entities` does, with their attributes and standard errors.

    Args:
        path: A table with a row for each new entity. It may hold names and attributes alone.
        pop: The population whose features the columns are.
        attributes: The names of the attributes to keep, if the file has them.
        own_layout: Whether `options` describe this file, and not the population's.
        **options: Any of `ReadOptions`.

    Returns:
        A `Table`, whose `values` are what `read_new_entities` returns.
    """
    from skillinfer.io.harness import fitting

    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    wanted = {str(name): name for name in attributes}
    shared = _OF_TEXT + _OF_SHEET if own_layout else _OF_TEXT
    reading = {name: given[name] for name in shared if name in given}
    metric = fitting(pop.feature_names, pop.descriptions, given.get("task_metric"))
    grid = read_grid(path, **reading, task_metric=metric)
    present = list(grid.columns)
    features, known = {str(name): name for name in pop.feature_names}, pop.attributes
    if given.get("long") and (own_layout or set(given["long"]) <= set(present)):
        reading |= {name: given[name] for name in OF_LONG_TABLES if name in given}
    elif set(present) <= {known.index.name, *map(str, known.columns)} - set(features):
        return _unmeasured(grid, known.index.name, wanted)
    elif not grid.from_tool:
        others = {*as_names(given.get("exclude")), *map(str, known.columns)}
        # A few rows cannot show that a column is a rank or an average, as the table's did.
        others.update(filter(_may_be_derived, present))
        reading["keep"] = [name for name in present if name in features]
        reading["text"] = [name for name in present if name in others and name not in features]
        if known.index.name in present:
            reading["index_col"] = known.index.name
        elif wanted and all(name in features or name in wanted for name in present):
            reading["index_col"] = False
    del grid
    if own_layout:
        reading |= {n: given[n] for n in ("index_col", "where", "duplicates") if n in given}
        reading |= {n: reading.get(n, []) + as_names(given.get(n)) for n in ("keep", "text")}
    reading |= {"na_values": Borrowed(given.get("na_values")), "recode": given.get("recode")}
    reading |= {"task_metric": metric, "instrument": pop.instrument}
    new = read_table(path, **reading)
    for note in new.left_out:
        warn(f"{path}: ", note)
    if words := [name for name in new.attributes.columns if name in features]:
        raise ValueError(f"{listed(words)} in {path} must hold numbers")
    _refuse_misspelt_items(new.attributes, pop, {*wanted, *reading.get("text", ())})
    values = new.values
    if given.get("columns") is not None:
        values = values[[name for name in values.columns if name in features]]
    described = new.attributes
    if described.index.name in wanted:  # it was taken for the labels
        described = described.assign(**{str(described.index.name): described.index})
    described = described[[name for name in wanted if name in described.columns]]
    errors = new.standard_errors
    return Table(
        values.rename(columns=features),
        described.rename(columns=wanted),
        new.left_out,
        standard_errors=None if errors is None else errors[values.columns].rename(columns=features),
    )


def _refuse_misspelt_items(texts: pd.DataFrame, pop: _Known, expected: set[str]) -> None:
    """An unknown column that holds nothing but the instrument's labels."""
    items = pop.instrument
    every = [] if items is None else items["labels"].dropna().tolist()
    labels = {words.casefold() for each in every for words in each.values()}
    for name, cells in texts.items() if labels else ():
        answers = {str(cell).casefold() for cell in cells.dropna()}
        if name not in expected and answers and answers <= labels:
            raise unknown_label("feature", name, pop.feature_names)


def _may_be_derived(name: str) -> bool:
    """Whether only its values would show it, as against `Average` or `Rank`."""
    is_certain = names.names_summary(name) or names.names_rank(name)
    return not is_certain and (names.hints_strongly(name) or names.mentions_rank(name))


def _unmeasured(grid: Grid, key: Hashable, wanted: dict[str, Hashable]) -> Table:
    """A file of names and attributes alone."""
    records = _as_text(grid)
    if key in grid.columns:
        records.index = pd.Index(list(grid.text(str(key))), name=key)
    described = records[[name for name in wanted if name in records.columns]]
    return Table(pd.DataFrame(index=records.index), described.rename(columns=wanted), ())


def _as_text(grid: Grid) -> pd.DataFrame:
    """Every column as typed, with NaN for an empty cell."""
    grid.refuse_repeats()
    numbers = Numbers(grid, None)
    return pd.DataFrame({name: numbers.text(name) for name in grid.columns})
