"""Transfer through a few factors: the covariance cut to a rank."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from skillinfer._support.arrays import Floats, frozen, reciprocal
from skillinfer._support.checks import check_count
from skillinfer._support.threads import interruptibly
from skillinfer.methods.covariance import Covariance, LowRank, as_matrix
from skillinfer.methods.from_kalman import Derived, FromKalman
from skillinfer.methods.kalman import Gaussian
from skillinfer.methods.protocol import Context

__all__ = ["Pmf"]


@dataclass(frozen=True, kw_only=True)
class Pmf(FromKalman):
    """The method "pmf": kalman with its correlations cut to a few factors, as a baseline.

    Each feature keeps its whole variance: what the factors leave is its own. The factors are those
    of Tipping and Bishop (1999), "Probabilistic principal component analysis".

    Attributes:
        rank: How many factors to keep.

    Examples:
        >>> from skillinfer import datasets
        >>> profile = datasets.onet().profile(method=Pmf(rank=2)).observe("Skill:Writing", 0.8)
        >>> round(profile.mean("Skill:Speaking"), 2)
        0.75
    """

    rank: int = 10

    name = "pmf"

    def __post_init__(self) -> None:
        object.__setattr__(self, "rank", check_count(self.rank, "pmf's rank"))

    def derive(self, gaussian: Gaussian, rows: Floats, context: Context) -> Derived:
        whole = gaussian.covariance
        variances = whole.diagonal()
        if self.rank >= np.count_nonzero(variances > 0):
            return Derived.of(gaussian, whole, context)
        order = whole.factor.shape[1] if isinstance(whole, LowRank) else len(whole)
        factor = interruptibly(lambda: _loadings(whole, self.rank), order)
        cut = LowRank(np.maximum(variances - np.square(factor).sum(axis=1), 0), factor)
        covariance = cut if isinstance(whole, LowRank) else frozen(as_matrix(cut))
        return Derived.of(gaussian, covariance, context)


def _loadings(covariance: Covariance, rank: int) -> Floats:
    """Probabilistic PCA of the correlations: v √(λ − σ²), with σ² the mean of the dropped λ.

    With v √λ, the factors would claim their share of the noise too, and predict it.
    """
    std = np.sqrt(covariance.diagonal())
    inverse = reciprocal(std)
    if isinstance(covariance, LowRank):
        # Its diagonal raises all λ about alike, and so drops out of λ − σ².
        vectors, roots, _ = np.linalg.svd(covariance.scaled(inverse).factor, full_matrices=False)
        values = roots**2
    else:
        values, vectors = np.linalg.eigh(covariance * np.outer(inverse, inverse))
        values, vectors = values[::-1], vectors[:, ::-1]
    rest = max(values[rank:].sum(), 0) / (np.count_nonzero(std) - rank)
    lengths = np.sqrt(np.maximum(values[:rank] - rest, 0))
    return np.ascontiguousarray(vectors[:, :rank] * lengths * std[:, None])
