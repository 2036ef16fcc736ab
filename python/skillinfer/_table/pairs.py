"""The pairs of features that correlate most."""

from __future__ import annotations

import numpy as np

from skillinfer._support.arrays import Floats, Ints
from skillinfer._table.dataset import Dataset

_FEWEST_SHARED_ROWS = 10
_PAIRS_AT_ONCE = 1_000_000


def strongest_pairs(data: Dataset, top: int) -> tuple[Ints, Ints, Floats, Ints]:
    """Positions a < b, Pearson's r over the n rows that have both, and n."""
    real = (~np.isnan(data.values) & data.columns.varies).astype(np.float64)
    z = np.where(real, (data.values - data.columns.mean) / data.columns.range, 0.0)
    powers, width = (real, z, z**2), len(data.features)
    best, step = np.empty((4, 0)), max(1, _PAIRS_AT_ONCE // max(width, 1))
    for first in range(0, width, step):
        r, n = _correlations(powers, slice(first, first + step), slice(first, None))
        # Ties go to the earlier pair, so a later one has to be stronger.
        weakest = abs(best[2, -1]) if best.shape[1] == top else -1.0
        a, b = np.nonzero(np.triu(np.abs(r) > weakest, 1))
        best = np.hstack([best, [a + first, b + first, r[a, b], n[a, b]]])
        best = best[:, np.argsort(-np.abs(best[2]), kind="stable")[:top]]
    return best[0].astype(np.int64), best[1].astype(np.int64), best[2], best[3].astype(np.int64)


def _correlations(powers: tuple[Floats, ...], some: slice, others: slice) -> tuple[Floats, Floats]:
    """r, which is NaN for a pair that says too little, and n; by products so as to be quick."""

    def total(p: int, q: int) -> Floats:
        return np.asarray(powers[p][:, some].T @ powers[q][:, others])

    n, sums, squares = total(0, 0), (total(1, 0), total(0, 1)), (total(2, 0), total(0, 2))
    with np.errstate(divide="ignore", invalid="ignore"):
        spreads = [squares[side] - sums[side] ** 2 / n for side in (0, 1)]
        r = ((total(1, 1) - sums[0] * sums[1] / n) / np.sqrt(spreads[0] * spreads[1])).clip(-1, 1)
    # A feature can be constant on the shared rows, where only rounding would be left of it.
    varies = (spreads[0] > 1e-12 * squares[0]) & (spreads[1] > 1e-12 * squares[1])
    return np.where(varies & (n >= min(_FEWEST_SHARED_ROWS, len(powers[0]))), r, np.nan), n
