"""One entity's profile, inferred from the features observed so far."""

from __future__ import annotations

import copy
import math
import os
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Self, overload

import numpy as np
import pandas as pd

from skillinfer._batches import labelled
from skillinfer._entities import OwnAttributes, new_entities, one_row, values_of
from skillinfer._entity_novelty import EntityNovelty
from skillinfer._fits import Fits, HasFits, fits_of
from skillinfer._outside import entity_note
from skillinfer._present.words import unknown_label
from skillinfer._support.arrays import Floats, frozen, labelled_columns
from skillinfer._support.checks import check_count, check_number, check_seed, check_share
from skillinfer._support.errors import warn
from skillinfer._table.labels import PerFeature
from skillinfer._table.limits import check_cells, check_matrix
from skillinfer._table.observations import Observation, merge
from skillinfer._table.suspicions import warn_if_other_unit, warn_of_unused_errors
from skillinfer.explanation import Explanation
from skillinfer.methods.covariance import without_noise
from skillinfer.methods.draws import correlated_normals
from skillinfer.methods.kalman import warn_of_wide_sums
from skillinfer.methods.prediction import Prediction, joint_of
from skillinfer.methods.registry import BUILT_IN, MethodLike
from skillinfer.methods.shifted import Shifted
from skillinfer.methods.weighted import WeightedMean
from skillinfer.predictions import Predictions
from skillinfer.selection import Plan, SelectionProblem, make_plan
from skillinfer.storage import profile_json
from skillinfer.storage.state import GAUSSIAN, StoredProfile
from skillinfer.targets import Targets, TargetsLike, mean_weights

if TYPE_CHECKING:
    from skillinfer._matching.shortfalls import Required

__all__ = ["MatchScore", "Profile"]


_PREDICTED = pd.Index(["feature", "mean", "std", "ci_lower", "ci_upper"])
# Older pickles lack the last three.
_SETTINGS = ("method", "noise", "prior_mean", "noise_within", "name", "attributes")
# Observation(*fields), without its constructor in Python.
_observation = partial(tuple.__new__, Observation)


@dataclass(frozen=True)
class MatchScore:
    """A weighted mean of one entity's features, as `Profile.match_score` estimates it.

    Attributes:
        score: The expected value of the weighted mean, in the table's units.
        std: Its standard deviation, which allows for how the features' errors go together.
        ci_lower: The lower end of its interval.
        ci_upper: The upper end of its interval.
        p_above_threshold: The chance that it is above the threshold; None without one.
    """

    score: float
    std: float
    ci_lower: float
    ci_upper: float
    p_above_threshold: float | None


