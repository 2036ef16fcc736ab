"""Labels and attributes as JSON, with their types."""

from __future__ import annotations

import datetime as dt
import math
from typing import Any

import numpy as np
import pandas as pd

__all__: list[str] = []


def encode_value(value: Any) -> Any:
    """Text, whole numbers, truth values and None as they are; the rest as {type: content}."""
    if isinstance(value, np.generic) and not isinstance(value, np.datetime64 | np.timedelta64):
        value = value.item()
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else {"float": str(value)}
    if value is pd.NA or value is pd.NaT:
        return {"missing": "NA" if value is pd.NA else "NaT"}
    if isinstance(value, tuple):
        return {"tuple": [encode_value(part) for part in value]}
    if isinstance(value, dt.datetime):
        return {"timestamp": value.isoformat()}
    if isinstance(value, dt.date):
        return {"date": value.isoformat()}
    raise ValueError(
        f"cannot save the label or attribute {value!r} of type {type(value).__name__}: "
        "turn it into text"
    )


def decode_value(stored: Any) -> Any:
    if not isinstance(stored, dict):
        return stored
    ((kind, content),) = stored.items()
    decoders: dict[str, Any] = {
        "float": float,
        "missing": {"NA": pd.NA, "NaT": pd.NaT}.__getitem__,
        "tuple": lambda parts: tuple(map(decode_value, parts)),
        "timestamp": pd.Timestamp,
        "date": dt.date.fromisoformat,
    }
    return decoders[kind](content)


def encode_index(index: pd.Index[Any]) -> dict[str, Any]:
    if isinstance(index, pd.MultiIndex):
        return {"levels": [encode_index(index.get_level_values(i)) for i in range(index.nlevels)]}
    stored = {"name": encode_value(index.name), "dtype": str(index.dtype)}
    if isinstance(index.dtype, pd.CategoricalDtype):
        stored |= {
            "categories": encode_index(index.dtype.categories),
            "ordered": index.dtype.ordered,
        }
    return stored | {"values": [encode_value(value) for value in index.tolist()]}


def decode_index(stored: dict[str, Any]) -> pd.Index[Any]:
    if "levels" in stored:
        return pd.MultiIndex.from_arrays([decode_index(level) for level in stored["levels"]])
    dtype = stored["dtype"]
    if "categories" in stored:
        dtype = pd.CategoricalDtype(decode_index(stored["categories"]), stored["ordered"])
    elif dtype == "str":
        dtype = pd.Index(["text"]).dtype  # pandas 2 has no such type, and would make NaN "nan"
    values = [decode_value(value) for value in stored["values"]]
    return pd.Index(values, dtype, name=decode_value(stored["name"]), tupleize_cols=False)


def encode_frame(frame: pd.DataFrame) -> dict[str, Any]:
    """The columns alone: the index is the entities'."""
    columns = [encode_index(pd.Index(column, tupleize_cols=False)) for _, column in frame.items()]
    return {"labels": encode_index(frame.columns), "columns": columns}


def decode_frame(stored: dict[str, Any], index: pd.Index[Any]) -> pd.DataFrame:
    columns = [decode_index(column) for column in stored["columns"]]
    frame = pd.DataFrame(
        {i: pd.Series(column, dtype=column.dtype) for i, column in enumerate(columns)},
        pd.RangeIndex(len(index)),
    )
    return frame.set_axis(decode_index(stored["labels"]), axis=1).set_axis(index)
