"""A clear error for what the first release left out of pickled predictions."""

from __future__ import annotations

from typing import Any


class _Stale:
    def __get__(self, instance: object, owner: type) -> Any:
        if instance is None:
            return self
        raise ValueError("these predictions were pickled by an older version: predict again")


#: As a class's attribute, it raises unless the instance has a value of its own.
STALE: Any = _Stale()
