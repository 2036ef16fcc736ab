"""What the small files beside a table share: columns found by title, and how they fail."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import takewhile

import numpy as np

from skillinfer._present.messages import Message
from skillinfer._present.words import listed, unknown_label
from skillinfer._support.errors import OptionError
from skillinfer.io.grid import Grid
from skillinfer.io.numeric import Numbers

__all__: list[str] = []


# The clause that leads up to an option, as in ": pass sep=" and ", or pass skip_rows=".
_ADVICE = re.compile(r"(?:[:;.]|, or) (?:pass|leave out|If) [^:;]*$")


@contextmanager
def side_file(path: str | os.PathLike[str]) -> Iterator[None]:
    """Errors name this file among several, and suggest no option: those are for the table."""
    try:
        yield
    except (ValueError, KeyError) as error:
        cause = str(error.args[0])
        if isinstance(error, OptionError) and error.options:
            lead = takewhile(lambda part: isinstance(part, str), Message(*error.args).parts)
            cause = _ADVICE.sub("", "".join(map(str, lead)))
            cause += ". Correct the file, or save it as CSV in UTF-8 with the names in row 1"
        kind = next(each for each in (KeyError, OptionError, ValueError) if isinstance(error, each))
        raise kind(cause if str(path) in cause else f"{path}: {cause}") from None


def column_titled(grid: Grid, title: str) -> str | None:
    """The column with this title, also as `Cost ($)`, `lower_bound` or `Weights`."""
    found = [name for name in grid.columns if name.casefold() == title] or [
        name for name in grid.columns if name.casefold().startswith(title)
    ]
    if len(found) > 1:
        raise ValueError(f"each of {listed(found)} could be the column {title!r}: rename one")
    return found[0] if found else None


def names_in(grid: Grid, title: str, name: str | None = None) -> list[str]:
    """The cells under this title, or of the column `name` if that is known already."""
    name = name or column_titled(grid, title)
    if name is None:
        raise unknown_label("column", title, grid.columns)
    return list(grid.full_text(name))


def numbers_in(grid: Grid, title: str, default: float, *, infinite: bool = False) -> list[float]:
    name = column_titled(grid, title)
    if name is None:
        return [default] * len(grid.rows)
    values = Numbers(grid, None).read([name], infinite=infinite)[:, 0]
    return [float(value) for value in np.where(np.isnan(values), default, values)]


def near_spellings(names: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Pairs that differ only in case, width or a closing period, and may be meant as one."""
    firsts: dict[str, str] = {}
    for name in dict.fromkeys(names):
        plain = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        if (first := firsts.setdefault(plain, name)) != name:
            yield first, name
