import numpy as np
import pandas as pd
import pytest
import scoringrules
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from scipy.spatial.distance import cosine
from sklearn import metrics as sk

import reference
from skillinfer import DataWarning
from skillinfer.metrics import METRICS, score


def case(seed, size, digits):
    rng = np.random.default_rng(seed)
    truth = rng.random(size)
    return (
        truth.round(digits),
        (truth + rng.normal(0, 0.2, size)).round(digits),
        rng.uniform(0.01, 0.5, size),
    )


@pytest.mark.parametrize("size", [6, 47, 97, 700, 1500])
@pytest.mark.parametrize("digits", [1, 15])
def test_every_metric_matches_an_independent_library(size, digits):
    truth, mean, std = case(size, size, digits)
    expected = [
        1 - cosine(truth, mean),
        sk.root_mean_squared_error(truth, mean),
        sk.mean_absolute_error(truth, mean),
        sk.mean_squared_error(truth, mean),
        stats.pearsonr(truth, mean)[0],
        sk.r2_score(truth, mean),
        stats.spearmanr(truth, mean)[0],
        reference.precision_at_5(truth, mean),
        sk.ndcg_score([truth], [mean], k=5),
        np.mean(np.abs(truth - mean) <= stats.norm.ppf(0.95) * std),
        stats.norm.logpdf(truth, mean, std).mean(),
        scoringrules.crps_normal(truth, mean, std).mean(),
    ]
    result = score(truth, mean, std)
    assert list(result.index) == list(METRICS)
    assert_allclose(result, expected, rtol=1e-10)


@given(st.integers(0, 10**6), st.integers(6, 200), st.sampled_from([1, 2, 15]))
def test_no_metric_moves_with_the_order_of_columns(seed, size, digits):
    arrays = case(seed, size, digits)
    order = np.random.default_rng(seed).permutation(size)
    assert_allclose(score(*(a[order] for a in arrays)), score(*arrays), rtol=1e-10, atol=1e-12)
    assert score(arrays[0], arrays[0])["precision_at_5"] == pytest.approx(1)


@given(st.integers(0, 10**6), st.sampled_from([1e-15, 1e-9, 1e-6]))
def test_ranks_separate_values_that_are_merely_close(seed, gap):
    rng = np.random.default_rng(seed)
    truth, mean = rng.integers(0, 3, (2, 60)) + gap * rng.integers(0, 4, (2, 60))
    assert score(truth, mean)["spearman_rho"] == pytest.approx(stats.spearmanr(truth, mean)[0])


@pytest.mark.parametrize("std", [1e-300, 1e-30, 1e30])
def test_log_likelihood_survives_extreme_widths(std):
    truth = np.zeros(50)
    assert score(truth, truth, std)["mean_log_likelihood"] == pytest.approx(
        stats.norm.logpdf(0, 0, std)
    )


def test_known_values():
    assert score([1, 1, 2, 3], [1, 2, 3, 3])["spearman_rho"] == pytest.approx(8 / 9)
    assert score([0.1] * 3, [1, 2, 3])[["r_squared", "pearson_r", "spearman_rho"]].isna().all()
    assert np.isnan(score(range(5), range(5))["precision_at_5"])
    assert score(range(10), [0] * 10)["precision_at_5"] == pytest.approx(0.5)
    assert score([3], [1], [0])[-3:].tolist() == [0, -np.inf, 2]
    assert score([3], [3], [0])[-3:].tolist() == [1, np.inf, 0]
    assert score([1, 2], [1, 2])[-3:].isna().all()


def test_a_large_offset_changes_no_correlation():
    truth, mean, _ = case(0, 50, 15)
    names = ["r_squared", "pearson_r", "spearman_rho"]
    assert_allclose(score(truth + 1e9, mean + 1e9)[names], score(truth, mean)[names], rtol=1e-5)


def test_negative_gains_warn_once():
    with pytest.warns(DataWarning, match="negative") as caught:
        result = score([[-1, 2], [1, 2], [-3, 1]], np.ones((3, 2)))
    assert len(caught) == 1
    assert result["ndcg_at_5"].isna().tolist() == [True, False, True]


def test_frames_are_aligned_by_label_and_holes_are_skipped(frame):
    truth = reference.hide(frame, 0.2)
    result = score(truth, (frame + 1).iloc[::-1, ::-1])
    pd.testing.assert_index_equal(result.index, frame.index)
    assert_allclose(result["rmse"], 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2], [1]), "prediction has shape"),
        (([1, 2], [1, np.nan]), "prediction is not finite at position 1"),
        (([1, np.inf], [1, 2]), "truth is infinite"),
        (([1, 2], [1, 2], [1, -1]), "std is negative"),
        (([], []), "vector or a matrix"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        score(*arguments)
