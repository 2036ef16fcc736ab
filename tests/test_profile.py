import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import reference
from skillinfer import DataWarning, Population, rank_agents, validation


def test_a_profile_is_the_gaussian_posterior(pop):
    profile = pop.profile().observe("f3", 25.0).observe_many({"f0": 18.0, "f7": 21.0})
    row = profile.observed.reindex(pop.feature_names).to_numpy()
    noise = 0.05 * np.sqrt(pop.covariance.diagonal())
    mean, covariance = reference.condition(pop.population_mean, pop.covariance, row, noise)
    assert_allclose(profile.mu, mean, rtol=1e-9)
    assert_allclose(profile.Sigma, covariance, atol=1e-9)
    table = profile.predict(level=0.8)
    assert list(table) == ["feature", "mean", "std", "ci_lower", "ci_upper"]
    interval = stats.norm.interval(0.8, mean, np.sqrt(covariance.diagonal()))
    assert_allclose(table[["ci_lower", "ci_upper"]].T, interval, rtol=1e-9)
    assert profile.mean("f1") == profile.mean()["f1"] == table["mean"][1]
    assert profile.most_uncertain(2)["feature"].tolist() == profile.std().nlargest(2).index.tolist()
    assert validation.uncertainty_shrinkage(profile, pop.covariance) == pytest.approx(
        covariance.trace() / pop.covariance.trace()
    )


def test_repeated_observations_both_count(pop):
    once = pop.profile().observe("f0", 18.0, noise=0.5)
    twice = once.copy().observe("f0", 19.0, noise=1.0)
    row = np.array([19.0] + [np.nan] * 11)
    mean, covariance = reference.condition(once.mu, once.Sigma, row, 1.0)
    assert_allclose(twice.mu, mean)
    assert_allclose(twice.Sigma, covariance, atol=1e-12)
    assert twice.std("f0") < once.std("f0")
    assert_array_equal(twice.forget("f0").mu, pop.population_mean)


def test_a_series_is_aligned_by_label(pop):
    values = pop.entity("e0")[:4]
    assert_array_equal(
        pop.profile().observe_many(values[::-1]).mu, pop.profile().observe_many(values).mu
    )


def test_a_misspelt_feature_applies_nothing(pop):
    profile = pop.profile()
    with pytest.raises(KeyError, match="nearest: 'f1'"):
        profile.observe_many({"f0": 20, "F1": 20})
    assert profile.observed.empty


def test_priors(pop, holey):
    profile = pop.profile("e5")
    assert_allclose(profile.mu, pop.entity("e5"))
    assert_array_equal(profile.Sigma, pop.covariance)
    row = np.array([19.0] + [np.nan] * 11)
    expected = reference.condition(profile.mu, pop.covariance, row, 0.1)[0]
    assert_allclose(profile.observe("f0", 19.0, 0.1).mu, expected)
    for method in ("kalman", "adaptive", "knn"):
        assert_allclose(
            pop.profile(prior_mean=pop.entity("e5")[::-1], method=method).mu, pop.entity("e5")
        )
    assert np.isfinite(holey.profile(holey.matrix.isna().sum(axis=1).idxmax()).mu).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p: p.profile(noise=-1), "noise must be finite and not negative"),
        (lambda p: p.profile().observe("f0", 1, noise=-1), "noise must be at least 0"),
        (lambda p: p.profile().observe("f0", np.nan), "value of 'f0' must be a finite number"),
        (lambda p: p.profile().observe("f0", "20"), "value of 'f0'"),
        (lambda p: p.profile().predict(level=95), "level.*pass 0.95"),
        (lambda p: p.profile("e0", p.population_mean), "not both"),
        (lambda p: p.profile(prior_mean=[1, 2]), "one value for each of the 12 features"),
        (lambda p: p.profile(method="magic"), "unknown method 'magic'"),
        (lambda p: p.profile(method="knn").predict(), "no intervals"),
        (lambda p: rank_agents({"f0": 1}, p.profile()), "list of Profiles"),
        (lambda p: p.profile().most_uncertain(0), "k must be a whole number"),
        (lambda p: p.profile().match_score({"f0": 0}), "not all zero"),
        (lambda p: p.predict(pd.DataFrame({"f1": [1, -np.inf]})), "'f1' is -inf in row 1"),
        (lambda p: p.predict(p.matrix[["f1", "f1"]]), "frame repeats 'f1'"),
    ],
)
def test_bad_arguments_are_named(pop, call, message):
    with pytest.raises(ValueError, match=message):
        call(pop)


