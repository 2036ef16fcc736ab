"""An imputed table from a Gaussian that is fitted to a Bayesian bootstrap of the rows.

See docs/how-it-works/imputation.md.
"""

from __future__ import annotations

import numpy as np

from skillinfer._native import core
from skillinfer._support.arrays import Bools, Floats, Ints
from skillinfer._support.errors import warn
from skillinfer._support.threads import interruptibly, raise_if_cancelled
from skillinfer._table.columns import Columns
from skillinfer._table.dataset import Dataset
from skillinfer.methods.kalman import MAX_EM_ITERATIONS
from skillinfer.methods.ordinal import classes_of, on_levels
from skillinfer.methods.probabilities import possible_levels

__all__: list[str] = []


#: The core takes no weights, so rows are repeated: this often on average. That also leaves its
#: shrinkage, which would flatten every slope, only that fraction of its force.
_MOST_COPIES = 8
#: Cells of the repeated rows, beyond which a long table gets fewer copies.
_ENOUGH_CELLS = 4_000_000
#: With under two real cells for each coefficient, no refit can show all of the error.
MOST_LEVERAGE = 0.5


class GaussianImputer:
    """For a table whose features all vary. `units` numbers each row's group, from 0."""

    def __init__(self, data: Dataset, units: Ints, threads: int) -> None:
        self._data, self._units, self._threads = data, units, threads
        self._levels = levels = possible_levels(data)
        self._holes: Bools = np.isnan(data.values)
        self._scaled = (data.values - data.columns.mean) / data.columns.std
        self._classes = {
            j: classes
            for j in np.flatnonzero(self._holes.any(axis=0)).tolist()
            if (classes := classes_of(data.values[:, j], levels[j], data.bounds.pairs[j]))
        }
        # A row pulls the fit toward itself, so a plain bootstrap understates the error. As in the
        # HC3 standard error, the weights' variance is raised to 1 / (1 − leverage)².
        self._shape = (1 - min(leverage_of(data), MOST_LEVERAGE)) ** 2
        self._copies = float(np.clip(_ENOUGH_CELLS / data.values.size, 2, _MOST_COPIES))

    def draw(self, rng: np.random.Generator) -> Floats:
        """Only the holes' cells are to be read."""
        copies, threads = self._bootstrap(rng), self._threads
        sample = np.repeat(self._scaled, copies, axis=0)
        mean, covariance, *_, converged = core.fit_gaussian(
            sample, Columns.of(sample, threads).summary, True, MAX_EM_ITERATIONS, threads
        )
        if not converged:
            warn("EM did not converge in a refit. Leaving out the emptiest features helps.")
        # EM's prior keeps the covariance positive definite.
        root, precision = interruptibly(
            lambda: np.stack([np.linalg.cholesky(covariance), np.linalg.inv(covariance)]), len(mean)
        )
        table = self._completed(mean, covariance, root, rng)
        weights = copies / copies.mean()
        return self._on_own_scale(table, mean, precision, weights, rng)

    def _bootstrap(self, rng: np.random.Generator) -> Ints:
        """How often each row is repeated."""
        weights = rng.gamma(self._shape, size=self._units.max() + 1)[self._units]
        wanted = self._copies * weights / weights.mean()
        copies: Ints = np.floor(wanted + rng.random(len(wanted))).astype(np.int64)
        return np.maximum(copies, rows_for_variation(self._data.values, copies > 0, rng))

    def _completed(
        self, mean: Floats, covariance: Floats, root: Floats, rng: np.random.Generator
    ) -> Floats:
        """Matheron's rule: a free draw z, plus E[x | the real cells − z], is a joint draw of x."""
        rows, size = self._holes.any(axis=1), len(mean)
        free = np.einsum("ik,jk->ij", rng.standard_normal((rows.sum(), size)), root)
        table, prior, exact = self._scaled.copy(), (mean, covariance, np.ones(size)), np.zeros(size)
        moved = core.condition(*prior, table[rows] - free, exact, True, self._threads)[0]
        table[rows] = np.where(self._holes[rows], moved + free, table[rows])
        return table

    def _on_own_scale(
        self,
        table: Floats,
        mean: Floats,
        precision: Floats,
        weights: Floats,
        rng: np.random.Generator,
    ) -> Floats:
        """Each feature that has classes is redrawn, from its regression on all the others.

        Once only: these regressions are of no one joint distribution, and more sweeps drift.
        """
        data, centre, std = self._data, self._data.columns.mean, self._data.columns.std
        drawn = data.bounds.clip(centre + std * table)
        table -= mean
        for j, classes in self._classes.items():
            raise_if_cancelled()
            holes, real = self._holes[:, j], ~self._holes[:, j]
            scores = table[:, j] - np.einsum("ij,j->i", table, precision[j] / precision[j, j])
            slope = precision[j, j] / std[j]
            new = classes.draw(scores[real], weights[real], scores[holes], slope, rng)
            drawn[holes, j], table[holes, j] = new, (new - centre[j]) / std[j] - mean[j]
        for j, levels in enumerate(self._levels):
            if len(levels) and j not in self._classes:
                drawn[:, j] = on_levels(drawn[:, j], levels, rng)
        return drawn


def leverage_of(data: Dataset) -> float:
    """The coefficients of a feature's regression over its real cells, for the typical hole."""
    count = data.columns.count
    return float(len(count) / np.average(count, weights=len(data.values) - count))


def rows_for_variation(values: Floats, is_taken: Bools, rng: np.random.Generator) -> Bools:
    """Rows to add to a sample, so that it leaves none of the table's features constant or empty."""
    added = np.zeros(len(values), dtype=bool)
    for j in Columns.of(values[is_taken], 1).unvarying:
        column = values[:, j]
        while len(seen := np.unique(column[(is_taken | added) & ~np.isnan(column)])) < 2:
            added[rng.choice(np.flatnonzero(~np.isnan(column) & ~np.isin(column, seen)))] = True
    return added
