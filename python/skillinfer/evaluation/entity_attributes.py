"""The entities' attributes, as they travel with a frame of held-out cells."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Any, Self

import pandas as pd

__all__: list[str] = []


class EntityAttributes(list[str]):
    """Their names, for `attrs`, with the values beside them.

    As columns they would clash with a user's own join. And pandas compares `attrs`, writes them
    as JSON and copies them at every step, which a plain frame there would not survive.
    """

    def __init__(self, values: Mapping[Any, pd.Series[Any]]) -> None:
        super().__init__(map(str, values))
        #: By name, a Series by entity.
        self.values = values

    def __eq__(self, other: object) -> bool:
        """By the values too, so that stacking two tables' cells drops them and mixes none."""
        if not isinstance(other, EntityAttributes) or list(self) != list(other):
            return False
        pairs = zip(self.values.values(), other.values.values(), strict=True)
        return all(ours.equals(theirs) for ours, theirs in pairs)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = None

    def __deepcopy__(self, _: object) -> Self:
        return self


def attribute_or_key(frame: pd.DataFrame, key: Any) -> Any:
    """The Series of the attribute that `key` names, unless a column has that name."""
    known = frame.attrs.get("attributes")
    if isinstance(known, EntityAttributes) and isinstance(key, Hashable) and key not in frame:
        return known.values.get(key, key)
    return key
