"""What a user cares about: some features, or named weighted means of them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from skillinfer._present.words import listed
from skillinfer._support.arrays import Floats, as_floats
from skillinfer._support.checks import fault
from skillinfer._table.labels import Labels, PerFeature
from skillinfer._table.limits import MAX_FEATURES
from skillinfer.scales import Scale, Scales, Scoring

__all__: list[str] = []


TargetsLike: TypeAlias = "Iterable[Any] | Mapping[Any, Any] | pd.Series[Any] | pd.DataFrame"


@dataclass(frozen=True, eq=False)
class Targets:
    names: Labels
    #: Targets × features. The absolute values in a row sum to 1.
    weights: Floats
    #: How an instrument scores them, if they are its scales.
    scoring: Scoring | None = None

    @classmethod
    def of(cls, targets: TargetsLike, features: Labels) -> Targets:
        """From feature labels, one mapping of weights, or named weights: a mapping, or a frame."""
        if isinstance(targets, str) and targets == "scales" and targets not in features.names:
            raise fault("targets", "takes an instrument's scales as pop.scales()")
        if isinstance(targets, Scale):
            targets = {targets.name: targets}
        scales = list(targets.values()) if isinstance(targets, Mapping) else []
        if scales and all(isinstance(each, Scale) for each in scales):
            plain = cls.of(dict(zip(targets, map(dict, scales), strict=True)), features)
            return replace(plain, scoring=Scoring.joined(each.scoring for each in scales))
        if isinstance(targets, pd.DataFrame):
            return cls._of_frame(targets, features)
        if not isinstance(targets, Mapping | pd.Series):
            positions = features.positions(targets, "targets")
            named: Mapping[Any, Any] = {name: {name: 1.0} for name in features.at(positions)}
        elif isinstance(targets, Mapping) and all(
            isinstance(w, Iterable) for w in targets.values()
        ):
            named = targets
        else:
            named = {"target": targets}
        _check_count(len(named), features)
        rows = [
            mean_weights(
                weights
                if isinstance(weights, Mapping | pd.Series | np.ndarray)
                else dict.fromkeys(features.at(features.positions(weights, "targets")), 1.0),
                features,
                f"the weights of target {name!r}",
            )
            for name, weights in named.items()
        ]
        return cls(Labels(named, "target"), np.array(rows))

    @classmethod
    def _of_frame(cls, frame: pd.DataFrame, features: Labels) -> Targets:
        """A row for each target and a column for each feature. An empty cell has no weight."""
        _check_count(len(frame), features)
        known = set(features.names)
        if not known.issuperset(frame.columns) and known.issuperset(frame.index):
            raise fault(
                "targets",
                "needs a row for each target and a column for each feature, but the features are "
                f"its rows, and its columns are {listed(frame.columns)}: pass its transpose, .T",
            )
        names, weights = Labels(frame.index, "target"), np.zeros((len(frame), len(features)))
        positions, given = features.positions(frame.columns, "targets"), as_floats(frame, "targets")
        weights[:, positions] = np.where(np.isnan(given), 0.0, given)
        for name, row in zip(names.names, weights, strict=True):
            row[:] = mean_weights(row, features, f"the weights of target {name!r}")
        return cls(names, weights)

    @property
    def are_scales(self) -> bool:
        return self.scoring is not None

    @property
    def factor(self) -> Floats:
        """How far each score moves with its weighted mean."""
        if self.scoring is None:
            return np.ones(len(self.names))
        return np.asarray(np.count_nonzero(self.weights, axis=1) / self.scoring.divisor)

    @property
    def offset(self) -> Floats:
        """Each score where its weighted mean is 0."""
        if self.scoring is None:
            return np.zeros(len(self.names))
        return self.scoring.reversal / self.scoring.divisor

    def scored(self, weighted_means: Floats) -> Floats:
        """On the instrument's own scale, with a target in each column."""
        return self.offset + self.factor * weighted_means if self.are_scales else weighted_means

    def scale(self, feature_scale: Floats) -> Floats:
        """What each target is divided by where targets are pooled."""
        return np.abs(self.weights) @ feature_scale


def _check_count(count: int, features: Labels) -> None:
    if not count:
        raise fault("targets", "is empty")
    if count * len(features) > MAX_FEATURES**2:
        size = f"{8 * count * len(features) / 1e9:,.1f} GB"
        raise fault(
            "targets",
            f"has {count:,} targets, whose weights would take {size}; with this many "
            f"features the limit is {MAX_FEATURES**2 // len(features):,}. Name weighted means "
            "of them, or leave it out for all features",
        )


def mean_weights(weights: PerFeature, features: Labels, name: str) -> Floats:
    """A weight for each feature, divided by the sum of the absolute values."""
    if isinstance(weights, Scale | Scales):
        raise fault(
            name,
            "takes plain weights, by which a reversed item is only subtracted. For scale scores, "
            "give predict(targets=...) the scales alone",
        )
    aligned = features.align(weights, name, absent=0.0)
    total = np.abs(aligned).sum()
    if not 0 < total < np.inf:
        raise fault(name, "must be finite, and not all zero")
    return np.asarray(aligned / total)
