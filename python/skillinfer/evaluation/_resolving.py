"""From a user's `task` and `metric` to the ones that a score is computed with."""

from __future__ import annotations

from typing import Any

import pandas as pd

from skillinfer._present.extras import require
from skillinfer._present.messages import Option
from skillinfer._present.metric_names import known_name
from skillinfer._present.words import listed
from skillinfer._support.errors import OptionError
from skillinfer.evaluation._columns import Task, resolve_task
from skillinfer.evaluation.scoring import METRICS, Metric

# scikit-learn's own takes a truth of 0, which it counts as 2e-16.
_LEFT_TO_SCIKIT_LEARN = "mean_absolute_percentage_error"


def resolve_scoring(
    task: str | None, metric: object, truth: pd.Series[Any], *predictions: pd.Series[Any]
) -> tuple[Task, Metric]:
    """The task and the metric, each as given or else as the other and the data suggest."""
    if metric is None:
        guessed = resolve_task(task, truth, *predictions)
        return guessed, METRICS["mae" if guessed == "regression" else "accuracy"]
    name = metric.lower().removeprefix("neg_") if isinstance(metric, str) else ""
    chosen = None if name == _LEFT_TO_SCIKIT_LEARN else METRICS.get(known_name(name, METRICS))
    if chosen is None:
        require("sklearn", "sklearn")
        from skillinfer.evaluation._scorers import from_scorer

        chosen = from_scorer(name or metric)
    resolved = resolve_task(task or chosen.task, truth, *predictions)
    if chosen.task not in (None, resolved):
        raise ValueError(f"{chosen.name} scores a {chosen.task}, but the task is {resolved}")
    if chosen is METRICS["mape"] and (zero := pd.to_numeric(truth, errors="coerce").eq(0)).any():
        raise OptionError(
            f"mape divides by the truth, which is 0 in the rows {listed(truth.index[zero])}: pass ",
            Option("metric", "'mae'"),
        )
    return resolved, chosen
