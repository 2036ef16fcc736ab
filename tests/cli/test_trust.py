from pathlib import Path

import pandas as pd


def test_rows_outside_the_table_are_marked(cli, table):
    Path("new.csv").write_text("model,a,b\nusual,52,51\nbest,120,110\n")
    result = cli("predict t.csv --new new.csv --method kalman")
    marked = {line.split()[0] for line in result.stdout.splitlines() if "outside the table" in line}
    assert marked == {"best"}
    assert "For 'best', it is too strong" in result.stderr
    cli("predict t.csv --new new.csv --method kalman -o out.csv")
    outside = pd.read_csv("out.csv").groupby("entity")["outside"].all()
    assert outside.to_dict() == {"best": True, "usual": False}


def test_one_entity_outside_gets_one_note(cli, table):
    facts = cli.json("predict t.csv a=-40 --method kalman")
    assert (facts["outside"], facts["outside_reason"], len(facts["notes"])) == (True, "too weak", 1)
    assert cli.json("predict t.csv a=50 --method kalman")["outside"] is False
    assert cli.json("interview t.csv --method kalman -k 1", "200\n")["outside"] is True


def test_designs_have_flags(cli, table):
    pd.DataFrame({"step": range(60, 0, -1)}, table.index).to_csv("meta.csv")
    line = "evaluate t.csv --method kalman --attributes meta.csv -o rows.csv"
    assert "1 block by step" in cli(f"{line} --order-by step --n-splits 1").stdout
    assert set(pd.read_csv("rows.csv")["entity"]) == {f"m{i}" for i in range(12)}
    cli(f"{line} --test m3,m9")
    assert set(pd.read_csv("rows.csv")["entity"]) == {"m3", "m9"}
    assert "--folds or --order-by, not both" in cli.error(f"{line} --folds 2 --order-by level")
    select = "select t.csv --method kalman -k 2 --order-by level --n-splits 3"
    assert cli.json(select)["settings"]["n_train"] == [30, 40, 50]


def test_the_answer_speaks_of_the_strongest(cli, table):
    for command in ("evaluate t.csv", "select t.csv -k 2"):
        line = f"{command} --method kalman --n-splits 2"
        assert "the strongest" in cli(line).stdout.split("\n\n")[1]
        assert "strongest" not in cli(f"{line} --no-extremes").stdout


def test_narrow_intervals_are_said_once_with_or_without_details(cli, table):
    (table + 3 * (table["a"] - 57).clip(lower=0).to_numpy()[:, None] * ([0, 1] * 4)).to_csv("t.csv")
    line = "select t.csv -k 1 --required a --method kalman --n-splits 2"
    note = next(each for each in cli.json(line)["notes"] if "narrow for the strongest" in each)
    share = note.partition("covers ")[2].split()[0]
    for flag in ("", "--details"):
        screen = cli(f"{line} {flag}").output
        assert screen.count("too narrow for the strongest") == 1
        assert f"they contained {share} of" in screen
        assert "kalman covers" not in screen


def test_levels_and_min_support(cli, sparse):
    sparse.assign(a=sparse["a"] // 25, h=sparse["h"].head(9)).to_csv("t.csv")
    Path("features.csv").write_text("feature,levels\na,0..4\n")
    assert "none of its levels" in cli.error("predict t.csv --features features.csv a=1.5")
    assert "h" not in cli.json("select t.csv -k 8 --min-support 10 --plan-only")["features"]
