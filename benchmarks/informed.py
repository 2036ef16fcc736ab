"""What names and attributes add to adaptive, and what they cost.

python benchmarks/informed.py DATA [--seed 2026] [--splits 10] [--only PART ...] [--tables NAME ...]

A ratio is informed's figure over adaptive's in the same run.
"""

from __future__ import annotations

import argparse
import multiprocessing
import resource
import time
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import gmean

from scoring import covers, errors_on, intervals_on
from skillinfer import Population, validation
from skillinfer.methods import Informed
from tables import TABLES, Row, arguments, benchpress, benchpress_folds, load, show

PAIR = ["adaptive", "informed"]
#: Every attribute of a table's `_meta` file but its family.
ATTRIBUTES = {
    "llm_mmlu_subjects": ["Instruct", "date", "#Params (B)"],
    "llm_v2_subtasks": ["Instruct", "date", "#Params (B)"],
    "timm": ["img_size", "param_count"],
    "bfi": ["gender", "education", "age"],
}
BENCHPRESS_ATTRIBUTES = ["provider", "release_date", "reasoning", "open_weights"]

Options = argparse.Namespace


def evaluate(pop: Population, options: Options, share: float = 0.3, **more: Any) -> pd.DataFrame:
    more = {"methods": PAIR, "seed": options.seed, "n_splits": options.splits} | more
    results = validation.held_out_evaluation(pop, share, **more)
    return results.groupby("method")[["rmse", "crps", "calibration_coverage"]].mean()


def ratio(means: pd.DataFrame, metric: str = "rmse", method: str = "informed") -> float:
    return float(means[metric][method] / means[metric]["adaptive"])


def errors(options: Options) -> Iterator[Row]:
    rows = []
    for name in options.tables:
        pop, family = load(options.data, name), TABLES[name]
        four = 4.2 / len(pop.feature_names)
        plain = evaluate(pop, options)
        row = {"30%": ratio(plain), "four": ratio(evaluate(pop, options, four))}
        row |= {"CRPS": ratio(plain, "crps"), "coverage": plain["calibration_coverage"]["informed"]}
        if family:
            apart = evaluate(pop, options, groups=family)
            row |= {
                "apart": ratio(apart),
                "apart, four": ratio(evaluate(pop, options, four, groups=family)),
            }
            row |= {
                "apart, CRPS": ratio(apart, "crps"),
                "apart, coverage": apart["calibration_coverage"]["informed"],
            }
        labels = np.random.default_rng(options.seed).permutation(pop.matrix.index)
        shuffled = Population.from_dataframe(pop.matrix.set_axis(labels), True, bounds=pop.bounds)
        rows.append(row | {"shuffled": ratio(evaluate(shuffled, options))})
        yield {"table": name, **rows[-1]}
    yield {"table": "geometric mean", **pd.DataFrame(rows)[["30%", "four"]].apply(gmean)}


def attributes(options: Options) -> Iterator[Row]:
    for name in filter(ATTRIBUTES.get, options.tables):
        pop = load(options.data, name)
        methods = {"adaptive": "adaptive", "told": Informed(attributes=ATTRIBUTES[name])}
        for groups in dict.fromkeys([None, TABLES[name]]):
            usual, four = (
                evaluate(pop, options, share, methods=methods, groups=groups)
                for share in (0.3, 4.2 / len(pop.feature_names))
            )
            figures = {"30%": ratio(usual, method="told"), "four": ratio(four, method="told")}
            yield {
                "table": name,
                "groups": groups,
                **figures,
                "coverage": usual["calibration_coverage"]["told"],
            }


