from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from skillinfer._arrays import Floats, Ints

def cpu_has_avx2_and_fma() -> bool: ...
def summarize(table: Floats, threads: int, /) -> Floats: ...
def levels(table: Floats, most: int, /) -> Floats: ...
def row_hashes(table: Floats, threads: int, /) -> NDArray[np.uint64]: ...
def place(
    values: Floats, positions: Ints, width: int, threads: int, /
) -> tuple[Floats, Floats]: ...
def permutation(seed: int, purpose: int, split: int, size: int, /) -> Ints: ...
def reveal(
    table: Floats,
    seed: int,
    purpose: int,
    split: int,
    entities: Ints,
    candidates: Ints,
    counts: Ints,
    noise: Floats,
    threads: int,
    /,
) -> tuple[Floats, Floats]: ...
def fit_gaussian(
    table: Floats, summary: Floats, shrink: bool, max_iterations: int, threads: int, /
) -> tuple[Floats, Floats, Floats, float, int, bool]: ...
def condition(
    mean: Floats,
    covariance: Floats,
    inflation: Floats,
    observed: Floats,
    noise: Floats,
    hidden_only: bool,
    threads: int,
    /,
) -> tuple[Floats, Floats, Ints]: ...
def posterior_covariance(
    mean: Floats, covariance: Floats, inflation: Floats, row: Floats, noise: Floats, threads: int, /
) -> Floats: ...
def point_scores(
    truth: Floats, predictions: Sequence[Floats], offset: Floats, scale: Floats, threads: int, /
) -> tuple[Floats, int]: ...
def gaussian_cell_scores(
    truth: Floats, mean: Floats, std: Floats, threads: int, /
) -> tuple[Floats, Floats, Floats]: ...
def mean_cell_scores(
    truth: Floats,
    covered: Floats,
    log_likelihood: Floats,
    crps: Floats,
    scale: Floats,
    log_shift: Floats,
    threads: int,
    /,
) -> Floats: ...
def mean_errors(truth: Floats, prediction: Floats, scale: Floats, /) -> Floats: ...
def knn(
    table: Floats, summary: Floats, weights: Floats, observed: Floats, k: int, threads: int, /
) -> Floats: ...
def nearest(
    table: Floats, summary: Floats, weights: Floats, queries: Floats, k: int, threads: int, /
) -> tuple[Ints, Floats]: ...
def select(
    covariance: Floats,
    count: int,
    budget: float,
    costs: Floats,
    candidates: Sequence[int],
    required: Sequence[int],
    noise: Floats,
    targets: Floats,
    weights: Floats,
    swaps: bool,
    /,
) -> tuple[list[int], Floats]: ...
