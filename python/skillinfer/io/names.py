"""What the name of a column or a row says about its role."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from functools import lru_cache

__all__: list[str] = []


_ENTITY = (
    "(?:model|llm|system|agent|entity|person|respondent|participant|subject|student|user"
    "|candidate|employee|patient|player|occupation)"
)
_LABEL = re.compile(
    rf"{_ENTITY}(?: ?(?:id|name|no|nr|number|code))?|name|(?:.* )?(?:id|uuid|uid|sid|id number)"
)
_ROW_NUMBER = re.compile(r"|no|nr|row|row (?:no|number)|index|idx|unnamed \d+")
_RANK = re.compile(r"(?:.* )?rank(?:ing)?|position|pos|place")
_SUMMARY_WORDS = ("average", "avg", "mean", "median", "total", "sum", "overall", "subtotal")
_SUMMARY_WORD = f"(?:{'|'.join(_SUMMARY_WORDS)})s?"
_SUMMARY = re.compile(
    rf"(?:(?:grand|global|weighted|macro|micro|row|column|course|class) )?{_SUMMARY_WORD}"
    rf"(?: (?:{_SUMMARY_WORD}|scores?|acc|accuracy|results?|points))?"
    r"|.*(?:subtotal|final grade) (?:numerator|denominator)"
)
_SPREAD = re.compile(
    r"std|sd|st ?dev|std dev|standard deviation|variance|min(?:imum)?|max(?:imum)?|count"
)
_EXTREME = re.compile(r"(?:high(?:est)?|low(?:est)?|minimum|maximum)(?: (?:score|mark|grade))?")
_SUMMARY_HINTS = (*_SUMMARY_WORDS, "score", "grade", "points", "composite")
_MAXIMUM = re.compile(
    r"(?:.* )?(?:(?:points|marks) (?:possible|available)|out of"
    r"|(?:max|maximum|full|possible) (?:possible )?(?:points|pts|marks?|scores?|grade))|maximum"
    r"|(?:total |max )?possible|perfect (?:score|mark)s?"
)
_POINTS = re.compile(r"max|points|pts|marks")
_MAXIMUM_HINTS = ("max", "full", "possible", "available", "of")
_ABOUT_COLUMNS = re.compile(r"weight(?:s|ing)?|(?:due )?date|due|category|type|units?|topic")
_VALUE = re.compile(
    r"(?:.* )?(?:value|score|acc|accuracy|result|rating|answer|response|mark|grade)"
)
_REMARKS = re.compile(
    r"(?:notes?|comments?|feedback)(?: .*)?|.* (?:text|comments?|feedback)"
    r"|section|institution|department"
)
_NAME_PART = re.compile(r"(?:first|last|given|family|sur|fore|vor|nach) ?name|prénom|nom")
# Units, settings and a tool's own key, as in `Quiz (Real)`, `Quiz <MaxPoints:5>` and `Quiz |2071`.
_ASIDES = re.compile(r"\(.{0,300}\)|\[.{0,300}\]|<.{0,300}>| \|\d+$")
_WIDE_BRACKETS = str.maketrans("（）［］", "()[]")
_TIME = re.compile(r"(?:.* )?(?:date|timestamp|month|day|released?)(?: .*)?")
# Without spaces, each with how much it says that a tool wrote the file.
_OF_A_TOOL = {
    re.compile(r"lastdownloaded.*|redcap.*|submissionid"): 2,
    re.compile(
        r"(?:start|end|recorded|submit|submission|completion|lastmodified)(?:date|time)"
        r"|(?:date|time)stamp|started(?:on|at)|responseid|respondentid|collectorid|ipaddress"
        r"|progress|duration|timetaken|timespent|elapsedtime|finished|lastpage"
    ): 1,
    re.compile(
        r"status|seed|runtime|attempt|(?:location)?(?:latitude|longitude)|externalreference"
        r"|(?:recipient)?(?:(?:first|last)name|email(?:address)?)|customdata\d*|interviewtime"
        r"|qrecaptchascore|.*(?:firstclick|lastclick|pagesubmit|clickcount)|grouptime\d+"
        r"|(?:view|submission)count|locationaccuracy|externaldatareference"
    ): 0,
}
_TOOL_HINTS = (
    *("date", "time", "started", "respon", "collector", "address", "progress", "duration"),
    *("finished", "page", "status", "seed", "attempt", "itude", "reference", "name", "mail"),
    *("custom", "captcha", "click", "downloaded", "redcap", "submission", "count", "location"),
)
_TOOLS_COUNT = re.compile(r".*count|last ?page|attempt")


@lru_cache(maxsize=16)  # one name meets several rules in a row
def words_of(name: str) -> str:
    """Lower-case words, without units in brackets, punctuation or emoji."""
    name = name if name.isascii() else name.translate(_WIDE_BRACKETS)
    return split_words(_ASIDES.sub(" ", name))


def split_words(name: str) -> str:
    """As `plain_words`, and `ResponseId` is two words."""
    return plain_words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))


def plain_words(name: str) -> str:
    """In lower case, with single spaces in place of all punctuation."""
    return " ".join(re.findall(r"[^\W_]+", name.casefold()))


def names_entities(name: str) -> bool:
    """Whether a column called this holds labels: `Model`, `person`, `ResponseId`."""
    return _LABEL.fullmatch(words_of(name)) is not None


def mentions_entities(name: str) -> bool:
    """Whether this is `model_id` or `student`, as against `Element ID`."""
    return re.search(_ENTITY, name.casefold()) is not None


def names_row_numbers(name: str) -> bool:
    """Whether a column called this may count the rows: `#`, `No.`, `Unnamed: 0`."""
    words = words_of(name)
    return _ROW_NUMBER.fullmatch(words) is not None and (words != "" or name in ("#", "№"))


def names_rank(name: str) -> bool:
    """Whether a column called this may hold ranks: `Rank (UB)`, `arena_rank`."""
    return _RANK.fullmatch(words_of(name)) is not None


def mentions_rank(name: str) -> bool:
    """Whether this is `rank_stylectrl`, but also `Rank-1 accuracy`."""
    return "rank" in name.casefold() and not {"rank", "ranking"}.isdisjoint(words_of(name).split())


def names_remarks(name: str) -> bool:
    """Whether an empty column called this was meant for text: `Notes`, `Q5_TEXT`, `SIS ID`."""
    return names_entities(name) or _REMARKS.fullmatch(words_of(name)) is not None


def names_part_of_a_name(name: str) -> bool:
    """Whether this is `First name` or `Surname`, which people share."""
    return _NAME_PART.fullmatch(words_of(name)) is not None


def names_value(name: str) -> bool:
    """Whether a long table's column called this holds the scores: `score`, `Data Value`."""
    return _VALUE.fullmatch(words_of(name)) is not None


