"""A text file's bytes as UTF-8. Those that are so already are not copied."""

from __future__ import annotations

import re

from skillinfer._present.messages import Message, Option
from skillinfer._support.errors import OptionError

__all__: list[str] = []


# Among all code pages, the few accents of a table of numbers would decide nothing.
_CANDIDATES = ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252")
_BYTE_ORDER_MARKS = re.compile(rb"(?:\xef\xbb\xbf)+")
_GUESSED = Message("Read the text as cp1252; pass ", Option("encoding"), " if names look wrong.")


def to_utf8(data: bytes, encoding: str | None) -> tuple[bytes, tuple[str, ...]]:
    """The text, and a note if its encoding was a guess.

    Bytes that are no text raise a UnicodeError, here or where they are parsed.
    """
    if not encoding and data.isascii():  # nothing to decode, so the command starts sooner
        return data, ()
    name = encoding or _detected(data)
    if name is None:
        raise UnicodeError
    if encoding or not name.startswith("utf-8"):
        try:
            data = data.decode(name).encode()
        except LookupError:
            raise OptionError(Option("encoding", repr(name)), " is not a known encoding") from None
    marks = _BYTE_ORDER_MARKS.match(data)
    is_guess = name == "cp1252" and not encoding
    return data[marks.end() :] if marks else data, (_GUESSED,) if is_guess else ()


def json_as_utf8(data: bytes, path: object) -> bytes:
    """For a file that must be JSON, and whose reader takes no `encoding`."""
    try:
        return to_utf8(data, None)[0]
    except UnicodeError:
        raise ValueError(f"{path} is not valid JSON: save it as UTF-8 text") from None


def _detected(data: bytes) -> str | None:
    import chardet

    return chardet.detect(
        data,
        max_bytes=len(data) + 1,
        include_encodings=_CANDIDATES,
        no_match_encoding=None,
        compat_names=False,
        prefer_superset=False,
    )["encoding"]


def with_plain_newlines(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text
