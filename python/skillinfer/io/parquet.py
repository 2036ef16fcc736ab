"""A Parquet file, or a folder of its parts, into a grid."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from skillinfer._present.extras import require
from skillinfer._present.words import listed
from skillinfer._support.json_text import load_json
from skillinfer._table import limits
from skillinfer._table.cells import tidy
from skillinfer.io.grid import Cells, Grid, name_columns

__all__: list[str] = []


_SUFFIXES = (".parquet", ".parq", ".pq")
_UNNAMED_INDEX = ("__index_level_", "__null_dask_index__")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def read_parquet(data: bytes) -> Grid:
    """The grid of a Parquet file, with the index that pandas stored in it."""
    return _grid(*_Reader().table(data, "the Parquet file"))


def find_parts(folder: Path) -> list[Path]:
    """The Parquet files in a folder and in its partitions, such as `year=2025`, in their order."""

    def in_order(path: Path) -> list[object]:
        return [int(t) if t.isdecimal() else t for t in re.split(r"(\d+)", path.name)]

    parts = []
    for path in sorted(folder.iterdir(), key=in_order):
        if path.is_dir():
            parts += find_parts(path) if "=" in path.name and not path.is_symlink() else []
        elif path.suffix.lower() in _SUFFIXES and not path.name.startswith((".", "_")):
            parts.append(path)
    return parts


def read_parts(folder: Path, parts: Sequence[Path], read: Callable[[Path], bytes]) -> Grid:
    """The grid of these files, one below the other, with a column for each key of a partition."""
    reader, tables = _Reader(), list[Any]()
    arrow = reader.arrow
    for part in parts:
        table, index = reader.table(read(part), str(part))
        # Each part may number its own rows from 0.
        counters = [
            column.name
            for column in table.schema
            if column.name.startswith(_UNNAMED_INDEX) and arrow.types.is_integer(column.type)
        ]
        table = table.drop_columns(counters)
        for key, _, value in (
            name.partition("=") for name in part.relative_to(folder).parent.parts
        ):
            if unquote(key) not in table.column_names:
                text = arrow.scalar(None if value == _NO_VALUE else unquote(value), arrow.string())
                table = table.append_column(unquote(key), arrow.repeat(text, table.num_rows))
        if tables and (odd := set(table.column_names) ^ set(tables[0].column_names)):
            raise ValueError(
                f"{parts[0]} and {part} are no parts of one table: only one has "
                f"{listed(sorted(odd))}"
            )
        tables.append(table)
    try:
        whole = arrow.concat_tables(tables, promote_options="permissive")
    except arrow.ArrowException as error:
        raise ValueError(f"the files in {folder} are no parts of one table ({error})") from None
    return _grid(whole, index)


class _Reader:
    """Holds all the files that it reads to the limits together, each before it is unpacked."""

    def __init__(self) -> None:
        self.arrow = require("pyarrow", "parquet")
        self._parquet = require("pyarrow.parquet", "parquet")
        self._n_rows = self._n_bytes = 0

    def table(self, data: bytes, source: str) -> tuple[Any, list[str]]:
        """A file's table, and the columns that pandas wrote as its index."""
        try:
            file = self._parquet.ParquetFile(self.arrow.BufferReader(data))
            facts = file.metadata
            self._n_rows += facts.num_rows
            self._n_bytes += sum(
                facts.row_group(i).total_byte_size for i in range(facts.num_row_groups)
            )
            limits.check_file_shape(self._n_rows, facts.num_columns)
            limits.check_bytes(self._n_bytes)
            table = file.read()
            table.validate(full=True)
            return _with_index(table)
        except (self.arrow.ArrowException, OSError, UnicodeError) as error:
            raise ValueError(f"{source} is damaged or cut short ({error})") from None


def _with_index(table: Any) -> tuple[Any, list[str]]:
    index = []
    # Another program may have dropped columns or rows, and kept what pandas said of them.
    for stored in _described_index(table):
        match stored:
            case str() if stored in table.column_names:
                index.append(stored)
            case {
                "name": str() | int() as name,
                "start": int(a),
                "stop": int(b),
                "step": int(step),
            }:
                # Evenly spaced integer labels are stored as a range, not as a column.
                if step and -((a - b) // step) == table.num_rows:
                    index.append(str(name))
                    table = table.append_column(str(name), [np.array(range(a, b, step))])
    return table, index


def _described_index(table: Any) -> list[object]:
    match load_json((table.schema.metadata or {}).get(b"pandas", b"{}"), "pandas' metadata"):
        case {"index_columns": list(described)}:
            return described
    return []


def _grid(table: Any, index: list[str]) -> Grid:
    types = require("pyarrow", "parquet").types
    names = table.column_names
    header = [tidy(name) for name in names]
    columns = [_cells(column, types) for column in table.columns]
    header = ["" if name.startswith("__index_level_") else name for name in header]
    positions, unnamed = name_columns(header, columns)
    stored_index = tuple(name for name, position in positions.items() if names[position] in index)
    return Grid(
        {name: columns[positions[name]] for name in dict.fromkeys([*stored_index, *positions])},
        np.arange(1, table.num_rows + 1),
        unnamed=unnamed,
        stored_index=stored_index,
    )


def _cells(column: Any, types: Any) -> Cells:
    if types.is_floating(column.type):
        return np.asarray(column.to_numpy(), dtype=np.float64)
    if types.is_integer(column.type) and not column.null_count:
        return np.asarray(column.to_numpy())
    if types.is_integer(column.type):
        return np.array(column.to_pylist(), dtype=object)
    cells = column.to_pylist()
    if types.is_decimal(column.type):
        return np.array([np.nan if cell is None else float(cell) for cell in cells])
    if types.is_binary(column.type):  # as older writers store text
        cells = [None if c is None else c.decode(errors="backslashreplace") for c in cells]
    texts = [None if cell is None else str(cell) for cell in cells]
    if types.is_timestamp(column.type):
        texts = [text and text.removesuffix(" 00:00:00") for text in texts]
    return np.array(texts, dtype=object)
