"""A questionnaire's scales, scored as its manual would score them."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._present.messages import Option
from skillinfer._present.words import entities, joined, listed
from skillinfer._support.arrays import Bools, Floats, Ints, check_frame
from skillinfer._support.checks import fault
from skillinfer._support.errors import OptionError, warn
from skillinfer._table.dataset import Dataset
from skillinfer._table.labels import Labels
from skillinfer._table.lay_out import lay_out
from skillinfer._table.scale_checks import check_scale

__all__ = ["Scales"]


_SCORES = ("mean", "sum")
_LEAST_NORM_GROUP = 20
_UNUSED_SHARE = 0.09  # just under one level of eleven


@dataclass(frozen=True, eq=False)
class Scoring:
    """score = (keys · answers + reversal) / divisor, with an entry for each scale."""

    #: The sum of lowest + highest answer over the reversed items.
    reversal: Floats
    #: The number of items for a mean, and 1 for a sum.
    divisor: Floats
    #: The table's distinct scores, and the percentile of each; empty if too few have a score.
    norms: tuple[tuple[Floats, Floats], ...]

    @classmethod
    def joined(cls, parts: Iterable[Scoring]) -> Scoring:
        reversals, divisors, norms = zip(
            *((part.reversal, part.divisor, part.norms) for part in parts), strict=True
        )
        return cls(np.concatenate(reversals), np.concatenate(divisors), sum(norms, ()))

    def percentiles(self, scores: Floats) -> Floats:
        """From 0 to 100, by straight lines between the table's scores."""
        found = np.full(scores.shape, np.nan)
        for scale, (known, ranks) in enumerate(self.norms):
            if len(known):
                # A score that equals the table's least or greatest may miss it by rounding.
                own = scores[:, scale].round(9)
                found[:, scale] = np.interp(own, known, ranks, left=0, right=100)
        return found


class Scale(dict[Hashable, int]):
    """One scale's items, with 1, or −1 for a reversed one. As a target it keeps its scoring."""

    name: str
    scoring: Scoring


class Scales(Mapping[str, Scale]):
    """A questionnaire's scales, with their keys. `Population.scales` makes them.

    Passed as `targets`, they are scored as the questionnaire's manual would: a reversed item is
    turned round, and an answer that was given counts as it is. They are also a mapping from each
    scale's name to its items, with 1, or −1 for a reversed one. One such entry is a target too.

    Examples:
        >>> from skillinfer import Population
        >>> answers = pd.DataFrame({"relaxed": [1, 2, 3, 4, 5] * 4, "tense": [5, 3, 4, 1, 2] * 4})
        >>> items = pd.DataFrame({"feature": list(answers), "scale": "calm", "reversed": [0, 1]})
        >>> pop = Population.from_dataframe(answers, levels=range(1, 6), instrument=items)
        >>> scales = pop.scales()
        >>> scales["calm"]
        {'relaxed': 1, 'tense': -1}
        >>> scales.scores(answers.head(2))
           calm
        0   1.0
        1   2.5
    """

    def __init__(self, data: Dataset, names: Iterable[str] | None, score: str) -> None:
        if score not in _SCORES:
            raise fault("score", f"must be 'mean' or 'sum', not {score!r}")
        if data.instrument is None or not data.instrument.scale_names:
            raise OptionError(
                "no item has a scale: give ",
                Option("instrument"),
                " a table with the columns feature and scale",
            )
        known = Labels(data.instrument.scale_names, "scale")
        rows = np.arange(len(known)) if names is None else known.positions(names, "names")
        self._names = [data.instrument.scale_names[row] for row in rows]
        self._keys = keys = data.instrument.keys[rows]
        self._features, self._bounds, self._score = data.features, data.bounds, score
        self._codes = data.no_answer_codes
        divisor = np.abs(keys).sum(axis=1) if score == "mean" else np.ones(len(keys))
        reversal, norms = np.zeros(len(keys)), []
        for row, name in enumerate(self._names):
            (items,) = keys[row].nonzero()
            is_reversed = keys[row, items] < 0
            mirrors = _mirrors(data, items, is_reversed, name)
            keyed = np.where(is_reversed, mirrors - data.values[:, items], data.values[:, items])
            check_scale(data, items, keys[row, items], name)
            reversal[row] = mirrors[is_reversed].sum()
            norms.append(_norms(keyed, divisor[row]))
        self._scoring = Scoring(reversal, divisor, tuple(norms))

    def scores(self, table: pd.DataFrame) -> pd.DataFrame:
        """Score answers as they stand, with no inference.

        Args:
            table: A row for each respondent. Columns that are no feature are passed over.

        Returns:
            A frame of respondents × scales, with NaN where an item of the scale has no answer.
        """
        check_frame(table, "table")
        answers = table.loc[:, table.columns.isin(self._features.index)]
        if answers.columns.empty:
            raise fault("table", f"has no item, such as {listed(self._features.names, 3)}")
        values, _ = lay_out(answers, self._features, self._bounds, "table", self._codes)
        totals = np.transpose([values[:, row != 0] @ row[row != 0] for row in self._keys])
        scores = (totals + self._scoring.reversal) / self._scoring.divisor
        return pd.DataFrame(scores, table.index, self._names)

    def __getitem__(self, name: str) -> Scale:
        row, whole = Labels(self._names, "scale").position(name), self._scoring
        keys = self._keys[row]
        scale = Scale({self._features.names[j]: int(keys[j]) for j in np.flatnonzero(keys)})
        scale.name = name
        scale.scoring = Scoring(whole.reversal[[row]], whole.divisor[[row]], (whole.norms[row],))
        return scale

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"Scales({listed(self._names)}, score={self._score!r})"


