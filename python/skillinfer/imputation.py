"""Multiple imputation."""

from __future__ import annotations

import numpy as np
import pandas as pd

from skillinfer._fits import Fits
from skillinfer.methods.gaussian_imputation import draw_table
from skillinfer.methods.probabilities import possible_levels
from skillinfer.methods.registry import MethodLike

__all__: list[str] = []


def impute(
    fits: Fits,
    m: int,
    *,
    seed: int = 0,
    method: MethodLike = "kalman",
    noise: object = None,
    progress: bool = False,
) -> list[pd.DataFrame]:
    data, rng = fits.data, np.random.default_rng(seed)
    levels = possible_levels(data)
    tables = [
        draw_table(data.values, levels, rng.exponential(size=len(data.values)), rng, 1)[0]
        for _ in range(m)
    ]
    return [pd.DataFrame(table, data.entities.index, data.features.index) for table in tables]
