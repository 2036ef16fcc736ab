"""Columns and cells that are not what they are read as. Any other warning is an error here."""

import ast
import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import skillinfer
from skillinfer import DataWarning, Population, validation

INPUTS = Path(__file__).parent / "io" / "inputs"


def scores(n=40, k=6, seed=0, noise=5):
    rng = np.random.default_rng(seed)
    values = 50 + 10 * rng.normal(size=(n, 1)) + noise * rng.normal(size=(n, k))
    return pd.DataFrame(values, [f"m{i}" for i in range(n)], [f"t{j}" for j in range(k)]).round(1)


def answers(n=60, k=6, seed=0, low=1, high=5):
    spread = (scores(n, k, seed) - 50) / 40 * (high - low)
    return (spread + (low + high) / 2).round().clip(low, high)


def notes_of(source, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)
        pop = Population.from_file(source, **options)
    return pop, [note for note in pop.notes if not note.startswith(("Left out", "Read "))]


def advice_in(notes):
    found = (re.search(r"with (\w+)=([\[{].*)\.$", note) for note in notes)
    return {each[1]: ast.literal_eval(each[2]) for each in found if each}


@pytest.fixture
def follow(tmp_path):
    """Saves a frame, and returns the advice on it, once following that has left nothing to say."""

    def run(frame):
        frame.to_csv(path := tmp_path / "t.csv", index_label="model")
        advice = advice_in(notes_of(path)[1])
        assert notes_of(path, **advice)[1] == []
        return advice

    return run


@pytest.mark.parametrize(
    ("name", "advice", "shape", "holes"),
    [
        ("code_-99", {"na_values": [-99]}, (60, 5), 14),
        ("code_999", {"na_values": [999]}, (60, 5), 14),
        ("code_scoped", {"na_values": {"q1": [99]}}, (12, 4), 1),
        ("mixed_3rows", {"exclude": ["m0", "m1", "m2"]}, (37, 4), 0),
        ("raw_copies", {"exclude": ["arc_raw", "piqa_raw", "boolq_raw", "sciq_raw"]}, (30, 4), 0),
        ("group_scores", {"exclude": ["mmlu", "mmlu_humanities", "mmlu_stem"]}, (30, 4), 0),
        ("avg_named", {"text": ["params (M)"]}, (14, 4), 0),
    ],
)
def test_the_advice_on_a_file_settles_it(name, advice, shape, holes):
    _, notes = notes_of(INPUTS / f"{name}.csv")
    assert (len(notes), advice_in(notes)) == (1, advice)
    assert notes[0] in skillinfer.inspect(INPUTS / f"{name}.csv").notes
    pop, left = notes_of(INPUTS / f"{name}.csv", **advice)
    assert (left, pop.matrix.shape, pop.matrix.isna().sum().sum()) == ([], shape, holes)


@pytest.mark.parametrize(
    ("frame", "codes", "count"),
    [
        (scores(), [-999], 1),
        (scores(), [-1], 4),
        (scores(), [9999], 30),
        (scores(3000), [-99], 1),
        (scores().div(100).round(3), [-1], 1),
        ((scores() - 50).round(1), [-999], 5),
        (answers(), [9], 12),
        (answers(3000), [8, 9], 200),
        (answers(), [98, 99], 10),
        (answers(), [77, 88], 10),
        (answers(), [-9, -8, -7], 12),
        (answers(high=7), [9], 12),
        (answers(low=0, high=10), [99], 3),
        (answers(low=0, high=1), [9], 12),
    ],
)
def test_codes_for_no_answer_are_named(follow, frame, codes, count):
    values = frame.to_numpy().copy()
    cells = np.random.default_rng(1).choice(values.size, count, replace=False)
    values.flat[cells] = np.resize(codes, count)
    assert follow(pd.DataFrame(values, frame.index, frame.columns)) == {"na_values": codes}


def test_a_declared_level_is_no_code():
    frame = answers().mask(scores(60, seed=1) > 65, 9)
    assert Population.from_dataframe(frame, levels=[1, 2, 3, 4, 5, 9]).notes == ()
    assert "Probably a code" in skillinfer.inspect(frame).notes[0]


def test_a_frame_is_told_of_a_code_without_a_readers_option():
    frame = answers()
    frame.iloc[:9, 0] = -99
    with pytest.warns(DataWarning, match=r"-99, in 9 cells of 't0'.*make those cells empty\.$"):
        Population.from_dataframe(frame)


