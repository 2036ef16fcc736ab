"""How much of a real gap between groups the predictions keep."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from skillinfer._present.rounding import rounded
from skillinfer._present.words import counted
from skillinfer._support.arrays import Floats, Ints
from skillinfer._support.checks import check_share, fault
from skillinfer.evaluation._columns import column, numbers
from skillinfer.evaluation.slices import MISSING, Key, by_entity, is_cell_frame, scored, slice_keys
from skillinfer.evaluation.verdicts import holm

__all__ = ["group_gaps"]


#: On each side of a gap.
FEWEST_ENTITIES = 10
# However sure, a change is no finding below this share of the gap, or of the truth's spread.
_LEAST_OF_THE_GAP, _LEAST_OF_THE_SPREAD = 0.1, 0.05
_MOST_NAMED = 3


def group_gaps(
    frame: pd.DataFrame,
    by: Key,
    *,
    of: Hashable = "feature",
    truth: Hashable = "truth",
    prediction: Hashable = "prediction",
    edges: Sequence[float] | None = None,
    quantiles: int | Sequence[float] | None = None,
    level: float = 0.95,
) -> pd.DataFrame:
    """The true and the predicted gap between groups of entities, for each feature apart.

    `frame` is from `held_out_predictions`, or has the columns entity, `of`, truth and prediction.
    `by` is a column's name or a Series by entity, cut into bands as in `slice_errors`. Of two
    groups the second is held against the first; of more, each against the rest. An entity counts
    once, and not at all if it has no group. A gap needs ten entities on each side.

    The columns are against, n, true_gap, predicted_gap, kept (their ratio, or NaN if the true gap
    is within noise) with kept_lower and kept_upper, change (predicted − true) with ci_lower and
    ci_upper, p_holm, and finding: "shrunk", "widened", "reversed" or "invented", or empty.
    """
    from scipy.special import stdtr, stdtrit

    level = check_share(level, "level")
    if isinstance(by, list):
        raise fault("by", "must be one column's name, or one Series")
    if isinstance(by, pd.Series) and not is_cell_frame(frame):
        of_entity = by_entity(by, frame.index, column(frame, "entity"))
        by = by if of_entity is None else of_entity.set_axis(frame.index)
    found = scored(frame, truth, prediction, "regression")
    *apart, groups = slice_keys(found, by, edges, quantiles)
    what, entity = (column(found.rows, name).reset_index(drop=True) for name in (of, "entity"))
    true = numbers(column(found.rows, truth), repr(truth))
    has_group = (~groups.isin([MISSING])).to_numpy()
    keys = [key[has_group] for key in (*apart, what, groups)]
    cells = pd.DataFrame({"true": true, "error": found.errors})[has_group]
    # An entity that was held out several times is still one witness.
    means = cells.groupby([*keys, entity.factorize()[0][has_group]], observed=True).mean()
    sides = _Sides(
        cast("pd.MultiIndex", means.index).droplevel(-1), pair=groups[has_group].nunique() == 2
    )

    real, erred, shown = (
        sides.gaps(each.to_numpy()) for each in (means["true"], means["error"], means.sum(axis=1))
    )
    true_gap, change, noise, spread = real.gap, erred.gap, erred.noise, real.spread
    freedom = np.minimum(sides.n, sides.n_others) - 1
    t = np.asarray(stdtrit(freedom, (1 + level) / 2), dtype=np.float64)
    is_real = np.abs(true_gap) > t * real.noise
    with np.errstate(divide="ignore", invalid="ignore"):
        kept = shown.gap / true_gap
        kept_lower, kept_upper = 1 + _ratio_bounds(erred, real, shown.welch, t)
        p_holm = holm(np.nan_to_num(2 * stdtr(freedom, -np.abs(change) / noise), nan=1.0).tolist())
    least = np.maximum(_LEAST_OF_THE_GAP * np.abs(true_gap), _LEAST_OF_THE_SPREAD * spread)
    finding = np.select(
        [
            (p_holm >= 1 - level) | (np.abs(change) <= least) | (spread == 0),
            ~is_real & (np.abs(kept) > 1),
            (kept < -_LEAST_OF_THE_GAP) & (np.abs(shown.gap) > t * shown.noise),
            kept < 1,
        ],
        ["", "invented", "reversed", "shrunk"],
        "widened",
    )
    table = {
        "against": sides.against,
        "n": sides.n,
        "true_gap": true_gap,
        "predicted_gap": shown.gap,
        "kept": np.where(is_real, kept, np.nan),
        "kept_lower": np.where(is_real, kept_lower, np.nan),
        "kept_upper": np.where(is_real, kept_upper, np.nan),
        "change": change,
        "ci_lower": change - t * noise,
        "ci_upper": change + t * noise,
        "p_holm": p_holm,
        "finding": finding,
    }
    return pd.DataFrame(table, sides.index)


class _Gaps(NamedTuple):
    gap: Floats
    #: Its standard error, and its variance by Welch's formula alone.
    noise: Floats
    welch: Floats
    #: The standard deviation within the sides.
    spread: Floats


def _ratio_bounds(above: _Gaps, below: _Gaps, welch_of_sum: Floats, t: Floats) -> Floats:
    """Fieller's: the ratios q with (above − q · below)² ≤ t² var(above − q · below)."""
    r = (welch_of_sum - above.welch - below.welch) / (2 * np.sqrt(above.welch * below.welch))
    a, c = (each.gap**2 - (t * each.noise) ** 2 for each in (below, above))
    b = above.gap * below.gap - t**2 * np.nan_to_num(r).clip(-1, 1) * above.noise * below.noise
    half = np.sqrt(np.maximum(b**2 - a * c, 0))
    return np.asarray(np.stack([b - half, b + half]) / a)


