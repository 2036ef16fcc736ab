"""One row for each estimate, with its interval: gaps, slices, an assessment."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from skillinfer._present.gaps import why_no_result
from skillinfer._present.plot_text import plain
from skillinfer._present.rounding import rounded
from skillinfer._present.words import shortened
from skillinfer.visualization import _canvas
from skillinfer.visualization._rows import (
    BY_NOVELTY,
    OUTSIDE,
    USUAL,
    draw_estimates,
    draw_kinds,
    labelled_rows,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["plot_assessment", "plot_gaps", "plot_slices"]


_VERDICT_STYLES = {
    "better": {"color": _canvas.GREEN, "marker": "o"},
    "worse": {"color": _canvas.RED, "marker": "s"},
    "no result": {"color": _canvas.GREY, "marker": "o", "markerfacecolor": "white"},
}
_DECIDED = {"color": _canvas.NEUTRAL, "marker": "o"}
#: A slice with fewer rows or groups is too noisy to set the axis.
_FEWEST_FOR_THE_AXIS = 10
_RELATIONS = {"better": "better than", "worse": "worse than", "no result": "no result against"}


def plot_gaps(verdicts: pd.DataFrame, *, metric: str = "score", ax: Axes | None = None) -> Axes:
    """Draw each gap with its interval against zero, labelled with its verdict.

    Where an interval misses zero and there is still no result, the reason stands under it.

    Args:
        verdicts: From `validation.compare`, or a study's or an audit's `verdicts`. It needs the
            columns a, b, gap, ci_lower, ci_upper and verdict.
        metric: What the axis calls the score.
        ax: The axes to draw on, by default those of a new figure.
    """
    _canvas.need(verdicts, "a", "b", "gap", "ci_lower", "ci_upper", "verdict")
    one_subject, rows = verdicts["a"].nunique() == 1, verdicts.to_dict("records")
    has_fractions = len({row.get("frac_observed") for row in rows}) > 1
    labels = []
    for row in rows:
        subject = "" if one_subject else f"{shortened(str(row['a']))}: "
        other = shortened(str(row["b"]))
        label = f"{subject}{_RELATIONS[row['verdict']]} {other}"
        label += f" at {100 * row['frac_observed']:g}%" if has_fractions else ""
        labels.append(label + (f" at step {row['step']}" if "step" in row else ""))
    reasons = [why_no_result(row) for row in rows]
    # The names are already cut, and cutting the whole label would lose its verdict.
    ax = labelled_rows(ax, labels, lines=4 if any(reasons) else 1, longest=max(map(len, labels)))
    ax.axvline(0, color="black", linewidth=1)
    # The label gives the verdict. A colour would be taken for a method's, or for the rival's win.
    styles = _VERDICT_STYLES | dict.fromkeys(("better", "worse"), _DECIDED)
    draw_kinds(ax, verdicts, "gap", verdicts["verdict"], styles)
    _write_reasons(ax, reasons)
    if one_subject:
        _canvas.caption(ax, f"How {rows[0]['a']} compares")
    whose = "its score minus the other's" if one_subject else "the first minus the second"
    ax.set_xlabel(f"gap in {_canvas.metric_label(metric)}:\n{whose}")
    return ax


def _write_reasons(ax: Axes, reasons: list[str]) -> None:
    """Each stands under its row's interval."""
    for y, reason in enumerate(reasons):
        if reason:
            ax.annotate(
                reason,
                (0.01, y),
                xycoords=ax.get_yaxis_transform(),
                xytext=(0, -5),
                textcoords="offset points",
                va="top",
                fontsize=9,
                color="#4d555e",
                bbox={"facecolor": "white", "linewidth": 0, "pad": 0.5},
            )


def plot_assessment(
    results: pd.DataFrame, *, margin: float | None = None, most: int = 40, ax: Axes | None = None
) -> Axes:
    """Draw each entity's score with its interval, or its gap to the baseline.

    Args:
        results: From `Assessment.results`.
        margin: A band of this half-width is shaded around a gap of zero.
        most: Of more entities, so many with the highest scores or the lowest gaps are drawn.
        ax: The axes to draw on, by default those of a new figure.
    """
    _canvas.need(results, "estimate", "ci_lower", "ci_upper", "outside")
    is_gap = "gap" in results.columns
    if is_gap:
        table = results.assign(
            estimate=results["gap"], ci_lower=results["gap_lower"], ci_upper=results["gap_upper"]
        )
        kinds = table["verdict"]
        styles = _VERDICT_STYLES | {"within margin": USUAL, "open": OUTSIDE}
    else:
        table, styles = results, BY_NOVELTY
        kinds = results["outside"].map(dict(zip((False, True), styles, strict=True)))
    known = table.assign(kind=kinds).dropna(subset="estimate")
    table = known.sort_values("estimate", ascending=is_gap, kind="stable").iloc[:most]
    _canvas.need(table, "estimate")
    reasons = [why_no_result(row) for row in table.to_dict("records")] if is_gap else []
    ax = labelled_rows(ax, table.index.tolist(), lines=4 if any(reasons) else 1)
    handles = draw_kinds(ax, table, "estimate", table["kind"], styles)
    _write_reasons(ax, reasons)
    if is_gap:
        ax.axvline(0, color="black", linewidth=1)
    if margin:
        handles["margin"] = ax.axvspan(-margin, margin, color=_canvas.GREY, alpha=0.15, linewidth=0)
    if len(table) < len(known):
        _canvas.caption(ax, f"{len(table)} of {len(known)} entities")
    ax.set_xlabel("gap to the baseline" if is_gap else "score")
    _canvas.legend_below(ax, handles)
    return ax


