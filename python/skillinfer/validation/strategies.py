"""Ways to choose what to ask next, for a batch of entities at once."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol, TypeAlias

import numpy as np
import pandas as pd

from skillinfer._entities import values_of
from skillinfer._fits import Fits, HasFits
from skillinfer._present.words import listed
from skillinfer._quotas import Quota
from skillinfer._support.arrays import Bools, Floats, Ints
from skillinfer._support.threads import raise_if_cancelled
from skillinfer._table.observations import Observation
from skillinfer.methods import Prediction
from skillinfer.methods.covariance import Covariance, without_noise
from skillinfer.methods.estimator import Estimator, Fitted
from skillinfer.methods.prediction import joint_of
from skillinfer.methods.registry import by_name
from skillinfer.profile import Profile
from skillinfer.selection import SelectionProblem

__all__: list[str] = []


#: A user's strategy: given an entity's profile and the features left to ask, it returns one.
Chooser: TypeAlias = Callable[[Profile, list[Hashable]], Hashable]
Strategies: TypeAlias = Iterable[str | Chooser] | Mapping[str, str | Chooser]


@dataclass(frozen=True, eq=False)
class Simulation:
    """What every strategy starts from. Arrays are entities × features."""

    fits: Fits
    method: Estimator
    problem: SelectionProblem
    noise: Floats
    #: What each entity would answer, noise included; NaN if it cannot.
    answers: Floats
    #: Positive random numbers, for the strategy that asks at random.
    priorities: Floats
    #: Their names and attributes, for a method that reads them.
    entities: pd.DataFrame | None = None
    #: What the table's own values hold of the noise, if that is their standard errors.
    noise_within: Floats | None = None
    #: What `min_per_scale` asks. Its count is the first size that is scored.
    quota: Quota | None = None

    @cached_property
    def _model(self) -> Fitted:
        return self.fits.model(self.method)

    @cached_property
    def askable(self) -> Bools:
        allowed = self.problem.allowed.copy()
        allowed[self.problem.required] = True
        return np.asarray(allowed & ~np.isnan(self.answers))

    def predict(self, asked: Bools) -> Prediction:
        return self._model.predict(self.observed(asked), self.noise, self.entities)

    def observed(self, asked: Bools) -> Floats:
        return np.where(asked, self.answers, np.nan)

    def profile(self, row: int, asked: Bools) -> Profile:
        """Noisy answers may lie outside the bounds, so they bypass the checks of `observe`."""
        seen = np.flatnonzero(asked[row]).tolist()
        answers = [Observation(j, self.answers[row, j], self.noise[j]) for j in seen]
        return Profile(
            HasFits(self.fits),
            method=self.method,
            noise=self.noise,
            noise_within=self.noise_within,
            prior_mean=None,
            observations=answers,
            name=None if self.entities is None else self.entities.index[row],
            attributes=values_of(self.entities, row) or None,
        )

    def spent(self, asked: Bools) -> Floats:
        return np.asarray(np.where(asked, self.problem.costs, 0.0).sum(axis=-1))

    def choose(
        self, covariance: Covariance, count: int, allowed: Bools, **options: Any
    ) -> list[int]:
        return self.problem.choose(
            covariance, count, noise=self.noise, data=self.fits.data, allowed=allowed, **options
        )[0]


class Policy(Protocol):
    def ask(self, count: int) -> tuple[Bools, Prediction]:
        """What each entity has been asked after `count` steps, and the prediction from that."""


#: Given the features still open to each entity, returns a feature for each; any, if none is open.
Rule: TypeAlias = Callable[["Stepwise", Bools], Ints]


class Stepwise:
    """Asks each entity one feature after another."""

    def __init__(self, simulation: Simulation, rule: Rule) -> None:
        self.simulation, self._rule = simulation, rule
        self.asked = np.zeros(simulation.answers.shape, dtype=bool)
        self._steps = 0
        self._prediction: Prediction | None = None
        quota = simulation.quota
        self._keeper = None if quota is None else _QuotaKeeper(quota, simulation.askable)

    @property
    def prediction(self) -> Prediction:
        if self._prediction is None:
            self._prediction = self.simulation.predict(self.asked)
        return self._prediction

    @property
    def joint(self) -> Prediction:
        simulation = self.simulation
        return simulation.fits.joint(
            self.prediction, simulation.observed(self.asked), simulation.noise
        )

    def ask(self, count: int) -> tuple[Bools, Prediction]:
        simulation, problem = self.simulation, self.simulation.problem
        while self._steps < count:
            is_open = simulation.askable & ~self.asked
            if problem.has_budget:
                left = problem.budget * (1 + 1e-12) - simulation.spent(self.asked)
                is_open &= problem.costs <= left[:, None]
            if not is_open.any():
                break
            is_required = self._steps < len(problem.required)
            if self._keeper is not None and not is_required:
                is_open = self._keeper.narrowed(is_open, self.asked)
            columns = (
                self._rule(self, is_open) if not is_required else problem.required[self._steps]
            )
            rows = np.arange(len(is_open))
            self.asked[rows, columns] |= is_open[rows, columns]
            self._steps, self._prediction = self._steps + 1, None
        return self.asked.copy(), self.prediction


class _QuotaKeeper:
    """Has a stepwise strategy serve the scales first, and never run out of steps or money."""

    def __init__(self, quota: Quota, askable: Bools) -> None:
        self._quota, self._askable = quota, askable
        self._first_covers: dict[bytes, tuple[Quota, list[int] | None]] = {}
        self._covers: dict[int, tuple[Quota, list[int] | None]] = {}

    def narrowed(self, is_open: Bools, asked: Bools) -> Bools:
        """What each entity may be asked next. One who can serve no scale may be asked anything."""
        quota, members = self._quota, self._quota.members.astype(np.float64)
        missing = np.maximum(quota.wanted - asked @ members.T, 0)
        needed = is_open & (missing @ members > 0)
        # With room for one feature for each that is missing, at any price, there is no dead end.
        steps = missing.sum(axis=1)
        is_tight = asked.sum(axis=1) + steps > quota.count
        is_tight |= (
            asked @ quota.costs + steps * quota.costs[quota.pool].max(initial=0) > quota.budget
        )
        for row in np.flatnonzero(is_tight & needed.any(axis=1)).tolist():
            raise_if_cancelled()
            chosen = np.flatnonzero(asked[row]).tolist()
            own, cover = self._covers.get(row) or self._first_cover(self._askable[row], chosen)
            if cover is not None:
                cover = own.trimmed(chosen, cover)
                needed[row] &= own.next_features(chosen, cover)
            self._covers[row] = own, cover
        return np.where(needed.any(axis=1, keepdims=True), needed, is_open)

    def _first_cover(self, askable: Bools, chosen: list[int]) -> tuple[Quota, list[int] | None]:
        key, q = askable.tobytes() + np.array(chosen).tobytes(), self._quota
        if key not in self._first_covers:
            own = Quota.of(q.members, q.wanted, askable & q.pool, q.costs, q.count, q.budget)
            self._first_covers[key] = own, own.cover(chosen)
        return self._first_covers[key]


class Planned:
    """Asks everyone for the best set of each size. One who lacks a feature gets a substitute."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        nothing = np.full((1, len(simulation.noise)), np.nan)
        prior = simulation.fits.gaussian.predict(nothing, simulation.noise)
        self._covariance = without_noise(joint_of(prior, 0), simulation.noise_within)

    def ask(self, count: int) -> tuple[Bools, Prediction]:
        simulation = self._simulation
        useful = simulation.problem.allowed & simulation.fits.data.columns.varies
        required = simulation.problem.required[:count]
        quota = simulation.quota and replace(simulation.quota, count=count)
        chosen = simulation.choose(self._covariance, count, useful, required=required, quota=quota)
        plan = np.array(chosen, dtype=np.int64)
        asked = np.zeros(simulation.answers.shape, dtype=bool)
        asked[:, plan] = simulation.askable[:, plan]
        for row in np.flatnonzero(asked.sum(axis=1) < len(plan)):
            kept, others = plan[asked[row, plan]], useful & simulation.askable[row]
            quota = simulation.problem.quota(simulation.fits.data, count, others, kept)
            if quota is not None:
                kept = _leaving_room(quota, kept, int(np.isin(kept, required).sum()))
            chosen = simulation.choose(
                self._covariance, count, others, required=kept, substitutes=True, quota=quota
            )
            asked[row] = False
            asked[row, chosen] = True
        return asked, simulation.predict(asked)


