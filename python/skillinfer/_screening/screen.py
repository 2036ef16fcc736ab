"""Likelihood ratios of careless against attentive answering, and their limit in one table."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from skillinfer._screening import straight
from skillinfer._screening.attentive import MOST_ANSWERS, Attentive
from skillinfer._screening.items import FEWEST_ANSWERS, Items, questionnaire_items
from skillinfer._support.arrays import Bools, Floats, Ints
from skillinfer._support.progress import Tick, ignore
from skillinfer._table.dataset import Dataset

RANDOM, CONSTANT = "random", "constant"
#: The share of attentive respondents that may be flagged.
FALSE_ALARMS = 0.01
FEWEST_ROWS = 20
# No likelihood ratio below this is evidence enough, however rare in the table.
_LEAST_LIMIT = math.log(20)
_ROWS_FOR_A_NAT = 100
# Rows of the table beyond this ratio are taken for careless, however many they are.
_MOST_LIMIT = math.log(5000)
# Leaving out doubtful rows too would make their like seem rarer than they are.
_LEFT_OUT_OF_FIT = math.log(200)
#: The limits are learnt at these counts of answers.
_COUNTS = np.array([5, 8, 13, 21, 34, 55, MOST_ANSWERS])
_BETWEEN_COUNTS = np.sqrt(_COUNTS[1:] * _COUNTS[:-1])
_FOLDS, _MOST_ROWS, _SIMULATED = 5, 3000, 400
_ROWS_AT_ONCE = 5000
# Of random respondents, those who keep to each item's usual answers; the others take any level.
_PLAUSIBLE_SHARE = 0.1
_MOST_RANDOM_SHARE = 0.25
_CAUTION = 2.0  # a fitted model's tails are too short by up to this factor


@dataclass(frozen=True, eq=False)
class Evidence:
    answered: Ints
    #: Log likelihood ratios; NaN for too few answers.
    random: Floats
    constant: Floats

    @cached_property
    def score(self) -> Floats:
        with np.errstate(invalid="ignore"):
            return np.asarray(np.logaddexp(self.random, self.constant))


class Screen:
    """It keeps a sample of the table's answers, and fits them when first asked for evidence."""

    def __init__(self, items: Items, rows: Floats) -> None:
        self.items = items
        rng = np.random.default_rng(0)
        self._weights = rng.integers(2**63, size=len(items), dtype=np.uint64)
        answers = items.answers(rows)
        answers = answers[(~np.isnan(answers)).sum(axis=1) >= FEWEST_ANSWERS]
        answers = answers[np.argsort(self._hashes(items.codes(answers)), kind="stable")]
        size = min(len(answers), _MOST_ROWS)
        self._answers = answers[np.arange(size) * len(answers) // max(size, 1)]
        # A fit to few rows errs, and they are too few to show by how much.
        self._least_limit = _LEAST_LIMIT + _ROWS_FOR_A_NAT / max(size, 1)
        self._limits: dict[int, float] = {}

    @property
    def n_rows(self) -> int:
        return len(self._answers)

    def evidence(self, answers: Floats, tick: Tick = ignore) -> Evidence:
        parts = []
        for some in np.array_split(answers, 1 + len(answers) // _ROWS_AT_ONCE):
            parts.append(self._evidence(some, self._folds(some), *self._fitted))
            tick(len(some))
        names = [each.name for each in fields(Evidence)]
        return Evidence(*(np.concatenate([getattr(p, name) for p in parts]) for name in names))

    def reasons(self, found: Evidence) -> NDArray[np.object_]:
        """Empty for a respondent who is not flagged."""
        is_flagged = found.score > self._least_limit
        anchors = np.searchsorted(_BETWEEN_COUNTS, found.answered)
        for anchor in set(anchors[is_flagged].tolist()):
            is_flagged &= (anchors != anchor) | (found.score > self._limit(anchor))
        kinds = np.where(found.constant > found.random, CONSTANT, RANDOM)
        return np.where(is_flagged, kinds, "").astype(object)

    def is_straight(self, answers: Floats) -> Bools:
        """Without a fit: who gave one answer on most items, where that is not ordinary."""
        value, same = self.items.commonest(answers)
        found = same >= np.maximum(0.8 * (~np.isnan(answers)).sum(axis=1), FEWEST_ANSWERS)
        if found.any():
            found &= ~np.isin(value, self._ordinary_values)
        if found.any():
            found[found] = ~self._first_customs.is_ordinary(answers[found], value[found])
        return np.asarray(found)

    def _hashes(self, codes: Ints) -> NDArray[np.uint64]:
        hashes = (codes + 1).astype(np.uint64) @ self._weights
        return np.asarray((hashes ^ (hashes >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15))

    def _folds(self, answers: Floats) -> Ints:
        """By the answers themselves, so that no row is judged by a fit to it or to its copy."""
        return ((self._hashes(self.items.codes(answers)) >> np.uint64(32)) % _FOLDS).astype(int)

    @cached_property
    def _first_customs(self) -> straight.Customs:
        # Those who give one answer throughout make every two items seem to agree.
        varies = np.fmin.reduce(self._answers, axis=1) < np.fmax.reduce(self._answers, axis=1)
        return straight.Customs(self.items, self._answers, varies)

    @cached_property
    def _ordinary_values(self) -> Floats:
        values = self.items.values
        rows = values[:, None].repeat(len(self.items), axis=1)
        return values[self._first_customs.is_ordinary(rows, values)]

    @cached_property
    def _fitted(self) -> tuple[Attentive, straight.Customs]:
        """Fitted twice: the second time without the rows that the first found careless."""
        answers, codes = self._answers, self.items.codes(self._answers)
        folds = self._folds(answers)

        def fit(trusted: Bools) -> Attentive:
            others = (codes[trusted & (folds != fold)] for fold in range(_FOLDS))
            return Attentive.joined([Attentive.fit(self.items, rows) for rows in others])

        first = self._evidence(answers, folds, fit(~self.is_straight(answers)), self._first_customs)
        trusted = first.score <= _LEFT_OUT_OF_FIT
        return fit(trusted), straight.Customs(self.items, answers, trusted)

    def _evidence(
        self, answers: Floats, folds: Ints, model: Attentive, customs: straight.Customs
    ) -> Evidence:
        has = ~np.isnan(answers)
        answered = has.sum(axis=1)
        if answers.shape[1] > MOST_ANSWERS:
            answers = np.where(has.cumsum(axis=1) <= MOST_ANSWERS, answers, np.nan)
        attentive, uniform, plausible = model.log_chances(
            self.items, self.items.codes(answers), folds
        )
        random = np.logaddexp(
            uniform + math.log1p(-_PLAUSIBLE_SHARE), plausible + math.log(_PLAUSIBLE_SHARE)
        )
        value, same = self.items.commonest(answers)
        read = np.minimum(answered, MOST_ANSWERS)
        levels = np.exp(-uniform / np.maximum(read, 1))
        ratios = np.stack([random, straight.log_chance(read, same, levels)]) - attentive
        rows = np.flatnonzero((ratios[1] > 0) & (2 * same > read))
        # A true extreme cannot be told from these, so they rank high but stay under any limit.
        extreme = rows[customs.is_extreme(answers[rows], value[rows])]
        ratios[:, extreme] = np.minimum(ratios[:, extreme], _LEAST_LIMIT - math.log(2))
        rows = rows[customs.is_ordinary(answers[rows], value[rows])]
        ratios[:, rows] = np.minimum(ratios[:, rows], 0.0)
        ratios[:, answered < FEWEST_ANSWERS] = np.nan
        return Evidence(answered, ratios[0], ratios[1])

    @cached_property
    def _reference(self) -> tuple[Floats, Floats, float]:
        """The table's rows but the constant ones, some random ones, and the share that is random.

        That share is read off the scores that half the random rows or more reach, and few others.
        """
        own = self.evidence(self._answers)
        is_kept = ~(own.constant > np.maximum(own.random, self._least_limit))
        answers = self._answers[is_kept] if is_kept.any() else self._answers
        rng, items = np.random.default_rng(0), self.items
        drawn = rng.integers(items.sizes, size=(_SIMULATED, len(items)))
        simulated = items.levels[np.arange(len(items)), drawn]
        simulated[np.isnan(answers[rng.integers(len(answers), size=_SIMULATED)])] = np.nan
        random = self.evidence(simulated).score
        far = min(np.median(random), _MOST_LIMIT)
        beyond = (own.score[is_kept] >= far).sum() / len(answers)
        # An attentive row is e^−score times as likely as a random one to have those answers.
        by_chance = np.exp(-random[random >= far]).sum() / len(random)
        share = max(beyond - _CAUTION * by_chance, 0.0) / (random >= far).mean()
        return answers, simulated, min(share, _MOST_RANDOM_SHARE)

    def _limit(self, anchor: int) -> float:
        """The least score that few enough of the table's rows pass, its random ones aside."""
        if anchor not in self._limits:
            answers, simulated, share = self._reference
            own, random = (self._some_of(each, _COUNTS[anchor]) for each in (answers, simulated))
            limits = np.append(self._least_limit, own[own > self._least_limit])
            passing, of_random = (
                1 - np.searchsorted(each, limits, side="right") / len(each)
                for each in (own, random)
            )
            # The share is known to within the root of its count, which is given the benefit.
            explained = (share + math.sqrt(share / len(own))) * of_random
            limit = limits[(passing - explained <= FALSE_ALARMS).argmax()]
            self._limits[anchor] = min(limit, _MOST_LIMIT)
        return self._limits[anchor]

    def _some_of(self, answers: Floats, count: int) -> Floats:
        """The sorted scores of rows that each give `count` of their answers, drawn at random."""
        draws = np.random.default_rng(0).random(answers.shape) + np.isnan(answers)
        given = np.where(draws.argsort(axis=1).argsort(axis=1) < count, answers, np.nan)
        return np.sort(self._evidence(given, self._folds(answers), *self._fitted).score)


_SCREENS: WeakKeyDictionary[Dataset, Screen] = WeakKeyDictionary()
_UNASKED: WeakKeyDictionary[Dataset, Screen | None] = WeakKeyDictionary()


def screen_of(data: Dataset) -> Screen:
    """For any table of discrete items, a test's rights and wrongs included."""
    if (screen := unasked_screen(data) or _SCREENS.get(data)) is not None:
        return screen
    data.require_rows("careless")
    if len(items := Items.of(data)) < FEWEST_ANSWERS:
        raise ValueError(
            f"careless needs {FEWEST_ANSWERS} or more discrete features that share their levels, "
            f"such as ratings from 1 to 5, and this table has {len(items)}"
        )
    if (screen := Screen(items, data.values)).n_rows < FEWEST_ROWS:
        raise ValueError(
            f"careless needs {FEWEST_ROWS} or more entities with {FEWEST_ANSWERS} answers each, "
            f"and this table has {screen.n_rows}"
        )
    return _SCREENS.setdefault(data, screen)


def unasked_screen(data: Dataset) -> Screen | None:
    """None unless the table is a questionnaire, with enough rows to judge by."""
    if data not in _UNASKED:
        items = questionnaire_items(data) if len(data.values) >= FEWEST_ROWS else None
        screen = None if items is None else Screen(items, data.values)
        _UNASKED[data] = screen if screen and screen.n_rows >= FEWEST_ROWS else None
    return _UNASKED[data]
