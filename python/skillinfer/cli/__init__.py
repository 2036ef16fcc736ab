"""The `skillinfer` command."""

import gc
import os
import sys

__all__ = ["main"]


INTERRUPTED = 130


def main() -> None:
    """Run the command line in `sys.argv`, and exit."""
    gc.disable()  # imports leave next to no garbage; `execute` turns it on again after them
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # closed, as by 2>&-
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115
    try:
        # Imported here, so that a Ctrl-C during start-up is as quiet as a later one.
        from skillinfer.cli.app import app

        # On Windows, Typer would read a name with * or [ ] as a pattern of files.
        app(prog_name="skillinfer", windows_expand_args=False)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
