import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from skillinfer import DataWarning
from skillinfer.evaluation import best, confusion_matrix, slice_errors, worst


@pytest.fixture
def houses():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"truth": rng.uniform(50, 500, 100), "rooms": rng.integers(1, 4, 100)})
    frame["prediction"] = frame["truth"] + rng.normal(size=100) * frame["rooms"]
    return frame.rename(index="house {}".format)


@pytest.fixture
def cells():
    rng = np.random.default_rng(1)
    names = ["split", "entity", "frac_observed", "method", "feature"]
    levels = [range(3), list("abcdefgh"), [0.1, 0.5], ["kalman", "knn"], range(15)]
    frame = pd.MultiIndex.from_product(levels, names=names).to_frame(index=False)
    frame["truth"] = rng.normal(size=len(frame))
    frame["observed"] = frame["truth"].where(rng.random(len(frame)) < 0.3)
    # Revealed cells are far off, so that counting one would show.
    frame["prediction"] = np.where(frame["observed"].isna(), 0.0, 1e6)
    frame["ci_upper"] = np.where(frame["method"] == "kalman", 1.0, np.nan)
    frame["ci_lower"] = -frame["ci_upper"]
    return frame.astype(dict.fromkeys(["entity", "method", "feature"], "category"))


def test_slices_match_scipy(houses):
    table = slice_errors(houses, "rooms", min_count=33)
    for rooms, rows in houses.groupby("rooms"):
        errors = rows["prediction"] - rows["truth"]
        interval = stats.ttest_1samp(errors.abs(), 0).confidence_interval()
        expected = [len(rows), errors.abs().mean(), *interval, np.sqrt((errors**2).mean())]
        assert table.loc[rooms].tolist() == pytest.approx(
            [*expected, errors.mean(), len(rows) < 33]
        )
    assert 0 < table["small"].sum() < 3


def test_bands_lose_no_row(houses):
    houses["age"] = np.r_[np.nan, np.arange(99)]
    table = slice_errors(houses, "age", edges=[10, 50])
    assert table["n"].to_dict() == {"< 10": 10, "[10, 50)": 40, "≥ 50": 49, "(missing)": 1}
    assert slice_errors(houses, "truth")["n"].tolist() == [25] * 4
    assert slice_errors(houses, "truth", quantiles=[0, 0.9, 1])["n"].tolist() == [90, 10]
    assert slice_errors(houses, ["rooms", houses["age"][::-1] > 5])["n"].sum() == 100


def test_a_perfect_score_keeps_its_interval():
    frame = pd.DataFrame({"truth": ["a"] * 36, "prediction": ["a"] * 36})
    row = slice_errors(frame, "truth").loc["a"]
    assert (row["error_rate"], row["ci_lower"]) == (0, 0)
    assert row["ci_upper"] == pytest.approx(0.096, abs=5e-4)


def test_cells_are_scored_hidden_and_apart(cells):
    table = slice_errors(cells, "feature")
    hidden = cells[cells["observed"].isna()]
    keys = [hidden[key] for key in ("method", "frac_observed", "feature")]
    sizes = hidden["truth"].abs()
    np.testing.assert_allclose(table["mae"], sizes.groupby(keys, observed=True).mean())
    inside = (sizes <= 1).groupby(keys, observed=True).mean()
    np.testing.assert_allclose(table.loc["kalman", "coverage"], inside["kalman"])
    assert table.loc["knn", "coverage"].isna().all()
    largest = sizes.groupby(keys[:2], observed=True).nlargest(2)
    np.testing.assert_allclose(worst(cells, 2)["error"].abs(), largest)


def test_a_repeated_entity_does_not_narrow_the_interval(cells):
    family = pd.Series(list("xxxxyyy"), index=list("gfedcba"), name="family")
    once, twice = (slice_errors(pd.concat([cells] * n), family) for n in (1, 2))
    np.testing.assert_allclose(once["ci_upper"], twice["ci_upper"])
    assert once["n_groups"].tolist() == [4, 3, 1] * 4


def test_worst_and_best_keep_labels(houses):
    sizes = (houses["prediction"] - houses["truth"]).abs()
    assert worst(houses, 3).index.tolist() == sizes.nlargest(3).index.tolist()
    assert best(houses, 3).index.tolist() == sizes.nsmallest(3).index.tolist()
    frame = pd.DataFrame({"y": list("aab"), "p": list("baa"), "confidence": [0.6, 0.99, 0.9]})
    assert worst(frame, truth="y", prediction="p").index.tolist() == [2, 0]


def test_bad_rows_and_names_are_reported(houses):
    with pytest.raises(KeyError, match="nearest: 'rooms'"):
        slice_errors(houses, "room")
    with pytest.raises(ValueError, match="rising"):
        slice_errors(houses, "truth", edges=[3, 1])
    houses.loc["house 7", "prediction"] = np.inf
    with pytest.raises(ValueError, match="house 7"):
        worst(houses)
    houses.loc["house 7", "prediction"] = np.nan
    with pytest.warns(DataWarning, match="house 7"):
        assert slice_errors(houses, "rooms")["n"].sum() == 99


def test_known_confusion_matrix():
    counts = np.array([[7, 0, 1], [0, 10, 0], [2, 0, 2]])
    truth, prediction = (np.repeat(side.ravel(), counts.ravel()) for side in np.indices((3, 3)))
    matrix = confusion_matrix(truth, prediction)
    np.testing.assert_array_equal(matrix.table, metrics.confusion_matrix(truth, prediction))
    assert (matrix.accuracy, matrix.balanced_accuracy) == pytest.approx((0.864, 0.792), abs=5e-4)
    assert matrix.recall.tolist() == [7 / 8, 1, 0.5]
    interval = stats.binomtest(19, 22).proportion_ci(method="wilson")
    assert (matrix.ci_lower, matrix.ci_upper) == pytest.approx(interval)


def test_absent_classes_keep_their_place():
    matrix = confusion_matrix(["b", "b"], ["b", "b"], labels=["a", "b"])
    assert matrix.table.to_numpy().tolist() == [[0, 0], [0, 2]]
    assert matrix.balanced_accuracy == 1


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (([1.5, 2.5], [1.4, 2.2]), "regression"),
        ((np.arange(50), np.arange(50) + 1), "regression"),
        ((["a", "b"], [0, 1]), "same labels"),
        ((["a", "b"], ["a", "c"], ["a", "b"]), "lacks 'c'"),
        ((["a", None], ["a", "a"]), "missing"),
    ],
)
def test_confusion_refuses(arguments, words):
    with pytest.raises(ValueError, match=words):
        confusion_matrix(*arguments)
