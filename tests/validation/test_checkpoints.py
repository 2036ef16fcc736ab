"""A checkpoint never gives one run another's splits."""

import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from pyarrow import parquet

from skillinfer.validation import checkpoint, held_out_evaluation, selection_curve


@pytest.mark.parametrize("seeds", [(0, 1), (0, 0)])
def test_of_two_runs_that_start_at_once_only_one_gets_the_folder(pop, tmp_path, monkeypatch, seeds):
    both, locked = threading.Barrier(2, timeout=60), checkpoint.locked
    monkeypatch.setattr(checkpoint, "locked", lambda path: (both.wait(), locked(path))[1])
    with ThreadPoolExecutor(2) as pool:
        options = {"n_splits": 4, "checkpoint": tmp_path, "n_threads": 1}
        runs = [(s, pool.submit(held_out_evaluation, pop, seed=s, **options)) for s in seeds]
    refusals = [str(run.exception()) for _, run in runs if run.exception()]
    assert len(refusals) == len(set(seeds)) - 1
    assert all("differs in 'seed'" in text for text in refusals)
    seed, won = next((seed, run) for seed, run in runs if not run.exception())
    for found in (won.result(), held_out_evaluation(pop, seed=seed, **options)):
        pd.testing.assert_frame_equal(found, held_out_evaluation(pop, n_splits=4, seed=seed))


@pytest.mark.parametrize("evaluate", [held_out_evaluation, selection_curve])
@pytest.mark.parametrize("source", ["run/split-00000.parquet", "other/split-00001.parquet"])
def test_a_split_file_out_of_place_is_refused(pop, tmp_path, evaluate, source):
    expected = evaluate(pop, n_splits=3, checkpoint=tmp_path / "run")
    evaluate(pop, n_splits=3, seed=1, checkpoint=tmp_path / "other")
    shutil.copy(tmp_path / source, copy := tmp_path / "run/split-00001.parquet")
    with pytest.raises(ValueError, match=r"split-00001\.parquet belongs to another.*delete it"):
        evaluate(pop, n_splits=3, checkpoint=tmp_path / "run")
    copy.unlink()
    pd.testing.assert_frame_equal(evaluate(pop, n_splits=3, checkpoint=tmp_path / "run"), expected)


@pytest.mark.parametrize("evaluate", [held_out_evaluation, selection_curve])
def test_a_copy_among_the_unmarked_files_of_the_first_release(pop, tmp_path, evaluate):
    def without(text, *keys):
        return json.dumps({key: x for key, x in json.loads(text).items() if key not in keys})

    expected = evaluate(pop, n_splits=3, checkpoint=tmp_path)
    manifest = tmp_path / "_run.json"
    manifest.write_text(without(manifest.read_text(), "writer"))
    for path in tmp_path.glob("*.parquet"):
        table = parquet.read_table(path)
        facts = without(table.schema.metadata[b"skillinfer"], "writer", "run", "split")
        parquet.write_table(table.replace_schema_metadata({"skillinfer": facts}), path)
    pd.testing.assert_frame_equal(evaluate(pop, n_splits=3, checkpoint=tmp_path), expected)
    shutil.copy(tmp_path / "split-00000.parquet", tmp_path / "split-00002.parquet")
    with pytest.raises(ValueError, match=r"split-00002\.parquet (belongs to|and split-00000)"):
        evaluate(pop, n_splits=3, checkpoint=tmp_path)
