"""`nearest` and `shortfalls`, against plain NumPy and Monte Carlo."""

import pickle
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import norm

from skillinfer import DataWarning, Population, Profile

pytestmark = pytest.mark.filterwarnings(
    "ignore:(The values given|No candidate is near):skillinfer.DataWarning"
)
NUMBERS = ["distance", "ci_lower", "ci_upper", "p_nearest"]
GIVEN = {"a": 52.0, "b": 55.0, "e": 46.0}


def generated(n=120, names="abcdefgh", seed=0):
    rng = np.random.default_rng(seed)
    loadings = np.random.default_rng(1).normal(size=(3, len(names))) * 4
    values = 50 + rng.normal(size=(n, 3)) @ loadings + rng.normal(size=(n, len(names)))
    return pd.DataFrame(values, np.arange(n)[::-1] + 1000, list(names))


@pytest.fixture(scope="module")
def plain():
    return Population.from_dataframe(generated())


def squared_distances(pop, truths, given, noise, rows):
    """Truths × rows, by the manual's formula."""
    table = pop.matrix
    scale = np.ptp(table.to_numpy(), axis=0) if pop.normalize else 1.0
    answers, variance = pd.Series(given).reindex(table.columns).to_numpy(), table.var().to_numpy()
    shares = 3 * variance / (variance + noise**2) * ~np.isnan(answers) / len(given)
    whole = (((truths[:, None] - rows) / scale) ** 2).mean(axis=2)
    return (whole + np.nan_to_num((rows - answers) / scale) ** 2 @ shares) / (1 + shares.sum())


@pytest.mark.parametrize("normalize", [False, True])
def test_distances_intervals_and_chances_are_those_of_monte_carlo(normalize):
    table = generated(300) * ([1, 1, 1, 1, 1, 1, 1e3, 1e-3] if normalize else 1)
    pop, rng = Population.from_dataframe(table, normalize), np.random.default_rng(0)
    profile = pop.profile(noise=2.0).observe_many(GIVEN)
    found = profile.nearest(5, level=0.8)
    unit = np.sqrt(profile.Sigma.diagonal())
    errors = unit * rng.multivariate_normal(np.zeros(8), profile.Sigma / np.outer(unit, unit), 6000)
    truths = profile.mu + errors * np.sqrt(3 / rng.chisquare(5, (6000, 1)))
    squares = squared_distances(pop, truths, GIVEN, 2.0, table.to_numpy())
    first = squares.mean(axis=0).argsort()[:5]
    assert found["match"].tolist() == table.index[first].tolist()
    assert found["rank"].tolist() == [1, 2, 3, 4, 5]
    np.testing.assert_allclose(found["distance"], squares.mean(axis=0)[first] ** 0.5, rtol=0.02)
    ends = np.quantile(squares[:, first], [0.1, 0.9], axis=0).T ** 0.5
    np.testing.assert_allclose(found[["ci_lower", "ci_upper"]], ends, rtol=0.06)
    scale = (table.max() - table.min()).to_numpy() if normalize else 1
    whole = cdist(truths / scale, table / scale)
    wins = np.bincount(whole.argmin(axis=1), minlength=300)[first] / 6000
    np.testing.assert_allclose(found["p_nearest"], wins, atol=0.04)


def test_rivals_far_down_the_list_take_their_share_of_the_chance(plain):
    profile, many = plain.profile(noise=30.0).observe("a", 50), generated(3000, seed=5)
    whole = profile.nearest(5000, among=many)
    assert len(whole) == 3000
    assert whole["p_nearest"].sum() == pytest.approx(1)
    assert whole["p_nearest"][200:].sum() > 0.1
    pd.testing.assert_frame_equal(profile.nearest(10, among=many), whole[:10], atol=0.003)


def test_a_whole_exact_profile_gets_the_euclidean_neighbours(plain):
    table = plain.matrix
    found = plain.profile(noise=0).observe_many(table.loc[1003]).nearest()
    gaps = (((table - table.loc[1003]) ** 2).mean(axis=1) ** 0.5).nsmallest(10)
    assert found["match"].tolist() == gaps.index.tolist()
    for column in NUMBERS[:3]:
        np.testing.assert_allclose(found[column], gaps, atol=1e-4)
    assert found["p_nearest"].tolist() == [1] + [0] * 9


