"""Whether adaptive's 90% intervals hold beyond the table, on averages, and on thin evidence.

python benchmarks/beyond.py DATA [--seed 2026] [--release PYTHON] [--only PART ...]

With --release, the same figures are measured by that interpreter's skillinfer, and shown beside.
"""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Callable, Collection, Hashable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from scoring import covers, errors_on
from skillinfer import Population, validation
from tables import TABLES, Row, arguments, benchpress, benchpress_folds, load, show
from timing import child_environment

LEVEL = 0.9
LEADERBOARDS = ["llm_mmlu_subjects", "llm_v2_subtasks", "openllm_v1", "timm", "obsscaling"]
#: Each test entity is masked repeatedly, until there are about this many cases.
CASES = 600
#: Lower is better for these, so they are shown as a share of the release's.
ERRORS = ["rmse", "crps", "interval score", "average's score"]

#: The title of each part, and the function that measures it from the folder and the seed.
Parts = dict[str, tuple[str, Callable[[Path, int], Iterator[Row]]]]


def table_of(folder: Path, name: str) -> pd.DataFrame:
    if name == "obsscaling":
        table = pd.read_csv(folder / "as-saved" / "obsscaling_base_llm.csv", index_col=0)
        return table.loc[:, "MMLU":].dropna(thresh=2)
    return load(folder, name).matrix.dropna(thresh=2)


def level_of(table: pd.DataFrame) -> pd.Series:
    """Each row's mean z-score."""
    return ((table - table.mean()) / table.std()).mean(axis=1)


def reveal(test: pd.DataFrame, rng: np.random.Generator, share: float = 0.3) -> pd.DataFrame:
    """True at a random share of each row's real cells, and at one at least."""
    ranks = (test * 0 + rng.random(test.shape)).rank(axis=1)
    return ranks.le(np.maximum(1, test.count(axis=1) * share + 1e-9), axis=0)


def interval_score(lower: pd.DataFrame, upper: pd.DataFrame, truth: pd.DataFrame) -> pd.DataFrame:
    """The width, plus 2 / α times the distance by which the truth is missed."""
    missed = (lower - truth).clip(lower=0) + (truth - upper).clip(lower=0)
    return upper - lower + 2 / (1 - LEVEL) * missed


