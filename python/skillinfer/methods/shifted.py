"""Any model, moved so that it starts from another prior mean."""

from __future__ import annotations

import numpy as np

from skillinfer._support.arrays import Floats
from skillinfer.methods.covariance import Covariance, HasJoint
from skillinfer.methods.estimator import Fitted
from skillinfer.methods.prediction import GaussianPrediction, Prediction, joint_of

__all__: list[str] = []


class Shifted(Fitted):
    """The entity departs from `prior_mean` as the population's entities depart from theirs.

    For a Gaussian model this is exactly the same covariance about the new mean.
    """

    def __init__(self, model: Fitted, prior_mean: Floats) -> None:
        self._model = model
        unseen = np.full((1, len(prior_mean)), np.nan)
        start = model.predict(unseen, np.zeros(len(prior_mean)))
        self._shift = np.nan_to_num(prior_mean - start.mean[0])

    def predict(self, observed: Floats, noise: Floats) -> Prediction:
        inner = self._model.predict(observed - self._shift, noise)
        mean = inner.mean + self._shift
        if not inner.has_spread:
            return Prediction(mean)
        return _Moved(mean, inner) if inner.has_covariance else GaussianPrediction(mean, inner.std)


class _Moved(GaussianPrediction, HasJoint):
    def __init__(self, mean: Floats, inner: Prediction) -> None:
        super().__init__(mean, inner.std, covariance=inner.covariance)
        self._inner = inner

    def joint(self, row: int) -> Covariance:
        return joint_of(self._inner, row)
