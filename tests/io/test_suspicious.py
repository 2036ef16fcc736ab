import numpy as np
import pandas as pd
import pytest

from skillinfer.io import suspicious_cells


def sentences(column):
    return suspicious_cells(pd.DataFrame({"a": column}).rename(index="m{}".format))


@pytest.mark.parametrize(
    "column",
    [
        [0.71, 0.68, 70, 0.74],
        [71, 68, 0.8, 74],
        [30, 95, 0.7, 55, np.nan],
        [1310, 1250, 1.3, 1400],
        [0.14, 0.12, 89, 0.1, 0],
    ],
)
def test_cell_in_another_unit_is_named(column):
    (sentence,) = sentences(column)
    assert "mixed units" in sentence
    assert f"not 'm2' ({column[2]:g})." in sentence


@pytest.mark.parametrize(
    "column",
    [
        [0.2, 1.5, 45, 60, 80, 99],
        [0.01, 0.3, 2, 40, 900],
        [0, 1, 1, 0],
        [np.nan] * 4,
        [0.7, 70],
        [],
    ],
)
def test_failures_and_long_tails_are_not_suspicious(column):
    assert sentences(column) == []


@pytest.mark.parametrize("n_rows", [8, 30, 1000])
def test_centred_columns_are_not_suspicious(n_rows):
    assert suspicious_cells(pd.DataFrame(np.random.default_rng(0).normal(size=(n_rows, 500)))) == []
