"""Results that come late, in part or faulty; the saved state; options; the page."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reference
from answers import measure, play, population
from skillinfer import Assessment, DataWarning


@pytest.mark.parametrize("goal", ["score", "best", "gap"])
def test_results_in_pieces_and_across_restarts_end_the_same(few, pair, goal, tmp_path):
    options = {"budget": 90, "goal": goal, "baseline": "new0" if goal == "gap" else None}
    state, rng = tmp_path / "state.json", np.random.default_rng(0)
    while len(batch := Assessment(few, pair.index, state=state, **options).ask()):
        piece = measure(batch, pair).sample(min(7, len(batch)), random_state=rng)
        Assessment(few, pair.index, state=state, **options).tell(piece)
    resumed, whole = Assessment(few, pair.index, state=state, **options), play(few, pair, **options)
    pd.testing.assert_frame_equal(resumed.runs(), whole.runs())
    pd.testing.assert_frame_equal(resumed.results(), whole.results(), check_exact=True)
    assert [path.name for path in tmp_path.iterdir()] == ["state.json"]


def test_version_1_of_the_state_resumes(few, pair, tmp_path):
    """It was saved in its second round, with a failed run, a standard error and awaited runs."""
    state = shutil.copy(Path(__file__).with_name("state_version_1.json"), tmp_path)
    stored = pd.DataFrame(json.loads(Path(state).read_text())["runs"])
    run = Assessment(few, pair.index, budget=24, state=state)
    runs, columns = run.runs(), ["entity", "feature", "value"]
    pd.testing.assert_frame_equal(runs[columns], stored[columns], check_dtype=False)
    assert runs["status"].value_counts().to_dict() == {"awaited": 16, "measured": 7, "failed": 1}
    assert runs["stderr"].dropna().tolist() == [0.1]
    run.tell(measure(run.ask(), pair))
    assert run.is_finished


def test_a_pickle_goes_on_where_it_stood(few, pair):
    run = Assessment(few, pair.index, budget=60)
    run.tell(measure(run.ask(), pair))
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(run)).ask(), run.ask())


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda told: pd.concat([told, told[:1]]), "two results for"),
        (lambda told: told.assign(entity="nwe0"), "unknown entity 'nwe0'; nearest: 'new0'"),
        (lambda told: told.assign(feature="x"), "unknown feature 'x'"),
        (lambda told: told.assign(entity=told["entity"].to_numpy()[::-1]), "no run was asked for"),
        (lambda told: told.assign(value=[*told["value"][1:], 100]), "holds only 0 and 1"),
        (lambda told: told.assign(value=np.inf), "inf"),
        (lambda told: told.assign(value="right"), "right"),
        (lambda told: told.assign(stderr=-1), "stderr is negative"),
        (lambda told: told.drop(columns="value"), "entity, feature and value"),
        (lambda told: told.to_dict(), "must be a DataFrame"),
    ],
)
def test_a_faulty_result_is_refused_with_nothing_applied(few, pair, tmp_path, spoil, message):
    run = Assessment(few, pair.index, budget=60, state=tmp_path / "state.json")
    batch = run.ask()
    before = (tmp_path / "state.json").read_bytes()
    with pytest.raises((ValueError, KeyError), match=message):
        run.tell(spoil(measure(batch, pair)))
    pd.testing.assert_frame_equal(run.ask(), batch)
    assert (tmp_path / "state.json").read_bytes() == before


def test_declared_bounds_are_kept(frame):
    run = Assessment(population(frame, bounds=(-900, 900)), ["new"], budget=3)
    with pytest.raises(ValueError, match="901"):
        run.tell(run.ask().assign(value=901))


def test_a_failed_run_is_not_asked_again_but_may_still_be_told(few, pair):
    run = Assessment(few, pair.index, budget=200)
    told = measure(run.ask(), pair)
    run.tell(told.assign(value=told["value"].where(told.index > 0)))
    assert run.runs()["status"].value_counts().to_dict() == {"measured": len(told) - 1, "failed": 1}
    assert run.ask().merge(told).empty
    run.tell(told[:1])
    assert "failed" not in set(run.runs()["status"])
    with pytest.raises(ValueError, match="already a result"):
        run.tell(told[:1])


@pytest.mark.parametrize("goal", ["score", "best", "gap"])
def test_an_entity_whose_runs_all_fail_has_no_estimate(few, pair, goal):
    pair.loc["new1"] = np.nan
    run = play(few, pair, budget=80, goal=goal, baseline="new0" if goal == "gap" else None)
    with pytest.warns(DataWarning, match="runs failed for 'new1'"):
        results, text = run.results(), repr(run)
    assert results["estimate"].isna().tolist() == [False, True]
    assert "No estimate, for want of any result: 'new1'" in text
    assert "100% of the runs failed for 'new1'" in text
    assert "gap of n/a" not in text


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"budget": 61}, "budget 60"),
        ({"seed": 1}, "seed 0"),
        ({"target": ["q1"]}, "another target"),
    ],
)
def test_a_state_is_not_resumed_with_other_settings(few, tmp_path, change, message):
    options = {"budget": 60, "state": tmp_path / "state.json"}
    Assessment(few, ["a"], **options).ask()
    with pytest.raises(ValueError, match=message):
        Assessment(few, ["a"], **options | change)


def test_a_state_resumes_on_a_table_in_another_order(known, few, pair, tmp_path):
    options = {"budget": 60, "state": tmp_path / "state.json"}
    batch = Assessment(few, pair.index, **options).ask()
    run = Assessment(population(known.iloc[::4, ::-1]), pair.index, **options)
    pd.testing.assert_frame_equal(run.ask(), batch)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text[:200], "state.json"),
        (lambda text: json.dumps(json.loads(text) | {"version": 2}), "newer"),
        (lambda text: text.replace('"q', '"z'), "state.json"),
    ],
)
def test_a_damaged_state_is_refused_and_left_alone(few, tmp_path, edit, message):
    state = tmp_path / "state.json"
    Assessment(few, ["a"], budget=60, state=state).ask()
    state.write_text(text := edit(state.read_text()))
    with pytest.raises(ValueError, match=message):
        Assessment(few, ["a"], budget=60, state=state)
    assert state.read_text() == text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"entities": []}, "must name 1 to 10,000"),
        ({"entities": ["a", "a"]}, "'a'"),
        ({"budget": 1}, "for all entities together"),
        ({"budget": np.inf}, "budget"),
        ({"goal": "worst"}, "'score', 'best', 'gap'"),
        ({"goal": "best", "entities": ["a"]}, "at least two entities"),
        ({"goal": "gap"}, "needs baseline"),
        ({"goal": "gap", "baseline": "m3"}, "unknown baseline 'm3'"),
        ({"margin": 0.1}, "needs goal"),
        ({"goal": "best", "width": 0.1}, "needs goal"),
        ({"width": 0}, "above 0"),
        ({"level": 95}, "level"),
        ({"costs": -1}, "not negative"),
        ({"target": {"q1": 0}}, "not all zero"),
    ],
)
def test_bad_options_are_named(few, options, message):
    with pytest.raises((ValueError, KeyError), match=message):
        Assessment(few, **{"entities": ["a", "b"], "budget": 50} | options)


def test_labels_that_are_not_text(known, tmp_path):
    table = known.iloc[::5, :40].set_axis(
        pd.MultiIndex.from_product([["x", "y"], range(20)]), axis=1
    )
    run = Assessment(population(table), [1000, 2000], budget=20, state=tmp_path / "s")
    while len(batch := run.ask()):
        run.tell(batch.assign(value=1.0))
    assert run.results()["n_measured"].to_dict() == {1000: 10, 2000: 10}
    run.report(tmp_path / "page.html")


def test_the_page_has_the_decision_the_scores_and_the_saving(tmp_path):
    table = reference.table(62, 20)
    truth = table.iloc[60:].set_axis(["<b>old</b>", "new"])
    truth.loc["new"] = truth.iloc[0] - table.std() * 0.5
    pop = population(table.iloc[:60])
    run = play(pop, truth, budget=16, goal="gap", baseline="<b>old</b>")
    run.report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "<b>old" not in page
    assert page.index("Worse than &#39;&lt;b&gt;old") < page.index("<img")
    assert f"{1 - len(run.runs()) / 40:.0%} was saved" in page
    assert page.count(">≈") == 40 - len(run.runs())
