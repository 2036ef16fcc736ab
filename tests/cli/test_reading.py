from pathlib import Path

import pandas as pd
import pytest

from skillinfer import Population


def test_inspect_finds_what_was_planted(cli, table):
    frame = table.assign(Rank=range(1, 61), flat=1.0, echo=table["a"] * 2, maker="acme")
    frame.loc["m1", "a":"h"] = frame.loc["m0", "a":"h"]
    frame.loc["m1", "echo"] = frame.loc["m0", "echo"]
    frame.loc["m5", "h"] = None
    frame.to_csv("t.csv")
    facts = cli.json("inspect t.csv")
    assert (facts["n_features"], facts["attributes"]) == (10, ["maker"])
    assert facts["twins"]["example"] == ["m0", "m1"]
    assert [row["feature"] for row in facts["features"] if row["constant"]] == ["flat"]
    assert (facts["correlations"][0]["a"], facts["correlations"][0]["b"]) == ("a", "echo")
    result = cli("inspect t.csv")
    for expected in ("'Rank'", "pass --keep to read", "Constant: 'flat'", "Holes: 1 of 60"):
        assert expected in result.stdout
    assert result.stderr == ""


def test_options_reach_the_reader(cli):
    Path("long.csv").write_text(
        "who|what|score|run\nm|a|1,5|x\nm|a|2,5|x\nm|b|later|x\nn|a|4|x\nn|b|5|x\nn|b|99|y\n"
    )
    features = cli.json(
        "inspect long.csv --long who,what,score --where run=x --duplicates mean "
        "--na-values later --sep '|' --decimal ,"
    )["features"]
    assert [(row["min"], row["max"]) for row in features] == [(2, 4), (5, 5)]


def test_the_more_particular_bound_wins(cli, side_files):
    features = cli.json("inspect t.csv --bounds a=-5, --features costs.csv --bounds 1,99")[
        "features"
    ]
    bounds = {row["feature"]: (row["lower"], row["upper"]) for row in features}
    assert (bounds["a"], bounds["b"], bounds["h"]) == ((-5, None), (0, 100), (1, 99))


def test_wide_scales_turn_normalize_on_unless_told_not_to(cli, table):
    table.assign(elo=table["a"] * 100).to_csv("t.csv")
    result = cli("fit t.csv -o on --method kalman")
    assert result.stderr.count("Turned on --normalize") == 1
    cli("fit t.csv -o off --method kalman --no-normalize")
    assert [Population.load(name).normalize for name in ("on", "off")] == [True, False]
    assert [cli.json(f"inspect {name}")["normalize"] for name in ("on", "off")] == [True, False]


def test_a_model_can_be_narrowed_but_has_no_layout(cli, table):
    table.rename(columns={"a": "x, y"}).to_csv("t.csv")
    cli("fit t.csv -o saved --method kalman")
    facts = cli.json("""inspect saved --columns '"x, y",b' --exclude m0""")
    assert (facts["n_entities"], facts["n_features"]) == (59, 2)
    assert "--sheet is for reading a file" in cli.error("inspect saved --sheet 2")


def test_side_attributes_are_matched_by_label(cli, side_files):
    side_files.iloc[:0:-1].to_csv("meta.csv")
    assert "no row for 1 entity: 'm0'" in cli("fit t.csv --attributes meta.csv -o saved").stderr
    family = Population.load("saved").attributes["family"]
    assert pd.isna(family["m0"])
    assert family.iloc[1:].tolist() == side_files["family"].iloc[1:].tolist()


def test_correlations_are_over_the_shared_rows(cli, sparse):
    pairs, expected = cli.json("inspect holes.csv --top 28")["correlations"], sparse.corr()
    assert len(pairs) == 28
    for pair in pairs:
        assert pair["r"] == pytest.approx(expected.loc[pair["a"], pair["b"]])
        assert pair["n"] == len(sparse[[pair["a"], pair["b"]]].dropna())
