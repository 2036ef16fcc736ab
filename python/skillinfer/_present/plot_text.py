"""Users' labels as text that matplotlib draws as it stands."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f]")


def plain(label: object) -> str:
    """Text that is not read as a formula, and that an SVG file can hold."""
    return _CONTROL_CHARACTERS.sub(" ", str(label)).replace("$", r"\$")


def full_legend(ax: Axes, handles: Sequence[Any], texts: Sequence[str], **options: Any) -> None:
    """A legend that also shows texts that begin with an underscore."""
    box = ax.legend(handles, ["-"] * len(texts), **options)
    for shown, text in zip(box.get_texts(), texts, strict=True):
        shown.set_text(text)
