"""One table of a Markdown page, as the delimited text that it would be saved as."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from skillinfer._present.messages import Message, Option
from skillinfer._present.words import listed, unknown_label
from skillinfer._table.cells import is_meant_as_number

if TYPE_CHECKING:
    from markdown_it.token import Token

__all__: list[str] = []


#: Parsed, a page takes several hundred times its size in memory.
MAX_MARKDOWN_BYTES = 2 * 2**20
SEPARATOR = "|"

_HEAD_BYTES = 2**16
# The line under a header, as against a row of missing scores: `-|-|-`.
_RULE = re.compile(rb"^(?=[ \t>]*\||.*(?:--|:))(?=.*\|)(?=.*-)[-:|> \t]+$", re.MULTILINE)
_DASHES = re.compile(r"\s*:?[-–—]+:?\s*")
_PIPE = re.compile(r"(?<!\\)\|")
_FENCE = re.compile(r"^[ \t>]*(?:```|~~~).*", re.MULTILINE)
_MARKUP = re.compile(r"[*_`\[<&\\]")
_FOOTNOTE = re.compile(r"\[\^[^\[\]]*\]")
# Raised text is a footnote's mark, unless it is an error or the power of a ten.
_RAISED = re.compile(r"(?<!\b10)<sup>(?!\s*(?:±|&pm|&plusmn|\+/?-))[^<]*</sup>", re.IGNORECASE)


@dataclass
class _Table:
    heading: str
    #: Each row's cells by its line, counted from 0. The first is the header.
    rows: dict[int, list[str]] = field(default_factory=dict)

    def n_numbers(self) -> int:
        return sum(is_meant_as_number(cell) for row in self.rows.values() for cell in row)


def is_named_markdown(name: str) -> bool:
    return name.lower().removesuffix(".gz").endswith((".md", ".markdown"))


def is_markdown(data: bytes, name: str) -> bool:
    """Whether text has a table's rule, which in a CSV could only be inside a quoted cell."""
    if is_named_markdown(name):
        return _RULE.search(data) is not None
    head = data[:_HEAD_BYTES]
    rule = _RULE.search(head) if b"|" in head else None
    return rule is not None and head.count(b'"', 0, rule.start()) % 2 == 0


def table_of_page(data: bytes, sheet: str | int | None) -> tuple[bytes, tuple[str, ...]]:
    """The table under this heading or at this position, or else that with the most numbers."""
    if len(data) > MAX_MARKDOWN_BYTES:
        raise ValueError(
            f"the page is above the limit of {MAX_MARKDOWN_BYTES:,} bytes for Markdown: "
            "save the table as CSV"
        )
    page = data.decode()
    # A program's output is often pasted as code. Beside a real table, that is only an example.
    tables = _tables(page) or _tables(_FENCE.sub("", page))
    if not tables:
        raise ValueError(
            "the Markdown has no table: a header needs as many cells as the line of dashes below "
            "it, and an empty line between it and any HTML above"
        )
    table, notes = _choose(tables, sheet)
    rows, captions = _whole_rows(table, page.split("\n"))
    if captions:
        notes += (f"Left out the lines of text in the table: {listed(captions, 3)}.",)
    text = io.StringIO()
    csv.writer(text, delimiter=SEPARATOR, lineterminator="\n").writerows(rows)
    return text.getvalue().encode(), notes


def _tables(page: str) -> list[_Table]:
    from markdown_it import MarkdownIt

    # Most cells are plain numbers, which need no second parser. An indented table counts too.
    blocks = MarkdownIt().enable("table").disable(["inline", "code"])
    spans, links = MarkdownIt(), dict[str, object]()

    def shown(source: str) -> str:
        if not _MARKUP.search(source):
            return source
        (parsed,) = spans.parseInline(_RAISED.sub("", _FOOTNOTE.sub("", source)), links)
        return _plain(parsed.children or [])

    tables: list[_Table] = []
    heading, opened = "", ""
    for token in blocks.parse(page, links):
        if token.type == "table_open":
            tables.append(_Table(heading))
        elif token.type == "inline" and opened == "heading_open":
            heading = shown(token.content)
        elif token.type == "inline" and opened in ("th_open", "td_open") and token.map:
            tables[-1].rows.setdefault(token.map[0], []).append(shown(token.content))
        opened = token.type
    return tables


def _plain(tokens: Sequence[Token]) -> str:
    """What a reader sees of a cell: the text of links, and no emphasis or tags."""
    text, after_tag = "", False
    for token in tokens:
        if token.type == "html_inline":
            text += "\n" * token.content.lower().startswith("<br")
            after_tag = True
        elif token.type in ("text", "code_inline") and token.content:
            # `71.5<sub>3</sub>` is not 71.53.
            joins_digits = after_tag and text[-1:].isdigit() and token.content[0].isdigit()
            text += f" ({token.content})" if joins_digits else token.content
            after_tag = False
    # A logo's description counts only where it stands alone.
    return text.strip() or " ".join(token.content for token in tokens if token.type == "image")


def _choose(tables: list[_Table], wanted: str | int | None) -> tuple[_Table, tuple[str, ...]]:
    headings = [table.heading for table in tables]
    titles = [
        heading if heading and headings.count(heading) == 1 else position
        for position, heading in enumerate(headings)
    ]
    if wanted is not None:
        known = {str(position): table for position, table in enumerate(tables)}
        known |= {t: table for t, table in zip(titles, tables, strict=True) if isinstance(t, str)}
        if str(wanted) not in known:
            raise unknown_label("table", wanted, titles)
        return known[str(wanted)], ()
    if len(tables) == 1:
        return tables[0], ()
    chosen = max(range(len(tables)), key=lambda position: tables[position].n_numbers())
    note = Message(
        f"Read the page's table {titles.pop(chosen)!r} and left out {listed(titles)}; pass ",
        Option("sheet"),
        " for another.",
    )
    return tables[chosen], (note,)


def _whole_rows(table: _Table, lines: list[str]) -> tuple[list[list[str]], list[str]]:
    """The rows, and apart from them the lines of one cell, such as a caption or a group's title.

    Markdown pads or cuts any other row without a word, which leaves scores under the wrong names.
    """
    rows, captions = list[list[str]](), list[str]()
    for number, row in table.rows.items():
        typed = _PIPE.split(lines[number].lstrip(" \t>").rstrip().removeprefix("|"))
        if not typed[-1]:
            typed.pop()
        if rows and len(typed) > 1 and all(_DASHES.fullmatch(cell) for cell in typed):
            continue
        # A group's title fills one cell. An entity with no scores has dashes.
        if rows and (len(typed) <= 1 or (len(row) > 2 and sum(map(bool, row)) == 1)):
            captions += filter(None, row)
        elif not rows or (len(typed) >= len(row) and not "".join(typed[len(row) :]).strip()):
            rows.append(row)
        else:
            raise ValueError(
                f"line {number + 1} has {len(typed)} cells where the header has {len(row)}: "
                r"look for a lost '|', or one in a name that must be written '\|'"
            )
    return rows, captions
