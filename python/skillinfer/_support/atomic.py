"""Replace a file in one step, so that nobody ever sees half of it."""

from __future__ import annotations

import os
import shutil
import stat
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PAUSES_SECONDS = (0.01, 0.03, 0.1, 0.3, 0.6)


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path beside `path`, and move it into place if the block succeeds.

    The temporary name has the target's suffix. A file that is replaced keeps its permissions,
    and a symbolic link keeps pointing at it. An error of the system names `path`.
    """
    target = Path(path).expanduser().resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {target.parent}")
    if target.exists() and not target.is_file():
        raise ValueError(f"cannot write {path}: it is a folder or a device, not a file")
    temporary = target.with_name(f".{uuid.uuid4().hex}{target.suffix}")
    try:
        # A new file gets the usual permissions. What replaces one is private until it is whole.
        temporary.touch(0o600 if target.exists() else 0o666, exist_ok=False)
    except OSError as error:
        raise type(error)(f"cannot write {path}: {error.strerror}") from None
    try:
        with _naming(path, temporary):
            yield temporary
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, temporary)
        try:
            _replace(temporary, target)
        except PermissionError as error:
            raise PermissionError(
                f"cannot write {path}: it is protected, or open in another program"
            ) from error
    finally:
        with suppress(OSError):
            temporary.chmod(stat.S_IWRITE)  # Windows deletes no read-only file
        temporary.unlink(missing_ok=True)


@contextmanager
def _naming(path: str | os.PathLike[str], temporary: Path) -> Iterator[None]:
    """A failed write, as to a full disk, names no file, or one that the user has never seen."""
    try:
        yield
    except OSError as error:
        if not error.errno or error.filename not in (None, temporary, str(temporary)):
            raise
        raise OSError(error.errno, os.strerror(error.errno), os.fspath(path)) from None


def _replace(source: Path, target: Path) -> None:
    """Windows moves no file that is open, and virus scanners open each new one for a moment."""
    for pause in _PAUSES_SECONDS:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause)
    source.replace(target)
