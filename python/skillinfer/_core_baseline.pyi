from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from skillinfer._support.arrays import Bools, Floats, Ints

_LowRank: TypeAlias = tuple[Floats, Floats]

def cpu_has_avx2_and_fma() -> bool: ...
def cpu_has_avx512() -> bool: ...
def summarize(table: Floats, threads: int, /) -> Floats: ...
def discrete_columns(table: Floats, /) -> Bools: ...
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
def is_wide(rows: int, features: int, /) -> bool: ...
def fit_low_rank(
    table: Floats, summary: Floats, shrink: bool, max_iterations: int, threads: int, /
) -> tuple[Floats, _LowRank, float, Floats, float, int, bool]: ...
def rebuild_factor(table: Floats, mean: Floats, row_weight: float, rest: Floats, /) -> Floats: ...
def squared_row_lengths(diagonal: Floats, factor: Floats, weights: Floats, /) -> Floats: ...
def low_rank_posterior(
    mean: Floats, covariance: _LowRank, inflation: Floats, row: Floats, noise: Floats, /
) -> _LowRank: ...
def low_rank_combined_std(
    mean: Floats,
    covariance: _LowRank,
    inflation: Floats,
    observed: Floats,
    noise: Floats,
    weights: Floats,
    threads: int,
    /,
) -> Floats: ...
def condition(
    mean: Floats,
    covariance: Floats | _LowRank,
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
def whiten(
    covariance: Floats | _LowRank,
    deviations: Floats,
    noise: Floats,
    loadings: Floats,
    threads: int,
    /,
) -> Floats: ...
def point_scores(
    truth: Floats, predictions: Sequence[Floats], offset: Floats, scale: Floats, threads: int, /
) -> tuple[Floats, int, int | None]: ...
def gaussian_cell_scores(
    truth: Floats, mean: Floats, std: Floats, threads: int, /
) -> tuple[Floats, Floats, Floats]: ...
def mean_gaussian_scores(
    truth: Floats, mean: Floats, std: Floats, scale: Floats, threads: int, /
) -> Floats: ...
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
    covariance: Floats | _LowRank,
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
def fences(table: Floats, /) -> Floats: ...
def adaptive_revision(is_wide: bool, /) -> int: ...
def learn_adaptive(
    table: Floats,
    summary: Floats,
    lower: Floats,
    upper: Floats,
    levels: Sequence[Floats],
    is_wide: bool,
    groups: Ints,
    seed: int,
    least_observed: float,
    most_observed: float,
    threads: int,
    /,
) -> tuple[Floats, Floats, Floats, Floats, Floats]: ...

#: The names, then each attribute.
_Columns = Sequence[Sequence[bytes] | Sequence[float]]

def learn_informed(
    table: Floats,
    summary: Floats,
    lower: Floats,
    upper: Floats,
    levels: Sequence[Floats],
    is_wide: bool,
    entities: _Columns,
    features: Sequence[bytes],
    groups: Ints,
    seed: int,
    threads: int,
    /,
) -> tuple[Sequence[Floats], Floats, Floats]: ...

class InformedModel:
    def __init__(
        self,
        base: AdaptiveModel,
        entities: _Columns,
        features: Sequence[bytes],
        weights: Floats,
        trust: Floats,
        threads: int,
        /,
    ) -> None: ...
    def predict(
        self, observed: Floats, noise: Floats, entities: _Columns, threads: int, /
    ) -> tuple[Floats, Floats]: ...
    def relatives(
        self, observed: Floats, noise: Floats, entities: _Columns, most: int, threads: int, /
    ) -> tuple[Floats, Floats]: ...

class Assessor:
    def __init__(
        self,
        table: Floats,
        weights: Floats,
        costs: Floats,
        groups: Ints,
        goal: int,
        entities: int,
        budget: float,
        level: float,
        seed: int,
        width: float,
        baseline: int,
        known: Sequence[float],
        margin: float,
        threads: int,
        /,
    ) -> None: ...
    def plan(self, runs: Floats, threads: int, /) -> Floats: ...
    def results(self, runs: Floats, threads: int, /) -> Floats: ...

class AdaptiveModel:
    def __init__(
        self,
        table: Floats,
        summary: Floats,
        lower: Floats,
        upper: Floats,
        levels: Sequence[Floats],
        is_wide: bool,
        state: Sequence[Floats],
        threads: int,
        /,
    ) -> None: ...
    def predict(
        self, observed: Floats, noise: Floats, threads: int, /
    ) -> tuple[Floats, Floats]: ...
    def correlation(self, row: Floats, noise: Floats, /) -> Floats: ...
    def low_rank_correlation(self, row: Floats, noise: Floats, /) -> tuple[Floats, Floats]: ...
    def combined_std(
        self, observed: Floats, noise: Floats, std: Floats, weights: Floats, threads: int, /
    ) -> Floats: ...
    def is_discrete(self) -> Bools: ...
    def std(self, cells: Sequence[Floats], threads: int, /) -> Floats: ...
    def cdf(self, cells: Sequence[Floats], values: Floats, threads: int, /) -> Floats: ...
    def quantile(self, cells: Sequence[Floats], shares: Floats, threads: int, /) -> Floats: ...
    def cell_scores(
        self, cells: Sequence[Floats], truth: Floats, threads: int, /
    ) -> tuple[Floats, Floats, Floats]: ...
