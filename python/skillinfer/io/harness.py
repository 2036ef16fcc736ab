"""Files and folders of lm-evaluation-harness into a grid."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from skillinfer._present.messages import Message, Option
from skillinfer._present.words import counted, listed
from skillinfer._support.json_text import load_json_values
from skillinfer.io.decoding import json_as_utf8
from skillinfer.io.grid import Grid
from skillinfer.io.harness_files import (
    DATE,
    Summary,
    Task,
    documents_of,
    is_summary,
    read_samples,
    read_summary,
    stem_of,
)
from skillinfer.io.harness_files import is_log as is_log
from skillinfer.io.harness_table import ITEM, SAMPLES, Choice, assemble

__all__: list[str] = []


Metric = str | Sequence[str] | Choice | None
Read = Callable[[Path], bytes]

_JSON = re.compile(r"(?i)[^.].*\.(?:jsonl?|ndjson)(?:\.gz)?")
_LOG_NAME = re.compile(r"(?i)samples_.*|.*\.jsonl(?:\.gz)?")


def fitting(features: Iterable[Hashable], descriptions: Any, metric: Metric = None) -> Choice:
    """As a `metric`, this reads results as a table has them: its tasks or items, and its metrics.

    Files of other kinds ignore it.
    """
    described = {} if descriptions is None else dict(descriptions.items())
    like = {str(name): str(described.get(name, "")) for name in features}
    of_items = all(map(ITEM.fullmatch, like))
    return replace(Choice.of(metric), like=like, of_items=of_items)


def read_summaries(
    values: list[Any], path: str | os.PathLike[str], *, metric: Metric
) -> Grid | None:
    """The grid of a parsed file, if the harness wrote it."""
    summaries, choice = _summaries(values, Path(path), str(path)), Choice.of(metric)
    if summaries and choice.of_items:
        raise ValueError(
            f"{path} has the tasks' totals: for the items, give the folder with the logs that "
            "lm_eval --log_samples writes"
        )
    return _of_tasks(summaries, choice, []) if summaries else None


def read_log(data: bytes, path: str | os.PathLike[str], read: Read, *, metric: Metric) -> Grid:
    """The grid of one log of samples."""
    choice = Choice.of(metric)
    if choice.like is not None and not choice.of_items:
        raise ValueError(
            f"{path} has single items, but the table's features are not all named as TASK/DOC_ID: "
            "give the file of results beside it"
        )
    logs = _Logs(read)
    task = logs.task(data, Path(path).expanduser())
    return assemble([task], replace(choice, of_items=True), logs.notes())


def read_harness_folder(path: str | os.PathLike[str], read: Read, *, metric: Metric) -> Grid | None:
    """The tasks of all results in a folder and below it, or else the items of its logs."""
    choice, files = Choice.of(metric), list(_json_files(Path(path).expanduser()))
    logs = [file for file in files if _LOG_NAME.fullmatch(file.name)]
    if not choice.of_items:
        summaries, others = [], []
        for file in sorted(set(files) - set(logs)):
            found = _summaries_in(file, read)
            summaries += found
            others += [] if found else [file.name]
        if summaries:
            notes = _strangers(others)
            if logs and choice.like is None:
                notes.append(
                    Message(
                        f"Read whole tasks; for the items in {counted(len(logs), 'log')}, pass ",
                        Option("task_metric", repr(SAMPLES)),
                        ".",
                    )
                )
            return _of_tasks(summaries, choice, notes)

    reader, tasks, others = _Logs(read), [], []
    for file in logs:
        if is_log(data := json_as_utf8(read(file), file)):
            tasks.append(reader.task(data, file))
        elif re.fullmatch(rf"samples_.+_{DATE}", stem_of(file)):
            raise ValueError(f"{file} is empty, cut short or no log of samples")
        else:
            others.append(file.name)
    if tasks:
        return assemble(tasks, replace(choice, of_items=True), _strangers(others) + reader.notes())
    if choice.of_items and files:
        raise ValueError(f"{path} has no log of samples: run lm_eval with --log_samples")
    return None


def _json_files(folder: Path) -> Iterator[Path]:
    def fail(error: OSError) -> None:
        raise error

    seen = set()
    for parent, folders, names in os.walk(folder, onerror=fail, followlinks=True):
        # A link such as `latest` leads to files that were met already.
        real = os.path.realpath(parent)
        folders[:] = [] if real in seen else sorted(f for f in folders if not f.startswith("."))
        seen.add(real)
        for file in (Path(parent, name) for name in sorted(names) if _JSON.fullmatch(name)):
            if file.is_file() and (real := os.path.realpath(file)) not in seen:
                seen.add(real)
                yield file


def _summaries_in(file: Path, read: Read) -> list[Summary]:
    """A checkpoint's folder holds other JSON too. Results that are cut short are an error."""
    data = json_as_utf8(read(file), file)
    if b'"results"' not in data and not file.name.startswith("results"):
        return []
    if not data.strip():
        raise ValueError(f"{file} is empty")
    return _summaries(load_json_values(data, file), file, str(file))


def _summaries(values: list[Any], path: Path, source: str) -> list[Summary]:
    documents = documents_of(values)
    if not all(map(is_summary, documents)):
        return []
    return [
        read_summary(each, path, f"record {place} of {source}" if len(documents) > 1 else source)
        for place, each in enumerate(documents, 1)
    ]


def _of_tasks(summaries: list[Summary], choice: Choice, notes: list[str]) -> Grid:
    groups = dict.fromkeys(group for summary in summaries for group in summary.groups)
    tasks = [task for summary in summaries for task in summary.tasks.values()]
    if not tasks:
        raise ValueError(f"the results have no task, only the totals of {listed(groups)}")
    if groups:
        notes = [f"Left out the totals of groups of tasks: {listed(groups)}.", *notes]
    return assemble(tasks, choice, notes)


def _strangers(names: list[str]) -> list[str]:
    return [f"Left out {listed(names)}: not from lm-evaluation-harness."] if names else []


class _Logs:
    """A log does not name its model. The results of the same run, beside it, do."""

    def __init__(self, read: Read) -> None:
        self._read = read
        self._summaries: dict[tuple[Path, str], Summary | None] = {}
        self._unnamed: dict[str, None] = {}

    def task(self, data: bytes, path: Path) -> Task:
        date = re.search(rf"{DATE}$", stem_of(path))
        run = (path.parent, date[0] if date else "")
        if run not in self._summaries:
            self._summaries[run] = self._summary(*run)
        task = read_samples(data, path, str(path), self._summaries[run])
        if self._summaries[run] is None:
            self._unnamed[task.model.label] = None
        return task

    def notes(self) -> list[str]:
        if not self._unnamed:
            return []
        return [f"Named {listed(self._unnamed)} by the folder, as the run's results are not in it."]

    def _summary(self, folder: Path, date: str) -> Summary | None:
        for file in sorted(folder.iterdir()):
            if _JSON.fullmatch(file.name) and not _LOG_NAME.fullmatch(file.name):
                stem = stem_of(file)
                is_of_run = stem.endswith(date) if date else stem == "results"
                if is_of_run and len(found := _summaries_in(file, self._read)) == 1:
                    return found[0]
        return None
