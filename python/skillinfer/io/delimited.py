"""CSV and TSV text into a grid."""

from __future__ import annotations

import csv
import io
import re
import threading
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice, repeat
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skillinfer._native import core
from skillinfer._present.messages import Message, Option
from skillinfer._present.words import listed
from skillinfer._support.errors import OptionError
from skillinfer._table import limits
from skillinfer._table.cells import decimal_shown, is_number, tidy
from skillinfer.io.formulas import unguard_formula
from skillinfer.io.grid import Cells, Grid, is_filled, name_columns
from skillinfer.io.header import HEAD_ROWS, head_size, read_header
from skillinfer.io.layout import trim

__all__: list[str] = []


_SEPARATORS = [",", ";", "\t", "|"]
_SAMPLE_LENGTH = 8_000
_PIECE = 2**18
# A whole cell in quotes, whichever of the separators is the file's.
_QUOTED = re.compile(rb'"(?<![^,;\t|\n ]")[^"]*(?:""[^"]*)*"(?= *(?:[,;\t|\n]|$))')
_ROW = re.compile(rb'(?:[^"\n]+|%b|")*\n?' % _QUOTED.pattern)
# A quoted cell of so many lines, each of them a row by its separators, began at a stray quote.
_SWALLOWED_ROWS = 5
# A long stretch of prose tells no more than a word, and the detector has a limit on a cell.
_STRETCH = re.compile(r'[^,;\t|\n"]{200,}')
_csv_limit = threading.Lock()
# The usual spellings of a missing cell, so that pandas can parse such columns at full speed.
_USUAL_MISSING = ["", "NA", "N/A", "n/a", "NaN", "nan", "#N/A", "null", "NULL", "-", "—"]
# Before 3.1, pandas may get a float's last digit wrong unless asked not to.
_PANDAS = tuple(int(part) for part in pd.__version__.split(".")[:2])
_EXACT_FLOATS = {"float_precision": "round_trip"} if _PANDAS < (3, 1) else {}


@dataclass(frozen=True)
class _Body:
    """The rows below the header. They are the text from `start` on, which is not copied."""

    text: bytes
    n_rows: int
    start: int = 0


class _Headed(io.RawIOBase):
    """A body under another header, as a file."""

    def __init__(self, header: bytes, body: _Body) -> None:
        self._header, self._rows = io.BytesIO(header), io.BytesIO(body.text)
        self._rows.seek(body.start)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._header.readinto(buffer) or self._rows.readinto(buffer)


def read_delimited(
    data: bytes,
    *,
    sep: str | None,
    decimal: str | None,
    header_row: int | None,
    skip_rows: Collection[int],
    notes: tuple[str, ...],
) -> Grid:
    """The grid of a delimited text file, given as UTF-8 with plain newlines."""
    sep = _separator(data, skip_rows) if sep is None else {"\\t": "\t", "tab": "\t"}.get(sep, sep)
    if len(sep.encode()) != 1:
        raise OptionError(Option("sep"), f" must be one ASCII character, not {sep!r}")
    try:
        return _parse(data, sep, decimal, header_row, skip_rows, notes)
    except (csv.Error, pd.errors.ParserError) as error:
        raise ValueError(
            f"the file is cut short, or has a quote that is never closed ({str(error).strip()})"
        ) from None


@contextmanager
def _cells_up_to(length: int) -> Iterator[None]:
    """Lift csv's limit on a cell, which is the whole process's, and a C long."""
    with _csv_limit:
        before = csv.field_size_limit(max(csv.field_size_limit(), min(length + 2, 2**31 - 1)))
        try:
            yield
        finally:
            csv.field_size_limit(before)


