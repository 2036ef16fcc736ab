"""Gaps between groups that predictions keep, and attributes on held-out cells."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_ind

from skillinfer import Population, evaluation, validation
from skillinfer.evaluation.gaps_kept import gap_sentence

N = 600
OPTIONS = {"methods": ["kalman"], "n_splits": 4, "observe": ["a", "b"]}


@pytest.fixture(scope="module")
def pop():
    """The groups differ in "up" and "down" by as much, in a way that "a" and "b" do not show."""
    rng = np.random.default_rng(0)
    sex, trait = np.arange(N) % 2, rng.normal(size=(N // 2, 1)).repeat(2, axis=0)
    values = 10 + trait + rng.normal(0, 0.7, (N, 5)) + np.outer(sex, [0, 0, 0.8, -0.8, 0])
    table = pd.DataFrame(values, columns=["a", "b", "up", "down", "level"]).rename(
        index="p{}".format
    )
    attributes = {
        "sex": np.array(["f", "m"])[sex],
        "age": rng.uniform(20, 70, N),
        "category": rng.choice(["x", "y", None], N),
    }
    return Population.from_dataframe(table, attributes=pd.DataFrame(attributes, table.index))


@pytest.fixture(scope="module")
def cells(pop):
    return validation.held_out_predictions(pop, **OPTIONS)


def scores(truth, prediction, group):
    columns = {"truth": truth, "prediction": prediction, "group": group, "target": "t"}
    return pd.DataFrame(columns).rename_axis("entity").reset_index()


@pytest.mark.parametrize("name", ["sex", "age"])
def test_an_attributes_name_slices_as_its_series_does(pop, cells, name):
    by_name, by_series = (evaluation.slice_errors(cells, by) for by in (name, pop.attributes[name]))
    assert by_name.index.tolist() == by_series.index.tolist()
    np.testing.assert_array_equal(by_name, by_series)


def test_attributes_add_no_column_and_follow_the_cells(pop, cells, tmp_path):
    bare = validation.held_out_predictions(Population.from_dataframe(pop.matrix), **OPTIONS)
    pd.testing.assert_frame_equal(cells, bare)
    assert "sex" in cells.join(pop.attributes[["sex"]], on="entity")
    cells.to_parquet(tmp_path / "cells.parquet")
    some = pd.concat([cells.query("feature == 'up'"), cells.query("feature == 'down'")])
    assert len(evaluation.slice_errors(pickle.loads(pickle.dumps(some)), "sex")) == 2
    assert len(evaluation.group_gaps(some, "sex")) == 2


def test_biases_that_cancel_in_a_slice_are_found(pop):
    found = validation.evaluate(pop, by=["sex", "age", "feature"], extremes=False, **OPTIONS)
    assert found.slices["sex"]["bias"].abs().max() < 0.2  # each feature's is 0.4
    gaps = found.group_gaps["sex"].droplevel(["method", "frac_observed", "sex"])
    assert gaps["finding"].ne("").to_dict() == {"down": True, "level": False, "up": True}
    assert (gaps["kept"].abs()[["down", "up"]] < 0.3).all()
    assert list(found.group_gaps) == ["sex", "age"]
    assert "distort 2 of 3 gaps by sex" in found.blocks()[-1][1]
    assert "Of 12 gaps by age, the predictions change none" in repr(found)
    assert len(json.loads(json.dumps(found.to_dict()))["group_gaps"]["sex"]) == 3


def test_numbers_that_a_file_gave_as_text_are_cut_into_bands(pop):
    spelt = pop.replace(attributes=pop.attributes[["age"]].round().astype(int).astype(str))
    found = validation.evaluate(spelt, by="age", extremes=False, **OPTIONS)
    assert len(evaluation.slice_errors(found.cells, "age")) == 4
    assert len(found.group_gaps["age"]) == 3 * 4


def test_the_page_says_it(pop, tmp_path):
    validation.evaluate(pop, by="sex", extremes=False, **OPTIONS).report(tmp_path / "page.html")
    assert "distort 2 of 3 gaps by sex" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_a_shuffled_attribute_seldom_gives_a_finding(pop, cells):
    rng, sex = np.random.default_rng(0), pop.attributes["sex"]
    shuffled = (sex.set_axis(rng.permutation(sex.index)) for _ in range(60))
    assert sum(evaluation.group_gaps(cells, by)["finding"].ne("").any() for by in shuffled) <= 6


@pytest.mark.parametrize(
    ("true", "predicted", "finding"),
    [(1, 0.5, "shrunk"), (1, 1.5, "widened"), (1, -1, "reversed"), (0, 1, "invented"), (1, 1, "")],
)
def test_against_a_t_test(true, predicted, finding):
    rng, group = np.random.default_rng(0), np.arange(400) % 2
    base = rng.normal(size=400)
    truth, prediction = base + true * group, base + predicted * group + rng.normal(0, 0.3, 400)
    frame = scores(truth, prediction, group)
    (row,) = evaluation.group_gaps(frame, "group", of="target").itertuples()
    test = ttest_ind((prediction - truth)[1::2], (prediction - truth)[::2], equal_var=False)
    assert (row.Index, row.against, row.n, row.finding) == (("t", 1), 0, 200, finding)
    assert row.true_gap == pytest.approx(truth[1::2].mean() - truth[::2].mean())
    np.testing.assert_allclose((row.ci_lower, row.ci_upper), test.confidence_interval(), atol=1e-3)
    assert row.kept_lower < predicted < row.kept_upper if true else np.isnan(row.kept)
    # An entity that is there thrice is no more evidence, and a Series may give the groups.
    thrice = pd.concat([frame] * 3, ignore_index=True)
    (again,) = evaluation.group_gaps(thrice, frame["group"], of="target").itertuples()
    assert (again.n, again.ci_lower) == (row.n, pytest.approx(row.ci_lower))


def test_small_groups_and_entities_without_one_give_no_gap():
    truth = np.random.default_rng(0).normal(size=100)
    group = np.repeat(["a", "b", "c", None], [40, 40, 5, 15])
    gaps = evaluation.group_gaps(scores(truth, truth, group), "group", of="target")
    assert gaps.index.tolist() == [("t", "a"), ("t", "b")]
    assert set(gaps["against"]) == {"the rest"}
    assert gaps["true_gap"].iloc[0] == pytest.approx(truth[:40].mean() - truth[40:85].mean())
    for useless in ("same", None, np.arange(100).astype(str)):
        gaps = evaluation.group_gaps(scores(truth, truth, useless), "group", of="target")
        assert gap_sentence(gaps, "group").startswith("No gap by group can be tested")


def test_two_tables_attributes_are_not_mixed(pop, cells):
    other = pop.replace(attributes=pop.attributes.assign(sex="f"))
    both = pd.concat([cells, validation.held_out_predictions(other, **OPTIONS)])
    with pytest.raises(KeyError, match="unknown column 'sex'"):
        evaluation.slice_errors(both, "sex")
