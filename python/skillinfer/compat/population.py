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
    """Made by the `from_` constructors. Every array is on the scale of `matrix`."""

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
        """Fit a table without holes. `normalize` maps each column's range to 0–1, for good."""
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
        """A population whose only row is the mean."""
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
        """As `from_dataframe`, of what pandas reads."""
        return cls.from_dataframe(pd.read_csv(path, index_col=index_col), normalize, covariance)

    @classmethod
    def from_parquet(
        cls, path: str, normalize: bool = True, covariance: str = "ledoit-wolf"
    ) -> Self:
        """As `from_dataframe`, of what pandas reads."""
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
        """One row of `matrix`."""
        return np.array(self.matrix.loc[name])

    def skill_vector(self, name: Any) -> pd.Series[float]:
        """One row of `matrix`, with its labels."""
        return pd.Series(self.entity(name), self.feature_names, name=name)

    def profile(
        self,
        prior_entity: Any = None,
        prior_mean: ArrayLike | None = None,
        noise: float | None = None,
    ) -> Profile:
        """Start from an entity's row, else from `prior_mean`, else from the population's mean.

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
        """The leading components, or as many as explain a share between 0 and 1."""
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
        """The k pairs of features with the largest absolute correlation."""
        a, b = np.triu_indices(len(self.feature_names), 1)
        values, names = self.correlation[a, b], self._features.index
        top = np.argsort(-np.abs(values), kind="stable")[:k]
        return pd.DataFrame(
            {"feature_a": names[a[top]], "feature_b": names[b[top]], "correlation": values[top]}
        )

    def condition_number(self) -> float:
        """Of the covariance; infinite if that is singular."""
        values = np.linalg.eigvalsh(self.covariance)
        return float(values[-1] / values[0]) if values[0] > 0 else np.inf

    @property
    def covariance_df(self) -> pd.DataFrame:
        return pd.DataFrame(self.covariance, self.feature_names, self.feature_names)

    @property
    def correlation_df(self) -> pd.DataFrame:
        return pd.DataFrame(self.correlation, self.feature_names, self.feature_names)

    def to_dataframe(self) -> pd.DataFrame:
        return self.matrix.copy()

    def to_csv(self, path: str) -> None:
        """Write `matrix`, which is scaled if the population is."""
        self.matrix.to_csv(path)

    def to_parquet(self, path: str) -> None:
        """Write `matrix`, which is scaled if the population is."""
        self.matrix.to_parquet(path)

    def summary(self) -> dict[str, Any]:
        """Its size, and how strongly and in how many directions its features vary together."""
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
