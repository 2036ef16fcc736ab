from pathlib import Path

import numpy as np
import pandas as pd

from skillinfer._present.columns import with_even_numbers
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


def test_rounding_moves_no_interval_by_over_a_tenth_of_its_half_width():
    rng = np.random.default_rng(0)
    for _ in range(200):
        means, halves = rng.normal(0, 1000, 5), 10 ** rng.uniform(-2, 3, 5)
        spans = interval_columns(means, means - halves, means + halves)[1]
        lower = [float(span.partition(" to ")[0].replace(",", "")) for span in spans]
        assert (np.abs(lower - (means - halves)) <= halves / 10).all()


def test_a_value_that_is_small_for_its_column_keeps_two_digits():
    values, unknown = [1255.9, 59.7, 61.2, 0.6557, 0.0224, 0.0], [float("nan")] * 6
    assert interval_columns(values, unknown, unknown)[0][3:] == ["0.66", "0.022", "0.0"]
    doses = pd.DataFrame({"dose": [548.2, 689.0, 324.0, 210.0, 5.0, 0.084]})
    assert with_even_numbers(doses)["dose"].tolist()[3:] == ["210", "5", "0.084"]
