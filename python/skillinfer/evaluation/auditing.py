"""Judge predictions that were made by any tool."""

from __future__ import annotations

import os
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skillinfer._present.blocks import Block
from skillinfer._present.checklist import TWO_FOLDS, Checklist
from skillinfer._present.gaps import HOW_TO_READ, shown_gaps
from skillinfer._present.plain import json_ready
from skillinfer._present.words import listed
from skillinfer._support.checks import fault
from skillinfer._support.errors import warn
from skillinfer.evaluation._columns import column, complete, group_codes, values_for
from skillinfer.evaluation._resolving import resolve_scoring
from skillinfer.evaluation._words import bias_note, shown_slices
from skillinfer.evaluation.bootstrap import check_seed_counts, outputs_of
from skillinfer.evaluation.checklist import checklist_of
from skillinfer.evaluation.results import Results
from skillinfer.evaluation.runs import BASELINE, Data, Runs
from skillinfer.evaluation.scoring import METRICS
from skillinfer.evaluation.slices import is_cell_frame
from skillinfer.evaluation.totals import without_totals

__all__ = ["Audit", "audit"]


_MOST_PRINTED_COLUMNS = 8
_CANNOT_SHOW = "Predictions alone cannot show whether these rows guided a choice."
_OF_PROBABILITIES = (
    "The truth is 0 or 1 and some predictions lie between, so mae favours a model that is too "
    "sure. Score probabilities with the metric rmse."
)


class Audit(Results):
    """What `audit` found. It has all that a study's `Results` have, and prints in full."""

    def __init__(self, runs: Runs, by: Sequence[Any], *, caveat: str) -> None:
        super().__init__(runs, caveat=caveat)
        self._by = by
        self._slices = [self.slices(key) for key in by]

    def _answer(self) -> list[str]:
        return [*super()._answer(), _CANNOT_SHOW]

    def checklist(self) -> Checklist:
        """The ten points, as far as predictions alone can show them."""
        return checklist_of(
            self,
            self._runs,
            test_set=(None, _CANNOT_SHOW),
            shown=("slices", "worst", "confusion"),
            rows=len(self._runs.rows),
            seeded=True,
        )

    def blocks(self) -> list[Block]:
        """What is printed: the answer, the scores and gaps, the errors, and the checklist."""
        blocks = [*super().blocks(), HOW_TO_READ, shown_gaps(self.verdicts)]
        for table in self._slices:
            blocks += [f"Errors of {self.winner} by {table.index.name}:", shown_slices(table)]
        if self.task == "classification":
            blocks += self.confusion().blocks()
        else:
            blocks.append(bias_note(self._slices))
        if len(worst := self.worst()):
            blocks += [
                f"Worst predictions of {self.winner}:",
                worst.iloc[:, :_MOST_PRINTED_COLUMNS],
            ]
        return [*blocks, *self.checklist().blocks()]

    def to_dict(self) -> dict[str, Any]:
        """Everything that is printed, as plain values for JSON; undefined numbers are None."""
        confusion = None
        if self.task == "classification":
            matrix = self.confusion()
            confusion = {
                "labels": matrix.table.index.tolist(),
                "table": matrix.table.to_numpy().tolist(),
                "recall": matrix.recall.tolist(),
                "accuracy": matrix.accuracy,
                "ci_lower": matrix.ci_lower,
                "ci_upper": matrix.ci_upper,
                "balanced_accuracy": matrix.balanced_accuracy,
            }
        whole = {
            "verdict": self.verdict,
            "task": self.task,
            "metric": self.metric,
            "higher_is_better": self.higher_is_better,
            "n_rows": len(self._runs.rows),
            "winner": self.winner,
            "tied": self.tied,
            "beats_baseline": self.beats_baseline,
            "scores": _records(self.table, "model"),
            "verdicts": self.verdicts.to_dict("records"),
            "slices": {table.index.name: _records(table, "slice") for table in self._slices},
            "worst": _records(self.worst(), "row"),
            "confusion": confusion,
            "checklist": self.checklist().table.to_dict("records"),
        }
        return dict(json_ready(whole))

    def report(self, path: str | os.PathLike[str], *, title: str = "Audit") -> None:
        """Write one self-contained HTML page."""
        from skillinfer.evaluation.pages import sections_of
        from skillinfer.report import write_report

        sections = sections_of(self, model=self.winner, by=self._by)
        write_report(
            path, title=title, verdict=self._answer(), checklist=self.checklist(), sections=sections
        )


