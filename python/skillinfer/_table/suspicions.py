"""What a user should hear about a table, or about values observed against it."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from skillinfer._present.messages import Message, Option
from skillinfer._present.words import entities, listed
from skillinfer._support.arrays import Bools, Floats
from skillinfer._support.errors import warn
from skillinfer._table.codes import coded_cells
from skillinfer._table.dataset import Dataset
from skillinfer._table.labels import STDERR
from skillinfer._table.misleading import code_suspicion, column_suspicions, unit_suspicion
from skillinfer._table.mixed_units import rows_in_another_unit, suspicious_cells
from skillinfer._table.wild import Cell, cells_text, emptied, wild_cells

_CELLS_SCREENED = 2_000_000
_FEW_ROWS = 10
_BLOCKS_NAMED = 4
_ROWS_NAMED = 8
_STANDARD_ERROR = re.compile(r"(?i)(std|standard).?err|^(se|sem|sd|std)$")


def table_notes(data: Dataset, *, of_file: bool = False, compares: bool = False) -> list[str]:
    """Sentences on what little can be learnt from, and on cells that look wrong.

    `of_file` names the reader's options. `compares` also seeks copies and subtotals, which takes
    longer than fitting a small table.
    """
    count = data.columns.count
    kinds = {
        "No value in {}: kept in place, but neither predicted nor scored.": count == 0,
        "Only one value in {}: predicted as that value, without an interval, and not scored.": (
            count == 1
        ),
        "Constant: {}. Predicted as that constant, and not scored in an evaluation.": (
            (count > 1) & ~data.columns.varies
        ),
    }
    notes = [text.format(listed(data.features.where(k))) for text, k in kinds.items() if k.any()]
    # Cells that one note accounts for are hidden from the later checks.
    suspicions, rest = [], data
    if len((coded := coded_cells(rest))[0]):
        suspicions.append(code_suspicion(rest, *coded))
        rest = emptied(rest, coded)
    if found := rows_in_another_unit(rest):
        rows, columns, are_fractions = found
        suspicions.append(unit_suspicion(rest, rows, are_fractions))
        rest = emptied(rest, np.ix_(rows, columns))
    if compares:
        suspicions += column_suspicions(rest)
    step = 1 + data.values.size // _CELLS_SCREENED
    screened = pd.DataFrame(
        rest.values[::step], data.entities.index[::step], data.features.index, copy=False
    )
    return [
        *notes,
        *(_empty_row_notes(data) if of_file else ()),
        *(each.note(of_file=of_file) for each in suspicions),
        *_odd_cell_notes(rest, suspicious_cells(screened)),
        *_evidence_notes(data),
    ]


def _empty_row_notes(data: Dataset) -> list[str]:
    """In a file, a label with no score may be a section's title or a dummy."""
    is_empty = data.real_counts == 0
    if not is_empty.any() or isinstance(data.entities.index, pd.RangeIndex):
        return []
    # Where rows have a score or two, it is no surprise that a described entity has none.
    if np.median(data.real_counts[~is_empty]) <= 2:
        is_empty &= data.attributes.isna().all(axis=1).to_numpy()
    if not (rows := data.entities.where(is_empty)):
        return []
    return [
        Message(
            f"No score for {listed(rows)}: kept, with nothing to learn from. If such a row is a "
            "title or a dummy, pass ",
            Option("exclude", repr(rows[:_ROWS_NAMED])),
            "." if len(rows) <= _ROWS_NAMED else ", and likewise the others.",
        )
    ]


def _odd_cell_notes(data: Dataset, mixed_units: list[str]) -> list[str]:
    """Those notes, and one on the wild cells of other columns. Each says what adaptive does."""
    cells, names = wild_cells(data), data.features.names
    is_bounded = np.isfinite(data.bounds.upper - data.bounds.lower)

    def with_advice(note: str, about: list[Cell]) -> str:
        if all(is_bounded[j] for _, j in about):
            return note
        return Message(
            f"{note} adaptive leaves such values out of its fit, and will not predict their like; "
            "if they are real, declare the feature's ",
            Option("bounds", None),
            ".",
        )

    notes = []
    for note in mixed_units:
        named = [cell for cell in cells if note.startswith(f"Column {names[cell[1]]!r} ")]
        notes.append(with_advice(note, named))
        cells = [cell for cell in cells if cell not in named]
    if cells:
        note = (
            f"Far from all other values of the feature: {cells_text(data, cells)}. If that is a "
            "slip or a code for no answer, correct it or empty it: one such cell can rule a score."
        )
        notes.append(with_advice(note, cells))
    return notes


