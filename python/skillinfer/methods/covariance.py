"""A covariance in either form: a matrix, or for a wide table a diagonal plus a low rank."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from skillinfer._support.arrays import Floats, Ints, frozen
from skillinfer._table.limits import check_matrix

__all__: list[str] = []


@dataclass(frozen=True, eq=False)
class LowRank:
    """Σ = diag(specific) + factor factorᵀ. `diagonal`, `Σ[j]` and `@` work as on an array."""

    #: Each feature's variance that it shares with no other.
    specific: Floats
    #: Features × rank.
    factor: Floats

    # So that `array @ self` comes to __rmatmul__.
    __array_ufunc__ = None

    def __len__(self) -> int:
        return len(self.specific)

    def diagonal(self) -> Floats:
        return self._variances

    @cached_property
    def _variances(self) -> Floats:
        return frozen(self.specific + np.einsum("ij,ij->i", self.factor, self.factor))

    def __getitem__(self, feature: int | np.integer) -> Floats:
        row: Floats = self.factor @ self.factor[feature]
        row[feature] += self.specific[feature]
        return row

    def __rmatmul__(self, left: Floats) -> Floats:
        return np.asarray(left * self.specific + (left @ self.factor) @ self.factor.T)

    def __matmul__(self, right: Floats) -> Floats:
        return self.__rmatmul__(right.T).T

    def among(self, features: Ints) -> LowRank:
        return LowRank(self.specific[features], self.factor[features])

    def scaled(self, scale: Floats) -> LowRank:
        """The covariance of the features times `scale`."""
        return LowRank(self.specific * scale**2, self.factor * scale[:, None])


Covariance: TypeAlias = Floats | LowRank


class HasJoint(ABC):
    """A `Prediction` that can hand over its covariance without building the matrix."""

    @abstractmethod
    def joint(self, row: int) -> Covariance:
        """What `covariance(row)` gives, in whichever form is at hand."""


def as_matrix(covariance: Covariance) -> Floats:
    """Features × features. One that would be too large is refused."""
    if not isinstance(covariance, LowRank):
        return covariance
    check_matrix(len(covariance))
    matrix: Floats = covariance.factor @ covariance.factor.T
    np.fill_diagonal(matrix, covariance.diagonal())
    return matrix
