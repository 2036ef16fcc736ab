"""lm-evaluation-harness as a table. The files in lm_eval/ are the real tool's."""

import gzip
import json
import re
import shutil
from ast import literal_eval
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from skillinfer import DataWarning, Population
from skillinfer._support import json_text
from skillinfer.io import (
    is_harness_output,
    read_new_entities,
    read_results,
    read_table,
    sources,
    write_samples,
)

REAL = Path(__file__).parent / "lm_eval"
OUT, NEW = REAL / "out", REAL / "new"
EARLY, LATE = "acme/tiny@step20", "acme/tiny@step100"
TASKS = ["toy_echo", "toy_order", "toy_sums", "toy_text"]
LATE_RESULTS = min(OUT.glob("*/results_*"))
LATE_SUMS = min(OUT.glob("*/samples_toy_sums_*"))


def old(name, results, **config):
    """A run in the layout before version 0.4."""
    config = {"model": "gpt2", "model_args": f"pretrained={name}", "num_fewshot": 0} | config
    return {"results": results, "versions": dict.fromkeys(results, 0), "config": config}


def folder(path, **files):
    path.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (path / f"{name}.json").write_text(json.dumps(content))
    return path


def samples_in(log):
    return [json.loads(line) for line in log.read_text().splitlines()]


def notes_of(table):
    return " ".join(table.left_out)


def test_a_folder_is_a_table_of_tasks():
    table = read_table(OUT)
    assert (list(table.values.index), list(table.values.columns)) == ([EARLY, LATE], TASKS)
    assert table.values.loc[LATE].tolist() == [0, 1 / 3, 0.25, 0.07309444775032842]
    np.testing.assert_allclose(table.standard_errors.loc[LATE], [0, 1 / 3, 0.25, np.nan])
    assert table.attributes.loc[LATE].to_dict() == {"name": "acme/tiny", "revision": "step100"}
    assert table.descriptions["toy_echo"] == "lm-eval exact_match,strict-match, 0-shot"
    assert "groups of tasks: 'toy'" in notes_of(table)
    assert "Lower is better for 'toy_text'" in notes_of(table)


def test_one_file_is_a_row():
    pd.testing.assert_frame_equal(read_table(LATE_RESULTS).values, read_table(OUT).values[1:])


def test_logs_are_a_table_of_items_whose_means_are_the_harnesss_totals():
    items, tasks = read_table(OUT, task_metric="samples"), read_table(OUT).values
    assert list(items.values.columns[-4:]) == [f"toy_sums/{i}" for i in range(4)]
    means = items.values.T.groupby(lambda name: name.split("/")[0]).mean().T
    pd.testing.assert_frame_equal(means, tasks[TASKS[:3]])
    assert "'toy_text', with no number for each item" in notes_of(items)


def test_one_log_takes_its_model_from_the_results_of_its_own_run():
    values = read_table(LATE_SUMS).values
    assert list(values.index) == [LATE]
    assert values.loc[LATE].tolist() == [sample["acc"] for sample in samples_in(LATE_SUMS)]


def test_logs_alone_are_named_by_their_folder(tmp_path):
    shutil.copytree(NEW, tmp_path / "out", ignore=shutil.ignore_patterns("results*"))
    table = read_table(tmp_path / "out")
    assert table.values.stack().index.tolist() == [("acme/new", f"toy_sums/{i}") for i in (1, 3)]
    assert "by the folder" in notes_of(table)


def test_the_first_logs_were_one_list_that_named_no_filter(tmp_path):
    newer = ("filter", "metrics", "doc_hash", "prompt_hash", "target_hash")
    samples = samples_in(min(OUT.glob("*/samples_toy_echo_*")))
    samples = [{key: each[key] for key in each if key not in newer} for each in samples]
    (tmp_path / "pretrained__acme__tiny_toy_echo.jsonl").write_text(json.dumps(samples, indent=2))
    shutil.copy(LATE_RESULTS, tmp_path / "results.json")
    table = read_table(tmp_path, task_metric=["samples", "exact_match,flexible-extract"])
    assert table.values.loc[LATE].to_dict() == {"toy_echo/0": 1, "toy_echo/1": 0, "toy_echo/2": 0}


@pytest.mark.parametrize(
    ("metric", "task", "value"),
    [
        ("exact_match,flexible-extract", "toy_echo", 1 / 3),
        ("toy_text=word_perplexity", "toy_text", 1.204148210862163),
        ({"toy_text": "word_perplexity,none"}, "toy_text", 1.204148210862163),
        (["byte_perplexity", "word_perplexity"], "toy_text", 1.0519706454617386),
    ],
)
def test_another_metric_on_request(metric, task, value):
    table = read_table(OUT, task_metric=metric)
    assert (list(table.values.columns), table.values.loc[LATE, task]) == (TASKS, value)


