"""A long command shows that it is working, and a failed one says where it could not write."""

import errno
import io
import os
import subprocess
import sys
import threading
from contextlib import redirect_stderr, redirect_stdout

import pytest
import typer

from skillinfer import io as files
from skillinfer._present import busy
from skillinfer.cli.app import app


class Screen(io.StringIO):
    def __init__(self, is_terminal):
        super().__init__()
        self.is_terminal, self.shows_work = is_terminal, threading.Event()

    def isatty(self):
        return self.is_terminal

    def write(self, text):
        if "Working" in text:
            self.shows_work.set()
        return super().write(text)

    def lines(self):
        """What stays to be seen."""
        lines = []
        for line in self.getvalue().split("\n"):
            seen = ""
            for part in line.split("\r"):
                seen = part + seen[len(part) :]
            lines.append(seen.rstrip())
        return lines


@pytest.mark.parametrize("is_terminal", [True, False])
@pytest.mark.parametrize("line", ["predict t.csv a=60 --method kalman", "inspect t.csv"])
def test_slow_work_shows_on_a_terminal_and_leaves_no_trace(table, monkeypatch, line, is_terminal):
    def slowly(*arguments, **options):
        screen.shows_work.wait(60 if is_terminal else 0.05)
        return read_table(*arguments, **options)

    table.assign(flat=1).to_csv("t.csv")
    screen, read_table = Screen(is_terminal), files.read_table
    monkeypatch.setattr(busy, "_EVERY_SECONDS", 0.005)
    monkeypatch.setattr(files, "read_table", slowly)
    with redirect_stderr(screen):
        app(line.split(), standalone_mode=False)
    assert screen.shows_work.is_set() == is_terminal
    assert not any("Working" in line or "stops it" in line for line in screen.lines())


def test_output_to_a_full_disk_is_one_sentence(table, tmp_path, capsys):
    class Full(io.FileIO):
        has_failed = False

        def write(self, data):
            if not self.has_failed:
                self.has_failed = True
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(data)

    with io.TextIOWrapper(Full(tmp_path / "out", "w"), "utf-8") as full, redirect_stdout(full):
        status = app(["inspect", "t.csv", "--json"], standalone_mode=False)
    assert status == 1
    assert capsys.readouterr().err == "Error: standard output: No space left on device\n"


@pytest.mark.skipif(os.name == "nt", reason="no way to start without a stream")
def test_a_closed_stream_is_no_fault(table):
    command = [sys.executable, "-m", "skillinfer", "inspect", "t.csv"]
    run = subprocess.run(
        command, stdout=subprocess.PIPE, preexec_fn=lambda: os.close(2), check=True
    )
    assert run.stdout.startswith(b"t.csv: ")


def test_a_noise_is_a_number_or_stderr(table):
    with pytest.raises(typer.BadParameter, match="'abc' is neither a number nor stderr"):
        app(["predict", "t.csv", "--noise", "abc"], standalone_mode=False)
