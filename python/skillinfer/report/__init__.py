"""One self-contained HTML page that opens with the verdict and the checklist."""

from skillinfer.report.page import Item, draw, write_report

__all__ = ["Item", "draw", "write_report"]
