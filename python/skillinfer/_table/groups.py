"""Groups of rows that are not independent, such as a family of models."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from skillinfer._present.messages import Message, Option
from skillinfer._present.words import entities, listed, unknown_label
from skillinfer._support.arrays import Ints
from skillinfer._support.checks import fault
from skillinfer._support.errors import warn
from skillinfer._table.dataset import Dataset

Groups: TypeAlias = "Hashable | pd.Series[Any] | None"


def number_groups(labels: pd.Series[Any]) -> Ints:
    """A number from 0 for each group. A row whose group is missing is a group of its own."""
    codes: Ints = pd.factorize(labels)[0].astype(np.int64)
    alone = codes < 0
    codes[alone] = codes.max() + 1 + np.arange(alone.sum())
    return codes


def _warn_of_missing_groups(labels: pd.Series[Any]) -> None:
    if n_missing := int(labels.isna().sum()):
        name = "group" if labels.name is None else repr(labels.name)
        warn(
            f"No {name} is given for {n_missing:,} of {entities(len(labels))}, such as "
            f"{listed(labels.index[labels.isna()][:3].tolist())}. Each counts as a group of its "
            "own, so its relatives can be on the other side of a split and flatter the scores.",
        )


def group_codes(data: Dataset, groups: Groups) -> Ints | None:
    """Each entity's group."""
    if groups is None:
        return None
    labels = per_entity(data, groups, "groups")
    _warn_of_missing_groups(labels)
    codes = number_groups(labels)
    if not codes.any():
        raise fault("groups", "puts every entity in one group, which cannot be split")
    return codes


def per_entity(data: Dataset, given: Groups, name: str) -> pd.Series[Any]:
    """A value for each entity, from an attribute's name or a Series."""
    if isinstance(given, pd.Series):
        if missing := data.entities.lacking_in(given.index):
            raise fault(name, f"has no entry for {listed(missing)}")
        return given.reindex(data.entities.index)
    if not isinstance(given, Hashable):
        raise fault(name, "must be an attribute's name, or a Series indexed by entity")
    if given not in data.attributes.columns:
        if given in data.features.names:
            remedy = f"unknown attribute {given!r}: that column is a feature, unless read with "
            raise KeyError(Message(remedy, Option("text")))
        raise unknown_label("attribute", given, data.attributes.columns)
    return data.attributes[given]