def test_tasks_without_the_requested_metric_are_named():
    notes = notes_of(read_table(OUT, task_metric="acc_norm"))
    assert "no 'acc_norm': 'toy_echo', 'toy_text'" in notes


@pytest.mark.parametrize("first", [None, "samples", "acc_norm"])
def test_the_advice_of_each_note_works(first):
    before = read_table(OUT, task_metric=first)
    advice = re.findall(r"task_metric=('.*?'|\[.*?\])", notes_of(before))
    assert advice
    for value in advice:
        after = read_table(OUT, task_metric=literal_eval(value))
        assert not after.descriptions.equals(before.descriptions)


@pytest.mark.parametrize(
    ("path", "metric", "message"),
    [
        (OUT, "bleu", "'bleu', which no task has; there are .*'acc_norm'"),
        (OUT, "toy=acc", "unknown task 'toy'"),
        (OUT, "toy_text=acc", "'toy_text' does not have"),
        (LATE_RESULTS, "samples", "give the folder"),
        (REAL / "tasks" / "sums.jsonl", "acc", "applies to results of lm-evaluation-harness"),
    ],
)
def test_a_metric_that_is_not_there(path, metric, message):
    with pytest.raises(ValueError, match=message):
        read_table(path, task_metric=metric)


def test_the_old_layout_beside_the_current_one(tmp_path):
    results = {"toy_sums": {"ppl": 9.0, "acc": 0.5, "acc_stderr": 0.1}, "total": {"acc": 0.7}}
    shutil.copy(LATE_RESULTS, folder(tmp_path, a=old("x/y,use_accelerate=True", results)))
    table = read_table(tmp_path)
    assert table.values["toy_sums"].to_dict() == {LATE: 0.25, "x/y": 0.5}
    assert (table.values.loc["x/y", "total"], table.standard_errors.loc["x/y", "toy_sums"]) == (
        0.7,
        0.1,
    )


def test_the_open_llm_leaderboards_layout(saved):
    results = {"harness|arc:challenge|25": {"acc": 0.4, "acc_stderr": 0.01}, "all": {"acc": 0.4}}
    document = {"config_general": {"model_name": "x/y"}, "results": results}
    values = read_table(saved(json.dumps(document), "r.json")).values
    assert values.to_dict() == {"harness|arc:challenge|25": {"x/y": 0.4}}


@pytest.mark.parametrize(
    ("arguments", "label"),
    [
        ("pretrained=base,peft=me/lora", "me/lora"),
        ("dtype=float16, pretrained=/ckpt/a/,revision=main", "/ckpt/a"),
        ({"model": "gpt-4o", "base_url": "x"}, "gpt-4o"),
        ({"pretrained": "a", "revision": 3000}, "a@3000"),
        ("pretrained=a,gguf_file=q4.gguf", "a/q4.gguf"),
        ("", "run-7"),
    ],
)
def test_the_models_label(saved, arguments, label):
    document = old("", {"t": {"acc": 0.5}}, model_args=arguments)
    table = read_table(saved(json.dumps(document), "run-7.json"))
    assert list(table.values.index) == [label]


@pytest.mark.parametrize(("metric", "kind"), [(None, "results"), ("samples", "samples_toy_sums")])
def test_two_results_for_one_cell_name_both_files(tmp_path, metric, kind):
    for run in ("first", "second"):
        shutil.copytree(NEW, tmp_path / run)
    with pytest.raises(ValueError, match=rf"two results.*first.*{kind}.* and .*second.*{kind}"):
        read_table(tmp_path, task_metric=metric)


def test_what_makes_cells_hard_to_compare_is_said(tmp_path):
    folder(
        tmp_path,
        a=old("a", {"t": {"acc": 0.1}, "u": {"acc": 0.2}}),
        b=old("b", {"t": {"acc": 0.3}, "u": {"f1": 0.4}}, num_fewshot=5, limit=10),
        tokenizer={"vocab": {}},
    )
    table = read_table(tmp_path)
    assert np.isnan(table.values.loc["b", "u"])
    for words in ("('b', 'u')", "same number of shots", "b.json", "'tokenizer.json'"):
        assert words in notes_of(table)


@pytest.mark.parametrize("failed", [float("nan"), None, "N/A"])
def test_a_main_metric_that_failed_is_missing(saved, failed):
    document = old("m", {"t": {"acc": failed, "acc_norm": 0.4}, "u": {"acc": 0.5}})
    assert read_table(saved(json.dumps(document))).values.loc["m"].dropna().to_dict() == {"u": 0.5}


def test_logs_of_other_questions_are_noticed(tmp_path):
    log = shutil.copytree(OUT, tmp_path / "out") / LATE_SUMS.relative_to(OUT)
    assert "same question" not in notes_of(read_table(tmp_path, task_metric="samples"))
    log.write_text(log.read_text().replace('"doc_hash": "', '"doc_hash": "0', 1))
    assert "same question in all logs of 'toy_sums'" in notes_of(
        read_table(tmp_path, task_metric="samples")
    )


