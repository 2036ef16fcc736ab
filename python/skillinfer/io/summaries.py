"""Columns and rows whose values show them to be an average, a total or a rank."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from skillinfer._support.arrays import Floats
from skillinfer.io import names

__all__: list[str] = []


_ROWS_COMPARED = 1000
# Among many runs of columns, one would match a short or coarse column by chance.
_FEWEST_ROWS, _FEWEST_VALUES = 8, 5
_MOST_COLUMNS, _MOST_HINTED, _MOST_CLOSING = 400, 30, 6
_CHANCE = 1e-5


def look_like_ranks(values: Floats) -> bool:
    """Whether whole numbers run from the first place to about the last, with few ties."""
    ranks = values[~np.isnan(values)]
    if len(ranks) < 3 or ranks.min() not in (0, 1):
        return False
    return bool(2 * len(np.unique(ranks)) > len(ranks) and 4 * ranks.max() >= 3 * len(ranks))


def computed_summaries(values: pd.DataFrame) -> dict[str, Sequence[str]]:
    """Columns such as `LLM average`, each with the columns whose mean or sum it is."""
    hinted = [name for name in values.columns if names.hints_at_summary(name)]
    if not hinted or values.shape[1] < 3:
        return {}
    sample = values.head(_ROWS_COMPARED)
    found = {name: [*sample.columns.drop(name)] for name in _of_all_others(sample, hinted)}
    if len(hinted) > _MOST_HINTED:  # every name ends in "score", which then says nothing
        hinted = list(filter(names.hints_strongly, hinted))[:_MOST_HINTED]
    # A total may lie on both sides of a subtotal, and shows only once that is gone.
    n_before = -1
    while n_before < len(found) and sample.shape[1] <= _MOST_COLUMNS:
        n_before = len(found)
        for name in hinted:
            if name not in found:
                others = sample.drop(columns=[name, *found])
                if run := _run_behind(sample[name].to_numpy(), others.to_numpy()):
                    found[name] = list(others.columns[run])
    return {name: found[name] for name in values.columns if name in found}


def computed_rows(values: pd.DataFrame) -> list[int]:
    """The places of closing rows that are worked out from all above, in whatever language."""
    if not _FEWEST_ROWS < len(values) <= _ROWS_COMPARED:
        return []
    table = values.iloc[:, :_MOST_HINTED].to_numpy()
    table = table[:, np.fmin.reduce(table) < np.fmax.reduce(table)]
    found: list[int] = []
    for at in range(max(len(table) - _MOST_CLOSING, _FEWEST_ROWS), len(table)):
        above = table[: min([at, *found])]
        known = ~np.isnan(table[at]) & (np.fmin.reduce(above) < np.fmax.reduce(above))
        row, above = table[at, known], above[:, known]
        if len(row) < 3:
            continue
        spread = np.nanstd(above, axis=0, ddof=1)
        tolerance = np.minimum(0.501 * _last_digit(row), spread / 20)
        targets = []
        # No entity may match by chance, as one with middling or full marks on a short scale does.
        if np.prod(tolerance / spread) < _CHANCE and row.all():
            targets += [np.nansum(above, axis=0)]
            targets += [np.nanmean(above, axis=0)] * bool((row % 1).any())
        if found or names.names_extreme(str(values.index[at])):
            targets += [np.fmin.reduce(above), np.fmax.reduce(above), spread]
        if any((np.abs(row - each) <= tolerance).all() for each in targets):
            found.append(at)
    return found


def opens_with_maxima(values: pd.DataFrame) -> bool:
    """Whether the first row has round marks that no other exceeds, and some that none reaches."""
    table = values.iloc[:_ROWS_COMPARED, :_MOST_HINTED].to_numpy()
    table = table[:, ~np.isnan(table[0])]  # an overall mark may have no stated maximum
    first, best = table[0], np.fmax.reduce(table[1:], initial=-np.inf)
    is_round = len(table) > _FEWEST_ROWS and len(first) > 2 and (first % 5 == 0).all()
    return bool(is_round and best.max() > 5 and (first >= best).all() and (first > best).any())


def _of_all_others(values: pd.DataFrame, hinted: Sequence[str]) -> list[str]:
    sample, n_others = values.dropna(), values.shape[1] - 1
    if len(sample) < 5:
        return []
    columns = sample[hinted].to_numpy()
    others = sample.sum(axis=1).to_numpy()[:, None] - columns
    gaps = np.minimum(*(np.abs(columns - each).max(axis=0) for each in (others, others / n_others)))
    # Published summaries are rounded.
    found = np.flatnonzero(gaps < 0.02 * columns.std(axis=0))
    # Several matches are copies of one feature, none of them a summary.
    return [hinted[found[0]]] if len(found) == 1 else []


def _run_behind(summary: Floats, others: Floats) -> slice | None:
    """The shortest run of columns whose sum or mean, over the cells it has, is the summary."""
    known = ~np.isnan(summary)
    summary, others = summary[known], others[known]
    if len(summary) < _FEWEST_ROWS or len(np.unique(summary)) < _FEWEST_VALUES:
        return None
    tolerance = min(_last_digit(summary) / 2 + _last_digit(others) % 1 / 2, summary.std() / 10)
    sums, counts = (
        np.pad(np.cumsum(each, axis=1), ((0, 0), (1, 0)))
        for each in (np.nan_to_num(others), ~np.isnan(others))
    )
    runs = np.array(np.triu_indices(others.shape[1] + 1, 2))
    for is_mean in (True, False):
        start, stop = runs
        for target, total, count in zip(summary, sums, counts, strict=True):
            n_cells = np.maximum(count[stop] - count[start], 1)
            gap = np.abs((total[stop] - total[start]) / (n_cells if is_mean else 1) - target)
            fits = gap <= 1.001 * tolerance
            start, stop = start[fits], stop[fits]
            if not len(start):
                break
        for at in np.argsort(stop - start, kind="stable"):
            part = others[:, start[at] : stop[at]]
            # The mean of copies is a copy.
            differs = np.abs(part - summary[:, None]) > 2 * tolerance
            if 2 * np.count_nonzero(differs.sum(axis=1) > 1) > len(summary):
                return slice(int(start[at]), int(stop[at]))
    return None


def _last_digit(values: Floats) -> float:
    """The unit to which the values are rounded."""
    values = values[~np.isnan(values)]
    return next((10.0**-n for n in range(6) if (values.round(n) == values).all()), 1e-6)
