"""Made-up models that answer questions, and a loop that plays an assessment out on them."""

import warnings

import numpy as np
import pandas as pd
from scipy.special import expit

from skillinfer import Assessment, Population


def answers(abilities, n_items=400, *, seed=0, prefix="m"):
    """Right or wrong, from a general ability and one of four topics. The items never change."""
    items, rng = np.random.default_rng(n_items), np.random.default_rng(seed)
    slopes, difficulties = items.uniform(1, 3, n_items), items.normal(0, 1.3, n_items)
    topics = rng.normal(0, 0.3, (len(abilities), 4))[:, items.integers(4, size=n_items)]
    chances = expit(slopes * (np.asarray(abilities)[:, None] + topics - difficulties))
    return pd.DataFrame(
        (rng.random(chances.shape) < chances).astype(float),
        [f"{prefix}{i}" for i in range(len(abilities))],
        [f"q{j}" for j in range(n_items)],
    )


def population(table, **options):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Constant")  # questions that every model gets right
        return Population.from_dataframe(table, **options)


def measure(batch, truth):
    cells = truth.index.get_indexer(batch["entity"]), truth.columns.get_indexer(batch["feature"])
    return batch.assign(value=truth.to_numpy()[cells])


def play(pop, truth, **options):
    run = Assessment(pop, truth.index, **options)
    while len(batch := run.ask()):
        run.tell(measure(batch, truth))
    return run


def coverage(results, truth):
    return ((results["ci_lower"] <= truth + 1e-9) & (truth - 1e-9 <= results["ci_upper"])).mean()
