"""Attributes that look derived from the scores: a total, a mean, a rank, a copy or a tier."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._support.arrays import Floats, Ints

_MOST_ROWS, _FEWEST_ROWS = 500, 12
_MOST_FEATURES_TRIED = 100
_MOST_TIERS = 10
_FOLDS = 5
# As shares of the mean eigenvalue.
_RIDGES = np.array([1e-8, 1e-3, 1e-2, 1e-1, 1.0])
# How nearly an attribute must follow a score. Two classes are told apart far more easily.
_AGREEMENT, _AGREEMENT_OF_TWO = 0.97, 0.995
# Standard errors beyond what the best of all the scores tried reaches by chance.
_BEYOND_CHANCE = 3.0


def derived_notes(rows: Floats, attributes: pd.DataFrame) -> list[str]:
    """A sentence for each attribute that is nearly a monotone function of some score of the rows.

    The scores tried are single features, a row's mean and total, and the held-out predictions of a
    ridge regression, which on a short table cannot fit what it has not seen.
    """
    notes = []
    for name, column in attributes.items():
        usable = np.flatnonzero(column.notna().to_numpy())
        chosen = np.random.default_rng(0).permutation(usable)[:_MOST_ROWS]
        if len(chosen) >= _FEWEST_ROWS and (what := _followed(rows[chosen], column.iloc[chosen])):
            notes.append(
                f"The attribute {name!r} looks derived from the scores: it follows {what} almost "
                "exactly. If so, it gives the hidden values away, and results will be better than "
                "for an entity that has not been measured. Use it only if it is known beforehand."
            )
    return notes


def _followed(rows: Floats, column: pd.Series[Any]) -> str | None:
    is_ordered = column.dtype.kind in "iufM"
    codes = pd.factorize(column if is_ordered else column.astype(str), sort=True)[0]
    n_levels = int(codes.max()) + 1
    varies = np.fmax.reduce(rows, axis=0) > np.fmin.reduce(rows, axis=0)
    if n_levels < 2 or not varies.any() or (not is_ordered and n_levels > _MOST_TIERS):
        return None
    rows = rows[:, varies]
    z = (rows - np.nanmean(rows, axis=0)) / np.nanstd(rows, axis=0)
    level, total = _row_means(z), np.nansum(rows, axis=1)
    filled = np.where(np.isnan(z), np.nan_to_num(level)[:, None], z)
    if not is_ordered:
        codes = _in_order_of(np.nan_to_num(level), codes)
    ranks = _ranks(codes)
    closest = np.argsort(-np.abs((ranks - ranks.mean()) @ np.nan_to_num(z)))[:_MOST_FEATURES_TRIED]
    targets = [ranks, column.to_numpy(np.float64)] if column.dtype.kind in "iuf" else [ranks]
    # Equal values stay in one fold, or siblings would give a size or a date away.
    units = codes if n_levels > _MOST_TIERS else np.arange(len(codes))
    tried = {
        "a row's mean or total": np.column_stack([_row_means(rows), total, level]),
        "one of the features": rows[:, closest],
        "a weighted sum of the features": _held_out(filled, np.column_stack(targets), units),
    }
    # Categories are tried in whichever of their n! orders suits the score.
    n_orders = 1 if is_ordered else math.factorial(n_levels) // 2
    by_chance = math.sqrt(2 * math.log(n_orders * (rows.shape[1] + 3 + 2 * len(_RIDGES))))
    needed = _AGREEMENT_OF_TWO if n_levels == 2 else _AGREEMENT
    for what, scores in tried.items():
        for score in scores.T:
            known = ~np.isnan(score)
            # A feature that few rows have may follow anything.
            if known.sum() < max(_FEWEST_ROWS, len(known) / 10):
                continue
            order = codes[known] if is_ordered else _in_order_of(score[known], codes[known])
            agreement, evidence = _agreement(score[known], order)
            if agreement >= needed and evidence > by_chance + _BEYOND_CHANCE:
                return what
    return None


def _row_means(values: Floats) -> Floats:
    counts = np.count_nonzero(~np.isnan(values), axis=1)
    return np.asarray(np.nansum(values, axis=1) / np.where(counts, counts, np.nan))


def _ranks(values: Floats | Ints) -> Floats:
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - (counts - 1) / 2)[which])


def _in_order_of(score: Floats, codes: Ints) -> Ints:
    """The categories, numbered by their mean score."""
    means = np.bincount(codes, score) / np.maximum(np.bincount(codes), 1)
    return np.asarray(np.argsort(np.argsort(means))[codes])


def _agreement(score: Floats, codes: Ints) -> tuple[float, float]:
    """|cov(x, y)| / var(y) on ranks, and Spearman's correlation in standard errors (Fisher's z).

    The first is 1 just if y is a monotone function of x, however many ties y has.
    """
    x, y = (_ranks(values) - (len(score) + 1) / 2 for values in (score, codes))
    if not (x.any() and y.any()):
        return 0.0, 0.0
    shared, spread = abs(float(x @ y)), float(y @ y)
    rho = min(shared / math.sqrt(float(x @ x) * spread), 1 - 1e-12)
    return shared / spread, math.atanh(rho) * math.sqrt(len(x) - 3)


def _held_out(features: Floats, targets: Floats, units: Ints) -> Floats:
    """Each row's prediction from the other folds, for each target and ridge."""
    if features.shape[1] > len(features):  # the same inner products, in fewer columns
        values, vectors = np.linalg.eigh(features @ features.T)
        features = vectors * np.sqrt(np.maximum(values, 0))
    predictions = np.empty((len(targets), len(_RIDGES), targets.shape[1]))
    for fold in range(_FOLDS):
        held = units % _FOLDS == fold
        centre, mean = features[~held].mean(axis=0), targets[~held].mean(axis=0)
        known = features[~held] - centre
        values, vectors = np.linalg.eigh(known.T @ known)
        moments = vectors.T @ (known.T @ (targets[~held] - mean))
        new = (features[held] - centre) @ vectors
        for index, ridge in enumerate(_RIDGES * max(values.mean(), 1e-12)):
            predictions[held, index] = mean + new @ (moments / (values + ridge)[:, None])
    return predictions.reshape(len(targets), -1)
