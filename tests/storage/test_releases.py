"""What each release stored opens, whole, and answers as it did there unless it has been revised."""

import json
import pickle
import shutil
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge

from skillinfer import DataWarning, Interview, Population, Profile, Study, TestSetSpent, validation
from skillinfer._native import core
from skillinfer.methods import Adaptive
from storage.record_fixtures import METHODS, N_SPLITS, RUNS, problem, tables

FOLDER = Path(__file__).parent / "fixtures" / "0.1.0"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
OPTIONS = {name: options for name, _, options in tables()}
CLOSE = {"rtol": 1e-6, "atol": 1e-7}

# The pickled imputer names the scikit-learn that it was made with.
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
pickled_by_numpy_2 = pytest.mark.skipif(
    np.lib.NumpyVersion(np.__version__) < "2.0.0", reason="NumPy 1 cannot open NumPy 2's pickles"
)


def is_revised(method):
    return method == "adaptive" and Adaptive.revision > 1


def refit_of(method):
    return pytest.warns(DataWarning, match="fitted again") if is_revised(method) else nullcontext()


@pytest.fixture
def holed():
    return Population.load(FOLDER / "holed.skillinfer")


@pytest.fixture
def forbid(monkeypatch):
    def forbid(*names):
        for name in names:
            monkeypatch.setattr(core, name, lambda *_, name=name: pytest.fail(f"{name} was run"))

    return forbid


def check_answers(pop, name, method):
    recorded = np.load(FOLDER / f"{name}.npz")
    assert_array_equal(pop.matrix, recorded["table"])
    queries = pd.DataFrame(recorded["queries"], columns=pop.feature_names)
    with refit_of(method):
        shown = pop.predict(queries, 0.9, method=method)
    expected = recorded[method]
    if is_revised(method):
        fresh = Population.from_dataframe(pop.matrix, **OPTIONS[name])
        again = fresh.predict(queries, 0.9, method=method)
        expected = [again.mean, again.std, again.ci_lower]
    for part, values in zip(("mean", "std", "ci_lower"), expected, strict=False):
        assert_allclose(getattr(shown, part), values, **CLOSE)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", OPTIONS)
def test_a_model(name, method, forbid):
    if not is_revised(method):
        forbid("fit_gaussian", "learn_adaptive")
    check_answers(Population.load(FOLDER / f"{name}.skillinfer"), name, method)


@pickled_by_numpy_2
@pytest.mark.parametrize("method", METHODS)
def test_a_pickled_population(holed, method, forbid):
    if not is_revised(method):
        forbid("fit_gaussian", "learn_adaptive")
    pop = pickle.loads((FOLDER / "population.pickle").read_bytes())
    check_answers(pop, "holed", method)
    assert (repr(pop), pop.notes) == (repr(holed), holed.notes)
    assert pop.attributes["family"].tolist() == [f"g{i // 4}" for i in range(60)]
    assert pop.bounds.loc["f0"].tolist() == [-9, np.inf]


@pickled_by_numpy_2
def test_a_pickled_imputer(forbid):
    imputer = pickle.loads((FOLDER / "imputer.pickle").read_bytes())
    recorded, expected = np.load(FOLDER / "holed.npz"), np.load(FOLDER / "imputed.npy")
    if is_revised("adaptive"):
        expected = (
            type(imputer)(normalize=True).fit(recorded["table"]).transform(recorded["queries"])
        )
    else:
        forbid("fit_gaussian", "learn_adaptive")
    with refit_of("adaptive"):
        assert_allclose(imputer.transform(recorded["queries"]), expected, **CLOSE)


@pytest.mark.parametrize("method", METHODS)
def test_a_profile(holed, method):
    with refit_of(method):
        profile = Profile.from_json(FOLDER / f"profile-{method}.json")
    assert profile.observed.index.tolist() == ["f2", "f0"]
    expected = EXPECTED["profiles"][method]
    if is_revised(method):
        with refit_of(method):
            fresh = holed.profile("e1", noise={"f2": 0.7}, method=method)
        fresh.observe("f2", 3.0).observe("f0", 0.5).observe("f0", 0.8, 0.3)
        expected = fresh.observe("f3", -4.0).mean()
    assert_allclose(profile.observe("f3", -4.0).mean(), expected, **CLOSE)


