"""Thread counts, and Python threads whose calls into the core can be cancelled."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, Future, wait
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import TypeVar

from skillinfer._present.watching import current_watcher, watched_by
from skillinfer._support.checks import check_count
from skillinfer._support.quota import cpu_quota

_Result = TypeVar("_Result")
#: Waits are this short, since on Windows Ctrl-C does not end a wait for a lock.
PATIENCE_SECONDS = 0.05
_worker = threading.local()
# LAPACK is done with a smaller matrix within a fifth of a second.
_ORDER_WORTH_A_THREAD = 800


def count_threads(n_threads: int | None = None) -> int:
    """The threads asked for, or as many as affinity, a CPU quota and OMP_NUM_THREADS allow."""
    if n_threads is not None:
        return min(check_count(n_threads, "n_threads"), 1024)
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # A list gives a count for each level of nesting. OpenMP, too, passes over a faulty value.
    outermost = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    allowed = int(outermost) if outermost.isdecimal() else 0
    return min(cpus, allowed or cpus, cpu_quota() or cpus)


def raise_if_cancelled() -> None:
    """Called by the core during long work. Ctrl-C itself reaches only the main thread."""
    is_cancelled = getattr(_worker, "is_cancelled", None)
    if is_cancelled is not None and is_cancelled():
        raise CancelledError
    if (watcher := current_watcher()) is not None and watcher.is_cancelled():
        raise CancelledError


@contextmanager
def cancelled_when(condition: Callable[[], bool] | None) -> Iterator[None]:
    """This thread's work in the block is abandoned once the condition holds."""
    before, _worker.is_cancelled = getattr(_worker, "is_cancelled", None), condition
    try:
        raise_if_cancelled()
        yield
    finally:
        _worker.is_cancelled = before


def interruptibly(call: Callable[[], _Result], order: int) -> _Result:
    """NumPy's work on a matrix of this order, which itself hears no Ctrl-C.

    If abandoned, it runs to its end unseen. Python's exit waits for it, since BLAS frees its
    memory then.
    """
    if order < _ORDER_WORTH_A_THREAD:
        return call()
    outcome: Future[_Result] = Future()

    def work() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=work).start()
    while not wait([outcome], PATIENCE_SECONDS).done:
        raise_if_cancelled()
    return outcome.result()


def next_from(queue: SimpleQueue[_Result], check: Callable[[], None] = lambda: None) -> _Result:
    """The queue's next item, in short waits. `check` runs before each, and may raise."""
    while True:
        check()
        with suppress(Empty):
            return queue.get(timeout=PATIENCE_SECONDS)


def side_by_side(
    work: Callable[[int], _Result], items: Sequence[int], count: int
) -> Generator[tuple[int, _Result], None, None]:
    """Each item with its result, as `count` threads finish them. Closing abandons the rest.

    Not a ThreadPoolExecutor, whose whole queue Python awaits at exit even for a daemon thread.
    """
    todo, cancelled, watcher = iter(items), threading.Event(), current_watcher()
    finished: SimpleQueue[tuple[int, _Result] | BaseException] = SimpleQueue()

    def drain() -> None:
        try:
            for item in todo:
                with watched_by(watcher), cancelled_when(cancelled.is_set):
                    finished.put((item, work(item)))
        except BaseException as error:
            finished.put(error)

    threads = [threading.Thread(target=drain) for _ in range(count)]
    try:
        for thread in threads:
            thread.start()
        for _ in items:
            outcome = next_from(finished)
            if isinstance(outcome, BaseException):
                raise outcome
            yield outcome
    finally:
        cancelled.set()
        for thread in threads:
            if thread.is_alive():
                thread.join()
