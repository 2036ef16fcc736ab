"""Where a profile starts, if not at the population's mean."""

from __future__ import annotations

import numpy as np

from skillinfer._present.words import listed
from skillinfer._support.arrays import Floats
from skillinfer._table.dataset import Dataset
from skillinfer._table.labels import PerFeature
from skillinfer.methods.kalman import Gaussian

__all__: list[str] = []


def from_row(row: Floats, gaussian: Gaussian, noise: Floats) -> Floats:
    """An entity's values, with its holes inferred."""
    return np.where(np.isnan(row), gaussian.predict(row[None], noise).mean[0], row)


def from_values(given: PerFeature, data: Dataset, mean: Floats) -> Floats:
    """A user's values, checked, and `mean` for the other features."""
    features, bounds = data.features, data.bounds
    start = features.align(given, "prior_mean", absent=mean)
    if (unknown := np.isnan(start) & ~np.isnan(mean)).any():
        raise ValueError(f"prior_mean is NaN for {listed(features.where(unknown))}")
    is_faulty = np.isinf(start) | (start < bounds.lower) | (start > bounds.upper)
    for j in np.flatnonzero(is_faulty & (start != mean)).tolist():
        bounds.check(start[j], j, features.names[j], " in prior_mean")
    return start
