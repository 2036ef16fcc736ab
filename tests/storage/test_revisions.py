"""A method that has changed is never mixed with its former self."""

import json
import pickle
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import skillinfer
from skillinfer import DataWarning, Population, Profile, validation
from skillinfer._native import core
from skillinfer.methods import GaussianPrediction, Kalman
from skillinfer.methods.estimator import Estimator, Fitted
from skillinfer.methods.registry import BUILT_IN
from skillinfer.storage import model_file


@dataclass(frozen=True, kw_only=True)
class Offset(Estimator):
    """The training mean, moved by all that a fit depends on. It is a whole built-in method."""

    by: float = 0.0

    name = "offset"
    cross_validates = True

    def fit(self, rows, *, context):
        n_groups = 0 if context.groups is None else len(set(context.groups))
        shift = self.by + 100 * self.revision + n_groups + context.seed % 7 / 10
        return Constant(context.columns.mean + shift)

    def restore(self, rows, state, *, context):
        return Constant(state["mean"])


@dataclass
class Constant(Fitted):
    mean: np.ndarray

    def predict(self, observed, noise, entities=None):
        return GaussianPrediction(np.tile(self.mean, (len(observed), 1)), np.ones(len(noise)))

    def state(self):
        return {"mean": self.mean}


@pytest.fixture
def revise(monkeypatch):
    monkeypatch.setitem(BUILT_IN, "offset", Offset)
    return lambda revision: monkeypatch.setattr(Offset, "revision", revision, raising=False)


@pytest.fixture
def fitted(pop, revise):
    return pop.fit(Offset(by=0.01), groups=pd.Series(np.arange(80) % 4, pop.entity_names), seed=3)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model"


def shift(pop):
    return (pop.profile(method="offset").mean() - pop.population_mean).mean()


def test_the_same_revision_is_not_fitted_again(fitted, path, monkeypatch):
    fitted.save(path)
    monkeypatch.setattr(Offset, "fit", None)
    assert shift(Population.load(path)) == pytest.approx(104.31)
    stored = model_file.load(path).fits["offset"]
    assert (stored.revision, stored.writer) == (1, skillinfer.__version__)


@pytest.mark.parametrize("kept_as", ["file", "pickle"])
def test_another_revision_is_fitted_as_before_with_one_note(fitted, revise, path, kept_as):
    fitted.save(path)
    pickled = pickle.dumps(fitted)
    revise(2)
    loaded = Population.load(path) if kept_as == "file" else pickle.loads(pickled)
    assert_allclose(loaded.profile().mean(), fitted.profile().mean())
    with pytest.warns(DataWarning, match="offset is revision 1.*as revision 2") as notes:
        assert [shift(loaded), shift(loaded)] == pytest.approx([204.31] * 2)
    assert len(notes) == 1
    loaded.save(path)
    assert shift(Population.load(path)) == pytest.approx(204.31)


def test_saving_never_relabels_an_old_fit(fitted, revise, path):
    fitted.save(path)
    revise(2)
    Population.load(path).replace(n_threads=1).save(path)
    with pytest.warns(DataWarning, match="revision 1"):
        assert shift(Population.load(path)) == pytest.approx(204.31)


def test_a_profile_of_another_revision(fitted, revise):
    text = fitted.profile(method="offset").observe("f0", 20).to_json()
    assert {"revision": 1, "writer": skillinfer.__version__}.items() <= json.loads(text).items()
    revise(2)
    with pytest.warns(DataWarning, match="fitted again") as notes:
        profile = Profile.from_json(text)
    assert (len(notes), profile.observed.to_dict()) == (1, {"f0": 20})
    assert_allclose(profile.mean() - fitted.population_mean, 204.31)


def test_an_unknown_method_costs_only_itself(fitted, path, monkeypatch):
    fitted.fit("adaptive").save(path)
    text = fitted.profile(method="offset").observe("f0", 20).to_json()
    with monkeypatch.context() as older:
        older.delitem(BUILT_IN, "offset")
        older.delattr(core, "learn_adaptive")
        with pytest.warns(DataWarning, match="cannot use the stored 'offset'"):
            loaded = Population.load(path)
        assert loaded.profile(method="adaptive").std().notna().all()
        with pytest.raises(ValueError, match="unknown method 'offset'"):
            loaded.profile(method="offset")
        loaded.save(path)
        with pytest.warns(DataWarning, match="goes on with kalman"):
            profile = Profile.from_json(text)
        assert_allclose(profile.mean(), fitted.profile().observe("f0", 20).mean())
    monkeypatch.setattr(Offset, "fit", None)
    assert shift(Population.load(path)) == pytest.approx(104.31)


RUNS = {
    "scores": lambda pop, **options: validation.held_out_evaluation(
        pop, [0.2, 0.5], 3, methods=["kalman", "offset", "knn"], **options
    ),
    "cells": lambda pop, **options: validation.held_out_predictions(
        pop, n_splits=3, methods=["offset", "kalman"], **options
    ),
    "curve": lambda pop, **options: validation.selection_curve(
        pop, 2, n_splits=3, method="offset", **options
    ),
}


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("run", RUNS.values(), ids=RUNS)
def test_a_finished_checkpoint_keeps_its_rows(holey, revise, tmp_path, run):
    first = run(holey, checkpoint=tmp_path)
    revise(2)
    again = run(holey, checkpoint=tmp_path)
    pd.testing.assert_frame_equal(again, first)
    assert again.attrs["revisions"]["offset"] == 1
    assert not again.equals(run(holey))


@pytest.mark.parametrize("run", RUNS.values(), ids=RUNS)
def test_an_unfinished_checkpoint_is_updated_and_loses_nothing(holey, revise, tmp_path, run):
    first = run(holey, checkpoint=tmp_path)
    (tmp_path / "split-00001.parquet").unlink()
    before = files(tmp_path)
    revise(2)
    with pytest.warns(DataWarning, match="offset, which is computed again on 2 splits"):
        resumed = run(holey, checkpoint=tmp_path)
    for rows in (resumed, run(holey, checkpoint=tmp_path)):
        pd.testing.assert_frame_equal(rows, run(holey), check_exact=True)
        assert rows.attrs == run(holey).attrs
    assert before.items() < files(tmp_path).items()

    next(tmp_path.glob("_revisions-*/split-00002.parquet")).unlink()
    revise(1)
    with pytest.warns(DataWarning, match="on 1 split"):
        pd.testing.assert_frame_equal(run(holey, checkpoint=tmp_path), first)


def test_only_the_revised_method_is_computed_again(holey, revise, tmp_path, monkeypatch):
    RUNS["scores"](holey, checkpoint=tmp_path)
    (tmp_path / "split-00001.parquet").unlink()
    revise(2)
    fits, fit = [], Kalman.fit
    monkeypatch.setattr(Kalman, "fit", lambda *a, **k: (fits.append(1), fit(*a, **k))[1])
    with pytest.warns(DataWarning):
        RUNS["scores"](holey, checkpoint=tmp_path)
    assert len(fits) == 1


def test_an_evaluation_says_when_its_scores_are_of_another_revision(pop, revise, tmp_path):
    options = {"methods": ["offset"], "n_splits": 2, "checkpoint": tmp_path}
    validation.evaluate(pop, **options)
    revise(2)
    with pytest.warns(DataWarning, match="from revision 1 of offset"):
        validation.evaluate(pop, **options)
