"""The names and attributes that a user gives for new entities, checked for one method."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from skillinfer._fits import Fits
from skillinfer._present.words import listed
from skillinfer._support.arrays import check_frame
from skillinfer._support.errors import warn
from skillinfer._table.dataset import Dataset
from skillinfer._table.labels import Labels
from skillinfer.methods.estimator import Estimator
from skillinfer.methods.registry import MethodLike

OwnAttributes: TypeAlias = "Mapping[Any, Any] | pd.Series[Any] | None"


def are_names(index: pd.Index[Any]) -> bool:
    """False for the index that pandas gives a frame without one."""
    is_default = isinstance(index, pd.RangeIndex) and index.equals(pd.RangeIndex(len(index)))
    return not is_default or index.name is not None


def one_row(name: Hashable, attributes: OwnAttributes) -> tuple[pd.Index[Any], pd.DataFrame | None]:
    """One entity as a batch's index and attributes."""
    if not isinstance(name, Hashable):
        raise ValueError(f"name must be a label such as a text, not {type(name).__name__}")
    index: pd.Index[Any] = pd.RangeIndex(1)
    if name is not None:
        index = pd.Index([name], dtype=object, tupleize_cols=False)
    if attributes is None:
        return index, None
    if not isinstance(attributes, Mapping | pd.Series):
        raise ValueError("attributes must be a mapping or a Series from attributes to values")
    values = np.fromiter((value for _, value in attributes.items()), object)
    columns = pd.Index(list(attributes.keys()), tupleize_cols=False)
    return index, pd.DataFrame(values[None], index, columns, dtype=object)


def values_of(entities: pd.DataFrame | None, row: int) -> dict[Hashable, Any]:
    """The attributes that one entity has."""
    columns = () if entities is None else entities.items()
    return {name: column.iloc[row] for name, column in columns if column.notna().iloc[row]}


def new_entities(
    data: Dataset, method: Estimator, index: pd.Index[Any], attributes: pd.DataFrame | None
) -> pd.DataFrame | None:
    """What `Fitted.predict` takes for a batch with this index."""
    if attributes is not None:
        attributes = _aligned(check_frame(attributes, "attributes"), index)
        data.described.names(Labels(attributes.columns, "attribute").names)
    if not method.reads_labels or (attributes is None and not are_names(index)):
        return None
    given = pd.DataFrame(index=index) if attributes is None else attributes
    if not are_names(index):
        given = given.set_axis(pd.Index([None] * len(index), dtype=object))
    return data.described.of_new(given, method.attributes_read, strict=True)


def _aligned(attributes: pd.DataFrame, index: pd.Index[Any]) -> pd.DataFrame:
    if attributes.index.equals(index):  # row by row, so labels may repeat
        return attributes
    labels, wanted = attributes.index.to_flat_index(), index.to_flat_index()
    if labels.has_duplicates:
        raise ValueError(
            f"attributes has several rows for {listed(labels[labels.duplicated()].unique())}: "
            "keep one, or give it the frame's very index"
        )
    rows = labels.get_indexer(wanted)
    if (rows < 0).any():
        raise ValueError(f"attributes has no row for {listed(wanted[rows < 0].unique().tolist())}")
    return attributes.take(rows).set_axis(index)


def warn_if_ignored(fits: Fits, chosen: MethodLike, given: Iterable[Hashable] | None) -> None:
    """If none of the attributes that were given has any effect."""
    if given is None:
        return
    method, model = fits.resolve(chosen), fits.model(chosen)
    names, read = list(given), method.attributes_read
    is_used = model.takes_entities and any(read is None or name in read for name in names)
    if names and not is_used:
        remedy = (
            "only informed reads attributes, and only those that it is told to use"
            if method.is_built_in
            else "its model's predict has no parameter named entities"
        )
        warn(f"The method {method.label} ignores the given {listed(names)}: {remedy}.")


def warn_if_out_of_range(data: Dataset, method: Estimator, entities: pd.DataFrame | None) -> None:
    if entities is not None and method.is_built_in:
        for note in data.described.range_notes(entities):
            warn(note)


def warn_of_batch(
    fits: Fits, chosen: MethodLike, given: pd.DataFrame | None, new: pd.DataFrame | None, count: int
) -> None:
    """`new` is what `new_entities` made of the attributes given for `count` entities."""
    method = fits.resolve(chosen)
    warn_if_ignored(fits, chosen, None if given is None else given.columns)
    if count:
        warn_if_lacking(method, new)
    warn_if_out_of_range(fits.data, method, new)


def warn_of_own_attributes(
    fits: Fits, chosen: MethodLike, name: Hashable, attributes: Mapping[Any, Any] | pd.Series[Any]
) -> None:
    data, method = fits.data, fits.resolve(chosen)
    warn_if_ignored(fits, chosen, attributes.keys())
    warn_if_out_of_range(data, method, new_entities(data, method, *one_row(name, attributes)))


def warn_if_lacking(method: Estimator, entities: pd.DataFrame | None) -> None:
    """If no entity of a batch has an attribute that the method was told to use."""
    columns = () if entities is None else entities.items()
    given = [name for name, column in columns if column.notna().any()]
    if lacking := [name for name in method.attributes_read or () if name not in given]:
        warn(
            f"No new entity has a value for {listed(lacking)}, so {method.name} predicts without "
            f"{'that attribute' if len(lacking) == 1 else 'those attributes'}."
        )
