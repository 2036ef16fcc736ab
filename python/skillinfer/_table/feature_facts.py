"""What a features file says, by each feature's name as text."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeVar

from skillinfer._table.labels import Labels

_Fact = TypeVar("_Fact")


@dataclass(frozen=True)
class FeatureFacts:
    """What is known of features beside their scores, as `read_features` returns it.

    Each field but `source` is a mapping from a feature's name, as text. A feature without that
    fact is absent from it.

    Attributes:
        bounds: The lower and the upper bound. An open side is infinite.
        costs: What it costs to measure.
        levels: Its possible values.
        descriptions: Its wording.
        labels: The words for each answer. One outside the levels or bounds is a code for no answer.
        scales: The scale that it is in, with semicolons between several.
        keys: −1 for an item that counts against its scale, and 1 for another.
        source: What messages call the file or the frame that these facts came from.
    """

    bounds: dict[str, tuple[float, float]]
    costs: dict[str, float]
    levels: dict[str, list[float]] = field(default_factory=dict)
    descriptions: dict[str, str] = field(default_factory=dict)
    labels: dict[str, dict[float, str]] = field(default_factory=dict)
    scales: dict[str, str] = field(default_factory=dict)
    keys: dict[str, int] = field(default_factory=dict)
    source: str = field(default="The instrument", compare=False, repr=False)


_KINDS = [each.name for each in fields(FeatureFacts) if each.compare]


def described_by(facts: FeatureFacts) -> list[str]:
    return list(dict.fromkeys(name for kind in _KINDS for name in getattr(facts, kind)))


def only_of(facts: FeatureFacts, names: Collection[str]) -> FeatureFacts:
    kept: dict[str, Any] = {
        kind: {name: fact for name, fact in getattr(facts, kind).items() if name in names}
        for kind in _KINDS
    }
    return replace(facts, **kept)


def by_label(facts: Mapping[str, _Fact], features: Labels) -> dict[Hashable, _Fact]:
    """Under the table's own labels, which may be numbers."""
    return {name: facts[str(name)] for name in features.names if str(name) in facts}
