"""The HTML reports of `evaluate` and `select`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from skillinfer import validation
from skillinfer import visualization as plots
from skillinfer.cli.holding_out import checklist_for, spreads
from skillinfer.cli.notes import notes_so_far
from skillinfer.cli.output import Block
from skillinfer.cli.verdicts import Conclusion
from skillinfer.evaluation import worst
from skillinfer.metrics import METRICS
from skillinfer.report import Item, draw, write_report

_WORST_COLUMNS = ["entity", "feature", "truth", "prediction", "ci_lower", "ci_upper", "error"]


def write_evaluation_page(
    path: Path,
    *,
    title: str,
    procedure: Sequence[str],
    results: pd.DataFrame,
    metric: str,
    conclusions: Sequence[Conclusion],
    cells: pd.DataFrame,
    slices: Mapping[str, pd.DataFrame],
) -> None:
    """`cells` are the held-out predictions of the first conclusion's leader."""
    leader, several = conclusions[0].leader, len(conclusions) > 1
    scores: list[Item] = [*procedure]
    for _, rows in validation.summarize(results).groupby("frac_observed", sort=False):
        scores += [f"With {100 * rows['frac_observed'].iloc[0]:g}% observed:"] if several else []
        scores.append(spreads(rows, "method", list(METRICS)).T)
    if several:
        scores.append(draw(plots.plot_error_by_fraction, results))
    sections: dict[str, list[Item]] = {"Scores": scores}
    gaps = validation.compare(results, metric)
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

    is_clear = len(gaps) > 0 and not any(conclusion.tied for conclusion in conclusions)
    reason = "The leader beats every rival." if is_clear else "No method beats every rival."
    checklist = checklist_for(
        results.attrs,
        baseline="The training mean (prior) was scored too.",
        gaps=(is_clear, reason),
        errors_shown=True,
    )
    verdict = [conclusion.sentence for conclusion in conclusions]
    write_report(
        path, title=title, verdict=verdict, checklist=checklist, sections=_after_notes(sections)
    )


def write_selection_page(
    path: Path,
    *,
    title: str,
    verdict: str,
    findings: Sequence[Block],
    curve: pd.DataFrame,
    gaps: pd.DataFrame,
    metric: str,
) -> None:
    items: list[Item] = []
    for block in findings:
        items += block if isinstance(block, list) else [block]
    sections = {"The plan and its test": items}
    if len(gaps):
        sections["The gap against noise"] = [
            draw(plots.plot_gaps, gaps.drop(columns="step"), metric=metric)
        ]
    if curve["step"].nunique() > 1 and curve[metric].notna().any():
        sections["What each further feature buys"] = [
            draw(plots.plot_learning_curve, curve, metric=metric)
        ]
    is_better = bool((gaps["verdict"] == "better").any())
    checklist = checklist_for(
        curve.attrs,
        baseline="A random choice and the training mean were scored too.",
        gaps=(is_better, f"The choice {'beats' if is_better else 'does not beat'} a random one."),
        errors_shown=False,
    )
    write_report(
        path, title=title, verdict=verdict, checklist=checklist, sections=_after_notes(sections)
    )


def _after_notes(sections: Mapping[str, Sequence[Item]]) -> Mapping[str, Sequence[Item]]:
    """A page is passed on without the terminal, so it must carry the caveats itself."""
    notes = notes_so_far()
    return {"Notes on the data": notes, **sections} if notes else sections
