"""Say whether a difference is real, where the errors are, and whether the test set is unspent."""

from __future__ import annotations

from typing import TYPE_CHECKING

from skillinfer._present.checklist import Checklist
from skillinfer._present.extras import require
from skillinfer.evaluation.auditing import Audit, audit
from skillinfer.evaluation.bootstrap import compare_predictions
from skillinfer.evaluation.confusion import Confusion, confusion_matrix
from skillinfer.evaluation.final import Final
from skillinfer.evaluation.gaps_kept import group_gaps
from skillinfer.evaluation.intervals import conformal_bound
from skillinfer.evaluation.ledger import TestSetSpent
from skillinfer.evaluation.noise import Spread, spread
from skillinfer.evaluation.pooling import Pooled, pool
from skillinfer.evaluation.results import Results, SearchResults
from skillinfer.evaluation.slices import best, slice_errors, worst
from skillinfer.evaluation.verdicts import Gap, compare_scores, holm

if TYPE_CHECKING:
    from skillinfer.evaluation.study import Study

__all__ = [
    "Audit",
    "Checklist",
    "Confusion",
    "Final",
    "Gap",
    "Pooled",
    "Results",
    "SearchResults",
    "Spread",
    "Study",
    "TestSetSpent",
    "audit",
    "best",
    "compare_predictions",
    "compare_scores",
    "conformal_bound",
    "confusion_matrix",
    "group_gaps",
    "holm",
    "pool",
    "slice_errors",
    "spread",
    "worst",
]


def __getattr__(name: str) -> object:
    # Study alone needs scikit-learn, which is an extra and slow to import.
    if name == "Study":
        require("sklearn", "sklearn")
        from skillinfer.evaluation.study import Study

        return Study
    raise AttributeError(f"module 'skillinfer.evaluation' has no attribute {name!r}")
