"""Predictions against the truth, for quantities and for classes."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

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
    """Predicted against true values, with the diagonal.

    Of held-out cells only the hidden ones show, with a colour for each method and fraction.
    Beyond `most` rows, it draws a fixed random sample and says so.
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
        "markersize": 2 if dense else 4,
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
    ax.set(xlabel=_canvas.plain(truth), ylabel=_canvas.plain(prediction))
    if any(handles):
        _canvas.legend(ax, list(handles.values()), handles, loc="upper left", fontsize=9)
    return ax


def _paler(colour: str, steps: int) -> str:
    from matplotlib.colors import to_hex, to_rgb

    red, green, blue = 1 - 0.55**steps * (1 - np.array(to_rgb(colour)))
    return to_hex((red, green, blue))


def plot_confusion(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """The `.table` of a confusion matrix. Shading is the share of each true class."""
    if not isinstance(table, pd.DataFrame):
        raise ValueError("plot_confusion takes the .table of a confusion matrix")
    _canvas.need(table)
    counts = table.to_numpy()
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    side = min(3.0 + 0.35 * len(table), 10.0)
    ax = _canvas.canvas(ax, width=side + 1.0, height=side)
    image = ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    ax.figure.colorbar(image, ax=ax, shrink=0.8, label="share of the true class")
    ax.set_yticks(range(len(table)), [_canvas.tick_label(label) for label in table.index])
    labels = [_canvas.tick_label(label) for label in table.columns]
    ax.set_xticks(range(len(labels)), labels)
    if sum(map(len, labels)) > 6 * side:
        ax.set_xticks(range(len(labels)), labels, rotation=45, ha="right", rotation_mode="anchor")
    if len(table) <= _MOST_WRITTEN_CLASSES:
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if shares[row, column] > 0.55 else "black"
            ax.text(column, row, str(count), ha="center", va="center", color=colour)
    else:
        ax.tick_params(labelsize=min(9.0, 450 / len(table)))
    ax.set(xlabel="predicted class", ylabel="true class")
    return ax
