"""Numbers rounded to what their noise supports, and results as text, HTML and JSON."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from html import escape
from typing import Any

import numpy as np
import pandas as pd

Block = str | pd.DataFrame


def rounded(value: float, noise: float = 0.0, *, sign: bool = False) -> str:
    """`value` down to the second digit of `noise`; four digits where there is no noise."""
    if not math.isfinite(value):
        return "n/a" if math.isnan(value) else f"{value}"
    plus = "+" if sign else ""
    if not math.isfinite(noise) or noise <= 1e-12 * abs(value):
        return f"{value:{plus}.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:{plus}.4g}"
    # The exponent is read after rounding, so that 0.996 counts as 1.0 and not as 1.00.
    decimals = 1 - int(f"{noise:.1e}".partition("e")[2])
    value = round(value, decimals) + 0.0
    if abs(decimals) > 8 and value:
        digits = max(0, math.floor(math.log10(abs(value))) + decimals)
        return f"{value:{plus}.{digits}e}"
    return f"{value:{plus},.{max(decimals, 0)}f}"


def with_interval(value: float, lower: float, upper: float, level: float) -> str:
    """Such as "14.2 (95% interval 12.1 to 16.3)"."""
    if math.isnan(upper - lower):
        return f"{rounded(value)} (no interval)"
    value_text, low, high = (rounded(x, (upper - lower) / 2) for x in (value, lower, upper))
    return f"{value_text} ({100 * level:g}% interval {low} to {high})"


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
    return table.astype(object).map(cell_text)


def blocks_text(blocks: Iterable[Block]) -> str:
    """Sentences and tables for a terminal."""
    return "\n\n".join(
        block
        if isinstance(block, str)
        else table_text(block).to_string(index=has_row_labels(block))
        for block in blocks
    )


def blocks_html(blocks: Iterable[Block]) -> str:
    """Sentences and tables for a notebook, with all text escaped."""
    with pd.option_context("display.max_colwidth", None):
        return "".join(
            f"<p>{escape(block).replace(chr(10), '<br>')}</p>"
            if isinstance(block, str)
            else table_text(block).to_html(index=has_row_labels(block), escape=True)
            for block in blocks
        )


class Displayed:
    """A result that prints the same sentences and tables in a terminal and in a notebook."""

    def _blocks(self) -> list[Block]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return blocks_text(self._blocks())

    def _repr_html_(self) -> str:
        return blocks_html(self._blocks())


def json_ready(value: object) -> Any:
    """Plain lists, dicts, text and finite numbers; what is undefined becomes None."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(key): json_ready(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [json_ready(item) for item in value]
    return str(value)
