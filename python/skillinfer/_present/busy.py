"""A line on the terminal that shows a command to be working, while nothing else does."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TextIO

_EVERY_SECONDS = 1.0


@dataclass
class _Line:
    stream: TextIO
    text: str = ""
    pauses: int = 0

    def show(self, text: str) -> None:
        if text or self.text:
            with suppress(OSError):  # the work outlives a terminal that has closed
                print(f"\r{'':{len(self.text)}}\r{text}", end="", file=self.stream, flush=True)
        self.text = text


_lock = threading.Lock()
_lines: list[_Line] = []


@contextmanager
def showing_busy(stream: TextIO) -> Iterator[None]:
    """Quick work shows nothing. Not Rich's spinner, whose import would slow every command."""
    line, done, start = _Line(stream), threading.Event(), time.monotonic()

    def count() -> None:
        while not done.wait(_EVERY_SECONDS):
            minutes, seconds = divmod(round(time.monotonic() - start), 60)
            with _lock:
                if not line.pauses:
                    line.show(f"Working ({minutes}:{seconds:02}); Ctrl-C stops it")

    clock = threading.Thread(target=count, daemon=True)
    clock.start()
    _lines.append(line)
    try:
        yield
    finally:
        _lines.remove(line)
        done.set()
        clock.join()
        line.show("")


@contextmanager
def busy_hidden() -> Iterator[None]:
    """Leave the terminal to a note or a progress bar."""
    with _lock:
        lines = list(_lines)
        for line in lines:
            line.pauses += 1
            line.show("")
    try:
        yield
    finally:
        with _lock:
            for line in lines:
                line.pauses -= 1
