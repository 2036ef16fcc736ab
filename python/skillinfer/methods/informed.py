"""The adaptive method, told the entities' names and attributes too. See docs/informed.md."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

from skillinfer._support.arrays import Floats
from skillinfer.methods.adaptive import Adaptive
from skillinfer.methods.estimator import Estimator, Fitted
from skillinfer.methods.protocol import Context
from skillinfer.methods.reading import attribute_names

__all__ = ["Informed"]


@dataclass(frozen=True, kw_only=True)
class Informed(Estimator):
    """The method "informed"."""

    #: The attributes to read beside the names.
    attributes: Sequence[Hashable] = ()

    name = "informed"
    cross_validates = True
    is_robust = True
    reads_labels = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "attributes", attribute_names(self.attributes))

    @property
    def attributes_read(self) -> Sequence[Hashable]:
        return self.attributes

    def fit(self, rows: Floats, *, context: Context) -> Fitted:
        return Adaptive().fit(rows, context=context)

    def restore(self, rows: Floats, state: Mapping[str, Floats], *, context: Context) -> Fitted:
        return Adaptive().restore(rows, state, context=context)
