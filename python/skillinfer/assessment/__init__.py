"""Spend one budget of measurements on several new entities. See docs/how-it-works/assessment.md."""

from skillinfer.assessment.assessment import Assessment

__all__ = ["Assessment"]
