"""How often ordered blocks tell equal methods apart, when the gap between them wanders.

python benchmarks/drift.py [--trials 1000] [--seed 2026]

The gaps of ten blocks follow an AR(1) process with mean 0, or for a real gap with a mean of two
standard deviations. The blocks share the later half of a table, as `order_by` makes them.
"""

import argparse

import numpy as np
import pandas as pd

from skillinfer import validation
from tables import show

BLOCKS = 10
TEST_FRACTION = np.mean(1 / (BLOCKS + 1 + np.arange(BLOCKS)))


def has_verdict(gaps, design):
    results = pd.DataFrame(
        {
            "split": np.tile(np.arange(BLOCKS), 2),
            "frac_observed": 0.3,
            "method": np.repeat(["a", "b"], BLOCKS),
            "rmse": np.append(10 + gaps, np.full(BLOCKS, 10)),
        }
    )
    results.attrs = {"design": design, "test_fraction": TEST_FRACTION}
    return validation.compare(results)["verdict"][0] != "no result"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=2026)
    options = parser.parse_args()
    rng, rows = np.random.default_rng(options.seed), []
    for rho in (0.0, 0.3, 0.6, 0.8):
        lags = np.abs(np.subtract.outer(np.arange(BLOCKS), np.arange(BLOCKS)))
        draws = rng.multivariate_normal(np.zeros(BLOCKS), rho**lags, options.trials)
        rows.append(
            {
                "autocorrelation": rho,
                "false verdicts": np.mean([has_verdict(gaps, "ordered") for gaps in draws]),
                "taken as random splits": np.mean([has_verdict(gaps, "random") for gaps in draws]),
                "real gap found": np.mean([has_verdict(gaps + 2, "ordered") for gaps in draws]),
            }
        )
    show("Verdicts on ten ordered blocks", rows)


if __name__ == "__main__":
    main()
