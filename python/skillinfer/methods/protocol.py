"""What a user's method is: `fit` gives a model, and the model's `predict` gives a distribution."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import pandas as pd

from skillinfer._support.arrays import Floats, Ints
from skillinfer._table.columns import Columns
from skillinfer._table.dataset import Dataset
from skillinfer.methods.prediction import Prediction

__all__ = ["Context", "Method", "Model"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Context:
    """What a method knows beside its training rows. Later releases may add fields."""

    #: Each column's count, mean, std, min and max over the training rows.
    columns: Columns
    #: Declared bounds, infinite where there is none. Noisy observations may lie outside them.
    lower: Floats
    upper: Floats
    #: Each feature's declared levels, sorted, or none for it; empty if no feature has any.
    levels: tuple[Floats, ...] = ()
    #: A group number for each training row, if groups were given.
    groups: Ints | None = None
    seed: int = 0
    threads: int = 1
    normalize: bool = False
    covariance: str = "ledoit-wolf"
    #: True if only hidden cells will be read, so that a model may skip the observed ones.
    hidden_only: bool = False
    #: A row for each training row: its label as the index, and its attributes as the columns.
    entities: pd.DataFrame | None = None
    #: The features' labels.
    features: pd.Index[Any] | None = None
    #: Each feature's scales in a questionnaire, with semicolons between several; or empty.
    scales: tuple[str, ...] = ()


def context_for(data: Dataset, threads: int, **changes: Any) -> Context:
    settings: dict[str, Any] = {
        "columns": data.columns,
        "lower": data.bounds.lower,
        "upper": data.bounds.upper,
        "levels": data.bounds.levels,
        "normalize": data.normalize,
        "covariance": data.estimator,
        "threads": threads,
    }
    return Context(**(settings | changes))


@runtime_checkable
class Model(Protocol):
    def predict(self, observed: Floats, noise: Floats) -> Prediction | Floats:
        """Predict every cell of a batch, entities × features with NaN where hidden.

        `noise` is the standard deviation of each feature's observations. A model that also has a
        parameter `entities` is given the batch's names (the index; None where there is none) and
        whichever attributes are known, in a DataFrame; or None, if nothing is.
        """


@runtime_checkable
class Method(Protocol):
    def fit(self, rows: Floats, *, context: Context) -> Model:
        """Learn from read-only training rows, entities × features with NaN for holes."""
