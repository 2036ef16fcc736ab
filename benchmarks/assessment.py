"""How well an assessment finds scores, the best entity and gaps, beside its rivals.

python benchmarks/assessment.py DATA [--seed 2026] [--seeds 10] [--only PART ...]

Errors and losses are in points, of 100.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import gmean

import assessment_rivals as rivals
from scoring import finish
from skillinfer import Assessment, Population, validation
from tables import ITEM_TABLES, Row, arguments, items_of, load, pythia, show

CASES = ("ordinary", "strongest fifth", "top 30%, weaker half")
ITEMS, LEVEL = 100, 0.9
#: The plain mean is the yardstick, so its error is averaged over many samples.
PLAIN_SAMPLES = 50
FIELD, FIELD_BUDGET, FIELDS = 30, 3000, 50
GAP_LEVEL, MARGIN, GAP_ITEMS, PAIRS = 0.95, 0.02, 1000, 15


def split(
    table: pd.DataFrame, case: str, rng: np.random.Generator
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The training rows and the tested ones."""
    ordered, size = table.sample(frac=1, random_state=rng), len(table)
    if case != "ordinary":
        ordered = ordered.iloc[np.argsort(ordered.mean(axis=1).to_numpy(), kind="stable")]
    if case == "top 30%, weaker half":
        return ordered.iloc[: size // 2], ordered.iloc[size * 7 // 10 :]
    return ordered.iloc[: size * 4 // 5], ordered.iloc[size * 4 // 5 :]


def assess(pop: Population, test: pd.DataFrame, rng: np.random.Generator, **options: Any) -> Any:
    return finish(Assessment(pop, test.index, seed=int(rng.integers(2**31)), **options), test)


def score_rows(table: pd.DataFrame, case: str, seed: int) -> Iterator[Row]:
    rng = np.random.default_rng(seed)
    train, test = split(table, case, rng)
    ours = assess(
        Population.from_dataframe(train), test, rng, budget=ITEMS * len(test), level=LEVEL
    )
    rows, truth = test.to_numpy(), test.mean(axis=1).to_numpy()
    yield {
        "method": "assessment",
        "error": 100 * (ours["estimate"] - truth).abs().mean(),
        "coverage": ((ours["ci_lower"] <= truth) & (truth <= ours["ci_upper"])).mean(),
        "width": 100 * (ours["ci_upper"] - ours["ci_lower"]).mean(),
    }
    chances = rivals.fit_irt(train.to_numpy())
    for method, estimator, times in (
        ("plain mean", partial(rivals.plain_mean, train.to_numpy()), PLAIN_SAMPLES),
        ("AIPW", partial(rivals.aipw, train.to_numpy()), 2),
        ("IRT, random", partial(rivals.irt, chances, adapts=False), 1),
        ("IRT, adaptive", partial(rivals.irt, chances, adapts=True), 1),
    ):
        estimates, halves = estimator(np.tile(rows, (times, 1)), ITEMS, rng)
        errors = np.abs(estimates - np.tile(truth, times))
        figures = {"error": 100 * errors.mean(), "coverage": (errors <= halves).mean()}
        yield {"method": method, **figures, "width": 200 * halves.mean()}


def scores(folder: Path, seeds: range) -> Iterator[Row]:
    for case in CASES:
        found = pd.DataFrame(
            {"table": name, **row}
            for name in ITEM_TABLES
            for seed in seeds
            for row in score_rows(items_of(folder, name), case, seed)
        )
        means = found.groupby(["method", "table"], sort=False).mean()
        means["ratio"] = means["error"].div(means.loc["plain mean", "error"], level="table")
        for method, rows in means.groupby("method", sort=False):
            texts = rows.apply(lambda column: " ".join(f"{x:.3f}" for x in column))
            yield {"case": case, "method": method, **texts, "mean ratio": gmean(rows["ratio"])}


def broken_topics(folder: Path, seeds: range) -> Iterator[Row]:
    """Ordinary entities that have lost all or half of their right answers in one topic."""
    for name, topic in (("helm_lite", "med_qa"), ("openllm_v2", "musr"), ("openllm_v2", "ifeval")):
        for lost in (1.0, 0.5):
            found = []
            for rng in map(np.random.default_rng, seeds):
                train, test = split(items_of(folder, name), "ordinary", rng)
                is_lost = test.columns.str.startswith(topic) & (rng.random(test.shape) < lost)
                test, pop = test.mask(is_lost, 0.0), Population.from_dataframe(train)
                ours = assess(pop, test, rng, budget=ITEMS * len(test), level=LEVEL)
                covered = test.mean(axis=1).between(ours["ci_lower"], ours["ci_upper"])
                found.append({"coverage": covered.mean(), "outside": ours["outside"].mean()})
            yield {"table": name, "topic": topic, "lost": lost, **pd.DataFrame(found).mean()}


def best(folder: Path, seeds: range) -> Iterator[Row]:
    """Fields of 30 out of the tested rows; HELM Lite has too few."""
    for name in ("arc_challenge", "openllm_v2"):
        for case in CASES:
            found = []
            for rng in map(np.random.default_rng, seeds):
                train, test = split(items_of(folder, name), case, rng)
                pop = Population.from_dataframe(train)
                for _ in range(FIELDS):
                    field = test.sample(FIELD, random_state=rng)
                    ours = assess(pop, field, rng, budget=FIELD_BUDGET, goal="best", level=LEVEL)
                    truth, pick = field.mean(axis=1), ours["p_best"].idxmax()
                    losses = 100 * (truth.max() - truth)
                    picks = [
                        rivals.successive_halving(field.to_numpy(), FIELD_BUDGET, rng)
                        for _ in range(10)
                    ]
                    covered = (ours["ci_lower"] <= truth) & (truth <= ours["ci_upper"])
                    found.append(
                        {
                            "loss": losses[pick],
                            "halving's loss": losses.iloc[picks].mean(),
                            "found": losses[pick] == 0,
                            "p_best": ours.loc[pick, "p_best"],
                            "coverage": covered.mean(),
                            "pick's coverage": covered[pick],
                        }
                    )
            figures = pd.DataFrame(found)
            yield {
                "table": name,
                "case": case,
                **figures.mean(),
                "loss's s.e.": figures["loss"].sem(),
            }


def is_wrong(verdict: str, gap: float) -> bool:
    return {"better": gap <= 0, "worse": gap >= 0, "within margin": abs(gap) > MARGIN}.get(
        verdict, False
    )


def pairs_of(test: pd.DataFrame, kind: str, rng: np.random.Generator) -> Iterator[pd.DataFrame]:
    """Any two rows; or one, and that other which is nearest to a tie or to the margin."""
    truth = test.mean(axis=1).to_numpy()
    for first in rng.integers(len(test), size=PAIRS):
        gaps = np.abs(truth - truth[first])
        distance = {
            "any": rng.random(len(test)),
            "near a tie": gaps,
            "past the margin": np.where(gaps > MARGIN, gaps, 1),
        }[kind]
        distance[first] = np.inf
        yield test.iloc[rng.permutation([first, distance.argmin()])]


def gaps(folder: Path, seeds: range) -> Iterator[Row]:
    """Both entities are run. The rival has six looks too, from 42 items up to the same budget."""
    looks = tuple(np.geomspace(GAP_ITEMS / 24, GAP_ITEMS, 6).round().astype(int))
    options = {"goal": "gap", "level": GAP_LEVEL, "margin": MARGIN, "budget": 2 * GAP_ITEMS}
    for case in ("ordinary", "strongest fifth"):
        for kind in ("any", "near a tie", "past the margin"):
            found = []
            for name in ITEM_TABLES:
                for rng in map(np.random.default_rng, seeds):
                    train, test = split(items_of(folder, name), case, rng)
                    pop = Population.from_dataframe(train)
                    for pair in pairs_of(test, kind, rng):
                        ours = assess(pop, pair, rng, baseline=pair.index[1], **options)
                        differences, first = (pair.iloc[0] - pair.iloc[1]).to_numpy(), ours.iloc[0]
                        gap = differences.mean()
                        tests = [
                            rivals.paired_test(differences, looks, MARGIN, GAP_LEVEL, rng)
                            for _ in range(10)
                        ]
                        found.append(
                            {
                                "wrong": is_wrong(first["verdict"], gap),
                                "test's wrong": np.mean([is_wrong(v, gap) for v, _ in tests]),
                                "decided": first["verdict"] != "no result",
                                "test's decided": np.mean([v != "no result" for v, _ in tests]),
                                "runs": ours["n_measured"].sum(),
                                "test's runs": np.mean([2 * size for _, size in tests]),
                                "coverage": first["gap_lower"] - 1e-9
                                <= gap
                                <= first["gap_upper"] + 1e-9,
                            }
                        )
            yield {"case": case, "pairs": kind, **pd.DataFrame(found).mean()}


def whole_benchmarks(folder: Path, seeds: range) -> Iterator[Row]:
    """A fifth of the features, and three at least."""
    for name in ("llm_mmlu_subjects", "llm_v2_subtasks", "openllm_v1", "timm", "onet"):
        pop = load(folder, name, normalize=False)
        budget = max(3, len(pop.feature_names) // 5)
        for case, order_by in (("ordinary", None), ("strongest fifth", "level")):
            replay = partial(validation.replay_assessment, pop, budget=budget, level=LEVEL)
            summaries = [replay(n_splits=1, order_by=order_by, seed=seed).summary for seed in seeds]
            means = pd.concat(summaries).groupby("method").mean()
            ours, plain = means.loc["assessment"], means.loc["plain mean"]
            ratio = {"budget": budget, "ratio": ours["mae"] / plain["mae"]}
            yield {"table": name, "case": case, **ratio, **ours[["coverage", "outside"]]}


def checkpoints(folder: Path, seeds: range) -> Iterator[Row]:
    """Each checkpoint of a held-out Pythia run against the one before, whose scores are known."""
    pop = pythia(folder)
    for budget in (5, 10, 20, 40):
        replay = partial(validation.replay_assessment, pop, budget=budget, goal="gap", margin=0.5)
        summaries = [replay(n_splits=1, groups="run", seed=seed).summary for seed in seeds]
        for method, row in pd.concat(summaries).groupby("method", sort=False).mean().iterrows():
            yield {"budget": budget, "method": method, **row}


PARTS = {
    part.__name__: part
    for part in (scores, broken_topics, best, gaps, whole_benchmarks, checkpoints)
}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--seeds", type=int, default=10, help="how many, from --seed up")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()
    for name in options.only:
        seeds = range(options.seed, options.seed + options.seeds)
        show(name, list(PARTS[name](options.data, seeds)))


if __name__ == "__main__":
    main()
