"""`skillinfer interview`"""

from __future__ import annotations

import sys
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from skillinfer import Interview, Population, Question
from skillinfer._present.blocks import Block
from skillinfer._present.rounding import percent
from skillinfer._present.words import counted
from skillinfer.cli.conversation import HOW_TO_ANSWER, converse, wording_of
from skillinfer.cli.destinations import check_destinations
from skillinfer.cli.intervals import (
    described,
    listing,
    note_no_intervals,
    novelty_facts,
)
from skillinfer.cli.loading import fitted, load
from skillinfer.cli.messages import with_flags
from skillinfer.cli.notes import held_back
from skillinfer.cli.options import Interview as Options
from skillinfer.cli.output import Result, records, show
from skillinfer.cli.parsing import choosing_options
from skillinfer.cli.using import note_unread_name, split_pairs
from skillinfer.io import find_label, find_labels, write_table

__all__: list[str] = []


def run(options: Options) -> Result:
    # Notes on the table are for its owner, who sees them without --respondent.
    with held_back() if options.respondent else nullcontext():
        return _run(options)


def _run(options: Options) -> Result:
    if (options.answer or options.undo) and not options.step:
        raise ValueError("--answer and --undo need --step")
    if options.respondent and options.state is None:
        raise ValueError("--respondent needs --state FILE, a file of this respondent's own")
    state = options.state or Path(f"{Path(options.table).stem}.interview.json")
    check_destinations(replace(options, state=state), options.output)
    source = load(options)
    wanted = choosing_options(options, source.pop, source.costs)
    attributes, others = split_pairs(options.values, source.pop)
    names = (pair.partition("=")[0] for pair in others)
    if find_labels(names, source.pop.attributes.columns, kind="attribute"):
        raise ValueError(f"{others[0]!r} is not ATTRIBUTE=VALUE: leave out the spaces")
    pop, method = fitted(source.pop, options, method=options.method, seed=options.seed)
    note_unread_name(options.name, method)
    interview = Interview(
        pop,
        k=options.k,
        until=options.until,
        method=method,
        noise=options.noise,
        name=options.name,
        attributes=attributes or None,
        level=options.level,
        state=state,
        respondent=options.respondent,
        **wanted,
    )
    if not interview.has_intervals:
        note_no_intervals(options.method)
    screen = sys.stderr if options.json else sys.stdout
    if options.step:
        _step(interview, options, pop)
    else:
        opening = [] if options.respondent else [str(source)]
        opening.append(f"{HOW_TO_ANSWER} Answers are saved in {state}.")
        if interview.answers or interview.skipped:
            afresh = "" if options.respondent else " Delete that file to start afresh."
            opening.append(f"Resuming after {_tally(interview)}.{afresh}")
        show([opening], screen)
        converse(interview, None if options.respondent else options.level, screen)
        print(file=screen)

    question = interview.next_question()
    reason = None if question else interview.reason_to_stop
    ending = reason or "Paused: the same command resumes."
    ending = with_flags(ending, vars(options))
    facts: dict[str, Any] = {
        "observed": interview.answers,
        "skipped": interview.skipped,
        "next_question": question and _question_facts(question, options.respondent),
        "ending": ending,
        "state": state,
    }
    blocks: list[Block]
    if options.respondent:
        if options.output is not None:  # nothing else of the findings is wanted
            _findings(interview, options, pop, ending)
        blocks = [ending if question else "That was the last question. Thank you."]
    else:
        blocks, findings = _findings(interview, options, pop, ending)
        facts = source.facts | {"method": options.method, "level": options.level} | facts | findings
    if options.step and question:
        blocks = [wording_of(question)]
    return Result(blocks, facts)


def _step(interview: Interview, options: Options, pop: Population) -> None:
    if options.undo:
        interview.undo()
    for pair in options.answer or ():
        _answer(interview, pair, pop)


def _answer(interview: Interview, pair: str, pop: Population) -> None:
    # Either a feature's name or a label may hold an equals sign.
    name, equals, reply = pair.partition("=")
    for whole in map(str, pop.feature_names):
        if len(whole) > len(name) and pair.startswith(f"{whole}="):
            name, reply = whole, pair.removeprefix(f"{whole}=")
    if not equals:
        raise ValueError(f"--answer takes FEATURE=ANSWER, not {pair!r}")
    feature = find_label(name, pop.feature_names)
    if reply.strip().lower() == "skip":
        interview.skip(feature=feature)
    else:
        interview.answer(reply, feature=feature)


def _question_facts(question: Question, is_respondent: bool) -> dict[str, Any]:
    facts = {
        "feature": question.feature,
        "number": question.number,
        "description": question.description,
        "choices": _labelled(dict.fromkeys(question.levels) | question.labels),
        "is_discrete": bool(question.levels),
        "no_answer": _labelled(question.no_answer),
        "lower": question.lower,
        "upper": question.upper,
    }
    rest = () if is_respondent else ("mean", "ci_lower", "ci_upper", "cost")
    return facts | {name: getattr(question, name) for name in rest}


def _labelled(labels: Mapping[float, str | None]) -> list[dict[str, Any]]:
    return [{"value": int(n) if n.is_integer() else n, "label": text} for n, text in labels.items()]


def _findings(
    interview: Interview, options: Options, pop: Population, ending: str
) -> tuple[list[Block], dict[str, Any]]:
    """What the answers tell, as text and as JSON, and in --output."""
    profile, left = interview.predictions(), interview.uncertainty_left
    novelty = novelty_facts(interview.profile())
    marked = described(profile.assign(novelty=novelty["novelty"], outside=novelty["outside"]), pop)
    careless = {} if (reason := interview.careless) is None else {"careless": reason}
    marked = marked.assign(**careless)
    blocks: list[Block] = listing(marked, options.level, "--output") if len(profile) else []
    if options.output is not None:
        write_table(marked, options.output, index=False)
        blocks = [f"Wrote the profile to {options.output}."]
    blocks.append(f"{ending} After {_tally(interview)}, {percent(left)} of the variance is left.")
    if reason:
        blocks.append(f"These answers look careless ({reason}), so the profile means little.")
    predictions = records(described(profile, pop))
    return blocks, {"uncertainty_left": left, **novelty, **careless, "predictions": predictions}


def _tally(interview: Interview) -> str:
    answers, skips = len(interview.answers), len(interview.skipped)
    return f"{counted(answers, 'answer')} and {counted(skips, 'skip')}"
