"""On bfi: the probabilities of hidden answers, and a pooled regression's intervals.

python benchmarks/imputation.py DATA [--seed 2026] [--samples 500] [--m 20] [--method kalman]
"""

import numpy as np
import pandas as pd
from scipy import stats

from skillinfer import Population
from skillinfer.evaluation import pool
from tables import arguments, show

LEVELS = np.arange(1, 7)
SPLITS = 5
BINS = np.linspace(0, 1, 11)
SAMPLE = 200
OUTCOME, PREDICTORS, GAPPY = "N1", ["N2", "N3", "E2"], "N2"
#: The log odds of a hole, for each standard deviation of the outcome.
MECHANISMS = {"at random, by N1": 1.0, "completely at random": 0.0}


def chances(past, given):
    """Each method's probabilities, entities × items × levels."""
    pop, shape = Population.from_dataframe(past, levels=LEVELS), (*given.shape, len(LEVELS))
    for method in ("adaptive", "kalman"):
        found = np.full(shape, np.nan)
        table = pop.predict(given, method=method).probabilities()
        rows = given.index.get_indexer(table["entity"])
        columns = given.columns.get_indexer(table["feature"])
        found[rows, columns, np.searchsorted(LEVELS, table["level"])] = table["probability"]
        yield method, found
    counts = (past.to_numpy()[:, :, None] == LEVELS).sum(axis=0)
    yield "frequencies", np.broadcast_to(counts / counts.sum(axis=1, keepdims=True), shape)


def probabilities(answers, rng):
    """Each respondent is held out once, and has a random 13 of the 25 items hidden."""
    folds, scored = rng.permutation(len(answers)) % SPLITS, {}
    for fold in range(SPLITS):
        new = answers[folds == fold]
        hidden = rng.random(new.shape).argsort(axis=1) < new.shape[1] / 2
        cells = hidden & new.notna().to_numpy()
        happened = new.to_numpy()[cells][:, None] == LEVELS
        for method, found in chances(answers[folds != fold], new.mask(hidden)):
            scored.setdefault(method, []).append((found[cells], happened))
    rows, by_bin = [], []
    for method, parts in scored.items():
        said, happened = map(np.concatenate, zip(*parts, strict=True))
        pairs = pd.DataFrame({"said": said.ravel(), "happened": happened.ravel()})
        bins = pairs.groupby(pd.cut(pairs["said"], BINS).rename("bin"), observed=True)
        means, sizes = bins.mean(), bins.size()
        error = np.average((means["said"] - means["happened"]).abs(), weights=sizes)
        loss = -np.log(said[happened]).mean()
        rows.append({"method": method, "log loss": loss, "expected calibration error": error})
        by_bin += means.assign(n=sizes, method=method).reset_index().to_dict("records")
    show("Half the items hidden", rows)
    show("Calibration, over every level of every hidden answer", by_bin)


def regression(table):
    """Least squares: the coefficients, their variances and the residual degrees of freedom."""
    y, x = table[OUTCOME].to_numpy(), table[PREDICTORS].to_numpy()
    design = np.column_stack([np.ones(len(x)), x])
    inverse = np.linalg.inv(design.T @ design)
    coefficients, freedom = inverse @ design.T @ y, len(y) - len(inverse)
    variance = np.sum((y - design @ coefficients) ** 2) / freedom
    return coefficients, variance * inverse.diagonal(), freedom


def interval(table):
    coefficients, variances, freedom = regression(table)
    reach = stats.t.ppf(0.975, freedom) * np.sqrt(variances)
    return coefficients, coefficients - reach, coefficients + reach


def analyses(sample, strength, options, rng):
    odds = strength * stats.zscore(sample[OUTCOME].to_numpy())
    gappy = sample.assign(**{GAPPY: sample[GAPPY].mask(rng.logistic(size=SAMPLE) < odds)})
    pop = Population.from_dataframe(gappy, levels=LEVELS, n_threads=1)
    tables = pop.impute(options.m, seed=int(rng.integers(2**32)), method=options.method)
    estimates, variances, freedom = zip(*map(regression, tables), strict=True)
    pooled = pool(estimates, variances, df_complete=freedom[0])
    return {
        "no holes": interval(sample),
        "imputed": (pooled.estimate, pooled.ci_lower, pooled.ci_upper),
        "rows dropped": interval(gappy.dropna()),
        "means filled": interval(pop.complete().filled),
    }


def coverage(answers, options, rng):
    """The respondents who answered every item are the population, and give the truth."""
    whole = answers.dropna()
    truth = regression(whole)[0]
    draws = rng.integers(len(whole), size=(options.samples, SAMPLE))
    for mechanism, strength in MECHANISMS.items():
        samples = (whole.iloc[rows].reset_index(drop=True) for rows in draws)
        runs, rows = [analyses(sample, strength, options, rng) for sample in samples], []
        for name in runs[0]:
            estimate, lower, upper = np.transpose([run[name] for run in runs], (1, 0, 2))
            columns = {
                "term": ["intercept", *PREDICTORS],
                "truth": truth,
                "coverage": ((lower <= truth) & (truth <= upper)).mean(axis=0),
                "bias": estimate.mean(axis=0) - truth,
                "width": (upper - lower).mean(axis=0),
            }
            rows += pd.DataFrame({"analysis": name} | columns).to_dict("records")
        show(f"95% intervals, with half of {GAPPY} missing {mechanism}", rows)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--samples", type=int, default=500)
    parser.add_argument("--m", type=int, default=20, help="imputations of each sample")
    parser.add_argument("--method", default="kalman", help="the one that imputes")
    options = parser.parse_args()
    answers = pd.read_csv(options.data / "bfi.csv", index_col=0)
    first, second = map(np.random.default_rng, np.random.SeedSequence(options.seed).spawn(2))
    probabilities(answers, first)
    coverage(answers, options, second)
