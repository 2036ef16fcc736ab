"""The server behind `skillinfer mcp`. It needs the extra `mcp`."""

from skillinfer._server.server import build

__all__ = ["build"]
