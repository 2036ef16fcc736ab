"""A file as people save it gives the clean table, or a message that says what is ambiguous."""

import datetime
import gzip
import re

import numpy as np
import pandas as pd
import pytest

from skillinfer.io import delimited, read_table

CLEAN = "model,a,b\nMüller,71.5,1200.25\nNA,,3\n007,-0.5,4\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
EXPECTED = pd.DataFrame(
    {"a": [71.5, np.nan, -0.5], "b": [1200.25, 3, 4]},
    index=pd.Index(["Müller", "NA", "007"], name="model"),
)
FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": SEMICOLONS,
    "quoted decimal commas": 'model,a,b\nMüller,"71,5","1200,25"\nNA,,3\n007,"-0,5",4\n',
    "thousands": CLEAN.replace("1200.25", '"1,200.25"'),
    "thousands with points": SEMICOLONS.replace("1200,25", "1.200,25"),
    "thousands with spaces": SEMICOLONS.replace("1200,25", "1\u202f200,25"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac newlines": CLEAN.replace("\n", "\r"),
    "decomposed accents": CLEAN.replace("ü", "u\u0308"),
    "no last newline": CLEAN.strip(),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Results\n\n" + CLEAN,
    "padded title": "Results,,\n,,\n" + CLEAN,
    "title of two lines": '"Results\nof May",,\n' + CLEAN,
    "title with a comma": "Results, May\n" + SEMICOLONS,
    "key and value above": "Exported,2025-05-01\n" + CLEAN,
    "comment": "# made by a script, with a, b, c\n" + CLEAN,
    "separator hint": "sep=;\n" + SEMICOLONS,
    "group names above": ",Maths,\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,\n"),
    "margins": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "trailing separators in rows": "model,a,b\n" + CLEAN[10:].replace("\n", ",\n"),
    "spaces": CLEAN.replace(",", " , ").replace("\n", "\xa0\n"),
    "footnote": CLEAN + "\nScores as of May\n",
    "source line": CLEAN + "Source: a survey,,\n",
    "repeated header": CLEAN.replace("NA,", "model,a,b\nNA,"),
    "total row": CLEAN + "Total,71,1207.25\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_form_gives_the_clean_table(saved, form):
    pd.testing.assert_frame_equal(read_table(saved(FORMS[form])).values, EXPECTED, check_exact=True)


@pytest.mark.parametrize(
    ("form", "said"),
    [("title", "Results"), ("footnote", "row 6"), ("repeated header", "3"), ("windows", "cp1252")],
)
def test_what_is_skipped_or_guessed_is_said(saved, form, said):
    (note,) = read_table(saved(FORMS[form])).left_out
    assert said in note


@pytest.mark.parametrize(
    "cell",
    [
        "71.5%",
        "71.5 %",
        "71.5*",
        "**71.5**",
        "**71.5%**",
        "71.5 ± 0.3",
        "71.5+/-0.3",
        "$71.5",
        "+71.5",
        "7.15e1",
        "71.5†",
        "'71.5",
        "７１．５",
    ],
)
def test_decorated_number(saved, cell):
    assert read_table(saved(f"model,a\nx,{cell}\ny,2\n")).values["a"].tolist() == [71.5, 2]


@pytest.mark.parametrize("cell", ["-", "—", "N/A", "n/a", "#N/A", "", " ", "NaN", "null"])
@pytest.mark.parametrize("other", ["2", "2%"])
def test_missing_cell(saved, cell, other):
    values = read_table(saved(f"model,a\nx,{cell}\ny,{other}\n")).values
    np.testing.assert_array_equal(values["a"], [np.nan, 2])


@pytest.mark.parametrize(
    "cell", ["<0.1", "pending", "#DIV/0!", "~70", "(5)", "1.2.3", "1_000", "10²", "inf", "1e999"]
)
def test_bad_cell_is_named_by_row_and_column(saved, cell):
    with pytest.raises(ValueError, match=r"row 5, column 'b'.*na_values="):
        read_table(saved(f"Title\nmodel,a,b\nx,1,2\n\ny,3,{cell}\nz,5,6\n"))


