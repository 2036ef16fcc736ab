"""Running a whole evaluation of methods, with its checks."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Unpack

import pandas as pd

from skillinfer._fits import fits_of
from skillinfer._support.errors import recording
from skillinfer._table.misleading import warn_of_flattering_columns
from skillinfer.methods.registry import MethodLike
from skillinfer.metrics import HIGHER_IS_BETTER, MAPE
from skillinfer.population import Population
from skillinfer.validation import doubts
from skillinfer.validation.conclusions import TRIVIAL, conclude
from skillinfer.validation.coverage import Coverage, of_cells
from skillinfer.validation.held_out import (
    BASELINES,
    held_out_evaluation,
)
from skillinfer.validation.method_result import Evaluation, keys_to_slice_by
from skillinfer.validation.options import HeldOutOptions, SplitOptions, for_several_runs, overridden
from skillinfer.validation.scrutiny import Scrutiny
from skillinfer.validation.verdicts import check_metric

__all__ = ["evaluate"]


def evaluate(
    pop: Population,
    *,
    methods: Iterable[MethodLike] | Mapping[str, MethodLike] = ("adaptive", *BASELINES),
    metric: str = "rmse",
    by: Hashable | pd.Series[Any] | list[Any] = None,
    extremes: bool = True,
    mape: bool = False,
    **options: Unpack[HeldOutOptions],
) -> Evaluation:
    """Find out which method to use on a table, and how far off its predictions are.

    It runs `held_out_evaluation`, tests each gap between methods against noise, and looks for
    what would make the scores mislead. This is what `skillinfer evaluate` does.

    Args:
        pop: The population whose entities are held out in turn.
        methods: As in `held_out_evaluation`. "prior", which guesses averages, is always added.
        metric: What the methods are ranked by.
        by: Slice the leader's errors by "feature", "category", "truth", attributes or Series.
            For the last two, also test how much of each gap between the groups it keeps.
        extremes: Also test the intervals on the fifth of the entities with the highest values,
            and on the fifth with the lowest. That takes two more splits.
        mape: Score that metric too, though the methods are ranked by another.
        options: The other arguments of `held_out_evaluation`.

    Returns:
        The findings. They print as the answer, and hold the tables behind it.

    Examples:
        >>> from skillinfer import datasets
        >>> found = evaluate(datasets.onet(), methods=["kalman"], n_splits=3, extremes=False)
        >>> print(*found.overview()[0][:3], sep="\\n")
        Use kalman: it beats prior by more than noise.
        Given 30% of an entity's values, kalman is typically off by 0.071 in the table's units.
        Guessing each feature's average (prior) is off by 0.149.
    """
    metric = check_metric(metric, HIGHER_IS_BETTER)
    fits, options = fits_of(pop), for_several_runs(options)
    fits.data.require_rows("an evaluation")
    keys = keys_to_slice_by(fits.data.attributes, by)
    named = fits.resolve_all(methods)
    named.setdefault(TRIVIAL, fits.resolve(TRIVIAL))

    def score_again(other: Population) -> tuple[pd.Series[float], str]:
        unkept = overridden(options, checkpoint=None)
        again = held_out_evaluation(other, methods=named, mape=metric == MAPE, **unkept)
        return _mean_errors(again), " ".join(each.sentence for each in conclude(again, metric))

    def measure_coverage(beyond: SplitOptions) -> list[Coverage]:
        with_intervals = {each.method: named[each.method] for each in coverages}
        return of_cells(held_out_evaluation(pop, methods=with_intervals, **beyond))

    with recording() as notes:
        warn_of_flattering_columns(fits.data, pop.notes)
        results = held_out_evaluation(pop, methods=named, mape=mape or metric == MAPE, **options)
        doubts.warn_of_siblings(named.values(), fits.data, options)
        coverages = of_cells(results)
        scrutiny = Scrutiny.of(
            fits.data,
            results,
            options,
            scores=_mean_errors(results),
            score_again=score_again,
            coverages=coverages,
            measure_coverage=measure_coverage if extremes and coverages else None,
        )
    return Evaluation(pop, results, metric, named, options, keys, scrutiny, notes)


def _mean_errors(results: pd.DataFrame) -> pd.Series[float]:
    return results.groupby("method", sort=False)["rmse"].mean()
