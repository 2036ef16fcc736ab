import math

import numpy as np
import pytest

from skillinfer.io import read_features, read_records, read_targets


def test_records_leave_nothing_out(saved):
    records = read_records(saved("id;Rank;class;Total\n7;1;None;0,5\n7;2;NA;-\n8;3;cat;1\n"))
    assert records[["id", "Rank", "class"]].to_dict("list") == {
        "id": ["7", "7", "8"],
        "Rank": [1, 2, 3],
        "class": ["None", "NA", "cat"],
    }
    assert records["Rank"].dtype == np.float64
    np.testing.assert_array_equal(records["Total"], [0.5, np.nan, 1])


def test_records_keep_a_mixed_column_on_request(saved):
    path = saved("truth,guess\n1,1\n2,other\n3,3\n")
    with pytest.raises(ValueError, match=r"row 3, column 'guess'.*text="):
        read_records(path)
    assert list(read_records(path, text="guess")["guess"]) == ["1", "other", "3"]


def test_features(saved):
    text = "Feature,name,lower,upper,Cost ($)\n01,A,0,100,\nb,B,0,,$2.5\nc,C,-inf,inf,0\n"
    facts = read_features(saved(text))
    assert facts.bounds == {"01": (0, 100), "b": (0, math.inf)}
    assert facts.costs == {"b": 2.5, "c": 0}
    assert read_features(saved("feature,cost\na,1\n")).bounds == {}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("feature,lower,upper\na,5,1\n", "row 2: 'a' has lower 5"),
        ("feature,cost\na,-1\n", "negative cost"),
        ("feature,cost\na,1\na,2\n", "'a' more than once"),
        ("feature,cost\na,free\n", "row 2, column 'cost': 'free' is not a number: correct it$"),
    ],
)
def test_faulty_features(saved, text, message):
    with pytest.raises(ValueError, match=message):
        read_features(saved(text))


def test_features_need_their_column(saved):
    with pytest.raises(KeyError, match="'feature'"):
        read_features(saved("benchmark,cost\na,1\n"))


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("target,feature,weight\nt,a,2\nt,b,\n", "t.csv", {"t": {"a": 2, "b": 1}}),
        ("target,feature\nt,a\nu,a\n", "t.csv", {"t": {"a": 1}, "u": {"a": 1}}),
        ("feature\na\nb c\n", "t.csv", {"a": {"a": 1}, "b c": {"b c": 1}}),
        ('\ufeff{"t": {"a": 2, "b": -0.5}}', "t.json", {"t": {"a": 2, "b": -0.5}}),
    ],
)
def test_targets(saved, text, name, expected):
    assert read_targets(saved(text, name)) == expected


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("target,feature\nt,a\nt,a\n", "t.csv", "row 3"),
        ('{"t": {"a": true}}', "t.json", "'a' in target 't'"),
        ('{"t": {"a": 1, "a": 2}}', "t.json", "more than once"),
        ('{"t": ["a"]}', "t.json", "must map"),
        ('{"t": ', "t.json", "not valid JSON"),
    ],
)
def test_faulty_targets(saved, text, name, message):
    with pytest.raises(ValueError, match=message):
        read_targets(saved(text, name))
