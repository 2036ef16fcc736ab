"""A questionnaire's items in the features file, and answers that are read by their labels."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillinfer import DataWarning, Population
from skillinfer.io import read_features, read_new_entities, read_table

THREE = {1: "Never", 2: "Now, and then", 3: "Often"}


@pytest.fixture
def facts(tmp_path):
    def read(**columns):
        size = len(next(iter(columns.values())))
        table = pd.DataFrame({"feature": list("abcd")[:size], **columns})
        table.to_csv(tmp_path / "items.csv", index=False)
        return read_features(tmp_path / "items.csv")

    return read


@pytest.mark.parametrize(
    "text",
    [
        "1=Never; 2=Now, and then; 3=Often",
        "1 = Never, 2 = Now, and then, 3 = Often",
        "1, Never | 2, Now, and then | 3, Often",
        "3: Often\n2: Now, and then\n1: Never",
        "1=Never;2=Now, and then;3=Often;",
    ],
)
def test_numbered_labels_give_the_levels(facts, text):
    found = facts(labels=[text])
    assert (found.labels, found.levels) == ({"a": THREE}, {"a": [1, 2, 3]})


def test_plain_labels_follow_the_levels(facts):
    found = facts(labels=["Never; Now, and then; Often"], levels=["1..3"])
    assert (found.labels, found.levels) == ({"a": THREE}, {"a": [1, 2, 3]})


@pytest.mark.parametrize("between", ["; ", " ... ", " … ", " "])
def test_labels_of_the_ends_give_bounds_and_no_levels(facts, between):
    found = facts(labels=[f"1=Not at all{between}7=Wholly"])
    assert found.labels == {"a": {1: "Not at all", 7: "Wholly"}}
    assert (found.bounds, found.levels) == ({"a": (1, 7)}, {})


def test_no_answer_is_a_level_only_between_others(facts):
    found = facts(labels=["-9=Refused; 0=No; 1=Yes; 2=Don't know", "1=No; 2=Don't know; 3=Yes"])
    assert (found.bounds, found.levels) == ({"a": (0, 1)}, {"b": [1, 2, 3]})


@pytest.mark.parametrize(
    ("title", "cells"),
    [
        ("reversed", ["no", "Yes", ""]),
        ("Reverse", [0, 1, 0]),
        ("reverse_scored", [False, True, False]),
        ("reverse key", [1, -1, 1]),
        ("reversed", ["", "x", ""]),
        ("reversed", ["-", "R", "-"]),
        ("Keying", [1, -1, 1]),
        ("key", ["+", "-", "+"]),
        ("key", ["", "R", ""]),
    ],
)
def test_keys_as_people_write_them(facts, title, cells):
    assert facts(scale=["s"] * 3, **{title: cells}).keys == {"a": 1, "b": -1, "c": 1}


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"scale": ["s"] * 2, "key": [-1, 0]}, "row 3, column 'key' is '0', but must be yes or no"),
        ({"scale": ["s"] * 2, "reversed": ["yes", "maybe"]}, "row 3, column 'reversed'"),
        ({"labels": ["1=nie; 2=oft; 3=immer; 9=keine Angabe"]}, "unevenly spaced"),
        ({"labels": ["1=a; 2=b; 3=c"], "missing": [2]}, "must lie outside the range"),
        ({"labels": ["1=a; 2=b", "a; b"]}, "must number its labels"),
        ({"labels": ["1=a; 2=b", "1=a; 1=b"]}, "one number twice"),
        ({"labels": ["1=a; 2=b", "0=a; 1=b"], "levels": ["1..2"] * 2}, "labels '0', which"),
    ],
)
def test_an_unclear_cell_is_refused(facts, columns, cause):
    with pytest.raises(ValueError, match=cause):
        facts(**columns)


def test_a_column_about_something_else_does_not_stop_the_file(facts):
    with pytest.warns(DataWarning, match="'key' is passed over"):
        found = facts(scale=["%"] * 2, key=[1, 3], cost=[1, 2])
    assert (found.costs, found.keys) == ({"a": 1, "b": 2}, {})


def test_other_titles_are_understood(tmp_path):
    (tmp_path / "i.csv").write_text("item,Item,Subscale\nq1,I feel calm,NA\nq2,,n/a\n")
    found = read_features(tmp_path / "i.csv")
    assert (found.descriptions, found.scales) == ({"q1": "I feel calm"}, {"q1": "NA"})


@given(
    st.lists(st.text("ab ;|,:é", min_size=1).map("x{}y".format), min_size=2, max_size=7),
    st.integers(-3, 1),
)
def test_any_words_survive_in_a_frame(words, first):
    labels = dict(enumerate(words, first))
    assert read_features(pd.DataFrame({"labels": [labels]}, ["a"])).labels == {"a": labels}


ITEMS = pd.DataFrame({"labels": "0=None; 1=Mild; 2=Bad; 9=Refused"}, ["a", "b", "c"])
CELLS = [[0, 2], [1, np.nan], [2, np.nan], [np.nan, 0]]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("id,a,b\np,None,bad\nq,Mild,Refused\nr,Bad,\ns,,None\n", {}),
        ("id,a,b\np,0,2\nq,1,9\nr,2,\ns,9,0\n", {}),
        (
            "id,item,x\np,a,None\np,b,Bad\nq,a,Mild\nq,b,9\nr,a,Bad\ns,b,None\n",
            {"long": ["id", "item", "x"]},
        ),
    ],
)
def test_answers_are_read_by_their_labels(tmp_path, text, options):
    (tmp_path / "t.csv").write_text(text)
    table = read_table(tmp_path / "t.csv", instrument=ITEMS, **options)
    np.testing.assert_array_equal(table.values, CELLS)


@pytest.mark.parametrize("recode", [{"mild": 2}, {"a": {"Mild": 2}}])
def test_a_users_recoding_wins(tmp_path, recode):
    (tmp_path / "t.csv").write_text("id,a\np,None\nq,Mild\n")
    table = read_table(tmp_path / "t.csv", instrument=ITEMS, recode=recode)
    assert table.values["a"].tolist() == [0, 2]


def test_labels_that_are_other_numbers_recode_nothing(tmp_path):
    (tmp_path / "t.csv").write_text("id,a\np,1\nq,2\nr,3\n")
    items = pd.DataFrame({"labels": "1=0; 2=1; 3=2 or more"}, ["a"])
    assert read_table(tmp_path / "t.csv", instrument=items).values["a"].tolist() == [1, 2, 3]


def test_a_model_reads_new_answers_by_its_labels(tmp_path):
    past = pd.DataFrame(np.random.default_rng(0).integers(0, 3, (40, 3)), columns=ITEMS.index)
    pop = Population.from_dataframe(past, instrument=ITEMS)
    (tmp_path / "new.csv").write_text("id,c,a\np,Mild,Refused\nq,None,Bad\n")
    new = read_new_entities(tmp_path / "new.csv", pop)
    np.testing.assert_array_equal(new[["a", "c"]], [[np.nan, 1], [2, 0]])
    (tmp_path / "new.csv").write_text("id,c,A\np,Mild,Bad\nq,None,Bad\n")
    with pytest.warns(DataWarning), pytest.raises(KeyError, match="unknown feature 'A'"):
        read_new_entities(tmp_path / "new.csv", pop)


def test_a_wording_does_not_replace_a_tasks_metric():
    table = pd.DataFrame(np.random.default_rng(0).random((30, 2)), columns=["a", "b"])
    pop = Population.from_dataframe(
        table,
        descriptions={"a": "lm-eval acc_norm", "b": "Old"},
        instrument=pd.DataFrame({"description": "New"}, ["a", "b"]),
    )
    assert pop.descriptions.tolist() == ["lm-eval acc_norm", "New"]


@pytest.mark.parametrize(
    "columns",
    [
        {"key": ["A", "F"], "direction": ["+", "both"], "choices": [4, 4], "missing": [0.1, 0]},
        {"labels": ["0=worst; 1=best"] * 2, "lower": 0, "upper": 1, "scale": "share"},
    ],
)
def test_further_columns_change_nothing_for_scores(facts, columns):
    table = pd.DataFrame(np.random.default_rng(0).random((30, 2)), columns=["a", "b"])
    pop = Population.from_dataframe(table, instrument=facts(cost=[1, 2], **columns))
    assert (pop.levels, pop.is_questionnaire) == ({}, False)


def test_a_code_in_any_language_is_told_by_the_levels_or_by_a_list(facts):
    labels = ["1=nie; 2=oft; 3=immer; 4=weiß nicht"]
    assert facts(labels=labels, missing=["4, -99"]).levels == {"a": [1, 2, 3]}
    with pytest.warns(DataWarning, match="'4=weiß nicht' for no answer"):
        found = facts(labels=labels, levels=["1..3"])
    pop = Population.from_dataframe(pd.DataFrame({"a": [1, 4, 2, 3]}), instrument=found)
    np.testing.assert_array_equal(pop.matrix["a"], [1, np.nan, 2, 3])


@pytest.mark.parametrize(
    ("labels", "cells", "levels"),
    [
        ("0=No; 2=Once; 4=Often", [0, 2, 4], [0, 2, 4]),
        ("0=No; 2=Once; 4=Often", [0, 1, 4], [0, 1, 2, 3, 4]),
        ("1=Not at all; 7=Wholly", [2, 3, 6], [1, 2, 3, 4, 5, 6, 7]),
        ("1=Not at all; 7=Wholly", [2, 3.5, 6], None),
        ("0=Cold; 100=Warm", [20, 35, 60], None),
    ],
)
def test_the_table_tells_anchors_from_answers(labels, cells, levels):
    table, items = pd.DataFrame({"a": cells * 8}), pd.DataFrame({"labels": [labels]}, ["a"])
    assert Population.from_dataframe(table, instrument=items).levels.get("a") == levels
    assert Population.from_dataframe(table).replace(instrument=items).levels.get("a") == levels


def test_a_label_wins_over_the_number_that_a_tool_puts_before_it(tmp_path):
    (tmp_path / "t.csv").write_text("id,a\np,1 - None\nq,2 - Mild\n")
    assert read_table(tmp_path / "t.csv", instrument=ITEMS).values["a"].tolist() == [0, 1]


def test_a_redcap_dictionary_is_read(tmp_path):
    (tmp_path / "i.csv").write_text(
        'Variable / Field Name,Field Label,"Choices, Calculations, OR Slider Labels"\n'
        'q1,Tired?,"0, No | 1, Yes; a bit | 2, x=y"\n'
    )
    found = read_features(tmp_path / "i.csv")
    assert found.descriptions == {"q1": "Tired?"}
    assert found.labels == {"q1": {0: "No", 1: "Yes; a bit", 2: "x=y"}}


@pytest.mark.parametrize("other", ["calm", "Calm.", "\uff23alm"])
def test_a_scale_that_is_spelt_twice_is_named(facts, other):
    with pytest.warns(DataWarning, match="are read as two"):
        facts(scale=["Calm", other])


@pytest.mark.parametrize("codes", ["4-5", "4..5", "4 thru 5", "5 4", "-9; 4, 5"])
def test_codes_may_be_a_range(facts, codes):
    assert facts(labels=["1=a; 2=b; 3=c; 4=d; 5=e"], missing=[codes]).levels == {"a": [1, 2, 3]}


@pytest.mark.parametrize(
    "columns",
    [
        {"scale": ["s"], "missing": [6]},
        {"labels": ["1=a; 2=b"], "missing": ["six"]},
        {"reversed": ["yes"], "cost": [1]},
    ],
)
def test_a_column_that_has_no_effect_is_named(facts, columns):
    with pytest.warns(DataWarning, match="is passed over"):
        facts(**columns)
