"""Tables in Markdown, as programs print them and as people keep them in a README."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from skillinfer.io import markdown, read_features, read_table

INPUTS = Path(__file__).parent / "inputs"
CLEAN = "| model | a | b |\n|---|---|---|\n| x | 1.5 | 2 |\n| y | 3 | - |\n"
EXPECTED = pd.DataFrame({"a": [1.5, 3], "b": [2, np.nan]}, pd.Index(["x", "y"], name="model"))
FORMS = {
    "no outer pipes": "model | a | b\n:-- | --: | :-:\nx | 1.5 | 2\ny | 3 | -\n",
    "one dash": CLEAN.replace("---", "-"),
    "windows": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "indented": "".join(f"    {line}\n" for line in CLEAN.splitlines()),
    "quoted": "".join(f"> {line}\n" for line in CLEAN.splitlines()),
    "fenced": f"The output:\n\n```text\n{CLEAN}```\n",
    "an example beside it": f"```\n{CLEAN.replace('1.5', '9')}| z | 1 | 2 |\n```\n\n{CLEAN}",
    "badges above": f"[![build](a.svg)](b)\n\n{CLEAN}",
    "front matter": f"---\ntitle: Scores, of May\n---\n\n{CLEAN}",
    "details": f"<details>\n<summary>Scores</summary>\n\n{CLEAN}\n</details>\n",
    "a sentence just above": f"Scores; higher, the better:\n{CLEAN}",
    "a caption just below": f"{CLEAN}*Table 1: scores*\n",
    "an empty header": "| | | |\n|-|-|-|\n" + CLEAN.replace("|---|---|---|\n", ""),
    "footnotes": CLEAN.replace("1.5", "1.5[^1]").replace("| 3 ", "| 3<sup>2</sup> "),
    "logos": CLEAN.replace("| x ", "| ![logo](x.png) <img src='x'> x "),
    "links by reference": CLEAN.replace("| x ", "| [x][1] ") + "\n[1]: https://example.org\n",
}


@pytest.mark.parametrize("name", ["table.md", "table_plain.md", "table_prose.md"])
def test_saved_pages(name):
    rows = re.findall(r"^\| (m\d+) \| (.*) \|$", (INPUTS / name).read_text(), re.MULTILINE)
    values = read_table(INPUTS / name).values
    assert values.shape == (14, 3)
    assert list(values) == ["a", "b", "c"]
    assert values.T.to_dict("list") == {m: [*map(float, cells.split("|"))] for m, cells in rows}


@pytest.mark.parametrize("name", ["README.md", "pasted.txt"])
@pytest.mark.parametrize("form", FORMS)
def test_form_gives_the_clean_table(saved, form, name):
    pd.testing.assert_frame_equal(read_table(saved(FORMS[form], name)).values, EXPECTED)


def test_a_lone_table_gets_no_note(saved):
    assert read_table(saved(f"# Scores\n\nOf May.\n\n{CLEAN}", "t.md")).left_out == ()


def test_any_table_in_any_dress_reads_back_exactly(saved):
    names = ["NA", "007", "a|b", "a_b_c", "x*y*z", "<b>", "R&amp;D", "[v2]", "Café", "a,b", '5"']
    dresses = ["{}", "**{}**", "<b>{}</b>", "[{}](https://example.org/a_b)", "<u>{}</u>"]
    for seed in range(60):
        rng = np.random.default_rng(seed)
        scores = rng.normal(size=rng.integers(1, 7, 2)) * 10.0 ** rng.integers(-6, 6)
        scores[rng.random(scores.shape) < 0.2] = np.nan
        labels, features = (rng.choice(names, n, replace=False).tolist() for n in scores.shape)
        frame = pd.DataFrame(scores, pd.Index(labels, name="model"), features)
        rows = [["model", *features]] + [
            [label, *("—" if x != x else repr(x) for x in row)]
            for label, row in zip(labels, scores.tolist(), strict=True)
        ]
        cells = [
            [rng.choice(dresses).format(re.sub(r"([|*_<&\[\]])", r"\\\1", text)) for text in row]
            for row in rows
        ]
        cells.insert(1, rng.choice(["---", ":--", "--:", ":-:"], len(rows[0])).tolist())
        gap, edge = rng.choice(["|", " | ", "   |\t"]), rng.choice(["", "|"])
        lines = [edge + gap.join(row) + edge for row in cells]
        page = "# Board\n\nScores, by | hand.\n\n" * rng.integers(2) + "\n".join(lines)
        read = read_table(saved(page, "t.md")).values
        pd.testing.assert_frame_equal(read, frame, check_exact=True, obj=f"seed {seed}")


def test_one_of_several_tables(saved):
    small = "| model | a |\n|-|-|\n| x | 7 |\n"
    path = saved(f"# Small\n\n{small}\n# **Large**\n\n{CLEAN}", "t.md")
    table = read_table(path)
    pd.testing.assert_frame_equal(table.values, EXPECTED)
    (note,) = table.left_out
    assert "table 'Large' and left out 'Small'; pass sheet=" in note
    assert [read_table(path, sheet=s).values.iloc[0, 0] for s in ("Small", 0, "1")] == [7, 7, 1.5]
    with pytest.raises(KeyError, match="'Small'"):
        read_table(path, sheet="Smal")


@pytest.mark.parametrize(
    ("page", "message"),
    [
        (CLEAN + "| z | 4 |\n", "line 5 has 2 cells"),
        (CLEAN + "| z | w | 4 | 5 |\n", "line 5 has 4 cells"),
        (CLEAN.replace("|---|---|---|", "|---|---|"), "has no table"),
        (CLEAN.replace("1.5", "~~1.5~~"), "row 2, column 'a'"),
        ("# Scores\n\n<table><tr><td>1</td></tr></table>\n", "HTML"),
    ],
)
def test_faulty_page_is_refused(saved, page, message):
    with pytest.raises(ValueError, match=message):
        read_table(saved(page, "t.md"))


def test_a_lowered_digit_is_no_further_decimal(saved):
    path = saved(CLEAN.replace("1.5", "1.5<sub>3</sub>"), "t.md")
    assert read_table(path).values.loc["x", "a"] == 1.5


def test_text_with_pipes_and_dashes_is_no_markdown(saved):
    quoted = read_table(saved(f'model,note,a\nx,"{CLEAN}",1\ny,none,2\n')).values
    assert quoted["a"].to_dict() == {"x": 1, "y": 2}
    assert read_table(saved("a|b\n-|-\n1|2\n")).values.shape == (2, 2)


def test_a_side_file_may_be_markdown(saved):
    path = saved("| feature | cost |\n|---|--:|\n| `a` | $2 |\n", "costs.md")
    assert read_features(path).costs == {"a": 2}


def test_a_page_past_the_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr(markdown, "MAX_MARKDOWN_BYTES", 20)
    with pytest.raises(ValueError, match="limit of 20 bytes"):
        read_table(saved(CLEAN, "t.md"))
