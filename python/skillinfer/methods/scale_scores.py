"""The distribution of the scores that a whole questionnaire would give."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from skillinfer._support.arrays import Floats
from skillinfer._table.bounds import Bounds
from skillinfer.methods.prediction import Prediction, weighted_sums
from skillinfer.methods.weighted import WeightedMeans

__all__: list[str] = []


class ScaleScores(Prediction):
    """(keys · answers + reversal) / divisor, where an answer that was given counts as it is."""

    def __init__(
        self,
        items: Prediction,
        observed: Floats,
        bounds: Bounds,
        *,
        keys: Floats,
        reversal: Floats,
        divisor: Floats,
    ) -> None:
        is_open, sizes = np.isnan(observed), np.abs(keys).sum(axis=1)

        def score(totals: Floats) -> Floats:
            return (totals + reversal) / divisor

        def reach(forward: Floats, backward: Floats, limit: float) -> Floats:
            """The score with every open item at one end of its range, or `limit` without one."""
            totals = sum(
                weighted_sums(
                    np.where(is_open, np.where(np.isinf(end), np.nan, end), observed), part
                )
                for end, part in ((forward, keys.clip(0)), (backward, keys.clip(None, 0)))
            )
            return np.where(np.isnan(totals), limit, score(np.asarray(totals)))

        self._least = reach(bounds.lower, bounds.upper, -np.inf)
        self._most = reach(bounds.upper, bounds.lower, np.inf)
        self._centre = score(weighted_sums(np.where(is_open, items.mean, observed), keys))
        super().__init__(self._centre.clip(self._least, self._most))
        self._means = WeightedMeans(items, keys / sizes[:, None])
        self._stretch = np.where(is_open @ (keys != 0).T, sizes / divisor, 0.0)
        self.has_spread = self._means.has_spread

    @cached_property
    def std(self) -> Floats:
        return self._stretch * self._means.std

    def quantile(self, p: float | Floats) -> Floats:
        step = self._stretch * (self._means.quantile(p) - self._means.mean)
        return np.clip(self._centre + step, self._least, self._most)
