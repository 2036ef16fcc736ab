"""What an assessment has found so far, in sentences and tables."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._present.blocks import Block
from skillinfer._present.gaps import verdict_texts
from skillinfer._present.plain import json_ready
from skillinfer._present.rounding import chance, interval_columns, percent, with_interval
from skillinfer._present.words import counted, listed
from skillinfer.assessment.problem import Problem

__all__: list[str] = []

#: A rival with a smaller chance of being the best is not named.
_CHANCE_WORTH_NAMING = 0.05


@dataclass(frozen=True, eq=False)
class Findings:
    problem: Problem
    results: pd.DataFrame
    runs: pd.DataFrame
    many_failures: pd.Series[float]
    is_finished: bool

    @property
    def conclusion(self) -> str:
        return " ".join(self._conclusions())

    @property
    def spending(self) -> str:
        problem, runs = self.problem, self.runs
        spent, full = runs["cost"].sum(), problem.full_cost
        asked = counted(len(runs), "run")
        if problem.has_costs:
            asked += f" at a cost of {spent:,.6g}"
        if failed := int((runs["status"] == "failed").sum()):
            asked += f" ({failed:,} failed)"
        text = f"Asked for {asked}, of a budget of {problem.budget:,.10g}."
        if not (self.is_finished and full > spent):
            return text
        saved = percent(1 - spent / full)
        whole = f"cost {full:,.6g}" if problem.has_costs else f"take {full:,.0f} runs"
        return f"{text} Measuring everything would {whole}, so {saved} was saved."

    @property
    def answer(self) -> list[str]:
        """What the terminal and the page open with."""
        return [*self._conclusions(), *self.caveats(), self.spending]

    def table(self) -> pd.DataFrame:
        """The results as text, with no more digits than their intervals support."""
        results, interval = self.results, f"{100 * self.problem.level:g}% interval"
        table = pd.DataFrame(index=results.index)
        table["estimate"], table[interval] = _texts(results[["estimate", "ci_lower", "ci_upper"]])
        if "gap" in results:
            gaps = results[["gap", "gap_lower", "gap_upper"]]
            table["gap"], table["its interval"] = _texts(gaps, sign=True)
            table.insert(0, "verdict", verdict_texts(results))
        elif len(results) > 1:
            table["chance of best"] = results["p_best"].map(chance).replace("n/a", "")
        table["measured"], table["unlike the table"] = results["n_measured"], results["outside"]
        return table

    def caveats(self) -> Iterator[str]:
        results, runs = self.results, self.runs
        if len(many := self.many_failures):
            yield (
                f"Up to {percent(many.max())} of the runs failed for {listed(many.index, 3)}. If "
                "runs fail where an entity is weak, its estimate is too high."
            )
        if outside := results.index[results["outside"]].tolist():
            yield (
                f"At the edge of the table or unlike its entities: {listed(outside, 3)}. There, an "
                "interval rests on the random draws, and not on the table."
            )
        unknown = results["estimate"].isna() & results.index.isin(runs["entity"])
        if self.is_finished and unknown.any():
            yield f"No estimate, for want of any result: {listed(results.index[unknown], 3)}."
        last = runs.groupby("entity", sort=False)["drawn"].last()
        if chosen := [name for name in last.index[~last] if name not in outside]:
            yield (
                f"Taken to be like the table's entities: {listed(chosen, 3)}. A partial fault in "
                "one topic can pass unseen there; a gap check does not rest on the table."
            )
        if self.problem.goal == "gap":
            yield from self._caveats_of_gaps()

    def blocks(self) -> list[Block]:
        if not self.results["n_measured"].any():
            return [[self.conclusion, self.spending]]
        return [self.answer, self.table()]

    def to_dict(self) -> dict[str, Any]:
        problem, statuses = self.problem, self.runs["status"]
        whole = {
            "goal": problem.goal,
            "level": problem.level,
            "budget": problem.budget,
            "spent": self.runs["cost"].sum(),
            "full_cost": problem.full_cost,
            "n_awaited": (statuses == "awaited").sum(),
            "n_failed": (statuses == "failed").sum(),
            "finished": self.is_finished,
            "results": self.results.reset_index().to_dict("records"),
            "conclusion": self.conclusion,
        }
        return dict(json_ready(whole))

    def _conclusions(self) -> list[str]:
        if not self.is_finished:
            if awaited := int((self.runs["status"] == "awaited").sum()):
                return [f"Not finished: {counted(awaited, 'run')} awaited."]
            return ["Not finished: the next round has yet to be asked for."]
        if self.problem.goal == "gap":
            return list(self._verdicts())
        return [*self._ranking(), *self._shortfalls()]

    def _caveats_of_gaps(self) -> Iterator[str]:
        problem, results = self.problem, self.results
        reach = results[["gap_lower", "gap_upper"]].abs().max(axis=1)
        is_held_back = (results["verdict"] == "no result") & (reach <= (problem.margin or 0))
        if is_held_back.any():
            yield (
                f"Not called within the margin: {listed(results.index[is_held_back], 3)}. Too many "
                "features are unmeasured to rule out that a few of them changed greatly."
            )
        is_sampled = results["n_measured"] < np.count_nonzero(problem.weights)
        if not problem.is_binary and (is_sampled & (results["verdict"] == "better")).any():
            yield "'Better' takes it that no unmeasured feature fell far more than the rest moved."
        if len(problem.entities) > 2:
            yield "The level holds for each comparison, and not for all of them together."

    def _ranking(self) -> Iterator[str]:
        known = self.results.dropna(subset="estimate")
        if known.empty:
            yield "No result: every run failed."
            return
        ranked = known.sort_values(["p_best", "estimate"], ascending=False, kind="stable")
        name, first = ranked.index[:1].tolist()[0], ranked.iloc[0]
        level = self.problem.level
        score = with_interval(first["estimate"], first["ci_lower"], first["ci_upper"], level)
        if len(known) == 1:
            yield f"{name!r} scores {score}."
        elif first["p_best"] >= level:
            yield f"{name!r} is the best, with {score}; the chance is {_chance(first['p_best'])}."
        else:
            others = ranked["p_best"].iloc[1:]
            rivals = others.index[others >= min(_CHANCE_WORTH_NAMING, others.iloc[0])]
            yield (
                f"No clear best: {name!r} leads with {score} and a chance of "
                f"{_chance(first['p_best'])}, but it could be {listed(rivals.tolist(), 3)}."
            )

    def _shortfalls(self) -> Iterator[str]:
        width, results = self.problem.width, self.results
        if width is not None:
            is_wider = ~(results["ci_upper"] - results["ci_lower"] <= width * (1 + 1e-9))
            if wider := results.index[is_wider].tolist():
                yield f"The width of {width:g} was not reached for {listed(wider, 3)}."

    def _verdicts(self) -> Iterator[str]:
        problem = self.problem
        baseline = repr(problem.entities.names[problem.baseline or 0])
        headings = {
            "worse": f"Worse than {baseline}",
            "better": f"Better than {baseline}",
            "within margin": f"Within {problem.margin or 0:g} of {baseline}",
            "no result": f"No result against {baseline}, which does not show them to be equal",
        }
        for verdict, heading in headings.items():
            rows = self.results[self.results["verdict"] == verdict]
            names: list[Hashable] = rows.index.tolist()
            if len(names) == 1 and rows["gap"].notna().all():
                gap, lower, upper = rows[["gap", "gap_lower", "gap_upper"]].iloc[0]
                size = with_interval(gap, lower, upper, problem.level)
                yield f"{heading}: {names[0]!r}, with a gap of {size}."
            elif names:
                yield f"{heading}: {listed(names)}."


def _chance(p: float) -> str:
    return percent(round(p, 2)) if 0.01 <= p <= 0.99 else chance(p)


def _texts(intervals: pd.DataFrame, *, sign: bool = False) -> tuple[list[str], list[str]]:
    """Empty where there is no estimate."""
    value, lower, upper = intervals.to_numpy().T
    values, spans = interval_columns(value, lower, upper, sign=sign)
    texts = pd.DataFrame({"value": values, "span": spans})
    texts.loc[lower == upper, "span"] = "exact"
    texts[np.isnan(value)] = ""
    return texts["value"].tolist(), texts["span"].tolist()
