"""A profile as JSON: its observations in plain sight, and its population's model file inside."""

from __future__ import annotations

import base64
import io
import os
from pathlib import Path

from skillinfer._support.atomic import atomic_write
from skillinfer._support.versioned import JsonFormat
from skillinfer.storage import model_file
from skillinfer.storage.labels import decode_value, encode_value
from skillinfer.storage.state import StoredProfile

__all__: list[str] = []


_FORMAT = JsonFormat(
    tag="skillinfer-profile", version=1, kind="a profile", written_by="Profile.to_json"
)


def dump(profile: StoredProfile, path: str | os.PathLike[str] | None) -> str:
    model, prior_mean = io.BytesIO(), profile.prior_mean
    within = profile.noise_within
    model_file.write(profile.population, model)
    text = _FORMAT.dumps(
        {
            "method": profile.method,
            "revision": profile.population.fits[profile.method].revision,
            "observations": [
                {"feature": encode_value(feature), "value": value, "noise": noise}
                for feature, value, noise in profile.observations
            ],
            "noise": profile.noise.tolist(),
            "noise_within": None if within is None else within.tolist(),
            "prior_mean": None if prior_mean is None else [encode_value(v) for v in prior_mean],
            "name": encode_value(profile.name),
            "attributes": [
                {"attribute": encode_value(attribute), "value": encode_value(value)}
                for attribute, value in (profile.attributes or {}).items()
            ],
            "population": base64.b64encode(model.getvalue()).decode(),
        }
    )
    if path is not None:
        with atomic_write(path) as temporary:
            temporary.write_text(text)
    return text


def load(source: str | os.PathLike[str]) -> StoredProfile:
    is_text = isinstance(source, str) and source.lstrip()[:1] in ("{", "[", "")
    name = "the profile" if is_text else str(source)
    content = str(source) if is_text else Path(source).expanduser().read_bytes()
    with _FORMAT.reading(content, name) as document:
        model = io.BytesIO(base64.b64decode(document["population"]))
        method, noise, start = str(document["method"]), document["noise"], document["prior_mean"]
        start = None if start is None else [decode_value(value) for value in start]
        observations = [
            (decode_value(o["feature"]), o["value"], o["noise"]) for o in document["observations"]
        ]
        label, within = decode_value(document.get("name")), document.get("noise_within")
        attributes = {
            decode_value(each["attribute"]): decode_value(each["value"])
            for each in document.get("attributes", ())
        }
    population = model_file.read(model, name)
    features = population.data.features
    return StoredProfile(
        population=population,
        method=method,
        observations=observations,
        noise=features.align_noise(noise, "noise"),
        noise_within=None if within is None else features.align_noise(within, "noise_within"),
        prior_mean=None if start is None else features.align(start, "prior_mean"),
        name=label,
        attributes=attributes or None,
    )
