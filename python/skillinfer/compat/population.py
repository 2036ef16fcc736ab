"""A complete table, scaled to 0–1 unless told otherwise, and its covariance."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

import skillinfer
from skillinfer._present.words import listed
from skillinfer.compat._features import Features, HasFeatures, warn
from skillinfer.compat._model import Floats, estimate, principal_axes
from skillinfer.compat.state import Profile
from skillinfer.compat.types import Skill

__all__ = ["Population"]

_NOISE_SHARE, _LEAST_NOISE = 0.05, 1e-8
_WEAK_CORRELATION, _MOST_OF_THE_VARIANCE, _MOST_DIMENSIONS = 0.1, 0.9, 15


class Population(HasFeatures):
    """A table of entities × features without holes, and the Gaussian that is fitted to it.

    Make one with `from_dataframe` or another `from_` constructor. Every array is on the scale of
    `matrix`.

    Attributes:
        matrix: The table, scaled to 0–1 unless it was made with `normalize=False`.
        feature_names: The labels of its columns, as a list.
        entity_names: The labels of its rows, as a list.
        population_mean: Each feature's mean, as an array.
        covariance: The features' covariance, as an array.
        correlation: The correlations that follow from it; 0 for a feature that does not vary.
        shrinkage: The weight of Ledoit and Wolf's target in the covariance, or else None.
    """

    def __init__(
        self, matrix: pd.DataFrame, covariance: ArrayLike, shrinkage: float | None = None
    ) -> None:
        self.matrix, self.shrinkage = matrix, shrinkage
        self.feature_names: list[Any] = list(matrix.columns)
        self.entity_names: list[Any] = list(matrix.index)
        self.covariance: Floats = np.array(covariance, dtype=np.float64, order="C")
        if self.covariance.shape != (size := len(self.feature_names), size):
            raise ValueError(f"covariance must be {size} × {size}, not {self.covariance.shape}")
        rows = matrix.to_numpy(dtype=np.float64)
        self.population_mean: Floats = rows.mean(axis=0)
        std = np.sqrt(self.covariance.diagonal())
        std[std == 0] = np.inf
        self.correlation: Floats = self.covariance / np.outer(std, std)
        self._features, self._is_checked = Features(self.feature_names), False
        if len(rows) > 1:
            self._features.n_rows = len(rows)
            self._features.is_within_0_1 = bool(np.abs(rows - 0.5).max() <= 0.51)

    @classmethod
    def from_dataframe(
        cls, df: pd.DataFrame, normalize: bool = True, covariance: str = "ledoit-wolf"
    ) -> Self:
        """Fit a table of numbers that has no holes.

        Args:
            df: A row for each entity and a column for each feature.
            normalize: Map each column's range to 0–1. Observations must then be on that scale too.
            covariance: "ledoit-wolf" shrinks the covariance towards a multiple of the identity, and
                "sample" only adds 1e-6 to its diagonal.
        """
        if (has_holes := df.isna().any()).any():
            raise ValueError(
                f"the table has NaN in {listed(list(df.columns[has_holes]))}: drop or fill those "
                "cells, or use skillinfer.Population, which takes holes"
            )
        try:
            rows = df.to_numpy(dtype=np.float64)
        except (TypeError, ValueError) as error:
            kind = TypeError if normalize else ValueError
            raise kind(f"the table must hold numbers only: {error}") from None
        if not np.isfinite(rows).all():
            raise ValueError("the table has an infinite value")
        index = df.index if df.index.is_unique else None
        given, scaling = pd.DataFrame(rows, index, df.columns), None
        if normalize and len(rows):
            low, span = rows.min(axis=0), np.ptp(rows, axis=0)
            span[span == 0] = 1
            rows, scaling = (rows - low) / span, (low.tolist(), span.tolist())
        matrix = pd.DataFrame(rows, df.index, df.columns) if normalize else df.copy()
        population = cls(matrix, *estimate(rows, covariance))
        population._features.scaling = scaling
        population._check_by(partial(skillinfer.Population.from_dataframe, given, bool(normalize)))
        return population

    @classmethod
    def from_covariance(
        cls, covariance: ArrayLike, feature_names: Iterable[Any], population_mean: ArrayLike
    ) -> Self:
        """Make a population from a given mean and covariance. Its only row is the mean."""
        names = list(feature_names)
        mean = Features(names).vector(population_mean, "population_mean")
        population = cls(pd.DataFrame([mean], ["_population_mean"], names), covariance)
        population._check_by_covariance()
        return population

    @classmethod
    def from_csv(
        cls,
        path: str,
        index_col: int | str = 0,
        normalize: bool = True,
        covariance: str = "ledoit-wolf",
    ) -> Self:
        """Fit what `pandas.read_csv` reads from this file, as `from_dataframe` does."""
        return cls.from_dataframe(pd.read_csv(path, index_col=index_col), normalize, covariance)

    @classmethod
    def from_parquet(
        cls, path: str, normalize: bool = True, covariance: str = "ledoit-wolf"
    ) -> Self:
        """Fit what `pandas.read_parquet` reads from this file, as `from_dataframe` does."""
        return cls.from_dataframe(pd.read_parquet(path), normalize, covariance)

    def _check_by(self, make_source: Callable[[], skillinfer.Population]) -> None:
        """What the library refuses, that release may take: then the cause becomes a warning."""
        self._is_checked = True
        try:
            self._features.source = make_source()
        except ValueError as error:
            warn(f"Results may mislead, and unusual entities will not be noticed: {error}")

    def _check_by_covariance(self) -> None:
        given = self.covariance, self.feature_names, self.population_mean
        self._check_by(partial(skillinfer.Population.from_covariance, *given))

    @property
    def skills(self) -> list[Skill]:
        """Each feature as a `Skill`, with its description if it has one."""
        described = self._features.skills
        return [described.get(name) or Skill(name) for name in self.feature_names]

    def describe_skills(self, descriptions: Mapping[str, str] | Iterable[Skill]) -> None:
        """Describe some features, for later profiles. Unknown names are passed over."""
        if isinstance(descriptions, Mapping):
            descriptions = [Skill(name, description=text) for name, text in descriptions.items()]
        known = set(self.feature_names)
        new = {skill.name: skill for skill in descriptions if skill.name in known}
        self._features.skills = self._features.skills | new

    def entity(self, name: Any) -> Floats:
        """Give this entity's row of `matrix`, as an array."""
        return np.array(self.matrix.loc[name])

    def skill_vector(self, name: Any) -> pd.Series[float]:
        """Give this entity's row of `matrix`, as a Series by feature."""
        return pd.Series(self.entity(name), self.feature_names, name=name)

    def profile(
        self,
        prior_entity: Any = None,
        prior_mean: ArrayLike | None = None,
        noise: float | None = None,
    ) -> Profile:
        """Start a profile from an entity's row, else from `prior_mean`, else from the mean.

        `noise` is one standard deviation for all features; by default 5% of their mean one.
        """
        if not self._is_checked:
            self._check_by_covariance()
        if prior_entity is not None:
            prior_mean = self.entity(prior_entity)
        elif prior_mean is None:
            prior_mean = self.population_mean
        if noise is None:
            stds = np.sqrt(self.covariance.diagonal())
            noise = max(_NOISE_SHARE * float(stds.sum()) / len(stds), _LEAST_NOISE)
        return Profile(prior_mean, self.covariance, self._features, noise)

    def pca(self, n_components: float = 15) -> dict[str, Floats]:
        """Give the leading principal components, or as many as explain a share between 0 and 1.

        Returns:
            A dict of arrays: `components` (one in each row), each one's
            `explained_variance_ratio`, and `cumulative`, the running sum of those.
        """
        if not n_components >= 0:
            raise ValueError(f"n_components must not be negative, not {n_components!r}")
        if len(self.matrix) > 1:
            rows = self.matrix.to_numpy(dtype=np.float64)
            axes, shares = principal_axes(rows - rows.mean(axis=0))
        else:
            variances, vectors = np.linalg.eigh(self.covariance)
            axes, shares = principal_axes((vectors * np.sqrt(variances.clip(0))).T)
        cumulative = shares.cumsum()
        if 0 < n_components < 1:
            n_components = int(cumulative.searchsorted(n_components)) + 1
        kept = slice(int(min(n_components, len(shares))))
        return {
            "components": axes[kept],
            "explained_variance_ratio": shares[kept],
            "cumulative": cumulative[kept],
        }

    def top_correlations(self, k: int = 20) -> pd.DataFrame:
        """Give the k most strongly correlated pairs: `feature_a`, `feature_b`, `correlation`."""
        a, b = np.triu_indices(len(self.feature_names), 1)
        values, names = self.correlation[a, b], self._features.index
        top = np.argsort(-np.abs(values), kind="stable")[:k]
        return pd.DataFrame(
            {"feature_a": names[a[top]], "feature_b": names[b[top]], "correlation": values[top]}
        )

    def condition_number(self) -> float:
        """Give the covariance's largest eigenvalue over its least; infinity if it is singular."""
        values = np.linalg.eigvalsh(self.covariance)
        return float(values[-1] / values[0]) if values[0] > 0 else np.inf

    @property
    def covariance_df(self) -> pd.DataFrame:
        """The covariance, as a frame with the features' labels."""
        return pd.DataFrame(self.covariance, self.feature_names, self.feature_names)

    @property
    def correlation_df(self) -> pd.DataFrame:
        """The correlations, as a frame with the features' labels."""
        return pd.DataFrame(self.correlation, self.feature_names, self.feature_names)

    def to_dataframe(self) -> pd.DataFrame:
        """Give a copy of `matrix`."""
        return self.matrix.copy()

    def to_csv(self, path: str) -> None:
        """Write `matrix`, which is scaled if the population is."""
        self.matrix.to_csv(path)

    def to_parquet(self, path: str) -> None:
        """Write `matrix`, which is scaled if the population is."""
        self.matrix.to_parquet(path)

    def summary(self) -> dict[str, Any]:
        """Say how large the table is, and how strongly its features vary together.

        Returns:
            A dict with `n_entities`, `n_features`, `shrinkage`, `condition_number`,
            `effective_dimensions` (the components for 90% of the variance, counted up to 15),
            `mean_correlation` (absolute), `sparsity` (the share of pairs correlated by less than
            0.1) and the five `top_correlations`.
        """
        if (count := self._dimensions()) > _MOST_DIMENSIONS:
            warn(
                f"effective_dimensions counts only up to {_MOST_DIMENSIONS}: 90% of the variance "
                f"takes {count}."
            )
        sizes = np.abs(self.correlation[np.triu_indices(len(self.feature_names), 1)])
        return {
            "n_entities": len(self.entity_names),
            "n_features": len(self.feature_names),
            "shrinkage": self.shrinkage,
            "condition_number": self.condition_number(),
            "effective_dimensions": min(count, _MOST_DIMENSIONS),
            "mean_correlation": float(sizes.mean()) if len(sizes) else np.nan,
            "sparsity": float((sizes < _WEAK_CORRELATION).mean()) if len(sizes) else np.nan,
            "top_correlations": self.top_correlations(5).to_dict("records"),
        }

    def _dimensions(self) -> int:
        return len(self.pca(_MOST_OF_THE_VARIANCE)["cumulative"])

    def __repr__(self) -> str:
        shrinkage = "" if self.shrinkage is None else f", shrinkage={self.shrinkage:.4f}"
        shape = f"{len(self.entity_names)} entities x {len(self.feature_names)} skills"
        return f"Population({shape}{shrinkage})"

    def __str__(self) -> str:
        top = self.top_correlations(5)
        left, right = (max(map(len, map(str, top[side])), default=0) for side in top.columns[:2])
        pairs = top.itertuples(index=False)
        return "\n".join(
            [
                repr(self),
                f"  Condition number: {self.condition_number():.1f}",
                f"  Effective dimensions: ~{self._dimensions()} (90% variance)",
                "",
                "  Top skill correlations:",
                *(f"    {a!s:>{left}} <-> {b!s:<{right}}  r = {r:+.3f}" for a, b, r in pairs),
            ]
        )
