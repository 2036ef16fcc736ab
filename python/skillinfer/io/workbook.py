"""One sheet of an xlsx workbook into a grid."""

from __future__ import annotations

import datetime
import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skillinfer._present.extras import require
from skillinfer._present.messages import Message, Option
from skillinfer._present.words import listed, unknown_label
from skillinfer._table import limits
from skillinfer._table.cells import as_text
from skillinfer.io.grid import Cells, Grid, is_filled, name_columns
from skillinfer.io.header import head_size, read_header
from skillinfer.io.layout import trim
from skillinfer.io.number_formats import is_percent

__all__: list[str] = []


# Line breaks, other control characters and the escape itself. Not every `_xHHHH_`, since programs
# write a name such as `net_x1024_a` as it is.
_ESCAPE = re.compile(r"_x(000[9A-F]|001[A-F]|005F)_", re.IGNORECASE)
_MERGE = re.compile(
    rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]{1,3})(\d{1,7}):([A-Z]{1,3})(\d{1,7})["']"""
)

Rows = dict[int, list[object]]


class _Merge(NamedTuple):
    """Rows count from 1 and columns from 0. Both ends belong to it."""

    top: int
    bottom: int
    left: int
    right: int


def read_workbook(
    data: bytes, *, sheet: str | int | None, header_row: int | None, skip_rows: Collection[int]
) -> Grid:
    """The grid of the named sheet, or of the first visible one with a table."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, warnings.catch_warnings():
            limits.check_bytes(sum(member.file_size for member in archive.infolist()))
            if "[Content_Types].xml" not in archive.namelist():
                raise ValueError("this archive is no xlsx workbook: save the table as xlsx or CSV")
            # openpyxl warns of styles and extensions that it drops, which hold no data.
            warnings.filterwarnings("ignore", module="openpyxl")
            book = _open(data, formulas=False)
            title, rows, sheet_notes = _read_sheet(data, book.wb, sheet)
            merges = _merges(book, title)
    except (zipfile.BadZipFile, zlib.error, SyntaxError, OSError) as error:
        raise ValueError(f"the workbook is damaged or cut short ({error})") from None

    last = min(max(rows, default=0), min(rows, default=0) + head_size(header_row, skip_rows))
    head = [[as_text(cell) for cell in rows.get(number, [])] for number in range(1, last + 1)]
    top = read_header(head, header_row, skip_rows)
    header, header_row = list(top.names), top.end
    body = {number: row for number, row in rows.items() if number > header_row}
    cells = np.full((len(body), max(map(len, rows.values()))), None, dtype=object)
    for position, row in enumerate(body.values()):
        cells[position, : len(row)] = row
    numbers = np.array(list(body), dtype=np.int64)
    for merge in merges:
        if merge.top <= header_row <= merge.bottom and header[merge.left : merge.left + 1] == [""]:
            header[merge.left] = "".join(head[merge.top - 1][merge.left : merge.left + 1])
    is_title = _fill(cells, numbers, merges, header)
    cells[is_title] = None
    notes = sheet_notes + top.notes
    if is_title.any():
        titles = listed(numbers[is_title].tolist())
        notes += (f"Left out row {titles}: one cell of text that is merged across the table.",)
    positions, unnamed = name_columns(header, list(cells.T))
    columns = {name: cells[:, position] for name, position in positions.items()}
    return trim(Grid(columns, numbers, notes=notes, unnamed=unnamed), top)


@contextmanager
def _parsing() -> Iterator[None]:
    """openpyxl has no error of its own for XML that is well formed but makes no sense."""
    try:
        yield
    except (TypeError, ValueError, LookupError, OverflowError) as error:
        raise ValueError(f"the workbook is damaged ({error})") from None


def _open(data: bytes, *, formulas: bool) -> Any:
    """What `load_workbook` does, but the reader also knows where each sheet is stored."""
    excel = require("openpyxl.reader.excel", "excel")
    with _parsing():
        book = excel.ExcelReader(io.BytesIO(data), read_only=True, data_only=not formulas)
        book.read()
    return book


def _merges(book: Any, title: str) -> list[_Merge]:
    """openpyxl tells a sheet's merges only if it loads every cell, which takes far more memory."""
    column = require("openpyxl.utils", "excel").column_index_from_string
    return [
        _Merge(int(top), int(bottom), column(left.decode()) - 1, column(right.decode()) - 1)
        for sheet, place in book.parser.find_sheets()
        if sheet.name == title
        for left, top, right, bottom in _MERGE.findall(book.archive.read(place.target))
    ]


