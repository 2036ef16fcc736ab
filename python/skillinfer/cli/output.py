"""A command's result, as paragraphs and tables or as JSON."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

import pandas as pd
from rich.cells import cell_len

from skillinfer._present.blocks import Answering, Block, cell_text, has_row_labels
from skillinfer._present.columns import in_words, with_even_numbers
from skillinfer._present.plain import json_ready
from skillinfer.cli.messages import with_flags
from skillinfer.cli.terminal import printable, say, width_of

__all__: list[str] = []


_NUMBER = re.compile(r"((under |over |< )?[-+]?\d[\d.,e+-]*%?|n/a|-?inf|)")


@dataclass(frozen=True, eq=False)
class Result:
    blocks: list[Block]
    #: What `--json` prints.
    facts: dict[str, Any]
    #: The exit status.
    status: int = 0


def answered(
    heading: str, found: Answering, *, details: bool, more: str, files: Iterable[Path | None] = ()
) -> list[Block]:
    """The screen of a result that has an answer. `more` is what `--details` would add."""
    last = [] if details else [f"--details adds {more}."]
    last += [f"Wrote {path}." for path in files if path is not None]
    *blocks, final = heading, *found.overview(details=details)
    if isinstance(final, list) and not details:
        return [*blocks, [*final, *last]]
    return [*blocks, final, last] if last else [*blocks, final]


def records(table: pd.DataFrame) -> list[dict[Hashable, Any]]:
    return table.to_dict("records")


def show_json(facts: Mapping[str, Any]) -> None:
    print(json.dumps(json_ready(facts), indent=2, allow_nan=False))


def show(blocks: Iterable[Block], stream: TextIO, arguments: Collection[str] = ()) -> None:
    """Options among `arguments` are shown as flags."""
    for position, block in enumerate(blocks):
        if position:
            print(file=stream)
        if isinstance(block, pd.DataFrame):
            _show_table(block, stream)
        elif isinstance(block, str):
            say(with_flags(block, arguments), stream)
        else:
            for line in block:
                say(with_flags(line, arguments), stream, indent=2)


def _show_table(table: pd.DataFrame, stream: TextIO) -> None:
    if has_row_labels(table):
        titles = [name or "" for name in table.index.names]
        table = table.reset_index(names=titles, allow_duplicates=True)
    columns = [
        [printable(cell_text(cell), stream) for cell in (title, *values)]
        for title, values in in_words(with_even_numbers(table)).items()
    ]
    numeric = [all(_NUMBER.fullmatch(cell) for cell in cells[1:]) for cells in columns]
    if width := width_of(stream):
        _show_fitted(columns, numeric, stream, width)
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


def _show_fitted(columns: list[list[str]], numeric: list[bool], stream: TextIO, width: int) -> None:
    """Long cells fold onto further lines. As `Text`, they are never read as markup."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    headers = (
        Column(Text(cells[0]), justify="right" if right else "left", overflow="fold")
        for cells, right in zip(columns, numeric, strict=True)
    )
    table = Table(*headers, box=None, pad_edge=False)
    for row in zip(*(cells[1:] for cells in columns), strict=True):
        table.add_row(*map(Text, row))
    Console(file=stream, width=width).print(table)
