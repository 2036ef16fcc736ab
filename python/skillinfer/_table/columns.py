"""What each column of a table holds."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skillinfer._native import core
from skillinfer._support.arrays import Bools, Floats, frozen


@dataclass(frozen=True)
class Columns:
    """Statistics over each column's real cells; NaN where it has none."""

    summary: Floats

    @classmethod
    def of(cls, rows: Floats, threads: int) -> Columns:
        return cls(frozen(core.summarize(rows, threads)))

    @property
    def count(self) -> Floats:
        return self._row(0)

    @property
    def mean(self) -> Floats:
        return self._row(1)

    @property
    def std(self) -> Floats:
        return self._row(2)

    @property
    def min(self) -> Floats:
        return self._row(3)

    @property
    def max(self) -> Floats:
        return self._row(4)

    @cached_property
    def varies(self) -> Bools:
        return self.std > 0

    @cached_property
    def unvarying(self) -> list[int]:
        """The positions of the constant and the empty columns."""
        positions: list[int] = (~self.varies).nonzero()[0].tolist()
        return positions

    @cached_property
    def range(self) -> Floats:
        """max − min, or 1 for a column that does not vary."""
        return np.where(self.varies, self.max - self.min, 1.0)

    def _row(self, index: int) -> Floats:
        row: Floats = self.summary[index]
        return row
