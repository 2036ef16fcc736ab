"""Splits on an executor. The table travels to each worker once, apart from the tasks."""

from __future__ import annotations

import pickle
import tempfile
import uuid
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from pathlib import Path
from typing import Any

from skillinfer._support.progress import Tick, ignore
from skillinfer.validation.pieces import Job, Piece

__all__: list[str] = []


_KEPT_JOBS = 2
_PATIENCE_SECONDS = 0.05
# In a worker: the latest jobs, by token.
_jobs: dict[str, Job] = {}


def run_remotely(
    job: Job, todo: Sequence[int], threads: int, tick: Tick, executor: Executor
) -> Generator[tuple[int, Piece], None, None]:
    # Dask's executor is a thin face on its client, which can send data apart from tasks.
    client = getattr(executor, "_client", executor)
    if type(client).__module__.partition(".")[0] == "distributed":
        return _on_dask(job, todo, threads, tick, client)
    if not callable(getattr(executor, "submit", None)):
        raise ValueError(f"executor must be a concurrent.futures.Executor, not {executor!r}")
    return _on_any_executor(job, todo, threads, tick, executor)


def _on_dask(
    job: Job, todo: Sequence[int], threads: int, tick: Tick, client: Any
) -> Generator[tuple[int, Piece], None, None]:
    import warnings

    import cloudpickle
    from distributed import as_completed

    # The job is a task's result, and not scattered data, so the scheduler can bring it back even
    # if every worker that held it dies.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        shared = client.submit(pickle.loads, cloudpickle.dumps(job), pure=False)
    futures = {client.submit(_run, shared, split, threads, pure=False): split for split in todo}
    try:
        for future, piece in as_completed(futures, loop=client.loop, with_results=True):  # type: ignore[no-untyped-call]
            tick(1.0)
            yield futures[future], piece
    finally:
        client.cancel([shared, *futures])


def _on_any_executor(
    job: Job, todo: Sequence[int], threads: int, tick: Tick, executor: Executor
) -> Generator[tuple[int, Piece], None, None]:
    """Workers read the job from a file. One that cannot see it asks, and is sent the job."""
    token = uuid.uuid4().hex
    with tempfile.TemporaryDirectory(prefix="skillinfer-", ignore_cleanup_errors=True) as folder:
        path = Path(folder, token)
        try:
            with path.open("wb") as file:
                pickle.dump(job, file, pickle.HIGHEST_PROTOCOL)
        except (pickle.PicklingError, AttributeError, TypeError):
            path.unlink()  # threads need no pickle, and other executors may have their own
        _jobs[token] = job
        pending: dict[Future[Piece | None], int] = {}
        waiting = list(reversed(todo))

        def submit(split: int, sent: Job | None) -> None:
            pending[executor.submit(_run_known, token, path, sent, split, threads)] = split

        # The number of tasks in flight grows only while nobody asks for the job. Otherwise one
        # worker without it could ask on behalf of every split at once.
        window = 1
        try:
            while pending or waiting:
                while waiting and len(pending) < window:
                    submit(waiting.pop(), None)
                done = wait(pending, _PATIENCE_SECONDS, FIRST_COMPLETED).done
                if all(future.result() is not None for future in done):
                    window = min(window + 1 + window // 4, len(todo))
                for future in done:
                    split, piece = pending.pop(future), future.result()
                    if piece is None:
                        submit(split, job)
                    else:
                        tick(1.0)
                        yield split, piece
        finally:
            _jobs.pop(token, None)
            for future in pending:
                future.cancel()


def _run(job: Job, split: int, threads: int) -> Piece:
    return job(split, threads, ignore)


def _run_known(token: str, path: Path, sent: Job | None, split: int, threads: int) -> Piece | None:
    job = _jobs.get(token) or sent
    if job is None:
        if not path.exists():
            return None
        with path.open("rb") as file:
            job = pickle.load(file)
    _jobs[token] = job
    for stale in list(_jobs)[:-_KEPT_JOBS]:
        _jobs.pop(stale, None)
    return _run(job, split, threads)
