"""A file's cells under their column names, whatever the format, before any is interpreted."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skillinfer._present.messages import Option
from skillinfer._present.words import listed, unknown_label
from skillinfer._support.checks import repeated_in
from skillinfer._support.errors import OptionError
from skillinfer._table.cells import as_texts, tidy

__all__: list[str] = []


Cells = NDArray[Any]


@dataclass(frozen=True)
class Grid:
    """Columns of raw cells: a numeric array, or objects (text, numbers, None for empty)."""

    columns: dict[str, Cells]
    #: Each row's number as a spreadsheet would show it, for messages.
    rows: NDArray[np.int64]
    #: What was skipped on the way here.
    notes: tuple[str, ...] = ()
    #: Columns that had no name in the file.
    unnamed: frozenset[str] = frozenset()
    #: Columns that the file itself declares to be labels.
    stored_index: tuple[str, ...] = ()
    #: The decimal mark, where it is already known.
    decimal: str | None = None
    #: Whether the file comes from a place where `1.234` may be a thousand.
    point_may_group: bool = False
    #: Reads a numeric column again as typed, by row number: parsing turned `007` into 7.
    as_typed: Callable[[str, NDArray[np.int64]], Cells] | None = field(default=None, repr=False)
    #: The wording that the header gives a column beside its name.
    descriptions: Mapping[str, str] = field(default_factory=dict)
    #: Names that the header repeats. The later columns are numbered, as in `Comfort (2)`.
    repeated: tuple[str, ...] = ()
    #: The cells of the rows that were left out for speaking of the columns.
    passed_over: frozenset[str] = frozenset()
    #: Columns that the file marks as worked out from the others.
    computed: frozenset[str] = frozenset()
    #: For a column of scores, the column that is known to hold their standard errors.
    errors: Mapping[str, str] = field(default_factory=dict)
    #: Whether a program chose the columns, so that a name such as `total` says nothing of a role.
    from_tool: bool = False

    def text(self, name: str) -> Cells:
        """A column as typed, with '' for an empty cell."""
        cells = self.columns[name]
        if cells.dtype != object and self.as_typed is not None:
            cells = self.as_typed(name, self.rows)
        return np.array(as_texts(cells.tolist()), dtype=object)

    def full_text(self, name: str) -> Cells:
        """As `text`, for a column in which no cell may be empty."""
        texts = self.text(name)
        if (is_empty := texts == "").any():
            raise ValueError(f"{self.place(int(is_empty.argmax()), name)} is empty: fill it in")
        return texts

    def find(self, name: object) -> str:
        """The column that a user means by `name`."""
        text = tidy(str(name))
        if text not in self.columns:
            raise unknown_label("column", name, self.columns)
        return text

    def take(self, wanted: NDArray[np.bool_], *notes: str) -> Grid:
        """The grid with only the wanted rows."""
        if wanted.all():
            return self
        columns = {name: cells[wanted] for name, cells in self.columns.items()}
        return replace(self, columns=columns, rows=self.rows[wanted], notes=(*self.notes, *notes))

    def refuse_repeats(self) -> None:
        """For a file whose columns are found by name, where a repeated one is ambiguous."""
        if self.repeated:
            raise repeated_names(self.repeated)

    def place(self, position: int, name: str) -> str:
        """Where a cell is, in a user's terms."""
        return f"row {self.rows[position]}, column {name!r}"


def is_filled(cells: Cells) -> NDArray[np.bool_]:
    """Which cells hold anything but spaces."""
    if cells.dtype == object:
        return np.fromiter(map(bool, as_texts(cells.tolist())), bool)
    return np.asarray(~np.isnan(cells))


def name_columns(
    header: Sequence[str], columns: Sequence[Cells]
) -> tuple[dict[str, int], frozenset[str]]:
    """Each column's position by name, and the names made up for columns that have none.

    A column with neither name nor content is a margin, and is dropped.
    """
    names = list(map(on_one_line, header))
    names += [""] * (len(columns) - len(names))
    made_up = {
        position: f"column {position + 1}"
        for position, name in enumerate(names)
        if not name and is_filled(columns[position]).any()
    }
    names = [made_up.get(position, name) for position, name in enumerate(names)]
    if repeated := repeats_in(names):
        raise repeated_names(repeated)
    positions = {name: position for position, name in enumerate(names) if name}
    return positions, frozenset(made_up.values())


def on_one_line(name: str) -> str:
    """A name that wraps over two lines in a spreadsheet is one name."""
    return " ".join(part.strip() for part in name.splitlines())


def printable(text: str) -> str:
    """JSON can spell half of a character, as when a text was cut in the middle of an emoji."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def repeats_in(names: Sequence[str]) -> list[str]:
    """Those that occur more than once. An empty one is no name."""
    return repeated_in(filter(None, names))


def repeated_names(names: Sequence[str]) -> OptionError:
    return OptionError(
        f"the header repeats {listed(names)}: rename these columns, or pass ",
        Option("header_row"),
        " if the names are in another row",
    )
