"""The one place where JSON from outside is parsed, within limits on its size and depth."""

from __future__ import annotations

import json
import re
from itertools import accumulate
from typing import Any

from skillinfer._present.words import listed
from skillinfer._support.checks import repeated_in

#: Parsed, JSON takes up to about 25 times its size in memory.
MAX_JSON_BYTES = 256 * 2**20
MAX_JSON_DEPTH = 100

_SPACE = re.compile(r"[ \t\r\n\ufeff]*")
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[{]}"'))


class InvalidJsonError(ValueError):
    """The text is not JSON, as against JSON that is beyond a limit or repeats a key."""

    def __init__(self, source: object, cause: object) -> None:
        super().__init__(f"{source} is not valid JSON: {cause}")
        self.source, self.cause = str(source), str(cause)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.source, self.cause)


def load_json(content: str | bytes, source: object, *, max_bytes: int = MAX_JSON_BYTES) -> Any:
    """The one value that `content` spells. `source` names it in errors."""
    values = load_json_values(content, source, max_bytes=max_bytes)
    if len(values) != 1:
        found = "several values follow one another" if values else "it is empty"
        raise InvalidJsonError(source, found)
    return values[0]


def load_json_values(
    content: str | bytes, source: object, *, max_bytes: int = MAX_JSON_BYTES
) -> list[Any]:
    """The values that follow one another in `content`, as in JSON Lines or the output of jq."""
    if len(content) > max_bytes:
        raise ValueError(f"{source} is above the limit of {max_bytes:,} bytes for JSON")
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    values, end = [], 0
    try:
        text = (
            content if isinstance(content, str) else content.decode(json.detect_encoding(content))
        )
        if _is_too_deep(text):
            raise _RefusalError(f"is nested deeper than JSON's limit of {MAX_JSON_DEPTH} levels")
        while (space := _SPACE.match(text, end)) and space.end() < len(text):
            value, end = decoder.raw_decode(text, space.end())
            values.append(value)
    except _RefusalError as refusal:
        raise ValueError(f"{source} {refusal}") from None
    except ValueError as error:
        raise InvalidJsonError(source, error) from None
    return values


class _RefusalError(Exception):
    pass


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """The parser itself would keep the last of a repeated key, without a word."""
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        repeated = repeated_in(key for key, _ in pairs)
        raise _RefusalError(f"lists {listed(repeated)} more than once")
    return mapping


def _is_too_deep(text: str) -> bool:
    """By the brackets outside strings. The parser's own limit is the stack's, and varies."""
    if text.count("[") + text.count("{") <= MAX_JSON_DEPTH:
        return False
    unescaped = text.encode(errors="replace").replace(b"\\\\", b"").replace(b'\\"', b"")
    # Dropping two quotes that touch leaves every bracket inside or outside a string as it was.
    marks = unescaped.translate(_STEPS, _NOT_STRUCTURE).replace(b'""', b"")
    steps = b"".join(marks.split(b'"')[::2])
    return MAX_JSON_DEPTH + 1 in accumulate(memoryview(steps).cast("b"))
