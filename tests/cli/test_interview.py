from pathlib import Path

import pytest

from skillinfer import Population

QUICK = "interview t.csv --method kalman"


def test_it_asks_what_the_library_suggests(cli, table):
    facts = cli.json(f"{QUICK} -k 2", "60\n45\n")
    blank = Population.from_dataframe(table).profile()
    profile = blank.copy()
    for value in (60, 45):
        profile.observe(profile.suggest().features[0], value)
    assert facts["observed"] == profile.observed.to_dict()
    assert facts["uncertainty_left"] == pytest.approx(profile.Sigma.trace() / blank.Sigma.trace())


def test_answers_and_skips_resume_and_can_be_undone(cli, table):
    first = cli.json(QUICK, "60\nskip\n")
    resumed = cli.json(QUICK, "45\nquit\n")
    assert resumed["skipped"] == first["skipped"] != []
    assert list(resumed["observed"].values()) == [60, 45]
    assert first["skipped"][0] not in resumed["observed"]
    undone = cli.json(QUICK, "undo\nu\n")
    assert (undone["observed"], undone["skipped"]) == (first["observed"], [])


def test_a_bad_reply_is_asked_again(cli, table):
    result = cli(f"{QUICK} --bounds 0,100 -k 1", "undo\nhigh\n700\n\n70\n")
    assert result.stdout.count("Not taken") == 4
    assert "After 1 answer and 0 skips" in result.stdout


def test_until_stops_as_soon_as_the_targets_are_known(cli, side_files):
    facts = cli.json("interview t.csv --targets scales.csv --until 0.2", "50\n" * 8)
    assert sorted(name < "e" for name in facts["observed"]) == [False, True]
    assert facts["uncertainty_left"] <= 0.2


def test_required_comes_first_and_the_budget_holds(cli, side_files):
    facts = cli.json(f"{QUICK} --features costs.csv --budget 3 --required d", "50\n" * 8)
    assert next(iter(facts["observed"])) == "d"
    assert len(facts["observed"]) == 3


def test_another_file_is_never_taken_over(cli, table):
    cli(QUICK, "60\n")
    assert "other features" in cli.error(f"{QUICK} --exclude h")
    Path("notes.json").write_text("[1]")
    assert "not a saved interview" in cli.error(f"{QUICK} --state notes.json")
    assert Path("notes.json").read_text() == "[1]"
