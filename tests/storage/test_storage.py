import datetime
import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

import reference
from skillinfer import DataWarning, Population, Profile
from skillinfer._native import core

INDEXES = [
    pd.Index(["007", "NA", "=1+1", "é", "a\0b", ""], name="model"),
    pd.Index([1, "1", 2.5, (1, "a"), "x", None], tupleize_cols=False),
    pd.MultiIndex.from_product([["a", "b"], [1, 2, 3]], names=["letter", None]),
    pd.date_range("2020-03-01", periods=6, tz="Europe/Paris")._with_freq(None),
    pd.CategoricalIndex(list("fedcba"), list("abcdefg"), ordered=True),
    pd.RangeIndex(1, 7),
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.skillinfer"


@pytest.mark.parametrize("index", INDEXES)
def test_labels_and_attributes_survive(index, path):
    frame = reference.table(6, 6).set_axis(index).set_axis(index, axis=1)
    attributes = pd.DataFrame(
        {
            "text": ["a", None, "b"] * 2,
            "size": pd.array([1, None, 3] * 2, dtype="Int64"),
            "score": [np.nan, np.inf, 0.1] * 2,
            "day": [datetime.date(2020, 1, 2)] * 6,
        }
    ).set_axis(index)
    Population.from_dataframe(frame, attributes=attributes).save(path)
    loaded = Population.load(path)
    assert_frame_equal(loaded.matrix, frame, check_exact=True)
    assert_frame_equal(loaded.attributes, attributes)


def test_loading_is_lossless_and_does_not_refit(path, monkeypatch):
    frame = reference.table(holes=0.2).assign(void=np.nan)
    with pytest.warns(DataWarning):
        pop = Population.from_dataframe(frame, True, bounds={"f0": (0, None), "f1": (0, 100)})
    expected = {m: pop.complete(method=m) for m in ("kalman", "adaptive")}
    pop.save(path)
    monkeypatch.delattr(core, "fit_gaussian")
    monkeypatch.delattr(core, "learn_adaptive")
    loaded = Population.load(path)
    for method, shown in expected.items():
        assert_array_equal(loaded.complete(method=method).ci_lower, shown.ci_lower)
    assert (repr(loaded), loaded.notes) == (repr(pop), pop.notes)
    assert_frame_equal(loaded.bounds, pop.bounds)


def test_a_population_without_rows(pop, path):
    Population.from_covariance(pop.covariance, pop.feature_names, pop.population_mean).save(path)
    assert_frame_equal(Population.load(path).profile().predict(), pop.profile().predict())


def test_any_truncation_or_flipped_byte_is_refused(path):
    Population.from_dataframe(reference.table(4, 2)).save(path)
    whole = path.read_bytes()
    for cut in range(0, len(whole), 7):
        path.write_bytes(whole[:cut])
        with pytest.raises(ValueError, match="truncated"):
            Population.load(path)
    path.write_bytes(whole[:-3] + bytes([whole[-3] ^ 1]) + whole[-2:])
    with pytest.raises(ValueError, match="damaged in section 'table'"):
        Population.load(path)
    path.write_bytes(whole[:8] + b"\x03" + whole[9:])
    with pytest.raises(ValueError, match="version 3 from a newer"):
        Population.load(path)
    path.write_text("model,score\na,1\n")
    with pytest.raises(ValueError, match="not a skillinfer model"):
        Population.load(path)


def test_a_failed_save_keeps_the_old_file(frame, pop, path):
    pop.save(path)
    odd = Population.from_dataframe(frame.rename(index={"e0": frozenset()}))
    with pytest.raises(ValueError, match="cannot save the label"):
        odd.save(path)
    assert Population.load(path).entity_names == pop.entity_names
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("method", ["kalman", "adaptive", "knn"])
def test_a_profile_goes_on_after_json(holey, path, method):
    profile = (
        holey.profile("e1", noise={"f2": 0.7}, method=method)
        .observe("f0", 19)
        .observe("f0", 20, 0.3)
    )
    text = profile.to_json(path)
    assert json.loads(text)["observations"][1] == {"feature": "f0", "value": 20, "noise": 0.3}
    for source in (text, path, str(path)):
        loaded = Profile.from_json(source)
        assert_array_equal(loaded.observe("f2", 21).mu, profile.copy().observe("f2", 21).mu)
    assert bool(len(loaded._data.entities)) == (method != "kalman")


def test_bad_json(pop):
    text = pop.profile().to_json()
    for source, message in (
        (text[:-9], "truncated"),
        (text.replace('"version": 1', '"version": 2'), "newer"),
        (text.replace('"noise"', '"nose"'), "damaged"),
        ("{}", "not written by"),
    ):
        with pytest.raises(ValueError, match=message):
            Profile.from_json(source)