class _Sides:
    """Each group beside the others. `labels` has a row for each entity, and the group last."""

    def __init__(self, labels: pd.Index[Any], *, pair: bool) -> None:
        index = cast("pd.MultiIndex", labels.unique())
        self._group, self._whole = _numbered(labels), _numbered(index.droplevel(-1))
        self._n = np.bincount(self._group)
        n_others = self._of_others(self._n)
        self._shown = np.minimum(self._n, n_others) >= FEWEST_ENTITIES
        self.against: object = "the rest"
        if pair:
            # The labels are sorted, so a pair's first group comes just before its second.
            self._shown &= np.append(False, np.diff(self._whole) == 0)
            self.against = index.get_level_values(-1).take(np.flatnonzero(self._shown) - 1).tolist()
        self.index = index[self._shown]
        self.n, self.n_others = self._n[self._shown], n_others[self._shown]

    def gaps(self, values: Floats) -> _Gaps:
        whole = self._whole[self._group]
        values = values - (np.bincount(whole, values) / np.bincount(whole))[whole]
        sums, squares = (np.bincount(self._group, each) for each in (values, values**2))
        n, m, shown = self.n, self.n_others, self._shown
        mean, other = sums[shown] / n, self._of_others(sums)[shown] / m
        within = np.maximum(squares[shown] - n * mean**2, 0)
        others = np.maximum(self._of_others(squares)[shown] - m * other**2, 0)
        pooled = (within + others) / (n + m - 2)
        # Welch's alone is far too small for a few entities that happen to agree on a yes/no item.
        welch = within / (n * (n - 1)) + others / (m * (m - 1))
        noise = np.sqrt(np.maximum(welch, pooled * (1 / n + 1 / m)))
        return _Gaps(mean - other, noise, welch, np.sqrt(pooled))

    def _of_others(self, totals: ArrayLike) -> Floats:
        own = np.asarray(totals, dtype=np.float64)
        return np.asarray(np.bincount(self._whole, own)[self._whole] - own)


def _numbered(labels: pd.Index[Any]) -> Ints:
    """In order of appearance. pandas 2 cannot factorize an empty MultiIndex."""
    return labels.factorize()[0] if len(labels) else np.empty(0, np.int64)


def gap_sentence(gaps: pd.DataFrame, name: object) -> str:
    """What a table of `group_gaps` by the attribute `name` has found, the clearest first."""
    if gaps.empty:
        return f"No gap by {name} can be tested: it takes {FEWEST_ENTITIES} entities on each side."
    found, tested = findings(gaps), counted(len(gaps), "gap")
    if found.empty:
        return f"Of {tested} by {name}, the predictions change none by more than noise."
    parts = []
    for labels, row in zip(found.index[:_MOST_NAMED], found.to_dict("records"), strict=False):
        noise = (row["ci_upper"] - row["ci_lower"]) / 2
        true, predicted = (rounded(row[each], 2 * noise) for each in ("true_gap", "predicted_gap"))
        what, group = labels[-2:]
        parts.append(
            f"{row['finding']} in {what}, from {true} to {predicted} "
            f"({name} {_text(group)} against {_text(row['against'])})"
        )
    return (
        f"The predictions distort {len(found):,} of {tested} by {name}, so they mislead where "
        f"these groups are compared. A gap is {'; '.join(parts)}."
    )


def _text(group: object) -> str:
    return f"{group:.12g}" if isinstance(group, float) else str(group)


def findings(gaps: pd.DataFrame) -> pd.DataFrame:
    """The rows with a finding, the clearest first."""
    found = gaps[gaps["finding"] != ""]
    clarity = found["change"].abs() / (found["ci_upper"] - found["ci_lower"])
    return found.take(np.argsort(-clarity.to_numpy(), kind="stable"))
