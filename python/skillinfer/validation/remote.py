"""Splits on an executor. The table travels to each worker once, apart from the tasks."""

from __future__ import annotations

import sys
import uuid
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait

from skillinfer._support.progress import Tick
from skillinfer._support.threads import PATIENCE_SECONDS
from skillinfer._support.versioned import package_version
from skillinfer.validation import worker
from skillinfer.validation.pieces import Job, Piece

__all__: list[str] = []


def run_remotely(
    job: Job, todo: Sequence[int], threads: int, tick: Tick, executor: Executor
) -> Generator[tuple[int, Piece], None, None]:
    # Dask's executor is a thin face on its client, which can send data apart from tasks.
    client, dask = getattr(executor, "_client", executor), sys.modules.get("distributed")
    if dask is not None and isinstance(client, dask.Client):
        from skillinfer.validation.on_dask import run_on_dask

        options = {} if client is executor else getattr(executor, "_kwargs", {})
        return run_on_dask(job, todo, threads, tick, client, options)
    if not callable(getattr(executor, "submit", None)):
        raise ValueError(f"executor must be a concurrent.futures.Executor, not {executor!r}")
    return _on_any_executor(job, todo, threads, tick, executor)


def _on_any_executor(
    job: Job, todo: Sequence[int], threads: int, tick: Tick, executor: Executor
) -> Generator[tuple[int, Piece], None, None]:
    """Workers read the job from a file. One that cannot asks, and is sent the job."""
    version, revisions, name = package_version(), job.revisions, uuid.uuid4().hex
    with worker.run_folder() as folder, worker.offering(job, name, folder):
        _check_a_worker(executor, version)
        pending: dict[Future[Piece | None], int] = {}
        waiting = list(reversed(todo))

        def submit(split: int, sent: Job | None) -> None:
            task = (version, name, str(folder), sent, split, threads)
            pending[executor.submit(worker.run_offered, *task)] = split

        # The number of tasks in flight grows only while nobody asks for the job. Otherwise one
        # worker without it could ask on behalf of every split at once.
        window = 1
        try:
            while pending or waiting:
                while waiting and len(pending) < window:
                    submit(waiting.pop(), None)
                done = wait(pending, PATIENCE_SECONDS, FIRST_COMPLETED).done
                if all(future.result() is not None for future in done):
                    window = min(window + 1 + window // 4, len(todo))
                for future in done:
                    split, piece = pending.pop(future), future.result()
                    if piece is None:
                        submit(split, job)
                    else:
                        folder.touch()  # or a cleaner of old temporary files would end the run
                        tick(1.0)
                        yield split, worker.checked(piece, revisions)
        finally:
            for future in pending:
                future.cancel()


def _check_a_worker(executor: Executor, version: str) -> None:
    """Each task checks too, but version 0.1 cannot even read one."""
    answer = executor.submit(worker.ASK_VERSION)
    while not wait([answer], PATIENCE_SECONDS).done:
        pass
    worker.check_version(answer.result(), version)
