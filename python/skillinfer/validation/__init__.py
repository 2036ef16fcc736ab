"""Measure how well profile inference works, on entities that the model has not seen."""

from skillinfer.validation.diagnostics import transfer_delta, twins, uncertainty_shrinkage
from skillinfer.validation.held_out import held_out_evaluation, held_out_predictions
from skillinfer.validation.learning_curve import active_learning_curve
from skillinfer.validation.selection_curve import selection_curve, target_agreement
from skillinfer.validation.verdicts import compare, summarize

__all__ = [
    "active_learning_curve",
    "compare",
    "held_out_evaluation",
    "held_out_predictions",
    "selection_curve",
    "summarize",
    "target_agreement",
    "transfer_delta",
    "twins",
    "uncertainty_shrinkage",
]
