"""What a table comes with: standard errors, and its features' wording."""

import pickle

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import skillinfer
from skillinfer import DataWarning, Interview, Population, Profile, validation
from skillinfer.cli.app import app
from skillinfer.methods.covariance import LowRank, as_matrix, without_noise

ERRORS = pd.Series({"tiny": 15.0, "a": 1.0, "b": 1.0, "c": 1.0, "d": 1.0})
WORDING = {"tiny": "Twelve questions", "a": "How well does it add?"}


def measured(n=150):
    """Two abilities. `tiny` has the largest spread, and nearly all of it is noise."""
    rng = np.random.default_rng(0)
    loadings = np.array([[2, 6, 6, 0, 0], [0, 0, 0, 5, 5]])
    values = 50 + rng.normal(size=(n, 2)) @ loadings + ERRORS.to_numpy() * rng.normal(size=(n, 5))
    frame = pd.DataFrame(values, [f"m{i}" for i in range(n)], ERRORS.index)
    return frame, frame * 0 + ERRORS


@pytest.fixture(scope="module")
def pop():
    frame, errors = measured()
    return Population.from_dataframe(frame, standard_errors=errors, descriptions=WORDING)


@pytest.mark.parametrize("method", ["kalman", "adaptive"])
def test_a_plan_stops_buying_noise(pop, method):
    with pytest.warns(DataWarning, match="spread of 'tiny' is noise.*noise='stderr'"):
        assert pop.select(2, method=method).features[0] == "tiny"
    plan = pop.select(2, noise="stderr", method=method)
    assert plan.features[0] in ("a", "b")
    assert plan.features[1] in ("c", "d")
    assert plan.table["stderr"].tolist() == [1, 1]


def test_the_share_left_is_that_of_the_true_scores(pop):
    plan = pop.select(1, noise="stderr", candidates=["a"])
    true = np.array([[2, 6, 6, 0, 0], [0, 0, 0, 5, 5]])
    true = true.T @ true
    expected = 1 - true[1] @ true[1] / (true[1, 1] + 1) / np.trace(true)
    assert plan.table["uncertainty_left"].item() == pytest.approx(expected, abs=0.1)


def test_a_plan_that_buys_no_noise_is_not_warned_of(pop):
    assert len(pop.select(2, candidates=list("abcd")).features) == 2


def test_every_way_to_choose_warns_of_buying_noise(pop):
    for choose in (pop.profile(method="adaptive").suggest, Interview(pop).next_question):
        with pytest.warns(DataWarning, match="spread of 'tiny' is noise"):
            choose()
    assert pop.profile(noise=0.1).suggest().features == ["tiny"]


def test_an_interview_and_the_test_of_a_plan_use_them_too(pop):
    assert Interview(pop, noise="stderr").next_question().feature in ("a", "b")
    found = validation.evaluate_selection(pop, 2, noise="stderr", method="kalman", extremes=False)
    assert "tiny" not in found.plan.features
    chosen = found.curve.query("strategy == 'chosen'")
    assert not any("tiny" in features for features in chosen["features"])
    assert found.comparisons["verdict"].tolist() == ["better"]


def test_the_noise_is_taken_out_of_either_form_of_covariance():
    factor, noise = np.random.default_rng(0).normal(size=(6, 2)), np.linspace(0, 0.9, 6)
    whole = LowRank(np.ones(6), factor)
    for form in (whole, as_matrix(whole)):
        expected = as_matrix(whole) - np.diag(noise**2)
        np.testing.assert_allclose(as_matrix(without_noise(form, noise)), expected, atol=1e-12)
        overstated = as_matrix(without_noise(form, 2 * noise))
        assert np.linalg.eigvalsh(overstated).min() > -1e-12


def test_features_without_one_keep_the_default_noise():
    frame, errors = measured()
    pop = Population.from_dataframe(frame, standard_errors=errors[["tiny"]])
    by_errors, by_number = (
        pop.profile(noise=noise).observe_many({"tiny": 55, "a": 52}).predict()
        for noise in ("stderr", {"tiny": 15})
    )
    pd.testing.assert_frame_equal(by_errors, by_number)


def test_both_are_kept_by_files_pickles_and_replace(pop, tmp_path):
    pop.save(tmp_path / "m")
    for copy in (Population.load(tmp_path / "m"), pickle.loads(pickle.dumps(pop))):
        assert copy.descriptions.to_dict() == WORDING
        pd.testing.assert_frame_equal(copy.standard_errors, measured()[1])
    part = pop.replace(features=["b", "a"], entities=pop.entity_names[:50])
    assert part.descriptions.to_dict() == {"a": WORDING["a"]}
    pd.testing.assert_frame_equal(part.standard_errors, measured()[1][["b", "a"]][:50])


def test_a_saved_profile_still_allows_for_them(pop, tmp_path):
    profile = pop.profile(noise="stderr").observe("a", 55)
    profile.to_json(tmp_path / "p.json")
    for copy in (Profile.from_json(tmp_path / "p.json"), pickle.loads(pickle.dumps(profile))):
        pd.testing.assert_frame_equal(
            copy.suggest(2).table[["feature"]], profile.suggest(2).table[["feature"]]
        )
        assert copy.suggest(1).features[0] in ("c", "d")


def test_wording_is_shown_where_features_are_asked_for(pop):
    assert WORDING["a"] in repr(pop.select(1, required=["a"]))
    assert Interview(pop, required=["a"]).next_question().description == WORDING["a"]
    assert Interview(pop, required=["b"]).next_question().description is None
    found = skillinfer.inspect(pop)
    assert WORDING["a"] in str(found)
    assert found.features["stderr"].tolist() == ERRORS.tolist()


def test_a_table_without_them_shows_nothing_new():
    pop = Population.from_dataframe(measured()[0])
    assert (pop.descriptions, pop.standard_errors) == (None, None)
    assert pop.select(1).table.columns[-1] == "n_entities"
    with pytest.raises(ValueError, match="the table has no standard errors"):
        pop.select(1, noise="stderr")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"standard_errors": -measured()[1]}, "not negative.*'m0' on 'tiny'"),
        ({"standard_errors": measured()[1].add_suffix("_se")}, "names no feature"),
        ({"descriptions": {"a": 3}}, "must hold text"),
        ({"descriptions": ["a"]}, "mapping or a Series"),
    ],
)
def test_bad_input_is_named(options, words):
    with pytest.raises(ValueError, match=words):
        Population.from_dataframe(measured()[0], **options)


def test_a_call_that_cannot_use_them_names_those_that_can(pop):
    with pytest.raises(ValueError, match=r"obs_noise must be numbers here.*evaluate_selection"):
        validation.held_out_evaluation(pop, obs_noise="stderr")
    for command in ("evaluate", "select"):
        result = CliRunner().invoke(app, [command, "scores.csv", "--obs-noise", "stderr"])
        assert result.exit_code == 2
        assert "standard" in result.output
        assert "--noise" in result.output
