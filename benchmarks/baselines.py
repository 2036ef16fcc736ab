"""Where the gain comes from: error and coverage from no transfer up to adaptive, on public tables.

python benchmarks/baselines.py DATA [--seed 2026]
"""

import pandas as pd

from skillinfer import validation
from tables import TABLES, arguments, load, show

METHODS = ["prior", "diagonal", "block-diagonal", "pmf", "kalman", "gmm-kalman", "adaptive"]


def main():
    options = arguments(__doc__).parse_args()
    errors, coverage = [], []
    for name in TABLES:
        pop = load(options.data, name)
        if name == "bfi":
            items = pd.DataFrame({"feature": pop.feature_names})
            pop = pop.replace(instrument=items.assign(scale=items["feature"].str[0]))
        results = validation.held_out_evaluation(pop, seed=options.seed, methods=METHODS)
        means = results.groupby("method", sort=False)[["rmse", "calibration_coverage"]].mean()
        errors.append({"table": name, **means["rmse"] / means["rmse"]["prior"]})
        coverage.append({"table": name, **means["calibration_coverage"].dropna()})
        print(name, "done", flush=True)
    show("RMSE as a share of the prior's, 30% observed", errors)
    show("Coverage of 90% intervals", coverage)


if __name__ == "__main__":
    main()
