"""CSV and TSV text into a grid."""

from __future__ import annotations

import csv
import io
import warnings
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skillinfer._native import core
from skillinfer._present.messages import Message, Option
from skillinfer._support.errors import OptionError
from skillinfer._table import limits
from skillinfer._table.cells import decimal_shown, is_number, tidy, unguard_formula
from skillinfer.io.grid import Cells, Grid, is_filled, name_columns
from skillinfer.io.layout import HEAD_ROWS, find_header, trim

__all__: list[str] = []


_SEPARATORS = [",", ";", "\t", "|"]
_SAMPLE_BYTES = 8_000
# The usual spellings of a missing cell, so that pandas can parse such columns at full speed.
_USUAL_MISSING = ["", "NA", "N/A", "n/a", "NaN", "nan", "#N/A", "null", "NULL", "-", "—"]
# Before 3.1, pandas may get a float's last digit wrong unless asked not to.
_PANDAS = tuple(int(part) for part in pd.__version__.split(".")[:2])
_EXACT_FLOATS = {"float_precision": "round_trip"} if _PANDAS < (3, 1) else {}


def read_delimited(
    data: bytes,
    *,
    encoding: str | None,
    sep: str | None,
    decimal: str | None,
    header_row: int | None,
) -> Grid:
    """The grid of a delimited text file, given its bytes."""
    data, decoding_notes = _to_utf8(data, encoding)
    sep = _separator(data) if sep is None else {"\\t": "\t", "tab": "\t"}.get(sep, sep)
    if len(sep.encode()) != 1:
        raise OptionError(Option("sep"), f" must be one ASCII character, not {sep!r}")
    try:
        return _parse(data, sep, decimal, header_row, decoding_notes)
    except (csv.Error, pd.errors.ParserError) as error:
        raise ValueError(
            f"the file is cut short, or has a quote that is never closed ({str(error).strip()})"
        ) from None


def _to_utf8(data: bytes, encoding: str | None) -> tuple[bytes, tuple[str, ...]]:
    """The text as UTF-8 with plain newlines, and a note if its encoding was a guess."""
    notes: tuple[str, ...] = ()
    try:
        text = data.decode(encoding or "utf-8")
    except LookupError:
        raise OptionError(Option("encoding", repr(encoding)), " is not a known encoding") from None
    except UnicodeError:
        from charset_normalizer import from_bytes

        # Among all code pages, the few accents of a table of numbers would decide nothing.
        guess = from_bytes(data, cp_isolation=["utf_16", "utf_32", "cp1252"]).best()
        if encoding is not None or guess is None:
            raise OptionError(
                f"the file is not {encoding or 'UTF-8'} text: pass ",
                Option("encoding"),
                " to say what it is",
            ) from None
        text = str(guess)
        if not guess.bom:
            notes = (
                Message(
                    f"Read the text as {guess.encoding}; pass ",
                    Option("encoding"),
                    " if names look wrong.",
                ),
            )
    if "\0" in text:
        raise OptionError(
            "the file is not CSV, TSV, xlsx or Parquet; if it is text, pass ", Option("encoding")
        )
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.lstrip("\ufeff").encode(), notes


def _separator(data: bytes) -> str:
    lines = list(islice(io.BytesIO(data), HEAD_ROWS))
    n_lines = max(5, int(np.searchsorted(np.cumsum([len(line) for line in lines]), _SAMPLE_BYTES)))
    sample = b"".join(lines[:n_lines]).decode()
    present = [mark for mark in _SEPARATORS if mark in sample]
    if len(present) < 2:
        return present[0] if present else ","

    from clevercsv import Detector

    dialect = Detector().detect(sample, delimiters=present, method="consistency")
    if dialect is None or not dialect.delimiter:
        raise OptionError(
            f"the separator could be {' or '.join(map(repr, present))}: pass ",
            Option("sep"),
            " to say which",
        )
    return str(dialect.delimiter)


def _records(lines: Iterable[str], sep: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=sep, skipinitialspace=True)


def _widths(data: bytes, sep: str) -> NDArray[np.int64]:
    """The number of cells in each row, which pandas does not tell: it pads short rows."""
    mark = sep.encode()

    def skeleton(line: bytes) -> str:
        # After a line's last quote only the separators matter, and they are quicker to count.
        end = line.rfind(b'"') + 1
        return line[:end].decode() + sep * line.count(mark, end) + " \n"

    lines = map(bytes.decode if sep == " " else skeleton, io.BytesIO(data))
    return np.fromiter(map(len, _records(lines, sep)), dtype=np.int64)


