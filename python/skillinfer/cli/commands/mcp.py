"""`skillinfer mcp`"""

from __future__ import annotations

import os
import signal
from contextlib import suppress

from skillinfer._present.extras import require
from skillinfer.cli import INTERRUPTED
from skillinfer.cli.running import resume_collecting

__all__: list[str] = []


def run(folders: list[str]) -> None:
    require("mcp.server.mcpserver", "mcp")
    from skillinfer._server import build

    server = build(folders)
    resume_collecting()
    # The server has nothing to save. Python's own exit would wait for the thread that reads stdin,
    # and for abandoned work that cannot be stopped, such as the parsing of a large file.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _end_interrupted)
    try:
        server.run("stdio")
    except* BrokenPipeError:
        pass  # the client has gone
    os._exit(0)


def _end_interrupted(*_: object) -> None:
    with suppress(OSError):
        os.write(2, b"\n" * os.isatty(2) + b"Interrupted.\n")
    os._exit(INTERRUPTED)
