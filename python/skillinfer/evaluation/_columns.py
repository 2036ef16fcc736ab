"""Reading columns of truth, predictions and labels, and telling classes from quantities."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import infer_dtype

from skillinfer._present.messages import Option
from skillinfer._present.words import listed, unknown_label
from skillinfer._support.arrays import Floats
from skillinfer._support.checks import fault
from skillinfer._support.errors import OptionError, warn
from skillinfer._table.groups import number_groups
from skillinfer.evaluation.intervals import Codes

Task = Literal["regression", "classification"]

MOST_GUESSED_CLASSES = 20
_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal")


def column(frame: pd.DataFrame, name: Hashable) -> pd.Series[Any]:
    """One column, or an error that offers the nearest names."""
    if name not in frame.columns:
        raise unknown_label("column", name, frame.columns)
    found = frame[name]
    if not isinstance(found, pd.Series):
        raise ValueError(f"more than one column is called {name!r}")
    return found


def per_row(values: Any, index: pd.Index[Any], name: str) -> pd.Series[Any]:
    """One value for each row: a Series is matched by label, anything else by position."""
    if isinstance(values, pd.Series):
        if values.index.equals(index):
            return values
        if not values.index.is_unique:
            raise ValueError(f"{name} cannot be matched to the rows: its labels repeat")
        if len(absent := index[~index.isin(values.index)].unique()):
            raise ValueError(f"{name} has no value for the rows labelled {listed(absent)}")
        return values.reindex(index)
    if np.ndim(values) != 1 or len(values) != len(index):
        raise fault(
            name,
            f"must hold one value for each of {len(index)} rows, but has shape {np.shape(values)}",
        )
    return pd.Series(values, index=index)


def as_series(values: Any, name: str) -> pd.Series[Any]:
    """A flat, non-empty list of values, with its labels if it has any."""
    if np.ndim(values) != 1 or not len(values):
        raise fault(name, f"must be a flat list of values, not of shape {np.shape(values)}")
    return values if isinstance(values, pd.Series) else pd.Series(values)


def complete(values: pd.Series[Any], name: str) -> pd.Series[Any]:
    """The values, if none is missing."""
    if values.isna().any():
        raise fault(name, f"is missing in the rows {listed(values.index[values.isna()])}")
    return values


def is_number(values: pd.Series[Any]) -> bool:
    """True for numbers of any type; False for text, booleans and categories."""
    return infer_dtype(values, skipna=True) in _NUMBERS


def is_whole(values: pd.Series[Any]) -> bool:
    """True for numbers without a fraction."""
    return bool((values.dropna().astype(float) % 1 == 0).all())


def numbers(values: pd.Series[Any], name: str) -> Floats:
    """Finite floats, or an error that names the first row at fault."""
    floats: Floats = pd.to_numeric(values, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    if len(bad := np.flatnonzero(~np.isfinite(floats))):
        row, value = values.index[bad[:1]].tolist()[0], values.iloc[bad[:1]].tolist()[0]
        raise fault(name, f"must hold finite numbers, but row {row!r} has {value!r}")
    return floats


def check_classes(truth: pd.Series[Any], prediction: pd.Series[Any], name: str) -> None:
    """Refuse predictions that could never equal a true class."""
    true, predicted = (pd.Series(side.unique().tolist()) for side in (truth, prediction))
    if is_number(predicted) and not is_whole(predicted) and not predicted.isin(true).all():
        raise OptionError(
            f"{name} holds fractions such as {predicted[predicted % 1 != 0].iloc[0]:g}, but the "
            "truth holds classes: turn probabilities into classes, or pass ",
            Option("task", "'regression'"),
        )
    if (infer_dtype(true) == "string") != (infer_dtype(predicted) == "string") and not (
        predicted.isin(true).any()
    ):
        raise ValueError(
            f"{name} holds {listed(predicted.tolist(), 3)}, but the true classes are "
            f"{listed(true.tolist(), 3)}: use the same labels in both"
        )


def resolve_task(task: str | None, truth: pd.Series[Any], *predictions: pd.Series[Any]) -> Task:
    """The task as given, or else guessed: text, or a few whole numbers that recur, are classes."""
    if task == "regression":
        return "regression"
    if task == "classification":
        return "classification"
    if task is not None:
        raise fault("task", f"must be 'regression' or 'classification', not {task!r}")
    if not is_number(truth):
        # A stray word must not turn a column of measurements into classes.
        parsed = pd.to_numeric(truth.astype(object), errors="coerce").dropna()
        measured = len(parsed) > len(truth) / 2 and not is_whole(parsed)
        declared = isinstance(truth.dtype, pd.CategoricalDtype)
        return "regression" if measured and not declared else "classification"
    sides = [truth, *predictions]
    if not all(is_number(side) and is_whole(side) for side in sides):
        return "regression"
    distinct = len(set().union(*(side.unique().tolist() for side in sides)))
    recur = truth.nunique() <= len(truth) / 2
    codes = infer_dtype(truth) == "integer" and all(side.isin(truth).all() for side in predictions)
    few = distinct <= MOST_GUESSED_CLASSES
    return "classification" if few and (recur or (codes and predictions)) else "regression"


def group_codes(groups: Any, index: pd.Index[Any]) -> Codes:
    """Each row's group, numbered from 0. Without groups, every row is its own."""
    if groups is None:
        return np.arange(len(index))
    return numbered(per_row(groups, index, "groups"))


def numbered(groups: pd.Series[Any]) -> Codes:
    if (alone := groups.isna()).any():
        warn(f"rows with no group are each taken as a group: {listed(groups.index[alone])}")
    return number_groups(groups)


def values_for(task: Task, values: pd.Series[Any], name: str) -> NDArray[Any]:
    """A complete column as an array: floats for a regression, else the classes as they are."""
    if task == "regression":
        return numbers(values, name)
    return pd.Series(complete(values, name).tolist()).to_numpy()
