"""Intervals for a rate, for a mean of rows that come in clusters, and for a new error."""

from __future__ import annotations

import math
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skillinfer._support.arrays import Floats
from skillinfer._support.checks import check_share
from skillinfer._support.errors import warn
from skillinfer.evaluation.noise import as_scores

__all__ = ["conformal_bound"]


Codes = NDArray[np.integer[Any]]
Bounds = tuple[float, float]

_MOST_STRETCH = 2.0


def wilson(rate: ArrayLike, n: ArrayLike, level: float) -> tuple[Floats, Floats]:
    """Wilson's score interval, which keeps its width at a rate of 0 or 1."""
    p = np.asarray(rate, dtype=np.float64)
    pull = NormalDist().inv_cdf((1 - level) / 2) ** 2 / np.asarray(n, dtype=np.float64)
    centre = (p + pull / 2) / (1 + pull)
    half = np.sqrt(pull * p * (1 - p) + pull**2 / 4) / (1 + pull)
    return np.where(p == 0, 0.0, centre - half), np.where(p == 1, 1.0, centre + half)


def slice_means(
    values: Floats, slices: Codes, clusters: Codes, *, rate: bool, level: float
) -> tuple[Floats, Floats, Floats, Codes]:
    """Each slice's mean of non-negative values, its two bounds, and its number of clusters.

    `slices` numbers the slices from 0 without gaps. With G clusters, N rows and residuals e,
    the variance of a mean is G / (G − 1) · Σ_g (Σ_{i in g} e_i)² / N². Where every row is its
    own cluster, that gives the usual t interval, or Wilson's for a rate.
    """
    from scipy.special import stdtrit

    rows = np.bincount(slices)
    mean = np.bincount(slices, values) / rows
    width = int(clusters.max()) + 1
    cells, cell_of_row = np.unique(slices.astype(np.int64) * width + clusters, return_inverse=True)
    units = np.bincount(cells // width)
    squares = np.bincount(cells // width, np.bincount(cell_of_row, values - mean[slices]) ** 2)
    with np.errstate(divide="ignore", invalid="ignore"):
        variance = np.where(units > 1, units / (units - 1) * squares / rows**2, np.nan)
        if rate:
            # As many independent rows as would give this variance.
            effective = np.where(variance > 0, mean * (1 - mean) / variance, units)
            return mean, *wilson(mean, np.clip(effective, units, rows), level), units
        half = stdtrit(np.maximum(units - 1, 1), (1 + level) / 2) * np.sqrt(variance)
    return mean, np.maximum(mean - half, 0.0), mean + half, units


def rate_interval(hits: Floats, clusters: Codes, level: float) -> Bounds:
    """Wilson's interval for the mean of values between 0 and 1."""
    _, lower, upper, _ = slice_means(
        hits, np.zeros_like(clusters), clusters, rate=True, level=level
    )
    return float(lower[0]), float(upper[0])


def loss_interval(losses: Floats, clusters: Codes, level: float) -> Bounds:
    """An interval for the mean of non-negative losses; NaN where they do not vary.

    It is Student's for the log of the mean. A sample that has missed the rare large losses has
    both a low mean and a low spread, which no resampling of it can show. So, as in Fay and Feuer's
    interval for a rate, the upper bound counts one cluster more: the worst one, with its loss
    stretched by the clusters' coefficient of variation, kept between 1 and 2.
    """
    from scipy.special import stdtrit

    clusters = np.unique(clusters, return_inverse=True)[1]
    totals, sizes = (np.bincount(clusters, each).astype(np.float64) for each in (losses, None))
    if len(totals) < 2 or not totals.any():
        return math.nan, math.nan
    mean, error = _mean_and_relative_error(totals, sizes)
    if error <= 1e-13:
        return math.nan, math.nan
    worst = np.argmax(totals - mean * sizes)
    stretch = min(max(error * math.sqrt(len(totals)), 1.0), _MOST_STRETCH)
    raised, raised_error = _mean_and_relative_error(
        np.append(totals, stretch * totals[worst]), np.append(sizes, sizes[worst])
    )
    t = float(stdtrit(len(totals) - 1, (1 + level) / 2))
    return mean * math.exp(-t * error), raised * math.exp(t * raised_error)


def _mean_and_relative_error(totals: Floats, sizes: Floats) -> tuple[float, float]:
    residuals = totals / totals.sum() - sizes / sizes.sum()
    variance = len(totals) / (len(totals) - 1) * float(residuals @ residuals)
    return float(totals.sum() / sizes.sum()), math.sqrt(variance)


def loss_ratio_interval(above: Floats, below: Floats, clusters: Codes, level: float) -> Bounds:
    """An interval for the ratio of two mean losses on the same rows.

    The two means' distances to their bounds, on the log scale, add as correlated standard errors
    do (Zou and Donner's method of variance estimates recovery).
    """
    bounds = np.array([loss_interval(side, clusters, level) for side in (above, below)])
    if np.isnan(bounds[0]).any():
        return math.nan, math.nan
    means = np.array([above.mean(), below.mean()])
    (a_down, a_up), (b_down, b_up) = np.nan_to_num(np.abs(np.log(bounds / means[:, None])))
    a, b = (np.bincount(clusters, side / side.mean() - 1) for side in (above, below))
    correlation = a @ b / math.sqrt((a @ a) * (b @ b)) if b_up else 0.0
    down, up = (
        math.sqrt(max(x * x + y * y - 2 * correlation * x * y, 0.0))
        for x, y in ((a_down, b_up), (a_up, b_down))
    )
    ratio = float(means[0] / means[1])
    return ratio * math.exp(-down), ratio * math.exp(up)


def conformal_bound(residuals: ArrayLike, *, level: float = 0.9) -> float:
    """The size that a new row's error stays within, with probability `level` or more.

    It is the ⌈(n + 1) · level⌉-th smallest absolute residual of n rows that the model was not
    fitted on. With too few rows for that rank, it is infinite, and a warning says so.
    """
    check_share(level, "level")
    sizes = np.sort(np.abs(as_scores(residuals, "residuals")))
    if np.isnan(sizes).any():
        raise ValueError(f"{np.isnan(sizes).sum()} of the residuals are NaN")
    rank = max(1, math.ceil(round((len(sizes) + 1) * level, 9)))
    if rank > len(sizes):
        warn(
            f"no finite conformal bound exists at {100 * level:g}% from {len(sizes)} residuals: "
            f"it takes at least {math.ceil(round(level / (1 - level), 9))}"
        )
        return math.inf
    return float(sizes[rank - 1])
