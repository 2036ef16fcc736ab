"""Lines: error against what was observed, and stated against true coverage."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from skillinfer._present.metric_names import known_name
from skillinfer.visualization import _canvas

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["plot_calibration", "plot_error_by_fraction", "plot_learning_curve"]


_MOST_MARKERS = 25


def plot_error_by_fraction(
    results: pd.DataFrame, *, metric: str = "rmse", ax: Axes | None = None
) -> Axes:
    """Draw each method's score against the fraction observed, ± 1 std over splits.

    Args:
        results: From `held_out_evaluation`.
        metric: The column to draw.
        ax: The axes to draw on, by default those of a new figure.
    """
    ax = _banded_lines(results, "frac_observed", metric, "method", "split", ax)
    ax.locator_params(axis="x", nbins=5)
    ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%")
    ax.set_xlabel("share of the features observed")
    return ax


def plot_learning_curve(
    curve: pd.DataFrame, *, metric: str = "rmse", ax: Axes | None = None
) -> Axes:
    """Draw each strategy's score against the number of features observed, ± 1 std over repeats.

    Args:
        curve: From `active_learning_curve` or `selection_curve`.
        metric: The column to draw.
        ax: The axes to draw on, by default those of a new figure.
    """
    repeat = "trial" if "trial" in curve.columns else "split"
    ax = _banded_lines(curve, "step", metric, "strategy", repeat, ax)
    ax.locator_params(axis="x", integer=True)
    ax.set_xlabel("features observed")
    return ax


def _banded_lines(
    frame: pd.DataFrame, x: str, metric: str, line: str, repeat: str, ax: Axes | None
) -> Axes:
    metric = known_name(metric, getattr(frame, "columns", ()))
    _canvas.need(frame, x, metric, line, repeat)
    frame = frame[frame[metric].notna()]
    if frame.empty:
        raise ValueError(f"{metric} is undefined in every row")
    ax = _canvas.canvas(ax)
    handles = {}
    for name, rows, style in _canvas.series_of(
        frame[[line, repeat, metric]].assign(x=frame[x]), line
    ):
        # Rows of one split share a fitted model, so the band is over splits and not over rows.
        by_repeat = rows.groupby(["x", repeat], observed=True)[metric].mean().groupby(level=0)
        mean, std = by_repeat.mean(), by_repeat.std(ddof=0)
        size = 4 if len(mean) <= _MOST_MARKERS else 0
        handles[name] = ax.plot(mean.index, mean.to_numpy(), markersize=size, **style)[0]
        if len(mean) > 1:
            ax.fill_between(
                mean.index, mean - std, mean + std, color=style["color"], alpha=0.18, lw=0
            )
        else:
            ax.vlines(mean.index, mean - std, mean + std, color=style["color"])
    _canvas.series_legend(ax, handles)
    _canvas.caption(ax, f"Mean ± 1 std over {frame[repeat].nunique()} {repeat}s")
    ax.set_ylabel(_canvas.metric_label(metric))
    ax.grid(alpha=0.25)
    return ax


def plot_calibration(cells: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw how often each method's intervals hold the truth, against their stated level.

    Args:
        cells: From `held_out_predictions`. Methods without intervals are left out.
        ax: The axes to draw on, by default those of a new figure.
    """
    _canvas.need(cells, "pit")
    cells = _canvas.hidden_cells(cells)
    cells = cells[cells["pit"].notna()]
    if cells.empty:
        raise ValueError("no method here gives intervals, so there is no calibration to plot")
    ax = _canvas.canvas(ax, width=5.0, height=4.8)
    levels = np.linspace(0, 1, 51)
    ax.plot([0, 1], [0, 1], color=_canvas.GREY, linestyle="--", linewidth=1)
    handles = {}
    for name, rows, style in _canvas.series_of(cells):
        # The truth lies in the central interval of level q where |2·pit − 1| ≤ q.
        needed = np.sort(np.abs(2 * rows["pit"].to_numpy(float) - 1))
        covered = np.searchsorted(needed, levels, side="right") / len(needed)
        handles[name] = ax.plot(levels, covered, markevery=5, markersize=4, **style)[0]
    _canvas.series_legend(ax, handles, "upper left")
    _canvas.caption(
        ax, "Intervals that hold follow the dashed diagonal. A curve below it means too narrow."
    )
    ax.set(xlabel="stated level of the interval", ylabel="share of true values inside")
    ax.set(xlim=(0, 1), ylim=(0, 1), aspect="equal")
    return ax
