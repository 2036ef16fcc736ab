"""Which columns of a grid hold numbers, and what the numbers are."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from operator import itemgetter
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skillinfer._support.arrays import Floats
from skillinfer._support.errors import OptionError, warn
from skillinfer._table import cells
from skillinfer.io.answers import means_no_answer
from skillinfer.io.cell_messages import comma_note, of_a_word, of_the_mark, remedies, spelling_notes
from skillinfer.io.declared import Declared, NaValues, Recode, Rules
from skillinfer.io.grid import Grid
from skillinfer.io.names import names_time
from skillinfer.io.spellings import MOST_STATUS_WORDS, Spelling, spelling_of, spellings_in

__all__: list[str] = []


#: An "answer" is a number with words in every cell, which `4 - Agree` is, but `1 - Male` too.
Kind = Literal["number", "truth", "answer", "text"]

_FRACTIONAL = re.compile(r"-?\d*[.,]\d*[1-9]\d*%?")
_CHOICES = re.compile(r"[1-9][0-9]?(?:[,;|] ?[1-9][0-9]?)*")
_FIRST = itemgetter(slice(1))


class _Distinct(NamedTuple):
    """A column, with each distinct cell once."""

    which: NDArray[np.intp]
    typed: list[str | float | None]
    #: Without what `spellings` holds beside the score, recoded, and None for missing.
    cells: list[str | float | None]
    spellings: dict[int, Spelling]


class Numbers:
    """Reads a grid's columns as numbers. Each distinct cell of a column is looked at once."""

    def __init__(self, grid: Grid, na_values: NaValues | Declared, recode: Recode = None) -> None:
        self.grid = grid
        if not isinstance(na_values, Declared):
            na_values = Declared(grid, na_values, recode)
        self.declared = na_values
        #: What `read` took cells for, where that is not plain.
        self.notes: list[str] = []
        self._distinct: dict[str, _Distinct] = {}
        self._decimal = grid.decimal

    def kind(self, name: str) -> Kind:
        """Whether a column is meant as numbers, even with a stray word in it."""
        if self.grid.columns[name].dtype != object:
            return "number"
        if self._is_all_words(name):
            return "text"
        which, _, distinct, spellings = self._column(name)
        if self._lists(name, certainly=True):
            return "text"
        present = np.array([cell is not None for cell in distinct])
        words = [isinstance(c, str) and not cells.is_meant_as_number(c) for c in distinct]
        numbered = {at for at, parts in spellings.items() if parts.words}
        if numbered and all(at in numbered or words[at] for at in np.flatnonzero(present)):
            return "answer" if sum(words) <= len(numbered) else "text"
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
        return "number" if is_precise and sum(words) <= MOST_STATUS_WORDS else "text"

    def glance(self, name: str) -> Floats:
        """A column's numbers, with NaN for any other cell. Nothing is refused."""
        column = self.grid.columns[name]
        if column.dtype != object:
            return np.asarray(column, float)
        which, _, distinct, _ = self._column(name)
        mark = self.grid.decimal or cells.decimal_shown(c for c in distinct if type(c) is str)
        mark = mark or self._decimal or "."
        numbers = [cells.to_number(c, mark) if isinstance(c, str) else c for c in distinct]
        return np.array(numbers, float)[which]

    def glance_at_errors(self, name: str) -> Floats:
        """A column of standard errors. What cannot be one, such as -1 or `N/A`, is unknown."""
        errors = self.glance(name)
        is_one = (errors >= 0) & (errors < np.inf) & ~np.isin(errors, self.declared[name].codes)
        return np.where(is_one, errors, np.nan)

    def are_whole(self, name: str) -> bool:
        """Whether every number in a column is an integer, as ids and ranks are."""
        return not (np.abs(np.modf(self.glance(name))[0]) > 0).any()

    def answers(self, name: str) -> list[str]:
        """The words that come with a column's numbers."""
        return [parts.words for parts in self._column(name).spellings.values() if parts.words]

    def text(self, name: str) -> NDArray[np.object_]:
        """A column as typed, with NaN where it is empty or holds one of `na_values`."""
        texts, missing = self.grid.text(name), self.declared[name].missing
        texts[[not text or text in missing for text in texts]] = np.nan
        return texts

    def read(
        self, names: Sequence[str], *, advice: Sequence[str] = (), infinite: bool = False
    ) -> Floats:
        """The columns as float64. A message about a cell may suggest the options in `advice`."""
        grid, declared = self.grid, self.declared
        spelt = dict.fromkeys(name for name in names if self._is_spelt(name))
        self._decimal = grid.decimal or cells.decimal_shown(
            cell for name in spelt for cell in self._column(name).cells if type(cell) is str
        )
        values = np.empty((len(grid.rows), len(names)), order="F")
        for position, name in enumerate(names):
            column = self._parse(name, names, advice) if name in spelt else grid.columns[name]
            values[:, position] = column
        if declared.by_name or declared.general.recode:
            for name, column in zip(names, values.T, strict=True):
                if name not in spelt or not declared[name].recode:
                    column[np.isin(column, declared[name].codes)] = np.nan
        elif declared.general.codes:
            values[np.isin(values, declared.general.codes)] = np.nan
        if not infinite and any(np.isinf(column).any() for column in values.T):
            row, position = np.argwhere(np.isinf(values))[0]
            name, value = names[position], values[row, position]
            raise OptionError(
                f"{grid.place(row, name)} is {value}: correct it",
                remedies(advice, na_values=[str(value)], text=[name]),
            )
        self._note(list(spelt))
        return values

    def look_at(self, names: Sequence[str]) -> None:
        """Do now what `read` needs the file's text for."""
        for name in names if self.declared.by_name or self.declared.general.recode else ():
            if self._is_spelt(name):
                self._column(name)

    def errors(self, name: str) -> Floats | None:
        """The standard errors that stand beside the scores of a column that was read, if any."""
        if name not in self._distinct or not (spellings := self._distinct[name].spellings):
            return None
        which, _, distinct, _ = self._distinct[name]
        errors = np.full(len(distinct), np.nan)
        for at, parts in spellings.items():
            score, error = (cells.to_number(t, self._decimal or ".") for t in parts[1:3])
            # In 0.5 ± 2%, the error may be a share of the score or of 1.
            if score is not None and ("%" in parts.score or not parts.percent or abs(score) > 1):
                errors[at] = np.nan if error is None or math.isinf(error) else error
        return None if np.isnan(errors).all() else errors[which]

    def _is_spelt(self, name: str) -> bool:
        """Whether a column has to be read cell by cell."""
        if self.grid.columns[name].dtype == object:
            return True
        recode = self.declared[name].recode
        return bool(recode) and any(w in cells.MISSING or cells.is_number(w) for w in recode)

    def _is_all_words(self, name: str) -> bool:
        """Whether each cell is surely a word, as labels mostly are: a quick way past many."""
        column, rules = self.grid.columns[name].tolist(), self.declared[name]
        if set(map(type, column)) != {str} or not all(map(str.isalpha, map(_FIRST, column))):
            return False
        if any(map(spelling_of, cells.as_texts(column[:5]))):
            return False
        others = rules.missing_words.union(cells.TRUTH, cells.INFINITE_WORDS, rules.recode)
        return others.isdisjoint(map(str.casefold, cells.as_texts(column)))

    def _column(self, name: str) -> _Distinct:
        if name not in self._distinct:
            column, rules = self.grid.columns[name], self.declared[name]
            is_asked = column.dtype != object and not cells.MISSING.isdisjoint(rules.recode)
            if is_asked and np.isnan(column).any():  # parsing made `-` and an empty cell alike
                column = np.where(np.isnan(column), self.grid.text(name), column)
            which, found = pd.factorize(column)
            # factorize gives an empty cell the position -1.
            typed = [*(cells.tidy(c) if isinstance(c, str) else c for c in found), None]
            missing = rules.missing_words
            distinct = [
                None if isinstance(c, str) and c.casefold() in missing else c for c in typed
            ]
            recoded = {
                at: number
                for at, cell in enumerate(typed if rules.recode else ())
                if (number := rules.recode.get(cells.as_text(cell).casefold())) is not None
            }
            for at in recoded:
                distinct[at] = None
            spellings = spellings_in(distinct)
            if spellings and names_time(name):  # 3/25 is a date there
                spellings = {at: parts for at, parts in spellings.items() if not parts.maximum}
            spellings = _with_likely_errors(spellings)
            for at, parts in spellings.items():
                is_given = parts.score.strip("-–—") and not means_no_answer(parts.words)
                distinct[at] = parts.score if is_given else None
            # In `1 - Never`, the number may be the tool's own count, while the words are declared.
            for at, parts in list(spellings.items()) if rules.recode else ():
                if (number := rules.recode.get(parts.words.casefold())) is not None and parts.words:
                    recoded[at] = number
                    del spellings[at]
            if rules.recode:
                distinct = self._recoded(distinct, recoded, rules)
            self._distinct[name] = _Distinct(which, typed, distinct, spellings)
        return self._distinct[name]

    def _recoded(
        self, distinct: list[str | float | None], recoded: dict[int, float], rules: Rules
    ) -> list[str | float | None]:
        """Each cell is changed once at most, so that 1 may become 5 while 5 becomes 1."""
        changed = []
        for at, cell in enumerate(distinct):
            old = cells.to_number(cell, self.grid.decimal or ".") if isinstance(cell, str) else cell
            new = recoded.get(at, cell if old is None else rules.by_value.get(old, cell))
            changed.append(new if new == new else None)
        return changed

    def _lists(self, name: str, *, certainly: bool) -> list[str]:
        """The cells such as `1,3`, if the whole column may hold several choices to a question."""
        lists = []
        for cell in self._column(name).cells:
            if not (cell is None or _CHOICES.fullmatch(text := cells.as_text(cell))):
                return []
            if cell is not None and not text.isdigit():
                if any(int(a) >= int(b) for a, b in pairwise(re.findall(r"\d+", text))):
                    return []
                lists.append(text)
        if all(re.fullmatch(r"\d+,5", text) for text in lists):  # half marks
            return []
        is_certain = self.grid.decimal == "." or not all(map(cells.is_number, lists))
        return lists if not certainly or (is_certain and len(lists) > 1) else []

    def _note(self, names: Sequence[str]) -> None:
        self.notes += spelling_notes(
            (name, column.typed[at], parts)
            for name, column in zip(names, map(self._column, names), strict=True)
            for at, parts in column.spellings.items()
        )
        if self.grid.decimal is None and self._decimal == "," and not self.grid.point_may_group:
            marked = [n for n in names if any("," in str(c) for c in self._column(n).cells)]
            if all(self._lists(name, certainly=False) for name in marked):
                self.notes.append(comma_note(self._lists(marked[0], certainly=False)[0], marked))

    def _parse(self, name: str, names: Sequence[str], advice: Sequence[str]) -> Floats:
        which, _, distinct, _ = self._column(name)
        decimal = self._decimal
        if self._is_truth(name):
            return np.array([cells.TRUTH.get(str(c).casefold()) for c in distinct], float)[which]
        numbers = np.array([None if isinstance(c, str) else c for c in distinct], dtype=float)
        for position, cell in enumerate(distinct):
            if not isinstance(cell, str):
                continue
            number = cells.to_number(cell, decimal or ".")
            if number is None or (decimal is None and self._is_ambiguous(cell)):
                row = int(np.argmax(which == position))
                raise OptionError(
                    f"{self.grid.place(row, name)}: ",
                    of_the_mark(cell, decimal, name, advice)
                    if cells.is_number(cell)
                    else self._of_a_word(cell, names, advice),
                )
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

    def _is_truth(self, name: str) -> bool:
        texts = (cell for cell in self._column(name).cells if isinstance(cell, str))
        return any(text.casefold() in cells.TRUTH for text in texts) and self.kind(name) == "truth"

    def _is_ambiguous(self, text: str) -> bool:
        if "," not in text and not self.grid.point_may_group:
            return False
        return cells.to_number(text, ",") not in (None, cells.to_number(text, "."))

    def _of_a_word(self, text: str, names: Sequence[str], advice: Sequence[str]) -> str:
        words: dict[str, list[str]] = {name: [] for name in names}
        n_words = np.zeros(len(self.grid.rows), np.int64)
        for name in names:
            if self.grid.columns[name].dtype == object and not self._is_truth(name):
                which, _, distinct, _ = self._column(name)
                is_word = [isinstance(c, str) and not cells.is_number(c) for c in distinct]
                words[name] = [str(distinct[at]) for at in np.flatnonzero(is_word)]
                n_words += np.array(is_word)[which]
        return of_a_word(text, words, self.grid.rows, n_words, advice)


def _with_likely_errors(spellings: dict[int, Spelling]) -> dict[int, Spelling]:
    """In `50.3 (48.1)` the second number is too large for an error."""
    unmarked = {at: parts for at, parts in spellings.items() if parts.form == "unmarked error"}
    sizes = [
        [cells.to_number(text.replace(",", "."), ".") for text in parts[1:3]]
        for parts in unmarked.values()
    ]
    if not sizes or are_small(*np.array(sizes, float).T):
        return spellings
    return spellings | {at: Spelling("aside", parts.score) for at, parts in unmarked.items()}


def are_small(scores: Floats, errors: Floats) -> bool:
    """Whether these could be the errors of those, as against other scores."""
    known = ~np.isnan(scores) & ~np.isnan(errors)
    scores, errors = np.abs(scores[known]), errors[known]
    return bool(known.any() and errors.min() >= 0 and 3 * np.median(errors) < np.median(scores))
