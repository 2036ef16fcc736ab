"""An assessment's files: the batch that it asks for, and the results that come back."""

from __future__ import annotations

import json
import os
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._support.atomic import atomic_write
from skillinfer._support.json_text import load_json_values
from skillinfer._table.suspicions import warn_of_unread_errors
from skillinfer.io.decoding import json_as_utf8
from skillinfer.io.grid import Grid
from skillinfer.io.numeric import Numbers
from skillinfer.io.parquet import find_parts
from skillinfer.io.side_files import side_file
from skillinfer.io.sources import read_bytes, read_grid
from skillinfer.io.typed import find_labels
from skillinfer.io.writing import write_table

__all__ = ["is_harness_output", "read_results", "write_batch", "write_samples"]

_LABELS = ["entity", "feature"]


def write_batch(batch: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write the batch from `Assessment.ask()`, with the columns `entity` and `feature`.

    A name that ends in `.json` gets a list of records, and any other what `write_table` writes.
    """
    texts = batch[_LABELS].map(str)
    if _suffix(path) != ".json":
        write_table(texts, path, index=False)
        return
    with atomic_write(path) as temporary:
        temporary.write_text(json.dumps(texts.to_dict("records"), indent=2) + "\n", "utf-8")


def write_samples(
    batch: pd.DataFrame, path: str | os.PathLike[str], *, entities: Iterable[Hashable]
) -> dict[Hashable, tuple[Path, list[str]]]:
    """Write the batch from `Assessment.ask()` as `lm_eval --samples` takes it.

    Args:
        batch: The runs to make. Their features must be named TASK/DOC_ID.
        path: The file for a single entity. Several get a file each, such as
            `batch.NAME.samples.json` for `batch.samples.json`.
        entities: All of the assessment's entities. The file of one with nothing to run is deleted,
            since the harness takes an empty choice for all items.

    Returns:
        For each entity with something to run, its file and the tasks for `lm_eval --tasks`.
    """
    from skillinfer.io.harness_runs import write_choices

    return write_choices(batch, Path(path).expanduser(), entities)


def read_results(
    path: str | os.PathLike[str],
    *,
    entities: Iterable[Hashable],
    features: Iterable[Hashable],
    descriptions: pd.Series[str] | None = None,
    task_metric: str | Sequence[str] | None = None,
    runs: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Read the results of an assessment's runs, for `Assessment.tell`.

    Args:
        path: A table, a JSON list of records or JSON Lines, with `entity`, `feature`, `value` and
            perhaps `stderr`, which a table may also give as `50.3 ± 1.0`. A value that is empty,
            null or the word `failed` reports a failed run. It may also be a file or folder of
            lm-evaluation-harness, which the last three arguments are for.
        entities: The assessment's entities, to which the file's names are matched.
        features: The population's features, likewise.
        descriptions: The population's `descriptions`, which record each task's metric.
        task_metric: The metric to read where `descriptions` record none, as in `ReadOptions`.
        runs: `Assessment.runs()`, so that only the results that it still lacks are returned.

    Returns:
        A frame with `entity`, `feature`, `value` (NaN for a failed run) and perhaps `stderr`.
    """
    from skillinfer.io import harness, harness_runs

    features = list(features)
    has_records = _suffix(path) in (".json", ".jsonl") and not Path(path).expanduser().is_dir()
    table = _from_json(path) if has_records else None
    if table is None:
        with side_file(path):
            metric = harness.fitting(features, descriptions, task_metric)
            grid = read_grid(path, task_metric=metric)
            table = None if grid.from_tool else _from_table(grid)
        if table is None:
            return harness_runs.results_of(grid, path, entities, features, runs)
    for name, labels in zip(_LABELS, (entities, features), strict=True):
        table[name] = pd.Series(find_labels(table[name], labels, kind=name), dtype=object)
    return table


def is_harness_output(path: str | os.PathLike[str]) -> bool:
    """Say whether `read_table` takes this file or folder for lm-evaluation-harness's."""
    if (folder := Path(path).expanduser()).is_dir():
        return not find_parts(folder)
    try:
        # With this option, which chooses no metric, any other format is refused unparsed.
        return read_grid(path, task_metric=()).from_tool
    except ValueError:
        return False


def _suffix(path: str | os.PathLike[str]) -> str:
    return Path(path).suffix.lower()


def _from_table(grid: Grid) -> pd.DataFrame:
    grid.refuse_repeats()
    spelt = {name.casefold(): name for name in grid.columns}
    warn_of_unread_errors(spelt)
    wanted = [*_LABELS, "value", *["stderr"] * ("stderr" in spelt)]
    entity, feature, *numeric = (grid.find(spelt.get(name, name)) for name in wanted)
    numbers = Numbers(grid, "failed")
    columns = [grid.text(entity), grid.text(feature), *numbers.read(numeric).T]
    table = pd.DataFrame(dict(zip(wanted, columns, strict=True)))
    if "stderr" not in table and (errors := numbers.errors(numeric[0])) is not None:
        table["stderr"] = errors
    return table


def _records(text: bytes, path: object) -> list[Any] | None:
    """None for a file of the harness."""
    from skillinfer.io.harness_files import documents_of, is_log, is_summary

    if is_log(text):
        return None
    if not (values := load_json_values(text, path)):
        raise ValueError(f"{path} is empty")
    records = documents_of(values)
    return None if records and all(map(is_summary, records)) else records


def _from_json(path: str | os.PathLike[str]) -> pd.DataFrame | None:
    """Unlike in a table, a record without a value is an error, and no failed run."""
    records = _records(json_as_utf8(read_bytes(path), path), path)
    if records is None:
        return None
    rows = []
    for place, record in enumerate(records, 1):
        if not isinstance(record, dict) or not {*_LABELS, "value"} <= record.keys():
            raise ValueError(f"record {place} of {path} needs entity, feature and value")
        given = [record.get(name) for name in ("value", "stderr")]
        numbers: list[Any] = [np.nan if number in (None, "failed") else number for number in given]
        if odd := [number for number in numbers if not isinstance(number, int | float)]:
            raise ValueError(f"record {place} of {path} has {odd[0]!r}, which is not a number")
        # By way of its digits, an integer beyond a float's range is infinite and no OverflowError.
        numbers = [float(str(n) if type(n) is int else n) for n in numbers]
        rows.append([str(record["entity"]), str(record["feature"]), *numbers])
    warn_of_unread_errors({name: None for record in records for name in record})
    return pd.DataFrame(rows, columns=[*_LABELS, "value", "stderr"])
