"""Which column names the entities."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise

import numpy as np
import pandas as pd

from skillinfer._present.messages import Message, Option
from skillinfer._present.words import listed
from skillinfer._support.errors import OptionError
from skillinfer._table.cells import is_link_or_date
from skillinfer.io import names
from skillinfer.io.grid import Cells, Grid
from skillinfer.io.numeric import Kind, Numbers

__all__: list[str] = []


IndexCol = str | int | Sequence[str] | None

# A rating scale can run 1, 2, 3 ... by chance in a shorter table.
_FEWEST_COUNTED_ROWS = 10
_MOST_NAMED, _MOST_TRIED, _MOST_KEYS = 8, 20, 3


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

    first = next(iter(grid.columns))
    texts = {name: grid.text(name) for name, kind in kinds.items() if kind == "text"}
    titled = [
        name
        for name in texts
        if names.names_entities(name) or (name == first and name in grid.unnamed)
    ]
    untitled = [name for name in texts if not is_link_or_date(texts[name][0])]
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
            chosen = candidates[0]
            if chosen in texts and chosen not in unique:
                if _is_stamp(chosen):  # two people may send a form in the same minute
                    return []
                if names.names_part_of_a_name(chosen):
                    return list(filter(names.names_part_of_a_name, texts))
                # One heading may stand over both parts of a name.
                beside = dict(pairwise(grid.columns)).get(chosen)
                if beside in grid.unnamed and beside in varied:
                    return [chosen, beside]
            return [chosen]
    return []


def _is_stamp(name: str) -> bool:
    return names.words_of(name).replace(" ", "") in ("timestamp", "startdate", "starttime")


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
    first, *others = (grid.text(name) for name in columns)
    labels = _joined(first, others)
    if len(set(labels)) < len(labels):  # a family may be named once, above its sizes
        filled = _joined(accumulate(first, lambda above, text: text or above), others)
        return filled if len(set(filled)) == len(filled) else labels
    return labels


def _joined(first: Iterable[str], others: Sequence[Cells]) -> Cells:
    parts = zip(first, *others, strict=True)
    return np.array([" / ".join(filter(None, part)) for part in parts], dtype=object)


def entity_index(
    grid: Grid, columns: Sequence[str], labels: Cells, roles: Sequence[Sequence[str]]
) -> pd.Index:
    """The labels as an index, once each is known to be present and unique.

    `roles` are the attributes and the features, among which a message looks for a remedy.
    """
    title = " / ".join(name for name in columns if name not in grid.unnamed) or None
    index: pd.Index = pd.Index(labels.tolist(), name=title)
    if (blank := labels == "").any():
        rows = grid.rows[blank].tolist()
        raise OptionError(
            f"{grid.place(int(np.argmax(blank)), columns[0])} has no label: fill it in, or pass ",
            *_remedy_for_blanks(grid, columns, labels),
            Message(Option("skip_rows", repr(rows)), " if such a row is no entity, or ")
            if len(rows) <= _MOST_NAMED and not blank.all()
            else "",
            Option("index_col", "False"),
            " to number the rows",
        )
    if index.has_duplicates:
        repeated = index[index.duplicated()].unique()
        raise OptionError(
            f"column {listed(columns)} repeats {listed(repeated)} "
            f"(first in rows {listed(grid.rows[labels == repeated[0]].tolist(), 3)}): pass ",
            *_remedies_for_repeats(grid, columns, index, *roles),
            Option("index_col", "False"),
            " to number the rows",
        )
    return index


def _remedy_for_blanks(grid: Grid, columns: Sequence[str], labels: Cells) -> Iterator[str]:
    every = list(grid.columns)
    pair = every[every.index(columns[0]) :][:2]
    if len(columns) == 1 and len(pair) == 2 and labels[0]:
        parts = grid.text(pair[1])
        is_setting = all(parts) and len(set(parts[labels == ""])) < (labels == "").sum()
        if is_setting and len(set(read_labels(grid, pair))) == len(labels):
            yield Message(Option("index_col", repr(pair)), " if it continues the one above, or ")


def _remedies_for_repeats(
    grid: Grid, columns: Sequence[str], index: pd.Index, texts: Sequence[str], scores: Sequence[str]
) -> Iterator[str]:
    """Only those that work on this file."""
    whole = [name for name in scores[:_MOST_NAMED] if grid.columns[name].dtype.kind != "f"]
    frame = pd.DataFrame({name: grid.text(name) for name in [*texts[:_MOST_TRIED], *whole]})
    frame = frame[[name for name, cells in frame.items() if not cells[0].startswith("http")]]
    keys: list[str] = []
    left = int(index.duplicated().sum())
    while left and len(keys) < _MOST_KEYS and len(frame.columns):
        # Text before numbers, and few values before many: a score tells any rows apart.
        tried = {
            name: int(frame[[*keys, name]].assign(**{"": index}).duplicated().sum())
            for name in frame.columns
            if name not in keys and (name in texts or 2 * frame[name].nunique() <= len(frame))
        }
        best = min(
            tried, key=lambda n: (tried[n], n not in texts, frame[n].nunique()), default=None
        )
        if best is None or tried[best] == left:
            break
        keys, left = [*keys, best], tried[best]
    if keys and not left:
        yield Message(Option("index_col", repr([*columns, *keys])), " to tell them apart, or ")
    values = [name for name in scores if name not in keys]
    value = next(filter(names.names_value, values), values[0] if len(values) == 1 else None)
    if keys and value and len(columns) == 1 and 2 * index.nunique() <= len(index):
        pair = [name for name in grid.columns if name in (columns[0], keys[0])]
        pair.sort(key=lambda name: not names.mentions_entities(name))
        yield Message(Option("long", repr([*pair, value])), " if each row holds one score, or ")
    elif len(keys) == 1 and not left and (usual := frame[keys[0]].mode()[0]):
        yield Message(Option("where", repr({keys[0]: usual})), " to read some of the rows, or ")
    if len(extra := grid.rows[index.duplicated()].tolist()) <= _MOST_NAMED and left:
        yield Message(Option("skip_rows", repr(extra)), " to keep the first of each, or ")
