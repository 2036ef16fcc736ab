"""Whether a gap between two models is larger than the noise of resampling."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from skillinfer._present.blocks import Block, Displayed
from skillinfer._present.gaps import why_no_result
from skillinfer._present.rounding import with_interval
from skillinfer._present.words import listed
from skillinfer._support.arrays import Floats
from skillinfer._support.checks import check_share
from skillinfer.evaluation._student import critical_t, two_sided_p
from skillinfer.evaluation.noise import as_scores, spread

__all__ = ["Gap", "compare_scores", "holm"]


Verdict = Literal["better", "worse", "no result"]

# Coarse scores, such as accuracies, give the very same gap on fewer folds than this by chance.
FEWEST_EQUAL_GAPS = 5


@dataclass(frozen=True, repr=False)
class Gap(Displayed):
    """The gap a − b between two models, and the verdict on a. It prints as one sentence.

    Attributes:
        names: The names of a and b.
        gap: The mean score of a minus that of b.
        n: How many pairs of scores, rows or groups it rests on.
        higher_is_better: Which way the score counts.
        level: The level of the interval, and of the verdict.
        ci_lower: The lower end of the gap's own interval, which Holm's correction does not widen.
        ci_upper: The upper end of that interval.
        p_value: The two-sided p-value of this comparison alone.
        statistic: The t statistic.
        p_holm: The p-value after Holm's correction, where this is one of several comparisons.
        doubt: Why there is no result, whatever the p-value; otherwise empty.
    """

    names: tuple[str, str]
    gap: float
    n: int
    higher_is_better: bool
    level: float
    ci_lower: float = math.nan
    ci_upper: float = math.nan
    p_value: float = math.nan
    statistic: float = math.nan
    p_holm: float | None = None
    doubt: str = ""

    @property
    def verdict(self) -> Verdict:
        """Whether a is "better" or "worse" than b, or there is "no result"."""
        p = self.p_value if self.p_holm is None else self.p_holm
        if self.doubt or not p < 1 - self.level:
            return "no result"
        return "better" if (self.gap > 0) == self.higher_is_better else "worse"

    def blocks(self) -> list[Block]:
        """What is printed: the verdict, the gap and its p-value."""
        a, b = self.names
        if self.verdict == "no result":
            claim = f"No result: {a} cannot be told from {b}"
        else:
            claim = f"{a} is {self.verdict} than {b}"
        facts = []
        if not math.isnan(self.gap):
            gap = with_interval(self.gap, self.ci_lower, self.ci_upper, self.level)
            facts.append(f"the gap is {gap}")
        p = self.p_value if self.p_holm is None else self.p_holm
        if not math.isnan(p):
            corrected = "" if p == self.p_value else " after Holm's correction"
            facts.append(("p < 0.001" if p < 0.001 else f"p = {p:.3f}") + corrected)
        if why := why_no_result(vars(self) | {"verdict": self.verdict}):
            facts.append(f"but {why}" if facts else why)
        return [f"{claim}; {', '.join(facts)}."]


def compare_scores(
    a: ArrayLike,
    b: ArrayLike,
    *,
    test_fraction: float,
    higher_is_better: bool = False,
    names: tuple[str, str] = ("a", "b"),
    level: float = 0.95,
) -> Gap:
    """Compare two models' scores on the same folds or splits.

    Training sets overlap, so the variance of the mean of n gaps is taken as
    s² · (1/n + n_test/n_train) and not s²/n (Nadeau and Bengio's corrected t-test).

    Args:
        a: One model's score on each split. Pairs with a NaN are left out.
        b: The other's, in the same order. Two Series are paired by label.
        test_fraction: The share of rows that each split tests on: 1/k for k-fold.
        higher_is_better: Which way the score counts.
        names: What the result calls the two.
        level: The level of the interval, and of the verdict.

    Examples:
        >>> compare_scores([11, 14, 9, 12, 13], [10, 12, 9, 11, 12], test_fraction=0.2)
        No result: a cannot be told from b; the gap is 1.0 (95% interval -0.3 to 2.3), p = 0.103.
    """
    check_share(level, "level")
    check_share(test_fraction, "test_fraction")
    pairs = _paired(a, b)
    n = pairs.shape[1]
    result = Gap(names, math.nan, n, higher_is_better, level)
    if np.isinf(pairs).any():
        return replace(result, doubt="a score is infinite")
    if n == 0:
        return replace(result, doubt="no split has a score for both")
    gaps = pairs[0] - pairs[1]
    rounding = 1e-13 * float(np.abs(pairs).max())
    gap = float(gaps.mean()) if np.abs(gaps).max() > rounding else 0.0
    result = replace(result, gap=gap)
    if n == 1:
        return replace(result, doubt="one pair of scores says nothing about noise")
    std = float(gaps.std(ddof=1))
    if gap == 0 and std <= rounding:
        return replace(result, ci_lower=0.0, ci_upper=0.0, p_value=1.0, statistic=0.0)
    if std <= rounding and n < FEWEST_EQUAL_GAPS:
        return replace(result, doubt=f"{n} equal gaps are too few to measure noise")
    error = std * math.sqrt(1 / n + test_fraction / (1 - test_fraction))
    t = gap / error if std > rounding else math.copysign(math.inf, gap)
    half = critical_t(level, n - 1) * error
    p_value = two_sided_p(t, n - 1)
    return replace(result, ci_lower=gap - half, ci_upper=gap + half, p_value=p_value, statistic=t)


def _paired(a: ArrayLike, b: ArrayLike) -> Floats:
    if isinstance(a, pd.Series) and isinstance(b, pd.Series) and not a.index.equals(b.index):
        unmatched = a.index.symmetric_difference(b.index, sort=False)
        if len(unmatched) or not (a.index.is_unique and b.index.is_unique):
            cause = f"only one has {listed(unmatched)}" if len(unmatched) else "labels repeat"
            raise ValueError(f"a and b cannot be paired by label: {cause}")
        b = b.reindex(a.index)
    first, second = as_scores(a, "a"), as_scores(b, "b")
    if len(first) != len(second):
        raise ValueError(f"scores must be paired, but a has {len(first)} and b has {len(second)}")
    pairs = np.stack([first, second])
    return pairs[:, ~np.isnan(pairs).any(axis=0)]


def holm(p_values: ArrayLike) -> Floats:
    """Holm's adjusted p-values, in the order given. NaN stays NaN, and is not counted as a test.

    >>> holm([0.01, 0.04, 0.03]).tolist()
    [0.03, 0.06, 0.06]
    """
    p = as_scores(p_values, "p_values")
    if ((p < 0) | (p > 1)).any():
        raise ValueError(f"p-values must lie between 0 and 1, not {p[(p < 0) | (p > 1)][0]}")
    tests = int((~np.isnan(p)).sum())
    order = np.argsort(p)[:tests]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(tests, 0, -1)), 1.0)
    return adjusted


def with_holm(gaps: Sequence[Gap]) -> list[Gap]:
    """The same gaps, with verdicts that allow for their number."""
    adjusted = holm([gap.p_value for gap in gaps])
    return [replace(gap, p_holm=float(p)) for gap, p in zip(gaps, adjusted, strict=True)]


def held_across_seeds(gap: Gap, gaps_by_seed: Floats) -> Gap:
    """Withdraw a verdict that some seed contradicts."""
    contrary = gaps_by_seed * gap.gap <= 0
    if gap.verdict == "no result" or not contrary.any():
        return gap
    return replace(gap, doubt=f"it fails under {contrary.sum()} of {len(contrary)} seeds")


def above_seed_noise(gap: Gap, gaps_by_seed: Floats) -> Gap:
    """Withdraw a verdict that a t-test over the seeds does not share.

    A lucky seed is lucky in every fold, so a test over folds cannot see that noise.
    """
    seeds = spread(gaps_by_seed)
    if gap.verdict == "no result" or seeds.n < 2:
        return gap
    if abs(gap.gap) > critical_t(gap.level, seeds.n - 1) * seeds.standard_error:
        return gap
    return replace(gap, doubt=f"it is within the noise of {seeds.n} seeds")


def gap_table(gaps: Sequence[Gap]) -> pd.DataFrame:
    """One row for each gap."""
    fields = ["gap", "ci_lower", "ci_upper", "p_value", "p_holm", "verdict", "doubt"]
    rows = [[*gap.names, *(getattr(gap, field) for field in fields)] for gap in gaps]
    return pd.DataFrame(rows, columns=["a", "b", *fields])
