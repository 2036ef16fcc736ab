"""Warnings as short notes: each shown once as it comes, and kept for the JSON and the page."""

import sys
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from skillinfer import DataWarning
from skillinfer._present.busy import busy_hidden
from skillinfer._present.messages import Message
from skillinfer.cli.messages import with_flags
from skillinfer.cli.terminal import say

__all__: list[str] = []


# One list for the process, as the hook of `warnings` that fills it is.
_notes: list[str] = []


def note(text: str) -> None:
    warnings.warn(DataWarning(text), stacklevel=2)


def _text_of(warning: Warning | str) -> str:
    return Message(*warning.args) if isinstance(warning, DataWarning) else str(warning)


@contextmanager
def held_back() -> Iterator[list[str]]:
    """A list that has the block's warnings once it ends, none of which is shown."""
    texts: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        yield texts
    texts += [_text_of(each.message) for each in caught]


def notes_so_far() -> list[str]:
    return list(_notes)


@contextmanager
def collecting_notes(arguments: Collection[str], *, shows_answer: bool) -> Iterator[None]:
    """`arguments` are the library's names that the command has flags for.

    With `shows_answer`, a note that the answer will restate is kept but not shown.
    """

    def show(message: Warning | str, *_: object, **__: object) -> None:
        whole = Message(_text_of(message))
        if (text := with_flags(whole, arguments)) in _notes:
            return
        _notes.append(text)
        if not (shows_answer and whole.is_restated):
            with busy_hidden():
                say(f"Note: {text}", sys.stderr, indent=len("Note: "))

    _notes.clear()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        warnings.simplefilter("always", DataWarning)
        warnings.showwarning = show
        yield
