"""A Parquet file into a grid."""

from __future__ import annotations

from typing import Any

import numpy as np

from skillinfer._present.extras import require
from skillinfer._table import limits
from skillinfer._table.cells import tidy
from skillinfer.io.grid import Cells, Grid, name_columns

__all__: list[str] = []


def read_parquet(data: bytes) -> Grid:
    """The grid of a Parquet file, with the index that pandas stored in it."""
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    try:
        file = parquet.ParquetFile(arrow.BufferReader(data))
        facts = file.metadata
        limits.check_file_shape(facts.num_rows, facts.num_columns)
        limits.check_bytes(
            sum(facts.row_group(i).total_byte_size for i in range(facts.num_row_groups))
        )
        table = file.read()
    except (arrow.ArrowException, OSError) as error:
        raise ValueError(f"the Parquet file is damaged or cut short ({error})") from None

    header = [tidy(name) for name in table.column_names]
    columns = [_cells(column, arrow.types) for column in table.columns]
    index = []
    for stored in (table.schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(stored, str):
            index.append(table.column_names.index(stored))
        elif stored["name"] is not None:
            # Evenly spaced integer labels are stored as a range, not as a column.
            labels = range(stored["start"], stored["stop"], stored["step"])
            if len(labels) == table.num_rows:
                index.append(len(header))
                header.append(str(stored["name"]))
                columns.append(np.array(labels))
    header = ["" if name.startswith("__index_level_") else name for name in header]
    positions, unnamed = name_columns(header, columns)
    stored_index = tuple(name for name, position in positions.items() if position in index)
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
    texts = [None if cell is None else str(cell) for cell in cells]
    if types.is_timestamp(column.type):
        texts = [text and text.removesuffix(" 00:00:00") for text in texts]
    return np.array(texts, dtype=object)
