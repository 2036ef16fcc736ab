"""The effect of each parameter of a grid, pooled over the others."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from skillinfer.evaluation.scoreboard import Scoreboard
from skillinfer.evaluation.verdicts import Gap, holm

__all__: list[str] = []


Settings = Mapping[str, Mapping[str, Any]]

#: The rank correlation of the pooled scores with the values, from which a trend is spoken of.
_STEADY = 0.79


@dataclass(frozen=True)
class Effect:
    parameter: str
    #: Each value's score, as a mean over the same settings of the other parameters.
    scores: dict[str, float]
    #: The clearest gap, which is that of two values or the trend.
    gap: Gap
    #: Of larger against smaller values, if the scores follow their order.
    trend: Gap | None


def short_names(keys: set[str]) -> dict[str, str]:
    """Each parameter without the steps before it, unless two would then be alike."""
    endings = Counter(key.rpartition("__")[2] for key in keys)
    return {key: end if endings[end := key.rpartition("__")[2]] == 1 else key for key in keys}


def value_text(value: object) -> str:
    if isinstance(value, float | np.floating):
        return f"{value:g}"
    return " ".join(str(getattr(value, "__name__", value)).split())


def effects_of(board: Scoreboard, settings: Settings) -> list[Effect]:
    """Verdicts allow for every pair and trend that was looked at, and for the other parameters."""
    keys = sorted({key for setting in settings.values() for key in setting})
    names = short_names(set(keys))
    found = [each for key in keys if (each := _effect(board, settings, key, names[key]))]
    adjusted = holm([each.gap.p_holm or 0.0 for each in found])
    return [_corrected(each, float(p), len(found)) for each, p in zip(found, adjusted, strict=True)]


def _corrected(effect: Effect, p: float, n_parameters: int) -> Effect:
    """A trend says more than a pair does, so it is shown unless only the pair has a verdict."""
    gap, trend = replace(effect.gap, p_holm=p), effect.trend
    if trend is not None and trend is not effect.gap:
        trend = replace(trend, p_holm=min((trend.p_holm or 0.0) * n_parameters, 1.0))
        if trend.verdict != "no result" or gap.verdict == "no result":
            gap = trend
    return replace(effect, gap=gap)


def _effect(board: Scoreboard, settings: Settings, key: str, name: str) -> Effect | None:
    levels = list(_matched(settings, key))
    if len(levels) < 2:
        return None
    sizes = [_size(key, value) for value, _ in levels]
    is_ordered = len(levels) > 2 and not np.isnan(sizes).any() and len(set(sizes)) == len(sizes)
    if is_ordered:
        levels = [levels[at] for at in np.argsort(sizes)]
    texts = [value_text(value) for value, _ in levels]
    texts = [f"{text} #{at + 1}" if text in texts[:at] else text for at, text in enumerate(texts)]
    scores = [float(np.mean([board.mean(model) for model in models])) for _, models in levels]

    def side(weights: Mapping[int, float]) -> dict[str, float]:
        return {m: w / len(levels[at][1]) for at, w in weights.items() for m in levels[at][1]}

    order = np.argsort(scores)[:: -1 if board.runs.data.metric.higher_is_better else 1].tolist()
    pairs = [
        board.contrast(side({a: 1}), side({b: 1}), (f"{name}={texts[a]}", f"{name}={texts[b]}"))
        for a, b in combinations(order, 2)
    ]
    # Bonferroni: the pairs share one half of the 5%, if a trend takes the other.
    tests = [(gap, len(pairs) * (1 + is_ordered)) for gap in pairs]
    ranks, places = pd.Series(scores).rank(), np.arange(len(scores))
    if is_ordered and np.ptp(ranks) and abs(np.corrcoef(ranks, places)[0, 1]) >= _STEADY:
        # The least-squares line through the values' ranks, from the smallest to the largest.
        steps = places - places.mean()
        weights = steps * (len(levels) - 1) / (steps @ steps)
        larger, smaller = (side(dict(enumerate(np.maximum(w, 0)))) for w in (weights, -weights))
        trend = board.contrast(larger, smaller, (f"larger {name}", "smaller"))
        tests.insert(0, (trend, 2))
    gaps = [replace(gap, p_holm=float(np.minimum(gap.p_value * n, 1))) for gap, n in tests]
    shown = min(gaps, key=lambda gap: (gap.verdict == "no result", gap.p_holm, -abs(gap.gap)))
    return Effect(
        name,
        dict(zip(texts, scores, strict=True)),
        shown,
        gaps[0] if len(gaps) > len(pairs) else None,
    )


def _matched(settings: Settings, key: str) -> Iterator[tuple[Any, list[str]]]:
    """Each value, with its models in those settings of the others that were run with every value.

    In a list of grids, one value may else be credited with what only its companions did.
    """
    values: dict[str, Any] = {}
    blocks: dict[str, dict[str, str]] = {}
    for model, setting in settings.items():
        if key in setting:
            values.setdefault(repr(setting[key]), setting[key])
            others = repr(sorted((k, repr(v)) for k, v in setting.items() if k != key))
            blocks.setdefault(others, {}).setdefault(repr(setting[key]), model)
    counts = Counter(frozenset(block) for block in blocks.values())
    widest = max(counts, key=lambda each: (len(each), counts[each]))
    for level, value in values.items():
        if level in widest:
            yield value, [block[level] for block in blocks.values() if widest <= block.keys()]


def _size(key: str, value: object) -> float:
    """A number, or the sum of several, such as a network's units; else NaN."""
    if value is None and key.rpartition("__")[2].startswith("max_"):
        return np.inf  # no limit
    parts: Any = value if isinstance(value, tuple | list) else [value]
    if all(isinstance(part, Real) and not isinstance(part, bool) for part in parts):
        return float(sum(parts))
    return np.nan
