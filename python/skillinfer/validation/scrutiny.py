"""What a whole evaluation checks beyond its scores, and how it says so."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pandas as pd

from skillinfer._present.blocks import Block
from skillinfer._present.messages import Restated
from skillinfer._support.errors import recording, warn
from skillinfer._table.dataset import Dataset
from skillinfer.population import Population
from skillinfer.validation import coverage, doubts
from skillinfer.validation.answers import interval_lines
from skillinfer.validation.coverage import Coverage
from skillinfer.validation.options import SplitOptions

__all__: list[str] = []


@dataclass(frozen=True, eq=False)
class Scrutiny:
    n_near_twins: int | None
    ruling_cells: pd.DataFrame
    verdict_without: str | None
    extremes: pd.DataFrame
    extremes_text: Block
    untested: list[str]
    #: On the entities that the splits held out.
    coverages: list[Coverage]

    @classmethod
    def of(
        cls,
        data: Dataset,
        results: pd.DataFrame,
        options: SplitOptions,
        *,
        scores: pd.Series[float],
        score_again: Callable[[Population], tuple[pd.Series[float], str]],
        coverages: Iterable[Coverage],
        measure_coverage: Callable[[SplitOptions], list[Coverage]] | None,
    ) -> Scrutiny:
        """It raises the warnings. Without `measure_coverage`, the extremes are not tested."""
        splits = doubts.splits_of(data, options)
        doubts.warn_if_of_another_revision(data, results)
        doubts.warn_if_off_the_scale(results)
        n_near_twins = doubts.count_near_twins(data, splits)
        ruling = doubts.ruling_cells(data, splits, scores, score_again)
        usual = list(coverages)
        extremes: tuple[pd.DataFrame, Block, list[str]] = pd.DataFrame(), [], []
        with restating():
            coverage.warn_of_shortfalls(usual, "the held-out entities")
            if measure_coverage is not None:
                extremes = coverage.at_the_extremes(data, options, measure_coverage)
        table, text, untested = extremes
        return cls(n_near_twins, *ruling, table, text, untested, usual)

    def interval_lines(self, method: str) -> list[str]:
        return [*interval_lines(method, self.coverages, self.extremes), *self.untested]

    def without_ruling_cells(self) -> Iterator[str]:
        if self.verdict_without:
            yield f"Without the cells that rule these scores: {self.verdict_without}"

    def details(self) -> list[Block]:
        """The test of the extremes, unless it found a shortfall, which the answer gives."""
        is_told = len(self.extremes) and self.extremes["falls_short"].any()
        return [self.extremes_text] if self.extremes_text and not is_told else []

    def twins_text(self, attrs: Mapping[Any, Any]) -> str:
        twins, tested = sum(attrs["n_twins"]), sum(attrs["n_test"])
        near = "" if self.n_near_twins is None else f", and {self.n_near_twins:,} more a near one"
        return f"{twins:,} of {tested:,} held-out entities had an identical twin in training{near}."

    def blocks(self) -> Iterator[Block]:
        yield from self.without_ruling_cells()
        if self.extremes_text:
            yield self.extremes_text

    def to_dict(self) -> dict[str, Any]:
        return {
            "n_near_twins": self.n_near_twins,
            "ruling_cells": self.ruling_cells.to_dict("records"),
            "verdict_without_ruling_cells": self.verdict_without,
            "extremes": self.extremes.to_dict("records"),
        }


@contextmanager
def restating() -> Iterator[None]:
    """Mark the warnings of this block as ones that the answer gives too."""
    with recording(instead_of_raising=True) as notes:
        yield
    for note in notes:
        warn(Restated(note))
