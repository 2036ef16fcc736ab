"""What one file of lm-evaluation-harness says: a run's summary, or a task's log of samples."""

from __future__ import annotations

import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from skillinfer._support.arrays import Floats, Ints
from skillinfer._support.json_text import InvalidJsonError, load_json, load_json_values
from skillinfer.io.decoding import with_plain_newlines
from skillinfer.io.grid import on_one_line, printable

__all__: list[str] = []


#: The item of a score that is a whole task's.
WHOLE = -1
#: A task's main metric is the first of these that it has, or else the first that it lists.
MAIN = ("acc", "exact_match", "acc_norm", "mc2", "prompt_level_strict_acc", "f1", "bits_per_byte")
DATE = r"\d{4}-\d\d-\d\dT\d\d[-:_]\d\d[-:_]\d\d(?:\.\d+)?"

#: In the harness's own order: an adapter is given together with its base model.
_NAME_KEYS = ("peft", "delta", "pretrained", "model", "path", "engine")
_PART_KEYS = ("subfolder", "gguf_file")
_NO_METRICS = {"alias", "name", "samples", "sample_len", "sample_count", "bypass"}
_NO_SCORES = {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter"}
_LOG_START = re.compile(rb'\s*+\[?\s*+\{\s*+"doc_id"')
_FIRST_LINE = re.compile(rb"\s*+[^\r\n]*+")
_LARGEST_ID = 10**15


class Scores(NamedTuple):
    items: Ints
    values: Floats
    error: float = np.nan


@dataclass(frozen=True)
class Model:
    name: str
    revision: str = ""

    @property
    def label(self) -> str:
        return self.name if self.revision in ("", "main") else f"{self.name}@{self.revision}"


@dataclass(frozen=True)
class Task:
    """One model's results on one task, from one file."""

    source: str
    model: Model
    name: str
    #: By metric, as `acc`, or with a filter as `exact_match,strict-match`.
    scores: dict[str, Scores]
    shots: int | None = None
    #: Whether only some of the task's items were run.
    is_partial: bool = False
    #: The metrics for which the file says that lower is better.
    losses: frozenset[str] = frozenset()
    #: A digest of each item's content.
    hashes: dict[int, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Summary:
    model: Model
    tasks: dict[str, Task]
    groups: list[str]


def documents_of(values: list[Any]) -> list[Any]:
    """The items of one list, or values that follow one another."""
    return values[0] if len(values) == 1 and isinstance(values[0], list) else values


def is_summary(value: Any) -> bool:
    """Other programs have a key `results` too."""
    results = _part(value, "results")
    if not results or not all(isinstance(each, dict) for each in results.values()):
        return False
    return (
        not results.keys().isdisjoint([*_part(value, "versions"), *_part(value, "configs")])
        or "model_args" in _part(value, "config")
        or "config_general" in value
        or any(key.endswith(",none") for each in results.values() for key in each)
        or all("acc_stderr" in each for each in results.values())
    )


def read_summary(document: dict[str, Any], path: Path, source: str) -> Summary:
    results, model = document["results"], _model(document, path)
    totals = {*_part(document, "groups")}
    totals.update(name for name, parts in _part(document, "group_subtasks").items() if parts)
    if any("|" in name for name in results):  # as the Open LLM Leaderboard names its tasks
        totals.update(name for name in results if name == "all" or ":_average|" in name)
    tasks = {}
    for name, entry in results.items():
        if name in totals:
            continue
        counts = _part(_part(document, "n-samples"), name)
        ran, size = _number(counts.get("effective")), _number(counts.get("original"))
        signs = _part(_part(document, "higher_is_better"), name)
        if (title := _clean(name)) in tasks:
            raise ValueError(f"{source} has the task {title!r} twice")
        tasks[title] = Task(
            source,
            model,
            title,
            _task_scores(entry),
            _shots(document, name),
            ran < size if counts else bool(_part(document, "config").get("limit")),
            frozenset(metric for metric, is_higher in signs.items() if is_higher is False),
        )
    return Summary(model, tasks, [name for name in results if name in totals])


def _task_scores(entry: dict[str, Any]) -> dict[str, Scores]:
    scores = {}
    has_filters = any("," in key for key in entry)
    for key, value in entry.items():
        metric, comma, filter_ = key.partition(",")
        if metric.endswith("_stderr") or metric in _NO_METRICS or (has_filters and not comma):
            continue
        number, error_key = _number(value), f"{metric}_stderr{comma}{filter_}"
        # A metric that failed is missing, and no reason to read another in its place.
        if not np.isnan(number) or error_key in entry or metric in MAIN:
            error = _number(entry.get(error_key))
            scores[metric_name(metric, filter_)] = Scores(
                np.array([WHOLE]), np.array([number]), error if 0 <= error < np.inf else np.nan
            )
    return scores


def metric_name(metric: str, filter_: str) -> str:
    """The old layout's `acc` is the current one's `acc,none`."""
    return _clean(metric if filter_ in ("", "none") else f"{metric},{filter_}")


def _shots(document: dict[str, Any], task: str) -> int | None:
    old = _part(document, "config").get("num_fewshot")
    shots = _part(document, "n-shot").get(task, None if "|" in task else old)
    return shots if type(shots) is int else None


def _model(document: dict[str, Any], path: Path) -> Model:
    config = _part(document, "config") or _part(document, "config_general")
    given = config.get("model_args")
    if isinstance(given, str):
        pairs = (each.partition("=") for each in given.split(","))
        arguments = {key.strip(): value for key, _, value in pairs}
    else:
        arguments = _part(config, "model_args")
    name = _first(*map(arguments.get, _NAME_KEYS), document.get("model_name"))
    name = (name or _first(config.get("model_name"))).rstrip("/") or name_by_place(path)
    parts = [_first(arguments.get(key)) for key in _PART_KEYS]
    revision = _first(arguments.get("revision"), config.get("model_revision"))
    return Model("/".join(filter(None, [name, *parts])), revision)


def name_by_place(path: Path) -> str:
    """A model's name from its file's, or else from the folder that the harness made for it."""
    stem = re.sub(rf"_?{DATE}$", "", stem_of(path))
    if stem in ("", "results") or stem.startswith("samples_"):
        stem = path.absolute().parent.name
    return _clean(stem.replace("__", "/")) or "model"


def stem_of(path: Path) -> str:
    return re.sub(r"(?i)(?:\.jsonl?|\.ndjson)?(?:\.gz)?$", "", path.name, count=1)


def is_log(data: bytes) -> bool:
    """Whether the first record is a sample."""
    end = line.end() if (line := _FIRST_LINE.match(data)) else 0
    if data.find(b'"filtered_resps"', 0, max(end, 2**20)) < 0:
        return False
    if _LOG_START.match(data):
        return True
    try:  # another program may have changed the order of the keys
        first = load_json(data[:end], "the first line")
    except InvalidJsonError:
        return False
    return isinstance(first, dict) and {"doc_id", "filtered_resps"} <= first.keys()


def read_samples(data: bytes, path: Path, source: str, summary: Summary | None) -> Task:
    """A log's scores by item. `summary` is that of the same run."""
    name = _task_of_log(path, summary)
    known = summary.tasks.get(name) if summary else None
    # Before samples named their filter, each filter's followed those of the one before.
    filters = [*dict.fromkeys(key.partition(",")[2] for key in (known.scores if known else ()))]
    found: dict[str, dict[int, float]] = {}
    seen, hashes = Counter[int](), {}
    for place, sample in _samples(data, source):
        number = _number(sample.get("doc_id") if isinstance(sample, dict) else None)
        if not (number.is_integer() and 0 <= number < _LARGEST_ID):
            raise ValueError(f"{place} of {source} is no sample: it has no whole number as doc_id")
        item, filter_ = int(number), sample.get("filter")
        if not isinstance(filter_, str):
            filter_ = filters[seen[item]] if seen[item] < len(filters) else ""
        seen[item] += 1
        if isinstance(digest := sample.get("doc_hash"), str):
            hashes[item] = digest
        for metric, given in sample.items():
            if metric in _NO_SCORES or metric in _NO_METRICS or metric.endswith("_hash"):
                continue
            if not np.isnan(value := _number(given)) or isinstance(given, float):
                scores = found.setdefault(metric_name(metric, filter_), {})
                if item in scores:
                    raise ValueError(f"{place} of {source} is a second result for doc_id {item}")
                scores[item] = value
    return Task(
        source,
        summary.model if summary else Model(name_by_place(path.with_name("results"))),
        name,
        {
            metric: Scores(np.fromiter(each, np.int64), np.fromiter(each.values(), np.float64))
            for metric, each in found.items()
        },
        known.shots if known else None,
        hashes=hashes,
    )


def _samples(data: bytes, source: str) -> Iterator[tuple[str, Any]]:
    """Line by line, since a log holds every prompt and may be far above JSON's limit on size."""
    lines = io.BytesIO(with_plain_newlines(data))
    first = next(filter(bytes.strip, lines), b"").strip()
    if not (first.startswith(b"{") and first.endswith(b"}")):  # the first logs were one list
        samples = documents_of(load_json_values(data, source))
        yield from ((f"record {place}", sample) for place, sample in enumerate(samples, 1))
        return
    lines.seek(0)
    for number, line in enumerate(lines, 1):
        if line.strip():
            yield f"line {number}", load_json(line, f"line {number} of {source}")


def _task_of_log(path: Path, summary: Summary | None) -> str:
    stem = stem_of(path)
    name = re.sub(rf"^samples_|_{DATE}$", "", stem)
    if summary is None or name in summary.tasks:
        return _clean(name) or "task"
    # The first logs were named by the model's arguments and the task.
    return max((task for task in summary.tasks if name.endswith(f"_{task}")), key=len, default=name)


def _part(value: Any, key: str) -> dict[str, Any]:
    part = value.get(key) if isinstance(value, dict) else None
    return part if isinstance(part, dict) else {}


def _number(value: Any) -> float:
    """NaN for `N/A`, and for the lists that some metrics keep for each sample."""
    try:
        return float(value)
    except (TypeError, ValueError):
        return np.nan
    except OverflowError:
        return np.inf


def _first(*values: Any) -> str:
    texts = (_clean(str(value)) for value in values if isinstance(value, str | int | float))
    return next((text for text in texts if text not in ("", "None")), "")


def _clean(text: str) -> str:
    return on_one_line(printable(text)).strip()
