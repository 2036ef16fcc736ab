"""A population, with its fitted models, as the sections of a model file."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from skillinfer._arrays import Floats
from skillinfer._bounds import Bounds
from skillinfer._columns import Columns
from skillinfer._dataset import Dataset
from skillinfer._labels import Labels
from skillinfer._threads import count_threads
from skillinfer.io import atomic_write
from skillinfer.methods.kalman import Kalman
from skillinfer.methods.registry import BUILT_IN
from skillinfer.population import Population
from skillinfer.storage import labels
from skillinfer.storage.container import read_sections, write_sections


def save(population: Population, path: str | os.PathLike[str]) -> None:
    with atomic_write(path) as temporary, temporary.open("wb") as stream:
        write(population, stream)


def load(path: str | os.PathLike[str]) -> Population:
    with Path(path).expanduser().open("rb") as stream:
        return read(stream, str(path))


def write(population: Population, stream: BinaryIO) -> None:
    data, gaussian = population._data, population._gaussian
    arrays = {
        "mean": gaussian.mean,
        "covariance": gaussian.covariance,
        "inflation": gaussian.inflation,
        "fit": np.array([gaussian.shrinkage, gaussian.iterations, gaussian.converged]),
        "lower": data.bounds.lower,
        "upper": data.bounds.upper,
        "weights": 1 / data.scale,
        "columns": data.columns.summary,
        "table": data.values,
    }
    states = {
        name: model.state() for name, model in population._models.items() if hasattr(model, "state")
    }
    for name, state in states.items():
        arrays |= {f"{name}.{part}": array for part, array in state.items()}
    description = {
        "features": labels.encode_index(data.features.index),
        "entities": labels.encode_index(data.entities.index),
        "attributes": labels.encode_frame(data.attributes),
        "normalize": data.normalize,
        "covariance": data.estimator,
        "notes": population.notes,
        "models": {name: list(state) for name, state in states.items()},
        "shapes": {name: array.shape for name, array in arrays.items()},
    }
    names = "".join(str(name).replace("\0", " ") + "\0" for name in data.features.names)
    sections: dict[str, bytes | memoryview] = {
        "features": names.encode(errors="replace"),
        "description": json.dumps(description, allow_nan=False).encode(),
    }
    for name, array in arrays.items():
        sections[name] = np.ascontiguousarray(array, dtype="<f8").reshape(-1).data
    write_sections(stream, sections)


def read(stream: BinaryIO, source: str) -> Population:
    sections = read_sections(stream, source)
    try:
        return _restore(sections)
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{source} is damaged: {error!r}") from error


def _restore(sections: dict[str, bytes]) -> Population:
    description: dict[str, Any] = json.loads(sections["description"])

    def array(name: str) -> Floats:
        return np.frombuffer(sections[name], dtype="<f8").reshape(description["shapes"][name])

    entities = labels.decode_index(description["entities"])
    data = Dataset(
        Labels(labels.decode_index(description["features"]), "feature"),
        Labels(entities, "entity"),
        array("table"),
        Columns(array("columns")),
        Bounds(array("lower"), array("upper")),
        labels.decode_frame(description["attributes"], entities),
        description["normalize"],
        description["covariance"],
    )
    shrinkage, iterations, converged = array("fit").tolist()
    context = data.context(count_threads())
    gaussian = Kalman(
        array("mean"),
        array("covariance"),
        array("inflation"),
        shrinkage,
        int(iterations),
        bool(converged),
        context,
    )
    population = Population(data, gaussian, description["notes"])
    for name, parts in description["models"].items():
        method: Any = BUILT_IN[name]
        state = {part: array(f"{name}.{part}") for part in parts}
        population._models[name] = method(data.values, state, context=context)
    return population