@pytest.mark.parametrize(("file", "metric"), [(LATE_RESULTS, None), (LATE_SUMS, "samples")])
@pytest.mark.parametrize("length", [0, 30, -20])
def test_a_file_that_is_cut_short_is_named(tmp_path, file, metric, length):
    copy = shutil.copytree(OUT, tmp_path / "out") / file.relative_to(OUT)
    copy.write_bytes(copy.read_bytes()[:length])
    with pytest.raises(ValueError, match=re.escape(file.name)):
        read_table(tmp_path, task_metric=metric)


def test_gzipped_files_hidden_copies_and_links(tmp_path):
    for file in OUT.glob("*/*"):
        (tmp_path / f"{file.name}.gz").write_bytes(gzip.compress(file.read_bytes()))
    shutil.copytree(OUT, tmp_path / ".ipynb_checkpoints")
    try:
        (tmp_path / "latest").symlink_to(tmp_path, target_is_directory=True)
    except OSError:
        pytest.skip("links need a privilege here")
    for metric in (None, "samples"):
        found, wanted = (read_table(path, task_metric=metric).values for path in (tmp_path, OUT))
        pd.testing.assert_frame_equal(found, wanted)


def test_the_limit_on_size_holds_for_each_line_of_a_log(tmp_path, monkeypatch):
    log = Path(shutil.copy(LATE_SUMS, tmp_path))
    monkeypatch.setitem(json_text.load_json.__kwdefaults__, "max_bytes", 1000)
    monkeypatch.setitem(json_text.load_json_values.__kwdefaults__, "max_bytes", 1000)
    assert log.stat().st_size > 1000
    assert read_table(log).values.shape == (1, 4)
    log.write_text(log.read_text().replace("2+3=", "2+3=" * 500))
    with pytest.raises(ValueError, match=r"line 2 .* above the limit"):
        read_table(log)


@pytest.mark.parametrize("seed", range(20))
def test_any_split_into_files_and_layouts_gives_the_table_back(tmp_path, seed):
    rng = np.random.default_rng(seed)
    tasks = rng.choice(["a", "b c", "é", "rank", "id", "Average", "7", "x_std"], 4, replace=False)
    models = rng.choice(["m9", "m10", "org/x", "NA", "007", "Total", "=1"], 4, replace=False)
    truth = pd.DataFrame(rng.random((4, 4)), models.tolist(), tasks.tolist())
    truth = truth.mask((rng.random((4, 4)) < 0.3) & ~np.eye(4, dtype=bool))
    for number, (model, row) in enumerate(truth.iterrows()):
        for part, scores in row.dropna().groupby(lambda _: rng.integers(2)):
            end = rng.choice(["", ",none"])
            results = {
                task: {f"f1{end}": 0.0, f"acc{end}": value, f"acc_stderr{end}": value / 10}
                for task, value in scores.items()
            }
            document = old(model, results)
            if end:
                results["g"] = {"acc,none": 0.5}
                document["group_subtasks"] = {"g": list(scores.index), scores.index[0]: []}
            folder(tmp_path / str(rng.integers(3)), **{f"{number}-{part}": document})
    table = read_table(tmp_path)
    for found, wanted in ((table.values, truth), (table.standard_errors, truth / 10)):
        pd.testing.assert_frame_equal(found.rename_axis(None), wanted, check_like=True)


@pytest.mark.parametrize("seed", range(10))
def test_any_order_of_samples_gives_the_items_back(tmp_path, seed):
    rng = np.random.default_rng(seed)
    ids = np.sort(rng.choice(1000, 12, replace=False))
    truth = rng.integers(2, size=(3, 12))
    for model, row in enumerate(truth):
        lines = [
            json.dumps(
                {"doc": {"results": '"]}\n\u2028'}, "doc_id": int(ids[k]), "filtered_resps": []}
                | {"acc": rng.choice(np.array([int, float, bool]))(row[k])},
                ensure_ascii=False,
            )
            for k in rng.permutation(12)
        ]
        text = rng.choice(["\n", "\r\n", "\n\n", "\r"]).join(lines)
        (folder(tmp_path / f"m{model}") / "samples_a_b.jsonl").write_bytes(text.encode())
    values = read_table(tmp_path).values
    assert list(values.columns) == [f"a_b/{i}" for i in ids]
    np.testing.assert_array_equal(values, truth)


