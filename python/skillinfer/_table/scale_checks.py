"""Signs in the answers that an instrument has a scale's items wrong."""

from __future__ import annotations

import math

import numpy as np

from skillinfer._present.messages import Option
from skillinfer._present.words import listed
from skillinfer._support.arrays import Floats, Ints
from skillinfer._support.errors import warn
from skillinfer._table.dataset import Dataset

_RANGE_RATIO = 3
_FEWEST_LEVELS, _FEWEST_CELLS = 4, 10
#: An end is off the scale if it falls this far back: in standard errors, and in the rest's spread.
_SURE, _FAR = 4.0, 0.3


def check_scale(data: Dataset, items: Ints, keys: Floats, scale: str) -> None:
    """Warn of wrong keys, of unlike ranges, and of an end that is no answer."""
    cells = data.values[:, items]
    known = ~np.isnan(cells)
    own = np.where(known, (cells - data.columns.mean[items]) * keys, 0.0)
    # A sum, in which a hole counts as the item's mean. The reported item-rest correlation averages
    # the answered items instead, which here would give most weight to the least known rests.
    rest = np.where(known, own.sum(axis=1, keepdims=True) - own, 0.0)
    # r < −2 / √n, over the n who answered the item.
    spreads = np.sqrt((own**2).sum(axis=0) * (rest**2).sum(axis=0))
    is_against = (own * rest).sum(axis=0) * np.sqrt(known.sum(axis=0)) < -2 * spreads
    if is_against.any():
        warn(
            f"As keyed, the answers to {listed(data.features.at(items[is_against]))} run against "
            f"the rest of {scale!r}. Check which items are reversed, and whether the table holds "
            "them reversed already."
        )
    else:
        _warn_of_stray_end(cells, rest * keys, scale)
    _warn_of_unlike_ranges(data, items, scale)


def _warn_of_stray_end(cells: Floats, rest: Floats, scale: str) -> None:
    """Those who choose the last level should lie beyond those who choose the one before it."""
    levels = np.unique(cells[~np.isnan(cells)])
    if not _FEWEST_LEVELS <= len(levels) <= _FEWEST_LEVELS * 3:
        return
    for end, inner, sign in ((levels[0], levels[1], -1), (levels[-1], levels[-2], 1)):
        outer, beside = rest[cells == end], rest[cells == inner]
        if min(len(outer), len(beside)) < _FEWEST_CELLS:
            continue
        back = sign * (beside.mean() - outer.mean())
        noise = math.sqrt(outer.var() / len(outer) + beside.var() / len(beside))
        if back > max(_SURE * noise, _FAR * rest[~np.isnan(cells)].std()):
            warn(
                f"In {scale!r}, those who answer {end:g} are less extreme on the other items than "
                f"those who answer {inner:g}. If {end:g} stands for no answer, list it in the "
                "instrument's column 'missing' beside its label, or give it to ",
                Option("na_values", None),
                ": as it is, it counts as an answer.",
            )


def _warn_of_unlike_ranges(data: Dataset, items: Ints, scale: str) -> None:
    declared = (data.bounds.upper - data.bounds.lower)[items]
    seen = (data.columns.max - data.columns.min)[items]
    ranges = np.where(np.isfinite(declared), declared, seen)
    items, ranges = items[ranges > 0], ranges[ranges > 0]
    if len(items) and ranges.max() > _RANGE_RATIO * ranges.min():
        wide, narrow = data.features.at(items[[ranges.argmax(), ranges.argmin()]])
        warn(
            f"In {scale!r}, {wide!r} spans {ranges.max():g} and {narrow!r} only {ranges.min():g}, "
            "so the wider items rule the score."
        )