def test_an_answer_that_is_all_noise_moves_nothing(plain):
    profile = plain.profile().observe("a", 60.0, noise=1e6)
    with pytest.warns(DataWarning, match="No value is given"):
        expected = plain.profile().nearest()
    pd.testing.assert_frame_equal(profile.nearest(), expected, atol=1e-4)


def test_a_software_developer_is_near_programmers_and_the_like(onet):
    others = onet.replace(entities=[e for e in onet.entity_names if e != "Software Developers"])
    answers = onet.entity("Software Developers")[others.select(12, noise=0.05).features]
    profile = others.profile(noise=0.05).observe_many(answers)
    whole = others.profile().observe_many(onet.entity("Software Developers"))
    for each, least in ((profile, 6), (whole, 10)):
        kin = each.nearest()["match"]
        assert "Computer Programmers" in kin.tolist()
        assert kin.str.contains("Computer|Software|Data|Web|Information").sum() >= least
    assert profile.nearest(1, among=onet.matrix)["match"].item() == "Software Developers"


@pytest.mark.filterwarnings("ignore:.*(mixed units|outside):skillinfer.DataWarning")
def test_held_out_occupations_find_themselves(onet):
    rng, table = np.random.default_rng(0), onet.matrix
    truth = table.sample(60, random_state=0)
    pop = onet.replace(entities=table.index.drop(truth.index))
    answers = (truth + rng.normal(0, 0.05, truth.shape)).clip(0, 1)
    answers = answers.where(rng.random(truth.shape).argsort(axis=1) < 12)
    found = pop.predict(answers, noise=0.05).nearest(among=table)
    assert (found["entity"] == found["match"]).sum() >= 0.9 * 60


@pytest.mark.parametrize(
    "method", ["kalman", "adaptive", "informed", "knn", "prior", "diagonal", "gmm-kalman"]
)
def test_a_batch_gives_what_each_profile_does(plain, method):
    new = pd.DataFrame([GIVEN, {"c": 47.0, "h": 51.0}], ["x", "y"])
    batch = plain.predict(new, 0.9, method=method)
    for name, given in new.iterrows():
        profile = plain.profile(method=method, name=name).observe_many(given.dropna())
        for rows, own in (
            (batch.nearest(4), profile.nearest(4, level=0.9)),
            (batch.shortfalls(1003), profile.shortfalls(1003, level=0.9)),
        ):
            rows = rows[rows["entity"] == name].drop(columns="entity").reset_index(drop=True)
            pd.testing.assert_frame_equal(rows, own, atol=2e-3)
        assert own["p_meets"].isna().all() == (not batch.has_intervals)
        assert profile.nearest()["p_nearest"].isna().all() == (not profile.has_covariance)


def test_twins_share_their_chance_and_keep_their_order(plain):
    row = plain.matrix.loc[[1003]]
    among = pd.concat([plain.matrix.loc[[1004]], *[row] * 300], ignore_index=True)
    found = plain.profile().observe_many(row.iloc[0]).nearest(3, among=among)
    assert found["match"].tolist() == [1, 2, 3]
    np.testing.assert_allclose(found["p_nearest"], 1 / 300)


def test_a_candidates_hole_counts_with_its_mean_and_variance(plain):
    among = plain.matrix[:2].copy()
    among.iloc[0, 2:6] = np.nan
    own = plain.matrix.iloc[5]
    found = plain.profile(noise=0).observe_many(own).nearest(among=among).set_index("match")
    guess = plain.profile().observe_many(among.iloc[0].dropna())
    squares = (among.iloc[0].fillna(guess.mean()) - own) ** 2 + guess.std()[2:6].pow(2).reindex(
        own.index, fill_value=0
    )
    holed = found.loc[among.index[0]]
    assert holed["distance"] == pytest.approx(squares.mean() ** 0.5, rel=1e-6)
    assert holed["ci_lower"] < 0.99 * holed["distance"] < 0.98 * holed["ci_upper"]


def test_only_features_that_some_candidate_has_are_compared(plain):
    among = pd.DataFrame({"b": [55.0, 58.0, np.nan]}, ["near", "other", "empty"])
    with pytest.warns(DataWarning, match="Left out .* 'empty'"):
        found = plain.profile(noise=0).observe_many(GIVEN).nearest(among=among)
    np.testing.assert_allclose(found["distance"], [0, 3], atol=1e-4)


