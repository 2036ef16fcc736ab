"""Answers in words: which columns share a scale, and the numbers to suggest for it.

Nothing is recoded unasked. The order that is found here only fills in the advice.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Set

from skillinfer._present.messages import Message, Option
from skillinfer._present.words import listed
from skillinfer._table.cells import MISSING, TRUTH, is_link_or_date, is_number

__all__: list[str] = []


#: A scale from 0 to 10, and two ways not to answer.
MOST_LEVELS = 13

_NO_ANSWER = re.compile(
    r"(?:i )?(?:(?:do not|don['’]?t) know|(?:prefer|would rather) not.*|not applicable|n/?a"
    r"|does(?: not|n['’]?t) apply|no (?:answer|response|opinion)|refused?|declined? to.*|skipped"
    r"|missing|(?:can ?not|can['’]t) say)(?:\s*/.*)?",
    re.IGNORECASE,
)
# An answer's place is the product of what its words weigh: "very" × "dis" × "satisfied".
_DEGREES = {
    "not at all": -4.0,
    "not(?: very| so)?": -1.0,
    "slightly|a little|mildly": 0.3,
    "somewhat|partly|partially|tend to": 0.5,
    "moderately|fairly": 0.7,
    "almost|mostly|quite(?: a bit)?": 0.8,
    "very(?: much)?|strongly|highly|a lot": 1.5,
    "extremely|completely|totally|definitely|a great deal": 2.0,
}
_QUALITIES = {
    "never|none(?: of the time)?|terrible": -2.0,
    "rarely|seldom|poor|bad|low|mild|difficult|no|false|incorrect|wrong|fail|below average"
    "|disagree|dissatisfied|unsatisfied|unlikely|unimportant|inaccurate|uncomfortable": -1.0,
    "occasionally|several days": -0.3,
    "neutral|neither.*|undecided|unsure|not sure|maybe|sometimes|fair|average|medium|moderate"
    "|some of the time|about half the time": 0.0,
    "often|frequently|good|high|severe|easy|yes|true|correct|right|pass|above average"
    "|agree|satisfied|likely|important|accurate|comfortable": 1.0,
    "usually|most of the time|more than half the days": 1.4,
    "always|excellent|all of the time|nearly every day": 2.0,
}
_YES_OR_NO = MISSING.union(TRUTH)
_LETTER_GRADE = re.compile(r"([a-f])([-+]?)")


def means_no_answer(words: str) -> bool:
    """Whether an answer is off its scale: `Don't know`, `Not applicable`."""
    return _NO_ANSWER.fullmatch(words) is not None


def place_of(answer: str) -> float | None:
    """Where an English answer lies on its scale, if that is known."""
    text = answer.casefold()
    if grade := _LETTER_GRADE.fullmatch(text):
        return -ord(grade[1]) + {"+": 0.3, "": 0, "-": -0.3}[grade[2]]
    if (quality := _quality(text)) is not None:
        return quality
    for pattern, degree in _DEGREES.items():
        rest, count = re.subn(rf"^(?:{pattern})\b|\b(?:{pattern})$", "", text, count=1)
        if count:
            quality = _quality(rest.strip())
            return degree * (1.0 if quality is None else quality)
    return None


def _quality(text: str) -> float | None:
    return next((at for pattern, at in _QUALITIES.items() if re.fullmatch(pattern, text)), None)


def is_known_scale(answers: Collection[str]) -> bool:
    """Whether the answers can be put in order."""
    places = [place_of(answer) for answer in answers if not means_no_answer(answer)]
    return None not in places and 1 < len(set(places)) == len(places)


def scales_among(columns: Mapping[str, Collection[str]]) -> list[tuple[list[str], list[str]]]:
    """The columns that share answers, each group with its answers. The largest group is first."""
    groups: list[tuple[list[str], dict[str, str]]] = []
    for name, answers in columns.items():
        own = {answer.casefold(): answer for answer in answers}
        if not own or len(own) > MOST_LEVELS:
            continue
        on_scale = {answer for answer in own if not means_no_answer(answer)}
        names = [name]
        for group in [group for group in groups if _are_linked(on_scale, group[1].keys())]:
            groups.remove(group)
            names, own = group[0] + names, group[1] | own | group[1]
        groups.append((names, own))
    groups.sort(key=lambda group: -len(group[0]))
    return [(names, list(answers.values())) for names, answers in groups]


def _are_linked(some: Set[str], others: Set[str]) -> bool:
    """`Neutral` links two scales, and must get one number. `Other` links nothing."""
    if not (shared := some & others):
        return False
    on_scale = [word for word in some | others if not means_no_answer(word)]
    return 2 * len(shared) > min(len(some), len(others)) or None not in map(place_of, on_scale)


def _by_own_numbers(levels: Collection[str]) -> dict[str, int]:
    """`3 stars` and `A3` stand for 3. Ranges such as `5-9 hours` are put in order."""
    found = {word: [*map(int, re.findall(r"[0-9]{1,9}", word))] for word in levels}
    if not all(found.values()) or len({each[0] for each in found.values()}) < len(found):
        return {}
    if all(len(each) == 1 for each in found.values()):
        return {word: each[0] for word, each in found.items()}
    return {word: 1 + at for at, word in enumerate(sorted(found, key=found.__getitem__))}


def recoding_advice(columns: Mapping[str, Collection[str]], *, has_scores: bool) -> str:
    """A sentence that shows `recode=` for the columns of text that look like answers, or ''."""
    # "None" is missing among numbers, and an answer beside "Mild".
    answers = {
        name: [text for text in texts if text.casefold() not in MISSING - {"none"}]
        for name, texts in columns.items()
        if not any(is_number(text) or is_link_or_date(text) for text in texts)
        and not set(map(str.casefold, texts)) <= _YES_OR_NO
    }
    recode: dict[str, int | None] = {}
    named: list[str] = []
    is_ordered = True
    for names, words in scales_among(answers):
        levels = [word for word in words if not means_no_answer(word)]
        if not 1 + has_scores < len(levels) <= 2 * MOST_LEVELS:
            continue
        places = {word: place_of(word) for word in levels}
        is_known = None not in places.values()
        if len(names) < 1 + has_scores + (not is_known):
            continue
        # Scales that share only their middle are numbered side by side.
        keys = {word: (places[word] or 0.0) if is_known else at for at, word in enumerate(levels)}
        order = sorted(set(keys.values()))
        ranks = {word: 1 + order.index(keys[word]) for word in levels}
        if not is_known and (own := _by_own_numbers(levels)):
            ranks, is_known = own, True
        recode |= {word: ranks[word] for word in sorted(ranks, key=ranks.__getitem__)}
        recode |= {word: None for word in words if word not in levels}
        named, is_ordered = named + names, is_ordered and is_known
    if not recode:
        return ""
    return Message(
        f"If {listed(named, 3)} hold answers in words, pass ",
        Option("recode", repr(recode)),
        ", once you have checked these numbers."
        if is_ordered
        else ", but first put these numbers in the scale's order, which the file does not show.",
    )
