"""Any model, moved so that it starts from another prior mean."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import partial

import numpy as np
import pandas as pd

from skillinfer._support.arrays import Floats, Ints
from skillinfer.methods.covariance import Covariance, HasJoint
from skillinfer.methods.estimator import Fitted
from skillinfer.methods.mixture import Mixture
from skillinfer.methods.prediction import (
    CELLS_PRESENT,
    FEATURE_NAMES,
    NAME,
    Explains,
    GaussianPrediction,
    Prediction,
    joint_of,
    source_of,
)

__all__: list[str] = []


class Shifted(Fitted):
    """The entity departs from `prior_mean` as the population's entities depart from theirs.

    For a Gaussian model this is exactly the same covariance about the new mean. It serves the one
    `entity`, which starts from `prior_mean` whatever its name: a sibling must not count twice.
    """

    def __init__(
        self, model: Fitted, prior_mean: Floats, entity: pd.DataFrame | None = None
    ) -> None:
        self._model, self._prior_mean = model, prior_mean
        unseen = np.full((1, len(prior_mean)), np.nan)
        start = model.predict(unseen, np.zeros(len(prior_mean)), entity)
        self._shift = np.nan_to_num(prior_mean - start.mean[0])

    def predict(
        self, observed: Floats, noise: Floats, entities: pd.DataFrame | None = None
    ) -> Prediction:
        inner = self._model.predict(observed - self._shift, noise, entities)
        if isinstance(inner, Mixture):
            return inner.moved(self._shift)
        mean = inner.mean + self._shift
        if isinstance(inner, Explains):
            return _Explained(mean, inner, partial(self._moved_by, mean, observed, noise, entities))
        if not inner.has_spread:
            return Prediction(mean)
        return _Moved(mean, inner) if inner.has_covariance else GaussianPrediction(mean, inner.std)

    def _moved_by(
        self,
        mean: Floats,
        observed: Floats,
        noise: Floats,
        entity: pd.DataFrame | None,
        source: Hashable,
    ) -> Floats:
        """A source moves the shift too, so the model's own account of it does not hold here."""
        if entity is None:
            return np.zeros_like(mean)
        without = entity.iloc[
            :, np.flatnonzero([source_of(name) != source for name in entity.columns])
        ]
        if source == NAME:
            without = without.set_axis(pd.Index([None], dtype=object))
        other = Shifted(self._model, self._prior_mean, without).predict(observed, noise, without)
        return np.where(np.isnan(observed), mean - other.mean, 0.0)


class _Moved(GaussianPrediction, HasJoint):
    def __init__(self, mean: Floats, inner: Prediction) -> None:
        super().__init__(mean, inner.std, covariance=inner.covariance)
        self._inner, self.narrow_sums_of = inner, inner.narrow_sums_of

    def joint(self, row: int) -> Covariance:
        return joint_of(self._inner, row)


class _Explained(_Moved, Explains):
    def __init__(
        self, mean: Floats, inner: Prediction, moved_by: Callable[[Hashable], Floats]
    ) -> None:
        assert isinstance(inner, Explains)
        super().__init__(mean, inner)
        self._explains, self._moved_by = inner, moved_by

    def contributions(self) -> dict[Hashable, Floats]:
        # These two say nothing before a value is observed, and so leave the shift alone.
        return {
            source: moves if source in (CELLS_PRESENT, FEATURE_NAMES) else self._moved_by(source)
            for source, moves in self._explains.contributions().items()
        }

    def relatives(self, most: int) -> tuple[Ints, Floats]:
        return self._explains.relatives(most)
