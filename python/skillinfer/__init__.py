"""Infer a whole profile from a few measurements, and measure honestly how well that works."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

from skillinfer._errors import DataWarning

if TYPE_CHECKING:
    from skillinfer import datasets, evaluation, metrics, validation, visualization
    from skillinfer.evaluation import Study, TestSetSpent
    from skillinfer.matching import rank_agents
    from skillinfer.population import Population
    from skillinfer.profile import Profile

__all__ = [
    "DataWarning",
    "Population",
    "Profile",
    "Study",
    "TestSetSpent",
    "datasets",
    "evaluation",
    "metrics",
    "rank_agents",
    "validation",
    "visualization",
]

# Loaded on first use, so that importing the package costs nothing and needs no extra.
_HOMES = {
    "Population": "population",
    "Profile": "profile",
    "Study": "evaluation",
    "TestSetSpent": "evaluation",
    "rank_agents": "matching",
}


def __getattr__(name: str) -> object:
    if name in _HOMES:
        return getattr(importlib.import_module(f"skillinfer.{_HOMES[name]}"), name)
    if name in __all__ or name in ("methods", "sklearn"):
        return importlib.import_module(f"skillinfer.{name}")
    if name == "__version__":
        from importlib.metadata import version

        return version("skillinfer-native")
    raise AttributeError(f"module 'skillinfer' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
