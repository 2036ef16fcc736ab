"""A split as a task in an executor's worker, and what its caller must check."""

from __future__ import annotations

import pickle
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

from skillinfer._support.progress import ignore
from skillinfer._support.threads import cancelled_when
from skillinfer._support.versioned import package_version
from skillinfer.validation.pieces import Job, Piece

__all__: list[str] = []


#: A task that a worker of any version can run, since it names only the standard library.
ASK_VERSION = partial(resolve_name, "skillinfer:__version__")
_KEPT_JOBS = 2
# The latest jobs by their run's name, each with the run's folder if this worker can see it.
_jobs: dict[str, tuple[Job, Path | None]] = {}


@contextmanager
def run_folder() -> Iterator[Path]:
    """Workers that can see this folder stop when it goes: no executor can stop a running task."""
    with tempfile.TemporaryDirectory(prefix="skillinfer-", ignore_cleanup_errors=True) as folder:
        yield Path(folder)


@contextmanager
def offering(job: Job, name: str, folder: Path) -> Iterator[None]:
    """Put the job where `run_offered` finds it, in this process and in others on this machine."""
    try:
        with (folder / name).open("wb") as file:
            pickle.dump(job, file, pickle.HIGHEST_PROTOCOL)
    except (pickle.PicklingError, AttributeError, TypeError, OSError):
        # Threads need no pickle, and other executors have their own way to send one.
        (folder / name).unlink(missing_ok=True)
    _jobs[name] = job, folder
    try:
        yield
    finally:
        _jobs.pop(name, None)


def run_offered(
    version: str, name: str, folder: str, sent: Job | None, split: int, threads: int
) -> Piece | None:
    """None asks for the job to be `sent`."""
    check_version(package_version(), version)
    job, seen = _jobs.get(name) or (sent, _seen(folder))
    if job is None:
        # A class from the caller's __main__ is unknown here, but the executor may send it whole.
        with suppress(OSError, AttributeError, ImportError), Path(folder, name).open("rb") as file:
            job = pickle.load(file)
    if job is None:
        return None
    _jobs[name] = job, seen
    for stale in list(_jobs)[:-_KEPT_JOBS]:
        _jobs.pop(stale, None)
    return _run(job, seen, split, threads)


def run_sent(version: str, folder: str, job: Job, split: int, threads: int) -> Piece:
    check_version(package_version(), version)
    return _run(job, _seen(folder), split, threads)


def check_version(of_worker: object, of_caller: str) -> None:
    if of_worker != of_caller:
        raise ValueError(
            f"a worker has skillinfer {of_worker}, but this program has {of_caller}: "
            "install the same version everywhere"
        )


def checked(piece: Piece, revisions: dict[str, int]) -> Piece:
    """Two builds of one version may still differ in a method."""
    for name, revision in revisions.items():
        if (theirs := piece.facts["revisions"].get(name)) != revision:
            raise ValueError(
                f"a worker has revision {theirs} of {name}, but this program has {revision}: "
                "install the same build of skillinfer everywhere"
            )
    return piece


def _seen(folder: str) -> Path | None:
    """It travels as text, since a Windows path cannot be unpickled elsewhere."""
    with suppress(OSError):
        if Path(folder).is_dir():
            return Path(folder)
    return None


def _run(job: Job, folder: Path | None, split: int, threads: int) -> Piece:
    with cancelled_when(None if folder is None else lambda: not folder.is_dir()):
        return job(split, threads, ignore)
