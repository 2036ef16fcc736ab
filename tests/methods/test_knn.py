import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.impute import KNNImputer

import reference
from skillinfer import Population


def predict(frame, batch, **options):
    return Population.from_dataframe(frame, **options).predict(batch, method="knn").mean


@pytest.mark.parametrize("rows", [3, 12, 49, 7000])
@pytest.mark.parametrize("offset", [0, 1e9])
def test_knn_is_exact(rows, offset):
    frame = reference.table(rows, 9) + offset
    batch = reference.hide(reference.table(20, 9), 0.5).dropna(how="all") + offset
    expected = [reference.knn(frame.to_numpy(), row) for row in batch.to_numpy()]
    assert_allclose(
        predict(frame, batch) - offset, np.array(expected) - offset, atol=1e-9 + offset * 1e-14
    )


def test_rows_too_close_for_single_precision_are_told_apart():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(np.c_[rng.integers(1, 3, 500) + 1e-10 * rng.random(500), rng.random(500)])
    query = np.array([1 + 0.5e-10, np.nan])
    assert_allclose(
        predict(frame, pd.DataFrame([query])), [reference.knn(frame.to_numpy(), query)], rtol=1e-5
    )


def test_ties_go_to_earlier_rows_and_exact_matches_take_all():
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (300, 8)), dtype=float)
    batch = reference.hide(frame.head(30), 0.3).dropna(how="all")
    assert_allclose(
        predict(frame, batch), [reference.knn(frame.to_numpy(), q) for q in batch.to_numpy()]
    )


@pytest.mark.parametrize("holes", [0, 0.1, 0.7])
def test_knn_matches_scikit_learns_imputer(holes):
    frame = reference.table(200, 10, holes=holes)
    batch = reference.hide(reference.table(30, 10, seed=1), 0.6)
    expected = KNNImputer(n_neighbors=10, weights="distance").fit(frame).transform(batch)
    assert_allclose(predict(frame, batch), expected, rtol=1e-6)


def test_a_row_that_shares_no_feature_is_no_neighbour():
    frame = pd.DataFrame({"a": [1, 3, np.nan], "b": [10, 12, 30]})
    assert predict(frame, pd.DataFrame({"a": [2.0]}))["b"][0] == pytest.approx(11)


def test_normalize_makes_distances_ignore_units(frame):
    units, batch = np.geomspace(1e-6, 1e6, 12), reference.hide(reference.table(9, seed=1), 0.5)
    moved = predict(frame * units, batch * units, normalize=True)
    assert_allclose(moved / units, predict(frame, batch, normalize=True))
