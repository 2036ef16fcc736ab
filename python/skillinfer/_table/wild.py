"""Single cells that lie so far from the rest of their column that they can rule a score."""

from __future__ import annotations

import math

import numpy as np

from skillinfer._support.arrays import Floats
from skillinfer._table.dataset import Dataset

Cell = tuple[int, int]

# A wild value lies this many times further from the others than those spread.
_GAP = 5.0
_FEWEST_OTHERS = 8
_FEWEST_DISTINCT = 3


def wild_cells(data: Dataset) -> list[Cell]:
    """Rows and columns. At most two of a column's values are wild, or one in a hundred."""
    columns = data.columns
    most = np.maximum(2, columns.count // 100)
    with np.errstate(invalid="ignore", divide="ignore"):
        farthest = np.maximum(columns.max - columns.mean, columns.mean - columns.min) / columns.std
        # m values that are far out have z-scores near √(n / m − 1), so few columns need sorting.
        suspects = farthest > np.minimum(0.7 * np.sqrt(columns.count / most - 1), 5)
    cells = []
    for j in np.flatnonzero(suspects).tolist():
        values = data.values[:, j]
        low, high = _tame_range(np.sort(values[~np.isnan(values)]), int(most[j]))
        cells += [(row, j) for row in np.flatnonzero((values < low) | (values > high)).tolist()]
    return cells


def _tame_range(ordered: Floats, most: int) -> tuple[float, float]:
    most = min(most, (len(ordered) - _FEWEST_OTHERS) // 2)
    if most < 1:
        return -math.inf, math.inf
    middle = ordered[most:-most]
    if np.count_nonzero(np.diff(middle)) + 1 < _FEWEST_DISTINCT:
        return -math.inf, math.inf
    # From the middle outwards, each side ends at the first gap that is too wide.
    gaps = np.diff(ordered)
    upper = np.flatnonzero(gaps[-most:] > _GAP * (ordered[-most - 1 : -1] - middle[0]))
    lower = np.flatnonzero(gaps[:most] > _GAP * (middle[-1] - ordered[1 : most + 1]))
    return (
        ordered[lower[-1] + 1] if len(lower) else -math.inf,
        ordered[upper[0] - most - 1] if len(upper) else math.inf,
    )


def cells_text(data: Dataset, cells: list[Cell], most: int = 4) -> str:
    """Such as "'m3' on 'maths' (900)"."""
    texts = [
        f"{data.entities.at([row])[0]!r} on {data.features.names[j]!r} ({data.values[row, j]:g})"
        for row, j in cells[:most]
    ]
    return ", ".join(texts) + (f" and {len(cells) - most} more" if len(cells) > most else "")
