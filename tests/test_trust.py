"""Knowing when an entity is outside the table, and when the table itself is thin."""

import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import reference
from skillinfer import DataWarning, Interview, Population, Profile, validation
from skillinfer._native import core

INPUTS = Path(__file__).parent / "inputs"
pytestmark = pytest.mark.filterwarnings("error::skillinfer.DataWarning")


def leaderboard(n=300, k=16, seed=0, shift=0.0):
    """One ability, with Student's noise."""
    rng = np.random.default_rng(seed)
    ability = rng.uniform(-1, 1, (n, 1)) + shift
    values = 50 + ability * np.linspace(10, 20, k) + 2 * rng.standard_t(5, (n, k))
    return pd.DataFrame(values, columns=[f"f{j}" for j in range(k)])


@pytest.fixture(scope="module")
def board():
    return Population.from_dataframe(leaderboard())


@pytest.mark.parametrize("size", [1, 7, 64, 150])
def test_whitening_matches_the_formula(size):
    rng = np.random.default_rng(size)
    covariance = np.cov(reference.table(200, 160).to_numpy().T)
    loadings, noise = rng.normal(size=(2, 160)) @ covariance, rng.uniform(0.1, 1, 160)
    rows = np.full((4, 160), np.nan)
    seen = np.sort(rng.choice(160, size, replace=False))
    rows[:2, seen] = rng.normal(size=(2, size))
    rows[3, :3] = 1
    found = core.whiten(covariance, rows, noise, loadings, 2)
    used = seen[np.arange(min(size, 64)) * size // min(size, 64)]
    inverse = np.linalg.inv(covariance[np.ix_(used, used)] + np.diag(noise[used] ** 2))
    for row, result in zip(rows[:2, used], found, strict=False):
        levels, first = loadings[:, used] @ inverse @ row, loadings[0, used]
        misfit = row @ inverse @ row - levels[0] ** 2 / (first @ inverse @ first)
        assert_allclose(result, [*levels, misfit, len(used)], atol=1e-9)
    assert (found[2].tolist(), found[3, 3]) == ([0] * 4, 3)


@pytest.mark.parametrize("share", [0.1, 0.3, 1.0])
def test_ordinary_entities_are_seldom_outside_and_raise_nothing(board, share):
    shown = board.predict(reference.hide(leaderboard(1500, seed=1), 1 - share))
    assert shown.outside.mean() < 0.07
    assert shown.outside.equals((shown.novelty > 1).rename("outside"))


@pytest.mark.parametrize(("shift", "reason"), [(2.3, "too strong"), (-2.3, "too weak")])
def test_a_batch_beyond_either_end(board, shift, reason):
    with pytest.warns(DataWarning, match=f"of 50 entities are outside.*{reason}") as notes:
        shown = board.predict(leaderboard(50, seed=1, shift=shift).iloc[:, :5])
    assert len(notes) == 1
    assert (shown.outside_reason == reason).mean() > 0.95


def test_the_level_is_found_where_higher_is_not_always_better():
    signs = np.tile([1, -1], 8)
    pop = Population.from_dataframe(leaderboard() * signs)
    with pytest.warns(DataWarning, match="outside"):
        shown = pop.predict(leaderboard(50, seed=1, shift=2.1).iloc[:, :6] * signs[:6])
    assert shown.outside.mean() > 0.85


@pytest.mark.parametrize("value", [300, 1e6, -5])
@pytest.mark.parametrize("method", ["kalman", "knn"])
def test_a_profile_names_its_wild_value(board, value, method):
    profile = board.profile(method=method).observe("f1", 50)
    assert (profile.outside, profile.outside_reason) == (False, "")
    with pytest.warns(DataWarning, match=f"'f0' = {value:g}".replace("+", r"\+")):
        profile.observe("f0", value)
    assert profile.outside
    assert not profile.forget("f0").outside


def test_values_that_contradict_each_other_are_named_unless_noise_explains_them(board):
    given = {"f15": 68, "f14": 33, "f2": 50}
    with pytest.warns(DataWarning, match="'f1[45]' = .* and 'f1[45]' = .* contradict") as notes:
        assert board.profile().observe_many(given).outside_reason == "contradictory"
    assert "'f2'" not in str(notes[0].message)
    assert not board.profile(noise=20).observe_many(given).outside


def test_one_far_entity_in_a_long_batch_is_reported(board):
    batch = leaderboard(2500, seed=2).iloc[:, :4]
    batch.loc[1, "f2"] = 1e4
    with pytest.warns(DataWarning, match="For 1, .*'f2' = 10000"):
        assert board.predict(batch).novelty.idxmax() == 1


def test_a_rare_value_that_says_little_of_the_level_is_inside(onet):
    assert not onet.profile().observe("Skill:Programming", 0.9).outside


@pytest.mark.parametrize("method", ["kalman", "knn"])
def test_novelty_is_the_same_in_a_batch_a_profile_and_what_is_stored(board, method):
    given = leaderboard(1, seed=3).iloc[:, 2:9]
    profile = board.profile(method=method).observe_many(given.iloc[0])
    others = (Profile.from_json(profile.to_json()), pickle.loads(pickle.dumps(profile)))
    novelties = [
        pickle.loads(pickle.dumps(board.predict(given))).novelty[0],
        *(each.novelty for each in others),
    ]
    assert novelties == pytest.approx([profile.novelty] * 3)


def test_a_population_without_rows_goes_by_theory(board):
    pop = Population.from_covariance(board.covariance, board.feature_names, board.population_mean)
    draws = np.random.default_rng(0).multivariate_normal(pop.population_mean, pop.covariance, 2000)
    batch = pd.DataFrame(draws, columns=pop.feature_names).iloc[:, :5]
    assert 0.02 < pop.predict(batch).outside.mean() < 0.07


def test_an_interview_warns_when_the_answer_is_given(board):
    interview = Interview(board)
    with pytest.warns(DataWarning, match="too strong"):
        interview.answer(500)
    assert interview.next_question().number == 2
    assert interview.profile().outside


def test_blocks_that_no_row_links_are_named():
    with pytest.warns(DataWarning, match=r"2 blocks.*\('old1', 'old2', 'old3'\), \('new1'"):
        pop = Population.from_file(INPUTS / "never_together.csv")
    linked = pop.matrix
    linked.iloc[0] = linked.mean()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "EM did not converge")
        Population.from_dataframe(linked)


