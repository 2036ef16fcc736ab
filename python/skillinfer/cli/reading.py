"""The flags that say how a file is read, as the readers' options."""

from __future__ import annotations

import re
from typing import Any

from skillinfer.cli.parsing import split_names
from skillinfer.cli.shared_options import Dialect, Reading, Texts

__all__: list[str] = []


_ROWS = re.compile(r"\s*([0-9]{1,9})\s*(?:-\s*([0-9]{1,9})\s*)?")
_MOST_SKIPPED = 1_000_000
# A word may hold commas, so a pair ends only after its number.
_PAIR = re.compile(r"(.*?)=\s*([-+]?[0-9]*\.?[0-9]+|None|NA|)\s*(?:,|\Z)", re.DOTALL)


def cell_options(options: Dialect) -> dict[str, Any]:
    """How cells are split and spelt."""
    sep = "\t" if options.sep in ("tab", r"\t") else options.sep
    return {
        "sep": sep,
        "decimal": options.decimal,
        "encoding": options.encoding,
        "na_values": [_code(text) for text in options.na_values or ()] or None,
        "recode": _recode(options.recode) or None,
    }


def sheet_options(options: Dialect) -> dict[str, Any]:
    return {
        "sheet": options.sheet,
        "header_row": options.header_row,
        "skip_rows": _rows(options.skip_rows) or None,
        "text": split_names(options.text) or None,
    }


def layout_options(options: Reading) -> dict[str, Any]:
    """Those that were given, of the options that say where a file keeps its scores."""
    every = sheet_options(options) | {
        "index_col": _index_col(split_names(options.index_col)),
        "columns": split_names(options.columns) or None,
        "exclude": split_names(options.exclude) or None,
        "keep": split_names(options.keep) or None,
        "long": split_names(options.long) or None,
        "where": _where(options.where) or None,
        "duplicates": options.duplicates,
        "task_metric": options.task_metric or None,
    }
    return {name: value for name, value in every.items() if value is not None}


def grid_options(options: Reading) -> dict[str, Any]:
    """Those that `read_column_names` takes."""
    every = cell_options(options) | layout_options(options)
    names = ("sheet", "header_row", "skip_rows", "sep", "decimal", "encoding", "task_metric")
    return {name: every[name] for name in names if name in every}


def _index_col(names: list[str]) -> str | list[str] | bool | None:
    if len(names) != 1:
        return names or None
    return False if names[0] == "none" else names[0]


def _where(conditions: Texts) -> dict[str, list[str]]:
    wanted: dict[str, list[str]] = {}
    for condition in conditions or ():
        column, equals, value = condition.partition("=")
        if not equals:
            raise ValueError(f"--where takes COLUMN=VALUE, not {condition!r}")
        wanted.setdefault(column, []).append(value)
    return wanted


def _rows(given: Texts) -> list[int]:
    rows: list[int] = []
    for text in (part for each in given or () for part in each.split(",")):
        match = _ROWS.fullmatch(text)
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
        if not span:
            raise ValueError(f"--skip-rows takes numbers such as 2,3 or 2-5, not {text!r}")
        if len(rows) + len(span) > _MOST_SKIPPED:
            raise ValueError(f"--skip-rows takes up to {_MOST_SKIPPED:,} rows")
        rows += span
    return rows


def _code(text: str) -> str | dict[str, str]:
    columns, _, code = text.rpartition("=")
    return {columns: code} if columns and code else text


def _recode(given: Texts) -> dict[Any, Any]:
    """Columns that are named before a flag's first word hold for its other words too."""
    recode: dict[Any, Any] = {}
    for text in given or ():
        pairs, scope = list(_PAIR.finditer(text)), ""
        if not pairs or pairs[-1].end() < len(text):
            raise ValueError(f"--recode takes WORD=NUMBER, such as 'No=0,Yes=1', not {text!r}")
        for pair in pairs:
            columns, _, word = pair[1].rpartition("=")
            scope = columns or scope
            if scope and not isinstance(recode.setdefault(scope, {}), dict):
                raise ValueError(f"--recode has {scope!r} as a word and as a column")
            number = None if pair[2] in ("", "None", "NA") else float(pair[2])
            (recode[scope] if scope else recode)[word.strip()] = number
    return recode
