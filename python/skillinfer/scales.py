"""A questionnaire's scales, scored as its manual would score them."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from skillinfer._present.messages import Option
from skillinfer._present.words import listed
from skillinfer._support.arrays import Bools, Floats, Ints
from skillinfer._support.checks import fault
from skillinfer._support.errors import OptionError, warn
from skillinfer._table.dataset import Dataset
from skillinfer._table.labels import Labels
from skillinfer._table.lay_out import lay_out

__all__ = ["Scales"]


_SCORES = ("mean", "sum")
_LEAST_NORM_GROUP = 20


@dataclass(frozen=True, eq=False)
class Scoring:
    """score = (keys · answers + reversal) / divisor, with an entry for each scale."""

    #: The sum of lowest + highest answer over the reversed items.
    reversal: Floats
    #: The number of items for a mean, and 1 for a sum.
    divisor: Floats
    #: The table's distinct scores, and the percentile of each; empty if too few have a score.
    norms: tuple[tuple[Floats, Floats], ...]

    def percentiles(self, scores: Floats) -> Floats:
        """From 0 to 100, by straight lines between the table's scores."""
        found = np.full(scores.shape, np.nan)
        for scale, (known, ranks) in enumerate(self.norms):
            if len(known):
                # A score that equals the table's least or greatest may miss it by rounding.
                own = scores[:, scale].round(9)
                found[:, scale] = np.interp(own, known, ranks, left=0, right=100)
        return found


class Scales(Mapping[str, Mapping[Hashable, int]]):
    """Made by `Population.scales`, to be passed as `targets`.

    It maps each scale to its items, with 1, or −1 for a reversed one.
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
        divisor = np.abs(keys).sum(axis=1) if score == "mean" else np.ones(len(keys))
        reversal, norms = np.zeros(len(keys)), []
        for row, name in enumerate(self._names):
            (items,) = keys[row].nonzero()
            is_reversed = keys[row, items] < 0
            mirrors = _mirrors(data, items, is_reversed, name)
            keyed = np.where(is_reversed, mirrors - data.values[:, items], data.values[:, items])
            _warn_of_keys(keyed, data.features.at(items), name)
            reversal[row] = mirrors[is_reversed].sum()
            norms.append(_norms(keyed, divisor[row]))
        #: What turns the keyed answers into a score and a percentile.
        self.scoring = Scoring(reversal, divisor, tuple(norms))

    def scores(self, table: pd.DataFrame) -> pd.DataFrame:
        """Plain scores, with no inference: NaN where an item of the scale has no answer.

        Columns that are no feature are passed over.
        """
        if not isinstance(table, pd.DataFrame):
            raise fault("table", f"must be a DataFrame, not {type(table).__name__}")
        answers = table.loc[:, table.columns.isin(self._features.index)]
        if answers.columns.empty:
            raise fault("table", f"has no item, such as {listed(self._features.names, 3)}")
        values, _ = lay_out(answers, self._features, self._bounds, "table")
        totals = np.transpose([values[:, row != 0] @ row[row != 0] for row in self._keys])
        scores = (totals + self.scoring.reversal) / self.scoring.divisor
        return pd.DataFrame(scores, table.index, self._names)

    def __getitem__(self, name: str) -> dict[Hashable, int]:
        row = self._keys[Labels(self._names, "scale").position(name)]
        return {self._features.names[j]: int(row[j]) for j in np.flatnonzero(row)}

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
    if (is_open & is_reversed).any():
        least, most = np.nanmin(data.columns.min[items]), np.nanmax(data.columns.max[items])
        lower = np.where(np.isfinite(lower), lower, least)
        upper = np.where(np.isfinite(upper), upper, most)
        warn(
            "Reversed items have no declared levels or bounds, so the answers in the table stand "
            f"in for them: {least:g} to {most:g} in {scale!r}."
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


def _warn_of_keys(keyed: Floats, items: list[Hashable], scale: str) -> None:
    """An item that runs against the rest has a wrong key, or was reversed before it was read."""
    known = ~np.isnan(keyed)
    means = np.nansum(keyed, axis=0) / np.maximum(known.sum(axis=0), 1)
    own = np.where(known, keyed - means, 0.0)
    rest = np.where(known, own.sum(axis=1, keepdims=True) - own, 0.0)
    # r < −2 / √n, over the n who answered the item.
    spreads = np.sqrt((own**2).sum(axis=0) * (rest**2).sum(axis=0))
    is_against = (own * rest).sum(axis=0) * np.sqrt(known.sum(axis=0)) < -2 * spreads
    if against := [item for item, wrong in zip(items, is_against, strict=True) if wrong]:
        warn(
            f"As keyed, the answers to {listed(against)} run against the rest of {scale!r}. Check "
            "which items are reversed, and whether the table holds them reversed already."
        )
