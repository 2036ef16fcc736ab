"""Axes with a row for each estimate and its interval."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from skillinfer._support.arrays import evenly
from skillinfer.visualization import _canvas

if TYPE_CHECKING:
    from matplotlib.axes import Axes


USUAL = {"color": _canvas.BLUE, "marker": "o"}
OUTSIDE = {"color": _canvas.ORANGE, "marker": "v"}
BY_NOVELTY = {"like the table": USUAL, "outside the table": OUTSIDE}
_LABEL_WIDTH_ON_A_PAGE = 28


def labelled_rows(
    ax: Axes | None,
    labels: Sequence[object],
    *,
    lines: int = 1,
    longest: int = _canvas.LONGEST_LABEL,
) -> Axes:
    """Axes with one labelled row for each label, from the top down, each `lines` marks high."""
    texts = [_canvas.tick_label(label, most=longest) for label in labels]
    width = max(6.4, 4.2 + 0.07 * max(map(len, texts)))
    if _canvas.is_for_page(ax):
        width = _canvas.PAGE_WIDTH
        texts = [
            _canvas.tick_label(label, wrap=_LABEL_WIDTH_ON_A_PAGE, most=longest) for label in labels
        ]
    row = max(0.16 + 0.08 * lines, 0.2 + 0.15 * max(text.count("\n") for text in texts))
    ax = _canvas.canvas(ax, width=width, height=1.3 + row * len(labels))
    ax.set_yticks(range(len(labels)), texts)
    ax.set_ylim(len(labels) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0, labelsize=9)
    ax.locator_params(axis="x", nbins=5)
    ax.grid(axis="x", alpha=0.25)
    return ax


def draw_estimates(ax: Axes, y: Any, table: pd.DataFrame, value: str, **style: Any) -> Any:
    ax.hlines(y, table["ci_lower"], table["ci_upper"], color=style["color"], linewidth=1.5)
    style["linestyle"] = "none"
    return ax.plot(table[value].to_numpy(), y, markersize=5, **style)[0]


def draw_kinds(
    ax: Axes, table: pd.DataFrame, value: str, kinds: Any, styles: dict[str, Any]
) -> dict[str, Any]:
    """Each row in the style of its kind. The result has a handle for each kind that occurs."""
    places = {kind: np.flatnonzero(kinds == kind) for kind in styles}
    return {
        kind: draw_estimates(ax, y, table.iloc[y], value, **styles[kind])
        for kind, y in places.items()
        if len(y)
    }


def plot_estimates(
    table: pd.DataFrame, *, title: str, noun: str, most: int, level: float | None, ax: Axes
) -> None:
    """Rows of `Predictions.to_frame` under their labels, from the highest mean to the lowest."""
    shown = table.iloc[evenly(np.argsort(-table["mean"].to_numpy(), kind="stable"), most)]
    ax = labelled_rows(ax, shown.index.tolist())
    kinds = np.where(shown["outside"], "outside the table", "like the table")
    handles = draw_kinds(ax, shown, "mean", kinds, BY_NOVELTY)
    cut = f"{len(shown)} of {len(table):,} {noun}, from the highest to the lowest"
    _canvas.caption(ax, ": ".join(filter(None, (title, cut * (len(shown) < len(table))))))
    ax.set_xlabel("estimate" if level is None else f"estimate and {100 * level:g}% interval")
    if shown["outside"].any():
        _canvas.legend_below(ax, handles)
