"""One table, dressed as gradebooks, survey tools, READMEs and pandas export it."""

import warnings

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from skillinfer import DataWarning, OptionError, Population
from skillinfer.cli.app import app
from skillinfer.io import read_table

RNG = np.random.default_rng(0)
MAXIMA = np.array([10, 20, 25, 100])
MARKS = pd.DataFrame(
    (RNG.uniform(0.3, 0.95, (12, 4)) * MAXIMA).round(1),
    pd.Index([f"s{i}" for i in range(12)], name="student"),
    list("abcd"),
)
HEADER, BODY = MARKS.to_csv().split("\n", 1)
TURNS = np.arange(12) % 4 + 1


def line(title, cells):
    return ",".join([title, *(f"{cell:.2f}" for cell in cells)]) + "\n"


def page(rows, header=("student", *"abcd")):
    rule = ["---"] * len(header)
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in [header, rule, *rows])


def assert_marks(table):
    np.testing.assert_array_equal(table.values, MARKS)
    assert list(table.values.index) == list(MARKS.index)


@pytest.mark.parametrize(
    "form",
    [
        "${} \\pm 0.3$",
        "**{}** (0.3)",
        "$\\mathbf{{{}}}$",
        "{} (5-shot)",
        "{}% 5-shot",
        "{} (CoT)",
        "{}¹",
        "{} [2]",
        "{} 🥇",
        "{} ↑0.7",
    ],
)
def test_dressed_scores_lose_no_row(saved, form):
    assert_marks(read_table(saved(MARKS.map(form.format).to_csv())))


def test_rare_answers_in_the_first_row_are_no_wording(saved):
    first = "r0,Not at all (1),Very much so (5),Some (3),Some (3),Some (3),Some (3)\n"
    rest = "".join(f"r{i}" + f",{('Some (3)', 'More (4)')[i % 2]}" * 6 + "\n" for i in range(1, 9))
    values = read_table(saved("who,a,b,c,d,e,f\n" + first + rest)).values
    assert values.loc["r0"].tolist() == [1, 5, 3, 3, 3, 3]


def test_a_level_may_be_reworded(saved):
    text = "id,a\nx,1 - Never\ny,2 - Rarely\nz,2 - Seldom\nw,3 - Often\n"
    assert read_table(saved(text)).values["a"].tolist() == [1, 2, 2, 3]


@pytest.mark.parametrize(
    "columns",
    [
        {"Average（%）": TURNS + 0.5},
        {"Weighted Total [Total Pts: up to 100 Percentage] |1001": TURNS + 0.5},
        {"Work Subtotal Numerator": TURNS + 0.5, "Work Subtotal Denominator": 100},
        {"Submission ID": 7000 + np.arange(12), "View Count": TURNS},
        {"submitdate": "2024-03-01", "lastpage": TURNS, "groupTime12": TURNS * 9.5},
        {"Institution": "", "Last downloaded from this course": 1711111111},
        {"mood_complete": np.minimum(TURNS, 2)},
        {"a [Feedback]": ""},
    ],
    ids=lambda columns: next(iter(columns)),
)
def test_a_tools_own_columns_are_no_features(saved, columns):
    assert_marks(read_table(saved(MARKS.assign(**columns).to_csv())))


def test_a_tools_columns_are_known_by_their_wording_too(saved):
    body = MARKS.assign(V8=TURNS % 2, V9=TURNS * 30).to_csv(header=False)
    head = "V1,a,b,c,d,V8,V9\nResponseID,I sleep,I eat,I walk,I read,Finished,Duration\n"
    assert_marks(read_table(saved(head + body)))


@pytest.mark.parametrize(
    "rows",
    [
        line("Total Possible", MAXIMA),
        line("Perfect score", MAXIMA + 2),
        line("Points", MAXIMA),
        "Date,3-Mar,9-Mar,1-Apr,No due date\n" + line("Points", MAXIMA + 2),
    ],
)
def test_opening_maxima_are_left_out(saved, rows):
    assert_marks(read_table(saved(f"{HEADER}\n{rows}{BODY}")))


def test_maxima_under_an_unknown_title_are_named(saved):
    path = saved(f"{HEADER}\n{line('Barème', MAXIMA)}{BODY}")
    assert "exclude=['Barème']" in read_table(path).left_out[0]
    assert_marks(read_table(path, exclude=["Barème"]))


@pytest.mark.parametrize(
    "rows",
    [
        {"Mittelwert": MARKS.mean(), "Streuung": MARKS.std(), "Beste": MARKS.max()},
        {"Suma": MARKS.sum()},
        {"Class Average": MARKS.mean(), "Highest": MARKS.max(), "Lowest": MARKS.min()},
    ],
)
def test_closing_rows_are_known_by_their_values(saved, rows):
    path = saved(MARKS.to_csv() + "".join(line(*row) for row in rows.items()))
    assert_marks(read_table(path))
    assert len(read_table(path, keep=list(rows)).values) == 12 + len(rows)


