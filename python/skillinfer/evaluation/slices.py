"""Where the errors are: by slice of the data, and row by row."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeAlias, cast

import numpy as np
import pandas as pd

from skillinfer._present.words import listed
from skillinfer._support.arrays import Floats
from skillinfer._support.checks import check_count, check_share
from skillinfer._support.errors import warn
from skillinfer.evaluation._columns import (
    check_classes,
    column,
    is_number,
    numbered,
    numbers,
    per_row,
    resolve_task,
)
from skillinfer.evaluation.entity_attributes import attribute_or_key
from skillinfer.evaluation.intervals import Codes, slice_means

__all__ = ["best", "slice_errors", "worst"]


Key: TypeAlias = "Hashable | pd.Series[Any]"
By: TypeAlias = "Key | list[Any]"

_NEVER_POOLED = ["method", "frac_observed"]
_CELL_COLUMNS = {*_NEVER_POOLED, "entity", "feature", "observed"}
_CELL_LABELS = ("split", "entity", "feature", *_NEVER_POOLED)
_MOST_UNBANDED_VALUES = 12
MISSING = "(missing)"


@dataclass(frozen=True)
class Scored:
    """The rows of a frame that count, and their errors."""

    rows: pd.DataFrame
    truth: Hashable
    index: pd.Index[Any]
    """Of the whole frame."""
    kept: np.ndarray[Any, np.dtype[np.bool_]]
    errors: Floats
    """Prediction − truth; for classes, 1 where wrong and 0 where right."""
    classes: bool
    cells: bool


def is_cell_frame(frame: pd.DataFrame) -> bool:
    """True for a frame from `validation.held_out_predictions`."""
    return set(frame.columns) >= _CELL_COLUMNS


def scored(frame: pd.DataFrame, truth: Hashable, prediction: Hashable, task: str | None) -> Scored:
    """Pick out the rows to score: of held-out cells, only the hidden ones."""
    cells = is_cell_frame(frame)
    kept = (column(frame, truth).notna() & column(frame, prediction).notna()).to_numpy()
    if cells:
        kept = kept & frame["observed"].isna().to_numpy()
    if not kept.any():
        raise ValueError(f"no row is left with both {truth!r} and {prediction!r} to score")
    if not cells and not kept.all():
        warn(f"rows with no truth or no prediction are not scored: {listed(frame.index[~kept])}")
    rows = frame[kept]
    true, predicted = column(rows, truth), column(rows, prediction)
    task = resolve_task(task or ("regression" if cells else None), true, predicted)
    if task == "classification":
        check_classes(true, predicted, repr(prediction))
        errors = (true.to_numpy(object) != predicted.to_numpy(object)).astype(np.float64)
    else:
        errors = numbers(predicted, repr(prediction)) - numbers(true, repr(truth))
    return Scored(rows, truth, frame.index, kept, errors, task == "classification", cells)


def slice_errors(
    frame: pd.DataFrame,
    by: By,
    *,
    truth: Hashable = "truth",
    prediction: Hashable = "prediction",
    task: str | None = None,
    edges: Sequence[float] | None = None,
    quantiles: int | Sequence[float] | None = None,
    groups: Key | None = None,
    min_count: int = 30,
    level: float = 0.95,
) -> pd.DataFrame:
    """The error in each slice of the rows, with the slices as the index.

    On a frame from `held_out_predictions` only hidden cells count, methods and fractions stay
    apart, the groups are the entities, and coverage is added. `by` may also name one of their
    attributes. Biases of opposite sign cancel in a slice: `group_gaps` keeps the features apart.

    Args:
        frame: A row for each prediction.
        by: A column's name, a Series matched by label, or a list of those. Missing values form a
            slice. Numbers with over 12 values are cut into quartiles, unless they are categorical.
        truth: The column of true values or classes.
        prediction: The column of predictions.
        task: "regression" or "classification"; by default it is guessed, as by `Study`.
        edges: Where numbers are cut. A band includes its lower edge.
        quantiles: How many equally full bands to cut, or at which shares.
        groups: Marks rows that are alike, such as one patient's. Intervals and small then count
            groups. A row without one is a group of its own, with a warning.
        min_count: A slice with fewer rows or groups is marked small.
        level: The level of the intervals.

    Returns:
        The columns n; mae, ci_lower, ci_upper, rmse and bias (prediction − truth), or for classes
        error_rate, ci_lower and ci_upper; and small.

    Examples:
        >>> frame = pd.DataFrame({"truth": [1.5, 2, 3, 4], "prediction": [2, 2, 5, 3]})
        >>> slice_errors(frame.assign(kind=list("aabb")), "kind")["mae"].to_dict()
        {'a': 0.25, 'b': 1.5}
    """
    check_share(level, "level")
    found = scored(frame, truth, prediction, task)
    return error_table(found, slice_keys(found, by, edges, quantiles), groups, min_count, level)[0]


def error_table(
    found: Scored, keys: list[pd.Series[Any]], groups: Key | None, min_count: int, level: float
) -> tuple[pd.DataFrame, Codes]:
    """The table of `slice_errors`, and the position in it of each scored row's slice."""
    grouped = pd.Series(found.errors).groupby(keys, observed=True)
    slices, sizes = grouped.ngroup().to_numpy(), grouped.size()
    if groups is None and found.cells:
        groups = "entity"
    clusters: Codes = np.arange(len(slices))
    if groups is not None:
        clusters = numbered(_key(found, groups))
    mean, lower, upper, units = slice_means(
        np.abs(found.errors), slices, clusters, rate=found.classes, level=level
    )
    table = sizes.to_frame("n")
    if groups is not None:
        table["n_groups"] = units
    table["error_rate" if found.classes else "mae"] = mean
    table["ci_lower"], table["ci_upper"] = lower, upper
    if not found.classes:
        table["rmse"] = np.sqrt(np.bincount(slices, found.errors**2) / sizes.to_numpy())
        table["bias"] = np.bincount(slices, found.errors) / sizes.to_numpy()
        if {"ci_lower", "ci_upper"} <= set(found.rows.columns):
            low, high = found.rows["ci_lower"], found.rows["ci_upper"]
            inside = column(found.rows, found.truth).between(low, high).astype(float)
            inside = inside.where(low.notna())
            table["coverage"] = inside.groupby(slices).mean().to_numpy()
    table["small"] = units < min_count
    return table, slices


