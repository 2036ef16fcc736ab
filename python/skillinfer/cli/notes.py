"""Warnings as short notes: each shown once as it comes, and kept for the JSON and the page."""

import sys
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from skillinfer._errors import DataWarning
from skillinfer.cli.messages import with_flags
from skillinfer.cli.terminal import say

# One list for the process, as the hook of `warnings` that fills it is.
_notes: list[str] = []


def notes_so_far() -> list[str]:
    return list(_notes)


@contextmanager
def collecting_notes(arguments: Collection[str]) -> Iterator[None]:
    """`arguments` are the library's names that the command has flags for."""

    def note(message: Warning | str, *_: object, **__: object) -> None:
        text = with_flags(str(message), arguments)
        if text not in _notes:
            _notes.append(text)
            say(f"Note: {text}", sys.stderr, indent=len("Note: "))

    _notes.clear()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        warnings.simplefilter("always", DataWarning)
        warnings.showwarning = note
        yield
