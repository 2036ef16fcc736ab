"""`skillinfer interview`"""

from __future__ import annotations

import math
import sys
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from skillinfer import Interview, Question
from skillinfer._present.blocks import Block
from skillinfer._present.rounding import percent
from skillinfer._present.words import counted
from skillinfer.cli.destinations import check_destinations
from skillinfer.cli.intervals import (
    described,
    interval_texts,
    listing,
    note_no_intervals,
    novelty_facts,
    readable,
)
from skillinfer.cli.loading import fitted, load
from skillinfer.cli.messages import with_flags
from skillinfer.cli.options import Interview as Options
from skillinfer.cli.output import Result, records, show
from skillinfer.cli.parsing import choosing_options
from skillinfer.cli.terminal import say
from skillinfer.cli.using import note_unread_name, split_pairs
from skillinfer.io import find_labels, parse_number, write_table

__all__: list[str] = []


_BAR_LENGTH = 30
_HOW_TO_ANSWER = "Answer with a number, skip (s), undo (u) or quit (q)."


def run(options: Options) -> Result:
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
        **wanted,
    )
    if not interview.has_intervals:
        note_no_intervals(options.method)
    screen = sys.stderr if options.json else sys.stdout

    opening = [str(source), f"{_HOW_TO_ANSWER} Answers are saved in {state}."]
    if interview.answers or interview.skipped:
        opening.append(f"Resuming after {_tally(interview)}. Delete that file to start afresh.")
    show([opening], screen)
    _converse(interview, options.level, screen)
    ending = interview.reason_to_stop or "Paused: the same command resumes."
    ending = with_flags(ending, vars(options))
    print(file=screen)

    profile, left = interview.predictions(), interview.uncertainty_left
    novelty = novelty_facts(interview.profile())
    marked = described(profile.assign(novelty=novelty["novelty"], outside=novelty["outside"]), pop)
    blocks: list[Block] = listing(marked, options.level, "--output") if len(profile) else []
    if options.output is not None:
        write_table(marked, options.output, index=False)
        blocks = [f"Wrote the profile to {options.output}."]
    blocks.append(f"{ending} After {_tally(interview)}, {percent(left)} of the variance is left.")
    facts = {
        "method": options.method,
        "level": options.level,
        "observed": interview.answers,
        "skipped": interview.skipped,
        "uncertainty_left": left,
        **novelty,
        "ending": ending,
        "state": state,
        "predictions": records(described(profile, pop)),
    }
    return Result(blocks, source.facts | facts)


def _tally(interview: Interview) -> str:
    answers, skips = len(interview.answers), len(interview.skipped)
    return f"{counted(answers, 'answer')} and {counted(skips, 'skip')}"


def _converse(interview: Interview, level: float, screen: TextIO) -> None:
    shown = None
    while question := interview.next_question():
        if shown != interview.answers:
            shown = interview.answers
            _show_progress(interview, level, screen)
        reply = _ask(question, screen)
        if reply is None or reply.lower() in ("q", "quit"):
            return
        try:
            _take(reply, question, interview, screen)
        except ValueError as error:
            say(f"Not taken: {error}. {_HOW_TO_ANSWER}", screen)


def _ask(question: Question, screen: TextIO) -> str | None:
    """None at the end of the input."""
    expected = interval_texts(question.mean, question.ci_lower, question.ci_upper)
    cost = "" if math.isnan(question.cost) else f"; costs {question.cost:g}"
    hint = ", ".join(expected[:1] if math.isnan(question.ci_lower) else expected)
    print(file=screen)
    say(f"{question.number}. {question.feature}? (expected {hint}{cost})", screen)
    if question.description:
        say(f"   {' '.join(question.description.split())}", screen, indent=3)
    print("> ", end="", file=screen, flush=True)
    line = sys.stdin.readline()
    if not (sys.stdin.isatty() and line):
        say(line.strip(), screen)  # a terminal would have echoed the line and its end
    return line.strip() if line else None


def _take(reply: str, question: Question, interview: Interview, screen: TextIO) -> None:
    if reply.lower() in ("s", "skip"):
        interview.skip(feature=question.feature)
    elif reply.lower() in ("u", "undo"):
        say(f"Took back {interview.undo()}.", screen)
    else:
        interview.answer(parse_number(reply, name="the answer"), feature=question.feature)


def _show_progress(interview: Interview, level: float, screen: TextIO) -> None:
    left = interview.uncertainty_left
    filled = round(_BAR_LENGTH * min(left, 1))
    blocks: list[Block] = [
        f"[{'#' * filled}{'.' * (_BAR_LENGTH - filled)}] {percent(left)} of the variance is left"
    ]
    watched = interview.watched()
    if len(watched):
        table = readable(watched.drop(columns="width"), level)
        blocks.append(table.assign(width=[percent(share) for share in watched["width"]]))
    print(file=screen)
    show(blocks, screen)
