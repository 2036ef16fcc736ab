"""The nearest training rows, weighted by inverse distance."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from skillinfer._native import core
from skillinfer._support.arrays import Floats
from skillinfer._support.checks import check_count
from skillinfer.methods.estimator import Estimator, Fitted
from skillinfer.methods.prediction import Prediction
from skillinfer.methods.protocol import Context

__all__ = ["Knn"]


@dataclass(frozen=True, kw_only=True)
class Knn(Estimator):
    """The method "knn": a mean of the nearest rows, weighted by inverse distance.

    It gives no intervals. It follows Troyanskaya et al. (2001), "Missing value estimation methods
    for DNA microarrays".

    Attributes:
        k: How many rows to take.

    Examples:
        >>> from skillinfer import datasets
        >>> profile = datasets.onet().profile(method=Knn(k=5))
        >>> seen = {"Skill:Writing": 0.8, "Skill:Science": 0.3, "Skill:Programming": 0.1}
        >>> round(profile.observe_many(seen).mean("Skill:Speaking"), 2)
        0.78
    """

    k: int = 10

    name = "knn"
    pools_features = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "k", check_count(self.k, "knn's k"))

    def fit(self, rows: Floats, *, context: Context) -> Fitted:
        return _Neighbours(rows, min(self.k, len(rows)), context)


@dataclass(frozen=True, eq=False)
class _Neighbours(Fitted):
    rows: Floats
    k: int
    context: Context

    def predict(
        self, observed: Floats, noise: Floats, entities: pd.DataFrame | None = None
    ) -> Prediction:
        columns = self.context.columns
        weights = 1 / columns.range if self.context.normalize else np.ones(len(noise))
        return Prediction(
            core.knn(self.rows, columns.summary, weights, observed, self.k, self.context.threads)
        )