@pytest.mark.parametrize("cells", [["tbd", "tbd", "tbd", "4"], ["<1", "<2", "<3", "<4"]])
def test_column_of_scores_never_turns_into_text(saved, cells):
    rows = "".join(f"m{i},1,{cell}\n" for i, cell in enumerate(cells))
    with pytest.raises(ValueError, match="row 2, column 'b'"):
        read_table(saved("model,a,b\n" + rows))


def test_word_far_down_a_long_column(saved):
    rows = "".join(f"m{i},0.5,{i}\n" for i in range(1_000))
    with pytest.raises(ValueError, match="row 1002, column 'a'"):
        read_table(saved(f"model,a,b\n{rows}z,oops,1\n"))


def test_na_values_match_words_and_codes(saved):
    path = saved("model,a,b\nx,Pending,-99.0\ny,1,2\n")
    values = read_table(path, na_values=["pending", -99]).values
    np.testing.assert_array_equal(values, [[np.nan, np.nan], [1, 2]])


@pytest.mark.parametrize(
    ("text", "point", "comma"),
    [('model,a\nx,"1,234"\ny,5\n', 1234, 1.234), ("model;a\nx;1.234\ny;5\n", 1.234, 1234)],
)
def test_ambiguous_mark_asks_for_decimal(saved, text, point, comma):
    with pytest.raises(ValueError, match=r"row 2, column 'a'.*decimal="):
        read_table(saved(text))
    assert read_table(saved(text), decimal=".").values.iloc[0, 0] == point
    assert read_table(saved(text), decimal=",").values.iloc[0, 0] == comma


