"""One entity's squared distances to the candidates: their expectations, and draws of them.

With x the true profile, y the answers and c a candidate,

    d² = a Σⱼ (xⱼ − cⱼ)² + Σⱼ bⱼ (yⱼ − cⱼ)²,

where the weights add up to 1. The first sum alone would favour bland candidates: an inferred
profile is smooth, and whatever is peculiar to a candidate would count against it, though nothing
is known of the entity there.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from skillinfer._matching.candidates import BLOCK_CELLS, Candidates
from skillinfer._support.arrays import Floats, Ints
from skillinfer._support.threads import interruptibly
from skillinfer.methods.covariance import Covariance, LowRank
from skillinfer.methods.prediction import correlation_of

#: What exact answers weigh together, against 1 for the whole profile.
_ANSWERS_WEIGHT = 3.0
_DRAWS, _FEWEST_DRAWS, _MOST_DRAWN_CELLS = 1000, 100, 10_000_000
#: Of Student's t. Some entities are odder than others throughout, which a Gaussian denies.
_DEGREES_OF_FREEDOM = 5
_FIRST_RIVALS = 128
#: Squared distances that differ by less than this share of their terms are tied.
TIE = 1e-11


@dataclass(frozen=True, eq=False)
class Distance:
    """Σ weights (centre − c)² + Σ `floors` + `spread` is the expected d² of a whole candidate c."""

    #: a, above.
    each: float
    #: a + b.
    weights: Floats
    mean: Floats
    #: The weighted mean of `mean` and the answers.
    centre: Floats
    #: What each answer's departure from `mean` adds to every candidate.
    floors: Floats
    #: What the entity's own variance adds.
    spread: float

    @classmethod
    def of(
        cls, mean: Floats, variance: Floats, answers: Floats, reliability: Floats | float
    ) -> Distance:
        is_given = ~np.isnan(answers)
        shares = _ANSWERS_WEIGHT * reliability * is_given / max(1, int(is_given.sum()))
        total = 1 + shares.sum()
        a, b = 1 / (len(mean) * total), shares / total
        departure = np.where(is_given, answers - mean, 0.0)
        centre, floors = mean + b / (a + b) * departure, a * b / (a + b) * departure**2
        return cls(a, a + b, mean, centre, floors, a * float(variance.sum()))

    def apart(self, candidates: Candidates, rows: Ints) -> Floats:
        """The expected d², less `spread`. Equal rows get equal numbers, which BLAS may not give."""
        squares = (candidates.values[rows] - self.centre) ** 2
        if candidates.variances is not None:
            squares += candidates.variances[rows]
        return np.asarray((squares * self.weights).sum(axis=1) + self.floors.sum())


class Errors:
    """Draws of truth − mean. Every entity gets the same ones, so a batch changes no result."""

    def __init__(self, candidates: Candidates) -> None:
        self._features, self._scale = candidates.features, candidates.scale
        width, rng = len(self._features), np.random.default_rng(0)
        count = int(np.clip(_MOST_DRAWN_CELLS // width, _FEWEST_DRAWS, _DRAWS))
        self._normals = rng.standard_normal((count, width))
        stretch = 1 / rng.chisquare(_DEGREES_OF_FREEDOM, (count, 1))
        self._stretch = np.sqrt(stretch / stretch.mean())

    def of(self, covariance: Covariance) -> Floats:
        """Draws × compared features, in pooled units."""
        if isinstance(covariance, LowRank):
            part, rng = covariance.among(self._features), np.random.default_rng(1)
            draws = rng.standard_normal((len(self._normals), part.factor.shape[1])) @ part.factor.T
            draws += self._normals * np.sqrt(np.maximum(part.specific, 0))
        else:
            matrix = covariance[np.ix_(self._features, self._features)]
            draws = self._normals @ interruptibly(lambda: _root(matrix), len(matrix)).T
        draws *= self._stretch
        draws /= self._scale
        return np.asarray(draws)


def _root(covariance: Floats) -> Floats:
    correlation, std = correlation_of(covariance), np.sqrt(np.maximum(covariance.diagonal(), 0))
    try:
        root = np.linalg.cholesky(correlation + 1e-9 * np.eye(len(std)))
    except np.linalg.LinAlgError:
        values, vectors = np.linalg.eigh(correlation)
        root = vectors * np.sqrt(np.maximum(values, 0))
    return np.asarray(root * std[:, None])


class _Squares:
    """Draws of d²: candidates × draws."""

    def __init__(self, distance: Distance, errors: Floats, candidates: Candidates) -> None:
        self._distance, self._errors, self._candidates = distance, errors, candidates
        self._rng = np.random.default_rng(2)
        #: The part that the entity's own error adds, whatever the candidate.
        self.own = distance.each * np.einsum("ij,ij->i", errors, errors)
        #: How many candidates to draw at once.
        self.most = max(1, BLOCK_CELLS // max(errors.shape))

    def __call__(self, rows: Ints, draws: Ints | slice = slice(None)) -> Floats:
        distance, candidates = self._distance, self._candidates
        values = candidates.values[rows]
        squares = (2 * distance.each * (distance.mean - values)) @ self._errors[draws].T
        squares += distance.apart(candidates, rows)[:, None]
        squares += self.own[draws]
        if candidates.variances is not None:
            # Σ w (gap + hole's error)² over independent holes, as a gamma with its two moments.
            holes, gaps = candidates.variances[rows], (values - distance.centre) ** 2
            mean = ((holes > 0) * (gaps + holes)) @ distance.weights
            variance = (holes * (4 * gaps + 2 * holes)) @ distance.weights**2
            shape = np.divide(mean**2, variance, out=np.ones(len(mean)), where=variance > 0)[
                :, None
            ]
            squares += mean[:, None] * (self._rng.standard_gamma(shape, squares.shape) / shape - 1)
        return np.asarray(squares)


def intervals(
    distance: Distance, errors: Floats, candidates: Candidates, rows: Ints, level: float
) -> Floats:
    """The ends of d's interval: 2 × `rows`."""
    drawn, tails = _Squares(distance, errors, candidates), [(1 - level) / 2, (1 + level) / 2]
    blocks = np.split(rows, range(drawn.most, len(rows), drawn.most))
    ends = np.hstack([np.quantile(drawn(block), tails, axis=1) for block in blocks])
    return np.asarray(np.sqrt(np.maximum(ends, 0)))


