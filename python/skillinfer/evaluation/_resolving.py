"""From a user's `task` and `metric` to the ones that a score is computed with."""

from __future__ import annotations

from typing import Any

import pandas as pd

from skillinfer._present.extras import require
from skillinfer.evaluation._columns import Task, resolve_task
from skillinfer.evaluation.scoring import METRICS, Metric

_SCIKIT_LEARN_NAMES = {
    "mean_absolute_error": "mae",
    "root_mean_squared_error": "rmse",
    "mean_squared_error": "mse",
}


def resolve_scoring(
    task: str | None, metric: object, truth: pd.Series[Any], *predictions: pd.Series[Any]
) -> tuple[Task, Metric]:
    """The task and the metric, each as given or else as the other and the data suggest."""
    if metric is None:
        guessed = resolve_task(task, truth, *predictions)
        return guessed, METRICS["mae" if guessed == "regression" else "accuracy"]
    name = metric.lower().removeprefix("neg_") if isinstance(metric, str) else ""
    chosen = METRICS.get(_SCIKIT_LEARN_NAMES.get(name, name))
    if chosen is None:
        require("sklearn", "sklearn")
        from skillinfer.evaluation._scorers import from_scorer

        chosen = from_scorer(name or metric)
    resolved = resolve_task(task or chosen.task, truth, *predictions)
    if chosen.task not in (None, resolved):
        raise ValueError(f"{chosen.name} scores a {chosen.task}, but the task is {resolved}")
    return resolved, chosen
