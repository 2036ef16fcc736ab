"""Spend one budget of measurements on several new entities. See docs/assessment.md."""

from skillinfer.assessment.assessment import Assessment

__all__ = ["Assessment"]
