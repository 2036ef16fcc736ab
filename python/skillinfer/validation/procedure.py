"""What the two whole evaluations say alike: how entities were held out, and what that allows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from skillinfer._present.checklist import Checklist, Finding, judge
from skillinfer._present.messages import Option
from skillinfer._present.words import counted
from skillinfer._support.errors import warn
from skillinfer._table.groups import Groups
from skillinfer.methods.registry import BUILT_IN

__all__: list[str] = []


def splits_text(attrs: Mapping[Any, Any], groups: Groups) -> str:
    """Such as "10 random 80/20 splits (seed 42)"."""
    kind = "fold" if attrs["folds"] else "random 80/20 split"
    name = groups.name if isinstance(groups, pd.Series) else groups
    grouped = f", with each {name or 'group'} on one side" if attrs["grouped"] else ""
    return f"{counted(attrs['n_splits'], kind)} (seed {attrs['seed']}){grouped}"


def twins_text(attrs: Mapping[Any, Any]) -> str:
    twins, tested = sum(attrs["n_twins"]), sum(attrs["n_test"])
    return f"{twins:,} of {tested:,} held-out entities had an identical twin in training."


def warn_of_doubts(results: pd.DataFrame) -> None:
    # On a 0–1 scale, an error above 1 needs a value far outside all that training has seen.
    if results.attrs["normalize"] and results.groupby("split")["rmse"].mean().max() > 1:
        warn(
            "Errors exceed the 0–1 scale: a few held-out values lie far outside their feature's "
            "training range, and rule these scores. Look for mixed units with inspect, and leave "
            "such columns out with ",
            Option("exclude"),
            ".",
        )
    for name, revision in results.attrs["revisions"].items():
        if revision != BUILT_IN[name].revision:
            warn(
                f"These scores are a finished checkpoint's, from revision {revision} of {name}. "
                f"To score revision {BUILT_IN[name].revision}, give ",
                Option("checkpoint"),
                " a new folder.",
            )


def spreads(summary: pd.DataFrame, rival: str, metrics: list[str]) -> pd.DataFrame:
    """Mean ± std, with a row for each method or strategy that has any of these metrics."""
    rows = summary[summary["metric"].isin(metrics)]
    table = rows.pivot(index=rival, columns="metric", values="text").fillna("n/a")
    present = [metric for metric in metrics if metric in table.columns]
    return table.reindex(index=rows[rival].unique(), columns=present).rename_axis(index=rival)


def checklist_of(
    attrs: Mapping[Any, Any], *, baseline: str, leader: str, tied: Sequence[str], errors_shown: bool
) -> Checklist:
    units: Finding = (True, "Errors are in the table's units.")
    if attrs["normalize"]:
        units = (False, "Features are normalised, and pooled on a 0–1 scale.")
    return judge(
        test_set=(
            None,
            "Each split refits on its training rows alone, but no final test set was put aside: "
            "settings that were chosen by these scores will look better here than on new entities.",
        ),
        baseline=baseline,
        is_classification=False,
        units=units,
        n_seeds=attrs["n_splits"],
        n_splits=attrs["n_splits"],
        are_folds=bool(attrs["folds"]),
        n_rows=attrs["n_train"][0] + attrs["n_test"][0],
        leader=leader,
        tied=tied,
        shown=("slices", "worst") if errors_shown else (),
        how_to_show="The report of an evaluation that observes the chosen features has them.",
        has_noise=attrs["n_splits"] > 1,
    )