def surprise_rows(
    pop: Population, family: str, apart: bool, groups: str | None, seed: int
) -> Iterator[Row]:
    rng, families = np.random.default_rng(seed), pop.attributes[family].fillna("")
    table = (pop.matrix - pop.matrix.min()) / (pop.matrix.max() - pop.matrix.min())
    units = pd.factorize(families)[0] if apart else np.arange(len(table))
    is_tested = rng.permutation(units.max() + 1)[units] < 0.2 * (units.max() + 1)
    known = Population.from_dataframe(table[~is_tested], attributes=pop.attributes[~is_tested])
    test = table[is_tested & (families.isin(families[~is_tested]) != apart)]
    order = rng.random(test.shape).argsort(axis=1)
    mean = {"mean": dict.fromkeys(test.columns, 1.0)}
    for method in PAIR:
        fitted = known.fit(method, groups=groups, seed=seed)
        for observed, count in (("none", 0), ("30%", int(0.3 * test.shape[1]))):
            given = (test + rng.normal(0, 0.02, test.shape)).where(order < count)
            cells = fitted.predict(given, 0.9, method=method, noise=0.02)
            means = fitted.predict(given, 0.9, method=method, noise=0.02, targets=mean)
            covered = covers(cells, test).where(given.isna())
            yield {
                "method": method,
                "observed": observed,
                "entities": len(test),
                "rmse": np.sqrt(((cells.mean - test) ** 2).where(given.isna()).mean(axis=1)).sum(),
                "cells": covered.mean(axis=1).sum(),
                "means": test.mean(axis=1)
                .between(means.ci_lower["mean"], means.ci_upper["mean"])
                .sum(),
            }


def siblings(options: Options) -> Iterator[Row]:
    """Coverage for entities with and without a family in the table, whichever the fit expected."""
    for name in filter(TABLES.get, options.tables):
        pop, family = load(options.data, name), str(TABLES[name])
        for apart, groups in ((False, None), (False, family), (True, None), (True, family)):
            seeds = range(options.seed, options.seed + options.splits)
            found = pd.DataFrame(
                row for seed in seeds for row in surprise_rows(pop, family, apart, groups, seed)
            )
            sums = found.groupby(["method", "observed"]).sum()
            base, ours = (sums.loc[each].div(sums.loc[each, "entities"], axis=0) for each in PAIR)
            yield {
                "table": name,
                "siblings": not apart,
                "fit's groups": groups,
                "cells": ours["cells"]["30%"],
                "adaptive's": base["cells"]["30%"],
                "mean": ours["means"]["30%"],
                "adaptive's mean": base["means"]["30%"],
                "rmse": ours["rmse"]["30%"] / base["rmse"]["30%"],
                "name only: cells": ours["cells"]["none"],
                "its mean": ours["means"]["none"],
                "its rmse": ours["rmse"]["none"] / base["rmse"]["none"],
            }


def wrong_names(options: Options) -> Iterator[Row]:
    """A random fifth of the rows is tested under each other's names."""
    for name in filter(TABLES.get, options.tables):
        table, found = load(options.data, name).matrix, []
        for seed in range(options.seed, options.seed + options.splits):
            rng = np.random.default_rng(seed)
            test = table.sample(frac=0.2, random_state=rng)
            known = Population.from_dataframe(table.drop(test.index), True)
            test = test.set_axis(rng.permutation(test.index))
            order = rng.random(test.shape).argsort(axis=1)
            for method, count in product(PAIR, (0, 1, 4)):
                shown = known.predict(test.where(order < count), 0.9, method=method)
                is_hidden = order >= count
                misses = ((shown.mean - test) / table.std()).to_numpy()[is_hidden]
                covered = covers(shown, test).to_numpy()[is_hidden]
                found.append((count, method, np.sqrt(np.nanmean(misses**2)), covered.mean()))
        rows = pd.DataFrame(found, columns=["count", "method", "rmse", "coverage"])
        for count, some in rows.groupby("count"):
            means = some.groupby("method").mean()
            yield {"table": name, "observed": count, "rmse": ratio(means), **means["coverage"]}


def beyond(options: Options) -> Iterator[Row]:
    """The strongest fifth, from the rest."""
    for name in filter(TABLES.get, options.tables):
        means = evaluate(load(options.data, name), options, order_by="level")
        yield {
            "table": name,
            "rmse": ratio(means),
            "CRPS": ratio(means, "crps"),
            **means["calibration_coverage"],
        }