def test_no_entity_is_taken_for_a_closing_row(saved):
    rng = np.random.default_rng(1)
    for _ in range(30):
        values = rng.normal(3, 1, (14, 1)) + rng.normal(0, 0.5, (14, 3))
        frame = pd.DataFrame(values.round(rng.integers(2)), [*MARKS.index, "Low", "Highest"])
        frame.iloc[-1] += 9
        frame.iloc[-2] = 3
        assert len(read_table(saved(frame.add_prefix("q").to_csv())).values) == 14


def test_people_may_share_a_name(saved):
    text = "First name,Last name,a\nAna,Bo,1\nAna,Cy,2\nEd,Bo,4\n"
    assert list(read_table(saved(text)).values.index) == ["Ana / Bo", "Ana / Cy", "Ed / Bo"]


def test_a_family_may_be_named_once(saved):
    rows = [["A", "7B", 1], ["", "13B", 2], ["", "70B", 3], ["B", "7B", 5], ["", "13B", 4]]
    path = saved(page(rows, ["Model", "Size", "a"]))
    with pytest.raises(OptionError, match=r"index_col=\['Model', 'Size'\]"):
        read_table(path)
    values = read_table(path, index_col=["Model", "Size"]).values
    assert list(values.index) == ["A / 7B", "A / 13B", "A / 70B", "B / 7B", "B / 13B"]


def test_titles_and_rules_within_markdown_are_no_entities(saved):
    rows = list(MARKS.itertuples())
    assert_marks(
        read_table(saved(page([["**Open**", *[""] * 4], *rows[:5], ["--"] * 5, *rows[5:]])))
    )


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_pandas_names_the_labels_below_two_rows(tmp_path, suffix):
    frame = pd.concat({"score": MARKS}, axis=1, names=[None, "task" if suffix == "csv" else None])
    if suffix == "xlsx":
        pytest.importorskip("openpyxl")
        frame.columns = pd.MultiIndex.from_product([["x", "y"], ["a", "b"]])
    (frame.to_csv if suffix == "csv" else frame.to_excel)(path := tmp_path / f"t.{suffix}")
    assert_marks(table := read_table(path))
    assert table.values.index.name == "student"


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["4 stars", "1 star", "5 stars"], {"1 star": 1, "4 stars": 4, "5 stars": 5}),
        (["10 or more", "0-4 h", "5-9 h"], {"0-4 h": 1, "5-9 h": 2, "10 or more": 3}),
    ],
)
def test_advice_follows_the_numbers_in_answers(saved, words, advice):
    rows = "".join(f"r{i},{words[i % 3]},{words[i // 3]}\n" for i in range(9))
    with pytest.raises(OptionError) as caught:
        read_table(saved("id,a,b\n" + rows))
    assert repr(advice) in str(caught.value)


@pytest.mark.parametrize(
    ("name", "cells"), [("Matrikel", RNG.permutation(12) + 400_000), ("# Shots", TURNS)]
)
def test_ids_and_settings_are_named(saved, name, cells):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        Population.from_file(saved((MARKS / MAXIMA * 100).assign(**{name: cells}).to_csv()))
    assert any(f"text={[name]}" in str(each.message) for each in caught)


def test_a_question_about_age_is_named(saved):
    head = "id,Q1,Q2,Q3,Q4,Q5\nID,I sleep,I eat,I walk,Is the price fair?,What is your age?\n"
    answers = pd.DataFrame(RNG.integers(1, 6, (12, 4)), MARKS.index).assign(age=20 + 7 * TURNS)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        Population.from_file(saved(head + answers.to_csv(header=False)))
    assert any("text=['Q5']" in str(each.message) for each in caught)


def test_a_missing_spelling_with_an_equals_sign_need_not_occur(saved):
    result = CliRunner().invoke(app, ["inspect", str(saved(MARKS.to_csv())), "--na-values", "x=y"])
    assert result.exit_code == 0
    assert "--na-values has no effect" in result.output


