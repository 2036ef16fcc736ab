"""Timing two things in turns, so that a busy machine slows both."""

import json
import os
import resource
import shlex
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

#: A turn repeats its work for this long. The machine's speed changes within seconds.
TURN_SECONDS = 0.08


def timed(work):
    """The seconds that one call takes."""
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def seconds(work, at_least=0.3):
    """The median time of a call, over as many as fit in `at_least` seconds."""
    times = []
    while sum(times) < at_least:
        times.append(timed(work))
    return median(times)


def cpu_seconds():
    """Of this process, and of the children that it has waited for."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def peak_megabytes():
    if (status := Path("/proc/self/status")).exists():  # getrusage would count the parent's peak
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def child_environment(*, is_other_python):
    """One thread for NumPy. Another interpreter must find its own skillinfer, and not this one."""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    if is_other_python:
        environment.pop("PYTHONPATH", None)
    return environment


def serve(work, describe):
    """A worker's side: for each line read, take a turn of that many seconds and answer in JSON."""
    before = peak_megabytes()
    print("{}", flush=True)
    for line in sys.stdin:
        calls, start, cpu_start = 0, time.perf_counter(), cpu_seconds()
        while not calls or cpu_seconds() - cpu_start < float(line):
            result = None  # so that two results are never held at once
            result, calls = work(), calls + 1
        answer = {
            "cpu": (cpu_seconds() - cpu_start) / calls,
            "wall": (time.perf_counter() - start) / calls,
            "megabytes": peak_megabytes() - before,
            "scores": describe(result),
        }
        print(json.dumps(answer), flush=True)


@contextmanager
def worker(command, environment, cpus):
    """A process that runs `serve` on these CPUs, as a function that gives it a turn."""
    pin, pipe = partial(os.sched_setaffinity, 0, cpus), subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, text=True, env=environment, preexec_fn=pin
    ) as process:

        def answer():
            if not (line := process.stdout.readline()):
                sys.exit(f"this worker failed: {shlex.join(map(str, command))}")
            return json.loads(line)

        def turn(at_least):
            print(at_least, file=process.stdin, flush=True)
            return answer()

        answer()
        yield turn


def race(ours, theirs, pairs, *, warm_up=True):
    """Each side's answers, a row to a turn. Who goes first alternates, so that drift cancels."""
    sides = [(ours, []), (theirs, [])]
    for turn, _ in sides if warm_up else ():
        turn(0)
    for pair in range(pairs):
        for turn, answers in sides[:: -1 if pair % 2 else 1]:
            answers.append(turn(TURN_SECONDS))
    return [pd.DataFrame(answers) for _, answers in sides]


def factor_table(rows, features):
    """Ten common factors and noise, inside 0–1. Built in blocks, to keep the peak memory low."""
    rng = np.random.default_rng(0)
    loadings, cells = rng.normal(0, 0.02, (10, features)), np.empty((rows, features))
    for block in np.array_split(cells, 1 + rows // 10_000):
        block[:] = 0.5 + rng.normal(size=(len(block), 10)) @ loadings
        block += rng.normal(0, 0.03, block.shape)
    return pd.DataFrame(cells.clip(0, 1, out=cells), copy=False)
