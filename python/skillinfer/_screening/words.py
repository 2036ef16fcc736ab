"""What is said of careless respondents."""

from __future__ import annotations

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skillinfer._present.words import joined, listed
from skillinfer._screening.screen import CONSTANT, RANDOM
from skillinfer._support.arrays import Floats

#: What a respondent of each kind gave.
GAVE = {RANDOM: "answers that contradict each other", CONSTANT: "one answer nearly throughout"}


def flagged_text(
    reasons: NDArray[np.object_], scores: Floats, names: pd.Index[Any], examined: int, total: int
) -> str:
    """A sentence that counts each kind, and names the clearest. At least one must be flagged."""
    rows = np.flatnonzero(reasons != "")
    rows = rows[np.argsort(-scores[rows], kind="stable")]
    kinds = [f"{n:,} gave {GAVE[kind]}" for kind, n in Counter(reasons[rows]).most_common()]
    scope = f" examined among {total:,}" if examined < total else ""
    return (
        f"Of {examined:,} respondents{scope}, {joined(kinds)}, which looks careless: "
        f"{listed(names.take(rows).to_flat_index().tolist(), 3)}."
    )
