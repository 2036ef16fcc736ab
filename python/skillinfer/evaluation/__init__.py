"""Say whether a difference is real, where the errors are, and whether the test set is unspent."""

from __future__ import annotations

from skillinfer.evaluation.confusion import Confusion, confusion_matrix
from skillinfer.evaluation.intervals import conformal_bound
from skillinfer.evaluation.noise import Spread, spread
from skillinfer.evaluation.slices import best, slice_errors, worst
from skillinfer.evaluation.verdicts import Gap, compare_scores, holm

__all__ = [
    "Confusion",
    "Gap",
    "Spread",
    "best",
    "compare_scores",
    "conformal_bound",
    "confusion_matrix",
    "holm",
    "slice_errors",
    "spread",
    "worst",
]
