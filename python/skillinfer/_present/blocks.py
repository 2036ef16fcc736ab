"""A result as paragraphs and tables, for a terminal, a notebook or a page."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape
from typing import TypeAlias

import numpy as np
import pandas as pd

from skillinfer._present.columns import in_words, with_even_numbers
from skillinfer._present.rounding import rounded

#: A paragraph, lines that belong together, or a table.
Block: TypeAlias = str | list[str] | pd.DataFrame


def cell_text(value: object) -> str:
    """One cell of a table."""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float | np.floating):
        return rounded(float(value))
    return str(value)


def has_row_labels(table: pd.DataFrame) -> bool:
    """False where the index only counts the rows."""
    return table.index.name is not None or not table.index.equals(pd.RangeIndex(len(table)))


def table_text(table: pd.DataFrame) -> pd.DataFrame:
    """The table with every cell as the text to show."""
    return in_words(with_even_numbers(table)).astype(object).map(cell_text)


def blocks_text(blocks: Iterable[Block]) -> str:
    return "\n\n".join(
        table_text(block).to_string(index=has_row_labels(block))
        if isinstance(block, pd.DataFrame)
        else "\n".join(_lines(block))
        for block in blocks
    )


def blocks_html(blocks: Iterable[Block]) -> str:
    """With all text escaped."""
    with pd.option_context("display.max_colwidth", None):
        return "".join(
            table_text(block).to_html(index=has_row_labels(block), escape=True)
            if isinstance(block, pd.DataFrame)
            else f"<p>{'<br>'.join(map(escape, _lines(block)))}</p>"
            for block in blocks
        )


def lines_of(blocks: Iterable[Block]) -> list[str]:
    """The text alone."""
    return [line for each in blocks if not isinstance(each, pd.DataFrame) for line in _lines(each)]


def _lines(block: str | list[str]) -> list[str]:
    return [block] if isinstance(block, str) else block


class Displayed:
    """A result that prints the same sentences and tables in a terminal and in a notebook."""

    def blocks(self) -> list[Block]:
        """What is printed: paragraphs, lists of lines, and DataFrames."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return blocks_text(self.blocks())

    def _repr_html_(self) -> str:
        return blocks_html(self.blocks())


class Answering(Displayed):
    """A result that prints its answer and the few figures behind it, and keeps the rest back."""

    def overview(self, *, details: bool = False) -> list[Block]:
        """What is printed: the answer's lines first, then paragraphs and DataFrames.

        With `details`, all of the evidence follows, as with the command's `--details`.
        """
        raise NotImplementedError

    def __repr__(self) -> str:
        return blocks_text(self.overview())

    def _repr_html_(self) -> str:
        return blocks_html(self.overview())
