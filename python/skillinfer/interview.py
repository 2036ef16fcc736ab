"""Asking one entity for its most informative value, one at a time."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._entities import OwnAttributes, new_entities, one_row
from skillinfer._fits import fits_of
from skillinfer._present.messages import Message, Option
from skillinfer._support.checks import check_count, check_share, reusable
from skillinfer._support.errors import recording
from skillinfer._table.labels import PerFeature
from skillinfer._table.observations import Observation
from skillinfer.methods.covariance import without_noise
from skillinfer.methods.prediction import joint_of, std_of_sums
from skillinfer.methods.registry import MethodLike
from skillinfer.population import Population
from skillinfer.predictions import Predictions
from skillinfer.profile import Profile
from skillinfer.selection import SelectionProblem
from skillinfer.storage import interview_json
from skillinfer.storage.state import GAUSSIAN
from skillinfer.targets import TargetsLike

__all__ = ["Interview", "Question"]

_WATCHED = 5


@dataclass(frozen=True, kw_only=True)
class Question:
    feature: Hashable
    #: Counted from 1; a skipped question does not count.
    number: int
    #: The expected answer. The interval is NaN if the method has none.
    mean: float
    ci_lower: float
    ci_upper: float
    #: NaN if it is not known.
    cost: float
    #: The feature's wording, if the table has it.
    description: str | None = None


class Interview:
    """Questions and answers, with no terminal in them.

    Args:
        pop: The population.
        k: Stop after this many answers.
        until: Stop when at most this share of the variance is left.
        budget: As in `Population.select`, as are the options up to `targets`.
        method: As in `Population.profile`, as are `noise`, `name` and `attributes`.
        level: Of the intervals.
        state: A file to resume from if it exists, and to save to after every step.

    >>> from skillinfer import datasets
    >>> interview = Interview(datasets.onet(), k=2)
    >>> while question := interview.next_question():
    ...     interview.answer(0.5)
    >>> len(interview.answers), interview.reason_to_stop
    (2, 'Reached k=2.')
    """

    def __init__(
        self,
        pop: Population,
        *,
        k: int | None = None,
        until: float | None = None,
        budget: float | None = None,
        costs: PerFeature | None = None,
        candidates: Iterable[Any] | None = None,
        required: Iterable[Any] | None = None,
        min_support: int | None = None,
        targets: TargetsLike | None = None,
        method: MethodLike = "kalman",
        noise: PerFeature | None = None,
        name: Hashable = None,
        attributes: OwnAttributes = None,
        level: float = 0.95,
        state: str | os.PathLike[str] | None = None,
    ) -> None:
        self._pop, self._data = pop, fits_of(pop).data
        self._k = None if k is None else check_count(k, "k")
        self._until = None if until is None else check_share(until, "until")
        self._method, self._noise, self._level = method, noise, check_share(level, "level")
        self._targets = targets = reusable(targets)
        self._problem = SelectionProblem.of(
            self._data.features,
            budget=budget,
            costs=costs,
            candidates=candidates,
            required=required,
            min_support=min_support,
            targets=targets,
        )
        self._name = name
        self._state = None if state is None else Path(state).expanduser()
        #: In the order given. A skipped feature has the value None.
        self._steps: dict[Hashable, float | None] = {}
        if self._state is not None and self._state.exists():
            stored = interview_json.load(self._data.features, name, self._state)
            self._steps = {each: self._checked(each, value) for each, value in stored.items()}
        self._is_stopped = False

        self._blank = pop.profile(noise=noise, method=method, name=name, attributes=attributes)
        self._index, self._attributes = one_row(name, attributes)
        self._guide = self._blank if self._blank.has_covariance else pop.profile(noise=noise)
        # What cannot be met is refused before the first question.
        self._problem.check_against(self._data)
        first = self._data.features.at(self._problem.required)
        # With a noise of its own, this trial warns of no feature that may never be asked.
        self._blank.suggest(self._k or len(first) or 1, required=first, targets=targets, noise={})
        self._first_variance = self._variance(self._guide)
        start = self._batch({}, targets)
        #: False if the method gives means alone. Questions are then chosen by kalman's variances.
        self.has_intervals = start.has_intervals
        self._first_widths = _widths(_rows(start))
        self._blank.copy().observe_many(self.answers)  # resumed answers raise their warnings again

    @property
    def answers(self) -> dict[Hashable, float]:
        return {feature: value for feature, value in self._steps.items() if value is not None}

    @property
    def skipped(self) -> list[Hashable]:
        return [feature for feature, value in self._steps.items() if value is None]

    @property
    def uncertainty_left(self) -> float:
        """The share of the first variance, pooled as `select` pools it."""
        if not self._first_variance > 0:
            return 0.0
        return self._variance(self._observing(self._guide)) / self._first_variance

    @property
    def reason_to_stop(self) -> str | None:
        """A sentence, once there is no next question."""
        return self._limit_reached() or (
            "Nothing is left to ask." if self._next_position() is None else None
        )

    def next_question(self) -> Question | None:
        """The same one until it is answered or skipped; None when there is a reason to stop."""
        position = None if self._limit_reached() else self._next_position()
        if position is None:
            return None
        feature, wording = self._data.features.names[position], self._data.descriptions
        expected = _rows(self._batch(self.answers, [feature])).iloc[0]
        return Question(
            feature=feature,
            number=len(self.answers) + 1,
            cost=float(self._problem.costs[position]),
            description=(wording[position] or None) if wording else None,
            **{name: float(expected[name]) for name in ("mean", "ci_lower", "ci_upper")},
        )

    def answer(self, value: float, *, feature: Hashable = None) -> None:
        """Answer the next question, or the one on `feature`. A faulty value changes nothing."""
        if value is None:
            raise ValueError("an answer must be a number; call skip() if there is none")
        self._add(feature, value)

    def skip(self, *, feature: Hashable = None) -> None:
        """Never ask the next question, or the one on `feature`, again."""
        self._add(feature, None)

    def undo(self) -> Hashable:
        """Take back the last answer or skip, and return its feature."""
        if not self._steps:
            raise ValueError("there is nothing to undo")
        steps = dict(self._steps)
        feature, _ = steps.popitem()
        self._keep(steps)
        return feature

    def stop(self) -> None:
        """Ask no more. What is saved can still be resumed."""
        self._is_stopped = True

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the answers and skips, for `state` to resume from."""
        interview_json.save(self._steps, self._data.features, self._name, Path(path))

    def profile(self) -> Profile:
        """A profile that has observed the answers."""
        return self._observing(self._blank)

    def predictions(self) -> pd.DataFrame:
        """The targets, or else the features without an answer, with mean, std and interval."""
        return _rows(self._batch(self.answers, self._targets))

    def watched(self) -> pd.DataFrame:
        """The targets or five features, with each interval's width as a share of its first."""
        predictions = self.predictions()
        widths = _widths(predictions)
        first = self._first_widths.reindex(widths.index)
        predictions["width"] = (widths / first).to_numpy()
        if self._targets is not None:
            return predictions
        scale = pd.Series(self._data.scale, self._data.features.flat)
        # The same few each time, so that they can be seen to narrow.
        widest = np.argsort(-(first / scale.reindex(first.index)).to_numpy(), kind="stable")
        return predictions.iloc[widest[:_WATCHED]]

    def __repr__(self) -> str:
        return f"Interview({len(self.answers)} answered, {len(self.skipped)} skipped)"

    def _add(self, feature: Hashable, value: float | None) -> None:
        features = self._data.features
        if feature is not None:
            position: int | None = features.position(feature)
        else:
            position = None if self._limit_reached() else self._next_position()
        if position is None:
            raise ValueError(f"there is no question. {self.reason_to_stop}")
        feature = features.names[position]
        if feature in self.answers:
            raise ValueError(f"{feature!r} has been answered: undo that first")
        checked = self._checked(feature, value)
        if checked is not None:
            self.profile().observe(feature, checked)  # for its warnings
        steps = {name: old for name, old in self._steps.items() if name != feature}
        self._keep(steps | {feature: checked})

    def _observing(self, blank: Profile) -> Profile:
        # Each answer raised its warnings when it was given.
        with recording(instead_of_raising=True):
            return blank.copy().observe_many(self.answers)

    def _checked(self, feature: Hashable, value: object) -> float | None:
        return None if value is None else Observation.checked(self._data, feature, value, 0).value

    def _keep(self, steps: dict[Hashable, float | None]) -> None:
        if self._state is not None:
            interview_json.save(steps, self._data.features, self._name, self._state)
        self._steps = steps

    def _limit_reached(self) -> str | None:
        if self._is_stopped:
            return "Stopped."
        if self._k is not None and len(self.answers) >= self._k:
            return Message("Reached ", Option("k", str(self._k)), ".")
        until = self._until
        if until is not None and not self._required() and self.uncertainty_left <= until:
            return Message("Reached ", Option("until", f"{until:g}"), ".")
        return None

    def _required(self) -> list[int]:
        names = self._data.features.names
        return [j for j in self._problem.required.tolist() if names[j] not in self._steps]

    def _next_position(self) -> int | None:
        if required := self._required():
            return required[0]
        features, problem = self._data.features, self._problem
        is_open = problem.useful(self._data)
        is_open[features.positions(list(self._steps), "steps")] = False
        budget, count = None, 1
        if problem.has_budget:
            answered = features.positions(list(self.answers), "answers")
            budget = problem.budget - float(np.nansum(problem.costs[answered]))
            is_open &= problem.costs <= budget
            # The whole remainder is planned, or one dear feature would spend it all.
            count = len(features) if self._k is None else self._k - len(answered)
        if not is_open.any():
            return None
        plan = self.profile().suggest(
            count,
            budget=budget,
            costs=problem.costs,
            candidates=features.where(is_open),
            targets=self._targets,
        )
        return features.position(plan.features[0]) if plan.features else None

    def _batch(self, given: dict[Hashable, float], targets: TargetsLike | None) -> Predictions:
        columns = pd.Index(list(given), tupleize_cols=False)
        row = pd.DataFrame([list(given.values())], self._index, columns, dtype=np.float64)
        with recording(instead_of_raising=True):
            return self._pop.predict(
                row,
                self._level,
                self._noise,
                self._method,
                targets=targets,
                attributes=self._attributes,
            )

    def _variance(self, profile: Profile) -> float:
        scale, targets = self._data.scale, self._problem.targets
        within = self._data.noise_within(self._noise)
        if targets is None:
            variances = profile.std().to_numpy() ** 2 - (0 if within is None else within**2)
            return float(np.nansum(np.maximum(variances, 0) / scale**2))
        fits, method = fits_of(self._pop), self._method if self._blank.has_covariance else GAUSSIAN
        row = self._data.features.align(profile.observed, "answers", absent=np.nan)
        entity = new_entities(self._data, fits.resolve(method), self._index, self._attributes)
        prediction = fits.model(method).predict(row[None], fits.noise(self._noise, method), entity)
        std = std_of_sums(targets.weights, without_noise(joint_of(prediction, 0), within))
        return float(np.nansum((std / targets.scale(scale)) ** 2))


def _rows(predictions: Predictions) -> pd.DataFrame:
    return predictions.to_frame().drop(columns=["entity", "novelty", "outside"])


def _widths(predictions: pd.DataFrame) -> pd.Series[float]:
    widths = predictions["ci_upper"] - predictions["ci_lower"]
    return widths.set_axis(pd.Index(predictions.iloc[:, 0]))
