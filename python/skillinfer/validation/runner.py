"""Running an evaluation's splits: here, on threads or on an executor, with progress and resume."""

from __future__ import annotations

import os
from collections.abc import Generator, Sequence
from concurrent.futures import Executor
from contextlib import closing
from typing import TypeAlias

import numpy as np

from skillinfer._support.progress import Tick, progress_bar
from skillinfer._support.threads import count_threads, side_by_side
from skillinfer.validation.pieces import Job, Piece, revised_methods

__all__: list[str] = []


Folder: TypeAlias = str | os.PathLike[str] | None

# Splits that run side by side each hold a copy of their training rows.
_MOST_CELLS_SIDE_BY_SIDE = 20_000_000
_SPARE_BYTES = 8_000_000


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
    count, folder = job.splits.count, None
    pieces: dict[int, Piece] = {}
    outdated: dict[int, Piece] = {}
    if checkpoint is not None:
        from skillinfer.validation.checkpoint import Checkpoint

        folder = Checkpoint(checkpoint, job)
        pieces, outdated = folder.resume()
    revised = revised_methods(job, outdated.values())
    missing = [split for split in range(count) if split not in pieces and split not in outdated]
    with progress_bar(f"Evaluating {count} splits", count, done=len(pieces), show=progress) as tick:
        for part, todo in ((job.only(revised), list(outdated)), (job, missing)):
            if not todo:
                continue
            if executor is None:
                results = _run_here(part, todo, threads, tick)
            else:
                from skillinfer.validation.remote import run_remotely

                results = run_remotely(part, todo, threads, tick, executor)
            with closing(results):
                for split, piece in results:
                    if split in outdated:
                        piece = job.updated(outdated[split], revised, piece)
                    pieces[split] = piece
                    if folder is not None:
                        folder.write(split, piece)
    return [pieces[split] for split in range(count)]


def _run_here(
    job: Job, todo: Sequence[int], threads: int, tick: Tick
) -> Generator[tuple[int, Piece], None, None]:
    # glibc keeps free memory up to twice the largest block that it has freed. Without this
    # untouched one, each split of a small table would ask the system for its pages anew.
    np.empty(_SPARE_BYTES, np.uint8)
    # Whole splits on each thread leave nothing serial; inside a split, only the core is threaded.
    at_once = min(threads, len(todo), _MOST_CELLS_SIDE_BY_SIDE // job.data.values.size)
    if at_once < 2 or not job.is_thread_safe:
        for split in todo:
            yield split, job(split, threads, tick)
        return
    yield from side_by_side(lambda split: job(split, threads // at_once, tick), todo, at_once)
