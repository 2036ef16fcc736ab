"""What a user should hear about a table, or about values observed against it."""

from __future__ import annotations

import numpy as np
import pandas as pd

from skillinfer._present.words import listed
from skillinfer._support.arrays import Bools, Floats
from skillinfer._support.errors import warn
from skillinfer._table.dataset import Dataset
from skillinfer._table.mixed_units import suspicious_cells

_CELLS_SCREENED = 2_000_000


def table_notes(data: Dataset) -> list[str]:
    """Sentences on columns that nothing can be learnt about, or that seem to mix units."""
    count = data.columns.count
    kinds = {
        "No value in {}: kept in place, but neither predicted nor scored.": count == 0,
        "Only one value in {}: predicted as that value, without an interval, and not scored.": (
            count == 1
        ),
        "Constant: {}. Predicted as that constant, and left out of the scores.": (
            (count > 1) & ~data.columns.varies
        ),
    }
    notes = [text.format(listed(data.features.where(k))) for text, k in kinds.items() if k.any()]
    step = 1 + data.values.size // _CELLS_SCREENED
    screened = pd.DataFrame(
        data.values[::step], data.entities.index[::step], data.features.index, copy=False
    )
    return notes + suspicious_cells(screened)


def warn_if_other_unit(data: Dataset, least: Floats, most: Floats) -> None:
    """Warn of observations that would be ordinary if they were 100 times larger or smaller."""
    low, high = data.columns.min, data.columns.max
    margin = (high - low) / 2

    def ordinary(values: Floats) -> Bools:
        return np.asarray((low - margin <= values) & (values <= high + margin))

    fraction = (least > 0) & (least <= 1) & (least < low / 8) & ordinary(least * 100)
    percent = (most > 8 * high) & (high <= 1) & (low >= 0) & (most > 1) & ordinary(most / 100)
    for suspects, values, factor, unit in (
        (fraction, least, 100, "percent"),
        (percent, most, 0.01, "a fraction, not percent"),
    ):
        for j in np.flatnonzero(suspects)[:3]:
            warn(
                f"{data.features.names[j]!r} is given as {values[j]:g}, but runs from "
                f"{low[j]:g} to {high[j]:g} in the table: if that is {unit}, "
                f"pass {values[j] * factor:g}"
            )
