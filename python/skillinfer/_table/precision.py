"""How finely a table's columns are given, which limits how exactly one can follow from others."""

from __future__ import annotations

import numpy as np

from skillinfer._support.arrays import Floats, Ints

_MOST_DECIMALS = 6


def rounding_steps(values: Floats) -> Floats:
    """Each column's last decimal place, such as 0.1; single precision's if it has many."""
    steps = 1e-6 * np.fmax.reduce(np.abs(values), initial=0)
    for decimals in range(_MOST_DECIMALS, -1, -1):
        step = 10.0**-decimals
        is_off = np.abs(values - np.round(values, decimals)) > 1e-4 * step
        steps = np.where(is_off.any(axis=0), steps, np.maximum(step, steps))
    return np.asarray(steps)


def distinct_counts(values: Floats) -> Ints:
    """How many different values each column has."""
    ordered = np.sort(values, axis=0)
    return np.asarray(
        np.count_nonzero(np.diff(ordered, axis=0) > 0, axis=0) + ~np.isnan(ordered[0])
    )
