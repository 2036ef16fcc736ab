"""Each tool gives what the library gives."""

import json
import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import public_api
import reference
import skillinfer
from skillinfer import Population, datasets, validation

GIVEN = {"Skill:Programming": 0.9, "Skill:Mathematics": 0.6, "Knowledge:Law and Government": 0.2}


def assert_rows(rows, frame):
    expected = json.loads(frame.to_json(orient="records", double_precision=15))
    assert len(rows) == len(expected) > 0
    for row, wanted in zip(rows, expected, strict=True):
        for key, value in wanted.items():
            assert row[key] == (pytest.approx(value, 1e-9) if isinstance(value, float) else value)


@pytest.fixture
def ann(served, onet):
    served("observe", profile="ann", table=served.load("onet"), values=GIVEN, restart=True)
    return onet.profile().observe_many(GIVEN)


def test_the_tools_are_described_and_documented(served):
    tools = served.portal.call(served.client.list_tools).tools
    manual = (Path(__file__).parents[2] / "docs" / "guides" / "assistants.md").read_text("utf-8")
    assert [tool.name for tool in tools] == re.findall(r"^\| `(\w+)` \|", manual, re.M)
    for tool in tools:
        assert tool.name in served.client.instructions or tool.name == "read_more"
        assert tool.description
        assert all("description" in each for each in tool.input_schema["properties"].values())
        assert {"warnings", "cut"} < tool.output_schema["properties"].keys()
        assert tool.annotations.read_only_hint == (tool.name not in ("load_table", "observe"))
    options = tools[0].input_schema["properties"].keys()
    assert options >= skillinfer.io.ReadOptions.__annotations__.keys()
    for name in skillinfer.methods.registry.BUILT_IN:
        assert name in tools[2].input_schema["properties"]["method"]["description"]


def test_the_server_imports_only_listed_names():
    assert public_api.unlisted_imports("_server", also=dir(skillinfer)) == []


@pytest.mark.parametrize("name", datasets.__all__)
def test_bundled_tables(served, name):
    pop, found = getattr(datasets, name)(), served("load_table", source=name)
    assert found["n_entities"] == len(pop.entity_names)
    rows = served("search", table=found["table"], limit=7)["rows"]
    assert [row["feature"] for row in rows] == pop.feature_names[:7]
    assert [row["mean"] for row in rows] == pytest.approx(pop.population_mean[:7])


def test_search(served, onet):
    table = served.load("onet")
    (row,) = served("search", table=table, query="PROGRAM skill")["rows"]
    assert (row["feature"], row["lower"], row["upper"]) == ("Skill:Programming", 0, 1)
    found = served("search", table=table, query="software", kind="entities")
    assert [row["entity"] for row in found["rows"]] == [
        name for name in onet.entity_names if "software" in name.lower()
    ]
    misspelt = served("search", table=table, query="Skill:Progamming")
    assert misspelt["rows"][0]["feature"] == "Skill:Programming"
    assert "spelt most alike" in misspelt["warnings"][0]


def test_predict(served, ann):
    assert_rows(
        served("predict", profile="ann", level=0.8, limit=200)["rows"], ann.predict(level=0.8)
    )
    rows = served("predict", profile="ann", order="most_uncertain", limit=5)["rows"]
    assert_rows(rows, ann.most_uncertain(5))
    rows = served("predict", profile="ann", features=["Skill:Writing", "Skill:Programming"])["rows"]
    assert [row["observed"] for row in rows] == [False, True]
    assert_rows(rows[:1], ann.predict("Skill:Writing"))
    targets = {"mix": {"Skill:Writing": 2, "Skill:Science": 1}}
    assert_rows(
        served("predict", profile="ann", targets=targets)["rows"], ann.predict(targets=targets)
    )


def test_suggest(served, ann):
    assert_rows(served("suggest", profile="ann", k=4)["rows"], ann.suggest(4).table.dropna(axis=1))
    options = {"budget": 3, "costs": {"Skill:Writing": 2, "Skill:Science": 2, "Skill:Repairing": 1}}
    found = served("suggest", profile="ann", **options)
    assert_rows(found["rows"], ann.suggest(**options).table)
    assert "for want of a cost" in found["warnings"][0]


