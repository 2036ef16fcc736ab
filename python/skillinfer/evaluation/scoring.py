"""Metrics, computed from stored predictions so that any subset of the rows can be scored."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skillinfer._support.arrays import Floats
from skillinfer.evaluation._columns import Task
from skillinfer.evaluation.intervals import Codes

__all__: list[str] = []


ScoreOfRows = Callable[[Codes], float]


@dataclass(frozen=True)
class Outputs:
    """What a model said about each row. Columns follow the sorted `classes`."""

    prediction: NDArray[Any]
    probabilities: Floats | None = None
    decision: Floats | None = None
    classes: NDArray[Any] | None = None


@dataclass(frozen=True)
class Metric:
    """A score as it is shown: never negated."""

    name: str
    bind: Callable[[NDArray[Any], Outputs], ScoreOfRows]
    """Takes the truth and a model's outputs, and returns the score as a function of rows."""
    higher_is_better: bool
    task: Task | None = None
    in_target_units: bool = False

    @property
    def built_in(self) -> bool:
        """False for scikit-learn's scorers, which are slower and may need probabilities."""
        return self.task is not None


def _mae(truth: Floats, outputs: Outputs) -> ScoreOfRows:
    sizes = np.abs(outputs.prediction - truth)
    return lambda rows: float(sizes[rows].mean())


def _mse(truth: Floats, outputs: Outputs) -> ScoreOfRows:
    squares = (outputs.prediction - truth) ** 2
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


METRICS = {
    metric.name: metric
    for metric in (
        Metric("mae", _mae, False, "regression", in_target_units=True),
        Metric("rmse", _rmse, False, "regression", in_target_units=True),
        Metric("mse", _mse, False, "regression"),
        Metric("r2", _r2, True, "regression"),
        Metric("accuracy", _accuracy, True, "classification"),
        Metric("balanced_accuracy", _balanced_accuracy, True, "classification"),
    )
}
