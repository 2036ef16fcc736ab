"""Numbers that stand for "no answer", such as -99, or 9 on a scale of 1 to 5."""

from __future__ import annotations

import numpy as np

from skillinfer._support.arrays import Bools, Floats, Ints
from skillinfer._table.dataset import Dataset

# A run of one digit, or the two numbers before a run of nines: 77, 888, 9999, 98, 997.
_RUNS = [int(digit * length) for digit in "6789" for length in range(2, 10)]
_LONG = np.array([*_RUNS, *(10**n - less for n in range(2, 7) for less in (2, 3)), 99.9, 999.9])
_LONG = np.concatenate([_LONG, -_LONG])
_SHORT_NEGATIVE = -np.arange(1.0, 10)
_DIGITS = np.array([7.0, 8, 9])
_ROWS_SCREENED = 500
_FEWEST_ANSWERS = 5
_TIMES_BEYOND = 3


def coded_cells(data: Dataset) -> tuple[Ints, Ints]:
    """Rows and columns of the cells that look like a code, and lie apart from the answers.

    Only columns whose least or greatest value looks like one are read, and at first only in part.
    Declared levels are all answers.
    """
    ends = np.stack([data.columns.min, data.columns.max])
    rows, columns = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    if not (((ends <= -1) | (ends >= _DIGITS[0])) & (ends == ends.round(1))).any():
        return rows[0], columns[0]
    is_open = data.columns.varies & ~data.bounds.has_levels
    step = 1 + len(data.values) // _ROWS_SCREENED
    for rule, suspects in (
        (_long_codes, np.isin(ends, _LONG).any(axis=0)),
        (_negative_codes, np.isin(ends[0], _SHORT_NEGATIVE)),
        (_digit_codes, _on_one_digit(ends)),
    ):
        places = np.flatnonzero(suspects & is_open)
        if len(places) and step > 1:
            some = np.vstack([data.values[::step, places], *[ends[:, places]] * 3])
            is_kept = rule(some).any(axis=0)
            places = places if rule is _digit_codes and is_kept.any() else places[is_kept]
        if len(places):
            found = np.nonzero(rule(data.values[:, places]))
            rows.append(found[0])
            columns.append(places[found[1]])
    return np.concatenate(rows), np.concatenate(columns)


def _on_one_digit(ends: Floats) -> Bools:
    """The columns that may share a short scale, if one of them ends in such a code."""
    is_short = np.isin(ends, np.arange(10)).all(axis=0)
    is_possible = np.isin(ends[1, is_short], _DIGITS).any() and not (ends[1] == 10).any()
    return np.asarray(is_short & is_possible)


def _answers(values: Floats, is_code: Bools) -> tuple[Floats, Floats, Bools]:
    """Each column's least and greatest other value, NaN if too few; and whether all are whole."""
    answers = np.where(is_code, np.nan, values)
    low, high = np.fmin.reduce(answers), np.fmax.reduce(answers)
    are_enough = (np.count_nonzero(~np.isnan(answers), axis=0) >= _FEWEST_ANSWERS) & (low < high)
    are_whole = ~(np.abs(answers - np.rint(answers)) > 0).any(axis=0)
    return np.where(are_enough, low, np.nan), np.where(are_enough, high, np.nan), are_whole


def _long_codes(values: Floats) -> Bools:
    is_code = np.isin(values, _LONG)
    low, high, are_whole = _answers(values, is_code)
    size = np.maximum(-low, high)
    is_far = np.abs(values) >= _TIMES_BEYOND * size
    # One entity may well score 88 where the others reach 25.3; a code comes again, or is all nines.
    may_be_a_mark = (values > 0) & (values < 100)
    is_far &= ~may_be_a_mark | (are_whole & (values % 1 == 0)) | (size <= 10)
    found = is_code & (is_far | ((values < 0) & (low >= 0)))
    doubtful = found & may_be_a_mark & (values != 99)
    is_alone = doubtful.sum() < 2 and not (found & ~doubtful).any()
    return np.asarray(found & ~doubtful if is_alone else found)


def _negative_codes(values: Floats) -> Bools:
    """-1 to -9 where no answer is negative, unless they merely continue the scale."""
    is_code = np.isin(values, _SHORT_NEGATIVE)
    low, high, are_whole = _answers(values, is_code)
    nearest = np.max(values, axis=0, where=is_code, initial=-np.inf)
    least = np.fmin.reduce(values)
    # A scale of -2, -1, 1, 2 has a gap too, but is symmetric.
    has_gap = ((low - nearest > 1) | ~are_whole) & (high != -least)
    is_heaped = (least == -1) & (high >= 5) & (is_code.sum(axis=0) > 2 * (values == 0).sum(axis=0))
    found = is_code & (low >= 0) & (has_gap | is_heaped)
    # In a column of gains, a small loss is as near to the others as they are to one another.
    is_remote = low - nearest > (high - low) / 2
    _, counts = np.unique(values[found], return_counts=True)
    return np.asarray(found if counts.max(initial=0) >= 3 else found & is_remote)


def _digit_codes(values: Floats) -> Bools:
    """7, 8 or 9 beyond a step of the scale that no column uses."""
    levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    beyond = np.flatnonzero((np.diff(levels) > 1) & (levels[1:] >= _DIGITS[0])) + 1
    if not len(beyond) or (levels % 1).any():
        return np.zeros(values.shape, dtype=bool)
    first = beyond[0]
    # Counts thin out towards their largest values, and leave gaps there; a scale ends well used.
    is_scale = first >= 2 and (np.diff(levels[:first]) == 1).all() and counts[first - 1] >= 3
    is_minority = counts[first:].max() >= 3 and counts[first:].sum() < counts.sum() / 3
    is_code = (values >= levels[first]) & is_scale & is_minority
    return np.asarray(is_code & ~np.isnan(_answers(values, is_code)[0]))
