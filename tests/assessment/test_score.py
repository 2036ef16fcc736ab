"""The goal "score", against true means and the formulas of a simple random sample."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reference
from answers import answers, coverage, measure, play, population
from skillinfer import Assessment, DataWarning


def plain_error(truth, size):
    """The mean absolute error of a sample's mean, drawn without replacement."""
    return np.sqrt(2 / np.pi * truth.var(axis=1) / size * (1 - size / truth.shape[1])).mean()


def is_nearly_unbiased(errors):
    """A wrong model may move an estimate by a quarter of its standard error."""
    return abs(errors.mean()) < 0.25 * errors.std() + 2 * errors.sem()


def test_entities_like_the_tables_get_chosen_items_and_a_smaller_error(items):
    truth = answers(np.linspace(-0.8, 0.8, 200), seed=1, prefix="new")
    run = play(items, truth, budget=60 * len(truth), level=0.9)
    results, runs, means = run.results(), run.runs(), truth.mean(axis=1)
    assert list(results) == ["estimate", "ci_lower", "ci_upper", "n_measured", "outside", "p_best"]
    assert (results["estimate"] - means).abs().mean() < 0.8 * plain_error(truth, 60)
    assert 0.85 <= coverage(results, means) <= 0.98
    assert results["outside"].mean() < 0.1
    assert (results["n_measured"] == 60).all()
    assert runs["round"].max() <= 4
    assert runs.loc[runs["round"] == 1, "drawn"].all()


@pytest.mark.parametrize("kind", ["above", "below", "unrelated", "reversed"])
def test_entities_outside_the_table_are_sampled_and_covered(items, kind):
    truth = answers(np.full(150, {"above": 2.3, "below": -2.3}.get(kind, 0.3)), seed=2, prefix="n")
    if kind == "unrelated":
        truth[:] = np.random.default_rng(0).permuted(truth.to_numpy(), axis=1)
    if kind == "reversed":
        truth = 1 - truth
    run = play(items, truth, budget=80 * len(truth), level=0.9)
    results, means = run.results(), truth.mean(axis=1)
    assert results["outside"].mean() > 0.9
    assert run.runs()["drawn"].mean() > 0.9
    assert coverage(results, means) >= 0.85
    assert is_nearly_unbiased(results["estimate"] - means)
    assert (results["estimate"] - means).abs().mean() < 1.3 * plain_error(truth, 80)


@pytest.mark.parametrize("value", [0.0, 1.0])
def test_an_entity_that_broke_on_a_topic_or_learnt_it_is_noticed(items, value):
    truth = answers(np.zeros(100), seed=5, prefix="new")
    truth.iloc[:, 100:200] = value
    results = play(items, truth, budget=80 * len(truth), level=0.9).results()
    assert results["outside"].mean() > 0.85
    assert coverage(results, truth.mean(axis=1)) >= 0.85


def test_an_interval_that_rests_on_the_table_says_so(items, few, pair):
    assert "Taken to be like the table's" in repr(play(items, pair, budget=120))
    assert "Taken to be like the table's" not in repr(play(few, pair, budget=120))


@pytest.mark.parametrize("ability", [0.0, 2.3])
def test_stopping_at_a_width_keeps_the_coverage(items, ability):
    truth = answers(np.full(120, ability), seed=3, prefix="new")
    results = play(items, truth, budget=400 * len(truth), width=0.1, level=0.9).results()
    assert (results["ci_upper"] - results["ci_lower"]).max() <= 0.1
    assert results["n_measured"].mean() < 160
    assert coverage(results, truth.mean(axis=1)) >= 0.85


def test_a_width_that_the_budget_cannot_buy_is_reported(few, pair):
    run = play(few, pair, budget=40, width=0.01)
    assert "The width of 0.01 was not reached for 'new0', 'new1'." in repr(run)


def test_a_budget_for_everything_gives_the_exact_weighted_mean(few, pair):
    weights = pd.Series([3.0, 1.0, -2.0, 2.0], ["q1", "q5", "q7", "q9"])
    run = play(few, pair, budget=100, target=weights)
    assert set(run.runs()["feature"]) == set(weights.index)
    for column in ("estimate", "ci_lower", "ci_upper"):
        np.testing.assert_allclose(run.results()[column], pair[weights.index] @ weights / 8)


def test_standard_errors_add_to_the_interval(few, pair):
    run = Assessment(few, ["new0"], budget=4, target=["q1", "q2", "q3", "q4"])
    run.tell(run.ask().assign(value=0.5, stderr=0.1))
    half = run.results().eval("ci_upper - estimate").item()
    assert half == pytest.approx(1.96 * 0.1 / 2, rel=0.01)


