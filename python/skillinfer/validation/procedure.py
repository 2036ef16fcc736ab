"""What the two whole evaluations say alike: how entities were held out, and what that allows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from skillinfer._present.checklist import Checklist, Finding, judge
from skillinfer._present.rounding import aligned, rounded
from skillinfer._present.words import counted, entities
from skillinfer._table.groups import Groups
from skillinfer.validation.options import SplitOptions

__all__: list[str] = []


def splits_text(attrs: Mapping[Any, Any], options: SplitOptions) -> str:
    """Such as "10 random 80/20 splits (seed 42)"."""
    count, order = attrs["n_splits"], _name_of(options.get("order_by"), "the given order")
    design = {
        "random": counted(count, "random 80/20 split"),
        "folds": counted(count, "fold"),
        "ordered": f"{counted(count, 'block')} by {order}, each tested on what comes before it",
        "named": f"One named test set of {entities(attrs['n_test'][0])}",
    }[attrs["design"]]
    group = _name_of(options.get("groups"), "group")
    grouped = f", with each {group} on one side" if attrs["grouped"] else ""
    # Two folds raise a warning.
    is_few = count == 2 and attrs["design"] != "folds"
    few = "; two say little of the spread" if is_few else ""
    return f"{design} (seed {attrs['seed']}){grouped}{few}"


def tested_on(splits: str) -> str:
    """`splits` is from `splits_text`."""
    return f"Tested on held-out entities: {splits[0].lower()}{splits[1:]}."


def _name_of(given: Groups, otherwise: str) -> object:
    return (given.name if isinstance(given, pd.Series) else given) or otherwise


def spreads(summary: pd.DataFrame, rival: str, metrics: list[str]) -> pd.DataFrame:
    """Mean ± std, with a row for each method or strategy that has any of these metrics."""
    rows = summary[summary["metric"].isin(metrics)]
    columns = {}
    for metric in metrics:
        if len(its := rows[rows["metric"] == metric].set_index(rival)):
            columns[metric] = pd.Series(_spread_texts(its), its.index)
    return pd.DataFrame(columns, pd.Index(rows[rival].unique(), name=rival)).fillna("n/a")


def _spread_texts(rows: pd.DataFrame) -> list[str]:
    means, stds = rows["mean"], rows["std"]
    if (rows["n_splits"] < 2).all() or stds.isna().all():
        return aligned(means)
    stds = stds.mask(stds <= 1e-12 * means.abs(), 0.0)
    noise = float(stds[stds > 0].quantile(0.5, interpolation="lower"))
    pairs = zip(means, stds, strict=True)
    return [f"{rounded(mean, noise)} ± {rounded(std, noise)}" for mean, std in pairs]


def share_text(fraction: float) -> str:
    """A fraction observed, as it was given."""
    return f"{100 * fraction:g}%"


def with_shares_observed(table: pd.DataFrame) -> pd.DataFrame:
    """With a first level frac_observed in its index as text."""
    if table.index.names[0] != "frac_observed":
        return table
    return table.rename(index=share_text, level=0).rename_axis(["observed", *table.index.names[1:]])


def checklist_of(
    attrs: Mapping[Any, Any],
    *,
    baseline: str,
    leader: str,
    tied: Sequence[str],
    shown: Sequence[str],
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
        shown=shown,
        how_to_show="To see them, give the features to evaluate --observe, with --report.",
        has_noise=attrs["n_splits"] > 1,
    )
