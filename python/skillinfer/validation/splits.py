"""Which entities each split holds out."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Literal

import numpy as np

from skillinfer._native import core
from skillinfer._present.messages import Option
from skillinfer._support.arrays import Bools, Ints
from skillinfer._support.checks import check_count, check_seed, fault
from skillinfer._support.errors import OptionError
from skillinfer._table.dataset import Dataset
from skillinfer._table.groups import Groups, group_codes
from skillinfer.validation.order import UNUSED, named_block, ordered_blocks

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
    """Repeated 80/20 splits, folds that test each entity once, ordered blocks, or a named set."""

    n_entities: int
    count: int
    design: Literal["random", "folds", "ordered", "named"]
    seed: int
    #: A group number for each entity, or None.
    groups: Ints | None
    #: In the last two designs, each entity's block. A split trains on those before its own.
    blocks: Ints | None = None

    @classmethod
    def of(
        cls,
        data: Dataset,
        *,
        n_splits: int = 10,
        folds: int | None = None,
        groups: Groups = None,
        order_by: Groups = None,
        test: Iterable[Any] | None = None,
        seed: int = 42,
    ) -> Splits:
        designs = {"folds": folds, "order_by": order_by, "test": test}
        if len(asked := [Option(name, None) for name, it in designs.items() if it is not None]) > 1:
            raise OptionError("give ", asked[0], " or ", asked[1], ", not both")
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
        seed = check_seed(seed)
        if test is not None:
            return cls(n_entities, 1, "named", seed, codes, named_block(data, test, codes))
        if order_by is not None:
            blocks = ordered_blocks(data, order_by, count, codes)
            return cls(n_entities, int(blocks.max()) + 1, "ordered", seed, codes, blocks)
        return cls(n_entities, count, "random" if folds is None else "folds", seed, codes)

    @property
    def are_folds(self) -> bool:
        return self.design == "folds"

    def split(self, index: int) -> tuple[Ints, Ints]:
        """Positions of the training and the test entities, in the table's order."""
        if self.blocks is not None:
            is_before = (self.blocks < index) & (self.blocks != UNUSED)
            return is_before.nonzero()[0], (self.blocks == index).nonzero()[0]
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