def _records(table: pd.DataFrame, label: str) -> list[dict[Hashable, Any]]:
    table = table.rename(columns={label: f"{label} (input)"})
    rows = table.to_dict("records")
    return [{label: name, **row} for name, row in zip(table.index, rows, strict=True)]


def audit(
    frame: pd.DataFrame,
    *,
    truth: Hashable,
    predictions: str | Sequence[Hashable] | Mapping[str, Sequence[Hashable]],
    fold: Hashable | None = None,
    by: Hashable | list[Any] | None = None,
    groups: Hashable | None = None,
    task: str | None = None,
    metric: object = None,
    test_fraction: float | None = None,
    seed: int = 0,
) -> Audit:
    """Score columns of held-out predictions against the column `truth`.

    The trivial baseline is scored too. A missing prediction is an error, since leaving its row out
    would flatter the model. A spreadsheet's rows of totals are left out, with a warning.

    Args:
        frame: A row for each case that the models were not fitted on.
        truth: The column of true values or classes.
        predictions: A column for each model, or a mapping from each model's name to its columns,
            one for each seed, such as `{"net": ["seed0", "seed1"]}`.
        fold: The column of each row's fold. Gaps are then tested over the folds, and the baseline
            comes from the other folds. Without it, rows or `groups` are resampled.
        by: Columns to slice the errors by, besides the truth.
        groups: A column that marks rows that are alike, such as one patient's. A warning names
            groups that span folds.
        task: "regression" or "classification"; by default it is guessed, as by `Study`.
        metric: As for `Study`, but for metrics that need probabilities.
        test_fraction: The share of rows in a fold, if the k folds are random splits and not 1/k.
        seed: Fixes the resamples.

    Returns:
        An `Audit`, which prints its answer, the scores and the errors.

    Examples:
        >>> frame = pd.DataFrame({"y": np.arange(50.0), "fold": np.arange(50) % 5})
        >>> frame["near"], frame["far"] = frame["y"] + 1, frame["y"] * 1.2
        >>> found = audit(frame, truth="y", predictions=["near", "far"], fold="fold")
        >>> found.winner, found.tied, found.beats_baseline
        ('near', [], True)
    """
    models = _models(predictions, truth)
    scored = [truth, *(label for labels in models.values() for label in labels)]
    wanted = [] if by is None else by if isinstance(by, list) else [by]
    wanted = [_labelled(key, frame) for key in wanted]
    frame = _scorable(frame, list(dict.fromkeys(scored)))
    true = column(frame, truth)
    columns = {name: [column(frame, label) for label in labels] for name, labels in models.items()}
    every = [each for by_seed in columns.values() for each in by_seed]
    kind, chosen = resolve_scoring(task, metric, true, *every)
    folds = None if fold is None else complete(column(frame, fold), repr(fold)).to_numpy()
    used = [truth, *(each.name for each in every), *([] if fold is None else [fold])]
    data = Data(
        truth=values_for(kind, true, repr(truth)),
        truth_name=truth,
        context=frame.drop(columns=used),
        groups=None if groups is None else group_codes(column(frame, groups), frame.index),
        task=kind,
        metric=chosen,
    )
    classes = kind == "classification"
    outputs = {
        name: [outputs_of(each, true, repr(each.name), classes=classes) for each in by_seed]
        for name, by_seed in columns.items()
    }
    if folds is None and test_fraction is not None:
        raise fault("test_fraction", "describes the folds, so it needs a fold column")
    if folds is not None:
        _check_folds(folds, None if groups is None else column(frame, groups))
        test_fraction = 1 / len(set(folds)) if test_fraction is None else test_fraction
    outputs[BASELINE] = [outputs_of(_baseline(data, folds), true, BASELINE, classes=classes)]
    has_two_folds = folds is not None and len(set(folds)) == 2
    runs = Runs(
        data=data,
        rows=np.arange(len(frame)),
        outputs=outputs,
        seeds=range(max(len(by_seed) for by_seed in columns.values())),
        fold=folds,
        test_fraction=np.nan if test_fraction is None else test_fraction,
        resampling_seed=seed,
        notes=[TWO_FOLDS] * has_two_folds + [_OF_PROBABILITIES] * _rewards_extremes(data, every),
    )
    for note in runs.notes:
        warn(note)
    keys = [column(frame, key) if isinstance(key, Hashable) else key for key in wanted]
    keys = [key for key in keys if getattr(key, "name", None) != truth]
    caveat = "With no folds, the baseline is taken from the rows it is scored on, in its favour."
    return Audit(runs, ["truth", *keys], caveat=caveat if folds is None else "")


