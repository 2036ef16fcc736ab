"""Surveys and gradebooks, as their tools export them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from skillinfer import OptionError
from skillinfer.io import read_table

INPUTS = Path(__file__).parent / "inputs"
ANSWERS = pd.read_csv(INPUTS / "surveymonkey.csv", header=None, skiprows=2).to_numpy()[:, 1:]
MARKS = pd.read_csv(INPUTS / "points_row.csv", skiprows=[1]).iloc[:, 4:].to_numpy()
AGREEMENT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
SCALE = {word: number for number, word in enumerate(AGREEMENT, start=1)}


def lines(form, rows=ANSWERS, spell=str):
    """A line for each row: {0} is its number, and {1}, {2}, ... are its cells."""
    return "".join(form.format(i, *map(spell, row)) + "\n" for i, row in enumerate(rows))


@pytest.mark.parametrize(
    "name", ["qualtrics", "surveymonkey", "forms_repeat", "likert_numbered", "likert_ends"]
)
def test_a_survey_gives_its_answers(name):
    np.testing.assert_array_equal(read_table(INPUTS / f"{name}.csv").values, ANSWERS)


@pytest.mark.parametrize("name", ["canvas", "points_row"])
def test_a_gradebook_gives_its_marks(name):
    table = read_table(INPUTS / f"{name}.csv")
    np.testing.assert_array_equal(table.values, MARKS)
    assert table.values.index[0] == "Surname0, Given"
    assert "'Points Possible'" in " ".join(table.left_out)


def test_wording_is_kept_and_the_tools_records_are_attributes():
    table = read_table(INPUTS / "qualtrics.csv")
    assert table.descriptions["Q1_2"] == "Today I feel - rested"
    assert list(table.descriptions.index) == list(table.values)
    assert list(table.attributes) == ["StartDate", "Progress", "Duration (in seconds)"]
    assert "Progress" in read_table(INPUTS / "qualtrics.csv", keep="Progress").values
    assert read_table(INPUTS / "surveymonkey.csv").descriptions.iloc[1] == "Rate the venue - Day 2"
    assert read_table(INPUTS / "likert_ends.csv").descriptions is None


def test_repeated_names_are_numbered():
    names = ["Comfort", "Grip", "Comfort (2)", "Grip (2)"]
    assert list(read_table(INPUTS / "forms_repeat.csv").values) == names


FOUR = "{1},{2},{3},{4}"
EXPORTS = {
    "every record of Qualtrics": (
        "StartDate,EndDate,Status,IPAddress,Progress,Duration (in seconds),Finished,ResponseId,"
        "RecipientLastName,RecipientEmail,ExternalReference,LocationLatitude,LocationLongitude,"
        "Q1,Q2,Q3,Q4,Q5_Page Submit\n"
        "Start Date,End Date,Response Type,IP Address,Progress,Duration (in seconds),Finished,"
        "Response ID,Recipient Last Name,Recipient Email,External Data Reference,"
        "Location Latitude,Location Longitude,Calm?,Rested?,Focused?,Glad?,Timing - Page Submit\n"
        + ",".join(f'"{{""ImportId"":""{i}""}}"' for i in range(18))
        + "\n"
        + lines(
            "2025-03-01 10:00,2025-03-01 10:09,0,10.0.0.{0},100,1{0}0,1,R_{0},,,,4{0}.5,-7.{0},"
            + FOUR
            + ",1{0}.25"
        )
    ),
    "wording alone": "id,a,b,c,d\nid,I am calm,I am rested,I am alert,I am glad\n"
    + lines("{0}," + FOUR),
    "wording and no labels": "a,b,c,d\nI am calm,I am rested,I am alert,I am glad\n" + lines(FOUR),
    "wording with a number": "who,a,b,c,d\n,Calm,Rested,Alert,Glad (1-5)\n" + lines("p{0}," + FOUR),
    "units": "who,a,b,c,d\n,pts,pts,pts,pts\n" + lines("p{0}," + FOUR),
    "a title and wording": "Wave 2\n\nid,a,b,c,d\n,Calm,Rested,Alert,Glad\n" + lines("{0}," + FOUR),
    "every record of SurveyMonkey": (
        "Respondent ID,Collector ID,Start Date,Email Address,First Name,Custom Data 1,Venue,,Food,"
        "Would you return?\n,,,,,,Day 1,Day 2,Response,Response\n"
        + lines("11400{0},4077,03/01/2025 10:00:00 AM,,,," + FOUR)
    ),
    "groups above": ",Venue,,Food,\nid,one,two,one,two\n" + lines("{0}," + FOUR),
    "groups spelt out": "id,Venue,Venue,Food,Food\n,one,two,one,two\n" + lines("{0}," + FOUR),
    "waves below": "id,Venue,,Food,\n,2023,2024,2023,2024\n" + lines("{0}," + FOUR),
    "two levels from pandas": ",x,x,y,y\n,a,b,a,b\nmodel,,,,\n" + lines("m{0}," + FOUR),
    "LimeSurvey": "id,submitdate,lastpage,startlanguage,seed,a,b,c,d\n"
    + lines("{0},2025-03-01 10:00:00,2,en,1{0}77," + FOUR),
    "one second twice": "Timestamp,a,b,c,d\n" + lines("3/1/2025 10:{0:.1g}," + FOUR),
    "maxima": "name,a,b,c,d\nMax points,5,5,5,5\n" + lines("p{0}," + FOUR),
    "maxima as Max": "name,a,b,c,d\nMax,5,5,5,5\n" + lines("p{0}," + FOUR),
    "maxima above": "Out of,5,5,5,5\nname,a,b,c,d\n" + lines("p{0}," + FOUR),
    "maxima below": "name,a,b,c,d\n" + lines("p{0}," + FOUR) + "Full marks,5,5,5,5\n",
    "maxima beside ids": "id,name,a,b,c,d\n,Points possible,5,5,5,5\n" + lines("{0},p{0}," + FOUR),
    "maxima, weights and dates": "name,a,b,c,d\nDue date,3/1,3/8,3/15,3/22\n"
    "Weight,10%,20%,30%,40%\nPoints Possible,5,5,5,5\n" + lines("p{0}," + FOUR),
    "maxima in columns": "Name,SID,a,a - Max Points,b,b - Max Points,c,d\n"
    + lines("p{0},30{0}7,{1},5.0,{2},5.0,{3},{4}"),
    "blank ids and notes": "Student,Integration ID,Notes,a,b,c,d\nPoints Possible,,,5,5,5,5\n"
    + lines("p{0},,," + FOUR),
    "Moodle": "Surname,Started on,Time taken,a,b,c,d,Course total (Real)\n"
    + lines("p{0},1 March 2025,{0} mins 3 secs," + FOUR + ",7{0}")
    + "Overall average,,,3,3,3,3,75\n",
}


@pytest.mark.parametrize("export", EXPORTS)
def test_an_export_gives_the_answers(saved, export):
    np.testing.assert_array_equal(read_table(saved(EXPORTS[export])).values, ANSWERS)


@pytest.mark.parametrize("export", ["every record of Qualtrics", "groups above", "maxima"])
def test_an_export_as_a_workbook(saved, workbook, export):
    cells = pd.read_csv(saved(EXPORTS[export]), header=None, dtype=str, keep_default_na=False)
    rows = [[int(c) if c.isdigit() else c or None for c in row] for row in cells.to_numpy()]
    np.testing.assert_array_equal(read_table(workbook(Sheet=rows)).values, ANSWERS)


@pytest.mark.parametrize(
    "form",
    [
        *["{n} - {word}", "{n}-{word}", "{n} = {word}", "{n}. {word}", "{n}: {word}", "{n} {word}"],
        *["{n} ({word})", "({n}) {word}", "{word} ({n})", "{word} - {n}", '"{word}\n{n}"'],
        *["{n} / 5", "{n}/5", "{n}.00 / 5.00", "{n} out of 5"],
    ],
)
def test_spellings_of_an_answer(saved, form):
    body = lines("p{0},2{0}," + FOUR, spell=lambda n: form.format(n=n, word=AGREEMENT[n - 1]))
    np.testing.assert_array_equal(
        read_table(saved("id,age,a,b,c,d\n" + body)).values[[*"abcd"]], ANSWERS
    )


def test_marks_out_of_a_maximum():
    values = read_table(INPUTS / "out_of.csv").values
    assert list(values) == ["q1 [Score]", "q2 [Score]"]
    assert values.iloc[0].tolist() == [2, 3]


def test_a_numbered_refusal_is_missing(saved):
    table = read_table(saved("id,a\nx,1 - Never\ny,9 - Don't know\nz,3 - Often\nw,1 - Never\n"))
    np.testing.assert_array_equal(table.values["a"], [1, np.nan, 3, 1])
    assert "as missing" in table.left_out[-1]


@pytest.mark.parametrize(
    "cells",
    [
        ("1 - Male", "2 - Female", "1 - Male"),
        ("0-shot", "5-shot", "5-shot"),
        ("3/10", "4/11", "5/12"),
        ("Section 1", "Section 2", "Section 1"),
        ('"1,2,4"', "3", '"2,3"'),
        ('"1;2"', "3", '"2;3"'),
    ],
)
def test_what_only_looks_like_an_answer_stays_an_attribute(saved, cells):
    table = read_table(saved("id,a,b\nx,1,{}\ny,2,{}\nz,4,{}\n".format(*cells)))
    assert (list(table.values), list(table.attributes)) == (["a"], ["b"])


@pytest.mark.parametrize("cell", ["1/2", "2-Jan", "4-bit", "12 (40%)", "3+1"])
def test_a_doubtful_cell_among_numbers_is_refused(saved, cell):
    with pytest.raises(OptionError, match="row 3, column 'a'"):
        read_table(saved(f"id,a\nx,1\ny,{cell}\nz,2\n"))


def test_several_choices_are_not_taken_for_a_decimal_without_a_word(saved):
    (note,) = read_table(INPUTS / "multiselect.csv").left_out
    assert "decimal comma" in note
    assert "text=['sports']" in note
    assert list(read_table(saved('id,a,b\nx,1.5,"1,2"\ny,2,3\nz,4,"2,3"\n')).attributes) == ["b"]
    for clean in ('id,a\nx,"1,5"\ny,"2,5"\nz,3\n', 'id,a,b\nx,"1,2","7,1"\ny,"2,3",3\n'):
        assert read_table(saved(clean)).left_out == ()


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("name,a,b\nMax,3,9\nEva,4,8\nLi,1,2\n", (3, 2)),
        ("trait,a,b\nWeight,70,80\nHeight,170,180\n", (2, 2)),
        ("name,Duration,Effort\nx,310,2\ny,420,5\n", (2, 2)),
        ("Timestamp,Progress,Effort\n3/1/25,1,2\n3/2/25,3,5\n3/3/25,4,4\n", (3, 2)),
        ("name,Midterm Score,Final Score\nx,31,20\ny,42,50\n", (2, 2)),
        ("name,a,b\nx,,\ny,1,2\nz,3,4\n", (3, 2)),
    ],
)
def test_entities_and_measurements_with_such_names_stay(saved, text, shape):
    table = read_table(saved(text))
    assert (table.values.shape, table.left_out) == (shape, ())


def test_labels_that_carry_a_number_stay_labels(saved):
    values = read_table(saved("a,team\n5,1. Reds\n3,2. Blues\n")).values
    assert values["a"].to_dict() == {"1. Reds": 5, "2. Blues": 3}


def test_a_first_entity_without_scores_is_no_header(saved):
    path = saved("model,a,b\nx,pending,failed\ny,1,2\nz,3,4\n")
    assert list(read_table(path, na_values=["pending", "failed"]).values.index) == ["x", "y", "z"]


def test_a_first_answer_left_blank_is_no_header(saved):
    assert read_table(saved("a,b,a,b,c\n,3,4,3,4\n" + lines(FOUR + ",4"))).values.shape == (13, 5)


def test_a_given_header_row_leaves_a_doubtful_row_alone(saved):
    path = saved("name,a,b,c,d\nx,ill,away,late,excused\n" + lines("p{0}," + FOUR))
    assert len(read_table(path).values) == 12
    words = ["ill", "away", "late", "excused"]
    assert len(read_table(path, header_row=1, na_values=words).values) == 13


def test_rows_that_are_left_out_unasked_can_also_be_named():
    path = INPUTS / "points_row.csv"
    assert len(read_table(path, exclude="Points Possible").values) == 14
    assert len(read_table(path, keep="Points Possible").values) == 15
    assert len(read_table(INPUTS / "qualtrics.csv", exclude="Response ID").values) == 12


@pytest.mark.parametrize("text", ["model,a,model,a\nx,1,p,2\n", "model,a,,test,a\nx,1,,p,2\n"])
def test_tables_side_by_side_are_not_taken_for_one(saved, text):
    with pytest.raises(OptionError, match="repeats"):
        read_table(saved(text))


def test_skip_rows(saved):
    path = saved("junk,1,2\nid,a,b\nkey,4,4\nx,1,2\ntest,0,0,0\ny,3,4\n")
    assert read_table(path, skip_rows=[1, 3, 5]).values.to_dict("list") == {
        "a": [1, 3],
        "b": [2, 4],
    }
    np.testing.assert_array_equal(
        read_table(INPUTS / "qualtrics.csv", skip_rows=range(2, 4)).values, ANSWERS
    )
    for rows, message in (
        (0, "from 1"),
        ("2", "from 1"),
        ([1, 99], "row 99"),
        (range(1, 7), "no row"),
    ):
        with pytest.raises(OptionError, match=message):
            read_table(path, skip_rows=rows)


def test_words_are_recoded_only_when_asked():
    path = INPUTS / "likert_words.csv"
    with pytest.raises(OptionError) as raised:
        read_table(path)
    assert f"recode={SCALE}" in str(raised.value)
    np.testing.assert_array_equal(read_table(path, recode=SCALE).values, ANSWERS)
    with pytest.raises(OptionError, match=r"'Strongly disagree' is not a number.*recode="):
        read_table(path, recode={word: SCALE[word] for word in AGREEMENT[1:]})


@pytest.mark.parametrize(
    "words",
    [
        "Never|Rarely|Sometimes|Often|Very often|Always",
        "Very dissatisfied|Somewhat dissatisfied|Neither satisfied nor dissatisfied|Very satisfied",
        "Not at all useful|Slightly useful|Moderately useful|Very useful|Extremely useful",
        "Disagree strongly|Disagree a little|Agree a little|Agree strongly",
        "Poor|Fair|Good|Very good|Excellent",
        "None|Mild|Moderate|Severe",
        "F|C|B-|B+|A",
    ],
)
def test_the_suggested_numbers_follow_the_scale(saved, words):
    words = words.split("|")
    cells = [*np.random.default_rng(0).permutation(words), "Don't know"]
    path = saved("id,age,a,b\n" + "".join(f"p{i},3{i},{c},{c}\n" for i, c in enumerate(cells)))
    expected = {word: number for number, word in enumerate(words, 1)} | {"Don't know": None}
    assert f"recode={expected}, once" in read_table(path).left_out[-1]


def test_a_short_export_in_words_has_no_scores_until_it_is_recoded(saved):
    path = saved(
        "StartDate,Finished,ResponseId,Q1,Q2\nStart Date,Finished,Response ID,Calm?,Rested?\n"
        "2025-03-01,True,R_1,Agree,Neutral\n2025-03-02,False,R_2,Disagree,Agree\n"
    )
    with pytest.raises(OptionError, match="recode="):
        read_table(path)
    assert read_table(path, recode=SCALE).values.to_dict("list") == {"Q1": [4, 2], "Q2": [3, 4]}


def test_attributes_that_share_a_word_are_not_taken_for_answers(saved):
    rows = "x,1,Acme,MIT,Dense,A,B\ny,2,Other,Other,Other,B,A\nz,4,Bolt,GPL,Sparse,A,A\n"
    (note,) = read_table(saved("model,a,maker,licence,kind,wave,arm\n" + rows)).left_out
    assert "recode" not in note


def test_an_unknown_order_is_not_passed_off_as_known(saved):
    with pytest.raises(OptionError, match=r"'selten': 2.*first put these numbers in the scale's"):
        read_table(saved("id,a,b\nx,oft,selten\ny,selten,nie\nz,oft,oft\n"))


def test_recoding_changes_a_cell_once(saved):
    path = saved("id,a,b,c\nx,1,1,None\ny,5,0,mild\nz,-,2,\n")
    recode = {"a": {1: 5, 5: 1, "-": 0}, "b": {1: 0, 2: 1}, "None": 0, "Mild": 1}
    values = read_table(path, recode=recode, na_values=0).values
    np.testing.assert_array_equal(values, [[5, 0, 0], [1, np.nan, 1], [0, 1, np.nan]])


@pytest.mark.parametrize("recode", [["a"], {"a": "b"}, {"a": np.inf}, {"q": {"a": [1]}}])
def test_faulty_recode(recode):
    with pytest.raises(OptionError, match="recode="):
        read_table(INPUTS / "likert_words.csv", recode=recode)


@pytest.mark.parametrize(
    "codes", [{"q1": 99}, {("q1", "q2"): [98, 99]}, {"q1,q2": "99"}, {"q*": 99}, [-1, {"q1": 99.0}]]
)
def test_a_code_for_some_columns_spares_the_others(codes):
    values = read_table(INPUTS / "code_scoped.csv", na_values=codes).values
    assert np.argwhere(values.isna()).tolist() == [[2, 0]]
    assert (values["exam"] == 99).sum() == 3
    assert "99" in values.index


def test_a_misspelt_column_is_a_note_for_a_code_and_an_error_for_a_recoding():
    with pytest.warns(UserWarning, match="no effect for '99'.*'exam'"):
        table = read_table(INPUTS / "code_scoped.csv", na_values={"exan": 99})
    assert table.values.equals(read_table(INPUTS / "code_scoped.csv").values)
    with pytest.raises(KeyError, match="'exam'"):
        read_table(INPUTS / "code_scoped.csv", recode={"exan": {99: 0}})


def test_codes_and_words_in_a_long_table_name_its_features(saved):
    path = saved("id,item,value\nx,q,99\nx,q,3\nx,exam,99\ny,q,Agree\ny,exam,4\n")
    options = {"long": ("id", "item", "value"), "duplicates": "mean"}
    table = read_table(path, **options, na_values={"q": 99}, recode={"Agree": 4, "exam": {4: 40}})
    np.testing.assert_array_equal(table.values, [[3, 99], [4, 40]])
