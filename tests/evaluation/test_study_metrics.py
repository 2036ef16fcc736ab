import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeRegressor

import reference
from skillinfer import DataWarning, OptionError, Population, Study, validation, visualization
from skillinfer.evaluation import audit
from skillinfer.evaluation.scoring import METRICS, Outputs

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(200, 3)), columns=list("abc"))
Y = 20 + 3 * X["a"] + RNG.normal(size=200)
CLASSES = pd.Series(np.where(Y > 20, "high", "low"))
WITH_RARE = CLASSES.mask(X.index < 4, "rare")


class Counted(LogisticRegression):
    fits = 0

    def fit(self, X, y):
        Counted.fits += 1
        return super().fit(X, y)


@pytest.mark.parametrize("metric", ["neg_log_loss", "roc_auc_ovr", "roc_auc_ovo"])
def test_a_class_of_four_rows_is_scored(metric):
    study = Study(X, WITH_RARE, metric=metric)
    with pytest.warns(DataWarning, match="absent from some folds"):
        results = study.compare({"m": LogisticRegression()}, seeds=1)
    held, expected = results.predictions(), []
    for _, rows in held.groupby("fold"):
        train, truth = held.index.difference(rows.index), rows["truth"]
        model = LogisticRegression().fit(X.loc[train], WITH_RARE[train])
        p = pd.DataFrame(model.predict_proba(X.loc[rows.index]), rows.index, model.classes_)
        losses = [-np.log(p.loc[row, name]) for row, name in truth.items()]
        areas = [metrics.roc_auc_score(truth == name, p[name]) for name in truth.unique()]
        expected.append(np.mean(losses if metric == "neg_log_loss" else areas))
    scores = results.scores.query("model == 'm'")["score"]
    assert np.isfinite(scores).all()
    if metric != "roc_auc_ovo":
        np.testing.assert_allclose(scores, expected)


def test_folds_without_a_score_are_refused_before_any_fit_with_advice_that_works():
    study, Counted.fits = Study(X, X.index < 4, metric="roc_auc"), 0
    with pytest.warns(DataWarning), pytest.raises(OptionError, match="class True: pass folds=3"):
        study.compare({"m": Counted()})
    assert Counted.fits == 0
    assert np.isfinite(study.compare({"m": Counted()}, folds=3, seeds=1).table["score"]).all()


def test_test_rows_without_a_score_are_known_at_once_and_stay_unspent():
    with pytest.warns(DataWarning, match="final.. can give no score"):
        study = Study(X, X.index < 4, metric="roc_auc", test_size=0.05)
    study.compare({"m": LogisticRegression()}, folds=4, seeds=1)
    with pytest.raises(OptionError, match="undefined on the test set"):
        study.final()
    assert not study.spent


def test_a_model_without_probabilities_is_refused_at_its_first_fit():
    Counted.fits = 0
    with pytest.raises(ValueError, match="'svm' cannot be scored: log_loss needs probabilities"):
        Study(X, CLASSES, metric="log_loss").compare({"m": Counted(), "svm": LinearSVC()})
    assert Counted.fits == 1


@pytest.mark.parametrize(("name", "true"), [("rmse", 2**0.5), ("mse", 2), ("mae", 1)])
def test_the_interval_on_30_laplace_errors_covers(name, true):
    errors = np.random.default_rng(2026).laplace(size=(1000, 30))
    bounds = np.array(
        [METRICS[name].interval(np.zeros(30), [Outputs(e)], np.arange(30), 0.95) for e in errors]
    )
    assert 0.92 <= np.mean((bounds[:, 0] <= true) & (true <= bounds[:, 1])) <= 0.99
    assert np.mean(bounds[:, 1] < true) <= 0.05


@pytest.mark.parametrize(
    "metric",
    ["rmse", metrics.make_scorer(metrics.root_mean_squared_error, greater_is_better=False)],
)
def test_final_gives_that_interval(metric):
    study = Study(X, Y, metric=metric)
    study.compare({"m": Ridge()}, seeds=1)
    final = study.final()
    truth, predicted = final.predictions[["truth", "prediction"]].to_numpy().T
    expected = METRICS["rmse"].interval(truth, [Outputs(predicted)], np.arange(30), 0.95)
    assert (final.ci_lower, final.ci_upper) == pytest.approx(expected)


