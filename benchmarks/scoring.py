"""What several benchmarks do with held-out values. It must also import under version 0.1."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd


def covers(shown: Any, truth: pd.DataFrame) -> pd.DataFrame:
    """True where the interval of a prediction holds the truth; False where either is NaN."""
    return (shown.ci_lower <= truth) & (truth <= shown.ci_upper)


def errors_on(shown: Any, truth: pd.DataFrame) -> np.ndarray:
    """Absolute, where `truth` is not NaN. A cell that was not predicted has an infinite one."""
    return (shown.mean - truth).abs().fillna(np.inf).to_numpy()[truth.notna()]


def intervals_on(shown: Any, truth: pd.DataFrame) -> dict[str, float]:
    """The coverage and the median width, where `truth` is not NaN."""
    scored = truth.notna().to_numpy()
    return {
        "coverage": covers(shown, truth).to_numpy()[scored].mean(),
        "width": np.nanmedian((shown.ci_upper - shown.ci_lower).to_numpy()[scored]),
    }


def finish(run: Any, answers: pd.DataFrame) -> pd.DataFrame:
    """Tell an assessment all that it asks for, and return its results."""
    while len(batch := run.ask()):
        rows = answers.index.get_indexer(batch["entity"])
        columns = answers.columns.get_indexer(batch["feature"])
        run.tell(batch.assign(value=answers.to_numpy()[rows, columns]))
    return run.results()
