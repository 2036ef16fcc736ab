"""The low-rank form against the matrix that it stands for."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import reference
from skillinfer import Interview, Population, validation
from skillinfer._native import core
from skillinfer.methods.covariance import LowRank, as_matrix
from skillinfer.methods.draws import correlated_normals

pytestmark = pytest.mark.filterwarnings("ignore::skillinfer.DataWarning")


def wide_table(holes=0.0, n=24, k=1010):
    frame = reference.table(n, k, holes=holes)
    frame["f3"], frame["f4"] = 2.5, np.nan
    return frame


@pytest.fixture(scope="module", params=["ledoit-wolf", "sample"])
def both(request):
    """One table's population in each form."""
    frame = wide_table()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(core, "is_wide", lambda *_: False)
        dense = Population.from_dataframe(frame, covariance=request.param)
    return Population.from_dataframe(frame, covariance=request.param), dense


def test_which_tables_are_wide():
    assert all(core.is_wide(*shape) for shape in [(212, 1172), (428, 2191), (2, 1001)])
    assert not any(core.is_wide(*shape) for shape in [(84, 133), (2, 1000), (400, 1199)])


def test_the_fit_is_ledoit_and_wolfs():
    covariance = pytest.importorskip("sklearn.covariance")
    frame = reference.table(24, 1010)
    std = frame.std(ddof=0).to_numpy()
    expected, shrinkage = covariance.ledoit_wolf(frame / std)
    pop = Population.from_dataframe(frame)
    assert pop.shrinkage == pytest.approx(shrinkage)
    assert_allclose(pop.covariance, expected * np.outer(std, std), atol=1e-11)


def test_the_matrices_are_the_same(both):
    wide, dense = both
    assert_allclose(wide.covariance, dense.covariance, atol=1e-11)
    assert_allclose(wide.correlation, dense.correlation, atol=1e-11)
    assert_array_equal(wide.population_mean, dense.population_mean)


