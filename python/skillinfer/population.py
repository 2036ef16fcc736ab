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
    """A table of known entities × features, with the models that are fitted to it.

    An *entity* is a row, such as an occupation, a language model or a respondent. A *feature* is a
    column of numbers, such as a skill, a benchmark or a question. A population learns how the
    features go together, and so infers the unmeasured ones of a new entity.

    Make one with `from_dataframe`, `from_file`, `from_table`, `from_covariance` or `load`, and not
    by calling the class. It never changes, so threads may share it. Values go in and come out in
    the table's units, and a label is never taken for a position.

    Examples:
        >>> from skillinfer import datasets
        >>> pop = datasets.onet()
        >>> profile = pop.profile().observe("Skill:Programming", 0.5)
        >>> round(profile.mean("Knowledge:Mathematics"), 2)
        0.69
    """

    def __init__(self, fits: Fits, notes: Iterable[str] = ()) -> None:
        super().__init__(fits)
        self._data = fits.data
        #: Sentences on what was left out or looked suspicious when the table was read.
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
        """Fit a table that has an entity in each row, and NaN for a missing cell.

        Args:
            df: The table. It holds numbers only; text goes in `attributes`.
            normalize: Set it if the features have different units. Each is then min–max scaled
                wherever features are pooled: in distances, in the objective of `select`, and in an
                evaluation's noise and scores. Results stay in the table's units. Without it,
                pooling warns if one standard deviation is above 20 times the median; "auto" turns
                it on in that case, with a warning.
            covariance: "ledoit-wolf" shrinks the correlations toward zero, as far as the number of
                rows calls for. "sample" is the unshrunk covariance, with n − 1 as its divisor. A
                table with holes is always fitted by expectation-maximisation (EM).
            bounds: The least and the greatest possible value: a pair for all features, a mapping
                from some features to pairs, or another population's `bounds`. None is an open
                side. A value outside is refused, and predicted means and intervals stay inside.
                Bounds are never guessed.
            levels: The possible values of all features, such as `range(1, 6)`, or a mapping from
                some features to theirs. They set the bounds, and any other value is refused.
            attributes: Columns that describe the entities, such as a model's family, with the
                table's index. They serve as groups and slices, and the method "informed" can
                read them.
            descriptions: A mapping from some features to their wording, such as a survey's
                questions. Plans and interviews show it.
            standard_errors: Those of some cells, under the table's labels, for `noise="stderr"`.
            instrument: A questionnaire's items, as a file or a frame that `io.read_features`
                takes: each one's wording, levels, answer labels, scale and reverse key. `bounds`
                and `levels` win over its own.
            n_threads: How many threads fit and predict; by default one for each CPU.

        Returns:
            A population with the method "kalman" fitted. Each of its `notes` is also a warning.

        Examples:
            >>> from skillinfer import datasets
            >>> table = datasets.onet().matrix.iloc[:, :10]
            >>> Population.from_dataframe(table, bounds=(0, 1))
            Population(894 entities × 10 features, covariance='ledoit-wolf', shrinkage=0.00398,
                       normalize=False)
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
        """Fit a `Table` that `skillinfer.io.read_table` returned.

        The table brings its own attributes, descriptions and standard errors, and the options are
        those of `from_dataframe`. It also warns of columns that would flatter an evaluation, such
        as copies and subtotals of others.
        """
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
        """Read a table from a file and fit it. `from_csv` and `from_parquet` are this function too.

        The options that are not listed here are those of `from_dataframe`.

        Args:
            path: A file in any format that `skillinfer.io.read_table` reads.
            **options: How to read it, as in `read_table`.

        Returns:
            A population whose `notes` say what was left out of the file or looked suspicious.

        Examples:
            >>> import tempfile
            >>> from skillinfer import datasets
            >>> with tempfile.TemporaryDirectory() as folder:
            ...     datasets.onet().matrix.iloc[:, :10].to_csv(f"{folder}/jobs.csv")
            ...     pop = Population.from_file(f"{folder}/jobs.csv", bounds=(0, 1))
            >>> pop.matrix.shape
            (894, 10)
        """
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
        """Make a population from a mean and a covariance, where the rows are not at hand.

        Args:
            covariance: A positive semidefinite matrix of features × features. A labelled frame is
                aligned by its labels.
            feature_names: The features' labels.
            population_mean: Each feature's mean, in that order or as a mapping.
            bounds: As in `from_dataframe`.
            levels: As in `from_dataframe`.
            normalize: As in `from_dataframe`. Four standard deviations stand in for a range.

        Returns:
            A population without entities. It can predict with "kalman" and select, but it cannot
            be evaluated, or use a method that needs rows, such as "adaptive".

        Examples:
            >>> pop = Population.from_covariance([[100, 80], [80, 100]], ["exam", "essay"], 50)
            >>> round(pop.profile(noise=0).observe("exam", 60).mean("essay"), 1)
            58.0
        """
        data, sigma = given_gaussian(
            covariance, feature_names, population_mean, bounds, levels, normalize
        )
        return cls(Fits.given(data, sigma))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Population:
        """Open a model file that `save` wrote.

        Args:
            path: The file. It holds only data, so opening it runs no code.

        Returns:
            The population as it was saved. Nothing is fitted again, unless a method has been
            revised since: that one is refitted on its first use, with a warning.
        """
        stored = model_file.load(path)
        fits = Fits.restored(stored)
        fits.warn_of_unknown()
        return cls(fits, stored.notes)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the table and its fitted methods to a model file, for `load` or for a C++ program.

        It keeps each built-in method that `fit`, or a use by name, has fitted. A method of your own
        is left out, with a warning.

        Args:
            path: The file, which is replaced in one step if it exists.

        Examples:
            >>> import tempfile
            >>> from skillinfer import datasets, methods
            >>> with tempfile.TemporaryDirectory() as folder:
            ...     datasets.onet().fit(methods.Knn(k=5)).save(f"{folder}/onet.skillinfer")
            ...     Population.load(f"{folder}/onet.skillinfer").methods["knn"]
            Knn(k=5)
        """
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
        """Fit a method now, and return a population that holds it. This one stays as it is.

        To use that fit, pass the method or its name as `method=` to other calls, whose default
        stays "kalman". Without `fit`, a method is fitted on first use, with no groups and seed 0.

        Args:
            method: A built-in method's name, an object from `skillinfer.methods`, a method of your
                own or a scikit-learn imputer.
            groups: An attribute's name, or a Series with each entity's group. A method that tests
                itself on held-back rows then holds back whole groups. Use it if new entities will
                not be close relatives of known ones.
            seed: It fixes the fit's random draws.
            n_threads: How many threads fit this method and predict with it.
            progress: Whether to show that the fit is running.

        Returns:
            A population with the same table, in which a built-in method's name means this fit.

        Examples:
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
        """Return a population with only some features or entities, or with other options.

        The options that are not listed here are those of `from_dataframe`. What is not given stays
        as it is, also for the features that `bounds`, `levels` or `instrument` do not name.

        Args:
            features: The labels of the features to keep, in their new order.
            entities: The labels of the entities to keep, in their new order.

        Returns:
            A population in which each method keeps its settings, groups and seed. A method is
            fitted again, on first use, only if what it rests on has changed.

        Examples:
            >>> from skillinfer import datasets
            >>> datasets.onet().replace(features=["Skill:Writing", "Skill:Speaking"]).matrix.shape
            (894, 2)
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
        """The table of entities × features. Editing it does not change the population."""
        return detached(self._data.frame)

    @property
    def attributes(self) -> pd.DataFrame:
        """The columns that describe the entities, as a frame with a row for each entity."""
        return self._data.attributes.copy()

    @property
    def descriptions(self) -> pd.Series[str] | None:
        """A Series with the wording of the features that have one; None if none has."""
        return self._data.description_series()

    @property
    def instrument(self) -> pd.DataFrame | None:
        """A frame of each item's wording, bounds, levels, labels, scale and key; or None."""
        data = self._data
        return (
            None
            if data.instrument is None
            else data.instrument.frame(data.features, data.bounds, data.descriptions)
        )

    @property
    def is_questionnaire(self) -> bool:
        """Whether the table seems to be a questionnaire, where careless answers raise a warning."""
        return is_questionnaire(self._data)

    @property
    def standard_errors(self) -> pd.DataFrame | None:
        """Each cell's standard error, laid out as `matrix` with NaN where unknown; or None."""
        return self._data.error_frame()

    @property
    def feature_names(self) -> list[Hashable]:
        """The features' labels, in the order that every array here has."""
        return list(self._data.features.names)

    @property
    def entity_names(self) -> list[Hashable]:
        """The known entities' labels, in the table's order."""
        return list(self._data.entities.names)

    @property
    def population_mean(self) -> Floats:
        """An array of each feature's fitted mean. With holes, it is not the column's plain mean."""
        return self._fits.gaussian.mean

    @property
    def covariance(self) -> Floats:
        """The fitted covariance, features × features. Above 10,000 features it is refused."""
        return self._covariance

    @cached_property
    def _covariance(self) -> Floats:
        return frozen(as_matrix(self._fits.gaussian.covariance))

    @property
    def correlation(self) -> Floats:
        """The correlations that `covariance` implies, features × features."""
        return correlation_of(self.covariance)

    @property
    def shrinkage(self) -> float:
        """How far the covariance was shrunk, from 0 for not at all to 1 for wholly."""
        return self._fits.gaussian.shrinkage

    @property
    def normalize(self) -> bool:
        """Whether the features are min–max scaled wherever they are pooled."""
        return self._data.normalize

    @property
    def bounds(self) -> pd.DataFrame:
        """A frame of each feature's `lower` and `upper` bound, infinite where it has none."""
        return self._data.bounds.frame(self._data.features)

    @property
    def levels(self) -> dict[Hashable, list[float]]:
        """A mapping from each feature with declared levels to its possible values."""
        every = zip(self._data.features.names, self._data.bounds.every_levels, strict=True)
        return {name: values.tolist() for name, values in every if len(values)}

    @property
    def methods(self) -> dict[str, Any]:
        """A mapping from the name of each built-in method that it holds so far to its settings."""
        return self._fits.built_in

    @property
    def support(self) -> pd.Series[int]:
        """A Series that says how many entities have a value of each feature."""
        counts = self._data.columns.count.astype(np.int64)
        return pd.Series(counts, self._data.features.index, name="support")

    def entity(self, name: Hashable) -> pd.Series[float]:
        """Return the table's row with this label, as a Series."""
        row = self._data.values[self._data.entities.position(name)]
        return pd.Series(row.copy(), self._data.features.index, name=name)

    def scales(self, names: Iterable[str] | None = None, *, score: str = "mean") -> Scales:
        """Return the questionnaire's scales, to pass as `targets` or to score answers with.

        Args:
            names: The scales that are wanted; by default all that the instrument has.
            score: Whether a score is the "mean" or the "sum" of its items. A reversed item is
                first turned round on its own range.

        Returns:
            The `Scales`. It warns if the table's answers speak against the instrument's keys.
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
        """Start the profile of one new entity, of which nothing has been measured yet.

        Args:
            prior_entity: A known entity whose row the profile starts from, in place of the
                population's mean. Holes in that row are inferred first.
            prior_mean: Values of some or all features to start from instead. With either start
                the covariance is unchanged, and the intervals of "adaptive" are Gaussian.
            noise: The standard deviation of a measurement's error: one number, a mapping for some
                features, or one number for each. The default is 5% of each feature's standard
                deviation. "stderr" takes it from the table's standard errors.
            method: A method or its name, as in `fit`. "knn" and "prior" give means only, and
                asking them for an interval is an error.
            name: The entity's label, for a method that reads labels, such as "informed".
            attributes: A mapping with its values of any of the table's attributes, likewise.

        Returns:
            A `Profile`, which takes measurements and predicts the rest.

        Examples:
            >>> from skillinfer import datasets
            >>> profile = datasets.onet().profile(prior_entity="Statisticians", noise=0.05)
            >>> round(profile.mean("Skill:Writing"), 2)
            0.64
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
        """Infer the unmeasured features of a batch of new entities.

        Args:
            frame: A row for each entity, with any of the features as columns, in any order. NaN
                is a cell that was not measured. A method that reads labels takes the entities'
                names from the index, unless that is pandas' default one.
            level: The chance that an interval is meant to hold the true value.
            noise: As in `profile`.
            method: As in `profile`.
            targets: What to predict in place of all the features. It is a list of features; named
                weighted means, such as `{"verbal": {"reading": 2, "writing": 1}}`; a frame of
                weights with a row for each target; or `scales()`. Weights are divided by the sum
                of their absolute values, and apply in the table's units even with `normalize`.
            attributes: The new entities' attributes, for a method that reads them. Rows are found
                by label, or taken in order if it has the very index of `frame`.

        Returns:
            The `Predictions`, whose `mean`, `std`, `ci_lower` and `ci_upper` are frames of entities
            × features, or × targets. It warns of entities that are unlike the table's.

        Examples:
            >>> from skillinfer import datasets
            >>> new = pd.DataFrame({"Skill:Programming": [0.5, 0.1]}, index=["ada", "bo"])
            >>> found = datasets.onet().predict(new, targets=["Skill:Mathematics", "Skill:Science"])
            >>> found.mean.round(2)
                 Skill:Mathematics  Skill:Science
            ada               0.59           0.50
            bo                0.35           0.21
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
        """Predict the table's own empty cells from its real ones.

        It takes the cells as missing at random, so a table that omits its bad scores gets
        predictions that are too kind. To analyse a completed table, use `impute` instead: predicted
        means agree with each other more than real values do.

        Args:
            level: As in `predict`.
            noise: As in `profile`.
            method: As in `profile`.

        Returns:
            The `Predictions` of every row. Their `filled` is the table with its holes filled, and
            `to_frame()` has a row for each hole.

        Examples:
            >>> from skillinfer import datasets
            >>> table = datasets.onet().matrix.iloc[:, :10].copy()
            >>> table.loc["Actuaries", "Skill:Critical Thinking"] = np.nan
            >>> holes = Population.from_dataframe(table).complete().to_frame()
            >>> holes[["entity", "feature", "mean", "std"]].round(2)
                  entity                  feature  mean   std
            0  Actuaries  Skill:Critical Thinking  0.71  0.07
        """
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
        """Draw several completed tables, so that an analysis can allow for what is missing.

        This is multiple imputation: analyse each table as if it were whole, and combine the results
        with `evaluation.pool`. Holes are drawn on the levels and inside the bounds. Each table
        comes from a fit to resampled rows, so that the tables also differ by the error of the fit.

        Args:
            m: How many tables to draw.
            seed: It fixes the draws. A larger `m` adds tables, and leaves the first as they were.
            method: A method that has intervals. "kalman" also learns from attributes that are
                numbers or have a few categories. Any other weakens associations, and warns of it.
            groups: As in `fit`. Whole groups are resampled.
            progress: Whether to show a progress bar.

        Returns:
            A list of `m` frames that are laid out as `matrix`, and keep its real cells exactly.

        Examples:
            >>> from skillinfer import datasets
            >>> table = datasets.onet().matrix.iloc[:, :5].copy()
            >>> table.iloc[::10, 0] = np.nan
            >>> tables = Population.from_dataframe(table, bounds=(0, 1)).impute(3)
            >>> [int(each.iloc[:, 0].count()) for each in (table, *tables)]
            [804, 894, 894, 894]
        """
        from skillinfer.imputation import impute

        return impute(self._fits, m, seed=seed, method=method, groups=groups, progress=progress)

    def careless(
        self, frame: pd.DataFrame | None = None, *, progress: bool = False
    ) -> pd.DataFrame:
        """Screen respondents for answering at random, or with one answer throughout.

        Args:
            frame: New respondents' answers, as in `predict`; by default the table's own.
            progress: Whether to show a progress bar.

        Returns:
            A frame with a row for each respondent. `answered` counts the answers. `random` and
            `constant` are the log likelihood ratios of those two ways against attentive answering,
            and `score` is that of either; all three are NaN under five answers. `careless` is a
            flag, which up to about 1% of attentive respondents get too, and `reason` names the way.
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
        """Choose the features whose measurement leaves the least uncertainty about a new entity.

        Give `k`, `budget` or both.

        Args:
            k: How many features to choose, the required ones included.
            budget: The most that they may cost together.
            costs: Each feature's cost: one number, a mapping, or one number for each. Under a
                budget, a feature without a cost is passed over.
            candidates: The features that may be chosen; by default all.
            required: The features that the plan must hold.
            min_support: Candidates that fewer known entities have are passed over.
            min_per_scale: The fewest items to take from each target, or without targets from each
                of the instrument's scales.
            targets: What to be certain of, in any form that `predict` takes; by default all
                features.
            noise: As in `profile`. With "stderr", a feature earns nothing for revealing its own
                noise.
            method: The method whose covariance to choose by. One that has none uses kalman's.

        Returns:
            A `Plan`. Its figures are what the model expects; `validation.evaluate_selection` tests
            them on held-out entities.

        Examples:
            >>> from skillinfer import datasets
            >>> plan = datasets.onet().select(3)
            >>> plan.table[["feature", "uncertainty_left"]].round(2)
                                            feature  uncertainty_left
            0        Ability:Multilimb Coordination              0.66
            1               Skill:Critical Thinking              0.53
            2  Knowledge:Engineering and Technology              0.46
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
