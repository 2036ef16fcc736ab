"""JSON documents that say what they are, which version of that they are, and who wrote them."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

from skillinfer._present.messages import Message
from skillinfer._support.atomic import atomic_write
from skillinfer._support.errors import OptionError
from skillinfer._support.json_text import InvalidJsonError, load_json

# A profile holds its whole model, so it may be far larger than JSON that is read as a table.
_MOST_BYTES = 64 * 2**30


@cache
def package_version() -> str:
    from importlib.metadata import PackageNotFoundError, version

    try:
        return version("skillinfer-native")
    except PackageNotFoundError:
        return "0+unknown"  # run from a checkout


def from_the_future(source: object, version: object, newest: int) -> str:
    return (
        f"{source} has format version {version} from a newer skillinfer; "
        f"this one reads up to version {newest}"
    )


@dataclass(frozen=True, kw_only=True)
class JsonFormat:
    #: The value of the key "format"; None for a document without one.
    tag: str | None
    version: int
    #: For errors: what such a document is, what writes it, and what to do about a bad one.
    kind: str
    written_by: str
    advice: str = ""

    def dumps(self, body: Mapping[str, Any], *, indent: int | None = None) -> str:
        head = {} if self.tag is None else {"format": self.tag}
        document = {**head, "version": self.version, "writer": package_version(), **body}
        return json.dumps(document, indent=indent, allow_nan=False)

    def write(
        self, path: str | os.PathLike[str], body: Mapping[str, Any], *, indent: int | None = 2
    ) -> None:
        with atomic_write(path) as temporary:
            temporary.write_text(self.dumps(body, indent=indent) + "\n", encoding="utf-8")

    @contextmanager
    def reading(self, content: str | bytes, source: object) -> Iterator[dict[str, Any]]:
        """The document, for a block that only picks it apart: what fails there is damage."""
        try:
            document = load_json(content, source, max_bytes=_MOST_BYTES)
        except InvalidJsonError as error:
            raise self.error(
                f"{source} is truncated or damaged, or is not JSON ({error.cause})"
            ) from None
        except ValueError as error:
            raise self.error(str(error)) from None
        if not isinstance(document, dict) or document.get("format") != self.tag:
            raise self.error(
                f"{source} is not {self.kind}: it is damaged, or was not written by "
                f"{self.written_by}"
            )
        version = document.get("version", 1)
        if isinstance(version, int) and version > self.version:
            raise self.error(from_the_future(source, version, self.version))
        try:
            yield document
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise self.error(f"{source} is damaged ({error!r})") from error

    def error(self, problem: str) -> OptionError:
        return OptionError(problem, Message("; ", self.advice) if self.advice else "")
