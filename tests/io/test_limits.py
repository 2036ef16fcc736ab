import gzip
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from skillinfer.io import limits, read_table, write_table


def test_check_size():
    limits.check_size(limits.MAX_CELLS // limits.MAX_FEATURES, limits.MAX_FEATURES)
    limits.check_size(2500, 200_000)
    limits.check_size(3334, 10_002)
    with pytest.raises(ValueError, match=r"10,001 features and 3,334 rows.*at least 3 a row"):
        limits.check_size(3334, 10_001)
    with pytest.raises(ValueError, match="200,001 features; the limit is 200,000"):
        limits.check_size(2, 200_001)
    with pytest.raises(ValueError, match="cells"):
        limits.check_size(limits.MAX_CELLS + 1, 1)


def test_too_many_columns(saved):
    with pytest.raises(ValueError, match="210,000 columns"):
        read_table(saved("a," * 209_999 + "a\n"))


def test_gzip_that_expands_too_far_is_never_held(saved, monkeypatch):
    path = saved(gzip.compress(b"a,b\n" + b"1,2\n" * 10_000))
    monkeypatch.setattr(limits, "MAX_BYTES", 5_000)
    monkeypatch.delattr(gzip, "decompress")
    with pytest.raises(ValueError, match="5,000 bytes"):
        read_table(path)


def test_workbook_that_expands_too_far(workbook, monkeypatch):
    path = workbook(S=[["a", "b"]] + [[1, 2]] * 500)
    monkeypatch.setattr(limits, "MAX_BYTES", path.stat().st_size)
    with pytest.raises(ValueError, match="bytes"):
        read_table(path)


@pytest.mark.parametrize(
    ("suffix", "library"), [(".csv", "csv"), (".xlsx", "openpyxl"), (".parquet", "pyarrow")]
)
def test_too_many_cells(tmp_path, monkeypatch, suffix, library):
    pytest.importorskip(library)
    write_table(pd.DataFrame(np.ones((50, 3)), columns=list("abc")), tmp_path / f"t{suffix}")
    monkeypatch.setattr(limits, "MAX_CELLS", 100)
    with pytest.raises(ValueError, match="limit is 100"):
        read_table(tmp_path / f"t{suffix}")


def test_small_long_table_with_a_huge_pivot(saved):
    rows = "".join(f"m{i},f{i % 9000},1\n" for i in range(60_000))
    with pytest.raises(ValueError, match="60,000 × 9,000"):
        read_table(saved("model,test,score\n" + rows), long=("model", "test", "score"))


def test_import_loads_no_optional_library():
    heavy = {"openpyxl", "clevercsv", "chardet", "markdown_it", "scipy", "skillinfer.population"}
    code = f"import sys, skillinfer.io; sys.exit(bool({heavy} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
