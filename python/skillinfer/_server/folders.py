"""The folders that the server may read, and the check of every path against them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from pathlib import Path

from skillinfer._present.words import listed

_JSON = re.compile(r"(?i).*\.(?:jsonl?|ndjson)(?:\.gz)?", re.DOTALL)
_DAY_OF_RUN = re.compile(r"\d{4}-\d\d-\d\dT")


class Folders:
    """A refusal reads the same whether or not anything exists outside."""

    def __init__(self, named: Iterable[str]) -> None:
        self.roots: list[Path] = []
        #: Each also as it was named, which may be through a link.
        self._spellings: list[Path] = []
        for text in named:
            if not text or not (folder := _at_home(text)).is_dir():
                raise ValueError(f"there is no folder {text!r}")
            self.roots.append(_real(folder))
            self._spellings += [self.roots[-1], _tidied(folder)]

    def find(self, text: str) -> Path:
        """A file or folder that the readers may be given. A relative one is sought in each root."""
        if not self.roots:
            raise PermissionError(
                "this server reads no files; the user can start it as `skillinfer mcp FOLDER`"
            )
        if "\0" in text:
            raise ValueError("a path cannot hold a NUL character")
        # By its spelling first, so that no outside path is even looked up.
        paths = [_tidied(root / _at_home(text)) for root in self.roots]
        paths = [path for path in paths if any(map(path.is_relative_to, self._spellings))]
        if not paths:
            raise self._refusal(f"{text!r} is")
        for path in paths:
            if path in self._spellings:
                path = _real(path)
            if not self._holds(path) or not (path in self.roots or self._holds(path.parent)):
                raise self._refusal(f"{text!r} is")
            if path.is_dir():
                self._check_below(path)
                return path
            if path.exists():
                self._check_entry(path)
                self._check_beside(path)
                return path
        raise FileNotFoundError(f"there is no file {text!r} in {self}")

    def _holds(self, path: Path) -> bool:
        real = _real(path)
        # At a loop of links, realpath gives up and leaves the links after it unresolved.
        return any(map(real.is_relative_to, self.roots)) and _real(real) == real

    def _check_entry(self, path: Path) -> None:
        if not self._holds(path):
            raise self._refusal(f"{str(path)!r}, which the reader might open, is a link to a place")
        if path.exists() and not (path.is_file() or path.is_dir()):  # a pipe would never end
            raise ValueError(f"{str(path)!r} is neither a file nor a folder")

    def _check_below(self, folder: Path) -> None:
        """The readers of Parquet parts and of harness results follow links."""
        todo, seen = [folder], {_real(folder)}
        while todo:
            for entry in todo.pop().iterdir():
                self._check_entry(entry)
                if entry.is_dir() and (real := _real(entry)) not in seen:
                    seen.add(real)
                    todo.append(entry)

    def _check_beside(self, file: Path) -> None:
        """A harness's log, under any name, is read with its run's results, which lie beside it."""
        days = _DAY_OF_RUN.findall(file.name)
        for entry in file.parent.iterdir():
            is_of_run = entry.name.startswith("results.") or any(d in entry.name for d in days)
            if is_of_run and _JSON.fullmatch(entry.name):
                self._check_entry(entry)

    def _refusal(self, what: str) -> PermissionError:
        return PermissionError(f"{what} outside the folders that this server may read: {self}")

    def __str__(self) -> str:
        return listed(map(str, self.roots), 20)


def _at_home(text: str) -> Path:
    """Not ~name, whose expansion would tell which users exist."""
    path = Path(text)
    return path.expanduser() if path.parts[:1] == ("~",) else path


def _tidied(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 (resolve would follow links)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve raises at a loop of links
