"""Columns of the input that give the target away."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skillinfer._present.words import listed
from skillinfer._support.arrays import Floats
from skillinfer.evaluation.intervals import Codes
from skillinfer.evaluation.runs import Data

__all__: list[str] = []


_MOST_ROWS, _FEWEST_OF_A_CLASS = 1000, 20
#: A pattern counts only if shuffling the target would show it, in any column, more rarely.
_CHANCE = 1e-4
#: That of a copy with noise of 2% of the target's standard deviation.
_CORRELATION = 0.9998
_EQUAL_SHARE = 0.9
_FEWEST_BANDS, _FEWEST_ORDERED_ROWS = 10, 25
#: Between classes that were cut from a column lie no more than so many of its usual steps.
_WIDEST_CUT = 10
_MOST_FINER_LABELS = 12


def find_leak(inputs: Any, data: Data, rows: Codes) -> str:
    """A sentence on the columns that alone give the truth of these rows; empty if none does."""
    rows = _sample(data, rows)
    is_regression = data.task == "regression"
    truth: NDArray[Any] = data.truth[rows] if is_regression else pd.factorize(data.truth[rows])[0]
    columns = list(_columns(inputs, data, rows, truth))
    needed = math.log(max(len(columns), 1) / _CHANCE)
    found: list[Hashable] = []
    markers: dict[int, Hashable] = {}
    for name, values, is_ordered in columns:
        known = np.isfinite(values)
        x, y = values[known], truth[known]
        if len(x) > 2 and np.ptp(x) and np.ptp(y):
            if is_regression:
                gives = is_ordered and _follows(x, y)
            else:
                gives = _is_cut(x, y) if is_ordered else _is_relabelled(x, y)
            # Rows with a value may be of a few classes only, which other columns tell apart too.
            if gives and 2 * len(x) >= len(rows) and _log_arrangements(y) > needed:
                found.append(name)
                continue
        if not is_regression and len(x):
            # An indicator of one class, or a column that is filled in for just one.
            is_pair = known.all() and np.isin(x, (x.min(), x.max())).all()
            markers |= dict.fromkeys(_marked(values == x[0] if is_pair else known, truth), name)
    if not found and markers and len(markers) >= truth.max() and _log_arrangements(truth) > needed:
        found = list(dict.fromkeys(markers.values()))
    if not found:
        return ""
    subject = f"column {listed(found)} of X gives" if len(found) == 1 else None
    return (
        f"The {subject or f'columns {listed(found)} of X give'} the target away, so a model that "
        "reads X whole only seems good. Drop what will not be known for new rows."
    )


def _sample(data: Data, rows: Codes) -> Codes:
    """So many of the rows, with enough of each class."""
    if len(rows) <= _MOST_ROWS:
        return rows
    rows = np.random.default_rng(0).permutation(rows)
    if data.task == "regression":
        return rows[:_MOST_ROWS]
    classes = pd.Series(data.truth[rows])
    each = max(_MOST_ROWS // classes.nunique(), _FEWEST_OF_A_CLASS)
    return rows[classes.groupby(classes, sort=False).cumcount().to_numpy() < each]


def _columns(
    inputs: Any, data: Data, rows: Codes, truth: NDArray[Any]
) -> Iterator[tuple[Hashable, Floats, bool]]:
    """Each column's name, its values as numbers, and whether their order means anything."""
    if hasattr(inputs, "tocsc"):
        part = inputs[rows].tocsc()
        # Words that are rarer than every class, or than a quantity's non-zeros, cannot match.
        is_class = data.task == "classification"
        fewest = np.bincount(truth).min() if is_class else np.count_nonzero(truth) / 2
        for at in np.flatnonzero(np.diff(part.indptr) >= fewest).tolist():
            values, cells = np.zeros(len(rows)), slice(*part.indptr[at : at + 2])
            values[part.indices[cells]] = part.data[cells]
            yield at, values, True
        return
    frame = data.context.iloc[rows]
    if not frame.shape[1] and (table := _as_table(inputs, rows)) is not None:
        frame = table
    for name, column in frame.items():
        if column.dtype.kind in "biuf":
            yield name, column.to_numpy(np.float64, na_value=np.nan), True
            continue
        codes, labels = pd.factorize(column.astype(str).where(column.notna()))
        numbers = np.asarray(pd.to_numeric(pd.Series(labels), errors="coerce"), dtype=np.float64)
        is_ordered = not np.isnan(numbers).any()
        yield (
            name,
            np.append(numbers if is_ordered else np.arange(len(labels)), np.nan)[codes],
            is_ordered,
        )


