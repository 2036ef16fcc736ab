"""Following the notes' advice as it is printed, wording, standard errors, and the file of --new."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

INPUTS = Path(__file__).parents[1] / "io" / "inputs"


def advised(notes):
    return " ".join(found[1] for note in notes if (found := re.search(r" with (--.*)\.$", note)))


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("code_-99", "--na-values -99"),
        ("code_scoped", "--na-values q1=99"),
        ("mixed_3rows", "--exclude m0,m1,m2"),
        ("group_scores", "--exclude mmlu,mmlu_humanities,mmlu_stem"),
        ("avg_named", "--text 'params (M)'"),
    ],
)
def test_the_printed_flags_settle_the_file(cli, name, flags):
    shutil.copy(INPUTS / f"{name}.csv", "t.csv")
    assert advised(cli.json("inspect t.csv")["notes"]) == flags
    assert (
        advised(cli.json(f"select t.csv -k 1 --plan-only --method kalman {flags}")["notes"]) == ""
    )


def test_they_settle_a_long_file_with_awkward_names(cli, table):
    wide = table.round(1).rename(columns={"a": "a, b=c"})
    wide = wide.assign(**{"it's, again": wide["b"], "Params (B)": np.arange(60) % 7 + 1})
    wide["c"] = np.where(np.arange(60) % 9, np.arange(60) % 5 + 1, 99)
    wide.loc["m3", "d"] = 99
    wide["d"] = wide["d"].clip(upper=99) + (wide["d"] < 99) * 20
    wide.stack().rename_axis(["model", "task"]).rename("score").to_csv("long.csv")
    line = "inspect long.csv --long model,task,score"
    found = cli.json(f"{line} {advised(cli.json(line)['notes'])}")
    assert advised(found["notes"]) == ""
    assert found["attributes"] == ["Params (B)"]
    support = {each["feature"]: each["support"] for each in found["features"]}
    assert (len(support), support["c"], support["d"]) == (8, 53, 60)


def test_a_models_notes_come_again_beside_a_verdict(cli):
    shutil.copy(INPUTS / "code_-99.csv", "t.csv")
    cli("fit t.csv -o m --method kalman")
    result = cli("evaluate m --method kalman --n-splits 2 --no-extremes --na-values -99")
    assert "When this model's table was read: Probably a code" in result.stderr
    assert "--na-values changes nothing in m" in result.stderr


def test_a_plan_allows_for_a_files_standard_errors(cli, table):
    noise = 50 + 30 * np.random.default_rng(2).normal(size=60)
    table.assign(tiny=noise, tiny_stderr=30, a_stderr=1).to_csv("t.csv")
    cli("fit t.csv -o m --method kalman")
    line = "select m -k 2 --method kalman --n-splits 3 --no-extremes"
    plain = cli.json(f"{line} --plan-only")
    assert plain["features"][0] == "tiny"
    assert plain["notes"][-1].endswith("pass --noise stderr.")
    assert "tiny" not in cli.json(f"{line} --noise stderr")["features"]


def test_wording_is_shown_by_each_command(cli):
    shutil.copy(INPUTS / "qualtrics.csv", "t.csv")
    features = cli.json("inspect t.csv")["features"]
    (first, _), (last, wording) = ((f["feature"], f["description"]) for f in features[::3])
    cli("fit t.csv -o m --method kalman")
    for line in (
        f"predict m {first}=3",
        f"select m -k 1 --required {last} --plan-only",
        f"interview m -k 1 --required {last}",
    ):
        assert wording in cli(f"{line} --method kalman", "3\n").stdout


@pytest.fixture
def new(cli, table):
    cli("fit t.csv -o m --method kalman")
    frame = table.iloc[:2, :3].rename(index={"m0": "x", "m1": "y"})
    frame.to_csv("wide.csv")
    return frame, cli.json("predict m --method kalman --new wide.csv")["predictions"]


@pytest.mark.parametrize("source", ["m", "t.csv"])
def test_a_long_file_of_new_entities(cli, new, source):
    frame, expected = new
    rows = frame.stack().rename_axis(["model", "task"]).rename("score").reset_index()
    pd.concat([rows.assign(split="test"), rows.assign(split="dev", score=1)]).to_csv(
        "long.csv", index=False
    )
    flags = "--new long.csv --long model,task,score --where split=test"
    found = cli.json(f"predict {source} --method kalman {flags}")["predictions"]
    pd.testing.assert_frame_equal(pd.DataFrame(found), pd.DataFrame(expected))


def test_beside_a_model_every_flag_describes_the_new_file(cli, new):
    frame, expected = new
    with pd.ExcelWriter("new.xlsx") as book:
        frame.mul(0).to_excel(book, sheet_name="old")
        frame.assign(seconds=[7, 9]).rename_axis("run").to_excel(book, sheet_name="May", startrow=2)
    flags = "--sheet May --header-row 3 --index-col run --exclude seconds"
    found = cli.json(f"predict m --method kalman --new new.xlsx {flags}")["predictions"]
    pd.testing.assert_frame_equal(pd.DataFrame(found), pd.DataFrame(expected))
    assert "is ready-made" in cli.error("predict m a=1 --sheet May")


def test_beside_a_tables_file_the_error_says_whose_flags_they_are(cli, new):
    pd.concat([new[0].assign(run="p"), new[0].assign(run="q")]).to_csv("twice.csv")
    assert "skillinfer fit" in cli.error("predict t.csv --method kalman --new twice.csv")
    found = cli.json("predict m --method kalman --new twice.csv --index-col model,run")
    assert len(found["predictions"]) == 4 * 5
