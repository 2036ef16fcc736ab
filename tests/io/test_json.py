"""Plain JSON and JSON Lines as a table."""

import json

import numpy as np
import pandas as pd
import pytest

from skillinfer._support import json_text
from skillinfer.io import read_features, read_records, read_table

SHAPES = {
    "records": lambda f: f.reset_index().to_json(orient="records"),
    "lines": lambda f: f.reset_index().to_json(orient="records", lines=True),
    "split": lambda f: f.to_json(orient="split"),
    "split, numbered": lambda f: f.reset_index().to_json(orient="split"),
    "table": lambda f: f.to_json(orient="table"),
    "table, numbered": lambda f: f.reset_index().to_json(orient="table"),
    "index": lambda f: f.to_json(orient="index"),
    "columns": lambda f: f.to_json(),
    "columns, numbered": lambda f: f.reset_index().to_json(),
    "lists": lambda f: json.dumps(f.reset_index().to_dict("list")),
    "rows": lambda f: json.dumps([["model", *f.columns], *f.reset_index().to_numpy().tolist()]),
    "headers": lambda f: json.dumps(
        {"headers": ["model", *f], "data": f.reset_index().to_numpy().tolist(), "metadata": None}
    ),
    "range": lambda f: json.dumps(
        {"range": "A1:E6", "values": [["model", *f], *f.reset_index().to_numpy().tolist()]}
    ),
    "wrapped": lambda f: json.dumps(
        {"n": len(f), "meta": {"v": 1}, "rows": f.reset_index().to_dict("records")}, indent=1
    ),
    "fenced": lambda f: f"```json\n{f.to_json(orient='split')}\n```\n",
    "commented": lambda f: f"// May\n// draft\n{f.to_json(orient='split')}",
    "jq": lambda f: "\n".join(json.dumps(r, indent=2) for r in f.reset_index().to_dict("records")),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("seed", range(5))
def test_each_shape_gives_the_table_back(saved, shape, seed):
    rng = np.random.default_rng(seed)
    labels = rng.choice(["a", "NA", "007", 'q"]', "é😀", "x/y", "b\\", "{"], 5, replace=False)
    features = rng.choice(["maths", "a.b", "ü", "x y", "data", "[k]"], 3, replace=False).tolist()
    values = rng.normal(size=(5, 3)).round(4)
    values[rng.integers(1, 5), rng.integers(3)] = np.nan
    truth = pd.DataFrame(values, pd.Index(labels.tolist(), name="model"), features)
    text = SHAPES[shape](truth.assign(maker=["u", "v", "u", "v", "u"]))
    encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16"])
    table = read_table(saved(text.replace("\n", "\r\n").encode(encoding), "t.txt"))
    pd.testing.assert_frame_equal(table.values, truth, check_names=False)
    assert table.attributes["maker"].tolist() == ["u", "v", "u", "v", "u"]


def test_keys_that_may_be_entities_or_features_get_a_note(saved):
    table = read_table(saved('{"m": {"a": 1, "b": 2}, "n": {"a": 3}}'))
    assert table.values.fillna(0).to_dict("index") == {"m": {"a": 1, "b": 2}, "n": {"a": 3, "b": 0}}
    assert "Took the outer keys ('m', 'n') for the entities" in table.left_out[0]


@pytest.mark.parametrize(
    "form",
    ["{}", '{{"version": 1, "scores": {}}}', '{{"scores": {}}}', '{{"run": {{"v": 1}}, "s": {}}}'],
)
def test_the_advice_turns_what_pandas_writes_by_default(saved, form):
    frame = pd.DataFrame({"a": [1.5, 2.5, 3.0], "b": [3.0, 4.0, np.nan]}, list("mno"))
    path = saved(form.format(frame.to_json()))
    assert "sheet='columns'" in read_table(path).left_out[-1]
    pd.testing.assert_frame_equal(read_table(path, sheet="columns").values, frame)


@pytest.mark.parametrize("orient", ["index", "columns"])
def test_years_as_keys_may_be_features(saved, orient):
    frame = pd.DataFrame([[1.5, 2], [3, 4], [5, 6]], list("mno"), ["2020", "2021"], dtype=float)
    path = saved(frame.to_json(orient=orient))
    assert f"sheet={orient!r}" in read_table(path).left_out[0]
    pd.testing.assert_frame_equal(read_table(path, sheet=orient).values, frame)


@pytest.mark.parametrize("orient", ["index", "columns"])
@pytest.mark.parametrize("labels", [["0", "1"], ["7", "2012"]])
def test_row_numbers_and_ids_need_no_note(saved, orient, labels):
    values = np.random.default_rng(0).random((len(labels), 3)).round(3)
    frame = pd.DataFrame(values, labels, list("abc"))
    table = read_table(saved(frame.to_json(orient=orient)))
    pd.testing.assert_frame_equal(table.values, frame)
    assert not table.left_out


@pytest.mark.parametrize("orient", ["index", "columns"])
@pytest.mark.parametrize("kind", [float, str])
def test_a_column_of_text_with_a_gap_shows_the_entities(saved, orient, kind):
    frame = pd.DataFrame({"a": [1.5, 2.5, 3.0], "b": [3.0, 4.0, 5.5]}, list("mno"))
    written = frame.astype(kind).assign(maker=["u", None, "v"])
    table = read_table(saved(written.to_json(orient=orient)))
    pd.testing.assert_frame_equal(table.values, frame)
    assert "Took" not in " ".join(table.left_out)


def test_an_entity_without_scores_is_no_column_of_text(saved):
    text = '{"m": {"a": "N/A", "b": "N/A"}, "n": {"a": 3, "b": 4}}'
    assert read_table(saved(text)).values.loc["n"].to_dict() == {"a": 3, "b": 4}


@pytest.mark.parametrize("orient", ["index", "columns", "split"])
def test_integer_ids_are_the_labels_beside_an_attribute(saved, orient):
    frame = pd.DataFrame({"sex": list("ffm"), "a": [1.5, 2.5, 3.0]}, [101, 205, 307])
    table = read_table(saved(frame.to_json(orient=orient)))
    assert table.values["a"].to_dict() == {"101": 1.5, "205": 2.5, "307": 3}
    filtered = read_table(saved(frame.assign(model=list("mno")).to_json(orient=orient)))
    assert filtered.values.to_dict() == {"a": {"m": 1.5, "n": 2.5, "o": 3}}


@pytest.mark.parametrize("form", ["{}\n{}\n", "[{}, {}]"])
def test_an_object_for_each_label(saved, form):
    text = form.format('{"m": {"a": 1, "b": 2}}', '{"n": {"a": 3, "b": 4}}')
    assert read_table(saved(text)).values.to_dict() == {
        "a": {"m": 1, "n": 3},
        "b": {"m": 2, "n": 4},
    }


def test_names_and_rows_under_their_own_keys(saved):
    split = pd.DataFrame([[1, 2], [3, 4]], list("mn")).to_json(orient="split")
    assert read_table(saved(split)).values.loc["n"].to_dict() == {"0": 3, "1": 4}
    table = read_table(saved('{"names": ["m", "n"], "tasks": ["a", "b"], "x": [[1, 2], [3, 4]]}'))
    assert table.left_out == ("Named the columns by 'names', and left out 'tasks'.",)


def test_records_that_list_their_results_are_a_long_table(saved):
    records = [
        {"model": "m", "results": [{"task": "x", "score": 1}, {"task": "y", "score": 2}]},
        {"model": "n", "results": [{"task": "x", "score": 3}, {"task": "y", "score": 4}]},
    ]
    wanted, long = {"x": {"m": 1, "n": 3}, "y": {"m": 2, "n": 4}}, ("model", "task", "score")
    assert read_table(saved(json.dumps(records)), long=long).values.to_dict() == wanted
    path = saved(json.dumps([each | {"size": 7.5} for each in records]))
    assert "sheet='results'" in " ".join(read_table(path).left_out)
    assert read_table(path, sheet="results", long=long).values.to_dict() == wanted


def test_nested_objects_lists_and_spelt_numbers(saved):
    records = [
        {"model": "m", "scores": {"a": "71.5%", "b": 2}, "tags": ["x"]},
        {"scores": {"b": None, "a": 3}, "model": "n", "c": 4},
        {"model": "o\ud83d", "scores": None},
    ]
    table = read_table(saved(json.dumps(records)))
    assert table.values.fillna(0).to_dict("list") == {
        "scores.a": [71.5, 3, 0],
        "scores.b": [2, 0, 0],
        "c": [0, 4, 0],
    }
    assert list(table.values.index) == ["m", "n", "o?"]
    assert "'tags', for holding lists" in table.left_out[0]


def test_one_record_is_one_row(saved):
    table = read_table(saved('{"model": "m", "scores": {"a": 1}, "b": 2}\n'))
    assert table.values.to_dict("index") == {"m": {"scores.a": 1, "b": 2}}


def test_long_ids_keep_every_digit(saved):
    ids = [2**63 + 1, 2**63 + 2]
    table = read_table(saved(json.dumps([{"id": each, "a": 0.5} for each in ids])))
    assert list(table.values.index) == list(map(str, ids))


def test_long_records_and_side_files(saved):
    path = saved('{"m": "x", "task": "a", "v": 1}\n{"m": "x", "task": "b", "v": 2}\n')
    assert read_table(path, long=("m", "task", "v")).values.loc["x"].to_dict() == {"a": 1, "b": 2}
    assert read_records(path)["v"].tolist() == [1, 2]
    assert read_features(saved('[{"feature": "a", "cost": 3}]')).costs == {"a": 3}


def test_a_choice_among_tables(saved):
    path = saved('{"models": [{"id": "m", "a": 1}], "tasks": [{"id": "t", "b": 2}]}')
    with pytest.raises(ValueError, match="sheet='models'"):
        read_table(path)
    assert list(read_table(path, sheet="models").values) == ["a"]
    assert list(read_table(path, sheet=1).values) == ["b"]
    with pytest.raises(KeyError, match="nearest: 'tasks'"):
        read_table(path, sheet="task")


def test_another_programs_results_are_not_the_harnesss(saved):
    path = saved('{"config": {"seed": 1}, "results": {"m": {"acc": 1}, "n": {"acc": 2}}}')
    assert read_table(path).values.to_dict() == {"acc": {"m": 1, "n": 2}}


@pytest.mark.parametrize("header", ["[id]", "[1] model", '["id"]'])
def test_a_csv_header_may_start_with_a_bracket(saved, header):
    assert read_table(saved(f"{header},a\nm,1\nn,2\n")).values["a"].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": 1}\n{"a": 2,}\n', "not valid JSON.* line 2"),
        ('[{"a": 1}, {"a"', "not valid JSON"),
        ('[{"a": 1, "a": 2}]', "'a' more than once"),
        ('[{"a": {"b": 1}, "a.b": 2}]', "'a.b' twice"),
        ('[{"a": 1}, 3]', "record 2 .* not an object"),
        ('[{"a": 1}, {"a": 2}, {"a": [3]}]', "row 3.* not a number"),
        ('[{"a": 1}, {"a": 2}, {"a": 1e999}]', "row 3.* inf"),
        ("[[1, 2], [3, 4]]", "must name the columns"),
        ('[["a", "b"], [1]]', "row 1 .* 2 cells"),
        ('{"a": [1], "b": [1, 2]}', "no columns of one table"),
        ("[]", "no records"),
        ("{}", "no records"),
        pytest.param("[" * 1_000_000, "limit of 100 levels", id="deep lists"),
        pytest.param('{"a":' * 101 + "1" + "}" * 101, "limit of 100 levels", id="deep objects"),
        pytest.param(json.dumps([{"k" * 10_001: 1}]), "limit of 10,000 char", id="long key"),
        pytest.param(
            json.dumps([{f"k{i}": 1} for i in range(20_000)]), "the limit is", id="sparse records"
        ),
    ],
)
def test_faults_and_limits_are_named(saved, text, message):
    with pytest.raises(ValueError, match=message):
        read_table(saved(text, "t.json"))


def test_a_page_that_starts_with_a_block_of_json_is_markdown(saved):
    page = '```json\n{"seed": 1}\n```\n\n| model | a |\n|---|---|\n| m | 1 |\n| n | 2 |\n'
    assert read_table(saved(page, "page.md")).values["a"].tolist() == [1, 2]


def test_json_above_the_limit_is_refused_unparsed(saved, monkeypatch):
    monkeypatch.setitem(json_text.load_json_values.__kwdefaults__, "max_bytes", 100)
    with pytest.raises(ValueError, match="above the limit of 100 bytes"):
        read_table(saved('[{"a": ' + "?" * 100))
