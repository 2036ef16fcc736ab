"""The training mean: the baseline that learns nothing from an observation."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from skillinfer._support.arrays import Floats
from skillinfer.methods.estimator import Estimator, Fitted
from skillinfer.methods.prediction import Prediction
from skillinfer.methods.protocol import Context

__all__ = ["Prior"]


@dataclass(frozen=True, kw_only=True)
class Prior(Estimator):
    """The method "prior": each feature's mean in the table, whatever has been observed.

    It is the baseline that any other method must beat, and gives no intervals.
    """

    name = "prior"
    needs_rows = False

    def fit(self, rows: Floats, *, context: Context) -> Fitted:
        return _Means(context)


@dataclass(frozen=True, eq=False)
class _Means(Fitted):
    context: Context

    def predict(
        self, observed: Floats, noise: Floats, entities: pd.DataFrame | None = None
    ) -> Prediction:
        mean = self.context.columns.mean
        if self.context.hidden_only:
            return Prediction(np.broadcast_to(mean, observed.shape))
        return Prediction(np.where(np.isnan(observed), mean, observed))