class Profile:
    """What is known of one new entity: its measurements, and what they imply of the rest.

    `Population.profile` makes one. Unlike a population it changes: `observe`, `observe_many` and
    `forget` update it and return it, so that calls can be chained. Values go in and come out in the
    table's units.

    Examples:
        >>> from skillinfer import datasets
        >>> profile = datasets.onet().profile()
        >>> profile.observe_many({"Skill:Programming": 0.5, "Skill:Writing": 0.6})
        Profile(2 of 120 features observed, method='kalman')
    """

    def __init__(
        self,
        population: HasFits,
        *,
        method: MethodLike,
        noise: Floats,
        prior_mean: Floats | None,
        noise_within: Floats | None = None,
        observations: Iterable[Observation] = (),
        name: Hashable = None,
        attributes: OwnAttributes = None,
    ) -> None:
        self._fits = fits_of(population)
        self._data, self._method = self._fits.data, self._fits.resolve(method)
        self._noise, self._noise_within, self._prior_mean = noise, noise_within, prior_mean
        self._name, self._entity = name, None
        if name is not None or attributes is not None:
            self._entity = new_entities(self._data, self._method, *one_row(name, attributes))
        #: Only those that the method reads.
        self._attributes = None if self._entity is None else values_of(self._entity, 0) or None
        self._model = self._fits.model(method)
        if prior_mean is not None:
            self._model = Shifted(self._model, prior_mean, self._entity)
        self._record(tuple(observations))

    def observe(self, feature: Hashable, value: float, noise: float | None = None) -> Self:
        """Take in one measurement. If a feature is measured twice, both count.

        It warns if the value makes the entity unlike the table's, or seems to be in another unit.

        Args:
            feature: The feature's label.
            value: What was measured. It must lie within the feature's bounds and on its levels.
            noise: The standard deviation of this measurement's error, in place of the profile's.
                0 makes it exact.

        Returns:
            This profile, updated.

        Examples:
            >>> from skillinfer import datasets
            >>> profile = datasets.onet().profile()
            >>> round(profile.std("Skill:Speaking"), 2)
            0.18
            >>> round(profile.observe("Skill:Writing", 0.6).std("Skill:Speaking"), 2)
            0.1
        """
        return self._add([(feature, value)], noise)

    def observe_many(self, observations: Mapping[Any, float] | pd.Series[Any]) -> Self:
        """Take in a mapping or a Series of measurements, and return this profile.

        If one of them is faulty, none is taken.
        """
        if not isinstance(observations, (dict, Mapping, pd.Series)):
            raise ValueError("observe_many takes a mapping or a Series from features to values")
        return self._add(observations.items(), None)

    def forget(self, feature: Hashable) -> Self:
        """Drop every measurement of a feature, and return this profile."""
        position = self._data.features.position(feature)
        return self._record(tuple(o for o in self._observations if o.position != position))

    @property
    def observed(self) -> pd.Series[float]:
        """A Series of the observed values, in their order. Repeats are averaged by precision."""
        order = list(dict.fromkeys(o.position for o in self._observations))
        return pd.Series(self._row[0, order], self._data.features.index.take(order))

    @property
    def novelty(self) -> float:
        """How unlike the table's entities this one is, by its values. Above 1 it is `outside`."""
        return self._novelty.score

    @property
    def outside(self) -> bool:
        """Whether the entity lies outside what the table knows, so that predictions extrapolate."""
        return self._novelty.is_outside

    @property
    def outside_reason(self) -> str:
        """Whether it is "too strong", "too weak" or "contradictory"; empty if not `outside`."""
        return self._novelty.reason

    @property
    def has_covariance(self) -> bool:
        """Whether the method gives `Sigma`, and with it samples and weighted means' intervals."""
        return self._prediction.has_covariance

    @property
    def mu(self) -> Floats:
        """The method's own means, as an array. Unlike `mean()`, kalman's may pass the bounds."""
        return np.array(self._prediction.mean[0])

    @property
    def Sigma(self) -> Floats:
        """The errors' covariance, features × features. Above 10,000 features it is refused."""
        check_matrix(len(self._data.features))
        return self._prediction.covariance(0)

    @overload
    def mean(self, feature: None = None) -> pd.Series[float]: ...  # type: ignore[overload-overlap]
    @overload
    def mean(self, feature: Hashable) -> float: ...
    def mean(self, feature: Hashable = None) -> pd.Series[float] | float:
        """Return the predicted value of one feature, or a Series of every feature's."""
        means, bounds = self._prediction.mean, self._data.bounds
        if feature is None:
            return self._series(bounds.clip(means[0]), "mean")
        position = self._data.features.position(feature)
        mean, (lower, upper) = means.item(0, position), bounds.pairs[position]
        return lower if mean < lower else upper if mean > upper else mean

    @overload
    def std(self, feature: None = None) -> pd.Series[float]: ...  # type: ignore[overload-overlap]
    @overload
    def std(self, feature: Hashable) -> float: ...
    def std(self, feature: Hashable = None) -> pd.Series[float] | float:
        """Return the standard deviation of one feature's prediction, or a Series of every one's."""
        stds = self._where_known(self._prediction.std)[0]
        if feature is None:
            return self._series(stds, "std")
        return float(stds.item(self._data.features.position(feature)))

    def predict(
        self, feature: Hashable = None, level: float = 0.95, *, targets: TargetsLike | None = None
    ) -> pd.DataFrame:
        """Predict the features, with intervals, from what has been observed so far.

        Args:
            feature: One feature to predict; by default all, the observed ones included.
            level: The chance that an interval is meant to hold the true value.
            targets: What to predict in place of the features, as in `Population.predict`.

        Returns:
            A frame with the columns `feature`, `mean`, `std`, `ci_lower` and `ci_upper`. With
            `targets` the first is `target`, and scale scores have the further columns that
            `Predictions.to_frame` gives them.

        Examples:
            >>> from skillinfer import datasets
            >>> profile = datasets.onet().profile().observe("Skill:Writing", 0.6)
            >>> profile.predict("Skill:Speaking", level=0.9).round(2)
                      feature  mean  std  ci_lower  ci_upper
            0  Skill:Speaking  0.61  0.1      0.45      0.78
        """
        if targets is not None:
            if feature is not None:
                raise ValueError("give feature or targets, not both")
            rows = self._as_batch(targets, check_share(level, "level")).to_frame()
            return rows.drop(columns=["entity", "novelty", "outside"])
        features = self._data.features
        wanted = slice(None) if feature is None else [features.position(feature)]
        level, prediction, clip = (
            check_share(level, "level"),
            self._prediction,
            self._data.bounds.clip,
        )
        spreads = [prediction.std]
        spreads += [clip(prediction.quantile(p)) for p in ((1 - level) / 2, (1 + level) / 2)]
        numbers = np.concatenate([clip(prediction.mean), *map(self._where_known, spreads)])
        return labelled_columns(features.flat[wanted], numbers[:, wanted], _PREDICTED)

    def probabilities(self) -> pd.DataFrame:
        """Return the chance of each level of each discrete feature that has not been observed.

        The frame is that of `Predictions.probabilities`. Its entity is the profile's name, or 0.
        """
        return self._as_batch(None).probabilities()

    def explain(self, *, targets: TargetsLike | None = None, n_relatives: int = 5) -> Explanation:
        """Say what the name and attributes added to a prediction, as `Predictions.explain` does.

        It covers the features that have not been observed, or else the `targets`.
        """
        found = self._as_batch(targets).explain(n_relatives=n_relatives)
        return Explanation(found.sources.droplevel("entity"), found.relatives.droplevel("entity"))

    def most_uncertain(self, k: int = 5) -> pd.DataFrame:
        """Return the `k` rows of `predict` with the largest `std`.

        To choose what to measure, use `suggest`, which allows for what features say of each other.
        """
        ordered = self.predict().sort_values("std", ascending=False, kind="stable")
        return ordered.head(check_count(k, "k")).reset_index(drop=True)

    def suggest(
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
    ) -> Plan:
        """Choose what to measure next, given what has been observed.

        The options that are not listed here are those of `Population.select`.

        Args:
            k: How many further features to choose. By default one, or all that a budget buys.
            budget: What is left to spend. An observed feature is neither chosen nor paid again.
            noise: That of the coming measurements; by default the profile's.

        Returns:
            A `Plan`, whose `uncertainty_left` is a share of the present uncertainty.

        Examples:
            >>> from skillinfer import datasets
            >>> profile = datasets.onet().profile().observe("Skill:Writing", 0.6)
            >>> profile.suggest(2).features
            ['Ability:Multilimb Coordination', 'Knowledge:Engineering and Technology']
        """
        features = self._data.features
        default = 1 if budget is None else len(features)
        count = default if k is None else min(check_count(k, "k"), len(features))
        problem = SelectionProblem.of(
            features,
            budget=budget,
            costs=costs,
            candidates=candidates,
            required=required,
            min_support=min_support,
            min_per_scale=min_per_scale,
            targets=targets,
        )
        data, noises, within = self._data, self._noise, self._noise_within
        if noise is not None:
            noises, within = data.noise(noise, "noise", noises), data.noise_within(noise)
        joint = joint_of(self._fits.joint(self._prediction, self._row, self._row_noise), 0)
        covariance = without_noise(joint, within)
        plan = make_plan(data, covariance, count, problem, noises, ~np.isnan(self._row[0]))
        is_unchosen = noise is None and within is None and data.errors is not None
        if is_unchosen and np.array_equal(noises, self._fits.noise(None, self._method)):
            warn_of_unused_errors(data, plan.features)
        return plan

    def match_score(
        self, weights: PerFeature, threshold: float | None = None, level: float = 0.95
    ) -> MatchScore:
        """Estimate a weighted mean of the features, such as those that a task needs.

        It serves to compare entities for one task. To find the job that fits one entity, use
        `nearest`: a weighted mean favours whichever job stresses the entity's highest features.

        Args:
            weights: A mapping from some features to their weights, or one weight for each. They
                are divided by the sum of their absolute values.
            threshold: A value that the weighted mean should be above.
            level: The chance that the interval is meant to hold the true value.

        Returns:
            A `MatchScore`. A mean of several features is taken as Gaussian, which is rough for a
            few yes/no features. A single feature keeps its own distribution.

        Examples:
            >>> from skillinfer import datasets
            >>> profile = datasets.onet().profile().observe("Skill:Writing", 0.6)
            >>> match = profile.match_score({"Skill:Speaking": 2, "Skill:Science": 1}, 0.5)
            >>> round(match.score, 2), round(match.p_above_threshold, 2)
            (0.52, 0.6)
        """
        row = mean_weights(weights, self._data.features, "weights")
        level = check_share(level, "level")
        warn_of_wide_sums(self._prediction, row[None], len(self._data.values))
        match = WeightedMean(self._prediction, row)
        least, most = self._data.bounds.of_sum(row)
        numbers = match.mean, match.quantile((1 - level) / 2), match.quantile((1 + level) / 2)
        score, lower, upper = (least if x < least else most if x > most else x for x in numbers)
        std, unknown = match.std, self._data.unknown_spread(self._row)
        if unknown is not None and row[unknown[0]].any():
            std = lower = upper = math.nan
        chance = None
        if threshold is not None:
            limit = check_number(threshold, "threshold")
            if math.isnan(std):
                chance = math.nan
            else:
                chance = (
                    match.chance_above(limit) if least <= limit < most else float(score > limit)
                )
        return MatchScore(score, std, lower, upper, chance)

    def nearest(
        self, k: int = 10, *, among: Iterable[Any] | pd.DataFrame | None = None, level: float = 0.95
    ) -> pd.DataFrame:
        """Find the `k` known entities that this one is nearest to.

        The arguments and the frame are those of `Predictions.nearest`, without the column `entity`.
        `level` is that of the distances' intervals.
        """
        batch = self._as_batch(None, check_share(level, "level"))
        return batch.nearest(k, among=among).drop(columns="entity")

    def shortfalls(
        self,
        required: Required,
        *,
        lower_is_better: Iterable[Any] | None = None,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """Find how far the entity falls short of each required value, with the widest gap first.

        The arguments and the frame are those of `Predictions.shortfalls`, without the column
        `entity`. `level` is that of the intervals.
        """
        batch = self._as_batch(None, check_share(level, "level"))
        return batch.shortfalls(required, lower_is_better=lower_is_better).drop(columns="entity")

    def sample(self, n: int = 1, seed: int | None = None) -> pd.DataFrame:
        """Draw whole profiles that the entity might have, with the features' errors correlated.

        Args:
            n: How many to draw.
            seed: It fixes the draws; without one they differ from call to call.

        Returns:
            A frame of draws × features, inside the bounds.
        """
        from scipy.special import ndtr

        check_cells(check_count(n, "n"), len(self._data.features))
        rng = np.random.default_rng(None if seed is None else check_seed(seed))
        # A Gaussian copula: the posterior's correlations, and each feature's own distribution.
        shares = ndtr(correlated_normals(joint_of(self._prediction, 0), n, rng))
        draws = self._data.bounds.clip(self._prediction.quantile(shares.clip(1e-15, 1 - 1e-15)))
        draws[:, self.std().isna().to_numpy()] = np.nan
        return pd.DataFrame(draws, columns=self._data.features.index)

    def copy(self) -> Self:
        """Return a profile with the same observations, which can change without affecting this."""
        return copy.copy(self)

    def to_json(self, path: str | os.PathLike[str] | None = None) -> str:
        """Return the profile and its model as JSON text, and also write that to `path` if given.

        With a method that looks up known entities ("adaptive", "informed" or "knn"), the text
        includes the table's rows and attributes. A method of your own cannot be stored.
        """
        if not self._method.is_built_in:
            raise ValueError(
                "only a profile with a built-in method can be saved; keep `observed` instead"
            )
        names = self._data.features.names
        stored = StoredProfile(
            population=self._fits.stored_for(self._method),
            method=self._method.name,
            observations=[(names[o.position], o.value, o.noise) for o in self._observations],
            noise=self._noise,
            noise_within=self._noise_within,
            prior_mean=self._prior_mean,
            name=self._name,
            attributes=self._attributes,
        )
        return profile_json.dump(stored, path)

    @classmethod
    def from_json(cls, source: str | os.PathLike[str]) -> Profile:
        """Restore a profile from the text that `to_json` returned, or the file that it wrote."""
        stored = profile_json.load(source)
        fits, method = Fits.restored(stored.population), stored.method
        if method in BUILT_IN:
            fits.warn_of_unknown()
        else:
            warn(f"This version has no method {method!r}, so the profile goes on with {GAUSSIAN}.")
            method = GAUSSIAN
        profile = cls(
            HasFits(fits),
            method=method,
            noise=stored.noise,
            noise_within=stored.noise_within,
            prior_mean=stored.prior_mean,
            observations=[Observation.checked(fits.data, *each) for each in stored.observations],
            name=stored.name,
            attributes=stored.attributes,
        )
        if profile.outside:
            warn(entity_note(profile._novelty, profile._row[0], profile._row_noise))
        return profile

    def __getstate__(self) -> dict[str, Any]:
        kept = [f"_{name}" for name in (*_SETTINGS, "observations")]
        return {"_population": HasFits(self._fits)} | {name: vars(self)[name] for name in kept}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        # The model is looked up again, since it may be of another revision.
        options: dict[str, Any] = {name: attributes.get(f"_{name}") for name in _SETTINGS}
        population, observations = attributes["_population"], attributes["_observations"]
        Profile.__init__(self, population, observations=observations, **options)

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __repr__(self) -> str:
        return (
            f"Profile({len(self.observed)} of {len(self._data.features)} features observed, "
            f"method={self._method.label!r})"
        )

    def _record(self, observations: tuple[Observation, ...]) -> Self:
        self._observations = observations
        self._row, self._row_noise = self._data.nothing_given, self._noise
        if observations:
            values, self._row_noise = merge(observations, self._noise)
            self._row = frozen(values[None])
        self._cached: Prediction | None = None
        self._cached_novelty: EntityNovelty | None = None
        return self

    def _add(self, given: Iterable[tuple[Any, object]], noise: float | None) -> Self:
        """Nothing changes before the last check or warning, either of which may raise."""
        data, row, row_noise = self._data, self._row.copy(), self._row_noise.copy()
        cells, ordinary, default_noise = row[0], data.ordinary, self._noise.item
        new, are_ordinary, are_first = [], True, True
        for feature, value in given:
            try:
                position, low, high = ordinary[feature]
            except (KeyError, TypeError):
                raise unknown_label("feature", feature, data.features.names) from None
            std = default_noise(position) if noise is None else noise
            if noise is None and isinstance(value, float) and low <= value <= high and std >= 0:
                observation = _observation((position, float(value), std))
            else:
                observation = Observation.checked(data, feature, value, std)
                are_ordinary &= low <= observation.value <= high
            new.append(observation)
            are_first &= math.isnan(cells[position])
            _, cells[position], row_noise[position] = observation
        if not are_ordinary:
            values, _ = merge(new, self._noise)
            warn_if_other_unit(data, values, values)
        observations = (*self._observations, *new)
        if not are_first:
            cells[:], row_noise = merge(observations, self._noise)
            novelty = EntityNovelty.of_row(self._fits.novelty, cells, row_noise)
        elif self._observations:
            novelty = self._novelty.adding(new)
        else:
            novelty = EntityNovelty.of(self._fits.novelty, new)
        if novelty.is_outside:
            warn(entity_note(novelty, cells, row_noise))
        self._observations, self._row, self._row_noise = observations, frozen(row), row_noise
        self._cached, self._cached_novelty = None, novelty
        return self

    @property
    def _novelty(self) -> EntityNovelty:
        if self._cached_novelty is None:
            model = self._fits.novelty
            self._cached_novelty = EntityNovelty.of_row(model, self._row[0], self._row_noise)
        return self._cached_novelty

    @property
    def _prediction(self) -> Prediction:
        if self._cached is None:
            self._cached = self._model.predict(self._row, self._row_noise, self._entity)
        return self._cached

    def _as_batch(self, targets: TargetsLike | None, level: float = 0.95) -> Predictions:
        entities = pd.Index([0 if self._name is None else self._name], tupleize_cols=False)
        goals = None if targets is None else Targets.of(targets, self._data.features)
        given = (self._row, self._row_noise, entities)
        return labelled(self._fits, self._prediction, *given, level=level, targets=goals)

    def _where_known(self, spreads: Floats) -> Floats:
        unknown = self._data.unknown_spread(self._row)
        return spreads if unknown is None else np.where(unknown, np.nan, spreads)

    def _series(self, values: Floats, name: str) -> pd.Series[float]:
        return pd.Series(values.copy(), self._data.features.index.view(), name=name, copy=False)
