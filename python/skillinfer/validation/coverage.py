"""Whether measured intervals hold: on ordinary entities, and on the highest and lowest fifth."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from skillinfer._present.blocks import Block
from skillinfer._present.words import joined
from skillinfer._support.errors import recording, warn
from skillinfer._table.dataset import Dataset
from skillinfer.evaluation.intervals import wilson
from skillinfer.metrics import NOMINAL_COVERAGE
from skillinfer.validation.options import SplitOptions, overridden
from skillinfer.validation.order import entity_levels

__all__: list[str] = []

# A shortfall is clear if it is at least this large, and more than chance explains.
_TOLERANCE = 0.05
_FEWEST_ENTITIES = 5
_ENDS = {"strongest": 1, "weakest": -1}


class Coverage(NamedTuple):
    """Of one method's 90% intervals."""

    method: str
    #: Such as "cells" or "averages".
    of: str
    coverage: float
    n_entities: int
    #: The top of its own 95% interval.
    ci_upper: float

    @classmethod
    def of_entities(cls, method: str, of: str, shares: pd.Series[float]) -> Coverage:
        """From each entity's covered share. Its cells count for as much as they vary apart."""
        mean, n = float(shares.mean()), len(shares)
        variance = float(shares.var()) if n > 1 else 0.0
        evidence = max(n, n * mean * (1 - mean) / variance) if variance > 0 else n
        return cls(method, of, mean, n, float(wilson(mean, evidence, 0.95)[1]))

    @classmethod
    def of_rate(cls, method: str, of: str, rate: float, n: int) -> Coverage:
        return cls(method, of, rate, n, float(wilson(rate, max(n, 1), 0.95)[1]))

    @property
    def falls_short(self) -> bool:
        is_low = self.coverage < NOMINAL_COVERAGE - _TOLERANCE
        return is_low and self.ci_upper < NOMINAL_COVERAGE and self.n_entities >= _FEWEST_ENTITIES


def _in_words(found: Sequence[Coverage]) -> str:
    """Such as "kalman covers 73% of cells and 60% of averages"."""
    return "; ".join(
        f"{method} covers {joined([f'{each.coverage:.0%} of {each.of}' for each in its])}"
        for method, its in groupby(found, lambda each: each.method)
    )


def of_cells(results: pd.DataFrame) -> list[Coverage]:
    """From `held_out_evaluation`, for each method that has intervals, and each fraction."""
    scored, found = results.dropna(subset="calibration_coverage"), []
    several = results["frac_observed"].nunique() > 1
    for _, rows in scored.groupby(["method", "frac_observed"], sort=False):
        method, fraction = rows[["method", "frac_observed"]].iloc[0]
        shares = rows["calibration_coverage"].groupby(pd.factorize(rows["entity"])[0]).mean()
        cells = f"cells at {100 * fraction:g}% observed" if several else "cells"
        found.append(Coverage.of_entities(method, cells, shares))
    return found


def warn_of_shortfalls(found: Iterable[Coverage], whom: str) -> None:
    if short := [each for each in found if each.falls_short]:
        warn(f"The 90% intervals are too narrow for {whom}: {_in_words(short)}.")


def at_the_extremes(
    data: Dataset, options: SplitOptions, measure: Callable[[SplitOptions], list[Coverage]]
) -> tuple[pd.DataFrame, Block, list[str]]:
    """Test the fifth of highest level on the rest, and the lowest.

    It returns the figures, the same in words, and a sentence for a fifth that could not be tested.
    `measure` runs the evaluation with the options that it is given in place of the user's.
    """
    levels, rows, lines, untested = entity_levels(data), [], [], []
    for end, sign in _ENDS.items():
        design = {"order_by": sign * levels, "n_splits": 1, "folds": None, "test": None}
        beyond = overridden(options, checkpoint=None, **design)
        try:
            # What this split skips or cannot score is no news beside the main run's notes.
            with recording(instead_of_raising=True):
                found = [each for each in measure(beyond) if not np.isnan(each.coverage)]
        except ValueError as error:
            untested.append(f"The {end} fifth could not be tested: {error}.")
            lines.append(f"- {untested[-1]}")
            continue
        warn_of_shortfalls(found, f"the {end} entities")
        rows += [(end, *each[:4], each.falls_short) for each in found]
        lines += (
            [f"- The {end} fifth: {_in_words(found)} (n = {found[0].n_entities:,})."]
            if found
            else []
        )
    heading = (
        "Beyond the table, where 90% intervals are tested on the fifth of the entities with the "
        "highest or lowest mean z-score, and fitted on the rest:"
    )
    columns = ["fifth", "method", "of", "coverage", "n_entities", "falls_short"]
    return pd.DataFrame(rows, columns=columns), [heading, *lines] if lines else [], untested
