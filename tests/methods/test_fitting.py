import copy
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.impute import KNNImputer

import reference
from skillinfer import DataWarning, Interview, OptionError, Population, Profile, validation
from skillinfer._native import core
from skillinfer.methods import Adaptive, GaussianPrediction, Knn, Prediction


class Level:
    """The manual's example: a spread, but no covariance."""

    def fit(self, rows, *, context):
        self.mean, self.std = context.columns.mean, context.columns.std
        return self

    def predict(self, observed, noise):
        gaps = np.ma.masked_invalid(observed - self.mean)
        return GaussianPrediction(self.mean + gaps.mean(axis=1).filled(0)[:, None], self.std)


@pytest.fixture
def families(frame):
    family = pd.DataFrame({"family": np.arange(80) // 8}, frame.index)
    return Population.from_dataframe(frame, attributes=family)


@pytest.fixture
def queries():
    return reference.hide(reference.table(seed=0).head(9) + 0.1, 0.5)


@pytest.fixture
def adaptive_fits(monkeypatch):
    """The groups, seed and threads of every fit."""
    calls, learn = [], core.learn_adaptive

    def spy(*arguments):
        *_, groups, seed, _least, _most, threads = arguments
        calls.append((groups, seed, threads))
        return learn(*arguments)

    monkeypatch.setattr(core, "learn_adaptive", spy)
    return calls


def means(pop, queries, method="adaptive"):
    return pop.predict(queries, method=method).mean.to_numpy()


def test_fit_gives_a_new_population_and_save_keeps_it(families, queries, adaptive_fits, tmp_path):
    fitted = families.fit(groups="family", seed=5, n_threads=1)
    ((groups, seed, threads),) = adaptive_fits
    assert (groups.tolist(), seed, threads) == ((np.arange(80) // 8).tolist(), 5, 1)
    fitted.save(tmp_path / "model")
    for same in (Population.load(tmp_path / "model"), pickle.loads(pickle.dumps(fitted))):
        assert_array_equal(means(same, queries), means(fitted, queries, Adaptive()))
    assert len(adaptive_fits) == 1
    assert not np.allclose(means(families, queries), means(fitted, queries))
    assert_array_equal(means(families.fit(), queries), means(families, queries))
    assert len(adaptive_fits) == 2


def test_the_method_that_an_evaluation_judges_can_be_had(families, adaptive_fits):
    cells = validation.held_out_predictions(
        families, n_splits=1, obs_noise=0.1, methods=["adaptive"], groups="family"
    )
    observed, judged = (
        cells.pivot(index="entity", columns="feature", values=name)[families.feature_names]
        for name in ("observed", "prediction")
    )
    training = families.replace(entities=families.matrix.index.drop(observed.index))
    fitted = training.fit(groups="family", seed=adaptive_fits[0][1])
    assert_allclose(fitted.predict(observed, noise=0.1, method="adaptive").filled, judged)


def test_many_threads_share_one_first_fit(pop, queries, adaptive_fits):
    together = threading.Barrier(8)

    def use(_):
        together.wait()
        return means(pop, queries)

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(use, range(8)))
    assert len(adaptive_fits) == 1
    assert all(np.array_equal(each, results[0]) for each in results)


def test_a_users_method_is_fitted_once_and_again_when_it_changes(pop, queries):
    fits = []

    class Counted(Level):
        def fit(self, rows, *, context):
            fits.append(context.seed)
            return super().fit(rows, context=context)

    own = Counted()
    means(pop, queries, own), pop.profile(method=own), pop.complete(method=own)
    assert fits == [0]
    held = pop.fit(own, seed=4)
    for k in range(1, 12):  # more than are remembered in passing
        means(held, queries, Knn(k=k))
    means(held, queries, own)
    assert fits == [0, 4]

    imputer = KNNImputer(n_neighbors=1)
    before = means(pop, queries, imputer)
    assert not np.allclose(means(pop, queries, imputer.set_params(n_neighbors=9)), before)


def test_a_users_method_is_pickled_but_not_saved(pop, queries, tmp_path, monkeypatch):
    fitted = pop.fit(Level())
    with pytest.warns(DataWarning, match="'Level' will have to be fitted again"):
        fitted.save(tmp_path / "model")
    expected, pickled = means(fitted, queries, Level()), pickle.dumps(fitted)
    monkeypatch.setattr(Level, "fit", lambda *_, context: pytest.fail("fitted again"))
    assert_array_equal(means(pickle.loads(pickled), queries, Level()), expected)


class Seeded(Level):
    """Its model is a closure, and its settings pickle differently once they have been unpickled."""

    def __init__(self, shift=0):
        self.mode, self.names, self.shift = "mode", {"a", "b", "c"}, shift

    def fit(self, rows, *, context):
        value = self.shift + context.seed
        return SimpleNamespace(predict=lambda observed, noise: np.full(observed.shape, value))


def test_a_held_method_is_known_by_its_settings_as_they_were(pop):
    own = Seeded()
    held = pop.fit(own, seed=3)
    unpickled, copied = pickle.loads(pickle.dumps((held, own)))
    own.shift = 100
    assert unpickled.profile(method=copied).mean("f0") == 3
    assert held.replace(features=["f0"]).profile(method=Seeded()).mean("f0") == 3
    assert held.profile(method=own).mean("f0") == 100


@pytest.mark.parametrize("k", [1, 3, 500])
def test_knn_takes_k(pop, queries, tmp_path, k):
    expected = [reference.knn(pop.matrix.to_numpy(), row, k) for row in queries.to_numpy()]
    assert_allclose(means(pop, queries, Knn(k=k)), expected)
    pop.fit(Knn(k=k)).save(tmp_path / "model")
    assert_allclose(means(Population.load(tmp_path / "model"), queries, "knn"), expected)
    profile = pop.profile(method=Knn(k=k)).observe_many(queries.iloc[0].dropna())
    assert_allclose(Profile.from_json(profile.to_json()).mean(), expected[0])


def test_settings_name_a_method_and_its_checkpoint(pop, tmp_path):
    options = {"n_splits": 2, "checkpoint": tmp_path}
    results = validation.held_out_evaluation(pop, methods=[Knn(k=2), "knn"], **options)
    assert results.attrs["methods"] == ["knn(k=2)", "knn"]
    with pytest.raises(ValueError, match="differs in 'methods'"):
        validation.held_out_evaluation(pop.fit(Knn(k=3)), methods=[Knn(k=2), "knn"], **options)
    held = validation.held_out_evaluation(pop.fit(Knn(k=3)), n_splits=1)
    assert held.attrs["methods"] == ["kalman", "knn(k=3)", "prior"]
    with pytest.raises(ValueError, match="k must be a whole number"):
        Knn(k=0)


@pytest.mark.parametrize("method", [Level(), "knn"], ids=["level", "knn"])
def test_a_method_without_a_covariance_works_everywhere(holey, method):
    strategies = ["variance_reduction", "stepwise", "uncertainty", "random", lambda p, c: c[0]]
    targets = {"scale": ["f0", "f1", "f2"]}
    curve = validation.selection_curve(
        holey, 2, strategies, targets=targets, method=method, n_splits=2
    )
    assert curve[["rmse", "target_rmse"]].notna().all(axis=None)
    assert curve["target_coverage"].isna().all()
    truth = holey.complete().filled.iloc[0]
    learning = validation.active_learning_curve(holey, truth, 2, strategies, method=method)
    assert learning["rmse"].notna().all()
    assert holey.select(3, method=method).features == holey.select(3).features
    assert Interview(holey, method=method, targets=targets).next_question().feature in [
        "f0",
        "f1",
        "f2",
    ]


def test_a_prediction_declares_what_it_has():
    class Spread:
        std = 1.0

    class Mixed(Spread, Prediction):
        pass

    class Joint(GaussianPrediction):
        def covariance(self, row):
            return np.eye(1)

    kinds = [Prediction([[0]]), Mixed([[0]]), GaussianPrediction([[0]], 1), Joint([[0]], 1)]
    kinds.append(GaussianPrediction([[0]], 1, covariance=np.eye))
    assert [each.has_spread for each in kinds] == [False, True, True, True, True]
    assert [each.has_covariance for each in kinds] == [False, False, False, True, True]


def test_replace_keeps_what_it_can_and_refits_the_rest_alike(families, queries, adaptive_fits):
    fitted = families.fit(groups="family", seed=5)
    same = fitted.replace(attributes=fitted.attributes.assign(x=1), bounds={}, n_threads=1)
    assert_array_equal(means(same, queries), means(fitted, queries))
    assert (len(adaptive_fits), list(same.attributes)) == (1, ["family", "x"])

    changes = {"bounds": {"f1": (0, 99)}, "covariance": "sample"}
    kept, names = fitted.entity_names[8:], ["f3", "f1", "f0"]
    fresh = Population.from_dataframe(
        fitted.matrix.loc[kept, names], attributes=fitted.attributes, **changes
    ).fit(groups="family", seed=5)
    narrow = fitted.replace(features=names, entities=kept, **changes)
    assert_array_equal(means(narrow, queries[names]), means(fresh, queries[names]))
    pd.testing.assert_frame_equal(narrow.bounds, fresh.bounds)


def test_a_population_without_rows_can_be_copied_and_changed(pop):
    given = Population.from_covariance(pop.covariance, pop.feature_names, pop.population_mean)
    for other in (copy.deepcopy(given), given.fit("kalman", seed=1), given.replace(normalize=True)):
        assert_array_equal(other.profile().Sigma, given.profile().Sigma)
    for call in (given.fit, lambda: given.replace(features=["f0"])):
        with pytest.raises(ValueError, match="needs a table"):
            call()


def test_normalize_auto(frame):
    assert not Population.from_dataframe(frame, "auto").normalize
    with pytest.raises(ValueError, match="True, False or 'auto'"):
        Population.from_dataframe(frame, "off")
    with pytest.warns(DataWarning, match="'f4' would swamp") as notes:
        assert Population.from_dataframe(frame.assign(f4=frame["f4"] * 1e3), "auto").normalize
    assert (notes[0].message.options, notes[0].filename) == (("normalize",), __file__)


def test_bad_options_are_named_as_data(families):
    for options in ({"seed": -1}, {"n_threads": 0}, {"groups": [1, 2]}):
        with pytest.raises(OptionError) as error:
            families.fit(**options)
        assert pickle.loads(pickle.dumps(error.value)).options == tuple(options)


def test_fit_shows_progress(pop, capsys):
    pop.fit(progress=True)
    assert "Fitting adaptive" in capsys.readouterr().err
