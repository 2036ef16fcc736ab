"""scikit-learn's scorers, run on stored predictions in place of a fitted model."""

from __future__ import annotations

import inspect
import math
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names, roc_auc_score

from skillinfer._present.words import unknown_label
from skillinfer._support.arrays import Floats
from skillinfer._support.checks import fault
from skillinfer.evaluation.intervals import Bounds, Codes, loss_interval, rate_interval
from skillinfer.evaluation.scoring import METRICS, Metric, Outputs, ScoreOfRows, mean_bounds

_IN_TARGET_UNITS = {
    "max_error",
    "mean_absolute_error",
    "mean_pinball_loss",
    "median_absolute_error",
    "root_mean_squared_error",
}
_ONE_VERSUS_REST = {"roc_auc_ovr": "macro", "roc_auc_ovr_weighted": "weighted"}
_PROBED_ROWS, _MOST_ROWS_SCORED_SINGLY = 6, 400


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
    # A user's function may have any name, so the name says nothing of what it does.
    is_scikit_learns = str(getattr(function, "__module__", "")).startswith("sklearn.")
    if is_scikit_learns and name in _ONE_VERSUS_REST:
        bind = partial(_bind_one_versus_rest, bind, _ONE_VERSUS_REST[name])
    return Metric(
        name,
        bind,
        sign > 0,
        in_target_units=is_scikit_learns and name in _IN_TARGET_UNITS,
        interval=partial(_interval_from_rows, bind, sign > 0),
    )


def _bind(scorer: Any, sign: int, name: str, truth: NDArray[Any], outputs: Outputs) -> ScoreOfRows:
    model = _stand_in(outputs)

    def score(rows: NDArray[Any]) -> float:
        try:
            return float(sign * scorer(model, rows, truth[rows]))
        except AttributeError as error:
            raise ValueError(f"{name} needs probabilities, and there are none") from error
        except ValueError:
            if not _lacks_a_class(truth[rows], outputs) or not _takes_labels(scorer):
                raise
        # Scorers match the columns of probabilities to the classes that they see, unless told.
        with config_context(enable_metadata_routing=True):
            return float(sign * scorer(model, rows, truth[rows], labels=outputs.classes))

    return score


def _lacks_a_class(truth: NDArray[Any], outputs: Outputs) -> bool:
    return outputs.classes is not None and len(set(truth)) < len(outputs.classes)


def _takes_labels(scorer: Any) -> bool:
    return "labels" in inspect.signature(getattr(scorer, "_score_func", scorer)).parameters


def _bind_one_versus_rest(
    bind: Callable[..., ScoreOfRows], average: str, truth: NDArray[Any], outputs: Outputs
) -> ScoreOfRows:
    """As balanced accuracy does, it averages over the classes that the rows have."""
    classes, probabilities = outputs.classes, outputs.probabilities
    if classes is None or probabilities is None:
        return bind(truth, outputs)
    is_of = truth[:, None] == classes

    def score(rows: Codes) -> float:
        present = is_of[rows].any(axis=0)
        if present.sum() < 2:
            return math.nan
        cells = np.ix_(rows, np.flatnonzero(present))
        return float(roc_auc_score(is_of[cells], probabilities[cells], average=average))

    return score


def _interval_from_rows(
    bind: Callable[..., ScoreOfRows],
    higher_is_better: bool,
    truth: NDArray[Any],
    seeds: Sequence[Outputs],
    clusters: Codes,
    level: float,
) -> Bounds | None:
    """The built-in metrics' interval, if the score proves to be a rate or a mean loss."""
    if len(truth) > _MOST_ROWS_SCORED_SINGLY:
        return None
    bounds = []
    for outputs in seeds:
        score = bind(truth, outputs)
        probed = _terms(score, min(_PROBED_ROWS, len(truth)))
        if not (found := probed and _terms(score, len(truth))):
            return None
        terms, power = found
        if outputs.classes is not None and len(set(terms)) == 2 and terms.min() == 0:
            bound = terms.max() * np.array(rate_interval(terms / terms.max(), clusters, level))
        elif higher_is_better:
            return None
        else:
            bound = np.array(loss_interval(terms, clusters, level))
        bounds.append(bound ** (1 / power))
    return mean_bounds(np.array(bounds))


def _terms(score: ScoreOfRows, count: int) -> tuple[Floats, int] | None:
    """The first rows' own scores, or their squares, if the mean of those gives the rows' score."""
    rows = np.arange(count)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            whole, singles = score(rows), np.array([score(row) for row in rows[:, None]])
        except Exception:  # Many a metric has no value on one row, and each says so in its own way.
            return None
    for power in (1, 2):
        if (singles >= 0).all() and math.isclose(np.mean(singles**power), whole**power):
            return singles**power, power
    return None
