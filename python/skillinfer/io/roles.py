"""Which columns are labels, features and attributes, and which would only flatter a prediction."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from skillinfer._present.messages import Message, Option
from skillinfer._present.words import listed
from skillinfer._support.errors import OptionError
from skillinfer.io import names
from skillinfer.io.grid import Grid
from skillinfer.io.labels import IndexCol, counts_rows, find_label_columns, is_identifier
from skillinfer.io.numeric import Kind, Numbers

__all__: list[str] = []


KEEP_IT = Message("; pass ", Option("keep"), " to read it.")
_ADVICE = {
    "counter": KEEP_IT,
    "rank": Message("; pass ", Option("keep"), " to read them."),
    "summary": KEEP_IT,
}
_NOTES = {
    "text": "Read as attributes, not features, for holding text or ids: {}.",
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
    notes: list[str] = field(default_factory=list)


def assign_roles(
    grid: Grid, numbers: Numbers, request: Request, *, labels: list[str] | None = None
) -> Roles:
    """Give every column a role. The user's word comes before any guess."""
    asked = set(request.keep).union(request.columns or ())
    free = [name for name in grid.columns if name not in asked and name not in request.exclude]
    kinds: dict[str, Kind] = {}
    ranks, counters = [], []
    for name in free:
        kind = "text" if name in request.text else numbers.kind(name)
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
    scores = [name for name in measured if not names.names_summary(name)]
    # Yes/no beside scores describes the entity; with no scores it is the measurement.
    truth_is_score = not scores and not asked.intersection(grid.columns)
    roles = Roles(labels)
    reasons: dict[str, list[str]] = {reason: [] for reason in _NOTES}
    for name in grid.columns:
        if name in labels:
            continue
        if name in request.exclude:
            reasons["unwanted"].append(name)
        elif name in asked:
            roles.features.append(name)
        elif name not in kinds:
            reasons["rank" if name in ranks else "counter"].append(name)
        elif kinds[name] == "text" or (kinds[name] == "truth" and not truth_is_score):
            roles.attributes.append(name)
        elif request.columns is not None:
            reasons["unwanted"].append(name)
        elif names.names_summary(name):
            reasons["summary"].append(name)
        elif name in grid.unnamed and len(grid.unnamed) < len(grid.columns):
            raise OptionError(
                f"{name} holds numbers but has no name: name it, pass ",
                Option("header_row"),
                " if the names are in another row, or pass ",
                Option("exclude", repr(name)),
                " or ",
                Option("keep", repr(name)),
            )
        else:
            roles.features.append(name)
    if request.columns is not None:
        order = {name: position for position, name in enumerate(request.columns)}
        roles.features.sort(key=lambda name: order.get(name, len(order)))
    reasons["text"] = [name for name in roles.attributes if name not in request.text]
    roles.notes = [
        # What was asked for needs no full list; what was decided here does.
        Message(
            _NOTES[reason].format(listed(found, 5 if reason == "unwanted" else 30)),
            _ADVICE.get(reason, ""),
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


def _is_rank(grid: Grid, numbers: Numbers, name: str, kind: Kind) -> bool:
    if not names.names_rank(name):
        return False
    # Ranks may be typed "=2" or "3rd", while a "Position" of words is a job.
    return any(letter.isdigit() for text in grid.text(name) for letter in text) and (
        numbers.are_whole(name) if kind == "number" else "rank" in name.casefold()
    )


def computed_summaries(values: pd.DataFrame) -> list[str]:
    """Columns such as `LLM average` that equal the mean or the sum of all the others."""
    hinted = [name for name in values.columns if names.hints_at_summary(name)]
    n_others = values.shape[1] - 1
    if not hinted or n_others < 2:
        return []
    sample = values.head(1000).dropna()
    if len(sample) < 5:
        return []
    totals = sample.sum(axis=1).to_numpy()
    found = []
    for name in hinted:
        column = sample[name].to_numpy()
        others = totals - column
        # Published summaries are rounded.
        tolerance = 0.02 * column.std()
        if any(
            np.abs(column - summary).max() < tolerance for summary in (others, others / n_others)
        ):
            found.append(name)
    # Several matches are copies of one feature, none of them a summary.
    return found if len(found) == 1 else []
