"""Run the manual's examples, and write their output and pictures afresh.

    python docs/refresh.py [PAGE ...]

A page's examples run in order in an empty folder:

- a `python` block runs in the page's namespace, and an `output` block after it has what it printed;
- in a `console` block, each line that starts with `$` runs in bash, and its output follows it;
- a picture `pictures/NAME.png` is the file NAME.png that the examples wrote, or else the top of
  their NAME.html as Chromium shows it.

A comment on the line before a block can change that:

    <!-- lines: 12 -->              show only that many lines of each output
    <!-- file: items.csv -->        save the block under that name
    <!-- built: build/consumer -->  that path is the C++ example, found in SKILLINFER_CONSUMER;
                                    without the variable, the block stays as it is
"""

from __future__ import annotations

import contextlib
import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any
from unittest import mock

import matplotlib.pyplot as plt

from skillinfer import DataWarning

DOCS = Path(__file__).resolve().parent
PAGES = [DOCS.parent / "README.md", *sorted(DOCS.rglob("*.md"))]
PICTURES = DOCS / "pictures"

_BLOCK = re.compile(
    r"(?:^<!-- (?P<option>lines|file|built): (?P<value>\S+) -->\n)?"
    r"^```(?P<language>\w+)\n(?P<body>.*?)^```\n"
    r"(?P<output>\n```output\n.*?^```\n)?",
    re.MULTILINE | re.DOTALL,
)
_COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n", re.MULTILINE)


def pictures_of(text: str) -> list[str]:
    return re.findall(r"!\[[^]]*\]\([^)]*pictures/([^)]+)\)", text)


def source_of(picture: str, folder: Path) -> Path:
    """The file among the examples' results from which a picture is made."""
    for path in (folder / picture, (folder / picture).with_suffix(".html")):
        if path.exists():
            return path
    raise FileNotFoundError(f"no example on the page writes {picture} or its HTML page")


def with_fresh_output(text: str, folder: Path) -> str:
    """The page `text`, after its examples have run in `folder`."""
    namespace: dict[str, Any] = {"__name__": "example"}
    environment = {
        "COLUMNS": "100",
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONUNBUFFERED": "1",  # so that notes and results come in the order of a terminal
    }
    plt.switch_backend("Agg")
    with contextlib.chdir(folder), mock.patch.dict(os.environ, environment):
        fresh = _BLOCK.sub(lambda block: _fresh_block(block, namespace), text)
    plt.close("all")
    return fresh


def _fresh_block(block: re.Match[str], namespace: dict[str, Any]) -> str:
    option, value, language, body = block.group("option", "value", "language", "body")
    most = int(value) if option == "lines" else None
    opening = block.string[block.start() : block.start("body")]
    if option in ("file", "built"):
        Path(value).parent.mkdir(parents=True, exist_ok=True)
    if option == "file":
        Path(value).write_text(body, encoding="utf-8")
        return block[0]
    if option == "built":
        if "SKILLINFER_CONSUMER" not in os.environ:
            return block[0]
        shutil.copy(os.environ["SKILLINFER_CONSUMER"], value)
    if language == "python":
        shown = _cut(_run_python(body, namespace), most)
        return f"{opening}{body}```\n" + (f"\n```output\n{shown}```\n" if shown else "")
    if language == "console":
        lines = (f"$ {line}\n{_cut(_run_shell(line), most)}" for line in _COMMAND.findall(body))
        return f"{opening}{''.join(lines)}```\n"
    return block[0]


def _run_python(code: str, namespace: dict[str, Any]) -> str:
    with contextlib.redirect_stdout(io.StringIO()) as printed, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # other libraries' warnings come and go with their versions
        warnings.simplefilter("always", DataWarning)
        warnings.showwarning = lambda message, *_: print(f"DataWarning: {message}")
        exec(code, namespace)
    return printed.getvalue()


def _run_shell(command: str) -> str:
    done = subprocess.run(
        ["bash", "-c", command],
        input="",
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    if done.returncode:
        raise RuntimeError(f"{command} ended with status {done.returncode}:\n{done.stdout}")
    return done.stdout


def _cut(output: str, most: int | None) -> str:
    lines = [line.rstrip() for line in output.rstrip().splitlines()]
    if most is not None and len(lines) > most:
        lines[most:] = ["…"]
    return "".join(f"{line}\n" for line in lines)


def _keep_picture(source: Path, picture: Path) -> None:
    if source.suffix != ".html":
        shutil.copy(source, picture)
        return
    # The sandbox cannot start as root, and the page is our own and has no script.
    flags = ["--headless", "--no-sandbox", "--hide-scrollbars", "--window-size=900,800"]
    command = ["chromium", *flags, f"--screenshot={picture}", source.as_uri()]
    subprocess.run(command, check=True, capture_output=True)


def refresh(page: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        text = with_fresh_output(page.read_text("utf-8"), folder)
        page.write_text(text, "utf-8")
        for picture in pictures_of(text):
            _keep_picture(source_of(picture, folder), PICTURES / picture)


if __name__ == "__main__":
    PICTURES.mkdir(exist_ok=True)
    for page in [Path(name) for name in sys.argv[1:]] or PAGES:
        print(page, flush=True)
        refresh(page)
