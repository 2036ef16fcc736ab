"""Rubin's rules: one result from an analysis that was run on each of several imputed tables."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from skillinfer._present.blocks import Block, Displayed
from skillinfer._present.columns import in_words, p_text
from skillinfer._present.rounding import percent, rounded
from skillinfer._present.words import counted, listed
from skillinfer._support.arrays import Bools, Floats, as_floats
from skillinfer._support.checks import check_number, check_share, fault

__all__ = ["Pooled", "pool"]

_HEADINGS = {"std": "standard error", "missing_information": "information missing"}


#: A number for one quantity; for several, a Series if they have labels, and else an array.
PerTerm: TypeAlias = Any

_COLUMNS = ("estimate", "std", "ci_lower", "ci_upper", "p_value", "df", "missing_information")


@dataclass(frozen=True, repr=False, eq=False)
class Pooled(Displayed):
    """Each field but `m` and `level` is a number, a Series or an array, as the estimates were."""

    #: The mean of the tables' estimates.
    estimate: PerTerm
    #: The standard error, √(within + (1 + 1/m) between).
    std: PerTerm
    #: The lower end of its interval.
    ci_lower: PerTerm
    #: The upper end of its interval.
    ci_upper: PerTerm
    #: Two-sided, against 0.
    p_value: PerTerm
    #: The degrees of freedom of the interval's t. Infinite if the holes make no difference.
    df: PerTerm
    #: The share of the information that the holes cost (Rubin's gamma, and `fmi` in R's mice).
    missing_information: PerTerm
    #: The share of the variance that they cause (`lambda` in mice, and `fmi` in statsmodels).
    missing_variance: PerTerm
    #: The mean of the variances.
    within: PerTerm
    #: The variance of the estimates.
    between: PerTerm
    #: The number of imputed tables.
    m: int
    #: The level of the intervals.
    level: float

    def to_frame(self) -> pd.DataFrame:
        """A row for each quantity, with the columns that are printed, unrounded."""
        index = self.estimate.index if isinstance(self.estimate, pd.Series) else None
        return pd.DataFrame({name: np.atleast_1d(getattr(self, name)) for name in _COLUMNS}, index)

    def blocks(self) -> list[Block]:
        """What is printed: a row for each quantity, rounded to what its error supports."""
        table = self.to_frame()
        text = {
            name: list(map(rounded, table[name], table["std"]))
            for name in ("estimate", "std", "ci_lower", "ci_upper")
        }
        text["p_value"] = list(map(p_text, table["p_value"]))
        text["df"] = [f"{df:.1f}" if df < 100 else rounded(round(df, 0)) for df in table["df"]]
        text["missing_information"] = list(map(percent, table["missing_information"]))
        title = f"Pooled over {self.m:,} imputations, with {100 * self.level:g}% intervals."
        shown = pd.DataFrame(text, table.index).rename(columns=_HEADINGS)
        return [title, in_words(shown)]


def pool(
    estimates: Any, variances: Any, level: float = 0.95, *, df_complete: float | None = None
) -> Pooled:
    """Combine one analysis of each imputed table by Rubin's (1987) rules.

    Args:
        estimates: An entry for each table: a number, or several, such as statsmodels' `params`.
            A DataFrame or a 2-D array has a row for each table.
        variances: The squares of their standard errors, such as `bse**2`, laid out likewise.
            Labels are matched by name.
        level: Of the intervals.
        df_complete: The degrees of freedom that the analysis would have without holes, such as
            `df_resid`. It asks for Barnard and Rubin's (1999) small-sample degrees of freedom.

    Examples:
        >>> pooled = pool([1.0, 1.2, 1.4], [0.04, 0.04, 0.04])
        >>> print(f"{pooled.estimate:.2f} ± {pooled.std:.2f} on {pooled.df:.1f} df")
        1.20 ± 0.31 on 6.1 df
    """
    from scipy.special import stdtr, stdtrit

    level = check_share(level, "level")
    if df_complete is None or (isinstance(df_complete, float) and df_complete == math.inf):
        df_complete = None
    elif check_number(df_complete, "df_complete") <= 0:
        raise fault("df_complete", f"must be above 0, not {df_complete}")
    q, u, labels = _checked(estimates, variances)
    m = len(q)
    # Shifting by the first table makes the variance of equal estimates exactly 0.
    estimate, between = q[0] + (q - q[0]).mean(axis=0), (q - q[0]).var(axis=0, ddof=1)
    within = u.mean(axis=0)
    total = within + (1 + 1 / m) * between
    std = np.sqrt(total)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        share = np.where(total > 0, (1 + 1 / m) * between / total, 0.0)
        df = (m - 1) / share**2
        if df_complete is not None:
            observed = (df_complete + 1) / (df_complete + 3) * df_complete * within / total
            # Without sampling variance, as in a census, the holes are all the error there is.
            df = np.where(within > 0, 1 / (1 / df + 1 / observed), df)
        finite_df = np.minimum(df, 1e15)
        reach = stdtrit(finite_df, (1 + level) / 2) * std
        p_value = 2 * stdtr(finite_df, -np.where(estimate == 0, 0.0, np.abs(estimate) / std))

    def shown(values: Floats) -> PerTerm:
        if labels is not None:
            return pd.Series(values, labels)
        return float(values) if q.ndim == 1 else values

    return Pooled(
        estimate=shown(estimate),
        std=shown(std),
        ci_lower=shown(estimate - reach),
        ci_upper=shown(estimate + reach),
        p_value=shown(p_value),
        df=shown(df),
        missing_information=shown(share + (1 - share) * 2 / (df + 3)),
        missing_variance=shown(share),
        within=shown(within),
        between=shown(between),
        m=m,
        level=level,
    )


def _checked(estimates: Any, variances: Any) -> tuple[Floats, Floats, pd.Index[Any] | None]:
    """Both with a row for each table and their columns in one order, and the columns' labels."""
    kinds = pd.DataFrame | pd.Series
    if isinstance(estimates, kinds) and isinstance(variances, kinds):
        rows, others = estimates.index, variances.index
        if rows.is_unique and len(rows) == len(others) and rows.isin(others).all():
            variances = variances.loc[rows]
    q, labels = _stacked(estimates, "estimates", None)
    if len(q) < 2:
        raise fault(
            "estimates",
            f"has {counted(len(q), 'imputation')}; it takes at least 2 to see what the holes cost",
        )
    u, labels = _stacked(variances, "variances", labels)
    if u.shape != q.shape:
        raise fault(
            "variances",
            f"has shape {u.shape}, and the estimates {q.shape}: give each estimate its squared "
            "standard error, with a row for each imputation",
        )

    def refuse(name: str, values: Floats, is_bad: Bools, rule: str) -> None:
        for row, *column in np.argwhere(is_bad)[:1].tolist():
            term = "".join(f" for {j if labels is None else labels.tolist()[j]!r}" for j in column)
            raise fault(name, f"has {values[is_bad][0]:g}{term} in imputation {row + 1}: {rule}")

    for name, values in (("estimates", q), ("variances", u)):
        refuse(name, values, ~np.isfinite(values), "the analysis must succeed on every table")
    refuse("variances", u, u < 0, "a variance cannot be negative")
    return q, u, labels


