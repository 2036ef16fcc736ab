"""The features file: bounds, levels and costs, and a questionnaire's items."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from skillinfer._present.words import listed, scales_in
from skillinfer._support.checks import fault
from skillinfer._support.errors import warn
from skillinfer._table.cells import as_text, to_number
from skillinfer._table.feature_facts import FeatureFacts, described_by, only_of
from skillinfer.io import items
from skillinfer.io.declared import Labelled, Recode
from skillinfer.io.grid import Grid, repeats_in
from skillinfer.io.side_files import column_titled, names_in, numbers_in, side_file
from skillinfer.io.sources import read_grid

__all__ = ["read_features"]


InstrumentLike: TypeAlias = "str | os.PathLike[str] | pd.DataFrame | FeatureFacts"

_WHOLE_RANGE = re.compile(r"(-?\d{1,4})\s*(?:\.\.|to)\s*(-?\d{1,4})")


def read_features(
    path: InstrumentLike, *, features: Iterable[Hashable] | None = None
) -> FeatureFacts:
    """Read what is known of the features beside their scores: bounds, costs, wording and scales.

    Args:
        path: A file or a frame with a row for each feature. Beside the column `feature` it may have
            `lower`, `upper`, `levels` and `cost`, and for a questionnaire `wording`, `labels`,
            `missing`, `scale` and `reversed`. A frame may name the features in its index.
        features: A table's features. Any others are left out, with a warning.

    Returns:
        The `FeatureFacts`, which can be passed as a population's `instrument`.

    Examples:
        >>> items = pd.DataFrame({"labels": "1=No; 2=Partly; 3=Yes", "cost": [2, 5]}, ["q1", "q2"])
        >>> facts = read_features(items)
        >>> facts.levels["q1"], facts.costs
        ([1.0, 2.0, 3.0], {'q1': 2.0, 'q2': 5.0})
    """
    if isinstance(path, str | os.PathLike):
        with side_file(path):
            facts = replace(_feature_facts(read_grid(path)), source=str(path))
    elif isinstance(path, pd.DataFrame):
        with side_file(FeatureFacts.source):
            facts = _feature_facts(_grid_of(path))
    elif isinstance(path, FeatureFacts):
        facts = path
    else:
        raise fault("instrument", f"must be a file or a DataFrame, not {type(path).__name__}")
    if features is None:
        return facts
    names, described = list(map(str, features)), described_by(facts)
    known = set(names)
    strangers = [name for name in described if name not in known]
    if len(strangers) == len(described):
        raise ValueError(
            f"{facts.source} gives no bound, level or cost for any feature of the table, nor a "
            "wording, label or scale."
            + (
                f" It describes {listed(described, 3)}, and the features are "
                f"{listed(names, 3)}. Answers in words are read only where there are labels"
            )
            * bool(described)
        )
    if strangers:
        lost, kept = (
            {scale for name in each for scale in scales_in(facts.scales.get(name, ""))}
            for each in (strangers, known)
        )
        short = sorted(lost & kept)
        warn(
            f"{facts.source} describes {listed(strangers)}, which the table does not have.",
            f" Scores of {listed(short)} are of the other items alone." if short else "",
        )
    return only_of(facts, known)


def with_labels(recode: Recode, facts: FeatureFacts) -> Recode:
    """`recode`, and for what it leaves open, each item's answer labels."""
    if not facts.labels or not isinstance(recode, Mapping | None):
        return recode
    general = {
        as_text(word).casefold()
        for word, to in (recode or {}).items()
        if not isinstance(to, Mapping)
    }
    offered = {}
    for name, labels in facts.labels.items():
        pairs = items.recoding(labels, *items.range_of(name, facts.levels, facts.bounds)).items()
        # Of two rules for a word the later wins, and so the tuple keeps the user's apart.
        offered[name,] = Labelled({word: n for word, n in pairs if word.casefold() not in general})
    return {**offered, **(recode or {})}


def _grid_of(frame: pd.DataFrame) -> Grid:
    """The features stand in a column of their own, or else in the index."""
    if len(frame.columns.unique()) < len(frame.columns):
        raise ValueError("it has two columns of one name")
    columns = {
        as_text(title): np.array(list(map(str if title == "feature" else _typed, cells)), object)
        for title, cells in frame.items()
    }
    is_labelled = frame.index.name is not None or not pd.api.types.is_integer_dtype(frame.index)
    grid = Grid(columns, np.arange(1, len(frame) + 1))
    if column_titled(grid, "feature") or (items.titled(grid, items.FEATURE) and not is_labelled):
        return grid
    names = np.array(list(map(str, frame.index.to_flat_index())), dtype=object)
    return replace(grid, columns={"feature": names, **columns})


def _typed(cell: Any) -> str | None:
    """A frame's cell as it would stand in a file."""
    if isinstance(cell, Mapping):
        return " | ".join(f"{number}={words}" for number, words in cell.items())
    if isinstance(cell, Iterable) and not isinstance(cell, str):
        return " | ".join(map(str, cell))
    return None if pd.isna(cell) else as_text(cell)


def _feature_facts(grid: Grid) -> FeatureFacts:
    grid.refuse_repeats()
    named = column_titled(grid, "feature") or items.titled(grid, items.FEATURE)
    features = names_in(grid, "feature", named)
    if repeated := repeats_in(features):
        raise ValueError(f"it lists feature {listed(repeated)} more than once")
    lowers = numbers_in(grid, "lower", -math.inf, infinite=True)
    uppers = numbers_in(grid, "upper", math.inf, infinite=True)
    prices = numbers_in(grid, "cost", math.nan)
    facts = FeatureFacts({}, {}, _levels(grid, features))
    for row, name, lower, upper, cost in zip(
        grid.rows, features, lowers, uppers, prices, strict=True
    ):
        if not lower < upper:
            raise ValueError(f"row {row}: {name!r} has lower {lower:g}, not below upper {upper:g}")
        if cost < 0:
            raise ValueError(f"row {row}: {name!r} has the negative cost {cost:g}")
        if math.isfinite(lower) or math.isfinite(upper):
            facts.bounds[name] = (lower, upper)
        if not math.isnan(cost):
            facts.costs[name] = cost
    return replace(
        facts,
        descriptions=items.read_texts(grid, items.titled(grid, items.WORDING, but=named), features),
        labels=items.read_labels(grid, features, facts.levels, facts.bounds),
        scales=items.read_scales(grid, features),
        keys=items.read_keys(grid, features),
    )


def _levels(grid: Grid, features: list[str]) -> dict[str, list[float]]:
    """Such as `1 2 3`, `0; 0.5; 1` or `1..5`."""
    if (name := column_titled(grid, "levels")) is None:
        return {}
    found = {}
    for position, text in enumerate(grid.text(name)):
        if whole := _WHOLE_RANGE.fullmatch(text):
            numbers: list[float | None] = [*map(float, range(int(whole[1]), int(whole[2]) + 1))]
        else:
            # Beside another separator, a comma that no space follows is a decimal mark.
            is_marked = re.search(r"[;|]|[^,\s]\s", text)
            parts = re.split(r",?\s+|\s*[;|]\s*" if is_marked else r",\s*", text)
            numbers = [to_number(part.replace(",", "."), ".") for part in filter(None, parts)]
        if text and (len(numbers) < 2 or None in numbers):
            raise ValueError(
                f"{grid.place(position, name)} must list two or more numbers, as in '1 2 3' or "
                f"'1..5', not {text!r}"
            )
        if text:
            found[features[position]] = [number for number in numbers if number is not None]
    return found
