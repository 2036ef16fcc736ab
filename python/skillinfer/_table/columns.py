"""What each column of a table holds."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skillinfer._native import core
from skillinfer._support.arrays import Bools, Floats, frozen


@dataclass(frozen=True)
class Columns:
    """Statistics of each column's real cells, as arrays with an entry for each feature.

    A method gets them as `context.columns`. An empty column has the count 0, and NaN for the rest.

    Attributes:
        summary: An array of 5 × features, whose rows are `count`, `mean`, `std`, `min` and `max`.
    """

    summary: Floats

    @classmethod
    def of(cls, rows: Floats, threads: int) -> Columns:
        """Summarise an array of entities × features that has NaN for holes."""
        return cls(frozen(core.summarize(rows, threads)))

    @property
    def count(self) -> Floats:
        """How many values each column has."""
        return self._row(0)

    @property
    def mean(self) -> Floats:
        """The mean of each column's values."""
        return self._row(1)

    @property
    def std(self) -> Floats:
        """Each column's standard deviation, with its count as the divisor."""
        return self._row(2)

    @property
    def min(self) -> Floats:
        """Each column's least value."""
        return self._row(3)

    @property
    def max(self) -> Floats:
        """Each column's greatest value."""
        return self._row(4)

    @cached_property
    def varies(self) -> Bools:
        """Whether each column has at least two different values."""
        return self.std > 0

    @cached_property
    def unvarying(self) -> list[int]:
        """The positions of the constant and the empty columns."""
        positions: list[int] = (~self.varies).nonzero()[0].tolist()
        return positions

    @cached_property
    def range(self) -> Floats:
        """Each column's max − min, or 1 if it does not vary."""
        return np.where(self.varies, self.max - self.min, 1.0)

    def _row(self, index: int) -> Floats:
        row: Floats = self.summary[index]
        return row
