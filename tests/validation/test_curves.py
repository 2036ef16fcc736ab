import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import reference
from skillinfer import Population, validation
from skillinfer.validation import active_learning_curve, selection_curve, target_agreement

SCALES = {"A": {"f0": 1, "f1": 1, "f2": -1, "f3": 1}, "B": {"f4": 1, "f5": 1, "f6": 1}}


@pytest.mark.parametrize("method", ["kalman", "adaptive"])
@pytest.mark.parametrize("strategy", ["uncertainty", "variance_reduction"])
def test_a_learning_curve_equals_a_profile_driven_by_hand(pop, strategy, method):
    truth = reference.table(81).iloc[-1]
    curve = active_learning_curve(pop, truth[::-1], 5, [strategy], 0.0, 1, method=method)
    assert list(curve) == ["trial", "strategy", "step", "mae", "rmse", "recovery"]
    profile = pop.profile(noise=0, method=method)
    for step in curve.itertuples():
        uncertain, best = profile.std().idxmax(), profile.suggest().features[0]
        feature = uncertain if strategy == "uncertainty" else best
        errors = profile.observe(feature, truth[feature]).mu - truth
        recovery = 1 - (errors**2).sum() / ((pop.population_mean - truth) ** 2).sum()
        assert_allclose(step[-3:], [errors.abs().mean(), np.sqrt((errors**2).mean()), recovery])


@pytest.mark.parametrize("method", ["kalman", "knn", "prior", "adaptive"])
def test_a_curve_ends_at_the_last_known_feature(holey, method):
    truth = holey.entity("e0")
    curve = active_learning_curve(holey, truth, 99, ["random"], 0, 2, method=method)
    assert curve["step"].max() == truth.count() < 12
    assert curve["recovery"].iloc[-1] == pytest.approx(1)


def test_own_strategies_share_the_draws(pop):
    def widest(profile, candidates):
        return profile.std()[candidates].idxmax()

    truth = pop.entity("e0")
    curve = active_learning_curve(pop, truth, 4, [widest, "uncertainty", "random"], n_trials=3)
    rmse = curve.pivot(index=["trial", "step"], columns="strategy", values="rmse")
    assert_allclose(rmse["widest"], rmse["uncertainty"])
    assert_allclose(
        active_learning_curve(pop, truth, 4, ["random"], n_trials=3)["rmse"], rmse["random"]
    )
    assert rmse["random"].is_unique
    with pytest.raises(ValueError, match="not among its candidates"):
        active_learning_curve(pop, truth, 2, {"stuck": lambda profile, candidates: "f0"})
    with pytest.raises(ValueError, match="unknown strategy"):
        active_learning_curve(pop, truth, 2, ["best"])


def test_a_selection_curve_selects_on_training_rows_and_scores_the_unasked(frame, pop):
    point = selection_curve(pop, [3], ["variance_reduction"], n_splits=1, obs_noise=0).iloc[0]
    held = validation.held_out_evaluation(pop, n_splits=1, obs_noise=0, observe=point["features"])
    training = Population.from_dataframe(frame.drop(held["entity"].unique()))
    assert set(point["features"]) == set(training.select(3, noise=0).features)
    means = held.groupby("method")["rmse"].mean()
    assert_allclose(point[["rmse", "prior_rmse"]].astype(float), means[["kalman", "prior"]])
    assert point["profile_rmse"] == pytest.approx(point["rmse"] * np.sqrt(9 / 12))


def test_on_onet_the_plan_beats_chance_and_is_more_stable(onet):
    curve = selection_curve(onet, [10], n_splits=5)
    means = curve.groupby("strategy")[["rmse", "stability"]].mean()
    assert means["rmse"]["variance_reduction"] < 0.9 * means["rmse"]["random"]
    assert means["stability"]["variance_reduction"] > 4 * means["stability"]["random"]
    verdicts = validation.compare(curve)
    assert set(verdicts["metric"]) == {"profile_rmse"}
    assert verdicts["verdict"].tolist() == ["better"] * 3


def test_on_a_sparse_table_every_strategy_faces_the_same_entities(holey):
    strategies = ["variance_reduction", "stepwise", "random"]
    curve = selection_curve(holey, 99, strategies, folds=3, costs=1.0)
    counts = curve.groupby(["step", "strategy"])["n_entities"].sum().unstack()
    expected = [(holey.matrix.count(axis=1) >= step).sum() for step in range(1, 13)]
    assert counts.eq(expected, axis=0).all(axis=None)
    counted = curve[curve["n_entities"] > 0]
    assert_allclose(counted["cost"], counted["step"])
    assert (curve["n_with_set"] <= curve["n_entities"]).all()


def test_every_strategy_keeps_to_budget_candidates_and_required(pop):
    costs = {"f0": 4, "f1": 2, "f2": 2, "f3": 1, "f4": 1}
    strategies = ["variance_reduction", "stepwise", "uncertainty", "random"]
    curve = selection_curve(pop, 9, strategies, budget=5, costs=costs, required=["f3"], n_splits=2)
    assert curve["cost"].between(1, 5).all()
    assert all("f3" in chosen and set(chosen) <= set(costs) for chosen in curve["features"])


def test_target_agreement_by_hand(frame, pop):
    options = {"n_splits": 1, "obs_noise": 0, "candidates": ["f0", "f2", "f9"]}
    row = target_agreement(pop, SCALES, [3], ["variance_reduction"], **options).iloc[0]
    test = frame.loc[validation.held_out_evaluation(pop, n_splits=1)["entity"].unique()]
    fitted, asked = Population.from_dataframe(frame.drop(test.index)), test[options["candidates"]]
    scale = fitted.predict(asked, 0.9, 0, targets=SCALES)
    full = (test["f0"] + test["f1"] - test["f2"] + test["f3"]) / 4
    plain, rest = test["f0"] - test["f2"], test["f1"] + test["f3"]
    expected = {
        "n_asked": 2,
        "rmse": np.sqrt(((scale.mean["A"] - full) ** 2).mean()),
        "coverage": full.between(scale.ci_lower["A"], scale.ci_upper["A"]).mean(),
        "r": full.corr(scale.mean["A"]),
        "r_asked_mean": full.corr(plain),
        "r_unasked": rest.corr(fitted.predict(asked, noise=0).mean.eval("f1 + f3")),
        "r_unasked_asked_mean": rest.corr(plain),
    }
    assert row[list(expected)].to_dict() == pytest.approx(expected)


@pytest.mark.parametrize("method", ["kalman", "adaptive", "knn"])
def test_a_curve_with_targets_sums_up_their_agreement(holey, method):
    options = {"strategies": ["random"], "n_steps": 3, "n_splits": 2, "method": method}
    curve = selection_curve(holey, targets=SCALES, **options)
    each = target_agreement(holey, SCALES, **options).groupby(["split", "step"])["r"]
    assert_allclose(
        curve[["target_r", "target_r_worst"]], pd.concat([each.mean(), each.min()], axis=1)
    )
    assert_frame_equal(
        selection_curve(holey, targets=SCALES, n_threads=1, **options), curve, check_exact=True
    )


def test_a_method_without_intervals_chooses_by_the_gaussian(pop):
    strategies = ["variance_reduction", "stepwise", "uncertainty"]
    knn, kalman = (
        selection_curve(pop, 2, strategies, n_splits=2, method=m) for m in ("knn", "kalman")
    )
    assert knn["features"].equals(kalman["features"])
    assert (knn["rmse"] != kalman["rmse"]).all()
    with pytest.raises(TypeError, match=r"unknown option 'noise'.*'obs_noise'"):
        selection_curve(pop, 2, noise=0.1)
