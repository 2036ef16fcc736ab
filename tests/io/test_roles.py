"""Labels, features, attributes, and what is left out."""

import numpy as np
import pytest

from skillinfer import DataWarning
from skillinfer.io import read_table

LEADERBOARD = """Rank,Overall Acc,Maker,Model,Open,a,b,empty,Total Cost ($)
1,80%,Acme,x,Yes,90,70,,3
2,60%,Acme,y,No,70,50,,2
3,40%,Bolt,z,No,50,30,,1
,60%,,Average,,70,50,,2
"""
LONG = "model,maker,test,scale,score\nm,A,a,IM,60\nm,A,a,LV,80\nm,A,b,IM,1\nn,B,b,IM,2\n"
TRIPLE = ("model", "test", "score")


def test_leaderboard(saved):
    table = read_table(saved(LEADERBOARD))
    assert list(table.values) == ["a", "b", "empty", "Total Cost ($)"]
    assert list(table.values.index) == list(table.attributes.index) == ["x", "y", "z"]
    assert list(table.attributes) == ["Maker", "Open"]
    assert table.values["empty"].isna().all()
    assert (table.values.dtypes == np.float64).all()
    for name in ("'Rank'", "'Overall Acc'", "'Average'", "'Maker'"):
        assert any(name in sentence for sentence in table.left_out)


def test_asking_by_name(saved):
    path = saved(LEADERBOARD)
    assert list(read_table(path, columns=["b", "Rank"]).values) == ["b", "Rank"]
    kept = read_table(path, keep=["Overall Acc", "Average"]).values
    assert kept.loc["Average", "Overall Acc"] == 60
    assert read_table(path, keep="Open").values["Open"].tolist() == [1, 0, 0]
    fewer = read_table(path, exclude=["a", "y"], text="b")
    assert list(fewer.values) == ["empty", "Total Cost ($)"]
    assert fewer.attributes["b"].to_dict() == {"x": "70", "z": "30"}


@pytest.mark.parametrize("option", ["index_col", "columns", "exclude", "keep", "text"])
def test_misspelt_name(saved, option):
    with pytest.raises(KeyError, match="nearest: 'Maker'"):
        read_table(saved(LEADERBOARD), **{option: "Makr"})


@pytest.mark.parametrize(
    ("text", "labels", "features"),
    [
        ("a,b\n1,2\n2,4\n3,1\n", [0, 1, 2], ["a", "b"]),
        ("a\n5\n", [0], ["a"]),
        ("model,a\nx,5\n", ["x"], ["a"]),
        ("model,a,b\nx,1,2\nnew model,,\n", ["x", "new model"], ["a", "b"]),
        ("person,a\n61617,2\n61618,4\n", ["61617", "61618"], ["a"]),
        ("a,ResponseId\n2,07\n4,08\n", ["07", "08"], ["a"]),
        ("code,a\n007,2\n12,4\n", ["007", "12"], ["a"]),
        ("b,agent\n2,0.5\n4,0.7\n", [0, 1], ["b", "agent"]),
        ("model,a\n3.50,2\n4.1,4\n", ["3.50", "4.1"], ["a"]),
        (",a\n0,2\n1,4\n", ["0", "1"], ["a"]),
        (",net,a\n0,x,2\n1,y,4\n", ["x", "y"], ["a"]),
        ("#,net,a\n1,x,2\n2,y,4\n", ["x", "y"], ["a"]),
        ("Rank,net,a\n1st,x,2\n2nd,y,4\n", ["x", "y"], ["a"]),
        ("Rank,net,a\n1,x,2\n2,y,4\nTotal,,6\n", ["x", "y"], ["a"]),
        ("id,a\n1,2\n2,4\nMean,3\n", ["1", "2"], ["a"]),
        ("a,sex\n1,f\n2,m\n3,f\n", [0, 1, 2], ["a"]),
        ("net,1,2,3\nx,4,5,6\n", ["x"], ["1", "2", "3"]),
        ("net,q1,q2\nx,True,False\ny,False,\n", ["x", "y"], ["q1", "q2"]),
        ("net,reciprocal rank,Average precision\nx,0.5,1\n", ["x"], None),
        ("case,a\n" + "".join(f"{i},3\n" for i in range(10)), list("0123456789"), ["a"]),
    ],
)
def test_label_column(saved, text, labels, features):
    values = read_table(saved(text)).values
    assert list(values.index) == labels
    assert list(values) == (features or text.split("\n")[0].split(",")[1:])


