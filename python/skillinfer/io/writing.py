"""A DataFrame into a file that reads back the same, and is safe to open in a spreadsheet."""

from __future__ import annotations

import gzip
import math
import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._present.extras import require
from skillinfer._support.atomic import atomic_write
from skillinfer._table.cells import guard_formula

__all__ = ["write_table"]


_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_SHEET_ROWS, _SHEET_COLUMNS = 1_048_576, 16_384


def write_table(frame: pd.DataFrame, path: str | os.PathLike[str], *, index: bool = True) -> None:
    """Write `frame` atomically as .csv, .tsv, .csv.gz, .tsv.gz, .xlsx or .parquet.

    Floats keep every digit. Text that a spreadsheet would run as a formula stays text: in CSV
    and TSV it gets a leading apostrophe, which `read_table` takes off again.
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
    guarded = pd.DataFrame({i: _guarded(column) for i, (_, column) in enumerate(frame.items())})
    header = [guard_formula(title) for title in frame.columns]
    with path.open("wb") as file:
        # No name or time in the gzip header, so that equal tables give equal files.
        stream: Any = gzip.GzipFile("", "wb", 6, file, mtime=0) if gzipped else file
        with stream:
            guarded.to_csv(stream, sep=sep, header=header, index=False, lineterminator="\n")


def _guarded(column: pd.Series[Any]) -> pd.Series[Any]:
    if pd.api.types.is_float_dtype(column):
        # The short form of a float32 would read back as another float64.
        return column.astype(np.float64)
    if pd.api.types.is_numeric_dtype(column):
        return column
    cells = [guard_formula(cell) if isinstance(cell, str) else cell for cell in column]
    return pd.Series(cells, index=column.index, dtype=object)


def _write_workbook(frame: pd.DataFrame, path: Path) -> None:
    openpyxl = require("openpyxl", "excel")
    if len(frame) >= _SHEET_ROWS or frame.shape[1] > _SHEET_COLUMNS:
        raise ValueError(
            f"{len(frame):,} × {frame.shape[1]:,} cells do not fit a sheet: write CSV or Parquet"
        )
    rows = [list(frame.columns), *frame.to_numpy(dtype=object).tolist()]
    for row in rows:
        for value in row:
            if isinstance(value, str) and openpyxl.cell.cell.ILLEGAL_CHARACTERS_RE.search(value):
                raise ValueError(f"xlsx cannot hold the control character in {value!r}: write CSV")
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