def test_a_users_accuracy_in_percent_has_its_own_interval():
    def accuracy(truth, predicted):
        return 100 * np.mean(truth == predicted)

    found = []
    for metric in (metrics.make_scorer(accuracy), "accuracy"):
        study = Study(X, CLASSES, metric=metric)
        study.compare({"m": LogisticRegression()}, seeds=1)
        final = study.final()
        found.append(np.array([final.ci_lower, final.score, final.ci_upper]))
    assert 50 < found[0][0] < found[0][1] <= found[0][2] <= 100
    np.testing.assert_allclose(found[0], 100 * found[1])


def test_a_users_metric_of_that_name_need_not_be_a_rate():
    def accuracy(truth, predicted):
        return 100 * np.mean((truth == predicted)[truth == "high"])

    frame = pd.DataFrame({"y": CLASSES, "p": np.where(X["a"] > 0, "high", "low")})
    found = audit(frame, truth="y", predictions="p", metric=metrics.make_scorer(accuracy))
    row = found.table.loc["p"]
    assert 50 < row["ci_lower"] < row["score"] < row["ci_upper"] < 100


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("r2", metrics.r2_score),
        ("r_squared", metrics.r2_score),
        ("mape", metrics.mean_absolute_percentage_error),
    ],
)
def test_both_halves_take_the_same_names(name, function):
    frame = pd.DataFrame({"y": Y, "p": 20 + 3 * X["a"]})
    score = audit(frame, truth="y", predictions="p", metric=name).table.loc["p", "score"]
    assert score == pytest.approx(function(frame["y"], frame["p"]))
    assert Study(X, Y, metric=name).compare({"m": Ridge()}, seeds=1).beats_baseline

    pop = Population.from_dataframe(reference.table())
    options = {"methods": ["kalman"], "n_splits": 3}
    found = validation.evaluate(pop, metric=name, extremes=False, **options)
    cells = validation.held_out_predictions(pop, **options).query("observed.isna()")
    first = cells[(cells["split"] == 0) & (cells["entity"] == cells["entity"].iloc[0])]
    assert found.results[found.metric].iloc[0] == pytest.approx(
        function(first["truth"], first["prediction"])
    )
    assert found.leader == "kalman"
    assert f"{found.metric} " in found.conclusions[0].sentence
    assert validation.compare(found.results, name)["metric"].tolist() == [found.metric]


def test_mape_says_what_it_does_with_zeros():
    with pytest.raises(OptionError, match="which is 0 in the rows 3: pass metric='mae'"):
        Study(X, Y.mask(Y.index == 3, 0), metric="mape")
    pop = Population.from_dataframe((reference.table() - 14).clip(lower=0))
    with pytest.raises(OptionError, match="mape=True"):
        validation.compare(validation.held_out_evaluation(pop, n_splits=2), "mape")
    with pytest.warns(DataWarning, match="passes over the table's .* zeros"):
        results = validation.held_out_evaluation(pop, n_splits=2, mape=True)
    assert np.isfinite(validation.compare(results, "mape")["gap"]).all()


@pytest.mark.parametrize(
    ("metric", "function"),
    [
        ("rmse", metrics.root_mean_squared_error),
        ("r2", metrics.r2_score),
        ("median_absolute_error", metrics.median_absolute_error),
    ],
)
def test_slices_are_in_the_studys_metric(metric, function):
    results = Study(X, Y, metric=metric).compare({"m": Ridge()}, seeds=1)
    table, held = results.slices("b", edges=[0]), results.predictions()
    expected = [function(g["truth"], g["prediction"]) for _, g in held.groupby(held["b"] >= 0)]
    assert table.columns[1] == metric
    np.testing.assert_allclose(table[metric], expected)
    assert table[metric].between(table[f"{metric}_lower"], table[f"{metric}_upper"]).all()
    assert table["mae"].between(table["ci_lower"], table["ci_upper"]).all()
    assert visualization.plot_slices(table).get_xlabel() == metric


def test_a_slice_on_which_the_metric_is_undefined_is_nan():
    results = Study(X, CLASSES, metric="roc_auc").compare({"m": LogisticRegression()}, seeds=1)
    assert results.slices("truth")["roc_auc"].isna().all()
    both = results.slices("truth", model=["m", "baseline"])
    assert both["verdict"].tolist() == ["no result"] * 2
    assert len(visualization.plot_slices(both).get_yticks()) == 2


