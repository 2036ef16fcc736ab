"""Tables with holes: the published BenchPress folds, whole new models, and a questionnaire.

python benchmarks/missing.py DATA [--seed 2026]
"""

import time
import warnings

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer

from scoring import errors_on, intervals_on
from skillinfer import Population, validation
from skillinfer.evaluation import compare_scores
from skillinfer.evaluation.verdicts import with_holm
from tables import arguments, benchpress, benchpress_folds, load, show

warnings.simplefilter("ignore", ConvergenceWarning)
METHODS = {name: name for name in ("adaptive", "kalman", "knn")} | {
    "KNNImputer": KNNImputer(),
    "IterativeImputer": IterativeImputer(),
}


def trial(number, training, query, truth, bounds):
    """Each method's errors on the cells of `truth` that are not NaN."""
    for name, method in METHODS.items():
        start = time.process_time()
        has_intervals = name in ("adaptive", "kalman")
        # Distances pool features, so those methods get them on one scale.
        pop = Population.from_dataframe(training, not has_intervals, bounds=bounds)
        shown = pop.predict(query, 0.9, method=method)
        errors = errors_on(shown, truth)
        row = {"trial": number, "method": name, "median error": np.median(errors)}
        row["rmse"] = np.sqrt(np.mean(errors[np.isfinite(errors)] ** 2))
        if has_intervals:
            row |= intervals_on(shown, truth)
        yield row | {"CPU seconds": time.process_time() - start}


def summarise(title, rows, metric, test_fraction):
    scores = pd.DataFrame(rows).drop(columns=[m for m in ("rmse", "median error") if m != metric])
    by_trial = scores.pivot(index="trial", columns="method", values=metric)
    table = scores.drop(columns="trial").groupby("method", sort=False).median()
    gaps = [
        compare_scores(by_trial["adaptive"], by_trial[m], test_fraction=test_fraction)
        for m in table.index[1:]
    ]
    table["adaptive is"] = ["", *(gap.verdict for gap in with_holm(gaps))]
    show(f"{title}; medians over {len(by_trial)} trials", table.reset_index().to_dict("records"))


def published_folds(folder):
    scores, bounds = benchpress(folder)
    rows = []
    for number, hidden in enumerate(benchpress_folds(folder)):
        rows += trial(
            number, scores.mask(hidden), scores.mask(hidden), scores.where(hidden), bounds
        )
    summarise("BenchPress, published folds", rows, "median error", 1 / 3)


def new_models(folder, rng):
    scores, bounds = benchpress(folder)
    rows = []
    for number in range(10):
        test = scores.sample(frac=0.2, random_state=rng)
        revealed = (test * 0 + rng.random(test.shape)).rank(axis=1) <= 5
        rows += trial(
            number, scores.drop(test.index), test.where(revealed), test.mask(revealed), bounds
        )
    summarise("BenchPress, new models with five scores revealed", rows, "median error", 0.2)


def questionnaire(folder, rng, seed):
    pop = load(folder, "bfi", normalize=False)
    results = validation.held_out_evaluation(pop, folds=5, seed=seed, methods=["kalman"])
    covered = results["calibration_coverage"].mean()
    print(f"\nbfi: kalman covers {covered:.3f} of the hidden cells of {len(results)} respondents")
    rows, answers = [], pop.matrix
    for number in range(3):
        hidden = rng.random(answers.shape) < 0.5
        rows += trial(
            number, answers.mask(hidden), answers.mask(hidden), answers.where(hidden), None
        )
    summarise("bfi with half of its cells hidden", rows, "rmse", 0.5)


def main():
    options = arguments(__doc__).parse_args()
    rng = np.random.default_rng(options.seed)
    published_folds(options.data)
    new_models(options.data, rng)
    questionnaire(options.data, rng, options.seed)


if __name__ == "__main__":
    main()
