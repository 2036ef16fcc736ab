"""The example `predict_all` agrees with Python. It is built beside SKILLINFER_CONSUMER."""

import datetime as dt
import os
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import reference
from skillinfer import Population
from skillinfer.storage import model_file

CONSUMER = os.environ.get("SKILLINFER_CONSUMER")
PROGRAM = Path(CONSUMER or "consumer").with_stem("predict_all")
RELEASED = Path(__file__).parents[1] / "storage" / "fixtures"

pytestmark = [
    pytest.mark.filterwarnings("ignore::skillinfer.DataWarning"),
    pytest.mark.skipif(not CONSUMER, reason="needs the built example; .ci/run builds it"),
]


@pytest.fixture
def wide():
    """Above the size at which the reader builds the matrix."""
    frame = reference.table(8, 10_010)
    frame.iloc[1:3, ::7] = float("nan")
    return Population.from_dataframe(frame)


@pytest.mark.parametrize("table", ["onet", "holey", "wide"])
@pytest.mark.parametrize("normalize", [False, True])
def test_the_example_agrees_with_python(request, table, normalize, tmp_path):
    pop = Population.from_dataframe(
        request.getfixturevalue(table).matrix, normalize, bounds=(0, 99)
    )
    pop.save(tmp_path / "model")
    values = pop.matrix.dropna().iloc[0, :120:5]
    arguments = [str(part) for pair in values.items() for part in pair]
    output = subprocess.check_output([PROGRAM, tmp_path / "model", *arguments], encoding="utf-8")
    suggested, *rows = (line.split("\t") for line in output.splitlines())
    profile = pop.profile().observe_many(values)
    assert suggested == profile.suggest().features
    assert [row[0] for row in rows] == pop.feature_names
    numbers = [[float(cell) for cell in row[1:]] for row in rows]
    assert_allclose(numbers, profile.predict()[["mean", "std"]], rtol=1e-9, atol=1e-12)


def run_adaptive(path, rows, *options):
    lines = "".join(" ".join(map(repr, row)) + "\n" for row in np.asarray(rows).tolist())
    command = [PROGRAM, "--adaptive", path, *map(str, options)]
    return subprocess.run(command, input=lines, capture_output=True, encoding="utf-8", check=False)


def entities_for(pop):
    """From no given value to all; ordinary ones, then high, low and jumbled ones."""
    rng, table = np.random.default_rng(0), pop.matrix
    size, (low, high) = table.shape[1], table.agg(["min", "max"]).fillna(1.0).to_numpy()
    counts = [0, 1, 2, 4, 6, 10, 17, 27, 50, 90, size] if size < 1000 else [0, 3, 40, 300, size]
    rows = []
    for count in np.unique(np.minimum(counts, size)):
        ordinary = table.sample(2, random_state=rng).to_numpy()
        mixed = np.where(rng.random(size) < 0.5, *ordinary)
        jumbled = np.where(rng.random(size) < 0.5, low, high)
        for row in (mixed, 1.5 * high - 0.5 * low + 1, 1.5 * low - 0.5 * high - 1, jumbled):
            rows.append(np.where(rng.permutation(size) < count, row, np.nan))
    bounds = pop.bounds.to_numpy()
    return pd.DataFrame(np.clip(rows, *bounds.T), columns=table.columns)


def assert_adaptive_agrees(path, *options, fits_on_load=False):
    """`options` are the level and the noise."""
    pop = Population.load(path)
    entities = entities_for(pop)
    expected = pop.predict(entities, *options, method="adaptive")
    result = run_adaptive(path, entities, *options)
    assert result.returncode == 0, result.stderr
    assert ("no current fit" in result.stderr) == fits_on_load
    lines = [line.split("\t") for line in result.stdout.removesuffix("\n").split("\n")]
    heads = lines[:: entities.shape[1] + 1]
    del lines[:: entities.shape[1] + 1]
    assert_allclose([float(head[0]) for head in heads], expected.novelty, rtol=1e-7, atol=1e-9)
    assert [head[1] for head in heads] == expected.outside_reason.tolist()
    assert expected.outside.any()
    assert not expected.outside.all()
    found = np.array([line[-4:] for line in lines], dtype=float).T.reshape(4, *entities.shape)
    unit = pop.matrix.std().replace(0, 1).fillna(1).to_numpy()
    for cells, name in zip(found, ["mean", "std", "ci_lower", "ci_upper"], strict=True):
        wanted = getattr(expected, name).to_numpy()
        # Both compute in single precision, and perhaps with different instruction sets.
        assert_allclose(cells / unit, wanted / unit, rtol=0, atol=1e-4, err_msg=name)


def untidy():
    """A constant column, an empty one, one with a single value, and a wild cell."""
    frame = reference.table(60, 9, holes=0.1).assign(f1=3.0, f2=np.nan, f3=np.nan)
    frame.iloc[5, 3], frame.iloc[7, 4] = 2.0, 9999.0
    return Population.from_dataframe(frame)


