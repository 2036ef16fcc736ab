"""What an interview asks next, and what it knows so far."""

from __future__ import annotations

import math
from collections.abc import Hashable

import numpy as np
import pandas as pd

from skillinfer.cli.answers import Answers
from skillinfer.cli.intervals import infer_one, readable
from skillinfer.cli.loading import Source
from skillinfer.cli.options import Interview
from skillinfer.cli.wishes import wishes_of
from skillinfer.methods.prediction import std_of_sums
from skillinfer.profile import Profile
from skillinfer.targets import Targets

_WATCHED = 5


class Interviewer:
    def __init__(self, source: Source, options: Interview, answers: Answers) -> None:
        self.options, self.answers = options, answers
        self._pop, self._costs = source.pop, source.costs
        self._wishes = wishes_of(options, source)
        self._targets = self._wishes["targets"]
        self._blank = self._pop.profile(noise=options.noise, method=options.method)
        # Wishes that cannot be met are refused before the first question.
        self._blank.suggest(options.k or len(self._wishes["required"] or [None]), **self._wishes)
        self._first_variance = self._variance(self._blank)
        self._first_widths = _widths(infer_one(self._pop, {}, options, self._targets))

    def profile(self) -> pd.DataFrame:
        """The targets, or else the features that have no answer, with their intervals."""
        return infer_one(self._pop, self.answers.values, self.options, self._targets)

    def watched(self) -> pd.DataFrame:
        """The targets or a few features, with each interval's width as a share of its first."""
        profile = self.profile()
        widths = _widths(profile)
        first = self._first_widths.reindex(widths.index)
        profile["width"] = (widths / first).to_numpy()
        if self._targets is not None:
            return profile
        scale = pd.Series(self._pop._data.scale, self._pop._data.features.flat)
        # The same few each time, so that they can be seen to narrow.
        widest = np.argsort(-(first / scale.reindex(first.index)).to_numpy(), kind="stable")
        return profile.iloc[widest[:_WATCHED]]

    def uncertainty_left(self) -> float:
        """The share of the first variance, pooled as `select` pools it."""
        if not self._first_variance > 0:
            return 0.0
        return self._variance(self._current()) / self._first_variance

    def reason_to_stop(self) -> str | None:
        if self.options.k is not None and len(self.answers.values) >= self.options.k:
            return f"Reached -k {self.options.k}."
        until = self.options.until
        if until is not None and not self._open("required") and self.uncertainty_left() <= until:
            return f"Reached --until {until:g}."
        return None

    def next_feature(self) -> Hashable | None:
        if required := self._open("required"):
            return required[0]
        candidates = self._open("candidates", self._pop.feature_names)
        budget = self.options.budget
        if budget is not None:
            budget -= sum(self._costs.get(feature, 0.0) for feature in self.answers.values)
            candidates = [name for name in candidates if self._costs.get(name, math.inf) <= budget]
        if not candidates:
            return None
        # Under a budget the whole remainder is planned, or one dear feature would spend it all.
        most = self.options.k
        remaining = None if most is None else most - len(self.answers.values)
        plan = self._current().suggest(
            1 if budget is None else remaining,
            budget=budget,
            costs=self._costs,
            candidates=candidates,
            targets=self._targets,
        )
        return next(iter(plan.features), None)

    def question(self, feature: Hashable) -> str:
        expected = self._current().predict(feature, self.options.level)
        _, mean, interval = readable(expected, self.options.level).iloc[0]
        cost = f"; costs {self._costs[feature]:g}" if feature in self._costs else ""
        return f"{len(self.answers.values) + 1}. {feature}? (expected {mean}, {interval}{cost})"

    def _current(self) -> Profile:
        return self._blank.copy().observe_many(self.answers.values)

    def _open(self, wish: str, otherwise: list[Hashable] | None = None) -> list[Hashable]:
        named = self._wishes[wish] or otherwise or []
        return [feature for feature in named if feature not in self.answers.steps]

    def _variance(self, profile: Profile) -> float:
        data = self._pop._data
        if self._targets is None:
            return float(np.nansum((profile.std().to_numpy() / data.scale) ** 2))
        targets = Targets.of(self._targets, data.features)
        std = std_of_sums(targets.weights, profile.Sigma)
        return float(np.nansum((std / targets.scale(data.scale)) ** 2))


def _widths(profile: pd.DataFrame) -> pd.Series[float]:
    return (profile["ci_upper"] - profile["ci_lower"]).set_axis(pd.Index(profile.iloc[:, 0]))
