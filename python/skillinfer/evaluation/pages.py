"""The sections of a study's or an audit's HTML page."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pandas as pd

from skillinfer import visualization as plots
from skillinfer._present.gaps import HOW_TO_READ, shown_gaps
from skillinfer.evaluation._words import bias_note, metric_words, shown_slices
from skillinfer.evaluation.results import Results, SearchResults
from skillinfer.report import Item, draw

__all__: list[str] = []


_MOST_DRAWN_GAPS = 28


def sections_of(results: Results, *, model: str, by: Sequence[Any]) -> dict[str, list[Item]]:
    """The scores and gaps, then one model's errors."""
    _, *scores = Results.blocks(results)
    sections: dict[str, list[Item]] = {
        "How well each model does": [*scores, *_spread(results)],
        "Are the gaps more than noise?": _gaps(results),
    }
    if isinstance(results, SearchResults) and (effects := results.blocks()[1 + len(scores) :]):
        sections["Effect of each parameter"] = [*effects]
    errors: list[Item] = []
    slices = [results.slices(key, model=model) for key in by]
    for table in slices:
        errors += [draw(plots.plot_slices, table), shown_slices(table)]
    if results.task == "regression":
        errors.append(bias_note(slices))
    sections[f"Errors of {model}, by slice"] = errors
    if results.task == "classification":
        matrix = results.confusion(model=model)
        sections["Confusion matrix"] = [*matrix.blocks(), draw(plots.plot_confusion, matrix.table)]
    else:
        pairs = results.predictions(model=model)[["truth", "prediction"]]
        sections["Predicted against true"] = [draw(plots.plot_predictions, pairs)]
    worst = results.worst(model=model)
    worst = worst.rename_axis("row") if worst.index.names == [None] else worst
    sections["Worst predictions"] = [worst if len(worst) else "No held-out row is wrong."]
    return sections


def _spread(results: Results) -> list[Item]:
    """Best first, as in the table. One split under one seed has no spread to show."""
    scores, ranking = results.scores, results.table.index
    if len(scores) == len(ranking):
        return []
    ranked = pd.concat([scores[scores["model"] == name] for name in ranking])
    return [draw(plots.plot_spread, ranked, metric=metric_words(results.metric))]


def _gaps(results: Results) -> list[Item]:
    verdicts = results.verdicts
    own = verdicts[verdicts["a"] == results.winner]
    figure = draw(plots.plot_gaps, own.head(_MOST_DRAWN_GAPS), metric=metric_words(results.metric))
    table, text = shown_gaps(verdicts), HOW_TO_READ
    if len(own) == len(verdicts) > 1:
        table["first"] = "the leader"
    if len(own) > _MOST_DRAWN_GAPS:
        text += f" The picture has the {_MOST_DRAWN_GAPS} best of the others."
    return [figure, text, table]
