"""A covariance in either form: a matrix, or for a wide table a diagonal plus a low rank."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from skillinfer._native import core
from skillinfer._support.arrays import Floats, Ints, frozen, reciprocal
from skillinfer._support.threads import interruptibly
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
        variances: Floats = self.specific + np.einsum("ij,ij->i", self.factor, self.factor)
        return frozen(variances)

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

    def correlation(self) -> LowRank:
        """A feature without variance is uncorrelated with the rest."""
        std = np.sqrt(self.diagonal())
        unit = self.scaled(reciprocal(std))
        return LowRank(np.where(std > 0, unit.specific, 1.0), unit.factor)

    def solve(self, rows: Floats) -> Floats:
        """rows Σ⁻¹, by Woodbury's identity. Every specific variance must be positive."""
        std, loadings, system = self._whitened
        scaled = rows / std
        latent = np.linalg.solve(system, (scaled @ loadings).T)
        return np.asarray((scaled - (loadings @ latent).T) / std)

    def inverse_diagonal(self) -> Floats:
        """The diagonal of Σ⁻¹, under the same condition."""
        std, loadings, system = self._whitened
        leverages = np.einsum("ij,ji->i", loadings, np.linalg.solve(system, loadings.T))
        return np.asarray((1 - leverages) / std**2)

    @cached_property
    def _whitened(self) -> tuple[Floats, Floats, Floats]:
        std = np.sqrt(self.specific)
        loadings = self.factor / std[:, None]
        return std, loadings, np.eye(loadings.shape[1]) + loadings.T @ loadings


Covariance: TypeAlias = Floats | LowRank


class HasJoint(ABC):
    """A `Prediction` that can hand over its covariance without building the matrix."""

    @abstractmethod
    def joint(self, row: int) -> Covariance:
        """What `covariance(row)` gives, in whichever form is at hand."""


def for_core(covariance: Covariance) -> Floats | tuple[Floats, Floats]:
    if isinstance(covariance, LowRank):
        return covariance.specific, covariance.factor
    return covariance


def squared_row_lengths(covariance: Covariance, weights: Floats) -> Floats:
    """The diagonal of Σ diag(weights) Σ."""
    if not isinstance(covariance, LowRank):
        return np.asarray(np.einsum("ij,ij,j->i", covariance, covariance, weights))
    return core.squared_row_lengths(covariance.specific, covariance.factor, weights)


def without_noise(covariance: Covariance, noise: Floats | None) -> Covariance:
    """The covariance of true scores, from that of values which hold independent noise.

    That is Σ − diag(noise²), unless sampling error or overstated noise leaves it with negative
    eigenvalues. Those are set to 0, and each feature is scaled back to its variance, or to none.
    """
    if noise is None:
        return covariance
    measured = np.nan_to_num(covariance.diagonal())
    wanted = np.maximum(measured - noise**2, 0)
    if isinstance(covariance, LowRank):
        rest = LowRank(np.maximum(covariance.specific - noise**2, 0), covariance.factor)
        return rest.scaled(_factors(wanted, rest.diagonal()))
    # Standardised, so that no feature's unit matters.
    unit = _factors(np.sign(wanted), measured)
    correlation = np.nan_to_num(covariance) * np.outer(unit, unit)
    np.fill_diagonal(correlation, wanted * unit**2)

    def nearest() -> Floats:
        values, vectors = np.linalg.eigh(correlation)
        root = vectors * np.sqrt(np.maximum(values, 0))
        root *= _factors(wanted, np.einsum("ij,ij->i", root, root))[:, None]
        return np.asarray(root @ root.T)

    return interruptibly(nearest, len(correlation))


def _factors(wanted: Floats, variances: Floats) -> Floats:
    """What takes each feature from its variance to the wanted one."""
    return np.sqrt(np.divide(wanted, variances, out=np.zeros_like(wanted), where=variances > 0))


def as_matrix(covariance: Covariance) -> Floats:
    """Features × features. One that would be too large is refused."""
    if not isinstance(covariance, LowRank):
        return covariance
    check_matrix(len(covariance))
    matrix: Floats = covariance.factor @ covariance.factor.T
    np.fill_diagonal(matrix, covariance.diagonal())
    return matrix
