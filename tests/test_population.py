import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.covariance import ledoit_wolf

import reference
import skillinfer
from skillinfer import DataWarning, Population


@pytest.mark.parametrize("shape", [(80, 12), (9, 40), (3000, 131), (30, 2), (30, 1)])
def test_ledoit_wolf_matches_scikit_learn_on_standardised_columns(shape):
    frame = reference.table(*shape)
    pop, std = Population.from_dataframe(frame), frame.std(ddof=0).to_numpy()
    expected, shrinkage = ledoit_wolf((frame - frame.mean()) / std)
    assert_allclose(pop.covariance, expected * np.outer(std, std), rtol=1e-9, atol=1e-12)
    assert_allclose(pop.correlation, expected, atol=1e-9)
    assert_allclose(pop.population_mean, frame.mean())
    assert pop.shrinkage == pytest.approx(shrinkage, abs=1e-9)


def test_sample_covariance(frame):
    pop = Population.from_dataframe(frame, covariance="sample")
    assert_allclose(pop.covariance, frame.cov(), rtol=1e-9)
    assert pop.shrinkage == 0


def test_what_a_population_shows(frame, pop):
    pd.testing.assert_frame_equal(pop.matrix, frame)
    pd.testing.assert_series_equal(pop.entity("e3"), frame.loc["e3"])
    assert (pop.feature_names, pop.entity_names) == (list(frame.columns), list(frame.index))
    assert "80 entities × 12 features" in repr(pop)
    with pytest.raises(KeyError, match="nearest: 'e3'"):
        pop.entity("E3")


def test_editing_the_source_changes_nothing(frame, pop):
    first = frame.iloc[0, 0]
    frame.iloc[0, 0] = 99.0
    matrix = pop.matrix
    matrix.iloc[0, 0] = 98.0
    assert pop.matrix.iloc[0, 0] == first
    with pytest.raises(ValueError, match="read-only"):
        pop.covariance[0, 0] = 0


@pytest.mark.parametrize(
    "dtype", ["Int64", "Float64", "double[pyarrow]", "bool", "boolean", "int8", "float32", object]
)
def test_column_types_equal_float64(dtype):
    plain = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (30, 4)), dtype=float)
    if pd.api.types.is_extension_array_dtype(pd.api.types.pandas_dtype(dtype)) or dtype is object:
        plain.iloc[3, 1] = np.nan
    typed, expected = (
        Population.from_dataframe(plain.astype(dtype)),
        Population.from_dataframe(plain),
    )
    assert_array_equal(typed.covariance, expected.covariance)
    assert_array_equal(typed.predict(plain.astype(dtype)).mean, expected.predict(plain).mean)


@pytest.mark.parametrize(
    "labels", [list(range(1, 11)), [(i % 2, f"é{i}") for i in range(10)], list("αβγδεζηθικ")]
)
def test_a_label_is_never_a_position(labels):
    frame = reference.table(10, 10)
    expected = Population.from_dataframe(frame).profile("e1").observe("f0", 20).mean().to_numpy()
    for index in (pd.Index(labels), pd.Index(labels, tupleize_cols=False)):
        pop = Population.from_dataframe(frame.set_axis(index).set_axis(index, axis=1))
        profile = pop.profile(labels[1]).observe(labels[0], 20)
        assert_array_equal(profile.mean(), expected)
        assert profile.predict(labels[2])["feature"].tolist() == [labels[2]]
        assert labels[0] in pop.select(2, required=[labels[0]]).features
        with pytest.raises(KeyError):
            profile.observe(0, 20)


def edited(row, column, value):
    frame = reference.table().astype(object if isinstance(value, str) else float)
    frame.iloc[row, column] = value
    return frame


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (reference.table().rename(columns={"f2": "f1"}), {}, "duplicate feature labels: 'f1'"),
        (reference.table().rename(index={"e2": "e1"}), {}, "duplicate entity labels: 'e1'"),
        (edited(4, 2, np.inf), {}, "'f2' is inf in row 'e4'"),
        (edited(4, 2, 1e200), {}, "'f2' is 1e.200 in row 'e4'"),
        (edited(4, 2, "high"), {}, "'high'.*row 'e4', column 'f2'"),
        (edited(4, 2, 700), {"bounds": (0, 100)}, "700 in row 'e4', outside its bounds 0 to 100"),
        (reference.table(), {"bounds": (5, 1)}, "lower < upper"),
        (reference.table(), {"covariance": "oas"}, "covariance must be one of"),
        (reference.table(1), {}, "at least 2 entities"),
        (reference.table() * np.nan, {}, "every cell is missing"),
        (np.ones((3, 3)), {}, "must be a DataFrame"),
        (pd.DataFrame(np.zeros((2, 200_001))), {}, "limit is 200,000"),
    ],
)
def test_bad_tables_name_the_cause(table, options, message):
    with pytest.raises(ValueError, match=message):
        Population.from_dataframe(table, **options)