PRINTED = """\
hf (ARGUMENTS), gen_kwargs: (None), limit: None, num_fewshot: 5, batch_size: 8
|    Tasks    |Version|     Filter     |n-shot|  Metric   |   |Value |   |Stderr|
|-------------|------:|----------------|-----:|-----------|---|-----:|---|-----:|
|gsm8k        |      3|flexible-extract|     5|exact_match|↑  |0.5000|±  |0.0100|
|             |       |strict-match    |     5|exact_match|↑  |0.4000|±  |0.0200|
|mmlu         |      2|none            |      |acc        |↑  |0.6000|±  |0.0100|
| - humanities|      2|none            |      |acc        |↑  |0.6000|±  |0.0100|
|  - logic    |      1|none            |     5|acc        |↑  |0.7000|±  |   N/A|

|Groups|Version|Filter|n-shot|Metric|   |Value |   |Stderr|
|------|------:|------|------|------|---|-----:|---|-----:|
|mmlu  |      2|none  |      |acc   |↑  |0.6000|±  |0.0100|

"""
PRINTED_OF_OLD = """\
## small
|Task|Version| Metric |Value |   |Stderr|
|----|------:|--------|-----:|---|-----:|
|piqa|      0|acc     |0.6289|±  |0.0113|
|    |       |acc_norm|0.6251|±  |0.0113|
"""


def test_what_the_harness_prints_is_a_row_for_each_run(saved):
    runs = ["pretrained=org/a,dtype=half", "{'pretrained': 'org/b', 'revision': 'step3'}"]
    table = read_table(saved("".join(PRINTED.replace("ARGUMENTS", run) for run in runs)))
    scores = {"gsm8k": 0.4, "logic": 0.7}
    assert table.values.to_dict("index") == {"org/a": scores, "org/b@step3": scores}
    assert table.standard_errors.loc["org/a", "gsm8k"] == 0.02
    old = read_table(saved(PRINTED_OF_OLD), task_metric="acc_norm").values
    assert old.to_dict("index") == {"small": {"piqa": 0.6251}}


@pytest.mark.parametrize(
    ("text", "label"),
    [
        (f"{HEADER}\nFirst term,,,,\n{BODY}", "First term"),
        (MARKS.assign(section="B").to_csv() + '"Student, Test",,,,,B\n', "Student, Test"),
        (f",a,b,c,d\nstudent,,,,\n{BODY}", "student"),
    ],
)
def test_a_row_with_no_score_stays_and_is_named_once(saved, text, label):
    path = saved(text)
    with pytest.warns(DataWarning) as caught:
        pop = Population.from_file(path)
    assert sorted(pop.entity_names) == sorted([*MARKS.index, label])
    assert sum(f"exclude={[label]!r}" in str(each.message) for each in caught) == 1
    assert_marks(read_table(path, exclude=[label]))
    for command in (["inspect"], ["select", "-k", "1", "--plan-only", "--method", "kalman"]):
        result = CliRunner().invoke(app, [*command, str(path)])
        assert result.output.count("No score for") == 1


def test_a_described_row_with_no_score_is_usual_among_short_rows(saved):
    text = MARKS[["a", "b"]].assign(section="B").to_csv() + "new,,,B\n"
    with pytest.warns(DataWarning, match="section") as caught:
        Population.from_file(saved(text))
    assert len(caught) == 1


def classroom(workbook):
    """Five rows above the students, whose names and overall marks have no heading."""
    rows = [
        ["Biology", None, None, None, *(f"2024-03-0{day}" for day in range(1, 5))],
        ["Period 2", None, None, None, *("Quiz " + MARKS.columns)],
        ["Open Classroom", None, None, None, *MAXIMA.tolist()],
        [],
        ["Class average", None, None, 0.6, *MARKS.mean()],
    ]
    for i, marks in enumerate(MARKS.to_numpy().tolist()):
        rows.append([f"L{'abcdefghij'[i % 10]}", f"F{i}", f"s{i}@u.edu", sum(marks) / 155, *marks])
    return workbook(grades=rows)


@pytest.mark.parametrize("header_row", [None, 2])
def test_advice_on_five_header_rows_ends_in_the_marks(workbook, header_row):
    path = classroom(workbook)
    with pytest.raises(OptionError, match="or pass exclude='column 4'"):
        read_table(path, header_row=header_row)
    for option in ("exclude", "keep"):
        table = read_table(path, header_row=header_row, **{option: "column 4"})
        assert any("exclude=['Open Classroom']" in note for note in table.left_out)
    table = read_table(path, header_row=header_row, exclude=["column 4", "Open Classroom"])
    np.testing.assert_array_equal(table.values, MARKS)
    assert table.values.index[-1] == "Lb / F11"
    titles = table.values.columns if header_row else table.descriptions
    assert list(titles) == list("Quiz " + MARKS.columns)


def test_text_tells_rows_apart_before_a_score_does(workbook):
    rows = [[f"m{i % 6}", f"run {i}", i // 6] for i in range(8)]
    with pytest.raises(OptionError, match=r"index_col=\['model', 'note'\]"):
        read_table(workbook(runs=[["model", "note", "a"], *rows]))
