"""What a replayed assessment shows: errors, coverage, picks and verdicts, beside plain rivals."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._present.blocks import Block, Displayed
from skillinfer._present.plain import json_ready
from skillinfer._present.rounding import percent, rounded
from skillinfer._present.words import entities
from skillinfer.evaluation import compare_scores
from skillinfer.evaluation.intervals import wilson
from skillinfer.validation.replay_cases import COPY, OURS, PLAIN
from skillinfer.validation.verdicts import allowing_for_drift

__all__ = ["Replay"]

_ENOUGH_SPLITS = 5
_SHARES = ("coverage", "outside", "found_best", "decided", "wrong", "worse_caught")
_LEGENDS = {
    "score": "mae is the mean absolute error of the score, and cost is per entity.",
    "best": "loss is how far the pick's true score lies below the best, and cost is per entity.",
    "gap": (
        "mae is the mean absolute error of the gap; a copy of the baseline's scores takes it to be "
        "0. worse_caught is among the entities that are worse by more than the margin."
    ),
}


class Replay(Displayed):
    """Made by `replay_assessment`. It prints as the command does."""

    def __init__(
        self, table: str, results: pd.DataFrame, design: str, notes: Sequence[str]
    ) -> None:
        self._table, self._design, self._attrs = table, design, results.attrs
        #: A row for each method and tested entity. For a gap, truth and estimate are of the gap.
        self.results = results
        self._scores = _scores(results)
        #: Each method's means.
        self.summary = self._scores.drop(columns="split").groupby("method", sort=False).mean()
        #: Whether the assessment beats its rivals, and whether it keeps its level.
        self.verdict = " ".join([*self._comparisons(), *self._doubts()])
        self.notes = tuple(dict.fromkeys(notes))

    def blocks(self) -> list[Block]:
        attrs, summary = self._attrs, self.summary
        shown = summary.astype(object)
        for name in summary.columns.intersection(list(_SHARES)):
            shown[name] = summary[name].map(percent)
        tested = self.results[self.results["method"] == OURS]
        size = tested.groupby(["split", "case"]).size().max()
        scaled = attrs["goal"] == "best" and size < attrs["n_entities"]
        return [
            f"Held out: {self._design}. Tested {entities(tested['entity'].nunique())} on the goal "
            f"{attrs['goal']!r}, with a budget of {attrs['budget']:,.10g} for "
            f"{entities(attrs['n_entities'])}."
            + f" A split has only {size} to compare, which get their part of it."
            * int(scaled),
            shown,
            f"{_LEGENDS[attrs['goal']]} Intervals are at {100 * attrs['level']:g}%. The plain mean "
            "spends as much on random features, in one round.",
            self.verdict,
        ]

    def to_dict(self) -> dict[str, Any]:
        """The summary and the verdict as plain values for JSON; undefined numbers are None."""
        summary = self.summary.reset_index().to_dict("records")
        whole = {"settings": self._attrs, "summary": summary, "verdict": self.verdict}
        return dict(json_ready(whole))

    def report(
        self,
        path: str | os.PathLike[str],
        *,
        title: str = "A replayed assessment",
        notes: Sequence[str] | None = None,
    ) -> None:
        """Write one self-contained HTML page. It carries `notes`, by default this run's."""
        from skillinfer.validation.pages import replay_sections, write_page

        ours = self.results[self.results["method"] == OURS]
        sections = replay_sections([self._table, *self.blocks()[:-1]], ours)
        write_page(path, title, [self.verdict], None, sections, self.notes, notes)

    def _comparisons(self) -> Iterator[str]:
        attrs = self._attrs
        metric, word = ("loss", "loss") if attrs["goal"] == "best" else ("mae", "error")
        by_split = self._scores.groupby(["split", "method"])[metric].mean().unstack()
        means = self.summary[metric]
        yield f"The assessment's {word} is {rounded(means[OURS])}."
        for rival in (name for name in (PLAIN, COPY) if name in by_split):
            fraction = attrs["test_fraction"]
            if attrs["design"] == "ordered":
                fraction = allowing_for_drift(
                    (by_split[OURS] - by_split[rival]).to_numpy(), fraction
                )
            found = compare_scores(by_split[OURS], by_split[rival], test_fraction=fraction).verdict
            relation = "cannot be told from" if found == "no result" else f"is {found} than"
            yield f"That {relation} the {rival}, with {rounded(means[rival])}."
        if attrs["n_splits"] < _ENOUGH_SPLITS:
            yield f"Under {_ENOUGH_SPLITS} splits can tell only a very steady difference."

    def _doubts(self) -> Iterator[str]:
        """An entity that several splits test counts once."""
        ours, level = self.summary.to_dict("index")[OURS], self._attrs["level"]
        count = self.results["entity"].nunique()
        if wilson(ours["coverage"], count, 0.95)[1] < level:
            yield f"Its intervals fall short: they cover {percent(ours['coverage'])}."
        if "wrong" in ours and wilson(ours["wrong"], count, 0.95)[0] > 1 - level:
            yield f"Too many of its verdicts are wrong: {percent(ours['wrong'])}."


def _scores(results: pd.DataFrame) -> pd.DataFrame:
    """Each row's part in the summary; NaN where it has none."""
    truth, lower, upper = results["truth"], results["ci_lower"], results["ci_upper"]
    rounding = 1e-9 * truth.abs().max()
    is_covered = (lower - rounding <= truth) & (truth <= upper + rounding)
    scores = results[["split", "method"]].assign(
        mae=(results["estimate"] - truth).abs(),
        coverage=is_covered.where(lower.notna()),
        width=upper - lower,
        cost=results["cost"],
    )
    if "outside" in results:
        scores["outside"] = results["outside"]
    if "picked" in results:
        best = results.groupby(["split", "case"])["truth"].transform("max")
        scores.insert(2, "loss", (best - truth).where(results["picked"]))
        scores.insert(3, "found_best", (best - truth <= rounding).where(results["picked"]))
    if "verdict" in results:
        verdict, margin = results["verdict"], results.attrs["margin"] or 0.0
        scores["decided"] = verdict != "no result"
        scores["wrong"] = (
            ((verdict == "better") & (truth <= rounding))
            | ((verdict == "worse") & (truth >= -rounding))
            | ((verdict == "within margin") & (truth.abs() > margin + rounding))
        )
        scores["worse_caught"] = (verdict == "worse").where(truth < -margin - rounding)
    return scores.astype(dict.fromkeys(scores.columns[2:], np.float64))
