"""Sentences that keep the options they name as data, so that the command can show its flags."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, Self

#: The reading options that say nothing of a file unless it has one score in each row.
OF_LONG_TABLES = ("long", "where", "duplicates")


class Option(NamedTuple):
    """A keyword argument: `sep=`, `header_row=0`, or with the value None just `k`."""

    name: str
    #: As it is typed in Python.
    value: str | None = ""

    def __str__(self) -> str:
        return self.name if self.value is None else f"{self.name}={self.value}"


class Restated(str):
    """A warning's text that the result's answer also gives, so that a screen may leave it out."""

    __slots__ = ()


class Message(str):
    """Text in Python's spelling. Formatting it into another string loses the options; nest it."""

    parts: tuple[str | Option, ...]

    def __new__(cls, *parts: str | Option) -> Self:
        message = super().__new__(cls, "".join(map(str, parts)))
        message.parts = tuple(
            each for part in parts for each in (part.parts if isinstance(part, Message) else [part])
        )
        return message

    def __getnewargs__(self) -> tuple[str | Option, ...]:  # type: ignore[override]
        return self.parts

    @property
    def options(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(part.name for part in self.parts if isinstance(part, Option)))

    @property
    def is_restated(self) -> bool:
        return any(isinstance(part, Restated) for part in self.parts)

    def spelt(self, spell: Callable[[Option], str]) -> str:
        return "".join(spell(part) if isinstance(part, Option) else part for part in self.parts)


def subject(name: str) -> str | Option:
    """What a check calls its value: an argument's name, or a phrase such as "the table"."""
    return Option(name, None) if name.isidentifier() else name


def cause_of(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "out of memory: try fewer features, entities or threads"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    # str() would drop a message's options, and put a KeyError's in quotes.
    is_text = len(error.args) == 1 and isinstance(error.args[0], str)
    return str(error) if not is_text else error.args[0]
