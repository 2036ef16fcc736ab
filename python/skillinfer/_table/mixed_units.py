"""Cells, or whole rows, that seem to be in another unit than the rest."""

from __future__ import annotations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skillinfer._support.arrays import Ints
from skillinfer._table.dataset import Dataset

# Fractions beside percentages differ about 100-fold, with nothing between the two groups.
_SMALLEST_GAP = 10.0
_SMALLEST_RATIO = 50.0


def suspicious_cells(values: pd.DataFrame) -> list[str]:
    """One sentence for each column that looks like a mix of units, naming the odd cells.

    Such a column splits into two groups of magnitudes, far apart, and the larger group is tight.
    Scores near zero on a hard test, or the long tail of a cost, do not.
    """
    sizes = np.abs(values.to_numpy(dtype=np.float64, na_value=np.nan))
    sizes[(sizes == 0) | np.isinf(sizes)] = np.nan
    if len(sizes) < 3:
        return []
    wide = np.fmax.reduce(sizes) / _SMALLEST_RATIO >= np.fmin.reduce(sizes)
    sentences = []
    for position, (name, column) in zip(
        np.flatnonzero(wide), values.loc[:, wide].items(), strict=True
    ):
        odd = _odd_cells(sizes[:, position], centred=column.min() < 0 < column.max())
        if odd is None:
            continue
        typical = column[~odd & ~np.isnan(sizes[:, position])].median()
        shown = ", ".join(f"{label!r} ({value:g})" for label, value in column[odd].head(3).items())
        more = f" and {odd.sum() - 3} more" if odd.sum() > 3 else ""
        sentences.append(
            f"Column {name!r} may hold mixed units, such as "
            f"fractions and percent: most values are near {typical:.3g}, but not {shown}{more}."
        )
    return sentences


def rows_in_another_unit(data: Dataset) -> tuple[Ints, Ints, bool] | None:
    """The fewer of the rows in fractions and those in percent, the columns, and if it is the first.

    No single column need show it, since real percentages can come as near to 0 as fractions do.
    """
    columns, n_rows = data.columns, len(data.entities)
    has_both = (columns.min >= 0) & (columns.min <= 1) & (columns.max > 10) & (columns.max <= 100)
    places = np.flatnonzero(has_both)
    if len(places) < max(2, columns.varies.sum() / 2):
        return None
    # Each column is read only in the rows that are still low, so an ordinary table is not read.
    low, done = np.arange(n_rows), 0
    while len(low) and done < len(places):
        some = places[done : 2 * done + 1]
        low, done = low[~(data.values[np.ix_(low, some)] > 3).any(axis=1)], 2 * done + 1
    values = data.values[np.ix_(low, places)]
    highest = np.fmax.reduce(values, axis=1, initial=0)
    are_fractions = (highest <= 1) & (np.count_nonzero((values > 0) & (values < 1), axis=1) >= 2)
    fractions = low[are_fractions]
    # Weak entities and long tails come in every size, and so fill the range just above 1 too.
    if not len(fractions) or np.count_nonzero(highest > 1) > len(fractions):
        return None
    percents = np.setdiff1d(np.arange(n_rows), low[highest <= 1])
    if np.nanmedian(data.values[np.ix_(percents[:1000], places)]) < 10:
        return None
    if len(fractions) <= len(percents):
        return fractions, places, True
    cells = data.values[np.ix_(percents, places)]
    # A row with only a few values above 1 has odd cells, which their columns' notes name.
    is_whole = (cells > 1).sum(axis=1) > np.maximum((cells <= 1).sum(axis=1), 1)
    return (percents[is_whole], places, False) if is_whole.any() else None


def _odd_cells(sizes: NDArray[np.float64], centred: bool) -> NDArray[np.bool_] | None:
    """The smaller of two far-apart groups of magnitudes, if the column splits that way."""
    logs = np.sort(np.log(sizes[~np.isnan(sizes)]))
    if len(logs) < 3:
        return None
    cut = int(np.argmax(np.diff(logs))) + 1
    low, high = logs[:cut], logs[cut:]
    gap, distance = high[0] - low[-1], np.median(high) - np.median(low)
    if gap < np.log(_SMALLEST_GAP) or distance < np.log(_SMALLEST_RATIO):
        return None
    high_is_odd = len(high) <= len(low)
    usual = low if high_is_odd else high
    if np.ptp(np.quantile(usual, [0.1, 0.9])) > gap / 2:
        return None
    boundary = float(np.exp(low[-1] + gap / 2))
    if high_is_odd:
        return sizes > boundary
    # A low value may be a real failure, or the middle of a centred scale. It is suspect only if
    # it would lie among the others as a percentage, or lies further from them than they spread.
    fits_as_percent = high[0] <= low[0] + np.log(100) and low[-1] + np.log(100) <= high[-1]
    remote = high[-1] - high[0] < np.log(2)
    return sizes < boundary if not centred and (fits_as_percent or remote) else None
