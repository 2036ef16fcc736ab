"""An interview's answers and skips, in a file that is rewritten after each."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Hashable
from pathlib import Path

from skillinfer._checks import check_number
from skillinfer.cli.parsing import feature_of
from skillinfer.io import atomic_write
from skillinfer.population import Population

FORMAT = "skillinfer-interview"
FORMAT_VERSION = 1


class Answers:
    def __init__(self, path: Path, pop: Population) -> None:
        self._path, self._pop = path.expanduser(), pop
        # Of the features alone, so that an interview outlives a table's new rows and its refit.
        names = json.dumps(sorted(map(str, pop.feature_names)))
        self._fingerprint = hashlib.sha256(names.encode()).hexdigest()
        #: In the order given. A skipped feature has the value None.
        self.steps: dict[Hashable, float | None] = self._read() if self._path.exists() else {}

    @property
    def values(self) -> dict[Hashable, float]:
        return {feature: value for feature, value in self.steps.items() if value is not None}

    @property
    def skipped(self) -> list[Hashable]:
        return [feature for feature, value in self.steps.items() if value is None]

    def add(self, feature: Hashable, value: float | None) -> None:
        self.steps[feature] = self._checked(feature, value)
        self._write()

    def undo(self) -> Hashable:
        """Take back the last answer or skip, and return its feature."""
        if not self.steps:
            raise ValueError("there is nothing to undo")
        feature, _ = self.steps.popitem()
        self._write()
        return feature

    def _checked(self, feature: Hashable, value: object) -> float | None:
        if value is None:
            return None
        number = check_number(value, f"the value of {feature!r}")
        self._pop.profile().observe(feature, number)
        return number

    def _write(self) -> None:
        document = {
            "format": FORMAT,
            "version": FORMAT_VERSION,
            "features": self._fingerprint,
            "steps": [{"feature": str(name), "value": value} for name, value in self.steps.items()],
        }
        with atomic_write(self._path) as temporary:
            temporary.write_text(json.dumps(document, indent=2) + "\n", encoding="utf-8")

    def _read(self) -> dict[Hashable, float | None]:
        advice = "give another file with --state"
        try:
            document = json.loads(self._path.read_bytes())
            is_ours, is_newer = document["format"] == FORMAT, document["version"] > FORMAT_VERSION
            saved = {str(step["feature"]): step["value"] for step in document["steps"]}
        except (ValueError, KeyError, TypeError):
            is_ours = False
        if not is_ours:
            raise ValueError(f"{self._path} is not a saved interview, or is damaged: {advice}")
        if is_newer:
            raise ValueError(f"{self._path} was written by a newer skillinfer: {advice}")
        if document.get("features") != self._fingerprint:
            raise ValueError(f"{self._path} belongs to a table with other features: {advice}")
        steps = {feature_of(name, self._pop): value for name, value in saved.items()}
        return {feature: self._checked(feature, value) for feature, value in steps.items()}
