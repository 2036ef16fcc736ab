"""One entity's novelty, kept up as its values arrive.

This is `NoveltyModel.of` on plain floats: for one row, NumPy's calls cost many times the sums.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from skillinfer._native import core
from skillinfer._novelty import LONGEST_TAIL, OFF_A_CONSTANT, REASONS, SAME_CONSTANT, NoveltyModel
from skillinfer._support.arrays import Floats


@dataclass(slots=True, eq=False)
class EntityNovelty:
    """Copies of a profile share one, so it never changes: `adding` makes another."""

    model: NoveltyModel
    #: A batch of one row, and the noise of its given values.
    deviations: Floats
    noise: Floats
    #: How far a value lies above and below its column's range, and the same for constant columns.
    edges: tuple[float, float, float, float] = (-1.0, -1.0, 0.0, 0.0)
    #: Each test's statistic as a share of its limit.
    ratios: tuple[float, ...] = ()
    score: float = 0.0

    @classmethod
    def of(cls, model: NoveltyModel, given: Iterable[tuple[int, float, float]]) -> EntityNovelty:
        """`given` has a position, a value and a noise for each of some distinct features."""
        return cls(model, model.data.nothing_given, np.zeros(len(model.std))).adding(given)

    @classmethod
    def of_row(cls, model: NoveltyModel, row: Floats, noise: Floats) -> EntityNovelty:
        given = np.flatnonzero(~np.isnan(row))
        columns = given.tolist(), row[given].tolist(), noise[given].tolist()
        return cls.of(model, zip(*columns, strict=True))

    @property
    def is_outside(self) -> bool:
        return self.score > 1

    @property
    def reason(self) -> str:
        """Empty for an entity that is not outside."""
        return next((REASONS[test] for test, ratio in enumerate(self.ratios) if ratio > 1), "")

    def adding(self, given: Iterable[tuple[int, float, float]]) -> EntityNovelty:
        """With the values of features that it does not have yet."""
        model, deviations, noises = self.model, self.deviations.copy(), self.noise.copy()
        above, below, over_a_constant, under_a_constant = self.edges
        cells, by_feature = deviations[0], model.by_feature
        for j, value, noise in given:
            low, high, mean, std, shrinkage, slack, least_variance, constant = by_feature[j]
            if std > 0:
                seen = low if value < low else high if value > high else value
                gap, reach = seen - mean, LONGEST_TAIL * std
                gap = -reach if gap < -reach else reach if gap > reach else gap
                cells[j] = (gap + (value - seen)) * shrinkage
                noises[j] = math.sqrt(noise * noise + least_variance)
                if (beyond := (value - high - (noise + slack)) / std) > above:
                    above = beyond
                if (beyond := (low - (noise + slack) - value) / std) > below:
                    below = beyond
            elif value - constant > noise + SAME_CONSTANT * abs(constant):
                over_a_constant = OFF_A_CONSTANT
            elif constant - value > noise + SAME_CONSTANT * abs(constant):
                under_a_constant = OFF_A_CONSTANT
        whitened = core.whiten(model.covariance, deviations, noises, model.loadings, 1)
        ((level, component, misfit, count),) = whitened.tolist()
        limits = model.limits_for(count)
        ratios = (
            level / limits[0],
            component / limits[1],
            -level / limits[2],
            -component / limits[3],
            over_a_constant if over_a_constant * limits[4] > 1 + above else (1 + above) / limits[4],
            under_a_constant
            if under_a_constant * limits[5] > 1 + below
            else (1 + below) / limits[5],
            math.sqrt(misfit / (count - 1)) / limits[6] if count > 1 else 0.0,
        )
        edges = above, below, over_a_constant, under_a_constant
        return EntityNovelty(model, deviations, noises, edges, ratios, max(ratios))
