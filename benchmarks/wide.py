"""Time, peak memory and file size on wide tables of right and wrong answers.

python benchmarks/wide.py [--release PYTHON] [--only PART ...]

With --release, one split is timed in turns with that interpreter's skillinfer. Each measurement
has a process of its own, and one thread.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd

import skillinfer
from scoring import finish
from skillinfer import DataWarning, Population, validation
from timing import child_environment, factor_table, peak_megabytes, seconds, timed

SEED = 2026
ROUNDS = 5


def item_table(rows, items, holes=0.0):
    """Answers of 0 and 1 from a logistic model with one general ability and five lesser ones."""
    rng = np.random.default_rng(SEED)
    slopes = np.vstack([rng.lognormal(0, 0.4, items), rng.normal(0, 0.4, (5, items))])
    difficulty, cells = rng.normal(0, 1.5, items), np.empty((rows, items))
    for row in cells:
        row[:] = rng.normal(size=6) @ slopes - difficulty > rng.logistic(size=items)
        row[rng.random(items) < holes] = np.nan
    return pd.DataFrame(cells, columns=[f"item {j}" for j in range(items)], copy=False)


def split():
    pop = Population.from_dataframe(item_table(300, 5_000))
    results = []

    def evaluate():
        options = {"n_splits": 1, "methods": ["kalman"], "seed": SEED, "n_threads": 1}
        results.append(validation.held_out_evaluation(pop, **options))

    return {"seconds": seconds(evaluate, at_least=1), "rmse": results[0]["rmse"].mean()}


def large():
    """The peak is the whole process's, with the caller's DataFrame."""
    table, fitted = item_table(400, 30_000, holes=0.01), []
    new = item_table(430, 30_000).iloc[400:].copy()

    def fit():
        fitted.append(Population.from_dataframe(table, bounds=(0, 1), n_threads=1))

    def assess():
        finish(skillinfer.Assessment(fitted[0], new.index, budget=3_000, seed=SEED), new)

    steps = {"fit": fit, "choose 100": lambda: fitted[0].select(100), "assess 30": assess}
    times = {f"{step}, s": timed(work) for step, work in steps.items()}
    return times | {"in all, s": sum(times.values()), "peak, MB": peak_megabytes()}


def own_features():
    """kalman's intervals for 200 entities with ten features each, with and without a matrix."""
    from skillinfer._native import core

    table = factor_table(1_200, 3_000)
    order = np.random.default_rng(SEED).random((200, table.shape[1])).argsort(axis=1)
    given, times = table[1_000:].where(order < 10), {}
    for form, is_wide in (("wide", True), ("full matrix", False)):
        with mock.patch.object(core, "is_wide", return_value=is_wide):
            pop = Population.from_dataframe(table[:1_000], n_threads=1)
            _ = pop.predict(given[:5]).std  # the first call also prepares the check for novelty
            times[f"{form}, s"] = seconds(lambda pop=pop: pop.predict(given).std, at_least=1)
    return times | {"times as long": times["wide, s"] / times["full matrix, s"]}


def file():
    table = item_table(69, 5_463)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model"
        Population.from_dataframe(table).save(path)
        return {"model, MB": path.stat().st_size / 1e6, "table, MB": table.size * 8 / 1e6}


PARTS = {
    "split": ("300 × 5,000, kalman, one split", split),
    "large": ("400 × 30,000 with 1% holes", large),
    "own-features": ("1,000 × 3,000, 200 entities with their own features", own_features),
    "file": ("A saved 69 × 5,463 model", file),
}


def measured(part, release=None):
    """By this interpreter, or by the release's."""
    environment = child_environment(is_other_python=bool(release))
    command = [release or sys.executable, __file__, "--measure", part]
    return json.loads(subprocess.check_output(command, env=environment))


def show(title, figures):
    print(f"{title}:", "; ".join(f"{name} {value:,.3f}" for name, value in figures.items()))


def race_splits(release):
    pairs = [(measured("split"), measured("split", release)) for _ in range(ROUNDS)]
    ours, theirs = (pd.DataFrame(side) for side in zip(*pairs, strict=True))
    ratios = theirs["seconds"] / ours["seconds"]
    show(PARTS["split"][0], ours.median())
    show("  the release", theirs.median())
    print(f"  {ratios.median():.1f}× as fast ({ratios.min():.1f} to {ratios.max():.1f});", end=" ")
    print(f"the RMSE differs by {(ours['rmse'] - theirs['rmse']).abs().max():.0e}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--release", metavar="PYTHON", help="an interpreter to compare with")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--measure", choices=PARTS, help="print this part's figures as JSON")
    options = parser.parse_args()
    if options.measure:
        warnings.simplefilter("ignore", DataWarning)
        print(json.dumps(PARTS[options.measure][1]()))
        return
    for part in options.only:
        if part == "split" and options.release:
            race_splits(options.release)
            continue
        show(PARTS[part][0], measured(part))
        if part == "file" and options.release:  # the large table is above the release's limit
            show("  the release", measured(part, options.release))


if __name__ == "__main__":
    main()
