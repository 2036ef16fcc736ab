"""A profile as JSON: its observations in plain sight, and its population's model file inside."""

from __future__ import annotations

import base64
import io
import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from skillinfer._labels import Labels
from skillinfer.io import atomic_write
from skillinfer.population import Population
from skillinfer.profile import Profile
from skillinfer.storage import population_file
from skillinfer.storage.labels import decode_value, encode_value

FORMAT = "skillinfer-profile"
FORMAT_VERSION = 1


def dump(profile: Profile, path: str | os.PathLike[str] | None) -> str:
    if not isinstance(profile._method, str):
        raise ValueError(
            "only a profile with a built-in method can be saved; keep `observed` instead"
        )
    model, names = io.BytesIO(), profile._data.features.names
    population_file.write(_least_needed(profile._population, profile._method), model)
    prior_mean = profile._prior_mean
    document = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "method": profile._method,
        "observations": [
            {"feature": encode_value(names[o.position]), "value": o.value, "noise": o.noise}
            for o in profile._observations
        ],
        "noise": profile._noise.tolist(),
        "prior_mean": None if prior_mean is None else [encode_value(v) for v in prior_mean],
        "population": base64.b64encode(model.getvalue()).decode(),
    }
    text = json.dumps(document, allow_nan=False)
    if path is not None:
        with atomic_write(path) as temporary:
            temporary.write_text(text)
    return text


def load(source: str | os.PathLike[str]) -> Profile:
    is_text = isinstance(source, str) and source.lstrip()[:1] in ("{", "[", "")
    name = "the profile" if is_text else str(source)
    try:
        document = json.loads(str(source) if is_text else Path(source).expanduser().read_bytes())
    except ValueError as error:
        raise ValueError(f"{name} is truncated, or is not JSON: {error}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f"{name} was not written by Profile.to_json")
    try:
        if document["version"] > FORMAT_VERSION:
            raise ValueError(
                f"{name} has format version {document['version']} from a newer skillinfer; "
                f"this one reads up to version {FORMAT_VERSION}"
            )
        return _restore(document, name)
    except (KeyError, TypeError) as error:
        raise ValueError(f"{name} is damaged: {error!r}") from error


def _restore(document: dict[str, Any], name: str) -> Profile:
    population = population_file.read(io.BytesIO(base64.b64decode(document["population"])), name)
    features, prior_mean = population._data.features, document["prior_mean"]
    if prior_mean is not None:
        prior_mean = features.align([decode_value(value) for value in prior_mean], "prior_mean")
    noise = features.align_noise(document["noise"], "noise")
    profile = Profile(population, method=document["method"], noise=noise, prior_mean=prior_mean)
    observations = [
        profile._checked(decode_value(o["feature"]), o["value"], o["noise"])
        for o in document["observations"]
    ]
    return profile._record(tuple(observations))


def _least_needed(population: Population, method: str) -> Population:
    """Other entities' rows travel with a profile only if its method looks them up."""
    data = population._data
    rowless = replace(
        data,
        entities=Labels([], "entity"),
        values=np.empty((0, len(data.features))),
        attributes=data.attributes.iloc[:0, :0],
    )
    least = Population(rowless, population._gaussian)
    return least if method in least._models else population
