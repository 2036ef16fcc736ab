"""Which of a table's features are a questionnaire's items, and what answers they take."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skillinfer._support.arrays import Bools, Floats, Ints
from skillinfer._table.dataset import Dataset

#: Fewer answers than this are no evidence.
FEWEST_ANSWERS = 5
MOST_LEVELS = 11
_MOST_ITEMS = 600
_FEWEST_SHARING = 3
# A scale may go on beyond a level that this few have chosen.
_THIN_END, _RARE = 5, 0.15

_ROWS_TO_TELL, _OPPOSED = 1000, -0.2

Levels = tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Items:
    #: Among the features, in a fixed draw, so that a respondent's first answers are a fair sample.
    positions: Ints
    #: Items × levels, rising, and filled up with NaN.
    levels: Floats
    #: Scales × items, as the instrument has them.
    keys: Floats

    @classmethod
    def of(cls, data: Dataset) -> Items:
        """The discrete features that are in a scale, or else those that share their levels."""
        order = data.features.sorted_positions
        order = order[np.random.default_rng(0).permutation(len(order))]
        keys = np.zeros((0, len(order))) if data.instrument is None else data.instrument.keys
        found = {j: own for j in order[data.columns.varies[order]] if (own := _levels(data, j))}
        found = _widened(data, _widened(data, found))  # the first may leave some on their own
        sharing, is_keyed = Counter(found.values()), np.abs(keys).sum(axis=0) > 0
        chosen = [j for j in found if is_keyed[j]]
        if len(chosen) < FEWEST_ANSWERS:
            chosen = [j for j, own in found.items() if sharing[own] >= _FEWEST_SHARING]
        positions = np.array(chosen[:_MOST_ITEMS], dtype=np.int64)
        widest = max((len(found[j]) for j in positions), default=0)
        levels = np.full((len(positions), widest), np.nan)
        for row, j in zip(levels, positions, strict=True):
            row[: len(found[j])] = found[j]
        return cls(positions, levels, keys[:, positions])

    def __len__(self) -> int:
        return len(self.positions)

    @cached_property
    def is_level(self) -> Bools:
        return ~np.isnan(self.levels)

    @cached_property
    def sizes(self) -> Ints:
        return np.asarray(self.is_level.sum(axis=1))

    def answers(self, rows: Floats) -> Floats:
        return rows.take(self.positions, axis=1)

    def codes(self, answers: Floats) -> Ints:
        """The place of the nearest level, or −1 without an answer."""
        codes = np.where(np.isnan(answers), -1, 0)
        for between in ((self.levels[:, 1:] + self.levels[:, :-1]) / 2).T:
            codes += answers > between
        return codes

    def commonest(self, answers: Floats) -> tuple[Floats, Ints]:
        """Each respondent's most frequent answer, and how often it was given."""
        counts = (answers == self.values[:, None, None]).sum(axis=2)
        return self.values[counts.argmax(axis=0)], counts.max(axis=0)

    @cached_property
    def values(self) -> Floats:
        """The levels of all items together."""
        return np.unique(self.levels[self.is_level])


def questionnaire_items(data: Dataset) -> Items | None:
    """None unless the table is surely a questionnaire. Most others are told without their cells."""
    n_rows, n_features = data.values.shape
    if (known := data.instrument) is not None and (any(known.labels) or any(known.is_reversed)):
        items = Items.of(data)
        return items if len(items) >= FEWEST_ANSWERS else None
    # A benchmark's items are discrete too, but they have two levels, or fractions, or are many.
    low, high = data.columns.min, data.columns.max
    is_rating = (low % 1 == 0) & (high % 1 == 0) & (high - low >= 2) & (high - low < MOST_LEVELS)
    fewest = max(FEWEST_ANSWERS, min(n_features / 2, _MOST_ITEMS))
    if n_rows < n_features or is_rating.sum() < fewest:
        return None
    # Marks in a gradebook look like ratings, but all rise together.
    if known is None and not _point_both_ways(data, np.flatnonzero(is_rating)[:_MOST_ITEMS]):
        return None
    items = Items.of(data)
    return items if (is_rating[items.positions] & (items.sizes > 2)).sum() >= fewest else None


def _point_both_ways(data: Dataset, positions: Ints) -> bool:
    """Whether two features are clearly opposed, as an item and a reversed one are.

    Unlike `pairwise_correlation`, this r is about each column's mean and not the pair's own. Two
    electives that only strong students take together then do not seem opposed.
    """
    rows = data.values[:: 1 + len(data.values) // _ROWS_TO_TELL, positions]
    own = np.nan_to_num(rows - data.columns.mean[positions])
    has = (~np.isnan(rows)).astype(np.float64)
    squares, n = (own**2).T @ has, has.T @ has
    r = own.T @ own / np.sqrt(np.maximum(squares * squares.T, 1e-12))
    # Without any link, the least of all pairs' r √n stays above about −2 √ln(features).
    return bool(((r < _OPPOSED) & (r * np.sqrt(n) < -1 - 2 * np.sqrt(np.log(len(r))))).any())


def _levels(data: Dataset, j: int) -> Levels:
    """Empty for a feature that is not discrete."""
    if data.bounds.has_levels[j]:
        return tuple(data.bounds.levels[j].tolist())
    values = data.values[:, j]
    values = values[~np.isnan(values)]
    if (values % 1 == 0).all():
        for low, high in (data.bounds.pairs[j], (values.min(), values.max())):
            if high - low < MOST_LEVELS and low % 1 == high % 1 == 0:
                return tuple(np.arange(low, high + 1).tolist())
    return tuple(np.unique(values).tolist()) if data.discrete[j] else ()


def _widened(data: Dataset, found: dict[int, Levels]) -> dict[int, Levels]:
    """An item takes the levels of other items, if those that it lacks may just not have come up."""
    sharing = Counter(found.values())
    shared = sorted((each for each, count in sharing.items() if count > 1), key=len, reverse=True)

    def widened(j: int, own: Levels) -> Levels:
        for wider in () if data.bounds.has_levels[j] else shared:
            if set(own) < set(wider):
                ends = [own[side] for side in (0, -1) if own[side] != wider[side]]
                at_end = max(((data.values[:, j] == end).sum() for end in ends), default=0)
                # Alone it would be left out. But a sex coded 1 and 2 is no rating from 1 to 4.
                is_alike = 2 * len(own) > len(wider) or at_end < _RARE * data.columns.count[j]
                if at_end < _THIN_END or (is_alike and sharing[own] < _FEWEST_SHARING):
                    return wider
        return own

    return {j: widened(j, own) for j, own in found.items()}
