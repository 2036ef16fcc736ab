"""Running an evaluation's splits: here, on threads or on an executor, with progress and resume."""

from __future__ import annotations

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Executor, as_completed
from contextlib import ExitStack, closing, contextmanager
from typing import TypeAlias

from skillinfer._threads import cancellable_threads, count_threads
from skillinfer.validation.pieces import Job, Piece, Tick

Folder: TypeAlias = str | os.PathLike[str] | None

# Splits that run side by side each hold a copy of their training rows.
_MOST_CELLS_SIDE_BY_SIDE = 20_000_000


def run(
    job: Job,
    *,
    n_threads: int | None,
    progress: bool,
    executor: Executor | None,
    checkpoint: Folder,
) -> list[Piece]:
    """Every split's piece, in order."""
    # An executor's own workers already fill the machine.
    threads = count_threads(1 if executor is not None and n_threads is None else n_threads)
    pieces: dict[int, Piece] = {}
    keep: Callable[[int, Piece], None] | None = None
    if checkpoint is not None:
        from skillinfer.validation.checkpoint import Checkpoint

        folder = Checkpoint(checkpoint, job)
        pieces, keep = folder.finished(), folder.write
    todo = [split for split in range(job.splits.count) if split not in pieces]
    with ExitStack() as stack:
        tick = (
            stack.enter_context(_progress_bar(job.splits.count, len(pieces)))
            if progress
            else ignore
        )
        if executor is None:
            results = _run_here(job, todo, threads, tick)
        else:
            from skillinfer.validation.remote import run_remotely

            results = run_remotely(job, todo, threads, tick, executor)
        for split, piece in stack.enter_context(closing(results)):
            pieces[split] = piece
            if keep is not None:
                keep(split, piece)
    return [pieces[split] for split in range(job.splits.count)]


def ignore(share: float) -> None:
    """The tick of a run without a progress bar."""


def _run_here(
    job: Job, todo: Sequence[int], threads: int, tick: Tick
) -> Generator[tuple[int, Piece], None, None]:
    # Whole splits on each thread leave nothing serial; inside a split, only the core is threaded.
    side_by_side = min(threads, len(todo), _MOST_CELLS_SIDE_BY_SIDE // job.data.values.size)
    if side_by_side < 2 or not job.is_thread_safe:
        for split in todo:
            yield split, job(split, threads, tick)
        return
    with cancellable_threads(side_by_side) as pool:
        futures = {pool.submit(job, split, threads // side_by_side, tick): split for split in todo}
        for future in as_completed(futures):
            yield futures[future], future.result()


@contextmanager
def _progress_bar(total: int, done: int) -> Iterator[Tick]:
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), *Progress.get_default_columns(), TimeElapsedColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=console.is_terminal) as bar:
        task = bar.add_task(f"Evaluating {total} splits", total=total, completed=done)
        yield lambda share: bar.advance(task, share)
