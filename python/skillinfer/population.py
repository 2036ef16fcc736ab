"""A table of entities × features, and the model fitted to it."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from skillinfer._batches import predict
from skillinfer._completion import Completion
from skillinfer._entities import OwnAttributes, warn_of_own_attributes
from skillinfer._fits import Fits, HasFits
from skillinfer._present.words import listed
from skillinfer._support.arrays import Floats, detached, frozen
from skillinfer._support.checks import check_seed, check_share
from skillinfer._support.errors import warn
from skillinfer._support.progress import progress_bar
from skillinfer._support.threads import count_threads
from skillinfer._table.bounds import BoundsLike, LevelsLike
from skillinfer._table.dataset import Dataset, Normalize
from skillinfer._table.extras import Descriptions
from skillinfer._table.given_gaussian import given_gaussian
from skillinfer._table.groups import Groups, group_codes
from skillinfer._table.labels import PerFeature
from skillinfer._table.suspicions import table_notes
from skillinfer.careless import is_questionnaire, screen
from skillinfer.methods.covariance import as_matrix
from skillinfer.methods.kalman import Kalman
from skillinfer.methods.prediction import correlation_of
from skillinfer.methods.prior_mean import starting_mean
from skillinfer.methods.registry import MethodLike
from skillinfer.predictions import Predictions
from skillinfer.profile import Profile
from skillinfer.scales import Scales
from skillinfer.selection import Plan
from skillinfer.storage import model_file
from skillinfer.storage.pickles import unpickled
from skillinfer.targets import TargetsLike

if TYPE_CHECKING:
    from skillinfer.io import FeatureFacts, ReadOptions, Table
    from skillinfer.io.features import InstrumentLike

__all__ = ["Population"]


class Population(HasFits):
    """Made by the `from_` constructors or by `load`. It never changes, and threads may share it."""

    def __init__(self, fits: Fits, notes: Iterable[str] = ()) -> None:
        super().__init__(fits)
        self._data = fits.data
        #: What was left out or looked suspicious when the table was read.
        self.notes = tuple(notes)

    @classmethod
    def from_dataframe(
        cls,
        df: pd.DataFrame,
        normalize: Normalize = False,
        covariance: str = "ledoit-wolf",
        *,
        bounds: BoundsLike = None,
        levels: LevelsLike = None,
        attributes: pd.DataFrame | None = None,
        descriptions: Descriptions = None,
        standard_errors: pd.DataFrame | None = None,
        instrument: InstrumentLike | None = None,
        n_threads: int | None = None,
    ) -> Population:
        """Fit a table with an entity in each row, and NaN for a missing cell.

        Args:
            df: Numbers only; text goes in `attributes`.
            normalize: Min–max scale the features wherever they are pooled. "auto" does so, with
                a note, if one standard deviation is above 20 times the median.
            covariance: "ledoit-wolf" or "sample". A table with holes is fitted by EM.
            bounds: (lower, upper) for all features, or a mapping for some; None is no bound.
            levels: The possible values of all features, such as range(1, 6), or a mapping for some.
            attributes: Columns that describe the entities, for groups, slices and `informed`.
            descriptions: The wording of some features, such as a survey's questions.
            standard_errors: Of some cells, by the table's labels, for `noise="stderr"`.
            instrument: A file or a frame with a row for each item, as `io.read_features` takes:
                its wording, levels, answer labels, scale and reverse key. `bounds` and `levels`
                win over it.
            n_threads: For fitting and predicting; by default every CPU.
        """
        data = Dataset.of(
            df,
            normalize=normalize,
            estimator=covariance,
            bounds=bounds,
            levels=levels,
            attributes=attributes,
            descriptions=descriptions,
            standard_errors=standard_errors,
            facts=_facts(instrument, getattr(df, "columns", None)),
        )
        return cls._noted(data, table_notes(data), n_threads)

    @classmethod
    def from_table(
        cls,
        table: Table,
        *,
        normalize: Normalize = False,
        covariance: str = "ledoit-wolf",
        bounds: BoundsLike = None,
        levels: LevelsLike = None,
        instrument: InstrumentLike | None = None,
        n_threads: int | None = None,
    ) -> Population:
        """Fit what `skillinfer.io.read_table` returned, and look for columns that flatter."""
        for note in table.left_out:
            warn(note)
        data = Dataset.of(
            table.values,
            normalize=normalize,
            estimator=covariance,
            bounds=bounds,
            levels=levels,
            attributes=table.attributes,
            descriptions=table.descriptions,
            standard_errors=table.standard_errors,
            facts=_facts(instrument, table.values.columns),
        )
        population = cls._noted(data, table_notes(data, of_file=True, compares=True), n_threads)
        population.notes = (*table.left_out, *population.notes)
        return population

    @classmethod
    def _noted(cls, data: Dataset, notes: list[str], n_threads: int | None) -> Population:
        fits = Fits(data, threads=_threads(n_threads))
        population = cls(fits, [*notes, *fits.model(Kalman(), quiet=True).warnings])
        for note in population.notes:
            warn(note)
        return population

    @classmethod
    def from_file(
        cls,
        path: str | os.PathLike[str],
        *,
        normalize: Normalize = False,
        covariance: str = "ledoit-wolf",
        bounds: BoundsLike = None,
        levels: LevelsLike = None,
        instrument: InstrumentLike | None = None,
        n_threads: int | None = None,
        **options: Unpack[ReadOptions],
    ) -> Population:
        """Read and fit any table that `skillinfer.io.read_table` reads, with its options."""
        from skillinfer.io import read_table

        facts = _facts(instrument, None)
        return cls.from_table(
            read_table(path, instrument=facts, **options),
            normalize=normalize,
            covariance=covariance,
            bounds=bounds,
            levels=levels,
            instrument=facts,
            n_threads=n_threads,
        )

    from_csv = from_parquet = from_file

    @classmethod
    def from_covariance(
        cls,
        covariance: ArrayLike | pd.DataFrame,
        feature_names: Iterable[Hashable],
        population_mean: PerFeature,
        *,
        bounds: BoundsLike = None,
        levels: LevelsLike = None,
        normalize: Normalize = False,
    ) -> Population:
        """A population without rows: enough for `kalman` and `select`, but not to evaluate."""
        data, sigma = given_gaussian(
            covariance, feature_names, population_mean, bounds, levels, normalize
        )
        return cls(Fits.given(data, sigma))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Population:
        """Open what `save` wrote. Only a method that has been revised since is fitted again."""
        stored = model_file.load(path)
        fits = Fits.restored(stored)
        fits.warn_of_unknown()
        return cls(fits, stored.notes)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the table, and the built-in methods that `fit` or a use by name has fitted."""
        if own := [fit.method.label for fit in self._fits.own]:
            warn(f"Only built-in methods are saved, so {listed(own)} will have to be fitted again.")
        model_file.save(self._fits.stored(self.notes), path)

    def fit(
        self,
        method: MethodLike = "adaptive",
        *,
        groups: Groups = None,
        seed: int = 0,
        n_threads: int | None = None,
        progress: bool = False,
    ) -> Population:
        """A population that holds this method, fitted now. This one stays as it is.

        Pass the method, or a built-in one's name, as `method=` to use that fit. Without this
        call, a method is fitted on first use with these defaults.

        Args:
            method: A built-in method or its name, or a method of one's own.
            groups: An attribute's name or a Series. The fit's inner folds keep a group together,
                as they do in an evaluation with `groups`.
            seed: Fixes the fit's draws.
            n_threads: For this method's fitting and predicting.
            progress: Show that the fit is running.

        >>> from skillinfer import datasets, methods
        >>> datasets.onet().fit(methods.Knn(k=5)).profile(method="knn")
        Profile(0 of 120 features observed, method='knn(k=5)')
        """
        codes, threads = group_codes(self._data, groups), _threads(n_threads)
        fits = self._fits.holding(method, groups=codes, seed=check_seed(seed), threads=threads)
        with progress_bar(f"Fitting {fits.resolve(method).label}", None, show=progress):
            fits.model(method)
        return type(self)(fits, self.notes)

    def replace(
        self,
        *,
        features: Iterable[Any] | None = None,
        entities: Iterable[Any] | None = None,
        bounds: BoundsLike = None,
        levels: LevelsLike = None,
        instrument: InstrumentLike | None = None,
        attributes: pd.DataFrame | None = None,
        normalize: Normalize | None = None,
        covariance: str | None = None,
        n_threads: int | None = None,
    ) -> Population:
        """A population with only some `features` or `entities`, or with other options.

        Features that `bounds`, `levels` or `instrument` do not name keep theirs. Each method keeps
        its settings, groups and seed, and is fitted again on first use if what it rests on has
        changed.
        """
        threads, facts = _threads(n_threads), _facts(instrument, self._data.features.names)
        data, rows = self._data.narrowed(features, entities, bounds, levels, covariance, facts)
        if attributes is not None:
            data = data.with_attributes(attributes)
        if normalize is not None:
            data = data.with_normalize(normalize)
        if rows is None:
            return type(self)(self._fits.with_same_cells(data, threads), self.notes)
        notes = table_notes(data)
        for note in notes:
            warn(note)
        return type(self)(self._fits.with_other_cells(data, rows, threads), notes)

    @property
    def matrix(self) -> pd.DataFrame:
        """The table. Editing it does not change the population."""
        return detached(self._data.frame)

    @property
    def attributes(self) -> pd.DataFrame:
        return self._data.attributes.copy()

    @property
    def descriptions(self) -> pd.Series[str] | None:
        """The wording of the features that have one, if any has."""
        return self._data.description_series()

    @property
    def instrument(self) -> pd.DataFrame | None:
        """Each item's wording, bounds, levels, labels, scale and key, if there is an instrument."""
        data = self._data
        return (
            None
            if data.instrument is None
            else data.instrument.frame(data.features, data.bounds, data.descriptions)
        )

    @property
    def is_questionnaire(self) -> bool:
        """Whether careless answering is looked for unasked."""
        return is_questionnaire(self._data)

    @property
    def standard_errors(self) -> pd.DataFrame | None:
        """Laid out as `matrix`, with NaN where one is unknown; None if all are."""
        return self._data.error_frame()

    @property
    def feature_names(self) -> list[Hashable]:
        return list(self._data.features.names)

    @property
    def entity_names(self) -> list[Hashable]:
        return list(self._data.entities.names)

    @property
    def population_mean(self) -> Floats:
        return self._fits.gaussian.mean

    @property
    def covariance(self) -> Floats:
        """Features × features. A wide table's is built when read, for up to 10,000 features."""
        return self._covariance

    @cached_property
    def _covariance(self) -> Floats:
        return frozen(as_matrix(self._fits.gaussian.covariance))

    @property
    def correlation(self) -> Floats:
        return correlation_of(self.covariance)

    @property
    def shrinkage(self) -> float:
        """The weight of the shrinkage target in the covariance, from 0 to 1."""
        return self._fits.gaussian.shrinkage

    @property
    def normalize(self) -> bool:
        return self._data.normalize

    @property
    def bounds(self) -> pd.DataFrame:
        """Each feature's lower and upper bound, infinite where it has none."""
        return self._data.bounds.frame(self._data.features)

    @property
    def levels(self) -> dict[Hashable, list[float]]:
        """The possible values of the features for which they were declared."""
        every = zip(self._data.features.names, self._data.bounds.every_levels, strict=True)
        return {name: values.tolist() for name, values in every if len(values)}

    @property
    def methods(self) -> dict[str, Any]:
        """The built-in methods that it holds so far, with their settings, by name."""
        return self._fits.built_in

    @property
    def support(self) -> pd.Series[int]:
        """How many entities have each feature."""
        counts = self._data.columns.count.astype(np.int64)
        return pd.Series(counts, self._data.features.index, name="support")

    def entity(self, name: Hashable) -> pd.Series[float]:
        """One row of the table."""
        row = self._data.values[self._data.entities.position(name)]
        return pd.Series(row.copy(), self._data.features.index, name=name)

    def scales(self, names: Iterable[str] | None = None, *, score: str = "mean") -> Scales:
        """The instrument's scales, or some of them, to pass as `targets`.

        Args:
            names: By default all.
            score: "mean" or "sum" of the items, each reversed one turned round on its own range.
        """
        return Scales(self._data, names, score)

    def profile(
        self,
        prior_entity: Hashable = None,
        prior_mean: PerFeature | None = None,
        noise: PerFeature | None = None,
        method: MethodLike = "kalman",
        *,
        name: Hashable = None,
        attributes: OwnAttributes = None,
    ) -> Profile:
        """Start a new entity's profile.

        Args:
            prior_entity: Start from this entity's row, in place of the population's mean.
            prior_mean: Start from these values.
            noise: The standard deviation of a measurement; by default 5% of each feature's.
                "stderr" takes it from the table's standard errors.
            method: A built-in method or its name, or a method of one's own.
            name: The entity's label, for a method that reads labels, such as "informed".
            attributes: Its values of any of the table's attributes, likewise.
        """
        start = starting_mean(
            self._data, self._fits.gaussian, self._fits.noise(None), prior_entity, prior_mean
        )
        profile = Profile(
            self,
            method=method,
            noise=self._fits.noise(noise, method),
            noise_within=self._data.noise_within(noise),
            prior_mean=start,
            name=name,
            attributes=attributes,
        )
        if attributes is not None:
            warn_of_own_attributes(self._fits, method, name, attributes)
        return profile

    def predict(
        self,
        frame: pd.DataFrame,
        level: float = 0.95,
        noise: PerFeature | None = None,
        method: MethodLike = "kalman",
        *,
        targets: TargetsLike | None = None,
        attributes: pd.DataFrame | None = None,
    ) -> Predictions:
        """Infer a batch of new entities from their observed cells; NaN is unobserved.

        The frame may hold any of the features, in any order. With `targets`, the result has a
        column for each of those in place of the features. A method that reads labels takes the
        names from the frame's index, and the rows of `attributes` that have those labels.
        """
        return predict(
            self._fits,
            frame,
            level=level,
            noise=noise,
            method=method,
            targets=targets,
            attributes=attributes,
        )

    def complete(
        self, level: float = 0.95, noise: PerFeature | None = None, method: MethodLike = "kalman"
    ) -> Predictions:
        """Predict the table's own empty cells from its real ones. See `Predictions.filled`."""
        self._data.require_rows("complete")
        level = check_share(level, "level")
        return Completion(self._fits, method, self._fits.noise(noise, method), level)

    def impute(
        self,
        m: int,
        *,
        seed: int = 0,
        method: MethodLike = "kalman",
        groups: Groups = None,
        progress: bool = False,
    ) -> list[pd.DataFrame]:
        """m completed tables, to analyse one by one and combine with `evaluation.pool`.

        Real cells are kept. Holes are drawn on the levels and inside the bounds, each table from
        a refit that allows for the error of the fit. With "kalman", attributes that are numbers or
        have a few categories are in the model too. With `groups`, as in `fit`, whole groups are
        resampled.
        """
        from skillinfer.imputation import impute

        return impute(self._fits, m, seed=seed, method=method, groups=groups, progress=progress)

    def careless(
        self, frame: pd.DataFrame | None = None, *, progress: bool = False
    ) -> pd.DataFrame:
        """Screen these respondents, or the table's own, for careless answering.

        The columns are answered; random and constant, the log likelihood ratios of answering at
        random and of one answer throughout, against answering attentively; score, for either;
        careless, a flag that about 1% of attentive respondents get; and its reason. With fewer
        than five answers the scores are NaN.
        """
        return screen(self._data, frame, progress=progress)

    def select(
        self,
        k: int | None = None,
        *,
        budget: float | None = None,
        costs: PerFeature | None = None,
        candidates: Iterable[Any] | None = None,
        required: Iterable[Any] | None = None,
        min_support: int | None = None,
        min_per_scale: int | None = None,
        targets: TargetsLike | None = None,
        noise: PerFeature | None = None,
        method: MethodLike = "kalman",
    ) -> Plan:
        """Choose the features that leave the least uncertainty about a new entity.

        Args:
            k: How many, the required ones included.
            budget: The most that they may cost together.
            costs: Of each feature. Under a budget, one without a cost is passed over.
            candidates: The features that may be chosen; by default all.
            required: Features that the plan must hold.
            min_support: Pass over candidates that fewer entities have.
            min_per_scale: The fewest items from each target, or else from each of the
                instrument's scales.
            targets: Features, or named weighted means, to be certain of; by default all features.
            noise: The standard deviation of a measurement. With "stderr", it is the table's
                standard errors, and a feature earns nothing for revealing its own noise.
            method: Whose covariance to choose by. One that has none uses kalman's.
        """
        if k is None and budget is None:
            raise ValueError("select needs k, a budget, or both")
        return self.profile(noise=noise, method=method).suggest(
            k,
            budget=budget,
            costs=costs,
            candidates=candidates,
            required=required,
            min_support=min_support,
            min_per_scale=min_per_scale,
            targets=targets,
        )

    def __repr__(self) -> str:
        data = self._data
        if not len(data.entities):
            return f"Population({len(data.features)} features, from a covariance)"
        holes = f", {data.missing_share:.1%} missing" if data.missing_share else ""
        estimator = "EM" if self._fits.gaussian.iterations else data.estimator
        return (
            f"Population({len(data.entities)} entities × {len(data.features)} features{holes}, "
            f"covariance={estimator!r}, shrinkage={self.shrinkage:.3g}, normalize={data.normalize})"
        )

    def __getstate__(self) -> dict[str, Any]:
        return {"stored": self._fits.stored(self.notes), "own": self._fits.own}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        stored = unpickled(attributes)
        self._fits = Fits.restored(stored, attributes.get("own", ()))
        self._data, self.notes = stored.data, stored.notes
        self._fits.warn_of_unknown()


def _threads(n_threads: int | None) -> int | None:
    return None if n_threads is None else count_threads(n_threads)


def _facts(
    instrument: InstrumentLike | None, features: Iterable[Hashable] | None
) -> FeatureFacts | None:
    if instrument is None:
        return None
    from skillinfer.io import read_features

    return read_features(instrument, features=features)
