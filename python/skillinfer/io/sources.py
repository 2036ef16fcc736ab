"""From a path to a grid: the format is told by the content, as names often lie."""

from __future__ import annotations

import gzip
import io
import os
import zlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skillinfer._present.messages import Option
from skillinfer._support.errors import OptionError
from skillinfer._table import limits
from skillinfer.io import markdown
from skillinfer.io.declared import Rows, as_rows
from skillinfer.io.decoding import to_utf8, with_plain_newlines
from skillinfer.io.delimited import read_delimited
from skillinfer.io.grid import Grid
from skillinfer.io.json_records import is_json, read_json
from skillinfer.io.layout import without_rows
from skillinfer.io.parquet import find_parts, read_parquet, read_parts
from skillinfer.io.workbook import read_workbook

if TYPE_CHECKING:
    from skillinfer.io.harness import Metric

__all__: list[str] = []


_DEFLATE_BEST_RATIO = 1032
_APPLIES_TO = {
    "sheet": "workbooks, Markdown pages and JSON",
    "task_metric": "results of lm-evaluation-harness",
}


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
    skip_rows: Rows = None,
    task_metric: Metric = None,
) -> Grid:
    """The cells of a file, or of a folder of results or of Parquet parts."""
    skip_rows = as_rows(skip_rows)
    if decimal not in (None, ".", ","):
        raise OptionError(Option("decimal"), f" must be '.' or ',', not {decimal!r}")
    layout: dict[str, Any] = {"header_row": header_row, "skip_rows": skip_rows}
    if Path(path).expanduser().is_dir():
        _refuse_unused(path, sheet=sheet)
        grid = without_rows(_read_folder(path, task_metric), skip_rows)
    else:
        try:
            grid = _read_file(path, sheet, encoding, sep, decimal, layout, task_metric)
        except UnicodeError:
            raise OptionError(
                f"{path} is not {encoding or 'UTF-8'} text, xlsx or Parquet: pass ",
                Option("encoding"),
                " to say what text it is",
            ) from None
    if not len(grid.rows):
        raise ValueError("the table has a header but no rows")
    return replace(grid, decimal=decimal or grid.decimal)


def _read_folder(path: str | os.PathLike[str], metric: Metric) -> Grid:
    from skillinfer.io.harness import read_harness_folder

    folder = Path(path).expanduser()
    if parts := find_parts(folder):
        _refuse_unused(path, task_metric=metric)
        return read_parts(folder, parts, read_bytes)
    grid = read_harness_folder(path, read_bytes, metric=metric)
    if grid is None:
        raise ValueError(
            f"{path} is a folder with neither results of lm-evaluation-harness nor Parquet parts"
        )
    return grid


def _read_file(
    path: str | os.PathLike[str],
    sheet: str | int | None,
    encoding: str | None,
    sep: str | None,
    decimal: str | None,
    layout: dict[str, Any],
    metric: Metric,
) -> Grid:
    data = read_bytes(path)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError(f"{path} is an old or password-protected workbook: save it as xlsx or CSV")
    if data.startswith(b"PK\x03\x04"):
        _refuse_unused(path, task_metric=metric)
        return read_workbook(data, sheet=sheet, **layout)
    if data.startswith(b"PAR1") and b"\0" in data:
        _refuse_unused(path, sheet=sheet, task_metric=metric)
        return without_rows(read_parquet(data), layout["skip_rows"])

    # Step by step under one name, so that each copy frees the one before.
    data, notes = to_utf8(data, encoding)
    if 0 <= (nul := data.find(b"\0")) < 4:  # as in UTF-16 without a byte-order mark
        raise UnicodeError
    if nul >= 0:
        line = data.count(b"\n", 0, nul) + 1
        raise ValueError(f"{path} is damaged, or is no text: line {line} holds a NUL character")
    if is_json(data):
        grid = read_json(data, path, read_bytes, metric=metric, sheet=sheet)
        return without_rows(replace(grid, notes=notes + grid.notes), layout["skip_rows"])
    data = with_plain_newlines(data)
    is_page = markdown.is_markdown(data, Path(path).name)
    if is_page and sheet is None and (printed := _read_printed(data, path, metric)):
        return without_rows(printed, layout["skip_rows"])
    _refuse_unused(path, task_metric=metric)
    if is_page:
        data, page_notes = markdown.table_of_page(data, sheet)
        sep, notes = markdown.SEPARATOR, notes + page_notes
    elif _is_html(data, Path(path).name):
        raise ValueError(f"{path} holds HTML or XML: save the table as CSV, xlsx or Parquet")
    else:
        _refuse_unused(path, sheet=sheet)
    return read_delimited(data, sep=sep, decimal=decimal, notes=notes, **layout)


def _read_printed(data: bytes, path: str | os.PathLike[str], metric: Metric) -> Grid | None:
    if b"Stderr" not in data or len(data) > markdown.MAX_MARKDOWN_BYTES:
        return None
    from skillinfer.io.harness import read_summaries
    from skillinfer.io.printed_results import printed_summaries

    return read_summaries(printed_summaries(data.decode()), path, metric=metric)


def _is_html(data: bytes, name: str) -> bool:
    if markdown.is_named_markdown(name) and b"<table" in data:
        return True
    return data[:100].lstrip().lower().startswith((b"<!doctype", b"<html", b"<table", b"<?xml"))


def _refuse_unused(path: str | os.PathLike[str], **options: object) -> None:
    for name, value in options.items():
        # The metrics that a table happens to have are no demand on a file of new entities.
        if isinstance(value, int | Iterable):
            raise OptionError(Option(name), f" applies to {_APPLIES_TO[name]}, and {path} is none")
