"""How much a score moves from fold to fold, or from seed to seed."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from skillinfer._present.blocks import Block, Displayed
from skillinfer._present.rounding import rounded
from skillinfer._support.arrays import Floats, as_floats
from skillinfer._support.checks import check_number

__all__ = ["Spread", "spread"]


@dataclass(frozen=True, repr=False)
class Spread(Displayed):
    """A set of scores in summary. It prints only the digits that its std supports.

    Attributes:
        mean: The mean of the scores.
        std: Their standard deviation.
        min: The smallest score.
        max: The largest score.
        standard_error: The standard error of the mean, were the scores independent.
        n: How many scores are not NaN.
    """

    mean: float
    std: float
    min: float
    max: float
    standard_error: float
    n: int

    @property
    def range(self) -> float:
        """The largest score less the smallest."""
        return self.max - self.min

    def blocks(self) -> list[Block]:
        """What is printed: mean ± std."""
        if self.n < 2 or not math.isfinite(self.std):
            return [rounded(self.mean)]
        std = self.std if self.std > 1e-12 * abs(self.mean) else 0.0
        return [f"{rounded(self.mean, std)} ± {rounded(std, std)}"]


def as_scores(scores: ArrayLike, name: str) -> Floats:
    """One number per fold, split or seed."""
    values = as_floats(scores, name)
    if values.ndim != 1:
        raise ValueError(f"{name} must be a flat list of numbers, not of shape {values.shape}")
    return values


def spread(scores: ArrayLike, ddof: int = 0) -> Spread:
    """Summarise scores, leaving out NaN.

    `ddof` applies to `.std`. The standard error is always s / √n with the sample std s, and
    takes the scores as independent, which folds are not: use `compare_scores` for a verdict.

    >>> spread([18.888, 19.728, 14.886, 18.159, 15.971])
    17.5 ± 1.8
    """
    check_number(ddof, "ddof", least=0)
    values = as_scores(scores, "scores")
    if not values.size:
        raise ValueError("scores is empty")
    values = values[~np.isnan(values)]
    n = len(values)
    if n == 0:
        return Spread(math.nan, math.nan, math.nan, math.nan, math.nan, 0)
    with np.errstate(invalid="ignore"):
        # Shifting by the first score makes the std of equal scores exactly 0.
        squares = n * float(np.var(values - values[0]))
        mean = float(values.mean())
    return Spread(
        mean=mean,
        std=math.sqrt(squares / (n - ddof)) if n > ddof else math.nan,
        min=float(values.min()),
        max=float(values.max()),
        standard_error=math.sqrt(squares / (n - 1) / n) if n > 1 else math.nan,
        n=n,
    )
