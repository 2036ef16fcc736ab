"""A table's numbers as text, in one format for each column, so that they can be compared."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

#: Columns that are read against each other, and so share their decimals.
_TOGETHER = {
    *("truth", "prediction", "estimate", "mean", "gap", "error", "ci_lower", "ci_upper"),
    *("mae", "rmse", "bias", "error_rate"),
}
_IN_WORDS = {
    "n_groups": "groups",
    "ci_lower": "interval from",
    "ci_upper": "to",
    "error_rate": "error rate",
    "p_value": "p-value",
    "p_holm": "p-value (Holm)",
}
_MOST_DECIMALS, _LARGEST_PLAIN = 8, 1e12


def in_words(table: pd.DataFrame) -> pd.DataFrame:
    """The table with plain headings for the package's usual columns."""
    return table.rename(columns=_IN_WORDS)


def p_text(p: float | None) -> str:
    if p is None or math.isnan(p):
        return "n/a"
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def _typical_exponent(values: NDArray[np.float64]) -> float:
    """Infinite if all are zero. What rounding left of a zero does not count."""
    sizes = np.abs(values[np.isfinite(values)])
    sizes = sizes[sizes > 1e-12 * sizes.max(initial=0)]
    return math.floor(math.log10(np.median(sizes))) if len(sizes) else math.inf


def number_format(values: Any, widths: Any = ()) -> str:
    """A typical value gets three digits, and a typical one of the intervals' `widths` two.

    Whole numbers stay whole, and have no commas while they could be years.
    """
    values, widths = (np.asarray(x, dtype=np.float64).ravel() for x in (values, widths))
    sizes = np.abs(values[np.isfinite(values)])
    decimals = max(2 - _typical_exponent(sizes), 1 - _typical_exponent(widths))
    if sizes.max(initial=0) >= _LARGEST_PLAIN or decimals > _MOST_DECIMALS:
        return "z.2e"
    if (sizes == sizes.round()).all():
        return "z,.0f" if sizes.max(initial=0) >= 1e4 else "z.0f"
    return f"z,.{max(decimals, 0)}f"


def number_text(value: float, form: str) -> str:
    return "n/a" if pd.isna(value) else format(value, form)


def telling_text(value: float, form: str) -> str:
    """In `form`, unless that would cut a value that is small for its column to under two digits."""
    if form.endswith("f") and 10.0**-_MOST_DECIMALS < abs(value) < math.inf:
        shared, own = int(form[:-1].partition(".")[2]), 1 - math.floor(math.log10(abs(value)))
        if own > shared and round(value, own) != round(value, shared):
            return f"{value:.{own}f}"
    return number_text(value, form)


def with_even_numbers(table: pd.DataFrame) -> pd.DataFrame:
    """The table with its columns of floats as text. Other columns stay as they are."""
    floats = {
        at: values.to_numpy(np.float64, na_value=np.nan)
        for at, (_, values) in enumerate(table.items())
        if values.dtype.kind == "f"
    }
    together = [at for at in floats if table.columns[at] in _TOGETHER]
    ends = [floats[at] for at in together if table.columns[at] in ("ci_lower", "ci_upper")]
    widths = np.subtract(*np.nan_to_num(ends, posinf=0, neginf=0)) if len(ends) == 2 else ()
    shared = number_format([floats[at] for at in together], widths)
    shown = table.copy()
    for at, values in floats.items():
        form = shared if at in together else number_format(values)
        text = number_text if at in together else telling_text
        is_p = table.columns[at] in ("p_value", "p_holm")
        texts = [p_text(x) if is_p else text(x, form) for x in values.tolist()]
        shown.isetitem(at, np.array(texts, dtype=object))
    return shown
