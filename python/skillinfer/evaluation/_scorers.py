"""scikit-learn's scorers, run on stored predictions in place of a fitted model."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names

from skillinfer._present.words import unknown_label
from skillinfer._support.checks import fault
from skillinfer.evaluation.scoring import METRICS, Metric, Outputs, ScoreOfRows

_IN_TARGET_UNITS = {
    "max_error",
    "mean_absolute_error",
    "mean_pinball_loss",
    "median_absolute_error",
    "root_mean_squared_error",
}


class StoredRegression(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Stands in for a regressor whose input is row numbers."""


class StoredClasses(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Stands in for a classifier whose input is row numbers."""


def _stand_in(outputs: Outputs) -> Any:
    model: Any = StoredRegression() if outputs.classes is None else StoredClasses()
    model.classes_ = outputs.classes
    for method, stored in (
        ("predict", outputs.prediction),
        ("predict_proba", outputs.probabilities),
        ("decision_function", outputs.decision),
    ):
        if stored is not None:

            def look_up(rows: NDArray[Any], stored: NDArray[Any] = stored) -> NDArray[Any]:
                return np.take(stored, rows, axis=0)

            # Scorers tell probabilities from other outputs by the method's name.
            look_up.__name__ = method
            setattr(model, method, look_up)
    return model


def from_scorer(wanted: object) -> Metric:
    """A metric from a scorer's name without its "neg_", or from `make_scorer`."""
    scorer: Any = wanted
    if isinstance(wanted, str):
        known = {name.removeprefix("neg_"): name for name in get_scorer_names()}
        if wanted not in known:
            raise ValueError(unknown_label("metric", wanted, [*METRICS, *known]).args[0])
        scorer = get_scorer(known[wanted])
    # Scorers have no public way to say whether they negate, or what they wrap.
    sign = getattr(scorer, "_sign", None)
    if sign is None:
        raise fault(
            "metric", f"must be a name or come from sklearn.metrics.make_scorer, not {wanted!r}"
        )
    function = getattr(scorer, "_score_func", None)
    name = wanted if isinstance(wanted, str) else getattr(function, "__name__", "score")
    bind = partial(_bind, scorer, sign, name)
    return Metric(name, bind, sign > 0, in_target_units=name in _IN_TARGET_UNITS)


def _bind(scorer: Any, sign: int, name: str, truth: NDArray[Any], outputs: Outputs) -> ScoreOfRows:
    model = _stand_in(outputs)

    def score(rows: NDArray[Any]) -> float:
        try:
            return float(sign * scorer(model, rows, truth[rows]))
        except AttributeError as error:
            raise ValueError(f"{name} needs probabilities, and there are none") from error

    return score
