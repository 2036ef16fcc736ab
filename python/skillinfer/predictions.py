"""A batch of predictions as users see them: labelled, and inside the bounds."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._novelty import Novelty
from skillinfer._present.messages import Option
from skillinfer._support.arrays import Bools, Floats, detached, frozen
from skillinfer._support.checks import check_count
from skillinfer._support.errors import OptionError
from skillinfer._table.dataset import Dataset
from skillinfer.explanation import Explainer, Explanation
from skillinfer.methods.estimator import Fitted
from skillinfer.methods.kalman import warn_of_wide_sums
from skillinfer.methods.prediction import Explains, Prediction
from skillinfer.methods.weighted import WeightedMeans
from skillinfer.targets import Targets

__all__ = ["Predictions"]


class Predictions:
    """`mean`, `std`, `ci_lower` and `ci_upper`: frames of entities × features, built when read."""

    _explainer: Explainer | None = None

    def __init__(
        self,
        data: Dataset,
        observed: Floats,
        prediction: Prediction,
        *,
        entities: pd.Index[Any],
        level: float,
        targets: Targets | None = None,
        novelty: Callable[[], Novelty] | None = None,
    ) -> None:
        self._find_novelty = novelty
        self.level = level
        self._entities = entities
        self._observed = observed if targets is None else None
        self._originals: list[pd.DataFrame] = []
        self._prediction, self._columns, self._bounds = prediction, data.features.index, data.bounds
        self._unknown = data.unknown_spread(observed)
        if isinstance(prediction, Explains):
            self._explainer = Explainer(
                prediction, data.entities.index, None if targets is None else targets.weights
            )
        if targets is not None:
            weights = targets.weights
            warn_of_wide_sums(prediction, weights, len(data.values))
            self._prediction, self._columns = (
                WeightedMeans(prediction, weights),
                targets.names.index,
            )
            self._bounds = data.bounds.combined(weights)
            if self._unknown is not None:
                self._unknown = self._unknown @ (weights != 0).T

    @property
    def has_intervals(self) -> bool:
        """False if the method gives means alone, so that asking for more is an error."""
        return self._prediction.has_spread

    @cached_property
    def mean(self) -> pd.DataFrame:
        return self._frame(self._bounds.clip(self._prediction.mean))

    @cached_property
    def std(self) -> pd.DataFrame:
        return self._frame(self._where_known(self._prediction.std))

    @cached_property
    def ci_lower(self) -> pd.DataFrame:
        return self._quantile((1 - self.level) / 2)

    @cached_property
    def ci_upper(self) -> pd.DataFrame:
        return self._quantile((1 + self.level) / 2)

    @property
    def novelty(self) -> pd.Series[float]:
        """How unlike the table's each entity's given values are. Above 1 it is `outside`."""
        return pd.Series(self._novelty.score, self._entities, name="novelty", copy=True)

    @property
    def outside(self) -> pd.Series[bool]:
        """Whether each entity lies outside what the table knows."""
        return pd.Series(self._novelty.is_outside, self._entities, name="outside")

    @property
    def outside_reason(self) -> pd.Series[str]:
        """Each entity's "too strong", "too weak" or "contradictory"; empty if it is inside."""
        return pd.Series(self._novelty.reason, self._entities, name="outside_reason")

    @cached_property
    def _novelty(self) -> Novelty:
        if self._find_novelty is None:
            raise ValueError("only a population's predictions have a novelty")
        return self._find_novelty()

    @cached_property
    def filled(self) -> pd.DataFrame:
        """The given cells exactly as they were given, and the mean in every other."""
        if self._observed is None:
            raise ValueError("targets have no cells to fill: read `mean`, or predict without them")
        means = self._bounds.clip(self._prediction.mean)
        return self._frame(np.where(np.isnan(self._observed), means, self._observed))

    def to_frame(self) -> pd.DataFrame:
        """A row for each entity and each feature that was not given, or each target.

        The columns are entity, feature (or target), mean, std, ci_lower and ci_upper (NaN for a
        method without intervals), and the entity's novelty and outside.
        """
        kind, wanted = "target" if self._observed is None else "feature", self._inferred
        rows, columns = np.nonzero(wanted)
        spread = {
            name: getattr(self, name).to_numpy()[wanted] if self.has_intervals else np.nan
            for name in ("std", "ci_lower", "ci_upper")
        }
        return pd.DataFrame(
            {
                "entity": self._entities.to_flat_index().take(rows),
                kind: self._columns.to_flat_index().take(columns),
                "mean": self.mean.to_numpy()[wanted],
                **spread,
                "novelty": self._novelty.score[rows],
                "outside": self._novelty.is_outside[rows],
            }
        )

    def explain(self, *, n_relatives: int = 5) -> Explanation:
        """What the name and each attribute added to the rows of `to_frame`, and whom it leaned on.

        Only the method "informed" can say.
        """
        if self._explainer is None:
            raise OptionError(
                "this method gives no explanation: use ", Option("method", "'informed'")
            )
        most = check_count(n_relatives, "n_relatives")
        return self._explainer.explain(self._entities, self._columns, self._inferred, most)

    @property
    def _inferred(self) -> Bools:
        if self._observed is None:
            return np.ones(self.mean.shape, dtype=bool)
        return np.isnan(self._observed)

    def __getstate__(self) -> dict[str, Any]:
        # Finding the novelty later would take the whole table along.
        found = {} if vars(self).get("_find_novelty") is None else {"_novelty": self._novelty}
        return vars(self) | found | {"_find_novelty": None}

    def __repr__(self) -> str:
        intervals = f"with {100 * self.level:g}%" if self.has_intervals else "without"
        return f"Predictions {intervals} intervals; the means:\n{self.mean!r}"

    def _repr_html_(self) -> str:
        return self.mean.to_html(max_rows=20, max_cols=20)

    def _quantile(self, p: float) -> pd.DataFrame:
        return self._frame(self._where_known(self._bounds.clip(self._prediction.quantile(p))))

    def _where_known(self, values: Floats) -> Floats:
        return values if self._unknown is None else np.where(self._unknown, np.nan, values)

    def _frame(self, values: Floats) -> pd.DataFrame:
        self._originals.append(pd.DataFrame(values, self._entities, self._columns, copy=False))
        return detached(self._originals[-1])


