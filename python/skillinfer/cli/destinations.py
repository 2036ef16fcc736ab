"""Checking, before the long work, that a command will be able to write its files."""

from __future__ import annotations

import sys
import tempfile
import uuid
from pathlib import Path

import pandas as pd

from skillinfer._present.extras import require
from skillinfer.cli.parsing import targets_file
from skillinfer.cli.shared_options import Common
from skillinfer.io import write_table

__all__: list[str] = []


_INPUTS = ("table", "file", "new", "features", "attributes", "results")
_OUTPUTS = ("output", "intervals", "probabilities", "report", "state", "plot")
_NAMES_OR_FILES = ("targets", "target", "among", "required")
_PICTURES = (".png", ".svg", ".pdf")


def check_destinations(options: Common, *tables: Path | None) -> None:
    """Check every output among `options`. `tables` are those that `write_table` will write."""
    inputs = [getattr(options, name, None) for name in _INPUTS]
    inputs += [targets_file(getattr(options, name, None)) for name in _NAMES_OR_FILES]
    taken = [(_located(path), "an input") for path in inputs if path and _located(path).is_file()]
    for name in _OUTPUTS:
        if (path := getattr(options, name, None)) is None:
            continue
        target = _located(path)
        for other, role in taken:
            if target == other or (target.exists() and other.exists() and target.samefile(other)):
                raise ValueError(f"--{name} {path} would overwrite {role}: give another name")
        _check_writable(path, target)
        taken.append((target, f"the file of --{name}"))
    for path in filter(None, tables):
        _check_format(path)
    if getattr(options, "report", None) is not None:
        require("jinja2", "plot")
        require("matplotlib", "plot")
    if (plot := getattr(options, "plot", None)) is not None:
        if plot.suffix.lower() not in _PICTURES:
            raise ValueError(f"cannot write {plot}: a plot's name ends in .png, .svg or .pdf")
        require("matplotlib", "plot")


def _located(path: str | Path) -> Path:
    return Path(path).expanduser().resolve()


def _check_writable(path: Path, target: Path) -> None:
    if target.exists() and not target.is_file():
        raise ValueError(f"cannot write {path}: it is a folder or a device, not a file")
    if not target.parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {target.parent}")
    # Not tempfile, which on Windows answers a refusal by trying two billion other names.
    trial = target.with_name(f".{uuid.uuid4().hex}")
    try:
        trial.touch(exist_ok=False)
        trial.unlink()
        if sys.platform == "win32" and target.exists():
            target.open("rb+").close()  # there, a file that a spreadsheet holds cannot be replaced
    except OSError as error:
        raise ValueError(f"cannot write {path}: {error.strerror}") from None


def _check_format(path: Path) -> None:
    """A trial elsewhere finds an unknown suffix and a missing extra as the real write would."""
    with tempfile.TemporaryDirectory() as folder:
        trial = Path(folder, path.name)
        try:
            write_table(pd.DataFrame({"trial": [0.0]}), trial)
        except ValueError as error:
            raise ValueError(str(error).replace(str(trial), str(path))) from None
