"""The sentence that says who won. It claims no more than the tests support."""

from __future__ import annotations

from collections.abc import Sequence

from skillinfer._present.words import joined

_MOST_NAMED_RIVALS = 4


def verdict_sentence(leader: str, score: str, *, rivals: Sequence[str], tied: Sequence[str]) -> str:
    """`leader` has the best mean, and `tied` are those of its `rivals` that it does not beat."""
    if not rivals:
        return f"{leader} scores {score}."
    if not tied:
        return f"{leader} is better than {_named(rivals, 'and')}, with {score}."
    claim = f"No result: {leader} leads with {score}, but cannot be told from {_named(tied, 'or')}."
    beaten = [name for name in rivals if name not in tied]
    return f"{claim} It is better than {_named(beaten, 'and')}." if beaten else claim


def _named(names: Sequence[str], conjunction: str) -> str:
    return f"{len(names)} others" if len(names) > _MOST_NAMED_RIVALS else joined(names, conjunction)
