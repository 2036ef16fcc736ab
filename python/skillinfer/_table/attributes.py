"""Attributes as a method reads them: each of one kind, in the table and for new entities alike.

A file's attributes are text. A column that spells nothing but numbers, truth values or ISO dates is
read as those; a categorical one never is.
"""

from __future__ import annotations

import datetime as dt
import math
import re
import sys
from collections.abc import Callable, Hashable, Sequence
from decimal import Decimal
from functools import cached_property, partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skillinfer._present.words import entities, listed, unknown_label
from skillinfer._support.arrays import Ints
from skillinfer._table import cells

_ISO_DATE = re.compile(r"\d{4}-\d\d(-\d\d([T ].*)?)?")
_CODE = re.compile(r"0\d+")  # such as 007
_OTHER_DATE = re.compile(r"\d{1,2}([./-])\d{1,2}\1\d{4}|\d{4}/\d\d?/\d\d?")
_WORDS_AMONG_NUMBERS = 0.2
_USUAL_SHARE_OUTSIDE = 0.1


class _Kind(NamedTuple):
    wanted: str
    dtype: Any
    #: None for a cell of another kind.
    read: Callable[[Any], Any]


class Attributes:
    """Those of the known entities: all of a table's, or its `rows`. Nothing is read unasked."""

    def __init__(self, table: pd.DataFrame, rows: Ints | None = None) -> None:
        self._table, self._rows = table, rows
        self._columns: dict[Hashable, _Column] = {}

    @cached_property
    def _frame(self) -> pd.DataFrame:
        return self._table if self._rows is None else self._table.take(self._rows)

    def names(self, wanted: Sequence[Hashable] | None) -> list[Hashable]:
        """Those `wanted`, which the table must have; for None, all."""
        known: list[Hashable] = list(self._frame.columns)
        for name in wanted or ():
            if name not in known:
                raise unknown_label("attribute", name, known)
        return known if wanted is None else list(wanted)

    def of_known(self, wanted: Sequence[Hashable] | None) -> pd.DataFrame:
        columns = {name: self._column(name).values for name in self.names(wanted)}
        return _frame_of(columns, self._frame.index.to_flat_index())

    def of_new(
        self, given: pd.DataFrame, wanted: Sequence[Hashable] | None, *, strict: bool
    ) -> pd.DataFrame:
        """The wanted columns of `given`. A cell of another kind is an error, or else missing."""
        present = dict(given.items())
        columns = {
            name: self._column(name).like(present[name], name if strict else None)
            for name in self.names(wanted)
            if name in present
        }
        labels = given.index.to_flat_index()
        names = labels.to_numpy(dtype=object, copy=True)
        names[labels.isna()] = None
        return _frame_of(columns, pd.Index(names, dtype=np.dtype(object)))

    def notes(self, wanted: Sequence[Hashable]) -> list[str]:
        """Of columns that are read as text, though they seem meant as numbers or dates."""
        return [
            f"The attribute {name!r} is read as text, {reason}."
            for name in self.names(wanted)
            if (reason := self._column(name).why_text())
        ]

    def range_notes(self, new: pd.DataFrame) -> list[str]:
        """Of the columns of `of_new` with values outside the known ones."""
        notes = []
        for name, given in new.items():
            known = self._column(name).values
            if known.dtype.kind not in "fM" or not known.count():
                continue
            low, high = known.min(), known.max()
            # A new entity's date is usually the latest.
            slack = (high - low) * (0.5 if known.dtype.kind == "M" else 0)
            outside = given[(given < low - slack) | (given > high + slack)]
            if len(outside) > _USUAL_SHARE_OUTSIDE * given.count():
                first, low, high = map(_shown, (outside.iloc[0], low, high))
                notes.append(
                    f"The attribute {name!r} is outside the table's {low} to {high} for "
                    f"{entities(len(outside))}, as with {first}. Check its unit: it counts as the "
                    "nearest end, and for less the farther out it is."
                )
        return notes

    def _column(self, name: Hashable) -> _Column:
        if name not in self._columns:
            self._columns[name] = _Column(dict(self._frame.items())[name])
        return self._columns[name]


def _frame_of(columns: dict[Hashable, pd.Series[Any]], index: pd.Index[Any]) -> pd.DataFrame:
    by_position = {i: each.reset_index(drop=True) for i, each in enumerate(columns.values())}
    frame = pd.DataFrame(by_position, pd.RangeIndex(len(index)))
    return frame.set_axis(pd.Index(list(columns), tupleize_cols=False), axis=1).set_axis(index)


