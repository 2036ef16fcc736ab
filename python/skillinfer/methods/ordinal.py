"""Draws that keep a feature's frequencies and covariances, as rounding and cutting cannot."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from skillinfer._support.arrays import Floats, Ints

__all__: list[str] = []


_MOST_CLASSES = 32
_FEWEST_CLASSES = 5
_CELLS_A_CLASS = 4
#: A bound this many standard deviations from the mean cuts off little.
_CLEAR = 2.0
#: The scores are tallied on this many knots, so that the fit does not grow with the table.
_KNOTS = 64
#: The prior on the frequencies, in rows, which gives a level that no row has a chance.
_PRIOR_ROWS = 0.5
#: The precision of the prior on the standardised slope. It matters if a score separates levels.
_SLOPE_PRECISION = 0.25
_MOST_STEPS = 50


@dataclass(frozen=True, eq=False)
class Classes:
    """A feature's real cells, in ordered classes: its levels, or else its quantiles."""

    #: Each class's level, or its mean.
    centres: Floats
    #: Each real cell's class.
    places: Ints
    #: The real cells, if a class has several values.
    donors: Floats | None = None

    def draw(
        self, known: Floats, weights: Floats, scores: Floats, slope: float, rng: np.random.Generator
    ) -> Floats:
        """A value for each score, from the adjacent-category logit p ∝ exp(a + b centre score).

        The real cells have the scores `known`. At the maximum of their weighted likelihood, draws
        have their frequencies and their covariance with the score. `slope` is a guess at b.
        """
        size = len(self.centres)
        frequencies = np.full(size, _PRIOR_ROWS / size) + np.bincount(self.places, weights, size)
        values, unit = _standardised(self.centres, self.centres, frequencies)
        centred, spread = _standardised(known, known, weights)
        cells = self.places, centred, weights
        fit = _fitted(values, frequencies, cells, slope * unit * spread)
        below = _shares(*fit, values, _standardised(scores, known, weights)[0]).cumsum(axis=0)
        chosen = (below[:-1] < rng.random(len(scores))).sum(axis=0)
        if self.donors is None:
            return np.asarray(self.centres[chosen])
        order, counts = np.argsort(self.places, kind="stable"), np.bincount(self.places)
        firsts = counts.cumsum() - counts
        return np.asarray(self.donors[order[firsts[chosen] + rng.integers(counts[chosen])]])


def classes_of(column: Floats, levels: Floats, bounds: tuple[float, float]) -> Classes | None:
    """None where a Gaussian serves: few of its draws would have to be cut or rounded far."""
    cells = column[~np.isnan(column)]
    if 0 < len(levels) <= _MOST_CLASSES:
        return Classes(levels, np.searchsorted(levels, cells))
    mean, count = cells.mean(), min(len(cells) // _CELLS_A_CLASS, _MOST_CLASSES)
    if count < _FEWEST_CLASSES or min(mean - bounds[0], bounds[1] - mean) > _CLEAR * cells.std():
        return None
    # By the middle rank, so that equal cells share a class, and a heap on a bound has its own.
    ordered = np.sort(cells)
    ranks = np.searchsorted(ordered, cells, "left") + np.searchsorted(ordered, cells, "right")
    places = np.unique(ranks * count // (2 * len(cells)), return_inverse=True)[1]
    return Classes(np.bincount(places, cells) / np.bincount(places), places, cells)


def _standardised(values: Floats, like: Floats, weights: Floats) -> tuple[Floats, float]:
    mean = np.average(like, weights=weights)
    std = float(np.sqrt(np.average((like - mean) ** 2, weights=weights)))
    varies = std > 1e-12 * abs(mean)
    return ((values - mean) / std, std) if varies else (np.zeros_like(values), 0.0)


def _shares(intercepts: Floats, slope: float, values: Floats, scores: Floats) -> Floats:
    """Levels × scores."""
    logits = intercepts[:, None] + slope * values[:, None] * scores
    shares = np.exp(logits - logits.max(axis=0))
    return np.asarray(shares / shares.sum(axis=0))


def _fitted(
    values: Floats, frequencies: Floats, known: tuple[Ints, Floats, Floats], start: float
) -> tuple[Floats, float]:
    """Newton's method, with steps halved until the log posterior rises."""
    places, scores, weights = known
    size = len(values)
    knots = np.linspace(min(scores.min(), -1), max(scores.max(), 1), _KNOTS)
    # Each row is shared between the two knots beside it, which keeps its score on average.
    position = (scores - knots[0]) / (knots[1] - knots[0])
    left = np.minimum(position.astype(np.int64), _KNOTS - 2)
    upper = weights * (position - left)
    rows = np.bincount(left, weights - upper, _KNOTS) + np.bincount(left + 1, upper, _KNOTS)
    rows *= frequencies.sum() / rows.sum()  # the prior's rows are like any others
    totals = np.append(frequencies, (weights * values[places] * scores).sum())
    products = values[:, None] * knots

    def log_posterior(at: Floats) -> float:
        normaliser = np.logaddexp.reduce(at[:-1, None] + at[-1] * products, axis=0)
        return float(at @ totals - rows @ normaliser - _SLOPE_PRECISION * (at[-1] - start) ** 2 / 2)

    at = np.append(np.log(frequencies) - start * values**2 / 2, start)
    height = log_posterior(at)
    for _ in range(_MOST_STEPS):
        shares = _shares(at[:-1], at[-1], values, knots)
        counts, deviations = shares * rows, products - (shares * products).sum(axis=0)
        gradient = totals - np.append(counts.sum(axis=1), (counts * products).sum())
        gradient[-1] -= _SLOPE_PRECISION * (at[-1] - start)
        curvature = np.empty((size + 1, size + 1))
        curvature[:-1, :-1] = np.diag(counts.sum(axis=1)) - counts @ shares.T
        curvature[-1, :-1] = curvature[:-1, -1] = (counts * deviations).sum(axis=1)
        curvature[-1, -1] = (counts * deviations**2).sum() + _SLOPE_PRECISION
        # The ridge settles the shift that all intercepts share, which changes nothing.
        step = np.linalg.solve(curvature + 1e-6 * np.eye(size + 1), gradient)
        if gradient @ step < 1e-4:
            break
        step /= max(1.0, np.abs(step).max() / 10)
        while (reached := log_posterior(at + step)) < height and np.abs(step).max() > 1e-9:
            step /= 2
        at, height = at + step, reached
    return at[:-1], float(at[-1])


def on_levels(values: Floats, levels: Floats, rng: np.random.Generator) -> Floats:
    """One of the two levels beside each value, with the chances that keep its mean."""
    position = np.interp(values, levels, np.arange(len(levels)))
    places = np.floor(position + rng.random(len(values))).astype(np.int64)
    return levels[np.minimum(places, len(levels) - 1)]
