"""What is particular to each format: separators, encodings, merges, parts, and hostile text."""

import csv
import io
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from skillinfer import DataWarning
from skillinfer.io import read_features, read_records, read_table, read_targets, write_table

INPUTS = Path(__file__).parent / "inputs"
SCORES = pd.DataFrame(
    {"family": list("ppqqrr"), "a": np.arange(6) / 2, "b": np.arange(6.0) ** 2},
    pd.Index([f"m{i}" for i in range(6)], name="model"),
)


def as_csv(rows, sep=","):
    text = io.StringIO()
    csv.writer(text, delimiter=sep).writerows(rows)
    return text.getvalue()


def test_a_long_question_with_tabs_decides_no_separator():
    values = read_table(INPUTS / "long_question.csv").values
    assert values.shape == (8, 3)
    assert values.loc["p2"].tolist() == [3, 5, 3]


def test_no_quoted_text_changes_the_separator(saved):
    pieces = ["word", " ", ",", ";", "\t", "|", "\n", '"', "'", "1", "\n\n\t"]
    for seed in range(30):
        rng = np.random.default_rng(seed)
        sep, scores = str(rng.choice(list(",;\t|"))), rng.integers(2, 99, (6, 2)) + 0.5
        prose = [f"Say{sep}" + "".join(rng.choice(pieces, rng.choice([5, 1000]))) for _ in range(7)]
        rows = [["model", "a", prose[6], "note"]]
        rows += [[f"m{i}", *scores[i], prose[i]] for i in range(6)]
        values = read_table(saved(as_csv(rows, sep))).values
        np.testing.assert_array_equal(values, scores, err_msg=f"seed {seed}")


@pytest.mark.parametrize("row", [1, 100])
@pytest.mark.parametrize("words", ["word ", "word, ", "a word; ", "a line\n"])
def test_a_very_long_cell(saved, words, row):
    rows = [["model", "answer", "a"], *([f"m{i}", "short", i % 7] for i in range(100))]
    rows[row][1] = long = (words * 30_000).strip()
    limit = csv.field_size_limit()
    table = read_table(saved(as_csv(rows)))
    assert table.values["a"].tolist() == [i % 7 for i in range(100)]
    assert table.attributes["answer"].iloc[row - 1] == long
    assert csv.field_size_limit() == limit


@pytest.mark.parametrize("closed", [False, True])
def test_a_stray_quote_swallows_no_rows(saved, closed):
    lines = [f"m{i},1,2\n" for i in range(20_000)]
    lines[3] = '"m3,1,2\n'
    lines[-3] = 'disk 5",1,2\n' if closed else lines[-3]
    with pytest.raises(ValueError, match="quote"):
        read_table(saved("model,a,b\n" + "".join(lines)))


@pytest.mark.parametrize("row", ["z,5", "z,5,6,7", "z;5;6;7;8"])
def test_the_advice_on_a_ragged_row_works(saved, row):
    path = saved(f"model,a,b\nx,1,2\n{row}\ny,3,4\nw,5,7\n")
    with pytest.raises(ValueError, match=r"row 3 has .* skip_rows=3 "):
        read_table(path)
    table = read_table(path, skip_rows=3)
    assert table.values.T.to_dict("list") == {"x": [1, 2], "y": [3, 4], "w": [5, 7]}
    assert table.attributes.columns.empty


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("name", ["é", "Müller’s “best” – €5"])
def test_one_accent_far_down_decides_the_encoding(saved, encoding, name):
    text = "a,model\n" + "".join(f"0.5,{'m' * 200}{i}\n" for i in range(1500)) + f"1,{name}"
    table = read_table(saved(text.encode(encoding)))
    assert table.values.index[-1] == name
    assert len(table.left_out) == (encoding == "cp1252")


def test_valid_utf8_is_never_taken_for_anything_else(saved):
    for seed in range(40):
        rng = np.random.default_rng(seed)
        blocks = rng.choice([0xC0, 0x410, 0x4E00, 0x1F600], rng.integers(1, 6))
        name = "".join(chr(block + rng.integers(20)) for block in blocks)
        table = read_table(saved(f"model,a\n{name},1\n"))
        assert (list(table.values.index), table.left_out) == ([name], ())


