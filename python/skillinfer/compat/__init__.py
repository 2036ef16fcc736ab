"""The API of version 0.1.1 of the unrelated pure-Python package that shares this one's name.

A program written for that package runs after `import skillinfer.compat as skillinfer`. The layer
differs from the main API in two ways that raise no error. A table is scaled to 0–1, and values go
in and come out on that scale. A second observation of a feature replaces the first. The layer's
objects do not mix with the main API's.

Examples:
    >>> import skillinfer.compat as skillinfer
    >>> profile = skillinfer.datasets.onet().profile().observe("Skill:Programming", 0.5)
    >>> round(profile.mean("Skill:Mathematics"), 2)
    0.59
"""

from skillinfer.compat import datasets, validation, visualization
from skillinfer.compat._ranking import rank_agents
from skillinfer.compat.population import Population
from skillinfer.compat.state import MatchResult, Profile
from skillinfer.compat.types import Skill, Task

__all__ = [
    "MatchResult",
    "Population",
    "Profile",
    "Skill",
    "Task",
    "datasets",
    "rank_agents",
    "validation",
    "visualization",
]

#: The release whose API this is.
__version__ = "0.1.1"
