"""A text file's bytes as UTF-8. Those that are so already are not copied."""

from __future__ import annotations

import codecs
import re

from skillinfer._present.messages import Message, Option
from skillinfer._support.errors import OptionError

__all__: list[str] = []


_BYTE_ORDER_MARKS = re.compile(rb"(?:\xef\xbb\xbf)+")
_PIECE = 2**16


def to_utf8(data: bytes, encoding: str | None) -> tuple[bytes, tuple[str, ...]]:
    """The text, and a note if its encoding was a guess."""
    notes: tuple[str, ...] = ()
    try:
        if encoding:
            data = data.decode(encoding).encode()
        elif not data.isascii():
            # In pieces: one emoji would make a single string take four bytes for every digit.
            pieces = (data[start : start + _PIECE] for start in range(0, len(data), _PIECE))
            for _ in codecs.iterdecode(pieces, "utf-8"):
                pass
    except LookupError:
        raise OptionError(Option("encoding", repr(encoding)), " is not a known encoding") from None
    except UnicodeError:
        data, notes = _guessed(data, encoding)
    if b"\0" in data:
        raise OptionError(
            "the file is not CSV, TSV, xlsx or Parquet; if it is text, pass ", Option("encoding")
        )
    marks = _BYTE_ORDER_MARKS.match(data)
    return data[marks.end() :] if marks else data, notes


def with_plain_newlines(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


def _guessed(data: bytes, encoding: str | None) -> tuple[bytes, tuple[str, ...]]:
    from charset_normalizer import from_bytes

    # Among all code pages, the few accents of a table of numbers would decide nothing.
    guess = from_bytes(data, cp_isolation=["utf_16", "utf_32", "cp1252"]).best()
    if encoding is not None or guess is None:
        raise OptionError(
            f"the file is not {encoding or 'UTF-8'} text: pass ",
            Option("encoding"),
            " to say what it is",
        ) from None
    note = Message(
        f"Read the text as {guess.encoding}; pass ", Option("encoding"), " if names look wrong."
    )
    return str(guess).encode(), () if guess.bom else (note,)
