"""A DataFrame into a file that reads back the same, and is safe to open in a spreadsheet."""

from __future__ import annotations

import csv
import gzip
import math
import os
import re
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._present.extras import require
from skillinfer._support.atomic import atomic_write
from skillinfer.io.formulas import guard_formula

__all__ = ["write_table"]


_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_SHEET_ROWS, _SHEET_COLUMNS = 1_048_576, 16_384
_CELL_CHARACTERS = 32_767
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# XML would turn a carriage return into a line feed, and a spreadsheet `_x0041_` into `A`.
_NEEDS_ESCAPE = re.compile(r"\r|_(?=x[0-9A-Fa-f]{4}[_\r])")


def write_table(frame: pd.DataFrame, path: str | os.PathLike[str], *, index: bool = True) -> None:
    """Write a frame so that it reads back the same, and is safe to open in a spreadsheet.

    The file is replaced in one step, and floats keep every digit. Text that a spreadsheet would run
    as a formula stays text: in CSV and TSV it gets a leading apostrophe, which `read_table` takes
    off again.

    Args:
        frame: What to write.
        path: A name that ends in .csv, .tsv, .csv.gz, .tsv.gz, .xlsx or .parquet.
        index: Whether to write the rows' labels, as the leading columns.
    """
    name = Path(path).name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    gzipped = name.endswith(".gz")
    if suffix not in _SEPARATORS and (gzipped or suffix not in (".xlsx", ".parquet")):
        raise ValueError(
            f"cannot tell a format from {path}: "
            "end the name in .csv, .tsv, .csv.gz, .tsv.gz, .xlsx or .parquet"
        )
    frame = frame.set_axis([_title(column) for column in frame.columns], axis="columns")
    with atomic_write(path) as temporary:
        if suffix == ".parquet":
            require("pyarrow", "parquet")
            frame.to_parquet(temporary, index=index)
        elif suffix == ".xlsx":
            _write_workbook(_flat(frame, index), temporary)
        else:
            _write_delimited(_flat(frame, index), temporary, _SEPARATORS[suffix], gzipped)


def _title(label: object) -> str:
    if isinstance(label, tuple):
        return " / ".join(str(part) for part in label if part != "")
    return "" if label is None else str(label)


def _flat(frame: pd.DataFrame, index: bool) -> pd.DataFrame:
    """The frame with its labels as leading columns."""
    if not index:
        return frame
    labels = pd.DataFrame({i: frame.index.get_level_values(i) for i in range(frame.index.nlevels)})
    labels.columns = pd.Index([_title(name) for name in frame.index.names])
    return pd.concat([labels, frame.reset_index(drop=True)], axis="columns")


def _write_delimited(frame: pd.DataFrame, path: Path, sep: str, gzipped: bool) -> None:
    guarded = pd.DataFrame({i: _guarded(cells, sep) for i, (_, cells) in enumerate(frame.items())})
    header = [guard_formula(title, sep) for title in frame.columns]
    texts = chain(header, *(cells for _, cells in guarded.items() if cells.dtype == object))
    # Before Python 3.13, a carriage return alone gets no quotes, and would end the row.
    has_return = any(isinstance(text, str) and "\r" in text for text in texts)
    with path.open("wb") as file:
        # No name or time in the gzip header, so that equal tables give equal files.
        stream: Any = gzip.GzipFile("", "wb", 6, file, mtime=0) if gzipped else file
        with stream:
            guarded.to_csv(
                stream,
                sep=sep,
                header=header,
                index=False,
                lineterminator="\n",
                quoting=csv.QUOTE_NONNUMERIC if has_return else csv.QUOTE_MINIMAL,
            )


def _guarded(column: pd.Series[Any], sep: str) -> pd.Series[Any]:
    if pd.api.types.is_float_dtype(column):
        # The short form of a float32 would read back as another float64.
        return column.astype(np.float64)
    if pd.api.types.is_numeric_dtype(column):
        return column
    cells = [guard_formula(cell, sep) if isinstance(cell, str) else cell for cell in column]
    return pd.Series(cells, index=column.index, dtype=object)


def _write_workbook(frame: pd.DataFrame, path: Path) -> None:
    openpyxl = require("openpyxl", "excel")
    if len(frame) >= _SHEET_ROWS or frame.shape[1] > _SHEET_COLUMNS:
        raise ValueError(
            f"{len(frame):,} × {frame.shape[1]:,} cells do not fit a sheet: write CSV or Parquet"
        )
    rows = [list(frame.columns), *frame.to_numpy(dtype=object).tolist()]
    for number, row in enumerate(rows, start=1):
        for position, value in enumerate(row):
            if isinstance(value, str):
                row[position] = _sheet_text(value, number, position + 1)
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet("Table")

    def cell(value: Any) -> object:
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, bool):
            return value
        if pd.isna(value) is True or value == "":
            return None
        # Given a value, openpyxl would round a float to 16 digits and take "=1+1" for a formula.
        written = openpyxl.cell.WriteOnlyCell(sheet, str(value))
        written.data_type = "n" if isinstance(value, int | float) and math.isfinite(value) else "s"
        return written

    for row in rows:
        sheet.append([cell(value) for value in row])
    workbook.save(path)


def _sheet_text(text: str, row: int, column: int) -> str:
    """Text as a sheet stores it. openpyxl would cut a long one without a word."""
    if _NOT_XML.search(text):
        raise ValueError(f"xlsx cannot hold the control character in {text[:60]!r}: write CSV")
    stored = _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
    if (length := len(stored.encode("utf-16-le")) // 2) > _CELL_CHARACTERS:
        raise ValueError(
            f"row {row}, column {column} has {length:,} characters, and a cell of xlsx holds "
            f"{_CELL_CHARACTERS:,}: write CSV or Parquet"
        )
    return stored