def ratings(n, k, **options):
    frame = reference.table(n, k, holes=0.15)
    return Population.from_dataframe((frame.rank(pct=True) * 4).round() / 10, **options)


def labelled(labels):
    """The novelty's draws follow the order of the labels' repr."""
    return Population.from_dataframe(reference.table(50, len(labels)).set_axis(labels, axis=1))


TEXTS = ["a", "a b", "a!", "it's", "'\"", "a\\", "a\tb", "a\xa0", "a\u200b", "aé", "a_", "日", "😀"]
OTHERS = [10, 9, -1.5, "9", None, (1, "a"), pd.Timestamp("2020-01-02"), "Z", True]
DATES = [dt.date(2020, month, 9) for month in (9, 10, 1)]
TABLES = {
    "plain": lambda: Population.from_dataframe(reference.table(1100, 8)),
    "bounded": lambda: Population.from_dataframe(reference.table(70, 95), True, bounds=(5, 40)),
    "holes": lambda: Population.from_dataframe(reference.table(120, 12, holes=0.4)),
    "twins": lambda: Population.from_dataframe(
        pd.concat([reference.table(40, 10)] * 2, ignore_index=True)
    ),
    "untidy": untidy,
    "one feature": lambda: Population.from_dataframe(reference.table(30, 1)),
    "three rows": lambda: Population.from_dataframe(reference.table(3, 5)),
    "found levels": lambda: ratings(150, 10),
    "declared levels": lambda: ratings(30, 10, levels=[-0.3, 0, 0.1, 0.2, 0.3, 0.4, 0.9]),
    "texts": lambda: labelled(TEXTS),
    "other labels": lambda: labelled(pd.Index(OTHERS + DATES, tupleize_cols=False)),
    "two levels": lambda: labelled(pd.MultiIndex.from_product([["b", "a"], [10, 9, 1]])),
    "wide": lambda: Population.from_dataframe(reference.table(20, 1010)),
    "wide ratings": lambda: ratings(20, 1010, levels=[0, 0.1, 0.2, 0.3, 0.4]),
    "very wide": lambda: Population.from_dataframe(reference.table(8, 10_010, holes=0.05)),
}


@pytest.mark.parametrize("table", TABLES)
def test_adaptive_agrees_with_python(table, tmp_path):
    TABLES[table]().fit("adaptive").save(tmp_path / "model")
    assert_adaptive_agrees(tmp_path / "model")


def test_adaptive_agrees_with_python_on_onet(onet, tmp_path):
    Population.from_dataframe(onet.matrix, bounds=(0, 1)).fit("adaptive").save(tmp_path / "model")
    assert_adaptive_agrees(tmp_path / "model")


@pytest.mark.parametrize("options", [(0.5,), (0.99, 0.0), (0.8, 0.3)])
def test_adaptive_takes_a_level_and_a_noise(options, tmp_path):
    frame = reference.table(100, 8, holes=0.1)
    frame["f0"] = (frame["f0"] > frame["f0"].median()).astype(float)
    Population.from_dataframe(frame).fit("adaptive").save(tmp_path / "model")
    assert_adaptive_agrees(tmp_path / "model", *options)


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*/*.skillinfer")), ids=lambda p: p.stem)
def test_adaptive_is_fitted_again_for_a_release(path):
    assert_adaptive_agrees(path, fits_on_load=True)


@pytest.mark.parametrize("change", [None, {"revision": 1}, {"state": {}}, {"settings": {"new": 1}}])
def test_adaptive_is_fitted_as_python_would(change, holey, tmp_path):
    path, groups = tmp_path / "model", pd.Series(np.arange(120) // 6, holey.matrix.index)
    holey.fit("adaptive", groups=groups, seed=5).save(path)
    stored = model_file.load(path)
    fit = stored.fits.pop("adaptive")
    if change:
        stored.fits["adaptive"] = replace(fit, **change)
    model_file.save(stored, path)
    assert_adaptive_agrees(path, fits_on_load=True)


@pytest.mark.parametrize(
    ("value", "words"),
    [(np.inf, "'f0' is inf"), (2.0, "outside its bounds 0 to 0.4"), (0.25, "none of its levels")],
)
def test_adaptive_refuses_what_python_does(value, words, tmp_path):
    pop = ratings(30, 2, levels=[0, 0.1, 0.2, 0.3, 0.4])
    pop.save(tmp_path / "model")
    result = run_adaptive(tmp_path / "model", [[value, np.nan]])
    assert result.returncode == 1
    assert words in result.stderr
    with pytest.raises(ValueError, match=words):
        pop.predict(pd.DataFrame({"f0": [value]}), method="adaptive")


def test_the_example_names_a_word_that_is_no_number():
    result = run_adaptive(RELEASED / "0.1.0" / "holed.skillinfer", [], "0,9")
    assert (result.returncode, result.stdout) == (1, "")
    assert "'0,9' is not a number" in result.stderr
