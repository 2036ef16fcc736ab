"""One imputed table from a Gaussian that is fitted to a Bayesian bootstrap of the rows."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from skillinfer._native import core
from skillinfer._support.arrays import Bools, Floats, Ints
from skillinfer._support.threads import raise_if_cancelled
from skillinfer._table.columns import Columns
from skillinfer.methods.kalman import MAX_EM_ITERATIONS
from skillinfer.methods.ordinal import draw_levels

__all__: list[str] = []

COPIES = 8
SWEEPS = 2


def draw_table(
    values: Floats,
    levels: Sequence[Floats],
    weights: Floats,
    rng: np.random.Generator,
    threads: int,
) -> tuple[Floats, bool]:
    copies = np.maximum(np.floor(COPIES * weights + rng.random(len(weights))), 1).astype(np.int64)
    sample = np.repeat(values, copies, axis=0)
    summary = Columns.of(sample, threads).summary
    mean, covariance, _, _, _, converged = core.fit_gaussian(
        sample, summary, True, MAX_EM_ITERATIONS, threads
    )
    weights = copies / copies.mean()
    root = np.linalg.cholesky(covariance)
    holes = np.isnan(values)
    rows = holes.any(axis=1)
    free = rng.standard_normal((rows.sum(), len(mean))) @ root.T
    table = values.copy()
    moved = core.condition(
        mean,
        covariance,
        np.ones(len(mean)),
        values[rows] - free,
        np.zeros(len(mean)),
        True,
        threads,
    )[0]
    table[rows] = np.where(holes[rows], moved + free, values[rows])
    precision = np.linalg.inv(covariance)
    for _ in range(SWEEPS):
        for j in np.flatnonzero(holes.any(axis=0)):
            if len(levels[j]):
                score = table[:, j] - (table - mean) @ precision[j] / precision[j, j]
                real = ~holes[:, j]
                known = np.searchsorted(levels[j], values[real, j]), score[real], weights[real]
                table[~real, j] = draw_levels(levels[j], known, score[~real], precision[j, j], rng)
    return table, converged
