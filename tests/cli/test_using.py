"""--use, and a new entity's name and attributes."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

LINES = {
    "evaluate": "--n-splits 2 --no-extremes",
    "predict": "a=60 size=3",
    "complete": "",
    "fit": "-o saved",
    "select": "-k 2 --n-splits 2 --no-extremes",
    "interview": "size=3 -k 1",
}


@pytest.fixture(autouse=True)
def sized(sparse, side_files):
    days = [f"2024-05-{1 + i % 20:02}" for i in range(60)]
    sparse.assign(size=np.arange(60) % 7 + 0.5, day=days).to_csv("sized.csv")


@pytest.mark.parametrize("command", LINES)
def test_use_selects_informed_and_makes_an_attribute_of_numbers(cli, calls, command):
    line = f"{command} sized.csv {LINES[command]} --attributes meta.csv --use size,family"
    facts = cli.json(line, "55\n")
    assert facts["n_features"] == 8
    assert calls.fitted
    for context in calls.fitted:
        assert list(context.entities) == ["size", "family"]
        assert context.entities["size"].dtype == float
    if command == "evaluate":
        assert facts["settings"]["methods"][1:] == ["adaptive", "kalman", "knn", "prior"]
    warned = any("siblings" in note and "--groups" in note for note in facts["notes"])
    assert warned == (command in ("evaluate", "select"))
    assert "cannot take --use" in cli.error(f"{line} --method adaptive")


def test_attributes_in_the_methods_settings(cli, calls):
    facts = cli.json("predict sized.csv a=60 size=2 --method \"informed(attributes='size')\"")
    assert (facts["n_features"], calls.told[-1]["size"].tolist()) == (8, [2])


@pytest.mark.parametrize("command", ["predict sized.csv a=60", "interview sized.csv -k 1"])
def test_one_entitys_name_and_attributes(cli, calls, command):
    cli(f"{command} --use size,day --name new-7b size=7 day=2025-01-02", "55\n")
    assert calls.told[-1].loc["new-7b"].tolist() == [7, pd.Timestamp("2025-01-02")]
    assert "nearest: 'size'" in cli.error(f"{command} --use size sise=7")
    assert "'size' must be a number" in cli.error(f"{command} --use size size=big")
    notes = cli(f"{command} --use size --method informed --name new-7b day=2025-01-02").stderr
    assert "ignores the given 'day'" in notes
    notes = cli(f"{command} --text size --method kalman --name new-7b day=2025-01-02").stderr
    assert "does not read --name" in notes
    assert "ignores the given 'day'" in notes


@pytest.mark.parametrize("flags", ["--method informed", "--use size,day"])
def test_a_saved_model_picks_its_columns_from_the_new_file(cli, calls, flags):
    cli("fit sized.csv --use size,day --seed 3 -o saved")
    Path("new.csv").write_text("model;size;a;day\nx;1,5;60,5;2025-01-02\ny;;40,5;\n")
    cli(f"predict saved --new new.csv {flags}")
    assert calls.told[-1].loc["x"].tolist() == [1.5, pd.Timestamp("2025-01-02")]
    assert calls.told[-1].loc["y"].isna().all()
    Path("new.csv").write_text("size,a\n2,60\n2,40\n")
    assert "value for 'day'" in cli(f"predict saved --new new.csv {flags}").stderr
    assert list(calls.told[-1]["size"].items()) == [(None, 2), (None, 2)]
    assert len(calls.fitted) == 1
    assert "only --method informed uses" in cli("predict saved a=60").stderr


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fit sized.csv -o m --use sise", "nearest: 'size'"),
        ("fit sized.csv -o m --use famly --attributes meta.csv", "nearest: 'family'"),
        ("fit sized.csv -o m --use size --keep size", "as a feature"),
        ("fit onet -o m --use size", "--attributes FILE"),
        ("predict sized.csv --new t.csv --name x", "--name is for one entity"),
        ("predict sized.csv a=60 --method kalman --explain", "no explanation"),
    ],
)
def test_faults(cli, line, cause):
    assert cause in cli.error(line)


def test_explain(cli, calls):
    line = "predict sized.csv --use size --name x size=2 --targets c --explain"
    assert cli.json(line)["explanation"] == {
        "sources": [
            {"target": "c", "source": "name", "contribution": 3},
            {"target": "c", "source": "size", "contribution": 2},
        ],
        "relatives": [{"relative": "m3", "weight": 0.7}, {"relative": "m1", "weight": 0.3}],
    }
    assert all(word in cli(line).stdout for word in ("moves the mean", "m3"))
    shown = cli("predict sized.csv --use size --new sized.csv --explain").stdout
    assert "the first 20 of 120" in shown


def test_a_new_file_may_hold_no_scores(cli, calls):
    Path("new.csv").write_text("model;size\nNA;1,5\ny;\n")
    assert len(cli.json("predict sized.csv --use size --new new.csv")["predictions"]) == 16
    assert calls.told[-1]["size"].dropna().to_dict() == {"NA": 1.5}
    Path("new.csv").write_text("model\nx\ny\n")
    cli("predict sized.csv --text size --method informed --new new.csv")
    assert list(calls.told[-1].index) == ["x", "y"]


def test_an_unread_name_is_not_credited(cli):
    assert "the name" not in cli("predict sized.csv a=60 --method kalman --name x").stdout
