"""Multiple imputation: whole tables whose holes are drawn. See docs/how-it-works/imputation.md."""

from __future__ import annotations

from collections.abc import Callable, Hashable

import numpy as np
import pandas as pd

from skillinfer._fits import Fits
from skillinfer._native import core
from skillinfer._present.messages import Option
from skillinfer._present.words import listed
from skillinfer._support.arrays import Floats, Ints
from skillinfer._support.checks import check_count, check_seed, fault
from skillinfer._support.errors import recording, warn
from skillinfer._support.progress import progress_bar
from skillinfer._support.threads import count_threads, interruptibly
from skillinfer._table.covariates import covariates
from skillinfer._table.dataset import Dataset
from skillinfer._table.groups import Groups, group_codes
from skillinfer._table.limits import MAX_CELLS
from skillinfer.methods.copula_imputation import CopulaImputer
from skillinfer.methods.gaussian_imputation import MOST_LEVERAGE, GaussianImputer, leverage_of
from skillinfer.methods.kalman import Kalman
from skillinfer.methods.registry import MethodLike

__all__: list[str] = []


_FEW_VALUES = 10
_KEEP_FEWER = "Keep only the features of the analysis, and their best predictors."


def impute(
    fits: Fits,
    m: int,
    *,
    seed: int = 0,
    method: MethodLike = "kalman",
    groups: Groups = None,
    progress: bool = False,
) -> list[pd.DataFrame]:
    """See `Population.impute`. Table k depends on the seed and on k, and not on `m`."""
    data, m, seed = fits.data, check_count(m, "m"), check_seed(seed)
    data.require_rows("impute")
    _check_size(data, m)
    estimator = fits.resolve(method)
    codes = fits.groups(method) if groups is None else group_codes(data, groups)
    holes, varies = np.isnan(data.values), data.columns.varies
    # A feature that never varies keeps its one value, and an empty one its NaN.
    start = np.where(holes, data.columns.min, data.values)
    # Groups are resampled whole, which is all that their attribute is for.
    attributes = [name for name in data.attributes if not _is_named(groups, name)]
    draw = _drawing(fits, method, codes, attributes) if holes[:, varies].any() else None
    _warn_of_thin_features(data)
    tables = []
    with (
        recording(instead_of_raising=True) as notes,
        progress_bar("Imputing", m, show=progress) as tick,
    ):
        for number in range(m):
            values = start.copy()
            if draw is not None:
                rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[number]))
                values[:, varies] = np.where(holes[:, varies], draw(rng), start[:, varies])
            labels = data.entities.index.copy(), data.features.index.copy()
            tables.append(pd.DataFrame(values, *labels, copy=False))
            tick(1)
    for note in dict.fromkeys(notes):
        warn(note)
    if draw is not None and not isinstance(estimator, Kalman):
        warn(
            f"Draws from {estimator.label} keep its shrinkage, which serves prediction but "
            "weakens associations: a pooled interval may well miss. To analyse the tables, use ",
            Option("method", "'kalman'"),
            ".",
        )
    return tables


def _check_size(data: Dataset, m: int) -> None:
    rows, features = data.values.shape
    if core.is_wide(rows, features):
        raise ValueError(
            f"{rows:,} entities are too few to impute {features:,} features jointly. {_KEEP_FEWER}"
        )
    if m * rows * features > MAX_CELLS:
        raise ValueError(
            f"{m:,} tables of {rows:,} × {features:,} cells are above the limit of {MAX_CELLS:,} "
            "cells: ask for fewer imputations"
        )


def _drawing(
    fits: Fits, method: MethodLike, groups: Ints | None, attributes: list[Hashable]
) -> Callable[[np.random.Generator], Floats]:
    """What draws one table of the features that vary."""
    varying = np.flatnonzero(fits.data.columns.varies)
    data, estimator = fits.data.among(varying), fits.resolve(method)
    units = np.arange(len(data.entities)) if groups is None else groups
    units = np.unique(units, return_inverse=True)[1].astype(np.int64)
    if not units.any():
        raise fault("groups", "puts every entity in one group, which cannot be resampled")
    threads = count_threads(fits.threads)
    if not isinstance(estimator, Kalman):
        _warn_of_weak_model(data, data.features.names)
        # With every feature, since a user's method may know them by their places.
        return CopulaImputer(fits.data, units, threads, estimator, fits.noise(None, method)).draw
    columns, left_out = covariates(fits.data, attributes)
    if left_out:
        warn(
            f"Nothing is imputed from {listed(left_out)}, so an analysis understates the effect of "
            "these attributes. They have too many categories for the table, or do not vary among "
            "the entities that have some feature."
        )
    whole = _beside(data, columns)
    _warn_of_weak_model(whole, [*data.features.names, *columns])
    imputer = GaussianImputer(whole, units, threads)
    return lambda rng: imputer.draw(rng)[:, : len(varying)]


def _is_named(groups: Groups, attribute: Hashable) -> bool:
    return bool((groups.name if isinstance(groups, pd.Series) else groups) == attribute)


def _beside(data: Dataset, columns: pd.DataFrame) -> Dataset:
    """The table with further columns, all labelled by their places."""
    if columns.columns.empty:
        return data
    return Dataset.of(
        pd.DataFrame(np.hstack([data.values, columns.to_numpy(np.float64)])),
        normalize=False,
        estimator=data.estimator,
        bounds=dict(enumerate(data.bounds.pairs)),
        levels={j: each for j, each in enumerate(data.bounds.levels) if len(each)},
        attributes=None,
    )


def _warn_of_thin_features(data: Dataset) -> None:
    count, varies, names = data.columns.count, data.columns.varies, data.features.where
    has_holes = count < len(data.entities)
    if (empty := count == 0).any():
        warn(f"There is no value of {listed(names(empty))} to impute from, so it stays empty.")
    if (constant := has_holes & ~varies & ~empty).any():
        warn(f"Only one value of {listed(names(constant))} was seen, so every hole gets that one.")
    if (thin := has_holes & varies & (count < _FEW_VALUES)).any():
        warn(
            f"Under {_FEW_VALUES} values of {listed(names(thin))} were seen, so the imputations "
            "understate what is unknown there."
        )


def _warn_of_weak_model(data: Dataset, names: list[Hashable]) -> None:
    if (leverage := leverage_of(data)) > MOST_LEVERAGE:
        warn(
            f"The features with holes have about {len(names) / leverage:,.0f} values each, which "
            f"is few for a model of {len(names):,} features: imputations may vary too little, "
            f"and weaken associations. {_KEEP_FEWER}"
        )
    present = (~np.isnan(data.values)).astype(np.float32)
    shared = interruptibly(lambda: present.T @ present, len(names))
    if len(apart := np.argwhere(np.triu(shared == 0))):
        first, second = (names[j] for j in apart[0])
        others = f" (one of {len(apart):,} such pairs)" if len(apart) > 1 else ""
        warn(
            f"No entity has both {first!r} and {second!r}{others}. Imputed tables link them only "
            "through other features, so an analysis of the two is biased, and its interval does "
            "not show that. Measure both on some entities."
        )
