"""Checks of single arguments. Each error names the argument."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from numbers import Integral, Real
from typing import TypeVar, cast

import numpy as np

from skillinfer._present.messages import subject
from skillinfer._support.errors import OptionError

_Given = TypeVar("_Given")
_Name = TypeVar("_Name", bound=Hashable)
_NUMBERS = (float, int, np.bool_, Real)  # the abstract class is the slowest to ask


def fault(name: str, problem: str) -> OptionError:
    """Such as "k must be …", where `name` is an argument or a phrase."""
    return OptionError(subject(name), f" {problem}")


def check_number(value: object, name: str, *, least: float = -math.inf) -> float:
    """A finite number."""
    if not isinstance(value, _NUMBERS) or not math.isfinite(float(value)):
        raise fault(name, f"must be a finite number, not {value!r}")
    if float(value) < least:
        raise fault(name, f"must be at least {least:g}, not {value}")
    return float(value)


def check_count(value: object, name: str, *, least: int = 1) -> int:
    """A whole number."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise fault(name, f"must be a whole number of at least {least}, not {value!r}")
    return int(value)


def check_seed(seed: object) -> int:
    """A seed that fits the core's 64 bits."""
    return check_count(seed, "seed", least=0) % 2**64


def check_share(value: object, name: str) -> float:
    """A number strictly between 0 and 1."""
    share = check_number(value, name)
    if not 0 < share < 1:
        hint = f"; for {share:g}% pass {share / 100:g}" if 1 < share < 100 else ""
        raise fault(name, f"must lie strictly between 0 and 1, not {share:g}{hint}")
    return share


def repeated_in(names: Iterable[_Name]) -> list[_Name]:
    return [name for name, count in Counter(names).items() if count > 1]


def reusable(given: _Given) -> _Given:
    """An argument that can be read more than once: an iterator becomes a list."""
    return cast("_Given", list(given)) if isinstance(given, Iterator) else given
