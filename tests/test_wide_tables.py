"""Tables with more features than a matrix could hold, and what is stored of wide tables."""

import io
import json
import pickle
import struct
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import reference
import skillinfer
from skillinfer import DataWarning, Interview, Population, Profile, validation
from skillinfer._native import core
from skillinfer.storage.container import read_sections, write_sections

pytestmark = pytest.mark.filterwarnings("ignore::skillinfer.DataWarning")


@pytest.fixture(scope="module")
def vast():
    """Its covariance would take 80 GB."""
    return Population.from_dataframe(reference.table(12, 100_000, holes=0.01))


def test_nothing_builds_the_matrix(vast):
    row = vast.entity("e1").dropna()
    profile = vast.profile(prior_entity="e0").observe_many(row.iloc[:20])
    assert len(profile.suggest(2).features) == 2
    assert profile.sample(2, seed=0).notna().all(axis=None)
    assert 0 < profile.match_score(1.0).std < vast.profile().match_score(1.0).std
    assert 0 < validation.uncertainty_shrinkage(profile, vast.profile()) < 1
    assert vast.complete().filled.notna().all(axis=None)
    interview = Interview(vast, k=1, method="kalman", targets={"some": ["f1", "f2"]})
    interview.answer(interview.next_question().mean)
    assert interview.uncertainty_left < 1
    scores = validation.held_out_evaluation(vast, [0.01], 1).groupby("method")["rmse"].mean()
    assert max(scores["kalman"], scores["knn"]) < scores["prior"]


def test_kalman_warns_of_its_interval_for_a_long_mean():
    table = reference.table(13, 1200)
    pop, new = Population.from_dataframe(table.iloc[:12]), table.iloc[12:, :20]
    whole = {"all": list(table.columns)}
    with pytest.warns(DataWarning, match="too narrow"):
        pop.predict(new, targets=whole)
    with pytest.warns(DataWarning, match="too narrow"):
        pop.profile().match_score(1.0)
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "On a wide table")
        assert pop.predict(new, targets=whole, method="adaptive").std.gt(0).all(axis=None)
        assert pop.predict(new, targets={"two": ["f30", "f31"]}).std.gt(0).all(axis=None)


def test_inspection_and_plots_say_what_they_sampled(vast):
    assert "among 3,000 features" in str(skillinfer.inspect(vast))
    pytest.importorskip("matplotlib")
    from matplotlib.figure import Figure

    from skillinfer import visualization

    ax = visualization.plot_correlation(vast, ax=Figure().subplots())
    assert ax.images[0].get_array().shape == (1000, 1000)


@pytest.mark.parametrize("holes", [0, 0.2])
def test_the_scree_is_the_matrixs(holes):
    pytest.importorskip("matplotlib")
    from matplotlib.figure import Figure

    from skillinfer import visualization

    pop = Population.from_dataframe(reference.table(20, 1010, holes=holes))
    bars = visualization.plot_scree(pop, ax=Figure().subplots()).patches
    expected = np.linalg.eigvalsh(pop.correlation)[::-1][:30] / 1010
    assert_allclose([bar.get_height() for bar in bars], expected, atol=2e-4)


def test_the_strongest_pairs_are_found_across_blocks():
    frame = reference.table(14, 1500)
    r = np.triu(np.abs(np.corrcoef(frame.T)), 1)
    a, b = np.unravel_index(np.argsort(-r, axis=None)[:40], r.shape)
    found = skillinfer.inspect(frame, top=40).correlations
    assert found[["a", "b"]].to_numpy().tolist() == [
        [f"f{i}", f"f{j}"] for i, j in zip(a, b, strict=True)
    ]


def test_ordinary_entities_are_seldom_outside():
    frame = reference.table(160, 30_000)
    pop = Population.from_dataframe(frame.iloc[:100])
    assert pop.predict(frame.iloc[100:, :30]).outside.mean() < 0.2
    assert pop.predict(frame.iloc[100:, :30] + 9).outside.all()
    jagged = pop.matrix.min().where(np.arange(30_000) % 2 == 0, pop.matrix.max())
    with pytest.warns(DataWarning, match="contradict"):
        pop.predict(jagged.to_frame().T)


