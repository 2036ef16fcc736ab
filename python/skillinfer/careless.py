"""Respondents who answered at random, or with one answer throughout.

See docs/how-it-works/trust.md.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from skillinfer._screening.screen import FALSE_ALARMS, screen_of, unasked_screen
from skillinfer._screening.words import flagged_text
from skillinfer._support.progress import progress_bar
from skillinfer._table.dataset import Dataset

__all__: list[str] = []


_MOST_ROWS_INSPECTED = 20_000


def screen(data: Dataset, frame: pd.DataFrame | None, *, progress: bool) -> pd.DataFrame:
    """See `Population.careless`."""
    observed = data.values if frame is None else data.batch_of(frame)[0]
    judge = screen_of(data)
    answers = judge.items.answers(observed)
    with progress_bar("Screening", len(answers), show=progress) as tick:
        found = judge.evidence(answers, tick)
        reasons = judge.reasons(found)
    columns = {
        "answered": found.answered,
        "random": found.random,
        "constant": found.constant,
        "score": found.score,
        "careless": np.asarray(reasons != ""),
        "reason": reasons,
    }
    return pd.DataFrame(columns, data.entities.index if frame is None else frame.index)


def is_questionnaire(data: Dataset) -> bool:
    """Whether careless answering is looked for without being asked."""
    return unasked_screen(data) is not None


def inspected(data: Dataset) -> tuple[pd.Series[Any], str] | None:
    """For a questionnaire: each row's reason, NA beyond a long table's sample, and a sentence."""
    if (judge := unasked_screen(data)) is None:
        return None
    names = data.entities.index
    rows = np.arange(0, len(names), 1 + (len(names) - 1) // _MOST_ROWS_INSPECTED)
    found = judge.evidence(judge.items.answers(data.values[rows]))
    reasons = np.full(len(names), None, dtype=object)
    reasons[rows] = some = judge.reasons(found)
    text = "Careless answering: none found."
    if (some != "").any():
        text = flagged_text(some, found.score, names.take(rows), len(rows), len(names))
        text += f" Up to about {FALSE_ALARMS:.0%} of attentive ones look so by chance."
    return pd.Series(reasons, names, dtype=object, name="careless"), text
