"""The entities that a profile is matched against, in the units in which features are pooled."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._matching.batch import Batch
from skillinfer._present.messages import Option
from skillinfer._present.words import listed
from skillinfer._support.arrays import Floats, Ints
from skillinfer._support.checks import fault
from skillinfer._support.errors import warn
from skillinfer._table.labels import Labels
from skillinfer._table.lay_out import lay_out
from skillinfer._table.limits import check_cells
from skillinfer._table.suspicions import warn_if_other_unit

#: The most cells in any one block of work.
BLOCK_CELLS = 2_000_000


@dataclass(frozen=True, eq=False)
class Candidates:
    labels: pd.Index[Any]
    #: The positions of the features that are compared.
    features: Ints
    #: Of each of those: a value is taken as (value − origin) / scale.
    origin: Floats
    scale: Floats
    #: Candidates × compared features, with the expected value in each hole.
    values: Floats
    #: Likewise, the variance of each hole; None if there is none.
    variances: Floats | None

    @classmethod
    def of(cls, batch: Batch, among: Iterable[Any] | pd.DataFrame | None) -> Candidates:
        data = batch.data
        labels, rows = _rows(batch, among)
        least, most = np.fmin.reduce(rows, axis=0), np.fmax.reduce(rows, axis=0)
        is_compared = ~np.isnan(least) & (data.columns.varies | (least < most))
        if (unknown := data.unknown_spread(data.nothing_given)) is not None:
            is_compared &= ~unknown[0]
        if not len(features := np.flatnonzero(is_compared)):
            raise ValueError("the candidates have no value of any feature that varies in the table")
        values = rows.take(features, axis=1)
        if (is_empty := np.asarray(np.isnan(values).all(axis=1))).any():
            empty = listed(labels[is_empty].tolist())
            warn(f"Left out the candidates without a value to compare: {empty}.")
            labels, rows, values = labels[~is_empty], rows[~is_empty], values[~is_empty]
        origin, scale = data.columns.mean[features], data.scale[features]
        variances = _fill(batch, rows, features, values)
        values -= origin
        values /= scale
        if variances is not None:
            variances /= scale**2
        return cls(labels, features, origin, scale, values, variances)

    def pooled(self, rows: Floats) -> Floats:
        """Rows of all features in the table's units, laid out as `values`."""
        return (rows[:, self.features] - self.origin) / self.scale


def _rows(batch: Batch, among: Iterable[Any] | pd.DataFrame | None) -> tuple[pd.Index[Any], Floats]:
    data = batch.data
    if isinstance(among, (Mapping, pd.Series)):
        raise fault("among", "must be a list of entities' labels, or a DataFrame with a row each")
    if isinstance(among, pd.DataFrame):
        check_cells(len(among), len(data.features))
        labels = Labels(among.index, "candidate").flat
        # What a job asks for is often a mean, and may lie between the levels.
        bounds = replace(data.bounds, levels=())
        rows, extremes = lay_out(among, data.features, bounds, "among", data.no_answer_codes)
        warn_if_other_unit(data, *extremes)
    else:
        batch.require_rows("nearest", "give a table of candidates with ", Option("among"))
        labels, rows = data.entities.flat, data.values
        if among is not None:
            positions = data.entities.positions(among, "among")
            labels, rows = labels.take(positions), rows[positions]
    if not len(rows):
        raise fault("among", "holds no candidate")
    return labels, rows


def _fill(batch: Batch, rows: Floats, features: Ints, values: Floats) -> Floats | None:
    """Put each hole's expected value in `values`, and return the variances."""
    holed = np.flatnonzero(np.isnan(values).any(axis=1))
    if not len(holed):
        return None
    if batch.fill is None:
        raise ValueError(
            "pickled predictions cannot infer the candidates' empty cells: predict again, or "
            "leave out the candidates or the features with holes"
        )
    variances, step = np.zeros_like(values), max(1, BLOCK_CELLS // rows.shape[1])
    for start in range(0, len(holed), step):
        block = holed[start : start + step]
        guess, is_hole = batch.fill(rows[block]), np.isnan(values[block])
        means = batch.data.bounds.clip(guess.mean)[:, features]
        values[block] = np.where(is_hole, means, values[block])
        variances[block] = np.where(is_hole, guess.std[:, features] ** 2, 0.0)
    return variances
