"""The usual short form, each scale's best item–rest correlations, as a plan's rival."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._present.blocks import Block
from skillinfer._present.rounding import rounded, with_interval
from skillinfer._present.words import counted, joined, listed
from skillinfer._support.arrays import Bools
from skillinfer._table.dataset import Dataset
from skillinfer.selection import SelectionProblem
from skillinfer.validation.item_statistics import item_rest_correlations
from skillinfer.validation.verdicts import compare

__all__: list[str] = []


#: The metric, the rival's name, and its column.
_CONTESTS = (
    ("target_rmse", "item_rest", "rival_rmse"),
    ("target_rmse", "item_rest_rescaled", "rival_rmse_rescaled"),
    ("target_r", "item_rest", "rival_r"),
)
_IN_WORDS = {
    "target_rmse": "error",
    "target_r": "correlation",
    "item_rest": "the item–rest form",
    "item_rest_rescaled": "that form rescaled",
}
_VERBS = {"better": "beats", "worse": "loses to", "no result": "cannot be told from"}
_OUTCOMES = {"better": "wins", "worse": "loses", "no result": "is level within the noise"}
_HEADINGS = {
    "rmse": "error",
    "r": "correlation",
    "rival_n_asked": "rival's items",
    "rival_rmse": "its error",
    "rival_rmse_rescaled": "rescaled",
    "rival_r": "its correlation",
}
_MOST_NAMED = 30


def _offered(data: Dataset, problem: SelectionProblem) -> Bools:
    """Scales × features: what the rival may take for each."""
    return np.asarray((problem.scales(data)[1] != 0) & problem.usable(data))


def has_rival(data: Dataset, problem: SelectionProblem) -> bool:
    """Whether some target is a mean of several features, of which some may be asked."""
    if problem.targets is None:
        return False
    is_mean = np.count_nonzero(problem.targets.weights, axis=1) > 1
    return bool(_offered(data, problem)[is_mean].any())


def item_rest_form(data: Dataset, problem: SelectionProblem, count: int) -> list[int]:
    """After the required items, the scale that has the fewest gets its best one, again and again.

    Of scales that have equally few, the one with the best item goes first.
    """
    weights, offered = problem.scales(data)[1], _offered(data, problem)
    merit = np.zeros(weights.shape)
    for scale, row in enumerate(weights):
        (items,) = row.nonzero()
        found = item_rest_correlations(data.values[:, items] * row[items], row[items])
        merit[scale, items] = np.nan_to_num(found, nan=-1.0) if len(items) > 1 else 1.0
    chosen: list[int] = problem.required[:count].tolist()
    offered[:, chosen] = False
    while len(chosen) < count and offered.any():
        taken = np.where(offered.any(axis=1), np.count_nonzero(weights[:, chosen], axis=1), np.inf)
        is_next = offered & (taken == taken.min())[:, None]
        chosen.append(int(np.where(is_next, merit, -np.inf).max(axis=0).argmax()))
        offered[:, chosen[-1]] = False
    return chosen


@dataclass(frozen=True, eq=False)
class Rival:
    """The item–rest form beside the chosen set, on the same held-out entities."""

    #: Its items, if it is chosen on the whole table.
    features: list[Hashable]
    #: For each target, means over splits of rmse and r of the chosen set, then rival_n_asked,
    #: rival_rmse, rival_rmse_rescaled and rival_r.
    targets: pd.DataFrame
    #: As from `compare`, on error, on error once rescaled and on correlation; with mean_a, mean_b.
    comparisons: pd.DataFrame
    #: Who wins on each.
    verdict: str
    #: Where the two are not on a par.
    caveats: list[str]

    @classmethod
    def of(cls, data: Dataset, problem: SelectionProblem, size: int, rows: pd.DataFrame) -> Rival:
        """`rows` has a row for each split and target, by position, with both sides' scores."""
        names, chosen = problem.scales(data)[0], item_rest_form(data, problem, size)
        can_ask = np.asarray(_offered(data, problem).any(axis=1))
        rows = rows[can_ask[rows["target"].to_numpy()]]
        is_unasked = rows["rival_n_asked"].eq(0) & rows["target_r"].notna()
        rows = rows.assign(rival_r=rows["rival_r"].mask(is_unasked, 0.0))
        columns = ["target_rmse", "target_r", "rival_n_asked", *(each[2] for each in _CONTESTS)]
        targets = rows.groupby("target")[columns].mean()
        targets.columns = targets.columns.str.removeprefix("target_")
        targets.index = names.flat.take(targets.index.to_numpy()).rename("target")
        caveats = []
        if not can_ask.all():
            left_out = listed(names.where(~can_ask))
            caveats.append(f"It may ask no item of {left_out}, which the comparison leaves out.")
        if is_unasked.any():
            caveats.append(
                "It has too few items for every scale; one without any gets the training mean, "
                "and a correlation of 0."
            )
        if len(chosen) < size:
            caveats.append(f"The scales offer it only {counted(len(chosen), 'item')}.")
        if (cost := problem.costs[chosen].sum()) > problem.budget * (1 + 1e-12):
            caveats.append(f"It is not held to the budget, and costs {cost:g}.")
        gaps = pd.concat([_compared(rows, *each) for each in _CONTESTS], ignore_index=True)
        return cls(data.features.at(chosen), targets, gaps, _verdict(gaps), caveats)

    def answer(self) -> list[str]:
        """The verdict in short, without its figures."""
        gaps = self.comparisons
        if gaps.empty:
            return [self.verdict]
        contests = gaps["metric"].map(_IN_WORDS).mask(gaps["b"] != "item_rest", "rescaled error")
        outcomes = [
            f"{_OUTCOMES[verdict]} on {joined(contests[gaps['verdict'] == verdict].tolist())}"
            for verdict in gaps["verdict"].unique()
        ]
        lines = [f"Against the usual short form (item–rest), it {'; it '.join(outcomes)}."]
        return [*lines, *(caveat.replace("It ", "That form ", 1) for caveat in self.caveats)]

    def blocks(self) -> Iterator[Block]:
        """How the form is chosen, both sides' scores on each target, and the verdict."""
        how = (
            "The usual rival, the item–rest form, takes as many items, evenly from the scales, by "
            "their correlation with the rest of their scale in each split's training rows. On the "
            f"whole table it takes {listed(self.features, _MOST_NAMED)}. Its score is their plain "
            "keyed mean, shifted to the full scale's training mean. That needs no model, but "
            "spreads too widely, so it is also shown rescaled by a regression on the training rows."
        )
        yield how
        shown = self.targets.map(lambda value: "n/a" if pd.isna(value) else f"{value:.3f}")
        shown["rival_n_asked"] = self.targets["rival_n_asked"].round(1)
        yield shown.rename(columns=_HEADINGS)
        yield self.verdict

    def to_dict(self) -> dict[str, Any]:
        """The comparison as lists and dicts."""
        return {
            "features": self.features,
            "targets": self.targets.reset_index().to_dict("records"),
            "comparisons": self.comparisons.to_dict("records"),
            "verdict": self.verdict,
            "caveats": self.caveats,
        }


