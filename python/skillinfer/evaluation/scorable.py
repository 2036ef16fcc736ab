"""Finding out, before any model is fitted, whether the metric has a value on each set of rows."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence

import numpy as np

from skillinfer._present.messages import Message, Option
from skillinfer._present.words import counted, listed
from skillinfer._support.errors import OptionError, recording
from skillinfer.evaluation.intervals import Codes
from skillinfer.evaluation.runs import Data
from skillinfer.evaluation.scoring import Outputs
from skillinfer.evaluation.splitting import Split, k_fold

__all__: list[str] = []


_MOST_ADVISED_FOLDS = 10


def why_unscorable(data: Data, rows: Codes, outputs: Outputs) -> str:
    """Why these outputs for these rows have no score; empty if they have one."""
    undefined = f"{data.metric.name} is undefined"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            score = data.metric.bind(data.truth[rows], outputs)(np.arange(len(rows)))
        except ValueError as error:
            cause = " ".join(str(error).split()).rstrip(".")
            return cause if cause.startswith(data.metric.name) else f"{undefined} ({cause})"
    return "" if math.isfinite(score) else undefined


def _fault(data: Data, split: Split, place: str) -> str:
    """It is tried on the trivial baseline, which every comparison scores."""
    train, test = split
    if cause := why_unscorable(data, test, _trivial(data, train, len(test))):
        place += f" ({counted(len(test), 'row')})"
        if data.task == "regression":
            if not why_unscorable(data, test, Outputs(data.truth[test])):
                cause += " for the trivial baseline, whose predictions are all alike"
            return f"on {place}, {cause}"
        if absent := np.setdiff1d(data.truth, data.truth[test]).tolist():
            return f"{data.metric.name} is undefined on {place}, for want of class {listed(absent)}"
        return f"on {place}, {cause}"
    return ""


def _trivial(data: Data, train: Codes, count: int) -> Outputs:
    if data.task == "regression":
        return Outputs(np.full(count, data.truth[train].mean()))
    classes, codes = np.unique(data.truth, return_inverse=True)
    shares = np.bincount(codes[train], minlength=len(classes)) / len(train)
    majority = classes[np.full(count, shares.argmax())]
    return Outputs(majority, np.tile(shares, (count, 1)), classes=classes)


def _another_metric(data: Data) -> Option:
    return Option("metric", "'mae'" if data.task == "regression" else "'balanced_accuracy'")


def final_fault(data: Data, split: Split) -> str:
    """Why the test rows cannot be scored; empty if they can."""
    if not (fault := _fault(data, split, "the test set")):
        return ""
    every = np.arange(len(data.truth))
    if whole := _fault(data, (every, every), "all the data"):
        raise OptionError(f"{whole}: pass another metric, such as ", _another_metric(data))
    return Message(
        f"{fault}, so final() can give no score: start again with more test rows, or with ",
        _another_metric(data),
    )


def check_splits(data: Data, rows: Codes, splits: Sequence[Split], seed: int) -> None:
    """Refuse splits of these rows that have no score, and name a number of folds that has."""
    if not (fault := _first_fault(data, splits)):
        return
    most = min(len(splits) - 1, _MOST_ADVISED_FOLDS) if len(splits) > 1 else 5
    advice = Message()
    for folds in range(most, 1, -1):
        try:
            with recording(instead_of_raising=True):
                fewer = k_fold(data, rows, folds, seed)
        except ValueError:
            continue
        if not _first_fault(data, fewer):
            advice = Message("pass ", Option("folds", str(folds)), ", or ")
            break
    raise OptionError(f"{fault}: ", advice, "make the study with ", _another_metric(data))


def _first_fault(data: Data, splits: Sequence[Split]) -> str:
    faults = (
        _fault(data, split, f"fold {number}" if len(splits) > 1 else "the validation set")
        for number, split in enumerate(splits)
    )
    return next(filter(None, faults), "")