@pytest.mark.parametrize("method", ["kalman", "adaptive"])
def test_constant_and_empty_features_take_no_part(plain, method):
    with warnings.catch_warnings(action="ignore"):
        table = plain.matrix.assign(same=3.0, empty=np.nan, once=[1.0] + [np.nan] * 119)
        pop = Population.from_dataframe(table)
    profile = pop.profile(method=method).observe_many(GIVEN)
    found, usual = profile.nearest(1), plain.profile(method=method).observe_many(GIVEN).nearest(1)
    assert found["match"].item() == usual["match"].item()
    np.testing.assert_allclose(found[NUMBERS], usual[NUMBERS], rtol=0.2)
    required = {"same": 3, "empty": 1, "once": 1}
    chances = profile.shortfalls(required).set_index("feature")["p_meets"]
    np.testing.assert_allclose(chances[list(required)], [1, np.nan, np.nan])
    assert profile.shortfalls({"same": 3.1})["p_meets"].item() == 0


def test_it_says_when_nothing_is_near_and_when_answers_are_too_few(onet):
    developer = onet.profile().observe_many(onet.entity("Software Developers")[::2])
    with pytest.warns(DataWarning, match="No candidate is near"):
        assert developer.nearest(among=["Roofers", "Dancers"])["far"].all()
    with pytest.warns(DataWarning, match="too few to tell"):
        onet.profile().observe("Skill:Writing", 0.5).nearest(1)
    with warnings.catch_warnings(action="error"):
        assert not developer.nearest()["far"].any()


def test_mixed_units_without_normalize_get_a_warning():
    with warnings.catch_warnings(action="ignore"):
        pop = Population.from_dataframe(generated() * ([1] * 7 + [1e3]))
    profile = pop.profile().observe_many(GIVEN)
    for call in (profile.nearest, lambda: profile.shortfalls(1003)):
        with pytest.warns(DataWarning, match="normalize"):
            call()


def test_without_rows_candidates_and_requirements_are_given_as_values(plain):
    profile, table = plain.profile().observe_many(GIVEN), plain.matrix
    bare = Population.from_covariance(plain.covariance, table.columns, plain.population_mean)
    pickled = pickle.loads(pickle.dumps(plain.predict(pd.DataFrame([GIVEN]))))
    expected = profile.nearest(3)[["match", *NUMBERS]]
    for each in (Profile.from_json(profile.to_json()), bare.profile().observe_many(GIVEN), pickled):
        with pytest.raises(ValueError, match="a table of candidates with among="):
            each.nearest()
        with pytest.raises(ValueError, match="give the required values as a mapping"):
            each.shortfalls(1003)
        found = each.nearest(3, among=table)[["match", *NUMBERS]]
        pd.testing.assert_frame_equal(found, expected, atol=2e-3)
        chances = each.shortfalls(table.loc[1003])["p_meets"]
        np.testing.assert_allclose(chances, profile.shortfalls(1003)["p_meets"], atol=1e-6)
    with pytest.raises(ValueError, match="pickled predictions cannot infer"):
        pickled.nearest(among=table.mask(table > 55))


def test_a_completion_matches_every_row_in_the_tables_order():
    table = generated(30)
    table.iloc[[3, 20], 1] = np.nan
    pop = Population.from_dataframe(table)
    done, batch = pop.complete(), pop.predict(table)
    pd.testing.assert_frame_equal(
        done.nearest(2, among=iter([1001, 1002, 1003])), batch.nearest(2, among=[1001, 1002, 1003])
    )
    pd.testing.assert_frame_equal(done.shortfalls(1003), batch.shortfalls(1003))


def test_a_wide_table_builds_no_matrix_of_features():
    table = generated(20, range(12_000))
    profile = Population.from_dataframe(table[1:]).profile().observe_many(table.iloc[0, :30])
    with pytest.warns(DataWarning, match="far too narrow"):
        found = profile.nearest(2, among=table)
    assert found["match"][0] == table.index[0]
    assert (found["ci_lower"] < found["distance"]).all()
    assert (found["distance"] < found["ci_upper"]).all()


def test_memory_does_not_grow_with_entities_times_candidates():
    pop = Population.from_dataframe(generated(names="abc"))
    batch = pop.predict(generated(150, "abc", 2), method="knn")
    among = generated(100_000, "abc", 3)
    tracemalloc.start()
    batch.nearest(among=among)
    pop.profile(noise=30.0).observe("a", 50).nearest(among=among)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 150 * 100_000


