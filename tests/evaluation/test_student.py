"""The verdicts' own t distribution, against SciPy's."""

import math
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from skillinfer.evaluation._student import critical_t, two_sided_p

FREEDOMS = [1, 2, 3, 4, 9, 29, 99, 1000, 100_000]


@pytest.mark.parametrize("freedom", FREEDOMS)
def test_p_values_match_scipy_far_into_the_tails(freedom):
    rng = np.random.default_rng(freedom)
    ts = [*rng.normal(0, 2, 200), *10 ** rng.uniform(-3, 8, 100), 0, math.inf, -math.inf, math.nan]
    found = [two_sided_p(float(t), freedom) for t in ts]
    assert_allclose(found, 2 * stats.t.sf(np.abs(ts), freedom), rtol=1e-9, atol=1e-280)


@pytest.mark.parametrize("freedom", FREEDOMS)
def test_critical_values_match_scipy(freedom):
    levels = np.array([0.001, 0.1, 0.5, 0.8, 0.9, 0.95, 0.99, 0.9999, 1 - 1e-12])
    found = [critical_t(level, freedom) for level in levels.tolist()]
    assert_allclose(found, stats.t.isf((1 - levels) / 2, freedom), rtol=1e-8)


def test_an_evaluation_and_its_verdict_import_no_scipy():
    code = (
        "import sys; from skillinfer import datasets, validation; "
        "validation.evaluate(datasets.onet(), methods=['kalman', 'knn'], n_splits=3).blocks(); "
        "print(*sys.modules)"
    )
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    loaded = run.stdout.split()
    assert "skillinfer.evaluation._student" in loaded
    assert "scipy" not in loaded
