"""Standard normal draws with the correlations of a covariance in either form."""

from __future__ import annotations

import math

import numpy as np

from skillinfer._support.arrays import Floats
from skillinfer._support.threads import interruptibly
from skillinfer._table.limits import MAX_FEATURES
from skillinfer.methods.covariance import Covariance, LowRank
from skillinfer.methods.prediction import correlation_of

__all__: list[str] = []


#: Eigenvalues under this share of the largest get a rougher square root.
_LEAST_EIGENVALUE = 1e-9


def correlated_normals(covariance: Covariance, n: int, rng: np.random.Generator) -> Floats:
    """n × features. Wherever the matrix could be built, a seed gives the same in both forms."""
    independent = rng.standard_normal((n, len(covariance)))
    if not isinstance(covariance, LowRank):
        matrix = correlation_of(covariance)
        values, vectors = interruptibly(lambda: np.linalg.eigh(matrix), len(matrix))
        return np.asarray((independent @ vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T)
    correlation = covariance.correlation()
    if len(correlation) <= MAX_FEATURES:
        return _times_root(independent, correlation)
    shared = rng.standard_normal((n, correlation.factor.shape[1])) @ correlation.factor.T
    return np.asarray(independent * np.sqrt(correlation.specific) + shared)


def _times_root(rows: Floats, matrix: LowRank) -> Floats:
    """rows √A, by Hale, Higham and Trefethen's (2008) third rule: √A ≈ Σ w A (A + t I)⁻¹."""
    from scipy.special import ellipj, ellipkm1

    specific, factor = matrix.specific, matrix.factor
    most = specific.max() + np.einsum("ij,ij->", factor, factor)
    least = float(np.clip(specific.min(), _LEAST_EIGENVALUE * most, most / 2))
    count = math.ceil(1.3 * (math.log(most / least) + 3))  # for eleven digits
    period = ellipkm1(least / most)
    sn, cn, dn, _ = ellipj((np.arange(count) + 0.5) * period / count, 1 - least / most)
    weights = 2 * period * math.sqrt(least) / (math.pi * count) * dn / cn**2
    product = np.zeros_like(rows)
    for shift, weight in zip(least * (sn / cn) ** 2, weights, strict=True):
        product += weight * (rows - shift * LowRank(specific + shift, factor).solve(rows))
    return product
