"""One self-contained HTML page that has the answer first, then the evidence, then the checklist."""

from skillinfer.report.page import Item, draw, write_report

__all__ = ["Item", "draw", "write_report"]
