"""What is stored of a population and of a profile, as plain values."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

from skillinfer._support.arrays import Floats, Ints
from skillinfer._table.dataset import Dataset

__all__: list[str] = []


#: The method whose state every population has, and the C++ reader too.
GAUSSIAN = "kalman"


@dataclass(frozen=True, kw_only=True, eq=False)
class StoredFit:
    """The defaults describe what version 0.1 stored, which was the state alone."""

    #: Empty if there is nothing to keep, or it has not been fitted yet.
    state: Mapping[str, Floats]
    revision: int = 1
    #: The version of the package that fitted it.
    writer: str = "0.1.0"
    settings: Mapping[str, Any] = field(default_factory=dict)
    seed: int = 0
    groups: Ints | None = None


@dataclass(frozen=True, eq=False)
class StoredPopulation:
    data: Dataset
    #: By the method's name, known to this version or not.
    fits: Mapping[str, StoredFit]
    notes: tuple[str, ...] = ()
    #: What the rows gave for novelty, where they are not stored themselves.
    novelty_limits: Floats | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class StoredProfile:
    population: StoredPopulation
    method: str
    #: Feature, value and noise, in the order given.
    observations: list[tuple[Hashable, float, float]]
    noise: Floats
    prior_mean: Floats | None
    #: What the table's own values hold of that noise, if it is their standard errors.
    noise_within: Floats | None = None
    name: Hashable = None
    attributes: Mapping[Hashable, Any] | None = None
