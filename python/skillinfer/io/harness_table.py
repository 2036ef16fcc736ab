"""Results of lm-evaluation-harness as one grid: a row a model, a column a task or an item."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from skillinfer._present.messages import Message, Option
from skillinfer._present.words import counted, listed
from skillinfer._support.errors import OptionError
from skillinfer._table import limits
from skillinfer.io.grid import Cells, Grid
from skillinfer.io.harness_files import MAIN, WHOLE, Task, metric_name

__all__: list[str] = []


SAMPLES = "samples"
ITEM = re.compile(r"(?P<task>.+)/(?P<id>0|[1-9][0-9]{0,14})")

_LABEL = "model"
_LOSSES = {"ppl", "perplexity", "word_perplexity", "byte_perplexity", "bits_per_byte", "ter"}
_DESCRIPTION = re.compile(r"lm-eval (?P<metric>.+?)(?:, (?P<shots>\d+)-shot)?")


@dataclass(frozen=True)
class Choice:
    """What `task_metric` asks for."""

    of_items: bool = False
    #: In order of preference, for any task that has one.
    general: tuple[str, ...] = ()
    by_task: Mapping[str, str] = field(default_factory=dict)
    #: The features of a table that the results are to fit, with their descriptions.
    like: Mapping[str, str] | None = None

    @classmethod
    def of(cls, metric: str | Iterable[str] | Choice | None) -> Choice:
        if isinstance(metric, Choice):
            return metric
        given = [metric] if isinstance(metric, str) else list(metric or ())
        if isinstance(metric, Mapping):
            given = [f"{task}={name}" for task, name in metric.items()]
        pairs = [str(text).rpartition("=") for text in given if text != SAMPLES]
        named = [(task.strip(), metric_name(*text.partition(",")[::2])) for task, _, text in pairs]
        return cls(
            SAMPLES in given,
            tuple(name for task, name in named if not task),
            {task: name for task, name in named if task},
        )


def task_of(feature: str) -> str:
    item = ITEM.fullmatch(feature)
    return item["task"] if item else feature


def assemble(results: Sequence[Task], choice: Choice, notes: Sequence[str]) -> Grid:
    """The grid, in the order of the names, so that the order of the files does not matter."""
    models = {task.model.label: task.model for task in results}
    models = {label: models[label] for label in sorted(models, key=_naturally)}
    rows = {label: row for row, label in enumerate(models)}
    by_task: dict[str, list[Task]] = {}
    for task in sorted(results, key=lambda task: _naturally(task.name)):
        by_task.setdefault(task.name, []).append(task)
    notes = list(notes)
    if empty := [name for name, runs in by_task.items() if not any(run.scores for run in runs)]:
        what = "no number for each item" if choice.of_items else "no score"
        notes.append(f"Left out {listed(empty)}, with {what}.")
        if len(empty) == len(by_task):
            raise ValueError(f"{results[0].source} has {what}")
    by_task = {name: runs for name, runs in by_task.items() if name not in empty}
    _check_choice(by_task, choice)
    described = {task_of(name): text for name, text in (choice.like or {}).items()}
    if choice.like is not None:
        by_task = _of_the_table(by_task, described, notes)
    metrics = {
        name: _metric(name, runs, choice, described.get(name, "")) for name, runs in by_task.items()
    }

    columns: dict[str, Cells] = {_LABEL: np.array(list(models), dtype=object)}
    if any(model.label != model.name for model in models.values()):
        columns["name"] = np.array([model.name for model in models.values()], dtype=object)
    if any(model.revision for model in models.values()):
        columns["revision"] = np.array([model.revision for model in models.values()], dtype=object)
    descriptions: dict[str, str] = {}
    errors = {}
    for name, runs in by_task.items():
        scores, spread = _columns(runs, metrics[name], rows, len(descriptions))
        if choice.like is not None:
            scores = {title: cells for title, cells in scores.items() if title in choice.like}
        shots = {run.shots for run in runs}
        suffix = f", {runs[0].shots}-shot" if len(shots) == 1 and None not in shots else ""
        descriptions |= dict.fromkeys(scores, f"lm-eval {metrics[name]}{suffix}")
        if name in scores and not np.isnan(spread).all():
            errors[name] = f"{name}_stderr"
            scores[errors[name]] = spread
        if taken := [title for title in scores if title in columns]:
            raise ValueError(f"the task {name!r} would give a second column {taken[0]!r}")
        columns |= scores
    if not descriptions:
        raise ValueError("these results have none of the table's features")
    notes += _choices(by_task, metrics, choice) + _doubts(by_task, metrics, described)
    return Grid(
        columns,
        np.arange(1, len(models) + 1),
        notes=tuple(notes),
        stored_index=(_LABEL,),
        descriptions=descriptions,
        errors=errors,
        from_tool=True,
    )


def _naturally(name: str) -> tuple[list[tuple[int, str]], str]:
    """So that step 9 comes before step 10."""
    parts = re.split(r"([0-9]+)", name)
    return [(len(part) if k % 2 else 0, part) for k, part in enumerate(parts)], name


def _of_the_table(
    by_task: dict[str, list[Task]], known: Collection[str], notes: list[str]
) -> dict[str, list[Task]]:
    others = [name for name in by_task if name not in known]
    if len(others) == len(by_task):
        raise ValueError(f"the table has none of the tasks {listed(others)}, but {listed(known)}")
    if others:
        notes.append(f"Left out {listed(others)}, which the table does not have.")
    return {name: runs for name, runs in by_task.items() if name in known}


def _offered(runs: Iterable[Task]) -> Counter[str]:
    return Counter(metric for run in runs for metric in run.scores)


def _matching(wanted: str, offered: Iterable[str]) -> list[str]:
    """A metric without a filter stands for it under any filter."""
    return [metric for metric in offered if wanted in (metric, metric.partition(",")[0])]


def _check_choice(by_task: dict[str, list[Task]], choice: Choice) -> None:
    def refuse(what: str, offered: Iterable[str]) -> OptionError:
        return OptionError(Option("task_metric"), f" names {what}; there are {listed(offered, 12)}")

    offered = _offered(run for runs in by_task.values() for run in runs)
    # What was chosen for a table need not all apply to the results that are to fit it.
    if choice.like is not None:
        return
    for wanted in choice.general:
        if not _matching(wanted, offered):
            raise refuse(f"{wanted!r}, which no task has", offered)
    for name, wanted in choice.by_task.items():
        if name not in by_task:
            raise refuse(f"the unknown task {name!r}", by_task)
        if not _matching(wanted, _offered(by_task[name])):
            raise refuse(f"{wanted!r}, which {name!r} does not have", _offered(by_task[name]))


def _metric(name: str, runs: list[Task], choice: Choice, description: str) -> str:
    """One for all models: a column that mixed metrics would compare nothing."""
    offered = _offered(runs)
    in_table = _DESCRIPTION.fullmatch(description)
    required = choice.by_task.get(name) or (in_table["metric"] if in_table else None)
    if required and not _matching(required, offered):
        raise ValueError(
            f"the table has {required!r} for {name!r}, and {runs[0].source} only {listed(offered)}"
        )
    asked = [required] if required else choice.general
    candidates = next(filter(None, (_matching(each, offered) for each in asked)), list(offered))
    metrics = list(dict.fromkeys(metric.partition(",")[0] for metric in candidates))

    def rank(candidate: str) -> tuple[object, ...]:
        metric, _, filter_ = candidate.partition(",")
        place = MAIN.index(metric) if metric in MAIN else len(MAIN) + metrics.index(metric)
        is_exact = candidate in asked
        return not is_exact, -offered[candidate], place, bool(filter_), "strict" not in filter_

    return min(candidates, key=rank)


def _columns(
    runs: list[Task], metric: str, rows: dict[str, int], n_before: int
) -> tuple[dict[str, Cells], Cells]:
    """A task's scores by column, and the standard errors of its totals."""
    scored = [run for run in runs if metric in run.scores]
    items = np.unique(np.concatenate([run.scores[metric].items for run in scored]))
    limits.check_file_shape(len(rows), n_before + len(items))
    names = [runs[0].name if item == WHOLE else f"{runs[0].name}/{item}" for item in items.tolist()]
    values, errors = np.full((len(items), len(rows)), np.nan), np.full(len(rows), np.nan)
    owners = np.full(values.shape, -1, dtype=np.int32)
    for position, run in enumerate(scored):
        scores, row = run.scores[metric], rows[run.model.label]
        places = np.searchsorted(items, scores.items)
        if len(taken := places[owners[places, row] >= 0]):
            raise _clash(scored[owners[taken[0], row]], run, names[taken[0]])
        owners[places, row], values[places, row] = position, scores.values
        errors[row] = scores.error
    return dict(zip(names, values, strict=True)), errors


