"""What a method that reads labels is told of the entities, known and new."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._present.words import listed
from skillinfer._support.arrays import Ints
from skillinfer._support.checks import repeated_in
from skillinfer._table.attributes import Attributes
from skillinfer._table.dataset import Dataset
from skillinfer._table.derived import derived_notes
from skillinfer.methods.estimator import Estimator

__all__: list[str] = []


def attribute_names(given: object) -> tuple[Hashable, ...]:
    """One name or several as a setting: the same tuple after a trip through JSON."""
    if isinstance(given, pd.DataFrame | pd.Series | Mapping):
        raise ValueError(
            "a method's attributes are the names of columns; their values go to the population"
        )
    if isinstance(given, set | frozenset):
        given = sorted(given, key=repr)
    if isinstance(given, str) or not isinstance(given, Iterable):
        given = [] if given is None else [given]
    names = tuple(map(_plain, given))
    if repeated := repeated_in(names):
        raise ValueError(f"the attributes repeat {listed(repeated)}")
    return names


def _plain(name: object) -> Hashable:
    if isinstance(name, list | tuple):
        return tuple(map(_plain, name))
    name = name.item() if isinstance(name, np.generic) else name
    if not isinstance(name, str | int):
        raise ValueError(f"an attribute's name must be text or a whole number, not {name!r}")
    return name


def labels_for(method: Estimator, data: Dataset, known: Attributes) -> dict[str, Any]:
    """The fields of a `Context` that only some methods get."""
    if not (method.reads_labels or method.reads_features):
        return {}
    entities = known.of_known(method.attributes_read) if method.reads_labels else None
    return {"entities": entities, "features": data.features.index, "scales": scales_of(data)}


def scales_of(data: Dataset) -> tuple[str, ...]:
    items = data.instrument
    return items.scales if items and any(items.scales) else ()


def own_entities(
    method: Estimator, data: Dataset, known: Attributes, rows: Ints
) -> pd.DataFrame | None:
    """Some of the table's own entities, as new ones to a model that was fitted on `known`."""
    if not method.reads_labels:
        return None
    return known.of_new(data.attributes.take(rows), method.attributes_read, strict=False)


def attribute_notes(methods: Iterable[Estimator], data: Dataset) -> list[str]:
    """Doubts about the attributes that these methods name. One that is not there is an error."""
    named = list(dict.fromkeys(name for each in methods for name in each.attributes_read or ()))
    if not named:
        return []
    known = data.described
    return [*known.notes(named), *derived_notes(data.values, known.of_known(named))]


def attributes_seen(methods: Iterable[Estimator], data: Dataset) -> pd.DataFrame | None:
    """The columns on which these methods' results may rest; None if none reads labels."""
    wanted = [method.attributes_read for method in methods if method.reads_labels]
    if not wanted:
        return None
    is_read = [any(w is None or name in w for w in wanted) for name in data.attributes.columns]
    return data.attributes.iloc[:, np.flatnonzero(is_read)]