@pytest.fixture
def by_acc_norm(tmp_path):
    """A saved population, read in a metric that is not the main one."""
    scores = np.random.default_rng(0).random((12, 2, 2))
    runs = {
        f"m{i}": old(
            f"m{i}", {t: {"acc": a, "acc_norm": b} for t, (a, b) in zip("st", row, strict=True)}
        )
        for i, row in enumerate(scores)
    }
    Population.from_file(folder(tmp_path / "known", **runs), task_metric="acc_norm").save(
        tmp_path / "pop.skillinfer"
    )
    return Population.load(tmp_path / "pop.skillinfer")


def test_new_results_are_read_in_the_tables_metric(by_acc_norm, saved):
    results = {"s": {"acc": 0.1, "acc_norm": 0.2}, "other": {"acc": 0.3}}
    with pytest.warns(DataWarning, match="'other', which the table does not have"):
        new = read_new_entities(saved(json.dumps(old("n", results)), "n.json"), by_acc_norm)
    assert new.to_dict() == {"s": {"n": 0.2}}
    document = old("n", {"s": results["s"]}, num_fewshot=5)
    with pytest.warns(DataWarning, match="number of shots"):
        read_new_entities(saved(json.dumps(document), "n.json"), by_acc_norm)
    with pytest.raises(ValueError, match="the table has 'acc_norm' for 's'"):
        read_new_entities(saved(json.dumps(old("n", {"s": {"acc": 0.1}})), "n.json"), by_acc_norm)


def test_new_results_are_read_as_items_if_the_table_has_items():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((12, 3)), columns=[f"toy_sums/{i}" for i in range(3)])
    new = read_new_entities(NEW, Population.from_dataframe(frame), task_metric="acc")
    first = samples_in(next(NEW.glob("*/samples*")))[0]
    assert new.to_dict() == {"toy_sums/1": {"acme/new": first["acc"]}}


def test_results_for_an_assessment_carry_their_errors():
    with pytest.warns(DataWarning):
        told = read_results(LATE_RESULTS, entities=["step100", "other"], features=["toy_sums"])
    assert told.to_numpy().tolist() == [["step100", "toy_sums", 0.25, 0.25]]
    with pytest.warns(DataWarning), pytest.raises(ValueError, match="none for 'other'"):
        read_results(OUT, entities=["other"], features=["toy_sums"])


def test_each_entity_gets_its_ids_in_ascending_order_or_no_file(tmp_path):
    path, entities = tmp_path / "b.samples.json", ["org/a", "b"]
    batch = pd.DataFrame(
        {"entity": ["org/a"] * 3 + ["b"], "feature": ["t/10", "u/0", "t/9", "t/1"]}
    )
    files = write_samples(batch, path, entities=entities)
    assert files["org/a"] == (tmp_path / "b.org__a.samples.json", ["t", "u"])
    assert json.loads(files["org/a"][0].read_text()) == {"t": [9, 10], "u": [0]}
    assert list(write_samples(batch[3:], path, entities=entities)) == ["b"]
    assert [file.name for file in tmp_path.iterdir()] == ["b.b.samples.json"]
    with pytest.raises(ValueError, match="'arc' is none"):
        write_samples(batch.assign(feature="arc"), path, entities=entities)
    with pytest.raises(ValueError, match="share a file's name"):
        write_samples(batch, path, entities=["org/a", "org:a", "b"])


def test_what_is_the_harnesss_output(saved, workbook):
    printed = "|Task|Version|Metric|Value|Stderr|\n|-|-|-|-|-|\n|arc|1|acc|0.5|0.01|\n"
    assert all(map(is_harness_output, [OUT, LATE_RESULTS, LATE_SUMS, saved(printed)]))
    assert not is_harness_output(workbook(scores=[["model", "a"], ["m", 1]]))
    assert not is_harness_output(saved('```json\n[{"a": 1}]\n```'))
    assert not is_harness_output(saved("model,a\nm,1\n".encode("utf-16-le")))


def test_a_table_is_told_from_the_harnesss_output_unparsed(saved, workbook, monkeypatch):
    for reader in ("read_delimited", "read_workbook"):
        monkeypatch.delattr(sources, reader)
    assert not is_harness_output(saved("model,a\nm,1\n"))
    assert not is_harness_output(workbook(scores=[["model", "a"], ["m", 1]]))


def test_a_printed_run_can_be_skipped(saved):
    run = "# {}\n|Task|Version|Metric|Value|Stderr|\n|-|-|-|-|-|\n|arc|1|acc|0.5|0.01|\n\n"
    path = saved(run.format("m") + run.format("n"))
    assert list(read_table(path, skip_rows=1).values.index) == ["n"]


def test_results_that_are_no_text_are_named(saved):
    path = saved(bytes(range(256)), "results.json")
    with pytest.raises(ValueError, match=r"results\.json is not valid JSON"):
        read_table(path.parent)
    with pytest.raises(ValueError, match=r"results\.json is not valid JSON"):
        read_results(path, entities=["m"], features=["a"])
