"""One answer throughout: its chance if that is the respondent's way, and where it is ordinary."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from skillinfer._screening.attentive import pairwise_correlation
from skillinfer._screening.items import FEWEST_ANSWERS, Items
from skillinfer._support.arrays import Bools, Floats, Ints

Singles = NDArray[np.float32]

#: The shares of answers on which such a respondent strays, and how likely each is.
_SLIPS, _SLIP_WEIGHTS = np.array([[0.01], [0.15]]), np.array([[0.75], [0.25]])
#: "Throughout" is on this share of the items.
_MOSTLY = 0.75
# Careless rows make a spike on one answer, and attentive ones a slope towards it. So many do so if
# a small share does nearly so; a spike counts if it is larger, at an end of the scale or anywhere.
_MANY_NEARLY, _MANY_AT_AN_END, _MANY_ANYWHERE, _FEWEST_ROWS = 0.01, 0.05, 0.15, 3
# Items point both ways if this share of their squared correlations is in negative ones.
_OPPOSED_SHARE = 0.05
_DECLARED_OPPOSITE = -0.4
#: Items measure one thing if their mean correlation is at least this.
_ONE_THING = 0.25


def log_chance(answered: Ints, same: Ints, levels: Floats) -> Floats:
    """Of `same` equal answers among `answered`, if a level is picked and then mostly kept to."""
    kept, strayed = np.log(1 - _SLIPS + _SLIPS / levels), np.log(_SLIPS / levels)
    each = np.log(_SLIP_WEIGHTS / levels) + same * kept + (answered - same) * strayed
    return np.asarray(np.logaddexp(*each))


class Customs:
    """What a table's `answers` make ordinary. Directions come from the rows that are `trusted`."""

    def __init__(self, items: Items, answers: Floats, trusted: Bools) -> None:
        self._answers, self._has = answers, (~np.isnan(answers)).astype(np.float32)
        counts = (answers[..., None] == items.levels).sum(axis=0)
        self._modes = items.levels[np.arange(len(items)), counts.argmax(axis=1)]
        self._ends = items.levels[:, 0], np.nanmax(items.levels, axis=1)
        r, n = pairwise_correlation(answers[trusted])
        r = np.where(items.keys.T @ items.keys < 0, np.minimum(r, _DECLARED_OPPOSITE), r)
        self._correlation = r
        # r² exceeds ρ² by 1 / n, and where ρ is 0 it has the variance 2 / n².
        strength = (r**2 - 1 / n) * (r != 0)
        self._pairs = np.stack([strength, strength * (r < 0), 4 / n**2 * (r < 0)])

    def is_ordinary(self, answers: Floats, value: Floats) -> Bools:
        """Whether many give that `value` on the items that got it, and these point one way."""
        found = np.zeros(len(answers), dtype=bool)
        for each in np.unique(value).tolist():
            rows = np.flatnonzero(value == each)
            gives = (self._answers == each).astype(np.float32)
            for some in np.array_split(rows, 1 + len(rows) // 500):
                got = (answers[some] == each).astype(np.float32)
                is_end = self._is_end(got, each)
                # Symptoms that exclude each other are opposed, and yet most have neither.
                is_usual = is_end & (got @ (self._modes != each) == 0)
                is_common = self._is_common(got, gives, is_end)
                found[some] = is_common & (is_usual | ~self._are_opposed(got))
        return found

    def is_extreme(self, answers: Floats, value: Floats) -> Bools:
        """Whether that `value` is an end of items that measure one thing, as in a worst case."""
        found = np.zeros(len(answers), dtype=bool)
        for each in np.unique(value).tolist():
            got = (answers[value == each] == each).astype(np.float32)
            pairs = got.sum(axis=1) * (got.sum(axis=1) - 1)
            agree = (got @ self._correlation * got).sum(axis=1) >= _ONE_THING * pairs
            found[value == each] = self._is_end(got, each) & agree & ~self._are_opposed(got)
        return found

    def _is_end(self, got: Singles, value: float) -> Bools:
        ends = (self._ends[0] == value) | (self._ends[1] == value)
        return np.asarray(got @ ends == got.sum(axis=1))

    def _is_common(self, got: Singles, gives: Singles, is_end: Bools) -> Bools:
        asked, same = got @ self._has.T, got @ gives.T
        can_tell = asked >= np.minimum(got.sum(axis=1), FEWEST_ANSWERS)[:, None]
        mostly = can_tell & (same >= _MOSTLY * asked)
        alike, nearly = mostly.sum(axis=1), (mostly & (same < asked)).sum(axis=1)
        few, more = (
            np.maximum(_FEWEST_ROWS, share * can_tell.sum(axis=1))
            for share in (_MANY_NEARLY, np.where(is_end, _MANY_AT_AN_END, _MANY_ANYWHERE))
        )
        return np.asarray((nearly >= few) | (alike >= more))

    def _are_opposed(self, got: Singles) -> Bools:
        whole, opposed, noise = (got @ self._pairs * got).sum(axis=2)
        return np.asarray(opposed > np.maximum(_OPPOSED_SHARE * whole, 3 * np.sqrt(noise)))
