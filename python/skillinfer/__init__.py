"""Infer a whole profile from a few measurements, and measure honestly how well that works.

Start with `Population`, which holds a table of entities × features and the models fitted to it.
Bad input raises `ValueError`, and an unknown label `KeyError`. Whatever may make a result
misleading raises a `DataWarning`.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

from skillinfer._support.errors import DataWarning, OptionError

if TYPE_CHECKING:
    from skillinfer import (
        datasets,
        evaluation,
        methods,
        metrics,
        report,
        validation,
        visualization,
    )
    from skillinfer import io as io
    from skillinfer.assessment import Assessment
    from skillinfer.evaluation import Study, TestSetSpent
    from skillinfer.explanation import Explanation
    from skillinfer.inspection import Inspection
    from skillinfer.inspection import inspect as inspect
    from skillinfer.interview import Interview, Question
    from skillinfer.matching import rank_agents
    from skillinfer.population import Population
    from skillinfer.predictions import Predictions
    from skillinfer.profile import MatchScore, Profile
    from skillinfer.scales import Scales
    from skillinfer.selection import Plan

__all__ = [
    "Assessment",
    "DataWarning",
    "Explanation",
    "Inspection",
    "Interview",
    "MatchScore",
    "OptionError",
    "Plan",
    "Population",
    "Predictions",
    "Profile",
    "Question",
    "Scales",
    "Study",
    "TestSetSpent",
    "datasets",
    "evaluation",
    "methods",
    "metrics",
    "rank_agents",
    "report",
    "validation",
    "visualization",
]

# Public too, but `from skillinfer import *` must not hide other packages, or load the core.
_UNSTARRED = ["__version__", "inspect", "instruction_set", "io", "sklearn"]

# Loaded on first use, so that importing the package costs nothing and needs no extra.
_HOMES = {
    "Assessment": "assessment",
    "Explanation": "explanation",
    "Inspection": "inspection",
    "Interview": "interview",
    "MatchScore": "profile",
    "Plan": "selection",
    "Population": "population",
    "Predictions": "predictions",
    "Profile": "profile",
    "Question": "interview",
    "Scales": "scales",
    "Study": "evaluation",
    "TestSetSpent": "evaluation",
    "inspect": "inspection",
    "rank_agents": "matching",
}


def __getattr__(name: str) -> object:
    if name in _HOMES:
        return getattr(importlib.import_module(f"skillinfer.{_HOMES[name]}"), name)
    if name == "__version__":
        from skillinfer._support.versioned import package_version

        return package_version()
    if name == "instruction_set":
        from skillinfer._native import INSTRUCTION_SET

        return INSTRUCTION_SET
    if name in __all__ or name in _UNSTARRED:
        return importlib.import_module(f"skillinfer.{name}")
    raise AttributeError(f"module 'skillinfer' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *(name for name in _UNSTARRED if name != "sklearn")]  # which needs an extra
