"""The rows that name a table's columns: one, or two, with wording and settings below them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count, pairwise

from skillinfer._present.messages import Option
from skillinfer._present.words import listed
from skillinfer._support.errors import OptionError
from skillinfer._table.cells import MISSING, is_number
from skillinfer.io.grid import on_one_line, repeated_names, repeats_in
from skillinfer.io.names import names_entities, names_maximum, words_of
from skillinfer.io.spellings import MOST_STATUS_WORDS, holds_score, spelling_of

__all__: list[str] = []


#: How many rows at the top are searched for the header.
HEAD_ROWS = 60

# Below a question with one answer, a second row of names says only what kind of answer it is.
_NO_WORDING = re.compile(r"(?:open-ended )?response|\W*+\w{0,2}\W*+|\{.*\}", re.IGNORECASE)
_SAMPLED = 40

Row = Sequence[str]
Rows = Sequence[Row]


@dataclass(frozen=True)
class Header:
    """What the top of a file says of its columns."""

    #: The number of the last row above the entities; 0 if there is none.
    end: int
    names: list[str]
    notes: tuple[str, ...] = ()
    descriptions: Mapping[str, str] = field(default_factory=dict)
    repeated: tuple[str, ...] = ()
    #: The first cells of the rows between the names and the entities.
    passed_over: frozenset[str] = frozenset()
    #: Rows below `end` that the user wants passed over.
    skipped: tuple[int, ...] = ()


def head_size(header_row: int | None, skip_rows: Collection[int] = ()) -> int:
    """How many rows `read_header` wants to see."""
    return HEAD_ROWS + (header_row or 0) + len(skip_rows)


def read_header(head: Rows, header_row: int | None, skip_rows: Collection[int] = ()) -> Header:
    """The header among a file's first rows, which `header_row` and `skip_rows` count from 1."""
    if not any(any(row) for row in head):
        raise ValueError("there is no table in the file: it is empty")
    skipped = set(skip_rows)
    head = [[] if number in skipped else row for number, row in enumerate(head, start=1)]
    if header_row in skipped or not any(any(row) for row in head):
        raise OptionError(Option("skip_rows"), " leaves no row for the header")
    if header_row == 0:
        return Header(0, [], skipped=tuple(sorted(skipped)))
    is_given = header_row is not None
    if header_row is None:
        header_row = _first_full_row(head) + 1
        _refuse_numbers(head[header_row - 1], header_row)
    elif not 0 < header_row <= len(head) or not any(head[header_row - 1]):
        raise OptionError(
            Option("header_row", str(header_row)), " is an empty row; rows count from 1"
        )

    rows = {number: row for number, row in enumerate(head, start=1) if any(row)}
    names = list(map(on_one_line, rows[header_row]))
    below = [number for number in rows if number > header_row]
    extra: list[int] = []
    while len(below) > 1 and _is_no_entity(names, [rows[n] for n in below], surely=is_given):
        extra.append(below.pop(0))
    body = [rows[number] for number in below]

    start, notes, wordings, is_double = header_row, [], [""] * len(names), True
    above = rows.get(header_row - 1, [])
    if not extra and _names_groups(above, names, body):
        start -= 1
        lower, (names, wordings) = names, _joined(above, names)
        if not repeats_in(lower):
            names = [
                own or joined for own, joined in zip(_padded(lower, names), names, strict=True)
            ]
        notes.append(f"Read rows {start} and {header_row} as the header.")
    elif extra and _needs_more(names, rows[extra[0]]):
        names, wordings = _joined(names, rows[extra[0]])
        notes.append(f"Read rows {header_row} and {extra[0]} as the header.")
        notes += _left_out(extra[1:])
    else:
        is_double = False
        worded = next((number for number in extra if any(_wordings(rows[number]))), None)
        if worded is not None:
            wordings = _wordings(rows[worded])
            notes.append(f"Read row {worded} as the wording of the columns.")
        notes += _left_out([number for number in extra if number != worded])
    # pandas gives the labels' name a row of its own below a header of two rows.
    is_alone = is_double and len(body) > 1 and not any(body[0][1:])
    if is_alone and (not names[0] or names_entities(body[0][0])):
        names[0] = body[0][0]
        extra.append(below[0])

    if titles := [" ".join(filter(None, row))[:60] for n, row in rows.items() if n < start]:
        notes.insert(0, f"Left out the text above the header in row {start}: {listed(titles, 3)}.")
    end = max([header_row, *extra])
    while end + 1 in skipped and end < len(head):
        end += 1
    if passed := sorted(number for number in skipped if number <= end):
        notes.append(f"Left out row {listed(passed)}, as asked.")
    typed, repeated = names, repeats_in(names)
    if repeated:
        names = _numbered(names, repeated)
        notes.append(
            f"Numbered the columns that share a name, {listed(repeated)}: "
            f"the second is {names[typed.index(repeated[0], typed.index(repeated[0]) + 1)]!r}."
        )
    return Header(
        end,
        names,
        tuple(notes),
        {name: text for name, text in zip(names, wordings, strict=False) if name and text},
        tuple(repeated),
        frozenset(cell for number in extra for cell in rows[number][:HEAD_ROWS]),
        tuple(sorted(number for number in skipped if number > end)),
    )