def _separator(data: bytes, skip_rows: Collection[int]) -> str:
    sample, n_rows = "", 0
    for number, row in enumerate(islice(_ROW.finditer(data), HEAD_ROWS + len(skip_rows)), start=1):
        if number not in skip_rows:
            # What is quoted says nothing of the separator, and may be longer than any sample.
            line = _QUOTED.sub(b'"x"', row[0]).decode()
            if n_rows >= 5 and len(sample) + len(line) >= _SAMPLE_LENGTH:
                break
            sample, n_rows = sample + line, n_rows + 1
    present = [mark for mark in _SEPARATORS if mark in sample]
    if len(present) < 2:
        return present[0] if present else ","

    from clevercsv import Detector

    dialect = Detector().detect(_STRETCH.sub("x", sample), delimiters=present, method="consistency")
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
    if sep == " ":
        return np.fromiter(map(len, _records(map(bytes.decode, io.BytesIO(data)), sep)), np.int64)
    mark, n_later = sep.encode(), 0
    if b'"' not in data:
        return 1 + np.fromiter(map(bytes.count, io.BytesIO(data), repeat(mark)), np.int64)
    lines: list[bytes] = []

    def skeletons() -> Iterator[str]:
        # After a line's last quote only the separators matter, and they are quicker to count.
        nonlocal n_later
        for line in io.BytesIO(data):
            lines.append(line)
            end = line.rfind(b'"') + 1
            n_later = line.count(mark, end)
            yield f"{line[:end].decode()}{sep}\n"
        n_later = 1

    def widths() -> Iterator[int]:
        for number, row in enumerate(_records(skeletons(), sep), start=1):
            n_marks = len(row) - 2 + n_later
            is_long = len(lines) >= _SWALLOWED_ROWS and n_marks > 0
            if is_long and all(line.count(mark) == n_marks for line in lines):
                raise csv.Error(f"the quote in row {number} runs over {len(lines):,} rows")
            lines.clear()
            yield n_marks + 1

    return np.fromiter(widths(), np.int64)


def _parse(
    data: bytes,
    sep: str,
    decimal: str | None,
    header_row: int | None,
    skip_rows: Collection[int],
    notes: tuple[str, ...],
) -> Grid:
    cleaned = lru_cache(256)(lambda cell: unguard_formula(tidy(cell), sep))
    with _cells_up_to(len(data)):
        widths = _widths(data, sep)
        limits.check_file_shape(len(widths), int(widths.max(initial=0)))
        records = _records(map(bytes.decode, io.BytesIO(data)), sep)
        head = [[*map(cleaned, row)] for row in islice(records, head_size(header_row, skip_rows))]
        top = read_header(head, header_row, skip_rows)
        start = _end_of_rows(data, sep, top.end)
    header, first_row, widths = top.names, top.end + 1, widths[top.end :]
    below = enumerate(head[top.end :], start=first_row)
    sample = [row for number, row in below if any(row) and number not in top.skipped]
    if not sample:
        raise ValueError("the table has a header but no rows")
    one_longer = all(len(row) == len(header) + 1 for row in sample)
    if header and sep != "," and one_longer and any(row[-1] for row in sample):
        header = ["", *header]  # R writes no header cell above its row names.
    width = max(len(header), int(widths.max()))
    if decimal is None:
        shown = decimal_shown(cell for row in sample for cell in row)
        # Between commas, "1,2" may be two choices. Only the whole column can tell.
        decimal = None if shown == sep else shown

    body = _Body(data, len(widths), start)
    if decimal is None and sep == ";":
        columns = _read(body, sep, width, dtype=object)
    else:
        is_wide = core.is_wide(len(widths), width) and (widths == width).all()
        quickly = _read_wide(body, sep, decimal, sample[0]) if is_wide else None
        columns = quickly or _read_typed(body, sep, width, decimal)
        if decimal is None and any(_has_fractions(cells) for cells in columns):
            decimal = "."
    if b"'" in data:
        columns = [_unguarded(cells, sep) for cells in columns]

    positions, unnamed = name_columns(header, columns)

    def as_typed(name: str, rows: NDArray[np.int64]) -> Cells:
        return _read(body, sep, width, usecols=[positions[name]], dtype=object)[0][rows - first_row]

    grid = Grid(
        {name: columns[position] for name, position in positions.items()},
        np.arange(first_row, first_row + len(widths)),
        notes=notes + top.notes,
        unnamed=unnamed,
        decimal=decimal,
        point_may_group=sep == ";",
        as_typed=as_typed,
    )
    grid = trim(grid, top)
    if top.skipped:  # a row that was too long leaves no column behind
        empty = {name for name in unnamed if not is_filled(grid.columns[name]).any()}
        kept = {name: cells for name, cells in grid.columns.items() if name not in empty}
        grid = replace(grid, columns=kept, unnamed=unnamed - empty)
    if header:
        _refuse_ragged(header, columns, widths, grid.rows - first_row, first_row, sep)
    return grid


