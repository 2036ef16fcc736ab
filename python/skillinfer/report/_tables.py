"""A DataFrame as the tables of a page: its cells as text, in parts that fit the page's width."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from skillinfer._present.blocks import has_row_labels, table_text

MOST_ROWS, _MOST_COLUMNS = 200, 30
#: In characters: the page at its widest, a cell's padding, and the longest word that stays whole.
_PAGE, _PADDING, _LONGEST_WORD = 106, 2.2, 22
#: Text is not wrapped to fewer characters than this.
_NARROWEST_TEXT = 14
_NUMBER = re.compile(r"n/a|(?:[<≈] )?[-+−]?[\d.,]+(?:e[-+]\d+)?%?(?: (?:±|to) \S+| \(.{,40}\))?|")


@dataclass(frozen=True)
class Column:
    heading: str
    cells: list[str]
    is_label: bool

    @cached_property
    def is_numeric(self) -> bool:
        return not self.is_label and all(map(_NUMBER.fullmatch, self.cells))

    @property
    def longest_word(self) -> int:
        texts = [self.heading] if self.is_numeric else [self.heading, *self.cells]
        return max(map(len, " ".join(texts).split()), default=0)

    @property
    def has_long_words(self) -> bool:
        return self.longest_word > _LONGEST_WORD

    @property
    def text_width(self) -> int:
        """The fewest characters that its heading and its text are wrapped to."""
        wrapped = [len(self.heading) // 3, *([] if self.is_numeric else map(len, self.cells))]
        return max(min(self.longest_word, _LONGEST_WORD), min(max(wrapped), _NARROWEST_TEXT))

    @property
    def width(self) -> int:
        """The fewest characters that it can be read in. Numbers do not wrap."""
        return max([self.text_width, *(map(len, self.cells) if self.is_numeric else [])])


def parts_of(whole: pd.DataFrame) -> list[list[Column]]:
    """Columns that do not fit go on in a further table, which repeats the rows' labels."""
    table = table_text(whole.iloc[:MOST_ROWS, :_MOST_COLUMNS])
    labels = [
        Column(_heading(name), [str(label) for label in table.index.get_level_values(at)], True)
        for at, name in enumerate(table.index.names if has_row_labels(whole) else [])
    ]
    columns = [Column(_heading(name), values.tolist(), False) for name, values in table.items()]
    if not labels and columns and not columns[0].is_numeric:
        labels = [columns.pop(0)]
    parts = [[*labels]]
    for column in columns:
        is_full = sum(each.width + _PADDING for each in [*parts[-1], column]) > _PAGE
        if is_full and len(parts[-1]) > len(labels):
            parts.append([*labels])
        parts[-1].append(column)
    return parts


def what_is_shown(whole: pd.DataFrame) -> str:
    """Such as "200 of 1,000 rows"; empty if the table is shown whole."""
    limits = zip((MOST_ROWS, _MOST_COLUMNS), whole.shape, ("rows", "columns"), strict=True)
    return " and ".join(f"{most} of {n:,} {what}" for most, n, what in limits if n > most)


def _heading(name: object) -> str:
    return (
        " ".join(map(str, name)) if isinstance(name, tuple) else "" if name is None else str(name)
    )
