"""Replaying a whole assessment on held-out entities of the table."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._fits import fits_of
from skillinfer._present.messages import Option
from skillinfer._present.rounding import percent
from skillinfer._present.words import entities
from skillinfer._support.arrays import Floats, Ints, evenly
from skillinfer._support.checks import check_count, fault, reusable
from skillinfer._support.errors import OptionError, recording, warn
from skillinfer._support.progress import progress_bar
from skillinfer._table.dataset import Dataset
from skillinfer._table.groups import Groups
from skillinfer._table.labels import PerFeature
from skillinfer.assessment.problem import Problem
from skillinfer.population import Population
from skillinfer.validation.order import order_keys
from skillinfer.validation.procedure import splits_text
from skillinfer.validation.replay_cases import Stage, fields_of
from skillinfer.validation.replay_result import Replay
from skillinfer.validation.splits import Purpose, Splits

__all__ = ["replay_assessment"]

#: An entity is tested only if it has this share of the target's weight.
_LEAST_KNOWN = 0.95
#: Of a split's entities. A gap is an assessment of its own for each.
_MOST_TESTED = {"score": 500, "best": 200, "gap": 50}
_USUAL_FIELD = 10


def replay_assessment(
    pop: Population,
    *,
    budget: float,
    n_entities: int | None = None,
    goal: str = "score",
    target: PerFeature | Iterable[Hashable] | None = None,
    costs: PerFeature | None = None,
    level: float = 0.95,
    width: float | None = None,
    baseline: Hashable = None,
    run_baseline: bool = False,
    margin: float | None = None,
    n_splits: int = 10,
    folds: int | None = None,
    groups: Groups = None,
    order_by: Groups = None,
    test: Iterable[Any] | None = None,
    seed: int = 0,
    n_threads: int | None = None,
    progress: bool = False,
) -> Replay:
    """Test an `Assessment` on entities of the table, whose full scores are known.

    Each split runs the assessment on its held-out entities, and answers from their rows. Its rival
    is the plain mean of random features that cost as much. `goal`, `target`, `costs`, `level`,
    `width` and `margin` are as in `Assessment`. `n_splits`, `folds`, `groups`, `order_by` and
    `test` are as in `held_out_evaluation`.

    Args:
        pop: The table. A split's assessments see only its training rows.
        budget: The most to ask for, over `n_entities` entities together.
        n_entities: How many entities are assessed at a time. By default it is 1, or 10 for the goal
            "best", or 2 with `run_baseline`.
        baseline: For the goal "gap", the row to compare with. By default each entity is compared
            with the one before it in its group, in the order of `order_by` or else of the table.
        run_baseline: Whether the baseline is one of the `n_entities`, and not known beforehand.
        seed: Fixes the splits and the draws.
        n_threads: How many threads to use. By default, as many as the population does.
        progress: Show a progress bar.

    Returns:
        A `Replay`, which prints as a short report. Its `results` have a row for each `split`,
        `case` (one assessment), `method` and `entity`, with `truth`, `estimate`, `ci_lower`,
        `ci_upper` and `cost`. The goal "score" adds `outside` (whether the entity seems to lie
        outside the table), "best" that and `picked`, and "gap" adds `baseline` and `verdict`.

    Examples:
        >>> from skillinfer import datasets
        >>> pop = datasets.onet()
        >>> replay = replay_assessment(pop, budget=20, test=pop.entity_names[::30])
        >>> replay.summary["mae"].round(2).to_dict()
        {'assessment': 0.01, 'plain mean': 0.04}
    """
    data, target = fits_of(pop).data, reusable(target)
    if run_baseline and goal != "gap":
        raise OptionError(Option("run_baseline", None), " needs ", Option("goal", "'gap'"))
    if n_entities is None:
        n_entities = _USUAL_FIELD if goal == "best" else 1 + run_baseline
    size = check_count(n_entities, "n_entities", least=1 + (goal == "best" or run_baseline))
    options = {"goal": goal, "target": target, "costs": costs, "level": level}
    options |= {"width": width, "margin": margin}
    with recording() as notes:
        splits = Splits.of(
            data,
            n_splits=n_splits,
            folds=folds,
            groups=groups,
            order_by=order_by,
            test=test,
            seed=seed,
        )
        problem = _checked(data, options, budget, size, baseline, run_baseline)
        stage = Stage(
            data=data,
            weights=problem.weights,
            costs=problem.costs,
            truths=_truths(data, problem.weights),
            share=problem.budget / size,
            options=options | {"n_threads": n_threads},
        )
        baselines = None
        if goal == "gap":
            baselines = _baselines(data, baseline, splits, order_by, stage.truths)
        tables, shares = [], []
        with (
            recording(instead_of_raising=True),  # each case would repeat what was said above
            progress_bar("Replaying", splits.count, show=progress) as tick,
        ):
            for index in range(splits.count):
                train, tested = splits.split(index)
                shares.append(len(tested) / (len(tested) + len(train)))
                cases = _cases(pop, stage, splits, index, size, baselines, run_baseline)
                tables += [table.assign(split=index, case=k) for k, table in enumerate(cases)]
                tick(1)
    if not tables:
        raise ValueError(f"no split holds out enough entities to replay the goal {goal!r}")
    results = pd.concat(tables, ignore_index=True)
    first = ["split", "case", "method", "entity", "truth"]
    results = results[[*first, *results.columns.drop(first)]]
    results.attrs = {
        **{"goal": goal, "budget": problem.budget, "n_entities": size, "level": problem.level},
        **{"width": problem.width, "margin": problem.margin, "seed": splits.seed},
        **{"n_splits": splits.count, "design": splits.design, "grouped": groups is not None},
        **{"n_test": [len(tested)], "test_fraction": float(np.mean(shares))},
    }
    design = splits_text(results.attrs, {"order_by": order_by, "groups": groups})
    return Replay(str(data), results, design, [*pop.notes, *notes])


def _checked(
    data: Dataset,
    options: dict[str, Any],
    budget: float,
    size: int,
    baseline: Hashable,
    run_baseline: bool,
) -> Problem:
    """The options as an assessment of `size` stand-ins checks them."""
    names: list[Hashable] = [(None, k) for k in range(size)]
    if options["goal"] == "gap" and (run_baseline or baseline is None):
        baseline = names[0] if run_baseline else data.entities.names[data.real_counts.argmax()]
    return Problem.of(data, names, budget=budget, baseline=baseline, seed=0, **options)


def _truths(data: Dataset, weights: Floats) -> Floats:
    """A hole is taken to lie as far from its column's mean as the entity's other cells do."""
    means = np.nan_to_num(data.columns.mean)
    known = np.array([np.abs(weights) @ ~np.isnan(row) for row in data.values])
    sums = np.array([weights @ np.nan_to_num(row - means) for row in data.values])
    is_short = known < _LEAST_KNOWN - 1e-9
    if is_short.all():
        raise ValueError(
            f"no entity has {percent(_LEAST_KNOWN)} of the target, so none has a true score to "
            "replay against: narrow the target to features that some have in full"
        )
    if is_short.any():
        warn(
            f"Not tested, for having under {percent(_LEAST_KNOWN)} of the target: "
            f"{entities(int(is_short.sum()))}."
        )
    return np.where(is_short, np.nan, weights @ means + sums / np.maximum(known, _LEAST_KNOWN))


def _baselines(
    data: Dataset, baseline: Hashable, splits: Splits, order_by: Groups, truths: Floats
) -> Ints:
    """Each entity's baseline, or -1."""
    rows = np.arange(len(truths))
    if baseline is not None:
        position = data.entities.position(baseline)
        if np.isnan(truths[position]):
            raise fault("baseline", f"has under {percent(_LEAST_KNOWN)} of the target")
        return np.where(rows == position, -1, position)
    with recording(instead_of_raising=True):
        keys = rows if order_by is None else order_keys(data, order_by)
    order = np.argsort(keys, kind="stable")
    order = order[~np.isnan(truths + keys)[order]]
    groups = np.zeros(len(order)) if splits.groups is None else splits.groups[order]
    before = np.full(len(rows), -1)
    before[order] = pd.Series(order).groupby(groups).shift(fill_value=-1)
    return before


