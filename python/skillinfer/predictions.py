"""A batch of predictions as users see them: labelled, and inside the bounds."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from skillinfer._novelty import Novelty
from skillinfer._present.messages import Option
from skillinfer._support.arrays import Bools, Floats, detached
from skillinfer._support.checks import check_count
from skillinfer._support.errors import OptionError
from skillinfer._support.stale import STALE
from skillinfer._table.bounds import Bounds
from skillinfer._table.dataset import Dataset
from skillinfer.explanation import Explainer, Explanation
from skillinfer.methods.kalman import warn_of_wide_sums
from skillinfer.methods.prediction import Explains, Prediction
from skillinfer.methods.probabilities import level_probabilities, possible_levels
from skillinfer.methods.scale_scores import ScaleScores
from skillinfer.methods.weighted import WeightedMeans
from skillinfer.scales import Scoring
from skillinfer.targets import Targets

if TYPE_CHECKING:
    from skillinfer._matching.batch import Batch
    from skillinfer._matching.shortfalls import Required

__all__ = ["Predictions"]


class Predictions:
    """What `Population.predict` and `complete` infer for a batch of entities.

    `mean`, `std`, `ci_lower` and `ci_upper` are frames of entities × features, or of entities ×
    targets, and are built when they are read. `to_frame` has the same as a long table.

    Attributes:
        level: The level of the intervals.

    Examples:
        >>> from skillinfer import datasets
        >>> given = pd.DataFrame({"Skill:Programming": [0.5]}, index=["new"])
        >>> shown = datasets.onet().predict(given)
        >>> shown.mean.shape, len(shown.to_frame())
        ((1, 120), 119)
    """

    _observed: Floats | None = STALE
    _find_novelty: Callable[[], Novelty] | None = STALE
    _explainer: Explainer | None = None
    _scoring: Scoring | None = None
    _given: Floats | None = None
    _noise: Floats | None = None
    _fill: Callable[[Floats], Prediction] | None = None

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
        noise: Floats | None = None,
        fill: Callable[[Floats], Prediction] | None = None,
    ) -> None:
        self._find_novelty, self._noise, self._fill = novelty, noise, fill
        self.level, self._data = level, data
        self._entities, self._given = entities, observed
        self._observed = observed if targets is None else None
        self._originals: list[pd.DataFrame] = []
        self._prediction, self._columns, self._bounds = prediction, data.features.index, data.bounds
        self._unknown = data.unknown_spread(observed)
        if isinstance(prediction, Explains):
            moves = None if targets is None else targets.weights * targets.factor[:, None]
            self._explainer = Explainer(prediction, data.entities.index, moves)
        if targets is not None:
            weights = targets.weights
            warn_of_wide_sums(prediction, weights, len(data.values))
            self._columns, self._scoring = targets.names.index, targets.scoring
            if self._scoring is None:
                self._prediction = WeightedMeans(prediction, weights)
                self._bounds = data.bounds.combined(weights)
            else:
                self._prediction = ScaleScores(
                    prediction,
                    observed,
                    data.bounds,
                    keys=np.sign(weights),
                    reversal=self._scoring.reversal,
                    divisor=self._scoring.divisor,
                )
                self._answered = ~np.isnan(observed) @ (weights != 0).T.astype(np.int64)
                self._bounds = Bounds.of(None, targets.names)  # each entity has its own
            if self._unknown is not None:
                self._unknown = self._unknown @ (weights != 0).T

    @property
    def has_intervals(self) -> bool:
        """False if the method gives means alone, so that asking for more is an error."""
        return self._prediction.has_spread

    @cached_property
    def mean(self) -> pd.DataFrame:
        """The estimates, inside the bounds. A given cell is estimated too; see `filled`."""
        return self._frame(self._bounds.clip(self._prediction.mean))

    @cached_property
    def std(self) -> pd.DataFrame:
        """The standard deviation of each estimate; NaN where the table cannot tell."""
        return self._frame(self._where_known(self._prediction.std))

    @cached_property
    def ci_lower(self) -> pd.DataFrame:
        """The lower end of each central interval of the `level`, inside the bounds."""
        return self._quantile((1 - self.level) / 2)

    @cached_property
    def ci_upper(self) -> pd.DataFrame:
        """The upper end of each central interval of the `level`, inside the bounds."""
        return self._quantile((1 + self.level) / 2)

    @cached_property
    def percentile(self) -> pd.DataFrame:
        """Where each scale score lies among the table's, from 0 to 100."""
        return self._frame(self._percentiles(self.mean))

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
        method without intervals), and the entity's novelty and outside. Scale scores also have
        answered (how many of the scale's items), percentile, percentile_lower and
        percentile_upper.
        """
        kind, wanted = "target" if self._observed is None else "feature", self._inferred
        rows, columns = np.nonzero(wanted)
        spread = {
            name: getattr(self, name).to_numpy()[wanted] if self.has_intervals else np.nan
            for name in ("std", "ci_lower", "ci_upper")
        }
        if self._scoring is not None:
            spread["answered"] = self._answered[wanted]
            spread["percentile"] = self.percentile.to_numpy()[wanted]
            for end in ("lower", "upper"):
                spread[f"percentile_{end}"] = (
                    self._percentiles(getattr(self, f"ci_{end}"))[wanted]
                    if self.has_intervals
                    else np.nan
                )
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

    def report(
        self, path: str | os.PathLike[str], *, title: str = "Predictions", notes: Sequence[str] = ()
    ) -> None:
        """Write one self-contained HTML page, with the answer, a picture and the table.

        Args:
            path: The file to write.
            title: The page's heading.
            notes: Caveats for the page to carry, such as the population's `notes`.
        """
        from skillinfer.report._predictions import PredictionsPage

        features = self._data.features.index if self._observed is None else self._columns
        given = self._observed if self._given is None else self._given
        PredictionsPage(
            rows=self.to_frame(),
            positions=np.nonzero(self._inferred)[0],
            given=None if given is None else pd.DataFrame(given, self._entities, features),
            outside=self.outside_reason,
            level=self.level if self.has_intervals else None,
        ).write(path, title, notes)

    def probabilities(self) -> pd.DataFrame:
        """The chance of each level, for each discrete feature that was not given.

        The columns are entity, feature, level and probability.
        """
        if self._observed is None:
            raise OptionError("probabilities are of features: predict without ", Option("targets"))
        return level_probabilities(self._data, self._prediction, self._inferred, self._entities)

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

    def nearest(
        self,
        k: int = 10,
        *,
        among: Iterable[Any] | pd.DataFrame | None = None,
        progress: bool = False,
    ) -> pd.DataFrame:
        """For each entity, the k known entities that it is nearest to, nearest first.

        The columns are entity, rank, match; distance, a root mean square gap in which the given
        values weigh up to three quarters and the whole profile the rest; its ci_lower and
        ci_upper; p_nearest, the chance that it would be nearest were every feature measured; and
        far, for a match that is not near at all. Without a joint distribution, the interval and
        the chance are NaN. It warns if nothing is near, or if the values are too few to tell.

        Args:
            k: How many matches each entity gets, if there are so many candidates.
            among: The candidates: labels of the table's entities, or a frame of other entities
                with any of the features. By default the whole table.
            progress: Show a progress bar.
        """
        from skillinfer._matching.nearest import nearest

        return nearest(self._for_matching(), k, among, progress)

    def shortfalls(
        self, required: Required, *, lower_is_better: Iterable[Any] | None = None
    ) -> pd.DataFrame:
        """Each entity against each required value, with its widest gap first.

        The columns are entity, feature, required, mean, ci_lower, ci_upper; gap, which is positive
        where the mean falls short; and p_meets, the chance of the required value or a better one.

        Args:
            required: A known entity's label, or a mapping or a Series from features to values.
            lower_is_better: The features whose required value is the most that will do.
        """
        from skillinfer._matching.shortfalls import shortfalls

        return shortfalls(self._for_matching(), required, lower_is_better)

    def _for_matching(self) -> Batch:
        from skillinfer._matching.batch import Batch

        if self._observed is None:
            raise OptionError("matching is by features: predict without ", Option("targets"))
        assert self._noise is not None
        given = (self._entities, self._observed, self._noise)
        return Batch(self._data, *given, self._prediction, self.level, self._fill)

    @property
    def _inferred(self) -> Bools:
        if self._observed is None:
            return np.ones(self.mean.shape, dtype=bool)
        return np.isnan(self._observed)

    def __getstate__(self) -> dict[str, Any]:
        # Finding the novelty, the levels or others' holes later would take the whole table along.
        found: dict[str, Any] = (
            {} if vars(self).get("_find_novelty") is None else {"_novelty": self._novelty}
        )
        if (data := vars(self).get("_data")) is not None:
            bounds = replace(data.bounds, levels=tuple(possible_levels(data)))
            found["_data"] = replace(data.without_rows(), bounds=bounds)
        return vars(self) | found | {"_find_novelty": None, "_fill": None}

    def __repr__(self) -> str:
        intervals = f"with {100 * self.level:g}%" if self.has_intervals else "without"
        return f"Predictions {intervals} intervals; the means:\n{self.mean!r}"

    def _repr_html_(self) -> str:
        return self.mean.to_html(max_rows=20, max_cols=20)

    def _percentiles(self, scores: pd.DataFrame) -> Floats:
        if self._scoring is None:
            raise ValueError("only scale scores have a percentile: pass targets=pop.scales()")
        return self._scoring.percentiles(scores.to_numpy())

    def _quantile(self, p: float) -> pd.DataFrame:
        return self._frame(self._where_known(self._bounds.clip(self._prediction.quantile(p))))

    def _where_known(self, values: Floats) -> Floats:
        return values if self._unknown is None else np.where(self._unknown, np.nan, values)

    def _frame(self, values: Floats) -> pd.DataFrame:
        self._originals.append(pd.DataFrame(values, self._entities, self._columns, copy=False))
        return detached(self._originals[-1])
