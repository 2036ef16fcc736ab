"""Plain tables with a header: predictions, attributes, facts about features, and targets."""

from __future__ import annotations

import json
import math
import os
import re
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from skillinfer._present.words import listed, unknown_label
from skillinfer._support.errors import warn
from skillinfer._table.cells import to_number
from skillinfer.io.grid import Grid
from skillinfer.io.labels import is_identifier
from skillinfer.io.numeric import OR_MISSING_OR_TEXT, NaValues, Numbers
from skillinfer.io.sources import read_bytes, read_grid
from skillinfer.io.table import Names, as_names

__all__ = ["FeatureFacts", "read_features", "read_records", "read_targets"]

_WHOLE_RANGE = re.compile(r"(-?\d{1,4})\s*(?:\.\.|to)\s*(-?\d{1,4})")


@dataclass(frozen=True)
class FeatureFacts:
    """What is known of features beside their scores. A feature with no such fact is absent."""

    #: Lower and upper bound; an open side is infinite.
    bounds: dict[str, tuple[float, float]]
    costs: dict[str, float]
    levels: dict[str, list[float]] = field(default_factory=dict)


def read_records(
    path: str | os.PathLike[str],
    *,
    text: Names = None,
    sheet: str | int | None = None,
    na_values: NaValues = None,
    encoding: str | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    header_row: int | None = None,
) -> pd.DataFrame:
    """Read every row and column of a table, numbers as float64 and the rest as text.

    Ids (`person`, `id`, `007`) and the columns named in `text` stay text, so that they match the
    labels of `read_table`, whose other options these are.
    """
    grid = read_grid(
        path, sheet=sheet, encoding=encoding, sep=sep, decimal=decimal, header_row=header_row
    )
    numbers = Numbers(grid, na_values)
    as_typed = {grid.find(name) for name in as_names(text)}.union(grid.stored_index)
    numeric = [
        name
        for name in grid.columns
        if name not in as_typed
        and numbers.kind(name) == "number"
        and not is_identifier(grid, numbers, name)
    ]
    values = numbers.read(numeric, advice=OR_MISSING_OR_TEXT)
    parsed = dict(zip(numeric, values.T, strict=True))
    return pd.DataFrame(
        {name: parsed[name] if name in parsed else numbers.text(name) for name in grid.columns}
    )


def read_features(
    path: str | os.PathLike[str], *, features: Iterable[Hashable] | None = None
) -> FeatureFacts:
    """Read a table with the column `feature` and any of `lower`, `upper`, `levels` and `cost`.

    Given a table's `features`, it leaves out any others, with a warning.
    """
    facts = _feature_facts(path)
    if features is None:
        return facts
    known, described = (
        set(map(str, features)),
        list({**facts.bounds, **facts.costs, **facts.levels}),
    )
    strangers = [name for name in described if name not in known]
    if len(strangers) == len(described):
        raise ValueError(f"{path} gives no bound, level or cost for any feature of the table")
    if strangers:
        warn(f"{path} describes {listed(strangers)}, which the table does not have.")
    return FeatureFacts(
        {name: pair for name, pair in facts.bounds.items() if name in known},
        {name: cost for name, cost in facts.costs.items() if name in known},
        {name: each for name, each in facts.levels.items() if name in known},
    )


def _feature_facts(path: str | os.PathLike[str]) -> FeatureFacts:
    grid = read_grid(path)
    features = _names(grid, "feature")
    if repeated := [name for name, count in Counter(features).items() if count > 1]:
        raise ValueError(f"{path} lists feature {listed(repeated)} more than once")
    lowers = _numbers(grid, "lower", -math.inf, infinite=True)
    uppers = _numbers(grid, "upper", math.inf, infinite=True)
    prices = _numbers(grid, "cost", math.nan)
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
    return facts


def _levels(grid: Grid, features: list[str]) -> dict[str, list[float]]:
    """Such as `1 2 3`, `0; 0.5; 1` or `1..5`."""
    if (name := _column(grid, "levels")) is None:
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


def read_targets(path: str | os.PathLike[str]) -> dict[str, dict[str, float]]:
    """Read each target's weights on features.

    The file is a table with the columns `target`, `feature` and `weight`, or JSON of the form
    `{target: {feature: weight}}`. A weight defaults to 1, and a target to its feature.
    """
    if ".json" in (suffix.lower() for suffix in Path(path).suffixes[-2:]):
        return _json_targets(path)
    grid = read_grid(path)
    features = _names(grid, "feature")
    owners = _names(grid, "target") if _column(grid, "target") else features
    weights = _numbers(grid, "weight", 1.0)
    targets: dict[str, dict[str, float]] = {}
    for row, target, feature, weight in zip(grid.rows, owners, features, weights, strict=True):
        if feature in targets.setdefault(target, {}):
            raise ValueError(f"row {row}: target {target!r} lists {feature!r} a second time")
        targets[target][feature] = weight
    return targets


def _json_targets(path: str | os.PathLike[str]) -> dict[str, dict[str, float]]:
    def without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
        if repeated := [key for key, n in Counter(key for key, _ in pairs).items() if n > 1]:
            raise ValueError(f"{path} lists {listed(repeated)} more than once")
        return dict(pairs)

    try:
        targets = json.loads(read_bytes(path), object_pairs_hook=without_repeats, parse_int=float)
    except (json.JSONDecodeError, UnicodeError) as error:
        raise ValueError(f"{path} is not valid JSON: {error}") from None
    if not isinstance(targets, dict) or not targets:
        raise ValueError(f"{path} must hold a mapping {{target: {{feature: weight}}}}")
    for target, weights in targets.items():
        if not isinstance(weights, dict) or not weights:
            raise ValueError(f"target {target!r} must map features to weights")
        for feature, weight in weights.items():
            if not isinstance(weight, float) or not math.isfinite(weight):
                raise ValueError(
                    f"the weight of {feature!r} in target {target!r} is {weight!r}, not a number"
                )
    return targets


def _column(grid: Grid, title: str) -> str | None:
    """The column with this title, also as `Cost ($)`, `lower_bound` or `Weights`."""
    found = [name for name in grid.columns if name.casefold() == title] or [
        name for name in grid.columns if name.casefold().startswith(title)
    ]
    if len(found) > 1:
        raise ValueError(f"each of {listed(found)} could be the column {title!r}: rename one")
    return found[0] if found else None


def _names(grid: Grid, title: str) -> list[str]:
    name = _column(grid, title)
    if name is None:
        raise unknown_label("column", title, grid.columns)
    texts = list(grid.text(name))
    if "" in texts:
        raise ValueError(f"{grid.place(texts.index(''), name)} is empty: fill it in")
    return texts


def _numbers(grid: Grid, title: str, default: float, *, infinite: bool = False) -> list[float]:
    name = _column(grid, title)
    if name is None:
        return [default] * len(grid.rows)
    values = Numbers(grid, None).read([name], infinite=infinite)[:, 0]
    return [float(value) for value in np.where(np.isnan(values), default, values)]