def test_labels_may_be_tuples_and_a_batch_may_be_empty():
    table = generated(40).set_axis(pd.MultiIndex.from_product([range(20), ["x", "y"]]))
    table.columns = pd.MultiIndex.from_product([["u", "v"], range(4)])
    pop = Population.from_dataframe(table)
    profile = pop.profile().observe_many(table.loc[3, "x"])
    assert profile.nearest(1)["match"].item() == (3, "x")
    assert profile.nearest(among=(4, "y"))["match"].item() == (4, "y")
    assert set(profile.shortfalls((4, "y"), lower_is_better=("u", 1))["feature"]) == set(table)
    assert pop.predict(table[:0]).nearest().shape == (0, 8)
    assert pop.predict(table[:0]).shortfalls((4, "y")).shape == (0, 8)


def test_shortfalls_are_the_posteriors_tails_with_the_widest_gap_first(plain):
    profile, required = plain.profile().observe_many(GIVEN), plain.entity(1003)
    found = profile.shortfalls(1003, lower_is_better=["c", "d"]).set_index("feature")
    gaps = (required - profile.mean()) * [1, 1, -1, -1, 1, 1, 1, 1]
    assert found.index.tolist() == gaps.sort_values(ascending=False).index.tolist()
    found = found.loc[gaps.index]
    np.testing.assert_allclose(found["gap"], gaps)
    np.testing.assert_allclose(found["required"], required)
    np.testing.assert_allclose(found["p_meets"], norm.sf(gaps / profile.std()), atol=1e-9)
    columns = ["mean", "ci_lower", "ci_upper"]
    np.testing.assert_allclose(found[columns], profile.predict()[columns])


def test_adaptives_chances_are_those_of_its_samples(plain):
    profile = plain.profile(method="adaptive").observe_many(GIVEN)
    required = profile.mean() + profile.std() * np.linspace(-2, 2, 8)
    chances = profile.shortfalls(required).set_index("feature")["p_meets"][required.index]
    np.testing.assert_allclose(chances, (profile.sample(5000, 0) >= required).mean(), atol=0.025)


def test_gaps_in_mixed_units_are_ordered_by_their_share_of_the_range():
    pop = Population.from_dataframe(generated() * ([1] * 7 + [1e3]), normalize=True)
    required = pop.profile().mean()[["h", "a"]] + [100, 5]
    assert pop.profile().shortfalls(required)["feature"].tolist() == ["a", "h"]


@pytest.mark.parametrize("method", ["kalman", "adaptive", "gmm-kalman"])
@pytest.mark.parametrize("levels", [None, range(1, 6)])
def test_a_levels_own_mass_counts_as_met(method, levels):
    table = ((generated() - 50) / 5 + 3).round().clip(1, 5)
    profile = Population.from_dataframe(table, levels=levels).profile(method=method).observe("a", 3)
    masses = profile.probabilities().query("feature == 'b'").set_index("level")["probability"]

    def chance(feature, value, lower=None):
        return profile.shortfalls({feature: value}, lower_is_better=lower)["p_meets"].item()

    assert chance("b", 3) == chance("b", 2.2) == pytest.approx(masses.loc[3:].sum())
    assert chance("b", 3, "b") == pytest.approx(masses.loc[:3].sum())
    assert chance("b", 1) == pytest.approx(1)
    given = [chance("a", 3), chance("a", 3, "a"), chance("a", 4), chance("a", 2, "a")]
    np.testing.assert_allclose(given, [1, 1, 0, 0], atol=1e-3)


