"""A command's result, as paragraphs and tables or as JSON."""

from __future__ import annotations

import json
import re
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TextIO

import pandas as pd
from rich.cells import cell_len
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from skillinfer.cli.terminal import printable, say, width_of
from skillinfer.evaluation._display import cell_text, has_row_labels, json_ready

#: A paragraph, lines that belong together, or a table.
Block = str | list[str] | pd.DataFrame

_NUMBER = re.compile(r"([-+]?\d[\d.,e+-]*%?|n/a|-?inf|)")


@dataclass(frozen=True, eq=False)
class Result:
    blocks: list[Block]
    #: What `--json` prints.
    facts: dict[str, Any]


def records(table: pd.DataFrame) -> list[dict[Hashable, Any]]:
    return table.to_dict("records")


def percent(share: float) -> str:
    """Rounded, but never to a 0% or a 100% that is not true."""
    if share != share:
        return "n/a"
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "under 0.1%" if share < 0.5 else "over 99.9%"
    return f"{share:.1%}" if 0 < share < 0.1 or 0.99 < share < 1 else f"{share:.0%}"


def show_json(facts: Mapping[str, Any]) -> None:
    print(json.dumps(json_ready(facts), indent=2, allow_nan=False))


def show(blocks: Iterable[Block], stream: TextIO) -> None:
    for position, block in enumerate(blocks):
        if position:
            print(file=stream)
        if isinstance(block, pd.DataFrame):
            _show_table(block, stream)
        elif isinstance(block, str):
            say(block, stream)
        else:
            for line in block:
                say(line, stream, indent=2)


def _show_table(table: pd.DataFrame, stream: TextIO) -> None:
    if has_row_labels(table):
        titles = [name or "" for name in table.index.names]
        table = table.reset_index(names=titles, allow_duplicates=True)
    columns = [
        [printable(cell_text(cell), stream) for cell in (title, *values)]
        for title, values in table.items()
    ]
    numeric = [all(_NUMBER.fullmatch(cell) for cell in cells[1:]) for cells in columns]
    if width := width_of(stream):
        _show_fitted(columns, numeric, Console(file=stream, width=width))
        return
    # A pipe may take a million rows, for which Rich is too slow.
    padded = [_padded(cells, right) for cells, right in zip(columns, numeric, strict=True)]
    for row in zip(*padded, strict=True):
        print("  ".join(row).rstrip(), file=stream)


def _padded(cells: list[str], right: bool) -> list[str]:
    lengths = [cell_len(cell) for cell in cells]
    width = max(lengths)
    gaps = (" " * (width - length) for length in lengths)
    return [gap + cell if right else cell + gap for cell, gap in zip(cells, gaps, strict=True)]


def _show_fitted(columns: list[list[str]], numeric: list[bool], console: Console) -> None:
    """Long cells fold onto further lines. As `Text`, they are never read as markup."""
    headers = (
        Column(Text(cells[0]), justify="right" if right else "left", overflow="fold")
        for cells, right in zip(columns, numeric, strict=True)
    )
    table = Table(*headers, box=None, pad_edge=False)
    for row in zip(*(cells[1:] for cells in columns), strict=True):
        table.add_row(*map(Text, row))
    console.print(table)
