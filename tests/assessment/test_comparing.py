"""The goals "best" and "gap", against planted answers."""

import numpy as np
import pandas as pd
import pytest

import reference
from answers import answers, coverage, measure, play, population
from skillinfer import Assessment


@pytest.mark.parametrize("centre", [0.0, 2.0])
def test_the_best_is_found_with_most_runs_spent_on_the_contenders(few, centre):
    losses, covered, chances, favour = [], [], [], []
    for seed in range(20):
        truth = answers(centre + np.linspace(-1, 0.5, 16), seed=seed, prefix="new")
        run = play(few, truth, budget=1200, goal="best", level=0.9, seed=seed)
        results, means = run.results(), truth.mean(axis=1)
        losses.append(means.max() - means[results["p_best"].idxmax()])
        covered.append(coverage(results, means))
        chances.append(results["p_best"].max())
        favour.append(results["n_measured"][[means.idxmax(), means.idxmin()]].tolist())
    of_best, of_worst = np.mean(favour, axis=0)
    assert of_best > 3 * of_worst
    assert (
        np.mean(losses) < 0.02
    )  # the gap from one entity to the next; its standard error is 0.004
    assert np.mean(covered) >= 0.88
    assert np.mean(np.equal(losses, 0)) > np.mean(chances) - 0.2


def test_a_clear_winner_ends_the_search_early(few):
    run = play(few, answers([-2, 2, -1.5], prefix="new"), budget=900, goal="best")
    assert len(run.runs()) < 500
    assert run.to_dict()["conclusion"].startswith("'new1' is the best")


def test_twins_are_not_told_apart(few, pair):
    twins = pd.DataFrame([pair.iloc[0]] * 2, index=["a", "b"])
    run = play(few, twins, budget=200, goal="best")
    assert run.results()["p_best"].tolist() == pytest.approx([0.5, 0.5], abs=0.05)
    assert run.to_dict()["conclusion"].startswith("No clear best")


def changed(row, up, down, rng):
    """The row with some wrong answers made right, and some right ones wrong."""
    values = row.to_numpy().copy()
    values[rng.choice(np.flatnonzero(row == 0), up, replace=False)] = 1
    values[rng.choice(np.flatnonzero(row == 1), down, replace=False)] = 0
    return values


def versions(base, changes, seed=0):
    rng = np.random.default_rng(seed)
    rows = {"base": base.to_numpy()} | {k: changed(base, *v, rng) for k, v in changes.items()}
    return pd.DataFrame(rows, base.index).T


def test_each_verdict(few, pair):
    changes = {"up": (120, 0), "down": (0, 120), "same": (1, 1), "noisy": (80, 80)}
    truth = versions(pair.iloc[0], changes)
    options = {"budget": 5 * 120, "goal": "gap", "baseline": "base", "margin": 0.06}
    plays = [play(few, truth, seed=seed, **options) for seed in range(5)]
    verdicts = ["baseline", "better", "worse", "within margin", "no result"]
    right = [run for run in plays if run.results()["verdict"].tolist() == verdicts]
    assert len(right) >= 3
    run = right[0]
    results, runs = run.results(), run.runs()
    assert results.loc["up", "n_measured"] < results.loc["noisy", "n_measured"]
    asked = runs.groupby("entity")["feature"].agg(set)
    assert all(features <= asked["base"] for features in asked)
    assert run.to_dict()["conclusion"].startswith("Worse than 'base': 'down', with a gap of -0.")


@pytest.mark.parametrize("ability", [0.0, 2.0])
@pytest.mark.parametrize(
    ("up", "down", "wrong"), [(20, 20, ["better", "worse"]), (0, 13, ["better", "within margin"])]
)
def test_wrong_verdicts_are_rare_where_they_are_likeliest(few, ability, up, down, wrong):
    base, verdicts = answers([ability], seed=6).iloc[0], []
    for seed in range(12):
        truth = versions(base, dict.fromkeys(map(str, range(20)), (up, down)), seed)
        run = play(few, truth, budget=21 * 300, goal="gap", baseline="base", margin=0.03, seed=seed)
        verdicts += run.results()["verdict"].tolist()[1:]
    assert np.isin(verdicts, wrong).mean() <= 0.075  # 5%, and two standard errors of 240 cases


