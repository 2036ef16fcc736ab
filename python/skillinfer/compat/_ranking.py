"""Several profiles against one task."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import pandas as pd

from skillinfer.compat.state import Profile


def rank_agents(
    task_vector: Any, profiles: Mapping[Any, Profile], threshold: float | None = None
) -> pd.DataFrame:
    """Rank named profiles by their `Profile.match_score` on one task, the highest first.

    Returns:
        A frame with `agent`, `expected_score`, `std` and `p_above_threshold`.
    """
    scores = [(name, each.match_score(task_vector, threshold)) for name, each in profiles.items()]
    scores.sort(key=lambda pair: -pair[1].score)
    rows = [(name, match.score, match.std, match.p_above_threshold) for name, match in scores]
    return pd.DataFrame(rows, columns=["agent", "expected_score", "std", "p_above_threshold"])