@pytest.mark.parametrize("method", ["kalman", "adaptive"])
def test_exact_values_and_bounds_leave_no_doubt(method):
    pop = Population.from_dataframe(generated().clip(45, 55), bounds=(45, 55))
    profile = pop.profile(noise=0, method=method).observe_many({"a": 50.1, "b": 50.1})
    found = profile.shortfalls({"a": 50.1, "b": 50.2, "c": 45, "d": 55}, lower_is_better="d")
    assert found.sort_values("feature")["p_meets"].tolist() == [1, 0, 1, 1]
    with pytest.warns(DataWarning, match="outside the bounds"):
        assert profile.shortfalls({"c": 56})["p_meets"].item() == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p: p.nearest(0), "k must be"),
        (lambda p: p.nearest(level=95), "level must"),
        (lambda p: p.nearest(among=[]), "holds no candidate"),
        (lambda p: p.nearest(among=[3]), "unknown entity 3"),
        (lambda p: p.nearest(among={"a": 1}), "among must be"),
        (lambda p: p.nearest(among=pd.DataFrame({"z": [1]})), "unknown feature 'z'"),
        (lambda p: p.nearest(among=pd.DataFrame({"a": [np.nan]})), "no value of any feature"),
        (lambda p: p.nearest(among=pd.DataFrame({"a": [1, 2]}, [0, 0])), "duplicate candidate"),
        (lambda p: p.shortfalls(3), "unknown entity 3"),
        (lambda p: p.shortfalls({}), "holds no value"),
        (lambda p: p.shortfalls([1, 2]), "not list"),
        (lambda p: p.shortfalls({"a": np.inf}), "infinite"),
        (lambda p: p.shortfalls(1003, lower_is_better=["z"]), "unknown feature 'z'"),
    ],
)
def test_bad_input_is_named(plain, call, message):
    with pytest.raises((KeyError, ValueError), match=message):
        call(plain.profile().observe_many(GIVEN))


def test_targets_cannot_be_matched(plain):
    with pytest.raises(ValueError, match="predict without targets"):
        plain.predict(pd.DataFrame([GIVEN]), targets=["c"]).nearest()


def test_predictions_of_the_first_release_say_what_they_lack(plain):
    old = plain.predict(pd.DataFrame([GIVEN]))
    for name in ("_observed", "_find_novelty", "_noise", "_data"):
        del vars(old)[name]
    for call in (old.nearest, old.to_frame, old.probabilities, lambda: old.novelty):
        with pytest.raises(ValueError, match="older version"):
            call()


def test_adaptives_predictions_of_the_first_release_keep_their_means(plain):
    batch = plain.predict(pd.DataFrame([GIVEN]), method="adaptive")
    vars(batch._prediction)["_model"] = {}  # as its model unpickles
    old = pickle.loads(pickle.dumps(batch))
    assert old.mean.equals(batch.mean)
    with pytest.raises(ValueError, match="older version"):
        _ = old.std


def test_a_prior_entity_does_not_hide_that_a_table_is_wide():
    rng = np.random.default_rng(0)
    wide = Population.from_dataframe(pd.DataFrame(rng.normal(size=(12, 1100))))
    with pytest.warns(DataWarning, match="far too narrow"):
        wide.profile(prior_entity=3).match_score(np.ones(1100))


def test_a_candidate_is_not_far_for_what_was_inferred(onet):
    jobs = pd.DataFrame({"Skill:Programming": [0.8, None], "Skill:Repairing": [None, 0.9]})
    profile = onet.profile().observe_many({"Skill:Programming": 0.8, "Knowledge:Design": 0.5})
    assert profile.nearest(among=jobs).set_index("match")["far"].to_dict() == {0: False, 1: True}


def test_a_percentage_without_bounds_is_doubted():
    a = np.random.default_rng(0).uniform(20, 95, 60)
    pop = Population.from_dataframe(pd.DataFrame({"a": a, "b": (2 * a).clip(None, 99)}))
    with pytest.warns(DataWarning, match="passes 100 for 'b'"):
        pop.profile().observe("a", 90).shortfalls({"b": 100})
    bounded = pop.replace(bounds=(0, 100)).profile().observe("a", 90)
    assert bounded.shortfalls({"b": 100})["mean"].item() == 100


def test_noisy_answers_do_not_make_a_sparse_candidate_far(onet):
    answers = onet.matrix.iloc[5, :30] + np.random.default_rng(0).normal(0, 0.2, 30)
    profile = onet.profile(noise=0.2).observe_many(answers.clip(0, 1))
    job = profile.mean().iloc[-3:].to_frame().T
    found = profile.nearest(among=pd.concat([job, onet.matrix[:1]])).set_index("match")
    assert not found.loc["mean", "far"]


def test_a_rivals_holes_never_take_it_below_a_distance_of_zero(plain):
    table = plain.matrix.mask(np.random.default_rng(0).random(plain.matrix.shape) < 0.3)
    table.iloc[0] = plain.matrix.iloc[0]
    found = plain.profile(noise=0).observe_many(table.iloc[0]).nearest(1, among=table)
    assert found["p_nearest"].item() == 1
