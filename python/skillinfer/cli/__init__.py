"""The `skillinfer` command."""

import sys

__all__ = ["main"]


INTERRUPTED = 130


def main() -> None:
    """Run the command line in `sys.argv`, and exit."""
    try:
        # Imported here, so that a Ctrl-C during start-up is as quiet as a later one.
        from skillinfer.cli.app import app

        app(prog_name="skillinfer")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
