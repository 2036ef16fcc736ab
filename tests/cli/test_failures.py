import errno
import os
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from skillinfer import OptionError, Population, validation
from skillinfer._present.messages import Message, Option
from skillinfer.cli.messages import with_flags


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("inspect nothing.csv", "there is no file 'nothing.csv'"),
        ("inspect t.csv --features nothing.csv", "nothing.csv"),
        ("inspect t.csv --bounds 100", "--bounds takes LOWER,UPPER"),
        ("inspect t.csv --bounds 0,1", "outside its bounds"),
        ("inspect t.csv --where a", "--where takes COLUMN=VALUE"),
        ("inspect t.csv --duplicates mean", "--duplicates applies to long tables: pass --long too"),
        ("evaluate t.csv --frac-observed 30", "--frac-observed must lie strictly between"),
        ("evaluate t.csv --frac-observed some", "--frac-observed takes shares"),
        ("evaluate t.csv --threads 0", "--threads must be"),
        ("evaluate t.csv --method kalmann", "unknown method 'kalmann'"),
        ("evaluate t.csv --metric rsme", "unknown --metric"),
        ("evaluate t.csv --groups family", "--attributes FILE"),
        ("evaluate t.csv --folds 3 --n-splits 3", "not both"),
        ("predict t.csv", "NAME=VALUE"),
        ("predict t.csv a", "'a' is not NAME=VALUE"),
        ("predict t.csv a=nan", "the value of 'a' must be a number"),
        ("predict t.csv a=1 a=2", "given twice"),
        ("predict t.csv aa=1", "Error: unknown feature 'aa'; nearest: 'a'"),
        ("predict t.csv a=50 --level 95", "--level must lie"),
        ("select t.csv", "-k or --budget"),
        ("select t.csv -k 0", "-k must be"),
        ("select t.csv --budget 5", "--features FILE"),
        ("interview t.csv --until 5", "--until must lie"),
        ("audit t.csv --truth a --prediction bb", "'bb'"),
    ],
)
def test_bad_input_names_its_cause(cli, table, line, cause):
    assert cause in cli.error(line)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("-o ./t.csv", "would overwrite an input"),
        ("-o link.csv", "would overwrite an input"),
        ("--attributes meta.csv --report meta.csv", "would overwrite an input"),
        ("-o x.csv --report x.csv", "would overwrite the file of --output"),
        ("-o nowhere/x.csv", "there is no folder"),
        ("-o .", "it is a folder"),
        ("-o x.doc", "cannot tell a format from x.doc"),
        ("--report x.html", ".[plot]"),
    ],
)
def test_outputs_are_checked_before_the_work(cli, side_files, monkeypatch, options, cause):
    with suppress(OSError):
        Path("link.csv").symlink_to("t.csv")
    if "link.csv" in options and not Path("link.csv").exists():
        pytest.skip("Windows needs a privilege for a symbolic link, and wine makes none")
    monkeypatch.setitem(sys.modules, "jinja2", None)
    monkeypatch.setattr(validation, "evaluate", lambda *_, **__: pytest.fail("began"))
    assert cause in cli.error(f"evaluate t.csv {options}")


def test_a_folder_that_refuses_files_is_found_before_the_work(cli, table, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(validation, "evaluate", lambda *_, **__: pytest.fail("began"))
    monkeypatch.setattr(os, "open", refuse)
    assert "cannot write x.csv: Permission denied" in cli.error("evaluate t.csv -o x.csv")


def test_options_become_flags_but_labels_stay():
    error = OptionError("'sep=' and sep= are text: pass ", Option("sep"), ", ", Option("n", "1"))
    advice = Message(error.args[0], " or ", Option("header_row", "0"))
    assert error.options == ("sep", "n")
    assert with_flags(advice, ["sep", "header_row"]) == (
        "'sep=' and sep= are text: pass --sep, n=1 or --header-row 0"
    )


def test_a_saved_note_is_still_shown_with_its_flag(cli, table):
    table.assign(Rank=range(1, 61)).to_csv("t.csv")
    cli("fit t.csv --method kalman -o saved")
    assert "pass --keep to read" in cli("inspect saved").stdout
    assert "pass keep= to read" in Population.load("saved").notes[0]
