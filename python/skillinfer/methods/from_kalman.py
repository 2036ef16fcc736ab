"""Methods that start from kalman's Gaussian, so that they differ from it in one thing alone."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass, replace

import pandas as pd

from skillinfer._support.arrays import Floats
from skillinfer.methods.covariance import Covariance, LowRank
from skillinfer.methods.estimator import Estimator, Fitted
from skillinfer.methods.kalman import Gaussian, Kalman
from skillinfer.methods.prediction import Prediction
from skillinfer.methods.protocol import Context

__all__: list[str] = []


@dataclass(frozen=True, kw_only=True)
class FromKalman(Estimator):
    """A population hands over the Gaussian that it has, which it may have been given."""

    needs_rows = False

    def fit(self, rows: Floats, *, context: Context) -> Fitted:
        self.check(context)
        return self.derive(Kalman().fit(rows, context=context), rows, context)

    def check(self, context: Context) -> None:
        """Refuse what can be refused before the Gaussian is fitted."""

    @abstractmethod
    def derive(self, gaussian: Gaussian, rows: Floats, context: Context) -> Fitted:
        """Make its model from kalman's. `rows` is empty for a population with only a covariance."""


@dataclass(frozen=True, eq=False)
class Derived(Fitted):
    """One Gaussian. It stores nothing, since kalman's is stored and gives it again."""

    gaussian: Gaussian
    notes: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, gaussian: Gaussian, covariance: Covariance, context: Context, *notes: str
    ) -> Derived:
        is_wide = isinstance(gaussian.covariance, LowRank)
        own = replace(gaussian, covariance=covariance, context=context, is_from_wide=is_wide)
        return cls(own, notes)

    @property
    def warnings(self) -> list[str]:
        return [*self.notes, *self.gaussian.warnings]

    def predict(
        self, observed: Floats, noise: Floats, entities: pd.DataFrame | None = None
    ) -> Prediction:
        return self.gaussian.predict(observed, noise)
