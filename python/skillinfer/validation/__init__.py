"""Measure how well skillinfer's methods work on your table, using entities they have not seen.

The evaluations here take a `Population` and do the predicting themselves. They split its entities,
refit on the training rows, reveal a few features of each held-out entity, and score the predictions
of the others. `skillinfer.evaluation` is the other half: it knows nothing of a `Population`, and
judges the predictions and scores of any model, such as a scikit-learn classifier.

Start with `evaluate`, which compares methods and states a conclusion, or with `evaluate_selection`,
which does so for a choice of features. The functions that they are built from return plain frames:
`held_out_evaluation`, `held_out_predictions` and `selection_curve` give the rows, and `summarize`,
`compare` and `conclude` read them. `replay_assessment` tests an `Assessment` in the same way.
"""

from skillinfer.validation.conclusions import Conclusion, conclude
from skillinfer.validation.diagnostics import transfer_delta, twins, uncertainty_shrinkage
from skillinfer.validation.held_out import held_out_evaluation, held_out_predictions
from skillinfer.validation.learning_curve import active_learning_curve
from skillinfer.validation.method_evaluation import evaluate
from skillinfer.validation.method_result import Evaluation
from skillinfer.validation.replay import replay_assessment
from skillinfer.validation.replay_result import Replay
from skillinfer.validation.selection_curve import selection_curve, target_agreement
from skillinfer.validation.selection_evaluation import evaluate_selection
from skillinfer.validation.selection_result import SelectionEvaluation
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
