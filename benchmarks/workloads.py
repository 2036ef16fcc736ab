"""The work that speed.py times. As a script, this is a worker that waits for its turns.

It may run under the release or the peer, so each workload imports what it alone needs, and those
that they share use only what all three offer. A workload does its set-up, and returns the call
to time.
"""

import json
import os
import subprocess
import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import skillinfer
from timing import factor_table, serve

#: A profile's work is done for this many entities, each with ten features of its own.
ENTITIES = 50


def population(table, data, seed):
    if table in ("onet", "esco"):
        return getattr(skillinfer.datasets, table)()
    if table == "bfi":
        answers = pd.read_csv(Path(data) / "bfi.csv", index_col=0)
        hidden = np.random.default_rng(seed).random(answers.shape) < 0.5
        return skillinfer.Population.from_dataframe(answers.mask(hidden))
    if table == "benchpress":
        from tables import benchpress

        scores, bounds = benchpress(Path(data))
        return skillinfer.Population.from_dataframe(scores, True, bounds=bounds)
    return skillinfer.Population.from_dataframe(factor_table(*table))


def evaluation(seed, table="onet", data=None, **options):
    from skillinfer import validation

    pop = population(table, data, seed)
    return partial(validation.held_out_evaluation, pop, seed=seed, **options)


def numpy_evaluation(seed, table, n_splits):
    import batched_numpy

    matrix = population(table, None, seed).matrix
    return partial(batched_numpy.held_out_evaluation, matrix, n_splits)


def curve(seed):
    from skillinfer import validation

    pop = skillinfer.datasets.onet()
    return partial(validation.active_learning_curve, pop, pop.matrix.iloc[0], seed=seed)


def curve_by_hand(seed):
    """The peer has no active_learning_curve, so this is the default one on its Profile."""
    pop = skillinfer.datasets.onet()

    def work():
        truth, rng, errors = pop.matrix.iloc[0], np.random.default_rng(seed), []
        for is_random in (False, True) * 10:
            new, order = pop.profile(noise=0.05), rng.permutation(truth.index)
            for step in range(20):
                feature = order[step] if is_random else new.most_uncertain(1)["feature"].iloc[0]
                new.observe(feature, truth[feature] + rng.normal(0, 0.05))
                errors.append(np.sqrt(np.mean((new.mu - truth.to_numpy()) ** 2)))

    return work


def profile(seed, read, **options):
    """Rows of O*NET as they come, so some are outside the table and are warned of."""
    pop, rng, cases = skillinfer.datasets.onet(), np.random.default_rng(seed), []
    for row in rng.choice(len(pop.matrix), ENTITIES, replace=False):
        cells = pop.matrix.iloc[row].sample(15, random_state=rng)
        cases.append((cells.iloc[:10].to_dict(), dict.fromkeys(cells.index[10:], 1.0)))

    def work():
        for values, weights in cases:
            new = pop.profile(**options)
            if read == "mean(feature)":
                wanted = next(iter(weights))
                for feature, value in values.items():
                    new.observe(feature, value)
                    new.mean(wanted)
            elif read == "match_score":
                new.observe_many(values).match_score(weights, threshold=0.5)
            else:
                getattr(new.observe_many(values), read)()

    return work


def one_row(seed, method):
    """Entities with ten values, each as a batch of its own."""
    pop, rng = skillinfer.datasets.onet(), np.random.default_rng(seed)
    rows = rng.choice(len(pop.matrix), ENTITIES, replace=False)
    frames = [pop.matrix.iloc[[row]].sample(10, axis=1, random_state=rng) for row in rows]

    def work():
        for frame in frames:
            _ = pop.predict(frame, method=method).mean

    return work


def command(seed, folder, name):
    def run(*arguments):
        line = [sys.executable, "-m", "skillinfer", *arguments]
        subprocess.run(line, check=True, cwd=folder, capture_output=True)

    if name == "evaluate":
        return partial(run, "evaluate")
    model = f"{os.getpid()}.model"  # each side reads what it wrote itself
    run("fit", "onet", "--output", model)
    cells = skillinfer.datasets.onet().matrix.iloc[0].sample(10, random_state=seed)
    return partial(run, "predict", model, *(f"{name}={value}" for name, value in cells.items()))


def read_csv(seed, path, by_pandas=False):
    from skillinfer.io import read_table

    return partial(pd.read_csv, path, index_col=0) if by_pandas else partial(read_table, path)


def knn(seed, by_imputer=False):
    from sklearn.impute import KNNImputer

    table = skillinfer.datasets.onet().matrix
    train, test = table[:716], table[716:]
    masked = test.where(np.random.default_rng(seed).random(test.shape).argsort(axis=1) < 36)
    if by_imputer:
        imputer = KNNImputer(n_neighbors=10, weights="distance")
        return lambda: imputer.fit(train.to_numpy()).transform(masked.to_numpy())
    pop = skillinfer.Population.from_dataframe(train)
    return lambda: pop.predict(masked, method="knn").mean


def shared_observed_set(seed, by_product=False):
    pop = skillinfer.Population.from_dataframe(skillinfer.datasets.onet().matrix)
    batch = factor_table(100_000, 36).set_axis(pop.feature_names[:36], axis=1)
    cells, gain = batch.to_numpy(), np.random.default_rng(seed).normal(size=(36, 120))
    return (lambda: cells @ gain) if by_product else (lambda: pop.predict(batch).mean)


def scores_of(result):
    """Each method's mean errors, if the result is an evaluation's."""
    if not isinstance(result, pd.DataFrame) or "method" not in result:
        return {}
    names = [name for name in ("rmse", "crps", "calibration_coverage") if name in result]
    return result.groupby("method")[names].mean().to_dict("index")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    workload, settings = sys.argv[1], json.loads(sys.argv[2])
    serve(globals()[workload](**settings), scores_of)