def test_two_models_in_a_slice_have_a_gap_with_its_interval():
    rng, side = np.random.default_rng(1), np.where(X["b"] > 0, "right", "left")
    good = Y + rng.normal(size=200)
    lopsided = Y + rng.normal(size=200) * np.where(side == "right", 4, 1)
    frame = pd.DataFrame({"y": Y, "good": good, "lopsided": lopsided, "side": side})
    found = audit(frame, truth="y", predictions=["good", "lopsided"])
    table = found.slices("side", model=["lopsided", "good"])
    assert table["verdict"].to_dict() == {"left": "no result", "right": "worse"}
    gaps = ((lopsided - Y).abs() - (good - Y).abs()).groupby(side)
    np.testing.assert_allclose(table["gap"], gaps.mean())
    np.testing.assert_allclose(table["gap"], table["lopsided"] - table["good"])
    np.testing.assert_allclose(table["ci_upper"] - table["gap"], 1.98 * gaps.sem(), rtol=0.06)
    ax = visualization.plot_slices(table)
    assert ax.get_xlabel() == "gap, lopsided − good"
    np.testing.assert_allclose(ax.lines[0].get_xdata(), gaps.mean())
    drawn = [segment[:, 0] for segment in ax.collections[0].get_segments()]
    np.testing.assert_allclose(drawn, table[["ci_lower", "ci_upper"]])
    widest = visualization.plot_slices(found.slices("side", model=["good", "lopsided"]), most=1)
    np.testing.assert_allclose(widest.lines[0].get_xdata(), -gaps.mean()["right"])

    folded = audit(
        frame.assign(f=X.index % 5), truth="y", predictions=["good", "lopsided"], fold="f"
    )
    wider = folded.slices("side", model=("lopsided", "good"))
    np.testing.assert_allclose(
        wider["ci_upper"] - wider["gap"], 1.5 * (table["ci_upper"] - table["gap"])
    )
    with pytest.raises(ValueError, match="two different ones"):
        found.slices("side", model=["good", "good"])


def test_two_models_are_compared_over_all_their_seeds():
    results = Study(X, Y).compare({"ridge": Ridge(), "tree": DecisionTreeRegressor(max_features=1)})
    table = results.slices("b", edges=[0], model=["ridge", "tree"])
    by_seed = [results.slices("b", edges=[0], model="tree", seed=s)["mae"] for s in range(3)]
    np.testing.assert_allclose(table["tree"], np.mean(by_seed, axis=0))


def test_two_folds_are_warned_of():
    with pytest.warns(DataWarning, match="Two folds say little of the spread"):
        results = Study(X, Y).compare({"m": Ridge()}, folds=2, seeds=1)
    assert "Two folds say little" in results.verdict
    frame = pd.DataFrame({"y": Y, "p": 20 + 3 * X["a"], "f": X.index % 2})
    with pytest.warns(DataWarning, match="Two folds say little of the spread"):
        audit(frame, truth="y", predictions="p", fold="f")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        Study(X, Y).compare({"m": Ridge()}, folds=3, seeds=1)


def test_two_folds_of_a_population_are_warned_of(pop):
    options = {"folds": 2, "extremes": False}
    with pytest.warns(DataWarning, match="Two folds say little of the spread"):
        found = validation.evaluate(pop, methods=["kalman"], mape=True, **options)
    assert any(note.startswith("Two folds") for note in found.notes)
    assert (found.metric, "mape" in found.results) == ("rmse", True)
    with pytest.warns(DataWarning, match="Two folds say little of the spread"):
        validation.evaluate_selection(pop, 1, method="kalman", **options)
    for count in (2, 3):
        found = validation.evaluate(pop, methods=["kalman"], n_splits=count, extremes=False)
        assert ("say little of the spread" in str(found)) == (count == 2)


def test_a_metric_that_the_baseline_lacks_says_so():
    def agreement(truth, prediction):
        return np.corrcoef(truth, prediction)[0, 1] if np.ptp(prediction) else np.nan

    with pytest.raises(OptionError, match="undefined for the trivial baseline"):
        Study(X, Y, metric=metrics.make_scorer(agreement))
