"""Telling whether two of a user's objects are equal in class and settings."""

from __future__ import annotations

import hashlib
import io
import pickle
from collections.abc import Hashable
from types import BuiltinFunctionType, FunctionType

__all__: list[str] = []

#: What pickling raises for an object that it cannot hold.
UNPICKLABLE = (pickle.PicklingError, AttributeError, TypeError, ValueError, RecursionError)


def fingerprint(thing: object) -> Hashable | None:
    """Equal for an object and its copies, in any process; None if it cannot be pickled."""
    # Without its memo, a pickle does not depend on which equal parts are one object.
    # Only a cycle needs it.
    for has_memo in (False, True):
        try:
            return _digest(thing, has_memo)
        except UNPICKLABLE:
            continue
    return None


def _digest(thing: object, has_memo: bool) -> tuple[Hashable, ...]:
    content = io.BytesIO()
    pickler = _Canonical(content)
    pickler.fast = not has_memo
    pickler.dump(thing)
    return hashlib.sha256(content.getbuffer()).digest(), *pickler.set_aside


class _Canonical(pickle.Pickler):
    """Sets aside code, since what is local has no name, and sets, whose order is arbitrary."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.set_aside: list[Hashable] = []

    def persistent_id(self, thing: object) -> int | None:
        if isinstance(thing, set | frozenset):
            self.set_aside.append(frozenset(thing))
        elif isinstance(thing, type | FunctionType | BuiltinFunctionType):
            self.set_aside.append(thing)
        else:
            return None
        return len(self.set_aside)
