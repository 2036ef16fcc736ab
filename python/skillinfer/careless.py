"""Respondents who answered at random, or with one answer throughout. See docs/trust.md."""

from __future__ import annotations

from typing import Any

import pandas as pd

from skillinfer._fits import Fits
from skillinfer._support.arrays import Floats

__all__: list[str] = []


def screen(fits: Fits, observed: Floats | None, entities: pd.Index[Any]) -> pd.DataFrame:
    raise NotImplementedError
