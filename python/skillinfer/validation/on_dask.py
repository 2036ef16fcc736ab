"""Splits on a Dask cluster, and what may go wrong with one."""

from __future__ import annotations

import pickle
import time
import warnings
from collections.abc import Generator, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from queue import SimpleQueue
from typing import Any

import cloudpickle

from skillinfer._support.errors import warn
from skillinfer._support.progress import Tick
from skillinfer._support.threads import next_from
from skillinfer._support.versioned import package_version
from skillinfer.validation import worker
from skillinfer.validation.pieces import Job, Piece

__all__: list[str] = []


_QUIET_SECONDS = 3.0


def run_on_dask(
    job: Job, todo: Sequence[int], threads: int, tick: Tick, client: Any, options: Mapping[str, Any]
) -> Generator[tuple[int, Piece], None, None]:
    """`options` are those of `Client.get_executor`, such as workers and retries."""
    version, revisions, options = package_version(), job.revisions, {**options, "pure": False}
    with _failing_in_a_sentence(client, version), worker.run_folder() as folder:
        # The job is a task's result, and not scattered data, so the scheduler can bring it back
        # even if every worker that held it dies.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            shared = client.submit(pickle.loads, cloudpickle.dumps(job), **options)
        futures, task = {}, (worker.run_sent, version, str(folder), shared)
        try:
            for split in todo:
                futures[client.submit(*task, split, threads, **options)] = split
            for future in _as_finished(client, list(futures), options):
                piece = worker.checked(future.result(), revisions)
                folder.touch()  # or a cleaner of old temporary files would end the run
                tick(1.0)
                yield futures[future], piece
        finally:
            if client.status == "running":
                client.cancel([shared, *futures])


@contextmanager
def _failing_in_a_sentence(client: Any, version: str) -> Iterator[None]:
    if client.status != "running":
        raise ConnectionError("the Dask client is closed, or has lost its scheduler")
    address = client.scheduler.address
    try:
        yield
    except Exception as error:
        if client.status != "running":
            raise ConnectionError(
                f"the Dask scheduler at {address} was lost before the run ended"
            ) from None
        # Each task checks the version, but a worker of another one may not even read a task.
        if isinstance(error, ImportError | AttributeError | TypeError):
            for theirs in client.run(worker.ASK_VERSION, on_error="ignore").values():
                worker.check_version(theirs, version)
        raise


def _as_finished(client: Any, futures: list[Any], options: Mapping[str, Any]) -> Iterator[Any]:
    """It waits on without workers, since a cluster may be about to start some."""
    finished: SimpleQueue[Any] = SimpleQueue()
    for future in futures:
        future.add_done_callback(finished.put)
    due: float

    def check() -> None:
        nonlocal due
        if client.status != "running":
            raise CancelledError
        if time.monotonic() > due:
            has_warned = _warn_if_stuck(client, options)
            due = float("inf") if has_warned else time.monotonic() + _QUIET_SECONDS

    for _ in futures:
        due = time.monotonic() + _QUIET_SECONDS
        yield next_from(finished, check)


def _warn_if_stuck(client: Any, options: Mapping[str, Any]) -> bool:
    tasks_by_worker = client.processing()
    wanted = [f"{name}={options[name]!r}" for name in ("workers", "resources") if name in options]
    if tasks_by_worker and (not wanted or any(tasks_by_worker.values())):
        return False
    which = f" that match {' and '.join(wanted)}" if tasks_by_worker else ""
    warn(
        f"The Dask scheduler at {client.scheduler.address} has no workers{which}, "
        "so the run waits for one."
    )
    return True
