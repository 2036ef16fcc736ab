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
    """What a method is told beside its training rows. Later releases may add fields.

    Attributes:
        columns: Each feature's count, mean, std, min and max over the training rows.
        lower: Each feature's declared lower bound, or −∞. A noisy observation may lie below it.
        upper: Each feature's declared upper bound, or ∞. A noisy observation may lie above it.
        levels: A sorted array of each feature's declared levels, empty where it has none. The tuple
            is empty if no feature has any.
        groups: A group number for each training row, if groups were given.
        seed: The seed for the method's random draws.
        threads: How many threads it may use.
        normalize: Whether features should be divided by `columns.range` where they are pooled.
        covariance: The population's estimator, "ledoit-wolf" or "sample".
        hidden_only: Whether only hidden cells will be read, so that observed ones may be skipped.
        entities: A frame with the training rows' labels as its index, and their attributes.
        features: The features' labels.
        scales: Each feature's scales in a questionnaire, with semicolons between several. The
            tuple is empty without a questionnaire.
    """

    columns: Columns
    lower: Floats
    upper: Floats
    levels: tuple[Floats, ...] = ()
    groups: Ints | None = None
    seed: int = 0
    threads: int = 1
    normalize: bool = False
    covariance: str = "ledoit-wolf"
    hidden_only: bool = False
    entities: pd.DataFrame | None = None
    features: pd.Index[Any] | None = None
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
    """What the `fit` of a `Method` returns: any object that has this `predict`."""

    def predict(self, observed: Floats, noise: Floats) -> Prediction | Floats:
        """Predict every cell of a batch.

        A model whose `predict` has a further parameter named `entities` is given a frame there. Its
        index has the batch's names, with None where there is none, and its columns are whichever
        attributes are known. If nothing is known, it is given None.

        Args:
            observed: An array of entities × features, with NaN where a cell is hidden.
            noise: The standard deviation of the error of each feature's observations.

        Returns:
            An array of means in the shape of `observed`, or a `Prediction`. A hidden cell that is
            left NaN is an error in an evaluation.
        """


@runtime_checkable
class Method(Protocol):
    """A method of your own: any object that has this `fit`. It is copied before each fit.

    Examples:
        >>> import numpy as np
        >>> from skillinfer import datasets
        >>> class Median:
        ...     def fit(self, rows, *, context):
        ...         self.medians = np.nanmedian(rows, axis=0)
        ...         return self
        ...
        ...     def predict(self, observed, noise):
        ...         return np.where(np.isnan(observed), self.medians, observed)
        >>> round(datasets.onet().profile(method=Median()).mean("Skill:Writing"), 2)
        0.44
    """

    def fit(self, rows: Floats, *, context: Context) -> Model:
        """Learn from the training rows.

        Args:
            rows: A read-only array of entities × features, with NaN for holes.
            context: What else is known of the table, as a `Context`.

        Returns:
            A `Model`, which may be the method itself.
        """
