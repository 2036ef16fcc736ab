"""A mixture of Gaussians as a predictive distribution, and the densities that weight it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import combinations

import numpy as np

from skillinfer._support.arrays import Floats
from skillinfer._support.threads import raise_if_cancelled
from skillinfer.methods.prediction import CellScores, Prediction, normal_quantile, weighted_sums

__all__: list[str] = []


_LOG_ROOT_TAU = math.log(math.tau) / 2
_BATCH_CELLS = 500_000
_MOST_STEPS = 200


class Mixture(Prediction):
    """`parts` are joint Gaussians, moved by `shift`; `shares` is parts × entities."""

    def __init__(
        self, parts: Sequence[Prediction], shares: Floats, shift: Floats | float = 0.0
    ) -> None:
        self._parts, self._shares, self._shift = parts, shares[:, :, None], shift
        self._means = np.array([part.mean for part in parts]) + shift
        # About the first part, so that a value on which all agree keeps its digits.
        super().__init__(self._means[0] + self._average(self._means - self._means[0]))

    def moved(self, shift: Floats) -> Mixture:
        return Mixture(self._parts, self._shares[:, :, 0], self._shift + shift)

    @cached_property
    def _stds(self) -> Floats:
        return np.array([part.std for part in self._parts])

    @cached_property
    def _gaps(self) -> Floats:
        return np.nan_to_num(self._means - self.mean)

    @cached_property
    def std(self) -> Floats:
        return np.sqrt(self._average(self._stds**2 + self._gaps**2))

    def cdf(self, values: Floats) -> Floats:
        from scipy.special import ndtr

        with np.errstate(divide="ignore", invalid="ignore"):
            parts = zip(self._shares, self._means, self._stds, strict=True)
            below = sum(w * ndtr((values - mean) / std) for w, mean, std in parts)
        return np.asarray(np.minimum(below, 1.0))

    def quantile(self, p: float | Floats) -> Floats:
        shape = np.broadcast_shapes(np.shape(p), self.mean.shape)
        shares, means, stds = (
            np.array([np.broadcast_to(part, shape).ravel() for part in each])
            for each in (self._shares, self._means, self._stds)
        )
        levels = np.broadcast_to(p, shape).ravel()
        # An upper tail is the lower one of the mirror image, where the cdf has all its digits.
        sign = np.where(levels > 0.5, -1.0, 1.0)
        found = _lower_quantiles(np.minimum(levels, 1 - levels), shares, means * sign, stds)
        return (sign * found).reshape(shape)

    def cell_scores(self, truth: Floats, threads: int) -> CellScores:
        from scipy.special import logsumexp

        shares, means, stds = self._shares, self._means, self._stds
        with np.errstate(divide="ignore", invalid="ignore"):
            logs = np.log(shares) - np.log(stds) - ((truth - means) / stds) ** 2 / 2
            log_likelihood = logsumexp(logs, axis=0) - _LOG_ROOT_TAU
        # CRPS = E|X − y| − E|X − X′| / 2, and each difference is a mixture of Gaussians too.
        crps = self._average(_mean_size(truth - means, stds) - shares * stds / math.sqrt(math.pi))
        for a, b in combinations(range(len(means)), 2):
            raise_if_cancelled()
            crps -= shares[a] * shares[b] * _mean_size(means[a] - means[b], np.hypot(*stds[[a, b]]))
        is_covered = np.where(
            self.std > 0, np.abs(self.cdf(truth) - 0.5) <= 0.45, truth == self.mean
        )
        return CellScores(np.where(np.isnan(truth), np.nan, is_covered), log_likelihood, crps)

    def covariance(self, row: int) -> Floats:
        parts = zip(self._shares[:, row, 0], self._parts, self._gaps[:, row], strict=True)
        return np.asarray(sum(w * (part.covariance(row) + np.outer(d, d)) for w, part, d in parts))

    def combined_std(self, weights: Floats) -> Floats:
        within = np.array([part.combined_std(weights) for part in self._parts])
        return np.sqrt(self._average(within**2 + weighted_sums(self._gaps, weights) ** 2))

    def _average(self, values: Floats) -> Floats:
        return np.asarray(sum(w * each for w, each in zip(self._shares, values, strict=True)))


def _mean_size(mean: Floats, std: Floats) -> Floats:
    """E|X| for a Gaussian X."""
    from scipy.special import erf

    with np.errstate(divide="ignore", invalid="ignore"):
        z = mean / std
        size = mean * erf(z / math.sqrt(2)) + 2 * std * np.exp(-(z**2) / 2 - _LOG_ROOT_TAU)
    return np.where(std > 0, size, np.abs(mean))


def _lower_quantiles(p: Floats, shares: Floats, means: Floats, stds: Floats) -> Floats:
    """Newton's method, kept by bisection between the parts' own quantiles. Parts × cells."""
    from scipy.special import ndtr

    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        own = means + normal_quantile(p) * stds
        low, high = own.min(axis=0), own.max(axis=0)
        x = np.where(low < high, sum(shares * own), low)
        todo = np.flatnonzero(low < high)
        last_move = (high - low)[todo]
        for _ in range(_MOST_STEPS):
            if not len(todo):
                break
            raise_if_cancelled()
            at, w, std = x[todo], shares[:, todo], stds[:, todo]
            z = (at - means[:, todo]) / std
            excess = sum(w * ndtr(z)) - p[todo]
            below = low[todo] = np.where(excess < 0, at, low[todo])
            above = high[todo] = np.where(excess < 0, high[todo], at)
            step = excess / sum(w / std * np.exp(-(z**2) / 2 - _LOG_ROOT_TAU))
            is_sound = (below <= at - step) & (at - step <= above) & (np.abs(step) <= last_move / 2)
            x[todo] = np.where(is_sound, at - step, (below + above) / 2)
            move = np.abs(x[todo] - at)
            goes_on = move > 1e-11 * std.min(axis=0) + 4 * np.spacing(np.abs(at))
            todo, last_move = todo[goes_on], move[goes_on]
    return np.asarray(x)


def shares_of(logs: Floats) -> tuple[Floats, Floats]:
    """Parts × entities of log weights as shares, and the log of each entity's total."""
    logs = np.nan_to_num(logs, nan=np.finfo(np.float64).min)  # a value too far out to square
    top = logs.max(axis=0)
    weights = np.exp(logs - top)
    total = sum(weights)
    return weights / total, top + np.log(total)


