"""How much a score moves from fold to fold, and from seed to seed."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from skillinfer._present.metric_names import known_name
from skillinfer._present.words import counted
from skillinfer.visualization import _canvas
from skillinfer.visualization._rows import labelled_rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["plot_spread"]


def plot_spread(
    results: pd.DataFrame, *, metric: str | None = None, most: int = 30, ax: Axes | None = None
) -> Axes:
    """Draw each method's score in every split, fold and seed as a dot, and its mean as a bar.

    Each seed has a line of dots to itself, so folds differ along a row and seeds across it.

    Args:
        results: The rows of `held_out_evaluation`, or the `scores` of a study's results.
        metric: The column to draw, by default "rmse". For a study's scores it names the axis.
        most: How many rows are drawn. They come in the order of `results`.
        ax: The axes to draw on, by default those of a new figure.

    Examples:
        >>> from skillinfer import datasets, validation
        >>> from skillinfer.report import draw
        >>> results = validation.held_out_evaluation(datasets.onet(), n_splits=5)
        >>> draw(plot_spread, results).axes[0].get_title("left")
        'A dot for each of 5 splits, and a bar at their mean'
    """
    is_study = "model" in results.columns
    if is_study:
        value, repeat = "score", "fold"
        _canvas.need(results, "seed", repeat, value)
        scores = results.rename(columns={"model": "method"})
    else:
        value = metric = known_name(metric or "rmse", results.columns)
        repeat = "split"
        _canvas.need(results, "method", repeat, value)
        scores = results.assign(seed=0)
    scores = scores[scores[value].notna()]
    if scores.empty:
        raise ValueError(f"{value} is undefined in every row")
    every = _canvas.series_of(scores, sort=False)
    series, n_seeds = every[:most], scores["seed"].nunique()
    ax = labelled_rows(ax, [each.name for each in series], lines=1 + min(n_seeds, 4))
    for row, each in enumerate(series):
        # The entities of one split share a fitted model, so the split is the unit.
        dots = each.rows.groupby(["seed", repeat], observed=True)[value].mean()
        line, seeds = pd.factorize(dots.index.get_level_values("seed"))
        y = row + 0.6 * ((line + 0.5) / len(seeds) - 0.5)
        ax.plot(dots.to_numpy(), y, "o", color=each.style["color"], markersize=4, alpha=0.7, mew=0)
        ax.vlines(np.mean(dots), row - 0.38, row + 0.38, color="black", linewidth=1.5)
    heading = f"A dot for each of {counted(scores[repeat].nunique(), repeat)}"
    heading += f" under each of {n_seeds} seeds" if n_seeds > 1 else ""
    heading += ", and a bar at their mean"
    heading += f"; the first {most} of {len(every):,} rows" if len(every) > most else ""
    _canvas.caption(ax, heading)
    ax.set_xlabel(_canvas.metric_label(metric or value))
    return ax
