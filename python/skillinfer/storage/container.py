"""Named, checksummed sections of bytes: simple enough for the C++ core to read on its own."""

from __future__ import annotations

import os
import struct
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO

from skillinfer._support.versioned import from_the_future

__all__: list[str] = []


MAGIC = b"SKILLINF"
FORMAT_VERSION = 2
_HEADER = struct.Struct("<8sII")  # magic, version, number of sections
_NAME_BYTES = 32
_SECTION = struct.Struct(f"<{_NAME_BYTES}sQI")  # name, length, CRC-32


def is_model_file(path: str | os.PathLike[str]) -> bool:
    """Whether `Population.save` wrote this file, so that `Population.load` should open it."""
    file = Path(path).expanduser()
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        return stream.read(len(MAGIC)) == MAGIC


def write_sections(
    stream: BinaryIO, sections: Mapping[str, bytes | memoryview], version: int = 1
) -> None:
    """`version` is the oldest format whose readers can use these sections."""
    stream.write(_HEADER.pack(MAGIC, version, len(sections)))
    for name, content in sections.items():
        if len(name.encode()) > _NAME_BYTES:
            raise ValueError(f"the section name {name!r} is longer than {_NAME_BYTES} bytes")
        stream.write(_SECTION.pack(name.encode(), memoryview(content).nbytes, zlib.crc32(content)))
        stream.write(content)


def read_sections(stream: BinaryIO, source: str) -> dict[str, bytes]:
    size = stream.seek(0, os.SEEK_END)
    stream.seek(0)

    def take(count: int) -> bytes:
        if count > size - stream.tell():
            raise ValueError(f"{source} is truncated: save or copy it again")
        return stream.read(count)

    if not MAGIC.startswith(stream.read(len(MAGIC))):
        raise ValueError(f"{source} is not a skillinfer model; read a table with from_file")
    stream.seek(0)
    _, version, count = _HEADER.unpack(take(_HEADER.size))
    if version > FORMAT_VERSION:
        raise ValueError(from_the_future(source, version, FORMAT_VERSION))
    sections = {}
    for _ in range(count):
        padded, length, checksum = _SECTION.unpack(take(_SECTION.size))
        name, content = padded.rstrip(b"\0").decode(errors="replace"), take(length)
        if zlib.crc32(content) != checksum:
            raise ValueError(f"{source} is damaged in section {name!r}")
        sections[name] = content
    if stream.tell() != size:
        raise ValueError(f"{source} is damaged: bytes follow its last section")
    return sections
