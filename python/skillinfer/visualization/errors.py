"""Predictions against the truth, for quantities and for classes."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from skillinfer._present.plot_text import plain
from skillinfer.visualization import _canvas

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["plot_confusion", "plot_predictions"]


_MOST_VECTOR_POINTS = 2000
_MOST_WRITTEN_CLASSES = 20


def plot_predictions(
    frame: pd.DataFrame,
    *,
    truth: Hashable = "truth",
    prediction: Hashable = "prediction",
    most: int = 20_000,
    ax: Axes | None = None,
) -> Axes:
    """Draw predicted against true values, with the diagonal.

    Args:
        frame: A row for each prediction. Of `held_out_predictions`, only hidden cells are drawn,
            with each method and fraction apart.
        truth: The column of true values.
        prediction: The column of predicted values.
        most: Of more rows, a fixed random sample of this size is drawn.
        ax: The axes to draw on, by default those of a new figure.
    """
    _canvas.need(frame, truth, prediction)
    frame = _canvas.hidden_cells(frame).dropna(subset=[truth, prediction])
    _canvas.need(frame)
    ax = _canvas.canvas(ax, width=5.0, height=4.8)
    if len(frame) > most:
        _canvas.caption(ax, f"A random {most:,} of {len(frame):,} predictions")
        frame = frame.iloc[np.sort(np.random.default_rng(0).permutation(len(frame))[:most])]
    dense = len(frame) > _MOST_VECTOR_POINTS
    look: dict[str, Any] = {
        "markersize": 2 if dense else 5,
        "alpha": 0.3 if dense else 0.7,
        "rasterized": dense,
    }
    handles = {}
    series = _canvas.series_of(frame)
    for position, (name, rows, style) in enumerate(series):
        x, y = rows[truth].to_numpy(float), rows[prediction].to_numpy(float)
        # Dots have no dashes to tell one colour's series apart, so the earlier ones are paler.
        later = sum(each.style["color"] == style["color"] for each in series[position + 1 :])
        dots: dict[str, Any] = style | {"linestyle": "none", "color": _paler(style["color"], later)}
        ax.plot(x, y, markeredgewidth=0, **dots | look)
        handles[name] = ax.plot([], [], **dots)[0]
    low, high = min(*ax.get_xlim(), *ax.get_ylim()), max(*ax.get_xlim(), *ax.get_ylim())
    ax.plot([low, high], [low, high], color=_canvas.GREY, linestyle="--", linewidth=1)
    ax.set(xlim=(low, high), ylim=(low, high), aspect="equal")
    ax.set(xlabel=plain(truth), ylabel=plain(prediction))
    ax.locator_params(nbins=5)
    _canvas.series_legend(ax, handles, "upper left")
    return ax


def _paler(colour: str, steps: int) -> str:
    from matplotlib.colors import to_hex, to_rgb

    red, green, blue = 1 - 0.55**steps * (1 - np.array(to_rgb(colour)))
    return to_hex((red, green, blue)).upper()


def plot_confusion(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw the `table` of a `Confusion`: counts, shaded by their share of the true class."""
    if not isinstance(table, pd.DataFrame):
        raise ValueError("plot_confusion takes the .table of a confusion matrix")
    _canvas.need(table)
    counts = table.to_numpy()
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    side, wrap = min(3.0 + 0.35 * len(table), 10.0), 0
    width, names = side + 1.0, list(map(str, table.index))
    if _canvas.is_for_page(ax) and len(table) <= _MOST_WRITTEN_CLASSES:
        width = side = _canvas.PAGE_WIDTH
        side, wrap = min(side, 2.0 + 0.6 * len(table)), 22
    ax = _canvas.canvas(ax, width=width, height=side)
    image = ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    ax.figure.colorbar(image, ax=ax, shrink=0.8, label="share of the true class")
    columns = list(map(str, table.columns))
    # Names that do not fit side by side stand once, beside the rows, and columns go by number.
    if max(map(len, columns)) * len(columns) > 6 * width and names == columns:
        columns = [str(number) for number in range(1, len(names) + 1)]
        names = [f"{name} ({number})" for name, number in zip(names, columns, strict=True)]
    ax.set_yticks(range(len(names)), [_canvas.tick_label(name, wrap=wrap) for name in names])
    ax.set_xticks(range(len(columns)), [_canvas.tick_label(name) for name in columns])
    ax.tick_params(labelsize=9)
    if len(table) <= _MOST_WRITTEN_CLASSES:
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if shares[row, column] > 0.55 else "black"
            ax.text(column, row, str(count), ha="center", va="center", color=colour, size=9)
    else:
        ax.tick_params(labelsize=min(9.0, 450 / len(table)))
    ax.set(xlabel="predicted class", ylabel="true class")
    return ax
