"""Draws on a feature's levels that keep its frequencies and its covariances, as rounding cannot."""

from __future__ import annotations

import numpy as np

from skillinfer._support.arrays import Floats, Ints

__all__: list[str] = []


#: The scores are tallied on this many knots, so that the fit does not grow with the table.
_KNOTS = 48
#: The prior on the frequencies, in rows, which gives a level that no row has a chance.
_PRIOR_ROWS = 0.5
#: The precision of the prior on the standardised slope. It matters if a score separates levels.
_SLOPE_PRECISION = 0.25
_MOST_STEPS = 50


def draw_levels(
    levels: Floats,
    known: tuple[Ints, Floats, Floats],
    scores: Floats,
    slope: float,
    rng: np.random.Generator,
) -> Floats:
    """A level for each score, from the adjacent-category logit p(level) ∝ exp(a + b level score).

    `known` has each real cell's place among the levels, its score and its weight. At the maximum
    of their likelihood, draws have the cells' frequencies and their covariance with the score.
    `slope` is where b starts.
    """
    places, known_scores, weights = known
    frequencies = np.bincount(places, weights, len(levels)) + _PRIOR_ROWS / len(levels)
    values, unit = _standardised(levels, levels, frequencies)
    centred, spread = _standardised(known_scores, known_scores, weights)
    intercepts, slope = _fitted(
        values, frequencies, (places, centred, weights), slope * unit * spread
    )
    new = _standardised(scores, known_scores, weights)[0]
    below = _shares(intercepts, slope, values, new).cumsum(axis=0)
    return levels[(below[:-1] < rng.random(len(scores))).sum(axis=0)]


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