def _left_out(rows: Sequence[int]) -> list[str]:
    return [f"Left out row {listed(rows)} below the header, for holding no entity."] if rows else []


def _first_full_row(head: Rows) -> int:
    """The position of the first row that spans the table, which a title does not."""
    rows = {position: row for position, row in enumerate(head) if any(row)}
    uncommented = {at: row for at, row in rows.items() if not _is_remark(row[0])}
    rows = uncommented or rows
    margin = min(next(i for i, cell in enumerate(row) if cell) for row in rows.values())
    # The corner above the labels is often empty, so it always counts.
    spans = {at: 1 + sum(map(bool, row[margin + 1 :])) for at, row in rows.items()}
    widest = max(spans.values())
    first = next(at for at, span in spans.items() if 2 * span > widest)
    for at, row in rows.items():
        if at <= first:
            continue
        if spans[at] > spans[first] and not any(map(holds_score, row)):
            first = at
        elif spans[first] == widest or any(map(holds_score, row)):
            break
    return first


def _is_remark(title: str) -> bool:
    return re.match(r"#+ (?!of )", title) is not None or names_maximum(title)


def _refuse_numbers(header: Row, row: int) -> None:
    """A first row of scores must not be taken for names. Items 1, 2, 3 or years may be."""
    names = [name for name in header if name]
    numbers = [name for name in names if is_number(name)]
    if not numbers or 2 * len(numbers) < len(names) or names_entities(names[0]):
        return
    if all(name.isdecimal() for name in numbers):
        counting = all(int(b) - int(a) == 1 for a, b in pairwise(numbers))
        if not header[0] or (counting and len(numbers) > 1):
            return
    raise OptionError(
        f"row {row} holds numbers ({listed(numbers, 3)}) where names are expected: pass ",
        Option("header_row", str(row)),
        " if they are names, or ",
        Option("header_row", "0"),
        " if the file has no header",
    )


def _column(body: Rows, position: int) -> list[str]:
    cells = (row[position] for row in body if position < len(row))
    return [cell for cell in cells if cell.casefold() not in MISSING]


def _is_no_entity(names: Row, below: Rows, *, surely: bool) -> bool:
    """Whether the row just below the header speaks of the columns.

    Such a row has words where the others have numbers. So has an entity whose scores are all
    "pending", which must stay, so the row needs one more sign.
    """
    row, *body = below
    margin = min(next(at for at, cell in enumerate(each) if cell) for each in (names, *body))
    sample = [cell for cell in row[-_SAMPLED:] if cell.casefold() not in MISSING]
    if any(row[margin : margin + 1]) and 5 * sum(map(holds_score, sample)) > len(sample):
        return False
    filled = {at: cell for at, cell in enumerate(row) if cell.casefold() not in MISSING}
    keys = {margin, *(at for at, name in enumerate(names[:20]) if names_entities(name))}
    is_nameless = keys.isdisjoint(filled) and all(len(r) > margin and r[margin] for r in body)
    words = {at: cell for at, cell in filled.items() if not holds_score(cell)}
    if is_nameless and not words:  # waves or years, under each of several questions
        if not (all(map(str.isdecimal, filled.values())) and _needs_more(names, row)):
            return False
        is_labelled = names_entities(names[margin]) if margin < len(names) else False
        are_new = all(cell not in _column(body, at) for at, cell in filled.items())
        is_cycle = 0 < 2 * len({*sample}) <= len(sample)
        return is_cycle and (is_labelled or are_new) and not repeats_in(_joined(names, row)[0])

    columns = {at: _column(body, at) for at in words}
    if all(cell == names[at] for at, cell in filled.items() if at < len(names)):
        return False  # a mere repeat of the header, which may come anywhere
    strange = {at: cell for at, cell in words.items() if cell not in columns[at]}
    if len(strange) <= 4 * (len(filled) - len(words)) or 2 * len(strange) < len(words):
        return False
    echoes = {at for at, cell in strange.items() if at < len(names) and _echoes(cell, names[at])}
    if all(cell.startswith("{") for cell in filled.values()) or echoes & keys:
        return True
    over_scores = [
        cell
        for at, cell in strange.items()
        if 2 * sum(holds_score(c) or bool(spelling_of(c)) for c in columns[at]) > len(columns[at])
    ]
    over_answers = [at for at in strange if 0 < 2 * len(set(columns[at])) <= len(columns[at])]
    if not (over_scores or over_answers[1:]):
        return False
    if is_nameless or echoes or any(names_entities(strange.get(at, "")) for at in keys):
        return True
    if len(over_scores) > 1 and _needs_more(names, row):
        return len(set(over_scores)) > 1 and not repeats_in(_joined(names, row)[0])
    if surely:
        return False
    seen = {cell for each in body for cell in each}
    unseen = set(over_scores) - seen
    are_sentences = len(unseen) > 1 and all(cell.count(" ") > 1 for cell in unseen)
    return len(unseen) == len(over_scores) and (are_sentences or len(unseen) > MOST_STATUS_WORDS)


