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
    """Give each metric's mean and spread over the splits of an evaluation.

    A split's entities are averaged first, so the spread is that between splits.

    Args:
        results: A frame from `held_out_evaluation`, `selection_curve` or `target_agreement`.

    Returns:
        A frame with a row for each `frac_observed`, `method` and `metric`; for a curve, each
        `step`, `target` (if it has that column), `strategy` and `metric`. The other columns are
        `mean`, `std`, `min`, `max`, `n_splits` and `text`, which is mean ± std, rounded to what the
        spread supports. A metric that a method lacks has no row.

    Examples:
        >>> from skillinfer import datasets, validation
        >>> summary = summarize(validation.held_out_evaluation(datasets.onet()))
        >>> print(summary.query("metric == 'rmse'")[["method", "text"]].to_string(index=False))
        method            text
        kalman 0.0937 ± 0.0013
           knn 0.0987 ± 0.0015
         prior 0.1836 ± 0.0023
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
    """Say for each pair of methods, or of strategies, whether their gap is larger than the noise.

    The test is Nadeau and Bengio's corrected t-test on the splits' means, with Holm's correction
    over the pairs at one fraction or step. With `order_by`, it also allows for neighbouring blocks
    being alike.

    Strategies leave different features unasked, so their `rmse` and `mae` are compared on the whole
    profile. Coverage is compared by its distance from 90%. Intervals on discrete features cannot be
    exact, so covering too much is forgiven there.

    Args:
        results: A frame from `held_out_evaluation`, `selection_curve` or `target_agreement`.
        metric: The column of `results` to compare.
        test_fraction: The share of the entities that a split holds out. It is needed only if
            `results.attrs` is lost, as it is in a CSV file.

    Returns:
        A frame with a row for each `frac_observed` (or `step` and `target`) and each pair `a`, `b`.
        The other columns are `metric`, `gap` (a − b) with its 95% interval `ci_lower` and
        `ci_upper`, `p_value`, `p_holm` (after Holm's correction), the `verdict` on a ("better",
        "worse" or "no result"), and a `sentence` that says it.

    Examples:
        >>> from skillinfer import datasets, validation
        >>> verdicts = compare(validation.held_out_evaluation(datasets.onet()))
        >>> print(verdicts[["a", "b", "gap", "verdict"]].round(3).to_string(index=False))
             a     b    gap verdict
        kalman   knn -0.005  better
        kalman prior -0.090  better
           knn prior -0.085  better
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
