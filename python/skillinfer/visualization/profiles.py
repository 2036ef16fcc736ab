"""A profile's features with their intervals, perhaps beside a reference."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import pandas as pd

from skillinfer._present.rounding import rounded
from skillinfer._present.words import unknown_label
from skillinfer._support.arrays import evenly
from skillinfer.visualization import _canvas
from skillinfer.visualization._rows import (
    USUAL,
    draw_estimates,
    labelled_rows,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["plot_profile"]


_UNLIKE_SIZES = 5


class Predicts(Protocol):
    """What the plot needs of a profile."""

    @property
    def observed(self) -> pd.Series[Any]: ...

    def predict(self, *, level: float) -> pd.DataFrame: ...

    def shortfalls(self, required: Any) -> pd.DataFrame: ...


def plot_profile(
    profile: Predicts,
    *,
    features: Iterable[Hashable] | None = None,
    reference: Hashable | Mapping[Any, float] | pd.Series[Any] = None,
    level: float = 0.95,
    most: int = 40,
    ax: Axes | None = None,
) -> Axes:
    """Draw a profile's means with their intervals, and the values that were observed.

    Args:
        profile: A `Profile`.
        features: The features to draw, in this order. By default `most` are spread evenly from the
            highest mean to the lowest, with the observed ones first in line.
        reference: A known entity's label, or values by feature, to draw beside the means. Its
            features run from the furthest below it to the furthest above, without the middle if
            there are over `most`. Features of unlike size then each get a scale of their own.
        level: The level of the intervals.
        most: How many features are drawn, unless they are named.
        ax: The axes to draw on, by default those of a new figure.
    """
    table = profile.predict(level=level).reset_index(drop=True)
    position = {feature: i for i, feature in enumerate(table["feature"])}
    observed = profile.observed
    gaps = None if reference is None else profile.shortfalls(reference)
    if features is not None:
        features = list(features if gaps is None else dict.fromkeys(features))
        if unknown := [feature for feature in features if feature not in position]:
            raise unknown_label("feature", unknown[0], position)
        table = table.iloc[[position[feature] for feature in features]]
    elif gaps is not None:
        table = table.iloc[[position[feature] for feature in _extremes(gaps, most)]]
    else:
        table = table.sort_values("mean", ascending=False, kind="stable")
        was_seen = table["feature"].isin(observed.index).to_numpy()
        seen = evenly(np.flatnonzero(was_seen), max(most // 2, most - int((~was_seen).sum())))
        table = table.iloc[np.sort([*seen, *evenly(np.flatnonzero(~was_seen), most - len(seen))])]
    _canvas.need(table, "mean", "ci_lower", "ci_upper")
    ax = labelled_rows(ax, table["feature"].tolist())
    ax.set_xlabel("value")
    if gaps is not None:
        table, observed, gaps = _on_one_axis(ax, table, observed, gaps)
    inferred = draw_estimates(ax, np.arange(len(table)), table, "mean", **USUAL)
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
    _canvas.legend_below(ax, handles)
    return ax


def _on_one_axis(
    ax: Axes, table: pd.DataFrame, observed: pd.Series[Any], gaps: pd.DataFrame
) -> tuple[pd.DataFrame, pd.Series[Any], pd.DataFrame]:
    """If one feature would squeeze the rest, each runs from 0 to 1, with its ends at the right."""
    numbers, required = ["mean", "ci_lower", "ci_upper"], gaps.set_index("feature")["required"]
    points = table[numbers].assign(
        observed=observed.reindex(table["feature"]).to_numpy(),
        required=required.reindex(table["feature"]).to_numpy(),
    )
    low, high = (
        pd.Series(x.to_numpy(), table["feature"]) for x in (points.min(axis=1), points.max(axis=1))
    )
    sizes = np.maximum(low.abs().to_numpy(), high.abs().to_numpy())
    if (
        not np.nanmax(sizes) > _UNLIKE_SIZES * np.nanquantile(sizes, 0.25, method="lower")
        or np.nanmax(sizes) <= 1
    ):
        return table, observed, gaps
    span = (high - low).replace(0, 1.0)

    def placed(values: pd.Series[Any], features: Any) -> Any:
        return (values.to_numpy() - low.reindex(features).to_numpy()) / span.reindex(
            features
        ).to_numpy()

    ends = [f"{rounded(a, b - a)} to {rounded(b, b - a)}" for a, b in zip(low, high, strict=True)]
    right = ax.secondary_yaxis("right")
    right.set_yticks(range(len(ends)), ends)
    right.tick_params(length=0, labelsize=9)
    ax.set_xticks([])
    ax.set_xlabel("each feature on its own scale")
    return (
        table.assign(**{name: placed(table[name], table["feature"]) for name in numbers}),
        pd.Series(placed(observed, observed.index), observed.index),
        gaps.assign(**{name: placed(gaps[name], gaps["feature"]) for name in ("required", "mean")}),
    )


def _extremes(gaps: pd.DataFrame, most: int) -> list[Hashable]:
    """Half from each end, unless fewer than that lie on one side of the reference."""
    features, below = gaps["feature"].tolist(), int((gaps["gap"] > 0).sum())
    if len(features) <= most:
        return features
    first = min(below, max((most + 1) // 2, most - (len(features) - below)))
    return features[:first] + features[len(features) - (most - first) :]
