import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from answers import answers, measure, play, population


@pytest.fixture
def known(cli):
    table = answers(np.linspace(-1, 1, 15), 120)
    table.rename_axis("model").to_csv("items.csv")
    return table


@pytest.fixture
def truth():
    return answers([1.0, -1.0], 120, seed=1).set_axis(["=old", "007"])


def rounds(cli, line, truth, suffix):
    """The last call's result."""
    done = cli.run(f"{line} -o batch.{suffix}")
    while True:
        if suffix == "json":
            batch = pd.DataFrame(json.loads(Path("batch.json").read_text()))
        else:
            batch = pd.read_csv("batch.csv", dtype=str)
        if batch.empty:
            return done
        assert done.exit_code == 0
        told = batch.assign(
            value=measure(batch.assign(entity=batch["entity"].str.lstrip("'")), truth)["value"]
        )
        if suffix == "json":
            told.to_json("results.json", orient="records")
        else:
            told.to_csv("results.csv", index=False)
        done = cli.run(f"{line} -o batch.{suffix} --results results.{suffix}")


@pytest.mark.parametrize("suffix", ["csv", "json"])
def test_rounds_through_files_end_as_the_library_does(cli, known, truth, suffix):
    done = rounds(cli, "assess items.csv =old 007 --budget 80 --json", truth, suffix)
    facts = json.loads(done.stdout)
    wanted = play(population(known), truth, budget=80).results()
    assert (done.exit_code, facts["finished"], facts["spent"], facts["batch"]) == (0, True, 80, [])
    pd.testing.assert_frame_equal(pd.DataFrame(facts["results"]).set_index("entity"), wanted)


@pytest.mark.parametrize(
    ("baseline", "status", "words"), [("=old", 3, "Worse than"), ("007", 0, "Better than")]
)
def test_a_gap_check_is_a_gate(cli, known, truth, baseline, status, words):
    line = f"assess items.csv =old,007 --budget 200 --goal gap --baseline {baseline}"
    done = rounds(cli, line, truth, "csv")
    assert done.exit_code == status
    assert done.stdout.splitlines()[2].startswith(words)
    assert cli.run(f"{line} --report page.html").exit_code == status
    assert words in Path("page.html").read_text(encoding="utf-8")
    assert "finished earlier" not in done.stderr
    assert "finished earlier" in cli.run(line).stderr


def test_a_gate_does_not_pass_an_entity_whose_runs_fail(cli, known, truth):
    line = "assess items.csv 007 --budget 60 --goal gap --baseline m7"
    assert rounds(cli, line, truth * np.nan, "csv").exit_code == 4


def test_json_lines_and_a_misnamed_standard_error(cli, known):
    line = "assess items.csv new --budget 16"
    told = pd.DataFrame(cli.json(line)["batch"]).assign(value=1, acc_stderr=0.1)
    told.to_json("r.jsonl", orient="records", lines=True)
    facts = cli.json(f"{line} --results r.jsonl")
    assert facts["results"][0]["n_measured"] == len(told)
    assert any("'acc_stderr' is not read" in note for note in facts["notes"])


def test_results_as_a_spreadsheet_saves_them(cli, known):
    line = "assess items.csv new --budget 16"
    a, b, c, d = (row["feature"] for row in cli.json(line)["batch"])
    rows = [
        "Entity;Feature;Value;StdErr;log",
        f"new;{a};0,5;0,1;ok",
        f"new;{b};failed;;x",
        f"new;{c};;;",
    ]
    Path("r.csv").write_text("\r\n".join(rows), encoding="utf-8-sig")
    facts = cli.json(f"{line} --results r.csv")
    assert (facts["n_failed"], facts["batch"]) == (2, [{"entity": "new", "feature": d}])
    assert any("2 runs without a value" in note for note in facts["notes"])
    stored = json.loads(Path("items.assessment.json").read_text())["runs"]
    assert (stored["value"][0], stored["stderr"][0]) == (0.5, 0.1)
    assert "already a result" in cli.error(f"{line} --results r.csv")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("r.csv", "entity,feature,score\nnew,q1,1", "'value'"),
        ("r.csv", "entity,feature,value\nnew,q1,oops", "'oops'"),
        ("r.csv", "entity,feature,value\nwen,q1,1", "unknown entity 'wen'"),
        ("r.json", '[{"entity": "new", "feature": "q1"}]', "record 1"),
        ("r.json", '[{"entity": "new", "feature": "q1", "value": "1"}]', "not a number"),
        ("r.json", "[", "not valid JSON"),
    ],
)
def test_a_faulty_file_changes_nothing(cli, known, name, text, message):
    cli("assess items.csv new --budget 16")
    before = Path("items.assessment.json").read_bytes()
    Path(name).write_text(text)
    assert message in cli.error(f"assess items.csv new --budget 16 --results {name}")
    assert Path("items.assessment.json").read_bytes() == before


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "name the entities"),
        ("new --goal gap", "needs --baseline"),
        ("new --order-by level", "--order-by needs --replay"),
        ("--replay -o b.csv", "is not for --replay"),
        ("new --results items.csv", "is not there"),
        ("new -o items.csv", "would overwrite an input"),
        ("new -o b.txt", "cannot tell a format"),
    ],
)
def test_bad_flags_leave_no_state(cli, known, flags, message):
    assert message in cli.error(f"assess items.csv --budget 16 {flags}")
    assert not Path("items.assessment.json").exists()


def test_costs_and_weights_come_from_files(cli, known):
    Path("costs.csv").write_text("feature,cost\nq1,2\nq2,3\nq3,4\n")
    Path("weights.csv").write_text("feature,weight\nq1,3\nq2,1\n")
    line = "assess items.csv new --budget 6 --features costs.csv --target weights.csv"
    assert cli.json(line)["spent"] == 5
    Path("r.csv").write_text("entity,feature,value\nnew,q1,1\nnew,q2,0\n")
    assert cli.json(f"{line} --results r.csv")["results"][0]["estimate"] == 0.75


def test_the_replay_shows_its_rivals(cli, known):
    line = "assess items.csv --replay --budget 40 --goal gap --order-by level --n-splits 2"
    facts = cli.json(f"{line} --report page.html")
    methods = [row["method"] for row in facts["summary"]]
    assert methods == ["assessment", "plain mean", "copy of baseline"]
    assert facts["settings"]["design"] == "ordered"
    assert Path("page.html").exists()
    assert not Path("items.assessment.json").exists()