def test_a_baseline_in_the_table_is_run_only_on_its_holes(known):
    table = known.iloc[::5].copy()
    truth = versions(table.loc["m30"], {"new": (0, 60)}).rename(index={"base": "m30"})
    table.loc["m30", table.columns[::4]] = np.nan
    run = Assessment(population(table), ["new"], budget=300, goal="gap", baseline="m30")
    while len(batch := run.ask()):
        run.tell(measure(batch, truth))
    of_baseline = run.runs().query("entity == 'm30'")["feature"]
    assert len(of_baseline)
    assert table.loc["m30", of_baseline].isna().all()
    row = run.results().loc["new"]
    assert row["verdict"] == "worse"
    assert row["gap_lower"] <= -60 / 400 <= row["gap_upper"]
    assert row["ci_lower"] <= truth.loc["new"].mean() <= row["ci_upper"]


def test_a_collapse_of_a_few_benchmarks_is_not_called_within_the_margin():
    table = 0.6 + reference.table(30, 57) / 20
    pop, options = population(table), {"goal": "gap", "baseline": "e0", "margin": 0.005}
    same = table.loc[["e0"]].set_axis(["new"]) + np.random.default_rng(0).normal(0, 0.002, 57)
    assert "Not called within the margin: 'new'" in repr(play(pop, same, budget=30, **options))
    for seed in range(30):
        broken = same.copy()
        broken.iloc[:, [seed, seed + 20]] = 0
        results = play(pop, broken, budget=57, seed=seed, **options).results()
        assert results.loc["new", "verdict"] == "worse"


@pytest.mark.parametrize(("budget", "margin"), [(300, 0.03), (400, None)])
def test_an_unchanged_entity_has_its_baselines_score(known, few, budget, margin):
    truth = known.loc[["m30"]].set_axis(["new"])
    run = play(few, truth, budget=budget, goal="gap", baseline="m30", margin=margin)
    row = run.results().loc["new"]
    assert row["verdict"] == "within margin"
    assert row["ci_upper"] - known.loc["m30"].mean() == pytest.approx(row["gap_upper"], abs=1e-9)
    assert np.isnan(row["p_best"])


def test_no_chance_of_best_while_a_rival_is_awaited(few, pair):
    run = Assessment(few, pair.index, budget=80)
    run.tell(measure(run.ask(), pair).iloc[:1])
    assert run.results()["p_best"].isna().all()
    assert "99%" not in repr(run)


def test_no_verdict_is_given_on_part_of_a_round(few, pair):
    truth = versions(pair.iloc[0], {"new": (0, 180)})
    run = Assessment(few, truth.index, budget=200, goal="gap", baseline="base")
    told = measure(run.ask(), truth)
    run.tell(told.iloc[1:])
    assert run.results()["verdict"].tolist() == ["baseline", "open"]
    run.tell(told.iloc[:1])
    assert run.results()["verdict"].tolist() == ["baseline", "worse"]
    assert run.is_finished


def test_noisy_scores_that_differ_within_their_errors_give_no_verdict(few):
    run = Assessment(few, ["a", "b"], budget=8, goal="gap", baseline="a", target=["q1", "q2"])
    batch = run.ask()
    run.tell(batch.assign(value=np.where(batch["entity"] == "a", 0.5, 0.45), stderr=0.05))
    row = run.results().loc["b"]
    assert row["verdict"] == "no result"
    assert row["gap_upper"] - row["gap"] == pytest.approx(1.96 * 0.05, rel=0.01)
