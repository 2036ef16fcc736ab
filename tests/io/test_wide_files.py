"""A wide file's scores are parsed as one column, which must read as a column at a time does."""

import numpy as np
import pandas as pd
import pytest

from skillinfer.io import delimited, read_table

WIDTH = 1001


def outcome(path):
    try:
        table = read_table(path)
    except ValueError as error:
        return str(error)
    return table.values.to_csv(), table.attributes.to_csv(), table.left_out


@pytest.mark.parametrize(
    ("sep", "edits", "is_quick"),
    [
        (",", {}, True),
        (",", {(1, 0): "", (1, 1): "", (4, 0): ""}, True),
        (",", {(row, 0): "" for row in range(5)}, True),
        ("\t", {(1, 0): "007", (2, 0): "NA", (1, 5): "n/a", (2, -1): "", (4, -1): ""}, True),
        (",", {(2, 0): '"a, b"', (3, 9): " 0.1234567890123456789", (2, 7): " "}, True),
        (";", {(1, 4): "0,5", (2, 8): "0,25"}, True),
        (",", {(0, 2): "family"} | {(row, 2): f"kind {row}" for row in range(1, 5)}, True),
        (",", {(0, 1): "rank", (3, 6): "inf"}, True),
        (",", {(2, 0): '"two\nlines"'}, False),
        (",", {(2, 6): '"1"'}, False),
        (",", {(3, 6): "50%"}, False),
        (",", {(3, 6): "True"}, False),
        (",", {(3, 6): "1,1"}, False),
    ],
)
def test_both_ways_read_the_same(tmp_path, monkeypatch, sep, edits, is_quick):
    scores = np.random.default_rng(0).integers(0, 2, (4, WIDTH))
    rows = [["model", *(f"q{j}" for j in range(WIDTH))]]
    rows += [[f"m{i}", *map(str, row)] for i, row in enumerate(scores)]
    for (row, column), text in edits.items():
        rows[row][column] = text
    path = tmp_path / "items.csv"
    path.write_text("\n".join(map(sep.join, rows)))
    widths, read_typed = [], delimited._read_typed
    monkeypatch.setattr(
        delimited, "_read_typed", lambda *given: widths.append(given[2]) or read_typed(*given)
    )
    quick = outcome(path)
    assert (max(widths) < WIDTH) == is_quick
    if not edits:
        assert pd.read_csv(path, index_col=0).astype(float).to_csv() == quick[0]
    monkeypatch.setattr(delimited, "_read_wide", lambda *_: None)
    assert outcome(path) == quick