@pytest.mark.parametrize("encoding", ["shift_jis", "utf-16-le"])
def test_the_advice_on_another_encoding_works(saved, encoding):
    path = saved("model,数学\nモデル、甲,1\n".encode(encoding))
    with pytest.raises(ValueError, match="encoding="):
        read_table(path)
    assert read_table(path, encoding=encoding).values.to_dict() == {"数学": {"モデル、甲": 1}}


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_options_of_other_formats_are_refused(tmp_path, suffix):
    write_table(SCORES, path := tmp_path / f"t{suffix}")
    with pytest.raises(ValueError, match="task_metric= applies to"):
        read_table(path, task_metric="acc")
    if suffix != ".xlsx":
        with pytest.raises(ValueError, match="sheet= applies to"):
            read_table(path, sheet=0)


@pytest.fixture
def merged(workbook):
    def save(rows, *ranges):
        path = workbook(S=rows)
        book = pytest.importorskip("openpyxl").load_workbook(path)
        for cells in ranges:
            book.active.merge_cells(cells)
        book.save(path)
        return path

    return save


def test_any_runs_of_merged_cells_are_filled(merged):
    for seed in range(8):
        rng = np.random.default_rng(seed)
        sizes, top = rng.integers(1, 5, 4), int(rng.integers(3))
        families = np.repeat(list("pqrs"), sizes).tolist()
        scores = rng.normal(size=(len(families), 2)).round(3)
        rows = [[]] * top + [["family", "model", "a", "b"]]
        rows += [[family, f"m{i}", *scores[i]] for i, family in enumerate(families)]
        ends = top + 1 + sizes.cumsum()
        ranges = [f"A{end - size + 1}:A{end}" for end, size in zip(ends, sizes, strict=True)]
        table = read_table(merged(rows, *ranges))
        assert table.attributes["family"].tolist() == families
        np.testing.assert_array_equal(table.values, scores)


def test_an_empty_cell_below_a_merge_stays_empty(merged):
    rows = [["model", "family", "a"], ["x", "p", 1], ["y", None, 2], ["z", None, 3]]
    families = read_table(merged(rows, "B2:B3")).attributes["family"]
    assert families.fillna("").tolist() == ["p", "p", ""]


def test_merged_titles_are_no_entities(merged):
    rows = [["Scores"], ["model", "a", "b"], ["Open"], ["x", 1, 2], ["Closed"], ["y", 3, 5]]
    table = read_table(merged(rows, "A1:C1", "A3:C3", "A5:C5"))
    assert table.values.T.to_dict("list") == {"x": [1, 2], "y": [3, 5]}
    assert "row 3, 5" in table.left_out[-1].replace(" and", ",")


def test_merges_that_only_widen_a_column(merged):
    rows = [["model", None, "a", None], ["x", None, 1], ["y", None, 2]]
    table = read_table(
        merged(rows, *(f"{a}{n}:{b}{n}" for n in (1, 2, 3) for a, b in ("AB", "CD")))
    )
    assert table.values.to_dict() == {"a": {"x": 1, "y": 2}}
    assert (list(table.attributes), table.left_out) == ([], ())


@pytest.mark.parametrize("header_row", [None, 2])
def test_a_header_merged_over_two_rows(merged, header_row):
    rows = [["model", "Maths", None, "code"], [None, "a", "b"], ["x", 1, 2, 4], ["y", 3, 5, 9]]
    values = read_table(merged(rows, "A1:A2", "B1:C1", "D1:D2"), header_row=header_row).values
    assert values.index.name == "model"
    assert [name.removeprefix("Maths - ") for name in values] == ["a", "b", "code"]
    assert values.T.to_dict("list") == {"x": [1, 2, 4], "y": [3, 5, 9]}


@pytest.mark.parametrize(
    ("value", "style", "shown"),
    [
        (71.5, "0.0_%", 71.5),
        (71.5, r"0.0\%", 71.5),
        (71.5, "0.0*%", 71.5),
        (71.5, "0.0[$%-409]", 71.5),
        (71.5, '0.0";%"', 71.5),
        (0.715, "0.0%_);[Red](0.0%)", 71.5),
        (-0.715, "0.0%_);[Red](0.0%)", -71.5),
        (-0.715, "0.0%;@", -71.5),
        (-0.715, "0.0%;-0.000", -0.715),
        (0.715, "[<=1]0.0%;0.0", 71.5),
        (71.5, "[<=1]0.0%;0.0", 71.5),
    ],
)
def test_a_number_is_scaled_only_as_it_is_shown(workbook, value, style, shown):
    path = workbook(S=[["model", "a"], ["x", (value, style)]])
    assert read_table(path).values.iloc[0, 0] == shown


