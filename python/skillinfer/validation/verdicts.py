"""Spreads and verdicts for an evaluation. The unit is the split: its entities share one fit."""

from __future__ import annotations

from collections.abc import Collection
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skillinfer._present.messages import Option
from skillinfer._present.metric_names import known_name
from skillinfer._present.words import listed
from skillinfer._support.arrays import Floats
from skillinfer._support.errors import OptionError
from skillinfer.evaluation import Gap, compare_scores, spread
from skillinfer.evaluation.verdicts import with_holm
from skillinfer.metrics import HIGHER_IS_BETTER, MAPE, NOMINAL_COVERAGE

__all__ = ["compare", "summarize"]


_ERRORS = ("rmse", "mae", "prior_rmse", "prior_mae", "profile_rmse", "profile_mae", "target_rmse")
_MOST_AUTOCORRELATION = 0.85
_CORRELATIONS = ("r", "r_worst", "r_unasked", "r_asked_mean", "r_unasked_asked_mean")


class _Layout(NamedTuple):
    """Which columns say what is compared, and under which conditions."""

    rival: str
    conditions: list[str]
    higher_is_better: dict[str, bool | None]


def _layout(results: pd.DataFrame) -> _Layout:
    columns = set(getattr(results, "columns", ()))
    if {"split", "method", "frac_observed"} <= columns and "feature" not in columns:
        directions = dict(HIGHER_IS_BETTER)
        layout = _Layout("method", ["frac_observed"], directions)
    elif {"split", "strategy", "step"} <= columns:
        directions = dict.fromkeys(_ERRORS, False)
        for prefix in ("", "target_"):
            directions |= {prefix + name: True for name in _CORRELATIONS}
            directions[prefix + "coverage"] = None
        layout = _Layout(
            "strategy", ["step", "target"] if "target" in columns else ["step"], directions
        )
    else:
        raise ValueError(
            "results must come from held_out_evaluation, selection_curve or target_agreement"
        )
    present = {name: way for name, way in layout.higher_is_better.items() if name in columns}
    return layout._replace(higher_is_better=present)


def check_metric(metric: str, known: Collection[str]) -> str:
    """Its name among `known`: r2 stands for r_squared, as in a study."""
    if (name := known_name(metric, known)) in known:
        return name
    if known_name(metric, [MAPE]) == MAPE and "mse" in known:  # a curve has neither
        raise OptionError(
            f"these results have no {MAPE}: held_out_evaluation adds it with ", Option(MAPE, "True")
        )
    raise OptionError(
        "unknown ", Option("metric", None), f" {metric!r}; choose from {listed(known, 20)}"
    )


def summarize(results: pd.DataFrame) -> pd.DataFrame:
    """Each metric's spread over splits, for each method and fraction (or strategy and step).

    The columns after those and `metric` are mean, std, min, max, n_splits, and text: mean ± std,
    rounded to what the spread supports. A metric that a method lacks has no row.
    """
    layout = _layout(results)
    keys, metrics = [*layout.conditions, layout.rival], list(layout.higher_is_better)
    by_split = results.groupby([*keys, "split"], sort=False, observed=True)[metrics].mean()
    rows = []
    for key, scores in by_split.groupby(level=keys, sort=False, observed=True):
        for metric in metrics:
            if (s := spread(scores[metric])).n:
                rows.append((*key, metric, s.mean, s.std, s.min, s.max, s.n, str(s)))
    columns = [*keys, "metric", "mean", "std", "min", "max", "n_splits", "text"]
    return pd.DataFrame(rows, columns=columns)


def compare(
    results: pd.DataFrame, metric: str = "rmse", *, test_fraction: float | None = None
) -> pd.DataFrame:
    """A verdict for each pair of methods at each fraction (or of strategies at each step).

    Nadeau and Bengio's corrected t-test on the splits' means, with Holm's correction over the
    pairs. Strategies leave different features unasked, so their rmse and mae are compared on the
    whole profile. Coverage is compared by its distance from 90%; on discrete features, whose
    intervals cannot be exact, over-coverage does not count. Ordered blocks are allowed to drift.

    Args:
        results: From `held_out_evaluation`, `selection_curve` or `target_agreement`.
        metric: A column of `results`.
        test_fraction: The share of entities that a split holds out, if `results.attrs` is lost.

    Returns:
        The columns a, b, metric, gap (a − b), ci_lower, ci_upper, p_value, p_holm, the verdict on
        a ("better", "worse" or "no result"), and a sentence that says it.
    """
    layout, attrs = _layout(results), results.attrs
    metric = check_metric(metric, layout.higher_is_better)
    if f"profile_{metric}" in results:
        metric = f"profile_{metric}"
    test_fraction = test_fraction or attrs.get("test_fraction")
    if test_fraction is None:
        raise OptionError(
            "results has lost its attrs: pass ", Option("test_fraction"), " (0.2, or 1 / folds)"
        )
    scores = results.groupby(
        [*layout.conditions, layout.rival, "split"], sort=False, observed=True
    )[metric].mean()
    direction = layout.higher_is_better[metric]
    if direction is None:
        most = NOMINAL_COVERAGE + (1 - NOMINAL_COVERAGE) * attrs.get("discrete_share", 0.0)
        scores = (scores - scores.clip(NOMINAL_COVERAGE, most)).abs()
    masses = attrs.get("mass_methods", []) if metric == "mean_log_likelihood" else []

    rows: list[tuple[Any, ...]] = []
    for key, group in (
        scores.dropna().reset_index().groupby(layout.conditions, sort=False, observed=True)
    ):
        table = group.pivot(index="split", columns=layout.rival, values=metric)
        gaps = []
        for a, b in combinations(group[layout.rival].unique(), 2):
            if (a in masses) != (b in masses):
                doubt = "a probability mass cannot be ranked against a density"
                gaps.append(Gap((a, b), float("nan"), 0, True, 0.95, doubt=doubt))
            else:
                fraction = test_fraction
                if attrs.get("design") == "ordered":
                    fraction = allowing_for_drift((table[a] - table[b]).to_numpy(), fraction)
                gaps.append(
                    compare_scores(
                        table[a],
                        table[b],
                        test_fraction=fraction,
                        higher_is_better=bool(direction),
                        names=(a, b),
                    )
                )
        rows += [
            (
                *key,
                *g.names,
                metric,
                g.gap,
                g.ci_lower,
                g.ci_upper,
                g.p_value,
                g.p_holm,
                g.verdict,
                str(g),
            )
            for g in with_holm(gaps)
        ]
    columns = ["a", "b", "metric", "gap", "ci_lower", "ci_upper", "p_value", "p_holm", "verdict"]
    return pd.DataFrame(rows, columns=[*layout.conditions, *columns, "sentence"])


def allowing_for_drift(gaps: Floats, test_fraction: float) -> float:
    """The test fraction at which the corrected t-test also allows for alike neighbouring blocks.

    With lag-one autocorrelation ρ, the variance of a mean grows by (1 + ρ) / (1 − ρ). The estimate
    of ρ from n gaps is too low by about (1 + 3ρ) / n, which is put back.
    """
    gaps = gaps[np.isfinite(gaps)]
    n = len(gaps)
    if n < 2 or not np.ptp(gaps):
        return test_fraction
    centred = gaps - gaps.mean()
    found = centred[1:] @ centred[:-1] / (centred @ centred)
    rho = np.clip(found + (1 + 3 * max(found, 0)) / n, 0, _MOST_AUTOCORRELATION)
    ratio = (1 / n + test_fraction / (1 - test_fraction)) * (1 + rho) / (1 - rho) - 1 / n
    return float(ratio / (1 + ratio))
