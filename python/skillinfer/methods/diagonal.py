"""No transfer: a measurement says something of its own feature alone."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from skillinfer._support.arrays import Floats, frozen
from skillinfer.methods.covariance import Covariance, LowRank
from skillinfer.methods.from_kalman import Derived, FromKalman
from skillinfer.methods.kalman import Gaussian
from skillinfer.methods.protocol import Context

__all__ = ["Diagonal"]


@dataclass(frozen=True, kw_only=True)
class Diagonal(FromKalman):
    """The method "diagonal": kalman without its correlations.

    A measurement moves its own feature alone, so this baseline shows what the correlations add.
    """

    name = "diagonal"

    def derive(self, gaussian: Gaussian, rows: Floats, context: Context) -> Derived:
        variances = np.array(gaussian.covariance.diagonal())
        covariance: Covariance
        if isinstance(gaussian.covariance, LowRank):
            covariance = LowRank(variances, np.zeros((len(variances), 1)))
        else:
            covariance = frozen(np.diag(variances))
        return Derived.of(gaussian, covariance, context)
