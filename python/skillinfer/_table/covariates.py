"""Attributes as columns of numbers, so that an imputation keeps their effects."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._support.arrays import Bools
from skillinfer._table.dataset import Dataset

_MOST_CATEGORIES = 12
#: Of a category, and of the rows that show how a feature changes with an attribute.
_FEWEST_ROWS = 3
_ROWS_FOR_A_COLUMN = 10


def covariates(data: Dataset, names: Iterable[Hashable]) -> tuple[pd.DataFrame, list[Hashable]]:
    """A column for a number, or for each category but the commonest; and who is left out.

    Labels and constants are passed over without being named.
    """
    has = ~np.isnan(data.values[:, data.columns.varies])
    has = has[:, ~has.all(axis=0)]
    taken, left_out = [pd.DataFrame(index=range(len(has)))], []
    room = len(has) // _ROWS_FOR_A_COLUMN
    for name, values in data.described.of_known(list(names)).reset_index(drop=True).items():
        distinct, is_number = values.nunique(), values.dtype.kind == "f"
        if distinct < 2 or (distinct == values.count() and not is_number):
            continue
        coded = values.to_frame(str(name)) if is_number else _indicators(values, name)
        if 0 < coded.shape[1] <= room and all(_is_seen(each, has) for _, each in coded.items()):
            taken.append(coded)
            room -= coded.shape[1]
        else:
            left_out.append(name)
    return pd.concat(taken, axis=1), left_out


def _indicators(values: pd.Series[Any], name: Hashable) -> pd.DataFrame:
    """Rare categories join the commonest. Without a column if there are too many."""
    counts = values.value_counts()
    others = counts.index[counts >= _FEWEST_ROWS][1:]
    if len(others) >= _MOST_CATEGORIES or 2 * counts[counts < _FEWEST_ROWS].sum() > counts.sum():
        return pd.DataFrame()
    return pd.DataFrame(
        {f"{name}={each}": (values == each).astype(float).where(values.notna()) for each in others}
    )


def _is_seen(column: pd.Series[float], has: Bools) -> bool:
    """Whether it varies among the real cells of each feature, as a survey's wave may not."""
    for rows in has.T:
        counts = column[rows].value_counts()
        if counts.iloc[1:].sum() < _FEWEST_ROWS <= rows.sum() / 10:
            return False
    return True
