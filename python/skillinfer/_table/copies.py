"""Columns that repeat another in a different form: rescaled, reversed, clipped or ranked."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations

import numpy as np

from skillinfer._support.arrays import Floats
from skillinfer._table.precision import distinct_counts, rounding_steps

#: Of three values or more. Yes/no items are often equal by chance, and are not compared.
MOST_COMPARED = 1000
_FORM = re.compile(
    r"raw|norm|normali[sz]ed|(re)?scaled|standardi[sz]ed|z|zscore|pct|perc|percent(age|ile)?"
    r"|frac(tion)?|copy|rev|reversed?|recoded|err|error|log"
)
_FEWEST_ROWS = 8
_FEWEST_STEPS_IN_ORDER = 25
_MOST_PAIRS_CHECKED = 2000


def find_copies(values: Floats, names: Sequence[Hashable]) -> dict[int, int]:
    """The position of each copy, and of the column that it repeats."""
    places = np.flatnonzero(distinct_counts(values) >= 3).tolist()
    if not 2 <= len(places) <= MOST_COMPARED:
        return {}
    steps, counts = rounding_steps(values), np.count_nonzero(~np.isnan(values), axis=0)
    words = {j: _words(names[j]) for j in places}
    stems = {j: tuple(word for word in words[j] if not _FORM.fullmatch(word)) for j in places}
    namesakes: dict[tuple[str, ...], list[int]] = {}
    for j in places:
        namesakes.setdefault(stems[j], []).append(j)
    named = [
        (a, b)
        for stem, group in namesakes.items()
        for a, b in combinations(group if stem else (), 2)
        if words[a] != words[b]
    ]
    ordered = [(places[a], places[b]) for a, b in _in_one_order(values[:, places])]

    def standing(j: int) -> tuple[int, int, int]:
        """The fuller column is the original; then the one with the plainer name; then the first."""
        return -counts[j], len(words[j]) - len(stems[j]), j

    pairs = [sorted(pair, key=standing) for pair in {*named, *ordered}]
    copies: dict[int, int] = {}
    for a, b in sorted(pairs, key=lambda pair: list(map(standing, pair)))[:_MOST_PAIRS_CHECKED]:
        if b not in copies and _is_copy(values[:, [a, b]], steps[[a, b]], stems[a] == stems[b]):
            copies[b] = copies.get(a, a)
    return dict(sorted(copies.items()))


def _words(name: Hashable) -> list[str]:
    return re.findall(r"[^\W_]+", str(name).replace("%", " pct ").casefold())


def _in_one_order(values: Floats) -> Iterator[tuple[int, int]]:
    """Pairs of columns that rise and fall together, or opposite, between rows some way apart."""
    shifts = range(1, min(len(values) // 2, 1 + 600 // len(values)) + 1)
    moves = np.vstack([np.sign(values - np.roll(values, shift, axis=0)) for shift in shifts])
    moves = np.nan_to_num(moves).astype(np.float32)
    agreeing, moving = np.abs(moves.T @ moves), np.abs(moves).T @ np.abs(moves)
    first, second = np.nonzero(np.triu((agreeing == moving) & (moving >= _FEWEST_ROWS), 1))
    return zip(first.tolist(), second.tolist(), strict=True)


def _is_copy(pair: Floats, steps: Floats, are_namesakes: bool) -> bool:
    pair = pair[~np.isnan(pair).any(axis=1)]
    if len(pair) < _FEWEST_ROWS or (distinct := distinct_counts(pair).min()) < 3:
        return False
    stds = pair.std(axis=0)
    z = (pair - pair.mean(axis=0)) / stds
    r = np.mean(z[:, 0] * z[:, 1])
    if are_namesakes and abs(r) >= 0.9:
        return True
    # Rounding to a step s adds the variance s² / 12.
    is_linear = 1 - r**2 <= min(3 * np.sum((steps / stds) ** 2) / 12, 1e-3)
    unusual = len(pair) - np.unique(pair[:, 0], return_counts=True)[1].max()
    if is_linear and (distinct >= 7 or unusual >= 12):
        return True
    # A few sizes of one model have the same order on most benchmarks, so this takes many rows.
    x, y = pair[:, 0], pair[:, 1] * np.sign(r)
    return bool(distinct >= _FEWEST_STEPS_IN_ORDER and (np.diff(y[np.lexsort((y, x))]) >= 0).all())