def _evidence_notes(data: Dataset) -> list[str]:
    notes = []
    if (n_rows := int(np.count_nonzero(data.real_counts))) < _FEW_ROWS:
        notes.append(
            f"Only {entities(n_rows)} to learn from: predictions are rough, and kalman's intervals "
            "are too narrow."
        )
    if len(blocks := _linked_blocks(data)) > 1:
        named = [f"({listed(data.features.where(block), 3)})" for block in blocks[:_BLOCKS_NAMED]]
        notes.append(
            f"No entity links these {len(blocks)} blocks of features: {', '.join(named)}"
            f"{' and others' if len(blocks) > _BLOCKS_NAMED else ''}. The table says nothing of "
            "how one block bears on another, and what kalman carries across is a guess."
        )
    return notes


def _linked_blocks(data: Dataset) -> list[Bools]:
    """The varying features, divided so that no entity has cells in two parts."""
    left = data.columns.varies.copy()
    if (data.columns.count[left] == len(data.entities)).any():
        return [left]
    real, blocks = ~np.isnan(data.values) & left, []
    while left.any():
        block = np.arange(len(left)) == left.argmax()
        while (grown := real[real[:, block].any(axis=1)].any(axis=0)).sum() > block.sum():
            block = grown
        blocks.append(block)
        left &= ~block
    return blocks


def warn_if_noise_drowns(data: Dataset, noise: Floats) -> None:
    """For an evaluation's `obs_noise`, which is on the 0–1 scale under `normalize`."""
    varies = data.columns.varies
    std = (data.columns.std / data.scale)[varies]
    if (drowned := noise[varies] > std).sum() > len(std) / 2:
        warn(
            Option("obs_noise", None),
            f" ({np.median(noise[varies]):g}) exceeds the spread of {drowned.sum()} of {len(std)} "
            f"features, whose median standard deviation is {np.median(std):.2g}. Revealed values "
            "are then mostly noise: give a measurement's real error.",
        )


def warn_of_unused_errors(data: Dataset, chosen: list[Hashable]) -> None:
    """For a plan that takes the table's values as exact."""
    is_noise = 2 * data.typical_errors**2 > data.columns.std**2
    if noisy := [name for name in chosen if is_noise[data.features.position(name)]]:
        warn(
            f"By the table's standard errors, most of the spread of {listed(noisy)} is noise, "
            "which this plan takes for information. To allow for them, pass ",
            Option("noise", repr(STDERR)),
            ".",
        )


def warn_of_unread_errors(columns: Iterable[object]) -> None:
    """Results whose standard errors are not in a column `stderr` would pass as exact."""
    names = [str(name) for name in columns]
    alike = [name for name in names if _STANDARD_ERROR.search(name)]
    if alike and "stderr" not in names:
        warn(f"The column {alike[0]!r} is not read. If it holds standard errors, name it 'stderr'.")


def warn_if_other_unit(data: Dataset, least: Floats, most: Floats) -> None:
    """Warn of observations that would be ordinary if they were 100 times larger or smaller."""
    low, high = data.columns.min, data.columns.max
    margin = (high - low) / 2

    def ordinary(values: Floats) -> Bools:
        return np.asarray((low - margin <= values) & (values <= high + margin))

    fraction = (least > 0) & (least <= 1) & (least < low / 8) & ordinary(least * 100)
    percent = (most > 8 * high) & (high <= 1) & (low >= 0) & (most > 1) & ordinary(most / 100)
    for suspects, values, factor, unit in (
        (fraction, least, 100, "percent"),
        (percent, most, 0.01, "a fraction, not percent"),
    ):
        for j in np.flatnonzero(suspects)[:3]:
            warn(
                f"{data.features.names[j]!r} is given as {values[j]:g}, but runs from "
                f"{low[j]:g} to {high[j]:g} in the table: if that is {unit}, "
                f"pass {values[j] * factor:g}"
            )
