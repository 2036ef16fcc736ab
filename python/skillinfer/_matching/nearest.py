"""The candidates that each entity of a batch is nearest to."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from skillinfer._matching.batch import Batch
from skillinfer._matching.candidates import BLOCK_CELLS, Candidates
from skillinfer._matching.distance import TIE, Distance, Errors, intervals, race
from skillinfer._present.rounding import percent
from skillinfer._present.words import listed
from skillinfer._support.arrays import Bools, Floats, Ints
from skillinfer._support.checks import check_count
from skillinfer._support.errors import warn
from skillinfer._support.progress import progress_bar
from skillinfer._table.limits import check_cells
from skillinfer.methods.kalman import warn_of_wide_sums
from skillinfer.methods.prediction import joint_of

#: Candidates are told apart if the first so many, or the first quarter, hold the nearest with a
#: chance that is this share of the way from a blind guess's to 1.
_LEADERS, _TOLD_APART = 10, 0.25

#: With every candidate's expected d², to rounding and less a constant.
_Sized: TypeAlias = tuple[Distance, Floats]


def nearest(
    batch: Batch, k: int, among: Iterable[Any] | pd.DataFrame | None, progress: bool
) -> pd.DataFrame:
    """See `Predictions.nearest`."""
    k, data, prediction = check_count(k, "k"), batch.data, batch.prediction
    candidates, count = Candidates.of(batch, among), len(batch.entities)
    k, leaders = min(k, len(candidates.labels)), min(_LEADERS, (len(candidates.labels) + 3) // 4)
    check_cells(count, k)
    data.warn_if_scales_differ()
    warn_of_wide_sums(prediction, np.ones((1, len(candidates.features))), len(data.values))
    errors = Errors(candidates) if prediction.has_covariance else None
    # Of an entity of the table, as it would be measured, about the table's mean.
    usual = (data.columns.std**2 + batch.noise**2)[candidates.features] / candidates.scale**2

    matches, is_far = np.empty((count, k), np.int64), np.empty((count, k), bool)
    numbers, held = np.full((4, count, k), np.nan), np.full(count, np.nan)
    with progress_bar("Matching", count, show=progress) as tick:
        for row, ((distance, rough), whole) in enumerate(_distances(batch, candidates)):
            order = _ordered(distance, rough, candidates, max(k, leaders))
            matches[row], apart = order[:k], distance.apart(candidates, order[:k])
            numbers[0, row] = np.sqrt(apart + distance.spread)
            is_far[row] = _are_far(distance, candidates, order[:k], usual)
            if errors is not None:
                draws = errors.of(joint_of(prediction, row))
                numbers[1:3, row] = intervals(distance, draws, candidates, order[:k], batch.level)
                chances = _chances_of_nearest(order[: max(k, leaders)], whole, draws, candidates)
                numbers[3, row], held[row] = chances[:k], chances[:leaders].sum()
            tick(1)
    _warn_of_doubts(batch, is_far[:, 0], held, leaders, leaders / len(candidates.labels))
    columns = ("distance", "ci_lower", "ci_upper", "p_nearest")
    return pd.DataFrame(
        {
            "entity": batch.entities.to_flat_index().repeat(k),
            "rank": np.tile(np.arange(1, k + 1), count),
            "match": candidates.labels.take(matches.ravel()),
            **dict(zip(columns, numbers.reshape(4, count * k), strict=True)),
            "far": is_far.ravel(),
        }
    )


def _distances(batch: Batch, candidates: Candidates) -> Iterator[tuple[_Sized, _Sized]]:
    """For each entity, the distance that is shown, and that of its whole profile alone."""
    features, prediction = candidates.features, batch.prediction
    signal, noise = batch.data.columns.std[features] ** 2, batch.noise[features] ** 2
    reliability = np.divide(signal, signal + noise, out=np.ones(len(noise)), where=noise > 0)
    squares = candidates.values**2
    if candidates.variances is not None:
        squares += candidates.variances
    step = max(1, BLOCK_CELLS // max(len(squares), len(batch.noise)))
    for start in range(0, len(batch.entities), step):
        rows = slice(start, start + step)
        means = candidates.pooled(batch.data.bounds.clip(prediction.mean[rows]))
        variances = np.zeros_like(means)
        if prediction.has_spread:
            variances = (prediction.std[rows][:, features] / candidates.scale) ** 2
        if (is_lacking := ~np.isfinite(means + variances).all(axis=0)).any():
            names = listed(batch.data.features.at(features[is_lacking]))
            raise ValueError(f"the method predicts no number for {names}, so nothing is nearest")
        cases = zip(means, variances, candidates.pooled(batch.observed[rows]), strict=True)
        block = [Distance.of(*case, trust) for case in cases for trust in (reliability, 0.0)]
        weights = np.array([each.weights for each in block])
        rough = weights @ squares.T
        rough -= (2 * weights * [each.centre for each in block]) @ candidates.values.T
        sized = list(zip(block, rough, strict=True))
        yield from zip(sized[::2], sized[1::2], strict=True)


def _are_far(distance: Distance, candidates: Candidates, rows: Ints, usual: Floats) -> Bools:
    """On a candidate's real cells alone: what was inferred for it is no ground to reject it."""
    excess = (candidates.values[rows] - distance.centre) ** 2 - usual
    excess = excess * distance.weights + distance.floors
    if candidates.variances is not None:
        excess[candidates.variances[rows] > 0] = 0.0
    return np.asarray(excess.sum(axis=1) > 0)


def _chances_of_nearest(
    leaders: Ints, whole: _Sized, draws: Floats, candidates: Candidates
) -> Floats:
    """That each of these would come first once everything had been measured.

    The distance that is shown cannot tell, since it rests on the answers however few they are.
    """
    distance, rough = whole
    rough[leaders] = -np.inf
    order = np.concatenate([leaders, np.argsort(rough)[len(leaders) :]])
    return race(distance, draws, candidates, order, len(leaders))


def _ordered(distance: Distance, rough: Floats, candidates: Candidates, k: int) -> Ints:
    """Nearest first. The first k are settled exactly, with ties in the candidates' order."""
    order = np.argsort(rough)
    last = rough[order[k - 1]]
    slack = TIE * (abs(last) + distance.weights @ distance.centre**2)
    close = np.flatnonzero(rough <= last + slack)
    order[: len(close)] = close[np.argsort(distance.apart(candidates, close), kind="stable")]
    return order


def _warn_of_doubts(batch: Batch, is_far: Bools, held: Floats, leaders: int, blind: float) -> None:
    def whom(mask: Bools) -> str:
        return "this entity" if len(mask) == 1 else listed(batch.entities[mask].tolist(), 3)

    if is_far.any():
        warn(
            f"No candidate is near {whom(is_far)}: even the first is further away than the "
            "table's entities are from their mean."
        )
    if (is_blank := np.asarray(np.isnan(batch.observed).all(axis=1))).any():
        warn(f"No value is given for {whom(is_blank)}, so the order rests on the prior alone.")
    if (is_open := (held < blind + _TOLD_APART * (1 - blind)) & ~is_blank).any():
        first = "the first" if leaders == 1 else f"among the first {leaders}"
        most = percent(max(held[is_open].max(), 0.0005))  # draws cannot show a chance of 0
        chance = most if is_open.sum() == 1 else f"at most {most}"
        warn(
            f"The values given for {whom(is_open)} are too few to tell the candidates apart: the "
            f"chance is {chance} that the nearest, were every feature measured, is {first} here."
        )
