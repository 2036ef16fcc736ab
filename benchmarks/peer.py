"""Times the unrelated PyPI package of the same name through its public interface.

speed.py runs this with the Python of an environment that holds that package, and sends one job's
name on each line. The answer is a line of JSON.
"""

import json
import sys
import time

import numpy as np

import skillinfer
from skillinfer import validation

pop = skillinfer.datasets.onet()


def evaluation():
    results = validation.held_out_evaluation(pop)
    return results.groupby("method")[["rmse", "calibration_coverage"]].mean().to_dict()


def curve():
    """Version 0.1.1 has no active_learning_curve, so this is the default one on its Profile."""
    truth, rng, errors = pop.matrix.iloc[0], np.random.default_rng(0), []
    for _ in range(10):
        for strategy in ("uncertainty", "random"):
            profile, order = pop.profile(noise=0.05), rng.permutation(truth.index)
            for step in range(20):
                is_random = strategy == "random"
                feature = order[step] if is_random else profile.most_uncertain(1)["feature"].iloc[0]
                profile.observe(feature, truth[feature] + rng.normal(0, 0.05))
                errors.append(np.sqrt(np.mean((profile.mu - truth.to_numpy()) ** 2)))
    return float(np.mean(errors))


for line in sys.stdin:
    start = time.perf_counter()
    result = {"evaluation": evaluation, "curve": curve}[line.strip()]()
    print(json.dumps([time.perf_counter() - start, result]), flush=True)
