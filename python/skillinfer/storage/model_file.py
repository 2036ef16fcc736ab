"""A table with its fitted methods, as the sections of a model file."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from skillinfer._native import core
from skillinfer._present.messages import Message, Option
from skillinfer._support.arrays import Floats
from skillinfer._support.atomic import atomic_write
from skillinfer._support.json_text import load_json
from skillinfer._support.versioned import package_version
from skillinfer._table.bounds import Bounds
from skillinfer._table.columns import Columns
from skillinfer._table.dataset import Dataset
from skillinfer._table.instrument import Instrument
from skillinfer._table.labels import Labels
from skillinfer.storage import labels
from skillinfer.storage.container import read_sections, write_sections
from skillinfer.storage.state import GAUSSIAN, StoredFit, StoredPopulation

__all__: list[str] = []


_GAUSSIAN_PARTS = ["mean", "covariance", "inflation", "fit"]


def save(stored: StoredPopulation, path: str | os.PathLike[str]) -> None:
    with atomic_write(path) as temporary, temporary.open("wb") as stream:
        write(stored, stream)


def load(path: str | os.PathLike[str]) -> StoredPopulation:
    with Path(path).expanduser().open("rb") as stream:
        return read(stream, str(path))


def write(stored: StoredPopulation, stream: BinaryIO) -> None:
    data = stored.data
    arrays = {
        **stored.fits[GAUSSIAN].state,
        "lower": data.bounds.lower,
        "upper": data.bounds.upper,
        "weights": 1 / data.scale,
        "columns": data.columns.summary,
        "table": data.values,
    }
    if data.errors is not None:
        arrays["standard_errors"] = data.errors
    if stored.novelty_limits is not None:
        arrays["novelty_limits"] = stored.novelty_limits
    for name, fit in stored.fits.items():
        arrays |= {_section(name, part): array for part, array in fit.state.items()}
    is_low_rank = "factor" in arrays
    if is_low_rank and len(data.values):
        arrays["factor_rest"] = _rest_of(arrays.pop("factor"), data.values)
    description = {
        "writer": package_version(),
        "features": labels.encode_index(data.features.index),
        "entities": labels.encode_index(data.entities.index),
        "attributes": labels.encode_frame(data.attributes),
        "descriptions": data.descriptions,
        "instrument": data.instrument and _encode_instrument(data.instrument),
        "levels": [each.tolist() for each in data.bounds.levels],
        "normalize": data.normalize,
        "covariance": data.estimator,
        "notes": stored.notes,
        "note_parts": [Message(note).parts for note in stored.notes],
        # Version 0.1 takes whatever is listed here for revision 1, so it is left to fit its own.
        "models": {},
        "methods": {name: _encode_fit(fit) for name, fit in stored.fits.items()},
        "shapes": {name: array.shape for name, array in arrays.items()},
    }
    names = "".join(str(name).replace("\0", " ") + "\0" for name in data.features.names)
    sections: dict[str, bytes | memoryview] = {
        "features": names.encode(errors="replace"),
        "description": json.dumps(description, allow_nan=False).encode(),
    }
    for name, array in arrays.items():
        sections[name] = np.ascontiguousarray(array, dtype="<f8").reshape(-1).data
    write_sections(stream, sections, 2 if is_low_rank else 1)


def read(stream: BinaryIO, source: str) -> StoredPopulation:
    sections = read_sections(stream, source)
    try:
        return _decode(sections)
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{source} is damaged: {error!r}") from error


def _rest_of(factor: Floats, table: Floats) -> Floats:
    """The entries that the table does not give: at its holes, and past its last row."""
    is_rest = np.ones(factor.shape, dtype=bool)
    is_rest[:, : len(table)] = np.isnan(table).T
    return factor[is_rest]


def _section(method: str, part: str) -> str:
    return part if method == GAUSSIAN else f"{method}.{part}"


def _encode_fit(fit: StoredFit) -> dict[str, Any]:
    return {
        "revision": fit.revision,
        "writer": fit.writer,
        "settings": fit.settings,
        "seed": fit.seed,
        "groups": None if fit.groups is None else fit.groups.tolist(),
        "state": list(fit.state),
    }


def _encode_instrument(instrument: Instrument) -> dict[str, Any]:
    return {
        "labels": [list(each.items()) for each in instrument.labels],
        "scales": instrument.scales,
        "reversed": instrument.is_reversed,
    }


def _decode_instrument(entry: dict[str, Any], n_features: int) -> Instrument:
    if any(len(entry[part]) != n_features for part in ("labels", "scales", "reversed")):
        raise ValueError("the instrument does not have an item for each feature")
    return Instrument(
        tuple({float(number): str(words) for number, words in each} for each in entry["labels"]),
        tuple(map(str, entry["scales"])),
        tuple(map(bool, entry["reversed"])),
    )


def _decode(sections: dict[str, bytes]) -> StoredPopulation:
    # The labels of a long table may rightly pass the usual limit on size.
    text = sections["description"]
    description: dict[str, Any] = load_json(text, "its description", max_bytes=len(text))

    def array(name: str) -> Floats:
        if name == "factor" and name not in sections:
            weight = array("row_weight").item()
            return core.rebuild_factor(array("table"), array("mean"), weight, array("factor_rest"))
        return np.frombuffer(sections[name], dtype="<f8").reshape(description["shapes"][name])

    def fit(name: str, entry: dict[str, Any]) -> StoredFit:
        groups = entry.get("groups")
        return StoredFit(
            state={part: array(_section(name, part)) for part in entry["state"]},
            groups=None if groups is None else np.array(groups, dtype=np.int64),
            **{
                key: entry[key]
                for key in ("revision", "writer", "settings", "seed")
                if key in entry
            },
        )

    entities = labels.decode_index(description["entities"])
    features, items = labels.decode_index(description["features"]), description.get("instrument")
    data = Dataset(
        Labels(features, "feature"),
        Labels(entities, "entity"),
        array("table"),
        Columns(array("columns")),
        Bounds(array("lower"), array("upper"), tuple(map(np.array, description.get("levels", ())))),
        labels.decode_frame(description["attributes"], entities),
        description["normalize"],
        description["covariance"],
        tuple(description.get("descriptions") or ()) or None,
        array("standard_errors") if "standard_errors" in sections else None,
        _decode_instrument(items, len(features)) if items else None,
    )
    unrevised = {GAUSSIAN: _GAUSSIAN_PARTS} | description["models"]
    entries = {name: {"state": parts} for name, parts in unrevised.items()}
    entries |= description.get("methods", {})
    notes = description.get("note_parts", [[note] for note in description["notes"]])
    return StoredPopulation(
        data,
        {name: fit(name, entry) for name, entry in entries.items()},
        tuple(
            Message(*(p if isinstance(p, str) else Option(*p) for p in parts)) for parts in notes
        ),
        array("novelty_limits") if "novelty_limits" in sections else None,
    )
