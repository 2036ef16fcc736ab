"""An assessment's settings and runs as JSON."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from skillinfer._present.messages import Message, Option
from skillinfer._support.errors import OptionError
from skillinfer._support.versioned import JsonFormat

__all__: list[str] = []

_Runs = TypeVar("_Runs")
_FORMAT = JsonFormat(
    tag="skillinfer-assessment",
    version=1,
    kind="a saved assessment",
    written_by="one",
    advice=Message("give another file with ", Option("state")),
)
#: The settings that are stored as digests.
_DIGESTS = {
    "features": "a table with other features",
    "target": "another target",
    "costs": "other costs",
    "baseline_values": "other values in the baseline's row",
}


def save(path: Path, settings: Mapping[str, Any], runs: Mapping[str, list[Any]]) -> None:
    _FORMAT.write(path, {"settings": settings, "runs": runs}, indent=None)


def load(
    path: Path, settings: Mapping[str, Any], read: Callable[[dict[str, list[Any]]], _Runs]
) -> _Runs:
    """Error is shared out among the rounds beforehand, so no setting may change on the way."""
    with _FORMAT.reading(path.read_bytes(), path) as document:
        stored = document["settings"]
        name = next((name for name in settings if stored[name] != settings[name]), None)
        if name is None:
            return read(document["runs"])
    begun = _DIGESTS.get(name) or Message(Option(name, None), f" {stored[name]!r}")
    raise OptionError(
        f"{path} was begun with ", begun, ": resume it as it was begun, or ", _FORMAT.advice
    )
