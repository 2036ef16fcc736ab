"""Filling the page's template with text, tables and figures."""

from __future__ import annotations

import base64
import io
import os
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from importlib import resources
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd

from skillinfer._present.checklist import Checklist, applicable
from skillinfer._present.extras import require
from skillinfer._support.atomic import atomic_write
from skillinfer.report._tables import parts_of, what_is_shown
from skillinfer.visualization._canvas import OWN_FIGURE

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["Item", "draw", "write_report"]


#: What a section can hold: a paragraph, several, a table or a matplotlib figure.
Item: TypeAlias = "str | list[str] | pd.DataFrame | Figure"

#: In pixels: the smallest text that a figure is shrunk to, and the widest that a figure gets.
_SMALLEST_TEXT, _WIDEST = 8, 1000
_PIXELS_PER_POINT = 1.6


def draw(plot: Callable[..., object], *arguments: Any, **options: Any) -> Figure:
    """Call a plot on a figure that pyplot does not know, so that no window opens.

    The figure is sized for a page, so that its text can be read on a phone.

    Args:
        plot: A function that draws on its keyword `ax`, as those of `visualization` do.
        arguments: Its positional arguments.
        options: Its other keywords.
    """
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

    All text is escaped, and a failure leaves any earlier file as it was. A table is cut at 200
    rows and 30 columns, with a note.

    Args:
        path: The file to write.
        title: The page's heading.
        verdict: The answer that the page opens with: one or more paragraphs.
        sections: The evidence: under each heading, its paragraphs, DataFrames and figures.
        checklist: It comes last, without the points that do not apply.
    """
    jinja2 = require("jinja2", "plot")
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = resources.files("skillinfer.report").joinpath("page.html").read_text("utf-8")
    page = environment.from_string(template).render(
        title=title,
        verdict=[verdict] if isinstance(verdict, str) else verdict,
        checklist=[] if checklist is None else applicable(checklist).to_dict("records"),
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
        return {"kind": "table", "parts": parts_of(item), "cut": what_is_shown(item)}
    if isinstance(item, list) or not hasattr(item, "savefig"):
        raise ValueError(
            f"the section {heading!r} holds a {type(item).__name__}, "
            "not text, a DataFrame or a matplotlib Figure"
        )
    return _figure(item)


def _figure(figure: Figure) -> dict[str, Any]:
    svg = io.BytesIO()
    # With no date and fixed ids, the same results give the same bytes.
    settings = {"svg.hashsalt": OWN_FIGURE, "svg.fonttype": "none"}
    with require("matplotlib", "plot").rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text
        figure.savefig(svg, format="svg", dpi=150, bbox_inches="tight", metadata={"Date": None})
    source = svg.getvalue().decode()
    points = float(re.findall(r'width="([\d.]+)pt"', source)[0])
    sizes = re.findall(r'style="font[^"]*?([\d.]+)px', source)
    smallest = min(map(float, sizes), default=points)
    words = [
        text
        for ax in figure.axes[:1]
        for text in (ax.get_title("left"), ax.get_title(), ax.get_ylabel(), ax.get_xlabel())
        if text
    ]
    return {
        "kind": "figure",
        "svg": base64.b64encode(svg.getvalue()).decode("ascii"),
        "width": min(round(points * _PIXELS_PER_POINT), _WIDEST),
        "least": min(round(points * _SMALLEST_TEXT / smallest), _WIDEST),
        "description": "Plot: " + "; ".join(words).replace(r"\$", "$").replace("\n", " "),
    }
