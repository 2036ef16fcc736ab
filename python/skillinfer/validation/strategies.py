"""Ways to choose what to ask next, for a batch of entities at once."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, TypeAlias

import numpy as np

from skillinfer._arrays import Bools, Floats, Ints
from skillinfer._errors import listed
from skillinfer._observations import Observation
from skillinfer.methods import Prediction
from skillinfer.methods.registry import MethodLike, by_name
from skillinfer.population import Population
from skillinfer.profile import Profile
from skillinfer.selection import Wishes

#: A user's strategy: given an entity's profile and the features left to ask, it returns one.
Chooser: TypeAlias = Callable[[Profile, list[Hashable]], Hashable]
Strategies: TypeAlias = Iterable[str | Chooser] | Mapping[str, str | Chooser]


@dataclass(frozen=True, eq=False)
class Setting:
    """What every strategy starts from. Arrays are entities × features."""

    pop: Population
    method: MethodLike
    wishes: Wishes
    noise: Floats
    #: What each entity would answer, noise included; NaN if it cannot.
    answers: Floats
    #: Positive random numbers, for the strategy that asks at random.
    lots: Floats

    @cached_property
    def blank(self) -> Profile:
        return self.pop.profile(noise=self.noise, method=self.method)

    @cached_property
    def askable(self) -> Bools:
        allowed = self.wishes.allowed.copy()
        allowed[self.wishes.required] = True
        return np.asarray(allowed & ~np.isnan(self.answers))

    def predict(self, asked: Bools) -> Prediction:
        return self.blank._model.predict(np.where(asked, self.answers, np.nan), self.noise)

    def spent(self, asked: Bools) -> Floats:
        return np.asarray(np.where(asked, self.wishes.costs, 0.0).sum(axis=-1))

    def choose(self, covariance: Floats, count: int, allowed: Bools, **options: Any) -> list[int]:
        scale = self.pop._data.scale
        return self.wishes.choose(
            covariance, count, noise=self.noise, scale=scale, allowed=allowed, **options
        )[0]


class Asker(Protocol):
    def ask(self, count: int) -> tuple[Bools, Prediction]:
        """What each entity has been asked after `count` steps, and the prediction from that."""


#: Given the features still open to each entity, returns a feature for each; any, if none is open.
Rule: TypeAlias = Callable[["Stepwise", Bools], Ints]


class Stepwise:
    """Asks each entity one feature after another."""

    def __init__(self, setting: Setting, rule: Rule) -> None:
        self.setting, self._rule = setting, rule
        self.asked = np.zeros(setting.answers.shape, dtype=bool)
        self._steps = 0
        self._prediction: Prediction | None = None

    @property
    def prediction(self) -> Prediction:
        if self._prediction is None:
            self._prediction = self.setting.predict(self.asked)
        return self._prediction

    @property
    def guide(self) -> Prediction:
        """The uncertainty to choose by: the method's own, or else the Gaussian's."""
        if self.prediction._has_spread:
            return self.prediction
        observed = np.where(self.asked, self.setting.answers, np.nan)
        return self.setting.pop._gaussian.predict(observed, self.setting.noise)

    def ask(self, count: int) -> tuple[Bools, Prediction]:
        setting, wishes = self.setting, self.setting.wishes
        while self._steps < count:
            is_open = setting.askable & ~self.asked
            if wishes.has_budget:
                left = wishes.budget * (1 + 1e-12) - setting.spent(self.asked)
                is_open &= wishes.costs <= left[:, None]
            if not is_open.any():
                break
            is_required = self._steps < len(wishes.required)
            columns = self._rule(self, is_open) if not is_required else wishes.required[self._steps]
            rows = np.arange(len(is_open))
            self.asked[rows, columns] |= is_open[rows, columns]
            self._steps, self._prediction = self._steps + 1, None
        return self.asked.copy(), self.prediction


class Planned:
    """Asks everyone for the best set of each size. One who lacks a feature gets a substitute."""

    def __init__(self, setting: Setting) -> None:
        self._setting, self._covariance = setting, setting.pop.profile().Sigma

    def ask(self, count: int) -> tuple[Bools, Prediction]:
        setting = self._setting
        useful = setting.wishes.allowed & setting.pop._data.columns.varies
        required = setting.wishes.required[:count]
        plan = np.array(
            setting.choose(self._covariance, count, useful, required=required), dtype=np.int64
        )
        asked = np.zeros(setting.answers.shape, dtype=bool)
        asked[:, plan] = setting.askable[:, plan]
        for row in np.flatnonzero(asked.sum(axis=1) < len(plan)):
            kept, others = plan[asked[row, plan]], useful & setting.askable[row]
            asked[
                row, setting.choose(self._covariance, count, others, required=kept, swaps=False)
            ] = True
        return asked, setting.predict(asked)


def _at_random(state: Stepwise, is_open: Bools) -> Ints:
    return np.asarray(np.where(is_open, state.setting.lots, -1.0).argmax(axis=1))


def _most_uncertain(state: Stepwise, is_open: Bools) -> Ints:
    spread = state.guide.std / state.setting.pop._data.scale
    return np.asarray(np.where(is_open, spread, -1.0).argmax(axis=1))


def _most_informative(state: Stepwise, is_open: Bools) -> Ints:
    setting, guide, nothing = state.setting, state.guide, np.empty(0, dtype=np.int64)
    columns: Ints = is_open.argmax(axis=1)
    spent = setting.spent(state.asked) if setting.wishes.has_budget else np.zeros(len(columns))
    for row in np.flatnonzero(is_open.any(axis=1)):
        covariance = guide.covariance(int(row))
        for best in setting.choose(covariance, 1, is_open[row], required=nothing, spent=spent[row]):
            columns[row] = best
    return columns


def _users_rule(chooser: Chooser) -> Rule:
    def rule(state: Stepwise, is_open: Bools) -> Ints:
        setting, features = state.setting, state.setting.pop._data.features
        columns = np.zeros(len(is_open), dtype=np.int64)
        for row in np.flatnonzero(is_open.any(axis=1)):
            seen = np.flatnonzero(state.asked[row]).tolist()
            # Noisy answers may lie outside the bounds, so they bypass the checks of `observe`.
            answers = tuple(Observation(j, setting.answers[row, j], setting.noise[j]) for j in seen)
            choice = chooser(setting.blank.copy()._record(answers), features.where(is_open[row]))
            columns[row] = features.position(choice)
            if not is_open[row, columns[row]]:
                raise ValueError(f"a strategy chose {choice!r}, which was not among its candidates")
        return columns

    return rule


_RULES = {"stepwise": _most_informative, "uncertainty": _most_uncertain, "random": _at_random}
_NAMES = ("variance_reduction", *_RULES)


def check_strategies(strategies: Strategies) -> dict[str, str | Chooser]:
    named = by_name(strategies, "strategies")
    for strategy in named.values():
        if not callable(strategy) and strategy not in _NAMES:
            raise ValueError(
                f"unknown strategy {strategy!r}; the built-in ones are {listed(_NAMES)}"
            )
    return named


def start(strategy: str | Chooser, setting: Setting, *, may_plan: bool) -> Asker:
    """Where each step must build on the last, "variance_reduction" cannot plan ahead."""
    if not isinstance(strategy, str):
        return Stepwise(setting, _users_rule(strategy))
    if strategy != "variance_reduction":
        return Stepwise(setting, _RULES[strategy])
    return Planned(setting) if may_plan else Stepwise(setting, _most_informative)
