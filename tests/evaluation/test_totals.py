import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from skillinfer import DataWarning
from skillinfer.cli.app import app
from skillinfer.evaluation import audit

RNG = np.random.default_rng(0)
TRUTH = RNG.uniform(100, 900, 60).round(1)
ROWS = pd.DataFrame(
    {
        "house": [f"h{i}" for i in range(60)],
        "y": TRUTH,
        "good": (TRUTH + RNG.normal(0, 10, 60)).round(1),
        "bad": (TRUTH + RNG.normal(20, 60, 60)).round(1),
    }
)
NUMBERS = ["y", "good", "bad"]


def line(title, how="sum", rows=ROWS):
    return pd.DataFrame([{"house": title, **rows[NUMBERS].agg(how).round(1)}])


def audited(*parts, **options):
    frame = pd.concat(parts, ignore_index=True)
    return audit(frame, truth="y", predictions=["good", "bad"], **options).verdicts


@pytest.mark.parametrize(
    "parts",
    [
        [ROWS, line("Total")],
        [ROWS, line("GRAND TOTAL:")],
        [ROWS, line("Average", "mean")],
        [ROWS, line("Summe")],
        [ROWS, line(None)],
        [ROWS, line(None, "mean")],
        [line("Total"), ROWS],
        [ROWS, line("Mean", "mean"), line("Std", "std"), line("Max", "max")],
        [ROWS, pd.DataFrame([{"house": "Total", "y": 1e5}])],
        [
            ROWS[:30],
            line("North total", rows=ROWS[:30]),
            ROWS[30:],
            line("South total", rows=ROWS[30:]),
            line("Grand total"),
        ],
    ],
)
def test_summary_rows_are_left_out(parts):
    with pytest.warns(DataWarning, match="as a summary of the other rows"):
        found = audited(*parts)
    pd.testing.assert_frame_equal(found, audited(ROWS))


@pytest.mark.parametrize("name", ["Total", "Mean Street 4", "Max"])
def test_a_case_of_such_a_name_stays(name):
    renamed = ROWS.assign(house=[*ROWS["house"][:-1], name])
    pd.testing.assert_frame_equal(audited(renamed), audited(ROWS))


def test_a_case_called_max_stays_above_a_total():
    renamed = ROWS.assign(house=[*ROWS["house"][:-1], "Max"])
    with pytest.warns(DataWarning, match="the rows 60 as a summary"):
        pd.testing.assert_frame_equal(audited(renamed, line("Total")), audited(ROWS))


def test_reviews_that_use_such_words_stay():
    texts = [f"{word} {i}" for i in range(20) for word in ("fine", "bad", "average at best")]
    frame = pd.DataFrame({"text": texts, "y": [1, 0, 1] * 20, "p": [1, 0, 1] * 20})
    assert audit(frame, truth="y", predictions="p").to_dict()["n_rows"] == 60


def test_a_class_called_average_stays():
    grades = ["poor", "good", "average"] * 10
    found = audit(pd.DataFrame({"y": grades, "p": grades}), truth="y", predictions="p")
    assert found.to_dict()["n_rows"] == 30


def test_counts_below_classes_do_not_make_a_regression():
    frame = (ROWS[NUMBERS] > 500).astype(int)
    frame.loc["Total"] = frame.sum()
    with pytest.warns(DataWarning, match="'Total' as a summary"):
        assert audit(frame, truth="y", predictions="good").task == "classification"


@pytest.mark.parametrize("first", ["house", "id", "fold", "size"])
def test_the_command_leaves_out_a_closing_total(tmp_path, first):
    rows = ROWS.rename(columns={"house": first})
    if first != "house":
        rows[first] = np.arange(60) % (5 if first == "fold" else 60)
    rows.to_csv(tmp_path / "clean.csv", index=False)
    total = line("Total").rename(columns={"house": first})
    pd.concat([rows, total]).to_csv(tmp_path / "total.csv", index=False)
    flags = ["--truth", "y", "--prediction", "good,bad", "--json"]
    flags += ["--fold", "fold"] * (first == "fold")
    clean, found = (
        CliRunner().invoke(app, ["audit", str(tmp_path / name), *flags])
        for name in ("clean.csv", "total.csv")
    )
    assert "as a summary of the other rows" in found.stderr
    assert json.loads(found.stdout)["verdicts"] == json.loads(clean.stdout)["verdicts"]
    assert json.loads(found.stdout)["verdicts"][0]["p_value"] < 0.01


def test_an_array_to_slice_by_loses_the_same_row():
    truth = np.random.default_rng(0).normal(50, 10, 40)
    frame = pd.DataFrame({"y": truth, "p": truth + np.arange(40) % 2}, [f"r{i}" for i in range(40)])
    frame.loc["Total"] = frame.sum()
    with pytest.warns(DataWarning, match="'Total' as a summary"):
        found = audit(frame, truth="y", predictions="p", by=np.arange(41) % 2)
    *_, by_parity = found.to_dict()["slices"].values()
    assert [row["mae"] for row in by_parity] == pytest.approx([0, 1])
