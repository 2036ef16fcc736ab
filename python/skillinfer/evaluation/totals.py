"""Rows of totals or means that a spreadsheet has added to a table of predictions."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._present.words import listed
from skillinfer._support.arrays import Bools, Floats
from skillinfer._support.errors import warn

__all__: list[str] = []


_FEWEST_SUMMED = 5
#: A word that more rows have is a class, as "average" is between "poor" and "good".
_MOST_ROWS_OF_A_TITLE = 20
_MOST_CLOSING_ROWS = 8
_MOST_TITLES = 200


def without_totals(frame: pd.DataFrame, scored: Sequence[Hashable]) -> pd.DataFrame:
    """`scored` names the truth, then the predictions. One such row would rule every score."""
    if len(frame) < 3 or not frame.columns.is_unique:
        return frame
    numbers = frame[list(scored)].apply(_as_numbers).to_numpy(np.float64, na_value=np.nan)
    is_hinted, is_titled, is_spread = _titles(frame)
    # The rows that close the table under such titles. Before the first `Total`, Max is a person.
    closing = np.logical_and.accumulate((is_titled | is_spread)[::-1])[::-1]
    closing &= np.logical_or.accumulate(closing & is_titled)
    is_ordinary = ~(is_hinted | closing)
    found, ordinary = np.zeros(len(frame), dtype=bool), numbers[is_ordinary]
    for row in np.flatnonzero(is_hinted)[-_MOST_TITLES:].tolist():
        above = np.flatnonzero(~is_ordinary[:row]).max(initial=-1) + 1
        is_at_an_end = is_titled[row] and (closing[row] or row == 0)
        # Among a few classes or counts, a row equals the sum or median of others by chance.
        if is_at_an_end or numbers[row, 0] not in ordinary[:, 0]:
            found[row] = any(_sums_up(numbers[row], x) for x in (ordinary, numbers[above:row]))
        if is_at_an_end:
            found[row] |= _is_unlike(frame[scored[0]], numbers[:, 0], row, is_ordinary)
    if (found & closing).any():
        found |= closing
    # Without a title, the figures must speak for themselves.
    if not found[-1] and np.isfinite(numbers[-1]).all() and (~found).sum() > _FEWEST_SUMMED:
        found[-1] = _sums_up(numbers[-1], numbers[~found][:-1], is_titled=False)
    if not found.any():
        return frame
    warn(f"Left out the rows {listed(frame.index[found])} as a summary of the other rows.")
    rest = frame[~found].copy()
    for name, column in rest.items():
        # A title may have been all that made a column text.
        titles = _as_numbers(frame[name][found]).isna() & frame[name][found].notna()
        if titles.any() and (_as_numbers(column).notna() == column.notna()).all():
            rest[name] = _as_numbers(column)
    return rest


def _as_numbers(column: pd.Series[Any]) -> pd.Series[float]:
    cells = column if column.dtype.kind in "biuf" else column.astype(object)
    return pd.to_numeric(cells, errors="coerce").astype(float)


def _titles(frame: pd.DataFrame) -> tuple[Bools, Bools, Bools]:
    """The rows with a cell such as `Fold 1 total`; such as `Total`; and such as `Std`."""
    from skillinfer.io import names

    found = np.zeros((3, len(frame)), dtype=bool)

    def is_title(text: str) -> bool:
        words = names.words_of(text).split()
        return 0 < len(words) <= 4 and any(map(names.names_summary, (words[0], words[-1])))

    labels = pd.Series(frame.index.to_flat_index())
    for cells in (labels, *(column for _, column in frame.items())):
        if cells.dtype.kind != "O":
            continue
        texts = pd.Series([cell if isinstance(cell, str) else "" for cell in cells.tolist()])
        counts = texts.value_counts()
        rare = counts.index[counts <= _MOST_ROWS_OF_A_TITLE].tolist()
        may_have = names.hints_at_summary("\n".join(rare))
        hinted = list(filter(is_title, filter(names.hints_at_summary, rare))) if may_have else []
        last = texts.tail(_MOST_CLOSING_ROWS)
        found[0] |= texts.isin(hinted)
        found[1] |= texts.isin([t for t in hinted if counts[t] == 1 and names.names_summary(t)])
        found[2] |= texts.isin([t for t in last if t and counts[t] == 1 and names.names_spread(t)])
    return found[0], found[1], found[2]


def _sums_up(row: Floats, others: Floats, *, is_titled: bool = True) -> bool:
    """Whether the row holds the others' sums, or their means, or medians, as those are rounded."""
    known = np.isfinite(row) & np.isfinite(others).any(axis=0)
    if len(others) < 2 or not known[0]:
        return False
    row, others = row[known], others[:, known]
    stds, sums = np.nanstd(others, axis=0), np.nansum(others, axis=0)
    if not stds[0]:
        return bool(row[0] != np.nanmax(others[:, 0]) and np.isclose(row[0], sums[0]))
    is_new = not (others[:, 0] == row[0]).any()
    if (np.abs(row - sums) <= 1e-3 * np.abs(sums) + 0.01 * stds).all():
        return is_titled or is_new
    # An ordinary row can be near the means, or be the median.
    centres = [np.nanmean(others, axis=0), *[np.nanmedian(others, axis=0)] * is_titled]
    margin = (0.01 if is_titled else 0.001) * stds
    return any((np.abs(row - each) <= margin).all() for each in centres) and (is_titled or is_new)


def _is_unlike(truth: pd.Series[Any], numbers: Floats, row: int, is_ordinary: Bools) -> bool:
    """Whether its truth is empty, is no class of the others, or lies beyond all of theirs."""
    others = numbers[is_ordinary & np.isfinite(numbers)]
    if not len(others) or np.isnan(numbers[row]):
        return not truth[is_ordinary].eq(truth.iloc[row]).any()
    is_between_classes = not (others % 1).any() and numbers[row] % 1 != 0
    return bool(is_between_classes or not others.min() <= numbers[row] <= others.max())
