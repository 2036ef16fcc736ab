"""Intervals and verdicts from one split, by resampling its rows or groups."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from skillinfer._support.arrays import Floats
from skillinfer._support.checks import check_share
from skillinfer.evaluation._columns import (
    as_series,
    check_classes,
    group_codes,
    per_row,
    values_for,
)
from skillinfer.evaluation._resolving import resolve_scoring
from skillinfer.evaluation.confusion import classes_of
from skillinfer.evaluation.intervals import Codes
from skillinfer.evaluation.scoring import Metric, Outputs, ScoreOfRows
from skillinfer.evaluation.verdicts import FEWEST_EQUAL_GAPS, Gap, held_across_seeds

__all__ = ["compare_predictions"]


DRAWS, _DRAWS_WHEN_SLOW, _MANY_ROWS = 2000, 400, 20_000


@dataclass(frozen=True)
class Resampled:
    """A model's score under each seed, and its mean over seeds on each resample."""

    by_seed: Floats
    draws: Floats
    units: int
    ci_lower: float
    ci_upper: float


def resample(
    truth: NDArray[Any],
    models: Sequence[Sequence[Outputs]],
    *,
    metric: Metric,
    clusters: Codes,
    seed: int,
    level: float,
    most_draws: int = DRAWS,
) -> list[Resampled]:
    """Score every model, given as its outputs under each seed, on the same resampled groups."""
    clusters = pd.factorize(clusters)[0]
    units, rows = int(clusters.max()) + 1, np.arange(len(truth))
    scorers = [[metric.bind(truth, outputs) for outputs in seeds] for seeds in models]
    by_seed = [np.array([score(rows) for score in seeds]) for seeds in scorers]
    if not np.isfinite(np.concatenate(by_seed)).all():
        raise ValueError(f"{metric.name} is undefined on these {len(rows)} rows")
    quick = metric.built_in and len(rows) <= _MANY_ROWS
    draws = np.empty((len(models), min(most_draws, DRAWS if quick else _DRAWS_WHEN_SLOW)))
    rng = np.random.default_rng(seed)
    with warnings.catch_warnings():
        # A resample may lack a class, which scorers remark on every time.
        warnings.simplefilter("ignore")
        for draw in draws.T:
            copies = np.bincount(rng.integers(units, size=units), minlength=units)
            drawn = np.repeat(rows, copies[clusters])
            draw[:] = [_mean_score(seeds, drawn) for seeds in scorers]
    results = []
    for seeds, scores, own_draws in zip(models, by_seed, draws, strict=True):
        own = metric.interval(truth, seeds, clusters, level) if metric.interval else None
        lower, upper = own or _percentile_interval(own_draws, units, level)
        results.append(Resampled(scores, own_draws, units, lower, upper))
    return results


def _mean_score(seeds: Sequence[ScoreOfRows], rows: Codes) -> float:
    try:
        return sum(score(rows) for score in seeds) / len(seeds)
    except ValueError:
        return math.nan


def _percentile_interval(draws: Floats, units: int, level: float) -> tuple[float, float]:
    """Percentiles widened to Student's t, as plain ones are too narrow on few rows."""
    from scipy.special import ndtr, stdtrit

    draws = draws[np.isfinite(draws)]
    if units < 2 or not len(draws) or np.ptp(draws) <= 1e-13 * np.abs(draws).max():
        return math.nan, math.nan
    tail = ndtr(math.sqrt(units / (units - 1)) * stdtrit(units - 1, (1 - level) / 2))
    lower, upper = np.quantile(draws, [tail, 1 - tail])
    return float(lower), float(upper)


