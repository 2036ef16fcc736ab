"""An imputed table from any method that has a spread, refitted to a random half of the rows.

A half without repeats varies as much as a bootstrap sample does. But it makes no twins, which a
method that looks up neighbours or holds rows out would take for evidence.
"""

from __future__ import annotations

import numpy as np

from skillinfer._present.messages import Option
from skillinfer._support.arrays import Bools, Floats, Ints
from skillinfer._support.errors import OptionError
from skillinfer._support.threads import raise_if_cancelled
from skillinfer._table.dataset import Dataset
from skillinfer.methods.estimator import Estimator
from skillinfer.methods.fit import Fit
from skillinfer.methods.gaussian_imputation import rows_for_variation
from skillinfer.methods.kalman import Kalman
from skillinfer.methods.ordinal import on_levels
from skillinfer.methods.prediction import Prediction, having
from skillinfer.methods.probabilities import possible_levels
from skillinfer.methods.reading import own_entities

__all__: list[str] = []


#: Of the rows' correlation matrices that are factored in one call.
_BATCH_CELLS = 100_000


class CopulaImputer:
    """Each cell has the method's distribution, and a row's cells its correlations, or kalman's."""

    def __init__(
        self, data: Dataset, units: Ints, threads: int, method: Estimator, noise: Floats
    ) -> None:
        self._data, self._units, self._threads = data, units, threads
        self._method, self._noise, self._levels = method, noise, possible_levels(data)
        self._varying = data.values[:, data.columns.varies]
        self._rows = np.flatnonzero(np.isnan(self._varying).any(axis=1))

    def draw(self, rng: np.random.Generator) -> Floats:
        """Of the features that vary. Only the holes' cells are to be read."""
        data, observed = self._data, self._data.values[self._rows]
        half, groups = self._half(rng)
        fit = Fit(self._method, half, groups, int(rng.integers(2**32)), self._threads)
        told = own_entities(self._method, data, half.described, self._rows)
        joint = prediction = fit.model(quiet=True).predict(observed, self._noise, told)
        if not prediction.has_spread:
            raise OptionError(
                f"method {self._method.label!r} predicts a mean but no spread to draw from: use ",
                Option("method", "'kalman'"),
            )
        if not prediction.has_covariance:
            gaussian = Fit(Kalman(), half, threads=self._threads).model(quiet=True)
            joint = gaussian.predict(observed, self._noise)
        holes = np.isnan(observed) & data.columns.varies
        drawn = data.values.copy()
        drawn[self._rows] = self._cells(prediction, _shares(joint, holes, rng), holes, rng)
        return drawn[:, data.columns.varies]

    def _half(self, rng: np.random.Generator) -> tuple[Dataset, Ints | None]:
        count = self._units.max() + 1
        is_taken = (rng.permutation(count) < max((count + 1) // 2, 2))[self._units]
        rows = np.flatnonzero(is_taken | rows_for_variation(self._varying, is_taken, rng))
        groups = np.unique(self._units[rows], return_inverse=True)[1].astype(np.int64)
        return self._data.take(rows, self._threads), groups if count < len(self._units) else None

    def _cells(
        self, prediction: Prediction, shares: Floats, holes: Bools, rng: np.random.Generator
    ) -> Floats:
        prediction = having(prediction, "quantile")
        cells = np.array(prediction.quantile(shares), dtype=np.float64)
        for j in np.flatnonzero((holes & ~np.isfinite(cells)).any(axis=0))[:1].tolist():
            feature = self._data.features.names[j]
            raise ValueError(f"method {self._method.label!r} has no prediction of {feature!r}")
        for j, levels in enumerate(self._levels):
            if not len(levels):
                continue
            rows = holes[:, j]
            draws = cells[rows, j]
            if prediction.is_mass is None or not prediction.is_mass[j]:
                # A choice between two levels adds a sixth of their squared gap to the variance.
                mean, variance = prediction.mean[rows, j], prediction.std[rows, j] ** 2
                added = np.diff(levels).mean() ** 2 / 6
                draws = mean + (draws - mean) * np.sqrt(1 - added / np.maximum(variance, added))
            cells[rows, j] = on_levels(draws, levels, rng)
        return self._data.bounds.clip(cells)


def _shares(joint: Prediction, holes: Bools, rng: np.random.Generator) -> Floats:
    """Uniform draws, which in a row's holes have the joint's Gaussian copula."""
    from scipy.special import ndtr

    normals, counts = rng.standard_normal(holes.shape), holes.sum(axis=1)
    for count in np.unique(counts[counts > 1]).tolist():
        alike, step = np.flatnonzero(counts == count), max(_BATCH_CELLS // count**2, 1)
        for rows in np.split(alike, range(step, len(alike), step)):
            raise_if_cancelled()
            blocks = np.array([_among(joint, row, holes[row]) for row in rows.tolist()])
            std = np.sqrt(np.maximum(np.einsum("ijj->ij", blocks), np.finfo(np.float64).tiny))
            values, vectors = np.linalg.eigh(blocks / std[:, :, None] / std[:, None, :])
            cells = rows[:, None], np.nonzero(holes[rows])[1].reshape(-1, count)
            # By the symmetric root, which does not depend on the signs of the vectors.
            turned = np.einsum("ijk,ij->ik", vectors, normals[cells]) * np.sqrt(values.clip(0))
            normals[cells] = np.einsum("ijk,ik->ij", vectors, turned)
    return np.where(holes, ndtr(normals).clip(1e-15, 1 - 1e-15), 0.5)


def _among(joint: Prediction, row: int, features: Bools) -> Floats:
    return np.asarray(joint.covariance(row), dtype=np.float64)[features][:, features]
