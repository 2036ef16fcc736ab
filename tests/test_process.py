"""The package as a guest in a process: its CPUs, its exit, its disk and its terminal."""

import _thread
import errno
import json
import os
import stat
import subprocess
import sys
import threading

import pytest

from skillinfer._support import threads
from skillinfer._support.quota import cpu_quota
from skillinfer.io import atomic_write

not_on_windows = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX")

DAEMONS = """
import sys, threading, time, numpy, pandas, skillinfer
from skillinfer.validation import held_out_evaluation
small, large = (
    skillinfer.Population.from_dataframe(pandas.DataFrame(numpy.random.rand(n, 4)))
    for n in (200, 200_000)
)
def forever(work, begun):
    while True:
        work()
        begun.set()
new, begun = large.matrix.iloc[:, :2], threading.Event()
works = [
    lambda: small.predict(new[:50]).mean,
    lambda: held_out_evaluation(small, methods=["kalman"], n_threads=2),
    lambda: large.predict(new if begun.is_set() else new[:1], method="knn").mean,
]
for work in works:
    begun = threading.Event()
    threading.Thread(target=forever, args=(work, begun), daemon=True).start()
    begun.wait()
time.sleep(0.2)
class Slow:
    def __del__(self, sleep=time.sleep):
        sleep(0.3)
sys.slow = Slow()  # so that every thread comes for the GIL while Python is exiting
"""


def test_python_exits_cleanly_under_daemon_threads_in_the_core():
    command = [sys.executable, "-W", "ignore", "-c", DAEMONS]
    ended = subprocess.run(command, capture_output=True, check=False)
    assert (ended.returncode, ended.stderr) == (0, b"")


@pytest.mark.usefixtures("ctrl_c")
def test_ctrl_c_does_not_wait_for_numpy():
    release, ended = threading.Event(), []

    def deaf():
        _thread.interrupt_main()
        ended.append(release.wait(60))

    with pytest.raises(KeyboardInterrupt):
        threads.interruptibly(deaf, 3000)
    assert not ended
    release.set()
    assert threads.interruptibly(lambda: 7, 3000) == 7
    with pytest.raises(ZeroDivisionError):
        threads.interruptibly(lambda: 1 / 0, 3000)


@pytest.mark.parametrize(
    ("membership", "files", "cpus"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/", {"cpu.max": "max 100000"}, None),
        ("0::/job/step", {"job/cpu.max": "300000 100000", "job/step/cpu.max": "max 100000"}, 3),
        ("0::/job/step", {"job/cpu.max": "300000 100000", "job/step/cpu.max": "5000 100000"}, 1),
        (
            "5:cpuset:/\n4:cpu,cpuacct:/docker/1f",
            {"cpu/cpu.cfs_quota_us": "400000", "cpu/cpu.cfs_period_us": "100000"},
            4,
        ),
        ("4:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, None),
        ("0::/", {}, None),
    ],
)
def test_the_quota_of_a_control_group(tmp_path, membership, files, cpus):
    texts = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (texts | {"proc/self/cgroup": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert cpu_quota(str(tmp_path)) == cpus


@pytest.mark.parametrize(
    ("setting", "quota", "count"),
    [("", None, 8), ("1", None, 1), ("3,2", 5, 3), ("6", 2, 2), ("64", None, 8), ("x", 4, 4)],
)
def test_the_default_number_of_threads(monkeypatch, setting, quota, count):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setattr(threads, "cpu_quota", lambda: quota)
    monkeypatch.setenv("OMP_NUM_THREADS", setting)
    assert (threads.count_threads(), threads.count_threads(7)) == (count, 7)


@not_on_windows
def test_a_private_file_is_private_while_it_is_replaced(tmp_path):
    (path := tmp_path / "t.csv").touch(0o600)
    with atomic_write(path) as temporary:
        temporary.write_text("new")
        assert stat.S_IMODE(temporary.stat().st_mode) == 0o600
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


NO_ROOM = """
import json, resource, numpy, pandas, pyarrow, skillinfer
frame = pandas.DataFrame(numpy.random.rand(200, 5))
pop = skillinfer.Population.from_dataframe(frame)
writers = {name: lambda path: skillinfer.io.write_table(frame, path) for name in %r}
resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))
for name, write in (writers | {"model": pop.save}).items():
    try:
        write(name)
    except OSError as error:
        print(json.dumps([error.filename, error.errno]))
"""


@not_on_windows
def test_a_file_for_which_there_is_no_room_is_named_and_kept(tmp_path):
    tables = ["t.csv", "t.csv.gz", "t.xlsx", "t.parquet"]
    for name in (names := [*tables, "model"]):
        (tmp_path / name).write_text("old")
    command = [sys.executable, "-B", "-c", NO_ROOM % tables]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    assert [*map(json.loads, ended.stdout.splitlines())] == [[n, errno.EFBIG] for n in names]
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys(
        names, "old"
    )
