"""The page of a batch of predictions."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from skillinfer._present.rounding import (
    PERCENTILES,
    interval_columns,
    percentile_text,
    rounded,
    with_interval,
)
from skillinfer._present.words import counted, entities, joined, listed
from skillinfer._support.arrays import Ints
from skillinfer.report._tables import MOST_ROWS
from skillinfer.report.page import Item, draw, write_report
from skillinfer.visualization._rows import plot_estimates

_MOST_PLOTS, _MOST_IN_WORDS, _UNLIKE_SIZES = 4, 3, 4
_MOST_DRAWN = 25
_NUMBERS = ["mean", "ci_lower", "ci_upper"]
#: Features whose intervals differ so many times in width are taken to be in different units.
_UNLIKE_WIDTHS = 20


@dataclass(frozen=True, kw_only=True)
class PredictionsPage:
    """What the page says of a `Predictions`."""

    #: Its `to_frame`, and the position of each row's entity.
    rows: pd.DataFrame
    positions: Ints
    #: Entities × features, NaN where nothing was given. None if an older pickle lacks it.
    given: pd.DataFrame | None
    #: Why each entity lies outside the table; empty if it does not.
    outside: pd.Series[str]
    #: None for a method without intervals.
    level: float | None

    @property
    def kind(self) -> str:
        return "target" if "target" in self.rows else "feature"

    def write(self, path: str | os.PathLike[str], title: str, notes: Sequence[str]) -> None:
        sections: dict[str, list[Item]] = {}
        if len(self.rows):
            sections["The estimates"] = [*self._plots(), self._table()]
        if len(self.outside) > 1 and len(beyond := self.outside[self.outside != ""]):
            table = pd.DataFrame({"entity": beyond.index.to_flat_index(), "why": beyond.to_numpy()})
            sections["Entities outside the table"] = [table]
        if self.given is not None and len(self.given) == 1 and self.given.notna().any(axis=None):
            values = self.given.iloc[0].dropna()
            table = pd.DataFrame({"feature": values.index.to_flat_index()})
            sections["What was given"] = [table.assign(value=[f"{x:g}" for x in values])]
        if notes:
            sections = {"Notes on the data": [*notes], **sections}
        answer = [self._what(), *self._few(), *self._widths(), self._who_is_outside()]
        write_report(path, title=title, verdict=[*answer, self._claim()], sections=sections)

    def _what(self) -> str:
        count, columns = len(self.outside), self.rows[self.kind].nunique()
        who = entities(count) if count != 1 else str(self.outside.index[0])
        who = "one entity" if count == 1 and not isinstance(self.outside.index[0], str) else who
        if self.rows.empty:
            return f"Nothing was left to infer for {who}."
        what = counted(columns, self.kind)
        if len(self.rows) < count * columns:
            what = f"{counted(len(self.rows), 'missing value')} of {what}"
        source = ""
        if self.given is not None:
            known = self.given.notna()
            least, most = known.sum(axis=1).agg(["min", "max"])
            some = counted(most, "given value")
            some = some if least == most else f"{least:,} to {some}"
            source = f", from {some}{' each' if count > 1 else ''}"
            if not most:
                source = ", from the table alone, as no value was given"
            elif len(names := known.columns[known.any()]) <= _MOST_IN_WORDS:
                source += f" ({joined([str(name) for name in names])})"
        return f"{what} {'is' if what.startswith('1 ') else 'are'} inferred for {who}{source}."

    def _few(self) -> Iterator[str]:
        if len(self.outside) == 1 and len(self.rows) <= _MOST_IN_WORDS:
            for name, mean, lower, upper in self.rows[[self.kind, *_NUMBERS]].to_numpy():
                estimate = with_interval(mean, lower, upper, self.level or 0)
                yield f"{name} is estimated at {estimate}."

    def _widths(self) -> Iterator[str]:
        if self.level is None or self.rows.empty:
            return
        widths = self.rows["ci_upper"] - self.rows["ci_lower"]
        inferred = widths[widths > 0]  # a scale whose items were all answered has no width
        typical = inferred.groupby(self.rows[self.kind], sort=False).median()
        if len(typical) and len(self.rows) > 1:
            least, usual, most = (
                rounded(x, x) for x in (typical.min(), inferred.median(), typical.max())
            )
            interval = f"{100 * self.level:g}% interval"
            ends = (
                f"narrowest for {typical.idxmin()} ({least}) and "
                f"widest for {typical.idxmax()} ({most})."
            )
            if typical.max() > _UNLIKE_WIDTHS * typical.min():
                yield f"In the table's units, the {interval}s are {ends}"
            else:
                whose = "" if (widths != 0).all() else " of a value that is not known"
                text = f"A typical {interval}{whose} is {usual} wide, in the table's units."
                yield text if least == most else f"{text} They are {ends}"
        if lacking := int(widths.isna().sum()):
            yield f"The table says too little for an interval on {counted(lacking, 'estimate')}."

    def _who_is_outside(self) -> str:
        beyond, is_one = self.outside[self.outside != ""], len(self.outside) == 1
        if beyond.empty:
            who = "The entity does not lie" if is_one else "No entity lies"
            return f"{who} outside what the table knows."
        if is_one:
            who = f"The entity lies outside what the table knows ({beyond.iloc[0]})."
        else:
            kinds = joined([f"{n:,} {why}" for why, n in Counter(beyond).most_common()])
            who = (
                f"{len(beyond):,} of {entities(len(self.outside))} "
                f"{'lies' if len(beyond) == 1 else 'lie'} outside what the table knows ({kinds}): "
                f"{listed(beyond.index, _MOST_IN_WORDS)}."
            )
        return f"{who} Estimates there are extrapolations, and may miss by more than usual."

    def _claim(self) -> str:
        if self.level is None:
            return (
                "This method gives no intervals, so nothing here says how far off an estimate may "
                "be. The command evaluate measures that on held-out entities."
            )
        return (
            f"The intervals are the model's claim: each should hold the true value "
            f"{100 * self.level:g}% of the time. This page does not test that claim; the command "
            "evaluate does, on held-out entities."
        )

    def _plots(self) -> Iterator[Item]:
        """One for each entity if they are few, and else for each feature or target.

        Those with the most values that are not simply known come first.
        """
        rows, count = self.rows, len(np.unique(self.positions))
        by_entity = count <= min(_MOST_PLOTS, rows[self.kind].nunique())
        codes = pd.factorize(self.positions if by_entity else rows[self.kind])[0]
        sizes = np.bincount(codes, weights=rows["ci_lower"] != rows["ci_upper"])
        most = _MOST_DRAWN if len(sizes) == 1 else _MOST_DRAWN // 2
        for code in np.argsort(-sizes, kind="stable")[:_MOST_PLOTS]:
            part = rows[codes == code]
            if by_entity:
                title = str(part["entity"].iloc[0]) if len(self.outside) > 1 else ""
                tables, noun = _of_like_size(part.set_index(self.kind)), f"{self.kind}s"
            else:
                title = str(part[self.kind].iloc[0])
                tables, noun = [part.set_index("entity")], "entities"
            for table in tables:
                yield draw(
                    plot_estimates, table, title=title, noun=noun, most=most, level=self.level
                )
        if len(sizes) > _MOST_PLOTS:
            yield f"{_MOST_PLOTS} of the {counted(len(sizes), self.kind)} are drawn."

    def _table(self) -> pd.DataFrame:
        labels = [self.kind] if len(self.outside) == 1 else ["entity", self.kind]
        # Only the rows that a page shows are worded, since there may be millions.
        table, head = self.rows[labels].copy(), self.rows.head(MOST_ROWS)
        estimates, intervals = interval_columns(*(head[name] for name in _NUMBERS))
        table["estimate"] = pd.Series(estimates)
        if self.level is not None:
            table[f"{100 * self.level:g}% interval"] = pd.Series(intervals)
        if "percentile" in head:
            table["items answered"] = self.rows["answered"]
            table["percentile"] = pd.Series(map(percentile_text, *(head[n] for n in PERCENTILES)))
        if len(self.outside) > 1 and self.rows["outside"].any():
            table["outside the table"] = self.rows["outside"]
        return table


def _of_like_size(table: pd.DataFrame) -> list[pd.DataFrame]:
    """Rows in unlike units get plots of their own, or the largest would squeeze the rest."""
    sizes = table[_NUMBERS].abs().max(axis=1).clip(lower=1).to_numpy()
    rising = np.sort(sizes)
    cuts = rising[1:][rising[1:] > _UNLIKE_SIZES * rising[:-1]]
    parts = table.groupby(np.searchsorted(cuts, sizes, side="right"))
    return sorted((rows for _, rows in parts), key=len, reverse=True)
