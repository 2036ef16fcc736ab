"""Which rows below the header are the table: between blank rows, and above footnotes."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from skillinfer._present.messages import Option
from skillinfer._present.words import listed
from skillinfer._support.errors import OptionError
from skillinfer._table.cells import as_text, is_number
from skillinfer.io import names
from skillinfer.io.grid import Grid, is_filled
from skillinfer.io.header import Header
from skillinfer.io.numeric import Numbers

__all__: list[str] = []


_FOOTNOTE = re.compile(r"[*†‡#]+\s|(?:source|note|notes|generated|exported)\b.*\s", re.IGNORECASE)
_COMPUTED = re.compile(r"\(?(?:read.only|calculated|computed)\)?", re.IGNORECASE)
_TITLE_COLUMNS = 6


def without_rows(grid: Grid, rows: Collection[int]) -> Grid:
    """The grid without the rows of these numbers."""
    if not rows:
        return grid
    if max(rows) > (last := grid.rows.max(initial=0)):
        raise OptionError(Option("skip_rows"), f" names row {max(rows)}, and the last is {last}")
    wanted = ~np.isin(grid.rows, list(rows))
    return grid.take(wanted, f"Left out row {listed(grid.rows[~wanted].tolist())}, as asked.")


def trim(grid: Grid, header: Header | None = None) -> Grid:
    """The grid without skipped and blank rows, repeats of the header, and footnotes."""
    if header is not None:
        grid = replace(
            grid,
            descriptions=header.descriptions,
            repeated=header.repeated,
            passed_over=header.passed_over,
        )
        grid = without_rows(grid, header.skipped)
    filled = np.zeros(len(grid.rows), dtype=np.int64)
    for cells in sorted(grid.columns.values(), key=lambda cells: cells.dtype == object):
        filled += is_filled(cells)
        if (filled > 1).all():  # only a row with one cell or none can be a note or a blank
            break
    grid, filled = grid.take(filled > 0), filled[filled > 0]
    if len(grid.columns) < 2 or not len(filled):
        return grid

    start = _footnotes_start(grid, filled)
    grid = grid.take(
        np.arange(len(filled)) < start,
        f"Left out the notes below the table, from row {grid.rows[min(start, len(filled) - 1)]}.",
    )

    named = {name: cells for name, cells in grid.columns.items() if name not in grid.unnamed}
    repeats = np.flatnonzero(np.full(len(grid.rows), len(named) > 1))
    for name, cells in sorted(named.items(), key=lambda item: item[1].dtype == object):
        if cells.dtype != object and not is_number(name):
            return grid
        repeats = repeats[[as_text(cell) == name for cell in cells[repeats].tolist()]]
    if all(map(is_number, named)):
        return grid
    wanted = np.ones(len(grid.rows), dtype=bool)
    wanted[repeats] = False
    return grid.take(
        wanted, f"Left out repeats of the header: row {listed(grid.rows[repeats].tolist())}."
    )


def without_maxima(grid: Grid, keep: Collection[str]) -> Grid:
    """The grid without a gradebook's opening or closing rows, such as `Points Possible`."""
    n_rows = len(grid.rows)
    leading = list(islice(grid.columns.values(), _TITLE_COLUMNS))
    titles: dict[int, str] = {}
    for edge in (range(n_rows), range(n_rows - 1, -1, -1)):
        run = {}
        for at in edge:
            title = next(filter(None, (as_text(cells[at]) for cells in leading)), "")
            is_maximum = names.names_maximum(title) or (
                edge.step > 0 and _tops_all(grid, at, title)
            )
            if not (is_maximum or names.describes_columns(title)):
                break
            run[at] = title
        # Alone, Weight may be an entity.
        if any(not names.describes_columns(title) for title in run.values()):
            titles |= {at: title for at, title in run.items() if title not in keep}
    if not titles or len(titles) == n_rows:
        return grid
    computed = {
        name
        for name, cells in grid.columns.items()
        if any(_COMPUTED.fullmatch(as_text(cells[at])) for at in titles)
    }
    found = list(titles.values())
    note = f"Left out {listed(found)} for describing the columns, not an entity."
    grid = replace(grid, computed=frozenset(computed), passed_over=grid.passed_over.union(found))
    return grid.take(~np.isin(np.arange(n_rows), list(titles)), note)


def _tops_all(grid: Grid, at: int, title: str) -> bool:
    """Whether an opening row called Max or Points holds maxima, as against someone's marks."""
    if not names.may_name_maximum(title):
        return False
    numbers = Numbers(grid, None)
    columns = [cells for cells in map(numbers.glance, grid.columns) if np.isfinite(cells[at])]
    # Max may be the best student, and Points the largest of a player's figures.
    is_a_name = names.words_of(title) == "max"
    is_below_dates = not is_a_name and (at > 0 or bool(grid.passed_over))
    are_maxima = [
        (is_below_dates or cells[at] % 5 == 0) and not (cells > cells[at]).any()
        for cells in columns
    ]
    return len(columns) > 1 and (
        all(are_maxima) if is_a_name else 2 * sum(are_maxima) > len(columns)
    )


def _footnotes_start(grid: Grid, filled: NDArray[np.int64]) -> int:
    """The position at which closing lines of prose begin; the row count if there are none.

    An entity with no scores also fills one cell, so a note has to be set apart or marked.
    """
    first = next(iter(grid.columns.values()))
    start = len(filled)
    for at in range(len(filled) - 1, 0, -1):
        text = as_text(first[at])
        if filled[at] > 1 or not text or is_number(text):
            break
        set_apart = grid.rows[at] - grid.rows[at - 1] > 1
        if _FOOTNOTE.match(text) or (set_apart and " " in text):
            start = at
    return start
