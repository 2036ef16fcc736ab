"""Running one command: its notes, its result, and failing in a sentence."""

import dataclasses
import errno
import gc
import importlib
import os
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext

import typer

from skillinfer._present.busy import showing_busy
from skillinfer._present.messages import cause_of
from skillinfer.cli import INTERRUPTED
from skillinfer.cli.messages import with_flags
from skillinfer.cli.notes import collecting_notes, notes_so_far
from skillinfer.cli.shared_options import Common
from skillinfer.cli.terminal import say

__all__: list[str] = []


_FAILED = 1
_PIPE_CLOSED = 141  # as if SIGPIPE had ended the process
_CONVERSING = ("interview",)


def execute(command: str, options: Common) -> None:
    arguments = [field.name for field in dataclasses.fields(options)]
    with guarded(arguments), collecting_notes(arguments, shows_answer=not options.json):
        from skillinfer.cli.output import show, show_json

        run = importlib.import_module(f"skillinfer.cli.commands.{command}").run
        resume_collecting()
        is_watched = sys.stderr.isatty() and command not in _CONVERSING
        with showing_busy(sys.stderr) if is_watched else nullcontext():
            result = run(options)
        with _printing():
            if options.json:
                show_json(result.facts | {"notes": notes_so_far()})
            else:
                show(result.blocks, sys.stdout, arguments)
    if result.status:
        raise typer.Exit(result.status)


def resume_collecting() -> None:
    """Once the imports are done, for which `main` turned the garbage collector off."""
    if not gc.isenabled():
        gc.freeze()  # so that no collection, not even the one at exit, walks those modules
        gc.enable()


@contextmanager
def guarded(arguments: Collection[str] = ()) -> Iterator[None]:
    """Turn what a user can cause into a message and an exit status."""
    try:
        yield
        sys.stdout.flush()
    except KeyboardInterrupt:
        # On a terminal, the line already holds the echoed ^C.
        print("\n" * sys.stderr.isatty() + "Interrupted.", file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None
    except (ValueError, KeyError, OSError, ImportError, OverflowError, MemoryError) as error:
        if _is_closed_pipe(error):
            _drop_stdout()
            raise typer.Exit(_PIPE_CLOSED) from None
        say(f"Error: {with_flags(cause_of(error), arguments)}", sys.stderr)
        raise typer.Exit(_FAILED) from None


@contextmanager
def _printing() -> Iterator[None]:
    """The system names no file when stdout leads to a full disk."""
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        if _is_closed_pipe(error):
            raise
        _drop_stdout()
        raise OSError(error.errno, error.strerror, "standard output") from None


def _drop_stdout() -> None:
    """Python flushes stdout once more as it exits, and would complain of the same fault."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _is_closed_pipe(error: Exception) -> bool:
    if isinstance(error, OSError) and error.errno == errno.EINVAL and error.filename is None:
        # That is what Windows calls a closed pipe, and other faults too. Another write tells.
        try:
            print(flush=True)
        except OSError:
            return True
    return isinstance(error, BrokenPipeError)
