"""Whether JSON's objects by label are `{entity: {feature: value}}`, or the other way round."""

from __future__ import annotations

from typing import Any

from skillinfer._present.messages import Message, Option
from skillinfer._present.words import listed
from skillinfer._table.cells import MISSING
from skillinfer.io.spellings import holds_score

__all__: list[str] = []


Objects = dict[str, dict[str, Any]]

#: As a `sheet`, in pandas' words: the outer keys are the rows, or the columns.
ORIENTS = ("index", "columns")


def by_entity(outer: Objects, orient: str | None) -> tuple[Objects, list[str]]:
    """Each entity's record, and a note unless the user or a column of text shows which they are.

    Numbers cannot: `to_json()` of a frame is, to the byte, `to_json(orient="index")` of its
    transpose.
    """
    inner: Objects = {}
    for label, line in outer.items():
        for key, value in line.items():
            inner.setdefault(key, {})[label] = value
    if orient is not None:
        return outer if orient == "index" else inner, []

    # A column holds text or numbers, while a row may hold both; and it is rows that are numbered.
    inner_texts, outer_texts = _text_columns(inner, len(outer)), _text_columns(outer, len(inner))
    if inner_texts and not outer_texts:
        return outer, []
    if any(isinstance(value, dict) for line in outer.values() for value in line.values()):
        is_turned = False
    elif outer_texts and not inner_texts:
        if any(map(_varies, outer_texts)):  # an entity may be "pending" throughout
            return inner, []
        is_turned = True
    else:
        is_turned = all(map(str.isdecimal, inner)) and not all(map(str.isdecimal, outer))
    rows = inner if is_turned else outer
    note = Message(
        f"Took the {'inner' if is_turned else 'outer'} keys ({listed(rows, 3)}) for the entities; "
        f"if they are the features{'' if is_turned else ', as pandas writes by default'}, pass ",
        Option("sheet", repr("index" if is_turned else "columns")),
        ".",
    )
    return rows, [note]


def _text_columns(lines: Objects, length: int) -> list[list[str]]:
    """The cells of the lines that hold text alone: throughout, or varied and with a few gaps."""
    found = []
    for line in lines.values():
        cells = [cell for cell in line.values() if cell is not None]
        if all(isinstance(cell, str) for cell in cells):
            texts = [cell for cell in cells if cell.casefold() not in MISSING]
            if texts and (len(cells) == length or (2 * len(cells) > length and _varies(texts))):
                found.append(texts)
    return found


def _varies(texts: list[str]) -> bool:
    return len({text for text in texts if not holds_score(text)}) > 1
