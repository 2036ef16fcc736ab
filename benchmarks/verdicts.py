"""How often are equal models told apart, and how often is a real gap found?

    python benchmarks/verdicts.py [--trials 100] [--seed 0]

Each trial draws a new table in which y = Σ w·x + noise, with the features in equal blocks. Each
model sees one block, so equal weights make the models equally good by symmetry. For a real gap,
the first block's weights are raised.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.base import BaseEstimator

from skillinfer.evaluation import Study, compare_predictions, compare_scores

ROWS, BLOCK = 200, 4
REAL_GAP = 2.0
METHODS = ("skillinfer", "plain t-test", "seeds as samples")


def draw_table(rng: np.random.Generator, strength: float, *, blocks: int = 2, rows: int = ROWS):
    """`strength` multiplies the weights of the first block."""
    X = rng.normal(size=(rows, blocks * BLOCK))
    weights = np.full(blocks * BLOCK, 0.5)
    weights[:BLOCK] *= strength
    return X, X @ weights + rng.normal(size=rows)


class BlockModel(BaseEstimator):
    """A model of one block: "linear", "neighbour" (the nearest row) or "random features"."""

    def __init__(self, block=0, kind="linear", random_state=None):
        self.block, self.kind, self.random_state = block, kind, random_state

    def features(self, X):
        own = X[:, self.block * BLOCK : (self.block + 1) * BLOCK]
        if self.kind == "random features":
            # Like a network's first weights, a lucky draw is lucky in every fold.
            rng = np.random.default_rng([self.random_state, self.block])
            own = np.tanh(own @ rng.normal(size=(BLOCK, 6)))
        return np.column_stack([own, np.ones(len(X))])

    def fit(self, X, y):
        self.rows_, self.y_ = self.features(X), y
        if self.kind != "neighbour":
            self.weights_ = np.linalg.lstsq(self.rows_, y, rcond=None)[0]
        return self

    def predict(self, X):
        if self.kind != "neighbour":
            return self.features(X) @ self.weights_
        closeness = 2 * self.features(X) @ self.rows_.T - (self.rows_**2).sum(axis=1)
        return self.y_[closeness.argmax(axis=1)]


def plain_verdict(gaps: np.ndarray) -> str:
    """The uncorrected t-test on gaps in error."""
    if np.ptp(gaps) > 0 and stats.ttest_1samp(gaps, 0).pvalue >= 0.05:
        return "no result"
    return "no result" if gaps.mean() == 0 else "better" if gaps.mean() < 0 else "worse"


def five_folds(rng: np.random.Generator, strength: float, *, kind: str, classes: bool = False):
    """Study.compare with three seeds."""
    X, y = draw_table(rng, strength)
    study = Study(X, y > 0 if classes else y, seed=int(rng.integers(2**30)))
    models = {"a": BlockModel(0, kind), "b": BlockModel(1, kind)}
    results = study.compare(models, progress=False)
    scores = results.scores.pivot(index=["seed", "fold"], columns="model", values="score")
    gaps = (scores["b"] - scores["a"]) * (1 if results.higher_is_better else -1)
    verdict = "no result" if results.tied else "better" if results.winner == "a" else "worse"
    by_fold = gaps.groupby("fold").mean()
    return verdict, plain_verdict(by_fold.to_numpy()), plain_verdict(gaps.to_numpy())


def many_splits(rng: np.random.Generator, strength: float, *, kind: str, folds: bool):
    """compare_scores alone, on five folds or on ten random splits of the same size."""
    X, y = draw_table(rng, strength)
    if folds:
        held = np.split(np.arange(ROWS), 5)
    else:
        held = [rng.permutation(ROWS)[: ROWS // 5] for _ in range(10)]
    errors = np.empty((2, len(held)))
    for split, test in enumerate(held):
        train = np.setdiff1d(np.arange(ROWS), test)
        for block in range(2):
            model = BlockModel(block, kind).fit(X[train], y[train])
            errors[block, split] = np.abs(model.predict(X[test]) - y[test]).mean()
    return compare_scores(*errors, test_fraction=0.2).verdict, plain_verdict(errors[0] - errors[1])


def one_split(rng: np.random.Generator, strength: float):
    """compare_predictions on 100 held-out rows, with three seeds."""
    X, y = draw_table(rng, strength)
    train, test = np.split(np.arange(ROWS), 2)
    seeds = rng.integers(2**30, size=3)
    a, b = (
        np.column_stack(
            [
                BlockModel(block, "random features", s).fit(X[train], y[train]).predict(X[test])
                for s in seeds
            ]
        )
        for block in range(2)
    )
    gaps = np.abs(a - y[test, None]) - np.abs(b - y[test, None])
    verdict = compare_predictions(y[test], a, b).verdict
    return verdict, plain_verdict(gaps.mean(axis=1)), plain_verdict(gaps.ravel())


def search(rng: np.random.Generator, strength: float):
    """Study.search over six settings; a verdict is the winner beating any one of the others."""
    X, y = draw_table(rng, strength, blocks=6)
    study = Study(X, y, seed=int(rng.integers(2**30)))
    results = study.search(BlockModel(), {"block": range(6)}, seeds=1, progress=False)
    scores = results.scores.pivot(index="fold", columns="model", values="score")
    gaps = scores.drop(columns=["baseline", results.winner]).rsub(scores[results.winner], axis=0)
    plain = any(plain_verdict(gap.to_numpy()) == "better" for _, gap in gaps.items())
    claim = "better" if results.best_params["block"] == 0 else "worse"
    return [claim if claimed else "no result" for claimed in (len(results.tied) < 5, plain)]


SCENARIOS: dict[str, Callable] = {
    "compare_scores, 5 folds, linear": partial(many_splits, kind="linear", folds=True),
    "compare_scores, 5 folds, neighbour": partial(many_splits, kind="neighbour", folds=True),
    "compare_scores, 10 splits, linear": partial(many_splits, kind="linear", folds=False),
    "compare_scores, 10 splits, neighbour": partial(many_splits, kind="neighbour", folds=False),
    "Study.compare, linear": partial(five_folds, kind="linear"),
    "Study.compare, neighbour classes": partial(five_folds, kind="neighbour", classes=True),
    "Study.compare, random features": partial(five_folds, kind="random features"),
    "Study.search, 6 linear settings": search,
    "compare_predictions, random features": one_split,
}


def simulate(trials: int, seed: int) -> pd.DataFrame:
    """For each scenario and test, the share of false verdicts and of real gaps found."""
    rows = {}
    for number, (name, trial) in enumerate(SCENARIOS.items()):
        rng = np.random.default_rng([seed, number])
        # compare_scores is cheap, and the rate of false verdicts needs the most trials.
        count = trials * 4 if name.startswith("compare_scores") else trials
        equal = np.array([trial(rng, 1.0) for _ in range(count)])
        unequal = np.array([trial(rng, REAL_GAP) for _ in range(count // 4)])
        false = dict(zip(METHODS, (equal != "no result").mean(axis=0), strict=False))
        rows[name] = {
            "trials": count,
            **false,
            "real gap found": (unequal[:, 0] == "better").mean(),
        }
    return pd.DataFrame.from_dict(rows, orient="index")[["trials", *METHODS, "real gap found"]]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print("False verdicts between equal models, by test; then skillinfer's power on a real gap")
    table = simulate(options.trials, options.seed)
    print(table.to_string(float_format="{:.1%}".format, na_rep="-"))
