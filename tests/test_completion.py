"""Completing a table, targets in a frame, and the imputer's column names."""

import pickle

import numpy as np
import pandas as pd
import pytest

import reference
from skillinfer import Population
from skillinfer.sklearn import ProfileImputer

PARTS = ("mean", "std", "ci_lower", "ci_upper", "filled")


@pytest.mark.parametrize("holes", [0, 1, 3])
def test_only_rows_with_a_hole_are_predicted_to_fill_a_table(frame, holes):
    batches = []

    class Counting:
        def fit(self, rows, *, context):
            return self

        def predict(self, observed, noise):
            batches.append(len(observed))
            return np.full(observed.shape, 7.0)

    frame.iloc[10 : 10 + holes, 2] = np.nan
    shown = Population.from_dataframe(frame).complete(method=Counting())
    pd.testing.assert_frame_equal(
        shown.filled, frame.fillna(7), check_exact=True, check_names=False
    )
    assert shown.to_frame()["entity"].tolist() == frame.index[10 : 10 + holes].tolist()
    assert batches == [max(holes, 1)]


@pytest.mark.parametrize("method", ["kalman", "adaptive"])
@pytest.mark.parametrize("holes", [0, 0.05])
def test_completing_equals_predicting_every_row(method, holes):
    frame = reference.table(60, 6, holes=holes)
    pop = Population.from_dataframe(frame)
    whole = pop.predict(frame, method=method)
    for shown in (
        pop.complete(method=method),
        pickle.loads(pickle.dumps(pop.complete(method=method))),
    ):
        pd.testing.assert_frame_equal(shown.to_frame(), whole.to_frame())
        pd.testing.assert_series_equal(shown.novelty, whole.novelty, check_index=False)
        for part in PARTS:
            np.testing.assert_allclose(getattr(shown, part), getattr(whole, part), rtol=1e-9)


def test_a_frame_of_targets_has_a_target_in_each_row(pop, frame):
    new = frame.iloc[:4, 5:]
    weights = pd.DataFrame({"f2": [1, np.nan], "f0": [3, -1], "f7": [0, 1]}, ["sum", "gap"])
    means, found = pop.predict(new).mean, pop.predict(new, targets=weights).mean
    assert list(found) == ["sum", "gap"]
    np.testing.assert_allclose(found["sum"], (means["f2"] + 3 * means["f0"]) / 4)
    np.testing.assert_allclose(found["gap"], (means["f7"] - means["f0"]) / 2)
    named = {"sum": {"f2": 1, "f0": 3}, "gap": {"f0": -1, "f7": 1}}
    assert pop.select(2, targets=weights).features == pop.select(2, targets=named).features


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (pd.DataFrame({"sum": [1, 1]}, ["f0", "f1"]), "pass its transpose"),
        (pd.DataFrame({"f0": [1, 0]}, ["a", "b"]), "target 'b'"),
        (pd.DataFrame({"f0": [1, 2]}, ["a", "a"]), "'a'"),
        (pd.DataFrame({"f0": ["high"]}), "targets"),
        (pd.DataFrame({"f0": [np.inf]}), "target 0"),
        (pd.DataFrame(columns=["f0"]), "is empty"),
        (pd.DataFrame({"target": ["a"], "feature": ["f0"]}), "'target'"),
    ],
)
def test_a_faulty_frame_of_targets(pop, frame, weights, message):
    with pytest.raises((ValueError, KeyError), match=message):
        pop.predict(frame.iloc[:2, :3], targets=weights)


@pytest.mark.parametrize("names", [[1, 2, 3, 4], [3, 2, 1, 0], [0.5, 2, 2.5, 3]])
def test_the_imputer_bounds_the_column_of_that_name(names):
    level = np.linspace(0, 1, 40)[:, None]
    X = pd.DataFrame(level + np.random.default_rng(0).normal(0, 0.01, (40, 4)), columns=names)
    imputer = ProfileImputer(method="kalman", bounds={2: (-1, 1.1)}).fit(X)
    new = pd.DataFrame([[1.3, np.nan, np.nan, 1.3]], columns=names)
    for given in (new, new.to_numpy()):
        filled = imputer.transform(given)[0]
        assert (filled[1], filled[2] > 1.2) == (1.1, True)
    with pytest.raises(ValueError, match="same order"):
        imputer.transform(new.iloc[:, ::-1])


@pytest.mark.parametrize("names", [[2019, 2020, 2021], [1.5, np.nan, 2.5]])
def test_keys_that_name_no_column_are_still_positions(names):
    X = reference.table(30, 3, holes=0.1).set_axis(names, axis=1)
    imputer = ProfileImputer(method="kalman", bounds={0: (-1e3, 1e3)})
    np.testing.assert_array_equal(imputer.fit_transform(X), imputer.fit_transform(X.to_numpy()))
    assert imputer.fit(X).population_.bounds["upper"].tolist() == [1e3, np.inf, np.inf]


def test_an_imputer_that_knows_no_names_takes_columns_in_their_order():
    X = reference.table(30, 3, holes=0.1).set_axis([2, 1, 0], axis=1)
    of_array, older = (ProfileImputer(method="kalman").fit(each) for each in (X.to_numpy(), X))
    del vars(older)["_columns"]  # as version 0.1 pickled it
    for imputer in (of_array, older):
        np.testing.assert_array_equal(imputer.transform(X), imputer.transform(X.to_numpy()))
