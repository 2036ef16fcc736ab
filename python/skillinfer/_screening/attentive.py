"""The chance of an attentive respondent's answers, each given those before it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from skillinfer._screening.items import Items
from skillinfer._support.arrays import Floats, Ints

#: A respondent's answers beyond these are not read: the cost is cubic, and the case is long clear.
MOST_ANSWERS = 100
# How many answers it takes for a respondent's own noise, and own liking for a level, to count as
# much as the population's.
_NOISE_PRIOR, _LIKING_PRIOR = 20.0, 4.0
_LEAST_EIGENVALUE, _MOST_CORRELATION = 0.08, 0.97
_SLIP = 0.002  # anyone may give any answer
_FARTHEST = 4.0  # standard deviations; an answer further out moves the later ones no more
_HERMITE_TERMS, _HALVINGS = 12, 9
_CELLS_AT_ONCE = 500_000


@dataclass(frozen=True, eq=False)
class Attentive:
    """Ordinal answers that cut correlated normals. Each field starts with an axis of folds."""

    #: Items × levels: how often each is chosen.
    shares: Floats
    #: Items × (levels + 1), from −∞ to ∞.
    cuts: Floats
    #: Of the normals.
    correlation: Floats

    @classmethod
    def fit(cls, items: Items, codes: Ints) -> Attentive:
        """One fold."""
        from scipy.special import ndtri

        counts = np.stack([(codes == k).sum(axis=0) for k in range(items.levels.shape[1])], axis=1)
        shares = (counts + 0.5) * items.is_level
        shares /= shares.sum(axis=1, keepdims=True)
        inner = ndtri(np.where(items.is_level[:, 1:], shares.cumsum(axis=1)[:, :-1], 1.0))
        cuts = np.pad(inner, ((0, 0), (1, 1)), constant_values=(-np.inf, np.inf))
        r, n = pairwise_correlation(np.where(codes < 0, np.nan, codes))
        correlation = _positive_definite(_of_normals(_shrunk(r, n), inner, shares))
        return cls(shares[None], cuts[None], correlation[None])

    @classmethod
    def joined(cls, folds: Sequence[Attentive]) -> Attentive:
        return cls(*(np.concatenate([getattr(f, x.name) for f in folds]) for x in fields(cls)))

    def log_chances(self, items: Items, codes: Ints, folds: Ints) -> Floats:
        """3 × respondents: if attentive, if every level is as likely, if items are independent."""
        counts = np.minimum((codes >= 0).sum(axis=1), MOST_ANSWERS)
        found = np.zeros((3, len(codes)))
        size = max(1, _CELLS_AT_ONCE // max(counts.max(initial=0), 8) ** 2)
        order = np.argsort(counts, kind="stable")[np.count_nonzero(counts == 0) :]
        for start in range(0, len(order), size):
            rows = order[start : start + size]
            asked = np.argsort(codes[rows] < 0, axis=1, kind="stable")[:, : counts[rows[-1]]]
            given, fold = np.take_along_axis(codes[rows], asked, axis=1), folds[rows, None]
            sizes = items.sizes[asked]
            chances = self._chances(fold, asked, given, sizes), 1 / sizes
            each = np.stack([*chances, self.shares[fold, asked, given]])
            found[:, rows] = np.log(np.where(given < 0, 1.0, each)).sum(axis=2)
        return found

    def _chances(self, fold: Ints, asked: Ints, given: Ints, sizes: Ints) -> Floats:
        """Respondents × answers. Those that are lacking come last, so they affect no other."""
        from scipy.special import ndtr

        cuts = self.cuts[fold, asked]
        low, high = (self.cuts[fold, asked, np.maximum(given, 0) + side] for side in (0, 1))
        correlation = self.correlation[fold[..., None], asked[..., None], asked[:, None]]
        mean, std = _each_given_earlier(correlation, low, high)
        level = np.arange(self.shares.shape[2])
        chances = np.diff(ndtr((cuts - mean[..., None]) / std[..., None]))
        chances += _SLIP / sizes[..., None] * (level < sizes[..., None])
        # Response styles: a level grows likelier once it, or its mirror image, has been chosen
        # more often than was expected. Only items with as many levels speak of each other.
        chosen = (level == given[..., None]).astype(np.float64)
        for size in np.unique(sizes).tolist():
            is_alike = (sizes == size)[..., None]
            seen, due = (_before(each[..., :size] * is_alike) for each in (chosen, chances))
            seen, due = (each + each[..., ::-1] / 2 + _LIKING_PRIOR for each in (seen, due))
            chances[..., :size] *= np.where(is_alike, seen / due, 1.0)
        return np.asarray((chances * chosen).sum(axis=2) / chances.sum(axis=2))


def _each_given_earlier(correlation: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """Each normal's mean and standard deviation, given that the earlier ones lie in their bands.

    After each band they are taken as normal again (Mendell and Elston's approximation). As in
    Student's t, the surprises so far tell how noisy this respondent is. `correlation` is used up.
    """
    from scipy.special import ndtr

    mean, std, weights = np.zeros((3, *low.shape))
    squares = np.full(len(low), _NOISE_PRIOR)
    for j in range(low.shape[1]):
        # Row j becomes that normal's covariance with the later ones, as in a Cholesky factor.
        earlier = (correlation[:, :j, j] * weights[:, :j])[:, None]
        correlation[:, j, j:] -= (earlier @ correlation[:, :j, j:])[:, 0]
        variance = correlation[:, j, j]
        std[:, j] = np.sqrt(variance * squares / (_NOISE_PRIOR + j))
        band = (np.stack([low[:, j], high[:, j]]) - mean[:, j]) / std[:, j]
        band -= np.maximum(band[0] - _FARTHEST, 0) + np.minimum(band[1] + _FARTHEST, 0)
        band = band.clip(-2 * _FARTHEST, 2 * _FARTHEST)
        density = _density(band) / (ndtr(band[1]) - ndtr(band[0]))
        first, second = density[0] - density[1], 1 + band[0] * density[0] - band[1] * density[1]
        mean[:, j + 1 :] += correlation[:, j, j + 1 :] * (first * std[:, j] / variance)[:, None]
        weights[:, j] = (1 - second + first**2) / variance
        squares += second * std[:, j] ** 2 / variance
    return mean, std


def _density(z: Floats) -> Floats:
    return np.asarray(np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi))


def _before(values: Floats) -> Floats:
    """The sum over each respondent's earlier answers."""
    return np.asarray(values.cumsum(axis=1) - values)


def pairwise_correlation(values: Floats) -> tuple[Floats, Floats]:
    """Over the rows that have both columns, and how many those are; 0 where it is undefined."""
    has = (~np.isnan(values)).astype(np.float64)
    x, n = np.nan_to_num(values), np.maximum(has.T @ has, 1)
    sums = x.T @ has
    squares = (x**2).T @ has - sums**2 / n
    is_defined = (squares > 1e-9) & (squares.T > 1e-9)
    spreads = np.sqrt(np.where(is_defined, squares * squares.T, np.inf))
    r = (x.T @ x - sums * sums.T / n) / spreads
    np.fill_diagonal(r, 0.0)
    return r, n


def _shrunk(r: Floats, n: Floats) -> Floats:
    """The factors that stand out of the noise, and what is not noise of each pair's rest."""
    values, vectors = np.linalg.eigh(r + np.eye(len(r)))
    # Marchenko and Pastur's edge, for the variance that the larger factors leave.
    left, ratio = values.cumsum() / np.arange(1, len(r) + 1), len(r) / n.mean()
    is_noise = values <= left * (1 + math.sqrt(ratio)) ** 2
    edge = max(np.flatnonzero(is_noise).max(initial=0), len(r) // 2)
    top, unit = vectors[:, edge + 1 :], max(left[edge], _LEAST_EIGENVALUE)
    sizes = np.maximum(values[edge + 1 :] / unit - 1, 0)
    common = (top * sizes * unit) @ top.T
    # A factor of size x shows as (1 + x)(1 + ratio / x), and partly in a wrong direction.
    excess = np.maximum(sizes - ratio, 2 * math.sqrt(ratio))
    x = (excess + np.sqrt(np.maximum(excess**2 - 4 * ratio, 0))) / 2
    sure = (top * unit * (x**2 - ratio) / (x + ratio)) @ top.T
    own = np.maximum(1 - sure.diagonal(), _LEAST_EIGENVALUE)
    rest, noise, weight = r - common, np.outer(own, own) / n, (n - 1) * (r != 0)
    signal = max((weight * (rest**2 - noise)).sum() / max(weight.sum(), 1), 0.0)
    shrunk = sure + rest * signal / (signal + noise)
    np.fill_diagonal(shrunk, 0.0)
    return np.asarray(shrunk)


def _of_normals(r: Floats, cuts: Floats, shares: Floats) -> Floats:
    """The polychoric correlations ρ at which levels, numbered 0, 1, …, correlate by `r`.

    By Mehler's formula, r = Σₖ aₖ bₖ ρᵏ, with aₖ = Σ φ(cut) Heₖ₋₁(cut) / √k! over an item's cuts,
    divided by its standard deviation.
    """
    level, cuts = np.arange(shares.shape[1]), cuts.clip(-9, 9)
    std = np.sqrt(shares @ level**2 - (shares @ level) ** 2)
    hermite = np.polynomial.hermite_e.hermevander(cuts, _HERMITE_TERMS - 1)
    terms = (hermite * _density(cuts)[..., None]).sum(axis=1) / std[:, None]
    terms /= np.sqrt(np.arange(1, _HERMITE_TERMS + 1).cumprod())
    products = [np.outer(term, term) for term in terms.T[::-1]]
    rho, step = np.zeros(r.shape), _MOST_CORRELATION
    for _ in range(_HALVINGS):
        implied, step = np.zeros(r.shape), step / 2
        for product in products:
            implied += product
            implied *= rho
        rho += step * np.sign(r - implied)
    return rho


def _positive_definite(rho: Floats) -> Floats:
    values, vectors = np.linalg.eigh(rho + np.eye(len(rho)))
    # Noise that pushes an eigenvalue this far below 0 leaves none so small to be trusted.
    matrix = (vectors * np.maximum(values, _LEAST_EIGENVALUE - min(values[0], 0))) @ vectors.T
    std = np.sqrt(matrix.diagonal())
    return np.asarray(matrix / std / std[:, None])
