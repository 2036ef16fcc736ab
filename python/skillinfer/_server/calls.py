"""One call of a tool: its thread, its warnings, its progress and its cancellation."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

import anyio
import anyio.to_thread
from mcp.server.mcpserver import Context

from skillinfer._present.watching import watched_by

_SECONDS_BETWEEN_REPORTS = 0.5
_Result = TypeVar("_Result")


class Call:
    """The library's `Watcher`."""

    def __init__(self, tool: str) -> None:
        #: In order, and each once.
        self.notes: dict[str, None] = {}
        self._stage, self._ended = f"Running {tool}", threading.Event()

    def note(self, text: str) -> None:
        self.notes[text] = None

    def begin(self, title: str, total: int | None, done: int) -> Callable[[float], None]:
        self._stage, so_far, lock = title, float(done), threading.Lock()

        def tick(share: float) -> None:
            nonlocal so_far
            with lock:
                so_far += share
                self._stage = f"{title}: {so_far / total:.0%}" if total else title

        return tick

    def is_cancelled(self) -> bool:
        return self._ended.is_set()

    async def run(
        self, work: Callable[[], _Result], context: Context[Any, Any], seats: anyio.CapacityLimiter
    ) -> _Result:
        """On a thread, once one of the `seats` is free. If cancelled, it returns at once."""

        def watched() -> _Result:
            with watched_by(self):
                return work()

        async with anyio.create_task_group() as group:
            group.start_soon(self._report, context)
            try:
                return await anyio.to_thread.run_sync(
                    watched, abandon_on_cancel=True, limiter=seats
                )
            finally:
                self._ended.set()
                group.cancel_scope.cancel()
        raise AssertionError("unreachable: the block returns or raises")

    async def _report(self, context: Context[Any, Any]) -> None:
        """Progress must only rise, and the number of stages is not known, so it counts seconds."""
        start = time.monotonic()
        while True:
            await anyio.sleep(_SECONDS_BETWEEN_REPORTS)
            await context.report_progress(round(time.monotonic() - start, 1), None, self._stage)
