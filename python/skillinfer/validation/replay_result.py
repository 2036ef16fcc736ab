"""What a replayed assessment shows: errors, coverage, picks and verdicts, beside plain rivals."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._present.blocks import Block, Displayed, lines_of
from skillinfer._present.plain import json_ready
from skillinfer._present.rounding import aligned, percent, percents, rounded
from skillinfer._present.words import entities
from skillinfer.evaluation import compare_scores
from skillinfer.evaluation.intervals import wilson
from skillinfer.validation.replay_cases import COPY, OURS, PLAIN
from skillinfer.validation.verdicts import allowing_for_drift

__all__ = ["Replay"]

_ENOUGH_SPLITS = 5
_SHARES = ("coverage", "outside", "found_best", "decided", "wrong", "worse_caught")
_HEADINGS = {
    "loss": "below the best",
    "found_best": "picked the best",
    "mae": "average error",
    "coverage": "inside interval",
    "width": "its width",
    "outside": "unlike the table",
    "worse_caught": "worse caught",
}
_LEGENDS = {
    "score": "The average error is the mean absolute one, and the cost is for each entity.",
    "best": "The average error is the mean absolute one of a score. The cost is for each entity.",
    "gap": (
        "The average error is the mean absolute one of the gap. The share caught is of the "
        "entities that are worse by more than the margin."
    ),
}
_RIVALS = {PLAIN: "the plain mean of random features", COPY: "assuming no gap"}
_RELATIONS = {
    "better": "The assessment beats {} ({}) by more than noise.",
    "worse": "The assessment loses to {} ({}) by more than noise.",
    "no result": "No result: the assessment cannot be told from {} ({}).",
}


class Replay(Displayed):
    """What `replay_assessment` found. It prints as `skillinfer assess --replay` does."""

    def __init__(
        self, table: str, results: pd.DataFrame, design: str, notes: Sequence[str]
    ) -> None:
        self._table, self._design, self._attrs = table, design, results.attrs
        #: A row for each method and tested entity. For a gap, truth and estimate are of the gap.
        self.results = results
        self._scores = _scores(results)
        #: Each method's mean error, coverage, width and cost, and the goal's own rates.
        self.summary = self._scores.drop(columns="split").groupby("method", sort=False).mean()
        #: Whether the assessment beats its rivals, and whether it keeps its level.
        self.verdict = " ".join([*self._comparisons(), *self._few_splits(), *self._doubts()])
        #: The population's notes, and the warnings of this run.
        self.notes = tuple(dict.fromkeys(notes))

    def blocks(self) -> list[Block]:
        """What is printed: the answer's lines, each method's means, and how they were tested."""
        attrs, shown = self._attrs, self.summary.copy()
        for name in shown.columns.intersection(list(_SHARES)):
            shown[name] = percents(shown[name])
        tested = self.results[self.results["method"] == OURS]
        size = tested.groupby(["split", "case"]).size().max()
        test = [
            f"Held out: {self._design}. That tested {entities(tested['entity'].nunique())}.",
            _LEGENDS[attrs["goal"]],
            "The plain mean spends as much on random features, in one round.",
        ]
        if attrs["goal"] == "best" and size < attrs["n_entities"]:
            test.append(f"A split has only {size} to compare, which get their part of the budget.")
        return [list(self._answer()), shown.rename(columns=_HEADINGS), test]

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
        answer, *findings = self.blocks()
        sections = replay_sections([*findings, f"The table has {self._table}."], ours)
        write_page(path, title, lines_of([answer]), None, sections, self.notes, notes)

    @property
    def _metric(self) -> str:
        return "loss" if self._attrs["goal"] == "best" else "mae"

    def _answer(self) -> Iterator[str]:
        attrs, ours = self._attrs, self.summary.to_dict("index")[OURS]
        errors = dict(zip(self.summary.index, aligned(self.summary[self._metric]), strict=True))
        budget = f"With a budget of {attrs['budget']:,.10g} for {entities(attrs['n_entities'])}"
        if attrs["goal"] == "best":
            yield f"{budget}, the pick was the best in {percent(ours['found_best'])} of the cases."
            yield f"On average, its true score lay {errors[OURS]} below the best."
        elif attrs["goal"] == "gap":
            yield from self._decisions(budget)
            yield f"An estimated gap is typically off by {errors[OURS]}."
        else:
            yield f"{budget}, a score is typically off by {errors[OURS]}."
        for rival, verdict in self._verdicts().items():
            yield _RELATIONS[verdict].format(_RIVALS[rival], errors[rival])
        yield from self._few_splits()
        intervals, share = f"The {100 * attrs['level']:g}% intervals", percent(ours["coverage"])
        if self._falls_short():
            yield f"{intervals} are too narrow: they contained {share} of the true values."
        else:
            yield f"{intervals} contained {share} of the true values."

    def _decisions(self, budget: str) -> Iterator[str]:
        ours = self.summary.to_dict("index")[OURS]
        wrong = f"{percent(ours['wrong'])} got a wrong one"
        many = ", which is too many" if self._is_often_wrong() else ""
        yield f"{budget}, {percent(ours['decided'])} of pairs got a verdict, and {wrong}{many}."
        usual = self.results.loc[self.results["method"] == OURS, "truth"].abs().median()
        yield (
            f"The pairs' true gap was typically {rounded(usual, usual)}; "
            "closer pairs get a verdict less often."
        )

    def _verdicts(self) -> dict[str, str]:
        """On the assessment, against each rival."""
        attrs, verdicts = self._attrs, dict[str, str]()
        by_split = self._scores.groupby(["split", "method"])[self._metric].mean().unstack()
        for rival in (name for name in (PLAIN, COPY) if name in by_split):
            ours, theirs, fraction = by_split[OURS], by_split[rival], attrs["test_fraction"]
            if attrs["design"] == "ordered":
                fraction = allowing_for_drift((ours - theirs).to_numpy(), fraction)
            verdicts[rival] = compare_scores(ours, theirs, test_fraction=fraction).verdict
        return verdicts

    def _comparisons(self) -> Iterator[str]:
        means, word = self.summary[self._metric], "loss" if self._metric == "loss" else "error"
        yield f"The assessment's {word} is {rounded(means[OURS])}."
        for rival, found in self._verdicts().items():
            relation = "cannot be told from" if found == "no result" else f"is {found} than"
            yield f"That {relation} the {rival}, with {rounded(means[rival])}."

    def _few_splits(self) -> Iterator[str]:
        if self._attrs["n_splits"] < _ENOUGH_SPLITS:
            yield f"Under {_ENOUGH_SPLITS} splits can tell only a very steady difference."

    def _doubts(self) -> Iterator[str]:
        ours = self.summary.to_dict("index")[OURS]
        if self._falls_short():
            yield f"Its intervals fall short: they cover {percent(ours['coverage'])}."
        if self._is_often_wrong():
            yield f"Too many of its verdicts are wrong: {percent(ours['wrong'])}."

    def _falls_short(self) -> bool:
        return bool(self._interval_of("coverage")[1] < self._attrs["level"])

    def _is_often_wrong(self) -> bool:
        level = self._attrs["level"]
        return "wrong" in self.summary and bool(self._interval_of("wrong")[0] > 1 - level)

    def _interval_of(self, rate: str) -> Any:
        """An entity that several splits test counts once."""
        return wilson(self.summary[rate][OURS], self.results["entity"].nunique(), 0.95)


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
