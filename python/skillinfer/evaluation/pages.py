"""The sections of a study's or an audit's HTML page."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from skillinfer import visualization as plots
from skillinfer._present.gaps import HOW_TO_READ, shown_gaps
from skillinfer.evaluation.results import Results, SearchResults
from skillinfer.report import Item, draw

__all__: list[str] = []


_MOST_DRAWN_GAPS = 28


def sections_of(results: Results, *, model: str, by: Sequence[Any]) -> dict[str, list[Item]]:
    """The scores and gaps, then one model's errors."""
    verdicts, scores = results.verdicts, Results.blocks(results)
    drawn = verdicts[verdicts["a"] == results.winner].head(_MOST_DRAWN_GAPS)
    sections: dict[str, list[Item]] = {
        "Scores": [*scores[1:], draw(plots.plot_spread, results.scores, metric=results.metric)],
        "Gaps against noise": [
            draw(plots.plot_gaps, drawn, metric=results.metric),
            HOW_TO_READ,
            shown_gaps(verdicts),
        ],
    }
    if isinstance(results, SearchResults) and (effects := results.blocks()[len(scores) :]):
        sections["Effect of each parameter"] = [*effects]
    errors: list[Item] = []
    for key in by:
        table = results.slices(key, model=model)
        errors += [draw(plots.plot_slices, table), table]
    sections[f"Errors of {model}, by slice"] = errors
    if results.task == "classification":
        matrix = results.confusion(model=model)
        sections["Confusion matrix"] = [*matrix.blocks(), draw(plots.plot_confusion, matrix.table)]
    else:
        pairs = results.predictions(model=model)[["truth", "prediction"]]
        sections["Predicted against true"] = [draw(plots.plot_predictions, pairs)]
    worst = results.worst(model=model)
    sections["Worst predictions"] = [worst if len(worst) else "No held-out row is wrong."]
    return sections
