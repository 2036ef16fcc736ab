"""The scores of a predicted profile, and which way each one points."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from skillinfer._native import core
from skillinfer._support.arrays import NOTHING, Floats, as_floats
from skillinfer._support.errors import warn
from skillinfer._support.threads import count_threads
from skillinfer._table.columns import Columns
from skillinfer._table.labels import Labels
from skillinfer.methods.prediction import PlainGaussian, Prediction

__all__ = ["METRICS", "NOMINAL_COVERAGE", "Metric", "score"]

#: The level of the interval whose coverage is scored.
NOMINAL_COVERAGE = 0.9
NEGATIVE_GAINS = (
    "ndcg_at_5 is NaN where a true value is negative, because it takes true values as gains"
)


class Metric(NamedTuple):
    """What a metric needs, and which way it points."""

    #: Whether it scores the spread too, and so is NaN for a mean alone.
    needs_distribution: bool
    #: True or False; None where nearer to `NOMINAL_COVERAGE` is better.
    higher_is_better: bool | None


# The core returns them in this order.
#: Each metric's name and its `Metric`, in the order of a result's columns.
METRICS = {
    "cosine_similarity": Metric(False, True),
    "rmse": Metric(False, False),
    "mae": Metric(False, False),
    "mse": Metric(False, False),
    "pearson_r": Metric(False, True),
    "r_squared": Metric(False, True),
    "spearman_rho": Metric(False, True),
    "precision_at_5": Metric(False, True),
    "ndcg_at_5": Metric(False, True),
    "calibration_coverage": Metric(True, None),
    "mean_log_likelihood": Metric(True, True),
    "crps": Metric(True, False),
}
#: Scored only on request, since it needs true values that stay away from 0.
MAPE = "mape"
HIGHER_IS_BETTER = {name: each.higher_is_better for name, each in METRICS.items()} | {MAPE: False}
_N_POINT = sum(not metric.needs_distribution for metric in METRICS.values())


def score(
    truth: ArrayLike | pd.DataFrame,
    prediction: ArrayLike | pd.DataFrame,
    std: ArrayLike | pd.DataFrame | None = None,
) -> pd.Series[float] | pd.DataFrame:
    """Score predictions against the truth by every metric, as an evaluation does.

    Args:
        truth: One entity's true values, or a matrix with a row for each entity. Cells that are NaN
            are not scored.
        prediction: The predicted values, in the same shape. If both are labelled, they are aligned
            by their labels.
        std: Each prediction's standard deviation, or one for all. With it, each is also scored as
            a Gaussian.

    Returns:
        A Series with an entry for each of `METRICS`, or for a matrix a frame with a row for each
        entity. A metric that is undefined, such as a correlation with a constant, is NaN.

    Examples:
        >>> found = score([1, 1, 2, 3], [1, 2, 3, 3], std=1)
        >>> found[["rmse", "spearman_rho", "crps"]].round(3).to_dict()
        {'rmse': 0.707, 'spearman_rho': 0.889, 'crps': 0.418}
    """
    true = as_floats(truth, "truth")
    if true.ndim not in (1, 2) or not true.shape[-1]:
        raise ValueError(f"truth must be a vector or a matrix of values, not shape {true.shape}")
    _refuse(np.isinf(true), "truth is infinite")
    mean = _like(truth, true, prediction, "prediction")
    predicted = Prediction(np.atleast_2d(mean))
    if std is not None:
        spread = _like(truth, true, np.full(true.shape, std) if np.ndim(std) == 0 else std, "std")
        _refuse(spread < 0, "std is negative")
        predicted = PlainGaussian(predicted.mean, np.atleast_2d(spread))
    scores, n_negative, _ = score_batch(np.atleast_2d(true), [predicted], None, count_threads())
    if n_negative:
        warn(NEGATIVE_GAINS)
    if true.ndim == 1:
        return pd.Series(scores[0, 0], index=list(METRICS))
    index = truth.index if isinstance(truth, pd.DataFrame) else None
    return pd.DataFrame(scores[:, 0], index=index, columns=list(METRICS))


def mape_of(truth: Floats, prediction: Floats) -> Floats:
    """Each row's mean of |error| / |truth| where the truth is neither NaN nor 0; else NaN."""
    is_scored = np.abs(truth) > 0
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(
            np.sum(np.abs(prediction / truth - 1), 1, where=is_scored) / is_scored.sum(1)
        )


class BatchScores(NamedTuple):
    #: Entities × predictions × metrics.
    scores: Floats
    n_negative: int
    #: The first prediction that is not finite in a scored cell, if any.
    unfinished: int | None


def score_batch(
    truth: Floats, predictions: Sequence[Prediction], scaling: Columns | None, threads: int
) -> BatchScores:
    """With `scaling`, every feature is first min–max scaled by those columns."""
    offset, scale = (NOTHING, NOTHING) if scaling is None else (scaling.min, scaling.range)
    # A broadcast row crosses as one row.
    means = [p.mean if p.mean.strides[0] else p.mean[:1] for p in predictions]
    result = BatchScores(*core.point_scores(truth, means, offset, scale, threads))
    divisor = np.ones(truth.shape[1]) if scaling is None else scale
    for index, prediction in enumerate(predictions):
        if (averages := prediction.mean_scores(truth, divisor, threads)) is not None:
            result.scores[:, index, _N_POINT:] = averages
    return result


def _like(truth: Any, true: Floats, other: Any, name: str) -> Floats:
    """`other` in the order and shape of the truth, and finite wherever that is known."""
    values = as_floats(other, name)
    if values.shape != true.shape:
        raise ValueError(f"{name} has shape {values.shape}, but truth has shape {true.shape}")
    if isinstance(truth, pd.Series | pd.DataFrame) and isinstance(other, pd.Series | pd.DataFrame):
        for axis, (wanted, given) in enumerate(zip(truth.axes, other.axes, strict=True)):
            if not wanted.equals(given):
                order = Labels(given, f"{name} label").positions(wanted.tolist(), "truth")
                values = values.take(order, axis=axis)
    _refuse(~np.isfinite(values) & ~np.isnan(true), f"{name} is not finite")
    return values


def _refuse(faults: Any, problem: str) -> None:
    if faults.any():
        place = ", ".join(str(i) for i in np.argwhere(faults)[0])
        raise ValueError(f"{problem} at position {place}")
