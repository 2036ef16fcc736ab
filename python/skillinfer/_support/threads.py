"""Thread counts, and Python threads whose calls into the core can be cancelled."""

from __future__ import annotations

import os
import threading
from collections.abc import Collection, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import TypeVar

from skillinfer._support.checks import check_count

_Result = TypeVar("_Result")
_PATIENCE_SECONDS = 0.05
_worker = threading.local()


def count_threads(n_threads: int | None = None) -> int:
    """The threads asked for, or every CPU that this process may use."""
    if n_threads is not None:
        return min(check_count(n_threads, "n_threads"), 1024)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def raise_if_cancelled() -> None:
    """Called by the core during long work. Ctrl-C itself reaches only the main thread."""
    cancelled = getattr(_worker, "cancelled", None)
    if cancelled is not None and cancelled.is_set():
        raise CancelledError


@contextmanager
def cancellable_threads(count: int) -> Iterator[Executor]:
    """A pool whose running work is abandoned when the block ends."""
    cancelled = threading.Event()
    pool = ThreadPoolExecutor(count, initializer=lambda: setattr(_worker, "cancelled", cancelled))
    try:
        yield pool
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)


def as_finished(futures: Collection[Future[_Result]]) -> Iterator[Future[_Result]]:
    """`as_completed` in short waits, since on Windows Ctrl-C does not end a wait for a lock."""
    finished: SimpleQueue[Future[_Result]] = SimpleQueue()
    for future in futures:
        future.add_done_callback(finished.put)
    for _ in futures:
        done = None
        while done is None:
            with suppress(Empty):
                done = finished.get(timeout=_PATIENCE_SECONDS)
        yield done
