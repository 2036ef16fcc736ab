"""A batch of predictions as users see them: labelled, and inside the bounds."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._arrays import Bools, Floats, lend
from skillinfer._dataset import Dataset
from skillinfer.methods.prediction import Prediction
from skillinfer.methods.weighted import WeightedMeans
from skillinfer.targets import Targets


class Predictions:
    """`mean`, `std`, `ci_lower` and `ci_upper`: frames of entities × features, built when read."""

    def __init__(
        self,
        data: Dataset,
        observed: Floats,
        prediction: Prediction,
        *,
        entities: pd.Index[Any],
        level: float,
        targets: Targets | None = None,
    ) -> None:
        self.level = level
        self._entities = entities
        self._originals: list[pd.DataFrame] = []
        self._prediction, self._columns, self._bounds = prediction, data.features.index, data.bounds
        # One value says nothing about a feature's spread, and a width of 0 would be a false claim.
        unknown = (data.columns.count < 2) & ~data.is_given
        self._unknown: Bools | None = unknown & np.isnan(observed) if unknown.any() else None
        if targets is not None:
            weights = targets.weights
            self._prediction, self._columns = (
                WeightedMeans(prediction, weights),
                targets.names.index,
            )
            self._bounds = data.bounds.combined(weights)
            if self._unknown is not None:
                self._unknown = self._unknown @ (weights != 0).T

    @cached_property
    def mean(self) -> pd.DataFrame:
        return self._frame(self._bounds.clip(self._prediction.mean))

    @cached_property
    def std(self) -> pd.DataFrame:
        return self._frame(self._where_known(self._prediction.std))

    @cached_property
    def ci_lower(self) -> pd.DataFrame:
        return self._quantile((1 - self.level) / 2)

    @cached_property
    def ci_upper(self) -> pd.DataFrame:
        return self._quantile((1 + self.level) / 2)

    def __repr__(self) -> str:
        return f"Predictions with {100 * self.level:g}% intervals; the means:\n{self.mean!r}"

    def _repr_html_(self) -> str:
        return self.mean.to_html(max_rows=20, max_cols=20)

    def _quantile(self, p: float) -> pd.DataFrame:
        return self._frame(self._where_known(self._bounds.clip(self._prediction.quantile(p))))

    def _where_known(self, values: Floats) -> Floats:
        return values if self._unknown is None else np.where(self._unknown, np.nan, values)

    def _frame(self, values: Floats) -> pd.DataFrame:
        self._originals.append(pd.DataFrame(values, self._entities, self._columns, copy=False))
        return lend(self._originals[-1])
