"""Choosing which features to measure."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._native import core
from skillinfer._present.blocks import Block
from skillinfer._present.columns import number_format, telling_text
from skillinfer._present.messages import Option
from skillinfer._present.rounding import percent
from skillinfer._present.words import listed, shortened
from skillinfer._quota_search import QuotaSearch
from skillinfer._quotas import Quota, check_quota
from skillinfer._support.arrays import NOTHING, Bools, Floats, Ints
from skillinfer._support.checks import check_count, check_number, fault
from skillinfer._support.errors import OptionError
from skillinfer._table.dataset import Dataset
from skillinfer._table.labels import Labels, PerFeature
from skillinfer.methods.covariance import Covariance, LowRank, for_core
from skillinfer.targets import Targets, TargetsLike

__all__ = ["Plan"]

#: As a method's revision, for the way of choosing. The second differs only where there are holes.
REVISION = 2
_ENOUGH_SUPPORT = 30
_HEADINGS = {
    "total_cost": "cost so far",
    "uncertainty_left": "variance left",
    "n_entities": "entities with it",
    "stderr": "standard error",
}


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    """The features to measure, as `Population.select` and `Profile.suggest` choose them.

    Attributes:
        features: Their labels: the required ones first, and then the most informative first.
        table: A frame with a row for each `step`. It has the `feature`, its `cost`, the
            `total_cost` so far, `uncertainty_left` (the share of the variance that the model
            expects to remain) and `n_entities` (how many known entities have the feature). Where
            they are known, it also has `stderr` (the feature's typical standard error),
            `description`, and the `scale` that the feature is in, with whether it is `reversed`.
        unpriced: The candidates that a budget had to pass over, because their cost is unknown.

    Examples:
        >>> from skillinfer import datasets
        >>> costs = {"Skill:Writing": 2, "Skill:Repairing": 3, "Ability:Stamina": 4}
        >>> plan = datasets.onet().select(budget=5, costs=costs, candidates=list(costs))
        >>> plan.table[["feature", "total_cost", "uncertainty_left"]].round(2)
                   feature  total_cost  uncertainty_left
        0    Skill:Writing         2.0              0.69
        1  Skill:Repairing         5.0              0.57
    """

    features: list[Hashable]
    table: pd.DataFrame
    unpriced: list[Hashable]

    def blocks(self, *, full_wording: bool = False) -> list[Block]:
        """Return the plan as a sentence and a table, as the command and the report show it."""
        table = self.table.assign(uncertainty_left=self.table["uncertainty_left"].map(percent))
        shown = _in_words(table.dropna(axis="columns", how="all"), full_wording)
        if "cost" in shown:  # the running total keeps the digits of its parts
            text = partial(telling_text, form=number_format(shown["cost"]))
            shown = shown.assign(**shown.filter(["cost", "total_cost"]).map(text))
        if not shown["n_entities"].any():  # a covariance without rows
            shown = shown.drop(columns="n_entities")
        return [
            "The plan, with the share of variance that the model expects to be left:",
            shown.rename(columns=_HEADINGS),
        ]

    def __repr__(self) -> str:
        shown = _in_words(self.table, False)
        steps = shown.to_string(index=False) if self.features else "Nothing to measure."
        return steps + (f"\n{self._note}" if self.unpriced else "")

    def _repr_html_(self) -> str:
        from html import escape

        note = f"<p>{escape(self._note)}</p>" if self.unpriced else ""
        return self.table.to_html(index=False) + note

    @property
    def _note(self) -> str:
        return f"Passed over for want of a cost: {listed(self.unpriced)}."


def _in_words(table: pd.DataFrame, full_wording: bool) -> pd.DataFrame:
    texts = {name: table[name].fillna("") for name in ("scale", "description") if name in table}
    if "description" in texts and not full_wording:
        texts["description"] = texts["description"].map(shortened)
    return table.assign(**texts)


@dataclass(frozen=True, eq=False)
class SelectionProblem:
    """A user's options for a selection, checked and laid out over the features."""

    budget: float
    costs: Floats
    allowed: Bools
    required: Ints
    targets: Targets | None
    #: 0 for no such limit.
    min_support: int
    #: 0 for no such limit.
    min_per_scale: int = 0

    @classmethod
    def of(
        cls,
        features: Labels,
        *,
        budget: float | None = None,
        costs: PerFeature | None = None,
        candidates: Iterable[Any] | None = None,
        required: Iterable[Any] | None = None,
        min_support: int | None = None,
        targets: TargetsLike | None = None,
        min_per_scale: int | None = None,
    ) -> SelectionProblem:
        prices = features.align_costs(np.nan if costs is None else costs)
        allowed = np.full(len(features), candidates is None)
        if candidates is not None:
            allowed[features.positions(candidates, "candidates")] = True
            if not allowed.any():
                raise fault("candidates", "is empty")
        needed = features.positions([] if required is None else required, "required")
        limit = math.inf if budget is None else check_number(budget, "budget", least=0)
        if budget is not None:
            _check_affordable(limit, prices, allowed, needed, features)
        goals = None if targets is None else Targets.of(targets, features)
        fewest = 0 if min_support is None else check_count(min_support, "min_support", least=0)
        each = 0 if min_per_scale is None else check_count(min_per_scale, "min_per_scale", least=0)
        return cls(limit, prices, allowed, needed, goals, fewest, each)

    @property
    def has_budget(self) -> bool:
        return self.budget < math.inf

    def useful(self, data: Dataset) -> Bools:
        """The candidates that this table knows enough of. One that does not vary tells nothing."""
        return self.allowed & data.columns.varies & (data.columns.count >= self.min_support)

    def usable(self, data: Dataset) -> Bools:
        """All that a plan can hold."""
        usable = self.useful(data) & ~(self.has_budget & np.isnan(self.costs))
        usable[self.required] = True
        return usable

    def check_against(self, data: Dataset) -> None:
        """Refuse a support that no candidate has, and a target that nothing could tell about."""
        if self.min_support:
            data.require_rows("min_support")
            if (most := data.columns.count[self.allowed].max()) < self.min_support:
                raise fault(
                    "min_support", f"is {self.min_support}, but no candidate has over {most:g}"
                )
        if self.targets is None:
            return
        uses = self.targets.weights != 0
        hopeless = ~(uses @ data.columns.varies) | (uses @ np.isnan(data.columns.mean))
        if hopeless.any():
            names = listed(self.targets.names.where(hopeless))
            raise ValueError(
                f"nothing can be learnt about the target {names}: "
                "its features are constant, or one is empty"
            )

    def scales(self, data: Dataset) -> tuple[Labels, Floats]:
        """The targets, or else the instrument's scales: names, and weights over the features."""
        if self.targets is not None:
            return self.targets.names, self.targets.weights
        if data.instrument is None:
            return Labels([], "scale"), np.empty((0, len(data.features)))
        return Labels(data.instrument.scale_names, "scale"), data.instrument.keys

    def quota(
        self, data: Dataset, count: int, allowed: Bools, required: Ints, seen: Bools | None = None
    ) -> Quota | None:
        """What `min_per_scale` asks of a plan, as far as the allowed features can give it."""
        if not self.min_per_scale:
            return None
        members, pool = self.scales(data)[1] != 0, allowed.copy()
        pool[required] = True
        wanted = np.full(len(members), min(self.min_per_scale, len(pool)))
        if seen is not None:
            wanted = np.maximum(wanted - members[:, seen].sum(axis=1), 0)
        return Quota.of(members, wanted, pool, self.costs, count, self.budget)

    def checked_quota(self, data: Dataset, count: int, seen: Bools) -> Quota | None:
        """Refuse a `min_per_scale` that no plan for this table meets."""
        required = self.required[~seen[self.required]]
        quota = self.quota(data, count, self.useful(data) & ~seen, required, seen)
        if quota is None:
            return None
        if not len(names := self.scales(data)[0]):
            raise OptionError(
                Option("min_per_scale", None),
                " needs scales: name them in ",
                Option("targets", None),
                ", or give the features a column called scale",
            )
        check_quota(quota, required.tolist(), names, self.min_per_scale, seen)
        return quota

    def choose(
        self,
        covariance: Covariance,
        count: int,
        *,
        noise: Floats,
        data: Dataset,
        allowed: Bools,
        required: Ints | None = None,
        spent: float = 0.0,
        substitutes: bool = False,
        quota: Quota | None = None,
    ) -> tuple[list[int], Floats]:
        """Positions of the chosen features, and the share of variance left after each.

        `substitutes` fill up a plan for one entity that lacks some of it. They are chosen greedily
        from its own features, which on a sparse table are mostly thin, so none is discounted.
        A `quota` that is out of reach, as it may be for such an entity, is let go.
        """
        needed: list[int] = (self.required if required is None else required).tolist()
        candidates = np.flatnonzero(allowed).tolist() or needed
        if not candidates:
            return [], NOTHING
        scale, doubt = data.scale, _thin_evidence(data.columns.count)
        sums = np.empty((0, len(scale)))
        if self.targets is not None:
            sums = self.targets.weights / self.targets.scale(scale)[:, None]
            # What a feature tells of a target by being part of it rests on no evidence.
            doubt *= 1 - np.abs(self.targets.weights).max(axis=0)
        if doubt.any() and not substitutes:
            noise = np.sqrt(noise**2 + doubt * covariance.diagonal())
        sigma, factors = for_core(covariance), 1 / scale

        def select(
            most: int, budget: float, pool: list[int], first: list[int], swaps: bool
        ) -> tuple[list[int], Floats]:
            return core.select(
                sigma, most, budget, self.costs, pool, first, noise, sums, factors, swaps
            )

        free = select(count, max(self.budget - spent, 0.0), candidates, needed, not substitutes)
        if quota is None or not quota.missing(free[0]).any():
            return free
        rank = covariance.factor.shape[1] if isinstance(covariance, LowRank) else len(scale)
        search = QuotaSearch(select, quota, needed, len(scale) * (len(sums) or rank))
        found = search.greedy() if substitutes else search.best(free[0])
        # Once more, for the order: the most informative first.
        return free if found is None else select(len(found), math.inf, found, needed, False)


def _thin_evidence(support: Floats) -> Floats:
    """Further noise, as a share of each feature's variance, for how little is known about it.

    The search favours whatever correlates by luck, and luck is largest where values are few. So a
    feature with n values is credited with the share n / 30 of what it seems to tell, or in a
    shorter table with n / (the most that any feature has).
    """
    enough = min(_ENOUGH_SUPPORT, support.max())
    return np.asarray(np.maximum(enough / np.maximum(support, 1) - 1, 0))


def _check_affordable(
    budget: float, costs: Floats, allowed: Bools, required: Ints, features: Labels
) -> None:
    if len(unknown := required[np.isnan(costs[required])]):
        raise ValueError(f"a budget needs costs for the required {listed(features.at(unknown))}")
    if (total := costs[required].sum()) > budget * (1 + 1e-12):
        raise ValueError(f"the required features cost {total:g}, above the budget of {budget:g}")
    known = costs[allowed & ~np.isnan(costs)]
    if not len(required) and not len(known):
        raise ValueError("a budget needs costs, and no candidate has one")
    if not len(required) and known.min() > budget:
        raise ValueError(f"a budget of {budget:g} buys nothing: the cheapest costs {known.min():g}")


def make_plan(
    data: Dataset,
    covariance: Covariance,
    count: int,
    problem: SelectionProblem,
    noise: Floats,
    seen: Bools,
) -> Plan:
    """The plan for a posterior covariance. What has been seen is neither asked nor paid again."""
    if problem.targets is None or len(problem.targets.names) > 1:
        data.warn_if_scales_differ()
    problem.check_against(data)
    required = problem.required[~seen[problem.required]]
    if len(required) > count:
        raise OptionError(
            f"{len(required)} features are required, but ", Option("k", None), f" is {count}"
        )
    allowed = problem.useful(data) & ~seen
    quota = problem.checked_quota(data, count, seen)
    chosen, left = problem.choose(
        covariance, count, noise=noise, data=data, allowed=allowed, required=required, quota=quota
    )
    table = pd.DataFrame(
        {
            "step": np.arange(1, len(chosen) + 1),
            "feature": data.features.flat.take(chosen),
            "cost": problem.costs[chosen],
            "total_cost": problem.costs[chosen].cumsum(),
            "uncertainty_left": left,
            "n_entities": data.columns.count[chosen].astype(np.int64),
        }
    )
    if data.errors is not None:
        table["stderr"] = data.typical_errors[chosen]
    if data.descriptions is not None:
        table["description"] = [data.descriptions[j] or None for j in chosen]
    names, weights = problem.scales(data)
    if (np.count_nonzero(weights, axis=1) > 1).any():
        keys = weights[:, chosen].T
        table["scale"] = [", ".join(map(str, names.where(each != 0))) or None for each in keys]
        table["reversed"] = np.asarray((keys < 0).any(axis=1))
    unpriced = allowed & np.isnan(problem.costs) & problem.has_budget
    return Plan(data.features.at(chosen), table, data.features.where(unpriced))
