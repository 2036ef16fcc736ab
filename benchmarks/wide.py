"""Time, peak memory and file size on wide tables of right and wrong answers.

python benchmarks/wide.py [--release PYTHON] [--only PART ...]

With --release, one split is timed in turns with that interpreter's skillinfer. Each measurement
has a process of its own, and one thread.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import skillinfer
from skillinfer import DataWarning, Population, validation
from timing import peak_megabytes, seconds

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


def assess(pop, new):
    run = skillinfer.Assessment(pop, new.index, budget=3_000, seed=SEED)
    while len(batch := run.ask()):
        cells = new.index.get_indexer(batch["entity"]), new.columns.get_indexer(batch["feature"])
        run.tell(batch.assign(value=new.to_numpy()[cells]))
    return run.results()


def large():
    """The peak is the whole process's, with the caller's DataFrame."""
    table, times = item_table(400, 30_000, holes=0.01), {}
    new = item_table(430, 30_000).iloc[400:].copy()

    def timed(step, work):
        start = time.perf_counter()
        result = work()
        times[f"{step}, s"] = time.perf_counter() - start
        return result

    pop = timed("fit", lambda: Population.from_dataframe(table, bounds=(0, 1), n_threads=1))
    timed("choose 100", lambda: pop.select(100))
    timed("assess 30", lambda: assess(pop, new))
    return times | {"in all, s": sum(times.values()), "peak, MB": peak_megabytes()}


def file():
    table = item_table(69, 5_463)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model"
        Population.from_dataframe(table).save(path)
        return {"model, MB": path.stat().st_size / 1e6, "table, MB": table.size * 8 / 1e6}


PARTS = {
    "split": ("300 × 5,000, kalman, one split", split),
    "large": ("400 × 30,000 with 1% holes", large),
    "file": ("A saved 69 × 5,463 model", file),
}


def measured(part, release=None):
    """By this interpreter, or by the release's."""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    if release:
        environment.pop("PYTHONPATH", None)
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
