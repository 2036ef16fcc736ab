"""The columns of a features file that describe a questionnaire's items."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeVar

from skillinfer._present.words import listed
from skillinfer._support.errors import warn
from skillinfer._table.cells import MISSING, to_number
from skillinfer.io.answers import means_no_answer
from skillinfer.io.grid import Grid

__all__: list[str] = []


_Fact = TypeVar("_Fact")

# The titles that each column may have, the first being ours.
FEATURE = ("feature", "item", "variable")
WORDING = ("wording", "description", "question", "question text", "item text", "text", "item")
LABELS = ("labels", "answer labels", "value labels", "answers", "choices", "options")
SCALE = ("scale", "subscale")
_REVERSED = ("reversed", "reverse", "reverse key", "reverse keyed", "reverse scored")
_KEY = ("key", "keying", "keyed", "reverse coded", "direction", "sign")

_NUMBER = r"[-+]?\d+(?:\.\d+)?"
_NUMBERED = re.compile(rf"({_NUMBER})\s*(?:=|:\s|,\s)\s*(\S.*)", re.DOTALL)
# Where each label has its number and an equals sign, the words may hold any separator.
_BEFORE_PAIR = re.compile(rf"\s*[;|,\n]\s*(?={_NUMBER}\s*=)")
_BETWEEN = re.compile(r"\s*[;|\n]\s*")
_BACKWARD = {"-1", "−1", "-1.0", "r", "rev", "reverse", "reversed", "negative"}
_FORWARD = {"+", "+1", "f", "forward", "normal", "positive"}
_YES, _NO = {"1", "1.0", "yes", "y", "true", "x"}, {"0", "0.0", "no", "n", "false"}
_DASHES = {"-", "−", "–"}


def titled(grid: Grid, titles: Iterable[str], *, but: str | None = None) -> str | None:
    """The column with the earliest of these titles, in any case and with any punctuation."""
    names = [name for name in grid.columns if name != but]
    return next((name for title in titles for name in names if _plain(name) == title), None)


def _plain(title: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", title.casefold()))


def read_texts(grid: Grid, column: str | None, features: list[str]) -> dict[str, str]:
    texts = [] if column is None else zip(features, grid.text(column), strict=True)
    return {feature: text for feature, text in texts if text}


def read_scales(grid: Grid, features: list[str]) -> dict[str, str]:
    found = read_texts(grid, titled(grid, SCALE), features)
    # `NA` may well be negative affect.
    scales = {item: name for item, name in found.items() if name == "NA" or not _is_blank(name)}
    spellings: dict[str, str] = {}
    for name in dict.fromkeys(scales.values()):
        if (first := spellings.setdefault(name.casefold(), name)) != name:
            warn(f"The scales {first!r} and {name!r} are read as two.")
    return scales


def read_keys(grid: Grid, features: list[str]) -> dict[str, int]:
    """From signs, or from a column that says whether an item is reversed."""
    column = titled(grid, (*_REVERSED, *_KEY))
    if column is None:
        return {}
    cells = {text.casefold() for text in grid.text(column)}
    is_question = _plain(column).startswith("reverse")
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

    keys = _each_cell(grid, column, features, key)
    return keys and dict.fromkeys(features, 1) | keys


def read_labels(
    grid: Grid,
    features: list[str],
    levels: dict[str, list[float]],
    bounds: dict[str, tuple[float, float]],
) -> dict[str, dict[float, str]]:
    """Such as `1=Never; 2=Often`. Labels give a feature the `levels` or `bounds` that it lacks."""
    if (column := titled(grid, LABELS)) is None:
        return {}
    found = _each_cell(grid, column, features, partial(_labels, levels=levels, bounds=bounds))
    for feature, labels in found.items():
        answers = _answers(labels)
        if feature in levels or len(answers) < 2:
            continue
        ends = bounds.get(feature, (answers[0], answers[-1]))
        if answers == [ends[0] + step for step in range(len(answers))] and answers[-1] == ends[1]:
            levels[feature] = answers
        else:  # the labels may be those of the ends alone
            bounds[feature] = ends
    return {feature: labels for feature, labels in found.items() if labels}


def _labels(
    feature: str,
    text: str,
    *,
    levels: dict[str, list[float]],
    bounds: dict[str, tuple[float, float]],
) -> dict[float, str]:
    if _is_blank(text):
        return {}
    known, (lower, upper) = levels.get(feature), bounds.get(feature, (-float("inf"), float("inf")))
    text = text.rstrip(";| ")
    parts = _BEFORE_PAIR.split(text)
    parts = parts if len(parts) > 1 else _BETWEEN.split(text)
    matches = list(filter(None, map(_NUMBERED.fullmatch, parts)))
    if len(matches) == len(parts):
        pairs = [(float(match[1]), match[2].strip()) for match in matches]
    elif not matches and known is not None and len(known) == len(parts):
        pairs = list(zip(known, parts, strict=True))
    elif not matches and upper - lower + 1 == len(parts):
        pairs = [(lower + step, part) for step, part in enumerate(parts)]
    else:
        raise ValueError("must number its labels, as in '1=Never; 2=Often', or have one a level")
    labels = dict(sorted(pairs))
    if len(labels) < len(pairs):
        raise ValueError("labels one number twice")
    possible = (n for n in _answers(labels) if n not in (known or [n]) or not lower <= n <= upper)
    if strays := [f"{number:g}" for number in possible]:
        raise ValueError(f"labels {listed(strays)}, which the levels or bounds rule out")
    return labels


def _answers(labels: dict[float, str]) -> list[float]:
    """Without codes such as `9=Refused`. Between other answers, `Don't know` is the middle one."""
    real = [number for number, words in labels.items() if not means_no_answer(words)]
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
    grid: Grid, column: str, features: list[str], read: Callable[[str, str], _Fact]
) -> dict[str, _Fact]:
    """A column of which no cell can be read is about something else, whatever its title."""
    found, faults, is_about_items = {}, [], False
    for position, (feature, text) in enumerate(zip(features, grid.text(column), strict=True)):
        try:
            found[feature] = read(feature, text)
            is_about_items |= not _is_blank(text)
        except ValueError as error:
            faults.append(f"{grid.place(position, column)} is {text!r}, but {error}")
    if faults and is_about_items:
        raise ValueError(faults[0])
    if faults:
        warn(f"The column {column!r} is passed over: {faults[0]}.")
    return {} if faults else found