def _key(found: Scored, key: Key) -> pd.Series[Any]:
    if (attribute := attribute_or_key(found.rows, key)) is not key:
        return cast("pd.Series[Any]", attribute.reindex(_labels(found.rows["entity"])))
    if isinstance(key, Hashable):
        return column(found.rows, key)
    if isinstance(key, pd.Series) and found.cells:
        of_entity = by_entity(key, found.index, found.rows["entity"])
        if of_entity is not None:
            return of_entity
    return per_row(key, found.index, "the values to slice or group by")[found.kept]


def by_entity(
    key: pd.Series[Any], rows: pd.Index[Any], entities: pd.Series[Any]
) -> pd.Series[Any] | None:
    """The value of each of `entities`; None if `key` is labelled by the `rows`, or by neither."""
    labels = _labels(entities)
    if key.index.equals(rows) or not labels.isin(key.index).any():
        return None
    if not key.index.is_unique:
        raise ValueError(f"entities repeat: {listed(key.index[key.index.duplicated()])}")
    return key.reindex(labels)


def _labels(entities: pd.Series[Any]) -> pd.Index[Any]:
    return pd.Index(entities.to_numpy(object), tupleize_cols=False)


def slice_keys(
    found: Scored, by: By, edges: Sequence[float] | None, quantiles: int | Sequence[float] | None
) -> list[pd.Series[Any]]:
    """What to group the scored rows by: of held-out cells, first the method and the fraction."""
    if edges is not None and quantiles is not None:
        raise ValueError("give edges or quantiles, not both")
    wanted = list(by) if isinstance(by, list) else [by]
    if not wanted:
        raise ValueError("by names no column")
    if found.cells:
        named = [key for key in wanted if isinstance(key, str)]
        wanted = [*(name for name in _NEVER_POOLED if name not in named), *wanted]
    asked, banded, keys = edges is not None or quantiles is not None, False, []
    for key in wanted:
        values = _key(found, key).reset_index(drop=True)
        name = "slice" if values.name is None else values.name
        is_label = (found.classes and name == found.truth) or (found.cells and name in _CELL_LABELS)
        is_quantity = not is_label and is_number(values)
        if is_quantity and (asked or values.nunique() > _MOST_UNBANDED_VALUES):
            values, banded = _bands(values, edges, quantiles), True
        if values.isna().any():
            values = values.astype("category")
            values = values.cat.set_categories(values.cat.categories.union([MISSING], sort=False))
            values = values.fillna(MISSING)
        keys.append(pd.Series(values, name=name))
    if asked and not banded:
        raise ValueError("edges and quantiles cut numbers into bands, but by holds only labels")
    return keys


