"""Measure how well profile inference works, on entities that the model has not seen."""

from skillinfer.validation.conclusions import Conclusion, conclude
from skillinfer.validation.diagnostics import transfer_delta, twins, uncertainty_shrinkage
from skillinfer.validation.held_out import held_out_evaluation, held_out_predictions
from skillinfer.validation.learning_curve import active_learning_curve
from skillinfer.validation.method_evaluation import Evaluation, evaluate
from skillinfer.validation.replay import replay_assessment
from skillinfer.validation.replay_result import Replay
from skillinfer.validation.selection_curve import selection_curve, target_agreement
from skillinfer.validation.selection_evaluation import SelectionEvaluation, evaluate_selection
from skillinfer.validation.verdicts import compare, summarize

__all__ = [
    "Conclusion",
    "Evaluation",
    "Replay",
    "SelectionEvaluation",
    "active_learning_curve",
    "compare",
    "conclude",
    "evaluate",
    "evaluate_selection",
    "held_out_evaluation",
    "held_out_predictions",
    "replay_assessment",
    "selection_curve",
    "summarize",
    "target_agreement",
    "transfer_delta",
    "twins",
    "uncertainty_shrinkage",
]
