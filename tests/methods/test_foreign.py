from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import reference
from skillinfer import Population, validation
from skillinfer.methods import GaussianPrediction
from skillinfer.sklearn import ProfileImputer


class Marginal:
    """Each column's own Gaussian. It also scribbles on its input, and refuses a second fit."""

    def __init__(self, wrap=GaussianPrediction):
        self.wrap, self.mean = wrap, None

    def fit(self, rows, *, context):
        assert self.mean is None
        self.mean, self.std = context.columns.mean, context.columns.std
        return self

    def predict(self, observed, noise):
        observed[:] = 0
        return self.wrap(observed + self.mean, observed + self.std)


def by_method(results, name):
    return results[results["method"] == name].iloc[:, 4:]


@pytest.mark.parametrize("normalize", [False, True])
def test_imputers_get_the_same_masks_noise_and_metrics(normalize):
    pop = Population.from_dataframe(reference.table(holes=0.1), normalize)
    imputer = KNNImputer(n_neighbors=10, weights="distance")
    methods = {"ours": "knn", "theirs": imputer, "prior": "prior", "mean": SimpleImputer()}
    results = validation.held_out_evaluation(pop, n_splits=2, methods=methods)
    assert_allclose(by_method(results, "theirs"), by_method(results, "ours"), rtol=1e-6)
    assert_allclose(by_method(results, "mean"), by_method(results, "prior"), rtol=1e-9)
    assert not hasattr(imputer, "n_features_in_")


@pytest.mark.parametrize("wrap", [GaussianPrediction, lambda m, s: SimpleNamespace(mean=m, std=s)])
def test_an_own_method_is_copied_for_each_split_and_scored_in_full(pop, wrap):
    results = validation.held_out_evaluation(
        pop, n_splits=3, methods={"own": Marginal(wrap), "kalman": "kalman"}
    )
    assert by_method(results, "own")["calibration_coverage"].mean() == pytest.approx(0.9, abs=0.06)
    alone = validation.held_out_evaluation(pop, n_splits=3, methods=["kalman"])
    assert_allclose(by_method(results, "kalman"), by_method(alone, "kalman"))
    assert validation.compare(results, "crps")["verdict"].tolist() == ["worse"]
    assert_allclose(pop.profile(method=Marginal(wrap)).std(), pop.matrix.std(ddof=0))


@pytest.mark.parametrize(
    ("method", "message"),
    [
        (Marginal(lambda mean, std: mean * np.nan), "'own' left a hidden cell NaN"),
        (Marginal(lambda mean, std: mean[:, :2]), "'own' predicted shape"),
        (Marginal(lambda mean, std: GaussianPrediction(mean, -std)), "negative std"),
        (SimpleImputer(add_indicator=True), "keep the columns"),
        (Ridge(), "'own' must have fit"),
    ],
)
@pytest.mark.parametrize(
    "evaluate", [validation.held_out_evaluation, validation.held_out_predictions]
)
def test_a_faulty_method_is_named(holey, method, message, evaluate):
    with pytest.raises(ValueError, match=message):
        evaluate(holey, n_splits=1, methods={"own": method})


@pytest.mark.filterwarnings("ignore::skillinfer.DataWarning")
@parametrize_with_checks([ProfileImputer(), ProfileImputer(method="kalman")])
def test_the_imputer_passes_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_imputer_in_a_pipeline():
    frame = reference.table(300)
    X, y = reference.hide(frame.iloc[:, 1:], 0.4), frame["f0"]
    scores = [
        make_pipeline(imputer, Ridge()).fit(X[:200], y[:200]).score(X[200:], y[200:])
        for imputer in (ProfileImputer(), SimpleImputer())
    ]
    assert scores[0] > scores[1]
    filled = ProfileImputer().set_output(transform="pandas").fit_transform(X)
    pd.testing.assert_frame_equal(filled.where(X.notna()), X)
    assert filled.notna().all(axis=None)
