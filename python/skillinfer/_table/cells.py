"""What the text of one cell means: a number, nothing, or a word."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

MISSING = frozenset(
    {"", "-", "--", "---", "–", "—", "−", ".", "?", "na", "n/a", "n.a.", "#n/a", "<na>"}
    | {"nan", "null", "none"}
)
TRUTH = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
INFINITE_WORDS = ("inf", "infinity")

_INVISIBLE = " \t\r\n\xa0\u2009\u202f\u3000\u200b\u200e\u200f\ufeff"
_GROUPING = " \xa0\u2009\u202f'’"
# A score with what leaderboards put around it: bold, currency, percent, an error, a footnote mark.
_DECORATED = re.compile(
    rf"""'?[*_]*\s*(?P<sign>[-+−–]?)(?:[$€£¥]\s*)?(?P<late_sign>[-−]?)
    (?P<digits>[.,]?[0-9](?:[0-9.,]|[{_GROUPING}](?=[0-9]{{3}}))*)(?P<exponent>[eE][-+]?[0-9]+)?
    \s*[%$€£¥]?[*_]*(?:\s*(?:±|\+/?-)\s*[0-9.,]+\s*%?)?\s*[*_†‡]*""",
    re.VERBOSE,
)
_SPELLINGS = {
    mark: re.compile(
        rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{other}{_GROUPING}][0-9]{{3}})+)(?:[{mark}][0-9]*)?"
    )
    for mark, other in (".,", ",.")
}
_UNGROUP = {mark: str.maketrans(mark, ".", other + _GROUPING) for mark, other in (".,", ",.")}
# Meant as a score, but with no single value: "<0.1", "~70", "(5)", "71.5 (0.3)", "71.5/68.2".
_INEXACT = re.compile(
    r"[<>≤≥~≈(]=?\s*[-−]?[0-9.,]+\s*%?\)?|-?[0-9.,]+%?\s*[(\[].*|[0-9]+[.,][0-9]+\s*/\s*[0-9.,]+"
)
# Not NFKC, which would read the footnote in "71.5²" as a digit.
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．％－", "0123456789.%-")
_LINK_OR_DATE = re.compile(r"https?://|\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{2,4}")
_INFINITE = re.compile(r"([-+−]?)(?:inf|infinity|∞)", re.IGNORECASE)


def tidy(text: str) -> str:
    """Text without the spaces around it, and with accents in one Unicode form."""
    if text.isascii():
        return text.strip()
    return unicodedata.normalize("NFC", text.strip(_INVISIBLE).replace("\xa0", " "))


def as_text(cell: object) -> str:
    """A cell of any type as a person would type it; an empty one is ''."""
    if isinstance(cell, str):
        return tidy(cell)
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell)


def as_texts(cells: Iterable[object]) -> list[str]:
    """`as_text` of each, without a call for the usual cell."""
    return [c.strip() if type(c) is str and c.isascii() else as_text(c) for c in cells]


def to_number(text: str, decimal: str) -> float | None:
    """The number that `text` spells with this decimal mark, or None."""
    if text.isdigit() and text.isascii():  # as ids are
        return float(text)
    match = _DECORATED.fullmatch(text if text.isascii() else text.translate(_FULL_WIDTH))
    if match is None:
        infinite = _INFINITE.fullmatch(text)
        return float(infinite[1].replace("−", "-") + "inf") if infinite else None
    if not _SPELLINGS[decimal].fullmatch(match["digits"]):
        return None
    size = float(match["digits"].translate(_UNGROUP[decimal]) + (match["exponent"] or ""))
    return -size if match["late_sign"] or match["sign"] not in ("", "+") else size


def is_number(text: str) -> bool:
    """Whether `text` is a number with either decimal mark."""
    return to_number(text, ".") is not None or to_number(text, ",") is not None


def is_meant_as_number(text: str) -> bool:
    """Whether `text` is a number, or an attempt at one that must not pass for a word."""
    if text[:1].isalpha():  # a quick way past the labels of a large table
        return text.lower() in INFINITE_WORDS
    return is_number(text) or _INEXACT.fullmatch(text) is not None


def is_link_or_date(text: str) -> bool:
    return _LINK_OR_DATE.match(text) is not None


def decimal_shown(texts: Iterable[str]) -> str | None:
    """The decimal mark of most numbers that can be read one way only, unlike `1,234`."""
    lead = 0
    for text in texts:
        if "." in text or "," in text:
            lead += (to_number(text, ".") is not None) - (to_number(text, ",") is not None)
            if abs(lead) > 100:
                break
    return None if lead == 0 else "." if lead > 0 else ","
