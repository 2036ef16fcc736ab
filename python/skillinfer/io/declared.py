"""What a user declares of a file: rows to skip, codes for no answer, and numbers for words."""

from __future__ import annotations

import csv
import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from numbers import Integral, Real
from typing import Any

from skillinfer._present.messages import Option
from skillinfer._present.words import unknown_label
from skillinfer._support.errors import OptionError, warn
from skillinfer._table.cells import MISSING, as_text, to_number
from skillinfer.io.grid import Grid

__all__: list[str] = []


Rows = int | Iterable[int] | None
_Codes = str | float | Iterable[str | float]
_ByColumn = Mapping[Any, _Codes]
NaValues = str | float | _ByColumn | Iterable[str | float | _ByColumn] | None
Recode = Mapping[Any, float | Mapping[Any, float | None] | None] | None


def as_rows(given: Rows) -> tuple[int, ...]:
    """One row's number, several or None, in order."""
    rows = _each(given)
    for row in rows:
        if isinstance(row, bool) or not isinstance(row, Integral) or int(row) < 1:
            raise OptionError(Option("skip_rows"), f" takes rows' numbers from 1, not {row!r}")
    return tuple(sorted({int(row) for row in rows}))


@dataclass(frozen=True, eq=False)
class Rules:
    """What is declared of one column."""

    missing: frozenset[str] = frozenset()
    #: By lower-case text. NaN stands for no answer.
    recode: Mapping[str, float] = field(default_factory=dict)

    @cached_property
    def codes(self) -> list[float]:
        """Codes such as -99 match by value too, since a file may spell them -99.0."""
        return [code for text in self.missing if (code := to_number(text, ".")) is not None]

    @cached_property
    def missing_words(self) -> frozenset[str]:
        return MISSING | {text.casefold() for text in self.missing}

    @cached_property
    def by_value(self) -> dict[float, float]:
        """The numbers that stand for others, or for none."""
        pairs = ((to_number(text, "."), number) for text, number in self.recode.items())
        recoded = {old: new for old, new in pairs if old is not None}
        return dict.fromkeys(self.codes, math.nan) | recoded

    def __or__(self, other: Rules) -> Rules:
        return Rules(self.missing | other.missing, {**self.recode, **other.recode})


class Borrowed(list[Any]):
    """Another file's `na_values`. They, and `recode`, may name columns that this file lacks."""

    def __init__(self, na_values: NaValues) -> None:
        super().__init__(_each(na_values))


class Labelled(dict[str, float | None]):
    """The recoding that an item's answer labels give. The file need not have that item."""


class Declared:
    """`na_values` and `recode`, for each column.

    `names` are what they may be limited to; by default the grid's columns.
    """

    def __init__(
        self,
        grid: Grid,
        na_values: NaValues = None,
        recode: Recode = None,
        *,
        names: Collection[str] | None = None,
    ) -> None:
        names = grid.columns if names is None else names
        self.general = Rules()
        self.by_name: dict[str, Rules] = {}
        declared = (*_codes(na_values), *_recodings(recode, names))
        is_scoped = any(isinstance(scope, str) for scope, _, _ in declared)
        equations = _equations(grid) if is_scoped else set()
        for scope, text, number in declared:
            if isinstance(scope, str) and as_text(f"{scope}={text}").casefold() in equations:
                # On a command line, a cell such as `9=refused` looks like a column and its code.
                scope, text = None, f"{scope}={text}"
            text = as_text(text)
            rule = (
                Rules(frozenset([text]))
                if number is None
                else Rules(recode={text.casefold(): number})
            )
            if scope is None:
                self.general |= rule
                continue
            for part, found in _columns(scope, names).items():
                if not found and not isinstance(na_values, Borrowed):
                    error = unknown_label("column", part, names)
                    if number is not None:
                        raise error
                    # One list of spellings may serve many files, and `a=b` may be one of them.
                    warn(Option("na_values"), f" has no effect for {text!r}: {error.args[0]}.")
                for name in found:
                    self.by_name[name] = self.by_name.get(name, Rules()) | rule
        self.by_name = {name: self.general | rules for name, rules in self.by_name.items()}

    def __getitem__(self, name: str) -> Rules:
        return self.by_name.get(name, self.general)


def _each(given: object) -> list[Any]:
    if isinstance(given, Iterable) and not isinstance(given, str | Mapping):
        return list(given)
    return [] if given is None else [given]


def _codes(na_values: NaValues) -> Iterator[tuple[object, object, None]]:
    for given in _each(na_values):
        for scope, codes in given.items() if isinstance(given, Mapping) else [(None, [given])]:
            yield from ((scope, code, None) for code in _each(codes))


def _recodings(recode: Recode, names: Collection[str]) -> Iterator[tuple[object, object, float]]:
    if not isinstance(recode, Mapping | None):
        raise OptionError(Option("recode"), f" must map words to numbers, and is {recode!r}")
    for key, given in (recode or {}).items():
        if isinstance(given, Labelled) and key[0] not in names:
            continue
        scope, pairs = (key, given) if isinstance(given, Mapping) else (None, {key: given})
        for word, number in pairs.items():
            if number is not None and (not isinstance(number, Real) or math.isinf(number)):
                raise OptionError(
                    Option("recode"), f" must give {word!r} a number or None, not {number!r}"
                )
            yield scope, word, math.nan if number is None else float(number)


def _columns(scope: object, names: Collection[str]) -> dict[str, list[str]]:
    """A name, several in a tuple or between commas, or a pattern such as `q*`."""
    parts = list(map(as_text, _each(scope)))
    if len(parts) == 1 and parts[0] not in names and "," in parts[0] and parts[0].isprintable():
        parts = next(csv.reader(parts, skipinitialspace=True))
    chosen = {}
    for part in parts:
        pattern = part.replace("[", "[[]").replace("?", "[?]")
        chosen[part] = [part] if part in names else [n for n in names if fnmatchcase(n, pattern)]
    return chosen


def _equations(grid: Grid) -> set[str]:
    columns = (set(cells) for cells in grid.columns.values() if cells.dtype == object)
    found = (cell for cells in columns for cell in cells if isinstance(cell, str) and "=" in cell)
    return {as_text(cell).casefold() for cell in found}
