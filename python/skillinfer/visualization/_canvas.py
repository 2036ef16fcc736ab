"""Figures, colours and labels that all plots share."""

from __future__ import annotations

import textwrap
from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from skillinfer._present.extras import require
from skillinfer._present.words import unknown_label

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
BLUE, RED, GREEN = COLOURS[:3]
GREY = "#767676"
OWN_FIGURE = "skillinfer"
_LONGEST_LABEL = 72


def canvas(ax: Axes | None, *, width: float = 6.4, height: float = 4.0) -> Axes:
    """The axes to draw on. A user's own figure keeps its size and style."""
    if ax is None:
        ax = require("matplotlib.pyplot", "plot").subplots(layout="constrained")[1]
    elif ax.figure.get_label() != OWN_FIGURE:
        return ax
    ax.figure.figure.set_size_inches(width, height)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def plain(label: object) -> str:
    """A user's label as text that matplotlib will not read as a formula."""
    return str(label).replace("$", r"\$")


def tick_label(label: object) -> str:
    """A label that is plain, and short enough to leave room for the plot."""
    text = str(label)
    if len(text) > _LONGEST_LABEL:
        text = f"{text[: _LONGEST_LABEL // 2]}…{text[1 - _LONGEST_LABEL // 2 :]}"
    return plain(text)


def caption(ax: Axes, text: str) -> None:
    """A line above the plot."""
    ax.set_title(plain(textwrap.fill(text, 56)), loc="left", fontsize="medium")


def style(position: int) -> dict[str, Any]:
    """The colour and marker of one of several series."""
    return {"color": COLOURS[position % len(COLOURS)], "marker": "osD^v"[position % 5]}


def legend(ax: Axes, handles: Sequence[Any], labels: Iterable[object], **options: Any) -> None:
    """A legend that also shows labels that begin with an underscore."""
    labels = list(labels)
    box = ax.legend(handles, ["-"] * len(labels), **{"frameon": False, **options})
    for text, label in zip(box.get_texts(), labels, strict=True):
        text.set_text(tick_label(label))


def need(frame: pd.DataFrame, *columns: Hashable) -> None:
    """Refuse a frame that lacks a column or has no rows."""
    for name in columns:
        if name not in frame.columns:
            raise unknown_label("column", name, frame.columns)
    if frame.empty:
        raise ValueError("there are no rows to plot")


def hidden_cells(frame: pd.DataFrame) -> pd.DataFrame:
    """Of held-out cells, those that the method was not shown."""
    is_cells = {"observed", "method", "frac_observed"} <= set(frame.columns)
    return frame[frame["observed"].isna()] if is_cells else frame


def series_of(frame: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """The rows of each method and fraction, which are never pooled, under a name."""
    keys = [key for key in ("method", "frac_observed") if key in frame.columns]
    if "frac_observed" in keys and frame["frac_observed"].nunique() == 1:
        keys.remove("frac_observed")
    if not keys:
        return [("", frame)]
    return [
        (", ".join(_part(key, rows[key].iloc[0]) for key in keys), rows)
        for _, rows in frame.groupby(keys, observed=True)
    ]


def _part(key: str, value: Any) -> str:
    return f"{100 * value:g}% observed" if key == "frac_observed" else str(value)