def plot_slices(slices: pd.DataFrame, *, most: int = 30, ax: Axes | None = None) -> Axes:
    """Draw the error in each slice with its interval, or the gap between two models.

    Small slices are hollow, and their intervals may run off the axis. If a slice of under ten rows
    lies far from the others, an arrow at the axis's end gives its value.

    Args:
        slices: From `slice_errors`, or a study's or an audit's `slices`.
        most: Of more slices, so many with the largest errors or the widest gaps are drawn.
        ax: The axes to draw on, by default those of a new figure.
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
    table["units"] = table["n_groups" if "n_groups" in table else "n"]
    by_slice = table.groupby("slice", sort=False)
    shown = by_slice[value].max().abs()
    # A study's own metric is drawn in place of the usual error, if any slice has a value of it.
    own = [c for c in slices.columns if f"{c}_lower" in slices and slices[c].notna().any()]
    title = "error rate" if value == "error_rate" else "average error (mae)"
    if is_gap:
        a, b = slices.columns.drop(["n", "n_groups"], errors="ignore")[:2]
        title = f"gap, {a} − {b}"
    elif own:
        value = title = own[0]
        table = table.assign(ci_lower=table[f"{value}_lower"], ci_upper=table[f"{value}_upper"])
    heading = f"By {', '.join(map(str, keys.columns))}"
    if len(shown) > most:
        heading += f": the {'widest' if is_gap else 'worst'} {most} of {len(shown)}"
        # Slices of a few rows are the worst by chance, so they only fill the places that are left.
        is_tiny = by_slice["units"].max() < _FEWEST_FOR_THE_AXIS
        heading += ", tiny ones last" if is_tiny.any() and not is_tiny.all() else ""
        shown = pd.concat([shown[part].nlargest(most) for part in (~is_tiny, is_tiny)]).head(most)
    table = table[table["slice"].isin(shown.index)]
    series = _canvas.series_of(table)
    counts = by_slice["n"].first()
    labels = [
        name if len(series) > 1 else f"{name}  (n = {counts[name]:,})" for name in shown.index
    ]
    ax = labelled_rows(ax, labels, lines=len(series))
    left, right = _limits(table, value, from_zero=is_gap or not own)
    handles = {}
    for position, (name, rows, style) in enumerate(series):
        offset = 0.7 * ((position + 0.5) / len(series) - 0.5)
        y = shown.index.get_indexer(pd.Index(rows["slice"])) + offset
        small = rows["small"].to_numpy(bool)
        handles[name] = draw_estimates(ax, y[~small], rows[~small], value, **style)
        draw_estimates(ax, y[small], rows[small], value, markerfacecolor="white", **style)
        for at, found in zip(y, rows[value], strict=True):
            if found < left or found > right:
                _mark_beyond(ax, found, left if found < left else right, at, style["color"])
    if len(series) > 1:
        _canvas.legend_below(ax, handles)
    _canvas.caption(ax, heading + ("; small slices are hollow" if table["small"].any() else ""))
    ax.set_xlabel(plain(title))
    if is_gap:
        ax.axvline(0, color="black", linewidth=1)
    ax.set_xlim(left, right)
    return ax


def _limits(table: pd.DataFrame, value: str, *, from_zero: bool) -> tuple[float, float]:
    """They hold the large slices' intervals, and every value but a tiny slice's far-off one."""
    is_counted = table["units"] >= _FEWEST_FOR_THE_AXIS
    counted = table[is_counted] if is_counted.any() else table
    large = table.loc[~table["small"].astype(bool), [value, "ci_lower", "ci_upper"]]
    points = np.append(large.to_numpy(float), counted[value].to_numpy(float))
    points = np.append(points[np.isfinite(points)], [0.0] * from_zero)
    low, high = (points.min(), points.max()) if len(points) else (0.0, 1.0)
    near = table[value][table[value].between(low - (high - low) / 2, high + (high - low) / 2)]
    low, high = min([low, *near]), max([high, *near])
    # Where every slice is small, the margin is what shows the ends of their intervals.
    margin = (0.06 if len(large) else 0.4) * (high - low or abs(high) or 1.0)
    return low - (margin if low else 0.02 * (high + margin)), high + margin


def _mark_beyond(ax: Axes, value: float, edge: float, y: float, colour: str) -> None:
    """An arrow at the axis's end, with the value that lies beyond it."""
    text = rounded(value, abs(value) / 10)
    ax.text(
        edge,
        y,
        f"{text} →" if value > edge else f"← {text}",
        ha="right" if value > edge else "left",
        va="center",
        fontsize=9,
        color=colour,
        bbox={"facecolor": "white", "linewidth": 0, "pad": 1},
    )
