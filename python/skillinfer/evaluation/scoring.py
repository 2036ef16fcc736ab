"""Metrics, computed from stored predictions so that any subset of the rows can be scored."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skillinfer._support.arrays import Floats
from skillinfer.evaluation._columns import Task
from skillinfer.evaluation.intervals import (
    Bounds,
    Codes,
    loss_interval,
    loss_ratio_interval,
    rate_interval,
)

__all__: list[str] = []


ScoreOfRows = Callable[[Codes], float]


@dataclass(frozen=True)
class Outputs:
    """What a model said about each row. Columns follow the sorted `classes`."""

    prediction: NDArray[Any]
    probabilities: Floats | None = None
    decision: Floats | None = None
    classes: NDArray[Any] | None = None


#: Takes the truth, a model's outputs under each seed, the rows' clusters and the level.
Interval = Callable[[NDArray[Any], Sequence[Outputs], Codes, float], Bounds | None]


@dataclass(frozen=True)
class Metric:
    """A score as it is shown: never negated."""

    name: str
    bind: Callable[[NDArray[Any], Outputs], ScoreOfRows]
    """Takes the truth and a model's outputs, and returns the score as a function of rows."""
    higher_is_better: bool
    task: Task | None = None
    in_target_units: bool = False
    interval: Interval | None = None
    """Without it, or where it gives None, the interval comes from resampling."""

    @property
    def built_in(self) -> bool:
        """False for scikit-learn's scorers, which are slower and may need probabilities."""
        return self.task is not None


def mean_bounds(by_seed: Sequence[Bounds] | Floats) -> Bounds:
    """The interval of a score that is a mean over seeds, which share their rows."""
    lower, upper = np.mean(by_seed, axis=0)
    return float(lower), float(upper)


def _sizes(truth: Floats, outputs: Outputs) -> Floats:
    sizes: Floats = np.abs(outputs.prediction - truth)
    return sizes


def _squares(truth: Floats, outputs: Outputs) -> Floats:
    return _sizes(truth, outputs) ** 2


def _shares(truth: Floats, outputs: Outputs) -> Floats:
    return _sizes(truth, outputs) / np.where(truth == 0, np.nan, np.abs(truth))


def _mae(truth: Floats, outputs: Outputs) -> ScoreOfRows:
    sizes = _sizes(truth, outputs)
    return lambda rows: float(sizes[rows].mean())


def _mape(truth: Floats, outputs: Outputs) -> ScoreOfRows:
    shares = _shares(truth, outputs)
    return lambda rows: float(shares[rows].mean())


def _mse(truth: Floats, outputs: Outputs) -> ScoreOfRows:
    squares = _squares(truth, outputs)
    return lambda rows: float(squares[rows].mean())


def _rmse(truth: Floats, outputs: Outputs) -> ScoreOfRows:
    mse = _mse(truth, outputs)
    return lambda rows: math.sqrt(mse(rows))


def _r2(truth: Floats, outputs: Outputs) -> ScoreOfRows:
    mse = _mse(truth, outputs)
    return lambda rows: 1 - mse(rows) / float(truth[rows].var()) if np.ptp(truth[rows]) else np.nan


def _accuracy(truth: NDArray[Any], outputs: Outputs) -> ScoreOfRows:
    right = truth.astype(object) == outputs.prediction.astype(object)
    return lambda rows: float(right[rows].mean())


def _balanced_accuracy(truth: NDArray[Any], outputs: Outputs) -> ScoreOfRows:
    right = truth.astype(object) == outputs.prediction.astype(object)
    classes = pd.factorize(truth)[0]

    def mean_recall(rows: Codes) -> float:
        counts, found = np.bincount(classes[rows]), np.bincount(classes[rows], right[rows])
        return float((found[counts > 0] / counts[counts > 0]).mean())

    return mean_recall


def _of_losses(
    losses: Callable[[Floats, Outputs], Floats],
    power: float,
    truth: Floats,
    seeds: Sequence[Outputs],
    clusters: Codes,
    level: float,
) -> Bounds:
    """For a score that is the mean loss to this power."""
    bounds = [loss_interval(losses(truth, each), clusters, level) for each in seeds]
    return mean_bounds(np.power(bounds, power))


def _of_r2(truth: Floats, seeds: Sequence[Outputs], clusters: Codes, level: float) -> Bounds:
    spread = (truth - truth.mean()) ** 2
    least, most = mean_bounds(
        [loss_ratio_interval(_squares(truth, each), spread, clusters, level) for each in seeds]
    )
    return 1 - most, 1 - least


def _of_accuracy(
    truth: NDArray[Any], seeds: Sequence[Outputs], clusters: Codes, level: float
) -> Bounds:
    right = np.mean([each.prediction.astype(object) == truth for each in seeds], axis=0)
    return rate_interval(right, clusters, level)


METRICS = {
    metric.name: metric
    for metric in (
        Metric("mae", _mae, False, "regression", True, partial(_of_losses, _sizes, 1)),
        Metric("rmse", _rmse, False, "regression", True, partial(_of_losses, _squares, 0.5)),
        Metric("mse", _mse, False, "regression", interval=partial(_of_losses, _squares, 1)),
        Metric("mape", _mape, False, "regression", interval=partial(_of_losses, _shares, 1)),
        Metric("r2", _r2, True, "regression", interval=_of_r2),
        Metric("accuracy", _accuracy, True, "classification", interval=_of_accuracy),
        Metric("balanced_accuracy", _balanced_accuracy, True, "classification"),
    )
}
