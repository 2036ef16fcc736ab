"""Speed on Linux, as ratios within one run. docs/speed.md says how to set up the peer.

OPENBLAS_NUM_THREADS=1 python benchmarks/speed.py --peer PEER/bin/python
"""

import argparse
import json
import os
import subprocess
import sys
import warnings
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from sklearn.impute import KNNImputer

import batched_numpy
import skillinfer
from skillinfer import Population, validation
from skillinfer._fits import fits_of
from skillinfer._native import INSTRUCTION_SET
from timing import factor_table, race, seconds

evaluate = partial(validation.held_out_evaluation, n_threads=1)


def against_peer(python, onet):
    command = [python, Path(__file__).with_name("peer.py")]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as peer:

        def ask(job):
            print(job, file=peer.stdin, flush=True)
            return json.loads(peer.stdout.readline())

        theirs = ask("evaluation")[1]
        race("O*NET evaluation / peer", lambda: evaluate(onet), lambda: ask("evaluation")[0], 9)
        with_adaptive = partial(evaluate, onet, methods=["kalman", "knn", "prior", "adaptive"])
        race("the same with adaptive / peer without", with_adaptive, lambda: ask("evaluation")[0])
        curve = partial(validation.active_learning_curve, onet, onet.matrix.iloc[0])
        race("learning curve / the peer's Profile", curve, lambda: ask("curve")[0])
    ours = evaluate(onet).groupby("method")[[*theirs, "crps"]].mean()
    print(pd.concat({"ours": ours, "peer": pd.DataFrame(theirs)}, axis=1).round(4).to_string())


def against_numpy(onet):
    tables = {
        "O*NET": (onet, 10),
        "ESCO": (skillinfer.datasets.esco(), 10),
        "1,000 × 1,000": (Population.from_dataframe(factor_table(1000, 1000)), 1),
    }
    for name, (pop, n_splits) in tables.items():
        ours = partial(evaluate, pop, n_splits=n_splits)
        theirs = partial(batched_numpy.held_out_evaluation, pop.matrix, n_splits)
        errors = [run().groupby("method")["rmse"].mean() for run in (ours, theirs)]
        np.testing.assert_allclose(*errors, rtol=0.03)
        race(f"{name} evaluation / batched NumPy", ours, partial(seconds, theirs), 3)


def against_imputer(onet):
    train, test = onet.matrix[:716], onet.matrix[716:]
    masked = test.where(np.random.default_rng(0).random(test.shape).argsort(axis=1) < 36)
    pop, imputer = Population.from_dataframe(train), KNNImputer(n_neighbors=10, weights="distance")
    cells, noise = np.ascontiguousarray(masked), np.zeros(120)
    theirs = partial(seconds, lambda: imputer.fit(train.to_numpy()).transform(cells))
    model = fits_of(pop).model("knn")
    race("knn, arrays / KNNImputer", lambda: model.predict(cells, noise), theirs)
    race("knn, DataFrames / KNNImputer", lambda: pop.predict(masked, method="knn").mean, theirs)


def shared_observed_set(onet):
    pop = Population.from_dataframe(onet.matrix)
    batch = factor_table(100_000, 36).set_axis(onet.feature_names[:36], axis=1)
    cells, gain = batch.to_numpy(), np.random.default_rng(0).normal(size=(36, 120))
    product = partial(seconds, lambda: cells @ gain)
    race("100,000 rows, one observed set / bare product", lambda: pop.predict(batch).mean, product)


def two_threads(onet):
    large = Population.from_dataframe(factor_table(40_000, 120))
    for name, pop, n_splits in (
        ("O*NET, 300 splits", onet, 300),
        ("40,000 × 120, 1 split", large, 1),
    ):
        one, two = (partial(evaluate, pop, n_splits=n_splits, n_threads=n) for n in (1, 2))
        assert one().equals(two())
        race(f"{name}: two threads / one", two, partial(seconds, one))


def import_time():
    code = "import pandas, timeit; print(timeit.timeit('import skillinfer{}', number=1))"
    for suffix in ("", ".validation"):
        command = [sys.executable, "-c", code.format(suffix)]
        extra = median(float(subprocess.check_output(command)) for _ in range(3))
        print(f"import skillinfer{suffix} adds {extra * 1000:.0f} ms to pandas")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", help="the Python of the peer's environment")
    peer = parser.parse_args().peer
    warnings.simplefilter("ignore", skillinfer.DataWarning)
    onet = skillinfer.datasets.onet()
    print(f"{INSTRUCTION_SET:<58}{'ours':>12}{'theirs':>13}  theirs / ours")
    if peer:
        against_peer(peer, onet)
    against_numpy(onet)
    two_threads(onet)
    # Prediction uses every CPU that the process may run on.
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    against_imputer(onet)
    shared_observed_set(onet)
    import_time()


if __name__ == "__main__":
    main()
