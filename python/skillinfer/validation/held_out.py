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

    Args:
        pop: The population. Each split refits everything on its training rows.
        frac_observed: The share, or several, of an entity's real cells that it reveals.
        n_splits: How many random 80/20 splits.
        obs_noise: The standard deviation of the noise on revealed values: a number, or one for
            each feature. On the 0–1 scale if the population has `normalize`.
        seed: Fixes splits, masks and noise, which are the same for every method.
        methods: Names, or a mapping from names to methods or scikit-learn imputers.
        groups: An attribute's name or a Series; a group stays on one side of every split.
        folds: Test every entity exactly once in this many folds, in place of `n_splits`.
        order_by: An attribute such as a date, a Series, or "level" for the mean z-score. Each of
            `n_splits` splits trains on what comes before a cut, and tests the next block.
        test: Test these entities, in one split.
        observe: Reveal these features, in place of a random share.
        mape: Add that column: the mean of |error| / |truth|, over the cells whose truth is not 0.
        n_threads: By default every CPU, or one in each task of an executor.
        progress: Show a progress bar.
        executor: Run the splits on a `concurrent.futures.Executor` or a Dask client.
        checkpoint: A folder that keeps finished splits, and resumes from them.

    Returns:
        A row for each split, entity, frac_observed and method, then the metrics. `attrs` hold the
        settings, and each split's n_train, n_test, n_skipped and n_twins.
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
    """The cells behind `held_out_evaluation`, from the same arguments and draws.

    After split, entity, frac_observed, method and feature come truth, observed (NaN where hidden),
    prediction, std, ci_lower and ci_upper (90%), log_likelihood, crps, pit (the predictive CDF at
    the truth) and category (what precedes a colon in the feature's name), in the table's units.
    With `normalize`, offset and scale give the split's scaling: (value − offset) / scale.
    `attrs["attributes"]` names the entities' attributes, which `slice_errors` takes by name.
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
