"""Whether JSON's objects by label are `{entity: {feature: value}}`, or the other way round."""

from __future__ import annotations

import re
from typing import Any

from skillinfer._present.messages import Message, Option
from skillinfer._present.words import listed
from skillinfer._table.cells import MISSING
from skillinfer.io.spellings import holds_score

__all__: list[str] = []


Objects = dict[str, dict[str, Any]]

#: As a `sheet`, in pandas' words: the outer keys are the rows, or the columns.
ORIENTS = ("index", "columns")
_YEAR = re.compile(r"(?:19|20)[0-9]{2}")


def by_entity(outer: Objects, orient: str | None) -> tuple[Objects, list[str]]:
    """Each entity's record, and a note if there is little to show which keys are the entities.

    Scores cannot: `to_json()` of a frame is, to the byte, `to_json(orient="index")` of its
    transpose.
    """
    inner: Objects = {}
    for label, line in outer.items():
        for key, value in line.items():
            inner.setdefault(key, {})[label] = value
    if orient is not None:
        return outer if orient == "index" else inner, []

    # A column holds text or numbers, while a row may hold both; and it is rows that are numbered.
    in_inner, in_outer = (
        max((_text_sign(line, len(others)) for line in lines.values()), default=0)
        for lines, others in ((inner, outer), (outer, inner))
    )
    is_nested = any(isinstance(cell, dict) for line in outer.values() for cell in line.values())
    if is_nested or in_inner > in_outer:
        return outer, []
    if in_outer > in_inner:
        return inner, []
    are_inner, are_outer = (all(map(str.isdecimal, keys)) for keys in (inner, outer))
    is_turned = are_inner and not are_outer
    rows = inner if is_turned else outer
    if are_inner != are_outer and not all(map(_YEAR.fullmatch, rows)):
        return rows, []
    note = Message(
        f"Took the {'inner' if is_turned else 'outer'} keys ({listed(rows, 3)}) for the entities; "
        f"if they are the features{'' if is_turned else ', as pandas writes by default'}, pass ",
        Option("sheet", repr("index" if is_turned else "columns")),
        ".",
    )
    return rows, [note]


def _text_sign(line: dict[str, Any], length: int) -> int:
    """How much a line looks like a column of text: 2 for different words, 1 for any other text."""
    cells = [cell for cell in line.values() if cell is not None]
    if 2 * len(cells) <= length or not all(isinstance(cell, str) for cell in cells):
        return 0
    texts = {cell for cell in cells if cell.casefold() not in MISSING}
    if len(texts) > 1 and not any(map(holds_score, texts)):
        return 2
    return int(bool(texts) and len(cells) == length)