def _compared(rows: pd.DataFrame, metric: str, rival: str, column: str) -> pd.DataFrame:
    """On the splits and targets where both sides have a score."""
    sides = {"chosen": metric, rival: column}
    both = rows.dropna(subset=list(sides.values()))
    means = both.groupby(["split", "step"])[list(sides.values())].mean()
    long = means.set_axis(list(sides), axis="columns").reset_index()
    long = long.melt(["split", "step"], var_name="strategy", value_name=metric)
    long.attrs = rows.attrs
    return compare(long, metric).assign(mean_a=means[metric].mean(), mean_b=means[column].mean())


def _verdict(gaps: pd.DataFrame) -> str:
    sentences = []
    for row in gaps.to_dict("records"):
        noise = np.nan_to_num((row["ci_upper"] - row["ci_lower"]) / 2)
        ours, theirs = (rounded(row[side], noise) for side in ("mean_a", "mean_b"))
        gap = with_interval(row["gap"], row["ci_lower"], row["ci_upper"], 0.95)
        sentences.append(
            f"On {_IN_WORDS[row['metric']]}, the chosen set {_VERBS[row['verdict']]} "
            f"{_IN_WORDS[row['b']]}: {ours} against {theirs}, a gap of {gap}."
        )
    return " ".join(sentences) or "No held-out entity has a full score to compare the forms on."
