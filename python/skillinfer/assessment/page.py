"""An assessment's HTML page."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from skillinfer._present.rounding import interval_columns
from skillinfer._support.errors import recording
from skillinfer.assessment.findings import Findings
from skillinfer.population import Population
from skillinfer.report import Item, draw, write_report
from skillinfer.visualization import plot_assessment

__all__: list[str] = []

#: A table with more is one of single questions, which nobody reads one by one.
_MOST_FEATURES = 200
_MOST_ENTITIES = 30


def write_page(
    path: str | os.PathLike[str],
    findings: Findings,
    pop: Population,
    *,
    title: str,
    notes: Sequence[str],
) -> None:
    results, problem = findings.results, findings.problem
    sections: dict[str, list[Item]] = {"Notes on the data": [*notes]} if notes else {}
    if results["estimate"].notna().any():
        figure = draw(plot_assessment, results, margin=problem.margin)
        sections["Each entity's interval"] = [figure, findings.table()]
        sections["Measured and estimated"] = [*_by_entity(findings), *_by_feature(findings, pop)]
    sections["Runs in each round"] = [_by_round(findings.runs, problem.has_costs)]
    sections["How it was done"] = [
        f"The table has {problem.data}. The goal is {problem.goal!r}, the level "
        f"{100 * problem.level:g}% and the seed {problem.seed}. The score is a mean of "
        f"{np.count_nonzero(problem.weights):,} features, and higher is better."
        + ("" if problem.margin is None else f" The margin is {problem.margin:g}.")
    ]
    write_report(path, title=title, verdict=findings.answer, sections=sections)


def _by_entity(findings: Findings) -> Iterator[Item]:
    problem, runs = findings.problem, findings.runs.dropna(subset="value")
    weights = problem.weights[problem.data.features.flat.get_indexer(pd.Index(runs["feature"]))]
    sums = runs.assign(value=runs["value"] * weights, weight=np.abs(weights))
    sums = sums.groupby("entity", sort=False)[["value", "weight"]].sum()
    shown = findings.table()
    yield pd.DataFrame(
        {
            "features measured": shown["measured"],
            "their mean": (sums["value"] / sums["weight"]).reindex(shown.index),
            "estimate over all": shown["estimate"],
        }
    )
    yield (
        "Telling features are chosen, or drawn with a higher chance, so the measured ones are no "
        "fair sample. The estimate allows for that, and their plain mean does not."
    )


def _by_feature(findings: Findings, pop: Population) -> Iterator[Item]:
    problem, runs = findings.problem, findings.runs.dropna(subset="value")
    data = problem.data
    if len(data.features) > _MOST_FEATURES:
        return
    entities = findings.results["estimate"].dropna().nlargest(_MOST_ENTITIES).index
    runs = runs[runs["entity"].isin(entities)]
    values = np.full((len(entities), len(data.features)), np.nan)
    columns = data.features.flat.get_indexer(pd.Index(runs["feature"]))
    values[entities.get_indexer(pd.Index(runs["entity"])), columns] = runs["value"]
    observed = pd.DataFrame(values, entities, data.features.index)
    with recording(instead_of_raising=True) as doubts:
        others = data.entities.where(~data.entities.flat.isin(problem.listed))
        shown = pop.replace(entities=others).predict(observed, problem.level, method="adaptive")
    parts = observed.fillna(shown.mean), shown.ci_lower, shown.ci_upper
    texts, spans = interval_columns(*(np.ravel(each).tolist() for each in parts))
    rows = zip(texts, spans, np.isnan(values).flat, strict=True)
    cells = np.reshape(
        [f"≈ {text} ({span})" if is_estimate else text for text, span, is_estimate in rows],
        values.shape,
    )
    table = pd.DataFrame(cells.T, data.features.flat.rename("feature"), entities)
    yield table[(problem.weights != 0) | observed.notna().any().to_numpy()]
    yield (
        "A plain number was measured. One after ≈ is estimated, with its interval, by the method "
        "adaptive. Those rest on the table alone, and need not average to the score above."
    )
    yield doubts


def _by_round(runs: pd.DataFrame, has_costs: bool) -> pd.DataFrame:
    table = runs.groupby("round").agg(
        entities=("entity", "nunique"),
        runs=("entity", "size"),
        random=("drawn", "sum"),
        cost=("cost", "sum"),
    )
    table = table.rename(columns={"random": "of those, drawn at random"})
    return table if has_costs else table.drop(columns="cost")
