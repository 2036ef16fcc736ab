"""The layer against NumPy, scikit-learn and that release's saved outputs."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from numpy.testing import assert_allclose
from scipy.stats import norm
from sklearn.covariance import ledoit_wolf
from sklearn.decomposition import PCA

import public_api
import skillinfer
from skillinfer import DataWarning, compat
from skillinfer.compat import Population, Profile, Skill, Task, validation, visualization

matplotlib.use("Agg")
SAVED = Path(__file__).parent / "saved"
TABLE = pd.read_csv(SAVED / "percent.csv", index_col=0)


@pytest.fixture
def pop():
    return Population.from_dataframe(TABLE)


def conditioned(mean, covariance, seen, values, noise):
    system = covariance[np.ix_(seen, seen)] + noise**2 * np.eye(len(seen))
    gain = np.linalg.solve(system, covariance[seen]).T
    return mean + gain @ (values - mean[seen]), covariance - gain @ covariance[seen]


@pytest.mark.filterwarnings("ignore::skillinfer.DataWarning")
@pytest.mark.parametrize("shape", [(60, 8), (6, 40), (30, 1), (3, 3)])
def test_scaling_covariance_and_posterior(shape):
    rng = np.random.default_rng(shape)
    cells = (rng.normal(size=shape) + rng.normal(size=(shape[0], 1))) * rng.uniform(1, 90, shape[1])
    pop = Population.from_dataframe(pd.DataFrame(cells))
    scaled = (cells - cells.min(axis=0)) / np.ptp(cells, axis=0)
    covariance, shrinkage = ledoit_wolf(scaled)
    assert_allclose(pop.matrix, scaled)
    assert_allclose(pop.covariance, covariance)
    assert pop.shrinkage == pytest.approx(shrinkage)
    seen = rng.permutation(shape[1])[:2]
    values, noise = rng.uniform(-0.2, 1.2, len(seen)), 0.05 * np.sqrt(covariance.diagonal()).mean()
    mu, sigma = conditioned(scaled.mean(axis=0), covariance, seen, values, noise)
    profile = pop.profile().observe_many(dict(zip(seen, values, strict=True)))
    assert_allclose(profile.mu, mu)
    assert_allclose(profile.Sigma, sigma, atol=1e-12)
    mean, std, found = mu.clip(0, 1), np.sqrt(sigma.diagonal()), profile.predict(level=0.8)
    ends = [(mean + norm.ppf(p) * std).clip(0, 1) for p in (0.1, 0.9)]
    assert_allclose(found.iloc[:, 1:].T, [mean, std, *ends])
    weights = rng.normal(size=shape[1])
    match, weights = profile.match_score(weights, 0.1), weights / np.abs(weights).sum()
    score = norm(weights @ mu, np.sqrt(weights @ sigma @ weights))
    assert_allclose(match, [score.mean(), score.std(), *score.interval(0.95), score.sf(0.1)])
    given = pop.population_mean, covariance, seen, values, noise
    assert_allclose(validation.condition(*given), mu)
    assert_allclose(validation.posterior_covariance(covariance, seen, noise), sigma, atol=1e-12)


def test_sample_covariance_and_pca():
    pop = Population.from_dataframe(TABLE, False, "sample")
    assert_allclose(pop.covariance, TABLE.cov() + 1e-6 * np.eye(5))
    reference = PCA(3).fit(TABLE)
    assert_allclose(np.abs(pop.pca(3)["components"]), np.abs(reference.components_))
    assert_allclose(pop.pca(3)["cumulative"], reference.explained_variance_ratio_.cumsum())
    assert pop.condition_number() == pytest.approx(np.linalg.cond(pop.covariance))


def assert_is_saved(profile, name):
    found, saved = json.loads(profile.to_json()), json.loads((SAVED / name).read_text())
    assert list(found) == list(saved)
    for key in ("mean", "std", "noise"):
        assert_allclose(found.pop(key), saved.pop(key))
    assert found == saved


def test_a_second_value_replaces_the_first(pop):
    profile = pop.profile().observe("a", 0.2).observe(2, 0.3).observe(Skill("a", score=0.8))
    assert_is_saved(profile, "profile.json")


def test_saved_profiles_load(pop):
    path = SAVED / "profile.json"
    saved = json.loads(path.read_text())
    for source in (path, str(path), path.read_text()):
        assert_allclose(Profile.from_json(source, pop).std(), saved["std"])
        assert_allclose(Profile.from_json(source, pop).mean(), saved["mean"])
    assert Profile.from_json(path).mean().tolist() == saved["mean"]
    assert_is_saved(Profile.from_json(path).observe("b", 0.4), "profile_continued_alone.json")


def test_an_unscaled_evaluation_repeats_that_releases_draws():
    found = validation.held_out_evaluation(Population.from_dataframe(TABLE, False), 0.4, 2)
    pd.testing.assert_frame_equal(found, pd.read_csv(SAVED / "evaluation.csv"), atol=1e-5)
    means = found.groupby("method")["rmse"].mean()
    delta = validation.transfer_delta(found, "rmse")["delta"].item()
    assert delta == pytest.approx(means["kalman"] - means["knn"])


@pytest.mark.filterwarnings("ignore::skillinfer.DataWarning")
def test_no_test_row_reaches_the_fit_through_the_scaling():
    def errors(table):
        pop = Population.from_dataframe(table)
        found = validation.held_out_evaluation(pop, 0.4, 1).set_index("entity")
        return found["mae"] * np.ptp(table["a"])

    # A test row stretches all ranges alike, so that errors convert back to the table's units.
    first = TABLE.index[np.random.default_rng(42).permutation(len(TABLE))[0]]
    rest = TABLE.drop(first)
    near = (TABLE - rest.min()) / np.ptp(rest, axis=0)
    far = near.copy()
    near.loc[first], far.loc[first] = 2.0, 50.0
    assert_allclose(errors(near).drop(first), errors(far).drop(first), rtol=1e-6)


def test_copies_and_pickles_go_their_own_way(pop):
    profile = pop.profile().observe("a", 0.7)
    before = profile.predict()
    for twin in (profile.copy(), pickle.loads(pickle.dumps(profile))):
        assert twin.observe("b", 0.6).mean("b") == pytest.approx(0.6, abs=0.01)
    edited = profile.predict()
    edited.iloc[0], edited.columns.name = ["x", 0, 0, 0, 0], "edited"
    pd.testing.assert_frame_equal(profile.predict(), before)
    assert before.columns.name is None
    assert pop.covariance.flags.writeable


def test_skills_tasks_and_ranking(pop):
    pop.describe_skills({"b": "second"})
    assert pop.skills == list("abcde")
    assert pop.profile().predict()["description"].tolist() == ["", "second", "", "", ""]
    agents = {"low": pop.profile().observe("a", 0.3), "high": pop.profile().observe("a", 0.7)}
    ranking = compat.rank_agents(Task({Skill("b"): 2}), agents)
    assert ranking["agent"].tolist() == ["high", "low"]
    assert ranking["expected_score"][0] == pytest.approx(agents["high"].mean("b"))


def test_a_series_is_read_by_its_labels(pop):
    profile, weights = pop.profile(), pd.Series([1, 0, 0, 0, 0], list("edcba"))
    assert profile.match_score(weights) == profile.match_score({"e": 1})


def test_numbers_are_positions_but_saved_labels_are_not():
    pop = Population.from_dataframe(TABLE.set_axis([4, 3, 2, 1, 0], axis=1))
    with pytest.warns(DataWarning, match="labelled 4, not the one labelled 0"):
        profile = pop.profile().observe(0, 0.7)
    assert profile.to_dict()["observations"] == {4: 0.7}
    assert_allclose(Profile.from_json(profile.to_json(), pop).mu, profile.mu)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda pop: pop.profile().observe("a", TABLE["a"].max()), "units, pass 1\\."),
        (lambda pop: pop.profile().observe_many({"a": 55}), "scaled to 0–1"),
        (lambda pop: pop.profile().observe("a", 1.45).predict(), "outside what the table"),
        (lambda pop: pop.profile().observe_many({0: 1, 1: 0}).match_score({2: 1}), "contradict"),
        (lambda _: Population.from_dataframe(TABLE, False).profile().mean(), "clipped"),
        (lambda _: Population.from_dataframe(TABLE.assign(k=1)), "Constant"),
        (lambda _: Population.from_covariance([[1, 2], [2, 1]], "ab", [0, 0]), "semidefinite"),
        (lambda pop: Profile.from_dict(pop.profile("m1").to_dict(), pop), "not the saved ones"),
        (lambda pop: Profile.from_dict(pop.profile(noise=0.1).observe(0, 1).to_dict()), "twice"),
        (lambda _: Population.from_dataframe(TABLE.T).profile().match_score([1] * 25), "narrow"),
        (lambda _: compat.datasets.onet().summary(), "only up to 15"),
    ],
)
def test_what_would_mislead_warns_at_the_callers_line(pop, call, words):
    with pytest.warns(DataWarning) as caught:
        call(pop)
    texts = pd.Series([str(each.message) for each in caught if each.filename == __file__])
    assert texts.str.contains(words).any()


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda p: p.observe("z", 0.5), KeyError, "'z'"),
        (lambda p: p.observe(-1, 0.5), IndexError, "-1"),
        (lambda p: p.observe("a"), TypeError, "needs a value"),
        (lambda p: p.observe(Skill("a")), ValueError, "no score"),
        (lambda p: p.observe("a", np.nan), ValueError, "finite"),
        (lambda p: p.observe_many({"a": 0.5, "z": 0.5}), KeyError, "'z'"),
        (lambda p: p.predict(level=95), ValueError, "level"),
        (lambda p: p.match_score({"a": np.nan}), ValueError, "finite"),
        (lambda p: p.mae([0.5]), ValueError, "5 features"),
        (lambda _: Population.from_dataframe(TABLE.assign(k=np.nan)), ValueError, "NaN in 'k'"),
        (lambda _: Population.from_dataframe(TABLE.assign(k="x")), TypeError, "numbers only"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(pop, call, kind, words):
    profile = pop.profile()
    with pytest.raises(kind, match=words):
        call(profile)
    assert profile.to_dict() == pop.profile().to_dict()


@pytest.mark.parametrize("name", visualization.__all__)
def test_a_plot_draws_labels_as_text_and_returns_the_figure(name):
    pop = Population.from_dataframe(TABLE.rename(columns={"a": r"$\bad$:x"}))
    profile, (figure, ax) = pop.profile().observe(0, 0.7), plt.subplots(dpi=20)
    given = {
        "compare_profiles": [{"_one": profile, r"$\two$": pop.profile()}],
        "posterior_profile": [profile, pop.entity("m1")],
        "prediction_scatter": [profile, pop.entity("m1")],
        "uncertainty_waterfall": [pop, {pop.feature_names[0]: 0.7}],
    }.get(name, [pop])
    assert getattr(visualization, name)(*given, ax=ax) is figure
    assert ax.has_data()
    figure.canvas.draw()
    plt.close(figure)


def test_it_imports_only_listed_names():
    assert public_api.unlisted_imports("compat") == []
    assert not hasattr(skillinfer, "Skill")


def test_it_needs_no_extra():
    code = (
        "import sys; sys.modules.update(sklearn=None, matplotlib=None);"
        "import skillinfer.compat as s; pop = s.datasets.onet(); pop.pca();"
        "s.validation.held_out_evaluation(pop, n_splits=1)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
