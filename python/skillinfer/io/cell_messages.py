"""What is said of cells: how they were read, or why not, and the options that would settle it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from skillinfer._present.messages import Message, Option
from skillinfer._present.words import listed
from skillinfer._support.arrays import Ints
from skillinfer._table.cells import to_number
from skillinfer.io.answers import means_no_answer
from skillinfer.io.spellings import Spelling, spelling_of

__all__: list[str] = []


#: The options that a message about a cell may suggest.
OR_MISSING = ("na_values", "recode", "skip_rows")
OR_MISSING_OR_TEXT = (*OR_MISSING, "text")

_MOST_NAMED = 8
_READ_AS = {
    "unmarked error": "a score and its standard error",
    "aside": "a score, without the rest",
    "out of": "a mark, without its maximum",
    "answer": "its number",
    "no answer": "missing",
}
_EFFECTS = {
    "skip_rows": " if such a row is no entity",
    "na_values": " to read it as missing",
    "recode": " to give it a number",
    "text": " to read words",
}


def spelling_notes(spelt: Iterable[tuple[str, object, Spelling]]) -> list[str]:
    """A sentence for each form among these cells: their column, their text and their parts."""
    examples: dict[str, dict[str, object]] = {form: {} for form in _READ_AS}
    for name, typed, parts in spelt:
        form = "no answer" if parts.words and means_no_answer(parts.words) else parts.form
        examples.get(form, {}).setdefault(name, typed)
    return [
        f"Read a cell such as {next(iter(found.values()))!r} as {_READ_AS[form]}, "
        f"in {listed(found)}."
        for form, found in examples.items()
        if found
    ]


def comma_note(text: str, columns: list[str]) -> str:
    """For cells such as `1,3`."""
    return Message(
        f"Read {text!r} in {listed(columns)} with a decimal comma, as "
        f"{text.replace(',', '.')}. If it lists several choices, pass ",
        Option("text", repr(columns)),
        "; if not, ",
        Option("decimal", "','"),
        ".",
    )


def of_a_word(
    text: str, words: Mapping[str, Sequence[str]], rows: Ints, n_words: Ints, advice: Sequence[str]
) -> str:
    """`words` are those of each column that is read, and `n_words` counts them in each of `rows`.

    The advice covers them all, so that it has to be followed once.
    """
    distinct = list(dict.fromkeys(word for each in words.values() for word in each))
    columns = [name for name, each in words.items() if each]
    worded = rows[n_words > 0].tolist()
    are_whole_rows = len(words) > 1 and (2 * n_words[n_words > 0] > len(words)).all()
    are_few = len(distinct) <= _MOST_NAMED and max(map(len, distinct)) <= 60
    parts = spelling_of(text)
    return Message(
        f"{text[:60]!r} is not a number",
        ", nor are all the column's cells marks out of one maximum"
        if parts and parts.maximum
        else "",
        ": correct it",
        remedies(
            advice,
            skip_rows=worded if are_whole_rows and 2 * len(worded) < len(rows) else None,
            na_values=distinct if are_few else None,
            recode=[] if are_few else None,
            text=columns if len(columns) < len(words) else None,
        ),
    )


def remedies(advice: Sequence[str], **values: Sequence[object] | None) -> str:
    """Those that the caller takes, and that would work. With many values, the list is left out."""
    parts: list[str | Option] = []
    for name, effect in _EFFECTS.items():
        if name in advice and (given := values.get(name)) is not None:
            shown = repr(given) if 0 < len(given) <= _MOST_NAMED else ""
            parts += [", or " if parts else ", or pass ", Option(name, shown), effect]
    return Message(*parts)


def of_the_mark(text: str, decimal: str | None, name: str, advice: Sequence[str]) -> str:
    """For a number that the decimal mark leaves open, or does not fit."""
    point, comma = to_number(text, "."), to_number(text, ",")
    if point is not None and comma is not None:
        return Message(
            f"{text!r} may be {point:g} or {comma:g}: pass ",
            Option("decimal", "'.'"),
            " or ",
            Option("decimal", "','"),
        )
    return Message(
        f"{text!r} does not use the decimal mark {decimal or '.'!r} that other cells show",
        # A side file takes no options.
        Message(" or that ", Option("decimal", None), " gives") if advice else "",
        ": correct it",
        remedies(advice, text=[name]),
    )
