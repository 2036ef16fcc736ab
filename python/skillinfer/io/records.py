"""Plain tables with a header: predictions, attributes, facts about features, and targets."""

from __future__ import annotations

import math
import os
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

import numpy as np
import pandas as pd

from skillinfer._present.messages import Message
from skillinfer._present.words import listed, unknown_label
from skillinfer._support.errors import OptionError, warn
from skillinfer._support.json_text import load_json
from skillinfer._table.cells import as_text, to_number
from skillinfer.io.cell_messages import OR_MISSING_OR_TEXT
from skillinfer.io.declared import NaValues, Recode, Rows
from skillinfer.io.decoding import json_as_utf8
from skillinfer.io.grid import Grid
from skillinfer.io.labels import is_identifier
from skillinfer.io.names import names_summary
from skillinfer.io.numeric import Numbers
from skillinfer.io.sources import read_bytes, read_grid
from skillinfer.io.table import Names, as_names

__all__ = ["FeatureFacts", "read_features", "read_records", "read_targets"]

# The clause that leads up to an option, as in ": pass sep=" and ", or pass skip_rows=".
_ADVICE = re.compile(r"(?:[:;.]|, or) (?:pass|leave out|If) [^:;]*$")
_CLOSING_ROWS = 8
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
    skip_rows: Rows = None,
    recode: Recode = None,
) -> pd.DataFrame:
    """Read every row and column of a table, numbers as float64 and the rest as text.

    Ids (`person`, `id`, `007`) and the columns named in `text` stay text, so that they match the
    labels of `read_table`, whose other options these are. So does a column that ends in `Total`.
    """
    grid = read_grid(
        path,
        sheet=sheet,
        encoding=encoding,
        sep=sep,
        decimal=decimal,
        header_row=header_row,
        skip_rows=skip_rows,
    )
    grid.refuse_repeats()
    numbers = Numbers(grid, na_values, recode)
    as_typed = {grid.find(name) for name in as_names(text)}.union(grid.stored_index)
    numeric = [
        name
        for name in grid.columns
        if name not in as_typed
        and numbers.kind(name) == "number"
        and not is_identifier(grid, numbers, name)
        and not _has_title(numbers, name)
    ]
    values = numbers.read(numeric, advice=OR_MISSING_OR_TEXT)
    parsed = dict(zip(numeric, values.T, strict=True))
    return pd.DataFrame(
        {name: parsed[name] if name in parsed else numbers.text(name) for name in grid.columns}
    )


def _has_title(numbers: Numbers, name: str) -> bool:
    """Whether `Total` or the like stands among the last cells, as the title of a summary row."""
    cells, missing = numbers.grid.columns[name], numbers.declared[name].missing_words
    words = (as_text(cell) for cell in cells[-_CLOSING_ROWS:] if isinstance(cell, str))
    return any(names_summary(word) and word.casefold() not in missing for word in words)


def read_features(
    path: str | os.PathLike[str], *, features: Iterable[Hashable] | None = None
) -> FeatureFacts:
    """Read a table with the column `feature` and any of `lower`, `upper`, `levels` and `cost`.

    Given a table's `features`, it leaves out any others, with a warning.
    """
    with side_file(path):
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


@contextmanager
def side_file(path: str | os.PathLike[str]) -> Iterator[None]:
    """Errors name this file among several, and suggest no option: those are for the table."""
    try:
        yield
    except (ValueError, KeyError) as error:
        cause = str(error.args[0])
        if isinstance(error, OptionError) and error.options:
            lead = takewhile(lambda part: isinstance(part, str), Message(*error.args).parts)
            cause = _ADVICE.sub("", "".join(map(str, lead)))
            cause += ". Correct the file, or save it as CSV in UTF-8 with the names in row 1"
        kind = next(each for each in (KeyError, OptionError, ValueError) if isinstance(error, each))
        raise kind(cause if str(path) in cause else f"{path}: {cause}") from None


def _feature_facts(path: str | os.PathLike[str]) -> FeatureFacts:
    grid = read_grid(path)
    grid.refuse_repeats()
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
        text = json_as_utf8(read_bytes(path), path)
        if not text.lstrip().startswith(b"["):  # a list of records is a table
            return _json_targets(load_json(text, path), path)
    with side_file(path):
        return _listed_targets(path)


def _listed_targets(path: str | os.PathLike[str]) -> dict[str, dict[str, float]]:
    grid = read_grid(path)
    grid.refuse_repeats()
    features = _names(grid, "feature")
    owners = _names(grid, "target") if _column(grid, "target") else features
    weights = _weights(grid)
    targets: dict[str, dict[str, float]] = {}
    for row, target, feature, weight in zip(grid.rows, owners, features, weights, strict=True):
        if feature in targets.setdefault(target, {}):
            raise ValueError(f"row {row}: target {target!r} lists {feature!r} a second time")
        targets[target][feature] = weight
    spellings: dict[str, str] = {}
    for target in () if owners is features else targets:
        plain = unicodedata.normalize("NFKC", target).casefold().rstrip(".")
        if (first := spellings.setdefault(plain, target)) != target:
            warn(f"{path} has both {first!r} and {target!r}, which are read as two targets.")
    return targets


def _weights(grid: Grid) -> list[float]:
    """Only an empty cell has the default: whoever wrote `n/a` or `-` did not mean 1."""
    weights, name = _numbers(grid, "weight", math.nan), _column(grid, "weight")
    for position, text in enumerate(grid.text(name) if name else []):
        if name and text and math.isnan(weights[position]):
            raise ValueError(
                f"{grid.place(position, name)} is {text!r}, which is no weight: "
                "give a number, or delete the row"
            )
    return [1.0 if math.isnan(weight) else weight for weight in weights]


def _json_targets(targets: object, path: str | os.PathLike[str]) -> dict[str, dict[str, float]]:
    if not isinstance(targets, dict) or not targets:
        raise ValueError(f"{path} must hold a mapping {{target: {{feature: weight}}}}")
    for target, weights in targets.items():
        if not isinstance(weights, dict) or not weights:
            raise ValueError(f"target {target!r} must map features to weights")
        for feature, weight in weights.items():
            if type(weight) not in (int, float) or not abs(weight) <= sys.float_info.max:
                raise ValueError(
                    f"the weight of {feature!r} in target {target!r} is {weight!r}, not a number"
                )
            weights[feature] = float(weight)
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
