"""Each main kernel's rate, as a share of this machine's matrix-product rate.

    OPENBLAS_NUM_THREADS=1 OPENBLAS_CORETYPE=SkylakeX python benchmarks/kernels.py

That holds NumPy to AVX-512. With SKILLINFER_SIMD=avx2, the core type is Haswell. Operations are
those that the textbook algorithm needs, so that any extra work in a kernel counts against it. The
rate is that of double precision, also for adaptive and the neighbours' first pass, which compute in
single.
"""

import numpy as np

from skillinfer._native import core
from timing import factor_table, seconds


def kernels(n, k):
    """Name, work and floating-point operations, for a default split of an n × k table."""
    table = factor_table(n, k).to_numpy()
    tests, m = n // 5, int(0.3 * k)
    rows, noise, ones = table[tests:], np.full(k, 0.02), np.ones(k)
    summary = core.summarize(rows, 1)
    prior = core.fit_gaussian(rows, summary, True, 1, 1)[:3]
    seen, _ = core.reveal(
        table, 0, 0, 0, np.arange(tests), np.arange(k), np.full(tests, m), noise, 1
    )
    yield "covariance", lambda: core.fit_gaussian(rows, summary, True, 1, 1), len(rows) * k * k
    per_case = m**3 / 3 + m * m * (k - m) + 4 * m * (k - m)
    yield "conditioning", lambda: core.condition(*prior, seen, noise, True, 1), tests * per_case
    yield (
        "neighbours",
        lambda: core.knn(rows, summary, ones, seen, 10, 1),
        3 * tests * len(rows) * m,
    )
    holey = core.summarize(seen, 1)
    steps = core.fit_gaussian(seen, holey, True, 5, 1)[4]
    per_step = tests * m**3 + 4 * k**3
    yield "EM", lambda: core.fit_gaussian(seen, holey, True, 5, 1), steps * per_step
    nothing = np.empty(0)
    options = (np.inf, nothing, [], [], noise, np.empty((0, k)), nothing, False)
    yield "greedy selection", lambda: core.select(prior[1], 20, *options), 21 * 2 * k * k
    table_of = (rows, summary, 0 * ones, ones, (), False)
    if k <= 200:
        state = core.learn_adaptive(*table_of, np.empty(0, np.int64), 0, m, m, 1)
        model = core.AdaptiveModel(*table_of, state, 1)
        # The search; two gains; two local regressions; the vote; the mixture.
        per_query = 3 * len(rows) * (k + m) + 2 * (m**3 + 2 * m * m * k)
        per_query += 2 * (64 * m * m + m**3 / 3 + 6 * 64 * k) + 4 * 32 * m * k + 96 * m * m
        yield "adaptive prediction", lambda: model.predict(seen, noise, 1), tests * per_query


def main():
    square = np.random.default_rng(0).random((1000, 1000))
    other = square.copy()
    for shape in ((894, 120), (1000, 1000)):
        for name, work, operations in kernels(*shape):
            rate, peak = operations / seconds(work), 2e9 / seconds(lambda: square @ other)
            rates = f"{rate / 1e9:6.1f} of {peak / 1e9:.1f} GFLOP/s"
            print(f"{shape} {name:<20}{rates} {rate / peak:5.0%}")


if __name__ == "__main__":
    main()
