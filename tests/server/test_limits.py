"""Answers and what is held are bounded, and what was cut can be had."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import reference


def whole_text(served, key):
    text = ""
    while len(text) < (found := served("read_more", id=key, offset=len(text)))["total"]:
        text += found["excerpt"]
    return text


def test_pages_of_a_wide_table_with_long_labels_miss_nothing(served, data):
    names = [f"{'問' * 150}{i}" for i in range(300)]
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(8, 300)), columns=names)
    frame.to_csv(data / "wide.csv", index_label="id")
    served("observe", profile="wide", table=served.load("wide.csv"))
    seen, offset = [], 0
    while offset is not None:
        found = served("predict", profile="wide", limit=200, offset=offset)
        seen += [row["feature"] for row in found["rows"]]
        offset = int(re.search(r"offset=(\d+)", found["cut"][0])[1]) if found["cut"] else None
    assert seen == names
    found = served("observe", profile="wide", values=dict.fromkeys(names, 0.0))
    rest = json.loads(whole_text(served, re.search(r'id="(\w+)"', found["cut"][0])[1]))
    assert [row["feature"] for row in found["observed"] + rest] == names


def test_huge_labels_are_cut_and_still_name_their_features(served, data):
    frame = reference.table(40, 3)
    frame.columns = [f"{'x' * 6000}{end}" for end in "abc"]
    frame.to_csv(data / "huge.csv")
    found = served("load_table", source="huge.csv")
    shown = [row["feature"] for row in found["first_features"]]
    assert [len(label) for label in set(shown)] == [200] * 3
    assert "read_more" in found["cut"][-1]
    assert whole_text(served, re.search(r"more:(\w+)", shown[1])[1]) == frame.columns[1]
    values = {shown[0]: frame.iloc[0, 0], frame.columns[2]: frame.iloc[0, 2]}
    found = served("observe", profile="huge", table=found["table"], values=values)
    assert [row["feature"] for row in found["observed"]] == [shown[0], shown[2]]
    assert "read_more" in served.error("observe", profile="huge", values={shown[1]: "many"})


def test_any_fields_are_bounded_and_warnings_come_first():
    pytest.importorskip("mcp")
    from skillinfer._server.answers import MOST_BYTES, Page, Texts, as_json, bounded

    row = {"feature": "half \ud800", "mean": np.nan, "std": np.float32("inf")}
    notes = [f"{i}" + "\x01" * 5000 for i in range(50)]
    found = bounded(Page(total=9999, offset=0, rows=[row] * 9999).with_warnings(notes), Texts())
    assert len(as_json(found).encode()) <= MOST_BYTES
    assert found["rows"][0] == {"feature": "half \\ud800", "mean": None, "std": None}
    assert found["warnings"][0].startswith("0")
    assert "warnings has the first 1 of 50" in found["cut"][0]
    large = {"attributes": dict.fromkeys(range(9999), "text")}
    found = bounded(Page(total=2, offset=0, rows=[large] * 2), Texts())
    assert found["rows"] == []
    assert "read_more" in found["cut"][0]
    assert "offset=0" not in "".join(found["cut"])


def test_the_least_recently_used_table_goes_with_its_profiles(served):
    first, used = served.load("data.csv"), served.load("data.csv")
    served("observe", profile="old", table=first)
    served("observe", profile="kept", table=used)
    notes = []
    for _ in range(8):
        served("predict", profile="kept")
        notes += served("load_table", source="data.csv")["warnings"]
    assert any(f"{first!r} and its profiles 'old'" in note for note in notes)
    assert "not held" in served.error("predict", profile="old")
    assert "not held" in served.error("search", table=first)


def test_profiles_are_bounded(served):
    table = served.load("data.csv")
    served("observe", profile="p0", table=table)
    for future in [served.start("observe", profile=f"p{i}", table=table) for i in range(1, 200)]:
        served.answer(future)
    assert (
        "dropped the profile 'p0'" in served("observe", profile="last", table=table)["warnings"][0]
    )
