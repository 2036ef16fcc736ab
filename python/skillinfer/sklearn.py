"""Profile inference as a scikit-learn transformer."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from skillinfer._arrays import Floats
from skillinfer._bounds import BoundsLike
from skillinfer._errors import require
from skillinfer._labels import PerFeature
from skillinfer.population import Population

if not TYPE_CHECKING:
    require("sklearn", "sklearn")

from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

__all__ = ["ProfileImputer"]


class ProfileImputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Fill each NaN with its predicted mean, and leave the other cells as they are.

    The options are those of `Population.from_dataframe` and `Population.predict`. Mappings are
    keyed by column name, or by position for an array. A column that was empty in `fit` becomes 0.

    Attributes:
        population_: The fitted `Population`, which also gives intervals.
    """

    def __init__(
        self,
        *,
        method: str = "adaptive",
        bounds: BoundsLike = None,
        noise: PerFeature | None = None,
        normalize: bool = False,
    ) -> None:
        self.method = method
        self.bounds = bounds
        self.noise = noise
        self.normalize = normalize

    def fit(self, X: ArrayLike | pd.DataFrame, y: object = None) -> Self:
        table = self._table(X, reset=True, ensure_min_samples=2)
        self.population_ = Population.from_dataframe(table, self.normalize, bounds=self.bounds)
        self.population_.profile(noise=self.noise, method=self.method)  # fits the method now
        return self

    def transform(self, X: ArrayLike | pd.DataFrame) -> Floats:
        check_is_fitted(self)
        table = self._table(X, reset=False)
        values: Floats = table.to_numpy(copy=True)
        holes = np.isnan(values)
        rows = holes.any(axis=1)
        inferred = self.population_.predict(
            table.iloc[np.flatnonzero(rows)], noise=self.noise, method=self.method
        ).mean
        values[holes] = np.nan_to_num(inferred.to_numpy()[holes[rows]])
        return values

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _table(self, X: object, **options: Any) -> pd.DataFrame:
        values = validate_data(self, X, dtype=np.float64, ensure_all_finite="allow-nan", **options)
        return pd.DataFrame(values, columns=getattr(self, "feature_names_in_", None))