def test_escapes_in_a_workbook_are_decoded(workbook):
    rows = [["model", "MMLU_x000D_\n5-shot", "net_x1024_a"], ["x_x000D_", "1.5_x000D_", 2]]
    values = read_table(workbook(S=rows)).values
    assert values.to_dict("index") == {"x": {"MMLU 5-shot": 1.5, "net_x1024_a": 2}}


def test_parquet_whose_index_was_dropped(tmp_path):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    scores = SCORES[["a", "b"]]
    parquet.write_table(arrow.table(scores).drop_columns("model"), tmp_path / "t.parquet")
    np.testing.assert_array_equal(read_table(tmp_path / "t.parquet").values, scores)


def test_parquet_whose_rows_no_longer_fit_its_range(tmp_path):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    frame = SCORES.reset_index().set_axis(pd.RangeIndex(10, 16, name="case"))
    parquet.write_table(arrow.table(frame).slice(2), tmp_path / "t.parquet")
    pd.testing.assert_frame_equal(read_table(tmp_path / "t.parquet").values, SCORES.iloc[2:, 1:])


def test_parquet_with_text_as_bytes(tmp_path):
    pytest.importorskip("pyarrow")
    pd.DataFrame({"model": ["é".encode(), b"y"], "a": [1, 3]}).to_parquet(tmp_path / "t.parquet")
    assert read_table(tmp_path / "t.parquet").values["a"].to_dict() == {"é": 1, "y": 3}


def test_any_parts_of_a_table_read_as_the_whole(tmp_path):
    pytest.importorskip("pyarrow")
    for seed in range(8):
        rng = np.random.default_rng(seed)
        index = pd.Index([f"m{i}" for i in range(30)], name="model")
        frame = pd.DataFrame(rng.integers(50, size=(30, 3)), index, list("abc"), dtype=float)
        frame = frame.mask(rng.random(frame.shape) < 0.1)
        (folder := tmp_path / str(seed)).mkdir()
        (folder / "_SUCCESS").touch()
        (folder / "._part.0.parquet").write_text("of macOS")
        for i, rows in enumerate(np.split(np.arange(30), np.sort(rng.integers(31, size=11)))):
            part = frame.iloc[rows, rng.permutation(3) if i else slice(None)].convert_dtypes()
            part = part.reset_index() if seed % 2 else part
            part.to_parquet(folder / f"part.{i}.parquet", index=True)
        pd.testing.assert_frame_equal(read_table(folder).values, frame, obj=f"seed {seed}")


def test_partitions_become_a_column(tmp_path):
    pytest.importorskip("pyarrow")
    frame = SCORES.replace("q", "q / 2")
    frame.to_parquet(tmp_path / "t", partition_cols=["family"])
    table = read_table(tmp_path / "t")
    pd.testing.assert_frame_equal(table.values, frame[["a", "b"]])
    assert table.attributes["family"].to_dict() == frame["family"].to_dict()


def test_faulty_folders(tmp_path):
    pytest.importorskip("pyarrow")
    with pytest.raises(ValueError, match="a folder with neither"):
        read_table(tmp_path)
    SCORES.to_parquet(tmp_path / "1.parquet")
    SCORES.drop(columns="b").to_parquet(tmp_path / "2.parquet")
    with pytest.raises(ValueError, match=r"2\.parquet are no parts of one table: only one has 'b'"):
        read_table(tmp_path)
    (tmp_path / "2.parquet").write_bytes(b"PAR1\0")
    with pytest.raises(ValueError, match=r"2\.parquet is damaged"):
        read_table(tmp_path)
    shutil.copy(tmp_path / "1.parquet", tmp_path / "2.parquet")
    with pytest.raises(ValueError, match="'m0'"):
        read_table(tmp_path)


@pytest.mark.parametrize("weight", ["n/a", "-", "NaN", "null", "?", "high"])
def test_a_weight_that_is_no_number_is_refused(saved, weight):
    with pytest.raises(ValueError, match="row 3, column 'weight'"):
        read_targets(saved(f"target,feature,weight\nt,a,2\nt,b,{weight}\n"))
    assert read_targets(saved("target,feature,weight\nt,a,2\nt,b,\n")) == {"t": {"a": 2, "b": 1}}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ['{"t": {"é": 2}}', '[{"target":"t", "feature":"é", "weight":2}]'])
