"""An interview's questions and replies on a terminal."""

from __future__ import annotations

import math
import sys
from typing import TextIO

from skillinfer import Interview, Question
from skillinfer._present.blocks import Block
from skillinfer._present.rounding import interval_columns, percent, percents
from skillinfer.cli.intervals import readable
from skillinfer.cli.output import show
from skillinfer.cli.terminal import say

__all__: list[str] = []


HOW_TO_ANSWER = "Answer with a number, skip (s), undo (u) or quit (q)."
_BAR_LENGTH = 30


def converse(interview: Interview, level: float | None, screen: TextIO) -> None:
    """Without a `level`, no running estimate is shown."""
    shown = None
    while question := interview.next_question():
        if level is not None and shown != interview.answers:
            shown = interview.answers
            _show_progress(interview, level, screen)
        reply = _ask(question, screen)
        if reply is None or reply.lower() in ("q", "quit"):
            return
        try:
            _take(reply, question, interview, screen)
        except ValueError as error:
            say(f"Not taken: {error}. {HOW_TO_ANSWER}", screen)


def wording_of(question: Question) -> list[str]:
    """Its lines. With no expected answer, the wording stands in place of the feature's name."""
    text = " ".join((question.description or "").split())
    if math.isnan(question.mean) and text:
        lines = [f"{question.number}. {text}"]
    else:
        lines = [f"{question.number}. {question.feature}?{_hint(question)}"]
        lines += [f"   {text}"] if text else []
    if question.labels:
        words = dict.fromkeys(question.levels, "") | question.labels | question.no_answer
        lines += [f"   {number:g}  {label}".rstrip() for number, label in words.items()]
        if question.levels:
            return lines
    if question.levels:
        return [*lines, f"   One of {', '.join(f'{level:g}' for level in question.levels)}"]
    if math.isnan(question.mean) and math.isfinite(question.upper - question.lower):
        return [*lines, f"   From {question.lower:g} to {question.upper:g}"]
    return lines


def _hint(question: Question) -> str:
    if math.isnan(question.mean):
        return ""
    (mean,), (interval,) = interval_columns(
        [question.mean], [question.ci_lower], [question.ci_upper]
    )
    cost = "" if math.isnan(question.cost) else f"; costs {question.cost:g}"
    hint = mean if math.isnan(question.ci_lower) else f"{mean}, {interval}"
    return f" (expected {hint}{cost})"


def _ask(question: Question, screen: TextIO) -> str | None:
    """None at the end of the input."""
    print(file=screen)
    for line in wording_of(question):
        say(line, screen, indent=3)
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
        interview.answer(reply, feature=question.feature)


def _show_progress(interview: Interview, level: float, screen: TextIO) -> None:
    left = interview.uncertainty_left
    filled = round(_BAR_LENGTH * min(left, 1))
    blocks: list[Block] = [
        f"[{'#' * filled}{'.' * (_BAR_LENGTH - filled)}] {percent(left)} of the variance is left"
    ]
    watched = interview.watched()
    if len(watched):
        table = readable(watched.drop(columns="width"), level)
        blocks.append(table.assign(**{"share of its first width": percents(watched["width"])}))
    print(file=screen)
    show(blocks, screen)
