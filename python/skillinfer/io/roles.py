"""Which columns are labels, features and attributes, and which would only flatter a prediction."""

from __future__ import annotations

from dataclasses import dataclass, field

from skillinfer._present.messages import Message, Option
from skillinfer._present.words import listed
from skillinfer._support.errors import OptionError
from skillinfer.io import names
from skillinfer.io.answers import is_known_scale, place_of, scales_among
from skillinfer.io.extras import find_bookkeeping, find_errors
from skillinfer.io.grid import Grid
from skillinfer.io.labels import IndexCol, counts_rows, find_label_columns, is_identifier
from skillinfer.io.numeric import Kind, Numbers
from skillinfer.io.summaries import look_like_ranks

__all__: list[str] = []


KEEP_IT = Message("; pass ", Option("keep"), " to read it.")
_ADVICE = {
    "counter": KEEP_IT,
    "rank": Message("; pass ", Option("keep"), " to read them."),
    "summary": KEEP_IT,
    **dict.fromkeys(
        ("answer", "bookkeeping", "error", "interval"),
        Message("; pass ", Option("keep"), " to read one as a feature."),
    ),
}
_NOTES = {
    "text": "Read as attributes, not features, for holding text or ids: {}.",
    "answer": "Read as attributes, since their numbers may only stand for groups: {}",
    "bookkeeping": "Read as attributes, for telling how the scores came about: {}",
    "error": "Read as the standard errors of the scores: {}",
    "interval": "Left out {}, for telling how exact a score is",
    "counter": "Left out {}, which only numbers the rows",
    "rank": "Left out {}: ranks are derived from the scores",
    "summary": "Left out {} as a summary of the other columns",
    "unwanted": "Left out {}, as asked.",
}


@dataclass(frozen=True)
class Request:
    """What the user said about columns and rows."""

    index_col: IndexCol
    columns: list[str] | None
    exclude: list[str]
    keep: list[str]
    text: list[str]


@dataclass
class Roles:
    """The columns by what they are used for."""

    labels: list[str]
    features: list[str] = field(default_factory=list)
    attributes: list[str] = field(default_factory=list)
    #: For a feature, the column of its standard errors.
    errors: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def assign_roles(
    grid: Grid, numbers: Numbers, request: Request, *, labels: list[str] | None = None
) -> Roles:
    """Give every column a role. The user's word comes before any guess."""
    asked = set(request.keep).union(request.columns or ())
    unwanted, given = set(request.exclude), set(grid.errors.values())
    kinds: dict[str, Kind] = {}
    ranks, counters = [], []
    for name in grid.columns:
        if name in asked or name in unwanted or name in given:
            continue
        kind = "text" if name in request.text else numbers.kind(name)
        if kind == "answer" and _are_numbered_names(numbers, name):
            kind = "text"
        if grid.from_tool:
            kinds[name] = kind
            continue
        if kind != "text" and is_identifier(grid, numbers, name):
            kind = "text"
        if name not in request.text and _is_rank(grid, numbers, name, kind):
            ranks.append(name)
        elif kind == "number" and counts_rows(grid, numbers, name):
            counters.append(name)
        else:
            kinds[name] = kind
    if labels is None:
        labels = find_label_columns(grid, request.index_col, kinds, counters)
    if clash := [name for name in labels if name in (request.columns or ())]:
        raise OptionError(f"{listed(clash)} holds the labels: take it out of ", Option("columns"))

    measured = [name for name, kind in kinds.items() if kind == "number" and name not in labels]
    truths = [name for name, kind in kinds.items() if kind == "truth"]
    errors, beside = _beside_the_scores(grid, numbers, measured, truths, asked | unwanted)
    # Yes/no beside scores describes the entity; with no scores it is the measurement.
    has_scores = not beside.keys() >= set(measured) or bool(asked.intersection(grid.columns))
    answers = [name for name, kind in kinds.items() if kind == "answer" and name not in labels]
    kinds |= dict.fromkeys(_on_a_scale(numbers, answers) if has_scores else answers, "number")
    has_scores = has_scores or bool(answers)
    roles = Roles(labels)
    roles.errors = {
        score: name for score, name in errors.items() if name not in asked and name not in unwanted
    }
    reasons: dict[str, list[str]] = {reason: [] for reason in _NOTES}
    for name in grid.columns:
        if name in labels:
            continue
        if name in unwanted:
            reasons["unwanted"].append(name)
        elif name in asked:
            roles.features.append(name)
        elif name in given:
            continue
        elif name not in kinds:
            reasons["rank" if name in ranks else "counter"].append(name)
        elif kinds[name] in ("text", "answer") or (kinds[name] == "truth" and has_scores):
            roles.attributes.append(name)
            if name not in request.text:
                reasons["answer" if kinds[name] == "answer" else "text"].append(name)
        elif request.columns is not None:
            reasons["unwanted"].append(name)
        elif name in beside:
            roles.attributes += [name] * (beside[name] == "bookkeeping")
            reasons[beside[name]].append(name)
        elif name in grid.unnamed and len(grid.unnamed) < len(grid.columns):
            raise OptionError(
                f"{name} holds numbers but has no name: name it, or pass ",
                Option("exclude", repr(name)),
                " or ",
                Option("keep", repr(name)),
                ", or ",
                Option("header_row"),
                " if another row names this column",
            )
        else:
            roles.features.append(name)
    if request.columns is not None:
        order = {name: position for position, name in enumerate(request.columns)}
        roles.features.sort(key=lambda name: order.get(name, len(order)))
    # Ranks such as "3rd" could not be read.
    can_keep = all(numbers.kind(name) == "number" for name in ranks)
    advice = _ADVICE if can_keep else _ADVICE | {"rank": "."}
    roles.notes = [
        # What was asked for needs no full list; what was decided here does.
        Message(
            _NOTES[reason].format(listed(found, 5 if reason in ("unwanted", "error") else 30)),
            advice.get(reason, ""),
        )
        for reason, found in reasons.items()
        if found
    ]
    guessed = request.index_col is None and len(labels) == 1 and labels[0] in counters
    if guessed and not (
        names.names_entities(labels[0])
        or names.names_row_numbers(labels[0])
        or labels[0] in grid.unnamed
    ):
        roles.notes.append(
            Message(
                f"Took {labels[0]!r}, which counts the rows, for the labels; pass ",
                Option("keep"),
                " to read it as a feature.",
            )
        )
    return roles


