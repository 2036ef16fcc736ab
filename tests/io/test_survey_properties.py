"""Random tables, dressed as random exports, come back whole; damaged ones never crash."""

import csv
import io
import warnings

import numpy as np
import pytest

from skillinfer import DataWarning
from skillinfer.io import read_table

WORDS = ["Never", "Rarely", "Sometimes", "Often", "Always"]
TOPICS = ["calm", "rested", "alert", "glad", "tense", "bored", "lonely", "proud"]
SPELLINGS = ["{n}", "{n}.0", "{n} - {word}", "{word} ({n})", "{n} / 5", "{word}"]


def as_csv(rows, sep=","):
    stream = io.StringIO()
    csv.writer(stream, delimiter=sep).writerows(rows)
    return stream.getvalue()


def survey(rng):
    """The rows of an export, the options that it needs, its answers, and their wording."""
    n_rows, n_items = rng.integers(8, 80), rng.integers(3, 9)
    answers = rng.integers(1, 6, (n_rows, n_items)).astype(float)
    answers[1:][rng.random((n_rows - 1, n_items)) < rng.choice([0, 0.2])] = np.nan
    form, blank = rng.choice(SPELLINGS), str(rng.choice(["", "N/A", "-99"]))
    options = {"na_values": {"Q*": -99}}
    if form == "{word}":
        options["recode"] = {word.upper(): n for n, word in enumerate(WORDS, 1)}
    header = ["ResponseId", *(f"Q{j}" for j in range(n_items))]
    wording = ["Response ID", *(f"Today, I feel {topic}" for topic in TOPICS[:n_items])]
    body = [
        [
            f"R_{i}",
            *(blank if n != n else form.format(n=int(n), word=WORDS[int(n) - 1]) for n in row),
        ]
        for i, row in enumerate(answers)
    ]
    if rng.random() < 0.5:
        header, wording = ["StartDate", "Progress", *header], ["Start Date", "Progress", *wording]
        body = [["2025-03-01 10:00:00", rng.choice([50, 100]), *row] for row in body]
    is_worded = rng.random() < 0.5
    extra = [wording] * is_worded
    extra += [[f'{{"ImportId":"{name}"}}' for name in header]] * (rng.random() < 0.5)
    extra += [["Points Possible", *[""] * (len(header) - n_items - 1), *[5] * n_items]] * (
        rng.random() < 0.3
    )
    title = [["Mood, wave 2"], []] * (rng.random() < 0.3)
    return [*title, header, *extra, *body], options, answers, wording[-n_items:] * is_worded


@pytest.mark.parametrize("seed", range(40))
def test_a_survey_comes_back(saved, seed):
    rng = np.random.default_rng(seed)
    rows, options, answers, wording = survey(rng)
    table = read_table(saved(as_csv(rows, rng.choice([",", ";", "\t"]))), **options)
    np.testing.assert_array_equal(table.values, answers)
    assert list(table.values.index) == [f"R_{i}" for i in range(len(answers))]
    assert ([] if table.descriptions is None else list(table.descriptions)) == wording


@pytest.mark.parametrize("seed", range(15))
def test_scores_come_back_with_their_errors(saved, seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(3, 30), rng.integers(2, 7)
    scores, errors = rng.uniform(20, 90, shape).round(2), rng.uniform(0.1, 3, shape).round(2)
    forms = rng.choice(["{} ± {}", "{} ({})", "{}+{}", "{}% +/- {}%", "_stderr", " (SE)"], shape[1])
    columns = [["model", *(f"m{i}" for i in range(shape[0]))]]
    for j, form in enumerate(forms):
        if "{" in form:
            columns.append([f"t{j}", *map(form.format, scores[:, j], errors[:, j])])
        else:
            columns.insert(rng.integers(1, len(columns) + 1), [f"t{j}{form}", *errors[:, j]])
            columns.append([f"t{j}", *scores[:, j]])
    text = as_csv(zip(*columns, strict=True), ";")
    table = read_table(saved(text.replace(".", rng.choice([".", ","]))))
    np.testing.assert_array_equal(table.values, scores)
    np.testing.assert_array_equal(table.standard_errors, errors)


@pytest.mark.parametrize("seed", range(15))
def test_unrelated_columns_stay_whatever_their_names_hint(saved, seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(0, rng.choice([2, 6, 100]), (rng.integers(10, 40), rng.integers(3, 25)))
    hints = rng.choice(["{} score", "mean {}", "{} total", "{} points"], values.shape[1])
    header = ["model", *(hint.format(f"t{j}") for j, hint in enumerate(hints))]
    table = read_table(saved(as_csv([header, *([f"m{i}", *row] for i, row in enumerate(values))])))
    np.testing.assert_array_equal(table.values, values)
    assert table.left_out == ()


ODD = ["", "-", "Max", "Total", "id", "Q0", "1,2", "2 / 0", "-- / 5", "5 (x)", "1e999 ± 1e999"]
ODD += ["{", "Points Possible", "Q0_se", "stderr", "rank_x", "inf", "1.2.3 ± ,", "Progress", "Yes"]


@pytest.mark.parametrize("seed", range(40))
def test_a_damaged_survey_is_read_or_refused(saved, seed):
    rng = np.random.default_rng(seed)
    rows, options, *_ = survey(rng)
    rows = [list(row) for row in rows[: rng.integers(2, 12)] if row]
    for _ in range(rng.integers(1, 25)):
        row = rows[rng.integers(len(rows))]
        row[rng.integers(len(row))] = rng.choice(ODD)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", DataWarning)
        try:
            values = read_table(saved(as_csv(rows)), recode=options.get("recode")).values
        except ValueError as error:
            values = None
            raised = error
    if values is None:
        # Ours name a place or a column. NumPy's and pandas' do not.
        assert any(word in str(raised) for word in ("row", "column", "header", "pass")), raised
    else:
        assert values.index.is_unique
        assert not np.isinf(values).any(axis=None)