def _stacked(
    given: Any, name: str, labels: pd.Index[Any] | None
) -> tuple[Floats, pd.Index[Any] | None]:
    """Labelled entries are put in the order of `labels`, or else of the first of them."""
    if isinstance(given, pd.DataFrame):
        given = [pd.Series(row, given.columns) for row in as_floats(given, name)]
    if isinstance(given, str | Mapping) or not np.iterable(given):
        raise fault(name, f"must list an entry for each imputation, not a {type(given).__name__}")
    rows = []
    for number, entry in enumerate(given, start=1):
        row = pd.Series(entry) if isinstance(entry, Mapping) else entry
        if isinstance(row, pd.Series):
            labels = row.index if labels is None else labels
            row = _in_order(row, labels, name, number)
        rows.append(as_floats(row, name))
        if rows[-1].ndim > 1:
            raise fault(name, "must have a number or a flat list for each imputation, not a matrix")
        if rows[-1].shape != rows[0].shape:
            raise fault(name, f"differs in length between imputations 1 and {number}")
    return np.array(rows), labels


def _in_order(row: pd.Series[Any], labels: pd.Index[Any], name: str, number: int) -> pd.Series[Any]:
    if row.index.equals(labels):
        return row
    place = f"in imputation {number}"
    if len(lacking := labels.difference(row.index, sort=False)):
        raise fault(name, f"lacks {listed(lacking.tolist())} {place}")
    if len(extra := row.index.difference(labels, sort=False)):
        raise fault(name, f"has {listed(extra.tolist())} {place}, which the first estimates lack")
    if not (row.index.is_unique and labels.is_unique):
        raise fault(name, f"cannot be matched by name {place}, because a label repeats")
    return row.reindex(labels)
