"""The apostrophe that keeps a spreadsheet from running a CSV's text as a formula."""

from __future__ import annotations

import re
from functools import cache

__all__: list[str] = []


_SIGNS = "=+-@＝＋－＠"
# What a spreadsheet may pass over on its way to the sign.
_PADDING = "'\" \t\r\n\xa0\u2009\u202f\u3000\u200b\u200e\u200f\ufeff"
# A spreadsheet that expects another separator heeds no quote in mid-line, and cuts at these.
_BREAKS = ",;\t\r\n"
_ANY_SIGN = re.compile(f"[{re.escape(_SIGNS)}]")


def guard_formula(text: str, sep: str) -> str:
    """Put an apostrophe before each formula with which a cell, or a piece of it, could begin."""
    if not _ANY_SIGN.search(text):
        return text
    pieces = _breaks(sep).split(text)
    pieces[::2] = [f"'{piece}" if _is_formula(piece) else piece for piece in pieces[::2]]
    return "".join(pieces)


def unguard_formula(text: str, sep: str) -> str:
    """Undo `guard_formula`."""
    if "'" not in text:
        return text
    pieces = _breaks(sep).split(text)
    pieces[::2] = [p.removeprefix("'") if _is_formula(p) else p for p in pieces[::2]]
    return "".join(pieces)


def _is_formula(piece: str) -> bool:
    return piece.lstrip(_PADDING).startswith(tuple(_SIGNS))


@cache
def _breaks(sep: str) -> re.Pattern[str]:
    return re.compile(f"([{_BREAKS.replace(sep, '')}])")
