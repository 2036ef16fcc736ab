"""The flags that say how a file is read, as the readers' options."""

from __future__ import annotations

from typing import Any

from skillinfer.cli.parsing import split_names
from skillinfer.cli.shared_options import Dialect, Reading, Texts

__all__: list[str] = []


def cell_options(options: Dialect) -> dict[str, Any]:
    """How cells are split and spelt."""
    sep = "\t" if options.sep in ("tab", r"\t") else options.sep
    return {
        "sep": sep,
        "decimal": options.decimal,
        "encoding": options.encoding,
        "na_values": options.na_values or None,
    }


def sheet_options(options: Dialect) -> dict[str, Any]:
    return {
        "sheet": options.sheet,
        "header_row": options.header_row,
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
    }
    return {name: value for name, value in every.items() if value is not None}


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
