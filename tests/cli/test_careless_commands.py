"""What the commands say of careless respondents without being asked."""

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def answers(cli):
    rng = np.random.default_rng(0)
    traits = rng.normal(size=(200, 3)).repeat(6, axis=1) * np.tile([1, -1], 9)
    values = (3 + traits + rng.normal(0, 0.6, traits.shape)).round().clip(1, 5)
    frame = pd.DataFrame(values).add_prefix("q").rename(index="p{}".format).rename_axis("person")
    frame.loc["p7"] = 4
    frame.to_csv("q.csv")
    return frame


def test_inspect_names_them(cli, answers, table):
    assert "looks careless: 'p7'" in cli("inspect q.csv").stdout
    assert {"entity": "p7", "reason": "constant"} in cli.json("inspect q.csv")["careless"]
    assert "careless" not in cli("inspect t.csv").stdout.lower()


def test_predict_marks_their_rows(cli, answers):
    answers.iloc[6:9, :12].to_csv("new.csv")
    rows = cli.json("predict q.csv --new new.csv --method kalman")["predictions"]
    assert {row["entity"]: row["careless"] for row in rows} == {
        "p6": "",
        "p7": "constant",
        "p8": "",
    }


def test_an_interview_tells_its_owner_and_not_the_respondent(cli, answers):
    line = "interview q.csv -k 12 --method kalman --state s.json"
    seen = cli(f"{line} --respondent -o out.csv", "4\n" * 12)
    assert "careless" not in seen.stdout + seen.stderr
    assert "careless" not in cli.json(f"{line} --respondent")
    assert set(pd.read_csv("out.csv")["careless"]) == {"constant"}
    assert "look careless" in cli(line).stdout
