"""An assessment's files: the batch that it asks for, and the results that come back."""

from __future__ import annotations

import json
import os
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._support.atomic import atomic_write
from skillinfer._table.suspicions import warn_of_unread_errors
from skillinfer.io.numeric import Numbers
from skillinfer.io.sources import read_bytes, read_grid
from skillinfer.io.typed import find_labels
from skillinfer.io.writing import write_table

__all__ = ["read_results", "write_batch"]

_LABELS = ["entity", "feature"]


def write_batch(batch: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write `Assessment.ask()` atomically: as a JSON list of records, or as `write_table` does."""
    texts = batch[_LABELS].map(str)
    if _suffix(path) != ".json":
        write_table(texts, path, index=False)
        return
    with atomic_write(path) as temporary:
        temporary.write_text(json.dumps(texts.to_dict("records"), indent=2) + "\n", "utf-8")


def read_results(
    path: str | os.PathLike[str], *, entities: Iterable[Hashable], features: Iterable[Hashable]
) -> pd.DataFrame:
    """Read results for `Assessment.tell`, with their names matched to these labels.

    The file is a table, a JSON list of records or JSON Lines, with entity, feature, value and
    perhaps stderr. A value that is empty, null or the word `failed` reports a failed run.
    """
    table = _from_json(path) if _suffix(path) in (".json", ".jsonl") else _from_table(path)
    for name, labels in zip(_LABELS, (entities, features), strict=True):
        table[name] = pd.Series(find_labels(table[name], labels, kind=name), dtype=object)
    return table


def _suffix(path: str | os.PathLike[str]) -> str:
    return Path(path).suffix.lower()


def _from_table(path: str | os.PathLike[str]) -> pd.DataFrame:
    grid = read_grid(path)
    spelt = {name.casefold(): name for name in grid.columns}
    warn_of_unread_errors(spelt)
    wanted = [*_LABELS, "value", *["stderr"] * ("stderr" in spelt)]
    entity, feature, *numeric = (grid.find(spelt.get(name, name)) for name in wanted)
    numbers = Numbers(grid, "failed").read(numeric)
    return pd.DataFrame(
        dict(zip(wanted, [grid.text(entity), grid.text(feature), *numbers.T], strict=True))
    )


def _from_json(path: str | os.PathLike[str]) -> pd.DataFrame:
    try:
        text = read_bytes(path)
        is_lines = _suffix(path) == ".jsonl"
        records = [*map(json.loads, text.strip().splitlines())] if is_lines else json.loads(text)
    except (json.JSONDecodeError, UnicodeError) as error:
        raise ValueError(f"{path} is not valid JSON: {error}") from None
    if not isinstance(records, list):
        raise ValueError(f"{path} must hold a list of records with entity, feature and value")
    rows = []
    for place, record in enumerate(records, 1):
        if not isinstance(record, dict) or not {*_LABELS, "value"} <= record.keys():
            raise ValueError(f"record {place} of {path} needs entity, feature and value")
        given = [record.get(name) for name in ("value", "stderr")]
        numbers: list[Any] = [np.nan if number in (None, "failed") else number for number in given]
        if odd := [number for number in numbers if not isinstance(number, int | float)]:
            raise ValueError(f"record {place} of {path} has {odd[0]!r}, which is not a number")
        rows.append([str(record["entity"]), str(record["feature"]), *map(float, numbers)])
    warn_of_unread_errors({name: None for record in records for name in record})
    return pd.DataFrame(rows, columns=[*_LABELS, "value", "stderr"])