@pytest.mark.parametrize(
    "ask",
    [
        lambda pop: pop.covariance,
        lambda pop: pop.correlation,
        lambda pop: pop.profile().Sigma,
        lambda pop: pop.select(1, targets=pop.feature_names),
    ],
)
def test_a_matrix_is_refused_with_its_size(vast, ask):
    with pytest.raises(ValueError, match=r"would take 80\.0 GB"):
        ask(vast)


def test_a_batch_is_not_a_table():
    pop = Population.from_dataframe(reference.table(3, 10_001))
    new = pd.DataFrame({"f0": np.full(3400, 20.0)})
    assert pop.predict(new, method="prior").mean.shape == (3400, 10_001)


def answers(pop):
    profile = pop.profile().observe_many({"f0": 21, "f7": 18})
    return np.hstack([profile.mean(), profile.std(), profile.novelty])


def version(path):
    return struct.unpack("<I", path.read_bytes()[8:12])[0]


@pytest.mark.parametrize("holes", [0, 0.1])
def test_a_model_is_about_as_large_as_its_table(tmp_path, holes):
    frame = reference.table(69, 1100, holes=holes)
    frame["f3"], frame["f4"] = np.where(frame["f3"].isna(), np.nan, 2.5), np.nan
    if holes:
        frame.iloc[5] = np.nan
    pop, path = Population.from_dataframe(frame), tmp_path / "model"
    pop.save(path)
    assert version(path) == 2
    assert path.stat().st_size < 1.4 * frame.to_numpy().nbytes
    for copy in (Population.load(path), pickle.loads(pickle.dumps(pop))):
        assert_array_equal(answers(copy), answers(pop))
        copy.save(tmp_path / "again")
        assert (tmp_path / "again").read_bytes() == path.read_bytes()
    for method in ("kalman", "knn"):
        profile = pop.profile(method=method).observe("f0", 21)
        restored = Profile.from_json(Profile.from_json(profile.to_json()).to_json())
        assert_array_equal(restored.mean(), profile.mean())
        assert restored.novelty == profile.novelty


def test_a_factor_that_does_not_fit_is_damage(tmp_path):
    path = tmp_path / "model"
    Population.from_dataframe(reference.table(12, 1010, holes=0.1)).save(path)
    sections = read_sections(io.BytesIO(path.read_bytes()), "")
    sections["table"] = np.zeros((12, 1010)).tobytes()
    with path.open("wb") as stream:
        write_sections(stream, sections, 2)
    with pytest.raises(ValueError, match="is damaged"):
        Population.load(path)


def test_a_stored_matrix_stands(tmp_path, monkeypatch):
    path = tmp_path / "model"
    with monkeypatch.context() as before:
        before.setattr(core, "is_wide", lambda *_: False)
        before.setattr("skillinfer.methods.kalman.MAX_EM_ITERATIONS", 2)
        dense = Population.from_dataframe(reference.table(12, 1010, holes=0.1))
    dense.save(path)
    assert version(path) == 1
    assert_array_equal(answers(Population.load(path)), answers(dense))


def test_a_checkpoint_of_the_dense_em_is_not_mixed_in(tmp_path, monkeypatch):
    pop = Population.from_dataframe(reference.table(12, 1010, holes=0.1))

    def run(**options):
        return validation.held_out_evaluation(pop, [0.1], 2, methods=["knn", "kalman"], **options)

    with monkeypatch.context() as before:
        before.setattr(core, "is_wide", lambda *_: False)
        before.setattr("skillinfer.methods.kalman.MAX_EM_ITERATIONS", 1)
        run(checkpoint=tmp_path)
    assert "EM" not in json.loads((tmp_path / "_run.json").read_text())["revisions"]
    assert run(checkpoint=tmp_path).attrs["revisions"]["EM"] == 1
    (tmp_path / "split-00001.parquet").unlink()
    with pytest.warns(DataWarning, match="another revision of EM"):
        resumed = run(checkpoint=tmp_path)
    pd.testing.assert_frame_equal(resumed, run(), check_exact=True)