def test_a_note_under_ten_rows():
    with pytest.warns(DataWarning, match="Only 9 entities"):
        Population.from_dataframe(reference.table(9))
    assert Population.from_dataframe(reference.table(10)).notes == ()


@pytest.mark.parametrize("value", [-999, 700])
def test_a_wild_cell_is_named(value):
    table = leaderboard(40)
    table.loc[7, "f3"] = value
    with pytest.warns(DataWarning, match=rf"7 on 'f3' \({value}\)\."):
        Population.from_dataframe(table)


def test_a_long_tail_is_not_wild():
    values = np.random.default_rng(0).lognormal(0, 0.8, (200, 30))
    assert Population.from_dataframe(pd.DataFrame(values)).notes == ()


def test_empty_rows_are_no_twins(frame):
    frame.iloc[:20] = np.nan
    pop = Population.from_dataframe(frame)
    assert not validation.twins(pop)[["exact", "near"]].any(axis=None)
    with pytest.warns(DataWarning, match="skipped"):
        assert sum(validation.held_out_evaluation(pop).attrs["n_twins"]) == 0


def test_noise_above_the_spread_is_reported(frame):
    pop = Population.from_dataframe(frame * 0.001)
    for run in (validation.held_out_evaluation, validation.selection_curve):
        with pytest.warns(DataWarning, match="obs_noise .0.02. exceeds the spread of 12 of 12"):
            run(pop, n_splits=1)
    validation.held_out_evaluation(pop.replace(normalize=True), n_splits=1)


def test_one_hidden_feature_has_neither_direction_nor_order():
    results = validation.held_out_evaluation(Population.from_file(INPUTS / "two.csv"))
    assert results[["cosine_similarity", "ndcg_at_5"]].isna().all(axis=None)
    assert results["rmse"].notna().all()


def test_a_wild_cell_does_not_spoil_what_its_feature_tells_adaptive():
    table, given = leaderboard(), leaderboard(200, seed=1)[["f15"]]
    clean = Population.from_dataframe(table).predict(given, method="adaptive")
    table.loc[7, "f15"] = 1e6
    with pytest.warns(DataWarning, match="7 on 'f15'|not 7"):
        wild = Population.from_dataframe(table).predict(given, method="adaptive")
    assert (wild.mean - clean.mean).abs().mean(axis=None) < 0.2 * clean.std.mean(axis=None)


def test_a_rare_real_value_is_kept_once_bounds_allow_it():
    table = leaderboard(100).assign(task=np.random.default_rng(0).uniform(0, 0.02, 100))
    best = table.iloc[:, :16].mean(axis=1).nlargest(2).index
    table.loc[best, "task"] = [0.9, 0.8]
    with pytest.warns(DataWarning, match="adaptive leaves such values out.*declare the feature's"):
        Population.from_dataframe(table)
    with pytest.warns(DataWarning) as notes:
        pop = Population.from_dataframe(table, bounds={"task": (0, 1)})
    assert "leaves such values out" not in str(notes[0].message)
    assert pop.predict(table.loc[best].iloc[:, :16], method="adaptive").mean["task"].min() > 0.2


def test_a_value_that_a_constant_column_has_never_had_is_outside():
    with pytest.warns(DataWarning, match="Constant"):
        pop = Population.from_dataframe(leaderboard().assign(unsolved=0.0))
    assert not pop.profile().observe("unsolved", 0).outside
    with pytest.warns(DataWarning, match="too strong, with 'unsolved' = 0.4"):
        pop.profile().observe_many({"f0": 50, "unsolved": 0.4})
