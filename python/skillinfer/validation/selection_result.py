"""What a tested plan shows: its answer, scores, verdict and page."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._present.blocks import Answering, Block
from skillinfer._present.checklist import Checklist
from skillinfer._present.gaps import shown_gaps
from skillinfer._present.plain import json_ready
from skillinfer._present.plans import plan_lines
from skillinfer._present.rounding import percent
from skillinfer._present.words import counted
from skillinfer._support.arrays import Floats
from skillinfer._table.labels import is_stderr
from skillinfer.selection import Plan
from skillinfer.validation import answers, procedure
from skillinfer.validation.conclusions import beats
from skillinfer.validation.options import SplitOptions
from skillinfer.validation.scrutiny import Scrutiny
from skillinfer.validation.selection_targets import (
    TargetFindings,
    reliability_blocks,
)
from skillinfer.validation.verdicts import compare, summarize

__all__ = ["SelectionEvaluation"]


_IN_WORDS = {"chosen": "the chosen set", "random": "a random one"}
_SCOPES = {"profile_rmse": "all features", "target_rmse": "the targets"}
_EVIDENCE = ("n_entities", "n_with_set", "stability")


def deciding_metric(has_targets: bool) -> str:
    return "target_rmse" if has_targets else "profile_rmse"


def last_step(curve: pd.DataFrame) -> pd.DataFrame:
    return curve.loc[curve["step"].eq(curve["step"].max())]


def _records(table: pd.DataFrame | None) -> list[dict[Hashable, Any]]:
    return [] if table is None else table.reset_index().to_dict("records")


def verdict_of(last: pd.DataFrame, metric: str) -> str:
    gaps = compare(last.assign(strategy=last["strategy"].map(_IN_WORDS)), metric)
    if gaps.empty:
        whole = " A target's true score takes every one of its features." * ("target" in metric)
        return f"No result: no held-out entity has the features that are needed to score it.{whole}"
    gap, means = gaps.iloc[0], last.groupby("strategy")[metric].mean()
    sentence = str(gap["sentence"][0].upper() + gap["sentence"][1:])
    if gap["verdict"] == "no result" or not means["random"] > 0:
        return sentence
    change = means["chosen"] / means["random"] - 1
    direction = "higher" if change > 0 else "lower"
    return f"{sentence} Its {metric} is {percent(abs(change))} {direction}."


class SelectionEvaluation(Answering):
    """What `evaluate_selection` found. It prints its answer as `skillinfer select` does."""

    def __init__(
        self,
        table: str,
        plan: Plan,
        costs: Floats,
        curve: pd.DataFrame,
        targets: TargetFindings | None,
        reliability: pd.DataFrame | None,
        options: SplitOptions,
        scrutiny: Scrutiny,
        notes: Sequence[str],
    ) -> None:
        self._table, self._scrutiny, self._last = table, scrutiny, last_step(curve)
        self._splits_text = procedure.splits_text(curve.attrs, options)
        self._targets, self._min_per_scale = targets, dict(options).get("min_per_scale")
        self._costs = costs
        #: The features to measure, chosen on the whole table.
        self.plan = plan
        #: From `selection_curve`, with the strategies "chosen" and "random".
        self.curve = curve
        #: Each target's mean row of `target_agreement`, or None without targets.
        self.agreement = None if targets is None else targets.agreement
        #: Each scale's n_items, n_asked, n_entities, Cronbach's alpha and alpha_asked, and
        #: with targets r. None without scales.
        self.reliability = reliability
        #: The item–rest form's features, targets, comparisons and verdict, if there is one.
        self.rival = None if targets is None else targets.rival
        self._groups = {} if targets is None else targets.groups
        #: For each attribute in `by`, n, bias, rmse, coverage and small, by target and group.
        self.slices = {name: each.slices for name, each in self._groups.items()}
        #: For each of those attributes, the targets' `evaluation.group_gaps`.
        self.group_gaps = {name: each.gaps for name, each in self._groups.items()}
        #: For each of those attributes, what its gaps show, in words.
        self.group_verdicts = {name: each.verdict for name, each in self._groups.items()}
        #: The column of `curve` that decides the verdict, the error on the targets or the profile.
        self.metric = deciding_metric(targets is not None)
        #: Both strategies' mean and spread on each metric, for the whole plan.
        self.summary = summarize(self._last)
        #: The gap between the two strategies and its verdict, for the whole plan.
        self.comparisons = compare(self._last, self.metric)
        #: Whether the choice beats a random one, in a sentence or two.
        self.verdict = verdict_of(self._last, self.metric)
        #: The coverage of the 90% intervals on the strongest and the weakest fifth of the entities.
        self.extremes = scrutiny.extremes
        #: The entity, feature and value of any few cells that decide the scores by themselves.
        self.ruling_cells = scrutiny.ruling_cells
        #: The population's notes, and the warnings of this run.
        self.notes = tuple(dict.fromkeys(notes))

    def checklist(self) -> Checklist:
        """Ten points of a sound evaluation, judged from what was really done."""
        is_better = (self.comparisons["verdict"] == "better").any()
        return procedure.checklist_of(
            self.curve.attrs,
            baseline="A random choice, like the training mean,",
            leader="The chosen set",
            tied=[] if is_better else ["random"],
            shown=("slices",) if self._groups else (),
        )

    def overview(self, *, details: bool = False) -> list[Block]:
        """What is printed: the answer's lines, the plan, and each target's agreement.

        With `details`, the whole test follows, as with the command's `--details`.
        """
        blocks: list[Block] = [self._answer(), *self.plan.blocks()]
        if details:
            return [*blocks, *self._findings(), *self._part_blocks(), *self._scrutiny.details()]
        if self._targets is not None:
            blocks.append(self._targets.main_scores())
        return [*blocks, [procedure.tested_on(self._splits_text), *self._allowances()]]

    def blocks(self) -> list[Block]:
        """The full record as lines and DataFrames: the plan first, and the verdict last."""
        found = [*self.plan.blocks(), *self._findings(), *self._part_blocks()]
        found += [] if self.rival is None else self.rival.caveats
        return [*found, *self._scrutiny.blocks(), *self.group_verdicts.values(), self.verdict]

    def to_dict(self) -> dict[str, Any]:
        """The test as plain values for JSON; undefined numbers are None."""
        whole = {
            "settings": self.curve.attrs,
            "summary": self.summary.to_dict("records"),
            "evidence": self._evidence(),
            "agreement": _records(self.agreement),
            "comparisons": self.comparisons.to_dict("records"),
            "reliability": _records(self.reliability),
            "rival": None if self.rival is None else self.rival.to_dict(),
            "slices": {name: _records(table) for name, table in self.slices.items()},
            "group_gaps": {name: _records(table) for name, table in self.group_gaps.items()},
            "group_verdicts": self.group_verdicts,
            **self._scrutiny.to_dict(),
            "verdict": self.verdict,
        }
        return dict(json_ready(whole))

    def report(
        self,
        path: str | os.PathLike[str],
        *,
        title: str = "What to measure",
        notes: Sequence[str] | None = None,
    ) -> None:
        """Write one self-contained HTML page. It carries `notes`, by default this run's."""
        from skillinfer.validation.pages import selection_sections, write_page

        error = f"error on {_SCOPES[self.metric]}"
        sections = selection_sections(
            self.plan.blocks(full_wording=True),
            [f"The table has {self._table}.", *self._findings()],
            curve=self.curve.rename(columns={self.metric: error}),
            gaps=self.comparisons,
            metric=error,
        )
        sections |= {heading: [*blocks] for heading, blocks in self._parts().items()}
        write_page(path, title, self._answer(), self.checklist(), sections, self.notes, notes)

    def _answer(self) -> list[str]:
        attrs = self.curve.attrs
        means = self._last.groupby("strategy")[self.metric].mean()
        scope = _SCOPES[self.metric]
        return [
            *plan_lines(self.plan.table, len(self._costs), self._costs[~np.isnan(self._costs)]),
            *self._unpriced_lines(),
            *self._error_lines(),
            answers.random_choice_line(self.comparisons, means, attrs["n_splits"], scope),
            *self._scrutiny.without_ruling_cells(),
            *([] if self.rival is None else self.rival.answer()),
            *self._scrutiny.interval_lines(attrs["method"]),
            *(line for group in self._groups.values() for line in group.verdict_lines),
        ]

    def _unpriced_lines(self) -> Iterator[str]:
        if count := len(self.plan.unpriced):
            yield f"{counted(count, 'feature')} without a cost could not be chosen."

    def _error_lines(self) -> list[str]:
        chosen = self._last[self._last["strategy"] == "chosen"]
        columns, what, guess = ["mae", "prior_mae"], "the rest are", "each feature's average"
        if self._targets is not None:
            columns, what = ["target_rmse", "target_prior_rmse"], "a target is"
            guess = "each target's average"
        errors = chosen[columns].mean()
        if errors.isna().any():
            return []
        ours, guessed = answers.error_texts(*errors, normalize=self.curve.attrs["normalize"])
        kind = "" if self._targets is None else " (root mean square)"
        # Both are scored on the same cells, so they are compared as they are, as two strategies.
        rivals = chosen.melt(["split", "step"], columns, "rival", "error")
        rivals = rivals.rename(columns={"rival": "strategy", "error": "mae"})
        rivals.attrs = self.curve.attrs
        is_ahead = beats(columns[0], columns[1], compare(rivals, "mae"))
        doubt = "" if is_ahead else "; inferring is not shown to beat that"
        if self.curve.attrs["n_splits"] == 1:
            doubt += ", on one split"
        return [
            f"On held-out entities, {what} typically off by {ours}{kind}.",
            f"Guessing {guess} is off by {guessed}{doubt}.",
        ]

    def _evidence(self) -> dict[str, float]:
        chosen = self._last[self._last["strategy"] == "chosen"]
        return {name: float(chosen[name].mean()) for name in _EVIDENCE}

    def _findings(self) -> Iterator[Block]:
        yield list(self._procedure())
        scope = _SCOPES[self.metric]
        headings = {
            "rmse": "error on the rest",
            "prior_rmse": "of guessing averages",
            self.metric: f"error on {scope}",
        }
        table = procedure.spreads(self.summary, "strategy", list(headings))
        yield table.rename(columns=headings).rename_axis(index="choice", columns=None)
        scale = ", on a 0–1 scale" if self.curve.attrs["normalize"] else ""
        yield (
            f"Errors here are root mean squares (rmse){scale}, which exceed the average miss. Each "
            f"is the mean ± the standard deviation over the splits. The error on {scope} includes "
            "the measured features: only there are both choices scored on the same cells, so it "
            "decides the verdict."
        )
        if len(self.comparisons):
            yield shown_gaps(self.comparisons)
        if self._targets is not None:
            yield from self._targets.blocks()

    def _parts(self) -> dict[str, Iterator[Block]]:
        """By their headings on the page."""
        parts = {}
        if self.reliability is not None:
            parts["Reliability"] = reliability_blocks(self.reliability)
        if self.rival is not None:
            parts["Against the usual short form"] = self.rival.blocks()
        groups = {name: group for name, group in self._groups.items() if len(group.slices)}
        return parts | {f"By {name}": group.blocks() for name, group in groups.items()}

    def _part_blocks(self) -> list[Block]:
        return [block for part in self._parts().values() for block in part]

    def _procedure(self) -> Iterator[str]:
        attrs = self.curve.attrs
        yield (
            f"Held out: {self._splits_text}. Each chooses anew on its "
            f"training rows, and {attrs['method']} predicts. {self._scrutiny.twins_text(attrs)}"
        )
        if self._min_per_scale:
            yield f"The random choice, too, takes at least {self._min_per_scale} from each scale."
        yield from self._allowances()
        if attrs["n_splits"] > 1:
            overlap = percent(self._evidence()["stability"])
            yield f"Of the features that either of two splits chooses, both choose {overlap}."

    def _allowances(self) -> Iterator[str]:
        """Where the test is not simply that of the plan."""
        attrs, evidence = self.curve.attrs, self._evidence()
        if is_stderr(attrs.get("obs_noise")):
            yield (
                "The choice allows for the table's standard errors, and answers get that noise. "
                "The verdict is on the error against a simulated rerun, whose own noise no choice "
                "can remove, so it is higher than in a test without them."
            )
        tested = sum(attrs["n_test"])
        counts, whole = (round(evidence[name] * attrs["n_splits"]) for name in _EVIDENCE[:2])
        if counts < tested:
            yield f"Of {counted(tested, 'held-out case')}, {counts:,} had enough features to count."
        if whole < counts:
            yield (
                f"Of {counted(counts, 'case')} scored, {whole:,} had the whole set; the others "
                "were asked for substitutes."
            )
