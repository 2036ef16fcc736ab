"""Columns that only accompany the scores: their errors, and a survey tool's own records."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from skillinfer.io import names
from skillinfer.io.numeric import Numbers, are_small

__all__: list[str] = []


_HINT = re.compile(
    r"err|std|±|\+/-|conf|bound|(?<![a-z])(?:s\.?[ed]m?|ci)(?![a-z])|(?-i:[a-z](?:S[EeDd]|CI))",
    re.IGNORECASE,
)
_KINDS = {
    "certain": re.compile(r"\b(?:(?:std|standard) ?err(?:or)?s?|plusminus)\b"),
    # These may as well stand for a language, for self-efficacy, or for a standardised score.
    "likely": re.compile(r"\b(?:s ?e|sem|s ?d|std? ?dev|std)\b"),
    "interval": re.compile(
        r"\b(?:(?:9[059]|low(?:er)?|upper|high) ){0,3}"
        r"(?:ci(?:9[059])?|conf(?:idence)? int(?:erval)?|(?:lower|upper) (?:ci )?bound)"
        r"(?: (?:9[059]|lo|low|lower|hi|high|upper|min|max))*\b"
    ),
}
_OF_A_SCORE = {"mean", "avg", "average", "m", "score", "acc", "accuracy", "value", "estimate"}
_CODE = re.compile(r"V\d+")
_HIGHEST_RATING = 10


class Errors(NamedTuple):
    """The columns that say how exact the scores are."""

    #: For a column of scores, the column of their standard errors.
    of: dict[str, str]
    #: Bounds of intervals, and errors of no known column.
    unused: list[str]


def _words(name: str) -> str:
    return names.split_words(re.sub(r"±|\+/-", " plusminus ", re.sub(r" \(\d+\)$", "", name)))


def find_errors(numbers: Numbers, candidates: Sequence[str], scores: Sequence[str]) -> Errors:
    """Those `candidates` that are named for an error, each with the one of `scores` it is of."""
    found = Errors({}, [])
    marked = {
        name: next(iter(matches))
        for name in filter(_HINT.search, candidates)
        if (matches := [(k, m) for k, each in _KINDS.items() if (m := each.search(_words(name)))])
    }
    if not marked:
        return found
    by_words: dict[frozenset[str], list[str]] = {}
    before: dict[str, str | None] = {}
    last = None
    for name in scores:
        if name in marked:
            before[name] = last
        else:
            by_words.setdefault(frozenset(_words(name).split()), []).append(last := name)
    for name, (kind, match) in marked.items():
        rest = frozenset(f"{match.string[: match.start()]} {match.string[match.end() :]}".split())
        alike = by_words.get(rest) or [
            each for word in sorted(_OF_A_SCORE) for each in by_words.get(rest | {word}, ())
        ]
        score, previous = alike[0] if len(alike) == 1 else None, before.get(name)
        if score is None and previous is not None:
            is_part = rest <= {*_words(previous).split()} and (kind == "certain" or not rest)
            score = previous if is_part or previous in alike else None
        if kind == "interval":
            if score is not None and (rest or match[0] != "ci"):
                found.unused.append(name)
        elif score is None or score in found.of:
            found.unused.extend([name] * (kind == "certain" or score is not None))
        elif kind == "certain" or _are_errors(numbers, score, name):
            found.of[score] = name
    return found


def _are_errors(numbers: Numbers, score: str, error: str) -> bool:
    return not numbers.are_whole(error) and are_small(numbers.glance(score), numbers.glance(error))


def find_bookkeeping(numbers: Numbers, candidates: Collection[str]) -> list[str]:
    """The columns in which a tool noted how the scores came about: `Progress`, `Duration`.

    One such name alone may be a measurement, and so may any that holds ratings.
    """
    grid = numbers.grid
    signs = names.signs_of_a_tool(grid.columns)
    # Columns called V1, V2, ... have such names as their wording.
    coded = {text: name for name, text in grid.descriptions.items() if _CODE.fullmatch(name)}
    signs = {coded[text]: n for text, n in names.signs_of_a_tool(coded).items()} | signs
    is_export = sum(signs.values()) >= 2
    found = [n for n in signs if is_export and n in candidates and not _holds_ratings(numbers, n)]
    is_form = is_export or bool(grid.passed_over)
    for name in candidates:
        if name.endswith("[Feedback]") or (is_form and names.names_remarks(name)):
            is_blank = np.isnan(numbers.glance(name)).all() and numbers.kind(name) == "number"
            found += [name] * bool(is_blank)
        elif name.endswith("_complete"):  # a form is incomplete, unverified or complete
            values = numbers.glance(name)
            is_state = 2 * (values == 2).sum() > len(values) and np.nanmax(values) == 2
            found += [name] * bool(is_state)
    for name in names.maxima_among(candidates):
        values = numbers.glance(name)
        if name not in found and len(values) > 2 and (values == values[0]).all():
            found.append(name)
    return found


def _holds_ratings(numbers: Numbers, name: str) -> bool:
    if names.names_a_count(name):
        return False
    values = numbers.glance(name)
    levels = np.unique(values[~np.isnan(values)])
    return len(levels) > 2 and numbers.are_whole(name) and 0 < levels[-1] <= _HIGHEST_RATING
