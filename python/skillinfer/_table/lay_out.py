"""A user's frame as a checked array, in the order of a table's features."""

from __future__ import annotations

from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd

from skillinfer._native import core
from skillinfer._support.arrays import Bools, Floats, as_floats
from skillinfer._support.threads import count_threads
from skillinfer._table.bounds import Bounds
from skillinfer._table.labels import Labels
from skillinfer._table.limits import MAX_VALUE, check_value


def lay_out(
    frame: pd.DataFrame,
    features: Labels,
    bounds: Bounds,
    name: str,
    codes: Mapping[int, list[float]] | None = None,
) -> tuple[Floats, Floats]:
    """A frame's cells, checked, in the features' order; and each feature's least and greatest.

    `codes` are the numbers that stand for no answer, by the feature's position.
    """
    positions = features.positions(frame.columns.tolist(), name)
    source = np.require(as_floats(frame, name), requirements="A")
    if codes:
        source = source.copy()
        for cells, j in zip(source.T, positions.tolist(), strict=True):
            cells[np.isin(cells, codes.get(j, []))] = np.nan
    values, found = core.place(source, positions, len(features), count_threads())
    extremes = np.tile([[np.inf], [-np.inf]], len(features))
    extremes[:, positions] = found
    least, most = np.maximum(bounds.lower, -MAX_VALUE), np.minimum(bounds.upper, MAX_VALUE)

    def first(faults: Bools, position: int) -> tuple[float, int, Hashable, str]:
        row = int(faults.argmax())
        place = f" in row {frame.index[row : row + 1].tolist()[0]!r}"
        return values[row, position], position, features.names[position], place

    for j in np.flatnonzero((extremes[0] < least) | (extremes[1] > most))[:1].tolist():
        value, _, feature, place = cell = first(
            (values[:, j] < least[j]) | (values[:, j] > most[j]), j
        )
        bounds.check(*cell)
        check_value(value, feature, place)
    for j in positions.tolist() if bounds.levels else ():
        if (between := bounds.is_between_levels(values[:, j], j)).any():
            bounds.check_level(*first(between, j))
    return values, extremes
