"""adaptive on wide tables: beside its dense form, on the mean of all features, and at size.

python benchmarks/wide_adaptive.py DATA [--seed 2026] [--only PART ...]
"""

from __future__ import annotations

import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd

from skillinfer import Population, validation
from skillinfer._native import core
from tables import ITEM_TABLES, Row, arguments, items_of, show
from timing import factor_table, peak_megabytes, timed

LEVEL = 0.9
N_OBSERVED = 100
#: Still wide for every table, and few enough for the dense form.
N_SAMPLED = 1100
#: Each test entity is masked repeatedly, until there are about this many cases in a split.
CASES = 200


def held_out(table: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, float]:
    """The scores for each share observed, and the seconds that they took."""
    pop, start = Population.from_dataframe(table), time.perf_counter()
    results = validation.held_out_evaluation(
        pop, [0.01, 0.1, 0.3], 2, methods=["adaptive"], seed=seed
    )
    scores = results.groupby("frac_observed")[["rmse", "crps", "calibration_coverage"]].mean()
    return scores, time.perf_counter() - start


def beside_dense(folder: Path, seed: int) -> Iterator[Row]:
    for name in ITEM_TABLES:
        table = items_of(folder, name).sample(N_SAMPLED, axis=1, random_state=seed)
        wide, seconds = held_out(table, seed)
        with mock.patch.object(core, "is_wide", return_value=False):
            dense, dense_seconds = held_out(table, seed)
        for share, ratios in (wide / dense).iterrows():
            yield {
                "table": name,
                "observed": share,
                "rmse / dense": ratios["rmse"],
                "crps / dense": ratios["crps"],
                "coverage": wide.loc[share, "calibration_coverage"],
                "dense's": dense.loc[share, "calibration_coverage"],
                "times faster": dense_seconds / seconds,
            }


def mean_cases(table: pd.DataFrame, is_test: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    """The mean of all features, from random ones and from those that `select` chose."""
    pop, test = Population.from_dataframe(table[~is_test]), table[is_test]
    repeated = pd.concat([test] * max(1, CASES // len(test)), ignore_index=True)
    is_seen = rng.random(repeated.shape).argsort(axis=1) < N_OBSERVED
    targets, cases = {"all": dict.fromkeys(table.columns, 1.0)}, []
    for_cells, for_mean = (pop.select(N_OBSERVED, targets=t).features for t in (None, targets))
    ways = {
        "random": (repeated.where(is_seen), repeated.mean(axis=1)),
        "chosen for the mean": (test[for_mean], test.mean(axis=1)),
        "chosen for the cells": (test[for_cells], test.mean(axis=1)),
    }
    for way, (observed, truth) in ways.items():
        shown = pop.predict(observed, LEVEL, method="adaptive", targets=targets)
        covered = truth.between(shown.ci_lower["all"], shown.ci_upper["all"])
        gaussian = pop.predict(observed, LEVEL, method="kalman", targets=targets)
        columns = {
            "features": way,
            "coverage": covered,
            "covered or outside": covered | shown.outside,
            "kalman's coverage": truth.between(gaussian.ci_lower["all"], gaussian.ci_upper["all"]),
            "error": (shown.mean["all"] - truth).abs(),
            "plain mean's": (observed.mean(axis=1) - truth).abs(),
        }
        cases.append(pd.DataFrame(columns))
    return pd.concat(cases)


def means(folder: Path, seed: int) -> Iterator[Row]:
    rng = np.random.default_rng(seed)
    for name in ITEM_TABLES:
        table = items_of(folder, name)
        folds = rng.permutation(len(table)) % 5
        ranks = table.mean(axis=1).rank(method="first", pct=True).to_numpy()
        tests = {"ordinary": [folds == fold for fold in range(5)], "strongest": [ranks > 0.8]}
        for entities, splits in tests.items():
            cases = pd.concat([mean_cases(table, is_test, rng) for is_test in splits])
            for way, figures in cases.groupby("features", sort=False).mean().iterrows():
                yield {"table": name, "entities": entities, "features": way, **figures}


def cost(name: str, table: pd.DataFrame, new: pd.DataFrame) -> Row:
    pop, targets = Population.from_dataframe(table), {"all": dict.fromkeys(table.columns, 1.0)}
    observed = new.iloc[:, :N_OBSERVED]
    row = {
        "table": name,
        "fit, s": timed(lambda: pop.profile(method="adaptive").mean()),
        f"{len(new)} means, s": timed(
            lambda: pop.predict(observed, method="adaptive", targets=targets).std
        ),
    }
    with tempfile.TemporaryDirectory() as folder:
        pop.save(path := Path(folder) / "model")
        row["file / table"] = path.stat().st_size / table.to_numpy().nbytes
    return row | {"peak so far, MB": peak_megabytes()}


def size(folder: Path, seed: int) -> Iterator[Row]:
    table = items_of(folder, "openllm_v2")
    yield cost("openllm_v2", table, table.iloc[:30])
    table = factor_table(430, 30_000)
    table = table.mask(np.random.default_rng(seed).random(table.shape) < 0.01)
    yield cost("400 × 30,000, 1% holes", table.iloc[:400], table.iloc[400:])


PARTS: dict[str, tuple[str, Callable[[Path, int], Iterator[Row]]]] = {
    "size": ("Time and memory", size),
    "means": (f"The mean of all features, from {N_OBSERVED}", means),
    "dense": (f"Held-out cells of {N_SAMPLED:,} random features", beside_dense),
}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()
    for part in options.only:
        title, measure = PARTS[part]
        show(title, list(measure(options.data, options.seed)))


if __name__ == "__main__":
    main()
