"""`skillinfer assess`"""

from __future__ import annotations

import shlex
import sys
from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from skillinfer import Assessment, io, validation
from skillinfer._present.blocks import Block
from skillinfer._present.words import counted
from skillinfer.cli.destinations import check_destinations
from skillinfer.cli.holding_out import split_design
from skillinfer.cli.loading import Source, groups_of, load
from skillinfer.cli.messages import flag_of
from skillinfer.cli.notes import note, notes_so_far
from skillinfer.cli.options import Assess
from skillinfer.cli.output import Result, records
from skillinfer.cli.parsing import split_names, targets_of

__all__: list[str] = []


_WORSE, _MOSTLY_FAILED = 3, 4
_OF_A_ROUND = ("results", "state", "output")
_OF_A_REPLAY = ("n_splits", "folds", "order_by", "test")


def run(options: Assess) -> Result:
    for name in _OF_A_ROUND if options.replay else _OF_A_REPLAY:
        if getattr(options, name) is not None:
            raise ValueError(
                f"{flag_of(name)} {'is not for' if options.replay else 'needs'} --replay"
            )
    return _replay(options) if options.replay else _round(options)


def _round(options: Assess) -> Result:
    names = split_names(options.entities)
    if not names:
        raise ValueError("name the entities to assess after the table, or give --replay")
    state = options.state or Path(f"{Path(options.table).stem}.assessment.json")
    output = options.output
    is_table = output is not None and output.suffix.lower() != ".json"
    check_destinations(replace(options, state=state), output if is_table else None)
    if options.results is not None and not state.expanduser().exists():
        raise ValueError(
            f"--results needs the assessment that asked for them, but {state} is not there"
        )
    source = load(options)
    baseline = _baseline(options.baseline, names, source)
    assessment = Assessment(
        source.pop, names, baseline=baseline, state=state, **_settings(options, source)
    )
    entities = list(dict.fromkeys([*names, *([] if baseline is None else [baseline])]))
    if options.results is not None:
        told = io.read_results(
            options.results,
            entities=entities,
            features=source.pop.feature_names,
            descriptions=source.pop.descriptions,
            task_metric=options.task_metric,
            runs=assessment.runs(),
        )
        assessment.tell(told)
        if failed := int(told["value"].isna().sum()):
            note(f"{counted(failed, 'run')} without a value: taken as failed, until one is told.")
    batch = assessment.ask()
    if batch.empty and options.results is None:
        note(
            f"Nothing was run: this assessment was finished earlier, in {state}. For a new "
            "checkpoint under the same name, give another --state."
        )
    blocks: list[Block] = [str(source), *assessment.blocks()]
    shown, samples = _hand_out(batch, output, entities)
    if len(batch):
        where = "FOLDER, the harness's --output_path" if samples else "FILE"
        blocks += [
            *shown,
            f"Give the same command with --results {where}. The state is in {state}.",
        ]
    if options.report is not None:
        title = f"Assessment against {source.name}"
        assessment.report(options.report, title=title, notes=notes_so_far())
        blocks.append(f"Wrote {options.report}.")
    facts = source.facts | assessment.to_dict() | {"batch": records(batch), "state": state}
    facts |= {} if samples is None else {"samples": samples}
    return Result(blocks, facts, status=_status(assessment))


def _hand_out(
    batch: pd.DataFrame, output: Path | None, entities: list[Hashable]
) -> tuple[list[Block], list[dict[str, Any]] | None]:
    """Write the batch, an empty one too, so that the last is not run again."""
    if output is None:
        return [batch], None
    runs = counted(len(batch), "run")
    if not output.name.lower().endswith(".samples.json"):
        io.write_batch(batch, output)
        return [f"Wrote {runs} to {output}."], None
    samples: list[dict[str, Any]] = [
        {"entity": entity, "path": str(path), "tasks": ",".join(tasks)}
        for entity, (path, tasks) in io.write_samples(batch, output, entities=entities).items()
    ]
    lines = [
        f"{each['entity']}: "
        + shlex.join(["--tasks", each["tasks"], "--samples", each["path"], "--log_samples"])
        for each in samples
    ]
    return [f"Wrote {runs}. Run lm_eval with these arguments:", lines], samples


def _status(assessment: Assessment) -> int:
    """A gate must not pass an entity that could hardly be run."""
    if not assessment.is_finished:
        return 0
    if any(row.get("verdict") == "worse" for row in assessment.to_dict()["results"]):
        return _WORSE
    runs = assessment.runs()
    failed = (runs["status"] == "failed").groupby(runs["entity"]).mean()
    return _MOSTLY_FAILED if (failed > 0.5).any() else 0


def _replay(options: Assess) -> Result:
    check_destinations(options)
    source, names = load(options), split_names(options.entities)
    is_run = options.baseline in names
    found = validation.replay_assessment(
        source.pop,
        n_entities=len(names) or None,
        baseline=None if is_run else _baseline(options.baseline, names, source),
        run_baseline=is_run,
        **_settings(options, source),
        **split_design(options, source.pop),
    )
    blocks: list[Block] = [str(source), *found.blocks()]
    if options.report is not None:
        found.report(options.report, title=f"Replay on {source.name}", notes=notes_so_far())
        blocks.append(f"Wrote {options.report}.")
    return Result(blocks, source.facts | found.to_dict())


def _baseline(name: str | None, names: list[str], source: Source) -> Hashable:
    if name is None or name in names:
        return name
    return io.find_label(name, [*names, *source.pop.entity_names], kind="baseline")


def _settings(options: Assess, source: Source) -> dict[str, Any]:
    target: Any = targets_of(options.target, source.pop)
    if isinstance(target, dict):
        # A file without the column `target` makes each feature a target of its own.
        is_one = len(target) == 1 or all([str(f) for f in w] == [t] for t, w in target.items())
        if not is_one:
            raise ValueError(f"--target takes one weighted mean, but the file has {len(target)}")
        target = {feature: w for weights in target.values() for feature, w in weights.items()}
    same = ("budget", "goal", "level", "width", "margin", "seed", "n_threads")
    return {name: getattr(options, name) for name in same} | {
        "target": target,
        "costs": source.costs or None,
        "groups": groups_of(options, source.pop),
        "progress": sys.stderr.isatty(),
    }
