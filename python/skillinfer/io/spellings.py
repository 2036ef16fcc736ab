"""Scores that come with more in their cell: an error, a maximum, or an answer's words."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from skillinfer._table.cells import is_meant_as_number, is_number
from skillinfer.io.answers import MOST_LEVELS

__all__: list[str] = []


#: Scores may have this many different words among them, such as "pending" and "failed".
MOST_STATUS_WORDS = 3

_SIZE = r"[0-9.,]*[0-9](?:[eE][-+]?[0-9]+)?"
_SCORE = rf"\$?(?P<score>[*_]*[-+−]?[€£¥]?{_SIZE} ?%?)[*_†‡]*"
_SIGNED = rf"[-+−]?{_SIZE} ?%?"
_FRACTION = r"(?P<error>[0-9]*[.,][0-9]+) ?(?P<percent>%?)"
_REMARK = rf"\([^\W\d_][^()]*\)|\[[0-9]+\]|[¹²³⁴-⁹]+|[🥇🥈🥉🏆]|[↑↓▲▼] ?(?:{_SIZE} ?%?)?"
_LEVEL = r"(?P<score>[-+]?(?:0|[1-9][0-9]{0,2}))"
_WORDS = r"(?P<words>[^\W\d_]{2}[^()]*|I [^()]+)"
# A spreadsheet turns 2.1 into the date 2-Jan.
_NO_MONTH = r"(?!(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\b)"

Form = Literal["error", "unmarked error", "aside", "out of", "answer"]

_AFTER_SCORE: list[tuple[Form, str]] = [
    (
        "error",
        rf"\$?(?:[(\[]|_\{{)? ?(?:±|\+/?-|\\pm\$?) ?(?P<error>{_SIZE}) ?(?P<percent>%?) ?[)\]}}]?",
    ),
    ("unmarked error", rf"\( ?{_FRACTION} ?\)"),
    # Between whole numbers, + may be a sum.
    ("unmarked error", rf"\+ ?{_FRACTION}"),
    # An interval has no stated level, so it gives no error. Nor does a change or a count.
    ("aside", rf"[(\[] ?{_SIGNED} ?(?:, |;|–|-|to|,(?=[-−]?[0-9]*\.)) ?{_SIGNED} ?[)\]]"),
    ("aside", rf"\(?\+{_SIZE} ?/ ?[-−]{_SIZE}\)?"),
    ("aside", rf"\((?:[-+−↑↓] ?{_SIZE} ?%?|(?:[nN] ?= ?)?[0-9]+)\)"),
    ("aside", r"(?<= )[0-9]+[- ]shot\b[^()]*|\([^()]*\bshot\b[^()]*\)"),
]
_FORMS: list[tuple[Form, str]] = [
    *((form, rf"{_SCORE} ?(?:{rest})\$?[*_†‡]*") for form, rest in _AFTER_SCORE),
    ("aside", rf"\$?\\(?:textbf|mathbf|underline)\{{{_SCORE}\}}\$?"),
    # With a whole number, `5 (always)` is an answer and `10²` a power.
    ("aside", rf"(?=[*_]*[0-9]+[.,%]){_SCORE} ?(?:{_REMARK})[*_†‡]*"),
    (
        "out of",
        r"(?P<score>-?[0-9]+(?:[.,][0-9]+)?|[-–—]*) ?(?:/|out of|of) ?"
        r"(?P<maximum>0|[1-9][0-9]{0,2}(?:[.,]5)?|1000)(?:[.,]0+|(?<=[.,]5)0)?"
        r"(?: ?(?:pts|points|marks))?",
    ),
    ("answer", rf"{_LEVEL}(?: ?[=:.)] ?| [-–—] ?|[-–—] ){_WORDS}"),
    ("answer", rf"{_LEVEL}[-–— ](?=[A-Z][a-z ]){_NO_MONTH}{_WORDS}"),
    ("answer", rf"{_LEVEL} ?[(\[]{_WORDS}[)\]]"),
    ("answer", rf"[(\[]{_LEVEL}[)\]] ?{_WORDS}"),
    ("answer", rf"{_WORDS}\({_LEVEL}\)"),
    ("answer", rf"{_WORDS}(?: [-–=])? {_LEVEL}"),
]
_ONLY_NUMBERS = re.compile(r"[-0-9.,%*$\n]*")
_WHOLE = re.compile(r"-?[0-9]+(?:\.0+)?")
_LONGEST = 120
# With more words than this, a column is text or is refused, whatever the other cells spell.
_MOST_STRAYS = 20


class Spelling(NamedTuple):
    """The parts of a cell, each as typed."""

    form: Form
    score: str
    error: str = ""
    percent: str = ""
    maximum: str = ""
    words: str = ""


def spelling_of(text: str) -> Spelling | None:
    """The parts of `50.3 (1.0)`, `2 / 5` or `4 - Agree`; None for any other text."""
    if len(text) > _LONGEST or (text[:1].isalpha() and text[-1] not in "0123456789)"):
        return None
    # Over two lines, `Agree 4` is an answer. On one, it could as well be `Section 4`.
    forms = _FORMS if re.search(r"\n| [-–=] ", text) else _FORMS[:-1]
    text = " ".join(text.split())
    for form, pattern in forms:
        if match := re.fullmatch(pattern, text):
            parts = Spelling(
                form, **{name: part.strip() for name, part in match.groupdict().items()}
            )
            is_share = form == "unmarked error" and parts.percent and "%" not in parts.score
            return parts if not is_share and (parts.maximum or is_number(parts.score)) else None
    return None


def spellings_in(cells: Sequence[object]) -> dict[int, Spelling]:
    """By position, those of a column's distinct cells whose spelling the others bear out."""
    texts = {at: cell for at, cell in enumerate(cells) if isinstance(cell, str)}
    if _ONLY_NUMBERS.fullmatch("\n".join(texts.values())):
        return {}
    found, n_strays = {}, 0
    bare = [str(cell) for cell in cells if cell is not None and not isinstance(cell, str)]
    for at, text in texts.items():
        if parts := spelling_of(text):
            found[at] = parts
        elif is_number(text):
            bare.append(text)
        elif (n_strays := n_strays + 1) > _MOST_STRAYS:
            return {}
    marks = [parts for parts in found.values() if parts.maximum]
    answers = [parts for parts in found.values() if parts.words]
    # Among plain numbers 1/2 may be a half, and a scale has no fractions between its levels.
    doubtful = {
        "out of": bool(bare) or not _share_a_maximum(marks),
        "answer": not all(map(_WHOLE.fullmatch, bare)) or not _form_a_scale(answers),
    }
    return {at: parts for at, parts in found.items() if not doubtful.get(parts.form)}


def _share_a_maximum(marks: Sequence[Spelling]) -> bool:
    """A few may exceed it, by extra credit."""
    given = [(m.score.replace(",", "."), m.maximum.replace(",", ".")) for m in marks]
    within = [float(score) <= float(top) for score, top in given if score.strip("-–—")]
    return len({top for _, top in given}) == 1 and 2 * sum(within) > len(within)


def _form_a_scale(answers: Sequence[Spelling]) -> bool:
    pairs = {(int(parts.score), parts.words.casefold()) for parts in answers}
    # A level may have been reworded, but no words stand for two.
    return len({words for _, words in pairs}) == len(pairs) and len(dict(pairs)) <= MOST_LEVELS


def holds_score(text: str) -> bool:
    """Whether a cell could be a score, and is unlikely to be a column's name or wording."""
    if is_meant_as_number(text):
        return True
    parts = None if text[:1].isalpha() else spelling_of(text)
    return parts is not None and not parts.words and any(map(str.isdigit, parts.score))
