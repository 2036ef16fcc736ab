"""Rows that are copies, or near copies, of one another."""

from __future__ import annotations

import numpy as np
import pandas as pd

from skillinfer._native import core
from skillinfer._present.messages import Message, Option
from skillinfer._support.arrays import Floats, Ints
from skillinfer._support.threads import count_threads
from skillinfer._table.columns import Columns
from skillinfer._table.dataset import Dataset

KEEP_TWINS_TOGETHER = Message(
    Option("groups", "validation.twins(pop)['group']"), " keeps twins together"
)
TOLERANCE = 0.1
#: The search is quadratic in the rows, so a longer table is searched only on request.
MOST_ROWS_SEARCHED = 50_000
_TWINS_SOUGHT = 8
_MOST_RELATIVES = 16
_GAP = 4.0


def find_twins(data: Dataset, tolerance: float = TOLERANCE) -> pd.DataFrame:
    """As `validation.twins` describes."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    others, distance = _neighbours(data, _TWINS_SOUGHT)
    holes, threads, size = np.isnan(data.values), count_threads(), len(data.entities)
    me = np.arange(size)[:, None]
    pattern = core.row_hashes(holes.astype(np.float64), threads)
    linked = (distance <= tolerance) & (pattern[others] == pattern[:, None])
    linked[data.real_counts == 0] = False
    codes = data.twin_codes
    exact = np.bincount(codes)[codes] > 1
    first_copy = np.unique(codes, return_index=True)[1][codes]
    starts, ends = np.append(np.nonzero(linked)[0], me), np.append(others[linked], first_copy)
    # Older SciPy takes only 32-bit indices here.
    pairs = (starts.astype(np.int32), ends.astype(np.int32))
    links = coo_array((np.ones(len(starts)), pairs), (size, size))
    _, group = connected_components(links, directed=False)
    closest = (me[:, 0], distance.argmin(axis=1))
    return pd.DataFrame(
        {
            "nearest": data.entities.flat.take(others[closest]),
            "distance": distance[closest],
            "exact": exact,
            "near": exact | linked.any(axis=1),
            "group": group,
        },
        data.entities.index,
    )


def close_relatives(data: Dataset) -> Ints:
    """For each entity, its near twins that stand apart from all other rows; −1 fills the rest.

    Where rows lie densely, any new entity has near neighbours too, and they flatter nothing.
    """
    others, distance = _neighbours(data, _MOST_RELATIVES + 1)
    order = distance.argsort(axis=1, kind="stable")[:, :-1]
    others, distance = np.take_along_axis(others, order, 1), np.take_along_axis(distance, order, 1)
    is_last = (distance[:, :-1] <= TOLERANCE) & (distance[:, 1:] > _GAP * distance[:, :-1])
    is_relative = np.logical_or.accumulate(is_last[:, ::-1], axis=1)[:, ::-1]
    return np.where(is_relative & (data.real_counts > 0)[:, None], others[:, :-1], -1)


def _neighbours(data: Dataset, count: int) -> tuple[Ints, Floats]:
    """Each row's nearest rows, and their distances as shares of the usual one; its own is ∞."""
    holes, threads, size = np.isnan(data.values), count_threads(), len(data.entities)
    filled = np.where(holes, np.nan_to_num(data.columns.mean), data.values)
    columns = Columns.of(filled, threads)
    others, squares = core.nearest(
        filled, columns.summary, 1 / columns.range, filled, min(size, count + 1), threads
    )
    # Two random entities differ, in expectation, by twice each feature's variance.
    variance = np.nan_to_num(data.columns.std / columns.range) ** 2
    distance = np.sqrt(squares / np.maximum(2 * (~holes @ variance), 1e-300)[:, None])
    distance[others == np.arange(size)[:, None]] = np.inf
    return others, distance
