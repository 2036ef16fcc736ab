"""A checked table with its labels and settings: all of a population that is not fitted."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from skillinfer._native import core
from skillinfer._present.messages import Option
from skillinfer._present.words import listed, table_size
from skillinfer._support.arrays import Bools, Floats, Ints, check_frame, frozen
from skillinfer._support.checks import fault
from skillinfer._support.errors import warn
from skillinfer._support.threads import count_threads
from skillinfer._table.attributes import Attributes
from skillinfer._table.bounds import Bounds, BoundsLike, LevelsLike
from skillinfer._table.columns import Columns
from skillinfer._table.extras import (
    Descriptions,
    aligned_descriptions,
    aligned_errors,
    some_descriptions,
    some_errors,
)
from skillinfer._table.feature_facts import FeatureFacts, by_label
from skillinfer._table.instrument import Instrument
from skillinfer._table.labels import Labels, PerFeature, is_stderr
from skillinfer._table.lay_out import lay_out
from skillinfer._table.limits import check_cells, check_size

Normalize: TypeAlias = bool | Literal["auto"]

ESTIMATORS = ("ledoit-wolf", "sample")
_WIDE_SCALE = 20


@dataclass(frozen=True, eq=False)
class Dataset:
    """A population given by its covariance alone has no rows."""

    features: Labels
    entities: Labels
    values: Floats
    columns: Columns
    bounds: Bounds
    attributes: pd.DataFrame
    normalize: bool
    estimator: str
    # Older pickles lack these three, and get the defaults from the class.
    #: Each feature's wording, empty where it has none.
    descriptions: tuple[str, ...] | None = None
    #: Each cell's standard error, NaN where it is unknown.
    errors: Floats | None = None
    instrument: Instrument | None = None

    @classmethod
    def of(
        cls,
        frame: pd.DataFrame,
        *,
        normalize: Normalize,
        estimator: str,
        bounds: BoundsLike,
        levels: LevelsLike = None,
        attributes: pd.DataFrame | None,
        descriptions: Descriptions = None,
        standard_errors: pd.DataFrame | None = None,
        facts: FeatureFacts | None = None,
    ) -> Dataset:
        check_frame(frame, "the table")
        if estimator not in ESTIMATORS:
            raise fault("covariance", f"must be one of {listed(ESTIMATORS)}, not {estimator!r}")
        check_size(*frame.shape)
        if len(frame) < 2 or frame.shape[1] < 1:
            raise ValueError(
                f"a population needs at least 2 entities and 1 feature, not shape {frame.shape}"
            )
        features, entities = Labels(frame.columns, "feature"), Labels(frame.index, "entity")
        limits = _declared(Bounds.of(None, features), features, facts, bounds, levels)
        items = None if facts is None else Instrument.of(facts, features, None)
        codes = items.no_answer_codes(limits) if items else None
        values, _ = lay_out(frame, features, limits, "the table", codes)
        limits = items.with_levels(limits, values, features) if items else limits
        columns = Columns.of(values, count_threads())
        if not columns.count.any():
            raise ValueError("the table has no value: every cell is missing")
        data = cls(
            features,
            entities,
            frozen(values),
            columns,
            limits,
            _aligned_attributes(attributes, entities),
            False,
            estimator,
            _worded(aligned_descriptions(descriptions, features), features, facts),
            aligned_errors(standard_errors, values, entities, features),
            items,
        )
        return data.with_normalize(normalize)

    def take(self, rows: Ints, threads: int) -> Dataset:
        """Some of the entities, such as a split's training rows."""
        values = frozen(self.values.take(rows, axis=0))
        return replace(
            self,
            entities=Labels(self.entities.index.take(rows), "entity"),
            values=values,
            columns=Columns.of(values, threads),
            attributes=self.attributes.take(rows),
            errors=None if self.errors is None else frozen(self.errors.take(rows, axis=0)),
        )

    def among(self, features: Ints) -> Dataset:
        """Some of the features."""
        return replace(
            self,
            features=Labels(self.features.index.take(features), "feature"),
            values=frozen(self.values.take(features, axis=1)),
            columns=Columns(frozen(self.columns.summary[:, features])),
            bounds=self.bounds.take(features),
            descriptions=_some_of(self.descriptions, features),
            errors=None if self.errors is None else some_errors(self.errors[:, features]),
            instrument=self.instrument and self.instrument.take(features),
        )

    def some_features(self, most: int) -> Ints:
        """Positions of up to `most` varying features: a fixed draw, whatever the table's order."""
        order = self.features.sorted_positions
        order = order[self.columns.varies[order]]
        return np.sort(order[core.permutation(0, 0, 0, len(order))[:most]])

    def narrowed(
        self,
        features: object,
        entities: object,
        bounds: BoundsLike,
        levels: LevelsLike,
        estimator: str | None,
        facts: FeatureFacts | None = None,
    ) -> tuple[Dataset, Ints | None]:
        """The table as asked for, and which rows it keeps: None if its cells are as they were."""
        whole = self._with_items(facts)
        rows, columns = (
            np.arange(len(labels)) if wanted is None else labels.positions(wanted, name)
            for labels, wanted, name in (
                (self.entities, entities, "entities"),
                (self.features, features, "features"),
            )
        )
        limits = _declared(self.bounds, self.features, facts, bounds, levels)
        if facts is not None and whole.instrument is not None:
            limits = whole.instrument.with_levels(limits, self.values, self.features)
        limits = limits.take(columns)
        estimator = estimator or self.estimator
        if (
            np.array_equal(rows, np.arange(len(self.entities)))
            and np.array_equal(columns, np.arange(len(self.features)))
            and limits.equals(self.bounds)
            and estimator == self.estimator
        ):
            return whole, None
        self.require_rows("a change of features, entities, bounds, levels or covariance")
        data = Dataset.of(
            self.frame.iloc[rows, columns],
            normalize=self.normalize,
            estimator=estimator,
            bounds=None,
            attributes=self.attributes.iloc[rows],
        )
        lay_out(data.frame, data.features, limits, "the table")  # for its checks
        errors = None if self.errors is None else some_errors(self.errors[np.ix_(rows, columns)])
        wording = _some_of(whole.descriptions, columns)
        data = replace(data, bounds=limits, descriptions=wording, errors=errors)
        if whole.instrument is not None:
            whole.instrument.warn_of_shortened_scales(columns)
            data = replace(data, instrument=whole.instrument.take(columns))
        return data, rows

    def _with_items(self, facts: FeatureFacts | None) -> Dataset:
        """With their wording, answer labels, scales and keys; none of which a fit rests on."""
        if facts is None:
            return self
        return replace(
            self,
            descriptions=_worded(self.descriptions, self.features, facts),
            instrument=Instrument.of(facts, self.features, self.instrument),
        )

    def with_attributes(self, attributes: pd.DataFrame) -> Dataset:
        return replace(self, attributes=_aligned_attributes(attributes, self.entities))

    def with_normalize(self, normalize: Normalize) -> Dataset:
        """With "auto", it is on if some features' scale would swamp the others."""
        if isinstance(normalize, str) and normalize != "auto":
            raise fault("normalize", f"must be True, False or 'auto', not {normalize!r}")
        if normalize == "auto" and (normalize := bool(self.wide.any())):
            warn(
                "Turned on ",
                Option("normalize", "True"),
                f", because the scale of {listed(self.features.where(self.wide), 3)} would swamp "
                "the other features; ",
                Option("normalize", "False"),
                " keeps it off.",
            )
        return replace(self, normalize=bool(normalize))

    def without_rows(self) -> Dataset:
        """What is known of the features alone."""
        return replace(
            self,
            entities=Labels([], "entity"),
            values=np.empty((0, len(self.features))),
            attributes=pd.DataFrame(),
            errors=None,
        )

    def batch_of(self, frame: pd.DataFrame) -> tuple[Floats, Floats]:
        """New entities' cells, checked and in the features' order; and each feature's extremes."""
        check_cells(len(check_frame(frame, "frame")), len(self.features))
        return lay_out(frame, self.features, self.bounds, "frame", self.no_answer_codes)

    def require_rows(self, purpose: str) -> None:
        if not len(self.entities):
            raise ValueError(f"{purpose} needs a table, and this population has only a covariance")

    @cached_property
    def is_given(self) -> np.bool_:
        """Whether the covariance came from a user, and no table stands behind it."""
        return ~self.columns.count.any()

    @property
    def missing_share(self) -> float:
        return float(1 - self.columns.count.sum() / self.values.size) if self.values.size else 0.0

    def __str__(self) -> str:
        return table_size(len(self.entities), len(self.features), self.missing_share)

    @property
    def scale(self) -> Floats:
        """What each feature is divided by where features are pooled."""
        return self.columns.range if self.normalize else np.ones(len(self.features))

    @cached_property
    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.values, self.entities.index, self.features.index, copy=False)

    def description_series(self) -> pd.Series[str] | None:
        """Of the features that have one."""
        if self.descriptions is None:
            return None
        texts = pd.Series(self.descriptions, self.features.index, name="description")
        return texts[texts != ""]

    def error_frame(self) -> pd.DataFrame | None:
        if self.errors is None:
            return None
        return pd.DataFrame(self.errors, self.entities.index, self.features.index, copy=True)

    @cached_property
    def typical_errors(self) -> Floats:
        """The root mean square of each feature's standard errors; NaN where it has none."""
        if self.errors is None:
            return frozen(np.full(len(self.features), np.nan))
        known = np.count_nonzero(~np.isnan(self.errors), axis=0)
        squares: Floats = np.nansum(self.errors**2, axis=0) / np.where(known, known, np.nan)
        return frozen(np.sqrt(squares))

    def noise(self, noise: PerFeature, name: str, absent: Floats) -> Floats:
        """A measurement's standard deviation for each feature, from what a user gave."""
        if not is_stderr(noise):
            return self.features.align_noise(noise, name, absent=absent)
        if self.errors is None:
            raise fault(
                name,
                "is 'stderr', but the table has no standard errors. A file gives them as "
                "50.3 ± 1.0, or in a column such as NAME_stderr",
            )
        return np.where(np.isnan(self.typical_errors), absent, self.typical_errors)

    def noise_within(self, noise: PerFeature | None) -> Floats | None:
        """What the table's own values hold of that noise. A number is taken as on top of them."""
        return np.nan_to_num(self.typical_errors) if is_stderr(noise) else None

    @cached_property
    def described(self) -> Attributes:
        return Attributes(self.attributes)

    def __getstate__(self) -> dict[str, Any]:
        # What is cached can be found again, perhaps by a better rule.
        return {name: value for name, value in vars(self).items() if name in _FIELDS}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update({name: value for name, value in attributes.items() if name in _FIELDS})

    @cached_property
    def real_counts(self) -> Ints:
        """How many cells each entity has."""
        if (self.columns.count == len(self.entities)).all():
            return np.full(len(self.entities), len(self.features))
        counts: Ints = np.count_nonzero(~np.isnan(self.values), axis=1)
        return counts

    @cached_property
    def second_extremes(self) -> tuple[Floats, Floats]:
        """Each column's least and greatest value once one of each is set aside."""
        ends = []
        for sign, end in ((-1, self.columns.min), (1, self.columns.max)):
            is_end = self.values == end
            reduce = np.fmax.reduce if sign > 0 else np.fmin.reduce
            runner_up = reduce(self.values, axis=0, where=~is_end, initial=np.nan)
            ends.append(np.where(is_end.sum(axis=0) > 1, end, runner_up))
        return ends[0], ends[1]

    @cached_property
    def ordinary(self) -> dict[Hashable, tuple[int, float, float]]:
        """A feature's position, and the range in which a value is neither refused nor suspected.

        With levels, or without a value, the range starts at NaN, and so holds no number.
        """
        low = np.maximum(self.columns.min, self.bounds.lower)
        high = np.minimum(self.columns.max, self.bounds.upper)
        low[self.bounds.has_levels] = np.nan
        ranges = zip(range(len(low)), low.tolist(), high.tolist(), strict=True)
        return dict(zip(self.features.names, ranges, strict=True))

    @cached_property
    def no_answer_codes(self) -> dict[int, list[float]]:
        return {} if self.instrument is None else self.instrument.no_answer_codes(self.bounds)

    @cached_property
    def nothing_given(self) -> Floats:
        """A batch of one entity without a value."""
        return frozen(np.full((1, len(self.features)), np.nan))

    def unknown_spread(self, observed: Floats) -> Bools | None:
        """The cells of a batch that get no interval, if there can be any."""
        return None if self._thin is None else self._thin & np.isnan(observed)

    @cached_property
    def _thin(self) -> Bools | None:
        # One value says nothing about a feature's spread, and a width of 0 would be a false claim.
        thin = (self.columns.count < 2) & ~self.is_given
        return thin if thin.any() else None

    @cached_property
    def discrete(self) -> Bools:
        return core.discrete_columns(self.values) | self.bounds.has_levels

    @cached_property
    def twin_codes(self) -> Ints:
        """A number that entities share if their rows are identical."""
        hashes = core.row_hashes(self.values, count_threads())
        # Rows that are wholly empty have nothing in common, so each gets a key of its own.
        empty = np.flatnonzero(self.real_counts == 0)
        hashes[empty] = empty
        return np.unique(hashes, return_inverse=True)[1].astype(np.int64, copy=False)

    @cached_property
    def has_twins(self) -> bool:
        return bool(self.twin_codes.max() + 1 < len(self.entities))

    @cached_property
    def wide(self) -> Bools:
        """The features whose scale would swamp the others' if they were pooled as they are."""
        std, varies = self.columns.std, self.columns.varies
        # The lower median, so that one feature of two can stand out.
        typical = np.sort(std[varies])[(varies.sum() - 1) // 2] if varies.any() else np.inf
        return np.asarray(std > _WIDE_SCALE * typical)

    def warn_if_scales_differ(self) -> None:
        if not self.normalize and self.wide.any():
            warn(
                f"the standard deviation of {listed(self.features.where(self.wide))} is above "
                f"{_WIDE_SCALE}× the median feature's, and swamps the rest where features are "
                "pooled, unless the table is loaded with ",
                Option("normalize", "True"),
            )


_FIELDS = {each.name for each in fields(Dataset)}


def _declared(
    old: Bounds,
    features: Labels,
    facts: FeatureFacts | None,
    bounds: BoundsLike,
    levels: LevelsLike,
) -> Bounds:
    """`bounds` and `levels` win over the facts, and those over what is old."""
    if facts is not None:
        old = old.updated(
            by_label(facts.bounds, features), features, by_label(facts.levels, features)
        )
    return old.updated(bounds, features, levels)


def _worded(
    wording: tuple[str, ...] | None, features: Labels, facts: FeatureFacts | None
) -> tuple[str, ...] | None:
    """The facts' wording wins, but for the harness's: that names the metric of later results."""
    if facts is None:
        return wording
    return some_descriptions(
        [
            old if old.startswith("lm-eval ") else facts.descriptions.get(str(name), old)
            for name, old in zip(features.names, wording or [""] * len(features), strict=True)
        ]
    )


def _some_of(wording: tuple[str, ...] | None, features: Ints) -> tuple[str, ...] | None:
    return wording and some_descriptions([wording[j] for j in features])


def _aligned_attributes(attributes: pd.DataFrame | None, entities: Labels) -> pd.DataFrame:
    if attributes is None:
        return pd.DataFrame(index=entities.index)
    Labels(check_frame(attributes, "attributes").columns, "attribute")
    if missing := entities.lacking_in(attributes.index):
        raise ValueError(f"attributes has no row for {listed(missing)}")
    return attributes.reindex(entities.index).copy()
