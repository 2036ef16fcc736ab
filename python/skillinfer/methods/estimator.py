"""What the package knows of any method: all that it can do is declared here, and nothing probes.

An `Estimator` holds settings. Its `fit` gives a `Fitted` model, whose `predict` gives a
`Prediction`, which in turn declares `has_spread` and `has_covariance`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar

import pandas as pd

from skillinfer._support.arrays import Floats
from skillinfer.methods.prediction import Prediction
from skillinfer.methods.protocol import Context

__all__: list[str] = []


class Fitted(ABC):
    """It never changes, so threads may share it."""

    @abstractmethod
    def predict(
        self, observed: Floats, noise: Floats, entities: pd.DataFrame | None = None
    ) -> Prediction:
        """As `Model.predict`. `entities` is None unless the method `reads_labels`."""

    @property
    def takes_entities(self) -> bool:
        """False if `entities` would get no further than `predict`."""
        return True

    def state(self) -> dict[str, Floats]:
        """What `restore` needs beside the rows. Empty where fitting again costs nothing."""
        return {}

    @property
    def warnings(self) -> Sequence[str]:
        return ()


@dataclass(frozen=True, kw_only=True)
class Estimator(ABC):
    """A built-in method's fields are its settings: values that JSON can hold, with defaults."""

    #: What `method=` and the commands call it.
    name: ClassVar[str]
    #: It rises whenever results, or the meaning of the state, change by more than rounding.
    revision: ClassVar[int] = 1
    #: Whether it can be saved, and run on threads side by side.
    is_built_in: ClassVar[bool] = True
    #: Whether its model looks training rows up, so that a profile must carry them.
    needs_rows: ClassVar[bool] = True
    #: Whether its fit holds rows out or draws, and so may depend on `groups` and `seed`.
    cross_validates: ClassVar[bool] = False
    #: Whether it leaves wild cells out, so that they must not set the default noise either.
    is_robust: ClassVar[bool] = False
    #: Whether it adds up features as they are, so that their scales matter.
    pools_features: ClassVar[bool] = False
    #: Whether its context and its `predict` are given the entities' names and attributes.
    reads_labels: ClassVar[bool] = False
    #: Whether its context is given the features' labels and scales, even without the above.
    reads_features: ClassVar[bool] = False

    @property
    def features_named(self) -> Sequence[Hashable]:
        """The labels of the features that its settings name."""
        return ()

    def without(self, features: Iterable[Hashable]) -> Estimator:
        """Return its settings for the table without these features."""
        return self

    @property
    def attributes_read(self) -> Sequence[Hashable] | None:
        """The attributes that it is given, and that the table must have; None for all there are."""
        return ()

    @classmethod
    def revision_on(cls, n_rows: int, n_features: int) -> int:
        """Return `revision`, or more if it was revised for tables of this shape alone."""
        return cls.revision

    @abstractmethod
    def fit(self, rows: Floats, *, context: Context) -> Fitted:
        """Learn from plain training rows, as `Method.fit` does. Users call `Population.fit`."""

    def restore(self, rows: Floats, state: Mapping[str, Floats], *, context: Context) -> Fitted:
        """Rebuild a fitted model from its stored `state`, if that was not empty."""
        raise NotImplementedError

    @property
    def settings(self) -> dict[str, Any]:
        """The settings that are not at their defaults, so a new one renames nothing stored."""
        values = ((each, getattr(self, each.name)) for each in fields(self))
        return {each.name: value for each, value in values if value != each.default}

    @property
    def label(self) -> str:
        """Its name with its settings, as results show it, such as "knn" or "knn(k=5)"."""
        settings = ", ".join(f"{name}={value!r}" for name, value in self.settings.items())
        return f"{self.name}({settings})" if settings else self.name

    def identity(self) -> object:
        """Return what a checkpoint knows it by."""
        return self.label

    def detached(self) -> Estimator:
        """Return a method that later changes to a user's object do not reach."""
        return self

    def cache_key(self) -> Hashable:
        """Return a key that is equal for two methods if one's model can serve for the other."""
        return self
