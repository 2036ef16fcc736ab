"""A label or a number as a person types it, read by the same rules as a file's cells."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable

from skillinfer._present.words import unknown_label
from skillinfer.io.cells import tidy, to_number

__all__ = ["find_label", "parse_number"]


def find_label(text: str, labels: Iterable[Hashable], *, kind: str = "feature") -> Hashable:
    """The label that is typed as `text`, though it may be a number or a tuple.

    >>> find_label(" 7 ", [6, 7])
    7
    """
    by_text = {str(label): label for label in labels}
    for spelling in (text, tidy(text)):
        if spelling in by_text:
            return by_text[spelling]
    raise unknown_label(kind, text, by_text)


def parse_number(text: str, *, name: str = "the value") -> float:
    """A finite number, also as a table would show it.

    >>> parse_number("71.5%")
    71.5
    """
    # A comma could be a decimal mark or group thousands.
    number = None if "," in text else to_number(text.strip(), ".")
    if number is None or not math.isfinite(number):
        raise ValueError(f"{name} must be a number such as 71.5, not {text!r}")
    return number
