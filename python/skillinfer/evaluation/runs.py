"""Held-out predictions of several models, with what is known about their rows."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skillinfer._present.words import unknown_label
from skillinfer.evaluation._columns import Task, per_row
from skillinfer.evaluation.intervals import Codes
from skillinfer.evaluation.scoring import Metric, Outputs

__all__: list[str] = []


BASELINE = "baseline"
_OWN_COLUMNS = ("truth", "prediction", "confidence", "error", "fold")


@dataclass(frozen=True, kw_only=True)
class Data:
    """The rows of a problem, and how they are scored."""

    truth: NDArray[Any]
    truth_name: Hashable
    context: pd.DataFrame
    """Columns to slice by and to show beside the worst rows; its index labels the rows."""
    groups: Codes | None
    task: Task
    metric: Metric
    leak: str = ""
    """Which columns of the input give the truth away, if any do."""

    def clusters(self, rows: Codes) -> Codes:
        """The independent unit that each of these rows belongs to."""
        return rows if self.groups is None else self.groups[rows]

    def frame(self, rows: Codes, outputs: Outputs, fold: Any = None) -> pd.DataFrame:
        """Truth and prediction beside the context of these rows."""
        own = {"truth": self.truth[rows], "prediction": outputs.prediction}
        if outputs.probabilities is not None:
            own["confidence"] = outputs.probabilities.max(axis=1)
        if fold is not None:
            own["fold"] = fold
        context = self.context.iloc[rows]
        context = context.rename(columns={name: f"{name} (input)" for name in _OWN_COLUMNS})
        # Labels may repeat, so the two halves are joined by position.
        joined = pd.concat([pd.DataFrame(own), context.reset_index(drop=True)], axis=1)
        return joined.set_axis(context.index)

    def slice_key(self, key: Any, rows: Codes) -> Any:
        """A column's name in `frame`, or these rows' share of values given for all rows."""
        if isinstance(key, Hashable):
            is_truth = key == self.truth_name and key not in self.context.columns
            return "truth" if is_truth else key
        if isinstance(key, pd.Series) and not key.index.equals(self.context.index):
            return per_row(key, self.context.index[rows], "by")
        return per_row(key, self.context.index, "by").iloc[rows]


@dataclass(frozen=True, kw_only=True)
class Runs:
    """Every model's outputs under every seed, on the rows that were held out."""

    data: Data
    rows: Codes
    outputs: Mapping[str, Sequence[Outputs]]
    seeds: Sequence[int]
    fold: NDArray[Any] | None
    """Each row's fold, or None for one split."""
    test_fraction: float = np.nan
    resampling_seed: int = 0
    notes: Sequence[str] = ()
    """What was warned of, for the verdict to repeat: a page is passed on without the warnings."""

    def check_name(self, name: str) -> str:
        """The name, if a model has it."""
        if not isinstance(name, Hashable) or name not in self.outputs:
            raise unknown_label("model", name, self.outputs)
        return name

    def under(self, name: str, seed: int | None) -> Outputs:
        """One model's outputs under one seed, by default the first."""
        if seed is not None and seed not in self.seeds:
            raise unknown_label("seed", seed, self.seeds)
        by_seed = self.outputs[self.check_name(name)]
        return by_seed[0 if seed is None or len(by_seed) == 1 else self.seeds.index(seed)]

    def frame(self, name: str, seed: int | None) -> pd.DataFrame:
        """Those beside the rows' truth and context."""
        return self.data.frame(self.rows, self.under(name, seed), self.fold)
