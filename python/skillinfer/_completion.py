"""The predictions of a table's own empty cells."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from skillinfer._batches import labelled
from skillinfer._fits import Fits
from skillinfer._support.arrays import Bools, Floats, frozen
from skillinfer._support.checks import reusable
from skillinfer.explanation import Explanation
from skillinfer.methods.reading import own_entities
from skillinfer.methods.registry import MethodLike
from skillinfer.predictions import Predictions

if TYPE_CHECKING:
    from skillinfer._matching.shortfalls import Required


class Completion(Predictions):
    """Of a table's own rows. Those without a hole are predicted only once they are read."""

    def __init__(self, fits: Fits, method: MethodLike, noise: Floats, level: float) -> None:
        data, everyone = fits.data, np.arange(len(fits.data.entities))
        described = own_entities(fits.resolve(method), data, data.described, everyone)
        model = fits.model(method)

        def predict(rows: Bools) -> Predictions:
            observed = data.values if rows.all() else frozen(data.values[rows])
            told = None if described is None else described.loc[rows]
            found = model.predict(observed, noise, told)
            return labelled(fits, found, observed, noise, data.entities.index[rows], level=level)

        self.level, self._originals = level, []
        self._entities, self._columns = data.entities.index, data.features.index
        self._observed = data.values
        self._find_novelty = partial(fits.novelty.of, data.values, noise)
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

    def probabilities(self) -> pd.DataFrame:
        return self._first.probabilities()

    def explain(self, *, n_relatives: int = 5) -> Explanation:
        found = self._first.explain(n_relatives=n_relatives)
        # An entity without a hole has nothing to explain, the one that stood in included.
        return Explanation(found.sources, found.relatives[: None if self._inferred.any() else 0])

    def nearest(
        self,
        k: int = 10,
        *,
        among: Iterable[Any] | pd.DataFrame | None = None,
        progress: bool = False,
    ) -> pd.DataFrame:
        among = reusable(among)
        return self._stacked(lambda part: part.nearest(k, among=among, progress=progress))

    def shortfalls(
        self, required: Required, *, lower_is_better: Iterable[Any] | None = None
    ) -> pd.DataFrame:
        lower = reusable(lower_is_better)
        return self._stacked(lambda part: part.shortfalls(required, lower_is_better=lower))

    def _stacked(self, rows_of: Callable[[Predictions], pd.DataFrame]) -> pd.DataFrame:
        """Of both parts, which give equally many rows for each entity, in the table's order."""
        if self._others is None:
            return rows_of(self._first)
        table = pd.concat([rows_of(self._first), rows_of(self._others)])
        owners = np.argsort(~self._is_first, kind="stable").repeat(
            len(table) // len(self._entities)
        )
        return table.iloc[np.argsort(owners, kind="stable")].reset_index(drop=True)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_others": self._others, "_predict_others": None}

    def _joined(self, name: str) -> pd.DataFrame:
        first = getattr(self._first, name).to_numpy()
        if self._others is None:
            return self._frame(first)
        values = np.empty((len(self._entities), len(self._columns)))
        values[self._is_first], values[~self._is_first] = first, getattr(self._others, name)
        return self._frame(values)
