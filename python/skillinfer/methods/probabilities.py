"""The probability of each level of a discrete feature."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._present.messages import Option
from skillinfer._support.arrays import Bools, Floats
from skillinfer._support.errors import OptionError
from skillinfer._table.dataset import Dataset
from skillinfer._table.limits import check_cells
from skillinfer.methods.adaptive import Forecast
from skillinfer.methods.prediction import Prediction, having

__all__: list[str] = []


# These two are in cpp/src/support/levels.* as well.
_MOST_FOUND_LEVELS = 11
_UNSEEN_ROWS = 0.5
# A difference of two values of a distribution function has few digits below this.
_LEAST_PROBABILITY = 1e-12


def possible_levels(data: Dataset) -> list[Floats]:
    """Each feature's levels, sorted: declared, or else as the core finds them; or none for it."""
    levels = list(data.bounds.every_levels)
    for j in np.flatnonzero(data.discrete & ~data.bounds.has_levels).tolist():
        column = data.values[:, j]
        levels[j] = _with_whole_numbers(np.unique(column[~np.isnan(column)]), *data.bounds.pairs[j])
    return levels


def _with_whole_numbers(seen: Floats, lower: float, upper: float) -> Floats:
    if (seen != seen.round()).any() or not math.isfinite(upper - lower):
        return seen
    first, last = math.ceil(lower), math.floor(upper)
    return first + np.arange(last - first + 1.0) if last - first < _MOST_FOUND_LEVELS else seen


def level_probabilities(
    data: Dataset, prediction: Prediction, wanted: Bools, entities: pd.Index[Any]
) -> pd.DataFrame:
    """A row for each level of each `wanted` cell of a discrete feature.

    The columns are entity, feature, level and probability. That is NaN for a feature with under
    two values in the table, which has no interval either.
    """
    levels = possible_levels(data)
    sizes = np.array([len(each) for each in levels])
    if not sizes.any():
        raise OptionError(
            "no feature is discrete, so none has probabilities: declare the possible values with ",
            Option("levels"),
        )
    if not prediction.has_spread:
        raise OptionError(
            "this method predicts a mean but no probabilities: use ", Option("method", "'adaptive'")
        )
    wanted = wanted & (sizes > 0)
    rows, columns = np.nonzero(wanted)
    check_cells(len(rows), int(sizes[columns].max(initial=0)))
    grid = np.full((len(levels), sizes[columns].max(initial=1)), np.nan)
    for j in np.unique(columns).tolist():
        grid[j, : sizes[j]] = levels[j]
    masses = _masses(data, prediction, wanted, grid)
    cells, places = np.nonzero(~np.isnan(grid)[columns])
    return pd.DataFrame(
        {
            "entity": entities.to_flat_index().take(rows[cells]),
            "feature": data.features.index.to_flat_index().take(columns[cells]),
            "level": grid[columns[cells], places],
            "probability": masses[cells, places],
        }
    )


def _masses(data: Dataset, prediction: Prediction, wanted: Bools, grid: Floats) -> Floats:
    """Wanted cells × levels. `grid` has each feature's levels in a row, and then NaN."""
    columns = np.nonzero(wanted)[1]
    is_level = ~np.isnan(grid)[columns]
    is_mass = np.zeros(len(grid), bool) if prediction.is_mass is None else prediction.is_mass
    masses = np.zeros(is_level.shape)
    if (own := is_mass[columns]).any():
        masses[own] = _own_masses(prediction, wanted & is_mass, grid)
    if not own.all():
        masses[~own] = _between_midpoints(prediction, wanted & ~is_mass, grid)
        # Of a feature that never varied, a Gaussian would be certain.
        is_constant = (data.columns.count > 0) & ~data.columns.varies & ~is_mass
        for j in np.flatnonzero(is_constant & wanted.any(axis=0)).tolist():
            is_seen = grid[j] == data.columns.min[j]
            masses[columns == j] = np.where(is_seen, data.columns.count[j], _UNSEEN_ROWS)
    masses[~is_level] = 0.0
    masses /= masses.sum(axis=1, keepdims=True)
    if (unknown := data.unknown_spread(data.nothing_given)) is not None:
        masses[unknown[0, columns]] = np.nan
    return masses


def _own_masses(prediction: Prediction, wanted: Bools, grid: Floats) -> Floats:
    """From the very log likelihood that an evaluation scores."""
    threads = prediction.threads if isinstance(prediction, Forecast) else 1
    logs = []
    for level in grid.T:
        scores = prediction.cell_scores(np.where(wanted, level, np.nan), threads)
        if scores is None:
            raise ValueError("a prediction that sets is_mass must define cell_scores")
        logs.append(scores.log_likelihood[wanted])
    return np.maximum(np.exp(np.transpose(logs)), np.finfo(np.float64).tiny)


def _between_midpoints(prediction: Prediction, wanted: Bools, grid: Floats) -> Floats:
    """The tails go to the ends."""
    prediction = having(prediction, "cdf")
    columns = np.nonzero(wanted)[1]
    below = np.ones((len(columns), grid.shape[1]))
    for place, midpoints in enumerate((grid[:, :-1] + grid[:, 1:]).T / 2):
        is_last = np.isnan(midpoints)
        at = np.tile(np.where(is_last, 0.0, midpoints), (len(wanted), 1))
        shares = np.asarray(prediction.cdf(at))[wanted]
        # Without spread, a mean on the midpoint gives 0 / 0.
        shares[np.isnan(shares) & (prediction.mean[wanted] == midpoints[columns])] = 0.5
        below[:, place] = np.where(is_last[columns], 1.0, shares)
    return np.maximum(np.diff(below, prepend=0.0), _LEAST_PROBABILITY)
