"""An evaluation's finding in a few sentences, which claim no more than the tests support."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd

from skillinfer._present.rounding import percent
from skillinfer._present.verdict import verdict_sentence
from skillinfer.metrics import HIGHER_IS_BETTER
from skillinfer.validation.verdicts import check_metric, compare, summarize

__all__ = ["Conclusion", "conclude"]


#: The method that predicts the training mean.
TRIVIAL = "prior"


@dataclass(frozen=True)
class Conclusion:
    """What an evaluation found at one fraction observed."""

    #: The share of its features that a held-out entity revealed.
    frac_observed: float
    #: The method with the best mean.
    leader: str
    #: The methods that the leader does not beat by more than noise.
    tied: list[str]
    #: The share of the prior's rmse that each other method removes, if the prior was run.
    error_removed: dict[str, float]
    #: The finding in words, with the leader's score.
    sentence: str


def conclude(results: pd.DataFrame, metric: str = "rmse") -> list[Conclusion]:
    """Say what a `held_out_evaluation` found.

    Args:
        results: The rows that it returned.
        metric: What the methods are ranked by.

    Returns:
        A conclusion for each fraction observed.
    """
    if not {"method", "frac_observed"} <= set(getattr(results, "columns", ())):
        raise ValueError("results must come from held_out_evaluation")
    metric = check_metric(metric, HIGHER_IS_BETTER)
    summary, gaps = summarize(results), compare(results, metric)
    rmse_gaps = gaps if metric == "rmse" else compare(results, "rmse")
    fractions = summary["frac_observed"].unique().tolist()
    conclusions = []
    for fraction in fractions:
        scores, pairs, rmse_pairs = (
            table[table["frac_observed"] == fraction] for table in (summary, gaps, rmse_gaps)
        )
        rmse = scores[scores["metric"] == "rmse"].set_index("method")["mean"]
        removed = {}
        if TRIVIAL in rmse:
            removed = {str(k): v for k, v in (1 - rmse.drop(TRIVIAL) / rmse[TRIVIAL]).items()}
        texts = scores[scores["metric"] == metric].set_index("method")["text"]
        if texts.empty:
            leader, tied = str(rmse.idxmin()), rmse.drop(rmse.idxmin()).index.tolist()
            claim = f"No result: {metric} is undefined for every method."
        else:
            leader = _leader(texts.index.tolist(), pairs, metric)
            rivals = [name for name in texts.index if name != leader]
            tied = [name for name in rivals if not beats(leader, name, pairs)]
            claim = verdict_sentence(leader, f"{metric} {texts[leader]}", rivals=rivals, tied=tied)
            claim += "" if rivals else " It has no rival on that metric."
        parts = [claim, _removal(leader, leader if texts.empty else "It", removed, rmse_pairs)]
        if len(fractions) > 1:
            parts.insert(0, f"[{100 * fraction:g}% observed]")
        conclusions.append(Conclusion(fraction, leader, tied, removed, " ".join(parts).strip()))
    return conclusions


def _leader(methods: list[str], pairs: pd.DataFrame, metric: str) -> str:
    """Read from the gaps and not the means, since coverage is ranked by its distance from 90%."""
    lead = pairs["gap"] if HIGHER_IS_BETTER[metric] else -pairs["gap"]
    winners = [*pairs["a"][lead > 0], *pairs["b"][lead < 0]]
    return max(methods, key=winners.count)


def beats(one: str, other: str, pairs: pd.DataFrame) -> bool:
    found = set(pairs[["a", "b", "verdict"]].itertuples(index=False, name=None))
    return (one, other, "better") in found or (other, one, "worse") in found


def _removal(leader: str, subject: str, removed: dict[str, float], rmse_pairs: pd.DataFrame) -> str:
    if not removed:
        return ""
    method = leader if leader in removed else max(removed, key=removed.__getitem__)
    if method != leader:
        subject = f"The best of the others, {method},"
    if not removed[method] > 0:
        return f"{subject} removes none of the prior's error (rmse)."
    doubt = "" if beats(method, TRIVIAL, rmse_pairs) else ", which may be noise"
    return f"{subject} removes {percent(removed[method])} of the prior's error (rmse){doubt}."
