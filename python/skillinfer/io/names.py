"""What the name of a column or a row says about its role."""

from __future__ import annotations

import re
from collections.abc import Collection

__all__: list[str] = []


_ENTITY = (
    "(?:model|llm|system|agent|entity|person|respondent|participant|subject|student|user"
    "|candidate|employee|patient|player|occupation)"
)
_LABEL = re.compile(rf"{_ENTITY}(?: ?(?:id|name|no|nr|number|code))?|name|(?:.* )?(?:id|uuid|uid)")
_ROW_NUMBER = re.compile(r"|no|nr|row|row (?:no|number)|index|idx|unnamed \d+")
_RANK = re.compile(r"(?:.* )?rank(?:ing)?|position|pos|place")
_SUMMARY_WORDS = ("average", "avg", "mean", "median", "total", "sum", "overall", "subtotal")
_SUMMARY_WORD = f"(?:{'|'.join(_SUMMARY_WORDS)})s?"
_SUMMARY = re.compile(
    rf"(?:(?:grand|global|weighted|macro|micro|row|column) )?{_SUMMARY_WORD}"
    rf"(?: (?:{_SUMMARY_WORD}|scores?|acc|accuracy|results?|points))?"
)
_SPREAD = re.compile(
    r"std|sd|st ?dev|std dev|standard deviation|variance|min(?:imum)?|max(?:imum)?|count"
)
_SUMMARY_HINTS = (*_SUMMARY_WORDS, "score")


def _words(name: str) -> str:
    """Lower-case words, without units in brackets, punctuation or emoji."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"\(.*\)|\[.*\]", " ", name))
    return " ".join(re.findall(r"[^\W_]+", name.casefold()))


def names_entities(name: str) -> bool:
    """Whether a column called this holds labels: `Model`, `person`, `ResponseId`."""
    return _LABEL.fullmatch(_words(name)) is not None


def names_row_numbers(name: str) -> bool:
    """Whether a column called this may count the rows: `#`, `No.`, `Unnamed: 0`."""
    words = _words(name)
    return _ROW_NUMBER.fullmatch(words) is not None and (words != "" or name in ("#", "№"))


def names_rank(name: str) -> bool:
    """Whether a column called this may hold ranks: `Rank (UB)`, `arena_rank`."""
    return _RANK.fullmatch(_words(name)) is not None


def names_summary(name: str) -> bool:
    """Whether this is `Average ⬆️` or `Overall Acc`, as against `Total Cost`."""
    # The first test is a quick way past the labels of a large table.
    return hints_at_summary(name) and _SUMMARY.fullmatch(_words(name)) is not None


def summaries_among(names: Collection[str]) -> list[str]:
    """Those for which `names_summary` holds."""
    return list(filter(names_summary, names)) if hints_at_summary("\n".join(names)) else []


def names_spread(name: str) -> bool:
    """Whether a row called this may stand beside a row of means: `Std`, `Max`."""
    return _SPREAD.fullmatch(_words(name)) is not None


def hints_at_summary(name: str) -> bool:
    """Whether a column called this could be computed from the others."""
    return any(map(name.casefold().__contains__, _SUMMARY_HINTS))
