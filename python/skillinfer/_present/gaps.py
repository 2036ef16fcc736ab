"""Gaps and their verdicts in words, with the reason for a "no result" that looks like one."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import pandas as pd

from skillinfer._present.columns import p_text
from skillinfer._present.rounding import interval_columns

_AMONG_SEVERAL = "it may be chance among several comparisons"
_WITHIN_MARGIN = "the gap does not exceed the margin"
HOW_TO_READ = (
    "A gap is the first score minus the second, with its own 95% interval. A verdict also allows "
    "for the number of comparisons (Holm's correction), as the p-value does."
)


def why_no_result(row: Mapping[Any, Any]) -> str:
    """Empty for a verdict, and where an interval that holds zero is reason enough.

    `row` is one of `validation.compare`, `Results.verdicts` or `Assessment.results`.
    """
    if row["verdict"] != "no result":
        return ""
    if isinstance(doubt := row.get("doubt"), str) and doubt:
        return doubt
    prefix = "gap" if "gap_lower" in row else "ci"
    lower, upper = row[f"{prefix}_lower"], row[f"{prefix}_upper"]
    if pd.isna(lower) or pd.isna(upper):
        return "the gap has no interval"
    if lower <= 0 <= upper:
        return ""
    if prefix == "gap":
        return _WITHIN_MARGIN
    return _AMONG_SEVERAL if pd.notna(row.get("p_holm")) else ""


def verdict_texts(gaps: pd.DataFrame) -> list[str]:
    """The column `verdict` as it is shown: each with its reason, if it needs one."""
    rows = gaps.to_dict("records")
    return [": ".join(filter(None, (row["verdict"], why_no_result(row)))) for row in rows]


def gap_columns(gaps: pd.DataFrame) -> pd.DataFrame:
    """The gap, its interval, the p-value and the verdict, as text under plain headings."""
    gap, interval = interval_columns(gaps["gap"], gaps["ci_lower"], gaps["ci_upper"])
    p_values = list(map(p_text, gaps["p_holm"]))
    table = {"gap": gap, "95% interval": interval, "p-value": p_values}
    return pd.DataFrame(table, gaps.index).assign(verdict=verdict_texts(gaps))


def shown_gaps(gaps: pd.DataFrame) -> pd.DataFrame:
    """`validation.compare` or `Results.verdicts` for people. The verdict is on the first name."""
    shown = gap_columns(gaps)
    shown.insert(0, "verdict on the first", shown.pop("verdict"))  # a phone shows the left part
    shown.insert(0, "first", gaps["a"].to_numpy())
    shown.insert(1, "second", gaps["b"].to_numpy())
    if "frac_observed" in gaps and gaps["frac_observed"].nunique() > 1:
        shown.insert(0, "observed", [f"{100 * share:g}%" for share in gaps["frac_observed"]])
    if "step" in gaps and gaps["step"].nunique() > 1:
        shown.insert(0, "measured", gaps["step"].to_numpy())
    return shown.reset_index(drop=True)