def test_from_covariance_equals_the_fitted_population(pop):
    labelled = pd.DataFrame(pop.covariance, pop.feature_names, pop.feature_names).iloc[::-1]
    given = Population.from_covariance(labelled, pop.feature_names, pop.population_mean)
    pd.testing.assert_frame_equal(
        given.profile().observe("f1", 22).predict(), pop.profile().observe("f1", 22).predict()
    )
    assert given.select(3).features == pop.select(3).features
    with pytest.raises(ValueError, match="needs a table"):
        given.profile(method="knn")


@pytest.mark.parametrize(
    ("covariance", "message"),
    [
        ([[1, 0.9, 0.9], [0.9, 1, -0.9], [0.9, -0.9, 1]], "eigenvalue is negative"),
        (
            np.diag([1, 1e-12, 1])
            @ (np.eye(3) + 1.5 * np.eye(3)[[1, 0, 2]] * [1, 1, 0])
            @ np.diag([1, 1e-12, 1]),
            "correlation exceeds 1 at 'a', 'b'",
        ),
        (np.diag([1, -1, 1]), "variance is negative"),
        (np.triu(np.ones((3, 3))), "not symmetric"),
        (np.diag([1, np.nan, 1]), "not finite"),
        (np.eye(2), "must be 3 × 3"),
    ],
)
def test_a_bad_covariance_is_refused(covariance, message):
    with pytest.raises(ValueError, match=message):
        Population.from_covariance(covariance, list("abc"), [0, 0, 0])


@pytest.mark.parametrize("method", ["kalman", "adaptive", "knn", "prior"])
def test_constant_and_empty_columns_are_reported_and_change_nothing_else(frame, pop, method):
    with pytest.warns(DataWarning) as caught:
        wider = Population.from_dataframe(frame.assign(flat=0.1, void=np.nan))
    assert ["'void'" in str(caught[0].message), "'flat'" in str(caught[1].message)] == [True, True]
    query = reference.hide(frame.head(5), 0.5)
    mean = wider.predict(query, method=method).mean
    assert (mean["flat"] == 0.1).all()
    assert mean["void"].isna().all()
    assert_allclose(mean[frame.columns], pop.predict(query, method=method).mean, rtol=1e-9)
    told = wider.predict(query.assign(flat=0.3, void=7.0), method=method).mean
    assert_allclose(told, mean.assign(flat=0.3, void=7.0))


def test_one_value_gives_no_interval(frame):
    frame["rare"] = [5.0] + [np.nan] * 79
    with pytest.warns(DataWarning, match="Only one value in 'rare'"):
        profile = Population.from_dataframe(frame).profile()
    shown = profile.predict("rare").iloc[0]
    assert profile.sample(2)["rare"].isna().all()
    assert shown["mean"] == 5
    assert shown[["std", "ci_lower", "ci_upper"]].isna().all()


def test_mixed_units_are_reported():
    table = pd.DataFrame({"a": [0.71, 0.68, 70, 0.74], "b": [1, 2, 3, 4]}, list("wxyz"))
    with pytest.warns(DataWarning, match="mixed units.*'y'"):
        Population.from_dataframe(table)


def test_from_file_keeps_attributes_and_says_what_it_left_out(frame, tmp_path):
    path = tmp_path / "scores.csv"
    frame.assign(Rank=range(1, 81), family=list("ab") * 40).to_csv(path, index_label="model")
    with pytest.warns(DataWarning, match="Rank|family"):
        pop = Population.from_csv(path, bounds=(0, 100))
    assert_array_equal(pop.matrix, frame)
    assert pop.attributes["family"].tolist() == list("ab") * 40
    assert "Rank" in " ".join(pop.notes)


def test_a_population_pickles_with_its_fitted_methods(pop, frame):
    query = reference.hide(frame.head(), 0.5)
    expected = pop.predict(query, method="adaptive").ci_upper
    assert_array_equal(
        pickle.loads(pickle.dumps(pop)).predict(query, method="adaptive").ci_upper, expected
    )


def test_bundled_tables(onet):
    esco = skillinfer.datasets.esco()
    assert (onet.matrix.shape, esco.matrix.shape) == ((894, 120), (2999, 134))
    assert (Population.from_dataframe(onet.matrix, bounds=onet.bounds).bounds == [0, 1]).all(
        axis=None
    )
    assert (
        skillinfer.validation.twins(esco)["exact"].sum() == esco.matrix.duplicated(keep=False).sum()
    )
