"""The training mean: the baseline that learns nothing from an observation."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from skillinfer._arrays import Floats
from skillinfer.methods.prediction import Prediction
from skillinfer.methods.protocol import Context


@dataclass(frozen=True, eq=False)
class Prior:
    context: Context

    @classmethod
    def fit(cls, rows: Floats, *, context: Context) -> Prior:
        return cls(context)

    def predict(self, observed: Floats, noise: Floats) -> Prediction:
        mean = self.context.columns.mean
        if self.context.hidden_only:
            return Prediction(np.broadcast_to(mean, observed.shape))
        return Prediction(np.where(np.isnan(observed), mean, observed))
