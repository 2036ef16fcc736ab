"""Figures, colours and labels that all plots share."""

from __future__ import annotations

import textwrap
import zlib
from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from skillinfer._present.extras import require
from skillinfer._present.plot_text import full_legend, plain
from skillinfer._present.words import unknown_label

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, and then Paul Tol's, which stay apart for colour-blind readers.
BLUE, RED, GREEN, PINK, ORANGE, SKY = (
    "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9",
)  # fmt: skip
GREY = "#767676"
#: For what has no name, and so must not be in any method's colour.
NEUTRAL = "#33475B"
#: Methods and strategies are never in one plot, so they may share colours.
_COLOUR_OF = {
    **dict.fromkeys(["adaptive", "chosen", "variance_reduction"], BLUE),
    **dict.fromkeys(["kalman", "uncertainty"], RED),
    **dict.fromkeys(["prior", "baseline", "random"], GREY),
    "knn": GREEN,
    "informed": PINK,
    "diagonal": ORANGE,
    "gmm-kalman": SKY,
    "block-diagonal": "#663300",
    "pmf": "#000000",
    "": NEUTRAL,
}
_OTHER_COLOURS = (
    "#332288", "#44AA99", "#117733", "#999933", "#CC6677", "#882255",
    "#AA4499", "#6699CC", "#997700", "#EE8866", "#225555",
)  # fmt: skip
_MARKERS, _DASHES = "osD^vP", ("-", "--", ":", "-.")
OWN_FIGURE = "skillinfer"
#: In inches. A wider figure's text cannot be read once a phone has shrunk it.
PAGE_WIDTH = 5.4
LONGEST_LABEL = 72
_LEGEND_WIDTH, _LONGEST_INSIDE, _MOST_INSIDE = 40, 26, 6
_METRICS_IN_WORDS = {
    "rmse": "error (rmse)",
    "profile_rmse": "error on all features (rmse)",
    "target_rmse": "error on the targets (rmse)",
}


class Series(NamedTuple):
    """The rows that one line or one set of dots is drawn from."""

    name: str
    rows: pd.DataFrame
    style: dict[str, Any]


def is_for_page(ax: Axes | None) -> bool:
    return ax is not None and ax.figure.get_label() == OWN_FIGURE


def canvas(ax: Axes | None, *, width: float = PAGE_WIDTH, height: float = 3.8) -> Axes:
    """The axes to draw on. A user's own figure keeps its size and style."""
    if ax is None:
        ax = require("matplotlib.pyplot", "plot").subplots(layout="constrained")[1]
    elif not is_for_page(ax):
        return ax
    ax.figure.figure.set_size_inches(width, height)
    ax.set_gid(OWN_FIGURE)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def tick_label(label: object, *, wrap: int = 0, most: int = LONGEST_LABEL) -> str:
    """A label that is plain, and short enough to leave room for the plot."""
    text = str(label)
    if len(text) > most:
        text = f"{text[: most // 2]}…{text[1 - most // 2 :]}"
    return plain(textwrap.fill(text, wrap) if wrap else text)


def caption(ax: Axes, text: str) -> None:
    """A line above the plot. On a page it starts at the figure's edge, for want of room."""
    text = textwrap.fill(text, 60 if is_for_page(ax) else 44)
    title = ax.set_title(plain(text), loc="left", fontsize="medium")
    if is_for_page(ax):
        from matplotlib.transforms import blended_transform_factory

        edge = blended_transform_factory(ax.figure.transSubfigure, title.get_transform())
        title.set(transform=edge, x=0.01)


def _style(name: str, earlier: Sequence[Series]) -> dict[str, Any]:
    """The colour depends on the name alone, so no other series, order or plot can change it."""
    code = zlib.crc32(name.encode(errors="replace"))
    colour = _COLOUR_OF.get(name, _OTHER_COLOURS[code % len(_OTHER_COLOURS)])
    alike = [each.style["marker"] for each in earlier if each.style["color"] == colour]
    marker = _MARKERS.index(alike[-1]) + 1 if alike else code
    return {
        "color": colour,
        "marker": _MARKERS[marker % len(_MARKERS)],
        "linestyle": _DASHES[len(alike) % len(_DASHES)],
    }


def legend(ax: Axes, handles: Sequence[Any], labels: Iterable[object], **options: Any) -> None:
    texts = [tick_label(label, wrap=_LEGEND_WIDTH) for label in labels]
    full_legend(ax, handles, texts, **{"frameon": False, "fontsize": 9, **options})


def legend_below(ax: Axes, handles: dict[Any, Any]) -> None:
    """Under the axis's label. A figure that the package sized grows to make room for it."""
    from matplotlib.transforms import offset_copy

    figure = ax.figure.figure
    below = offset_copy(ax.transAxes, figure, y=-34, units="points")
    columns = max(1, min(3, 64 // (6 + max(len(str(name)) for name in handles))))
    place = {"loc": "upper right", "bbox_to_anchor": (1, 0), "bbox_transform": below}
    legend(ax, list(handles.values()), handles, ncols=columns, **place)
    if ax.get_gid() == OWN_FIGURE:
        lines = sum(1 + tick_label(name, wrap=_LEGEND_WIDTH).count("\n") for name in handles)
        figure.set_figheight(figure.get_figheight() + 0.1 + 0.19 * -(-lines // columns))


def series_legend(ax: Axes, handles: dict[str, Any], loc: str = "best") -> None:
    """Inside the plot, unless the names are so long or so many that they would hide the data."""
    if len(handles) > _MOST_INSIDE or max(map(len, handles)) > _LONGEST_INSIDE:
        legend_below(ax, handles)
    elif any(handles):
        legend(ax, list(handles.values()), handles, loc=loc)


def metric_label(metric: str) -> str:
    return plain(_METRICS_IN_WORDS.get(metric, metric))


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


def series_of(frame: pd.DataFrame, key: str = "method", *, sort: bool = True) -> list[Series]:
    """The rows of each method and fraction, which are never pooled.

    Series of one colour, such as one method's fractions, differ in their markers and dashes.
    """
    keys = [key] if key in frame.columns else []
    if "frac_observed" in frame.columns and frame["frac_observed"].nunique() > 1:
        keys.append("frac_observed")
    parts = [rows for _, rows in frame.groupby(keys, observed=True, sort=sort)] if keys else [frame]
    found: list[Series] = []
    for rows in parts:
        style = _style(str(rows[key].iloc[0]) if key in keys else "", found)
        found.append(Series(", ".join(_part(k, rows[k].iloc[0]) for k in keys), rows, style))
    return found


def _part(key: str, value: Any) -> str:
    return f"{100 * value:g}% observed" if key == "frac_observed" else str(value)
