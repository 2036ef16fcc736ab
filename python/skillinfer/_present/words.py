"""Labels and counts inside a sentence."""

from __future__ import annotations

import difflib
from collections.abc import Hashable, Iterable, Sequence

from skillinfer._present.rounding import percent


def listed(labels: Iterable[Hashable], most: int = 5) -> str:
    """The first few labels, quoted, and a count of the rest."""
    every = list(labels)
    shown = ", ".join(repr(label) for label in every[:most])
    return shown if len(every) <= most else f"{shown} and {len(every) - most} more"


def joined(names: Sequence[str], conjunction: str = "and") -> str:
    """Such as "a, b and c"."""
    return f"{', '.join(names[:-1])} {conjunction} {names[-1]}" if len(names) > 1 else names[0]


def counted(count: int, one: str, several: str | None = None) -> str:
    """Such as "1 split" or "2,999 splits"."""
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def entities(count: int) -> str:
    return counted(count, "entity", "entities")


def table_size(n_entities: int, n_features: int, missing_share: float) -> str:
    holes = f", {percent(missing_share)} missing" if missing_share else ""
    return f"{entities(n_entities)} × {counted(n_features, 'feature')}{holes}"


def unknown_label(kind: str, label: object, known: Iterable[Hashable]) -> KeyError:
    """A KeyError for a misspelt label that offers the nearest known ones."""
    by_text = {str(name).casefold(): name for name in known}
    wanted = str(label).casefold()
    close = difflib.get_close_matches(wanted, by_text, n=3)
    close += [text for text in by_text if wanted in text and text not in close][: 3 - len(close)]
    if close:
        return KeyError(f"unknown {kind} {label!r}; nearest: {listed(by_text[t] for t in close)}")
    return KeyError(f"unknown {kind} {label!r}; known: {listed(by_text.values()) or 'none'}")


def shortened(text: object, most: int = 70) -> str:
    """A description on one line, or nothing. Items of one question differ at their ends."""
    line = " ".join(text.split()) if isinstance(text, str) else ""
    return line if len(line) <= most else f"{line[: most // 3]} ... {line[most // 3 + 5 - most :]}"


def scales_in(*cells: str) -> list[str]:
    """The distinct names in cells of an instrument's column `scale`, such as "Calm; Total"."""
    names = (part.strip() for cell in cells for part in cell.split(";"))
    return list(dict.fromkeys(filter(None, names)))


def no_answer_codes(labels: Iterable[float], lower: float, upper: float) -> list[float]:
    """An item's labelled numbers that lie outside its bounds, such as 9 for "Refused"."""
    return [number for number in labels if not lower <= number <= upper]
