"""The command with lm-evaluation-harness's files, copied from the real tool's in tests/io."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from answers import answers, play, population

REAL = Path(__file__).parents[1] / "io" / "lm_eval"
ITEMS = [f"{task}/{i}" for task in ("sums", "order") for i in range(60)]


@pytest.fixture
def known(cli):
    table = answers(np.linspace(-1, 1, 15), 120).set_axis(ITEMS, axis=1)
    table.rename_axis("model").to_csv("items.csv")
    return table


@pytest.fixture
def truth():
    return answers([1.0, -1.0], 120, seed=1).set_axis(["org/a", "b"]).set_axis(ITEMS, axis=1)


def log_a_run(model, chosen, truth, number):
    summary = json.loads(next(REAL.glob("new/*/results*")).read_text())
    summary["config"]["model_args"]["pretrained"] = model
    sample = json.loads(next(REAL.glob("new/*/samples*")).read_text().splitlines()[0])
    del sample["acc_norm"]
    folder, date = Path("out", model.replace("/", "__")), f"2026-01-01T00-00-{number:02}.5"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"results_{date}.json").write_text(json.dumps(summary))
    for task, ids in chosen.items():
        lines = [json.dumps(sample | {"doc_id": i, "acc": truth[f"{task}/{i}"]}) for i in ids]
        (folder / f"samples_{task}_{date}.jsonl").write_text("\n".join(lines))


def test_rounds_through_one_folder_end_as_the_library_does(cli, known, truth):
    line = "assess items.csv org/a b --budget 80 -o batch.samples.json"
    facts, number = cli.json(line), 0
    while facts["samples"]:
        for each in facts["samples"]:
            chosen, number = json.loads(Path(each["path"]).read_text()), number + 1
            assert each["tasks"] == ",".join(chosen)
            model = {"b": "/checkpoints/b"}.get(each["entity"], each["entity"])
            log_a_run(model, chosen, truth.loc[each["entity"]], number)
        facts = cli.json(f"{line} --results out")
    wanted = play(population(known), truth, budget=80).results()
    assert number > 2
    pd.testing.assert_frame_equal(pd.DataFrame(facts["results"]).set_index("entity"), wanted)
    assert list(Path().glob("*.samples.json")) == []


def test_a_folder_without_news_or_with_changed_results_is_refused(cli, known, truth):
    line = "assess items.csv b --budget 40 -o batch.samples.json"
    assert "--samples batch.samples.json --log_samples" in cli(line).stdout
    chosen = json.loads(Path("batch.samples.json").read_text())
    log_a_run("b", chosen, truth.loc["b"], 1)
    cli(f"{line} --results out")
    assert "none of the awaited results" in cli.error(f"{line} --results out")
    log_a_run("b", chosen, 1 - truth.loc["b"], 1)
    assert "than was told before" in cli.error(f"{line} --results out")


def test_a_folder_is_a_table_and_new_entities(cli):
    rng = np.random.default_rng(0)
    pd.DataFrame(rng.random((12, 2)), columns=["toy_sums", "x"]).to_csv("t.csv", index=False)
    cli(f"predict t.csv --new '{REAL / 'out'}' -o p.csv")
    assert "acme/tiny@step100" in Path("p.csv").read_text()
    assert (
        "2 entities × 10 features" in cli(f"inspect '{REAL / 'out'}' --task-metric samples").stdout
    )


def test_a_metric_for_new_results_beside_a_plain_table(cli):
    rng = np.random.default_rng(0)
    pd.DataFrame(rng.random((12, 2)), columns=["toy_text", "x"]).to_csv("t.csv", index=False)
    line = f"predict t.csv --new '{REAL / 'out'}'"
    main = cli(line)
    assert "--task-metric" in main.stderr
    assert cli(f"{line} --task-metric word_perplexity").stdout != main.stdout
    assert "applies to results" in cli.error("inspect t.csv --task-metric acc")
