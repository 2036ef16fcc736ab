"""adaptive beside kalman, knn and scikit-learn's imputers, on public tables.

python benchmarks/accuracy.py DATA [--seed 2026]
"""

from scipy.stats import gmean

from missing import METHODS
from skillinfer import validation
from tables import TABLES, arguments, load, show

BASELINES = ["kalman", "knn"]


def verdicts(results):
    """The verdict on adaptive against each other method."""
    pairs = validation.compare(results).query("a == 'adaptive'")
    return {f"vs {pair.b}": pair.verdict for pair in pairs.itertuples()}


def errors(name, results):
    means = results.groupby("method", sort=False)[["rmse", "crps"]].mean()
    shares = means["rmse"] / means["rmse"][BASELINES].min()
    crps = means["crps"]["adaptive"] / means["crps"]["kalman"]
    return {"table": name, **shares, "CRPS / kalman's": crps, **verdicts(results)}


def main():
    options = arguments(__doc__).parse_args()
    plain, coverage, grouped = [], [], []
    for name, family in TABLES.items():
        pop, seed = load(options.data, name), options.seed
        plain.append(errors(name, validation.held_out_evaluation(pop, seed=seed, methods=METHODS)))
        results = validation.held_out_evaluation(
            pop, [0.1, 0.3, 0.7], seed=seed, methods=["adaptive"]
        )
        coverage.append(
            {"table": name, **results.groupby("frac_observed")["calibration_coverage"].mean()}
        )
        if family:
            methods = ["adaptive", *BASELINES]
            results = validation.held_out_evaluation(pop, seed=seed, methods=methods, groups=family)
            grouped.append(errors(name, results))
        print(name, "done", flush=True)
    table = show("RMSE as a share of the better baseline's, 30% observed", plain)
    print(f"Geometric mean of adaptive: {gmean(table['adaptive']):.3f}")
    show("Coverage of adaptive's 90% intervals, by the share observed", coverage)
    show("With families kept together", grouped)


if __name__ == "__main__":
    main()