def race(distance: Distance, errors: Floats, candidates: Candidates, order: Ints, k: int) -> Floats:
    """For the first k of `order`, the chance of having the least d.

    Rivals are met in blocks, the likeliest first, until a block wins no draw from those k.
    """
    drawn, best = _Squares(distance, errors, candidates), np.full(len(errors), np.inf)
    most, own = drawn.most, drawn.own
    slack = TIE * (distance.weights @ distance.centre**2 + distance.floors.sum() + own)
    winners: list[tuple[Ints, Ints, Floats]] = []
    for start in range(0, k, most):
        squares = drawn(order[start : min(k, start + most)])
        best = np.minimum(best, squares.min(axis=0))
        places, draws = np.nonzero(squares <= best + slack + TIE * np.abs(best))
        winners.append((start + places, draws, squares[places, draws]))
    slack += TIE * np.abs(best)
    places, draws, squares = map(np.concatenate, zip(*winners, strict=True))
    is_best = squares <= (best + slack)[draws]
    places, draws = places[is_best], draws[is_best]

    sharers = np.bincount(draws, minlength=len(errors)).astype(np.float64)
    held, start, size = np.arange(len(errors)), k, min(_FIRST_RIVALS, most)
    while start < len(order) and len(held):
        leads = drawn(order[start : start + size], held) - best[held]
        ties = np.count_nonzero(leads <= slack[held], axis=0)
        if not ties.any():
            break
        is_lost = leads.min(axis=0) < -slack[held]
        sharers[held] += np.where(is_lost, np.inf, ties)
        held, start, size = held[~is_lost], start + size, min(2 * size, most)
    return np.bincount(places, 1 / sharers[draws], minlength=k) / len(errors)
