"""An interview's answers and skips as JSON."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Hashable, Mapping
from pathlib import Path

from skillinfer._present.messages import Message, Option
from skillinfer._support.versioned import JsonFormat
from skillinfer._table.labels import Labels

__all__: list[str] = []


_FORMAT = JsonFormat(
    tag="skillinfer-interview",
    version=1,
    kind="a saved interview",
    written_by="one",
    advice=Message("give another file with ", Option("state")),
)


def save(
    steps: Mapping[Hashable, float | None], features: Labels, entity: Hashable, path: Path
) -> None:
    """A skipped feature has the value None."""
    listed = [{"feature": str(name), "value": value} for name, value in steps.items()]
    named = {} if entity is None else {"name": str(entity)}
    _FORMAT.write(path, {"features": _fingerprint(features), **named, "steps": listed})


def load(features: Labels, entity: Hashable, path: Path) -> dict[Hashable, float | None]:
    by_text = {str(name): name for name in features.names}
    with _FORMAT.reading(path.read_bytes(), path) as document:
        if document["features"] != _fingerprint(features):
            owner = "a table with other features"
        elif entity is not None and document.get("name", str(entity)) != str(entity):
            owner = f"{document['name']!r}, not to {entity!r}"
        else:
            return {by_text[step["feature"]]: step["value"] for step in document["steps"]}
    raise _FORMAT.error(f"{path} belongs to {owner}")


def _fingerprint(features: Labels) -> str:
    """Of the features alone, so that an interview outlives a table's new rows and its refit."""
    return hashlib.sha256(json.dumps(sorted(map(str, features.names))).encode()).hexdigest()
