"""adaptive on wide tables, which it models without a matrix of features × features."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import reference
from skillinfer import DataWarning, Population, Profile, validation
from skillinfer._native import core

pytestmark = pytest.mark.filterwarnings("ignore::skillinfer.DataWarning")


def answers_to_questions(n=260, k=1100):
    """0 or 1, by a logistic model of two abilities."""
    rng = np.random.default_rng(0)
    slopes = np.array([rng.uniform(0.3, 1.8, k), rng.normal(0, 0.6, k)])
    logits = rng.normal(size=(n, 2)) @ slopes + rng.normal(size=k)
    return pd.DataFrame(1.0 * (rng.logistic(size=(n, k)) < logits))


def mean_of_all(pop, observed):
    targets = {"all": dict.fromkeys(pop.feature_names, 1.0)}
    return pop.predict(observed, 0.9, method="adaptive", targets=targets)


def share_covered(shown, truth):
    return np.mean(((shown.ci_lower <= truth) & (truth <= shown.ci_upper)).to_numpy(), axis=0)


@pytest.fixture(scope="module")
def holed():
    frame = reference.table(30, 1010, holes=0.05)
    frame["f3"], frame["f4"] = 2.5, np.nan
    return Population.from_dataframe(frame).fit("adaptive")


def answers(pop):
    profile = pop.profile(method="adaptive").observe_many({"f0": 21, "f7": 18})
    return np.hstack([profile.mean(), profile.std()])


@pytest.mark.parametrize("holes", [0, 0.3])
def test_it_nears_the_true_gaussians_posterior(holes):
    rng = np.random.default_rng(0)
    loadings = rng.normal(0.3, 0.6, (4, 1010))
    frame = pd.DataFrame(rng.normal(size=(300, 4)) @ loadings + rng.normal(size=(300, 1010)))
    pop = Population.from_dataframe(reference.hide(frame.iloc[:200], holes))
    seen, truth = frame.iloc[200:, :40], frame.iloc[200:, 40:]
    shown = pop.predict(seen, 0.9, method="adaptive")
    covariance = loadings.T @ loadings + np.eye(1010)
    best = seen.to_numpy() @ np.linalg.solve(covariance[:40, :40], covariance[:40, 40:])
    errors = shown.mean.iloc[:, 40:] - truth
    assert np.mean(errors.to_numpy() ** 2) < 1.08 * np.mean((best - truth.to_numpy()) ** 2)
    assert 0.88 < share_covered(shown, frame.iloc[200:])[40:].mean() < 0.93


def test_filled_holes_make_no_axes():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(90, 3)) @ rng.normal(0.2, 0.5, (3, 1010)))
    frame += rng.normal(size=frame.shape)
    pop, new = Population.from_dataframe(reference.hide(frame.iloc[:50], 0.5)), frame.iloc[50:]
    ours, gaussians = (
        (pop.predict(new.iloc[:, :80], method=method).mean - new).iloc[:, 80:].stack().std()
        for method in ("adaptive", "kalman")
    )
    assert ours < gaussians


def test_a_score_is_estimated_from_a_hundred_questions():
    frame = answers_to_questions()
    pop, truth = Population.from_dataframe(frame.iloc[:120]), frame.iloc[120:].mean(axis=1)
    observed = reference.hide(frame.iloc[120:], 1 - 100 / 1100)
    shown = mean_of_all(pop, observed)
    assert 0.85 < share_covered(shown, truth.to_frame("all")) < 0.98
    assert (shown.mean["all"] - truth).std() < 0.95 * (observed.mean(axis=1) - truth).std()


def test_the_strongest_are_covered_or_outside():
    frame = answers_to_questions()
    frame = frame.iloc[frame.mean(axis=1).argsort()]
    shown = mean_of_all(Population.from_dataframe(frame.iloc[:200]), frame.iloc[200:, :100])
    truth = frame.iloc[200:].mean(axis=1)
    assert (
        truth.between(shown.ci_lower["all"], shown.ci_upper["all"]) | shown.outside
    ).mean() > 0.9


def test_targets_and_draws_follow_the_joint_covariance(holed):
    given = {"f0": 21, "f7": 18}
    profile = holed.profile(method="adaptive").observe_many(given)
    covariance, known = profile.Sigma, np.arange(1010) != 4
    assert_allclose(np.sqrt(covariance.diagonal())[known], profile.std()[known], atol=1e-12)
    assert np.linalg.eigvalsh(covariance).min() > -1e-9
    weights = pd.Series(np.random.default_rng(0).normal(0.5, 1, 1010) * known, holed.feature_names)
    weights /= weights.abs().sum()
    std = np.sqrt(weights @ covariance @ weights)
    shown = holed.predict(pd.DataFrame([given]), method="adaptive", targets={"t": dict(weights)})
    assert shown.std.iloc[0, 0] == pytest.approx(std)
    assert (profile.sample(1000, seed=0).fillna(0) @ weights).std() == pytest.approx(std, rel=0.15)


def test_nothing_builds_the_matrix():
    """It would take 80 GB."""
    pop = Population.from_dataframe(reference.table(12, 100_000, holes=0.01))
    before = pop.profile(method="adaptive")
    profile = before.copy().observe_many(pop.entity("e1").dropna().iloc[:20])
    assert len(profile.suggest(2).features) == 2
    assert profile.sample(2, seed=0).notna().all(axis=None)
    assert 0 < profile.match_score(1.0).std < before.match_score(1.0).std
    with pytest.raises(ValueError, match=r"would take 80\.0 GB"):
        _ = profile.Sigma


@pytest.mark.parametrize(("n_rows", "n_varying"), [(2, 1010), (4, 1010), (20, 1), (20, 3), (20, 0)])
def test_tables_with_little_in_them(n_rows, n_varying):
    frame = reference.table(n_rows, 1010)
    frame.iloc[:, n_varying:] = 1.0
    profile = Population.from_dataframe(frame).profile(method="adaptive")
    profile.observe("f0", frame["f0"].mean())
    assert_allclose(profile.mean(), frame.mean(), atol=2)
    assert (profile.std()[1:n_varying] > 0).all()
    assert profile.match_score(1.0).std >= 0
    assert_allclose(profile.Sigma.diagonal(), profile.std() ** 2, atol=1e-12)


def test_threads_change_nothing(holed):
    one, three = (Population.from_dataframe(holed.matrix).fit(n_threads=n) for n in (1, 3))
    assert_array_equal(answers(one), answers(three))


def test_what_is_stored_is_small_and_is_not_fitted_again(tmp_path, monkeypatch):
    pop = Population.from_dataframe(reference.table(69, 1100, holes=0.02)).fit("adaptive")
    pop.save(path := tmp_path / "model")
    assert path.stat().st_size < 1.4 * pop.matrix.to_numpy().nbytes
    monkeypatch.delattr(core, "learn_adaptive")
    for copy in (Population.load(path), pickle.loads(pickle.dumps(pop))):
        assert_array_equal(answers(copy), answers(pop))
    profile = pop.profile(method="adaptive").observe("f0", 21)
    assert_array_equal(Profile.from_json(profile.to_json()).std(), profile.std())


def test_a_dense_fit_that_was_stored_opens(tmp_path, monkeypatch):
    frame = reference.table(3, 1001)
    with monkeypatch.context() as before:
        before.setattr(core, "is_wide", lambda *_: False)
        dense = Population.from_dataframe(frame).fit("adaptive")
        dense.save(tmp_path / "model")
    shown = dense.predict(frame.iloc[:, :5], method="adaptive")
    assert_array_equal(pickle.loads(pickle.dumps(shown)).std, shown.std)
    with pytest.warns(DataWarning, match="revision 4.*as revision 5"):
        refitted = answers(Population.load(tmp_path / "model"))
    assert_allclose(refitted, answers(Population.from_dataframe(frame)), rtol=1e-6)


@pytest.mark.parametrize(("n_features", "revision"), [(20, 4), (1010, 5)])
def test_an_evaluation_records_the_revision(n_features, revision):
    pop = Population.from_dataframe(reference.table(30, n_features))
    results = validation.held_out_evaluation(pop, [0.3], 1, methods=["adaptive", "knn"])
    assert results.attrs["revisions"]["adaptive"] == revision
    scores = results.groupby("method")["rmse"].mean()
    assert scores["adaptive"] < scores["knn"]
