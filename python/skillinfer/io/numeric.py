"""Which columns of a grid hold numbers, and what the numbers are."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skillinfer._present.messages import Message, Option
from skillinfer._support.errors import OptionError, warn
from skillinfer._table import cells
from skillinfer.io.grid import Grid

__all__: list[str] = []


Kind = Literal["number", "truth", "text"]
NaValues = str | float | Iterable[str | float] | None

_FRACTIONAL = re.compile(r"-?\d*[.,]\d*[1-9]\d*%?")
_MOST_STATUS_WORDS = 3
_FIRST = itemgetter(slice(1))

OR_MISSING = Message(", or pass ", Option("na_values"), " to read it as missing")
OR_MISSING_OR_TEXT = Message(OR_MISSING, ", or ", Option("text"), " to read words")


class Numbers:
    """Reads a grid's columns as numbers. Each distinct cell of a column is looked at once."""

    def __init__(self, grid: Grid, na_values: NaValues) -> None:
        self.grid = grid
        given = [na_values] if isinstance(na_values, str | int | float) else na_values
        self._declared = {cells.as_text(value) for value in (() if given is None else given)}
        self._missing = cells.MISSING | {text.casefold() for text in self._declared}
        # Codes such as -99 match by value too, since a file may spell them -99.0.
        codes = [cells.to_number(text, ".") for text in self._declared]
        self._codes = [code for code in codes if code is not None]
        self._distinct: dict[str, tuple[NDArray[np.intp], list[str | float | None]]] = {}

    def kind(self, name: str) -> Kind:
        """Whether a column is meant as numbers, even with a stray word in it."""
        if self.grid.columns[name].dtype != object:
            return "number"
        if self._is_all_words(name):
            return "text"
        which, distinct = self._distinct_cells(name)
        present = np.array([cell is not None for cell in distinct])
        words = [isinstance(c, str) and not cells.is_meant_as_number(c) for c in distinct]
        if not any(words):
            return "number"
        if all(cell is None or str(cell).casefold() in cells.TRUTH for cell in distinct):
            return "truth"
        # One word, such as "pending", may fill most of a sparse column of scores.
        most_cells = 2 * np.array(words)[which].sum() <= present[which].sum()
        if most_cells or 2 * sum(words) <= present.sum():
            return "number"
        # So may a few words, if what stands between them is too precise to be a name.
        numbers = [c for c, is_word in zip(distinct, words, strict=True) if c and not is_word]
        is_precise = any(_FRACTIONAL.fullmatch(str(cell)) for cell in numbers)
        return "number" if is_precise and sum(words) <= _MOST_STATUS_WORDS else "text"

    def are_whole(self, name: str) -> bool:
        """Whether every number in a column is an integer, as ids and ranks are."""
        column = self.grid.columns[name]
        if column.dtype == object:
            _, distinct = self._distinct_cells(name)
            mark = self.grid.decimal or "."
            column = np.array(
                [cells.to_number(c, mark) if isinstance(c, str) else c for c in distinct], float
            )
        return not (np.abs(np.modf(column)[0]) > 0).any()

    def text(self, name: str) -> NDArray[np.object_]:
        """A column as typed, with NaN where it is empty or holds one of `na_values`."""
        texts = self.grid.text(name)
        texts[[not text or text in self._declared for text in texts]] = np.nan
        return texts

    def read(
        self, names: Sequence[str], *, advice: str = "", infinite: bool = False
    ) -> NDArray[np.float64]:
        """The columns as float64. `advice` ends the message about a cell that is no number."""
        grid = self.grid
        spelt = [name for name in names if grid.columns[name].dtype == object]
        decimal = grid.decimal or cells.decimal_shown(
            cell for name in spelt for cell in self._distinct_cells(name)[1] if type(cell) is str
        )
        values = np.empty((len(grid.rows), len(names)), order="F")
        for position, name in enumerate(names):
            column = grid.columns[name]
            values[:, position] = (
                self._parse(name, decimal, advice) if column.dtype == object else column
            )
        if self._codes:
            values[np.isin(values, self._codes)] = np.nan
        if not infinite and any(np.isinf(column).any() for column in values.T):
            row, position = np.argwhere(np.isinf(values))[0]
            raise OptionError(
                f"{grid.place(row, names[position])} is {values[row, position]}: correct it", advice
            )
        return values

    def _is_all_words(self, name: str) -> bool:
        """Whether each cell is surely a word, as labels mostly are: a quick way past many."""
        column = self.grid.columns[name].tolist()
        if set(map(type, column)) != {str} or not all(map(str.isalpha, map(_FIRST, column))):
            return False
        others = self._missing.union(cells.TRUTH, cells.INFINITE_WORDS)
        return others.isdisjoint(map(str.casefold, cells.as_texts(column)))

    def _distinct_cells(self, name: str) -> tuple[NDArray[np.intp], list[str | float | None]]:
        """Each cell's position among the distinct ones, and those, with None for missing."""
        if name not in self._distinct:
            which, found = pd.factorize(self.grid.columns[name])
            distinct = [cells.tidy(cell) if isinstance(cell, str) else cell for cell in found]
            distinct = [
                None if isinstance(cell, str) and cell.casefold() in self._missing else cell
                for cell in distinct
            ]
            # factorize gives an empty cell the position -1.
            self._distinct[name] = which, [*distinct, None]
        return self._distinct[name]

    def _parse(self, name: str, decimal: str | None, advice: str) -> NDArray[np.float64]:
        which, distinct = self._distinct_cells(name)
        if any(isinstance(cell, str) and cell.casefold() in cells.TRUTH for cell in distinct) and (
            self.kind(name) == "truth"
        ):
            return np.array([cells.TRUTH.get(str(c).casefold()) for c in distinct], float)[which]
        numbers = np.array([None if isinstance(c, str) else c for c in distinct], dtype=float)
        for position, cell in enumerate(distinct):
            if not isinstance(cell, str):
                continue
            number = cells.to_number(cell, decimal or ".")
            if number is None or (decimal is None and self._is_ambiguous(cell)):
                place = self.grid.place(int(np.argmax(which == position)), name)
                raise OptionError(f"{place}: ", _complaint(cell, decimal, advice))
            numbers[position] = number
        in_percent = np.array([isinstance(cell, str) and "%" in cell for cell in distinct])
        bare = ~in_percent & (np.abs(numbers) > 0)
        if in_percent.any() and bare.any() and (np.abs(numbers[bare]) < 1).all():
            first = int(np.argmax(bare[which]))
            warn(
                f"{self.grid.place(first, name)} is {numbers[which][first]:g} without the percent "
                "sign of other cells, and was read as it stands: correct it if it is a fraction"
            )
        return numbers[which]

    def _is_ambiguous(self, text: str) -> bool:
        if "," not in text and not self.grid.point_may_group:
            return False
        return cells.to_number(text, ",") not in (None, cells.to_number(text, "."))


def _complaint(text: str, decimal: str | None, advice: str) -> str:
    point, comma = cells.to_number(text, "."), cells.to_number(text, ",")
    if point is not None and comma is not None:
        return Message(
            f"{text!r} may be {point:g} or {comma:g}: pass ",
            Option("decimal", "'.'"),
            " or ",
            Option("decimal", "','"),
        )
    if point is not None or comma is not None:
        return Message(
            f"{text!r} does not use the decimal mark {decimal or '.'!r} of other cells: "
            "correct it, or pass ",
            Option("decimal"),
        )
    return Message(f"{text[:60]!r} is not a number: correct it", advice)
