"""Numbers with no more digits than their noise supports."""

from __future__ import annotations

import math


def rounded(value: float, noise: float = 0.0, *, sign: bool = False) -> str:
    """`value` down to the second digit of `noise`; four digits where there is no noise."""
    if not math.isfinite(value):
        return "n/a" if math.isnan(value) else f"{value}"
    plus = "+" if sign else ""
    if not math.isfinite(noise) or noise <= 1e-12 * abs(value):
        return f"{value:{plus}.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:{plus}.4g}"
    # The exponent is read after rounding, so that 0.996 counts as 1.0 and not as 1.00.
    decimals = 1 - int(f"{noise:.1e}".partition("e")[2])
    value = round(value, decimals) + 0.0
    if abs(decimals) > 8 and value:
        digits = max(0, math.floor(math.log10(abs(value))) + decimals)
        return f"{value:{plus}.{digits}e}"
    return f"{value:{plus},.{max(decimals, 0)}f}"


def with_interval(value: float, lower: float, upper: float, level: float) -> str:
    """Such as "14.2 (95% interval 12.1 to 16.3)"."""
    if math.isnan(upper - lower):
        return f"{rounded(value)} (no interval)"
    value_text, low, high = (rounded(x, (upper - lower) / 2) for x in (value, lower, upper))
    return f"{value_text} ({100 * level:g}% interval {low} to {high})"


def percent(share: float) -> str:
    """Rounded, but never to a 0% or a 100% that is not true."""
    if math.isnan(share):
        return "n/a"
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "under 0.1%" if share < 0.5 else "over 99.9%"
    return f"{share:.1%}" if 0 < share < 0.1 or 0.99 < share < 1 else f"{share:.0%}"