def _leaving_room(quota: Quota, kept: Ints, n_required: int) -> Ints:
    """The plan's last features give way, if a scale's substitute needs their place or money."""
    for size in range(len(kept), n_required - 1, -1):
        if quota.cover(kept[:size].tolist()) is not None:
            return kept[:size]
    return kept


def _at_random(state: Stepwise, is_open: Bools) -> Ints:
    return np.asarray(np.where(is_open, state.simulation.priorities, -1.0).argmax(axis=1))


def _most_uncertain(state: Stepwise, is_open: Bools) -> Ints:
    guide = state.prediction if state.prediction.has_spread else state.joint
    spread = guide.std / state.simulation.fits.data.scale
    return np.asarray(np.where(is_open, spread, -1.0).argmax(axis=1))


def _most_informative(state: Stepwise, is_open: Bools) -> Ints:
    simulation, guide, nothing = state.simulation, state.joint, np.empty(0, dtype=np.int64)
    columns: Ints = is_open.argmax(axis=1)
    spent = (
        simulation.spent(state.asked) if simulation.problem.has_budget else np.zeros(len(columns))
    )
    for row in np.flatnonzero(is_open.any(axis=1)):
        covariance = without_noise(joint_of(guide, int(row)), simulation.noise_within)
        for best in simulation.choose(
            covariance, 1, is_open[row], required=nothing, spent=spent[row]
        ):
            columns[row] = best
    return columns


def _users_rule(chooser: Chooser) -> Rule:
    def rule(state: Stepwise, is_open: Bools) -> Ints:
        simulation, features = state.simulation, state.simulation.fits.data.features
        columns = np.zeros(len(is_open), dtype=np.int64)
        for row in np.flatnonzero(is_open.any(axis=1)):
            choice = chooser(
                simulation.profile(int(row), state.asked), features.where(is_open[row])
            )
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


def start(strategy: str | Chooser, simulation: Simulation, *, may_plan: bool) -> Policy:
    """Where each step must build on the last, "variance_reduction" cannot plan ahead."""
    if not isinstance(strategy, str):
        return Stepwise(simulation, _users_rule(strategy))
    if strategy != "variance_reduction":
        return Stepwise(simulation, _RULES[strategy])
    return Planned(simulation) if may_plan else Stepwise(simulation, _most_informative)