def _fill(
    cells: Cells, numbers: NDArray[np.int64], merges: list[_Merge], header: list[str]
) -> NDArray[np.bool_]:
    """Give a merge's value to each of its cells. Returns the rows that are titles or notes."""
    is_named = np.zeros(cells.shape[1], dtype=bool)
    is_named[: len(header)] = [bool(name) for name in header]
    is_title = np.zeros(len(numbers), dtype=bool)
    for merge in merges:
        start, stop = np.searchsorted(numbers, [merge.top, merge.bottom + 1])
        block = cells[start:stop, merge.left : merge.right + 1]
        if not block.size or numbers[start] != merge.top:
            continue
        # A column without a name only makes the merged cells wider.
        covered = is_named[merge.left : merge.right + 1].copy()
        covered[0] = True
        is_wide = covered.sum() > max(1, is_named.sum() / 2)
        if is_wide and isinstance(block[0, 0], str) and is_filled(cells[start]).sum() == 1:
            is_title[start] = True
        else:
            block[pd.isna(block) & covered] = block[0, 0]
    return is_title


def _read_sheet(
    data: bytes, workbook: Any, wanted: str | int | None
) -> tuple[str, Rows, tuple[str, ...]]:
    sheets = {sheet.title: sheet for sheet in workbook.worksheets}
    if wanted is not None:
        titles = {str(position): title for position, title in enumerate(sheets)}
        title = str(wanted) if wanted in sheets else titles.get(str(wanted))
        if title is None:
            raise unknown_label("sheet", wanted, sheets)
        return title, _read_rows(data, sheets[title]), ()
    chosen = ""
    rows: Rows = {}
    for title, sheet in sheets.items():
        found = _read_rows(data, sheet) if sheet.sheet_state == "visible" else {}
        # A cover sheet has a few lines of text, each alone in its row.
        tabular = sum(len(row) - row.count(None) > 1 for row in found.values()) > 1
        if tabular or not rows:
            chosen, rows = title, found
        if tabular:
            break
    others = [title for title in sheets if title != chosen]
    note = Message(
        f"Read sheet {chosen!r} and left out {listed(others)}; pass ",
        Option("sheet"),
        " for another.",
    )
    return chosen, rows, (note,) if others else ()


def _cells_by_row(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # The size that a sheet declares is often wrong.
    with _parsing():
        yield from sheet.iter_rows()


def _read_rows(data: bytes, sheet: Any) -> Rows:
    """The rows that hold anything, by number."""
    rows: Rows = {}
    valueless: set[str] = set()
    width = 0
    for number, cells in enumerate(_cells_by_row(sheet), start=1):
        row = [_shown(cell) for cell in cells]
        valueless.update(
            cell.coordinate
            for cell in cells
            if cell.value is None and cell.data_type == "n" and hasattr(cell, "coordinate")
        )
        while row and row[-1] is None:
            row.pop()
        if row:
            rows[number], width = row, max(width, len(row))
            limits.check_file_shape(len(rows), width)
    if valueless:
        _refuse_uncomputed(_open(data, formulas=True).wb[sheet.title], valueless)
    return rows


def _shown(cell: Any) -> object:
    """A cell's value as the sheet shows it, so that it equals the sheet's CSV export."""
    value = cell.value
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, str):
        return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), value) if "_x" in value else value
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None if value is None else str(value)
    try:
        style = cell.number_format or ""
    except IndexError:
        raise ValueError(f"the workbook is damaged (the style of {cell.coordinate})") from None
    if "%" in style and is_percent(style, value):
        return float(Decimal(repr(value)) * 100)
    if isinstance(value, int) and len(style) > 1 and not style.strip("0"):
        return str(value).zfill(len(style))
    return value


def _refuse_uncomputed(sheet: Any, valueless: set[str]) -> None:
    """A formula that a script wrote has no result yet, and would pass for a missing score."""
    for cells in _cells_by_row(sheet):
        for cell in cells:
            if cell.data_type == "f" and cell.coordinate in valueless:
                raise ValueError(
                    f"cell {cell.coordinate} is a formula with no stored result: "
                    "open the workbook in a spreadsheet program and save it"
                )