def _parse(
    data: bytes, sep: str, decimal: str | None, header_row: int | None, notes: tuple[str, ...]
) -> Grid:
    widths = _widths(data, sep)
    limits.check_file_shape(len(widths), int(widths.max(initial=0)))
    cleaned = lru_cache(256)(lambda cell: unguard_formula(tidy(cell)))
    head = [
        list(map(cleaned, record))
        for record in islice(
            _records(map(bytes.decode, io.BytesIO(data)), sep), HEAD_ROWS + (header_row or 0)
        )
    ]
    header_row, header, title_notes = find_header(head, header_row)
    widths, sample = widths[header_row:], [row for row in head[header_row:] if any(row)]
    if not sample:
        raise ValueError("the table has a header but no rows")
    one_longer = all(len(row) == len(header) + 1 for row in sample)
    if header and sep != "," and one_longer and any(row[-1] for row in sample):
        header = ["", *header]  # R writes no header cell above its row names.
    width = max(len(header), int(widths.max()))
    decimal = decimal or decimal_shown(cell for row in sample for cell in row)

    body = _below(data, sep, header_row)
    if decimal is None and sep == ";":
        columns = _read(body, sep, width, dtype=object)
    else:
        is_wide = core.is_wide(len(widths), width) and (widths == width).all()
        quickly = _read_wide(body, sep, decimal, sample[0], len(widths)) if is_wide else None
        columns = quickly or _read_typed(body, sep, width, decimal)
        if decimal is None and any(_has_fractions(cells) for cells in columns):
            decimal = "."
    if b"'" in data:
        columns = [_unguarded(cells) for cells in columns]

    positions, unnamed = name_columns(header, columns)
    first_row = header_row + 1

    def as_typed(name: str, rows: NDArray[np.int64]) -> Cells:
        return _read(body, sep, width, usecols=[positions[name]], dtype=object)[0][rows - first_row]

    grid = Grid(
        {name: columns[position] for name, position in positions.items()},
        np.arange(first_row, first_row + len(widths)),
        notes=notes + title_notes,
        unnamed=unnamed,
        decimal=decimal,
        point_may_group=sep == ";",
        as_typed=as_typed,
    )
    grid = trim(grid)
    if header:
        _refuse_ragged(header, columns, widths, grid.rows - first_row, first_row, sep)
    return grid


def _read(body: bytes, sep: str, width: int, **options: Any) -> list[Cells]:
    # Numbered columns as wide as the widest row, so that pandas neither drops nor shifts a cell.
    header = sep.join(f"c{i}" for i in range(width)).encode() + b"\n"
    with warnings.catch_warnings():
        # A column of mixed types is read again, as text.
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        frame: pd.DataFrame = pd.read_csv(
            io.BytesIO(header + body),
            sep=sep,
            skip_blank_lines=False,
            skipinitialspace=True,
            keep_default_na=False,
            # Otherwise each column of a wide file is put together from chunks of a few rows.
            low_memory=not core.is_wide(body.count(b"\n"), width),
            **options,
        )
    return [column.to_numpy() for _, column in frame.items()]


def _read_typed(body: bytes, sep: str, width: int, decimal: str | None) -> list[Cells]:
    """Each column as numbers, or else as typed; the first always as typed."""
    missing = {f"c{i}": _USUAL_MISSING for i in range(1, width)}
    options: dict[str, Any] = {"na_values": missing, "decimal": decimal or ".", **_EXACT_FLOATS}
    columns = _read(body, sep, width, dtype={"c0": object}, **options)
    if altered := [i for i in range(1, width) if _was_altered(columns[i])]:
        again = _read(body, sep, width, usecols=altered, dtype=object)
        for i, cells in zip(altered, again, strict=True):
            columns[i] = cells
    return columns


def _read_wide(
    body: bytes, sep: str, decimal: str | None, first_row: list[str], n_rows: int
) -> list[Cells] | None:
    """As `_read_typed` for rows of one length, or None unless they all end in plain numbers.

    pandas spends more on a column than on a thousand cells, so those are parsed as a single one.
    """
    words = {cell for cell in set(first_row) if cell not in _USUAL_MISSING and not is_number(cell)}
    n_leading = 1 + max((i for i, cell in enumerate(first_row) if cell in words), default=0)
    n_scores, mark = len(first_row) - n_leading, sep.encode()
    lines = body.removesuffix(b"\n").split(b"\n")
    if sep == " " or not n_scores or len(lines) != n_rows:
        return None
    leading = [line.rsplit(mark, n_scores)[0] for line in lines]
    scores = b"".join(
        line[len(start) + 1 :].replace(mark, b"\n") + b"\n"
        for line, start in zip(lines, leading, strict=True)
    )
    if b'"' in scores:
        return None
    options = {"na_values": _USUAL_MISSING, "decimal": decimal or ".", **_EXACT_FLOATS}
    (cells,) = _read(scores, sep, 1, **options)
    if cells.dtype.kind not in "fi" or len(cells) != n_rows * n_scores:
        return None
    columns = _read_typed(b"\n".join(leading) + b"\n", sep, n_leading, decimal)
    return columns + list(np.ascontiguousarray(cells.reshape(n_rows, n_scores).T))


def _below(data: bytes, sep: str, n_rows: int) -> bytes:
    """The text after the first rows, any of which may span several lines."""
    stream = io.BytesIO(data)
    for _ in islice(_records(map(bytes.decode, stream), sep), n_rows):
        pass
    return stream.read()


def _was_altered(cells: Cells) -> bool:
    """Whether pandas made a column something other than all numbers or all text as typed."""
    return cells.dtype.kind not in "fi" and not all(isinstance(cell, str) for cell in cells)


def _has_fractions(cells: Cells) -> bool:
    return cells.dtype.kind == "f" and bool((np.modf(cells)[0] > 0).any())


def _unguarded(cells: Cells) -> Cells:
    if cells.dtype != object:
        return cells
    return np.array([unguard_formula(c) if isinstance(c, str) else c for c in cells], dtype=object)


def _refuse_ragged(
    header: list[str],
    columns: list[Cells],
    widths: NDArray[np.int64],
    kept: NDArray[np.int64],
    first_row: int,
    sep: str,
) -> None:
    """A row with a cell too many or too few has its scores under the wrong names."""
    n_named = max(position for position, name in enumerate(header) if name) + 1
    ragged = widths < n_named
    for cells in columns[len(header) :]:
        ragged |= is_filled(cells)
    if ragged[kept].any():
        at = kept[ragged[kept]][0]
        raise OptionError(
            f"row {first_row + at} has {widths[at]} cells where the header has {len(header)}: "
            f"look for a lost or unquoted {sep!r}, or pass ",
            Option("sep"),
            " or ",
            Option("header_row"),
        )
