"""A label or a number as a person types it, read by the same rules as a file's cells."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping

from skillinfer._present.words import listed, unknown_label
from skillinfer._table.cells import tidy, to_number

__all__ = ["find_label", "find_labels", "parse_number"]


def find_label(text: str, labels: Iterable[Hashable], *, kind: str = "feature") -> Hashable:
    """Find the label that a person means by `text`, though the label may be a number or a tuple.

    An unknown text raises a KeyError that calls it a `kind` and names the nearest labels.

    Examples:
        >>> find_label(" 7 ", [6, 7])
        7
    """
    return find_labels([text], labels, kind=kind)[0]


def find_labels(
    texts: Iterable[str], labels: Iterable[Hashable], *, kind: str = "feature"
) -> list[Hashable]:
    """Do what `find_label` does for each of the texts, in one pass over the labels."""
    by_text, found = {str(label): label for label in labels}, []
    for text in texts:
        if (spelling := text if text in by_text else tidy(text)) not in by_text:
            raise unknown_label(kind, text, by_text)
        found.append(by_text[spelling])
    return found


def parse_number(
    text: str, *, name: str = "the value", labels: Mapping[float, str] | None = None
) -> float:
    """Read a finite number as a person types it, by the rules for a table's cells.

    Args:
        text: The number. A comma is refused, since it could mark decimals or thousands.
        name: What a ValueError calls the value.
        labels: The words for each of an item's answers, which may be typed in place of its number.

    Examples:
        >>> parse_number("71.5%"), parse_number("often", labels={1: "Never", 2: "Often"})
        (71.5, 2)
    """
    # A comma could be a decimal mark or group thousands.
    number = None if "," in text else to_number(text.strip(), ".")
    if number is None and labels:
        named = [n for n, words in labels.items() if words.casefold() == tidy(text).casefold()]
        if len(named) != 1:
            choices = listed(labels.values(), 11)
            raise ValueError(f"{name} must be a number or one of {choices}, not {text!r}")
        return named[0]
    if number is None or not math.isfinite(number):
        raise ValueError(f"{name} must be a number such as 71.5, not {text!r}")
    return number
