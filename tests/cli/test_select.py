from pathlib import Path

from skillinfer import Population

QUICK = "select t.csv --method kalman"


def test_the_plan_is_the_librarys_and_beats_a_random_one(cli, table):
    facts = cli.json(f"{QUICK} -k 2")
    assert facts["features"] == Population.from_dataframe(table).select(2).features
    assert facts["comparisons"][0]["metric"] == "profile_rmse"
    assert facts["verdict"].startswith("The chosen set is better than a random one")


def test_measuring_everything_is_no_better_than_random(cli, table):
    answer = cli(f"{QUICK} -k 99 --n-splits 3").stdout.split("\n\n")[1]
    assert "No result: this choice cannot be told from a random one." in answer
    assert "saves" not in answer


def test_the_answer_says_what_is_saved(cli, side_files):
    line = f"{QUICK} --features costs.csv -k 2 --required b,f --n-splits 2"
    for flag in ("", "--plan-only"):
        assert cli(f"{line} {flag}").stdout.splitlines()[2:5] == [
            "Measure 2 of the 8 features: b and f.",
            "That saves 6 measurements for each entity (75%).",
            "It costs 2, against 23 for the 7 that have a cost: 91% less.",
        ]


def test_a_budget_with_candidates_and_required(cli, side_files):
    wishes = "--budget 3 --required d --candidates a,b,f,h"
    facts = cli.json(f"{QUICK} --features costs.csv {wishes} --n-splits 2")
    assert (facts["features"][0], set(facts["features"])) == ("d", {"b", "d", "f"})
    assert facts["unpriced"] == ["h"]


def test_targets_and_the_report(cli, sparse, side_files):
    facts = cli.json("select holes.csv -k 2 --targets scales.csv --folds 2 --report plan.html")
    assert facts["comparisons"][0]["metric"] == "target_rmse"
    assert {row["target"]: row["r"] > 0.8 for row in facts["agreement"]} == {"x": True, "y": True}
    assert "asked for substitutes" in Path("plan.html").read_text("utf-8")


def test_plan_only_claims_nothing(cli, table):
    facts = cli.json(f"{QUICK} -k 1 --targets e --plan-only")
    assert facts["features"] == ["e"]
    assert "verdict" not in facts
