"""Seeded properties: a table written in any form reads back the same."""

import csv
import io
import sys
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from skillinfer.io import atomic_write, read_records, read_table, write_table

AWKWARD = ["NA", "007", "=1+1", "-x", "@a", "'=b", "<script>", "a,b", "a;b", 'say "hi"', "Café"]
AWKWARD += ["it's", "a|b", "1.5", "null", "#N/A", "True", "C:\\x", "two words"]
SUFFIXES = [".csv", ".tsv", ".csv.gz", ".tsv.gz", ".xlsx", ".parquet"]


def random_table(rng):
    n_rows, n_features = rng.integers(1, 9), rng.integers(1, 6)
    scores = rng.normal(size=(n_rows, n_features)) * 10.0 ** rng.integers(-12, 12, n_features)
    scores[rng.random(scores.shape) < 0.25] = np.nan
    labels, features = (rng.choice(AWKWARD, n, replace=False).tolist() for n in scores.shape)
    return pd.DataFrame(scores, index=pd.Index(labels, name="model"), columns=features)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_what_is_written_reads_back_exactly(tmp_path, suffix):
    if suffix in (".xlsx", ".parquet"):
        pytest.importorskip("openpyxl" if suffix == ".xlsx" else "pyarrow")
    for seed in range(15):
        frame = random_table(np.random.default_rng(seed))
        write_table(frame, tmp_path / f"t{suffix}")
        read = read_table(tmp_path / f"t{suffix}").values
        pd.testing.assert_frame_equal(read, frame, check_exact=True, obj=f"seed {seed}")


def test_any_mix_of_saved_forms_reads_back_exactly(saved):
    for seed in range(150):
        rng = np.random.default_rng(seed)
        frame = random_table(rng).rename(index={"'=b": "b"}, columns={"'=b": "b"})
        sep, mark = rng.choice([",.", ";.", ";,", "\t.", "\t,", "|.", ",,"])
        dress = rng.choice(["{}", "{}%", " {} ", "**{}**", "{}*"])
        hole = rng.choice(["", "-", "N/A", "—"])
        rows = [["Scores of May"], []] * rng.integers(2) + [["model", *frame]]
        for label, scores in zip(frame.index, frame.to_numpy().tolist(), strict=True):
            texts = [hole if x != x else dress.format(repr(x).replace(".", mark)) for x in scores]
            rows += [[label, *texts]] + [[]] * (rng.random() < 0.1)
        text = io.StringIO()
        quoting = int(rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
        newline = str(rng.choice(["\n", "\r\n"]))
        csv.writer(text, delimiter=sep, quoting=quoting, lineterminator=newline).writerows(rows)
        path = saved(text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])))
        read = read_table(path).values
        pd.testing.assert_frame_equal(read, frame, check_exact=True, obj=f"seed {seed}")


def test_long_form_reads_back_exactly(tmp_path):
    for seed in range(20):
        frame = random_table(np.random.default_rng(seed))
        write_table(frame.reset_index().melt("model"), tmp_path / "t.csv", index=False)
        read = read_table(tmp_path / "t.csv", long=("model", "variable", "value")).values
        pd.testing.assert_frame_equal(read, frame, check_exact=True, obj=f"seed {seed}")


@pytest.mark.parametrize("name", ["onet", "esco"])
def test_bundled_table_keeps_every_digit(name):
    path = files("skillinfer") / "datasets" / f"{name}.csv.gz"
    table = read_table(path)
    expected = pd.read_csv(path, index_col=0, dtype=object).map(float)
    np.testing.assert_array_equal(table.values, expected)
    assert list(table.values.index) == [label.strip() for label in expected.index]
    assert table.left_out == ()


def test_formulas_stay_text(tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    frame = pd.DataFrame({"=h": ["+t"], "a": [-1.0]}, index=pd.Index(["=1+1"], name="@n"))
    write_table(frame, tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "'@n,'=h,a\n'=1+1,'+t,-1.0\n"
    write_table(frame, tmp_path / "t.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    assert [cell.data_type for row in sheet for cell in row] == ["s"] * 5 + ["n"]
    for name in ("t.csv", "t.xlsx"):
        assert read_records(tmp_path / name).equals(frame.reset_index())


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_other_column_types_and_labels_of_two_levels(tmp_path, suffix):
    pytest.importorskip("openpyxl")
    pytest.importorskip("pyarrow")
    index = pd.MultiIndex.from_tuples([("x", "a"), ("x", "b")], names=["entity", "feature"])
    columns = {"f": np.float32([0.1, 2]), "i": pd.array([1, None], "Int64"), "t": ["u", None]}
    write_table(pd.DataFrame(columns, index=index), tmp_path / f"t{suffix}")
    assert read_records(tmp_path / f"t{suffix}").fillna({"i": 0, "t": ""}).to_dict("list") == {
        "entity": ["x", "x"],
        "feature": ["a", "b"],
        "f": [float(np.float32(0.1)), 2],
        "i": [1, 0],
        "t": ["u", ""],
    }


def test_unknown_suffix(tmp_path):
    with pytest.raises(ValueError, match=r"\.parquet"):
        write_table(pd.DataFrame({"a": [1]}), tmp_path / "t.xls")


def test_failed_write_keeps_the_old_file(saved, tmp_path):
    def fail_halfway():
        with atomic_write(path) as temporary:
            temporary.write_text("half")
            raise KeyboardInterrupt

    path = saved("old")
    with pytest.raises(KeyboardInterrupt):
        fail_halfway()
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_file_held_for_a_moment_is_replaced(saved, monkeypatch):
    def held_once(source, target):
        monkeypatch.undo()
        raise PermissionError

    path = saved("old")
    monkeypatch.setattr(Path, "replace", held_once)
    with atomic_write(path) as temporary:
        temporary.write_text("new")
    assert path.read_text() == "new"


def test_a_file_held_for_good_is_named_and_kept(saved, tmp_path, monkeypatch):
    def held(source, target):
        raise PermissionError

    if sys.platform != "win32":
        monkeypatch.setattr(Path, "replace", held)
    path = saved("old")
    path.chmod(0o444)
    refusal = pytest.raises(PermissionError, match=f"{path.name}: .* open in another program")
    with path.open("rb"), refusal, atomic_write(path) as temporary:
        temporary.write_text("new")
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_written_file_has_normal_permissions(saved, tmp_path):
    with atomic_write(tmp_path / "new") as temporary:
        temporary.write_text("new")
    assert (tmp_path / "new").stat().st_mode == saved("plain").stat().st_mode


def test_missing_folder(tmp_path):
    with pytest.raises(FileNotFoundError, match="no folder"), atomic_write(tmp_path / "a" / "b"):
        pass
