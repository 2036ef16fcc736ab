"""What a terminal does for the command, for one of several calls that run at once.

Warning filters, stderr and Ctrl-C belong to the whole process. A watcher belongs to one call.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol


class Watcher(Protocol):
    """Its methods may be called from several threads."""

    def note(self, text: str) -> None:
        """Take a DataWarning's text, in place of the warning."""

    def begin(self, title: str, total: int | None, done: int) -> Callable[[float], None]:
        """Take the place of a progress bar. The result is called with each share of a step."""

    def is_cancelled(self) -> bool:
        """Once this holds, long work raises CancelledError."""


_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)
current_watcher = _watcher.get


@contextmanager
def watched_by(watcher: Watcher | None) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)
