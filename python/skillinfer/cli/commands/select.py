"""`skillinfer select`"""

from __future__ import annotations

from typing import Any

import pandas as pd

from skillinfer import validation
from skillinfer._errors import listed, warn
from skillinfer.cli.destinations import check_destinations
from skillinfer.cli.holding_out import (
    split_settings,
    splits_text,
    spreads,
    twins_text,
    warn_if_outliers_rule,
)
from skillinfer.cli.loading import Source, load
from skillinfer.cli.options import Select
from skillinfer.cli.output import Block, Result, percent, records
from skillinfer.cli.pages import write_selection_page
from skillinfer.cli.wishes import wishes_of
from skillinfer.selection import Plan

_STRATEGIES = {"chosen": "variance_reduction", "random": "random"}
_AGREEMENT = ["r", "r_asked_mean", "r_unasked", "r_unasked_asked_mean", "coverage"]


def run(options: Select) -> Result:
    if options.k is None and options.budget is None:
        raise ValueError("say how much may be measured, with -k or --budget")
    if options.plan_only and options.report is not None:
        raise ValueError("--report shows the held-out test, which --plan-only skips")
    check_destinations(options)
    source = load(options)
    wishes = wishes_of(options, source)
    blank = source.pop.profile(noise=options.noise, method=options.method)
    plan = blank.suggest(options.k, **wishes)
    if not plan.features:
        raise ValueError("nothing is worth measuring: no candidate varies")
    if plan.unpriced:
        warn(f"Passed over for want of a cost: {listed(plan.unpriced, 3)}.")
    blocks: list[Block] = [
        [str(source), "The plan, with the share of variance that the model expects to be left:"],
        _plan_table(plan),
    ]
    facts = source.facts | {
        "method": options.method,
        "features": plan.features,
        "plan": records(plan.table),
        "unpriced": plan.unpriced,
    }
    planned = Result(blocks, facts)
    return planned if options.plan_only else _tested(planned, options, source, wishes)


def _plan_table(plan: Plan) -> pd.DataFrame:
    table = plan.table.assign(uncertainty_left=plan.table["uncertainty_left"].map(percent))
    return table.dropna(axis="columns", how="all").rename(
        columns={"uncertainty_left": "left", "n_entities": "support"}
    )


def _tested(planned: Result, options: Select, source: Source, wishes: dict[str, Any]) -> Result:
    """The plan, followed by how choosing in that way fares on held-out entities."""
    pop, has_targets = source.pop, wishes["targets"] is not None
    # Under a budget, a random choice may buy more features than the plan does.
    size = len(planned.facts["features"])
    if options.budget is not None:
        size = options.k or len(pop.feature_names)
    steps = size if options.report is not None and options.budget is None else [size]
    with split_settings(options, pop) as settings:
        settings |= wishes | {"method": options.method}
        curve = validation.selection_curve(
            pop, steps, _STRATEGIES, checkpoint=options.checkpoint, **settings
        )
        agreement = pd.DataFrame()
        if has_targets:
            found = validation.target_agreement(
                pop, n_steps=[size], strategies=[_STRATEGIES["chosen"]], **settings
            )
            agreement = found.groupby("target", sort=False)[_AGREEMENT].mean()

    warn_if_outliers_rule(curve)
    last = curve[curve["step"] == curve["step"].max()]
    metric = "target_rmse" if has_targets else "profile_rmse"
    summary, gaps = validation.summarize(last), validation.compare(last, metric)
    chosen = last[last["strategy"] == "chosen"]
    evidence = chosen[["n_entities", "n_with_set", "stability"]].mean()
    verdict = _verdict(gaps, last, metric)
    blocks = [
        *planned.blocks,
        _procedure(last, evidence, options),
        spreads(summary, "strategy", ["rmse", "prior_rmse", metric]),
        _legend(has_targets, normalize=pop.normalize),
        *(_agreement_blocks(agreement) if has_targets else []),
    ]
    if options.report is not None:
        write_selection_page(
            options.report,
            title=f"What to measure in {source.name}",
            verdict=verdict,
            findings=blocks,
            curve=curve,
            gaps=gaps,
            metric=metric,
        )
        blocks.append(f"Wrote {options.report}.")
    facts = {
        "settings": curve.attrs,
        "summary": records(summary),
        "evidence": evidence.to_dict(),
        "agreement": records(agreement.reset_index()),
        "comparisons": records(gaps),
        "verdict": verdict,
    }
    return Result([*blocks, verdict], planned.facts | facts)


def _procedure(last: pd.DataFrame, evidence: pd.Series[float], options: Select) -> list[str]:
    attrs = last.attrs
    lines = [
        f"Held out: {splits_text(attrs, options)}. Each chooses anew on its training rows, and "
        f"{options.method} predicts. {twins_text(attrs)}"
    ]
    tested, counted = sum(attrs["n_test"]) / attrs["n_splits"], evidence["n_entities"]
    if evidence["n_with_set"] < tested - 1e-9:
        lines.append(
            f"Of {tested:.1f} held-out entities in a split, {counted:.1f} have enough features to "
            f"count, and {evidence['n_with_set']:.1f} have the whole set; the others are asked "
            "for substitutes."
        )
    if attrs["n_splits"] > 1:
        overlap = percent(evidence["stability"])
        lines.append(f"Two splits' choices overlap by {overlap} on average (Jaccard).")
    return lines


def _legend(has_targets: bool, *, normalize: bool) -> str:
    compared = "target_rmse is on the targets" if has_targets else "profile_rmse is on all features"
    return (
        f"Mean ± std over splits{', on a 0–1 scale' if normalize else ''}. rmse is on the unasked "
        f"features, and prior_rmse is the training mean's there. {compared}, asked ones included: "
        "only there are both choices scored on the same cells, so it decides the verdict."
    )


def _agreement_blocks(agreement: pd.DataFrame) -> list[Block]:
    return [
        agreement.map(lambda value: "n/a" if pd.isna(value) else f"{value:.2f}"),
        "r correlates the inferred score with the full one, and r_asked_mean the plain mean of the "
        "asked items. The r_unasked columns leave the asked items out of the full score. Coverage "
        "is that of 90% intervals.",
    ]


def _verdict(gaps: pd.DataFrame, last: pd.DataFrame, metric: str) -> str:
    if gaps.empty:
        return "No result: no held-out entity has the features that are needed to score it."
    means = last.groupby("strategy")[metric].mean()
    gap = gaps.iloc[0]
    sentence = str(gap["sentence"]).replace("chosen", "the chosen set", 1)
    sentence = sentence.replace("random", "a random one", 1)
    sentence = sentence[0].upper() + sentence[1:]
    if gap["verdict"] == "no result" or not means["random"] > 0:
        return sentence
    change = means["chosen"] / means["random"] - 1
    return (
        f"{sentence} Its {metric} is {percent(abs(change))} {'higher' if change > 0 else 'lower'}."
    )
