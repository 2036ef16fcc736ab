"""One row for each estimate, with its interval: gaps, slices, a profile, an assessment."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import pandas as pd

from skillinfer._present.words import unknown_label
from skillinfer.visualization import _canvas

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["plot_assessment", "plot_gaps", "plot_profile", "plot_slices"]


_VERDICT_STYLES = {
    "better": {"color": _canvas.GREEN, "marker": "o"},
    "worse": {"color": _canvas.RED, "marker": "s"},
    "no result": {"color": _canvas.GREY, "marker": "o", "markerfacecolor": "white"},
}


class Predicts(Protocol):
    """What the plot needs of a profile."""

    @property
    def observed(self) -> pd.Series[Any]: ...

    def predict(self, *, level: float) -> pd.DataFrame: ...

    def shortfalls(self, required: Any) -> pd.DataFrame: ...


def _rows(ax: Axes | None, labels: Sequence[object], *, lines: int = 1) -> Axes:
    """Axes with one labelled row for each label, from the top down."""
    texts = [_canvas.tick_label(label) for label in labels]
    width = max(6.4, 4.2 + 0.065 * max(map(len, texts)))
    ax = _canvas.canvas(ax, width=width, height=1.5 + (0.16 + 0.08 * lines) * len(labels))
    ax.set_yticks(range(len(labels)), texts)
    ax.set_ylim(len(labels) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0, labelsize="small")
    ax.grid(axis="x", alpha=0.25)
    return ax


def _estimates(ax: Axes, y: Any, table: pd.DataFrame, value: str, **style: Any) -> Any:
    ax.hlines(y, table["ci_lower"], table["ci_upper"], color=style["color"], linewidth=1.5)
    return ax.plot(table[value].to_numpy(), y, linestyle="none", markersize=5, **style)[0]


def _legend_below(ax: Axes, handles: dict[Any, Any]) -> None:
    from matplotlib.transforms import offset_copy

    below = offset_copy(ax.transAxes, ax.figure.figure, y=-34, units="points")
    place = {"loc": "upper right", "bbox_to_anchor": (1, 0), "bbox_transform": below}
    _canvas.legend(ax, list(handles.values()), handles, ncols=3, fontsize="small", **place)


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
    ax = _rows(ax, labels)
    ax.axvline(0, color="black", linewidth=1)
    handles = {}
    for verdict, style in _VERDICT_STYLES.items():
        if len(y := np.flatnonzero(verdicts["verdict"] == verdict)):
            handles[verdict] = _estimates(ax, y, verdicts.iloc[y], "gap", **style)
    if one_subject:
        _canvas.caption(ax, f"{verdicts['a'].iloc[0]} minus each")
    ax.set_xlabel(_canvas.plain(f"gap in {metric}"))
    _legend_below(ax, handles)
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
    ax = _rows(ax, table.index.tolist())
    handles = {}
    for kind, style in styles.items():
        if len(y := np.flatnonzero(table["kind"] == kind)):
            handles[kind] = _estimates(ax, y, table.iloc[y], "estimate", **style)
    if is_gap:
        ax.axvline(0, color="black", linewidth=1)
    if margin:
        handles["margin"] = ax.axvspan(-margin, margin, color=_canvas.GREY, alpha=0.15, linewidth=0)
    if len(table) < len(known):
        _canvas.caption(ax, f"{len(table)} of {len(known)} entities")
    ax.set_xlabel("gap to the baseline" if is_gap else "score")
    _legend_below(ax, handles)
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
    ax = _rows(ax, labels, lines=len(series))
    handles = {}
    for position, (name, rows) in enumerate(series):
        offset = 0.7 * ((position + 0.5) / len(series) - 0.5)
        y, style = (
            shown.index.get_indexer(pd.Index(rows["slice"])) + offset,
            _canvas.style(position),
        )
        small = rows["small"].to_numpy(bool)
        handles[name] = _estimates(ax, y[~small], rows[~small], value, **style)
        _estimates(ax, y[small], rows[small], value, markerfacecolor="white", **style)
    if len(series) > 1:
        _legend_below(ax, handles)
    _canvas.caption(ax, heading + ("; small slices are hollow" if table["small"].any() else ""))
    ax.set_xlabel(_canvas.plain(title))
    if is_gap:
        ax.axvline(0, color="black", linewidth=1)
    elif not own:
        ax.set_xlim(left=-0.02 * ax.get_xlim()[1])
    return ax


def plot_profile(
    profile: Predicts,
    *,
    features: Iterable[Hashable] | None = None,
    reference: Hashable | Mapping[Any, float] | pd.Series[Any] = None,
    level: float = 0.95,
    most: int = 40,
    ax: Axes | None = None,
) -> Axes:
    """A profile's means with their intervals, and the values that were observed.

    It shows `features` in their order, or else `most` features spread evenly from the highest
    mean to the lowest, with the observed ones first in line.

    A `reference` is a known entity's label, or values by feature. It is drawn beside the means,
    for its own features: from the furthest below it to the furthest above, without the middle if
    there are over `most`.
    """
    table = profile.predict(level=level).reset_index(drop=True)
    position = {feature: i for i, feature in enumerate(table["feature"])}
    observed = profile.observed
    gaps = None if reference is None else profile.shortfalls(reference)
    if features is not None:
        features = list(features)
        if unknown := [feature for feature in features if feature not in position]:
            raise unknown_label("feature", unknown[0], position)
        table = table.iloc[[position[feature] for feature in features]]
    elif gaps is not None:
        table = table.iloc[[position[feature] for feature in _extremes(gaps, most)]]
    else:
        table = table.sort_values("mean", ascending=False, kind="stable")
        was_seen = table["feature"].isin(observed.index).to_numpy()
        seen = _evenly(np.flatnonzero(was_seen), max(most // 2, most - int((~was_seen).sum())))
        table = table.iloc[np.sort([*seen, *_evenly(np.flatnonzero(~was_seen), most - len(seen))])]
    _canvas.need(table, "mean", "ci_lower", "ci_upper")
    ax = _rows(ax, table["feature"].tolist())
    inferred = _estimates(ax, np.arange(len(table)), table, "mean", **_canvas.style(0))
    handles = {f"mean and {100 * level:g}% interval": inferred}
    row = {feature: i for i, feature in enumerate(table["feature"])}
    if points := [(value, row[feature]) for feature, value in observed.items() if feature in row]:
        x, y = np.transpose(points)
        handles["observed"] = ax.plot(x, y, "D", color=_canvas.RED, markersize=5)[0]
    if gaps is not None:
        shown = gaps[[feature in row for feature in gaps["feature"]]]
        x, y = shown["required"].to_numpy(), [row[feature] for feature in shown["feature"]]
        ax.hlines(y, x, shown["mean"], color=_canvas.GREY, linewidth=1, linestyle=":", zorder=1)
        is_values = isinstance(reference, (Mapping, pd.Series))
        name = getattr(reference, "name", None) if is_values else reference
        label = "reference" if name is None or name in handles else name
        handles[str(label)] = ax.plot(x, y, "|", color="black", markersize=10, markeredgewidth=2)[0]
    if gaps is not None and features is None:
        if len(table) < len(gaps):
            _canvas.caption(ax, f"The widest gaps: {len(table)} of {len(gaps)} features")
    elif len(table) < len(position):
        _canvas.caption(ax, f"{len(table)} of {len(position)} features")
    ax.set_xlabel("value")
    _legend_below(ax, handles)
    return ax


def _extremes(gaps: pd.DataFrame, most: int) -> list[Hashable]:
    """Half from each end, unless fewer than that lie on one side of the reference."""
    features, below = gaps["feature"].tolist(), int((gaps["gap"] > 0).sum())
    if len(features) <= most:
        return features
    first = min(below, max((most + 1) // 2, most - (len(features) - below)))
    return features[:first] + features[len(features) - (most - first) :]


def _evenly(items: Any, count: int) -> Any:
    return items[np.linspace(0, len(items) - 1, min(count, len(items))).round().astype(int)]
