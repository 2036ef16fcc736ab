"""A model's score on the test rows."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, fields
from typing import Any

import pandas as pd

from skillinfer._present.blocks import Block, Displayed
from skillinfer._present.plain import json_ready
from skillinfer._present.rounding import percent, rounded, with_interval
from skillinfer.evaluation._words import metric_words
from skillinfer.evaluation.scoreboard import LEVEL

__all__ = ["Final"]


@dataclass(frozen=True, kw_only=True, repr=False)
class Final(Displayed):
    """The test score with its 95% interval, beside the score that the model was chosen on.

    Attributes:
        name: The model that was scored.
        metric: The name of the score.
        higher_is_better: Which way the score counts.
        score: The score on the test rows.
        ci_lower: The lower end of its interval.
        ci_upper: The upper end of its interval.
        n: The number of test rows.
        validation_score: The model's mean score when it was compared.
        baseline_score: The trivial baseline's score on the test rows.
        caveat: A doubt that the score carries, such as a test set that was already spent.
        model: The fitted model. A ledger does not keep it.
        predictions: The test rows with truth and prediction. A ledger does not keep them.
    """

    name: str
    metric: str
    higher_is_better: bool
    score: float
    ci_lower: float
    ci_upper: float
    n: int
    validation_score: float
    baseline_score: float
    caveat: str = ""
    model: Any = field(default=None, compare=False)
    predictions: pd.DataFrame | None = field(default=None, compare=False)

    @property
    def optimism(self) -> float:
        """How much worse the test score is than the validation score."""
        change = self.score - self.validation_score
        return (-change if self.higher_is_better else change) + 0.0

    @property
    def optimism_share(self) -> float:
        """The optimism as a share of the validation score; NaN where that is 0."""
        return self.optimism / abs(self.validation_score) if self.validation_score else math.nan

    def blocks(self) -> list[Block]:
        """What is printed: the scores in one paragraph."""
        noise = (self.ci_upper - self.ci_lower) / 2
        change = percent(abs(self.optimism_share))
        if math.isnan(self.optimism_share):
            change = rounded(abs(self.optimism), noise)
        outcome = f"{change} {'worse' if self.optimism > 0 else 'better'}"
        text = (
            f"On {self.n:,} test rows, the {metric_words(self.metric)} of {self.name} is "
            f"{with_interval(self.score, self.ci_lower, self.ci_upper, LEVEL)}, against "
            f"{rounded(self.baseline_score, noise)} for the trivial baseline. In validation it was "
            f"{rounded(self.validation_score, noise)}, so the test came out "
            f"{outcome if self.optimism else 'the same'}. {self.caveat}"
        )
        return [text.rstrip()]

    def to_dict(self) -> dict[str, Any]:
        """The figures as plain values for JSON; undefined numbers are None."""
        figures = {each.name: getattr(self, each.name) for each in fields(self) if each.compare}
        return dict(json_ready(figures))
