"""Axes with a row for each estimate and its interval."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from skillinfer.visualization import _canvas

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def labelled_rows(ax: Axes | None, labels: Sequence[object], *, lines: int = 1) -> Axes:
    """Axes with one labelled row for each label, from the top down."""
    texts = [_canvas.tick_label(label) for label in labels]
    width = max(6.4, 4.2 + 0.065 * max(map(len, texts)))
    ax = _canvas.canvas(ax, width=width, height=1.5 + (0.16 + 0.08 * lines) * len(labels))
    ax.set_yticks(range(len(labels)), texts)
    ax.set_ylim(len(labels) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0, labelsize="small")
    ax.grid(axis="x", alpha=0.25)
    return ax


def draw_estimates(ax: Axes, y: Any, table: pd.DataFrame, value: str, **style: Any) -> Any:
    ax.hlines(y, table["ci_lower"], table["ci_upper"], color=style["color"], linewidth=1.5)
    return ax.plot(table[value].to_numpy(), y, linestyle="none", markersize=5, **style)[0]


def legend_below(ax: Axes, handles: dict[Any, Any]) -> None:
    from matplotlib.transforms import offset_copy

    below = offset_copy(ax.transAxes, ax.figure.figure, y=-34, units="points")
    place = {"loc": "upper right", "bbox_to_anchor": (1, 0), "bbox_transform": below}
    _canvas.legend(ax, list(handles.values()), handles, ncols=3, fontsize="small", **place)