def test_mixed_decimal_marks_are_refused(saved):
    with pytest.raises(ValueError, match=r"row 4, column 'a'.*decimal mark"):
        read_table(saved("model;a\nx;1.5\ny;2.5\nz;3,5\n"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("model,a\n", "no rows"),
        ("model,a,b\nx,1,2\ny,3\n", "row 3 has 2 cells"),
        ("model,a,b\nx,1,2\ny,3,5,4\n", "row 3 has 4 cells"),
        ("model,a\nx,71,5\ny,72,5\n", "row 2 has 3 cells"),
        ('model,a\nx,1\n"y,2\n', "quote"),
        ("x,71.5,60\ny,70,61\n", "header_row=0"),
        ("model,a,,c\nx,1,2,3\n", "column 3 holds numbers but has no name"),
        ("model a b\nx 1 2\n", "sep="),
        ("<!DOCTYPE html>\n<table>", "HTML"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "encoding="),
        (b"\xd0\xcf\x11\xe0", "save it as xlsx"),
        (b"PK\x03\x04 and no more", "damaged"),
        (gzip.compress(CLEAN.encode())[:-9], "cut short"),
    ],
)
def test_faulty_file_is_refused_with_the_reason(saved, content, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        read_table(saved(content))


def test_missing_file(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"nowhere\.csv"):
        read_table(tmp_path / "nowhere.csv")


def test_options_settle_the_form(saved):
    path = saved("Модель a\nодин 1\n".encode("cp1251"))
    assert read_table(path, encoding="cp1251", sep=" ").values.to_dict() == {"a": {"один": 1}}
    with pytest.raises(ValueError, match="not utf-8"):
        read_table(path, encoding="utf-8")
    headless = read_table(saved("x,71.5\ny,70\n"), header_row=0).values
    assert headless.to_dict() == {"column 2": {"x": 71.5, "y": 70}}
    numbered = read_table(saved("net,0.1,0.5\nx,1,2\n"), header_row=1).values
    assert list(numbered) == ["0.1", "0.5"]


def test_quoted_line_breaks_count_as_one_row(saved):
    text = 'model,note,a\nx,"one, two\nthree, four\n",1\ny,5" disk,2\n'
    assert read_table(saved(text)).values["a"].to_dict() == {"x": 1, "y": 2}
    with pytest.raises(ValueError, match="row 4 has 2 cells"):
        read_table(saved(text + "z,3\n"))


@pytest.mark.parametrize("piece", [1, 2, 3, 7])
def test_a_file_is_scanned_whole_in_pieces_of_any_size(saved, monkeypatch, piece):
    monkeypatch.setattr(delimited, "_PIECE", piece)
    for rows in (' "😀, b",1,x\nc,2,y', 'c,2,y\n "😀, b",1,x', '"😀, b",1,x\nc,2, "y,z"'):
        table = read_table(saved("model,a,note\n" + rows))
        assert table.values["a"].to_dict() == {"😀, b": 1, "c": 2}


@pytest.mark.parametrize("cells", [("None ", "na"), ("Yes", "no"), ("yes", "null")])
def test_letters_alone_make_no_column_of_text(saved, cells):
    text = "model,a\nx,{}\ny,{}\n".format(*cells)
    assert list(read_table(saved(text)).values.columns) == ["a"]


def test_row_names_as_r_writes_them(saved):
    values = read_table(saved('"a"\t"b"\n"x"\t1\tNA\n"y"\t3\t4\n')).values
    assert values.fillna(0).to_dict("index") == {"x": {"a": 1, "b": 0}, "y": {"a": 3, "b": 4}}


def test_workbook_cells_are_read_as_shown(workbook):
    rows = [
        [None, "Results"],
        [],
        [None, "model", "a", "b", "day"],
        [None, "Müller", (0.715, "0.0%"), "1200.25", (datetime.date(2025, 5, 1), "d/m/yy")],
        [None, "NA", "#N/A", (3, '0"%"')],
        [None, (7, "000"), -0.5, 4],
    ]
    table = read_table(workbook(Scores=rows))
    pd.testing.assert_frame_equal(table.values, EXPECTED, check_exact=True)
    assert table.attributes["day"].iloc[0] == "2025-05-01"


def test_sheets(workbook):
    path = workbook(
        Cover=[["Made in May"]], One=[["model", "a"], ["x", 1]], Two=[["model", "a"], ["x", 2]]
    )
    first = read_table(path)
    assert first.values.iloc[0, 0] == 1
    assert "'Two'" in first.left_out[0]
    assert [read_table(path, sheet=s).values.iloc[0, 0] for s in ("Two", 2)] == [2, 2]
    with pytest.raises(KeyError, match="nearest: 'Two'"):
        read_table(path, sheet="Twoo")


def test_formula_without_a_result_is_no_missing_cell(workbook):
    with pytest.raises(ValueError, match="B3 is a formula"):
        read_table(workbook(S=[["model", "a"], ["x", 1], ["y", "=B2*2"]]))


def test_parquet_types_and_stored_index(tmp_path):
    pytest.importorskip("pyarrow")
    frame = pd.DataFrame(
        {"a": pd.array([1, None], "Int64"), "b": np.float32([0.5, 2]), "name": ["p", "q"]},
        index=pd.RangeIndex(5, 7, name="case"),
    )
    frame.to_parquet(tmp_path / "t.parquet")
    table = read_table(tmp_path / "t.parquet")
    np.testing.assert_array_equal(table.values, [[1, 0.5], [np.nan, 2]])
    assert table.attributes["name"].to_dict() == {"5": "p", "6": "q"}


def test_parquet_of_a_filtered_frame_is_labelled_by_its_names(tmp_path):
    pytest.importorskip("pyarrow")
    EXPECTED.reset_index().set_axis([0, 3, 4]).to_parquet(tmp_path / "t.parquet")
    pd.testing.assert_frame_equal(read_table(tmp_path / "t.parquet").values, EXPECTED)