def _as_table(inputs: Any, rows: Codes) -> pd.DataFrame | None:
    """Lists of rows or of records, and other libraries' frames."""
    if isinstance(inputs, list | tuple):
        taken = [inputs[row] for row in rows]
        is_table = all(isinstance(row, list | tuple) for row in taken)
        return pd.DataFrame(taken) if is_table or all(type(r) is dict for r in taken) else None
    if len(getattr(inputs, "shape", ())) == 2 and hasattr(inputs, "__array__"):
        return pd.DataFrame(np.asarray(inputs)[rows])
    return None


def _follows(x: Floats, y: Floats) -> bool:
    """Whether x is y: in most rows, in other units, with a little noise, transformed or banded."""
    distinct, ranks, counts = np.unique(y, return_inverse=True, return_counts=True)
    is_telling = y != distinct[counts.argmax()]
    if np.mean(x == y) >= _EQUAL_SHARE and np.mean((x == y)[is_telling]) >= _EQUAL_SHARE:
        return True
    bands, own, own_counts = np.unique(x, return_inverse=True, return_counts=True)
    by_rank = _correlation(_mid_ranks(own_counts)[own], _mid_ranks(counts)[ranks])
    # One huge row can carry a plain correlation, so the ranks must agree too.
    if abs(by_rank) < 0.9:
        return False
    if abs(by_rank) > 0.99 and abs(_correlation(x, y)) >= _CORRELATION:
        return True
    if len(x) < _FEWEST_ORDERED_ROWS or min(len(bands), len(distinct)) < _FEWEST_BANDS:
        return False
    y = math.copysign(1, by_rank) * y
    return abs(by_rank) >= _CORRELATION or bool((np.diff(y[np.lexsort((y, x))]) >= 0).all())


def _mid_ranks(counts: Codes) -> Floats:
    return np.asarray(np.cumsum(counts) - counts / 2, dtype=np.float64)


def _correlation(x: Floats, y: Floats) -> float:
    x, y = ((side - side.mean()) / np.ptp(side) for side in (x, y))
    return float(x @ y / math.sqrt((x @ x) * (y @ y)))


def _is_cut(x: Floats, y: Codes) -> bool:
    """Whether the classes are codes of x, or bands of it. Clusters that lie apart are neither."""
    order = np.argsort(x)
    steps, changes = np.diff(x[order]), np.diff(y[order]) != 0
    if changes.sum() != np.count_nonzero(np.bincount(y)) - 1 or not steps[changes].all():
        return False
    is_code = np.count_nonzero(steps) == changes.sum()
    usual = np.ptp(x) / np.count_nonzero(steps)
    return bool(is_code or steps[changes].max() <= _WIDEST_CUT * usual)


def _is_relabelled(x: Floats, y: Codes) -> bool:
    """Whether each label in x goes with one class, and labels are too few to be the rows' ids."""
    labels = len(np.unique(x))
    most = max(len(np.unique(y)), min(_MOST_FINER_LABELS, len(x) // 10))
    return labels <= most and len(set(zip(x, y, strict=True))) == labels


def _marked(is_set: NDArray[np.bool_], classes: Codes) -> list[int]:
    """The class, if any, whose rows are just those that are set, or just those that are not."""
    for side in (is_set, ~is_set):
        if side.any() and np.array_equal(side, classes == (own := classes[side.argmax()])):
            return [int(own)]
    return []


def _log_arrangements(y: NDArray[Any]) -> float:
    """The log of the number of different orders that these values can be put in."""
    counts = np.unique(y, return_counts=True)[1]
    return math.lgamma(len(y) + 1) - sum(math.lgamma(count + 1) for count in counts)