class _Column:
    def __init__(self, known: pd.Series[Any]) -> None:
        self._known, self._kind = known, _kind_of(known)
        self.values = known if self._kind is None else self.like(known, None)

    def like(self, given: pd.Series[Any], name: Hashable) -> pd.Series[Any]:
        """With a `name` to blame, a cell of another kind is an error."""
        kind = self._kind
        if kind is None:
            matched = [self._by_text.get(cells.as_text(c), c) for c in given.dropna().tolist()]
            texts = np.full(len(given), np.nan, dtype=object)
            texts[given.notna().to_numpy()] = np.fromiter(matched, object, len(matched))
            return pd.Series(texts, dtype=object)
        if kind.dtype is np.float64 and given.dtype.kind in "iuf":
            numbers = given.to_numpy(np.float64, na_value=np.nan)
            return pd.Series(np.where(np.isfinite(numbers), numbers, np.nan))
        codes, distinct = _distinct(given)
        values = [None if _is_missing(cell) else kind.read(cell) for cell in distinct]
        for cell, value in zip(distinct, values, strict=True):
            if value is None and name is not None and not _is_missing(cell):
                raise ValueError(
                    f"the attribute {name!r} must be {kind.wanted}, as in the table, not {cell!r}"
                )
        # An empty cell has the code −1.
        return pd.Series([*values, None], dtype=kind.dtype).take(codes)

    @cached_property
    def _by_text(self) -> dict[str, Any]:
        """So that 7 and "7" are one category."""
        return {cells.as_text(cell): cell for cell in _distinct(self._known)[1]}

    def why_text(self) -> str | None:
        if self._kind is not None or isinstance(self._known.dtype, pd.CategoricalDtype):
            return None
        present = [cell for cell in _distinct(self._known)[1] if not _is_missing(cell)]
        words = [cell for cell in present if isinstance(cell, str) and not cells.is_number(cell)]
        if words and all(_OTHER_DATE.fullmatch(cells.tidy(word)) for word in words):
            return f"not as dates: write {words[0]!r} as year-month-day, such as 2024-05-16"
        if 0 < len(words) <= _WORDS_AMONG_NUMBERS * len(present):
            return f"not as numbers, because of {listed(words, 3)}: correct that, or leave it empty"
        return None


def _shown(value: float | pd.Timestamp) -> str:
    return str(value.date()) if isinstance(value, pd.Timestamp) else f"{value:g}"


def _distinct(column: pd.Series[Any]) -> tuple[Any, list[Any]]:
    try:
        codes, distinct = pd.factorize(column)
    except (TypeError, OverflowError):  # cells such as lists, or in pandas 2 a vast integer
        return np.where(column.isna(), -1, np.arange(len(column))), column.tolist()
    return codes, distinct.tolist()


def _kind_of(column: pd.Series[Any]) -> _Kind | None:
    """None for text, and for whatever else is only equal or not."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return None
    if column.dtype.kind in "iuf":
        return _numbers(".")
    present = [cell for cell in _distinct(column)[1] if not _is_missing(cell)]
    texts = [cell for cell in present if isinstance(cell, str)]
    if not present or any(_CODE.fullmatch(text) for text in texts):
        return None
    kinds = [
        _numbers(cells.decimal_shown(texts) or "."),
        _Kind("true or false", "boolean", _truth),
        _Kind("a date such as 2024-05-16", "datetime64[us]", _date),
    ]
    if all(isinstance(cell, bool | np.bool_) for cell in present):
        return kinds[1]
    return next((k for k in kinds if all(k.read(cell) is not None for cell in present)), None)


def _numbers(mark: str) -> _Kind:
    return _Kind("a number", np.float64, partial(_number, mark=mark))


def _is_missing(cell: object) -> bool:
    if isinstance(cell, str):
        return cells.tidy(cell).casefold() in cells.MISSING
    return cell is None or (isinstance(cell, float) and not math.isfinite(cell))


def _number(cell: object, mark: str) -> float | None:
    if isinstance(cell, str):
        readings = (cells.to_number(cells.tidy(cell), each) for each in (mark, ".", ","))
        return next((n for n in readings if n is not None and math.isfinite(n)), None)
    if isinstance(cell, dt.timedelta):
        return cell.total_seconds()
    if isinstance(cell, int) and abs(cell) > sys.float_info.max:
        return None
    return float(cell) if isinstance(cell, Real | Decimal) else None


def _truth(cell: object) -> bool | None:
    text = cells.as_text(cell).casefold()
    value = (cells.TRUTH | {"1": 1.0, "0": 0.0}).get(text)
    return None if value is None else bool(value)


def _date(cell: object) -> pd.Timestamp | None:
    if isinstance(cell, pd.Period):
        cell = cell.to_timestamp()
    elif isinstance(cell, str):
        cell = cells.tidy(cell)
        if not _ISO_DATE.fullmatch(cell):
            return None
    elif not isinstance(cell, dt.date | np.datetime64):
        return None
    try:
        moment = pd.Timestamp(cell)
    except ValueError:
        return None
    return (moment if moment.tz is None else moment.tz_convert(None)).as_unit("us")
