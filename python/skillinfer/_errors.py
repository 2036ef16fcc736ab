"""The package's warning, and the errors that several modules raise in the same words."""

from __future__ import annotations

import difflib
import importlib
import warnings
from collections.abc import Hashable, Iterable
from pathlib import Path
from types import ModuleType


class DataWarning(UserWarning):
    """Something in the data may make a result misleading."""


def warn(message: str) -> None:
    """Raise a DataWarning that points at the first caller outside this package."""
    import inspect

    package = str(Path(__file__).parent)
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, DataWarning, stacklevel=level)


def listed(labels: Iterable[Hashable], most: int = 5) -> str:
    """The first few labels, quoted, and a count of the rest."""
    every = list(labels)
    shown = ", ".join(repr(label) for label in every[:most])
    return shown if len(every) <= most else f"{shown} and {len(every) - most} more"


def unknown_label(kind: str, label: object, known: Iterable[Hashable]) -> KeyError:
    """A KeyError for a misspelt label that offers the nearest known ones."""
    by_text = {str(name).casefold(): name for name in known}
    wanted = str(label).casefold()
    close = difflib.get_close_matches(wanted, by_text, n=3)
    close += [text for text in by_text if wanted in text and text not in close][: 3 - len(close)]
    if close:
        return KeyError(f"unknown {kind} {label!r}; nearest: {listed(by_text[t] for t in close)}")
    return KeyError(f"unknown {kind} {label!r}; known: {listed(by_text.values()) or 'none'}")


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f'this needs {module.partition(".")[0]}: run pip install ".[{extra}]" '
            "in the project's folder"
        ) from error
