"""What only a real process or a terminal can show."""

import errno
import io
import os
import signal
import subprocess
import sys
from contextlib import redirect_stdout
from types import SimpleNamespace

import pandas as pd
import pytest
import typer

from skillinfer._native import INSTRUCTION_SET
from skillinfer.cli import main
from skillinfer.cli.output import show
from skillinfer.cli.running import guarded


class Terminal(io.StringIO):
    def isatty(self):
        return True


def start(line, **environment):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [sys.executable, "-m", "skillinfer", *line.split()]
    return subprocess.Popen(command, env=os.environ | environment, **pipes)


@pytest.mark.parametrize("stream", [io.StringIO, Terminal])
def test_labels_stay_text(stream):
    label, written = "[red]x[/bold]:smile:\x1b[2J\u202e", stream()
    show([label, pd.DataFrame({label: [label]})], written)
    assert written.getvalue().count(r"[red]x[/bold]:smile:\x1b[2J\u202e") == 3
    assert "\x1b[2J" not in written.getvalue()


def test_a_long_label_folds_on_a_terminal_and_stays_whole_in_a_pipe(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("TERM", "dumb")
    table, screen, pipe = pd.DataFrame({"name": ["x" * 200], "n": [12]}), Terminal(), io.StringIO()
    show([table], screen)
    show([table], pipe)
    assert max(map(len, screen.getvalue().splitlines())) <= 80
    assert screen.getvalue().count("x") == 200
    assert "x" * 200 + "  12" in pipe.getvalue()


def test_version_names_the_instruction_set(cli):
    assert f"instruction set: {INSTRUCTION_SET}" in cli("--version").stdout


def test_help_imports_nothing_heavy():
    text, imports = start("evaluate --help", PYTHONPROFILEIMPORTTIME="1").communicate()
    assert b"--frac-observed" in text
    assert b"typer" in imports
    assert b"numpy" not in imports


def test_an_ascii_locale(table):
    table.rename(columns={"b": "größe"}).to_csv("t.csv")
    process = start("predict t.csv a=60 --method kalman", PYTHONIOENCODING="ascii")
    text, errors = process.communicate()
    assert (process.returncode, errors) == (0, b"")
    assert b"60 entities x 8 features" in text
    assert rb"gr\xf6\xdfe" in text


def test_a_closed_pipe_ends_quietly():
    with start("--version") as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_an_invalid_argument_is_a_closed_pipe_only_if_stdout_gives_it(tmp_path, capsys):
    class WindowsPipe(io.FileIO):
        def write(self, data):
            raise OSError(errno.EINVAL, "Invalid argument")

    with pytest.raises(typer.Exit) as other, guarded():
        raise OSError(errno.EINVAL, "Invalid argument")
    assert (other.value.exit_code, capsys.readouterr().err) == (1, "Error: Invalid argument\n")
    with (
        io.TextIOWrapper(WindowsPipe(tmp_path / "pipe", "w"), "utf-8") as pipe,
        redirect_stdout(pipe),
        pytest.raises(typer.Exit) as closed,
        guarded(),
    ):
        print("result")
    assert (closed.value.exit_code, capsys.readouterr().err) == (141, "")


def test_a_name_is_never_a_pattern_of_files(table, monkeypatch, capsys):
    table.head(50).to_csv("[t].csv")
    monkeypatch.setattr(typer.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["skillinfer", "inspect", "[t].csv"])
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)  # which Typer replaces
    with pytest.raises(SystemExit, match="0"):
        main()
    assert "50 entities" in capsys.readouterr().out


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process")
@pytest.mark.usefixtures("ctrl_c")
def test_ctrl_c_stops_an_evaluation(table):
    table.assign(flat=1).to_csv("t.csv")
    with start("evaluate t.csv --n-splits 50000") as process:
        try:
            assert b"Constant" in process.stderr.readline()
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60) == (b"", b"Interrupted.\n")
        finally:
            process.kill()
    assert process.returncode == 130
