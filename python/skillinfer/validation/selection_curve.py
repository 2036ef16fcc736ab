"""How good a choice of features is, on entities that had no part in choosing it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from skillinfer._fits import fits_of
from skillinfer._present.words import listed
from skillinfer._support.checks import check_count
from skillinfer._table.dataset import Dataset
from skillinfer._table.groups import Groups
from skillinfer._table.labels import STDERR, PerFeature, is_stderr
from skillinfer.methods.registry import MethodLike
from skillinfer.population import Population
from skillinfer.selection import SelectionProblem
from skillinfer.targets import TargetsLike
from skillinfer.validation.options import CurveOptions
from skillinfer.validation.pieces import Piece, joined, report_facts, warn_of_settings
from skillinfer.validation.runner import Folder, run
from skillinfer.validation.selection_job import TARGET_SCORES, Extras, SelectionJob
from skillinfer.validation.splits import Splits
from skillinfer.validation.strategies import Strategies, check_strategies

__all__ = ["selection_curve", "target_agreement"]


STRATEGIES = ("variance_reduction", "uncertainty", "random")
_OBS_NOISE = 0.02
_NO_EXTRAS = Extras()
_KEYS = ["split", "strategy", "step"]
_TARGET_COLUMNS = [f"target_{name}" for name in TARGET_SCORES]


def selection_curve(
    pop: Population,
    n_steps: int | Iterable[int] = 20,
    strategies: Strategies = STRATEGIES,
    *,
    targets: TargetsLike | None = None,
    **options: Unpack[CurveOptions],
) -> pd.DataFrame:
    """Measure how the error falls as more features are asked, for several ways to choose them.

    Each split chooses features on its training rows, asks the held-out entities for them, and
    scores the predictions of the rest.

    Args:
        pop: The population whose entities are split.
        n_steps: Score every number of features up to this one, or just those in a list. With
            `min_per_scale`, the curve starts at the least number that can meet it.
        strategies: The ways to choose. "variance_reduction" asks everyone for `Population.select`'s
            set of each size, "stepwise" follows `Profile.suggest` after each answer, "uncertainty"
            asks for the least certain feature, and "random" for any. A function
            `(profile, candidates)` that returns a feature is a strategy too.
        targets: Features, or named weighted means, to select for and to score.
        **options: `method` is the one that predicts, by default "kalman". `budget`, `costs`,
            `candidates`, `required`, `min_support` and `min_per_scale` are as in
            `Population.select`, and bind every strategy. `n_splits`, `obs_noise`, `seed`, `groups`,
            `folds`, `order_by`, `test`, `n_threads`, `progress`, `executor` and `checkpoint` are as
            in `held_out_evaluation`. With `obs_noise="stderr"`, the noise is the table's standard
            errors, and the errors of profiles and targets are taken against a simulated rerun, so
            that measuring noise earns nothing.

    Returns:
        A frame with a row for each `split`, `strategy` and `step`, and these columns:

        - `rmse` and `mae` are the errors on the unasked features, and `prior_rmse` and `prior_mae`
          those of the training rows' mean on the same cells.
        - `profile_rmse` and `profile_mae` are the errors on all features, asked or not.
        - `n_entities` counts the entities behind the row, and `cost` is their mean cost.
        - `features` is the set that was asked most, `n_with_set` counts the entities that have all
          of it, and `stability` is its mean Jaccard overlap with the other splits' sets.
        - With `targets`, each column of `target_agreement` is averaged over them under a name such
          as `target_r`, and `target_r_worst` is the lowest of their correlations.

    Examples:
        >>> from skillinfer import datasets
        >>> strategies = ["variance_reduction", "random"]
        >>> curve = selection_curve(datasets.onet(), [5, 10], strategies, n_splits=3)
        >>> print(curve.pivot_table("profile_rmse", "step", "strategy").round(3))
        strategy  random  variance_reduction
        step
        5          0.131               0.114
        10         0.114               0.100
    """
    job, pieces, frame = run_curve(pop, n_steps, strategies, targets, **options)
    attrs = frame.attrs
    if targets is not None:
        points = frame.groupby(_KEYS, sort=False)
        means = points[_TARGET_COLUMNS].mean().assign(target_r_worst=points["target_r"].min())
        frame = frame.drop(columns=["target", *_TARGET_COLUMNS]).drop_duplicates(_KEYS)
        frame = frame.join(means, on=_KEYS).reset_index(drop=True)
    chosen = [piece.facts["chosen"] for piece in pieces]
    sets = [tuple(job.data.features.at(each)) for split in chosen for each in split]
    frame["features"] = pd.Series(sets, dtype=object)
    frame["stability"] = np.transpose(
        [_overlaps(sets) for sets in zip(*chosen, strict=True)]
    ).ravel()
    frame.attrs = attrs
    return frame


def target_agreement(
    pop: Population,
    targets: TargetsLike,
    n_steps: int | Iterable[int] = 20,
    strategies: Strategies = STRATEGIES,
    **options: Unpack[CurveOptions],
) -> pd.DataFrame:
    """Measure, for each target, how well a short form's score agrees with the full scale's.

    It runs `selection_curve` with the same arguments, and keeps the targets apart.

    Returns:
        A frame with a row for each `split`, `strategy`, `step` and `target`, and these columns:

        - `n_entities` counts the held-out entities that have all of the target's items. The other
          columns are about them.
        - `n_asked` is how many of those items were asked, on average.
        - `rmse` is the inferred score's error, `prior_rmse` that of the training rows' mean, and
          `coverage` the share of 90% intervals that hold the full score.
        - `r` is the inferred score's correlation with the full one, and `r_asked_mean` the same for
          the plain mean of the asked items.
        - `r_unasked` and `r_unasked_asked_mean` are those two correlations with the mean of the
          unasked items alone, so that no item is correlated with itself.
    """
    job, _, frame = run_curve(pop, n_steps, strategies, targets, **options)
    return agreement_of(job, frame)


def agreement_of(job: SelectionJob, frame: pd.DataFrame) -> pd.DataFrame:
    if job.problem.targets is None:
        raise ValueError("target_agreement needs targets")
    frame = frame.assign(target=job.problem.targets.names.flat.take(frame["target"].to_numpy()))
    return frame[[*_KEYS, "target", *_TARGET_COLUMNS]].rename(
        columns=dict(zip(_TARGET_COLUMNS, TARGET_SCORES, strict=True))
    )


def run_curve(
    pop: Population,
    n_steps: int | Iterable[int],
    strategies: Strategies,
    targets: TargetsLike | None,
    extras: Extras = _NO_EXTRAS,
    /,
    *,
    n_splits: int = 10,
    obs_noise: PerFeature = _OBS_NOISE,
    seed: int = 42,
    method: MethodLike = "kalman",
    groups: Groups = None,
    folds: int | None = None,
    order_by: Groups = None,
    test: Iterable[Any] | None = None,
    n_threads: int | None = None,
    progress: bool = False,
    executor: Executor | None = None,
    checkpoint: Folder = None,
    **wanted: Any,
) -> tuple[SelectionJob, list[Piece], pd.DataFrame]:
    fits = fits_of(pop)
    data, estimator = fits.data, fits.resolve(method)
    splits = Splits.of(
        data, n_splits=n_splits, folds=folds, groups=groups, order_by=order_by, test=test, seed=seed
    )
    if unknown := [name for name in wanted if name not in CurveOptions.__annotations__]:
        known = listed(CurveOptions.__annotations__, 20)
        raise TypeError(f"unknown option {listed(unknown)}; the options are {known}")
    problem = SelectionProblem.of(data.features, targets=targets, **wanted)
    problem.check_against(data)
    steps = _sizes(n_steps, problem, data)
    if uses_errors := is_stderr(obs_noise):
        # Each split puts its own rows' errors in the place of the zeros.
        errors = data.noise(obs_noise, "obs_noise", absent=np.full(len(data.features), np.nan))
        obs_noise = np.where(np.isnan(errors), _OBS_NOISE, 0.0)
    noise = data.features.align_noise(obs_noise, "obs_noise")
    job = SelectionJob(
        data,
        splits,
        estimator,
        check_strategies(strategies),
        steps,
        problem,
        noise,
        extras,
        uses_errors,
    )
    warn_of_settings(job, noise)

    pieces = run(
        job, n_threads=n_threads, progress=progress, executor=executor, checkpoint=checkpoint
    )
    frame = pd.DataFrame(joined([piece.columns for piece in pieces]))
    frame.insert(0, "split", np.arange(len(pieces)).repeat(len(frame) // len(pieces)))
    frame["strategy"] = pd.Index(list(job.strategies)).take(frame["strategy"].to_numpy())
    frame.attrs.update(method=estimator.label, **report_facts(job, pieces))
    if uses_errors:
        frame.attrs["obs_noise"] = STDERR
    return job, pieces, frame


def _sizes(n_steps: int | Iterable[int], problem: SelectionProblem, data: Dataset) -> list[int]:
    most, nothing = max(1, int(problem.usable(data).sum())), np.zeros(len(data.features), bool)
    if isinstance(n_steps, Iterable):
        steps = sorted({min(check_count(step, "n_steps"), most) for step in n_steps})
        if not steps:
            raise ValueError("n_steps is empty")
        problem.checked_quota(data, steps[0], nothing)
        return steps
    first, last = 1, min(check_count(n_steps, "n_steps"), most)
    if (quota := problem.checked_quota(data, last, nothing)) is not None:
        required = problem.required.tolist()
        first = min(quota.fewest(required), last)
        while replace(quota, count=first).cover(required) is None:
            first += 1
    return list(range(first, last + 1))


def _overlaps(sets: Sequence[list[int]]) -> list[float]:
    """Each set's mean Jaccard index with the others."""
    if len(sets) < 2:
        return [np.nan]
    members = np.zeros((len(sets), 1 + max(max(each, default=0) for each in sets)))
    for row, each in enumerate(sets):
        members[row, each] = 1
    shared, sizes = members @ members.T, members.sum(axis=1)
    jaccard = shared / np.maximum(sizes[:, None] + sizes - shared, 1)
    overlaps: list[float] = ((jaccard.sum(axis=1) - jaccard.diagonal()) / (len(sets) - 1)).tolist()
    return overlaps