def _echoes(cell: str, name: str) -> bool:
    """Such as `Response ID` below `ResponseId`. A model may be called `Model (ours)`."""
    return words_of(cell) == words_of(name) != "" and ("(" in cell) == ("(" in name)


def _padded(row: Row, other: Row) -> list[str]:
    return [*row, *[""] * (len(other) - len(row))]


def _needs_more(names: Row, below: Row) -> bool:
    """Whether the row below names columns that these names leave blank or do not tell apart."""
    repeated = set(repeats_in(names))
    pairs = list(zip(_padded(names, below), below, strict=False))[1:]
    return any(cell and (not name or name in repeated) for name, cell in pairs)


def _names_groups(above: Row, names: Row, body: Rows) -> bool:
    """Whether the row above is the header's first half, as against a title."""
    if not any(above[1:]) or not body:
        return False
    if repeated := repeats_in(names):
        return len(repeats_in(_joined(above, names)[0])) < len(repeated)
    gaps = [at for at, name in enumerate(names) if not name and _column(body, at)]
    is_text = not any(any(map(str.isdigit, cell[:1])) for cell in above)
    return is_text and bool(gaps) and all(at < len(above) and above[at] for at in gaps)


def _joined(upper: Row, lower: Row) -> tuple[list[str], list[str]]:
    """The names and the wording in a header of two rows. A blank continues the group before it."""
    upper, lower = ([*map(on_one_line, _padded(a, b))] for a, b in ((upper, lower), (lower, upper)))
    groups = list(upper)
    for at in range(1, len(groups)):
        if not groups[at] and lower[at] and lower[at - 1]:
            groups[at] = groups[at - 1]
    shared, own = set(repeats_in(groups)), _wordings(lower)
    names, wordings = [], []
    for at, (group, part) in enumerate(zip(groups, lower, strict=True)):
        if at == 0 and names_entities(part) and not names_entities(group):
            names.append(part)
        elif group and part and part != group and group in shared:
            names.append(f"{group} - {part}")
        else:
            names.append(group or part)
        is_alone = names[-1] == group != part and own[at]
        wordings.append(f"{group} - {part}" if is_alone else names[-1])
    return names, wordings


def _wordings(row: Row) -> list[str]:
    """The cells that describe their columns. A unit or a setting is short, or repeats."""
    times = Counter(filter(None, row))
    if 2 * len(times) <= times.total() or len(times) < 2:
        return [""] * len(row)
    return ["" if _NO_WORDING.fullmatch(cell) else " ".join(cell.split()) for cell in row]


def _numbered(names: Row, repeated: Sequence[str]) -> list[str]:
    """Such as Comfort, Grip, Comfort (2), Grip (2)."""
    # Labels that come twice, or a gap, mark two tables side by side, whose rows need not agree.
    if labels := [name for name in repeated if names_entities(name)]:
        raise repeated_names(labels)
    places = [at for at, name in enumerate(names) if name in repeated]
    if not all(names[places[0] : places[-1]]):
        raise repeated_names(repeated)
    taken, numbered = set(names), []
    counters = {name: count(1) for name in repeated}
    for name in names:
        spelling = name
        if name in counters and (number := next(counters[name])) > 1:
            while (spelling := f"{name} ({number})") in taken:
                number = next(counters[name])
            taken.add(spelling)
        numbered.append(spelling)
    return numbered