def test_index_col(saved):
    path = saved("model,size,a\nx,07,1\nx,13,2\n")
    assert list(read_table(path, index_col=1).values.index) == ["07", "13"]
    assert list(read_table(path, index_col=["model", "size"]).values.index) == ["x / 07", "x / 13"]
    assert list(read_table(path, index_col=False).attributes["model"]) == ["x", "x"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model,note,a\nx,p,1\ny,q,2\nx,r,3\n", r"repeats 'x' \(first in rows 2, 4\)"),
        ("net,a\nx,1\nx,2\n", "repeats 'x'"),
        ("model,a\nx,1\n,2\n", "row 3, column 'model' has no label"),
    ],
)
def test_faulty_labels(saved, text, message):
    with pytest.raises(ValueError, match=message):
        read_table(saved(text))


def test_average_under_another_name_is_found_by_its_values(saved):
    scores = np.random.default_rng(0).uniform(0, 100, (8, 3)).round(1)
    rows = "".join(f"{a},{b},{c},{(a + b + c) / 3:.1f}\n" for a, b, c in scores)
    path = saved("a,b,c score,LLM average\n" + rows)
    table = read_table(path)
    assert list(table.values) == ["a", "b", "c score"]
    assert "'LLM average'" in table.left_out[0]
    assert "LLM average" in read_table(path, keep="LLM average").values


def test_long_table_names_a_repeated_pair_and_what_tells_its_rows_apart(saved):
    with pytest.raises(ValueError, match=r"\('m', 'a'\).*rows 2, 3.*where=.*'scale'"):
        read_table(saved(LONG), long=TRIPLE)


@pytest.mark.parametrize(
    ("options", "first"), [({"where": {"scale": "IM"}}, 60), ({"duplicates": "mean"}, 70)]
)
def test_long_table(saved, options, first):
    table = read_table(saved(LONG), long=TRIPLE, **options)
    np.testing.assert_array_equal(table.values, [[first, 1], [np.nan, 2]])
    assert list(table.values) == ["a", "b"]
    assert table.attributes["maker"].to_dict() == {"m": "A", "n": "B"}


def test_where_names_an_unknown_value(saved):
    with pytest.raises(KeyError, match="'IM'"):
        read_table(saved(LONG), long=TRIPLE, where={"scale": "im"})


def test_a_counting_column_taken_for_labels_is_reported(saved):
    text = "dose,response,weight\n" + "".join(f"{n},{n * 0.7},{9.5 - n}\n" for n in range(1, 12))
    assert "Took 'dose'" in read_table(saved(text)).left_out[0]
    assert list(read_table(saved(text), keep="dose").values) == ["dose", "response", "weight"]


def test_a_sparse_column_of_scores_with_several_words_is_refused(saved):
    with pytest.raises(ValueError, match=r"column 'b'.*'pending'"):
        read_table(saved("m,a,b\nx,1,pending\ny,2,pending\nz,3,5.5\nw,7,failed\n"))


def test_rows_of_spreads_go_only_beside_a_row_of_means(saved):
    text = "name,a,b\nx,1.5,4\ny,2,5\nMax,3,9\n"
    assert list(read_table(saved(text)).values.index) == ["x", "y", "Max"]
    footer = text.replace("Max", "z") + "Mean,2.2,6\nStd,1,2\nMin,1.5,4\nMax,3,9\n"
    assert list(read_table(saved(footer)).values.index) == ["x", "y", "z"]


def test_bare_fractions_among_percentages_are_reported(saved):
    with pytest.warns(DataWarning, match="0.68 without the percent sign"):
        read_table(saved("m,a,b\nx,7.1%,1\ny,0.68,5\nz,7%,2\nw,0.74,9\n"))
