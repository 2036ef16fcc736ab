"""A table with one score a row, turned into entities × features."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skillinfer._present.messages import Message, Option
from skillinfer._present.words import listed
from skillinfer._support.arrays import Floats
from skillinfer._support.errors import OptionError
from skillinfer._table import limits
from skillinfer.io.cell_messages import OR_MISSING
from skillinfer.io.declared import Declared, NaValues, Recode, Rules
from skillinfer.io.extras import find_errors
from skillinfer.io.grid import Grid
from skillinfer.io.names import names_summary
from skillinfer.io.numeric import Numbers

__all__: list[str] = []


def widen(
    grid: Grid, long: Sequence[str], duplicates: str, na_values: NaValues, recode: Recode
) -> Grid:
    """The wide grid: labels, features in order of appearance, then facts about each entity."""
    if isinstance(long, str) or len(set(long)) != 3 or len(long) != 3:
        raise OptionError(
            Option("long"), " takes three different columns: entity, feature and value"
        )
    entity, feature, value = (grid.find(name) for name in long)
    totals = [
        names_summary(who) and not what
        for who, what in zip(grid.text(entity), grid.text(feature), strict=True)
    ]
    grid = grid.take(~np.array(totals), "Left out the summary rows that name no feature.")
    rows, entities = _coded(grid, entity)
    columns, features = _coded(grid, feature)
    limits.check_size(len(entities), len(features))
    if entity in features:
        raise ValueError(f"a feature is called {entity!r}, like the label column: rename one")

    known = dict.fromkeys([*features, *grid.columns])
    numbers = Numbers(grid, Declared(grid, na_values, recode, names=known))
    scores, errors = _scores(numbers, value, features, columns)
    scored = np.flatnonzero(~np.isnan(scores))
    cells = (rows * len(features) + columns)[scored]
    places, which, counts = np.unique(cells, return_inverse=True, return_counts=True)
    others = [name for name in grid.columns if name not in (entity, feature, value)]
    notes = list(dict.fromkeys(numbers.notes))
    if (counts > 1).any():
        if duplicates == "error":
            clash = scored[which == which[np.argmax(counts[which] > 1)]]
            pair = (entities[rows[clash[0]]], features[columns[clash[0]]])
            raise _repeated_pair(grid, pair, clash, others)
        notes.append(f"Averaged the repeated scores of {(counts > 1).sum()} cells.")
    wide = np.full((len(entities), len(features)), np.nan)
    wide.flat[places] = np.bincount(which, weights=scores[scored]) / counts

    numeric = [name for name in others if numbers.kind(name) == "number"]
    if of_errors := find_errors(numbers, numeric, [value, *numeric]).of.get(value):
        errors = numbers.glance_at_errors(of_errors)
        others.remove(of_errors)
    paired: dict[str, str] = {}
    spreads = np.full((len(entities), 0 if errors is None else len(features)), np.nan)
    if errors is not None:
        # The error of a mean of independent scores.
        lengths = np.zeros(len(places))
        np.hypot.at(lengths, which, errors[scored])
        spreads.flat[places] = lengths / counts
        mark = next(" ±" * n for n in count(1) if not any(k.endswith(" ±" * n) for k in known))
        paired = {name: name + mark for name in features}

    first_rows = np.unique(rows, return_index=True)[1]
    facts = {}
    for name in others:
        if name not in features and numbers.kind(name) != "number":
            texts = grid.text(name)
            if (texts == texts[first_rows][rows]).all():
                facts[name] = numbers.text(name)[first_rows]
    if unused := [name for name in others if name not in facts]:
        notes.append(f"Left out the long table's other columns: {listed(unused)}.")
    return Grid(
        {entity: np.array(entities, dtype=object), **dict(zip(features, wide.T, strict=True))}
        | dict(zip(paired.values(), spreads.T, strict=True))
        | facts,
        grid.rows[first_rows],
        notes=(*grid.notes, *notes),
        stored_index=(entity,),
        errors=paired,
    )


def _scores(
    numbers: Numbers, value: str, features: list[str], which: NDArray[np.intp]
) -> tuple[Floats, Floats | None]:
    """The values, and any errors in their cells. A feature's own codes hold for its rows."""
    grid, declared = numbers.grid, numbers.declared
    if declared.by_name.keys().isdisjoint(features):
        return numbers.read([value], advice=OR_MISSING)[:, 0], numbers.errors(value)
    alike: dict[str, tuple[Rules, list[int]]] = {}
    for position, name in enumerate(features):
        rules = (
            declared[value] | declared.by_name[name]
            if name in declared.by_name
            else declared[value]
        )
        alike.setdefault(repr(rules), (rules, []))[1].append(position)
    scores, errors = np.full((2, len(which)), np.nan)
    for rules, positions in alike.values():
        chosen = np.isin(which, positions)
        part = Numbers(grid.take(chosen), rules.missing, rules.recode)
        scores[chosen] = part.read([value], advice=OR_MISSING)[:, 0]
        if (own := part.errors(value)) is not None:
            errors[chosen] = own
        numbers.notes += part.notes
    return scores, None if np.isnan(errors).all() else errors


def _coded(grid: Grid, name: str) -> tuple[NDArray[np.intp], list[str]]:
    codes, distinct = pd.factorize(grid.full_text(name))
    return codes, list(distinct)


def _repeated_pair(
    grid: Grid, pair: tuple[str, str], clash: NDArray[np.intp], others: Sequence[str]
) -> ValueError:
    advice = Message(Option("duplicates", "'mean'"), " to average them")
    for name in others:
        seen = list(dict.fromkeys(grid.text(name)[clash]))
        # Another column of numbers tells any rows apart, and would choose next to none.
        is_setting = 2 * len(pd.unique(grid.columns[name])) <= len(grid.rows)
        if len(seen) > 1 and is_setting:
            advice = Message(
                Option("where", repr({name: next(filter(None, seen))})),
                f" to choose by {name!r} ({listed(seen, 3)}), or ",
                advice,
            )
            break
    return OptionError(
        f"{pair!r} has {len(clash)} scores, in rows {listed(grid.rows[clash].tolist())}: pass ",
        advice,
    )
