from pathlib import Path

QUICK = "select t.csv --method kalman --n-splits 3 --no-extremes"


def test_min_per_scale_reaches_the_plan_and_its_test(cli, side_files):
    line = f"{QUICK} --targets scales.csv --required a,b,c"
    facts = cli.json(f"{line} -k 5 --min-per-scale 2")
    assert [row["scale"] for row in facts["plan"]] == list("xxxyy")
    assert [row["n_asked"] for row in facts["reliability"]] == [3, 2]
    assert "--min-per-scale is 2, but that takes 5" in cli.error(f"{line} -k 4 --min-per-scale 2")


def test_by_says_what_it_finds(cli, table, side_files):
    side_files.assign(half=table["h"] > table["h"].median(), age=range(60)).to_csv("meta.csv")
    line = f"{QUICK} -k 1 --required a --targets scales.csv --attributes meta.csv"
    result = cli(f"{line} --by half,family --report plan.html")
    for text in (result.output, Path("plan.html").read_text("utf-8")):
        assert " ".join(text.split()).count("the gap in y between half True and half False") == 1
    assert "the gap in y between half True" in cli(f"{line} --by half --json").stderr
    slices = cli.json(f"{line} --by age,family")["slices"]
    assert (len(slices["age"]), list(slices)) == (2 * 4, ["age", "family"])
    assert "--plan-only" in cli.error(f"{line} --by half --plan-only")
    assert "needs --targets" in cli.error(f"{QUICK} -k 1 --attributes meta.csv --by half")


def test_a_typed_obs_noise_is_not_taken_for_the_default(cli, table):
    table.assign(a_stderr=1.0).to_csv("t.csv")
    assert cli.json(f"{QUICK} -k 1 --noise stderr")["settings"]["obs_noise"] == "stderr"
    assert "leave the other out" in cli.error(f"{QUICK} -k 1 --noise stderr --obs-noise 0.02")
