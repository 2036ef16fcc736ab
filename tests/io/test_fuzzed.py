"""Kinds of input on which tests/fuzz found a fault."""

import warnings
import zipfile

import numpy as np
import pytest

from skillinfer.io import read_table


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("<v>7</v>", "<v>seven</v>"),
        ('r="B2"', 'r="2B"'),
        ('r="B2"', 'r="B2" s="99"'),
        ('t="n"><v>7', 't="s"><v>7'),
        ("<pageMargins ", '<pageMargins x="1" '),
        ("<dimension ", '<dimension x="1" '),
    ],
)
def test_a_sheet_that_makes_no_sense_is_damaged(workbook, old, new):
    path = workbook(scores=[["model", "a"], ["x", 7], ["y", 8]])
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, xml in parts.items():
            archive.writestr(name, xml.replace(old, new) if "sheet1" in name else xml)
    with pytest.raises(ValueError, match="the workbook is damaged"):
        read_table(path)


def test_huge_cells_are_read_without_a_warning(saved):
    rows = "".join(f"m{i},1e308,1e308,{i}.5,{(-1) ** i}e308\n" for i in range(12))
    long = "model,task,score,stderr\nm,a,1e308,1e300\nm,b,2,0.1\nn,a,3,0.2\n"
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        wide = read_table(saved("model,a,b,final score,rank_x\n" + rows))
        widened = read_table(saved(long), long=("model", "task", "score"))
    np.testing.assert_array_equal(wide.values[["a", "b"]], 1e308)
    assert widened.values.loc["m", "a"] == 1e308
    assert widened.standard_errors.loc["m", "a"] == 1e300