def _rewards_extremes(data: Data, predictions: Sequence[pd.Series[Any]]) -> bool:
    """The expected |y − q| of a 0 or 1 is linear in q, so least at an end, and not at P(y = 1)."""
    if data.metric is not METRICS["mae"] or not np.isin(data.truth, (0, 1)).all():
        return False
    return any(pd.to_numeric(each).between(0, 1, "neither").any() for each in predictions)


def _models(
    predictions: str | Sequence[Hashable] | Mapping[str, Sequence[Hashable]], truth: Hashable
) -> dict[str, list[Hashable]]:
    pairs: list[tuple[str, list[Hashable]]]
    if isinstance(predictions, Mapping):
        pairs = [(name, _as_list(labels)) for name, labels in predictions.items()]
    else:
        pairs = [(str(label), [label]) for label in _as_list(predictions)]
    models = dict(pairs)
    if not models or len(models) < len(pairs):
        raise fault("predictions", f"must name one or more different columns, not {predictions}")
    if any(truth in labels for labels in models.values()):
        raise ValueError(f"{truth!r} is the truth, so it cannot also be a prediction")
    check_seed_counts([len(labels) for labels in models.values()])
    return {f"{name} (given)" if name == BASELINE else name: models[name] for name in models}


def _as_list(labels: str | Sequence[Hashable]) -> list[Hashable]:
    return [labels] if isinstance(labels, str) else list(labels)


def _labelled(key: Any, frame: pd.DataFrame) -> Any:
    """An array with a value for each row gets their labels, so that it can lose the same rows."""
    is_by_row = isinstance(key, np.ndarray) and key.shape == (len(frame),)
    return pd.Series(key, frame.index) if is_by_row and frame.index.is_unique else key


def _scorable(frame: pd.DataFrame, scored: list[Hashable]) -> pd.DataFrame:
    """`scored` names the truth, then the predictions."""
    if is_cell_frame(frame):
        raise ValueError(
            "these are held-out cells, whose methods must not be pooled: "
            "use validation.compare for verdicts, and slice_errors or worst for the errors"
        )
    for name in scored:
        column(frame, name)
    frame, truth = without_totals(frame, scored), scored[0]
    known = column(frame, truth).notna()
    if known.sum() < 2:
        raise ValueError(f"an audit needs 2 or more rows with a {truth!r}, not {known.sum()}")
    if not known.all():
        warn(f"rows with no {truth!r} are not scored: {listed(frame.index[~known])}")
    return frame[known]


def _check_folds(folds: NDArray[Any], groups: pd.Series[Any] | None) -> None:
    if len(set(folds)) < 2:
        raise ValueError("the fold column holds only one fold: leave it out to resample the rows")
    if groups is not None:
        spans = pd.Series(folds).groupby(groups.to_numpy()).nunique()
        if len(split := spans.index[spans > 1]):
            warn(f"groups lie in more than one fold, which flatters the scores: {listed(split)}")


def _baseline(data: Data, folds: NDArray[Any] | None) -> pd.Series[Any]:
    """The mean or majority class of the other folds; with no folds, of the rows themselves."""

    def constant(values: NDArray[Any]) -> Any:
        return values.mean() if data.task == "regression" else pd.Series(values).mode().iloc[0]

    guess = np.full_like(data.truth, constant(data.truth))
    for fold in () if folds is None else set(folds):
        guess[folds == fold] = constant(data.truth[folds != fold])
    return pd.Series(guess)
