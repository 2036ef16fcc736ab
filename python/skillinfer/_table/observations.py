"""Measurements of one entity, and how repeats combine."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np

from skillinfer._support.arrays import Floats
from skillinfer._support.checks import check_number
from skillinfer._table.dataset import Dataset


class Observation(NamedTuple):
    position: int
    value: float
    noise: float

    @classmethod
    def checked(cls, data: Dataset, feature: Hashable, value: object, noise: object) -> Observation:
        position = data.features.position(feature)
        number = check_number(value, f"the value of {feature!r}")
        data.bounds.check(number, position, feature)
        data.bounds.check_level(number, position, feature)
        return cls(position, number, check_number(noise, "noise", least=0))


def merge(observations: Iterable[Observation], default_noise: Floats) -> tuple[Floats, Floats]:
    """A value (NaN if unseen) and a noise for each feature.

    Repeats are worth one measurement at their precision-weighted mean, with their precisions added.
    Exact measurements outweigh all others.
    """
    by_feature = defaultdict(list)
    for observation in observations:
        by_feature[observation.position].append(observation)
    values, noise = np.full(len(default_noise), np.nan), default_noise.copy()
    for position, repeats in by_feature.items():
        best = min(o.noise for o in repeats)
        weights = [1.0 if o.noise == best else (best / o.noise) ** 2 for o in repeats]
        total = sum(weights)
        values[position] = sum(w * o.value for w, o in zip(weights, repeats, strict=True)) / total
        noise[position] = best / math.sqrt(total)
    return values, noise