class Completion(Predictions):
    """Of a table's own rows. Those without a hole are predicted only once they are read.

    `described` is what the model is told of every entity, and `novelty` takes cells and noise.
    """

    def __init__(
        self,
        data: Dataset,
        model: Fitted,
        noise: Floats,
        *,
        described: pd.DataFrame | None,
        level: float,
        novelty: Callable[[Floats, Floats], Novelty],
    ) -> None:
        def predict(rows: Bools) -> Predictions:
            observed = data.values if rows.all() else frozen(data.values[rows])
            told = None if described is None else described.loc[rows]
            return Predictions(
                data,
                observed,
                model.predict(observed, noise, told),
                entities=data.entities.index[rows],
                level=level,
                novelty=partial(novelty, observed, noise),
            )

        self.level, self._originals = level, []
        self._entities, self._columns = data.entities.index, data.features.index
        self._observed, self._find_novelty = data.values, partial(novelty, data.values, noise)
        self._is_first: Bools = data.real_counts < len(data.features)
        self._is_first[0] |= not self._is_first.any()  # only a prediction tells what it offers
        self._first = predict(self._is_first)
        self._predict_others = partial(predict, ~self._is_first)

    @cached_property
    def _others(self) -> Predictions | None:
        return None if self._is_first.all() else self._predict_others()

    @property
    def has_intervals(self) -> bool:
        return self._first.has_intervals

    @cached_property
    def mean(self) -> pd.DataFrame:
        return self._joined("mean")

    @cached_property
    def std(self) -> pd.DataFrame:
        return self._joined("std")

    @cached_property
    def ci_lower(self) -> pd.DataFrame:
        return self._joined("ci_lower")

    @cached_property
    def ci_upper(self) -> pd.DataFrame:
        return self._joined("ci_upper")

    @cached_property
    def filled(self) -> pd.DataFrame:
        values = np.array(self._observed)
        values[self._is_first] = self._first.filled.to_numpy()
        return self._frame(values)

    def to_frame(self) -> pd.DataFrame:
        return self._first.to_frame()

    def explain(self, *, n_relatives: int = 5) -> Explanation:
        found = self._first.explain(n_relatives=n_relatives)
        # An entity without a hole has nothing to explain, the one that stood in included.
        return Explanation(found.sources, found.relatives[: None if self._inferred.any() else 0])

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_others": self._others, "_predict_others": None}

    def _joined(self, name: str) -> pd.DataFrame:
        first = getattr(self._first, name).to_numpy()
        if self._others is None:
            return self._frame(first)
        values = np.empty((len(self._entities), len(self._columns)))
        values[self._is_first], values[~self._is_first] = first, getattr(self._others, name)
        return self._frame(values)
