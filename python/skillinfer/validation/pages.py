"""The sections of the evaluations' HTML pages."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

import pandas as pd

from skillinfer import visualization as plots
from skillinfer._present.blocks import Block
from skillinfer._present.checklist import Checklist
from skillinfer._present.gaps import HOW_TO_READ, shown_gaps
from skillinfer._present.messages import Message
from skillinfer._present.rounding import interval_columns
from skillinfer.evaluation import worst
from skillinfer.metrics import HIGHER_IS_BETTER
from skillinfer.report import Item, draw, write_report
from skillinfer.validation.procedure import share_text, spreads

__all__: list[str] = []


Sections = dict[str, list[Item]]


def evaluation_sections(
    procedure: Sequence[str],
    *,
    main_scores: pd.DataFrame,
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
    scores: list[Item] = [main_scores, *procedure]
    if several:
        scores.append(draw(plots.plot_error_by_fraction, results))
    sections = {"How far off each method is": scores}
    if results.attrs["n_splits"] > 1 and results[metric].notna().any():
        sections["How much that varies between splits"] = [
            draw(plots.plot_spread, results, metric=metric)
        ]
    if len(gaps):
        drawn = gaps if several else gaps.drop(columns="frac_observed")
        sections["Gaps against noise"] = [
            draw(plots.plot_gaps, drawn, metric=metric),
            shown_gaps(gaps),
            HOW_TO_READ,
        ]
    if cells["pit"].notna().any():
        sections[f"Do the intervals of {leader} hold?"] = [draw(plots.plot_calibration, cells)]
    sections["Predicted against true"] = [draw(plots.plot_predictions, cells)]
    for name, table in slices.items():
        sections[f"Errors of {leader} by {name}, in the table's units"] = [
            draw(plots.plot_slices, table)
        ]
    columns = ["frac_observed"] * several + ["entity", "feature"]
    sections[f"Worst predictions of {leader}"] = [_misses(worst(cells), columns, "prediction")]
    every: list[Item] = []
    for _, rows in summary.groupby("frac_observed", sort=False):
        every += [f"With {share_text(rows['frac_observed'].iloc[0])} observed:"] if several else []
        every.append(spreads(rows, "method", list(HIGHER_IS_BETTER)).T.rename_axis(index="metric"))
    sections["Every metric"] = every
    return sections


def selection_sections(
    plan: Sequence[Block],
    test: Sequence[Block],
    *,
    curve: pd.DataFrame,
    gaps: pd.DataFrame,
    metric: str,
) -> Sections:
    sections: Sections = {"The plan": [*plan], "Its test on held-out entities": [*test]}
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
    return {
        "The replay": [*findings],
        "Estimated against true": [draw(plots.plot_predictions, cells)],
        "Worst estimates": [_misses(ours.loc[errors.nlargest(10).index], ["entity"], "estimate")],
    }


def _misses(rows: pd.DataFrame, labels: list[str], estimate: str) -> pd.DataFrame:
    ends = rows["ci_lower"], rows["ci_upper"]
    guess, interval = interval_columns(rows[estimate], *ends)
    truth = interval_columns(rows["truth"], *ends)[0]
    table = rows[labels].assign(truth=truth, **{estimate: guess}, interval=interval)
    if "frac_observed" in table:
        table["frac_observed"] = table["frac_observed"].map(share_text)
    return table.rename(columns={"frac_observed": "share observed"}).reset_index(drop=True)


def write_page(
    path: str | os.PathLike[str],
    title: str,
    answer: Sequence[str],
    checklist: Checklist | None,
    sections: Sections,
    own_notes: Sequence[str],
    notes: Sequence[str] | None,
) -> None:
    """A page is passed on without the terminal, so it must carry the caveats itself.

    It has `notes`, or else the result's own, but for those that the answer restates.
    """
    restated = {note for note in own_notes if Message(note).is_restated}
    if shown := [note for note in (own_notes if notes is None else notes) if note not in restated]:
        sections = {"Notes on the data": [*shown], **sections}
    write_report(path, title=title, verdict=answer, checklist=checklist, sections=sections)
