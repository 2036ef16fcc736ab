"""Columns and cells that are probably not what they are read as, and the way to settle each."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from skillinfer._present.messages import Message, Option
from skillinfer._present.words import counted, joined, listed
from skillinfer._support.arrays import Ints
from skillinfer._support.errors import warn
from skillinfer._table.copies import find_copies
from skillinfer._table.dataset import Dataset
from skillinfer._table.descriptors import find_descriptors
from skillinfer._table.subtotals import find_subtotals
from skillinfer._table.wild import cells_text

_ROWS_COMPARED = 400
_CELLS_COMPARED = 400_000
_MOST_NAMED = 12
_MOST_CELLS_NAMED = 3
_MOST_ROWS_ADVISED = 50


class Suspicion(NamedTuple):
    finding: str
    #: What to do with the table, and the reader's option that does so.
    remedy: str
    option: Option | None

    def note(self, *, of_file: bool) -> str:
        option = Message(" with ", self.option) if of_file and self.option else ""
        return Message(f"{self.finding} {self.remedy}", option, ".")


def code_suspicion(data: Dataset, rows: Ints, columns: Ints) -> Suspicion:
    cells, places = data.values[rows, columns], np.unique(columns)
    codes = _as_typed(cells)
    where = f"{len(cells):,} cells of {listed(data.features.at(places))}"
    if len(cells) <= _MOST_CELLS_NAMED:
        where = cells_text(data, list(zip(rows.tolist(), columns.tolist(), strict=True)))
    finding = (
        "Probably a code for no answer, as it lies apart from all other values: "
        f"{joined([str(code) for code in codes])}, in {where}."
    )
    option = Option("na_values", repr(codes))
    may_hold = (data.columns.min <= max(codes)) & (data.columns.max >= min(codes))
    if np.isin(data.values[:, may_hold], codes).sum() > len(cells):  # it is also a real value
        scoped = {str(data.features.names[j]): _as_typed(cells[columns == j]) for j in places}
        option = Option("na_values", repr(scoped))
    return Suspicion(finding, "If so, make those cells empty", option)


def unit_suspicion(data: Dataset, rows: Ints, are_fractions: bool) -> Suspicion:
    labels = data.entities.index.take(rows).tolist()
    theirs, usual = ("fractions", "percent") if are_fractions else ("percent", "fractions")
    finding = (
        f"{counted(len(rows), 'whole row')} may be in {theirs}, where the others are in {usual}: "
        f"{listed(labels, _MOST_NAMED)}."
    )
    can_be_named = len(rows) <= _MOST_ROWS_ADVISED and all(isinstance(x, str) for x in labels)
    return Suspicion(
        finding,
        f"If so, {'multiply' if are_fractions else 'divide'} them by 100, or leave them out",
        Option("exclude", repr(labels)) if can_be_named else None,
    )


def column_suspicions(data: Dataset) -> Iterator[Suspicion]:
    """Descriptions of the entity, copies and subtotals, from a few hundred rows."""
    is_descriptor = find_descriptors(data)
    if described := data.features.where(is_descriptor):
        yield Suspicion(
            f"{listed(described, _MOST_NAMED)} may describe the entity rather than score it. As "
            "features, such columns are predicted, rule the errors, and can be chosen to measure.",
            "If so, make them attributes",
            _naming("text", described),
        )
    places = np.flatnonzero(~is_descriptor & data.columns.varies)
    most = min(_ROWS_COMPARED, _CELLS_COMPARED // max(len(places), 1))
    if len(places) < 2 or most < 40:
        return
    values = data.values[:: -(-len(data.values) // most), places]
    names = data.features.at(places)
    if copies := find_copies(values, names):
        pairs = [f"{names[j]!r} (of {names[k]!r})" for j, k in copies.items()]
        more = f" and {len(pairs) - _MOST_NAMED} more" if len(pairs) > _MOST_NAMED else ""
        yield Suspicion(
            f"Probably a copy of another column: {', '.join(pairs[:_MOST_NAMED])}{more}. Copies "
            "give each other away, which flatters every evaluation.",
            "Leave them out",
            _naming("exclude", (names[j] for j in copies)),
        )
    names = [name for j, name in enumerate(names) if j not in copies]
    if subtotals := find_subtotals(np.delete(values, list(copies), axis=1)):
        first, parts = min(subtotals.items(), key=lambda each: len(each[1]))
        totals = [names[j] for j in subtotals]
        yield Suspicion(
            f"Probably a mean or sum of other columns: {listed(totals, _MOST_NAMED)}; "
            f"{names[first]!r} follows from {listed([names[j] for j in parts], 4)}. Subtotals give "
            "their parts away, which flatters every evaluation.",
            "Leave them out",
            _naming("exclude", totals),
        )


def warn_of_flattering_columns(data: Dataset, notes: Iterable[str]) -> None:
    """For an evaluation, unless the table's `notes` have said so."""
    said = "\n".join(notes)
    for suspicion in column_suspicions(data):
        if suspicion.finding not in said:
            warn(suspicion.note(of_file=False))


def _naming(option: str, names: Iterable[Hashable]) -> Option:
    return Option(option, repr([str(name) for name in names]))


def _as_typed(cells: Iterable[float]) -> list[float]:
    return [int(code) if code % 1 == 0 else float(code) for code in sorted(set(cells))]
