"""Gaussian conditioning on the full covariance."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skillinfer._native import core
from skillinfer._support.arrays import Floats, frozen
from skillinfer.methods.estimator import Estimator, Fitted
from skillinfer.methods.prediction import GaussianPrediction, PlainGaussian, std_of_sums
from skillinfer.methods.protocol import Context

__all__ = ["Kalman"]


MAX_EM_ITERATIONS = 1000
_CELLS_WORTH_A_THREAD = 4000


@dataclass(frozen=True, kw_only=True)
class Kalman(Estimator):
    """The method "kalman". Its covariance is the population's."""

    name = "kalman"
    needs_rows = False

    def fit(self, rows: Floats, *, context: Context) -> Gaussian:
        mean, covariance, inflation, shrinkage, iterations, converged = core.fit_gaussian(
            rows,
            context.columns.summary,
            context.covariance == "ledoit-wolf",
            MAX_EM_ITERATIONS,
            context.threads,
        )
        return Gaussian(
            frozen(mean), frozen(covariance), inflation, shrinkage, iterations, converged, context
        )

    def restore(self, rows: Floats, state: Mapping[str, Floats], *, context: Context) -> Gaussian:
        mean, covariance = frozen(state["mean"]), frozen(state["covariance"])
        shrinkage, steps, converged = state["fit"].tolist()
        return Gaussian(
            mean, covariance, state["inflation"], shrinkage, int(steps), bool(converged), context
        )


@dataclass(frozen=True, eq=False)
class Gaussian(Fitted):
    mean: Floats
    covariance: Floats
    #: A factor on each feature's posterior variance, for the error of an estimate from holes.
    inflation: Floats
    shrinkage: float
    iterations: int
    converged: bool
    context: Context

    def state(self) -> dict[str, Floats]:
        return {
            "mean": self.mean,
            "covariance": self.covariance,
            "inflation": self.inflation,
            "fit": np.array([self.shrinkage, self.iterations, self.converged], dtype=np.float64),
        }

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


class _Posterior(PlainGaussian):
    """Rows that observe the same features share their spread, which is kept only once."""

    has_covariance = True

    def __init__(self, model: Gaussian, observed: Floats, noise: Floats) -> None:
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
