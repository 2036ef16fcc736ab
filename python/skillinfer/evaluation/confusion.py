"""Which classes are taken for which."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from skillinfer._present.blocks import Block, Displayed
from skillinfer._present.words import listed
from skillinfer._support.checks import check_share
from skillinfer.evaluation._columns import (
    MOST_GUESSED_CLASSES,
    as_series,
    check_classes,
    complete,
    group_codes,
    is_number,
    is_whole,
    per_row,
)
from skillinfer.evaluation.intervals import rate_interval

__all__ = ["Confusion", "confusion_matrix"]


NOT_CLASSES = "a confusion matrix needs classes, and this is a regression: slice the errors instead"


@dataclass(frozen=True, repr=False, eq=False)
class Confusion(Displayed):
    """Counts with the true class in rows, and the accuracy with its Wilson interval.

    Attributes:
        table: The counts, with a row for each true class and a column for each predicted one.
        accuracy: The share of rows that are right.
        ci_lower: The lower end of its interval.
        ci_upper: The upper end of its interval.
        level: The level of that interval.
    """

    table: pd.DataFrame
    accuracy: float
    ci_lower: float
    ci_upper: float
    level: float

    @property
    def recall(self) -> pd.Series[float]:
        """The share of each true class that was found; NaN for a class with no rows."""
        return self.table.sum(axis=1).rdiv(np.diag(self.table)).rename("recall")

    @property
    def balanced_accuracy(self) -> float:
        """The mean recall of the classes that occur."""
        return float(self.recall.mean())

    def blocks(self) -> list[Block]:
        """What is printed: the accuracy, and the counts with the share of each class found."""
        recall = self.recall.map(lambda share: "n/a" if np.isnan(share) else f"{share:.3f}")
        return [
            f"The accuracy is {self.accuracy:.3f} ({100 * self.level:g}% interval "
            f"{self.ci_lower:.3f} to {self.ci_upper:.3f}), or {self.balanced_accuracy:.3f} with "
            "each class weighed equally. Rows are the true class, and columns the predicted one.",
            pd.concat([self.table, recall.rename("share found")], axis=1).rename_axis(
                columns="predicted"
            ),
        ]


def confusion_matrix(
    truth: ArrayLike,
    prediction: ArrayLike,
    labels: Iterable[Hashable] | None = None,
    *,
    groups: ArrayLike | None = None,
    level: float = 0.95,
) -> Confusion:
    """Count each pair of true and predicted class.

    Args:
        truth: Each row's true class. Quantities are an error.
        prediction: Each row's predicted class.
        labels: The classes in their order, also those that do not occur.
        groups: A group for each row, so that the interval allows for rows that are alike.
        level: The level of the accuracy's interval.

    Examples:
        >>> confusion_matrix(["a", "b", "b"], ["b", "b", "b"]).table.to_numpy().tolist()
        [[0, 1], [0, 2]]
    """
    check_share(level, "level")
    true = complete(as_series(truth, "truth"), "truth")
    given = prediction if isinstance(truth, pd.Series) else np.asarray(prediction, dtype=object)
    predicted = complete(per_row(given, true.index, "prediction"), "prediction")
    classes = classes_of(true, predicted) if labels is None else list(labels)
    if labels is None:
        _refuse_regression(true, predicted, len(classes))
        check_classes(true, predicted, "prediction")
    position = {label: i for i, label in enumerate(classes)}
    if len(position) < len(classes):
        raise ValueError(f"labels repeat: {listed(classes)}")
    if unknown := [label for label in classes_of(true, predicted) if label not in position]:
        raise ValueError(f"labels lacks {listed(unknown)}")
    rows, columns = (np.array([position[x] for x in side.tolist()]) for side in (true, predicted))
    counts = np.zeros((len(classes), len(classes)), dtype=np.int64)
    np.add.at(counts, (rows, columns), 1)
    hits = (rows == columns).astype(np.float64)
    lower, upper = rate_interval(hits, group_codes(groups, true.index), level)
    index = pd.Index(classes, tupleize_cols=False)
    table = pd.DataFrame(counts, index=index.rename("true"), columns=index.rename("predicted"))
    return Confusion(table, float(hits.mean()), lower, upper, level)


def classes_of(*sides: pd.Series[Any]) -> list[Any]:
    """A categorical's own classes in their order, then those that occur, sorted."""
    declared = [
        label
        for side in sides
        if isinstance(side.dtype, pd.CategoricalDtype)
        for label in side.cat.categories.tolist()
    ]
    seen = dict.fromkeys(label for side in sides for label in side.unique().tolist())
    try:
        ordered = sorted(seen)
    except TypeError:
        ordered = sorted(seen, key=str)
    return list(dict.fromkeys([*declared, *ordered]))


def _refuse_regression(true: pd.Series[Any], predicted: pd.Series[Any], distinct: int) -> None:
    if not (is_number(true) and is_number(predicted)):
        return
    scattered = distinct > max(MOST_GUESSED_CLASSES, len(true) / 4)
    disjoint = distinct > 4 and not predicted.isin(true).any()
    if scattered or disjoint or not (is_whole(true) and is_whole(predicted)):
        raise ValueError(f"{NOT_CLASSES}, or pass labels= if these numbers are classes")
