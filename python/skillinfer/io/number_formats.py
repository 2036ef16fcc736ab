"""Whether a spreadsheet's number format shows a value as a hundred times what it stores."""

from __future__ import annotations

import operator
import re
from functools import lru_cache

__all__: list[str] = []


# Quoted and escaped parts scale nothing, nor do colours, currencies and padding, as in `0.0_%`.
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[(?![<>=])[^\]]*\]')
_CONDITION = re.compile(r"\[(<[=>]?|>=?|=)\s*(-?[0-9]*\.?[0-9]+)\]")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "<>": operator.ne,
    "=": operator.eq,
    ">=": operator.ge,
    ">": operator.gt,
}


def is_percent(style: str, value: float) -> bool:
    """By the first section whose condition holds, as in `[<=1]0.0%;0.0`, or else by the last."""
    sections = _sections(style)
    for has_percent, comparison, bound in sections:
        if _COMPARISONS[comparison](value, bound):
            return has_percent
    return sections[-1][0]


@lru_cache(256)
def _sections(style: str) -> list[tuple[bool, str, float]]:
    """Unless they say otherwise, they are for positive numbers, negative ones, zero and text."""
    parts = [part for part in _LITERAL.sub("", style).split(";")[:3] if "@" not in part] or [""]
    sections = []
    for part, usual in zip(parts, "><=", strict=False):
        own = _CONDITION.search(part)
        sections.append(("%" in part, own[1] if own else usual, float(own[2]) if own else 0.0))
    return sections
