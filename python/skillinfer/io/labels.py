"""Which column names the entities."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from skillinfer._present.messages import Option
from skillinfer._present.words import listed
from skillinfer._support.errors import OptionError
from skillinfer.io import names
from skillinfer.io.grid import Cells, Grid
from skillinfer.io.numeric import Kind, Numbers

__all__: list[str] = []


IndexCol = str | int | Sequence[str] | None

# A rating scale can run 1, 2, 3 ... by chance in a shorter table.
_FEWEST_COUNTED_ROWS = 10
_LINK_OR_DATE = re.compile(r"https?://|\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{2,4}")


def is_identifier(grid: Grid, numbers: Numbers, name: str) -> bool:
    """Whether a column of digits names things: `person`, `id`, or cells such as `007`."""
    column = grid.columns[name]
    if names.names_entities(name):
        # Further right, fractions under such a name are scores: a benchmark may be called "agent".
        leading = name == next(iter(grid.columns))
        return (leading or numbers.are_whole(name)) and bool(np.any(grid.text(name) != ""))
    return column.dtype == object and any(
        isinstance(cell, str) and re.fullmatch(r"\s*0\d+\s*", cell) for cell in column
    )


def counts_rows(grid: Grid, numbers: Numbers, name: str) -> bool:
    """Whether a column of digits only numbers the rows."""
    first = name == next(iter(grid.columns))
    by_name = names.names_row_numbers(name) or (first and name in grid.unnamed)
    if not (by_name or first) or not numbers.are_whole(name):
        return False
    texts = [text for text in grid.text(name) if text]
    if by_name:
        return 0 < len(set(texts)) == len(texts)
    return len(texts) >= _FEWEST_COUNTED_ROWS and any(
        texts == [str(start + i) for i in range(len(texts))] for start in (0, 1)
    )


def find_label_columns(
    grid: Grid, index_col: IndexCol, kinds: Mapping[str, Kind], counters: Sequence[str]
) -> list[str]:
    """The columns that label the rows, if any. `kinds` holds the columns that are free to."""
    if index_col is False:
        return []
    if index_col is not None:
        return _requested(grid, index_col)
    # Filtering a DataFrame leaves an unnamed index of old row numbers, which pandas stores.
    if grid.stored_index and not set(grid.stored_index) <= set(counters):
        return list(grid.stored_index)

    texts = {name: grid.text(name) for name, kind in kinds.items() if kind == "text"}
    first = next(iter(grid.columns))
    titled = [
        name
        for name in texts
        if names.names_entities(name) or (name == first and name in grid.unnamed)
    ]
    untitled = [name for name in texts if not _LINK_OR_DATE.match(texts[name][0])]
    # A few repeats make a faulty label column, which is an error; many make an attribute.
    n_distinct = {name: len(set(filter(None, cells))) for name, cells in texts.items()}
    varied = [name for name in texts if 2 * n_distinct[name] > len(grid.rows)]
    unique = [name for name in varied if n_distinct[name] == len(grid.rows)]
    for candidates in (
        [name for name in titled if name in varied],
        titled,
        [name for name in untitled if name in varied and (name in unique or name == first)],
        counters,
        [name for name in texts if name == first],
    ):
        if candidates:
            return [candidates[0]]
    return []


def _requested(grid: Grid, index_col: str | int | Sequence[str]) -> list[str]:
    if not isinstance(index_col, str | int):
        return [grid.find(name) for name in index_col]
    every = list(grid.columns)
    if isinstance(index_col, str) and (index_col in every or not index_col.isdecimal()):
        return [grid.find(index_col)]
    if index_col is True or not 0 <= int(index_col) < len(every):
        raise OptionError(
            Option("index_col", str(index_col)), f" is no position among {len(every)} columns"
        )
    return [every[int(index_col)]]


def read_labels(grid: Grid, columns: Sequence[str]) -> Cells:
    """Each row's label; the parts of a label that spans columns are joined by ' / '."""
    if len(columns) == 1:
        return grid.text(columns[0])
    parts = zip(*(grid.text(name) for name in columns), strict=True)
    return np.array([" / ".join(filter(None, part)) for part in parts], dtype=object)


def entity_index(grid: Grid, columns: Sequence[str], labels: Cells) -> pd.Index:
    """The labels as an index, once each is known to be present and unique."""
    title = " / ".join(name for name in columns if name not in grid.unnamed) or None
    index: pd.Index = pd.Index(labels.tolist(), name=title)
    if (labels == "").any():
        raise OptionError(
            f"{grid.place(int(np.argmax(labels == '')), columns[0])} has no label: "
            "fill it in, delete the row if it is no entity, or pass ",
            Option("index_col"),
        )
    if index.has_duplicates:
        repeated = index[index.duplicated()].unique()
        raise OptionError(
            f"column {listed(columns)} repeats {listed(repeated)} "
            f"(first in rows {listed(grid.rows[labels == repeated[0]].tolist(), 3)}): pass ",
            Option("index_col"),
            " to name the labels (",
            Option("index_col", "False"),
            " if there are none), ",
            Option("where"),
            " to choose rows, or ",
            Option("long"),
            " if each row holds one score",
        )
    return index
