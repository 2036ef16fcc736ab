"""Putting entities in order, and cutting that order into blocks to be tested one after another."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from skillinfer._present.messages import Option
from skillinfer._present.words import counted, entities, listed
from skillinfer._support.arrays import Floats, Ints, as_floats
from skillinfer._support.checks import fault
from skillinfer._support.errors import warn
from skillinfer._table.dataset import Dataset
from skillinfer._table.groups import Groups, per_entity

__all__: list[str] = []

LEVEL = "level"
#: In place of a block's number: an entity that is only ever trained on, and one that is not used.
TRAINING, UNUSED = -1, -2


def entity_levels(data: Dataset) -> pd.Series[float]:
    """The mean z-score of each entity's real cells; NaN if it has none in a feature that varies."""
    columns, varies = data.columns, data.columns.varies
    z = (data.values[:, varies] - columns.mean[varies]) / columns.std[varies]
    return pd.DataFrame(z, data.entities.index, copy=False).mean(axis=1).rename(LEVEL)


def ordered_blocks(data: Dataset, order_by: Groups, n_splits: int, groups: Ints | None) -> Ints:
    """Each entity's block. One or two are a fifth each, and more share the later half."""
    keys = order_keys(data, order_by)
    is_placed = ~np.isnan(keys)
    if not is_placed.any():
        raise fault("order_by", "has no value for any entity")
    if not is_placed.all():
        unplaced = data.entities.where(~is_placed)
        warn(
            f"Left out {entities(len(unplaced))} with no value for ",
            Option("order_by", None),
            f": {listed(unplaced, 3)}.",
        )
    if groups is not None:
        # By its last member, so that nothing from after a cut is ever trained on.
        keys = pd.Series(keys).groupby(groups).transform("max").to_numpy()
    ordered = np.sort(keys[is_placed])
    # Equal keys stay together, and the first split needs two entities to fit.
    cuts = np.flatnonzero(np.diff(ordered) > 0) + 1
    if not len(cuts := cuts[cuts >= 2]):
        raise fault("order_by", "leaves nothing to test after the first two entities")
    size = max(1, len(ordered) // 5) if n_splits < 3 else len(ordered) / 2 / n_splits
    wanted = len(ordered) - size * np.arange(1, min(n_splits, len(ordered)) + 1)
    nearest = np.unique(cuts[np.searchsorted((cuts[1:] + cuts[:-1]) / 2, wanted)])
    if len(nearest) < n_splits:
        warn(f"The order has room for only {counted(len(nearest), 'block')}, not {n_splits}.")
    return np.where(is_placed, np.searchsorted(ordered[nearest], keys, "right") - 1, UNUSED)


def named_block(data: Dataset, test: object, groups: Ints | None) -> Ints:
    """These entities as the one block. Their groups' other members are not trained on."""
    if pd.api.types.is_bool_dtype(getattr(test, "dtype", object)):
        raise fault("test", "takes the entities' labels, not a mask")
    positions = data.entities.positions(test, "test")
    if not len(positions):
        raise fault("test", "is empty")
    blocks = np.full(len(data.entities), TRAINING)
    if groups is not None:
        blocks[np.isin(groups, groups[positions])] = UNUSED
    blocks[positions] = 0
    if relatives := data.entities.where(blocks == UNUSED):
        warn(
            f"Left out {entities(len(relatives))} in the same groups as the test entities: "
            f"{listed(relatives, 3)}."
        )
    if np.count_nonzero(blocks == TRAINING) < 2:
        raise fault("test", "leaves fewer than 2 entities to fit")
    return blocks


def order_keys(data: Dataset, order_by: Groups) -> Floats:
    """Numbers that rise with the order; NaN where an entity has no place in it."""
    if isinstance(order_by, str) and order_by == LEVEL:
        if LEVEL not in data.attributes.columns:
            return np.asarray(entity_levels(data), dtype=np.float64)
        warn(f"Ordered by the attribute {LEVEL!r}, and not by the mean z-score.")
    values = per_entity(data, order_by, "order_by").reset_index(drop=True)
    if isinstance(values.dtype, pd.CategoricalDtype) and not values.cat.ordered:
        values = values.astype(object)
    if values.dtype == object or pd.api.types.is_string_dtype(values.dtype):
        values = _parsed(values.astype(object).dropna()).reindex(values.index)
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.cat.codes.where(values.notna())
    return as_floats(values.rank(method="dense"), "order_by")


def _parsed(texts: pd.Series[Any]) -> pd.Series[Any]:
    """Text sorts 10 before 9 and May after June, so it must be numbers or unambiguous dates."""
    numbers = pd.to_numeric(texts, errors="coerce")
    if numbers.notna().all():
        return numbers
    dates = pd.to_datetime(texts.astype(str), format="ISO8601", errors="coerce", utc=True)
    if dates.notna().all():
        return dates
    odd = texts[(numbers if numbers.count() > dates.count() else dates).isna()]
    raise fault(
        "order_by", f"must hold numbers, or dates such as 2024-05-16, not {listed(odd.unique(), 3)}"
    )
