"""How far an entity's given values lie outside what the table knows.

See docs/how-it-works/trust.md.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist
from typing import cast

import numpy as np
from numpy.typing import NDArray

from skillinfer._native import core
from skillinfer._support.arrays import Bools, Floats, reciprocal
from skillinfer._support.threads import count_threads
from skillinfer._table.dataset import Dataset
from skillinfer._table.limits import MAX_FEATURES
from skillinfer.methods.covariance import Covariance, LowRank, for_core, squared_row_lengths
from skillinfer.methods.kalman import Gaussian

STRONG, WEAK, CONTRADICTORY = "too strong", "too weak", "contradictory"
#: The tests: high and low along two directions, above and below the columns' ranges, and misfit.
#: An entity is called by the first that it fails.
REASONS = np.array([STRONG, STRONG, WEAK, WEAK, STRONG, WEAK, CONTRADICTORY], dtype=object)
#: The share of the table's own rows that fails each test.
_FALSE_ALARMS = np.array([0.015, 0.015, 0.015, 0.015, 0.005, 0.005, 0.01])
_LEAST_LIMITS = np.array([1.0, 1.0, 1.0, 1.0, 1.1, 1.1, 1.5])
#: The limits are learnt at these counts of given values.
_COUNTS = np.array([1, 2, 3, 5, 8, 13, 21, 34, 64])
_BETWEEN_COUNTS = np.sqrt(_COUNTS[1:] * _COUNTS[:-1])
#: The place among those counts from which an entity's level is as good as known.
_LEVEL_IS_KNOWN = 7
_TRIALS, _MOST_TRIAL_CELLS = 1000, 2_000_000
_LEAST_NOISE = 0.05  # as a share of a feature's standard deviation
LONGEST_TAIL = 2.5  # standard deviations
OFF_A_CONSTANT = 2.0
SAME_CONSTANT = 1e-9  # as a share of it
_POWER_STEPS = 16
_CELLS_WORTH_A_THREAD = 100_000


@dataclass(frozen=True, eq=False)
class Novelty:
    #: Entities × tests: each statistic as a share of its limit.
    ratios: Floats

    @cached_property
    def score(self) -> Floats:
        return np.asarray(self.ratios.max(axis=1, initial=0.0))

    @property
    def is_outside(self) -> Bools:
        return self.score > 1

    @property
    def reason(self) -> NDArray[np.object_]:
        """Empty for an entity that is not outside."""
        return np.where(self.is_outside, REASONS[(self.ratios > 1).argmax(axis=1)], "")


class NoveltyModel:
    """`limits` are those that a table once gave, for a population that no longer has its rows.

    `loadings` are those of a whole table, of which this is a part.
    """

    def __init__(
        self,
        data: Dataset,
        gaussian: Gaussian,
        limits: Floats | None,
        threads: int | None,
        loadings: Floats | None = None,
    ) -> None:
        self.data, self.gaussian, self._threads = data, gaussian, threads
        self._limits: dict[int, Floats] = dict(enumerate(() if limits is None else limits))
        self._limits_by_count: dict[float, list[float]] = {}
        self.covariance, variance = for_core(gaussian.covariance), gaussian.covariance.diagonal()
        #: NaN for a feature that does not vary, which then takes no part.
        self.std = np.sqrt(np.where(data.columns.varies & (variance > 0), variance, np.nan))
        if loadings is None:
            loadings = _level_loadings(gaussian.covariance, np.nan_to_num(1 / self.std))
        self.loadings = loadings
        # The limits come from rows that the Gaussian has seen. A new row strays further from a
        # feature's n values: in its own right, and against the other features.
        thinness = reciprocal(data.columns.count)
        self._shrinkage, self._slack = (1 + 6 * thinness) ** -0.5, 3 * thinness
        self._least_variance = (_LEAST_NOISE**2 + self._slack) * np.nan_to_num(self.std) ** 2

    def of(self, observed: Floats, noise: Floats) -> Novelty:
        """For a batch with NaN where nothing is given."""
        columns = self.data.columns
        margin = noise + self._slack * self.std
        statistics, counts = self._statistics(
            self._deviations(observed) * self._shrinkage,
            (observed - columns.max - margin, columns.min - margin - observed),
            self.noise(noise),
        )
        anchors = np.searchsorted(_BETWEEN_COUNTS, counts)
        for anchor in set(anchors.tolist()):
            statistics[anchors == anchor] /= self._limits_at(anchor)
        if (constant := (columns.count > 1) & ~columns.varies).any():
            # Such a column has no spread to measure a distance by.
            gaps = (observed - columns.mean)[:, constant]
            for test, side in ((4, gaps), (5, -gaps)):
                margin = noise[constant] + SAME_CONSTANT * np.abs(columns.mean[constant])
                is_new = (side > margin).any(axis=1)
                statistics[is_new, test] = np.maximum(statistics[is_new, test], OFF_A_CONSTANT)
        return Novelty(statistics)

    def noise(self, of_measurement: Floats) -> Floats:
        """The standard deviation by which a given value may miss the Gaussian's own."""
        return np.asarray(np.sqrt(of_measurement**2 + self._least_variance))

    @property
    def chance(self) -> float:
        """A generous bound on the share of ordinary entities that is called outside."""
        n_rows = self.data.columns.count.max()
        return float(min(_FALSE_ALARMS.sum() + (4 / n_rows if n_rows else 0.0), 0.9))

    def limits(self) -> Floats:
        return np.array([self._limits_at(anchor) for anchor in range(len(_COUNTS))])

    def limits_for(self, count: float) -> list[float]:
        """For an entity with this many given values."""
        if count not in self._limits_by_count:
            anchor = int(np.searchsorted(_BETWEEN_COUNTS, count))
            self._limits_by_count[count] = self._limits_at(anchor).tolist()
        return self._limits_by_count[count]

    @cached_property
    def by_feature(self) -> list[list[float]]:
        """What `EntityNovelty` reads of each feature. The last is a constant's value, or NaN."""
        columns = self.data.columns
        constant = np.where((columns.count > 1) & ~columns.varies, columns.mean, np.nan)
        spread = (self.std, self._shrinkage, self._slack * self.std, self._least_variance)
        facts = np.transpose([columns.min, columns.max, self.gaussian.mean, *spread, constant])
        return cast("list[list[float]]", facts.tolist())

    def _deviations(self, observed: Floats) -> Floats:
        """From the mean. A long tail that the table has seen counts as a short one would."""
        columns, reach = self.data.columns, LONGEST_TAIL * self.std
        seen = np.minimum(np.maximum(observed, columns.min), columns.max)
        return np.minimum(np.maximum(seen - self.gaussian.mean, -reach), reach) + (observed - seen)

    def _statistics(
        self, deviations: Floats, beyond: tuple[Floats, Floats], noise: Floats
    ) -> tuple[Floats, Floats]:
        """Entities × tests, and how many values each entity has given."""
        threads = count_threads(self._threads) if deviations.size > _CELLS_WORTH_A_THREAD else 1
        whitened = core.whiten(self.covariance, deviations, noise, self.loadings, threads)
        levels, misfit, counts = whitened[:, :2], whitened[:, 2], whitened[:, 3]
        statistics = np.empty((len(deviations), len(REASONS)))
        statistics[:, :2], statistics[:, 2:4] = levels, -levels
        for test, gaps in zip((4, 5), beyond, strict=True):
            # 1 at the edge of a column's range, and 1 more for each standard deviation beyond.
            statistics[:, test] = 1 + np.fmax.reduce(gaps / self.std, axis=1, initial=-1.0)
        # What the level does not explain, for each degree of freedom that is left.
        statistics[:, 6] = np.sqrt(misfit / np.maximum(counts - 1, 1)) * (counts > 1)
        return statistics, counts

    def _limits_at(self, anchor: int) -> Floats:
        if anchor not in self._limits:
            count = int(_COUNTS[anchor])
            has_rows = len(self.data.entities) > 0
            learnt = (self._part or self).from_rows(count) if has_rows else _from_theory(count)
            if anchor < _LEVEL_IS_KNOWN:
                # An estimated level is held against the rows' real ones, so that a value which
                # says little of the level does not make an entity too strong.
                learnt[:4] = self._limits_at(_LEVEL_IS_KNOWN)[:4]
            self._limits[anchor] = np.maximum(learnt, _LEAST_LIMITS)
        return self._limits[anchor]

    @cached_property
    def _part(self) -> NoveltyModel | None:
        """Among very many features the trials draw from some, so that there can be enough."""
        whole, covariance = self.gaussian, self.gaussian.covariance
        if len(covariance) <= MAX_FEATURES or not isinstance(covariance, LowRank):
            return None
        some = self.data.some_features(_MOST_TRIAL_CELLS // _TRIALS)
        if not len(some):
            return None
        part = replace(whole, mean=whole.mean[some], covariance=covariance.among(some))
        loadings = self.loadings[:, some]
        return NoveltyModel(self.data.among(some), part, None, self._threads, loadings)

    def from_rows(self, count: int) -> Floats:
        """Quantiles over the table's own rows, each of which gives `count` random cells."""
        data, columns, n_rows = self.data, self.data.columns, len(self.data.entities)
        trials = max(min(_TRIALS, _MOST_TRIAL_CELLS // len(data.features)), 1)
        rows = np.arange(trials) * n_rows // trials
        every, silent = np.arange(trials), np.zeros(len(data.features))
        counts = np.minimum(data.real_counts[rows], count)
        order = data.features.sorted_positions
        given, _ = core.reveal(data.values[rows], 0, 0, count, every, order, counts, silent, 1)
        low, high = data.second_extremes
        # Without its own row, the range of a column ends at the next value.
        above = given - np.where(given < columns.max, columns.max, high)
        below = np.where(given > columns.min, columns.min, low) - given
        noise = _LEAST_NOISE * np.nan_to_num(self.std)
        statistics, counts = self._statistics(self._deviations(given), (above, below), noise)
        # Sherman and Morrison: leaving a row out of the covariance turns d² into d² / (1 − d² / n).
        leverage = statistics[:, 6] ** 2 * (counts - 1) * (1 - self.gaussian.shrinkage) / n_rows
        statistics[:, 6] /= np.sqrt(np.maximum(1 - leverage, 0.2))
        places = np.minimum((trials * (1 - _FALSE_ALARMS)).astype(np.int64), trials - 1)
        return np.asarray(np.sort(statistics, axis=0)[places, np.arange(len(places))])


def _from_theory(count: int) -> Floats:
    """For a Gaussian whose ranges are taken as two standard deviations either way."""
    level, edge = (
        NormalDist().inv_cdf(1 - p) for p in (_FALSE_ALARMS[0], _FALSE_ALARMS[4] / count)
    )
    # Wilson and Hilferty's quantile of χ² / k.
    spread = 2 / (9 * max(count - 1, 1))
    misfit = (1 - spread + level * math.sqrt(spread)) ** 1.5
    return np.array([level] * 4 + [edge - 1] * 2 + [misfit])


def _level_loadings(covariance: Covariance, inverse_std: Floats) -> Floats:
    """Σ w for two meanings of an entity's level: its mean z-score, and its first component.

    Each has variance 1. They agree where higher is always better; elsewhere only the second
    follows the table.
    """
    # Power iteration on the correlations, from a start that no balance of signs can cancel.
    inverse_variance = inverse_std**2
    reach = squared_row_lengths(covariance, inverse_variance) * inverse_variance
    component = covariance[reach.argmax()] * inverse_variance
    for _ in range(_POWER_STEPS):
        component = covariance @ component * inverse_variance
        component /= np.abs(component).max() or 1.0
    weights = np.array([inverse_std, component])
    loadings: Floats = weights @ covariance
    variances = (loadings * weights).sum(axis=1)
    loadings /= np.sqrt(np.where(variances > 0, variances, np.inf))[:, None]
    loadings[1] *= 1 if loadings[1] @ inverse_std >= 0 else -1
    return loadings
