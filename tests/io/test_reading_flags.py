"""The flags that skip rows, recode words and limit a code to some columns."""

from pathlib import Path

import numpy as np
import pytest

from skillinfer import DataWarning, Population
from skillinfer.cli.reading import cell_options, sheet_options
from skillinfer.cli.shared_options import Dialect
from skillinfer.io import read_column_names, read_new_table, read_table

INPUTS = Path(__file__).parent / "inputs"


def test_skip_rows_takes_lists_and_ranges():
    assert sheet_options(Dialect(skip_rows=["2,4-6", "9"]))["skip_rows"] == [2, 4, 5, 6, 9]


@pytest.mark.parametrize("text", ["x", "3-2", "-1", "", "1-999999999"])
def test_faulty_skip_rows(text):
    with pytest.raises(ValueError, match="--skip-rows"):
        sheet_options(Dialect(skip_rows=[text]))


@pytest.mark.parametrize(
    ("typed", "recode"),
    [
        (["No=0, Yes, a lot=1.5", "Refused="], {"No": 0, "Yes, a lot": 1.5, "Refused": None}),
        (["q1,q2=1=5,5=1", "None=-1"], {"q1,q2": {"1": 5, "5": 1}, "None": -1}),
    ],
)
def test_recode(typed, recode):
    assert cell_options(Dialect(recode=typed))["recode"] == recode


@pytest.mark.parametrize("text", ["Agree", "Agree=four", "No=0,Yes"])
def test_faulty_recode(text):
    with pytest.raises(ValueError, match="WORD=NUMBER"):
        cell_options(Dialect(recode=[text]))


def test_a_cell_with_an_equals_sign_is_not_taken_for_a_column(saved):
    options = cell_options(Dialect(na_values=["9=refused", "b=2"]))
    values = read_table(saved("id,a,b\nx,9=refused,2\ny,2,9\n"), **options).values
    np.testing.assert_array_equal(values, [[np.nan, np.nan], [2, 9]])


def test_column_names_after_skipped_rows(saved):
    assert read_column_names(saved("x,y,z\nid,a,b\np,1,2\n"), skip_rows=1) == ["id", "a", "b"]


def test_new_entities_are_spelt_as_the_table_though_they_lack_columns(saved):
    options = {"na_values": {"q1": 99, "q2": 99}, "recode": {"Agree": 4}}
    pop = Population.from_dataframe(read_table(INPUTS / "code_scoped.csv", **options).values)
    path = saved("id,q1,q3,exam,Mean of items\nnew,99,Agree,99 ± 2,4\n")
    new = read_new_table(path, pop, **options)
    np.testing.assert_array_equal(new.values, [[np.nan, 4, 99]])
    np.testing.assert_array_equal(new.standard_errors, [[np.nan, np.nan, 2]])


def test_a_new_file_with_its_own_layout(saved):
    pop = Population.from_dataframe(read_table(INPUTS / "likert_ends.csv").values)
    path = saved("who,item,value\nx,calm,9\nx,calm,2\nx,rested,3\n")
    with pytest.warns(DataWarning, match="row 2, as asked"):
        new = read_new_table(path, pop, own_layout=True, long=("who", "item", "value"), skip_rows=2)
    assert new.values.to_dict("index") == {"x": {"calm": 2, "rested": 3}}
