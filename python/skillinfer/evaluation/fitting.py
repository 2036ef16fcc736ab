"""Fitting clones of estimators on each split under each seed."""

from __future__ import annotations

import signal
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from rich.console import Console
from rich.progress import track
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.utils import _safe_indexing
from sklearn.utils.parallel import Parallel, delayed

from skillinfer.evaluation._columns import Task, values_for
from skillinfer.evaluation.intervals import Codes
from skillinfer.evaluation.runs import Data
from skillinfer.evaluation.scorable import why_unscorable
from skillinfer.evaluation.scoring import Outputs
from skillinfer.evaluation.splitting import Split

__all__: list[str] = []


def checked_clone(name: str, estimator: Any, task: Task) -> Any:
    """An unfitted copy, so that later changes to the user's object change nothing here."""
    if isinstance(estimator, type) or not all(
        hasattr(estimator, method) for method in ("fit", "predict", "get_params")
    ):
        raise ValueError(f"{name!r} must be an estimator object with fit, predict and get_params")
    is_other = is_classifier if task == "regression" else is_regressor
    if hasattr(estimator, "__sklearn_tags__") and is_other(estimator):
        other = "classification" if task == "regression" else "regression"
        raise ValueError(
            f"{name!r} is made for {other}, but the study is a {task}: "
            f"pass task={other!r} to Study if that is what y holds"
        )
    return clone(estimator)


def is_seed(parameter: str) -> bool:
    """Whether a parameter, however nested, is a random_state."""
    return parameter.rpartition("__")[2] == "random_state"


def takes_seed(estimator: Any) -> bool:
    """Whether a seed can change this estimator."""
    parameters = estimator.get_params()
    return any(is_seed(key) or _shuffles(value) for key, value in parameters.items())


def _shuffles(value: Any) -> bool:
    """True for a splitter with a seed of its own, which get_params does not list."""
    is_splitter = hasattr(value, "get_n_splits") and hasattr(value, "random_state")
    return is_splitter and getattr(value, "shuffle", True)


def fit(
    name: str, estimator: Any, inputs: Any, data: Data, split: Split, seed: int
) -> tuple[Any, Outputs]:
    """Fit a seeded clone on the first part of a split, and predict the second."""
    train = split[0]
    model = clone(estimator)
    for key, value in model.get_params().items():
        if is_seed(key):
            model.set_params(**{key: seed})
        elif _shuffles(value):
            value.random_state = seed
    try:
        model.fit(_take(inputs, train), data.truth[train])
        return model, _predict(model, inputs, data, split)
    except Exception as error:
        error.add_note(f"while fitting {name!r} on {len(train)} rows with seed {seed}")
        raise


def _take(inputs: Any, rows: Codes) -> Any:
    return inputs[rows] if isinstance(inputs, np.ndarray) else _safe_indexing(inputs, rows)


def _predict(model: Any, inputs: Any, data: Data, split: Split) -> Outputs:
    train, test = split
    held = _take(inputs, test)
    prediction = np.asarray(model.predict(held))
    if prediction.shape not in ((len(test),), (len(test), 1)):
        raise ValueError(f"predictions for {len(test)} rows have the shape {prediction.shape}")
    labelled = pd.Series(prediction.ravel(), index=data.context.index[test])
    prediction = values_for(data.task, labelled, "the predictions")
    if data.task == "regression":
        return Outputs(prediction)
    classes, probabilities, decision = np.unique(data.truth), None, None
    seen = getattr(model, "classes_", np.unique(data.truth[train]))
    if hasattr(model, "predict_proba"):
        # A class that the training rows lack has probability 0.
        probabilities = np.zeros((len(test), len(classes)))
        probabilities[:, np.searchsorted(classes, seen)] = model.predict_proba(held)
    if not data.metric.built_in and hasattr(model, "decision_function"):
        decision = model.decision_function(held) if len(seen) == len(classes) else None
    return Outputs(prediction, probabilities, decision, classes)


def _outputs(
    name: str, estimator: Any, inputs: Any, data: Data, split: Split, seed: int, *, check: bool
) -> Outputs:
    outputs = fit(name, estimator, inputs, data, split, seed)[1]
    if check and not data.metric.built_in and (cause := why_unscorable(data, split[1], outputs)):
        raise ValueError(f"{name!r} cannot be scored: {cause}")
    return outputs


def fit_all(
    models: Mapping[str, Any],
    inputs: Any,
    data: Data,
    splits: Sequence[Split],
    seeds: Sequence[int],
    *,
    n_jobs: int | None,
    progress: bool | None,
) -> dict[str, list[Outputs]]:
    """Each model's outputs under each seed, for the held-out rows in their original order."""
    # Every model's first fit comes early and is scored, so that a faulty one wastes little time.
    jobs = list(product(seeds, range(len(splits)), models))
    shown = sys.stderr is not None and sys.stderr.isatty() if progress is None else progress
    with obeying_ctrl_c():
        finished = Parallel(n_jobs=n_jobs, return_as="generator")(
            delayed(_outputs)(
                name, models[name], inputs, data, splits[fold], seed, check=at < len(models)
            )
            for at, (seed, fold, name) in enumerate(jobs)
        )
        if shown:
            finished = track(finished, "Fitting", total=len(jobs), console=Console(stderr=True))
        parts = dict(zip(jobs, list(finished), strict=True))
    order = np.argsort(np.concatenate([test for _, test in splits]))

    def joined(by_fold: list[Outputs]) -> Outputs:
        arrays: list[Any] = []
        for field in ("prediction", "probabilities", "decision"):
            pieces = [getattr(outputs, field) for outputs in by_fold]
            whole = all(piece is not None for piece in pieces)
            arrays.append(np.concatenate(pieces)[order] if whole else None)
        return Outputs(arrays[0], arrays[1], arrays[2], by_fold[0].classes)

    return {
        name: [joined([parts[seed, fold, name] for fold in range(len(splits))]) for seed in seeds]
        for name in models
    }


class _Interrupted(BaseException):
    pass


@contextmanager
def obeying_ctrl_c() -> Iterator[None]:
    """Carry Ctrl-C past estimators that catch it.

    scikit-learn's networks take KeyboardInterrupt to mean "stop training", so the work would go
    on, and a half-trained model would be scored.
    """
    in_main = threading.current_thread() is threading.main_thread()
    if not in_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return

    def interrupt(*_: object) -> None:
        raise _Interrupted

    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except _Interrupted:
        raise KeyboardInterrupt from None
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
