"""Named skills and weighted tasks."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

__all__ = ["Skill", "Task"]


class Skill:
    """A feature's name, perhaps with a score and a description. It compares equal to its name.

    Attributes:
        name: The feature's label.
        score: The value that `Profile.observe` takes if it is given no other, or None.
        description: The text that `Population.describe_skills` gives the feature.
    """

    __slots__ = ("description", "name", "score")

    def __init__(self, name: str, *, score: float | None = None, description: str = "") -> None:
        self.name, self.score, self.description = name, score, description

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Skill):
            return self.name == other.name
        return self.name == other if isinstance(other, str) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        score = "" if self.score is None else f", {self.score}"
        description = f", {self.description!r}" if self.description else ""
        return f"Skill({self.name!r}{score}{description})"

    def __str__(self) -> str:
        return str(self.name)


class Task:
    """Weights on features, for `Profile.match_score` and `rank_agents`.

    Attributes:
        weights: Each feature's weight, by its name.
        description: The text that the task prints as, if it is not empty.
    """

    __slots__ = ("description", "weights")

    def __init__(self, weights: Mapping[Any, float], description: str = "") -> None:
        self.weights = {str(skill): float(weight) for skill, weight in weights.items()}
        self.description = description

    def __repr__(self) -> str:
        description = f", {self.description!r}" if self.description else ""
        return f"Task({self.weights}{description})"

    def __str__(self) -> str:
        weights = ", ".join(f"{name}={weight:.1f}" for name, weight in self.weights.items())
        return self.description or f"Task({weights})"
