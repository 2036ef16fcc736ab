"""A table of entities × features, and the model fitted to it."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from skillinfer._arrays import Floats, frozen, lend
from skillinfer._bounds import BoundsLike
from skillinfer._checks import check_share
from skillinfer._dataset import Dataset, lay_out
from skillinfer._errors import listed, warn
from skillinfer._labels import PerFeature
from skillinfer._suspicions import table_notes, warn_if_other_unit
from skillinfer._threads import count_threads
from skillinfer.methods.kalman import Kalman
from skillinfer.methods.prior import Prior
from skillinfer.methods.registry import FittedModel, MethodLike, name_of, resolve
from skillinfer.predictions import Predictions
from skillinfer.profile import Profile, correlation_of
from skillinfer.selection import Plan
from skillinfer.targets import Targets, TargetsLike

if TYPE_CHECKING:
    from skillinfer.io import ReadOptions

_DEFAULT_NOISE = 0.05


class Population:
    """Made by the `from_` constructors or by `load`. It never changes afterwards."""

    def __init__(self, data: Dataset, gaussian: Kalman, notes: Iterable[str] = ()) -> None:
        self._data, self._gaussian = data, gaussian
        # These two need no rows; the others are fitted on first use.
        self._models: dict[str, FittedModel] = {
            "kalman": gaussian,
            "prior": Prior(gaussian.context),
        }
        #: What was left out or looked suspicious when the table was read.
        self.notes = tuple(notes)

    @classmethod
    def from_dataframe(
        cls,
        df: pd.DataFrame,
        normalize: bool = False,
        covariance: str = "ledoit-wolf",
        *,
        bounds: BoundsLike = None,
        attributes: pd.DataFrame | None = None,
    ) -> Population:
        """Fit a table with an entity in each row, and NaN for a missing cell.

        Args:
            df: Numbers only; text goes in `attributes`.
            normalize: Min–max scale the features wherever they are pooled.
            covariance: "ledoit-wolf" or "sample". A table with holes is fitted by EM.
            bounds: (lower, upper) for all features, or a mapping for some; None is no bound.
            attributes: Columns that describe the entities, for groups and slices.
        """
        data = Dataset.of(
            df, normalize=normalize, estimator=covariance, bounds=bounds, attributes=attributes
        )
        gaussian = Kalman.fit(data.values, context=data.context(count_threads()))
        population = cls(data, gaussian, table_notes(data) + gaussian.warnings)
        for note in population.notes:
            warn(note)
        return population

    @classmethod
    def from_file(
        cls,
        path: str | os.PathLike[str],
        *,
        normalize: bool = False,
        covariance: str = "ledoit-wolf",
        bounds: BoundsLike = None,
        **options: Unpack[ReadOptions],
    ) -> Population:
        """Read and fit a CSV, TSV, xlsx or Parquet file. See `skillinfer.io.read_table`."""
        from skillinfer.io import read_table

        table = read_table(path, **options)
        for note in table.left_out:
            warn(note)
        population = cls.from_dataframe(
            table.values, normalize, covariance, bounds=bounds, attributes=table.attributes
        )
        population.notes = (*table.left_out, *population.notes)
        return population

    from_csv = from_parquet = from_file

    @classmethod
    def from_covariance(
        cls,
        covariance: ArrayLike | pd.DataFrame,
        feature_names: Iterable[Hashable],
        population_mean: PerFeature,
        *,
        bounds: BoundsLike = None,
        normalize: bool = False,
    ) -> Population:
        """A population without rows: enough for `kalman` and `select`, but not to evaluate."""
        from skillinfer._given_gaussian import given_gaussian

        return cls(*given_gaussian(covariance, feature_names, population_mean, bounds, normalize))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Population:
        """Open what `save` wrote, without fitting again."""
        from skillinfer.storage.population_file import load

        return load(path)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the table and every built-in method that has been fitted so far."""
        from skillinfer.storage.population_file import save

        save(self, path)

    @property
    def matrix(self) -> pd.DataFrame:
        """The table. Editing it does not change the population."""
        return lend(self._data.frame)

    @property
    def attributes(self) -> pd.DataFrame:
        return self._data.attributes.copy()

    @property
    def feature_names(self) -> list[Hashable]:
        return list(self._data.features.names)

    @property
    def entity_names(self) -> list[Hashable]:
        return list(self._data.entities.names)

    @property
    def population_mean(self) -> Floats:
        return self._gaussian.mean

    @property
    def covariance(self) -> Floats:
        return self._gaussian.covariance

    @property
    def correlation(self) -> Floats:
        return correlation_of(self.covariance)

    @property
    def shrinkage(self) -> float:
        """The weight of the shrinkage target in the covariance, from 0 to 1."""
        return self._gaussian.shrinkage

    @property
    def normalize(self) -> bool:
        return self._data.normalize

    @property
    def bounds(self) -> pd.DataFrame:
        """Each feature's lower and upper bound, infinite where it has none."""
        bounds = self._data.bounds
        return pd.DataFrame(
            {"lower": bounds.lower, "upper": bounds.upper}, self._data.features.index
        )

    @property
    def support(self) -> pd.Series[int]:
        """How many entities have each feature."""
        counts = self._data.columns.count.astype(np.int64)
        return pd.Series(counts, self._data.features.index, name="support")

    def entity(self, name: Hashable) -> pd.Series[float]:
        """One row of the table."""
        row = self._data.values[self._data.entities.position(name)]
        return pd.Series(row.copy(), self._data.features.index, name=name)

    def profile(
        self,
        prior_entity: Hashable = None,
        prior_mean: PerFeature | None = None,
        noise: PerFeature | None = None,
        method: MethodLike = "kalman",
    ) -> Profile:
        """Start a new entity's profile.

        Args:
            prior_entity: Start from this entity's row, in place of the population's mean.
            prior_mean: Start from these values.
            noise: The standard deviation of a measurement; by default 5% of each feature's.
            method: "kalman", "adaptive", "knn", "prior", or a method of one's own.
        """
        features, start = self._data.features, None
        if prior_entity is not None and prior_mean is not None:
            raise ValueError("give prior_entity or prior_mean, not both")
        if prior_entity is not None:
            row = self._data.values[self._data.entities.position(prior_entity)]
            inferred = self._gaussian.predict(row[None], self._noise(None)).mean[0]
            start = np.where(np.isnan(row), inferred, row)
        elif prior_mean is not None:
            start = features.align(prior_mean, "prior_mean", absent=self.population_mean)
            if (unknown := np.isnan(start) & ~np.isnan(self.population_mean)).any():
                raise ValueError(f"prior_mean is NaN for {listed(features.where(unknown))}")
            for position, value in enumerate(start):
                if value != self.population_mean[position]:
                    self._data.bounds.check(
                        value, position, features.names[position], " in prior_mean"
                    )
        return Profile(self, method=method, noise=self._noise(noise), prior_mean=start)

    def predict(
        self,
        frame: pd.DataFrame,
        level: float = 0.95,
        noise: PerFeature | None = None,
        method: MethodLike = "kalman",
        *,
        targets: TargetsLike | None = None,
    ) -> Predictions:
        """Infer a batch of new entities from their observed cells; NaN is unobserved.

        The frame may hold any of the features, in any order. With `targets`, the result has a
        column for each of those in place of the features.
        """
        from skillinfer.io.limits import check_size

        if not isinstance(frame, pd.DataFrame):
            raise ValueError(f"frame must be a DataFrame, not {type(frame).__name__}")
        data, level = self._data, check_share(level, "level")
        check_size(len(frame), len(data.features))
        goals = None if targets is None else Targets.of(targets, data.features)
        observed, (least, most) = lay_out(frame, data.features, data.bounds, "frame")
        warn_if_other_unit(data, least, most)
        prediction = self._model(method).predict(frozen(observed), self._noise(noise))
        return Predictions(
            data, observed, prediction, entities=frame.index, level=level, targets=goals
        )

    def complete(
        self, level: float = 0.95, noise: PerFeature | None = None, method: MethodLike = "kalman"
    ) -> Predictions:
        """Predict the table's own empty cells from its real ones."""
        self._data.require_rows("complete")
        return self.predict(self._data.frame, level, noise, method)

    def select(
        self,
        k: int | None = None,
        *,
        budget: float | None = None,
        costs: PerFeature | None = None,
        candidates: Iterable[Any] | None = None,
        required: Iterable[Any] | None = None,
        targets: TargetsLike | None = None,
        noise: PerFeature | None = None,
    ) -> Plan:
        """Choose the features that leave the least uncertainty about a new entity.

        Args:
            k: How many, the required ones included.
            budget: The most that they may cost together.
            costs: Of each feature. Under a budget, one without a cost is passed over.
            candidates: The features that may be chosen; by default all.
            required: Features that the plan must hold.
            targets: Features, or named weighted means, to be certain of; by default all features.
            noise: The standard deviation of a measurement.
        """
        if k is None and budget is None:
            raise ValueError("select needs k, a budget, or both")
        return self.profile(noise=noise).suggest(
            k, budget=budget, costs=costs, candidates=candidates, required=required, targets=targets
        )

    def __repr__(self) -> str:
        data = self._data
        if not len(data.entities):
            return f"Population({len(data.features)} features, from a covariance)"
        missing = 1 - data.columns.count.sum() / data.values.size
        holes = f", {missing:.1%} missing" if missing else ""
        estimator = "EM" if self._gaussian.iterations else data.estimator
        return (
            f"Population({len(data.entities)} entities × {len(data.features)} features{holes}, "
            f"covariance={estimator!r}, shrinkage={self.shrinkage:.3g}, normalize={data.normalize})"
        )

    def _noise(self, noise: PerFeature | None) -> Floats:
        default = _DEFAULT_NOISE * np.sqrt(self.covariance.diagonal())
        return (
            default
            if noise is None
            else self._data.features.align_noise(noise, "noise", absent=default)
        )

    def _model(self, method: MethodLike) -> FittedModel:
        if isinstance(method, str) and method in self._models:
            return self._models[method]
        fitter = resolve(method)
        self._data.require_rows(f"method {name_of(method)!r}")
        if getattr(fitter, "pools_features", False):
            self._data.warn_if_scales_differ()
        model = fitter.fit(self._data.values, context=self._gaussian.context)
        if isinstance(method, str):
            self._models[method] = model
        return model