def _mirrors(data: Dataset, items: Ints, is_reversed: Bools, scale: str) -> Floats:
    """Each item's lowest + highest answer, from which a reversed answer is subtracted."""
    lower, upper = data.bounds.lower[items], data.bounds.upper[items]
    is_open = ~(np.isfinite(lower) & np.isfinite(upper))
    least, most = np.fmin.reduce(data.columns.min[items]), np.fmax.reduce(data.columns.max[items])
    if (is_open & is_reversed).any():
        own = data.columns.min[items], data.columns.max[items]
        is_unlike = 2 * (own[1] - own[0]) < most - least  # such as yes or no among ratings
        lower = np.where(np.isfinite(lower), lower, np.where(is_unlike, own[0], least))
        upper = np.where(np.isfinite(upper), upper, np.where(is_unlike, own[1], most))
        ranges = sorted(
            {*zip(lower[is_open & is_reversed], upper[is_open & is_reversed], strict=True)}
        )
        warn(
            "Reversed items have no declared levels or bounds, so the answers in the table stand "
            f"in for them: {joined([f'{a:g} to {b:g}' for a, b in ranges])} in {scale!r}."
        )
    elif is_reversed.any():
        low, high = lower[is_reversed].min(), upper[is_reversed].max()
        if max(least - low, high - most) > _UNUSED_SHARE * (high - low):
            warn(
                f"Items of {scale!r} are reversed on the range {low:g} to {high:g}, but its "
                f"answers run from {least:g} to {most:g}. If that range holds a code for no "
                "answer, or is otherwise too wide, the scores are shifted: correct the levels."
            )
    return np.where(is_reversed, lower, 0.0) + np.where(is_reversed, upper, 0.0)


def _norms(keyed: Floats, divisor: float) -> tuple[Floats, Floats]:
    """Mid-ranks. One who answered half of the items or more is scored by their mean."""
    answered = np.count_nonzero(~np.isnan(keyed), axis=1)
    counts = 2 * answered >= keyed.shape[1]
    if counts.sum() < _LEAST_NORM_GROUP:
        return np.empty(0), np.empty(0)
    totals = np.nanmean(keyed[counts], axis=1) * keyed.shape[1]
    scores, ties = np.unique((totals / divisor).round(9), return_counts=True)
    return scores, 100 * (ties.cumsum() - ties / 2) / ties.sum()


def warn_of_no_answers(observed: Floats, names: pd.Index[Any]) -> None:
    if (is_empty := np.isnan(observed).all(axis=1)).any():
        warn(
            f"There is no answer from {entities(int(is_empty.sum()))}, whose scores are only the "
            f"table's average: {listed(names.take(np.flatnonzero(is_empty)).tolist(), 3)}."
        )
