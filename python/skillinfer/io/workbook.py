"""One sheet of an xlsx workbook into a grid."""

from __future__ import annotations

import datetime
import io
import re
import warnings
import zipfile
import zlib
from decimal import Decimal
from typing import Any

import numpy as np

from skillinfer._present.extras import require
from skillinfer._present.messages import Message, Option
from skillinfer._present.words import listed, unknown_label
from skillinfer._table import limits
from skillinfer._table.cells import as_text
from skillinfer.io.grid import Grid, name_columns
from skillinfer.io.layout import HEAD_ROWS, find_header, trim

__all__: list[str] = []


# Quoted or escaped parts of a number format are shown as they are, and scale nothing.
_LITERAL = re.compile(r'"[^"]*"|\\.')


def read_workbook(data: bytes, *, sheet: str | int | None, header_row: int | None) -> Grid:
    """The grid of the named sheet, or of the first visible one with a table."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, warnings.catch_warnings():
            limits.check_bytes(sum(member.file_size for member in archive.infolist()))
            if "[Content_Types].xml" not in archive.namelist():
                raise ValueError("this archive is no xlsx workbook: save the table as xlsx or CSV")
            # openpyxl warns of styles and extensions that it drops, which hold no data.
            warnings.filterwarnings("ignore", module="openpyxl")
            rows, sheet_notes = _read_sheet(data, sheet)
    except (zipfile.BadZipFile, zlib.error, SyntaxError, OSError) as error:
        raise ValueError(f"the workbook is damaged or cut short ({error})") from None

    last = min(max(rows, default=0), min(rows, default=0) + HEAD_ROWS + (header_row or 0))
    head = [[as_text(cell) for cell in rows.get(number, [])] for number in range(1, last + 1)]
    header_row, header, title_notes = find_header(head, header_row)
    body = {number: row for number, row in rows.items() if number > header_row}
    cells = np.full((len(body), max(map(len, rows.values()))), None, dtype=object)
    for position, row in enumerate(body.values()):
        cells[position, : len(row)] = row
    positions, unnamed = name_columns(header, list(cells.T))
    columns = {name: cells[:, position] for name, position in positions.items()}
    numbers = np.array(list(body), dtype=np.int64)
    return trim(Grid(columns, numbers, notes=sheet_notes + title_notes, unnamed=unnamed))


def _open(data: bytes, *, formulas: bool) -> Any:
    openpyxl = require("openpyxl", "excel")
    try:
        return openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=not formulas)
    except KeyError as error:
        raise ValueError(f"the workbook is damaged ({error.args[0]})") from None


def _read_sheet(
    data: bytes, wanted: str | int | None
) -> tuple[dict[int, list[object]], tuple[str, ...]]:
    sheets = {sheet.title: sheet for sheet in _open(data, formulas=False).worksheets}
    if wanted is not None:
        titles = {str(position): title for position, title in enumerate(sheets)}
        title = wanted if wanted in sheets else titles.get(str(wanted))
        if title is None:
            raise unknown_label("sheet", wanted, sheets)
        return _read_rows(data, sheets[title]), ()
    chosen = ""
    rows: dict[int, list[object]] = {}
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
    return rows, (note,) if others else ()


def _read_rows(data: bytes, sheet: Any) -> dict[int, list[object]]:
    """The rows that hold anything, by number."""
    sheet.reset_dimensions()  # The size that a sheet declares is often wrong.
    rows: dict[int, list[object]] = {}
    valueless: set[str] = set()
    width = 0
    for number, cells in enumerate(sheet.iter_rows(), start=1):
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
        _refuse_uncomputed(_open(data, formulas=True)[sheet.title], valueless)
    return rows


def _shown(cell: Any) -> object:
    """A cell's value as the sheet shows it, so that it equals the sheet's CSV export."""
    value = cell.value
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None if value is None else str(value)
    style = cell.number_format or ""
    if "%" in style and "%" in _LITERAL.sub("", style):
        return float(Decimal(repr(value)) * 100)
    if isinstance(value, int) and len(style) > 1 and not style.strip("0"):
        return str(value).zfill(len(style))
    return value


def _refuse_uncomputed(sheet: Any, valueless: set[str]) -> None:
    """A formula that a script wrote has no result yet, and would pass for a missing score."""
    sheet.reset_dimensions()
    for cells in sheet.iter_rows():
        for cell in cells:
            if cell.data_type == "f" and cell.coordinate in valueless:
                raise ValueError(
                    f"cell {cell.coordinate} is a formula with no stored result: "
                    "open the workbook in a spreadsheet program and save it"
                )
