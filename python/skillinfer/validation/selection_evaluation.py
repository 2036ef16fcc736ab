"""Making a plan, and testing how choosing in that way fares on held-out entities."""

from __future__ import annotations

from typing import Any, Unpack

import pandas as pd

from skillinfer._fits import fits_of
from skillinfer._present.messages import Option
from skillinfer._support.checks import reusable
from skillinfer._support.errors import OptionError, recording, warn
from skillinfer._table.labels import STDERR, PerFeature, is_stderr
from skillinfer._table.misleading import warn_of_flattering_columns
from skillinfer.population import Population
from skillinfer.selection import SelectionProblem
from skillinfer.targets import TargetsLike
from skillinfer.validation import doubts
from skillinfer.validation.coverage import Coverage
from skillinfer.validation.options import CurveOptions, SplitOptions, for_several_runs, overridden
from skillinfer.validation.scrutiny import Scrutiny, restating
from skillinfer.validation.selection_curve import run_curve, selection_curve
from skillinfer.validation.selection_groups import By, attributes_of
from skillinfer.validation.selection_job import Extras
from skillinfer.validation.selection_result import (
    SelectionEvaluation,
    deciding_metric,
    last_step,
    verdict_of,
)
from skillinfer.validation.selection_targets import (
    TargetFindings,
    reliability_of,
)

__all__ = ["evaluate_selection"]


_STRATEGIES = {"chosen": "variance_reduction", "random": "random"}
_CHOSEN = [_STRATEGIES["chosen"]]
_OF_THE_PLAN = (
    "method",
    "budget",
    "costs",
    "candidates",
    "required",
    "min_support",
    "min_per_scale",
)


def evaluate_selection(
    pop: Population,
    k: int | None = None,
    *,
    targets: TargetsLike | None = None,
    noise: PerFeature | None = None,
    by: By = None,
    every_step: bool = False,
    extremes: bool = True,
    **options: Unpack[CurveOptions],
) -> SelectionEvaluation:
    """Choose which features to measure, and test that choice, as `skillinfer select` does.

    The plan is that of `Population.select`. In the test, each split chooses anew on its training
    rows, and is compared with a random choice. If targets are means of several features, it is
    also compared with the usual short form: the items that correlate best with their scale.

    Args:
        pop: The population.
        k: As in `Population.select`, as are `targets` and `noise`. If that or `obs_noise` is
            "stderr", both are.
        by: An attribute's name, a Series by entity, or a list of those: score the targets in each
            group, and warn of gaps between groups that the inferred scores do not keep.
        every_step: Also score each smaller size, for the report's curve; not under a budget.
        extremes: Also test the intervals on the strongest and the weakest fifth: two more splits.
        options: Those of `selection_curve`. The method is "adaptive" unless one is given. If
            `groups` or `seed` is given, the plan's method is fitted with them too.

    Returns:
        The plan and its test. They print as the answer, and hold the tables behind it.

    Examples:
        >>> from skillinfer import datasets
        >>> quick = {"method": "kalman", "n_splits": 3, "extremes": False}
        >>> found = evaluate_selection(datasets.onet(), 5, **quick)
        >>> print(found.overview()[0][1])
        That saves 115 measurements for each entity (96%).
    """
    fits, options, targets = fits_of(pop), for_several_runs(options), reusable(targets)
    fits.data.require_rows("an evaluation")
    if (attributes := attributes_of(fits.data, by)) and targets is None:
        raise OptionError(
            Option("by", None), " slices the targets' scores, so it needs ", Option("targets", None)
        )
    if is_stderr(noise) or is_stderr(options.get("obs_noise")):
        if not all(each is None or is_stderr(each) for each in (noise, options.get("obs_noise"))):
            raise OptionError(
                "'stderr' stands for both ",
                Option("noise", None),
                " and ",
                Option("obs_noise", None),
                ": leave the other out",
            )
        noise = options["obs_noise"] = STDERR
    options["method"] = method = fits.resolve(options.get("method", "adaptive"))
    wanted: dict[str, Any] = {key: value for key, value in options.items() if key in _OF_THE_PLAN}
    unkept, metric = overridden(options, checkpoint=None), deciding_metric(targets is not None)

    def score_again(other: Population) -> tuple[pd.Series[float], str]:
        last = selection_curve(other, [size], _STRATEGIES, targets=targets, **unkept)
        return last.groupby("strategy")[metric].mean(), verdict_of(last, metric)

    def measure_coverage(beyond: SplitOptions) -> list[Coverage]:
        job, _, rows = run_curve(pop, [size], _CHOSEN, targets, Extras(intervals=True), **beyond)
        row = rows.iloc[0]
        found = [Coverage.of_rate(method.label, "cells", row["coverage"], int(row["n_entities"]))]
        if job.problem.targets is not None:
            rate, count = rows["target_coverage"].mean(), rows["target_n_entities"].max()
            return [*found, Coverage.of_rate(method.label, "target scores", rate, int(count))]
        rate, count = row["average_coverage"], row["n_averages"]
        return [*found, Coverage.of_rate(method.label, "averages", rate, int(count))]

    with recording() as notes:
        warn_of_flattering_columns(fits.data, pop.notes)
        if options.get("groups") is not None or "seed" in options:
            pop = pop.fit(method, groups=options.get("groups"), seed=options.get("seed", 0))
        plan = pop.select(k, targets=targets, noise=noise, **wanted)
        if not plan.features:
            raise ValueError("nothing is worth measuring: no candidate varies")
        # Under a budget, a random choice may buy more features than the plan does.
        has_budget = options.get("budget") is not None
        size = (k or len(fits.data.features)) if has_budget else len(plan.features)
        steps = size if every_step and not has_budget else [size]
        curve = selection_curve(pop, steps, _STRATEGIES, targets=targets, **options)
        doubts.warn_of_siblings([method], fits.data, options)
        found = None
        if targets is not None:
            found = TargetFindings.of(pop, targets, plan, size, attributes, unkept)
            with restating():
                for group in found.groups.values():
                    if group.distortions:
                        warn(group.verdict)
        scrutiny = Scrutiny.of(
            fits.data,
            curve,
            options,
            scores=last_step(curve).groupby("strategy")[metric].mean(),
            score_again=score_again,
            coverages=[] if found is None else found.coverages,
            measure_coverage=measure_coverage if extremes else None,
        )
    every_note = [*pop.notes, *notes]
    problem = SelectionProblem.of(fits.data.features, targets=targets, costs=options.get("costs"))
    agreement = None if found is None else found.agreement
    reliability = reliability_of(fits.data, problem, plan, agreement)
    return SelectionEvaluation(
        str(fits.data),
        plan,
        problem.costs,
        curve,
        found,
        reliability,
        options,
        scrutiny,
        every_note,
    )
