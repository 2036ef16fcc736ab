"""`skillinfer interview`"""

from __future__ import annotations

import sys
from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from skillinfer._checks import check_count, check_share
from skillinfer.cli.answers import Answers
from skillinfer.cli.destinations import check_destinations
from skillinfer.cli.intervals import readable
from skillinfer.cli.loading import load
from skillinfer.cli.messages import counted
from skillinfer.cli.options import Interview
from skillinfer.cli.output import Block, Result, percent, records, show
from skillinfer.cli.parsing import number_of
from skillinfer.cli.questions import Interviewer
from skillinfer.cli.terminal import say
from skillinfer.io import write_table

_BAR_LENGTH = 30
_HOW_TO_ANSWER = "Answer with a number, skip (s), undo (u) or quit (q)."


def run(options: Interview) -> Result:
    if options.until is not None:
        check_share(options.until, "until")
    if options.k is not None:
        check_count(options.k, "k")
    state = options.state or Path(f"{Path(options.table).stem}.interview.json")
    check_destinations(replace(options, state=state), options.output)
    source = load(options)
    answers = Answers(state, source.pop)
    interviewer = Interviewer(source, options, answers)
    screen = sys.stderr if options.json else sys.stdout

    opening = [str(source), f"{_HOW_TO_ANSWER} Answers are saved in {state}."]
    if answers.steps:
        opening.append(f"Resuming after {_tally(answers)}. Delete that file to start afresh.")
    show([opening], screen)
    ending = _converse(interviewer, screen)
    print(file=screen)

    profile, left = interviewer.profile(), interviewer.uncertainty_left()
    blocks: list[Block] = [readable(profile, options.level)] if len(profile) else []
    if options.output is not None:
        write_table(profile, options.output, index=False)
        blocks = [f"Wrote the profile to {options.output}."]
    blocks.append(f"{ending} After {_tally(answers)}, {percent(left)} of the variance is left.")
    facts = {
        "method": options.method,
        "level": options.level,
        "observed": answers.values,
        "skipped": answers.skipped,
        "uncertainty_left": left,
        "ending": ending,
        "state": state,
        "predictions": records(profile),
    }
    return Result(blocks, source.facts | facts)


def _tally(answers: Answers) -> str:
    return f"{counted(len(answers.values), 'answer')} and {counted(len(answers.skipped), 'skip')}"


def _converse(interviewer: Interviewer, screen: TextIO) -> str:
    """Ask until there is a reason to stop, and return that reason."""
    shown = None
    while (reason := interviewer.reason_to_stop()) is None:
        if shown != interviewer.answers.values:
            shown = interviewer.answers.values
            _show_progress(interviewer, screen)
        feature = interviewer.next_feature()
        if feature is None:
            return "Nothing is left to ask."
        reply = _ask(interviewer.question(feature), screen)
        if reply is None or reply.lower() in ("q", "quit"):
            return "Paused: the same command resumes."
        try:
            _take(reply, feature, interviewer.answers, screen)
        except ValueError as error:
            say(f"Not taken: {error}. {_HOW_TO_ANSWER}", screen)
    return reason


def _ask(question: str, screen: TextIO) -> str | None:
    """None at the end of the input."""
    print(file=screen)
    say(question, screen)
    print("> ", end="", file=screen, flush=True)
    line = sys.stdin.readline()
    if not (sys.stdin.isatty() and line):
        say(line.strip(), screen)  # a terminal would have echoed the line and its end
    return line.strip() if line else None


def _take(reply: str, feature: Hashable, answers: Answers, screen: TextIO) -> None:
    if reply.lower() in ("s", "skip"):
        answers.add(feature, None)
    elif reply.lower() in ("u", "undo"):
        say(f"Took back {answers.undo()}.", screen)
    else:
        answers.add(feature, number_of(reply, "the answer"))


def _show_progress(interviewer: Interviewer, screen: TextIO) -> None:
    left = interviewer.uncertainty_left()
    filled = round(_BAR_LENGTH * min(left, 1))
    blocks: list[Block] = [
        f"[{'#' * filled}{'.' * (_BAR_LENGTH - filled)}] {percent(left)} of the variance is left"
    ]
    watched = interviewer.watched()
    if len(watched):
        table = readable(watched.drop(columns="width"), interviewer.options.level)
        blocks.append(table.assign(width=[percent(share) for share in watched["width"]]))
    print(file=screen)
    show(blocks, screen)
