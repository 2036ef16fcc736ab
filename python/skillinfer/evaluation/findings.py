"""What a set of results shows for the checklist and for a report's page."""

from __future__ import annotations

import copy
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

from skillinfer.evaluation.checklist import Checklist, Finding
from skillinfer.evaluation.results import Results

if TYPE_CHECKING:
    from skillinfer.report import Item

SMALL_DATA = 3000
_MOST_DRAWN_GAPS = 28


def checklist_of(
    results: Results, *, test_set: Finding, read: Collection[str], rows: int, seeded: bool
) -> Checklist:
    """Judge the ten points. `seeded` is False where it is known that no model takes a seed."""
    runs, classes = results._runs, results.task == "classification"

    def looked_at(what: str, done: str) -> Finding:
        return (True, done) if what in read else (False, f"Call .{what}() on the results.")

    units: Finding = (False, f"{results.metric} is not in the target's units; mae and rmse are.")
    if classes:
        units = (None, "Classes have no units.")
    elif runs.data.metric.in_target_units:
        units = (True, f"{results.metric} is in the units of the target as it was given.")

    seeds: Finding = (False, "One run of each model says nothing about seed noise.")
    if len(runs.seeds) > 1:
        seeds = (True, f"{len(runs.seeds)} seeds on the same rows.")
    elif not seeded:
        seeds = (None, "No model has a random_state.")

    gaps: Finding = (True, f"{results.winner} beats every other model by more than noise.")
    if not results.beats_baseline:
        gaps = (False, f"{results.winner} does not beat the trivial baseline by more than noise.")
    elif results.tied:
        gaps = (False, f"{results.winner} cannot be told from {len(results.tied)} of its rivals.")

    k_fold: Finding = (True, f"{len(results._board.folds)} folds over {rows:,} rows.")
    if runs.fold is None and rows < SMALL_DATA:
        k_fold = (False, f"Only one split, with {rows:,} rows: under {SMALL_DATA:,}, use folds.")
    elif runs.fold is None:
        k_fold = (None, f"{rows:,} rows are enough for one split.")

    return Checklist(
        test_set_untouched=test_set,
        trivial_baseline=(True, f"The {'majority class' if classes else 'mean'} was scored too."),
        real_units=units,
        several_seeds=seeds,
        gaps_above_noise=gaps,
        k_fold_on_small_data=k_fold,
        errors_sliced=looked_at("slices", "Held-out errors were sliced."),
        confusion_matrix_read=(
            looked_at("confusion", "It was shown.") if classes else (None, "This is a regression.")
        ),
        worst_predictions_read=looked_at("worst", "They were listed."),
        uncertainty_reported=(True, "Scores come with their noise, and gaps with an interval."),
    )


def sections_of(results: Results, *, model: str, by: Sequence[Any]) -> dict[str, list[Item]]:
    """The scores and gaps, then one model's errors."""
    from skillinfer import visualization as plots
    from skillinfer.report import draw

    # Writing a page is not reading it, so the checklist's record is left as it was.
    results = copy.copy(results)
    results._read = set()
    verdicts = results.verdicts
    drawn = verdicts[verdicts["a"] == results.winner].head(_MOST_DRAWN_GAPS)
    sections: dict[str, list[Item]] = {
        "Scores": [results._procedure(), results._shown_table()],
        "Gaps against noise": [
            draw(plots.plot_gaps, drawn, metric=results.metric),
            "Each gap is a − b with its own 95% interval. A verdict also allows for the number of "
            "comparisons (Holm) and for seeds, so an interval can miss zero and give no result.",
            verdicts if verdicts["doubt"].any() else verdicts.drop(columns="doubt"),
        ],
    }
    errors: list[Item] = []
    for key in by:
        table = results.slices(key, model=model)
        errors += [draw(plots.plot_slices, table), table]
    sections[f"Errors of {model}, by slice"] = errors
    if results.task == "classification":
        matrix = results.confusion(model=model)
        sections["Confusion matrix"] = [*matrix._blocks(), draw(plots.plot_confusion, matrix.table)]
    else:
        pairs = results.predictions(model=model)[["truth", "prediction"]]
        sections["Predicted against true"] = [draw(plots.plot_predictions, pairs)]
    worst = results.worst(model=model)
    sections["Worst predictions"] = [worst if len(worst) else "No held-out row is wrong."]
    return sections