def _cases(
    pop: Population,
    stage: Stage,
    splits: Splits,
    index: int,
    size: int,
    baselines: Ints | None,
    run_baseline: bool,
) -> Iterator[pd.DataFrame]:
    """One table for each assessment of a split."""
    train, tested = splits.split(index)
    rng = np.random.default_rng([splits.seed, Purpose.MASK, index])
    is_usable = ~np.isnan(stage.truths) & (baselines is None or baselines >= 0)
    tested = evenly(tested[is_usable[tested]], _MOST_TESTED[stage.options["goal"]])
    names = stage.data.entities

    def knowing(rows: Ints) -> Population:
        return pop.replace(entities=names.at(rows))

    if baselines is not None:
        for entity in tested:
            baseline = baselines[entity]
            rows = np.setdiff1d(train, baseline) if run_baseline else np.union1d(train, baseline)
            yield stage.gap(knowing(rows), entity, baseline, run_baseline, rng)
    elif stage.options["goal"] == "best" and len(tested) > 1:
        training = knowing(train)
        for field in fields_of(tested, size, rng):
            yield stage.scores(training, field, rng)
    elif stage.options["goal"] == "score" and len(tested):
        # Each entity has an equal share, so all of a split's can be assessed at once.
        groups = None if splits.groups is None else pd.Series(splits.groups, names.index)
        if groups is not None and groups.iloc[train].nunique() > 1:
            stage = replace(stage, options={**stage.options, "groups": groups})
        yield stage.scores(knowing(train), tested, rng)
