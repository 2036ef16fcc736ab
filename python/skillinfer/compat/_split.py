"""A model of some of a population's rows, which has seen nothing of the others."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from skillinfer.compat._features import features_of
from skillinfer.compat._model import Floats, estimate, gaussian
from skillinfer.compat.population import Population


class Split:
    """A scaled table is scaled again by the training rows, since the first scaling saw them all.

    `train`, `test` and `kalman` are on that scale, and `truth` on the population's.
    """

    def __init__(self, pop: Population, order: NDArray[np.intp], n_test: int) -> None:
        rows = np.ascontiguousarray(pop.matrix.to_numpy(dtype=np.float64)[order])
        self.truth, train = rows[:n_test], rows[n_test:]
        if len(train) < 2:
            raise ValueError(f"{len(rows)} entities are too few to hold some out")
        self.low, self.span = np.zeros(rows.shape[1]), np.ones(rows.shape[1])
        if features_of(pop).scaling is not None:
            self.low, self.span = train.min(axis=0), np.ptp(train, axis=0)
            self.span[self.span == 0] = 1
        self.train, self.test = ((part - self.low) / self.span for part in (train, self.truth))
        self.mean = self.train.mean(axis=0)
        self.kalman = gaussian(self.mean, estimate(self.train, "ledoit-wolf")[0])

    def unscaled(self, values: Floats) -> Floats:
        return np.asarray(self.low + values * self.span)
