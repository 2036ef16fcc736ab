"""The sentences that the whole evaluations open with: short, and in a user's words."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import pandas as pd

from skillinfer._present.rounding import percent, rounded
from skillinfer._present.words import joined
from skillinfer.validation.conclusions import TRIVIAL, Conclusion
from skillinfer.validation.coverage import Coverage

__all__: list[str] = []

#: What the coverage of 90% intervals is called from each share upward, if it is not clearly short.
_STANDINGS = ((0.875, "held"), (0.85, "nearly held"), (0.0, "may be too narrow"))
_TOO_NARROW = "are too narrow"
_CONTENTS = {"cells": "the true values", "averages": "the entities' averages"}
_MOST_NAMED = 4


def choice_lines(found: Conclusion, metric: str, pairs: pd.DataFrame, n_splits: int) -> list[str]:
    """Which method to use. `pairs` are the comparisons on `metric` at this fraction observed."""
    leader, tied = found.leader, found.tied
    if pairs.empty:
        return [f"No result: fewer than two of the methods have a score on {metric}."]
    on = "" if metric == "rmse" else f" on {metric}"
    beaten = [name for name in dict.fromkeys([*pairs["a"], *pairs["b"]]) if name != leader]
    beaten = [name for name in beaten if name not in tied]
    if n_splits == 1:
        return [f"No result: {leader} leads{on}, but one split cannot tell a lead from noise."]
    if not tied:
        use = f"Guess each feature's average ({TRIVIAL})" if leader == TRIVIAL else f"Use {leader}"
        return [f"{use}: it beats {_named(beaten)}{on} by more than noise."]
    lines = [f"No result: {leader} leads{on}, but cannot be told from {_named(tied, 'or')}."]
    if TRIVIAL in (leader, *tied):
        subject = "No method is" if leader == TRIVIAL else f"{leader} is not"
        return [*lines, f"{subject} shown to beat guessing each feature's average{on}."]
    if beaten:
        use = f"Use {_named([leader, *tied], 'or')}"
        lines.append(f"{use}; {leader} beats {_named(beaten)}{on} by more than noise.")
    return lines


def _named(names: Sequence[str], conjunction: str = "and") -> str:
    if len(names) > _MOST_NAMED:
        return f"{'any of ' * (conjunction == 'or')}{len(names)} methods"
    return joined(names, conjunction)


def error_texts(ours: float, guessed: float, *, normalize: bool) -> tuple[str, str]:
    """A method's error with its units, and that of guessing the average, to the same digit."""
    if normalize:
        return f"{ours:.1%} of a feature's range in the table", f"{guessed:.1%}"
    least = min(ours, guessed)
    noise = least / 2  # three digits for 1.04, and two for 6.4
    return f"{rounded(ours, noise)} in the table's units", rounded(guessed, noise)


def interval_lines(method: str, usual: Sequence[Coverage], extremes: pd.DataFrame) -> list[str]:
    """Whether the intervals of `method` held, and where those of any other fell short."""
    found = [
        (None, each.method, each.of, each.coverage, each.falls_short) for each in usual
    ] + list(extremes.drop(columns="n_entities", errors="ignore").itertuples(index=False))
    table = pd.DataFrame(found, columns=["fifth", "method", "of", "coverage", "falls_short"])
    lines = list(_own_lines(method, table[table["method"] == method]))
    short = table[(table["method"] != method) & table["falls_short"].astype(bool)]
    for other, rows in short.groupby("method", sort=False):
        subject = "Those" if lines else "The 90% intervals"
        is_usual = rows["fifth"].isna()
        whom = "" if is_usual.any() else f" for {_fifths(rows['fifth'])}"
        shares = rows["coverage"][is_usual] if is_usual.any() else rows["coverage"]
        lines.append(f"{subject} of {other} {_TOO_NARROW}{whom} ({_span(shares)}).")
    return lines


def _own_lines(method: str, table: pd.DataFrame) -> Iterator[str]:
    subject, usual = f"The 90% intervals of {method}", table[table["fifth"].isna()]
    if len(usual):
        yield f"{subject} {_standing(usual)}: they contained {_contents(usual)}."
        subject = "They"
    ends = [rows for _, rows in table.groupby("fifth", sort=False)]
    for standing, alike in groupby(ends, _standing):
        parts = list(alike)
        claim = f"{subject} {standing} for {_fifths(rows['fifth'].iloc[0] for rows in parts)}"
        if standing != _TOO_NARROW:
            both = pd.concat(parts)
            # Single values may hold where an entity's average, which was not tested, does not.
            kinds = ("single values" if of.startswith("cells") else of for of in both["of"])
            yield f"{claim} ({joined([*dict.fromkeys(kinds)])}: {_span(both['coverage'])})."
        elif len(parts) == 1 and subject == "They":
            yield f"{claim}: they contained {_contents(parts[0])}."
        else:
            yield f"{claim}."
            for rows in parts:
                yield f"For the {rows['fifth'].iloc[0]}, they contained {_contents(rows)}."
        subject = "They"


def _standing(rows: pd.DataFrame) -> str:
    if rows["falls_short"].any():
        return _TOO_NARROW
    return next(words for least, words in _STANDINGS if rows["coverage"].min() >= least)


def _contents(rows: pd.DataFrame) -> str:
    """Such as "73% of the true values". Of several, it names those that fall short."""
    if len(rows) > 1 and not rows["falls_short"].any():
        return f"{_span(rows['coverage'])} of the true values"
    rows = rows[rows["falls_short"]] if len(rows) > 1 else rows
    shares = zip(rows["coverage"], rows["of"], strict=True)
    return joined([f"{share:.0%} of {_CONTENTS.get(of, of)}" for share, of in shares])


def _fifths(ends: Iterable[str]) -> str:
    return f"the {' and '.join(dict.fromkeys(ends))} fifth of entities"


def _span(shares: pd.Series[float]) -> str:
    return " to ".join(dict.fromkeys(f"{share:.0%}" for share in (shares.min(), shares.max())))


def random_choice_line(gaps: pd.DataFrame, means: pd.Series[float], n_splits: int, on: str) -> str:
    """Whether a plan beats a random one. `means` are the errors of "chosen" and "random" `on`."""
    if gaps.empty:
        return "No result: no held-out entity has the features that are needed to score the choice."
    verdict = gaps["verdict"].iloc[0]
    if verdict == "no result":
        reason = ", on one split" if n_splits == 1 else ""
        return f"No result: this choice cannot be told from a random one{reason}."
    claim = f"This choice {'beats' if verdict == 'better' else 'loses to'} a random one"
    if not means["random"] > 0:
        return f"{claim} by more than noise."
    change = means["chosen"] / means["random"] - 1
    size = f"{percent(abs(change))} {'more' if change > 0 else 'less'} error"
    return f"{claim} by more than noise, with {size} on {on}."
