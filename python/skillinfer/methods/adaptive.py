"""Global and local predictors, stacked and calibrated on the training rows.

See docs/how-it-works/methods.md.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from inspect import Signature
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._native import core
from skillinfer._support.arrays import Floats, Ints
from skillinfer._support.stale import STALE
from skillinfer.methods.covariance import Covariance, HasJoint, LowRank, as_matrix
from skillinfer.methods.estimator import Estimator, Fitted
from skillinfer.methods.prediction import CellScores, Prediction
from skillinfer.methods.protocol import Context

__all__ = ["Adaptive"]


_STATE = ("plain", "warped", "calibration", "shape", "twin_calibration")
# A wide table has no Gaussians to keep, but only what fills its holes.
_WIDE_STATE = ("fills", *_STATE[1:])


@dataclass(frozen=True, kw_only=True)
class Adaptive(Estimator):
    """The method "adaptive": a blend of global and local predictors, with calibrated intervals.

    The fit hides cells of its own training rows. From those trials it learns how to weight a
    Gaussian and six predictors that use similar rows, and how wide the errors are. It needs the
    table's rows, and has no settings.

    Weighting predictors by their held-out errors follows Wolpert (1992), "Stacked generalization".

    Examples:
        >>> from skillinfer import datasets
        >>> pop = datasets.onet().replace(features=["Skill:Writing", "Skill:Speaking"])
        >>> profile = pop.profile(method=Adaptive()).observe("Skill:Writing", 0.8)
        >>> round(profile.mean("Skill:Speaking"), 1)
        0.8
    """

    name = "adaptive"
    revision = core.adaptive_revision(False)
    cross_validates = True
    is_robust = True

    # So that help() and the reference do not show the arguments of `__new__`, which no user passes.
    __signature__ = Signature()

    def __new__(cls, *pickled: Any, context: object = None) -> Any:
        # A pickle of version 0.1 calls Adaptive(rows, state, context=...), and is given the state.
        return pickled[1] if context else super().__new__(cls)

    @classmethod
    def revision_on(cls, n_rows: int, n_features: int) -> int:
        return core.adaptive_revision(core.is_wide(n_rows, n_features))

    def fit(self, rows: Floats, *, context: Context) -> Fitted:
        return fit_for_counts(rows, (0, np.inf), context)

    def restore(self, rows: Floats, state: Mapping[str, Floats], *, context: Context) -> Fitted:
        return Stack(rows, state, context)


def fit_for_counts(rows: Floats, counts: tuple[float, float], context: Context) -> Fitted:
    """A fit for queries that observe between so few and so many features. It spares the trials at
    other counts, and gives such queries exactly what a whole fit does.
    """
    is_wide, table = core.is_wide(*rows.shape), table_of(rows, context)
    arrays = core.learn_adaptive(*table, is_wide, *folds_of(context), *counts, context.threads)
    return Stack(rows, state_of(arrays, is_wide), context)


class Stack(Fitted):
    def __init__(self, rows: Floats, state: Mapping[str, Floats], context: Context) -> None:
        self._rows, self._state, self.context = rows, dict(state), context
        # Not by the shape: pickled predictions may hold revision 2's fit to a wide table.
        self.is_wide = _WIDE_STATE[0] in state
        table = table_of(rows, context)
        arrays = [state[name] for name in (_WIDE_STATE if self.is_wide else _STATE)]
        self.native = core.AdaptiveModel(*table, self.is_wide, arrays, context.threads)
        self.is_discrete = self.native.is_discrete()

    def state(self) -> dict[str, Floats]:
        return dict(self._state)

    def predict(
        self, observed: Floats, noise: Floats, entities: pd.DataFrame | None = None
    ) -> Prediction:
        return Forecast(
            self, observed, noise, *self.native.predict(observed, noise, self.context.threads)
        )

    def __reduce__(self) -> tuple[type[Stack], tuple[Any, ...]]:
        return Stack, (self._rows, self._state, self.context)


def table_of(
    rows: Floats, context: Context
) -> tuple[Floats, Floats, Floats, Floats, Sequence[Floats]]:
    return rows, context.columns.summary, context.lower, context.upper, context.levels


def folds_of(context: Context) -> tuple[Ints, int]:
    return np.empty(0, dtype=np.int64) if context.groups is None else context.groups, context.seed


def state_of(arrays: Sequence[Floats], is_wide: bool) -> dict[str, Floats]:
    return dict(zip(_WIDE_STATE if is_wide else _STATE, arrays, strict=True))


class Forecast(Prediction, HasJoint):
    """A heavy-tailed density for a continuous cell; masses on the levels for a discrete one."""

    has_spread = has_covariance = True
    _model: Stack = STALE

    def __init__(
        self, model: Stack, observed: Floats, noise: Floats, mean: Floats, scale: Floats
    ) -> None:
        self._model, self._noise, self._threads = model, noise, model.context.threads
        super().__init__(mean)
        self._cells = [observed, mean, scale]
        self.is_mass = model.is_discrete

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update(attributes)
        if isinstance(self._model, dict):  # the first release's, whose fit this one cannot read
            del self._model

    @property
    def threads(self) -> int:
        return self._threads

    @cached_property
    def std(self) -> Floats:
        return self._model.native.std(self._cells, self._threads)

    def quantile(self, p: float | Floats) -> Floats:
        quantiles = self._model.native.quantile(self._cells, self._spread_out(p), self._threads)
        return np.clip(quantiles, self._model.context.lower, self._model.context.upper)

    def cdf(self, values: Floats) -> Floats:
        return self._model.native.cdf(self._cells, self._spread_out(values), self._threads)

    def cell_scores(self, truth: Floats, threads: int) -> CellScores:
        return CellScores(*self._model.native.cell_scores(self._cells, truth, threads))

    def covariance(self, row: int) -> Floats:
        return as_matrix(self.joint(row))

    def joint(self, row: int) -> Covariance:
        native, observed = self._model.native, self._cells[0][row]
        std: Floats = self.std[row]
        if self._model.is_wide:
            return LowRank(*native.low_rank_correlation(observed, self._noise)).scaled(std)
        return native.correlation(observed, self._noise) * np.outer(std, std)

    def combined_std(self, weights: Floats) -> Floats:
        native, observed = self._model.native, self._cells[0]
        return native.combined_std(observed, self._noise, self.std, weights, self._threads)

    def _spread_out(self, values: float | Floats) -> Floats:
        return np.broadcast_to(values, np.broadcast_shapes(np.shape(values), self.mean.shape))


# Pickles know them by these names.
_Stack, _Forecast = Stack, Forecast
