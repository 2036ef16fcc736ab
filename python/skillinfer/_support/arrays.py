"""Array types, and users' numbers as float64 arrays."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skillinfer._support.checks import fault

_from_blocks: Callable[..., pd.DataFrame] | None = None
if not pd.__version__.startswith("2."):
    _from_blocks = importlib.import_module("pandas.api.internals").create_dataframe_from_blocks

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
_Array = TypeVar("_Array", bound=NDArray[Any])

NOTHING: Floats = np.empty(0)


def frozen(array: _Array) -> _Array:
    """The same array, made read-only because it is shared."""
    array.setflags(write=False)
    return array


def reciprocal(values: Floats) -> Floats:
    """1 / values, and 0 where a value is not positive."""
    return np.asarray(np.divide(1, values, out=np.zeros(len(values)), where=values > 0))


def check_frame(given: object, name: str) -> pd.DataFrame:
    if not isinstance(given, pd.DataFrame):
        raise fault(name, f"must be a DataFrame, not {type(given).__name__}")
    return given


def evenly(items: Ints, most: int) -> Ints:
    """At most so many, evenly spaced from the first to the last."""
    return items[np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(np.int64)]


def detached(frame: pd.DataFrame) -> pd.DataFrame:
    """A frame that a user may edit without touching `frame`, which the caller must keep alive.

    From pandas 3 on, the cells are copied only when they are written to.
    """
    return frame.copy(deep=pd.__version__.startswith("2."))


def labelled_columns(labels: pd.Index[Any], numbers: Floats, names: pd.Index[Any]) -> pd.DataFrame:
    """A frame with `labels` as its first column, and the rows of `numbers`, which it keeps."""
    if _from_blocks is None or not isinstance(labels.dtype, pd.StringDtype):
        return pd.DataFrame(dict(zip(names, [labels, *numbers], strict=True)))
    # The constructor takes ten times as long to find out what is known here.
    places = np.arange(len(names))
    blocks = [(labels.array.copy(), places[:1]), (numbers, places[1:])]
    return _from_blocks(blocks, pd.RangeIndex(len(labels)), names.view())


def as_floats(values: object, name: str) -> Floats:
    """Numbers of any NumPy or pandas type as float64, with NaN for what is missing."""
    if isinstance(values, pd.DataFrame):
        return _frame_as_floats(values, name)
    if np.iscomplexobj(values):  # type: ignore[arg-type]
        raise fault(name, "must hold real numbers")
    try:
        if isinstance(values, pd.Series):
            return values.to_numpy(dtype=np.float64, na_value=np.nan)
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise fault(name, f"must hold numbers: {error}") from None


def _frame_as_floats(frame: pd.DataFrame, name: str) -> Floats:
    dtypes = frame.dtypes.tolist()
    if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes):
        return frame.to_numpy(dtype=np.float64)
    values = np.empty(frame.shape)
    for position, (label, column) in enumerate(frame.items()):
        if column.dtype.kind not in "biuf":
            column = column.astype(object)
            for row, cell in column.dropna().items():
                if isinstance(cell, str | bytes | complex) or not hasattr(cell, "__float__"):
                    raise ValueError(
                        f"{name} has {cell!r}, which is not a number, in row {row!r}, "
                        f"column {label!r}"
                    )
            column = column.where(column.notna(), np.nan)
        values[:, position] = column.to_numpy(dtype=np.float64, na_value=np.nan)
    return values
