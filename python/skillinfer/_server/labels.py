"""Labels as answers show them, and as arguments name them."""

from __future__ import annotations

import hashlib
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar

from skillinfer import OptionError, io
from skillinfer._present.messages import cause_of

LONGEST_LABEL = 200
_Value = TypeVar("_Value")


def printable(text: str) -> str:
    """Half of a surrogate pair, as a JSON file or a file's name may hold, cannot be sent."""
    return text.encode(errors="backslashreplace").decode()


def text_id(text: str) -> str:
    return hashlib.sha256(printable(text).encode()).hexdigest()[:12]


def shortened(text: str, most: int) -> str:
    """At most this many characters. A text that is cut ends in its id, and so stays distinct."""
    text = printable(text)
    if len(text) <= most:
        return text
    mark = f"…[more:{text_id(text)}]"
    return text[: most - len(mark)] + mark


def shown(label: Hashable) -> str:
    return shortened(str(label), LONGEST_LABEL)


@contextmanager
def argument(name: str) -> Iterator[None]:
    """Errors in the block name this argument of the tool."""
    try:
        yield
    except (ValueError, KeyError, OSError) as error:
        raise OptionError(f"{name}: ", cause_of(error)) from None


class Labels:
    """Finds a label, which may be a number or a tuple, by its whole text or by the one shown."""

    def __init__(self, labels: Iterable[Hashable], kind: str) -> None:
        self._by_text, self._kind = {shown(label): label for label in labels}, kind

    def all(self, texts: Iterable[str | int], name: str) -> list[Hashable]:
        with argument(name):
            found = io.find_labels(map(shown, texts), self._by_text, kind=self._kind)
        return [self._by_text[str(text)] for text in found]

    def one(self, text: str | int, name: str) -> Hashable:
        return self.all([text], name)[0]

    def keyed(self, given: Mapping[str, _Value], name: str) -> dict[Hashable, _Value]:
        found = dict(zip(self.all(given, name), given.values(), strict=True))
        if len(found) < len(given):
            raise ValueError(f"{name} names one {self._kind} in two spellings")
        return found
