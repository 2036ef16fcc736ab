"""Timing two things in turns, so that a busy machine slows both."""

import resource
import sys
import time
from statistics import median

import numpy as np
import pandas as pd


def seconds(work, at_least=0.3):
    """The median time of a call, over as many as fit in `at_least` seconds."""
    times = []
    while sum(times) < at_least:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return median(times)


def race(name, ours, time_theirs, rounds=5):
    """Prints the median ratio of their time to ours over the rounds, and its range."""
    ours()
    pairs = [(seconds(ours), time_theirs()) for _ in range(rounds)]
    ratios = [theirs / mine for mine, theirs in pairs]
    mine, theirs = np.median(pairs, axis=0) * 1000
    spread = f"{median(ratios):.2f}× ({min(ratios):.2f} to {max(ratios):.2f})"
    print(f"{name:<58}{mine:9.1f} ms {theirs:9.1f} ms  {spread}", flush=True)


def peak_megabytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def factor_table(rows, features):
    """Ten common factors and noise, inside 0–1. Built in blocks, to keep the peak memory low."""
    rng = np.random.default_rng(0)
    loadings, cells = rng.normal(0, 0.02, (10, features)), np.empty((rows, features))
    for block in np.array_split(cells, 1 + rows // 10_000):
        block[:] = 0.5 + rng.normal(size=(len(block), 10)) @ loadings
        block += rng.normal(0, 0.03, block.shape)
    return pd.DataFrame(cells.clip(0, 1, out=cells), copy=False)
