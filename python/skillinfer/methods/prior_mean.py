"""Where a profile starts, if not at the population's mean."""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np

from skillinfer._present.words import listed
from skillinfer._support.arrays import Floats
from skillinfer._table.dataset import Dataset
from skillinfer._table.labels import PerFeature
from skillinfer.methods.kalman import Gaussian

__all__: list[str] = []


def starting_mean(
    data: Dataset, gaussian: Gaussian, noise: Floats, entity: Hashable, given: PerFeature | None
) -> Floats | None:
    """An entity's row with its holes inferred, or the given values; None if there is neither."""
    if entity is None:
        return None if given is None else _from_values(given, data, gaussian.mean)
    if given is not None:
        raise ValueError("give prior_entity or prior_mean, not both")
    row: Floats = data.values[data.entities.position(entity)]
    return np.where(np.isnan(row), gaussian.predict(row[None], noise).mean[0], row)


def _from_values(given: PerFeature, data: Dataset, mean: Floats) -> Floats:
    """A user's values, checked, and `mean` for the other features."""
    features, bounds = data.features, data.bounds
    start = features.align(given, "prior_mean", absent=mean)
    if (unknown := np.isnan(start) & ~np.isnan(mean)).any():
        raise ValueError(f"prior_mean is NaN for {listed(features.where(unknown))}")
    is_faulty = np.isinf(start) | (start < bounds.lower) | (start > bounds.upper)
    for j in np.flatnonzero(is_faulty & (start != mean)).tolist():
        bounds.check(start[j], j, features.names[j], " in prior_mean")
    return start