def _clash(first: Task, second: Task, feature: str) -> ValueError:
    shots = f" ({first.shots}-shot and {second.shots}-shot)"
    differ = first.shots != second.shots and None not in (first.shots, second.shots)
    return ValueError(
        f"{first.model.label!r} has two results for {feature!r}, in {first.source} and "
        f"{second.source}{shots if differ else ''}: keep one, and move the other away"
    )


def _choices(by_task: dict[str, list[Task]], metrics: dict[str, str], choice: Choice) -> list[str]:
    """Which metrics were read without being asked for, where there was a choice or a request."""
    settled = {task_of(name) for name, text in (choice.like or {}).items() if _is_ours(text)}
    guessed = [
        name
        for name, metric in metrics.items()
        if name not in settled
        and name not in choice.by_task
        and not any(_matching(each, [metric]) for each in choice.general)
    ]
    taken = Counter(metrics[name] for name in guessed)
    read = ", ".join(f"{metric} for {counted(n, 'task')}" for metric, n in taken.most_common(5))
    read = f"the main metric ({read}{', ...' * (len(taken) > 5)})"
    if guessed and choice.general:
        return [f"Read {read} where there is no {listed(choice.general)}: {listed(guessed)}."]
    others = Counter(m for name in guessed for m in _offered(by_task[name]) if m != metrics[name])
    if not others:
        return []
    kept = [SAMPLES] * (choice.of_items and choice.like is None)
    kept += [f"{name}={metric}" for name, metric in choice.by_task.items()]
    other = others.most_common(1)[0][0]
    return [
        Message(
            f"Read {read} and left out {listed(others)}; for another, pass for example ",
            Option("task_metric", repr([*kept, other] if kept else other)),
            ".",
        )
    ]