def _beside_the_scores(
    grid: Grid, numbers: Numbers, measured: list[str], truths: list[str], named: set[str]
) -> tuple[dict[str, str], dict[str, str]]:
    """Each score's column of errors, and the reason for each column of numbers that is no score."""
    if grid.from_tool:
        return dict(grid.errors), {}
    numeric = named.union(measured)
    found = find_errors(numbers, measured, [name for name in grid.columns if name in numeric])
    summaries = [name for name in measured if name in grid.computed or names.names_summary(name)]
    return found.of | dict(grid.errors), {
        **dict.fromkeys(find_bookkeeping(numbers, {*measured, *truths}), "bookkeeping"),
        **dict.fromkeys(found.unused, "interval"),
        **dict.fromkeys(found.of.values(), "error"),
        **dict.fromkeys(summaries, "summary"),
    }


def _are_numbered_names(numbers: Numbers, name: str) -> bool:
    """Labels may come with their rank, as in `1. alpha`. Answers repeat, or have an order."""
    words = numbers.answers(name)
    return len(words) == len(numbers.grid.rows) and any(place_of(w) is None for w in words)


def _on_a_scale(numbers: Numbers, columns: list[str]) -> list[str]:
    """Those whose answers have an order, or are the same as several other questions have."""
    scales = scales_among({name: numbers.answers(name) for name in columns})
    return [name for some, words in scales if some[2:] or is_known_scale(words) for name in some]


def _is_rank(grid: Grid, numbers: Numbers, name: str, kind: Kind) -> bool:
    if not names.names_rank(name):
        is_whole = kind == "number" and names.mentions_rank(name) and numbers.are_whole(name)
        return is_whole and look_like_ranks(numbers.glance(name))
    # Ranks may be typed "=2" or "3rd", while a "Position" of words is a job.
    return any(letter.isdigit() for text in grid.text(name) for letter in text) and (
        numbers.are_whole(name) if kind == "number" else "rank" in name.casefold()
    )
