"""The API of version 0.1.1 of the unrelated pure-Python package that shares this one's name.

Write `import skillinfer.compat as skillinfer`. docs/guides/switching.md lists what differs.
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
