"""JSON and JSON Lines into a grid: records, and the other shapes in which programs save a table."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from skillinfer._present.messages import Message, Option
from skillinfer._present.words import counted, listed, unknown_label
from skillinfer._support.errors import OptionError
from skillinfer._support.json_text import load_json_values
from skillinfer._table import limits
from skillinfer._table.cells import as_text, tidy
from skillinfer.io.grid import Cells, Grid, on_one_line, printable
from skillinfer.io.orientation import ORIENTS, by_entity

if TYPE_CHECKING:
    from skillinfer.io.harness import Metric

__all__: list[str] = []


Record = dict[str, Any]

#: A CSV header may start with a bracket too, as in `[id],a` or `{x},a`.
_START = re.compile(
    rb"""\{ | \[[{\r\n]
    | \s*+ (?:\[\s*+)*+ \{\s*+["}]  # an object, in any number of lists
    | \s*+ \[\s*+ (?: \[\s*+["\d\[\]-] | "[^"]*+"\s*+, | \]\s*+\Z )""",
    re.VERBOSE,
)
_LEAD = re.compile(rb"\s*+(?:(?P<fence>```\w*+\s)|(?://[^\r\n]*+\s*+)++)")
_LONGEST_NAME = 10_000
_KEY = "key"
_NAMES = ("columns", "headers", "header", "fields", "names", "cols")
_ABSENT = type(None)


def is_json(data: bytes) -> bool:
    return _START.match(data, _body(data).start) is not None


def _body(data: bytes) -> slice:
    """Without a code fence around the whole, or comments above it."""
    lead = _LEAD.match(data)
    if lead and lead["fence"]:
        end = data.find(b"```", lead.end())
        return (
            slice(lead.end(), end) if end > 0 and not data[end:].strip(b"` \r\n") else slice(0, 0)
        )
    return slice(lead.end() if lead else 0, None)


def read_json(
    data: bytes,
    path: str | os.PathLike[str],
    read: Callable[[Path], bytes],
    *,
    metric: Metric = None,
    sheet: str | int | None = None,
) -> Grid:
    """The grid of UTF-8 JSON. `read` gives the content of a file beside it."""
    from skillinfer.io import harness

    if (body := _body(data)).start:  # its lines keep their numbers, for messages
        data = b"\n" * data.count(b"\n", 0, body.start) + data[body]
    if harness.is_log(data):
        grid = harness.read_log(data, path, read, metric=metric)
    else:
        values = load_json_values(data, path)
        grid = harness.read_summaries(values, path, metric=metric) or _plain(values, path, sheet)
    if isinstance(metric, Iterable) and not grid.from_tool:
        raise OptionError(
            Option("task_metric"),
            f" applies to results of lm-evaluation-harness, and {path} is none",
        )
    if sheet is not None and grid.from_tool:
        raise _one_table(path)
    return grid


def _one_table(path: object) -> OptionError:
    return OptionError(Option("sheet"), f" chooses among several tables, and {path} holds one")


def _plain(values: list[Any], path: object, sheet: str | int | None) -> Grid:
    match values:
        case [dict() as mapping] if sheet is None:
            return _from_mapping(mapping, path)
        case [dict() as mapping] if sheet in ORIENTS and sheet not in mapping:
            return _oriented(mapping, path, str(sheet))
        case [dict() as mapping] if sheet is not None:
            return _plain([_chosen(mapping, sheet)], path, None)
        case [list() as rows]:
            values = rows
    records = _records(values, path)
    merged = {label: value for record in records for label, value in record.items()}
    # One object for each label, as a program writes that appends a line after each run.
    if 1 < len(records) == len(merged) and set(map(len, records)) == {1} and _is_keyed(merged):
        return _plain([merged], path, sheet)
    return _from_records(records, path, sheet)


def _oriented(mapping: Record, path: object, orient: str) -> Grid:
    """Objects by label, alone or as the one table under a key."""
    tables = [mapping] if _is_keyed(mapping) else list(filter(_holds_rows, mapping.values()))
    if len(tables) != 1 or not isinstance(tables[0], dict):
        raise OptionError(Option("sheet", repr(orient)), f" is for objects by label, unlike {path}")
    return _from_keyed(tables[0], path, orient=orient)


def _is_keyed(mapping: Record) -> bool:
    """Whether these are objects by label, as against a table of them under a key."""
    n_tables = sum(map(_holds_rows, mapping.values()))
    return _holds_rows(mapping) and (n_tables == 0 or 1 < n_tables == len(mapping))


def _from_records(records: list[Record], path: object, sheet: str | int | None) -> Grid:
    """Each record may list its results. These are the rows if it has no number of its own."""
    inner = {key: value for each in records for key, value in each.items() if _lists_rows(value)}
    if sheet is None and not inner:
        return _grid(records, path)
    if not inner:
        raise _one_table(path)
    if sheet is None:
        key = next(iter(inner))
        has_numbers = any(type(v) in (int, float, dict) for each in records for v in each.values())
        if has_numbers or len(inner) > 1:
            advice = Message(
                f"For a row from each item of {key!r}, pass ", Option("sheet", repr(key)), "."
            )
            grid = _grid(records, path)
            return replace(grid, notes=(*grid.notes, advice))
    else:
        key = str(sheet)
        if key not in inner:
            raise unknown_label("list of records", sheet, inner)
    parts: list[list[Record]] = [
        each[key] if _lists_rows(each.get(key)) else [] for each in records
    ]
    limits.check_cells(sum(map(len, parts)), max(map(len, records)))
    outer = {name for each in records for name in each if name != key}
    rows = [
        {name: value for name, value in each.items() if name != key}
        | {f"{key}.{name}" if name in outer else name: value for name, value in item.items()}
        for each, part in zip(records, parts, strict=True)
        for item in part
    ]
    n_empty = sum(not part for part in parts)
    notes = [f"Left out {counted(n_empty, 'record')} with no {key!r}."] if n_empty else []
    return _grid(rows, path, notes=notes)


def _lists_rows(value: object) -> bool:
    return isinstance(value, list) and _holds_rows(value)


def _chosen(mapping: Record, sheet: str | int) -> Any:
    tables = [key for key, value in mapping.items() if _holds_rows(value)]
    if isinstance(mapping.get(str(sheet)), list | dict):
        return mapping[str(sheet)]
    if str(sheet) in map(str, range(len(tables))):
        return mapping[tables[int(sheet)]]
    raise unknown_label("table", sheet, tables)


def _holds_rows(value: object) -> bool:
    rows = list(value.values()) if isinstance(value, dict) else value
    return isinstance(rows, list) and bool(rows) and all(isinstance(r, dict) for r in rows)


def _from_mapping(mapping: Record, path: object) -> Grid:
    match mapping:
        case {"schema": {"fields": list()} as schema, "data": list(rows)}:  # a Table Schema
            keys = schema.get("primaryKey")
            return _grid(_records(rows, path), path, index=keys if isinstance(keys, list) else ())

    lists = {key: value for key, value in mapping.items() if isinstance(value, list) and value}
    bodies = [key for key, rows in lists.items() if all(isinstance(row, list) for row in rows)]
    names = next((key for key in _NAMES if key in lists), None)
    if len(bodies) == 1 and names is not None:
        return _from_parts(lists, names, bodies[0], path)
    if len(bodies) == len(lists) == 1:  # as a spreadsheet's API gives a range
        return _from_rows(lists[bodies[0]], path)

    if _is_keyed(mapping):
        return _from_keyed(mapping, path)
    kinds = set(map(type, mapping.values()))
    tables = [key for key, value in mapping.items() if _holds_rows(value)]
    if len(tables) > 1:
        raise OptionError(
            f"{path} holds the tables {listed(tables)}: choose one, as with ",
            Option("sheet", repr(tables[0])),
        )
    # Beside a score, nested objects are parts of one record.
    if tables and (isinstance(mapping[tables[0]], list) or float not in kinds):
        inner, others = mapping[tables[0]], [key for key in mapping if key != tables[0]]
        notes = [f"Read the table under {tables[0]!r}, and left out {listed(others)}."]
        notes = notes if others else []
        if isinstance(inner, dict):
            return _from_keyed(inner, path, notes)
        return _grid(inner, path, notes=notes)
    if kinds == {list}:
        if len(lengths := set(map(len, mapping.values()))) > 1:
            raise ValueError(
                f"the lists in {path} are no columns of one table: they have "
                f"{listed(sorted(lengths))} values"
            )
        return _from_rows([list(mapping), *map(list, zip(*mapping.values(), strict=True))], path)
    return _grid([mapping], path)


def _from_parts(lists: dict[str, list[Any]], names: str, body: str, path: object) -> Grid:
    """The columns' names under one key, the rows under another, and perhaps an `index`."""
    header = [str(name) if isinstance(name, int) else name for name in lists[names]]
    records, labels = _records([header, *lists[body]], path), lists.get("index", [])
    is_labelled = len(labels) == len(records)
    others = [key for key in lists if key not in (names, body, *["index"] * is_labelled)]
    notes = [f"Named the columns by {names!r}, and left out {listed(others)}."] if others else []
    if is_labelled:
        return _labelled(labels, records, path, notes)
    return _grid(records, path, notes=notes)


def _from_keyed(
    mapping: Record, path: object, notes: Sequence[str] = (), orient: str | None = None
) -> Grid:
    rows, doubts = by_entity(mapping, orient)
    return _labelled(list(rows), list(rows.values()), path, [*notes, *doubts])


def _labelled(
    labels: list[Any], records: list[Record], path: object, notes: Sequence[str] = ()
) -> Grid:
    if _only_number_rows(list(map(str, labels)), records):
        return _grid(records, path, notes=notes)
    key = _KEY
    while any(key in record for record in records):
        key += "_"
    records = [{key: label, **record} for label, record in zip(labels, records, strict=True)]
    return _grid(records, path, index=[key], notes=notes, unnamed=frozenset([key]))


def _only_number_rows(labels: list[str], records: list[Record]) -> bool:
    """Beside text, numbers that count from 0 do. Others are ids, unless the text is distinct."""
    if not all(map(str.isdecimal, labels)):
        return False
    texts: dict[str, set[str]] = {}
    for record in records:
        for name, value in record.items():
            if isinstance(value, str):
                texts.setdefault(name, set()).add(value)
    counts = labels == list(map(str, range(len(labels))))
    return any(counts or len(each) == len(records) for each in texts.values())


def _from_rows(rows: list[Any], path: object) -> Grid:
    return _grid(_records(rows, path), path)


def _records(rows: list[Any], path: object) -> list[Record]:
    """Objects as they are, or lists below a list of names."""
    if not rows or not isinstance(rows[0], list):
        for place, row in enumerate(rows, 1):
            if not isinstance(row, dict):
                raise ValueError(
                    f"record {place} of {path} is {json.dumps(row)[:40]}, not an object such as "
                    '{"model": "a", "score": 1}'
                )
        return rows
    names, *body = rows
    if any(not isinstance(name, str | int) for name in names) or not any(
        isinstance(name, str) for name in names
    ):
        raise ValueError(f"the first list in {path} must name the columns")
    names = list(map(str, names))
    if len(set(names)) < len(names):
        raise ValueError(f"the first list in {path} repeats a name: {listed(names)}")
    for place, row in enumerate(body, 1):
        if not isinstance(row, list) or len(row) != len(names):
            raise ValueError(f"row {place} of {path} is not a list of {len(names)} cells")
    return [dict(zip(names, row, strict=True)) for row in body]


def _flattened(record: Record, path: object, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if len(prefix) + len(key) > _LONGEST_NAME:
            raise ValueError(f"{path} has a key above the limit of {_LONGEST_NAME:,} characters")
        if isinstance(value, dict):
            yield from _flattened(value, path, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _grid(
    records: list[Record],
    path: object,
    *,
    index: Sequence[Any] = (),
    notes: Sequence[str] = (),
    unnamed: frozenset[str] = frozenset(),
) -> Grid:
    names: dict[str, str] = {}
    found: dict[str, dict[int, Any]] = {}
    for place, record in enumerate(records):
        for key, value in _flattened(record, path):
            if key not in names:
                names[key] = tidy(on_one_line(printable(key))) or f"column {len(names) + 1}"
                found.setdefault(names[key], {})
                limits.check_file_shape(len(records), len(found))
            column = found[names[key]]
            if place in column:
                raise ValueError(f"record {place + 1} of {path} has {names[key]!r} twice")
            column[place] = value

    kinds = {name: set(map(type, cells.values())) - {_ABSENT} for name, cells in found.items()}
    lists = [name for name in found if kinds[name] == {list}]
    # A null may stand for a whole object that other records have.
    parents = {name.rpartition(".")[0] for name in found}
    columns = {
        name: _cells(cells, kinds[name], len(records))
        for name, cells in found.items()
        if kinds[name] != {list} and (kinds[name] or name not in parents)
    }
    if not columns:
        raise ValueError(f"{path} holds JSON, but no records with text or numbers")
    if lists:
        notes = [*notes, f"Left out {listed(lists)}, for holding lists."]
    return Grid(
        columns,
        np.arange(1, len(records) + 1),
        notes=tuple(notes),
        unnamed=unnamed.union(name for key, name in names.items() if not key.strip()) & {*columns},
        stored_index=tuple(name for name in index if isinstance(name, str) and name in columns),
    )


def _cells(cells: dict[int, Any], kinds: set[type], n_rows: int) -> Cells:
    values = list(cells.values())
    if kinds <= {int, float} and all(type(v) is not int or abs(v) <= 2**53 for v in values):
        column = np.full(n_rows, np.nan)
        column[list(cells)] = np.array(values, dtype=np.float64)
        return column
    mixed = np.full(n_rows, None, dtype=object)
    for place, value in cells.items():
        mixed[place] = _cell(value)
    return mixed


def _cell(value: Any) -> object:
    if isinstance(value, str):
        return printable(value)
    if isinstance(value, list):
        return f"a list, {json.dumps(value)[:40]}"
    # A float would round a long id.
    is_text = isinstance(value, bool) or (isinstance(value, int) and abs(value) > 2**53)
    return as_text(value) if is_text else value