def test_a_perfect_sample_is_not_taken_for_certainty(few):
    truth = answers([0.0], prefix="new") * 0 + 1
    lower, upper = play(few, truth, budget=30).results()[["ci_lower", "ci_upper"]].iloc[0]
    assert lower < 0.95  # thirty right answers in a row have a chance of 21% at that rate
    assert upper == pytest.approx(1)


@pytest.mark.parametrize("holes", [0.0, 0.05, 0.3])
def test_whole_benchmarks(holes):
    table = reference.table(350, 30)
    truth = table.iloc[150:]
    known = table.iloc[:150].mask(np.random.default_rng(0).random((150, 30)) < holes)
    results = play(population(known), truth, budget=8 * 200, level=0.9).results()
    assert coverage(results, truth.mean(axis=1)) >= 0.85
    assert (results["estimate"] - truth.mean(axis=1)).abs().mean() < plain_error(truth, 8)


def test_the_unit_of_the_table_does_not_matter():
    table = reference.table(64, 20)
    found = [
        play(population(each.iloc[:60]), each.iloc[60:], budget=24).results()
        for each in (table, table * 1e6 + 5e6)
    ]
    np.testing.assert_allclose(found[1].iloc[:, :3], found[0].iloc[:, :3] * 1e6 + 5e6, rtol=1e-6)


@given(
    st.sampled_from(["score", "best", "gap"]), st.integers(2, 5), st.integers(1, 500), st.booleans()
)
def test_the_budget_is_kept_and_nothing_is_asked_twice(few, goal, count, each, has_costs):
    truth = answers(np.linspace(-1, 2, count), seed=each, prefix="new")
    costs = np.random.default_rng(each).choice([0, 0.1, 0.5, 1], 400) if has_costs else None
    baseline = "new0" if goal == "gap" else None
    run = play(few, truth, budget=count * each, goal=goal, costs=costs, baseline=baseline)
    runs, results = run.runs(), run.results()
    assert runs["cost"].sum() <= count * each + 1e-9
    assert not runs.duplicated(["entity", "feature"]).any()
    assert results.eval("0 <= ci_lower <= estimate <= ci_upper <= 1.000001").all()
    assert results["p_best"].sum() == pytest.approx(1)


def test_cheap_features_are_preferred_without_bias(few):
    truth = answers(np.full(150, 0.5), seed=4, prefix="new")
    costs = pd.Series(np.where(truth.mean() > 0.5, 1.0, 9.0), truth.columns)
    run = play(few, truth, budget=300 * len(truth), costs=costs, level=0.9)
    assert run.runs()["cost"].mean() < costs.mean()
    assert is_nearly_unbiased(run.results()["estimate"] - truth.mean(axis=1))
    assert coverage(run.results(), truth.mean(axis=1)) >= 0.85


def test_a_part_of_the_target_that_cannot_be_run_is_warned_of(few, pair):
    with pytest.warns(DataWarning, match="50% of the target is never run"):
        run = play(few, pair, budget=1000, costs=dict.fromkeys(pair.columns[:200], 1.0))
    assert run.results()["n_measured"].tolist() == [200, 200]
    assert run.results().eval("ci_upper - ci_lower > 0.02").all()


def test_failed_runs_widen_the_interval_and_are_warned_of(few):
    truth = answers(np.zeros(150), seed=5, prefix="new")
    failing = truth.mask(np.random.default_rng(0).random(truth.shape) < 0.5)
    whole = play(few, truth, budget=80 * 150, level=0.9).results()
    with pytest.warns(DataWarning, match="taken as missing at random"):
        results = play(few, failing, budget=80 * 150, level=0.9).results()
    assert coverage(results, truth.mean(axis=1)) >= 0.85
    assert (
        results.eval("ci_upper - ci_lower").mean() > 1.3 * whole.eval("ci_upper - ci_lower").mean()
    )


def test_an_entitys_own_row_is_not_used(known, pair):
    with pytest.warns(DataWarning, match="already has 'new0', 'new1'"):
        leaky = play(population(pd.concat([known[:15], pair])), pair, budget=60)
    clean = play(population(known[:15]), pair, budget=60)
    pd.testing.assert_frame_equal(leaky.results(), clean.results())


def test_the_seed_fixes_everything_and_threads_nothing(items, pair):
    one, two = (play(items, pair, budget=60, n_threads=n) for n in (1, 2))
    pd.testing.assert_frame_equal(one.results(), two.results(), check_exact=True)
    other = Assessment(items, pair.index, budget=60, seed=1).ask()
    assert set(measure(other, pair)["feature"]) != set(one.runs().query("round == 1")["feature"])