@pytest.mark.parametrize("method", ["kalman", "adaptive"])
def test_a_batch_equals_its_profiles(holey, method):
    batch = reference.hide(reference.table(6, 12), 0.6).iloc[:, :0:-1]
    shown = holey.predict(batch, 0.9, method=method)
    for entity, row in batch.iterrows():
        table = holey.profile(method=method).observe_many(row.dropna()).predict(level=0.9)
        for column in ("mean", "std", "ci_lower", "ci_upper"):
            assert_array_equal(getattr(shown, column).loc[entity], table[column])
    assert holey.predict(batch.head(0), method=method).ci_lower.shape == (0, 12)


def test_editing_one_frame_moves_no_other(pop, frame):
    batch = reference.hide(frame.head(), 0.5)
    shown = pop.predict(batch)
    shown.mean.iloc[:] = 0.0
    shown.std.iloc[:] = 0.0
    assert_array_equal(shown.ci_upper, pop.predict(batch).ci_upper)


@pytest.fixture
def percent():
    skill = np.linspace(30, 95, 40)
    noise = np.random.default_rng(0).normal(size=(40, 2))
    table = pd.DataFrame({"a": skill, "b": skill + 2 + noise[:, 0], "c": skill + noise[:, 1]})
    return Population.from_dataframe(table, bounds={"a": (0, 100), "b": (0, 100)})


@pytest.mark.parametrize("method", ["kalman", "adaptive"])
def test_what_is_shown_stays_inside_the_bounds(percent, method):
    profile = percent.profile(method=method).observe("c", 110)
    shown = profile.predict().set_index("feature")
    assert shown.loc[["a", "b"]].max(axis=None) <= 100 < shown.loc["c", "mean"]
    assert profile.sample(200, 0)["b"].max() <= 100
    assert profile.match_score({"a": 1, "b": 1}, 100).p_above_threshold == 0
    assert (profile.mu[1] > 100) == (method == "kalman")


def test_values_in_another_unit(percent):
    with pytest.warns(DataWarning, match="percent, pass 70"):
        percent.profile().observe("a", 0.7)
    with pytest.warns(DataWarning, match="percent, pass 70"):
        percent.predict(pd.DataFrame({"a": [50, 0.7]}))
    with pytest.raises(ValueError, match="700, outside its bounds 0 to 100"):
        percent.profile().observe("a", 700)


def test_match_score_uses_the_joint_posterior(pop):
    profile = pop.profile().observe("f0", 19.0)
    weights = np.zeros(12)
    weights[[1, 2]] = 0.25, -0.75
    mean, std = weights @ profile.mu, np.sqrt(weights @ profile.Sigma @ weights)
    match = profile.match_score({"f1": 1, "f2": -3}, threshold=mean + 0.3, level=0.9)
    assert_allclose([match.score, match.std], [mean, std])
    assert_allclose([match.ci_lower, match.ci_upper], stats.norm.interval(0.9, mean, std))
    assert match.p_above_threshold == pytest.approx(stats.norm.sf(0.3 / std))
    batch = pop.predict(pd.DataFrame({"f0": [19.0]}), 0.9, targets={"T": {"f1": 1, "f2": -3}})
    assert_allclose([batch.mean["T"][0], batch.ci_upper["T"][0]], [match.score, match.ci_upper])


def test_rank_agents_gives_the_chance_of_being_best(pop):
    weights, centre = {"f1": 1, "f2": 1}, pop.population_mean[0]
    profiles = {
        n: pop.profile().observe("f0", centre + d) for n, d in zip("abc", (-1, 1, 0.5), strict=True)
    }
    profiles["d"] = pop.profile()
    ranking = rank_agents(weights, profiles, threshold=20)
    assert ranking["score"].is_monotonic_decreasing
    draws = np.random.default_rng(0).normal(ranking["score"], ranking["std"], (400_000, 4))
    assert_allclose(ranking["p_best"], np.bincount(draws.argmax(axis=1)) / len(draws), atol=0.003)
    exact = [pop.profile(noise=0).observe("f1", value) for value in (20, 21, 21)]
    assert_allclose(rank_agents({"f1": 1}, exact)["p_best"], [0.5, 0.5, 0], atol=1e-6)


@pytest.mark.parametrize("method", ["kalman", "adaptive"])
def test_samples_have_the_posteriors_moments(pop, method):
    profile = pop.profile(method=method).observe("f0", 19.0, noise=0)
    draws = profile.sample(20_000, seed=1)
    assert (draws["f0"] == 19).all()
    assert_allclose(draws.mean(), profile.mu, atol=0.05)
    assert_allclose(draws.cov(), profile.Sigma, atol=0.08 * profile.Sigma.max())
    pd.testing.assert_frame_equal(profile.sample(3, seed=1), profile.sample(3, seed=1))
