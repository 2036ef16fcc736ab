"""Single cells that lie so far from the rest of their column that they can rule a score."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from skillinfer._native import core
from skillinfer._support.arrays import Ints, frozen
from skillinfer._support.threads import count_threads
from skillinfer._table.columns import Columns
from skillinfer._table.dataset import Dataset

Cell = tuple[int, int]

_MOST_NAMED = 4


def wild_cells(data: Dataset) -> list[Cell]:
    """Rows and columns, by the rule that `adaptive` has for features without bounds."""
    columns = data.columns
    most = np.maximum(2, columns.count // 100)
    with np.errstate(invalid="ignore", divide="ignore"):
        farthest = np.maximum(columns.max - columns.mean, columns.mean - columns.min) / columns.std
        # m values that are far out have z-scores near √(n / m − 1), so few columns need sorting.
        suspects = np.flatnonzero(farthest > np.minimum(0.7 * np.sqrt(columns.count / most - 1), 5))
    values = data.values.take(suspects, axis=1)
    low, high = core.fences(values)
    places, rows = np.nonzero(((values < low) | (values > high)).T)
    return list(zip(rows.tolist(), suspects[places].tolist(), strict=True))


def without_cells(data: Dataset, cells: list[Cell]) -> Dataset:
    return emptied(data, tuple(np.transpose(cells))) if cells else data


def emptied(data: Dataset, where: tuple[Ints, ...]) -> Dataset:
    values = data.values.copy()
    values[where] = np.nan
    return replace(data, values=frozen(values), columns=Columns.of(values, count_threads()))


def cells_text(data: Dataset, cells: list[Cell]) -> str:
    """Such as "'m3' on 'maths' (900)"."""
    texts = [
        f"{data.entities.at([row])[0]!r} on {data.features.names[j]!r} ({data.values[row, j]:g})"
        for row, j in cells[:_MOST_NAMED]
    ]
    more = len(cells) - len(texts)
    return ", ".join(texts) + (f" and {more} more" if more else "")
