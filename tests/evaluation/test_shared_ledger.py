"""However many ask at once, the test set is scored once."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from skillinfer import Study, TestSetSpent
from skillinfer._support.locking import locked

X = np.random.default_rng(0).normal(size=(60, 2))
Y = X[:, 0] + np.random.default_rng(1).normal(size=60)


class Meeting(Ridge):
    """In `final` it lingers, so that another would come in too if nothing kept it out."""

    pause = 0

    def fit(self, X, y):
        time.sleep(self.pause)
        return super().fit(X, y)


def outcome(study, name):
    try:
        return study.final(name).name
    except TestSetSpent:
        return "spent"


@pytest.mark.skipif(os.name == "nt", reason="no modes")
def test_whoever_shares_the_folder_can_take_the_lock(tmp_path):
    with locked(tmp_path / "ledger.json"):
        assert (tmp_path / ".ledger.json.lock").stat().st_mode & 0o777 == 0o666


def test_one_of_two_processes_scores_the_test_set(tmp_path):
    ledger, pipes = tmp_path / "ledger.json", {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    runs = [
        subprocess.Popen([sys.executable, __file__, ledger, alpha], text=True, **pipes)
        for alpha in "12"
    ]
    assert [run.stdout.readline() for run in runs] == ["ready\n"] * 2
    for run in runs:
        print(file=run.stdin, flush=True)
    scored, refused = sorted(run.communicate(timeout=120)[0].strip() for run in runs)
    assert refused == "spent"
    assert [look["final"]["name"] for look in json.loads(ledger.read_text())["looks"]] == [scored]


@pytest.mark.parametrize("has_file", [False, True])
def test_one_of_two_threads_scores_the_test_set(tmp_path, monkeypatch, has_file):
    study = Study(X, Y, ledger=tmp_path / "ledger.json" if has_file else None)
    study.compare({"a": Meeting(1), "b": Meeting(2)}, folds=3, seeds=1)
    monkeypatch.setattr(Meeting, "pause", 0.3)
    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(outcome, [study] * 2, "ab")) in (["a", "spent"], ["b", "spent"])


def test_a_ledger_in_a_read_only_folder_still_gives_its_result(tmp_path, monkeypatch):
    study = Study(X, Y, ledger=tmp_path / "ledger.json")
    study.compare({"ridge": Ridge()}, folds=3, seeds=1)
    score = study.final().score
    for lock in tmp_path.glob(".*"):
        lock.unlink()
    monkeypatch.setattr(os, "access", lambda *_: False)  # permissions do not bind root
    monkeypatch.setattr("filelock.FileLock", None)
    assert Study(X, Y, ledger=tmp_path / "ledger.json").final().score == score


if __name__ == "__main__":
    own = Study(X, Y, ledger=sys.argv[1])
    own.compare({sys.argv[2]: Meeting(float(sys.argv[2]))}, folds=3, seeds=1)
    print("ready", flush=True)
    sys.stdin.readline()
    Meeting.pause = 0.5
    print(outcome(own, sys.argv[2]))
