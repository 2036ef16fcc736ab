"""Student's t for a verdict. Importing SciPy's would add a tenth to `skillinfer evaluate`."""

from __future__ import annotations

import math
from functools import lru_cache
from itertools import count


def two_sided_p(t: float, freedom: float) -> float:
    """P(|T| > |t|), which is the incomplete beta function Iₓ(ν/2, 1/2) at x = ν / (ν + t²)."""
    ratio = t * t / freedom
    if not 0 < ratio < math.inf:
        return math.nan if math.isnan(ratio) else float(ratio == 0)
    a, x = freedom / 2, 1 / (1 + ratio)
    log_beta = math.lgamma(a) + math.lgamma(0.5) - math.lgamma(a + 0.5)
    front = math.exp(-a * math.log1p(ratio) - log_beta) * math.sqrt(ratio * x)
    if x < (a + 1) / (a + 2.5):
        return front / (a * _fraction(a, 0.5, x))
    return 1 - 2 * front / _fraction(0.5, a, ratio * x)


@lru_cache(64)
def critical_t(level: float, freedom: float) -> float:
    """The t with P(|T| ≤ t) = level, by bisection."""
    low, high = 0.0, 1.0
    while two_sided_p(high, freedom) > 1 - level:
        low, high = high, 2 * high
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if two_sided_p(middle, freedom) > 1 - level else (low, middle)
    return high


def _fraction(a: float, b: float, x: float) -> float:
    """1 + d₁ / (1 + d₂ / (1 + …)) of DLMF 8.17.22, by Lentz's method."""
    value, above, below = 1.0, 1.0, 0.0
    for k in count(1):
        m = k // 2
        term = x * (-(a + m) * (a + b + m) if k % 2 else m * (b - m)) / ((a + k - 1) * (a + k))
        above, below = 1 + term / above, 1 / (1 + term * below)
        value *= above * below
        if abs(above * below - 1) < 1e-15:
            break
    return value
