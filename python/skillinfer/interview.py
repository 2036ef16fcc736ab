"""Asking one entity for its most informative value, one at a time."""

from __future__ import annotations

import math
import os
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._entities import OwnAttributes, new_entities, one_row
from skillinfer._fits import fits_of
from skillinfer._present.messages import Message, Option
from skillinfer._present.words import listed
from skillinfer._support.checks import check_count, check_share, reusable
from skillinfer._support.errors import recording
from skillinfer._table.labels import PerFeature
from skillinfer._table.observations import Observation
from skillinfer.io import parse_number
from skillinfer.methods.covariance import without_noise
from skillinfer.methods.prediction import joint_of, std_of_sums
from skillinfer.methods.probabilities import possible_levels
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
    """What an `Interview` asks next, with all that is needed to show it.

    Attributes:
        feature: The label of the feature to measure.
        number: The question's number, from 1. A skipped question does not count.
        mean: The expected answer; NaN for a respondent, who must not be led.
        ci_lower: The lower end of its interval; NaN too if the method has no intervals.
        ci_upper: The upper end of that interval.
        cost: The feature's cost; NaN if it is not known.
        description: The feature's wording, if the table has it.
        levels: The possible answers, if the feature is discrete.
        labels: The words for those answers that have any.
        no_answer: The codes that stand for no answer, with their words. Giving one is a skip.
        lower: The least possible answer; −∞ without a bound.
        upper: The greatest possible answer; ∞ without a bound.
    """

    feature: Hashable
    number: int
    mean: float
    ci_lower: float
    ci_upper: float
    cost: float
    description: str | None = None
    levels: tuple[float, ...] = ()
    labels: dict[float, str] = field(default_factory=dict, hash=False)
    no_answer: dict[float, str] = field(default_factory=dict, hash=False)
    lower: float = -math.inf
    upper: float = math.inf


