"""Filling the page's template with text, tables and figures."""

from __future__ import annotations

import base64
import io
import os
import re
from collections.abc import Callable, Mapping, Sequence
from importlib import resources
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd

from skillinfer._present.blocks import cell_text, has_row_labels
from skillinfer._present.checklist import Checklist
from skillinfer._present.columns import in_words, with_even_numbers
from skillinfer._present.extras import require
from skillinfer._support.atomic import atomic_write
from skillinfer.visualization._canvas import OWN_FIGURE

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["Item", "draw", "write_report"]


Item: TypeAlias = "str | list[str] | pd.DataFrame | Figure"

_MOST_ROWS, _MOST_COLUMNS = 200, 30
_NUMBER = re.compile(r"n/a|(?:[<≈] )?[-+−]?[\d.,]+(?:e[-+]\d+)?%?(?: (?:±|to) \S+| \(.*\))?|")


def draw(plot: Callable[..., object], *arguments: Any, **options: Any) -> Figure:
    """Call a plot on a figure that pyplot does not know, so that no window opens."""
    figure: Figure = require("matplotlib.figure", "plot").Figure(layout="constrained")
    figure.set_label(OWN_FIGURE)
    plot(*arguments, ax=figure.add_subplot(), **options)
    return figure


def write_report(
    path: str | os.PathLike[str],
    *,
    title: str,
    verdict: str | Sequence[str],
    sections: Mapping[str, Sequence[Item]],
    checklist: Checklist | None = None,
) -> None:
    """Write a page that needs no other file, no script and no network.

    `verdict` is one or more paragraphs. `sections` maps each heading to its paragraphs, tables
    and figures. All text is escaped, and a failure leaves any earlier file as it was.
    """
    jinja2 = require("jinja2", "plot")
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = resources.files("skillinfer.report").joinpath("page.html").read_text("utf-8")
    page = environment.from_string(template).render(
        title=title,
        verdict=[verdict] if isinstance(verdict, str) else verdict,
        checklist=[] if checklist is None else checklist.table.to_dict("records"),
        sections={
            heading: [_content(item, heading) for item in _paragraphs(items)]
            for heading, items in sections.items()
        },
    )
    with atomic_write(path) as temporary:
        temporary.write_text(page, encoding="utf-8")


def _paragraphs(items: Sequence[Item]) -> list[Item]:
    return [each for item in items for each in (item if isinstance(item, list) else [item])]


def _content(item: Item, heading: str) -> dict[str, Any]:
    if isinstance(item, str):
        return {"kind": "text", "text": item}
    if isinstance(item, pd.DataFrame):
        return _table(item)
    if isinstance(item, list) or not hasattr(item, "savefig"):
        raise ValueError(
            f"the section {heading!r} holds a {type(item).__name__}, "
            "not text, a DataFrame or a matplotlib Figure"
        )
    return _figure(item)


def _table(whole: pd.DataFrame) -> dict[str, Any]:
    table = in_words(with_even_numbers(whole.iloc[:_MOST_ROWS, :_MOST_COLUMNS]))
    labels = table.index.names if has_row_labels(whole) else []
    columns = [(name, table.index.get_level_values(i)) for i, name in enumerate(labels)]
    cells = [[str(label) for label in values] for _, values in columns]
    cells += [[cell_text(value) for value in values] for _, values in table.items()]
    names = [*labels, *table.columns]
    cut = [
        f"{shown} of {every:,} {what}"
        for shown, every, what in zip(table.shape, whole.shape, ("rows", "columns"), strict=True)
        if shown < every
    ]
    return {
        "kind": "table",
        "header": [
            " ".join(map(str, name)) if isinstance(name, tuple) else "" if name is None else name
            for name in names
        ],
        "numeric": [
            at >= len(labels) and all(map(_NUMBER.fullmatch, texts))
            for at, texts in enumerate(cells)
        ],
        "labels": len(labels),
        "rows": list(zip(*cells, strict=True)),
        "cut": " and ".join(cut),
    }


def _figure(figure: Figure) -> dict[str, Any]:
    svg = io.BytesIO()
    # With no date and fixed ids, the same results give the same bytes.
    with require("matplotlib", "plot").rc_context({"svg.hashsalt": OWN_FIGURE}):
        figure.savefig(svg, format="svg", dpi=150, bbox_inches="tight", metadata={"Date": None})
    words = [
        text
        for ax in figure.axes[:1]
        for text in (ax.get_title("left"), ax.get_title(), ax.get_ylabel(), ax.get_xlabel())
        if text
    ]
    return {
        "kind": "figure",
        "svg": base64.b64encode(svg.getvalue()).decode("ascii"),
        "description": "Plot: " + "; ".join(words).replace(r"\$", "$"),
    }
