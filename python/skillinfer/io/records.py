"""Plain tables with a header: predictions, attributes and targets."""

from __future__ import annotations

import math
import os
import sys
from pathlib import Path

import pandas as pd

from skillinfer._support.errors import warn
from skillinfer._support.json_text import load_json
from skillinfer._table.cells import as_text
from skillinfer.io.cell_messages import OR_MISSING_OR_TEXT
from skillinfer.io.declared import NaValues, Recode, Rows
from skillinfer.io.decoding import json_as_utf8
from skillinfer.io.grid import Grid
from skillinfer.io.labels import is_identifier
from skillinfer.io.names import names_summary
from skillinfer.io.numeric import Numbers
from skillinfer.io.side_files import column_titled, names_in, near_spellings, numbers_in, side_file
from skillinfer.io.sources import read_bytes, read_grid
from skillinfer.io.table import Names, as_names

__all__ = ["read_records", "read_targets"]

_CLOSING_ROWS = 8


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
    """Read every row and column of a table, such as a file of predictions, and leave nothing out.

    The keyword options are those of the same names in `ReadOptions`.

    Returns:
        A frame with numbered rows, whose numbers are float64 and whose other columns are text. Ids
        (`person`, `id`, `007`) and the columns named in `text` stay text, so that they match the
        labels from `read_table`. So does a column with a word such as `Total` in its last rows.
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


def read_targets(path: str | os.PathLike[str]) -> dict[str, dict[str, float]]:
    """Read targets, which are named weighted means of features.

    Args:
        path: A table with the columns `target`, `feature` and `weight`, or JSON of the form
            `{target: {feature: weight}}`. In a table, an empty or absent weight is 1, and one such
            as `n/a` is an error. Without the column `target`, each feature is a target of its own.

    Returns:
        Each target's weights by feature, as `targets=` takes them.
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
    features = names_in(grid, "feature")
    owners = names_in(grid, "target") if column_titled(grid, "target") else features
    weights = _weights(grid)
    targets: dict[str, dict[str, float]] = {}
    for row, target, feature, weight in zip(grid.rows, owners, features, weights, strict=True):
        if feature in targets.setdefault(target, {}):
            raise ValueError(f"row {row}: target {target!r} lists {feature!r} a second time")
        targets[target][feature] = weight
    for first, other in near_spellings(() if owners is features else targets):
        warn(f"{path} has both {first!r} and {other!r}, which are read as two targets.")
    return targets


def _weights(grid: Grid) -> list[float]:
    """Only an empty cell has the default: whoever wrote `n/a` or `-` did not mean 1."""
    weights, name = numbers_in(grid, "weight", math.nan), column_titled(grid, "weight")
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
