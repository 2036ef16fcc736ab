import pandas as pd
import pytest

import reference
import skillinfer
from skillinfer._native import core


@pytest.fixture
def planted():
    frame = reference.table(40, 5, holes=0.1).assign(flat=1.0, rank=range(1, 41))
    frame.iloc[1, :5] = frame.iloc[0, :5]
    frame.iloc[3, :5] = frame.iloc[2, :5] + 1e-3
    return frame.rename_axis("model")


def test_findings_are_frames_and_nothing_is_fitted_or_raised(planted, tmp_path, monkeypatch):
    monkeypatch.delattr(core, "fit_gaussian")
    planted.to_csv(tmp_path / "t.csv")
    found, table = skillinfer.inspect(tmp_path / "t.csv", top=99), planted.drop(columns="rank")
    assert found.features["support"].tolist() == table.count().tolist()
    assert found.entities["n_features"].tolist() == table.count(axis=1).tolist()
    assert found.twins() == {"exact": 2, "near": 2, "example": ["e0", "e1"]}
    for pair in found.correlations.itertuples():
        assert pair.r == pytest.approx(table[pair.a].corr(table[pair.b]))
    assert len(found.correlations) == 10
    assert "'rank'" in found.left_out[0]
    assert "Constant: 'flat'" in found.notes[0]
    assert "groups=validation.twins(pop)" in repr(found)
    assert len(skillinfer.inspect(skillinfer.datasets.onet()).features) == 120


def test_a_frame_and_its_population_agree(holey):
    a, b = (
        skillinfer.inspect(holey.matrix, bounds=(0, 99)),
        skillinfer.inspect(holey, bounds=(0, 99)),
    )
    pd.testing.assert_frame_equal(a.features, b.features)
    assert repr(a) == repr(b)


def test_the_first_sentence_counts_what_needs_a_look(frame):
    assert (
        skillinfer.inspect(frame).blocks()[1].startswith("Nothing was left out, and no check found")
    )
    twice = pd.concat([frame, frame.head(1).rename(index="copy of {}".format)]).assign(flat=1.0)
    assert (
        skillinfer.inspect(twice).blocks()[1]
        == "Worth a look: 1 note on the data and 2 entities with a twin."
    )
