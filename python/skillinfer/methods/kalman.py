"""Gaussian conditioning on the full covariance."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skillinfer._arrays import Floats, frozen
from skillinfer._native import core
from skillinfer.methods.prediction import GaussianPrediction, std_of_sums
from skillinfer.methods.protocol import Context

MAX_EM_ITERATIONS = 1000
_CELLS_WORTH_A_THREAD = 4000


@dataclass(frozen=True, eq=False)
class Kalman:
    mean: Floats
    covariance: Floats
    #: A factor on each feature's posterior variance, for the error of an estimate from holes.
    inflation: Floats
    shrinkage: float
    iterations: int
    converged: bool
    context: Context

    @classmethod
    def fit(cls, rows: Floats, *, context: Context) -> Kalman:
        mean, covariance, inflation, shrinkage, iterations, converged = core.fit_gaussian(
            rows,
            context.columns.summary,
            context.covariance == "ledoit-wolf",
            MAX_EM_ITERATIONS,
            context.threads,
        )
        return cls(
            frozen(mean), frozen(covariance), inflation, shrinkage, iterations, converged, context
        )

    @property
    def warnings(self) -> list[str]:
        if self.converged:
            return []
        return [
            f"EM did not converge in {self.iterations} iterations: the covariance is usable, but "
            "not final. Leaving out the features with the fewest values helps."
        ]

    def predict(self, observed: Floats, noise: Floats) -> GaussianPrediction:
        return _Posterior(self, observed, noise)


class _Posterior(GaussianPrediction):
    """Rows that observe the same features share their spread, which is kept only once."""

    def __init__(self, model: Kalman, observed: Floats, noise: Floats) -> None:
        self._prior = (model.mean, model.covariance, model.inflation)
        self._observed, self._noise = observed, noise
        self._threads = model.context.threads if observed.size > _CELLS_WORTH_A_THREAD else 1
        mean, std, self._pattern = core.condition(
            *self._prior, observed, noise, model.context.hidden_only, self._threads
        )
        super().__init__(mean, std)

    @cached_property
    def std(self) -> Floats:
        return self._std if len(self._std) == len(self.mean) else self._std[self._pattern]

    def covariance(self, row: int) -> Floats:
        return core.posterior_covariance(
            *self._prior, self._observed[row], self._noise, self._threads
        )

    def combined_std(self, weights: Floats) -> Floats:
        first_rows = np.unique(self._pattern, return_index=True)[1]
        stds = [std_of_sums(weights, self.covariance(row)) for row in first_rows]
        return np.reshape(stds, (len(first_rows), len(weights)))[self._pattern]
