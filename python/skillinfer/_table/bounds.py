"""The declared range of each feature."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from skillinfer._support.arrays import Floats, frozen
from skillinfer._support.checks import fault
from skillinfer._table.labels import Labels

Pair: TypeAlias = Sequence[float | None]
BoundsLike: TypeAlias = Pair | Mapping[Any, Pair] | pd.DataFrame | None


@dataclass(frozen=True)
class Bounds:
    """Infinite where a feature has no bound."""

    lower: Floats
    upper: Floats

    @classmethod
    def of(cls, bounds: BoundsLike, features: Labels, otherwise: Bounds | None = None) -> Bounds:
        """Features that `bounds` does not name keep those of `otherwise`."""
        pairs = np.tile([-np.inf, np.inf], (len(features), 1))
        if otherwise is not None:
            pairs[:] = np.transpose([otherwise.lower, otherwise.upper])
        if isinstance(bounds, pd.DataFrame) and {"lower", "upper"} <= set(bounds.columns):
            sides = bounds["lower"].fillna(-np.inf), bounds["upper"].fillna(np.inf)
            bounds = dict(zip(bounds.index, zip(*sides, strict=True), strict=True))
        if isinstance(bounds, Mapping):
            for feature, pair in bounds.items():
                pairs[features.position(feature)] = _checked(pair, f"bounds of {feature!r}")
        elif bounds is not None:
            pairs[:] = _checked(bounds, "bounds")
        return cls(frozen(pairs[:, 0].copy()), frozen(pairs[:, 1].copy()))

    @cached_property
    def any(self) -> bool:
        return bool(np.isfinite(self.lower).any() or np.isfinite(self.upper).any())

    def frame(self, features: Labels) -> pd.DataFrame:
        return pd.DataFrame({"lower": self.lower, "upper": self.upper}, features.index)

    def clip(self, values: Floats) -> Floats:
        return np.clip(values, self.lower, self.upper) if self.any else values

    def combined(self, weights: Floats) -> Bounds:
        """The bounds of weighted sums of the features, one sum to a row of `weights`."""
        least = np.where(weights > 0, self.lower, np.where(weights < 0, self.upper, 0.0))
        most = np.where(weights > 0, self.upper, np.where(weights < 0, self.lower, 0.0))
        return Bounds((weights * least).sum(axis=1), (weights * most).sum(axis=1))

    def check(self, value: float, position: int, feature: Hashable, place: str = "") -> None:
        """Refuse an infinite value, or one outside its feature's bounds."""
        if np.isinf(value):
            raise ValueError(f"{feature!r} is {value}{place}; an unknown value is NaN or empty")
        lower, upper = self.lower[position], self.upper[position]
        if value < lower or value > upper:
            raise ValueError(
                f"{feature!r} is {value:.12g}{place}, outside its bounds {lower:g} to {upper:g}"
            )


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
