"""One process or thread at a time, for a file that is read, judged and written again."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait for a lock on a hidden file beside `path`. It dies with its holder, and never nests."""
    from filelock import FileLock

    if not path.parent.is_dir():  # which filelock would make
        raise FileNotFoundError(f"cannot write {path}: there is no folder {path.parent}")
    # A read-only folder can hold no lock, and its holder could change nothing.
    is_writable = os.access(path.parent, os.W_OK)
    # The file is empty and stays behind, so whoever shares the folder must be able to open it.
    beside = path.with_name(f".{path.name}.lock")
    with FileLock(beside, mode=0o666) if is_writable else nullcontext():
        yield
