"""Measurements of one entity, and how repeats combine."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from skillinfer._arrays import Floats


class Observation(NamedTuple):
    position: int
    value: float
    noise: float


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
