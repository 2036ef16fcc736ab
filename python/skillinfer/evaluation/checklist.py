"""What a set of results shows for the checklist."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from skillinfer._present.checklist import Checklist, Finding, judge
from skillinfer.evaluation.results import Results
from skillinfer.evaluation.runs import BASELINE, Runs

__all__: list[str] = []


def checklist_of(
    results: Results,
    runs: Runs,
    *,
    test_set: Finding,
    shown: Collection[str],
    rows: int,
    seeded: bool,
) -> Checklist:
    """`seeded` is False where it is known that no model takes a seed."""
    is_classification = results.task == "classification"
    units: Finding = (False, f"{results.metric} is not in the target's units; mae and rmse are.")
    if runs.data.metric.in_target_units:
        units = (True, f"{results.metric} is in the units of the target as it was given.")
    checklist = judge(
        test_set=test_set,
        baseline=f"The {'majority class' if is_classification else 'mean'}",
        is_classification=is_classification,
        units=units,
        n_seeds=len(runs.seeds) if seeded or len(runs.seeds) > 1 else None,
        n_splits=1 if runs.fold is None else len(pd.unique(runs.fold)),
        are_folds=runs.fold is not None,
        n_rows=rows,
        leader=results.winner,
        tied=results.tied if results.beats_baseline else [BASELINE, *results.tied],
        shown=shown,
        how_to_show="Call .{}() on the results.",
    )
    if runs.data.leak:
        return replace(checklist, gaps_above_noise=(False, runs.data.leak))
    return checklist
