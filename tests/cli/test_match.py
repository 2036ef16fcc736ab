from pathlib import Path

import pandas as pd
import pytest

from skillinfer import Population

pytestmark = pytest.mark.filterwarnings("ignore::skillinfer.DataWarning")
ONE = "match t.csv a=55 e=45 --method kalman"


@pytest.fixture
def profile(table):
    return Population.from_dataframe(table).profile().observe_many({"a": 55, "e": 45})


def same(records, expected):
    pd.testing.assert_frame_equal(pd.DataFrame(records), expected, check_dtype=False)


def test_the_nearest_are_the_librarys(cli, table, profile):
    facts = cli.json(f"{ONE} -k 3 --level 0.8")
    same(facts["nearest"], profile.nearest(3, level=0.8))
    assert facts["observed"] == {"a": 55, "e": 45}
    assert facts["nearest"][0]["match"] in cli(ONE).stdout.splitlines()[4]
    same(cli.json(f"{ONE} --among m1,m2")["nearest"], profile.nearest(among=["m1", "m2"]))
    jobs = table[["a", "b", "f"]][:5].rename("job-{}".format).rename_axis("job")
    jobs.to_csv("jobs.csv")
    same(cli.json(f"{ONE} --among jobs.csv")["nearest"], profile.nearest(among=jobs))
    assert "would overwrite an input" in cli.error(f"{ONE} --among jobs.csv -o jobs.csv")


def test_a_batch_is_written(cli, table):
    new = table[["a", "c", "g"]][:4]
    new.to_csv("new.csv")
    batch, line = Population.from_dataframe(table).predict(new), "match t.csv --method kalman"
    assert "Wrote 8 matches" in cli(f"{line} --new new.csv -k 2 -o out.csv").stdout
    same(pd.read_csv("out.csv"), batch.nearest(2))
    same(cli.json(f"{line} --new new.csv --required m9")["shortfalls"], batch.shortfalls("m9"))
    shown = cli(f"{line} --new new.csv --required m9 -k 2").stdout
    assert [row[:2] for row in shown.splitlines()[4:-2]] == new.index.repeat(2).tolist()


@pytest.mark.parametrize("required", ["b=52 --required f=48.5", "long.csv", "row.csv"])
def test_a_requirement_comes_from_pairs_or_a_file(cli, profile, required):
    Path("long.csv").write_text("Feature,Required\nb,52\nf,48.5\nc,\n")
    Path("row.csv").write_text("job,b,f\nwelder,52,48.5\n")
    found = cli.json(f"{ONE} --required {required} --lower-is-better f")["shortfalls"]
    same(found, profile.shortfalls({"b": 52, "f": 48.5}, lower_is_better=["f"]))


def test_a_method_without_intervals_says_so(cli, table):
    result = cli("match t.csv a=55 --method knn")
    assert "no intervals or chances" in result.stderr
    assert "n/a" in result.stdout


@pytest.mark.parametrize("more", ["", "--among t.csv", "--required b=52"])
def test_the_plot_names_its_reference(cli, profile, more):
    cli(f"{ONE} {more} --plot p.svg")
    name = "reference" if "required" in more else profile.nearest(1)["match"].item()
    assert f"<!-- {name} -->" in Path("p.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("match t.csv", "either as NAME=VALUE"),
        (f"{ONE} -k 0", "-k must be"),
        (f"{ONE} --required nobody", "unknown entity"),
        (f"{ONE} --required m1 --required a=3", "came with others"),
        (f"{ONE} --required t.csv", "it has 60 rows"),
        (f"{ONE} --required absent.csv", "absent.csv"),
        (f"{ONE} --required m1 --among m2", "give one"),
        (f"{ONE} --lower-is-better a", "give --required"),
        (f"{ONE} --plot p.doc", ".png, .svg or .pdf"),
        ("match t.csv --new t.csv --plot p.png", "of one entity"),
    ],
)
def test_bad_input_is_named(cli, table, line, message):
    assert message in cli.error(line)


@pytest.mark.parametrize("source", ["t.csv", "t.model"])
def test_an_open_job_is_both_candidate_and_requirement(cli, table, source):
    cli("fit t.csv --method kalman -o t.model")
    table[:3][["a", "b"]].assign(salary=[70, 90, 80]).to_csv("jobs.csv")
    line = f"match {source} --method kalman a=50 c=51 --among jobs.csv"
    assert ("--exclude" if source == "t.model" else "delete that column") in cli.error(line)
    if source == "t.model":
        rows = cli.json(f"{line} --exclude salary --required m1")["shortfalls"]
        wanted = table.loc["m1", ["a", "b"]].to_dict()
        assert {row["feature"]: row["required"] for row in rows} == pytest.approx(wanted)


def test_a_requirements_other_numbers_can_be_left_out(cli, table):
    cli("fit t.csv --method kalman -o t.model")
    table[:1][["a", "b"]].assign(salary=70).to_csv("job.csv")
    facts = cli.json("match t.model --method kalman c=51 --required job.csv --exclude salary")
    assert {row["feature"] for row in facts["shortfalls"]} == {"a", "b"}