def _read(body: _Body, sep: str, width: int, **options: Any) -> list[Cells]:
    # Numbered columns as wide as the widest row, so that pandas neither drops nor shifts a cell.
    header = sep.join(f"c{i}" for i in range(width)).encode() + b"\n"
    with warnings.catch_warnings():
        # A column of mixed types is read again, as text.
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        frame: pd.DataFrame = pd.read_csv(
            io.BufferedReader(_Headed(header, body)),
            sep=sep,
            skip_blank_lines=False,
            # Looking for such spaces as it parses would slow pandas by a quarter.
            skipinitialspace=_has_initial_spaces(body, sep),
            keep_default_na=False,
            # Otherwise each column of a wide file is put together from chunks of a few rows.
            low_memory=not core.is_wide(body.n_rows, width),
            **options,
        )
    return [column.to_numpy() for _, column in frame.items()]


def _has_initial_spaces(body: _Body, sep: str) -> bool:
    """Whether a space follows a separator or starts a line."""
    text = np.frombuffer(body.text, np.uint8)[body.start :]
    for start in range(0, len(text), _PIECE):
        spaces = start + np.flatnonzero(text[start : start + _PIECE] == ord(" "))
        before = text[spaces - 1]
        if ((spaces == 0) | (before == ord(sep)) | (before == ord("\n"))).any():
            return True
    return False


def _read_typed(body: _Body, sep: str, width: int, decimal: str | None) -> list[Cells]:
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
    body: _Body, sep: str, decimal: str | None, first_row: list[str]
) -> list[Cells] | None:
    """As `_read_typed` for rows of one length, or None unless they all end in plain numbers.

    pandas spends more on a column than on a thousand cells, so those are parsed as a single one.
    """
    words = {cell for cell in set(first_row) if cell not in _USUAL_MISSING and not is_number(cell)}
    n_leading = 1 + max((i for i, cell in enumerate(first_row) if cell in words), default=0)
    n_scores, mark = len(first_row) - n_leading, sep.encode()
    lines, n_rows = body.text[body.start :].removesuffix(b"\n").split(b"\n"), body.n_rows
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
    (cells,) = _read(_Body(scores, n_rows * n_scores), sep, 1, **options)
    if cells.dtype.kind not in "fi" or len(cells) != n_rows * n_scores:
        return None
    columns = _read_typed(_Body(b"\n".join(leading) + b"\n", n_rows), sep, n_leading, decimal)
    return columns + list(np.ascontiguousarray(cells.reshape(n_rows, n_scores).T))


def _end_of_rows(data: bytes, sep: str, n_rows: int) -> int:
    """Where the text goes on after the first rows, any of which may span several lines."""
    stream = io.BytesIO(data)
    for _ in islice(_records(map(bytes.decode, stream), sep), n_rows):
        pass
    return stream.tell()


def _was_altered(cells: Cells) -> bool:
    """Whether pandas made a column something other than all numbers or all text as typed."""
    return cells.dtype.kind not in "fi" and not all(isinstance(cell, str) for cell in cells)


def _has_fractions(cells: Cells) -> bool:
    return cells.dtype.kind == "f" and bool((np.modf(cells)[0] > 0).any())


def _unguarded(cells: Cells, sep: str) -> Cells:
    if cells.dtype != object:
        return cells
    return np.array([unguard_formula(c, sep) if isinstance(c, str) else c for c in cells], object)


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
    faulty = kept[ragged[kept]]
    if not len(faulty):
        return
    if len(faulty) == 1 < len(kept):
        skip = Option("skip_rows", str(first_row + faulty[0]))
        advice = Message(", or pass ", skip, " to leave the row out")
    elif len(faulty) <= len(kept) / 2:
        numbers = listed((first_row + faulty).tolist())
        advice = Message(f", or leave out rows {numbers} with ", Option("skip_rows"))
    else:
        advice = Message(
            ". If the separator is another, pass ",
            Option("sep"),
            "; if the names are in another row, ",
            Option("header_row"),
        )
    raise OptionError(
        f"row {first_row + faulty[0]} has {widths[faulty[0]]} cells where the header has "
        f"{len(header)}: look for a lost or unquoted {sep!r}",
        advice,
    )
