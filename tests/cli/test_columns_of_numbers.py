from pathlib import Path

from skillinfer._present.rounding import interval_columns, percents


def test_intervals_share_their_digits_unless_their_units_differ():
    alike = interval_columns([0.5, 0.5, 0.5], [0.45, 0.3, 0.2], [0.55, 0.7, 0.8])
    assert alike == (["0.50"] * 3, ["0.45 to 0.55", "0.30 to 0.70", "0.20 to 0.80"])
    unlike = interval_columns([0.5, 1512.0], [0.4, 1312.0], [0.6, 1712.0])
    assert unlike[0] == ["0.50", "1,510"]


def test_the_terminal_gives_a_column_one_format(cli, side_files):
    Path("costs.csv").write_text("feature,cost\na,0.25\nb,8\n")
    rows = cli("select t.csv -k 2 --required a,b --features costs.csv --plan-only").stdout
    assert [row.split()[2:4] for row in rows.splitlines()[-2:]] == [["0.25"] * 2, ["8.00", "8.25"]]


def test_a_share_is_never_rounded_to_none_or_all():
    shares = [0, 0.004, 0.5, 0.996, 1, float("nan")]
    assert percents(shares) == ["0%", "under 1%", "50%", "over 99%", "100%", "n/a"]
