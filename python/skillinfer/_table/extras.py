"""What a table may come with: its features' wording, and its cells' standard errors."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from skillinfer._present.words import listed
from skillinfer._support.arrays import Floats, as_floats, check_frame, frozen
from skillinfer._support.checks import fault
from skillinfer._table.labels import Labels

Descriptions: TypeAlias = "Mapping[Any, str] | pd.Series[Any] | None"


def aligned_descriptions(given: Descriptions, features: Labels) -> tuple[str, ...] | None:
    """Each feature's wording, empty where it has none."""
    if given is None:
        return None
    if not isinstance(given, Mapping | pd.Series):
        raise fault("descriptions", f"must be a mapping or a Series, not {type(given).__name__}")
    texts = dict(given.items())
    _check_some_known(list(texts), features, "descriptions")
    found = [texts.get(name) for name in features.names]
    for name, text in zip(features.names, found, strict=True):
        if not isinstance(text, str) and pd.isna(text) is not True:
            raise fault("descriptions", f"must hold text, but has {text!r} for {name!r}")
    return some_descriptions([text if isinstance(text, str) else "" for text in found])


def some_descriptions(texts: list[str]) -> tuple[str, ...] | None:
    return tuple(texts) if any(texts) else None


def aligned_errors(
    given: pd.DataFrame | None, values: Floats, entities: Labels, features: Labels
) -> Floats | None:
    """A standard error for each cell, NaN where it is unknown or the cell is empty."""
    name = "standard_errors"
    if given is None:
        return None
    check_frame(given, name)
    for labels, known in ((given.index, entities), (given.columns, features)):
        if not labels.equals(known.index):
            _check_some_known(Labels(labels, known.kind).names, known, name)
    errors = as_floats(given.reindex(index=entities.index, columns=features.index), name)
    for row, j in np.argwhere((errors < 0) | np.isinf(errors))[:1].tolist():
        raise fault(
            name,
            f"must be finite and not negative, but is {errors[row, j]:g} for "
            f"{entities.names[row]!r} on {features.names[j]!r}",
        )
    return some_errors(np.where(np.isnan(values), np.nan, errors))


def some_errors(errors: Floats) -> Floats | None:
    return None if np.isnan(errors).all() else frozen(errors)


def _check_some_known(labels: list[Any], known: Labels, name: str) -> None:
    """Further labels are harmless, since the table may be a part of another."""
    if labels and set(known.names).isdisjoint(labels):
        raise fault(
            name,
            f"names no {known.kind} of the table: it has {listed(labels, 3)}, "
            f"and the table {listed(known.names, 3)}",
        )
