"""Profile inference as a scikit-learn transformer."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from skillinfer._entities import are_names
from skillinfer._present.extras import require
from skillinfer._support.arrays import Floats
from skillinfer._support.errors import warn
from skillinfer._table.bounds import BoundsLike, LevelsLike
from skillinfer._table.dataset import Normalize
from skillinfer._table.labels import PerFeature
from skillinfer.methods.registry import MethodLike, resolve
from skillinfer.population import Population

if not TYPE_CHECKING:
    require("sklearn", "sklearn")

from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

__all__ = ["ProfileImputer"]


class ProfileImputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn transformer that fills each NaN with its predicted mean.

    Other cells stay as they are, and a column that was empty in `fit` is filled with 0. Mappings
    are keyed by column name, or by position for an array. A method that reads labels takes them
    from a DataFrame's index; it cannot be given attributes.

    Args:
        method: A method or its name, as in `Population.fit`.
        bounds: As in `Population.from_dataframe`.
        levels: As in `Population.from_dataframe`.
        noise: As in `Population.profile`.
        normalize: As in `Population.from_dataframe`.

    Attributes:
        population_: The fitted `Population`, which also gives intervals.

    Examples:
        >>> from skillinfer import datasets
        >>> X = datasets.onet().matrix[["Skill:Writing", "Skill:Speaking"]].to_numpy()
        >>> ProfileImputer(method="kalman").fit(X).transform([[0.8, np.nan]]).round(2).tolist()
        [[0.8, 0.76]]
    """

    levels: LevelsLike = None  # for pickles of version 0.1

    #: Of the frame in `fit`. Older pickles lack it.
    _columns: pd.Index[Any] | None = None

    def __init__(
        self,
        *,
        method: MethodLike = "adaptive",
        bounds: BoundsLike = None,
        levels: LevelsLike = None,
        noise: PerFeature | None = None,
        normalize: Normalize = False,
    ) -> None:
        self.method = method
        self.bounds = bounds
        self.levels = levels
        self.noise = noise
        self.normalize = normalize

    def fit(self, X: ArrayLike | pd.DataFrame, y: object = None) -> Self:
        """Learn from `X`, which may have holes, and return the imputer. `y` is ignored."""
        table = self._table(X, reset=True, ensure_min_samples=2)
        # scikit-learn keeps only names that are text. Keys that name no column are positions.
        self._columns = X.columns if isinstance(X, pd.DataFrame) else None
        if self._columns is not None and not self._keys().isdisjoint(self._columns):
            table.columns = self._columns
        if resolve(self.method).attributes_read:
            raise ValueError("the imputer takes no attributes: make them columns of X")
        names = self._names(X)
        if names is not None and names.is_unique:
            table = table.set_axis(names)
        elif names is not None and resolve(self.method).is_built_in:
            warn("The index repeats labels, so the imputer is fitted without names.")
        population = Population.from_dataframe(
            table, self.normalize, bounds=self.bounds, levels=self.levels
        )
        population.profile(noise=self.noise)  # refuses a faulty noise before the long work
        self.population_ = population.fit(self.method)
        return self

    def transform(self, X: ArrayLike | pd.DataFrame) -> Floats:
        """Return `X` as an array with its holes filled. Its columns must be those of `fit`."""
        check_is_fitted(self)
        table, features = self._table(X, reset=False), self.population_.feature_names
        fitted = self._columns
        if (
            isinstance(X, pd.DataFrame)
            and fitted is not None
            and not fitted.equals(X.columns)
            and set(fitted) == set(X.columns)
        ):
            raise ValueError("the columns of X must be in the same order as they were in fit")
        table.columns = pd.Index(features, tupleize_cols=False)
        values: Floats = table.to_numpy(copy=True)
        rows = np.flatnonzero(np.isnan(values).any(axis=1))
        holey, names = table.iloc[rows], self._names(X)
        holey = holey.reset_index(drop=True) if names is None else holey.set_axis(names[rows])
        filled = self.population_.predict(holey, noise=self.noise, method=self.method).filled
        values[rows] = np.nan_to_num(filled.to_numpy())
        return values

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _keys(self) -> set[Any]:
        """The columns that any option names."""
        options = (self.bounds, self.levels, self.noise)
        keys = [each.index for each in options if isinstance(each, pd.Series | pd.DataFrame)]
        named = set(resolve(self.method).features_named)
        return named.union(*keys, *(each for each in options if isinstance(each, Mapping)))

    def _names(self, X: object) -> pd.Index[Any] | None:
        if isinstance(X, pd.DataFrame) and are_names(X.index) and resolve(self.method).reads_labels:
            return X.index
        return None

    def _table(self, X: object, **options: Any) -> pd.DataFrame:
        values = validate_data(self, X, dtype=np.float64, ensure_all_finite="allow-nan", **options)
        return pd.DataFrame(values, columns=getattr(self, "feature_names_in_", None))