@pickled_by_numpy_2
def test_a_pickled_profile():
    with refit_of("adaptive"):
        pickled = pickle.loads((FOLDER / "profile.pickle").read_bytes())
    with refit_of("adaptive"):
        stored = Profile.from_json(FOLDER / "profile-adaptive.json")
    pd.testing.assert_frame_equal(pickled.predict(), stored.predict(), **CLOSE)


def run_checkpoint(name, pop, folder):
    function, options = RUNS[name]
    return getattr(validation, function)(pop, n_splits=N_SPLITS, checkpoint=folder, **options)


@pytest.mark.parametrize("name", RUNS)
def test_a_finished_checkpoint_gives_its_rows_and_computes_nothing(holed, name, tmp_path, forbid):
    forbid("reveal")
    folder = shutil.copytree(FOLDER / f"checkpoint-{name}", tmp_path / "run")
    rows = run_checkpoint(name, holed, folder)
    recorded = np.load(FOLDER / f"checkpoint-{name}.npy")
    assert_array_equal(rows.select_dtypes("number").to_numpy(float), recorded)
    assert set(rows.attrs["revisions"].values()) == {1}


def test_an_unfinished_checkpoint_computes_only_what_it_lacks(holed, tmp_path, monkeypatch):
    folder = shutil.copytree(FOLDER / "checkpoint-baselines", tmp_path / "run")
    (folder / "split-00001.parquet").unlink()
    splits, reveal = [], core.reveal
    monkeypatch.setattr(core, "reveal", lambda *a: (splits.append(a[3]), reveal(*a))[1])
    rows = run_checkpoint("baselines", holed, folder)
    assert splits == [1]
    recorded = np.load(FOLDER / "checkpoint-baselines.npy")
    assert_allclose(rows.select_dtypes("number").to_numpy(float), recorded, **CLOSE)


@pytest.mark.parametrize("name", ["scores", "cells", "curve"])
def test_an_unfinished_checkpoint_ends_as_a_new_run_would(holed, name, tmp_path):
    folder = shutil.copytree(FOLDER / f"checkpoint-{name}", tmp_path / "run")
    (folder / "split-00002.parquet").unlink()
    revised = pytest.warns(DataWarning, match="another revision of")
    with revised if is_revised("adaptive") or name == "curve" else nullcontext():
        rows = run_checkpoint(name, holed, folder)
    pd.testing.assert_frame_equal(rows, run_checkpoint(name, holed, None), **CLOSE)


def test_a_ledger(tmp_path):
    study = Study(*problem(), ledger=shutil.copy(FOLDER / "ledger.json", tmp_path))
    assert study.final().to_dict() == EXPECTED["ledger"]["final"]
    assert study.checklist().table.to_dict("list") == EXPECTED["ledger"]["checklist"]
    with pytest.raises(TestSetSpent, match="ridge"):
        study.compare({"another": Ridge()})


def test_an_interview(tmp_path):
    expected, pop = EXPECTED["interview"], Population.load(FOLDER / "bounded.skillinfer")
    interview = Interview(pop, state=shutil.copy(FOLDER / "interview.json", tmp_path))
    assert (interview.answers, interview.skipped) == (expected["observed"], expected["skipped"])
    assert interview.uncertainty_left == pytest.approx(expected["uncertainty_left"])
    recorded = pd.DataFrame(expected["predictions"])
    pd.testing.assert_frame_equal(interview.predictions(), recorded, check_dtype=False, **CLOSE)


def test_a_pickled_study_goes_on():
    X, y = problem()
    study, fresh = Study(X, y), Study(X, y)
    for each in (study, fresh):
        each.compare({"ridge": Ridge()}, seeds=1).worst()
    # Laid out as version 0.1 had it.
    state, (first,) = vars(study), vars(study)["_rounds"]
    del state["_shown"], state["_unscorable"], vars(first)["runs"]
    vars(first.results)["_read"] = vars(first.results).pop("_shown")
    state["_data"] = replace(state["_data"], metric=replace(state["_data"].metric, interval=None))
    opened = pickle.loads(pickle.dumps(study))
    assert opened.final().to_dict() == fresh.final().to_dict()
    assert opened.checklist() == fresh.checklist()