def names_time(name: str) -> bool:
    """Whether a column called this holds dates: `Release date`, `Timestamp`."""
    return _TIME.fullmatch(words_of(name)) is not None


def names_maximum(name: str) -> bool:
    """Whether this is `Points Possible` or `Quiz 1 - Max Points`."""
    return _MAXIMUM.fullmatch(words_of(name)) is not None


def may_name_maximum(name: str) -> bool:
    """Whether this is `Points` or `Max`, which may also be an entity."""
    return _POINTS.fullmatch(words_of(name)) is not None


def maxima_among(names: Collection[str]) -> list[str]:
    """Those for which `names_maximum` holds."""
    return list(filter(names_maximum, _containing(names, _MAXIMUM_HINTS)))


def _containing(names: Collection[str], hints: Iterable[str]) -> list[str]:
    """A quick way past the names of a wide table."""
    text = "\n".join(names).casefold()
    present = [hint for hint in hints if hint in text]
    return [n for n in names if any(map(n.casefold().__contains__, present))] if present else []


def describes_columns(name: str) -> bool:
    """Whether a row called this may stand beside a row of maxima: `Weight`, `Due date`."""
    return _ABOUT_COLUMNS.fullmatch(words_of(name)) is not None


def signs_of_a_tool(names: Collection[str]) -> dict[str, int]:
    """The names that survey tools give to their own records. Two points make an export."""
    signs = {}
    for name in _containing(names, _TOOL_HINTS):
        joined = words_of(name).replace(" ", "")
        for pattern, points in _OF_A_TOOL.items():
            if pattern.fullmatch(joined):
                signs[name] = points + name.casefold().endswith("(in seconds)")
    return signs


def names_a_count(name: str) -> bool:
    """Whether such a record holds small whole numbers that are no ratings: `Last page`."""
    return _TOOLS_COUNT.fullmatch(words_of(name)) is not None


def names_summary(name: str) -> bool:
    """Whether this is `Average ⬆️` or `Overall Acc`, as against `Total Cost`."""
    # The first test is a quick way past the labels of a large table.
    return hints_at_summary(name) and _SUMMARY.fullmatch(words_of(name)) is not None


def summaries_among(names: Collection[str]) -> list[str]:
    """Those for which `names_summary` holds."""
    return list(filter(names_summary, names)) if hints_at_summary("\n".join(names)) else []


def names_spread(name: str) -> bool:
    """Whether a row called this may stand beside a row of means: `Std`, `Max`."""
    return _SPREAD.fullmatch(words_of(name)) is not None


def names_extreme(name: str) -> bool:
    """Whether a row called this may hold each column's greatest or least value: `Highest`."""
    return _EXTREME.fullmatch(words_of(name)) is not None


def hints_at_summary(name: str) -> bool:
    """Whether a column called this could be computed from the others."""
    return any(map(name.casefold().__contains__, _SUMMARY_HINTS))


def hints_strongly(name: str) -> bool:
    """Whether one of its words is such as `average` or `total`."""
    return hints_at_summary(name) and not set(_SUMMARY_WORDS).isdisjoint(words_of(name).split())
