"""A profile's cached answer, and the small steps from it to a result."""

from __future__ import annotations

import math
from functools import cache
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from skillinfer.compat._model import Floats

_NORMAL = NormalDist()


class Posterior:
    """What is known until the next observation."""

    __slots__ = ("covariance", "is_checked", "mean", "noise", "prediction")

    def __init__(self, prediction: Any, noise: float) -> None:
        self.prediction, self.noise, self.is_checked = prediction, noise, False
        self.mean: Floats = prediction.mean[0]
        self.covariance: Floats | None = None


@cache
def index_of(*names: str) -> pd.Index[str]:
    return pd.Index(names)


def z_of(level: float) -> float:
    if not 0 <= level <= 1:
        raise ValueError(f"level must be between 0 and 1, not {level!r}")
    return np.float64(-_NORMAL.inv_cdf((1 - level) / 2) if level < 1 else math.inf)


def clipped(value: float) -> float:
    return 0.0 if value < 0 else 1.0 if value > 1 else value


def descending(values: Floats) -> list[int]:
    order: list[int] = np.argsort(values, kind="stable")[::-1].tolist()
    return order
