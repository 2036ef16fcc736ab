"""What a population shares with its profiles: names, descriptions, and the library's checks."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import skillinfer
from skillinfer._present.words import listed
from skillinfer.compat._model import Floats
from skillinfer.compat.types import Skill

_LAYER = str(Path(__file__).parent)


def warn(text: str) -> None:
    """A DataWarning that points at the first caller outside the layer."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_code.co_filename.startswith(_LAYER):
        frame, level = frame.f_back, level + 1
    warnings.warn(skillinfer.DataWarning(text), stacklevel=level)


class Features:
    def __init__(self, names: Iterable[Any]) -> None:
        self.names = list(names)
        #: Only text is a name. A `Skill` finds its place here too.
        self.by_name: dict[Any, int] = {
            name: j for j, name in enumerate(self.names) if isinstance(name, str)
        }
        self._by_number = {name: j for j, name in enumerate(self.names) if name not in self.by_name}
        #: The described ones. It is replaced, never changed, since profiles keep theirs.
        self.skills: dict[Any, Skill] = {}
        #: The library's own population of the table as it was given, which knows what is unusual.
        self.source: skillinfer.Population | None = None
        #: Each column's minimum and range, if the table was scaled.
        self.scaling: tuple[list[float], list[float]] | None = None
        #: None if the table has no rows to go by.
        self.n_rows: int | None = None
        self.is_within_0_1: bool | None = None

    @cached_property
    def index(self) -> pd.Index[Any]:
        index: pd.Index[Any] = pd.Index(self.names, tupleize_cols=False)
        return index

    def position(self, feature: Any) -> int:
        """Of a name or a `Skill`. A number is a position, even if the labels are numbers."""
        if isinstance(feature, (str, Skill)):
            if (found := self.by_name.get(str(feature))) is None:
                raise KeyError(
                    f"unknown feature {str(feature)!r}: the features are {listed(self.names)}"
                )
            return found
        position = int(feature)
        if not 0 <= position < len(self.names):
            raise IndexError(f"position {position} is outside the {len(self.names)} features")
        if self._by_number.get(position, position) != position:
            warn(
                f"{position} is read as a position, so it means the feature labelled "
                f"{self.names[position]!r}, not the one labelled {position}."
            )
        return position

    def vector(self, values: Any, name: str) -> Floats:
        """A number for each feature. A Series of their labels is put in their order."""
        is_labelled = isinstance(values, pd.Series) and not isinstance(values.index, pd.RangeIndex)
        if is_labelled and values.index.is_unique and set(values.index) == set(self.names):
            values = values.loc[self.names]
        vector = np.array(values, dtype=np.float64)
        if vector.shape != (len(self.names),):
            raise ValueError(
                f"{name} must have a number for each of the {len(self.names)} features, "
                f"not shape {vector.shape}"
            )
        return vector

    def check(self, observed: Mapping[int, float], noise: float) -> None:
        """Have the library warn if these values lie outside what the table knows."""
        if self.source is None or not observed:
            return
        names = self.names
        if self.scaling is None:
            values = {names[j]: value for j, value in observed.items()}
            self.source.profile(noise=noise).observe_many(values)
        else:
            low, span = self.scaling
            values = {names[j]: low[j] + value * span[j] for j, value in observed.items()}
            self.source.profile(noise=noise * np.array(span)).observe_many(values)


class HasFeatures:
    _features: Features


def features_of(holder: HasFeatures) -> Features:
    """The layer's way into its own populations and profiles."""
    return holder._features  # noqa: SLF001
