"""Which entities each split holds out."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from skillinfer._native import core
from skillinfer._support.arrays import Bools, Ints
from skillinfer._support.checks import check_count, check_seed, fault
from skillinfer._table.dataset import Dataset
from skillinfer._table.groups import Groups, group_codes

__all__: list[str] = []


class Purpose(IntEnum):
    """Each kind of draw has a stream of its own, so that none disturbs another."""

    SPLIT = 0
    MASK = 1
    NOISE = 2
    ORDER = 3
    METHOD = 4


@dataclass(frozen=True, eq=False)
class Splits:
    """Repeated 80/20 splits, or folds that test each entity once."""

    n_entities: int
    count: int
    are_folds: bool
    seed: int
    #: A group number for each entity, or None.
    groups: Ints | None

    @classmethod
    def of(
        cls, data: Dataset, n_splits: int, folds: int | None, groups: Groups, seed: int
    ) -> Splits:
        data.require_rows("an evaluation")
        n_entities = len(data.entities)
        if n_entities < 3:
            raise ValueError("an evaluation needs at least 3 entities: 2 to fit and 1 to test")
        if len(data.features) < 2:
            raise ValueError("an evaluation needs at least 2 features: 1 to observe and 1 to hide")
        codes = group_codes(data, groups)
        units, kind = (n_entities, "entities") if codes is None else (codes.max() + 1, "groups")
        if folds is not None and check_count(folds, "folds", least=2) > units:
            raise fault("folds", f"is {folds}, but there are only {units} {kind}")
        count = check_count(n_splits, "n_splits") if folds is None else int(folds)
        return cls(n_entities, count, folds is not None, check_seed(seed), codes)

    def split(self, index: int) -> tuple[Ints, Ints]:
        """Positions of the training and the test entities, in the table's order."""
        is_test = self._fold(index) if self.are_folds else self._random_fifth(index)
        train = (~is_test).nonzero()[0]
        if len(train) < 2:
            raise ValueError(
                f"split {index} leaves 1 entity to fit: use more folds, or more groups"
            )
        return train, is_test.nonzero()[0]

    def method_seed(self, index: int) -> int:
        return hash((self.seed, int(Purpose.METHOD), index)) % 2**32

    def _shuffled(self, index: int, size: int) -> Ints:
        return core.permutation(self.seed, Purpose.SPLIT, index, size)

    def _random_fifth(self, index: int) -> Bools:
        wanted = max(1, self.n_entities // 5)
        if self.groups is None:
            is_test = np.zeros(self.n_entities, dtype=bool)
            is_test[self._shuffled(index, self.n_entities)[:wanted]] = True
            return is_test
        sizes = np.bincount(self.groups)
        held, total = np.zeros(len(sizes), dtype=bool), 0
        for group in self._shuffled(index, len(sizes))[:-1]:
            # A group that overshoots by more than the gap it fills waits for another split.
            if total == 0 or total + sizes[group] - wanted <= wanted - total:
                held[group], total = True, total + sizes[group]
            if total >= wanted:
                break
        return held[self.groups]

    def _fold(self, index: int) -> Bools:
        if self.groups is None:
            return np.asarray(self._shuffled(0, self.n_entities) % self.count == index)
        sizes = np.bincount(self.groups)
        order = self._shuffled(0, len(sizes))
        fold_of, filled = np.empty(len(sizes), dtype=np.int64), np.zeros(self.count)
        for group in order[np.argsort(-sizes[order], kind="stable")]:
            fold_of[group] = filled.argmin()  # the largest group goes to the smallest fold
            filled[fold_of[group]] += sizes[group]
        return np.asarray(fold_of[self.groups] == index)
