import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from skillinfer import DataWarning
from skillinfer.evaluation import compare_predictions, compare_scores, conformal_bound, holm, spread

FOLDS = [18.888, 19.728, 14.886, 18.159, 15.971]
SEEDS = [18.369, 18.566, 17.347, 17.084, 16.543, 16.908, 17.582, 18.423]


def test_importing_loads_no_heavy_library():
    code = "import sys, skillinfer.evaluation, skillinfer.report; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"sklearn", "matplotlib", "scipy", "jinja2"} & set(loaded.stdout.split())


def test_spread_of_known_scores():
    folds, seeds = spread(FOLDS), spread(SEEDS)
    assert (folds.mean, folds.std) == pytest.approx((17.526, 1.816), abs=5e-4)
    assert (seeds.mean, seeds.std, seeds.range) == pytest.approx((17.603, 0.718, 2.023), abs=5e-4)
    assert folds.standard_error == pytest.approx(stats.sem(FOLDS))
    assert spread([*FOLDS, np.nan], ddof=1).std == pytest.approx(np.std(FOLDS, ddof=1))


@pytest.mark.parametrize(
    ("scores", "text"),
    [
        (FOLDS, "17.5 ± 1.8"),
        (SEEDS, "17.60 ± 0.72"),
        ([0.1] * 3, "0.1 ± 0"),
        ([4.004, 5.996], "5.0 ± 1.0"),
        ([118_234, 131_011], "124,600 ± 6,400"),
        ([1e-12, 3e-12], "2.0e-12 ± 1.0e-12"),
        ([3.0], "3"),
        ([np.nan], "n/a"),
    ],
)
def test_spread_prints_supported_digits(scores, text):
    assert str(spread(scores)) == text


def test_overlapping_folds_are_allowed_for():
    gaps = [1, 2, 0, 1, 1]
    result = compare_scores(gaps, [0] * 5, test_fraction=0.2)
    assert (result.statistic, result.p_value) == pytest.approx((2.108, 0.103), abs=5e-4)
    assert result.verdict == "no result"
    assert stats.ttest_1samp(gaps, 0).pvalue < 0.05


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.integers(0, 10**6), st.integers(2, 12), st.sampled_from([1e-12, 1.0, 1e9]))
def test_corrected_test_is_a_rescaled_paired_test(seed, n, unit):
    a, b = np.random.default_rng(seed).normal([[2], [0]], size=(2, n)) * unit
    result = compare_scores(a, b, test_fraction=0.25, level=0.9)
    t = stats.ttest_rel(a, b).statistic / math.sqrt(1 + n / 3)
    assert result.p_value == pytest.approx(2 * stats.t.sf(abs(t), n - 1))
    assert (result.verdict == "no result") == (result.ci_lower <= 0 <= result.ci_upper)
    mirrored = compare_scores(b, a, test_fraction=0.25, level=0.9, higher_is_better=True)
    assert (mirrored.verdict, mirrored.gap) == (result.verdict, -result.gap)


@pytest.mark.parametrize(
    ("a", "b", "verdict", "words"),
    [
        (FOLDS, FOLDS, "no result", "p = 1.000"),
        ([0.1 + 0.2] * 5, [0.3] * 5, "no result", "p = 1.000"),
        (FOLDS, np.add(FOLDS, 1), "better", "a is better than b"),
        ([1, 1], [2, 2], "no result", "too few"),
        ([1, np.nan], [2, 3], "no result", "one pair"),
        ([np.nan], [2], "no result", "no split"),
        ([np.inf, 1, 1], [2, 2, 2], "no result", "infinite"),
    ],
)
def test_degenerate_gaps(a, b, verdict, words):
    result = compare_scores(a, b, test_fraction=0.2)
    assert result.verdict == verdict
    assert words in str(result)


def test_series_are_paired_by_label_and_names_stay_text():
    a = pd.Series(FOLDS)
    result = compare_scores(a, a[::-1], test_fraction=0.2, names=("<script>", "b"))
    assert result.ci_upper == 0
    assert "&lt;script&gt;" in result._repr_html_()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: compare_scores([1, 2], [1], test_fraction=0.2), "paired"),
        (lambda: compare_scores([1, 2], [1, 3], test_fraction=5), "test_fraction"),
        (lambda: compare_scores([1, 2], [1, 3], test_fraction=0.2, level=95), "level"),
        (lambda: spread([]), "empty"),
        (lambda: spread([[1, 2]]), "flat"),
        (lambda: holm([1.5]), "between 0 and 1"),
        (lambda: compare_predictions([1.5, 2], [1, np.nan], [1, 2]), "row 1"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(ValueError, match=words):
        call()


@settings(derandomize=True, max_examples=50, deadline=None, database=None)
@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_holm_rejects_what_the_step_down_procedure_rejects(p):
    rejected = set()
    for step, i in enumerate(np.argsort(p)):
        if p[i] * (len(p) - step) > 0.3:
            break
        rejected.add(i)
    adjusted = holm([*p, np.nan])
    assert set(np.flatnonzero(adjusted <= 0.3)) == rejected
    assert np.isnan(adjusted[-1])


def test_conformal_bound():
    assert conformal_bound(-np.arange(1, 20)) == 18
    assert conformal_bound(np.arange(1, 10)) == 9
    with pytest.warns(DataWarning, match="no finite conformal bound.*at least 9"):
        assert conformal_bound([1, 2, 3, 4, 5]) == math.inf


@pytest.fixture
def one_split():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=60)
    return truth, truth + rng.normal(size=60), truth + 2 * rng.normal(size=60)


def test_bootstrap_agrees_with_the_paired_t_interval(one_split):
    truth, a, b = one_split
    result = compare_predictions(truth, a, b)
    expected = stats.ttest_rel(abs(a - truth), abs(b - truth)).confidence_interval()
    assert (result.ci_lower, result.ci_upper) == pytest.approx(expected, abs=0.02)
    assert result.verdict == "better"


def test_copies_of_a_row_add_no_evidence_when_grouped(one_split):
    copies = [np.repeat(values, 9) for values in one_split]
    grouped = compare_predictions(*copies, groups=np.repeat(np.arange(60), 9))
    assert grouped.p_value == pytest.approx(compare_predictions(*one_split).p_value)
    assert compare_predictions(*copies).p_value < grouped.p_value / 100


def test_a_verdict_must_hold_under_every_seed(one_split):
    truth, a, b = one_split
    seeds = np.column_stack([*[a] * 11, truth + 1.01 * (b - truth)])
    result = compare_predictions(truth, seeds, b)
    assert result.p_value < 0.05
    assert result.verdict == "no result"
    assert "fails under 1 of 12 seeds" in str(result)
