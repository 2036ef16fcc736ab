"""The adaptive method, told the entities' names and attributes too.

See docs/how-it-works/informed.md.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from skillinfer._native import core
from skillinfer._support.arrays import Floats, Ints
from skillinfer.methods.adaptive import Forecast, Stack, folds_of, state_of, table_of
from skillinfer.methods.descriptions import Column, as_columns, as_missing, as_texts
from skillinfer.methods.estimator import Estimator, Fitted
from skillinfer.methods.prediction import (
    CELLS_PRESENT,
    FEATURE_NAMES,
    NAME,
    Explains,
    Prediction,
    source_of,
)
from skillinfer.methods.protocol import Context
from skillinfer.methods.reading import attribute_names

__all__ = ["Informed"]


@dataclass(frozen=True, kw_only=True)
class Informed(Estimator):
    """The method "informed": adaptive, revised by known entities of like name and attributes.

    The fit learns from the table how much a likeness is worth, so labels that say nothing get no
    weight. Give a new entity's name and attributes to `Population.profile` or `Population.predict`.

    Attributes:
        attributes: The names of the table's attributes to read, beside the entities' labels.

    Examples:
        >>> Informed(attributes=["params", "date"]).label
        "informed(attributes=('params', 'date'))"
    """

    attributes: Sequence[Hashable] = ()

    name = "informed"
    revision = 2  # it holds the adaptive method's state, and so rises with that one's
    cross_validates = True
    is_robust = True
    reads_labels = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "attributes", attribute_names(self.attributes))

    @property
    def attributes_read(self) -> Sequence[Hashable]:
        return self.attributes

    def fit(self, rows: Floats, *, context: Context) -> Fitted:
        is_wide, table = core.is_wide(*rows.shape), table_of(rows, context)
        arrays, weights, trust = core.learn_informed(
            *table, is_wide, *_labels(context), *folds_of(context), context.threads
        )
        return _Revised(Stack(rows, state_of(arrays, is_wide), context), weights, trust)

    def restore(self, rows: Floats, state: Mapping[str, Floats], *, context: Context) -> Fitted:
        own = dict(state)
        weights, trust = own.pop("weights"), own.pop("trust")
        return _Revised(Stack(rows, own, context), weights, trust)


class _Revised(Fitted):
    """There is a weight for the name, each attribute, the cells present and the features' names."""

    def __init__(self, base: Stack, weights: Floats, trust: Floats) -> None:
        self.base, self.weights, self.trust = base, weights, trust
        context = base.context
        assert context.entities is not None
        self.known, self.threads = context.entities, context.threads
        self.native = core.InformedModel(
            base.native, *_labels(context), weights, trust, self.threads
        )

    def state(self) -> dict[str, Floats]:
        return self.base.state() | {"weights": self.weights, "trust": self.trust}

    def predict(
        self, observed: Floats, noise: Floats, entities: pd.DataFrame | None = None
    ) -> Prediction:
        if entities is None:
            entities = pd.DataFrame(index=pd.Index([None] * len(observed), dtype=object))
        return _Revision(self, observed, noise, as_columns(entities, self.known))

    def __reduce__(self) -> tuple[type[_Revised], tuple[Stack, Floats, Floats]]:
        return _Revised, (self.base, self.weights, self.trust)


def _labels(context: Context) -> tuple[list[Column], list[bytes]]:
    if context.entities is None or context.features is None:
        raise ValueError("informed needs a context with the entities' and the features' labels")
    return as_columns(context.entities, context.entities), as_texts(context.features)


class _Revision(Forecast, Explains):
    """The adaptive method's distributions and correlations, with other means and widths."""

    def __init__(
        self, model: _Revised, observed: Floats, noise: Floats, columns: list[Column]
    ) -> None:
        self._revised, self._given, self._columns = model, (observed, noise), columns
        mean, scale = model.native.predict(observed, noise, columns, model.threads)
        super().__init__(model.base, observed, noise, mean, scale)

    def contributions(self) -> dict[Hashable, Floats]:
        model, own = self._revised, len(self._columns)
        sources = [NAME, *map(source_of, model.known.columns), CELLS_PRESENT, FEATURE_NAMES]
        return {
            source: self.mean - self._mean_without(place) if weight else np.zeros_like(self.mean)
            for place, (source, weight) in enumerate(zip(sources, model.weights, strict=True))
            if weight or place < own
        }

    def relatives(self, most: int) -> tuple[Ints, Floats]:
        model = self._revised
        rows, weights = model.native.relatives(*self._given, self._columns, most, model.threads)
        return rows.astype(np.int64), weights

    def _mean_without(self, place: int) -> Floats:
        model, columns = self._revised, list(self._columns)
        if place < len(columns):
            columns[place] = as_missing(columns[place])
        else:
            weights = np.where(np.arange(len(model.weights)) == place, 0.0, model.weights)
            model = _Revised(model.base, weights, model.trust)
        return model.native.predict(*self._given, columns, model.threads)[0]
