"""The sections of the evaluations' HTML pages."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

import pandas as pd

from skillinfer import visualization as plots
from skillinfer._present.blocks import Block
from skillinfer._present.checklist import Checklist
from skillinfer.evaluation import worst
from skillinfer.metrics import HIGHER_IS_BETTER
from skillinfer.report import Item, draw, write_report
from skillinfer.validation.procedure import spreads

__all__: list[str] = []


Sections = dict[str, list[Item]]

_WORST_COLUMNS = ["entity", "feature", "truth", "prediction", "ci_lower", "ci_upper", "error"]


def evaluation_sections(
    procedure: Sequence[str],
    *,
    results: pd.DataFrame,
    summary: pd.DataFrame,
    gaps: pd.DataFrame,
    metric: str,
    leader: str,
    cells: pd.DataFrame,
    slices: Mapping[str, pd.DataFrame],
) -> Sections:
    """`cells` are the leader's held-out predictions."""
    several = len(results.attrs["frac_observed"]) > 1
    scores: list[Item] = [*procedure]
    for _, rows in summary.groupby("frac_observed", sort=False):
        scores += [f"With {100 * rows['frac_observed'].iloc[0]:g}% observed:"] if several else []
        scores.append(spreads(rows, "method", list(HIGHER_IS_BETTER)).T)
    if several:
        scores.append(draw(plots.plot_error_by_fraction, results))
    sections = {"Scores": scores}
    if len(gaps):
        drawn = gaps if several else gaps.drop(columns="frac_observed")
        sections["Gaps against noise"] = [
            draw(plots.plot_gaps, drawn, metric=metric),
            drawn.drop(columns=["metric", "sentence"]),
        ]
    if cells["pit"].notna().any():
        sections[f"Do the intervals of {leader} hold?"] = [draw(plots.plot_calibration, cells)]
    sections["Predicted against true"] = [draw(plots.plot_predictions, cells)]
    for name, table in slices.items():
        sections[f"Errors of {leader} by {name}, in the table's units"] = [
            draw(plots.plot_slices, table)
        ]
    columns = ["frac_observed", *_WORST_COLUMNS] if several else _WORST_COLUMNS
    sections[f"Worst predictions of {leader}"] = [worst(cells)[columns].reset_index(drop=True)]
    return sections


def selection_sections(
    findings: Sequence[Block], *, curve: pd.DataFrame, gaps: pd.DataFrame, metric: str
) -> Sections:
    sections: Sections = {"The plan and its test": [*findings]}
    if len(gaps):
        sections["The gap against noise"] = [
            draw(plots.plot_gaps, gaps.drop(columns="step"), metric=metric)
        ]
    if curve["step"].nunique() > 1 and curve[metric].notna().any():
        sections["What each further feature buys"] = [
            draw(plots.plot_learning_curve, curve, metric=metric)
        ]
    return sections


def replay_sections(findings: Sequence[Block], ours: pd.DataFrame) -> Sections:
    cells = ours.rename(columns={"estimate": "prediction"}).dropna(subset="prediction")
    errors = (cells["prediction"] - cells["truth"]).abs()
    columns = ["entity", "truth", "estimate", "ci_lower", "ci_upper"]
    return {
        "The replay": [*findings],
        "Estimated against true": [draw(plots.plot_predictions, cells)],
        "Worst estimates": [ours.loc[errors.nlargest(10).index, columns].reset_index(drop=True)],
    }


def write_page(
    path: str | os.PathLike[str],
    title: str,
    verdict: Sequence[str],
    checklist: Checklist | None,
    notes: Sequence[str],
    sections: Sections,
) -> None:
    """A page is passed on without the terminal, so it must carry the caveats itself."""
    if notes:
        sections = {"Notes on the data": [*notes], **sections}
    write_report(path, title=title, verdict=verdict, checklist=checklist, sections=sections)
