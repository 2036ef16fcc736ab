"""What `evaluate` and `select` share: the splits' settings, their description, and the verdict."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from typing import Any

import pandas as pd

from skillinfer import validation
from skillinfer._errors import require, warn
from skillinfer.cli.messages import counted
from skillinfer.cli.shared_options import HoldingOut
from skillinfer.evaluation.checklist import Checklist, Finding
from skillinfer.population import Population

_SECONDS_TO_CONNECT = 10


@contextmanager
def split_settings(options: HoldingOut, pop: Population) -> Iterator[dict[str, Any]]:
    """The library's keyword arguments, but for the checkpoint, which fits one run alone."""
    if options.folds is not None and options.n_splits is not None:
        raise ValueError("give --folds or --n-splits, not both")
    if options.groups is not None and options.group_twins:
        raise ValueError("give --groups or --group-twins, not both")
    if options.groups is not None and pop.attributes.columns.empty:
        raise ValueError(
            "--groups names a text column, and the table has none: "
            "add some with --attributes FILE, or read one with --text"
        )
    settings = {
        "folds": options.folds,
        "groups": validation.twins(pop)["group"] if options.group_twins else options.groups,
        "obs_noise": options.obs_noise,
        "seed": options.seed,
        "n_threads": options.n_threads,
        "progress": sys.stderr.isatty(),
    }
    if options.n_splits is not None:
        settings["n_splits"] = options.n_splits
    with ExitStack() as stack:
        if options.scheduler is not None:
            settings["executor"] = stack.enter_context(_cluster(options.scheduler))
        yield settings


@contextmanager
def _cluster(address: str) -> Iterator[Any]:
    distributed = require("distributed", "dask")
    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OSError(f"no Dask scheduler answers at {address!r}: {error}") from None
    with client:
        try:
            yield client
        except (distributed.KilledWorker, CancelledError) as error:
            raise OSError(f"the cluster at {address} dropped a split: {error}") from None


def splits_text(attrs: Mapping[Any, Any], options: HoldingOut) -> str:
    """Such as "10 random 80/20 splits (seed 42)"."""
    kind = "fold" if attrs["folds"] else "random 80/20 split"
    together = "twins" if options.group_twins else f"each {options.groups!r}"
    grouped = f", with {together} on one side" if attrs["grouped"] else ""
    return f"{counted(attrs['n_splits'], kind)} (seed {attrs['seed']}){grouped}"


def twins_text(attrs: Mapping[Any, Any]) -> str:
    twins, tested = sum(attrs["n_twins"]), sum(attrs["n_test"])
    return f"{twins:,} of {tested:,} held-out entities had an identical twin in training."


def warn_if_outliers_rule(results: pd.DataFrame) -> None:
    """On a 0–1 scale, an error above 1 needs a value far outside all that training has seen."""
    if results.attrs["normalize"] and results.groupby("split")["rmse"].mean().max() > 1:
        warn(
            "Errors exceed the 0–1 scale: a few held-out values lie far outside their feature's "
            "training range, and rule these scores. Look for mixed units with `skillinfer "
            "inspect`, and leave such columns out with --exclude."
        )


def spreads(summary: pd.DataFrame, rival: str, metrics: list[str]) -> pd.DataFrame:
    """Mean ± std, with a row for each method or strategy that has any of these metrics."""
    rows = summary[summary["metric"].isin(metrics)]
    table = rows.pivot(index=rival, columns="metric", values="text").fillna("n/a")
    present = [metric for metric in metrics if metric in table.columns]
    return table.reindex(index=rows[rival].unique(), columns=present).rename_axis(index=rival)


def checklist_for(
    attrs: Mapping[Any, Any], *, baseline: str, gaps: Finding, errors_shown: bool
) -> Checklist:
    """The ten points, from what the command really did."""
    count = attrs["n_splits"]
    units: Finding = (True, "Errors are in the table's units.")
    if attrs["normalize"]:
        units = (False, "Features are pooled on a 0–1 scale, because of --normalize.")
    folds: Finding = (True, f"{count} folds test every entity once.")
    if not attrs["folds"]:
        folds = (None, "Repeated random splits stand in for folds; --folds tests every entity.")
    repeated: Finding = (True, f"Each of {count} splits draws its own entities and noise.")
    noise: Finding = (True, "Scores come with their spread, and gaps with an interval.")
    if count < 2:
        folds = repeated = noise = (False, "One split says nothing about noise.")
    elsewhere: Finding = (False, "Run evaluate with --observe and --report to see them.")
    return Checklist(
        test_set_untouched=(
            None,
            "Each split refits on its training rows alone, but no final test set was put aside: "
            "settings that were chosen by these scores will look better here than on new entities.",
        ),
        trivial_baseline=(True, baseline),
        real_units=units,
        several_seeds=repeated,
        gaps_above_noise=gaps,
        k_fold_on_small_data=folds,
        errors_sliced=(True, "The slices are below.") if errors_shown else elsewhere,
        confusion_matrix_read=(None, "This is a regression."),
        worst_predictions_read=(True, "They are listed below.") if errors_shown else elsewhere,
        uncertainty_reported=noise,
    )
