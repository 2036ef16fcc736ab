"""An assessment's batch as `lm_eval --samples` takes it, and the results that the harness wrote."""

from __future__ import annotations

import json
import re
from collections.abc import Hashable, Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from skillinfer._present.words import counted, listed
from skillinfer._support.atomic import atomic_write
from skillinfer._support.errors import warn
from skillinfer.io.grid import Grid
from skillinfer.io.harness_table import ITEM

__all__: list[str] = []


Found = dict[tuple[Hashable, Hashable], tuple[float, float]]


def write_choices(
    batch: pd.DataFrame, path: Path, entities: Iterable[Hashable]
) -> dict[Hashable, tuple[Path, list[str]]]:
    paths = _paths(path, entities)
    chosen: dict[Hashable, dict[str, list[int]]] = {}
    for entity, feature in zip(batch["entity"], batch["feature"], strict=True):
        if entity not in paths:
            raise ValueError(f"the batch has {entity!r}, which is not among {listed(paths)}")
        if not (item := ITEM.fullmatch(str(feature))):
            raise ValueError(
                f"lm_eval --samples takes items, named as in 'arc_easy/12', and {feature!r} is "
                "none: write the batch as a table"
            )
        chosen.setdefault(entity, {}).setdefault(item["task"], []).append(int(item["id"]))
    for entity, file in paths.items():
        if entity not in chosen:
            file.unlink(missing_ok=True)
            continue
        # The harness logs items under the wrong ids unless these ascend.
        samples = {task: sorted(ids) for task, ids in chosen[entity].items()}
        with atomic_write(file) as temporary:
            temporary.write_text(json.dumps(samples) + "\n", "utf-8")
    return {entity: (paths[entity], list(tasks)) for entity, tasks in chosen.items()}


def _paths(path: Path, entities: Iterable[Hashable]) -> dict[Hashable, Path]:
    names = {entity: re.sub(r"[^\w.@-]", "__", str(entity)) for entity in entities}
    if len(names) == 1:
        return dict.fromkeys(names, path)
    if len({name.casefold() for name in names.values()}) < len(names):
        raise ValueError(f"two of {listed(names)} would share a file's name: rename one")
    stem = re.sub(r"(?i)(?:\.samples)?\.json$", "", path.name)
    return {entity: path.with_name(f"{stem}.{name}.samples.json") for entity, name in names.items()}


def results_of(
    grid: Grid,
    path: object,
    entities: Iterable[Hashable],
    features: Iterable[Hashable],
    runs: pd.DataFrame | None,
) -> pd.DataFrame:
    """A harness grid as `Assessment.tell` takes it. Of `runs`, only those without a value."""
    for note in grid.notes:
        warn(f"{path}: ", note)
    rows = _rows(list(grid.text(grid.stored_index[0])), list(entities), path)
    unknown = np.full(len(grid.rows), np.nan)
    found = {
        (entity, feature): (value, errors[row])
        for feature in features
        if (name := str(feature)) in grid.descriptions
        for errors in [grid.columns[grid.errors[name]] if name in grid.errors else unknown]
        for entity, row in rows.items()
        if not np.isnan(value := grid.columns[name][row])
    }
    if runs is not None:
        found = _news(found, runs, path)
    return pd.DataFrame(
        [(*pair, *numbers) for pair, numbers in found.items()],
        columns=["entity", "feature", "value", "stderr"],
        dtype=object,
    ).astype({"value": float, "stderr": float})


def _rows(models: list[str], entities: list[Hashable], path: object) -> dict[Hashable, int]:
    """An entity may be named by the end of its model's label: a last folder, or a revision."""
    rows = {}
    for entity in entities:
        name = str(entity)
        ends = [model for model in models if model.endswith((f"/{name}", f"@{name}"))]
        matches = [name] if name in models else ends
        if len(matches) > 1:
            raise ValueError(f"{entity!r} may be any of {listed(matches)} in {path}")
        if matches:
            rows[entity] = models.index(matches[0])
    if not rows:
        raise ValueError(
            f"{path} has results for {listed(models)}, and none for {listed(entities)}: name each "
            "entity as its model, or as the part after its last / or @"
        )
    if len(set(rows.values())) < len(rows):
        raise ValueError(f"two of {listed(rows)} are one model in {path}")
    return rows


def _news(found: Found, runs: pd.DataFrame, path: object) -> Found:
    """The harness adds to its folder, which so holds the earlier rounds too."""
    pairs = zip(runs["entity"].tolist(), runs["feature"].tolist(), strict=True)
    told = dict(zip(pairs, runs["value"].tolist(), strict=True))
    asked = {pair: numbers for pair, numbers in found.items() if pair in told}
    news = {pair: numbers for pair, numbers in asked.items() if np.isnan(told[pair])}
    if changed := [p for p, (value, _) in asked.items() if p not in news and value != told[p]]:
        raise ValueError(f"{path} has another result for {listed(changed, 3)} than was told before")
    if not news and (runs["status"] == "awaited").any():
        raise ValueError(f"{path} has none of the awaited results: run the last batch")
    if len(asked) < len(found):
        extra = counted(len(found) - len(asked), "result")
        warn(f"{path}: left out {extra} that no batch has asked for.")
    return news
