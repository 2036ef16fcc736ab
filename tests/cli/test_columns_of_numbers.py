from math import inf, nan

import pytest

from skillinfer._present.rounding import aligned, interval_columns


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ([560.0, 3.0], ["560", "3"]),
        ([0, 0.14, 294.48], ["0.00", "0.14", "294.48"]),
        ([1 / 3, -1e-9, nan, inf], ["0.3333", "0.0000", "n/a", "inf"]),
        ([1e-12, 3e-11], ["1.000e-12", "3.000e-11"]),
        ([0.0, nan], ["0", "n/a"]),
    ],
)
def test_a_column_has_one_format(values, texts):
    assert aligned(values) == texts


def test_intervals_share_their_digits_unless_their_units_differ():
    alike = interval_columns([0.5, 0.5, 0.5], [0.45, 0.3, 0.2], [0.55, 0.7, 0.8])
    assert alike == (["0.50"] * 3, ["0.45 to 0.55", "0.30 to 0.70", "0.20 to 0.80"])
    unlike = interval_columns([0.5, 1512.0], [0.4, 1312.0], [0.6, 1712.0])
    assert unlike[0] == ["0.50", "1,510"]