def resampled_gap(
    a: Resampled,
    b: Resampled,
    *,
    names: tuple[str, str],
    higher_is_better: bool,
    level: float,
    inflation: float = 1.0,
) -> Gap:
    """A t-test whose variance adds the seeds' noise to `inflation` times that of the resamples."""
    from scipy.special import stdtr, stdtrit

    gap, n = float(a.by_seed.mean() - b.by_seed.mean()), a.units
    rounding = 1e-13 * float(np.abs([*a.by_seed, *b.by_seed]).max())
    result = Gap(names, gap if abs(gap) > rounding else 0.0, n, higher_is_better, level)
    draws = a.draws - b.draws
    draws = draws[np.isfinite(draws)]
    if n < 2 or len(draws) < len(a.draws) / 2:
        return replace(result, doubt="there are too few rows or groups to resample")
    parts = [(inflation * float(draws.var()) * n / (n - 1), n - 1)]
    for scores in (a.by_seed, b.by_seed):
        if len(scores) > 1:
            parts.append((float(scores.var(ddof=1)) / len(scores), len(scores) - 1))
    variance = sum(part for part, _ in parts)
    if math.sqrt(variance) <= rounding:
        if result.gap and n < FEWEST_EQUAL_GAPS:
            return replace(result, doubt=f"{n} equal gaps are too few to measure noise")
        t, half, freedom = math.copysign(math.inf, gap) if result.gap else 0.0, 0.0, 1.0
    else:
        # Welch and Satterthwaite's degrees of freedom for a sum of variances.
        freedom = 1 / sum((part / variance) ** 2 / own for part, own in parts)
        t = result.gap / math.sqrt(variance)
        half = float(stdtrit(freedom, (1 + level) / 2)) * math.sqrt(variance)
    result = replace(
        result,
        ci_lower=result.gap - half,
        ci_upper=result.gap + half,
        p_value=float(2 * stdtr(freedom, -abs(t))),
        statistic=t,
    )
    return held_across_seeds(result, a.by_seed - b.by_seed)


def compare_predictions(
    truth: ArrayLike,
    a: ArrayLike,
    b: ArrayLike,
    *,
    metric: object = None,
    task: str | None = None,
    groups: ArrayLike | None = None,
    names: tuple[str, str] = ("a", "b"),
    level: float = 0.95,
    seed: int = 0,
) -> Gap:
    """Compare two models on one split, by a paired bootstrap over its rows or `groups`.

    Args:
        truth: Each row's true value or class.
        a: One model's prediction for each row, or a column of them for each seed. A verdict must
            then hold under every seed.
        b: The other model's.
        metric: As for `Study`, but for metrics that need probabilities.
        task: "regression" or "classification"; by default it is guessed, as by `Study`.
        groups: A group for each row, if rows are alike. Groups are then resampled whole.
        names: What the result calls the two.
        level: The level of the interval, and of the verdict.
        seed: Fixes the resamples.

    Examples:
        >>> truth = np.arange(40.0)
        >>> compare_predictions(truth, truth + 1, truth * 1.2).verdict
        'better'
    """
    check_share(level, "level")
    true = as_series(truth, "truth")
    sides = [_seed_columns(a, true, names[0]), _seed_columns(b, true, names[1])]
    check_seed_counts([len(side) for side in sides])
    kind, chosen = resolve_scoring(task, metric, true, *sides[0], *sides[1])
    first, second = resample(
        values_for(kind, true, "truth"),
        [
            [outputs_of(each, true, name, classes=kind == "classification") for each in side]
            for name, side in zip(names, sides, strict=True)
        ],
        metric=chosen,
        clusters=group_codes(groups, true.index),
        seed=seed,
        level=level,
    )
    return resampled_gap(
        first, second, names=names, higher_is_better=chosen.higher_is_better, level=level
    )


def check_seed_counts(counts: Sequence[int]) -> None:
    """Each model has one set of predictions, or one for each of the same seeds."""
    if 0 in counts or len(set(counts) - {1}) > 1:
        raise ValueError(f"each model needs 1 column, or the same number of seeds, not {counts}")


def outputs_of(
    prediction: pd.Series[Any], truth: pd.Series[Any], name: str, *, classes: bool
) -> Outputs:
    """A column of predictions, checked."""
    if not classes:
        return Outputs(values_for("regression", prediction, name))
    values = values_for("classification", prediction, name)
    check_classes(truth, prediction, name)
    return Outputs(values, classes=np.array(classes_of(truth.astype(object))))


def _seed_columns(values: Any, truth: pd.Series[Any], name: str) -> list[pd.Series[Any]]:
    if np.ndim(values) != 2:
        return [per_row(values, truth.index, name)]
    if isinstance(values, pd.DataFrame):
        return [per_row(each, truth.index, name) for _, each in values.items()]
    return [per_row(each, truth.index, name) for each in np.asarray(values).T]
