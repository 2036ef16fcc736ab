"""The columns of a features file that describe a questionnaire's items."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable
from functools import partial
from itertools import pairwise
from typing import TypeVar

from skillinfer._present.messages import Option
from skillinfer._present.words import listed, scales_in
from skillinfer._support.errors import warn
from skillinfer._table.cells import MISSING, to_number
from skillinfer.io.answers import means_no_answer
from skillinfer.io.grid import Grid
from skillinfer.io.names import plain_words
from skillinfer.io.side_files import near_spellings

__all__: list[str] = []


_Fact = TypeVar("_Fact")

# The titles that each column may have, the first being ours.
FEATURE = ("feature", "item", "variable", "variable field name")
WORDING = (
    "wording",
    "description",
    "question",
    "question text",
    "item text",
    "text",
    "item",
    "label",
    "field label",
)
LABELS = (
    "labels",
    "answer labels",
    "value labels",
    "values",
    "choices",
    "choices calculations or slider labels",
)
_NO_ANSWER = ("missing", "missing values")
SCALE = ("scale", "subscale")
_REVERSED = ("reversed", "reverse", "reverse key", "reverse keyed", "reverse scored")
_KEY = ("key", "keying", "keyed", "reverse coded")

_NUMBER = r"[-+]?\d+(?:\.\d+)?"
_NUMBERED = re.compile(rf"({_NUMBER})\s*(?:=|:\s|,\s)\s*(\S.*)", re.DOTALL)
# Where each label has its number and an equals sign, the words may hold any separator.
_BEFORE_PAIR = re.compile(rf"(?:[;|,…\s]|\.\.+)(?:\s?(?:[;|,…]|\.\.+)|\s)?\s?(?={_NUMBER}\s*=)")
_AT_BARS = re.compile(r"\s*\|\s*")
_BETWEEN = re.compile(r"\s*[;|\n]\s*")
_RANGE = re.compile(r"(-?\d{1,4})(?:\s*(?:\.\.|to|thru|–)\s*|-| - )(-?\d{1,4})", re.IGNORECASE)
_SEPARATOR = re.compile(r"[;|=\n]")
_BACKWARD = {"-1", "−1", "-1.0", "r", "rev", "reverse", "reversed", "negative"}
_FORWARD = {"+", "+1", "f", "forward", "normal", "positive"}
_YES, _NO = {"1", "1.0", "yes", "y", "true", "x"}, {"0", "0.0", "no", "n", "false"}
_DASHES = {"-", "−", "–"}


def titled(grid: Grid, titles: Iterable[str], *, but: str | None = None) -> str | None:
    """The column with the earliest of these titles, in any case and with any punctuation."""
    names = [name for name in grid.columns if name != but]
    return next((name for title in titles for name in names if plain_words(name) == title), None)


def read_texts(grid: Grid, column: str | None, features: list[str]) -> dict[str, str]:
    texts = [] if column is None else zip(features, grid.text(column), strict=True)
    return {feature: text for feature, text in texts if text}


def read_scales(grid: Grid, features: list[str]) -> dict[str, str]:
    found = read_texts(grid, titled(grid, SCALE), features)
    # `NA` may well be negative affect.
    scales = {item: name for item, name in found.items() if name == "NA" or not _is_blank(name)}
    for first, other in near_spellings(scales_in(*scales.values())):
        warn(f"The scales {first!r} and {other!r} are read as two.")
    return scales


def read_keys(grid: Grid, features: list[str]) -> dict[str, int]:
    """From signs, or from a column that says whether an item is reversed."""
    column = titled(grid, (*_REVERSED, *_KEY))
    if column is None:
        return {}
    if titled(grid, SCALE) is None:
        if plain_words(column) != "key":
            warn(f"The column {column!r} is passed over, since there is no column 'scale'.")
        return {}
    cells = {text.casefold() for text in grid.text(column)}
    is_question = plain_words(column).startswith("reverse")
    if is_question and cells.isdisjoint({"-1", "−1", "-1.0", "+", "+1"}):
        backward, forward = _BACKWARD | _YES, _FORWARD | _NO
    else:
        backward, forward = _BACKWARD | _DASHES, _FORWARD | {"1", "1.0"}

    def key(_: str, text: str) -> int:
        if text.casefold() in backward:
            return -1
        if text.casefold() in forward or _is_blank(text):
            return 1
        raise ValueError(
            "must be yes or no under the title 'reversed', or 1 or -1 under the title 'key'"
        )

    # Without a minus or an R, a `key` may be an exam's right answers.
    is_certain = is_question or not cells.isdisjoint(_BACKWARD)
    keys = _each_cell(grid, column, features, key, is_certain=is_certain)
    return keys and dict.fromkeys(features, 1) | keys


def read_labels(
    grid: Grid,
    features: list[str],
    levels: dict[str, list[float]],
    bounds: dict[str, tuple[float, float]],
) -> dict[str, dict[float, str]]:
    """Such as `1=Never; 2=Often`. Labels give a feature the `levels` or `bounds` that it lacks."""
    column = titled(grid, LABELS)
    texts = [] if column is None else list(grid.text(column))
    # Without a separator, it is such a thing as the number of choices.
    if column is None or not any(map(_SEPARATOR.search, texts)):
        if (idle := titled(grid, _NO_ANSWER)) and titled(grid, SCALE) and any(grid.text(idle)):
            warn(
                f"The column {idle!r} is passed over, since it picks from the labels and there "
                "are none. Give such codes with ",
                Option("na_values"),
                ".",
            )
        return {}
    is_certain = any(_NUMBERED.match(text) for text in texts)
    listing = titled(grid, _NO_ANSWER)
    missing = _each_cell(grid, listing, features, _codes, is_certain=False) if listing else {}
    read = partial(_labels, levels=levels, bounds=bounds, missing=missing)
    found = _each_cell(grid, column, features, read, is_certain=is_certain)
    codes: dict[str, None] = {}
    for feature, labels in found.items():
        lower, upper = range_of(feature, levels, bounds)
        offered = _answers(labels, missing.get(feature, set()))
        answers = [n for n in offered if lower <= n <= upper]
        codes |= {f"{n:g}={labels[n]}": None for n in offered if n not in answers}
        if feature in levels or len(answers) < 2:
            continue
        whole = (answers[0], answers[-1])
        # Two labels may be those of a continuous score's ends.
        if len(answers) > 2 and bounds.get(feature, whole) == whole and _steps(answers) == {1}:
            levels[feature] = answers
        else:
            bounds.setdefault(feature, whole)
    for feature, listed_codes in missing.items():
        lower, upper = range_of(feature, levels, bounds)
        named = listed_codes.intersection(found.get(feature, ()))
        if inner := [n for n in named if lower <= n <= upper]:
            raise ValueError(
                f"{feature!r} has {min(inner):g} as {listing!r}, but a code must lie outside the "
                f"range of its answers, {lower:g} to {upper:g}"
            )
    if codes:
        warn(f"Took {listed(codes)} for no answer, as it lies outside the levels or bounds.")
    return {feature: labels for feature, labels in found.items() if labels}


def _codes(_: str, text: str) -> set[float]:
    """Numbers, and ranges of whole ones: `-99, 7..9`, `8-9` or `97 thru 99`."""
    codes: set[float] = set()
    for part in [] if _is_blank(text) else re.split(r"\s*[,;|]\s*", text):
        if whole := _RANGE.fullmatch(part):
            first, last = sorted(map(int, whole.groups()))
            codes.update(range(first, last + 1))
        elif all(re.fullmatch(_NUMBER, each) for each in part.split()):
            codes.update(map(float, part.split()))
        else:
            raise ValueError("must list numbers, as in '8, 9' or '97..99'")
    return codes


def _labels(
    feature: str,
    text: str,
    *,
    levels: dict[str, list[float]],
    bounds: dict[str, tuple[float, float]],
    missing: dict[str, set[float]],
) -> dict[float, str]:
    if _is_blank(text):
        return {}
    known, text = levels.get(feature), text.rstrip(";| ")
    # The first way to cut it that numbers every part, or else the plainest.
    cuts = (_BEFORE_PAIR.split(text), _AT_BARS.split(text), _BETWEEN.split(text))
    parts = next((c for c in cuts if len(c) > 1 and all(map(_NUMBERED.fullmatch, c))), cuts[-1])
    matches = list(filter(None, map(_NUMBERED.fullmatch, parts)))
    if len(matches) == len(parts):
        pairs = [(float(match[1]), match[2].strip()) for match in matches]
    elif not matches and known is not None and len(known) == len(parts):
        pairs = list(zip(known, parts, strict=True))
    else:
        raise ValueError("must number its labels, as in '1=Never; 2=Often', or have one a level")
    labels = dict(sorted(pairs))
    if len(labels) < len(pairs):
        raise ValueError("labels one number twice")
    answers = _answers(labels, missing.get(feature, set()))
    _check_range(answers, known, *range_of(feature, levels, bounds))
    return labels


def range_of(
    feature: str, levels: dict[str, list[float]], bounds: dict[str, tuple[float, float]]
) -> tuple[float, float]:
    """The least and the greatest answer: by the levels, else by the bounds, else any number."""
    ends = levels.get(feature) or bounds.get(feature, (-math.inf, math.inf))
    return min(ends), max(ends)


def _check_range(
    answers: list[float], levels: list[float] | None, lower: float, upper: float
) -> None:
    """A code that passed for an answer would shift every reversed item, and the other way round."""
    inside = [n for n in answers if lower <= n <= upper]
    if math.isinf(upper - lower) and len(_steps(inside)) > 1:
        raise ValueError(
            "its numbers are unevenly spaced, so some may stand for no answer. List those in "
            "a column 'missing', or the answers in a column 'levels'"
        )
    # Labels for 0 to 3 beside the levels 1 to 4 are a slip, and no code.
    is_shifted = (lower - 1 in answers and upper not in answers) or (
        upper + 1 in answers and lower not in answers
    )
    strays = [n for n in answers if (n not in (levels or [n]) if n in inside else is_shifted)]
    if strays:
        raise ValueError(f"labels {listed(f'{n:g}' for n in strays)}, which the levels rule out")


def _steps(numbers: list[float]) -> set[float]:
    return {round(b - a, 9) for a, b in pairwise(numbers)}


def _answers(labels: dict[float, str], missing: set[float]) -> list[float]:
    """Without codes such as `9=Refused`. Between other answers, `Don't know` is the middle one."""
    real = [n for n, words in labels.items() if n not in missing and not means_no_answer(words)]
    return [number for number in labels if real and real[0] <= number <= real[-1]]


def recoding(labels: dict[float, str], lower: float, upper: float) -> dict[str, float | None]:
    """What a table that holds the words, or a code for no answer, is to be read as."""
    recode: dict[str, float | None] = {}
    words = [text.casefold() for text in labels.values()]
    # Where a label is another number, as in `1=0; 2=1; 3=2 or more`, a cell could be either.
    are_plain = all(to_number(text, ".") in (None, number) for number, text in labels.items())
    for number, text in labels.items():
        if not lower <= number <= upper:
            recode |= {text: None, f"{number:g}": None}
        elif are_plain and words.count(text.casefold()) == 1:
            recode[text] = number
    return recode


def _is_blank(text: str) -> bool:
    return text.casefold() in MISSING


def _each_cell(
    grid: Grid,
    column: str,
    features: list[str],
    read: Callable[[str, str], _Fact],
    *,
    is_certain: bool,
) -> dict[str, _Fact]:
    """A column that cannot be read is passed over, unless it `is_certain` to be about items."""
    found, faults = {}, []
    for position, (feature, text) in enumerate(zip(features, grid.text(column), strict=True)):
        try:
            found[feature] = read(feature, text)
        except ValueError as error:
            faults.append(f"{grid.place(position, column)} is {text!r}, but {error}")
    if faults and is_certain:
        raise ValueError(faults[0])
    if faults:
        warn(f"The column {column!r} is passed over: {faults[0]}.")
    return {} if faults else found
