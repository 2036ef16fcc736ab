"""Executors and clusters as they really are: with options, other versions, and faults."""

import pickle
import subprocess
import sys
import threading
from concurrent.futures import Executor, Future, ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, get_worker

import skillinfer
from skillinfer import DataWarning
from skillinfer.validation import held_out_evaluation, on_dask, pieces, remote, worker

# Workers that are threads of this process share it.
FITS = []


class Mean:
    def fit(self, rows, *, context):
        self.mean = rows.mean(axis=0)
        return self

    def predict(self, observed, noise):
        return np.broadcast_to(self.mean, observed.shape)


class Flaky(Mean):
    def fit(self, rows, *, context):
        FITS.append(get_worker().name)
        if len(FITS) <= 2:
            raise OSError("a passing fault")
        return super().fit(rows, context=context)


class OwnClient(Client):
    pass


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, processes=False, silence_logs=50, **options
        ) as cluster,
        OwnClient(cluster, set_as_default=False) as connected,
    ):
        yield connected


def test_a_subclass_of_client(pop, client):
    found = held_out_evaluation(pop, n_splits=3, executor=client)
    pd.testing.assert_frame_equal(found, held_out_evaluation(pop, n_splits=3), check_exact=True)


def test_the_options_of_dasks_executor_hold(pop, client):
    options = {"n_splits": 6, "methods": {"own": Flaky()}}
    FITS.clear()
    held_out_evaluation(pop, executor=client.get_executor(workers=[1], retries=3), **options)
    assert FITS == [1] * 8
    FITS.clear()
    with pytest.raises(OSError, match="passing fault"):
        held_out_evaluation(pop, executor=client.get_executor(), **options)


@pytest.mark.filterwarnings("error::skillinfer.DataWarning")
def test_workers_that_do_not_exist_are_not_awaited_in_silence(pop, client, monkeypatch):
    monkeypatch.setattr(on_dask, "_QUIET_SECONDS", 0.1)
    with pytest.raises(DataWarning, match=r"no workers that match workers=\['absent'\]"):
        held_out_evaluation(pop, executor=client.get_executor(workers=["absent"]))


def test_a_scheduler_without_workers_that_then_dies(frame, tmp_path):
    frame.to_csv(tmp_path / "t.csv", index_label="model")
    serve = "import asyncio, distributed as d\nasync def main():\n"
    serve += " async with d.Scheduler(host='127.0.0.1', dashboard_address='127.0.0.1:0') as s:\n"
    serve += "  print(s.address, flush=True); await s.finished()\nasyncio.run(main())"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", serve], **pipes) as scheduler:
        try:
            address = scheduler.stdout.readline().strip()
            line = ["-m", "skillinfer", "evaluate", tmp_path / "t.csv", "--scheduler", address]
            with subprocess.Popen([sys.executable, *line], **pipes) as command:
                try:
                    first = command.stderr.readline()
                    scheduler.kill()
                    command.wait(120)
                    rest = command.stderr.read()
                finally:
                    command.kill()
        finally:
            scheduler.kill()
    name = f"Dask scheduler at {address}"
    assert first == f"Note: The {name} has no workers, so the run waits for one.\n"
    assert (rest, command.returncode) == (f"Error: the {name} was lost before the run ended\n", 1)


def test_a_worker_of_another_version_is_refused(pop, client, monkeypatch):
    monkeypatch.setattr(worker, "package_version", lambda: "9.9")
    with ThreadPoolExecutor(1) as threads:
        for executor in (threads, client):
            with pytest.raises(ValueError, match=r"a worker has skillinfer 9\.9, but this"):
                held_out_evaluation(pop, executor=executor)


def test_a_worker_too_old_to_read_a_task_is_refused(pop, monkeypatch):
    class Old(Executor):
        def submit(self, function, *arguments):
            assert b"skillinfer.validation" not in pickle.dumps(function)
            future = Future()
            future.set_result(function(*arguments))
            return future

    monkeypatch.setitem(vars(skillinfer), "__version__", "0.1.0")
    with pytest.raises(ValueError, match=r"a worker has skillinfer 0\.1\.0"):
        held_out_evaluation(pop, executor=Old())


def test_a_worker_with_another_revision_of_a_method_is_refused(pop, tmp_path):
    class OtherBuild(Executor):
        def submit(self, function, *arguments):
            future, result = Future(), function(*arguments)
            if isinstance(result, pieces.Piece):
                result.facts["revisions"] = result.facts["revisions"] | {"knn": 99}
            future.set_result(result)
            return future

    with pytest.raises(ValueError, match="revision 99 of knn"):
        held_out_evaluation(pop, executor=OtherBuild(), checkpoint=tmp_path)
    assert not list(tmp_path.glob("*.parquet"))


IN_MAIN = """
import numpy, pandas, skillinfer
from joblib.externals.loky import ProcessPoolExecutor

class Mean:
    def fit(self, rows, *, context):
        self.mean = rows.mean(axis=0)
        return self
    def predict(self, observed, noise):
        return numpy.broadcast_to(self.mean, observed.shape)

pop = skillinfer.Population.from_dataframe(pandas.DataFrame(numpy.random.rand(40, 5)))
def run(**options):
    return skillinfer.validation.held_out_evaluation(pop, methods={"own": Mean()}, **options)
with ProcessPoolExecutor(1) as executor:
    print(run(executor=executor).equals(run()))
"""


def test_loky_with_a_method_defined_in_main():
    assert subprocess.check_output([sys.executable, "-c", IN_MAIN], text=True).strip() == "True"


def test_ctrl_c_ends_the_splits_that_run_in_a_users_threads(pop, monkeypatch):
    """Each would go on for ever, in calls to the core that are all too short to be polled."""
    running, ended, give_up = threading.Event(), [], threading.Event()

    class Endless(Mean):
        def fit(self, rows, *, context):
            running.set()
            try:
                while not give_up.is_set():
                    skillinfer.Population.from_dataframe(pd.DataFrame(rows))
            finally:
                ended.append(give_up.is_set())

    def interrupted(*_):
        running.wait(60)
        raise KeyboardInterrupt

    monkeypatch.setattr(remote, "_check_a_worker", lambda *_: None)
    monkeypatch.setattr(remote, "wait", interrupted)
    timer = threading.Timer(60, give_up.set)
    timer.start()
    with ThreadPoolExecutor(2) as executor, pytest.raises(KeyboardInterrupt):
        held_out_evaluation(pop, methods={"own": Endless()}, executor=executor)
    timer.cancel()
    assert ended == [False]
