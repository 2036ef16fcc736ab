"""A stand-in for informed's model, which records what it is told and explains itself."""

import numpy as np
import pandas as pd

from skillinfer.methods import GaussianPrediction, Informed
from skillinfer.methods.estimator import Fitted
from skillinfer.methods.prediction import Explains


class Explained(GaussianPrediction, Explains):
    def __init__(self, mean, moves):
        super().__init__(mean, 1.0, covariance=lambda row: np.eye(mean.shape[1]))
        self.moves = moves

    def contributions(self):
        return self.moves

    def relatives(self, most):
        rows = len(self.mean)
        positions, weights = [3, 1] + [-1] * most, [0.7, 0.3] + [0] * most
        return np.tile(positions[:most], (rows, 1)), np.tile(weights[:most], (rows, 1))


class Spy(Fitted):
    """A name adds j + 1 to the hidden feature j, and the attribute size adds itself."""

    def __init__(self, context, calls):
        self.mean, self.calls = context.columns.mean, calls

    def state(self):
        return {"mean": self.mean}

    def predict(self, observed, noise, entities=None):
        self.calls.told.append(entities)
        hidden = np.isnan(observed)
        if entities is None:
            entities = pd.DataFrame(index=[None] * len(observed))
        sizes = entities.reindex(columns=["size"]).fillna(0).to_numpy(float)
        moves = {
            "name": hidden * entities.index.notna()[:, None] * (1.0 + np.arange(len(noise))),
            "size": hidden * sizes,
        }
        return Explained(np.where(hidden, self.mean, observed) + sum(moves.values()), moves)


class Calls:
    """The contexts of informed's fits, and the `entities` of its predictions."""

    def __init__(self, monkeypatch):
        self.fitted, self.told = [], []
        monkeypatch.setattr(Informed, "fit", lambda _, rows, *, context: self._fit(context))
        monkeypatch.setattr(Informed, "restore", lambda *_, context: Spy(context, self))

    def _fit(self, context):
        self.fitted.append(context)
        return Spy(context, self)