class Interview:
    """A series of questions to one entity, each the most informative given the answers so far.

    It reads and prints nothing itself, so it can stand behind a terminal, a form or a script. It
    ends at `k`, `until` or `budget`, whichever comes first, or when nothing is left to ask.

    Args:
        pop: The population.
        k: It stops after this many answers.
        until: It stops when at most this share of the variance is left.
        budget: As in `Population.select`, as are `costs`, `candidates`, `required`, `min_support`
            and `targets`.
        method: As in `Population.profile`, as are `noise`, `name` and `attributes`.
        level: The chance that an interval is meant to hold the true value.
        state: A file to resume from if it exists, and to save to after every step.
        respondent: Set it if the one who answers is the subject, and must not be led. Questions
            then hold no expected answer, and answers raise no warning.

    Examples:
        >>> from skillinfer import datasets
        >>> pop = datasets.onet()
        >>> interview = Interview(pop, k=2)
        >>> while question := interview.next_question():
        ...     print(question.number, question.feature)
        ...     interview.answer(pop.entity("Electricians")[question.feature])
        1 Ability:Multilimb Coordination
        2 Skill:Critical Thinking
        >>> interview.reason_to_stop
        'Reached k=2.'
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
        respondent: bool = False,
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
        self._name, self._is_respondent = name, respondent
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
        if not respondent:
            self._blank.copy().observe_many(self.answers)  # resumed answers warn again

    @property
    def answers(self) -> dict[Hashable, float]:
        """A mapping from each answered feature to its value, in the order given."""
        return {feature: value for feature, value in self._steps.items() if value is not None}

    @property
    def skipped(self) -> list[Hashable]:
        """The features that were skipped, in that order."""
        return [feature for feature, value in self._steps.items() if value is None]

    @property
    def uncertainty_left(self) -> float:
        """The share of the starting variance that remains, of the targets or else all features."""
        if not self._first_variance > 0:
            return 0.0
        return self._variance(self._observing(self._guide)) / self._first_variance

    @property
    def careless(self) -> str | None:
        """The way in which the answers look careless, "random" or "constant"; empty if none.

        It is None if the table is no questionnaire.
        """
        if not self._pop.is_questionnaire:
            return None
        return str(self._pop.careless(self._row(self.answers))["reason"].iloc[0])

    @property
    def reason_to_stop(self) -> str | None:
        """A sentence that says why there is no next question; None while there is one."""
        return self._limit_reached() or (
            "Nothing is left to ask." if self._next_position() is None else None
        )

    def next_question(self) -> Question | None:
        """Return the next `Question`, or None if there is a reason to stop.

        It stays the same until it is answered or skipped.
        """
        position = None if self._limit_reached() else self._next_position()
        if position is None:
            return None
        feature, wording = self._data.features.names[position], self._data.descriptions
        expected = dict.fromkeys(("mean", "ci_lower", "ci_upper"), math.nan)
        if not self._is_respondent:
            row = _rows(self._batch(self.answers, [feature])).iloc[0]
            expected = {name: float(row[name]) for name in expected}
        lower, upper = self._data.bounds.pairs[position]
        labels, codes = self._labels(position), self._data.no_answer_codes.get(position, [])
        return Question(
            feature=feature,
            number=len(self.answers) + 1,
            cost=float(self._problem.costs[position]),
            description=(wording[position] or None) if wording else None,
            levels=self._levels(position),
            labels={n: words for n, words in labels.items() if n not in codes},
            no_answer={n: labels[n] for n in codes},
            lower=lower,
            upper=upper,
            **expected,
        )

    def answer(self, value: float | str, *, feature: Hashable = None) -> None:
        """Take an answer. A faulty one raises an error, and changes nothing.

        The same answer once more is passed over, since a form may be sent twice.

        Args:
            value: A number, or text that spells a number or an answer's label.
            feature: The feature that it answers; by default that of the next question.
        """
        if value is None:
            raise ValueError("an answer must be a number; call skip() if there is none")
        self._add(feature, value)

    def skip(self, *, feature: Hashable = None) -> None:
        """Pass over the next question, or the one on `feature`, and never ask it again."""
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
        """Return a new `Profile` that has observed the answers."""
        return self._observing(self._blank)

    def predictions(self) -> pd.DataFrame:
        """Return the rows of `Profile.predict` for the targets, or for the unanswered features."""
        return _rows(self._batch(self.answers, self._targets))

    def watched(self) -> pd.DataFrame:
        """Return a few rows of `predictions`, to show how the intervals narrow.

        They are the targets, or else the five unanswered features that began widest. The further
        column `width` is each interval's width as a share of its width at the start.
        """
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

    def _add(self, feature: Hashable, value: float | str | None) -> None:
        features = self._data.features
        if feature is not None:
            position: int | None = features.position(feature)
        else:
            position = None if self._limit_reached() else self._next_position()
        if position is None:
            raise ValueError(f"there is no question. {self.reason_to_stop}")
        feature = features.names[position]
        checked = None if value is None else self._possible(position, value)
        if feature in self.answers:
            if checked == self.answers[feature]:
                return
            raise ValueError(f"{feature!r} has been answered: undo that first")
        is_over = self._is_respondent and self._limit_reached()
        if is_over and (checked is not None or feature not in self._steps):
            raise ValueError(f"there is no question. {is_over}")
        if checked is not None and not self._is_respondent:
            self.profile().observe(feature, checked)  # for its warnings
        steps = {name: old for name, old in self._steps.items() if name != feature}
        self._keep(steps | {feature: checked})

    def _labels(self, position: int) -> dict[float, str]:
        return {} if self._data.instrument is None else self._data.instrument.labels[position]

    def _levels(self, position: int) -> tuple[float, ...]:
        """The declared ones. A questionnaire's may also be found in its table."""
        data = self._data
        if self._is_respondent or self._labels(position):
            return tuple(possible_levels(data.among(np.array([position])))[0].tolist())
        return tuple(data.bounds.every_levels[position].tolist())

    def _possible(self, position: int, value: float | str) -> float | None:
        """None for a code that stands for no answer."""
        labels, levels = self._labels(position), self._levels(position)
        if isinstance(value, str):
            value = parse_number(value, name="the answer", labels=labels)
        if isinstance(value, Real) and value in self._data.no_answer_codes.get(position, ()):
            return None
        if isinstance(value, Real) and levels and value not in levels:
            choices = listed([int(n) if n.is_integer() else n for n in levels], 11)
            raise ValueError(
                f"{value:.12g} is none of its levels: the answer must be one of {choices}"
            )
        return self._checked(self._data.features.names[position], value)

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

    def _row(self, given: dict[Hashable, float]) -> pd.DataFrame:
        columns = pd.Index(list(given), tupleize_cols=False)
        return pd.DataFrame([list(given.values())], self._index, columns, dtype=np.float64)

    def _batch(self, given: dict[Hashable, float], targets: TargetsLike | None) -> Predictions:
        with recording(instead_of_raising=True):
            return self._pop.predict(
                self._row(given),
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