def log_densities(deviations: Floats, covariance: Floats) -> Floats:
    """Of each row's observed cells, under a positive definite covariance.

    A row uses the smaller of its observed block of Σ and its hidden block of Λ = Σ⁻¹. With d zero
    at the holes and g = Λ d: |Σ_OO| = |Σ| |Λ_HH|, and dᵀ Σ_OO⁻¹ d = dᵀ g − g_Hᵀ Λ_HH⁻¹ g_H.
    No BLAS is called, since its rounding depends on its threads.
    """
    is_seen, size = ~np.isnan(deviations), len(covariance)
    counts = is_seen.sum(axis=1)
    is_full = counts > size / 2
    log_dets, squares = np.empty((2, len(counts)))
    few = ~is_full
    log_dets[few], squares[few] = _block_forms(covariance, deviations[few], is_seen[few])
    if is_full.any():
        (log_det,), (root,) = _eliminate(np.vstack([covariance, np.eye(size)])[None])
        precision = np.einsum("ik,jk->ij", root, root)
        d = np.where(is_seen, deviations, 0.0)[is_full]
        g = np.einsum("nk,jk->nj", d, precision)
        hidden_dets, hidden_squares = _block_forms(precision, g, ~is_seen[is_full])
        log_dets[is_full] = log_det + hidden_dets
        squares[is_full] = np.einsum("nj,nj->n", d, g) - hidden_squares
    return np.asarray(-(log_dets + squares) / 2 - counts * _LOG_ROOT_TAU)


def _block_forms(matrix: Floats, vectors: Floats, chosen: np.ndarray) -> tuple[Floats, Floats]:
    """log |A| and vᵀ A⁻¹ v, where A and v are cut to each row's `chosen` entries."""
    counts = chosen.sum(axis=1)
    log_dets, squares = np.zeros((2, len(counts)))
    for count in np.unique(counts[counts > 0]).tolist():
        alike, step = np.flatnonzero(counts == count), max(_BATCH_CELLS // count**2, 1)
        for start in range(0, len(alike), step):
            rows = alike[start : start + step]
            places = np.nonzero(chosen[rows])[1].reshape(len(rows), count)
            blocks = matrix.take(places[:, :, None] * len(matrix) + places[:, None])
            stacked = np.concatenate([blocks, vectors[rows[:, None], places][:, None]], axis=1)
            log_dets[rows], whitened = _eliminate(stacked)
            squares[rows] = np.einsum("nij,nij->n", whitened, whitened)
    return log_dets, squares


def _eliminate(stacked: Floats) -> tuple[Floats, Floats]:
    """For each A = L Lᵀ with rows B beneath it, log |A| and B L⁻ᵀ. It overwrites them."""
    raise_if_cancelled()
    size = stacked.shape[2]
    log_dets = np.zeros(len(stacked))
    for j in range(size):
        column = stacked[:, j:, j] - np.einsum("nik,nk->ni", stacked[:, j:, :j], stacked[:, j, :j])
        log_dets += np.log(column[:, 0])
        stacked[:, j:, j] = column / np.sqrt(column[:, :1])
    return log_dets, stacked[:, size:]
