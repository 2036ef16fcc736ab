"""Held-out evaluation: refit on some entities, and infer the others from a few features."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._fits import Fits, fits_of
from skillinfer._support.checks import check_share, fault
from skillinfer._support.errors import warn
from skillinfer._table.dataset import Dataset
from skillinfer._table.groups import Groups
from skillinfer._table.labels import PerFeature, category_of
from skillinfer.evaluation.entity_attributes import EntityAttributes
from skillinfer.methods.registry import MethodLike
from skillinfer.metrics import NEGATIVE_GAINS
from skillinfer.population import Population
from skillinfer.validation.held_out_job import HeldOutJob
from skillinfer.validation.pieces import Piece, joined, report_facts, warn_of_settings
from skillinfer.validation.runner import Folder, run
from skillinfer.validation.splits import Splits

__all__ = ["held_out_evaluation", "held_out_predictions"]


BASELINES = ("kalman", "knn", "prior")


def held_out_evaluation(
    pop: Population,
    frac_observed: float | Iterable[float] = 0.3,
    n_splits: int = 10,
    obs_noise: PerFeature = 0.02,
    seed: int = 42,
    *,
    methods: Iterable[MethodLike] | Mapping[str, MethodLike] = BASELINES,
    groups: Groups = None,
    folds: int | None = None,
    order_by: Groups = None,
    test: Iterable[Any] | None = None,
    observe: Iterable[Any] | None = None,
    mape: bool = False,
    n_threads: int | None = None,
    progress: bool = False,
    executor: Executor | None = None,
    checkpoint: Folder = None,
) -> pd.DataFrame:
    """Score methods on the hidden features of held-out entities.

    Each split refits every method on its training rows. Each held-out entity then reveals some of
    its real cells (those that are not missing), and is scored on the others.

    Args:
        pop: The population whose entities are split.
        frac_observed: The share of its real cells that an entity reveals, or several shares.
        n_splits: How many random splits to make. Each holds out a fifth of the entities.
        obs_noise: The standard deviation of the noise that is added to revealed values: a number,
            or one for each feature. It is on the 0–1 scale if the population has `normalize`.
        seed: Fixes the splits, the revealed cells and the noise, which all methods share.
        methods: Names of built-in methods, or a mapping from names of your choice to methods or
            scikit-learn imputers.
        groups: An attribute's name, or a Series by entity. A group stays on one side of every
            split.
        folds: Test every entity exactly once in this many folds, in place of `n_splits`.
        order_by: An attribute such as a date, a Series by entity, or "level" for the mean z-score.
            Each of `n_splits` splits trains on what comes before a cut, and tests the next block.
        test: Test just these entities, in one split.
        observe: Reveal these features, in place of a random share.
        mape: Add the column `mape`: the mean of `|error| / |truth|` where the truth is not 0.
        n_threads: How many threads to use. By default, every CPU that the process may use, or one
            in each task of an executor.
        progress: Show a progress bar.
        executor: Run the splits on a `concurrent.futures.Executor` or a Dask client.
        checkpoint: A folder that keeps the finished splits, from which a later call resumes.

    Returns:
        A frame with a row for each `split`, `entity`, `frac_observed` and `method`, and then a
        column for each of `skillinfer.metrics.METRICS`, such as `rmse`. Its `attrs` hold the
        settings and, for each split, `n_train`, `n_test`, `n_skipped` (entities with nothing to
        reveal or to score) and `n_twins` (those with an identical training row).

    Examples:
        >>> from skillinfer import datasets
        >>> results = held_out_evaluation(datasets.onet(), frac_observed=0.3, n_splits=5)
        >>> results.groupby("method")["rmse"].mean().round(3).to_dict()
        {'kalman': 0.094, 'knn': 0.1, 'prior': 0.184}
    """
    fits = fits_of(pop)
    splits = Splits.of(
        fits.data,
        n_splits=n_splits,
        folds=folds,
        groups=groups,
        order_by=order_by,
        test=test,
        seed=seed,
    )
    job = _job(fits, splits, methods, frac_observed, observe, obs_noise, wants_cells=False)
    if mape:
        job = replace(job, wants_mape=True)
        if n_zeros := np.count_nonzero(fits.data.values == 0):
            warn(f"mape divides by the truth, so it passes over the table's {n_zeros:,} zeros.")
    pieces = run(
        job, n_threads=n_threads, progress=progress, executor=executor, checkpoint=checkpoint
    )
    return _frame(job, pieces)


def held_out_predictions(
    pop: Population,
    frac_observed: float | Iterable[float] = 0.3,
    n_splits: int = 10,
    obs_noise: PerFeature = 0.02,
    seed: int = 42,
    *,
    methods: Iterable[MethodLike] | Mapping[str, MethodLike] = BASELINES,
    groups: Groups = None,
    folds: int | None = None,
    order_by: Groups = None,
    test: Iterable[Any] | None = None,
    observe: Iterable[Any] | None = None,
    n_threads: int | None = None,
    progress: bool = False,
    executor: Executor | None = None,
    checkpoint: Folder = None,
) -> pd.DataFrame:
    """Give the single predictions behind `held_out_evaluation`, to see where the errors are.

    It takes that function's arguments, except `mape`, and makes the same draws from them.

    Returns:
        A frame with a row for each `split`, `entity`, `frac_observed`, `method` and `feature`. The
        other columns are in the table's units:

        - `truth` is the table's value, and `observed` the revealed one, or NaN for a hidden cell.
        - `prediction` is the method's estimate. For a revealed cell it repeats `observed`.
        - `std`, `ci_lower` and `ci_upper` (a 90% interval), `log_likelihood`, `crps` and `pit` (the
          predictive CDF at the truth) are NaN for a revealed cell or a method without intervals.
        - `offset` and `scale` are there if the population has `normalize`. The split's 0–1 scale is
          `(value - offset) / scale`.
        - `category` is what precedes a colon in the feature's name, or else "other".

        The entities' attributes travel in `attrs`, so `evaluation.slice_errors` takes their names.

    Examples:
        >>> from skillinfer import datasets
        >>> cells = held_out_predictions(datasets.onet(), n_splits=1, methods=["kalman"])
        >>> hidden = cells[cells["observed"].isna()]
        >>> errors = (hidden["prediction"] - hidden["truth"]).abs()
        >>> errors.groupby(hidden["category"]).mean().round(2).to_dict()
        {'Ability': 0.06, 'Knowledge': 0.09, 'Skill': 0.07}
    """
    fits = fits_of(pop)
    splits = Splits.of(
        fits.data,
        n_splits=n_splits,
        folds=folds,
        groups=groups,
        order_by=order_by,
        test=test,
        seed=seed,
    )
    job = _job(fits, splits, methods, frac_observed, observe, obs_noise, wants_cells=True)
    pieces = run(
        job, n_threads=n_threads, progress=progress, executor=executor, checkpoint=checkpoint
    )
    return _frame(job, pieces)


def _job(
    fits: Fits,
    splits: Splits,
    methods: Any,
    frac_observed: Any,
    observe: Iterable[Any] | None,
    obs_noise: PerFeature,
    *,
    wants_cells: bool,
) -> HeldOutJob:
    data = fits.data
    fixed = None if observe is None else data.features.positions(observe, "observe")
    if fixed is None:
        several = isinstance(frac_observed, Iterable) and not isinstance(frac_observed, str)
        fractions = [
            check_share(f, "frac_observed") for f in (frac_observed if several else [frac_observed])
        ]
        if not 0 < len(fractions) == len(set(fractions)):
            raise fault("frac_observed", f"must list distinct shares, not {fractions}")
    elif 0 < len(fixed) < len(data.features):
        fractions = [len(fixed) / len(data.features)]
    else:
        raise fault("observe", "must name at least one feature, and leave at least one hidden")
    noise = data.features.align_noise(obs_noise, "obs_noise")
    job = HeldOutJob(data, splits, fits.resolve_all(methods), fractions, fixed, noise, wants_cells)
    warn_of_settings(job, noise)
    return job


def _frame(job: HeldOutJob, pieces: list[Piece]) -> pd.DataFrame:
    data, numbers = job.data, joined([piece.columns for piece in pieces])
    if not len(numbers["entity"]):
        raise ValueError(
            "nothing could be scored: no held-out entity has both a cell to observe and a cell "
            "to hide in a feature that varies"
        )
    lengths = [len(piece.columns["entity"]) for piece in pieces]
    entity = numbers.pop("entity")
    columns: dict[Any, Any] = {
        "split": np.arange(len(pieces)).repeat(lengths),
        "entity": data.entities.flat.take(entity),
        "frac_observed": np.array(job.fractions)[numbers.pop("fraction")],
        "method": pd.Index(list(job.methods)).take(numbers.pop("method")),
    }
    if job.wants_cells:
        feature = numbers.pop("feature")
        categories = pd.Index([category_of(name) for name in data.features.names])
        columns |= {"feature": data.features.flat.take(feature), **numbers}
        columns["category"] = categories.take(feature)
    else:
        columns |= numbers
    frame = pd.DataFrame(columns, copy=False)

    skipped = [piece.facts["n_skipped"] for piece in pieces]
    facts = report_facts(job, pieces)
    if any(skipped):
        warn(
            f"skipped {sum(skipped)} of {sum(facts['n_test']) * len(job.fractions)} held-out "
            "entities, which lack a real cell to observe or one to score"
        )
    if any(piece.facts["n_negative"] for piece in pieces):
        warn(NEGATIVE_GAINS)
    is_mass = np.any([piece.facts["is_mass"] for piece in pieces], axis=0)
    attrs: dict[Any, Any] = {
        "frac_observed": job.fractions,
        "observe": None if job.observe is None else data.features.at(job.observe),
        "obs_noise": float(job.noise[0]) if np.ptp(job.noise) == 0 else job.noise.tolist(),
        "methods": list(job.methods),
        **facts,
        "n_skipped": skipped,
        "mass_methods": [name for name, mass in zip(job.methods, is_mass, strict=True) if mass],
    }
    if "feature" in columns and not data.attributes.columns.empty:
        read = {name: attribute_of(data, name) for name in data.attributes.columns}
        attrs["attributes"] = EntityAttributes(read)
    frame.attrs = attrs
    return frame


def attribute_of(data: Dataset, name: Hashable) -> pd.Series[Any]:
    """A file's attributes are text. One that spells numbers is given as those, for bands."""
    given, read = dict(data.attributes.items())[name], data.described.of_known([name]).iloc[:, 0]
    is_spelt = read.dtype.kind == "f" and given.dtype.kind == "O"
    return pd.Series(read.to_numpy(), given.index, name=name) if is_spelt else given
