"""A study's metrics and tables in a user's words."""

from __future__ import annotations

from collections.abc import Iterable

import pandas as pd

from skillinfer._present.rounding import interval_columns

GUESSING = {
    "regression": "always guessing the mean",
    "classification": "always guessing the most common class",
}
_METRICS = {
    "mae": "average error (mae)",
    "rmse": "root mean square error (rmse)",
    "mse": "mean squared error (mse)",
    "mape": "average relative error (mape)",
    "r2": "share of variance explained (r2)",
    "balanced_accuracy": "balanced accuracy",
}


def metric_words(name: str) -> str:
    return _METRICS.get(name, name)


def bias_note(slices: Iterable[pd.DataFrame]) -> str:
    """Rows in a high band of the truth are there partly by luck, which no model foresees."""
    note = "Bias is the mean of prediction − truth: above 0, the model aims too high."
    if any(table.index.name == "truth" for table in slices):
        note += " Even the best model aims too high for a low truth, and too low for a high one."
    return note


def shown_slices(table: pd.DataFrame) -> pd.DataFrame:
    """A table of `Results.slices` for one model, with each interval in one column."""
    shown = table.copy()
    for at, lower in enumerate(table.columns):
        if lower.endswith("_lower"):
            value, upper = table.columns[at - 1], table.columns[at + 1]
            shown[value], shown[lower] = interval_columns(
                shown[value], shown[lower], shown.pop(upper)
            )
    shown = shown.rename(
        columns=lambda name: "its 95% interval" if name.endswith("_lower") else name
    )
    for name in table.columns.intersection(["rmse", "bias"]):
        if f"{name}_lower" not in table:
            shown[name] = interval_columns(table[name], table["ci_lower"], table["ci_upper"])[0]
    if not table["small"].any():
        shown = shown.drop(columns="small")
    headings = {"n": "rows", "mae": "average error", "small": "too few to judge"}
    return shown.rename(columns=headings)
