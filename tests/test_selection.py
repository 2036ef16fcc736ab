from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import reference
from skillinfer import DataWarning, Population

NOISE = 0.2


def problem(seed, size=10):
    factors = np.random.default_rng(seed).normal(size=(size, 6))
    covariance = factors @ factors.T + 0.2 * np.eye(size)
    return Population.from_covariance(covariance, range(size), np.zeros(size)), covariance


def left(covariance, chosen, weights=None):
    weights = np.eye(len(covariance)) if weights is None else weights
    return reference.variance_left(covariance, chosen, NOISE, weights)


@given(st.integers(0, 10**6), st.integers(1, 7))
def test_a_plan_reports_its_true_objective_and_never_loses_to_greedy(seed, k):
    pop, covariance = problem(seed, 16)
    plan = pop.select(k, noise=NOISE)
    expected = [left(covariance, plan.features[: step + 1]) for step in range(k)]
    assert_allclose(plan.table["uncertainty_left"], expected, rtol=1e-9)
    assert (
        expected[-1] <= left(covariance, reference.greedy(covariance, k, NOISE, np.eye(16))) + 1e-12
    )


@pytest.mark.parametrize("seed", range(12))
def test_against_exhaustive_search(seed):
    pop, covariance = problem(seed)
    weights = np.random.default_rng(seed).normal(size=(2, 10))
    weights /= np.abs(weights).sum(axis=1, keepdims=True)
    for rows, targets in ((None, None), (weights, dict(zip("AB", weights, strict=True)))):
        best = min(left(covariance, chosen, rows) for chosen in combinations(range(10), 4))
        plan = pop.select(4, noise=NOISE, targets=targets)
        assert left(covariance, plan.features, rows) == pytest.approx(best, rel=0.01)


@pytest.mark.parametrize("seed", range(12))
def test_a_budget_against_exhaustive_search(seed):
    pop, covariance = problem(seed, 9)
    costs = np.random.default_rng(seed).integers(1, 8, 9).astype(float)
    sets = [
        c for k in range(1, 10) for c in combinations(range(9), k) if costs[list(c)].sum() <= 11
    ]
    plan = pop.select(budget=11, costs=costs, noise=NOISE)
    assert plan.table["total_cost"].iloc[-1] <= 11
    assert left(covariance, plan.features) <= 1.03 * min(left(covariance, c) for c in sets)


def test_two_versions_of_one_exam_are_not_both_chosen():
    covariance = np.array([[4, 3.99, 0], [3.99, 4, 0], [0, 0, 1]])
    pop = Population.from_covariance(covariance, ["exam", "exam_v2", "essay"], [0, 0, 0])
    assert pop.profile().most_uncertain(2)["feature"].tolist() == ["exam", "exam_v2"]
    assert pop.select(2).features == ["exam", "essay"]
    assert pop.profile().observe("exam", 1).suggest().features == ["essay"]


def test_an_unknown_cost_is_never_free(pop):
    plan = pop.select(budget=100, costs={"f1": 5, "f2": 0, "f3": 200})
    assert sorted(plan.features) == ["f1", "f2"]
    assert len(plan.unpriced) == 9
    assert "want of a cost" in repr(plan)
    assert pop.select(2, costs={"f1": 5}, candidates=["f1", "f2"]).table["cost"].isna().sum() == 1


def test_candidates_required_and_support(holey):
    plan = holey.select(3, required=["f5"], candidates=["f0", "f1", "f2"])
    assert plan.features[0] == "f5"
    assert set(plan.features[1:]) < {"f0", "f1", "f2"}
    assert plan.table["n_entities"].tolist() == holey.matrix[plan.features].count().tolist()
    assert len(holey.select(99).features) == 12
    assert holey.profile().observe_many(holey.matrix.mean()).suggest().features == []


def test_selection_follows_normalize(frame):
    stretched = frame.assign(f4=frame["f4"] * 1000)
    plans = [
        Population.from_dataframe(t, normalize=True).select(4).features for t in (frame, stretched)
    ]
    assert plans[0] == plans[1]
    with pytest.warns(DataWarning, match="'f4'.*normalize=True"):
        assert Population.from_dataframe(stretched).select(1).features == ["f4"]


def test_adaptive_suggestions_depend_on_the_values_seen(onet):
    feature = "Ability:Manual Dexterity"
    plans = {
        method: [
            onet.profile(method=method).observe(feature, v).suggest(3).features for v in (0.02, 0.9)
        ]
        for method in ("kalman", "adaptive")
    }
    assert plans["kalman"][0] == plans["kalman"][1]
    assert plans["adaptive"][0] != plans["adaptive"][1]


def test_exact_duplicates_without_noise(frame):
    pop = Population.from_dataframe(frame.assign(copy=frame["f0"]), covariance="sample")
    left = pop.select(13, noise=0).table["uncertainty_left"]
    assert left.is_monotonic_decreasing
    assert left.iloc[-2] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "needs k, a budget"),
        ({"k": 0}, "k must be a whole number"),
        ({"budget": 5}, "needs costs"),
        ({"budget": 5, "costs": 9}, "buys nothing"),
        ({"budget": 5, "costs": {"f0": -1}}, "not negative.*'f0'"),
        ({"budget": 5, "costs": {"f0": 1}, "required": ["f1"]}, "costs for the required 'f1'"),
        ({"budget": 5, "costs": 3, "required": ["f0", "f1"]}, "cost 6, above the budget"),
        ({"k": 1, "required": ["f0", "f1"]}, "2 features are required"),
        ({"k": 1, "candidates": []}, "candidates is empty"),
        ({"k": 1, "targets": []}, "targets is empty"),
    ],
)
def test_bad_options(pop, options, message):
    with pytest.raises(ValueError, match=message):
        pop.select(**options)


@pytest.mark.parametrize("value", [np.nan, 1.0])
def test_a_target_that_nothing_can_tell_about_is_refused(frame, value):
    with pytest.warns(DataWarning):
        pop = Population.from_dataframe(frame.assign(odd=value))
    with pytest.raises(ValueError, match="target 'odd'"):
        pop.select(2, targets=["f0", "odd"])


@pytest.fixture
def thin():
    """The feature "lucky" has twelve values, which happen to follow the others' mean."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(100, 1)) + rng.normal(size=(100, 8)))
    return Population.from_dataframe(frame.assign(lucky=frame.mean(axis=1).head(12) * 3))


def test_a_plan_allows_for_how_little_is_known_of_a_feature(thin):
    plain = Population.from_covariance(thin.covariance, thin.feature_names, thin.population_mean)
    assert plain.select(1).features == ["lucky"]
    assert "lucky" not in thin.select(2).features
    assert thin.select(1, targets=["lucky"]).features == ["lucky"]


def test_min_support(thin):
    assert "lucky" in thin.select(9).features
    assert "lucky" not in thin.select(9, min_support=13).features
    assert thin.select(1, min_support=13, required=["lucky"]).features == ["lucky"]
    with pytest.raises(ValueError, match="min_support is 101, but no candidate has over 100"):
        thin.select(1, min_support=101)
