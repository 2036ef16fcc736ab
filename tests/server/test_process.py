"""Overlapping calls, progress, cancellation, and how the process starts and ends."""

import json
import os
import queue
import signal
import subprocess
import sys
import threading
from concurrent.futures import CancelledError

import pytest

import reference
from skillinfer import Population, validation
from skillinfer._present.watching import watched_by

LONG = {"methods": ["adaptive"], "n_splits": 1000}


def test_overlapping_calls_keep_their_own_warnings(served, data):
    for i in range(6):
        frame = reference.table(40, 4)
        frame.assign(**{f"copy{i}": frame.iloc[:, 0]}).to_csv(data / f"copies{i}.csv")
    futures = [served.start("load_table", source=f"copies{i % 6}.csv") for i in range(12)]
    for i, found in enumerate(map(served.answer, futures)):
        text = " ".join(found["warnings"] + found["left_out"])
        assert [j for j in range(6) if f"'copy{j}'" in text] == [i % 6]


def test_overlapping_calls_lose_no_measurement_and_no_warning(served, onet):
    table, names = served.load("onet"), onet.feature_names[:12]
    futures = [
        served.start("observe", profile="busy", table=table, values={name: i % 2})
        for i, name in enumerate(names)
    ]
    for found in map(served.answer, futures):
        assert found["outside"] == any("outside" in text for text in found["warnings"])
    found = served("predict", profile="busy")
    assert (found["n_observed"], found["outside"]) == (12, True)
    assert "outside what the table knows" in found["warnings"][0]


def test_a_long_evaluation_reports_progress_and_blocks_nothing(served):
    table, reports = served.load("onet"), queue.SimpleQueue()

    async def report(*arguments):
        reports.put(arguments)

    running = served.start("evaluate", report, table=table, **LONG)
    seen = [reports.get(timeout=60), reports.get(timeout=60)]
    while "Evaluating 1000 splits: " not in seen[-1][2]:
        seen.append(reports.get(timeout=60))
    assert seen[0][0] < seen[1][0]
    assert served("search", table=table)["total"] == 120
    assert not running.done()
    running.cancel()
    assert served("evaluate", table=table, methods=["prior"], n_splits=2)["leader"] == "prior"


@pytest.mark.parametrize("n_threads", [1, 2])
def test_a_watcher_stops_an_evaluation_on_every_thread(n_threads):
    class Watcher:
        done = 0.0

        def begin(self, title, total, done):
            return lambda share: setattr(self, "done", self.done + share)

        def is_cancelled(self):
            return self.done >= 1

    pop, before = Population.from_dataframe(reference.table()), threading.active_count()
    with watched_by(watcher := Watcher()), pytest.raises(CancelledError):
        validation.held_out_evaluation(pop, n_splits=200, n_threads=n_threads)
    assert watcher.done < 5
    assert threading.active_count() == before


class Wire:
    """The protocol by hand, for what a client hides: each line of stdout, and the exit."""

    def __init__(self, command):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process = subprocess.Popen(command, **pipes, encoding="utf-8")
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
        self.send("initialize", hello | {"clientInfo": {"name": "test", "version": "0"}}, id=0)
        self.read()
        self.send("notifications/initialized", {})

    def send(self, method, params, **more):
        message = {"jsonrpc": "2.0", "method": method, "params": params, **more}
        print(json.dumps(message), file=self.process.stdin, flush=True)

    def read(self):
        return json.loads(self.process.stdout.readline())

    def call(self, number, tool, **arguments):
        """Its answer, or its first report of progress."""
        params = {"name": tool, "arguments": arguments, "_meta": {"progressToken": number}}
        self.send("tools/call", params, id=number)
        while True:
            message = self.read()
            if message.get("id") == number:
                return message["result"]
            if tool == "evaluate" and message.get("params", {}).get("progressToken") == number:
                return message["params"]

    def start_evaluating(self, number):
        table = self.call(number, "load_table", source="onet")["structuredContent"]["table"]
        assert "progress" in self.call(number + 1, "evaluate", table=table, **LONG)


@pytest.fixture
def wire(command, ctrl_c):
    wire = Wire(command)
    with wire.process:
        yield wire
        wire.process.kill()


def cpu_ticks(pid):
    with open(f"/proc/{pid}/stat") as stat:  # noqa: PTH123
        return sum(map(int, stat.read().rpartition(")")[2].split()[11:13]))


def test_no_folder_then_cancellation_then_the_end_of_input(wire, data):
    refused = wire.call(1, "load_table", source=str(data / "data.csv"))
    assert refused["isError"]
    assert "reads no files" in refused["content"][0]["text"]
    wire.start_evaluating(2)
    wire.send("notifications/cancelled", {"requestId": 3})
    if sys.platform == "linux":
        ticks = [None, cpu_ticks(wire.process.pid)]
        while ticks[-1] != ticks[-2]:
            assert len(ticks) < 30, "the work goes on"
            threading.Event().wait(0.3)
            ticks.append(cpu_ticks(wire.process.pid))
    wire.start_evaluating(4)
    out, err = wire.process.communicate(timeout=30)
    assert (wire.process.returncode, err) == (0, "")
    assert all(json.loads(line)["jsonrpc"] == "2.0" for line in out.splitlines())


@pytest.mark.skipif(os.name == "nt", reason="SIGINT cannot be sent to one process")
def test_ctrl_c_while_the_input_is_still_open(wire):
    wire.start_evaluating(1)
    wire.process.send_signal(signal.SIGINT)
    assert wire.process.wait(30) == 130
    assert wire.process.stderr.read() == "Interrupted.\n"


def test_without_the_extra_the_help_works_and_the_command_says_how_to_get_it():
    code = "import sys; sys.modules.update(mcp=None, pandas=None); import skillinfer.cli as c"
    helped, failed = (
        subprocess.run(
            [sys.executable, "-c", f"{code}; c.main()", argument], capture_output=True, text=True
        )
        for argument in ("--help", "mcp")
    )
    assert (helped.returncode, failed.returncode, failed.stdout) == (0, 1, "")
    assert "Serve an assistant" in helped.stdout
    assert 'pip install ".[mcp]"' in failed.stderr


@pytest.mark.parametrize("name", ["", "absent"])
def test_a_folder_must_exist(name):
    pytest.importorskip("mcp")
    from skillinfer._server.folders import Folders

    with pytest.raises(ValueError, match="there is no folder"):
        Folders([name])
