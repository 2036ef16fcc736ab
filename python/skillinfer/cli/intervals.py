"""Predictions with their intervals, as the commands show them."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from skillinfer import Population, Predictions, Profile
from skillinfer._present.blocks import Block
from skillinfer._present.rounding import PERCENTILES, interval_columns, percentile_text
from skillinfer._present.words import shortened
from skillinfer.cli.notes import note

__all__: list[str] = []


_MOST_FEATURES_LISTED = 1000
_FIRST_ROWS = 20


def rows_of(predictions: Predictions, method: str) -> pd.DataFrame:
    if not predictions.has_intervals:
        note_no_intervals(method)
    return predictions.to_frame()


def described(cells: pd.DataFrame, pop: Population) -> pd.DataFrame:
    """With a last column of the features' wording, if any of these has one."""
    wording = pop.descriptions
    if wording is None or "feature" not in cells:
        return cells
    texts = cells["feature"].map(wording.to_dict().get)
    return cells.assign(description=texts) if texts.notna().any() else cells


def note_no_intervals(method: str) -> None:
    note(f"--method {method} gives means without intervals.")


def novelty_facts(profile: Profile) -> dict[str, Any]:
    return {
        "novelty": profile.novelty,
        "outside": profile.outside,
        "outside_reason": profile.outside_reason or None,
    }


def listing(cells: pd.DataFrame, level: float, flag: str) -> list[Block]:
    """The rows as text. Those of very many features are cut short; `flag` writes them all."""
    if "feature" not in cells or cells["feature"].nunique() <= _MOST_FEATURES_LISTED:
        return [readable(cells, level)]
    return [
        readable(cells.head(_FIRST_ROWS), level),
        f"These are the first {_FIRST_ROWS} of {len(cells):,}: {flag} FILE or --json gives all.",
    ]


def readable(cells: pd.DataFrame, level: float) -> pd.DataFrame:
    """Rows as `Predictions.to_frame` gives them, as text, with a mark on those outside."""
    mean, interval = interval_columns(cells["mean"], cells["ci_lower"], cells["ci_upper"])
    shown = pd.DataFrame({"predicted": mean, f"{100 * level:g}% interval": interval})
    numbers = [
        "mean",
        "std",
        "ci_lower",
        "ci_upper",
        "novelty",
        "outside",
        "careless",
        "description",
    ]
    if "percentile" in cells:
        numbers += PERCENTILES
        shown["percentile"] = list(map(percentile_text, *(cells[name] for name in PERCENTILES)))
    table = cells.drop(columns=numbers, errors="ignore").reset_index(drop=True).join(shown)
    table = table.rename(columns={"support": "entities with it"})
    if "outside" in cells and cells["outside"].any():
        table["note"] = np.where(cells["outside"], "outside the table", "")
    if "careless" in cells and (is_careless := (cells["careless"] != "").to_numpy()).any():
        reasons = "careless: " + cells["careless"].to_numpy(object)
        table["note"] = np.where(is_careless, reasons, table.get("note", ""))
    if "description" in cells:
        table["description"] = [shortened(text) for text in cells["description"]]
    return table
