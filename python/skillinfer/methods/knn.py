"""The nearest training rows, weighted by inverse distance."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from skillinfer._arrays import Floats
from skillinfer._native import core
from skillinfer.methods.prediction import Prediction
from skillinfer.methods.protocol import Context

NEIGHBOURS = 10


@dataclass(frozen=True, eq=False)
class Knn:
    rows: Floats
    context: Context

    #: Distances pool the features, so their scales matter.
    pools_features = True

    @classmethod
    def fit(cls, rows: Floats, *, context: Context) -> Knn:
        return cls(rows, context)

    def predict(self, observed: Floats, noise: Floats) -> Prediction:
        columns = self.context.columns
        weights = 1 / columns.range if self.context.normalize else np.ones(len(noise))
        return Prediction(
            core.knn(
                self.rows, columns.summary, weights, observed, NEIGHBOURS, self.context.threads
            )
        )
