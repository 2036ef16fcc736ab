"""The values that each feature is declared to take: a range, and perhaps a few levels in it."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from skillinfer._present.words import listed
from skillinfer._support.arrays import NOTHING, Bools, Floats, Ints, as_floats, frozen
from skillinfer._support.checks import fault
from skillinfer._table.labels import Labels

Pair: TypeAlias = Sequence[float | None]
BoundsLike: TypeAlias = Pair | Mapping[Any, Pair] | pd.DataFrame | None
LevelsLike: TypeAlias = Iterable[float] | Mapping[Any, Iterable[float]] | None


@dataclass(frozen=True)
class Bounds:
    """Infinite where a feature has no bound. Declared levels set their feature's bounds."""

    lower: Floats
    upper: Floats
    #: Each feature's levels, sorted, or none for it; altogether empty if no feature has any.
    levels: tuple[Floats, ...] = ()

    @classmethod
    def of(cls, bounds: BoundsLike, features: Labels, levels: LevelsLike = None) -> Bounds:
        unbounded = np.full(len(features), np.inf)
        return cls(-unbounded, unbounded).updated(bounds, features, levels)

    def updated(self, bounds: BoundsLike, features: Labels, levels: LevelsLike) -> Bounds:
        """Features that are not named keep what they have."""
        pairs = np.transpose([self.lower, self.upper])
        values = list(self.every_levels)
        if isinstance(levels, Mapping):
            for feature, given in levels.items():
                position = features.position(feature)
                values[position] = _checked_levels(given, f"levels of {feature!r}")
        elif levels is not None:
            values = [_checked_levels(levels, "levels")] * len(features)
        declared = [position for position, each in enumerate(values) if len(each)]
        pairs[declared] = -np.inf, np.inf
        if isinstance(bounds, pd.DataFrame) and {"lower", "upper"} <= set(bounds.columns):
            sides = bounds["lower"].fillna(-np.inf), bounds["upper"].fillna(np.inf)
            bounds = dict(zip(bounds.index, zip(*sides, strict=True), strict=True))
        if isinstance(bounds, Mapping):
            for feature, pair in bounds.items():
                pairs[features.position(feature)] = _checked(pair, f"bounds of {feature!r}")
        elif bounds is not None:
            pairs[:] = _checked(bounds, "bounds")
        given = Bounds(*pairs.T.copy())
        for position in declared:
            for end in (ends := values[position][[0, -1]]):
                given.check(end, position, features.names[position], " in its levels")
            pairs[position] = ends
        lower, upper = frozen(pairs.T.copy())
        return Bounds(lower, upper, tuple(values) if declared else ())

    def take(self, positions: Ints) -> Bounds:
        levels = tuple(self.levels[j] for j in positions) if self.levels else ()
        lower, upper = frozen(self.lower[positions]), frozen(self.upper[positions])
        return Bounds(lower, upper, levels if any(map(len, levels)) else ())

    def equals(self, other: Bounds) -> bool:
        ours, theirs = ((each.lower, each.upper, *each.levels) for each in (self, other))
        return len(ours) == len(theirs) and all(map(np.array_equal, ours, theirs))

    @cached_property
    def any(self) -> bool:
        return bool(np.isfinite(self.lower).any() or np.isfinite(self.upper).any())

    @cached_property
    def pairs(self) -> list[tuple[float, float]]:
        """Each feature's bounds as plain floats, which one value is quicker to hold against."""
        return list(zip(self.lower.tolist(), self.upper.tolist(), strict=True))

    @cached_property
    def every_levels(self) -> tuple[Floats, ...]:
        """`levels`, with an entry for each feature even if none has any."""
        return self.levels or (NOTHING,) * len(self.lower)

    @cached_property
    def has_levels(self) -> Bools:
        if not self.levels:
            return np.zeros(len(self.lower), dtype=bool)
        return np.array([len(each) > 0 for each in self.levels])

    def frame(self, features: Labels) -> pd.DataFrame:
        return pd.DataFrame({"lower": self.lower, "upper": self.upper}, features.index)

    def clip(self, values: Floats) -> Floats:
        return values.clip(self.lower, self.upper) if self.any else values

    def combined(self, weights: Floats) -> Bounds:
        """The bounds of weighted sums of the features, one sum to a row of `weights`."""
        least = np.where(weights > 0, self.lower, np.where(weights < 0, self.upper, 0.0))
        most = np.where(weights > 0, self.upper, np.where(weights < 0, self.lower, 0.0))
        return Bounds((weights * least).sum(axis=1), (weights * most).sum(axis=1))

    def of_sum(self, weights: Floats) -> tuple[float, float]:
        """As `combined`, for one sum."""
        least, most, pairs = 0.0, 0.0, self.pairs
        for position in weights.nonzero()[0].tolist():
            weight, (lower, upper) = weights.item(position), pairs[position]
            least += weight * (lower if weight > 0 else upper)
            most += weight * (upper if weight > 0 else lower)
        return least, most

    def check(self, value: float, position: int, feature: Hashable, place: str = "") -> None:
        """Refuse an infinite value, or one outside its feature's bounds."""
        if math.isinf(value):
            raise ValueError(f"{feature!r} is {value}{place}; an unknown value is NaN or empty")
        lower, upper = self.lower[position], self.upper[position]
        if value < lower or value > upper:
            raise ValueError(
                f"{feature!r} is {value:.12g}{place}, outside its bounds {lower:g} to {upper:g}"
            )

    def check_level(self, value: float, position: int, feature: Hashable, place: str = "") -> None:
        """Refuse a measurement that is none of its feature's levels. A mean may lie between."""
        if self.levels and self.is_between_levels(np.array(value), position):
            levels = listed(self.levels[position].tolist(), 11)
            raise ValueError(f"{feature!r} is {float(value)!r}{place}, none of its levels {levels}")

    def is_between_levels(self, values: Floats, position: int) -> Bools:
        levels = self.levels[position]
        return np.asarray(~(np.isin(values, levels) | np.isnan(values)) & (len(levels) > 0))


def _checked(pair: Any, name: str) -> tuple[float, float]:
    try:
        low, high = pair
        lower, upper = (
            -np.inf if low is None else float(low),
            np.inf if high is None else float(high),
        )
    except (TypeError, ValueError):
        raise fault(name, f"must be a pair (lower, upper), not {pair!r}") from None
    if not lower < upper:
        raise fault(name, f"must have lower < upper, not {pair!r}")
    return lower, upper


def _checked_levels(given: object, name: str) -> Floats:
    several = isinstance(given, Iterable) and not isinstance(given, str)
    values = as_floats(list(given) if several else [], name)  # type: ignore[call-overload]
    if values.ndim != 1 or len(np.unique(values)) < 2 or not np.isfinite(values).all():
        raise fault(name, f"must list two or more possible values, such as [0, 1], not {given!r}")
    # 0.1 + 0.2 is meant as 0.3, but a third stays a third.
    typed = np.array([float(f"{value:.12g}") for value in values])
    return frozen(np.unique(np.where(np.isclose(typed, values, 1e-15, 0), typed, values)))