def cell_figures(pop: Population, test: pd.DataFrame, rng: np.random.Generator) -> Row:
    """With 30% observed under the evaluation's noise, on the training rows' min–max scale."""
    test = pd.concat([test] * max(1, CASES // len(test)), ignore_index=True)
    span = (pop.matrix.max() - pop.matrix.min()).replace(0, 1)
    seen, noise = reveal(test, rng), 0.02 * span
    observed = (test + rng.normal(size=test.shape) * noise.to_numpy()).where(seen)
    shown, truth = pop.predict(observed, LEVEL, noise, "adaptive"), test.mask(seen)
    return {
        "coverage": covers(shown, truth).sum().sum() / truth.count().sum(),
        "rmse": (((shown.mean - truth) / span) ** 2).mean(axis=1).pow(0.5).mean(),
        "interval score": (interval_score(shown.ci_lower, shown.ci_upper, truth) / span)
        .mean(axis=1)
        .mean(),
    }


def chosen_from(pop: Population) -> list[Hashable]:
    return pop.select(5 if len(pop.feature_names) >= 10 else 3).features


def average_figures(pop: Population, test: pd.DataFrame) -> Row:
    """The mean of all features, and of every third, from five chosen; three if under ten."""
    test = test.dropna()
    chosen = chosen_from(pop)
    parts = {"all": test.columns, "third": test.columns.drop(chosen)[::3]}
    targets = {name: dict.fromkeys(columns, 1.0) for name, columns in parts.items()}
    shown = pop.predict(test[chosen], LEVEL, method="adaptive", targets=targets)
    truth = pd.DataFrame({name: test[columns].mean(axis=1) for name, columns in parts.items()})
    covered = covers(shown, truth)
    is_flagged = getattr(shown, "outside", False)  # version 0.1 flags nobody
    return {
        "average's coverage": covered["all"].mean(),
        "missed unflagged": 1 - (covered["all"] | is_flagged).mean(),
        "sub-mean's coverage": covered["third"].mean(),
        "average's score": interval_score(shown.ci_lower, shown.ci_upper, truth)["all"].mean(),
    }


def last_fifth(table: pd.DataFrame, order: pd.Series, rng: np.random.Generator) -> Row:
    """Trains on the first four fifths in this order."""
    ordered = table.iloc[np.argsort(order.to_numpy(), kind="stable")]
    cut = len(table) * 4 // 5
    pop = Population.from_dataframe(ordered.iloc[:cut].sample(frac=1, random_state=rng), True)
    return cell_figures(pop, ordered.iloc[cut:], rng) | average_figures(pop, ordered.iloc[cut:])


def extremes(folder: Path, seed: int, sign: int) -> Iterator[Row]:
    for name in LEADERBOARDS:
        table = table_of(folder, name)
        order = sign * level_of(table)
        yield {"table": name} | last_fifth(table, order, np.random.default_rng(seed))


def newest(folder: Path, seed: int) -> Iterator[Row]:
    for name in ("llm_mmlu_subjects", "llm_v2_subtasks"):
        pop = load(folder, name)
        dates = pd.to_datetime(pop.attributes["date"], errors="coerce").dropna()
        figures = last_fifth(pop.matrix.loc[dates.index], dates, np.random.default_rng(seed))
        yield {"table": name} | figures


def averages(folder: Path, seed: int) -> Iterator[Row]:
    for name in [*LEADERBOARDS, "onet", "bfi"]:
        table = table_of(folder, name)
        folds = np.random.default_rng(seed).permutation(len(table)) % 5
        figures = [
            average_figures(
                Population.from_dataframe(table[folds != fold], True), table[folds == fold]
            )
            for fold in range(5 if len(table) < 500 else 2)
        ]
        yield {"table": name, **pd.DataFrame(figures).mean()}


def flagged(folder: Path, seed: int) -> Iterator[Row]:
    """The share that is called outside the table, from five chosen features or three."""
    rng = np.random.default_rng(seed)
    for name in LEADERBOARDS:
        table = table_of(folder, name)
        by_level = level_of(table).sort_values().index
        size, folds = len(table) - len(table) * 4 // 5, rng.permutation(len(table)) % 5
        shares = []
        for test in (by_level[-size:], by_level[:size], *table.groupby(folds).groups.values()):
            pop = Population.from_dataframe(table.drop(test), True)
            shares.append(pop.predict(table.loc[test, chosen_from(pop)]).outside.mean())
        strongest, weakest, *others = shares
        yield {
            "table": name,
            "strongest": strongest,
            "weakest": weakest,
            "ordinary": np.mean(others),
        }


def ordinary(folder: Path, seed: int) -> Iterator[Row]:
    for name in TABLES:
        results = validation.held_out_evaluation(
            load(folder, name), seed=seed, methods=["adaptive"]
        )
        means = results.rename(columns={"calibration_coverage": "coverage"})
        yield {"table": name, **means[["coverage", "rmse", "crps"]].mean()}


def sparse(folder: Path, seed: int) -> Iterator[Row]:
    """The published folds, which no seed changes."""
    scores, bounds = benchpress(folder)
    medians, cells = [], []
    for hidden in benchpress_folds(folder):
        training, truth = scores.mask(hidden), scores.where(hidden)
        pop = Population.from_dataframe(training, bounds=bounds)
        shown = pop.predict(training, LEVEL, method="adaptive")
        scored = hidden.to_numpy()
        medians.append(np.median(errors_on(shown, truth)))
        covered = covers(shown, truth).to_numpy()
        support = np.broadcast_to(scores.count(), scores.shape)
        cells.append(pd.DataFrame({"covered": covered[scored], "support": support[scored]}))
    pooled = pd.concat(cells)
    yield {"values": "any", "coverage": pooled["covered"].mean(), "error": np.median(medians)}
    bands = pd.cut(
        pooled["support"], [0, 8, 12, 25, np.inf], labels=["to 8", "9 to 12", "13 to 25", "over 25"]
    )
    for band, coverage in pooled.groupby(bands, observed=True)["covered"].mean().items():
        yield {"values": band, "coverage": coverage}


def thin(folder: Path, seed: int) -> Iterator[Row]:
    rng = np.random.default_rng(seed)
    tables = [table_of(folder, name).dropna() for name in LEADERBOARDS]

    def case(name: str, splits: list[tuple[pd.DataFrame, pd.DataFrame]]) -> Row:
        figures = [cell_figures(Population.from_dataframe(a, True), b, rng) for a, b in splits]
        return {"case": name, **pd.DataFrame(figures).mean()}

    for size in (3, 5, 8, 15, 30):
        shuffled = [table.sample(frac=1, random_state=rng) for table in tables for _ in range(8)]
        yield case(f"{size} rows", [(t.iloc[:size], t.iloc[size : size + 100]) for t in shuffled])
    splits = []
    for _ in range(3):
        models = tables[0].sample(frac=1, random_state=rng)
        runs = pd.concat([models.iloc[:100]] * 3, ignore_index=True)
        splits.append((runs + rng.normal(0, 0.005, runs.shape), models.iloc[100:]))
    yield case("three runs of each model", splits)


def across_blocks(table: pd.DataFrame, links: int, rng: np.random.Generator) -> float:
    """The coverage of the second half of the features, from the first.

    Of 80 training rows, `links` are whole. The others have one half of the features or the other.
    """
    table = table.dropna().sample(frac=1, random_state=rng)
    training, test, half = table.iloc[:80].copy(), table.iloc[80:400], table.shape[1] // 2
    training.iloc[links:40, half:] = training.iloc[40:, :half] = np.nan
    pop = Population.from_dataframe(training, True)
    shown = pop.predict(test.iloc[:, :half], LEVEL, method="adaptive")
    return covers(shown, test).iloc[:, half:].to_numpy().mean()


def unlinked(folder: Path, seed: int) -> Iterator[Row]:
    rng = np.random.default_rng(seed)
    for name in [*LEADERBOARDS, "bfi"]:
        yield {"table": name, "coverage": across_blocks(table_of(folder, name), 0, rng)}


PARTS: Parts = {
    "strongest": ("The strongest fifth", lambda folder, seed: extremes(folder, seed, 1)),
    "weakest": ("The weakest fifth", lambda folder, seed: extremes(folder, seed, -1)),
    "newest": ("The newest fifth", newest),
    "averages": ("Averages inside the table, from chosen features", averages),
    "flagged": ("Entities called outside the table", flagged),
    "ordinary": ("Ordinary splits", ordinary),
    "sparse": ("BenchPress's folds, by a feature's count of values; the median error", sparse),
    "thin": ("Few rows, and near twins", thin),
    "unlinked": ("Features that no row links", unlinked),
}


def measured_by(python: str, folder: Path, seed: int, part: str) -> list[Row]:
    command = [python, sys.argv[0], str(folder), "--seed", str(seed), "--only", part, "--json"]
    environment = child_environment(is_other_python=True)
    result = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True)
    return list(json.loads(result.stdout))


def report(title: str, rows: list[Row], release: list[Row] | None) -> None:
    table = pd.DataFrame(rows)
    if release is not None:
        before = pd.DataFrame(release)
        for name in table.columns[1:]:
            if name in ERRORS:
                table[name] /= before[name]
                table = table.rename(columns={name: f"{name} / release's"})
            else:
                place = table.columns.get_loc(name) + 1
                table.insert(place, "release's", before[name], allow_duplicates=True)
    if table.columns[0] == "table":
        table.loc[len(table)] = ["mean", *table.iloc[:, 1:].mean()]
    show(title, table)


def run(description: str | None, parts: Parts, *, not_in_release: Collection[str]) -> None:
    parser = arguments(description)
    parser.add_argument("--release", metavar="PYTHON", help="an interpreter to compare with")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--json", action="store_true", help="print each part as a line of JSON")
    options = parser.parse_args()
    for part in options.only:
        title, measure = parts[part]
        rows = list(measure(options.data, options.seed))
        if options.json:
            json.dump(rows, sys.stdout)
            print(flush=True)
        elif options.release and part not in not_in_release:
            report(title, rows, measured_by(options.release, options.data, options.seed, part))
        else:
            report(title, rows, None)


if __name__ == "__main__":
    run(__doc__, PARTS, not_in_release=["flagged"])
