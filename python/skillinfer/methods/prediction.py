"""Predictive distributions for a batch, entities × features."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from skillinfer._arrays import Bools, Floats
from skillinfer._native import core


class CellScores(NamedTuple):
    """A value for each cell whose truth is not NaN."""

    #: 1 if the truth lies in the central 90% interval, else 0.
    covered: Floats
    log_likelihood: Floats
    crps: Floats


class Prediction:
    """A point prediction. A subclass adds what it knows of the distribution."""

    #: The features whose log likelihood is of a probability mass and not a density, if any.
    is_mass: Bools | None = None

    def __init__(self, mean: ArrayLike) -> None:
        self.mean: Floats = np.asarray(mean, dtype=np.float64)

    @property
    def _has_spread(self) -> bool:
        return type(self).std is not Prediction.std

    @property
    def std(self) -> Floats:
        _lacks("intervals")

    def quantile(self, p: float | Floats) -> Floats:
        """Each cell's quantile; an array `p` is broadcast against the batch."""
        _lacks("intervals")

    def cdf(self, values: Floats) -> Floats:
        _lacks("intervals")

    def cell_scores(self, truth: Floats, threads: int) -> CellScores | None:
        """None for a point prediction."""
        return None

    def _mean_scores(self, truth: Floats, scale: Floats, threads: int) -> Floats | None:
        """Each entity's mean cell scores, as they would be on value / scale."""
        cells = self.cell_scores(truth, threads)
        if cells is None:
            return None
        # Scaling stretches a density, but leaves a probability mass as it is.
        log_shift = np.log(scale) * (1 if self.is_mass is None else ~self.is_mass)
        return core.mean_cell_scores(truth, *cells, scale, log_shift, threads)

    def covariance(self, row: int) -> Floats:
        """One entity's joint covariance, features × features."""
        _lacks("joint distribution")

    def combined_std(self, weights: Floats) -> Floats:
        """The std of weighted sums of the features, entities × rows of `weights`."""
        stds = [std_of_sums(weights, self.covariance(row)) for row in range(len(self.mean))]
        return np.reshape(stds, (len(self.mean), len(weights)))


class GaussianPrediction(Prediction):
    """A Gaussian for each cell. `covariance(row)`, if given, makes it a joint one."""

    def __init__(
        self, mean: ArrayLike, std: ArrayLike, *, covariance: Callable[[int], Floats] | None = None
    ) -> None:
        super().__init__(mean)
        self._std = np.asarray(std, dtype=np.float64)
        self._covariance = covariance

    @property
    def std(self) -> Floats:
        return np.broadcast_to(self._std, self.mean.shape)

    def quantile(self, p: float | Floats) -> Floats:
        return self.mean + normal_quantile(p) * self.std

    def cdf(self, values: Floats) -> Floats:
        from scipy.special import ndtr

        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray(ndtr((values - self.mean) / self.std))

    def cell_scores(self, truth: Floats, threads: int) -> CellScores:
        return CellScores(*core.gaussian_cell_scores(truth, self.mean, self.std, threads))

    def _mean_scores(self, truth: Floats, scale: Floats, threads: int) -> Floats | None:
        if type(self).cell_scores is not GaussianPrediction.cell_scores:
            return super()._mean_scores(truth, scale, threads)
        return core.mean_gaussian_scores(truth, self.mean, self.std, scale, threads)

    def covariance(self, row: int) -> Floats:
        return super().covariance(row) if self._covariance is None else self._covariance(row)


def normal_quantile(p: float | Floats) -> float | Floats:
    if isinstance(p, float):  # SciPy takes longer to import than most calls take
        from statistics import NormalDist

        return NormalDist().inv_cdf(p)
    from scipy.special import ndtri

    return np.asarray(ndtri(p))


def std_of_sums(weights: Floats, covariance: Floats) -> Floats:
    variances: Floats = ((weights @ covariance) * weights).sum(axis=1)
    return np.sqrt(np.maximum(variances, 0.0))


def weighted_sums(values: Floats, weights: Floats) -> Floats:
    """values @ weights.T, where a NaN matters only if it has weight."""
    unknown = np.isnan(values)
    sums: Floats = np.where(unknown, 0.0, values) @ weights.T
    if unknown.any():
        sums[unknown @ (weights != 0).T] = np.nan
    return sums


def _lacks(what: str) -> NoReturn:
    raise ValueError(
        f"this method predicts a mean but no {what}: use the mean alone, or method='kalman' or "
        "'adaptive'"
    )
