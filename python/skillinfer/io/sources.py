"""From a path to a grid: the format is told by the content, as names often lie."""

from __future__ import annotations

import gzip
import io
import os
import zlib
from dataclasses import replace
from pathlib import Path

from skillinfer._present.messages import Option
from skillinfer._support.errors import OptionError
from skillinfer._table import limits
from skillinfer.io.decoding import to_utf8, with_plain_newlines
from skillinfer.io.delimited import read_delimited
from skillinfer.io.grid import Grid
from skillinfer.io.parquet import read_parquet
from skillinfer.io.workbook import read_workbook

__all__: list[str] = []


_DEFLATE_BEST_RATIO = 1032


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """A file's content, decompressed if it is gzipped."""
    file = Path(path).expanduser()
    if not file.exists():
        raise FileNotFoundError(f"there is no file {path}")
    if file.is_dir():
        raise ValueError(f"{path} is a folder, not a file")
    limits.check_bytes(file.stat().st_size)
    data = file.read_bytes()
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        if len(data) * _DEFLATE_BEST_RATIO > limits.MAX_BYTES:
            # The size in a gzip trailer wraps at 4 GiB, so count, and keep nothing.
            with gzip.open(io.BytesIO(data)) as stream:
                while stream.read(2**20):
                    limits.check_bytes(stream.tell())
        return gzip.decompress(data)
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"{path} is damaged or cut short ({error})") from None


def read_grid(
    path: str | os.PathLike[str],
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    header_row: int | None = None,
) -> Grid:
    """The cells of a CSV, TSV, xlsx or Parquet file."""
    if decimal not in (None, ".", ","):
        raise OptionError(Option("decimal"), f" must be '.' or ',', not {decimal!r}")
    data = read_bytes(path)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError(f"{path} is an old or password-protected workbook: save it as xlsx or CSV")
    if data.startswith(b"PK\x03\x04"):
        grid = read_workbook(data, sheet=sheet, header_row=header_row)
    elif sheet is not None:
        raise OptionError(Option("sheet"), f" applies to workbooks, and {path} is none")
    elif data.startswith(b"PAR1") and b"\0" in data:
        grid = read_parquet(data)
    elif data[:100].lstrip().lower().startswith((b"{", b"[{", b"[\n", b"<!doctype", b"<html")):
        raise ValueError(f"{path} holds JSON or HTML: save the table as CSV, xlsx or Parquet")
    else:
        # Step by step under one name, so that each copy frees the one before.
        data, notes = to_utf8(data, encoding)
        data = with_plain_newlines(data)
        grid = read_delimited(data, sep=sep, decimal=decimal, header_row=header_row, notes=notes)
    if not len(grid.rows):
        raise ValueError("the table has a header but no rows")
    return replace(grid, decimal=decimal or grid.decimal)
