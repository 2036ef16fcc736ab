"""Gaussian conditioning on the full covariance."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from skillinfer._native import core
from skillinfer._support.arrays import Floats, frozen
from skillinfer._support.errors import warn
from skillinfer._table.limits import check_matrix
from skillinfer.methods.covariance import Covariance, HasJoint, LowRank, as_matrix, for_core
from skillinfer.methods.estimator import Estimator, Fitted
from skillinfer.methods.prediction import GaussianPrediction, PlainGaussian, Prediction, std_of_sums
from skillinfer.methods.protocol import Context

__all__ = ["Kalman"]


MAX_EM_ITERATIONS = 1000
#: As a method's revision, for EM. The second differs only on wide tables, and stored fits stand.
EM_REVISION = 2
_CELLS_WORTH_A_THREAD = 4000


@dataclass(frozen=True, kw_only=True)
class Kalman(Estimator):
    """The method "kalman": one Gaussian, conditioned on the observed values. It is the default.

    Its mean and covariance are the population's, and it has no settings of its own. It is quick and
    needs no rows, but its predictions are linear, and its intervals do not depend on the values.

    The update is that of Kalman (1960), "A new approach to linear filtering and prediction
    problems". The shrinkage is that of Ledoit and Wolf (2004), "A well-conditioned estimator for
    large-dimensional covariance matrices".

    Examples:
        >>> from skillinfer import datasets
        >>> profile = datasets.onet().profile(method=Kalman()).observe("Skill:Writing", 0.8)
        >>> round(profile.mean("Skill:Speaking"), 2)
        0.76
    """

    name = "kalman"
    needs_rows = False

    def fit(self, rows: Floats, *, context: Context) -> Gaussian:
        shrinks = context.covariance == "ledoit-wolf"
        table = (rows, context.columns.summary, shrinks, MAX_EM_ITERATIONS, context.threads)
        covariance: Covariance
        if core.is_wide(*rows.shape):
            mean, parts, weight, inflation, shrinkage, steps, converged = core.fit_low_rank(*table)
            covariance = LowRank(*map(frozen, parts))
        else:
            mean, matrix, inflation, shrinkage, steps, converged = core.fit_gaussian(*table)
            covariance, weight = frozen(matrix), 0.0
        return Gaussian(
            frozen(mean), covariance, inflation, shrinkage, steps, converged, context, weight
        )

    def restore(self, rows: Floats, state: Mapping[str, Floats], *, context: Context) -> Gaussian:
        covariance: Covariance
        if "factor" in state:
            covariance = LowRank(frozen(state["diagonal"]), frozen(state["factor"]))
            weight = state["row_weight"].item()
        else:
            covariance, weight = frozen(state["covariance"]), 0.0
        mean, inflation = frozen(state["mean"]), state["inflation"]
        shrinkage, steps, converged = state["fit"].tolist()
        return Gaussian(
            mean, covariance, inflation, shrinkage, int(steps), bool(converged), context, weight
        )


@dataclass(frozen=True, eq=False)
class Gaussian(Fitted):
    mean: Floats
    covariance: Covariance
    #: A factor on each feature's posterior variance, for the error of an estimate from holes.
    inflation: Floats
    shrinkage: float
    iterations: int
    converged: bool
    context: Context
    #: In the low-rank form, the factor is the rows' deviations from the mean times this.
    row_weight: float = 0.0
    #: Whether another method made it from a wide table's.
    is_from_wide: bool = False

    def state(self) -> dict[str, Floats]:
        if isinstance(self.covariance, LowRank):
            covariance = {
                "diagonal": self.covariance.specific,
                "factor": self.covariance.factor,
                "row_weight": np.array([self.row_weight]),
            }
        else:
            covariance = {"covariance": self.covariance}
        return {
            "mean": self.mean,
            **covariance,
            "inflation": self.inflation,
            "fit": np.array([self.shrinkage, self.iterations, self.converged], dtype=np.float64),
        }

    @cached_property
    def parts(self) -> tuple[Floats, Floats | tuple[Floats, Floats], Floats]:
        return self.mean, for_core(self.covariance), self.inflation

    @property
    def warnings(self) -> list[str]:
        if self.converged:
            return []
        return [
            f"EM did not converge in {self.iterations} iterations: the covariance is usable, but "
            "not final. Leaving out the features with the fewest values helps."
        ]

    def predict(
        self, observed: Floats, noise: Floats, entities: pd.DataFrame | None = None
    ) -> GaussianPrediction:
        return _Posterior(self, observed, noise)


def warn_of_wide_sums(prediction: Prediction, weights: Floats, n_rows: int) -> None:
    """A low rank leaves errors independent that are not, and they cancel in a long mean."""
    whose = prediction.narrow_sums_of
    if whose and np.count_nonzero(weights, axis=1).max(initial=0) > n_rows:
        warn(
            f"On a wide table, {whose} interval for a mean of many features is far too narrow, "
            "above all for a strong entity. Use the method adaptive, or an assessment."
        )


class _Posterior(PlainGaussian, HasJoint):
    """Rows that observe the same features share their spread, which is kept only once."""

    has_covariance = True

    def __init__(self, model: Gaussian, observed: Floats, noise: Floats) -> None:
        self._prior = mean, prior, inflation = model.parts
        if model.is_from_wide or isinstance(prior, tuple):
            self.narrow_sums_of = "this method's" if model.is_from_wide else "kalman's"
        self._observed, self._noise = observed, noise
        self._threads = model.context.threads if observed.size > _CELLS_WORTH_A_THREAD else 1
        # A profile makes one at every step, and the base classes' conversions would add a third.
        self.mean, self._std, self._pattern = core.condition(
            mean, prior, inflation, observed, noise, model.context.hidden_only, self._threads
        )

    @cached_property
    def std(self) -> Floats:
        return self._std if len(self._std) == len(self.mean) else self._std[self._pattern]

    def joint(self, row: int) -> Covariance:
        mean, prior, inflation = self._prior
        given = (self._observed[row], self._noise)
        if isinstance(prior, tuple):
            return LowRank(*core.low_rank_posterior(mean, prior, inflation, *given))
        return core.posterior_covariance(mean, prior, inflation, *given, self._threads)

    def covariance(self, row: int) -> Floats:
        check_matrix(len(self._noise))
        return as_matrix(self.joint(row))

    def combined_std(self, weights: Floats) -> Floats:
        mean, prior, inflation = self._prior
        if len(self._pattern) == 1 and not isinstance(prior, tuple):
            # A feature that is neither weighted nor observed has no part in the answer.
            row = self._observed[0]
            (kept,) = (weights.any(axis=0) | ~np.isnan(row)).nonzero()
            block = prior.take(kept, 0).take(kept, 1)
            given = (row[kept], self._noise[kept])
            joint = core.posterior_covariance(
                mean[kept], block, inflation[kept], *given, self._threads
            )
            return std_of_sums(weights.take(kept, 1), joint)[None]
        first_rows = np.unique(self._pattern, return_index=True)[1]
        if isinstance(prior, tuple):
            rows = self._observed[first_rows]
            stds = core.low_rank_combined_std(
                mean, prior, inflation, rows, self._noise, weights, self._threads
            )
        else:
            stds = np.array([std_of_sums(weights, self.joint(row)) for row in first_rows])
        return stds.reshape(len(first_rows), len(weights))[self._pattern]
