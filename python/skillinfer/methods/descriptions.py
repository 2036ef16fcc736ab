"""Names and attributes as the core reads them: case-folded text, or numbers."""

from __future__ import annotations

import math
import unicodedata
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._table import cells

__all__: list[str] = []


#: Empty or NaN where missing.
Column = list[bytes] | list[float]


def as_columns(entities: pd.DataFrame, known: pd.DataFrame) -> list[Column]:
    """The names, then each attribute that the `known` entities have."""
    given, columns = dict(entities.items()), list[Column]([as_texts(entities.index)])
    for name, like in known.items():
        is_text = like.dtype.kind not in "fbM"
        if name not in given:
            columns.append([b""] * len(entities) if is_text else [math.nan] * len(entities))
        else:
            columns.append((_categories if is_text else _numbers)(given[name]))
    return columns


def as_texts(labels: pd.Index[Any]) -> list[bytes]:
    """A label without any text, such as a number, is an id, and so no name."""
    return [_folded(_text_of(label)) for label in labels.tolist()]


def as_missing(column: Column) -> Column:
    is_text = bool(column) and isinstance(column[0], bytes)
    return [b""] * len(column) if is_text else [math.nan] * len(column)


def _text_of(label: object) -> str:
    if isinstance(label, tuple) and any(isinstance(part, str) for part in label):
        return " ".join(map(cells.as_text, label))
    return label if isinstance(label, str) else ""


def _folded(text: str) -> bytes:
    return unicodedata.normalize("NFKC", text).casefold().strip().encode(errors="replace")


def _categories(column: pd.Series[Any]) -> list[bytes]:
    pairs = zip(column.tolist(), column.notna().tolist(), strict=True)
    return [_folded(cells.as_text(cell)) if is_known else b"" for cell, is_known in pairs]


def _numbers(column: pd.Series[Any]) -> list[float]:
    if column.dtype.kind == "M":
        column = (column - pd.Timestamp(0).as_unit("us")).dt.total_seconds()
    return list(column.to_numpy(np.float64, na_value=np.nan).tolist())