def published_folds(options: Options) -> Iterator[Row]:
    """Medians over BenchPress's folds. A development seed draws nine like them instead."""
    scores, bounds = benchpress(options.data)
    about = pd.read_csv(options.data / "benchpress_scores_meta.csv", index_col=0)
    folds = benchpress_folds(options.data)
    if options.seed < 10:
        rng = np.random.default_rng(options.seed)
        draws = [
            (scores * 0 + rng.random(scores.shape)).rank(axis=1)
            + rng.integers(3, size=(len(scores), 1))
            for _ in range(3)
        ]
        folds = [ranks % 3 == third for ranks in draws for third in range(3)]
    methods = {name: name for name in PAIR} | {
        "with attributes": Informed(attributes=BENCHPRESS_ATTRIBUTES)
    }
    found = []
    for hidden in folds:
        for name, method in methods.items():
            start = time.process_time()
            pop = Population.from_dataframe(scores.mask(hidden), bounds=bounds, attributes=about)
            told = {"attributes": about} if name == "with attributes" else {}
            shown = pop.predict(scores.mask(hidden), 0.9, method=method, **told)
            truth = scores.where(hidden)
            found.append(
                {
                    "method": name,
                    "median error": np.median(errors_on(shown, truth)),
                    **intervals_on(shown, truth),
                    "CPU seconds": time.process_time() - start,
                }
            )
    for name, row in pd.DataFrame(found).groupby("method", sort=False).median().iterrows():
        yield {"method": name, **row}


def times(options: Options) -> Iterator[Row]:
    """The least of three evaluations of three splits each, on one thread."""
    for name in options.tables:
        pop, seconds = load(options.data, name), {method: [] for method in PAIR}
        for method in PAIR * 3:
            start = time.process_time()
            evaluate(pop, options, methods=[method], n_splits=3, n_threads=1)
            seconds[method].append(time.process_time() - start)
        base, ours = (min(seconds[method]) for method in PAIR)
        yield {"table": name, "adaptive's seconds": base, "ratio": ours / base}


def long_table(method: str, n_rows: int, seed: int) -> tuple[float, float, float]:
    """Seconds and added peak megabytes to fit, and predict 1,000; and the RMSE."""
    rng, size = np.random.default_rng(seed), n_rows + 1000
    words = ["".join(letters) for letters in rng.choice(list("abcdefghijklmnop"), (size // 5, 7))]
    families = rng.integers(len(words), size=size)
    values = rng.normal(size=(len(words), 20))[families] + 0.5 * rng.normal(size=(size, 20))
    values += rng.normal(size=(size, 1))
    names = [f"{words[family]}-{i % 70}b-chat-v{i}" for i, family in enumerate(families)]
    table = pd.DataFrame(values, names)
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    pop = Population.from_dataframe(table.iloc[:n_rows], n_threads=1)
    misses = pop.predict(table.iloc[n_rows:, :6], method=method).mean - table.iloc[n_rows:]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return (
        time.process_time() - start,
        (peak - before) / 1024,
        float(np.sqrt((misses.iloc[:, 6:] ** 2).mean(axis=None))),
    )


def long_tables(options: Options) -> Iterator[Row]:
    """Generated families of about five, with 20 features. The fastest of three processes each."""
    for n_rows in (25_000, 50_000, 100_000):
        with multiprocessing.get_context("forkserver").Pool(1, maxtasksperchild=1) as pool:
            runs = [pool.apply(long_table, (method, n_rows, options.seed)) for method in PAIR * 3]
        base, ours = min(runs[::2]), min(runs[1::2])
        figures = {"seconds": ours[0], "time": ours[0] / base[0], "rmse": ours[2] / base[2]}
        yield {"rows": n_rows, **figures, "MB": ours[1], "adaptive's MB": base[1]}


PARTS = {
    part.__name__: part
    for part in (
        errors,
        attributes,
        siblings,
        wrong_names,
        beyond,
        published_folds,
        times,
        long_tables,
    )
}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    options = parser.parse_args()
    for name in options.only:
        show(name, list(PARTS[name](options)))


if __name__ == "__main__":
    main()
