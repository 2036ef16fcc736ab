"""The package's warning and error. Both carry the options that they name as data."""

from __future__ import annotations

import contextlib
import os
import warnings
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path

from skillinfer._present.messages import Message, Option
from skillinfer._present.watching import current_watcher

# A context manager of ours that warns as it ends is called from contextlib.
_OURS = (f"{Path(__file__).parents[1]}{os.sep}", contextlib.__file__)
# Each list that is being filled, and whether it takes the place of the warning.
_records: ContextVar[tuple[tuple[list[str], bool], ...]] = ContextVar("records", default=())


class _NamesOptions(Exception):
    def __init__(self, *parts: str | Option) -> None:
        super().__init__(Message(*parts))

    @property
    def options(self) -> tuple[str, ...]:
        """The keyword arguments that the message names, as the fault or as the remedy."""
        return Message(*self.args).options


class DataWarning(_NamesOptions, UserWarning):
    """The warning that something in the data may make a result misleading.

    Its `options` are the keyword arguments that the message names, as the fault or as the remedy.
    """


class OptionError(_NamesOptions, ValueError):
    """The `ValueError` for bad input that an option caused, or that an option would settle.

    Its `options` are the keyword arguments that the message names.
    """


def warn(*parts: str | Option) -> None:
    """Raise a DataWarning that points at the first caller outside this package."""
    import inspect

    for record, is_instead in reversed(_records.get()):
        record.append(Message(*parts))
        if is_instead:
            return
    if (watcher := current_watcher()) is not None:
        watcher.note(Message(*parts))
        return
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_code.co_filename.startswith(_OURS):
        frame, level = frame.f_back, level + 1
    warnings.warn(DataWarning(*parts), stacklevel=level)


@contextlib.contextmanager
def recording(*, instead_of_raising: bool = False) -> Iterator[list[str]]:
    """A list that gets what `warn` raises in this thread, whatever the user's filters."""
    record: list[str] = []
    token = _records.set((*_records.get(), (record, instead_of_raising)))
    try:
        yield record
    finally:
        _records.reset(token)
