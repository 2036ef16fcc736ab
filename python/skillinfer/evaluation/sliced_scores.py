"""A study's own metric in each slice of its rows: for one model, or as the gap between two."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from skillinfer.evaluation.bootstrap import DRAWS, Resampled, resample, resampled_gap
from skillinfer.evaluation.intervals import Codes
from skillinfer.evaluation.runs import Runs
from skillinfer.evaluation.scoreboard import LEVEL
from skillinfer.evaluation.scoring import METRICS, Outputs
from skillinfer.evaluation.verdicts import Gap, gap_table, with_holm

__all__: list[str] = []


#: scikit-learn takes a millisecond for each score.
_DRAWS_OF_A_SCORER = 200
_ALREADY_SHOWN = (METRICS["mae"], METRICS["accuracy"])


def with_own_metric(
    table: pd.DataFrame, runs: Runs, outputs: Outputs, slices: Codes
) -> pd.DataFrame:
    """A table of `slice_errors`, with the metric and its interval after the counts."""
    metric = runs.data.metric
    if metric.built_in and any(metric.name == each.name for each in _ALREADY_SHOWN):
        return table
    name = metric.name
    if name in table:
        table, name = (
            (table.drop(columns=name), name) if metric.built_in else (table, f"own {name}")
        )
    needs_draws = not (metric.built_in and metric.interval)
    rows = [
        (found[0].by_seed[0], found[0].ci_lower, found[0].ci_upper) if found else (math.nan,) * 3
        for found in _by_slice(runs, [[outputs]], slices, needs_draws=needs_draws)
    ]
    own = pd.DataFrame(rows, table.index, [name, f"{name}_lower", f"{name}_upper"])
    counts = 1 + ("n_groups" in table)
    return pd.concat([table.iloc[:, :counts], own, table.iloc[:, counts:]], axis=1)


def gaps_by_slice(
    table: pd.DataFrame,
    runs: Runs,
    names: tuple[str, str],
    outputs: Sequence[Sequence[Outputs]],
    slices: Codes,
) -> pd.DataFrame:
    """The counts of that table, both models' scores, and the gap a − b with its verdict."""
    higher, inflation = runs.data.metric.higher_is_better, 1.0
    if runs.fold is not None:
        # Resampling rows misses that the folds' models share training rows. This is the factor
        # by which the corrected t-test raises the variance for that.
        inflation += len(pd.unique(runs.fold)) * runs.test_fraction / (1 - runs.test_fraction)
    scores, gaps = [], []
    for found in _by_slice(runs, outputs, slices, needs_draws=True):
        scores.append([each.by_seed.mean() for each in found] or [math.nan] * 2)
        gaps.append(
            resampled_gap(
                *found, names=names, higher_is_better=higher, level=LEVEL, inflation=inflation
            )
            if found
            else Gap(names, math.nan, 0, higher, LEVEL, doubt="the metric is undefined here")
        )
    verdicts = gap_table(with_holm(gaps)).drop(columns=["a", "b"]).set_axis(table.index)
    counts = table[[name for name in ("n", "n_groups") if name in table]]
    taken = {*counts, *verdicts, "small"}
    titles = [f"{name} (model)" if name in taken else name for name in names]
    both = pd.DataFrame(scores, table.index, titles)
    return pd.concat([counts, both, verdicts, table["small"]], axis=1)


def _by_slice(
    runs: Runs, models: Sequence[Sequence[Outputs]], slices: Codes, *, needs_draws: bool
) -> Iterator[list[Resampled]]:
    """Empty where the metric has no value, as ROC AUC has none within one class."""
    data = runs.data
    most_draws = needs_draws * (DRAWS if data.metric.built_in else _DRAWS_OF_A_SCORER)
    order = np.argsort(slices, kind="stable")
    for members in np.split(order, np.cumsum(np.bincount(slices))[:-1]):
        rows = runs.rows[members]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                found = resample(
                    data.truth[rows],
                    [[_part(each, members) for each in seeds] for seeds in models],
                    metric=data.metric,
                    clusters=data.clusters(rows),
                    seed=runs.resampling_seed,
                    level=LEVEL,
                    most_draws=most_draws if len(rows) > 1 else 0,
                )
            except ValueError:
                found = []
        yield found


def _part(outputs: Outputs, rows: Codes) -> Outputs:
    by_row = {name: getattr(outputs, name) for name in ("prediction", "probabilities", "decision")}
    return replace(outputs, **{name: x[rows] for name, x in by_row.items() if x is not None})
