"""Where the table is on a sheet: below titles, between blank rows, above footnotes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from skillinfer._present.messages import Option
from skillinfer._present.words import listed
from skillinfer._support.errors import OptionError
from skillinfer._table.cells import as_text, is_number
from skillinfer.io.grid import Grid, is_filled
from skillinfer.io.names import names_entities

__all__: list[str] = []


#: How many rows at the top are searched for the header.
HEAD_ROWS = 60

_FOOTNOTE = re.compile(r"[*†‡#]+\s|(?:source|note|notes|generated|exported)\b.*\s", re.IGNORECASE)

Rows = Sequence[Sequence[str]]


def find_header(head: Rows, header_row: int | None) -> tuple[int, list[str], tuple[str, ...]]:
    """The header's row number (0 for none), its names, and a note on any text above it."""
    if not any(any(row) for row in head):
        raise ValueError("there is no table in the file: it is empty")
    if header_row is None:
        header_row = _first_full_row(head) + 1
        _refuse_numbers(head[header_row - 1], header_row)
    elif header_row == 0:
        return 0, [], ()
    elif not 0 < header_row <= len(head) or not any(head[header_row - 1]):
        raise OptionError(
            Option("header_row", str(header_row)), " is an empty row; rows count from 1"
        )
    above = [" ".join(filter(None, row))[:60] for row in head[: header_row - 1] if any(row)]
    note = f"Left out the text above the header in row {header_row}: {listed(above, 3)}."
    return header_row, list(head[header_row - 1]), (note,) if above else ()


def _first_full_row(head: Rows) -> int:
    """The position of the first row that spans the table, which a title does not."""
    rows = {position: row for position, row in enumerate(head) if any(row)}
    uncommented = {at: row for at, row in rows.items() if not re.match(r"#+ (?!of )", row[0])}
    rows = uncommented or rows
    margin = min(next(i for i, cell in enumerate(row) if cell) for row in rows.values())
    # The corner above the labels is often empty, so it always counts.
    spans = {at: 1 + sum(map(bool, row[margin + 1 :])) for at, row in rows.items()}
    widest = max(spans.values())
    first = next(at for at, span in spans.items() if 2 * span > widest)
    for at, row in rows.items():
        if at <= first:
            continue
        if spans[at] > spans[first] and not any(map(is_number, row)):
            first = at
        elif spans[first] == widest or any(map(is_number, row)):
            break
    return first


def _refuse_numbers(header: Sequence[str], row: int) -> None:
    """A first row of scores must not be taken for names. Items 1, 2, 3 or years may be."""
    names = [name for name in header if name]
    numbers = [name for name in names if is_number(name)]
    if not numbers or 2 * len(numbers) < len(names) or names_entities(names[0]):
        return
    if all(name.isdecimal() for name in numbers):
        counting = all(int(b) - int(a) == 1 for a, b in pairwise(numbers))
        if not header[0] or (counting and len(numbers) > 1):
            return
    raise OptionError(
        f"row {row} holds numbers ({listed(numbers, 3)}) where names are expected: pass ",
        Option("header_row", str(row)),
        " if they are names, or ",
        Option("header_row", "0"),
        " if the file has no header",
    )


def trim(grid: Grid) -> Grid:
    """The grid without blank rows, repeats of the header, and footnotes."""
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