def test_targets_in_json_as_windows_saves_it(saved, text, encoding):
    assert read_targets(saved(text.encode(encoding), "t.json")) == {"t": {"é": 2}}


@pytest.mark.parametrize("other", ["SKILL", "skill.", "ｓｋｉｌｌ"])
def test_two_spellings_of_a_target_are_pointed_out(saved, other):
    with pytest.warns(DataWarning, match=f"both 'skill' and '{other}'"):
        read_targets(saved(f"target,feature\nskill,a\n{other},b\n"))


@pytest.mark.parametrize("read", [read_features, read_targets])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("feature,cost,weight\na,1,1\nb,2\nc,3,3\n", r"row 3 has 2 cells .* ','\. Correct"),
        ("feature,cost,weight\na,1\nb,2\n", r"row 2 has 2 cells .* ','\. Correct"),
        ('feature,cost,weight\na,"1,234","1,234"\n', "row 2, column"),
        ("feature,cost\nモデル、甲,1\n".encode("shift_jis"), r"not UTF-8 text.*Parquet\. Correct"),
        ("name,cost\na,1\n", "unknown column 'feature'"),
    ],
)
def test_a_faulty_side_file_is_named_and_asks_for_no_option(saved, read, content, cause):
    with pytest.raises((ValueError, KeyError), match=f"side.csv.*{cause}") as refusal:
        read(saved(content, "side.csv"))
    assert not any(word in str(refusal.value).split("side.csv")[1] for word in ("=", "pass"))


def test_a_stray_nul_is_located(saved):
    with pytest.raises(ValueError, match="line 3 holds a NUL"):
        read_table(saved("model,a\nx,1\ny\0,2\n"))


FORMULAS = ["＝1+1", "＋1+1", "x;=1+1", "x,=1+1", "x\t@A1", "x\r=1+1", "x\n-1+1", 'x;"=1+1']


@pytest.mark.parametrize("suffix", [".csv", ".tsv"])
def test_no_spreadsheet_finds_a_formula_whatever_separator_it_expects(tmp_path, suffix):
    pieces = ["=", "＝", "+", "-", "@", ",", ";", "\t", "\r", "\n", '"', "'", " ", "x"]
    rng, path = np.random.default_rng(0), tmp_path / f"t{suffix}"
    texts = FORMULAS + ["".join(rng.choice(pieces, 5)) + "x" for _ in range(300)]
    write_table(pd.DataFrame({"id": "k", "x;=2": texts, "a": 1.5}), path, index=False)
    own = "," if suffix == ".csv" else "\t"
    for sep in ",;\t":
        with path.open(encoding="utf-8", newline="") as file:
            cells = [cell for row in csv.reader(file, delimiter=sep) for cell in row]
        assert [cell for cell in cells if cell.lstrip().startswith(tuple("=＝＋+-@"))] == []
        assert sep != own or len(cells) == 3 * (len(texts) + 1)
    read = read_records(path, text="x;=2")["x;=2"]
    assert read.tolist() == [t.replace("\r\n", "\n").replace("\r", "\n").strip() for t in texts]


def test_text_stays_whole_in_a_workbook(tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    texts, path = [*FORMULAS, "a_x000D_b", "y" * 32_767], tmp_path / "t.xlsx"
    write_table(pd.DataFrame({"text": texts, "a": 1.5}), path, index=False)
    assert {cell.data_type for cell in openpyxl.load_workbook(path).active["A"]} == {"s"}
    assert read_records(path)["text"].tolist() == texts


@pytest.mark.parametrize(
    ("text", "message"),
    [("y" * 40_000, "40,000 characters"), ("😀" * 20_000, "40,000"), ("a\uffff", "character")],
    ids=["long", "long in UTF-16", "no XML"],
)
def test_text_that_a_workbook_cannot_hold_is_refused(tmp_path, text, message):
    pytest.importorskip("openpyxl")
    with pytest.raises(ValueError, match=f"{message}.*write CSV"):
        write_table(pd.DataFrame({"text": [text]}), tmp_path / "t.xlsx")
    assert list(tmp_path.iterdir()) == []
    write_table(pd.DataFrame({"text": [text]}), tmp_path / "t.csv", index=False)
    assert read_records(tmp_path / "t.csv")["text"].tolist() == [text]