@pytest.mark.filterwarnings("ignore::skillinfer.DataWarning")
def test_match(served, ann):
    assert_rows(served("match", profile="ann")["rows"], ann.nearest())
    assert_rows(served("match", profile="ann", offset=10, limit=3)["rows"], ann.nearest(13)[10:])
    for required in ("Software Developers", {"Skill:Writing": 0.7, "Skill:Science": 0.1}):
        rows = served("match", profile="ann", required=required)["rows"]
        assert_rows(rows, ann.shortfalls(required).head(10))
    some = {"among": ["Lawyers", "Actors"], "level": 0.5}
    assert_rows(served("match", profile="ann", **some)["rows"], ann.nearest(2, **some))
    less = {"required": {"Skill:Writing": 0.7}, "lower_is_better": ["Skill:Writing"]}
    assert_rows(served("match", profile="ann", **less)["rows"], ann.shortfalls(**less))


def test_rank(served, ann, onet):
    table, weights = served("observe", profile="ann")["table"], {"Skill:Writing": 1}
    served("observe", profile="bo", table=table, values={"Skill:Writing": 0.8}, restart=True)
    both = {"ann": ann, "bo": onet.profile().observe("Skill:Writing", 0.8)}
    expected = skillinfer.rank_agents(weights, both, 0.6).rename(columns={"agent": "profile"})
    assert_rows(
        served("rank", profiles=list(both), weights=weights, threshold=0.6)["rows"], expected
    )
    served("observe", profile="bo", table=served.load("esco"), restart=True)
    assert "of one table" in served.error("rank", profiles=list(both), weights=weights)


def test_evaluate(served, data):
    options = {"methods": ["kalman", "knn"], "n_splits": 3, "seed": 1, "frac_observed": 0.5}
    found = served("evaluate", table=served.load("data.csv"), **options)
    with warnings.catch_warnings(action="ignore"):
        expected = validation.evaluate(Population.from_file(data / "data.csv"), **options)
    assert_rows(found["summary"], expected.summary)
    assert_rows(found["comparisons"], expected.comparisons)
    assert found["verdict"] == [each.sentence for each in expected.conclusions]
    assert len(found["warnings"]) == len(expected.notes)


def test_observing_adds_averages_forgets_and_fails_whole(served, ann):
    def values(**arguments):
        found = served("observe", profile="ann", **arguments)
        return {row["feature"]: row["value"] for row in found["observed"]}, found["warnings"]

    now, notes = values(values={"Skill:Programming": 0.8})
    assert now == pytest.approx(dict(ann.observe("Skill:Programming", 0.8).observed))
    assert "averaged" in notes[0]
    assert values(values={"Skill:Programming": 0.9}, forget=["Skill:Programming"]) == (GIVEN, [])
    faulty = {"Skill:Writing": 0.5, "Skill:Science": 70}
    message = served.error("observe", profile="ann", values=faulty, forget=list(GIVEN))
    assert message.startswith("values: ")
    assert "restart=true" in served.error("observe", profile="ann", method="knn")
    assert values(method="kalman") == (GIVEN, [])


def test_a_saved_model_with_integer_labels_holes_and_its_own_method(served, data):
    frame = pd.DataFrame(reference.table(60, 6, holes=0.2).to_numpy())
    pop = Population.from_dataframe(frame).fit(skillinfer.methods.Knn(k=3))
    pop.save(data / "model.skillinfer")
    found = served("load_table", source="model.skillinfer")
    assert "knn(k=3)" in found["methods"]
    served("observe", profile="n", table=found["table"], method="knn", values={"2": 0.5})
    rows = served("predict", profile="n", features=[4])["rows"]
    assert rows[0]["feature"] == "4"
    assert rows[0]["mean"] == pop.profile(method="knn").observe(2, 0.5).mean(4)
    assert rows[0]["std"] is None
    narrow = served(
        "load_table", source="model.skillinfer", exclude=["5", "17"], bounds=[-50, None]
    )
    assert (narrow["n_entities"], narrow["n_features"]) == (58, 5)
    assert narrow["first_features"][0]["lower"] == -50
    assert served.error("load_table", source="model.skillinfer", sep=";").startswith("sep is for")


