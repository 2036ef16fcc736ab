import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from skillinfer import DataWarning
from skillinfer.evaluation import audit, compare_predictions, compare_scores


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    y = rng.normal(10, 4, 100)
    noisy = {name: y + rng.normal(0, size, 100) for name, size in (("good", 0.5), ("poor", 2))}
    return pd.DataFrame({"y": y, **noisy, "f": np.arange(100) % 5, "rooms": np.arange(100) // 40})


def test_folds_get_the_corrected_test_and_an_out_of_fold_baseline(frame):
    result = audit(frame, truth="y", predictions=["poor", "good"], fold="f", by=["rooms", "y", "f"])
    by_fold = frame[["good", "poor"]].sub(frame["y"], axis=0).abs().groupby(frame["f"]).mean()
    expected = compare_scores(by_fold["good"], by_fold["poor"], test_fraction=0.2)
    assert (result.winner, result.tied) == ("good", [])
    assert result.gaps[0].p_value == pytest.approx(expected.p_value)
    trivial = cross_val_predict(DummyRegressor(), frame, frame["y"], cv=PredefinedSplit(frame["f"]))
    np.testing.assert_allclose(result.predictions(model="baseline")["prediction"], trivial)
    plain = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert list(plain["slices"]) == ["truth", "rooms", "f"]
    assert [row["n"] for row in plain["slices"]["rooms"]] == [40, 40, 20]
    assert plain["worst"][0]["row"] == (frame["good"] - frame["y"]).abs().idxmax()
    assert str(result).startswith("good is better than poor")


def test_without_folds_rows_are_resampled(frame):
    result = audit(frame, truth="y", predictions=["good", "poor"])
    expected = compare_predictions(frame["y"], frame["good"], frame["poor"])
    assert result.gaps[0].ci_upper == pytest.approx(expected.ci_upper)
    assert result.checklist()["k-fold on small data"] == "unmet"
    assert result.checklist()["several seeds"] == "unmet"
    seeded = audit(frame, truth="y", predictions={"net": ["good", "poor"]})
    assert seeded.seed_noise().range == pytest.approx(-expected.gap)
    assert seeded.checklist()["several seeds"] == "met"


@pytest.mark.parametrize("labels", [("<b>", "low"), (1, 0), (True, False)])
def test_classes(frame, labels):
    classes = (frame[["y", "good"]] > 12).map({True: labels[0], False: labels[1]}.get)
    classes = classes.assign(f=frame["f"]).rename(columns={"good": "baseline"})
    result = audit(classes, truth="y", predictions="baseline", fold="f", metric="f1_macro")
    expected = metrics.confusion_matrix(classes["y"], classes["baseline"])
    assert result.to_dict()["confusion"]["table"] == expected.tolist()
    assert (result.winner, result.beats_baseline) == ("baseline (given)", True)
    assert set(result.predictions(model="baseline")["prediction"]) == {labels[1]}
    assert "<b>" not in result._repr_html_()


def test_a_model_worse_than_the_baseline_is_called_so(frame):
    result = audit(frame.assign(bad=-frame["y"]), truth="y", predictions="bad", fold="f")
    assert "is worse than the trivial baseline" in result.verdict
    assert result.checklist()["gaps above noise"] == "unmet"


def test_the_answer_opens_with_the_baseline_if_the_leader_does_not_beat_it(frame):
    frame = frame.assign(bad=-frame["y"], awful=-2 * frame["y"])
    lines = str(audit(frame, truth="y", predictions=["bad", "awful"], fold="f")).splitlines()
    assert lines[0] == "bad is worse than the trivial baseline."
    assert lines[2] == "bad is better than awful by more than noise."


def test_faults_are_named(frame):
    with pytest.warns(DataWarning, match="more than one fold"):
        audit(frame, truth="y", predictions="good", fold="f", groups="rooms")
    with pytest.raises(KeyError, match="nearest: 'good'"):
        audit(frame, truth="y", predictions="god")
    with pytest.raises(ValueError, match="only one fold"):
        audit(frame.assign(f=1), truth="y", predictions="good", fold="f")
    with pytest.raises(ValueError, match="probabilities"):
        audit(frame.assign(y=frame["y"] > 9), truth="y", predictions="good")
    with pytest.raises(ValueError, match="row 4"):
        audit(frame.assign(good=frame["good"].drop(4)), truth="y", predictions="good")
    with pytest.raises(ValueError, match="row 0 has 'many'"):
        audit(frame.assign(y=["many", *frame["y"][1:]]), truth="y", predictions="good")


def test_probabilities_scored_by_mae_get_a_warning_and_rmse_ranks_them_rightly():
    rng = np.random.default_rng(0)
    chance = rng.uniform(size=500)
    frame = pd.DataFrame({"y": rng.binomial(1, chance), "right": chance})
    frame["too sure"] = np.where(chance > 0.5, 0.99, 0.01)
    with pytest.warns(DataWarning, match="some predictions lie between"):
        by_mae = audit(frame, truth="y", predictions=["right", "too sure"])
    assert "with the metric rmse" in str(by_mae)
    by_rmse = audit(frame, truth="y", predictions=["right", "too sure"], metric="rmse")
    assert (by_mae.winner, by_rmse.winner) == ("too sure", "right")
