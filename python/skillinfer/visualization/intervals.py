"""One row for each estimate, with its interval: gaps, slices, an assessment."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from skillinfer.visualization import _canvas
from skillinfer.visualization._rows import draw_estimates, labelled_rows, legend_below

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["plot_assessment", "plot_gaps", "plot_slices"]


_VERDICT_STYLES = {
    "better": {"color": _canvas.GREEN, "marker": "o"},
    "worse": {"color": _canvas.RED, "marker": "s"},
    "no result": {"color": _canvas.GREY, "marker": "o", "markerfacecolor": "white"},
}


def plot_gaps(verdicts: pd.DataFrame, *, metric: str = "score", ax: Axes | None = None) -> Axes:
    """Each gap with its interval against zero, coloured by its verdict.

    `verdicts` has the columns a, b, gap, ci_lower, ci_upper and verdict.
    """
    _canvas.need(verdicts, "a", "b", "gap", "ci_lower", "ci_upper", "verdict")
    one_subject = verdicts["a"].nunique() == 1
    labels = [
        str(b) if one_subject else f"{a} − {b}"
        for a, b in zip(verdicts["a"], verdicts["b"], strict=True)
    ]
    if "frac_observed" in verdicts.columns:
        fractions = verdicts["frac_observed"]
        labels = [f"{text} at {100 * f:g}%" for text, f in zip(labels, fractions, strict=True)]
    if "step" in verdicts.columns:
        labels = [f"{text} at step {s}" for text, s in zip(labels, verdicts["step"], strict=True)]
    ax = labelled_rows(ax, labels)
    ax.axvline(0, color="black", linewidth=1)
    handles = {}
    for verdict, style in _VERDICT_STYLES.items():
        if len(y := np.flatnonzero(verdicts["verdict"] == verdict)):
            handles[verdict] = draw_estimates(ax, y, verdicts.iloc[y], "gap", **style)
    if one_subject:
        _canvas.caption(ax, f"{verdicts['a'].iloc[0]} minus each")
    ax.set_xlabel(_canvas.plain(f"gap in {metric}"))
    legend_below(ax, handles)
    return ax


def plot_assessment(
    results: pd.DataFrame, *, margin: float | None = None, most: int = 40, ax: Axes | None = None
) -> Axes:
    """`Assessment.results()`: each score with its interval, or each gap against the `margin`.

    Of many entities, the `most` with the highest scores or the lowest gaps show.
    """
    _canvas.need(results, "estimate", "ci_lower", "ci_upper", "outside")
    is_gap = "gap" in results.columns
    if is_gap:
        table = results.assign(
            estimate=results["gap"], ci_lower=results["gap_lower"], ci_upper=results["gap_upper"]
        )
        kinds = table["verdict"]
        styles = _VERDICT_STYLES | {"within margin": _canvas.style(0), "open": _canvas.style(4)}
    else:
        table, styles = results, {"like the table": _canvas.style(0), "outside": _canvas.style(4)}
        kinds = results["outside"].map(dict(zip((False, True), styles, strict=True)))
    known = table.assign(kind=kinds).dropna(subset="estimate")
    table = known.sort_values("estimate", ascending=is_gap, kind="stable").iloc[:most]
    _canvas.need(table, "estimate")
    ax = labelled_rows(ax, table.index.tolist())
    handles = {}
    for kind, style in styles.items():
        if len(y := np.flatnonzero(table["kind"] == kind)):
            handles[kind] = draw_estimates(ax, y, table.iloc[y], "estimate", **style)
    if is_gap:
        ax.axvline(0, color="black", linewidth=1)
    if margin:
        handles["margin"] = ax.axvspan(-margin, margin, color=_canvas.GREY, alpha=0.15, linewidth=0)
    if len(table) < len(known):
        _canvas.caption(ax, f"{len(table)} of {len(known)} entities")
    ax.set_xlabel("gap to the baseline" if is_gap else "score")
    legend_below(ax, handles)
    return ax


def plot_slices(slices: pd.DataFrame, *, most: int = 30, ax: Axes | None = None) -> Axes:
    """A table from `slice_errors` or a study's `slices`, with small slices hollow.

    Of many, the `most` worst show. For two models it draws the gaps, or the `most` widest.
    """
    is_gap = {"gap", "verdict"} <= set(slices.columns)
    value = "gap" if is_gap else "error_rate" if "error_rate" in slices.columns else "mae"
    _canvas.need(slices, value, "n", "ci_lower", "ci_upper", "small")
    levels = slices.index.to_frame(index=False)
    apart = [key for key in ("method", "frac_observed") if key in levels.columns]
    if len(apart) < 2 or len(apart) == levels.shape[1]:
        apart = []
    keys = levels.drop(columns=apart)
    table = pd.concat([slices.reset_index(drop=True), levels[apart]], axis=1)
    table["slice"] = [", ".join(map(str, row)) for row in keys.itertuples(index=False)]
    by_slice = table.groupby("slice", sort=False)
    shown = by_slice[value].max().abs()
    # A study's own metric is drawn in place of the usual error, if any slice has a value of it.
    own = [c for c in slices.columns if f"{c}_lower" in slices and slices[c].notna().any()]
    title = "error rate" if value == "error_rate" else "mean absolute error"
    if is_gap:
        a, b = slices.columns.drop(["n", "n_groups"], errors="ignore")[:2]
        title = f"gap, {a} − {b}"
    elif own:
        value = title = own[0]
        table = table.assign(ci_lower=table[f"{value}_lower"], ci_upper=table[f"{value}_upper"])
    heading = f"By {', '.join(map(str, keys.columns))}"
    if len(shown) > most:
        heading += f": the {'widest' if is_gap else 'worst'} {most} of {len(shown)}"
        shown = shown.nlargest(most)
    series = _canvas.series_of(table[table["slice"].isin(shown.index)])
    counts = by_slice["n"].first()
    labels = [
        name if len(series) > 1 else f"{name}  (n = {counts[name]:,})" for name in shown.index
    ]
    ax = labelled_rows(ax, labels, lines=len(series))
    handles = {}
    for position, (name, rows) in enumerate(series):
        offset = 0.7 * ((position + 0.5) / len(series) - 0.5)
        y, style = (
            shown.index.get_indexer(pd.Index(rows["slice"])) + offset,
            _canvas.style(position),
        )
        small = rows["small"].to_numpy(bool)
        handles[name] = draw_estimates(ax, y[~small], rows[~small], value, **style)
        draw_estimates(ax, y[small], rows[small], value, markerfacecolor="white", **style)
    if len(series) > 1:
        legend_below(ax, handles)
    _canvas.caption(ax, heading + ("; small slices are hollow" if table["small"].any() else ""))
    ax.set_xlabel(_canvas.plain(title))
    if is_gap:
        ax.axvline(0, color="black", linewidth=1)
    elif not own:
        ax.set_xlim(left=-0.02 * ax.get_xlim()[1])
    return ax
