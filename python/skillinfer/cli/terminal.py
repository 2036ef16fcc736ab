"""Text that is safe on any terminal and in any locale."""

import re
import shutil
import textwrap
from typing import TextIO

__all__: list[str] = []


# Control characters, line separators, and the marks that reverse the text around them.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_IN_ASCII = str.maketrans({"±": "+/-", "×": "x", "−": "-", "–": "-", "≥": ">=", "≤": "<="})


def printable(text: str, stream: TextIO) -> str:
    """One line, with escapes for whatever would steer the terminal or cannot be encoded."""
    text = _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)
    if text.isascii():
        return text
    encoding = stream.encoding or "utf-8"
    if not encoding.lower().startswith("utf"):
        text = text.translate(_IN_ASCII)
    return text.encode(encoding, "backslashreplace").decode(encoding)


def width_of(stream: TextIO) -> int | None:
    """None for a pipe or a file, whose lines are never broken."""
    return shutil.get_terminal_size().columns if stream.isatty() else None


def say(text: str, stream: TextIO, *, indent: int = 0) -> None:
    """Print a paragraph. `indent` applies to the lines after the first."""
    text = printable(text, stream)
    if width := width_of(stream):
        text = textwrap.fill(
            text,
            width,
            subsequent_indent=" " * indent,
            break_long_words=False,
            break_on_hyphens=False,
        )
    print(text, file=stream)
