"""The best plan that meets a quota: a local search, each step of which is the core's selection."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple, TypeAlias

import numpy as np

from skillinfer._quotas import Quota
from skillinfer._support.arrays import Floats
from skillinfer._support.threads import raise_if_cancelled

#: The core's selection, from a count, a budget, candidates, required features and whether to swap.
Select: TypeAlias = Callable[[int, float, list[int], list[int], bool], tuple[list[int], Floats]]

# Improvement stops after about this many multiplications: a count, so that results are repeatable.
_MOST_WORK = 3e9
_WORK_OF_A_CALL = 5e5
_TOLERANCE = 1e-12


class _Found(NamedTuple):
    #: The share of the variance that is left.
    left: float
    features: list[int]


class QuotaSearch:
    """`work_of_a_step` is what the core spends on each feature that it adds."""

    def __init__(
        self, select: Select, quota: Quota, required: list[int], work_of_a_step: float
    ) -> None:
        self._core, self._quota, self._required = select, quota, required
        self._work, self._work_of_a_step = 0.0, work_of_a_step

    def greedy(self) -> list[int] | None:
        """None if the quota cannot be met."""
        cover = self._quota.cover(self._required)
        return None if cover is None else self._filled(self._quota, self._required, cover).features

    def best(self, free: list[int]) -> list[int] | None:
        """`free` is the best plan without the quota."""
        quota, required = self._quota, self._required
        if (cover := quota.cover(required)) is None:
            return None
        starts = [
            self._filled(quota, *self._most_of(free, cover)),
            self._filled(quota, required, cover),
            self._filled(quota, [*required, *cover], []),
        ]
        for most_dropped in (1, 2):
            distinct = {frozenset(each.features): each for each in starts}
            starts = [self._improved(each, most_dropped) for each in sorted(distinct.values())]
        return self._restarted(min(starts)).features

    def _restarted(self, found: _Found) -> _Found:
        """The best of this plan, and of those that are begun anew without one of its features."""
        for feature in found.features[len(self._required) :]:
            if self._work > _MOST_WORK:
                break
            quota = self._quota.without([feature])
            if (cover := quota.quick_cover(self._required)) is not None:
                other = self._improved(self._filled(quota, self._required, cover), 1)
                found = other if other.left < found.left - _TOLERANCE else found
        return found

    def _most_of(self, plan: list[int], cover: list[int]) -> tuple[list[int], list[int]]:
        """As much of a plan as leaves room for a cover, and that cover."""
        kept = self._required
        for feature in plan[len(kept) :]:
            if (rest := self._quota.quick_cover([*kept, feature])) is not None:
                kept, cover = [*kept, feature], rest
        return kept, cover

    def _improved(self, found: _Found, most_dropped: int) -> _Found:
        """Replace one feature by others, or two, while that helps."""
        n_dropped = most_dropped
        while n_dropped <= most_dropped:
            before = found
            for dropped in combinations(before.features[len(self._required) :], n_dropped):
                if self._work > _MOST_WORK:
                    return found
                if set(dropped) <= set(found.features):
                    found = self._replaced(found, list(dropped))
            n_dropped = n_dropped + 1 if found is before else 1
        return found

    def _replaced(self, found: _Found, dropped: list[int]) -> _Found:
        """The better of the plan and its best version without these features."""
        quota, kept = self._quota.without(dropped), [j for j in found.features if j not in dropped]
        self._work += _WORK_OF_A_CALL
        if (cover := quota.quick_cover(kept)) is None:
            return found
        other = self._filled(quota, kept, cover)
        # The most telling features of a scale may leave too little money for the rest.
        if cover and quota.budget < math.inf:
            other = min(other, self._filled(quota, [*kept, *cover], []))
        return other if other.left < found.left - _TOLERANCE else found

    def _filled(self, quota: Quota, chosen: list[int], cover: list[int]) -> _Found:
        """Greedy steps: first among what the scales need, then among all."""
        while cover:
            needed = np.flatnonzero(quota.next_features(chosen, cover)).tolist()
            chosen = self._select(len(chosen) + 1, math.inf, needed, chosen).features
            cover = quota.trimmed(chosen, cover)
        return self._select(quota.count, quota.budget, np.flatnonzero(quota.pool).tolist(), chosen)

    def _select(self, count: int, budget: float, pool: list[int], chosen: list[int]) -> _Found:
        raise_if_cancelled()
        # The core would take no candidates for all of them.
        if not pool and not chosen:
            return _Found(1.0, [])
        features, left = self._core(count, budget, pool or chosen, chosen, False)
        steps = len(features)
        self._work += _WORK_OF_A_CALL + steps * (self._work_of_a_step + 3 * steps * len(pool))
        return _Found(float(left[-1]) if steps else 1.0, features)
