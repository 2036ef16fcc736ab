"""A least number of features from each scale: whether it can be met, and what keeps it in reach."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from skillinfer._present.words import counted, listed
from skillinfer._support.arrays import Bools, Floats, Ints
from skillinfer._support.checks import fault
from skillinfer._support.errors import OptionError
from skillinfer._support.threads import interruptibly
from skillinfer._table.labels import Labels

# A count, so that results are repeatable. Real instruments are settled at the first node.
_MOST_NODES = 2000
_MOST_NAMED = 5


@dataclass(frozen=True, eq=False)
class Quota:
    """What a plan must take from each scale, out of a pool, within a count and a budget.

    A feature counts for every scale that it is in. A *cover* is a list of further features that
    would meet the quota within the limits. Holding on to one keeps a search out of dead ends.
    """

    #: Scales × features.
    members: Bools
    #: For each scale. No more than the pool has.
    wanted: Ints
    #: What may be chosen, the required features included.
    pool: Bools
    #: Zeros without a budget.
    costs: Floats
    count: int
    budget: float

    @classmethod
    def of(
        cls, members: Bools, wanted: Ints, pool: Bools, costs: Floats, count: int, budget: float
    ) -> Quota:
        """A scale gives all that it has, if that is less than is wanted."""
        costs = costs if budget < math.inf else np.zeros(len(pool))
        pool = pool & ~np.isnan(costs)
        possible = np.minimum(wanted, members[:, pool].sum(axis=1))
        return cls(members, possible, pool, np.nan_to_num(costs), count, budget)

    def missing(self, chosen: Sequence[int]) -> Ints:
        return np.asarray(np.maximum(self.wanted - self.members[:, chosen].sum(axis=1), 0))

    def cover(self, chosen: list[int]) -> list[int] | None:
        """None if there is none."""
        quick = self.quick_cover(chosen)
        if quick is None and shares_features(self.members, self.pool):
            return self.best_cover(chosen)
        return quick

    def quick_cover(self, chosen: list[int]) -> list[int] | None:
        """Greedy. It is the smallest and the cheapest, unless scales share features."""
        missing, offered = self.missing(chosen), self._offered(chosen)
        cover: list[int] = []
        while missing.any():
            helps = self.members[missing > 0].sum(axis=0) * offered
            if not len(useful := np.flatnonzero(helps)):
                return None
            best = useful[np.lexsort((-helps[useful], self.costs[useful] / helps[useful]))[0]]
            cover.append(int(best))
            missing, offered[best] = np.maximum(missing - self.members[:, best], 0), False
        return cover if self._fits([*chosen, *cover]) else None

    def best_cover(self, chosen: list[int]) -> list[int] | None:
        """The cheapest within the count, or without a budget the smallest: an integer program."""
        if not shares_features(self.members, self.pool) or not self.missing(chosen).any():
            return self.quick_cover(chosen)
        from scipy.optimize import Bounds, LinearConstraint, milp

        offered = np.flatnonzero(self._offered(chosen) & self.members.any(axis=0))
        ones, costs = np.ones(len(offered)), self.costs[offered]
        limits = [
            LinearConstraint(self.members[:, offered].astype(np.float64), self.missing(chosen)),
            LinearConstraint(ones[None], ub=self.count - len(chosen)),
        ]
        found = interruptibly(
            lambda: milp(
                costs / costs.max() if costs.any() else ones,
                integrality=ones.astype(np.int64),
                bounds=Bounds(0, 1),
                constraints=limits,
                options={"node_limit": _MOST_NODES, "mip_rel_gap": 0},
            ),
            self.members.size,
        )
        if found.x is None:
            return None
        cover = self.trimmed(chosen, offered[found.x > 0.5].tolist())
        return cover if self._fits([*chosen, *cover]) else None

    def next_features(self, chosen: list[int], cover: list[int]) -> Bools:
        """Those that a scale still needs, and that fit beside the cover or in place of a part."""
        missing = self.missing(chosen)
        spare = self._limit - self.costs[[*chosen, *cover]].sum()
        fits = (self.costs <= spare) & (len(chosen) + len(cover) < self.count)
        is_tight = self.members[:, cover].sum(axis=1) <= missing
        for part in cover:
            stands_in = self.members[self.members[:, part] & is_tight].all(axis=0)
            fits |= stands_in & (self.costs <= spare + self.costs[part])
        fits[cover] = True
        return np.asarray(fits & self._offered(chosen) & self.members[missing > 0].any(axis=0))

    def trimmed(self, chosen: list[int], cover: list[int]) -> list[int]:
        """The cover without what is chosen or no longer needed. The dearest go first."""
        rest = [j for j in cover if j not in chosen]
        surplus, kept = self.members[:, rest].sum(axis=1) - self.missing(chosen), []
        for part in sorted(rest, key=lambda j: -self.costs[j]):
            if (surplus[self.members[:, part]] > 0).all():
                surplus -= self.members[:, part]
            else:
                kept.append(part)
        return kept

    def without(self, features: list[int]) -> Quota:
        return replace(self, pool=self._offered(features))

    def fewest(self, chosen: list[int]) -> int:
        """The size of the smallest plan that meets the quota, whatever it costs."""
        free = replace(self, costs=self.costs * 0, count=len(self.pool), budget=math.inf)
        return len(chosen) + len(free.best_cover(chosen) or free.quick_cover(chosen) or [])

    def _offered(self, chosen: list[int]) -> Bools:
        offered = self.pool.copy()
        offered[chosen] = False
        return offered

    @property
    def _limit(self) -> float:
        return self.budget * (1 + 1e-12)

    def _fits(self, plan: list[int]) -> bool:
        return len(plan) <= self.count and bool(self.costs[plan].sum() <= self._limit)


def shares_features(members: Bools, pool: Bools) -> bool:
    """Whether some feature of the pool is in several scales."""
    return bool((members[:, pool].sum(axis=0) > 1).any())


def check_quota(quota: Quota, required: list[int], names: Labels, least: int, seen: Bools) -> None:
    """Refuse `least` features from each scale, of which those `seen` count, if no plan has them."""
    sizes, have = quota.members.sum(axis=1), quota.members[:, seen].sum(axis=1) + quota.wanted

    def refusal(problem: str) -> OptionError:
        return fault("min_per_scale", f"is {least}, but {problem}")

    if len(short := np.flatnonzero(have < least)):
        first = short[0]
        text = f"the scale {names.names[first]!r} has only {counted(sizes[first], 'feature')}"
        if have[first] < sizes[first]:
            priced = ", have a cost" if quota.budget < math.inf else ""
            text = (
                f"only {have[first]} of the {sizes[first]} features of the scale "
                f"{names.names[first]!r} can be chosen: they must be candidates, vary{priced} and "
                "have enough support"
            )
        others = f"; too few are also in {listed(names.at(short[1:]))}" if len(short) > 1 else ""
        raise refusal(text + others)
    if quota.cover(required) is not None:
        return
    missing = quota.missing(required)
    parts = [f"{missing[s]} of {names.names[s]!r}" for s in np.flatnonzero(missing)]
    if len(parts) > _MOST_NAMED + 1:
        parts[_MOST_NAMED:] = [f"some of {counted(len(parts) - _MOST_NAMED, 'more scale')}"]
    needs = ", ".join(([f"{len(required)} required"] if required else []) + parts)
    more = " further" if seen.any() else ""
    if (fewest := quota.fewest(required)) > quota.count:
        raise refusal(
            f"that takes {counted(fewest, f'{more} feature'.strip())} ({needs}), and the plan may "
            f"have only {quota.count}"
        )
    cheapest = replace(quota, budget=math.inf).best_cover(required) or []
    raise refusal(
        f"that costs at least {quota.costs[[*required, *cheapest]].sum():g} ({needs}), above the "
        f"budget of {quota.budget:g}"
    )