def _is_ours(description: str) -> bool:
    return _DESCRIPTION.fullmatch(description) is not None


def _doubts(
    by_task: dict[str, list[Task]], metrics: dict[str, str], described: dict[str, str]
) -> list[str]:
    """What makes the cells of a column hard to compare."""
    lacking, partial, losses, shots, changed = [], [], [], [], []
    for name, runs in by_task.items():
        metric = metrics[name]
        lacking += [(run.model.label, name) for run in runs if metric not in run.scores]
        partial += [run.source for run in runs if run.is_partial]
        if metric.partition(",")[0] in _LOSSES.union(*(run.losses for run in runs)):
            losses.append(name)
        counts = {str(run.shots) for run in runs if run.shots is not None}
        if (in_table := _DESCRIPTION.fullmatch(described.get(name, ""))) and in_table["shots"]:
            counts.add(in_table["shots"])
        if len(counts) > 1:
            shots.append(name)
        digests: dict[int, str] = {}
        if any(digests.setdefault(i, h) != h for run in runs for i, h in run.hashes.items()):
            changed.append(name)
    found: dict[str, Sequence[Hashable]] = {
        "These have other metrics than the rest of their task, and count as missing: {}.": lacking,
        "Only some of a task's items were run in {}.": list(dict.fromkeys(partial)),
        "Lower is better for {}.": losses,
        "The models were not all given the same number of shots in {}.": shots,
        "One doc_id is not the same question in all logs of {}: did the data change?": changed,
    }
    return [sentence.format(listed(names, 3)) for sentence, names in found.items() if names]
