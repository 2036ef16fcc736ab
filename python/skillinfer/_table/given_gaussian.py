"""A population that a user gives as a mean and a covariance."""

from __future__ import annotations

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from skillinfer._present.words import listed
from skillinfer._support.arrays import Floats, as_floats, frozen
from skillinfer._table.bounds import Bounds, BoundsLike, LevelsLike
from skillinfer._table.columns import Columns
from skillinfer._table.dataset import Dataset, Normalize
from skillinfer._table.labels import Labels, PerFeature
from skillinfer._table.limits import check_matrix

_TOLERANCE = 1e-8  # on the scale of correlations


def given_gaussian(
    covariance: ArrayLike | pd.DataFrame,
    names: Iterable[Hashable],
    population_mean: PerFeature,
    bounds: BoundsLike,
    levels: LevelsLike,
    normalize: Normalize,
) -> tuple[Dataset, Floats]:
    """A dataset without rows, whose columns hold the mean; and the checked covariance."""
    features = Labels(names, "feature")
    size = len(features)
    if not size:
        raise ValueError("feature_names is empty")
    check_matrix(size)
    sigma = _checked_covariance(covariance, features)
    mean, limits = (
        features.align(population_mean, "population_mean"),
        Bounds.of(bounds, features, levels),
    )
    if np.isnan(mean).any():
        raise ValueError(f"population_mean is NaN for {listed(features.where(np.isnan(mean)))}")
    for position, value in enumerate(mean):
        limits.check(value, position, features.names[position], " in population_mean")
    # Without rows, two standard deviations either way stand in for a feature's range.
    std = np.sqrt(sigma.diagonal())
    columns = Columns(frozen(np.array([np.zeros(size), mean, std, mean - 2 * std, mean + 2 * std])))
    data = Dataset(
        features,
        Labels([], "entity"),
        frozen(np.empty((0, size))),
        columns,
        limits,
        pd.DataFrame(),
        False,
        "ledoit-wolf",
    )
    return data.with_normalize(normalize), frozen(sigma)


def _checked_covariance(covariance: ArrayLike | pd.DataFrame, features: Labels) -> Floats:
    sigma, size = as_floats(covariance, "covariance"), len(features)
    if sigma.shape != (size, size):
        raise ValueError(f"covariance must be {size} × {size}, not shape {sigma.shape}")
    if isinstance(covariance, pd.DataFrame) and not isinstance(covariance.columns, pd.RangeIndex):
        for axis, labels in enumerate(covariance.axes):
            sigma = sigma.take(
                Labels(labels, "feature").positions(features.names, "features"), axis
            )

    def refuse(faults: ArrayLike, problem: str) -> None:
        for pair in np.argwhere(faults)[:1]:
            raise ValueError(f"covariance {problem} at {listed(features.at(pair))}")

    refuse(~np.isfinite(sigma), "is not finite")
    refuse(np.diag(sigma.diagonal() < 0), "is not positive semidefinite: a variance is negative")
    scale = np.sqrt(np.outer(sigma.diagonal(), sigma.diagonal()))
    refuse(np.abs(sigma - sigma.T) > _TOLERANCE * scale, "is not symmetric")
    refuse(
        np.abs(sigma) > (1 + _TOLERANCE) * scale,
        "is not positive semidefinite: a correlation exceeds 1",
    )
    try:
        np.linalg.cholesky(sigma / np.where(scale > 0, scale, 1) + _TOLERANCE * np.eye(size))
    except np.linalg.LinAlgError:
        raise ValueError(
            "covariance is not positive semidefinite: an eigenvalue is negative"
        ) from None
    return np.ascontiguousarray((sigma + sigma.T) / 2)
