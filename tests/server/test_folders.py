"""Only files under the named folders are read."""

import json
import os

import pytest

import reference
from skillinfer import io

REFUSED = "outside the folders that this server may read"


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        path.symlink_to(target, target_is_directory=os.path.isdir(target))  # noqa: PTH112
    except (OSError, NotImplementedError):
        pytest.skip("no links can be made here")


@pytest.fixture
def secret(home):
    return home / "data-private" / "data-private.csv"


@pytest.mark.parametrize(
    "source", ["data.csv", "more.csv", "~/data/data.csv", "../more/more.csv", "{}/data/data.csv"]
)
def test_paths_inside(served, home, source):
    assert served("load_table", source=source.format(home))["n_entities"] == len(reference.table())


@pytest.mark.parametrize("argument", ["source", "instrument", "attributes"])
@pytest.mark.parametrize("folder", ["../data-private", "~/data-private", "{}/data-private"])
def test_a_refusal_does_not_tell_what_exists(served, home, argument, folder):
    real, absent = (
        served.error(
            "load_table", **{"source": "onet", argument: f"{folder.format(home)}/{name}"}
        ).replace(name, "")
        for name in ("data-private.csv", "absent.csv")
    )
    assert real == absent
    assert real.startswith(f"{argument}: ")
    assert REFUSED in real


def test_links(served, home, data, secret):
    link(data / "links" / "inside.csv", home / "more" / "more.csv")
    assert served.load("links/inside.csv").startswith("inside.csv")
    link(data / "links" / "one.csv", secret)
    link(data / "links" / "two.csv", secret.with_name("absent.csv"))
    link(data / "links" / "out", secret.parent)
    link(secret.with_name("back.csv"), data / "data.csv")
    sources = ["one.csv", "two.csv", f"out/{secret.name}", "out/absent.csv", "out", "out/back.csv"]
    sources = [*(f"links/{name}" for name in sources), str(secret.with_name("back.csv"))]
    (message,) = {served.error("load_table", source=s).replace(repr(s), "") for s in sources}
    assert REFUSED in message


@pytest.mark.skipif(os.name == "nt", reason="POSIX links and pipes")
def test_a_loop_of_links_and_a_pipe(served, data, secret):
    link(data / "odd" / "loop", "loop")
    link(data / "odd" / "out.csv", secret)
    link(data / "odd" / "past.csv", "loop/../out.csv")
    assert REFUSED in served.error("load_table", source="odd/past.csv")
    assert "no file" in served.error("load_table", source="odd/loop")
    os.mkfifo(data / "odd" / "pipe.csv")
    assert "neither a file nor a folder" in served.error("load_table", source="odd/pipe.csv")


def test_a_folder_of_parts(served, data, secret):
    frame, folder = reference.table(), data / "parts"
    (folder / "year=1").mkdir(parents=True)
    frame.to_parquet(folder / "year=1" / "0.parquet")
    assert served("load_table", source="parts")["n_entities"] == len(frame)
    frame.rename(index="other {}".format).to_parquet(outside := secret.with_name("1.parquet"))
    link(folder / "year=1" / "1.parquet", outside)
    there = served.error("load_table", source="parts")
    outside.unlink()
    assert REFUSED in there
    assert served.error("load_table", source="parts") == there


def results(model, score):
    tasks = {"a": {"acc,none": score}, "b": {"acc,none": score**2}}
    return json.dumps({"results": tasks, "model_name": model, "config": {"model": "hf"}})


def test_a_folder_of_harness_results(served, data, secret):
    for i in range(4):
        (data / "runs" / f"m{i}").mkdir(parents=True)
        (data / "runs" / f"m{i}" / "results.json").write_text(results(f"m{i}", 0.2 * i + 0.1))
    link(data / "runs" / "m0" / "up", data / "runs")
    assert served("load_table", source="runs")["n_entities"] == 4
    # Inside, but it leads on to the outside.
    link(data / "others" / "private", secret.parent)
    link(data / "runs" / "others", data / "others")
    assert REFUSED in served.error("load_table", source="runs")


@pytest.mark.parametrize("date", ["", "_2025-01-02T03-04-05.6"])
def test_the_results_beside_a_log(served, data, secret, date):
    secret.with_name("results.json").write_text(results("private-model", 0.5))
    folder = data / f"log{date}"
    link(folder / f"results{date}.json", secret.with_name("results.json"))
    sample = {"doc_id": 0, "filtered_resps": [], "acc": 1.0, "metrics": ["acc"]}
    (log := folder / f"samples_a{date}.jsonl").write_text(json.dumps(sample))
    assert "private-model" in io.read_table(log).values.index[0]
    assert REFUSED in served.error("load_table", source=str(log))


def test_it_writes_no_file(served, home):
    before = {path: path.lstat().st_mtime_ns for path in home.rglob("*")}
    table = served.load("data.csv")
    served("observe", profile="writer", table=table, method="adaptive")
    served("evaluate", table=table, methods=["kalman"], n_splits=2)
    assert {path: path.lstat().st_mtime_ns for path in home.rglob("*")} == before
