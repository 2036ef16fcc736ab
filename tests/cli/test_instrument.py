"""The commands on a questionnaire whose answers were exported as words."""

import numpy as np
import pandas as pd
import pytest

WORDS = {1: "Never", 2: "Seldom", 3: "Often", 4: "Always"}
NAMES = ["a1", "a2", "a3", "b1", "b2", "b3"]
ASK = "interview q.model --method kalman --targets scales -k 3 --state p.json"


@pytest.fixture(autouse=True)
def answers(cli):
    rng = np.random.default_rng(0)
    traits = rng.normal(size=(200, 2)).repeat(3, axis=1) * [1, -1, 1, 1, 1, 1]
    raw = (2.5 + 0.7 * traits + rng.normal(0, 0.6, (200, 6))).round().clip(1, 4)
    frame = pd.DataFrame(raw, pd.Index([f"p{i}" for i in range(200)], name="id"), NAMES)
    frame.map(WORDS.get).to_csv("q.csv")
    items = {
        "feature": NAMES,
        "wording": [f"Do you {name.upper()}?" for name in NAMES],
        "labels": "; ".join(f"{n}={words}" for n, words in WORDS.items()),
        "scale": ["Calm"] * 3 + ["Bold"] * 3,
        "key": [1, -1, 1, 1, 1, 1],
    }
    pd.DataFrame(items).to_csv("items.csv", index=False)
    cli("fit q.csv --features items.csv --method kalman -o q.model")
    return frame


def test_a_saved_model_scores_its_scales(cli, answers):
    line = "predict q.model --method kalman a1=Often a2=1 a3=always"
    (calm,) = cli.json(f"{line} --targets Calm --score sum")["predictions"]
    totals = answers["a1"] + 5 - answers["a2"] + answers["a3"]
    assert (calm["target"], calm["mean"], calm["std"]) == ("Calm", 11, 0)
    assert calm["percentile"] == pytest.approx(50 * ((totals < 11).mean() + (totals <= 11).mean()))
    assert "percentile" in cli(f"{line} --targets scales").stdout
    rows = cli.json("predict q.model --method kalman --new q.csv --targets Bold")["predictions"]
    assert [row["mean"] for row in rows] == pytest.approx(answers[NAMES[3:]].mean(axis=1).tolist())


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("predict q.model a1=1 --score sum", "--targets scales"),
        ("predict q.model a1=1 --targets Clam", "'Calm'"),
        ("predict q.model a1=1 --targets Calm,b1", "scales or features"),
        ("predict q.model a1=Rarely", "one of 'Never'"),
        ("predict onet Skill:Writing=0.5 --targets scales", "give --features a table"),
        ("predict q.model a1=1 --targets scales --probabilities p.csv", "leave out --targets"),
        ("interview q.model --respondent", "--state"),
        (f"{ASK} --answer a1=1", "need --step"),
        (f"{ASK} --step --answer a1", "FEATURE=ANSWER"),
        (f"{ASK} --step --answer a1=5", "one of 1, 2, 3, 4"),
    ],
)
def test_a_faulty_request_names_its_cause(cli, line, cause):
    assert cause in cli.error(line)


def test_probabilities_are_written(cli):
    cli("predict q.model --method kalman a1=4 --probabilities p.csv")
    chances = pd.read_csv("p.csv")
    assert list(chances) == ["entity", "feature", "level", "probability"]
    sums = chances.groupby("feature")["probability"].sum()
    assert sums.to_dict() == pytest.approx(dict.fromkeys(NAMES[1:], 1))


def test_a_respondent_sees_questions_and_nothing_else(cli):
    line = f"{ASK} --required a1,a2,a3 --respondent -o scores.csv"
    result = cli(line, "Always\n2.5\n4\nnever\n")
    assert "1. Do you A1?\n   1  Never\n   2  Seldom" in result.stdout
    assert "Not taken" in result.stdout
    for word in ("expected", "variance", "Calm", "a1", "outside", "Note"):
        assert word not in result.stdout + result.stderr
    assert pd.read_csv("scores.csv", index_col="target").loc["Calm", "mean"] == 2


def test_a_form_drives_the_interview_one_call_at_a_time(cli):
    step = f"{ASK} --step --respondent"
    facts = cli.json(step, "2\n")
    assert set(facts) == {"observed", "skipped", "next_question", "ending", "state", "notes"}
    first = facts["next_question"]
    assert first["choices"] == [{"value": n, "label": words} for n, words in WORDS.items()]
    assert (facts["observed"], "mean" in first) == ({}, False)
    facts = cli.json(f"{step} --answer {first['feature']}=skip")
    assert facts["skipped"] == [first["feature"]]
    facts = cli.json(f"{step} --undo")
    while question := facts["next_question"]:
        facts = cli.json(f"{step} --answer {question['feature']}=Often")
        assert facts == cli.json(f"{step} --answer {question['feature']}=3")
    typed = cli.json(ASK.replace("p.json", "other.json"), "3\n3\n3\n")
    assert typed["predictions"] == cli.json(f"{ASK} --step")["predictions"]
    assert list(typed["observed"]) == list(facts["observed"])
    assert len(facts["observed"]) == 3


def test_a_form_may_send_several_answers(cli):
    facts = cli.json(f"{ASK} --step --answer a1=2 --answer b1=Never")
    assert facts["observed"] == {"a1": 2, "b1": 1}


def test_a_respondent_is_spared_the_notes_on_the_table(cli, answers):
    answers.assign(same=1).to_csv("same.csv")
    line = "interview same.csv --method kalman --state s.json --step"
    assert cli(line).stderr
    assert not cli(f"{line} --respondent").stderr
