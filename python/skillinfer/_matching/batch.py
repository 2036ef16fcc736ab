"""What matching needs of a batch of predictions."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from skillinfer._present.messages import Option
from skillinfer._support.arrays import Floats
from skillinfer._support.errors import OptionError
from skillinfer._table.dataset import Dataset
from skillinfer.methods.prediction import Prediction


@dataclass(frozen=True, eq=False)
class Batch:
    data: Dataset
    entities: pd.Index[Any]
    #: Entities × features, NaN where nothing was given.
    observed: Floats
    #: The standard deviation of a measurement of each feature.
    noise: Floats
    prediction: Prediction
    level: float
    #: Predicts the holes of other entities' rows. A pickle does not keep it.
    fill: Callable[[Floats], Prediction] | None

    def require_rows(self, purpose: str, *remedy: str | Option) -> None:
        if not len(self.data.entities):
            raise OptionError(
                f"{purpose} needs the table's rows, which a population from a covariance, a "
                "profile from JSON and pickled predictions may lack: ",
                *remedy,
            )
