"""A table with one score a row, turned into entities × features."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skillinfer._present.messages import Message, Option
from skillinfer._present.words import listed
from skillinfer._support.errors import OptionError
from skillinfer._table import limits
from skillinfer._table.cells import as_text
from skillinfer.io.grid import Grid
from skillinfer.io.names import names_summary
from skillinfer.io.numeric import OR_MISSING, NaValues, Numbers

__all__: list[str] = []


def widen(grid: Grid, long: Sequence[str], duplicates: str, na_values: NaValues) -> Grid:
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

    numbers = Numbers(grid, na_values)
    scores = numbers.read([value], advice=OR_MISSING)[:, 0]
    scored = np.flatnonzero(~np.isnan(scores))
    cells = (rows * len(features) + columns)[scored]
    places, which, counts = np.unique(cells, return_inverse=True, return_counts=True)
    others = [name for name in grid.columns if name not in (entity, feature, value)]
    notes = []
    if (counts > 1).any():
        if duplicates == "error":
            clash = scored[which == which[np.argmax(counts[which] > 1)]]
            pair = (entities[rows[clash[0]]], features[columns[clash[0]]])
            raise _repeated_pair(grid, pair, clash, others)
        notes.append(f"Averaged the repeated scores of {(counts > 1).sum()} cells.")
    wide = np.full((len(entities), len(features)), np.nan)
    wide.flat[places] = np.bincount(which, weights=scores[scored]) / counts

    first_rows = np.unique(rows, return_index=True)[1]
    facts = {}
    for name in others:
        if name not in features and numbers.kind(name) != "number":
            texts = grid.text(name)
            if (texts == texts[first_rows][rows]).all():
                facts[name] = texts[first_rows]
    if unused := [name for name in others if name not in facts]:
        notes.append(f"Left out the long table's other columns: {listed(unused)}.")
    return Grid(
        {entity: np.array(entities, dtype=object), **dict(zip(features, wide.T, strict=True))}
        | facts,
        grid.rows[first_rows],
        notes=(*grid.notes, *notes),
        stored_index=(entity,),
    )


def _coded(grid: Grid, name: str) -> tuple[NDArray[np.intp], list[str]]:
    texts = grid.text(name)
    if (texts == "").any():
        raise ValueError(f"{grid.place(int(np.argmax(texts == '')), name)} is empty: fill it in")
    codes, distinct = pd.factorize(texts)
    return codes, list(distinct)


def _repeated_pair(
    grid: Grid, pair: tuple[str, str], clash: NDArray[np.intp], others: Sequence[str]
) -> ValueError:
    advice = Message(Option("duplicates", "'mean'"), " to average them")
    for name in others:
        seen = list(dict.fromkeys(as_text(cell) for cell in grid.columns[name][clash].tolist()))
        if len(seen) > 1:
            advice = Message(
                Option("where"), f" to choose by {name!r} ({listed(seen, 3)}), or ", advice
            )
            break
    return OptionError(
        f"{pair!r} has {len(clash)} scores, in rows {listed(grid.rows[clash].tolist())}: pass ",
        advice,
    )