def test_the_advice_of_an_error_can_be_followed_as_it_is_spelt(served, data):
    frame = reference.table(40, 4).astype(object)
    frame.iloc[3, 1] = "pending"
    frame.assign(Rank=range(1, 41)).to_csv(data / "pending.csv")
    advice = re.search(
        r"na_values=(\[.*?\]|\{.*?\})", served.error("load_table", source="pending.csv")
    )
    found = served("load_table", source="pending.csv", na_values=json.loads(advice[1]))
    assert (found["n_features"], found["missing_share"]) == (4, pytest.approx(1 / 160))
    assert "'Rank'" in found["left_out"][0]
    assert found["left_out"][0] not in found["warnings"]


def test_informed_reads_the_attributes_that_it_is_given(served, data):
    frame = reference.table(60, 5)
    frame.assign(kind=["hi", "lo"] * 30).to_csv(data / "kinds.csv")
    table, informed = served.load("kinds.csv"), skillinfer.methods.Informed(attributes=["kind"])
    start = {"name": "new", "attributes": {"kind": "hi"}}
    assert served("observe", profile="i", table=table, method="informed", **start)["warnings"] == []
    options = {"n_splits": 2, "extremes": False}
    with warnings.catch_warnings(action="ignore"):
        pop = Population.from_file(data / "kinds.csv")
        expected = validation.evaluate(pop, methods={"informed": informed}, **options)
    assert_rows(
        served("predict", profile="i")["rows"], pop.profile(method=informed, **start).predict()
    )
    found = served("evaluate", table=table, methods=["informed"], use=["kind"], **options)
    assert_rows(found["summary"], expected.summary)


def test_a_questionnaire(served, data):
    rng = np.random.default_rng(0)
    answers = (3 + rng.normal(size=(150, 1)) + rng.normal(0, 0.6, (150, 4))).round().clip(1, 5)
    pd.DataFrame(answers, columns=list("abcd")).to_csv(data / "answers.csv", index_label="id")
    items = {"feature": list("abcd"), "lower": 1, "upper": 5, "scale": "calm", "cost": 2}
    items |= {
        "labels": "1=Never;5=Always;9=Refused",
        "wording": ["I rest", "I nap", "I sit", "I sigh"],
    }
    pd.DataFrame(items).to_csv(data / "items.csv", index=False)
    table = served.load("answers.csv", instrument="items.csv")
    (row,) = served("search", table=table, query="nap")["rows"]
    assert (row["feature"], row["scale"], row["labels"]["5.0"]) == ("b", "calm", "Always")
    found = served("observe", profile="q", table=table, values={"a": "always", "b": "Refused"})
    assert found["observed"] == [{"feature": "a", "value": 5}]
    assert "no answer" in found["warnings"][0]
    pop = Population.from_file(data / "answers.csv", instrument=data / "items.csv")
    expected = pop.profile().observe("a", 5).predict(targets=pop.scales())
    for scales in (True, ["calm"]):
        assert_rows(served("predict", profile="q", scales=scales)["rows"], expected)
    assert served("suggest", profile="q", budget=4)["total"] == 2


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("observe", {"values": {"Skill:Progamming": 1}}, "values: unknown.*'Skill:Programming'"),
        ("observe", {"values": {"Skill:Writing": "NaN"}}, "values: .* must be a number"),
        ("observe", {"restart": True}, "table: it is needed"),
        ("predict", {"profile": "anne"}, "profile: 'anne' is not held.*'ann'"),
        (
            "predict",
            {"feature": "Skill:Writing"},
            "unknown argument 'feature'; nearest: 'features'",
        ),
        ("predict", {"level": 95}, "level"),
        ("predict", {"scales": True}, "load_table's instrument="),
        ("match", {"required": "Wizards"}, "required: unknown entity"),
        ("suggest", {"candidates": ["x" * 100_000]}, "candidates: unknown feature"),
    ],
)
def test_errors_name_the_argument(served, ann, tool, arguments, expected):
    assert re.search(expected, served.error(tool, **{"profile": "ann"} | arguments))


def test_a_method_is_never_imported_and_a_pickle_never_opened(served, home, data):
    marker = home / "ran"
    (home / "own.py").write_text(f"open({str(marker)!r}, 'w')\nclass Own: pass")
    table = served.load("data.csv")
    assert "unknown method" in served.error("observe", profile="o", table=table, method="own:Own")
    assert "unknown method" in served.error("evaluate", table=table, methods=["own:Own"])
    (data / "model.pickle").write_bytes(b"cown\nOwn\n.")
    served.error("load_table", source="model.pickle")
    assert not marker.exists()
