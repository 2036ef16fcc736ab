"""Executors, checkpoints and interruption."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from sklearn.impute import SimpleImputer

import reference
from skillinfer import Population
from skillinfer.validation import held_out_evaluation, held_out_predictions, selection_curve, worker


def identical(a, b):
    pd.testing.assert_frame_equal(a, b, check_exact=True)
    assert a.attrs == b.attrs


@pytest.mark.parametrize("evaluate", [held_out_evaluation, held_out_predictions, selection_curve])
def test_executors_give_the_local_frame(holey, evaluate):
    expected = evaluate(holey, n_splits=5)
    spawn = multiprocessing.get_context("spawn")
    for executor in (ThreadPoolExecutor(2), ProcessPoolExecutor(2, spawn)):
        with executor:
            identical(evaluate(holey, n_splits=5, executor=executor), expected)


class OtherMachine(Executor):
    """One worker that shares neither memory nor files with the caller."""

    def __init__(self, monkeypatch):
        self.monkeypatch, self.memory, self.jobs_received = monkeypatch, {}, 0

    def submit(self, function, *arguments):
        if arguments:
            version, name, folder, job, *rest = arguments
            arguments = (version, name, f"{folder}-elsewhere", job, *rest)
            self.jobs_received += job is not None
        future = Future()
        with self.monkeypatch.context() as patch:
            patch.setattr(worker, "_jobs", self.memory)
            future.set_result(function(*arguments))
        return future


def test_a_worker_that_cannot_see_the_file_is_sent_the_table_once(pop, monkeypatch):
    executor = OtherMachine(monkeypatch)
    identical(
        held_out_evaluation(pop, n_splits=30, executor=executor),
        held_out_evaluation(pop, n_splits=30),
    )
    assert executor.jobs_received == 1


def test_a_dask_cluster_survives_the_death_of_a_worker(pop, tmp_path):
    class Fatal:
        """The training mean. It kills its worker on the third fit, and logs its arrivals."""

        def __reduce__(self):
            return arrive, (type(self),)

        def fit(self, rows, *, context):
            assert context.threads == 1
            self.mean = rows.mean(axis=0)
            with (tmp_path / "fits").open("a") as fits:
                fits.write("x")
                fits.flush()
                if fits.tell() == 3 and os.getpid() != caller:
                    (tmp_path / "killed").touch()
                    os._exit(1)
            return self

        def __deepcopy__(self, memo):
            return type(self)()

        def predict(self, observed, noise):
            return np.broadcast_to(self.mean, observed.shape)

    def arrive(cls):
        with (tmp_path / "arrivals").open("a") as arrivals:
            print(os.getpid(), file=arrivals)
        return cls()

    caller, options = os.getpid(), {"n_splits": 16, "methods": {"own": Fatal(), "kalman": "kalman"}}
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, silence_logs=50
    )
    with cluster, Client(cluster) as client:
        result = held_out_evaluation(pop, executor=client.get_executor(), **options)
    assert (tmp_path / "killed").exists()
    arrivals = (tmp_path / "arrivals").read_text().split()
    assert 2 <= len(arrivals) == len(set(arrivals))
    identical(result, held_out_evaluation(pop, n_threads=1, **options))


@pytest.mark.parametrize("evaluate", [held_out_evaluation, held_out_predictions, selection_curve])
def test_a_run_resumes_from_its_finished_splits(holey, tmp_path, evaluate):
    expected = evaluate(holey, n_splits=4)
    identical(evaluate(holey, n_splits=4, checkpoint=tmp_path), expected)
    kept = (tmp_path / "split-00000.parquet").stat().st_ino
    (tmp_path / "split-00002.parquet").unlink()
    identical(evaluate(holey, n_splits=4, checkpoint=tmp_path, n_threads=1), expected)
    assert (tmp_path / "split-00000.parquet").stat().st_ino == kept
    assert len(pd.read_parquet(tmp_path)) == len(expected)


def test_a_checkpoint_refuses_other_data_or_settings(frame, pop, tmp_path):
    options = {"n_splits": 2, "checkpoint": tmp_path, "methods": {"own": SimpleImputer()}}
    held_out_evaluation(pop, **options)
    held_out_evaluation(pop, **options | {"methods": {"own": SimpleImputer()}})
    for name, value in (
        ("seed", 1),
        ("obs_noise", 0.1),
        ("methods", {"own": SimpleImputer(strategy="median")}),
    ):
        with pytest.raises(ValueError, match=f"differs in '{name}'"):
            held_out_evaluation(pop, **options | {name: value})
    frame.iloc[5, 5] += 1e-9
    with pytest.raises(ValueError, match="differs in 'data'"):
        held_out_evaluation(Population.from_dataframe(frame), **options)
    (tmp_path / "split-00001.parquet").write_bytes(b"PAR1")
    with pytest.raises(ValueError, match=r"split-00001\.parquet is damaged"):
        held_out_evaluation(pop, **options)
    (tmp_path / "_run.json").write_text(json.dumps({"version": 99}))
    with pytest.raises(ValueError, match="newer"):
        held_out_evaluation(pop, **options)
    (tmp_path / "_run.json").unlink()
    with pytest.raises(ValueError, match="holds other files"):
        held_out_evaluation(pop, **options)


ENDLESS = """
import sys, numpy, pandas, skillinfer
from skillinfer.validation import held_out_job as job
pop = skillinfer.Population.from_dataframe(pandas.DataFrame(numpy.random.rand(2_000_000, 2)))
reveal = job.core.reveal
job.core.reveal = lambda *a: (reveal(*a), print("searching", flush=True))[0]
n_splits = int(sys.argv[1])
skillinfer.validation.held_out_evaluation(pop, n_splits=n_splits, methods=["knn"], n_threads=2)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process")
@pytest.mark.parametrize("n_splits", [1, 2])
@pytest.mark.usefixtures("ctrl_c")
def test_ctrl_c_interrupts_the_core(n_splits):
    """The one call into the core would otherwise take minutes."""
    command = [sys.executable, "-c", ENDLESS, str(n_splits)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as child:
        try:
            assert "searching" in child.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                child.wait(0.5)
            child.send_signal(signal.SIGINT)
            assert "KeyboardInterrupt" in child.communicate(timeout=30)[1]
        finally:
            child.kill()


WINDOWS_CTRL_C = """
import _thread, sys, threading
threading.Thread(target=lambda: (sys.stdin.readline(), _thread.interrupt_main())).start()
"""


@pytest.mark.parametrize("n_splits", [1, 2])
@pytest.mark.usefixtures("ctrl_c")
def test_a_ctrl_c_that_wakes_no_waiting_thread_interrupts_too(n_splits):
    """On Windows it only sets a flag, as `interrupt_main` does."""
    code = ENDLESS.replace("n_splits = ", WINDOWS_CTRL_C + "n_splits = ")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", code, str(n_splits)], text=True, **pipes) as child:
        try:
            assert "searching" in child.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                child.wait(0.5)
            assert "KeyboardInterrupt" in child.communicate("\n", timeout=30)[1]
        finally:
            child.kill()


def test_a_run_that_broke_off_resumes(tmp_path):
    class Interrupted(Exception):
        pass

    class Impatient(Executor):
        done = 0

        def submit(self, function, *arguments):
            if self.done == 3:
                raise Interrupted
            self.done += 1
            future = Future()
            future.set_result(function(*arguments))
            return future

    pop = Population.from_dataframe(reference.table())
    with pytest.raises(Interrupted):
        held_out_evaluation(pop, checkpoint=tmp_path, executor=Impatient())
    assert 0 < len(list(tmp_path.glob("*.parquet"))) < 10
    identical(held_out_evaluation(pop, checkpoint=tmp_path), held_out_evaluation(pop))
