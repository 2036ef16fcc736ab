"""A plan in a user's words: what to measure, and what that saves."""

from __future__ import annotations

import math
from collections.abc import Collection

import pandas as pd

from skillinfer._present.rounding import percent
from skillinfer._present.words import counted, joined

_LONGEST_LIST = 160


def plan_lines(steps: pd.DataFrame, n_features: int, costs: Collection[float]) -> list[str]:
    """`steps` is a plan's table, and `costs` has one for each feature whose cost is known."""
    count, names = len(steps), joined(list(map(str, steps["feature"])))
    which = f": {names}" if len(names) <= _LONGEST_LIST else ", as the plan lists them"
    lines = [f"Measure {count:,} of the {counted(n_features, 'feature')}{which}."]
    if saved := n_features - count:
        share = percent(saved / n_features)
        lines.append(f"That saves {counted(saved, 'measurement')} for each entity ({share}).")
    spent, whole = steps["cost"].sum(skipna=False), math.fsum(costs)
    if whole > 0 and not math.isnan(spent):
        every = "all" if len(costs) == n_features else f"the {len(costs):,} that have a cost"
        share = percent(max(0.0, round(1 - spent / whole, 12)))
        lines.append(f"It costs {spent:,.6g}, against {whole:,.6g} for {every}: {share} less.")
    return lines