@given(st.integers(0, 10**6), st.integers(0, 9), st.integers(0, 30), st.sampled_from([0, 1e-4, 1]))
def test_any_posterior_is_the_textbooks(seed, rank, count, least):
    rng = np.random.default_rng(seed)
    mean, factor = rng.normal(size=30), rng.normal(size=(30, rank))
    specific, inflation = rng.uniform(0.1, 1, 30), rng.uniform(1, 2, 30)
    specific[: rank // 2] *= least
    noise = rng.choice([0, 0.3], 30)
    rows = np.tile(np.where(rng.permutation(30) < count, 1.0, np.nan), (11, 1))
    rows *= rng.normal(size=rows.shape)
    prior = (mean, (specific, factor), inflation)
    means, (std,), _ = core.condition(*prior, rows, noise, False, 2)
    for row, found in zip(rows, means, strict=True):
        expected, joint = reference.condition(
            mean, np.diag(specific) + factor @ factor.T, row, noise
        )
        assert_allclose(found, expected, atol=1e-8)
    joint *= np.sqrt(np.outer(inflation, inflation))
    assert_allclose(std**2, joint.diagonal(), atol=1e-9)
    posterior = LowRank(*core.low_rank_posterior(*prior, rows[0], noise))
    assert_allclose(as_matrix(posterior), joint, atol=1e-9)
    weights = rng.normal(size=(2, 30))
    combined = core.low_rank_combined_std(*prior, rows[:1], noise, weights, 1)
    assert_allclose(combined[0] ** 2, np.diag(weights @ joint @ weights.T), atol=1e-8)


@pytest.mark.parametrize("noise", [None, 0.0, 0.5])
def test_predictions_are_the_same(both, noise):
    counts = np.array([0, 1, 9, 20, 60, 400])
    if noise == 0 and not both[0].shrinkage:
        counts = counts.clip(max=20)  # past its rank, the matrix would be divided by its rounding
    new = reference.table(30, 1010).iloc[24:].mask(np.arange(1010) >= counts[:, None])
    targets = {"first": [f"f{j}" for j in range(4)], "last": [f"f{j}" for j in range(5, 1010)]}
    for options in ({}, {"targets": targets}):
        ours, theirs = (pop.predict(new, noise=noise, **options) for pop in both)
        assert_allclose(ours.mean, theirs.mean, rtol=1e-6)
        assert_allclose(ours.std**2, theirs.std**2, atol=1e-8)
        assert_allclose(ours.novelty, theirs.novelty, rtol=1e-7)


def test_exact_values_past_the_rank_are_skipped():
    frame = reference.table(25, 1010)
    pop = Population.from_dataframe(frame.iloc[:24], covariance="sample")
    enough, more = (pop.predict(frame.iloc[24:, :n], noise=0).mean for n in (23, 400))
    assert_allclose(more.iloc[:, 400:], enough.iloc[:, 400:], rtol=1e-6)


def test_profiles_are_the_same(both):
    seen = {"f0": 21.0, "f3": 2.6, "f7": 18.0}
    ours, theirs = (pop.profile("e2").observe_many(seen).observe("f9", 20, 0) for pop in both)
    assert_allclose(ours.Sigma, theirs.Sigma, atol=1e-10)
    assert_allclose(ours.sample(3, seed=1), theirs.sample(3, seed=1), atol=1e-4)
    assert ours.suggest(3).features == theirs.suggest(3).features


@pytest.mark.parametrize(
    "options",
    [
        {"k": 6},
        {"k": 5, "targets": {"a": ["f1", "f20"], "b": ["f8"]}, "required": ["f2"], "noise": 0.4},
        {"budget": 7, "costs": 1 + np.arange(1010) % 4},
    ],
)
def test_plans_are_the_same(both, options):
    ours, theirs = (pop.select(**options).table for pop in both)
    pd.testing.assert_frame_equal(ours, theirs, atol=1e-9)


def test_interviews_and_warnings_are_the_same(both):
    left, notes = [], []
    for pop in both:
        interview = Interview(pop, k=3, method="kalman", targets={"a": ["f1", "f20"]})
        interview.answer(interview.next_question().mean + 1)
        left.append(interview.uncertainty_left)
        some = pop.matrix.iloc[:, 5:45]
        with pytest.warns(UserWarning, match="contradict") as caught:
            pop.profile().observe_many(some.min().where(np.arange(40) % 2 == 0, some.max()))
        notes.append([str(each.message) for each in caught])
    assert left[0] == pytest.approx(left[1])
    assert left[0] < 0.9
    assert notes[0] == notes[1]


def test_evaluations_are_the_same(monkeypatch):
    pop = Population.from_dataframe(wide_table())

    def results():
        strategies = ["variance_reduction", "stepwise"]
        return (
            validation.held_out_evaluation(pop, [0.005, 0.3], 1, methods=["kalman"]),
            validation.selection_curve(pop, 2, n_splits=1, method="kalman", strategies=strategies),
        )

    ours = results()
    monkeypatch.setattr(core, "is_wide", lambda *_: False)
    for mine, theirs in zip(ours, results(), strict=True):
        pd.testing.assert_frame_equal(mine, theirs, atol=1e-8)


@pytest.mark.parametrize("least", [0.0, 1e-3, 1.0])
def test_draws_have_the_symmetric_root(least):
    rng = np.random.default_rng(0)
    covariance = LowRank(least * rng.uniform(1, 9, 40), rng.normal(size=(40, 6)))
    ours, theirs = (
        correlated_normals(each, 5, np.random.default_rng(1))
        for each in (covariance, as_matrix(covariance))
    )
    assert_allclose(ours, theirs, atol=1e-9 if least else 1e-6)


def test_draws_of_very_many_features_have_their_correlations():
    rng = np.random.default_rng(0)
    covariance = LowRank(rng.uniform(1, 2, 10_001), rng.normal(size=(10_001, 2)))
    draws = correlated_normals(covariance, 600, rng)[:, :8]
    assert_allclose(np.cov(draws.T), as_matrix(covariance.among(range(8)).correlation()), atol=0.15)


def fitted(values, threads=1):
    return core.fit_low_rank(values, core.summarize(values, 1), True, 1000, threads)


@pytest.mark.parametrize(("holes", "tolerance"), [(0.02, 0.01), (0.3, 0.05)])
def test_em_is_near_the_textbooks(holes, tolerance):
    values = reference.table(15, 90, holes=holes).to_numpy()
    mean, parts, _, inflation, shrinkage, _, converged = fitted(values)
    expected_mean, expected = reference.em(values, 15 * shrinkage / (1 - shrinkage), 1e-5)
    std = np.sqrt(expected.diagonal())
    assert converged
    assert np.abs((mean - expected_mean) / std).max() < tolerance
    assert np.abs((as_matrix(LowRank(*parts)) - expected) / np.outer(std, std)).max() < tolerance
    dense = core.fit_gaussian(values, core.summarize(values, 1), True, 1, 1)
    assert_array_equal(inflation, dense[2])
    assert shrinkage == pytest.approx(dense[3])


def test_em_takes_blocks_and_empty_rows():
    whole = wide_table(n=40)
    frame = whole.copy()
    frame.iloc[:15, 500:] = frame.iloc[25:, :300] = frame.iloc[20] = np.nan
    pop = Population.from_dataframe(frame)
    assert not any("converge" in note for note in pop.notes)
    errors = (pop.complete().filled - whole).drop(index="e20").where(frame.isna())
    assert errors.stack().std() < 0.6 * (whole - frame.mean()).stack().std()
    without = Population.from_dataframe(frame.drop(index="e20"))
    assert_allclose(pop.correlation, without.correlation, atol=0.05)


def test_threads_change_no_bit():
    frame = wide_table(0.1, 130, 3000)
    one, three = (Population.from_dataframe(frame, n_threads=n) for n in (1, 3))
    assert_array_equal(one.population_mean, three.population_mean)
    new = pd.concat([frame.iloc[:5], *[frame.iloc[5:6, :90]] * 20], ignore_index=True)
    for part in ("mean", "std"):
        assert_array_equal(getattr(one.predict(new), part), getattr(three.predict(new), part))
