"""A model's score on the test rows."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, fields
from typing import Any

import pandas as pd

from skillinfer._present.blocks import Block, Displayed
from skillinfer._present.plain import json_ready
from skillinfer._present.rounding import rounded, with_interval
from skillinfer.evaluation.scoreboard import LEVEL

__all__ = ["Final"]


@dataclass(frozen=True, kw_only=True, repr=False)
class Final(Displayed):
    """The test score with its 95% interval, beside the score that the model was chosen on."""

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
    """The fitted model. A ledger does not keep it."""
    predictions: pd.DataFrame | None = field(default=None, compare=False)
    """The test rows with truth and prediction. A ledger does not keep them."""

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
        noise = (self.ci_upper - self.ci_lower) / 2
        share = "" if math.isnan(self.optimism_share) else f" ({self.optimism_share:+.0%})"
        text = (
            f"On {self.n:,} test rows, {self.name} scores {self.metric} "
            f"{with_interval(self.score, self.ci_lower, self.ci_upper, LEVEL)}, and the trivial "
            f"baseline {rounded(self.baseline_score, noise)}. Validation said "
            f"{rounded(self.validation_score, noise)}, so the optimism is "
            f"{rounded(self.optimism, noise, sign=True)}{share}. {self.caveat}"
        )
        return [text.rstrip()]

    def to_dict(self) -> dict[str, Any]:
        """The figures as plain values for JSON; undefined numbers are None."""
        figures = {each.name: getattr(self, each.name) for each in fields(self) if each.compare}
        return dict(json_ready(figures))
