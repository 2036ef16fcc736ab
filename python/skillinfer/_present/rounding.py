"""Numbers with no more digits than their noise supports."""

from __future__ import annotations

import math
from collections.abc import Iterable

from skillinfer._present.columns import number_format, number_text, telling_text

#: A row shares its column's last digit if its noise is so many of those, or more. Rounding then
#: moves an interval's end by at most a tenth of the half-width.
_FEWEST_STEPS = 5
#: A row whose noise is so much coarser than the median one is in other units.
_COARSER = 100
#: The columns of predictions that `percentile_text` takes.
PERCENTILES = ["percentile", "percentile_lower", "percentile_upper"]


def rounded(value: float, noise: float = 0.0, *, sign: bool = False) -> str:
    """`value` down to the second digit of `noise`; four digits where there is no noise."""
    if not math.isfinite(value):
        return "n/a" if math.isnan(value) else f"{value}"
    plus = "+" if sign else ""
    if not math.isfinite(noise) or noise <= 1e-12 * abs(value):
        return f"{value:{plus}.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:{plus}.4g}"
    decimals = _decimals(noise)
    value = round(value, decimals) + 0.0
    if abs(decimals) > 8 and value:
        digits = max(0, math.floor(math.log10(abs(value))) + decimals)
        return f"{value:{plus}.{digits}e}"
    return f"{value:{plus},.{max(decimals, 0)}f}"


def _decimals(noise: float) -> int:
    # The exponent is read after rounding, so that 0.996 counts as 1.0 and not as 1.00.
    return 1 - int(f"{noise:.1e}".partition("e")[2])


def aligned(values: Iterable[float]) -> list[str]:
    """A column of numbers in one format."""
    column = list(values)
    form = number_format(column)
    return [number_text(value, form) for value in column]


def shared_noise(noises: Iterable[float]) -> list[float]:
    """What to round each row of a column by: the median noise, but for a row in other units."""
    column = list(noises)
    known = sorted(noise for noise in column if 0 < noise < math.inf)
    if not known:
        return column
    middle = known[(len(known) - 1) // 2]
    least, most = _FEWEST_STEPS * 10.0 ** -_decimals(middle), middle * _COARSER
    if least <= known[0] and known[-1] <= most:
        return [middle] * len(column)
    return [middle if least <= noise <= most else noise for noise in column]


def interval_columns(
    values: Iterable[float], lower: Iterable[float], upper: Iterable[float], *, sign: bool = False
) -> tuple[list[str], list[str]]:
    """A column of estimates and one of their intervals, rounded to what those support."""
    column, ends = list(values), list(zip(lower, upper, strict=True))
    noises = shared_noise((high - low) / 2 for low, high in ends)
    spans = [
        "n/a"
        if math.isnan(low)
        else f"{rounded(low, noise, sign=sign)} to {rounded(high, noise, sign=sign)}"
        for (low, high), noise in zip(ends, noises, strict=True)
    ]
    if all(span == "n/a" for span in spans):
        form = number_format(column)
        return [telling_text(value, form) for value in column], spans
    return [rounded(*pair, sign=sign) for pair in zip(column, noises, strict=True)], spans


def with_interval(value: float, lower: float, upper: float, level: float) -> str:
    """Such as "14.2 (95% interval 12.1 to 16.3)"."""
    if math.isnan(upper - lower):
        return f"{rounded(value)} (no interval)"
    value_text, low, high = (rounded(x, (upper - lower) / 2) for x in (value, lower, upper))
    return f"{value_text} ({100 * level:g}% interval {low} to {high})"


def percentile_text(percentile: float, lower: float, upper: float) -> str:
    """Such as "36 (3 to 91)"."""
    if math.isnan(percentile):
        return "n/a"
    return f"{percentile:.0f}" + (f" ({lower:.0f} to {upper:.0f})" if lower < upper else "")


def chance(share: float) -> str:
    """A probability from a model or a simulation, whose extremes are no certainties."""
    if math.isnan(share):
        return "n/a"
    return "under 1%" if share < 0.01 else "over 99%" if share > 0.99 else f"{share:.0%}"


def percents(shares: Iterable[float]) -> list[str]:
    """A column of shares as whole percentages, with no 0% or 100% that is not true."""
    return [f"{share:z.0%}" if share <= 0 or share >= 1 else chance(share) for share in shares]


def percent(share: float) -> str:
    """Rounded, but never to a 0% or a 100% that is not true."""
    if math.isnan(share):
        return "n/a"
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "under 0.1%" if share < 0.5 else "over 99.9%"
    return f"{share:.1%}" if 0 < share < 0.1 or 0.99 < share < 1 else f"{share:.0%}"