@pytest.mark.parametrize(("unit", "factor"), [(1, 0.01), (0.01, 100)])
def test_rows_in_the_other_unit_are_named(follow, unit, factor):
    frame = scores() * unit
    frame.iloc[[4, 9]] *= factor
    frame.iloc[4, 0] = np.nan
    assert follow(frame.round(5)) == {"exclude": ["m4", "m9"]}


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("again", lambda x: x),
        ("share", lambda x: (x / 100).round(3)),
        ("misses", lambda x: (100 - x).round(1)),
        ("above chance", lambda x: ((x - 40) / 0.6).clip(lower=0).round(2)),
        ("curved", lambda x: np.exp(x / 30).round(4)),
        ("partly", lambda x: x.mask(np.arange(len(x)) % 3 == 0)),
        ("t2_norm", lambda x: (x + np.random.default_rng(1).normal(0, 2, len(x))).round(1)),
    ],
)
def test_copies_are_named(follow, name, form):
    frame = scores()
    assert follow(frame.assign(**{name: form(frame["t2"])})) == {"exclude": [name]}


def test_a_reversed_item_is_a_copy(follow):
    frame = answers()
    assert follow(frame.assign(other=6 - frame["t1"])) == {"exclude": ["other"]}


@pytest.mark.parametrize(
    ("frame", "part"),
    [
        (scores(), lambda t: t[["t0", "t1", "t2"]].mean(axis=1)),
        (scores(), lambda t: t[["t0", "t3", "t5"]].sum(axis=1)),
        (scores(), lambda t: t[["t0", "t2", "t3"]] @ [0.78, 0.2, 0.02]),
        (answers(), lambda t: (t["t0"] + 6 - t["t2"] + t["t4"]) / 3),
        (scores(12, 30), lambda t: t.iloc[:, 5:25].mean(axis=1)),
        (
            scores().mask(scores(seed=1) > 58).dropna(how="all"),
            lambda t: t.iloc[:, :4].mean(axis=1),
        ),
        (scores(30, 60), lambda t: t[["t56", "t57", "t59"]] @ [0.5, 0.3, 0.2]),
    ],
)
def test_subtotals_are_named(follow, frame, part):
    assert follow(frame.assign(part=part(frame).round(2))) == {"exclude": ["part"]}


def test_descriptions_of_the_entity_are_told_from_benchmarks_with_such_words(follow):
    rng, frame = np.random.default_rng(1), scores() / 100
    frame.columns = ["Long Context", "date_understanding", "Miss Param", "MMLU", "ARC", "GSM8K"]
    sizes = {
        "Model Size (B)": rng.choice([1.3, 7, 13, 70], 40),
        "Pretraining Data Size (T)": rng.choice([0.3, 0.5, 0.8], 40),
        "FLOPs (1E21)": rng.uniform(20, 900, 40),
        "price per 1M tokens": rng.uniform(1, 15, 40),
        "Year": rng.integers(2020, 2025, 40),
    }
    assert follow(frame.assign(**sizes).round(3)) == {"text": list(sizes)}


@pytest.mark.parametrize("seed", range(2026, 2031))
def test_clean_tables_get_none_of_these_notes(seed):
    rng = np.random.default_rng(seed)
    for frame in (
        scores(10, 30, seed),
        scores(30, 8, seed, noise=1),
        scores(200, 20, seed).round().clip(0, 99),
        (scores(25, 10, seed) - 50).round(),
        answers(15, 20, seed),
        answers(seed=seed, low=-3, high=3),
        answers(seed=seed, low=0, high=10),
        answers(seed=seed, high=9),
        answers(30, 200, seed, low=0, high=1),
        answers(seed=seed).set_axis(["Price", "Size", "Taste", "Look", "Smell", "Cost"], axis=1),
        pd.DataFrame(rng.poisson(2, (80, 10))),
        pd.DataFrame(rng.uniform(1, 2, (50, 4)) * [1, 30, 900, 1e5], None, [*"ab", "size", "c"]),
    ):
        notes = " ".join(skillinfer.inspect(frame).notes)
        assert not re.search("Probably|may describe|whole row", notes), notes


def test_an_evaluation_of_a_frame_names_the_copies_once():
    frame = scores().assign(again=scores()["t0"])
    options = {"methods": ["kalman"], "n_splits": 2, "extremes": False}
    with pytest.warns(DataWarning, match=r"'again' \(of 't0'\).*Leave them out\.$"):
        validation.evaluate(Population.from_dataframe(frame), **options)
    found = validation.evaluate(notes_of(INPUTS / "raw_copies.csv", normalize=True)[0], **options)
    assert sum("Probably a copy" in note for note in found.notes) == 1


def test_missing_groups_are_warned_of():
    frame = scores()
    family = pd.Series(np.arange(40) // 4, frame.index, name="family")
    pop = Population.from_dataframe(frame, attributes=family.where(family.diff() != 0).to_frame())
    with pytest.warns(DataWarning, match="No 'family' is given for 30 of 40 entities"):
        validation.held_out_evaluation(pop, n_splits=2, groups="family")
    validation.held_out_evaluation(pop, n_splits=2, groups=family)
