"""Progress bars on stderr."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from skillinfer._present.busy import busy_hidden
from skillinfer._present.watching import current_watcher

#: Reports a further share of one step as done.
Tick = Callable[[float], None]


def ignore(share: float) -> None:
    """The tick of work without a progress bar."""


@contextmanager
def progress_bar(title: str, total: int | None, *, done: int = 0, show: bool) -> Iterator[Tick]:
    """Without a `total`, it shows only that the work goes on, and for how long."""
    if (watcher := current_watcher()) is not None:
        yield watcher.begin(title, total, done)
        return
    if not show:
        yield ignore
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), *Progress.get_default_columns(), TimeElapsedColumn())
    console = Console(stderr=True)
    with busy_hidden(), Progress(*columns, console=console, transient=console.is_terminal) as bar:
        task = bar.add_task(escape(title), total=total, completed=done)
        yield lambda share: bar.advance(task, share)