def _bands(
    values: pd.Series[Any], edges: Sequence[float] | None, quantiles: int | Sequence[float] | None
) -> pd.Series[Any]:
    """Bands that include their lower edge. Values beyond the edges get bands of their own."""
    floats = values.to_numpy(np.float64, na_value=np.nan)
    if edges is None:
        shares = np.asarray(4 if quantiles is None else quantiles)
        if shares.ndim == 0 and shares.dtype.kind == "i" and shares >= 2:
            shares = np.arange(1, int(shares)) / shares
        if shares.ndim != 1 or not ((shares >= 0) & (shares <= 1)).all():
            raise ValueError(f"quantiles must be 2 or more bands, or shares of 1, not {quantiles}")
        inner = shares[(shares > 0) & (shares < 1)]
        cuts = np.unique(np.nanquantile(floats, inner, method="higher"))
        # A cut at the smallest value would leave nothing below it; move it to the next value.
        above = floats[floats > np.nanmin(floats)]
        cuts = np.unique(np.maximum(cuts, above.min())) if len(above) else cuts
    else:
        cuts = np.asarray(edges, dtype=np.float64)
        if cuts.ndim != 1 or np.isnan(cuts).any() or not (np.diff(cuts) > 0).all():
            raise ValueError(f"edges must be a list of rising numbers, not {edges}")
        cuts = cuts[np.isfinite(cuts)]
    if not len(cuts):
        raise ValueError("edges and quantiles must give at least one finite cut")
    for digits in range(4 if edges is None else 12, 18):
        texts = [f"{float(f'{cut:.{digits}g}'):.{max(digits, 12)}g}" for cut in cuts]
        if len(set(texts)) == len(texts):
            break
    labels = [f"< {texts[0]}", *(f"[{a}, {b})" for a, b in pairwise(texts)), f"≥ {texts[-1]}"]
    codes = np.where(np.isnan(floats), -1, np.searchsorted(cuts, floats, side="right"))
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(labels), ordered=True))


def worst(
    frame: pd.DataFrame,
    n: int = 10,
    *,
    truth: Hashable = "truth",
    prediction: Hashable = "prediction",
    task: str | None = None,
) -> pd.DataFrame:
    """The `n` rows with the largest errors, with their labels and error = prediction − truth.

    For classes, these are wrong rows: the surest first, if there is a column `confidence`.
    On a frame from `held_out_predictions`, they are `n` hidden cells per method and fraction.
    """
    return _ranked(scored(frame, truth, prediction, task), n, worst_first=True)


def best(
    frame: pd.DataFrame,
    n: int = 10,
    *,
    truth: Hashable = "truth",
    prediction: Hashable = "prediction",
    task: str | None = None,
) -> pd.DataFrame:
    """The `n` rows with the smallest errors, or right rows for classes. See `worst`."""
    return _ranked(scored(frame, truth, prediction, task), n, worst_first=False)


def _ranked(found: Scored, n: int, *, worst_first: bool) -> pd.DataFrame:
    check_count(n, "n")
    if found.classes:
        rows = found.rows.take(np.flatnonzero(found.errors == worst_first))
        if "confidence" in rows.columns:
            rows = rows.sort_values("confidence", ascending=False, kind="stable")
        return rows.head(n)
    sizes = np.abs(found.errors)
    order = np.argsort(-sizes if worst_first else sizes, kind="stable")
    if found.cells:
        part = found.rows.groupby(_NEVER_POOLED, observed=True).ngroup().to_numpy()[order]
        order = np.concatenate([order[part == each][:n] for each in np.unique(part)])
    else:
        order = order[:n]
    ranked: pd.DataFrame = found.rows.take(order).copy()
    ranked["prediction_error" if "error" in ranked.columns else "error"] = found.errors[order]
    return ranked
