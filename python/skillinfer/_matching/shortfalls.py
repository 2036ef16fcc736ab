"""How far each entity of a batch falls short of a required profile, and its chance of not."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from skillinfer._matching.batch import Batch
from skillinfer._present.messages import Option
from skillinfer._present.words import listed
from skillinfer._support.arrays import Bools, Floats, Ints
from skillinfer._support.checks import fault
from skillinfer._support.errors import warn
from skillinfer._table.suspicions import warn_if_other_unit
from skillinfer.methods.prediction import having
from skillinfer.methods.probabilities import level_probabilities, possible_levels

Required: TypeAlias = "Hashable | Mapping[Any, float] | pd.Series[Any]"

#: A value within this share of the required one meets it: 0.1 + 0.2 is meant as 0.3.
_ROUNDING = 1e-12


def shortfalls(
    batch: Batch, required: Required, lower_is_better: Iterable[Any] | None
) -> pd.DataFrame:
    """See `Predictions.shortfalls`."""
    data, prediction = batch.data, batch.prediction
    wanted, signs = _required(batch, required), np.ones(len(data.features))
    if lower_is_better is not None:
        signs[data.features.positions(lower_is_better, "lower_is_better")] = -1
    features = np.flatnonzero(~np.isnan(wanted))
    if data.wide[features].any() and not data.wide[features].all():
        data.warn_if_scales_differ()
    is_exact = ~np.isnan(batch.observed) & (batch.noise == 0)
    mean = np.where(is_exact, batch.observed, data.bounds.clip(prediction.mean))
    _warn_of_percentages(batch, features, mean)
    gaps = signs * (wanted - mean) + 0.0
    order = features[np.argsort(-(gaps / data.scale)[:, features], axis=1, kind="stable")]
    cells = np.repeat(np.arange(len(mean)), len(features)), order.ravel()

    spreads = np.full((3, len(cells[0])), np.nan)
    if prediction.has_spread:
        for end, p in enumerate(((1 - batch.level) / 2, (1 + batch.level) / 2)):
            spreads[end] = np.where(is_exact, mean, data.bounds.clip(prediction.quantile(p)))[cells]
        spreads[2] = _chances(batch, wanted, signs, mean, is_exact)[cells]
        if (unknown := data.unknown_spread(batch.observed)) is not None:
            spreads[:, unknown[cells]] = np.nan
    return pd.DataFrame(
        {
            "entity": batch.entities.to_flat_index().take(cells[0]),
            "feature": data.features.flat.take(cells[1]),
            "required": wanted[cells[1]],
            "mean": mean[cells],
            "ci_lower": spreads[0],
            "ci_upper": spreads[1],
            "gap": gaps[cells],
            "p_meets": spreads[2],
        }
    )


def _warn_of_percentages(batch: Batch, features: Ints, mean: Floats) -> None:
    """Without a bound, a perfect score would seem within easy reach."""
    data = batch.data
    is_like = (data.columns.min >= 0) & (data.columns.max > 50) & (data.columns.max <= 100)
    is_over = is_like & np.isinf(data.bounds.upper) & (mean > 100).any(axis=0) & ~data.is_given
    if len(over := features[is_over[features]]):
        warn(
            f"The estimate passes 100 for {listed(data.features.at(over))}, though no value in the "
            "table does. If these are percentages, say so with ",
            Option("bounds"),
            ": the chances are too high.",
        )


def _required(batch: Batch, required: Required) -> Floats:
    """A value for each feature, NaN where nothing is required."""
    data = batch.data
    if isinstance(required, (Mapping, pd.Series)):
        wanted = data.features.align(required, "required", absent=np.nan)
        if (is_infinite := np.isinf(wanted)).any():
            raise fault("required", f"is infinite for {listed(data.features.where(is_infinite))}")
        if (is_outside := (wanted < data.bounds.lower) | (wanted > data.bounds.upper)).any():
            names = listed(data.features.where(is_outside))
            warn(f"What is required of {names} lies outside the bounds. Is it in another unit?")
        else:
            warn_if_other_unit(data, wanted, wanted)
    elif isinstance(required, Hashable):
        batch.require_rows("an entity's label", "give the required values as a mapping")
        wanted = data.values[data.entities.position(required)]
    else:
        raise fault(
            "required",
            "must be an entity's label, or a mapping or a Series from features to values, "
            f"not {type(required).__name__}",
        )
    if np.isnan(wanted).all():
        raise fault("required", "holds no value")
    return wanted


def _chances(batch: Batch, wanted: Floats, signs: Floats, mean: Floats, is_exact: Bools) -> Floats:
    """Entities × features: P(value ≥ wanted), or ≤ where the sign is negative."""
    prediction, bounds = batch.prediction, batch.data.bounds
    limits = np.nan_to_num(wanted - signs * _ROUNDING * np.abs(wanted))
    limits = np.nextafter(limits, -signs * np.inf)
    prediction = having(prediction, "cdf")
    with np.errstate(over="ignore"):
        below = prediction.cdf(np.tile(limits, (len(mean), 1)))
    chances = np.where(signs > 0, 1 - below, below)
    chances = np.where(prediction.std == 0, signs * mean >= signs * limits, chances)
    _of_levels(batch, chances, ~np.isnan(wanted), limits, signs)
    chances = np.where(is_exact, signs * mean >= signs * limits, chances)
    worst, best = np.sort([signs * bounds.lower, signs * bounds.upper], axis=0)
    chances[:, signs * limits <= worst] = 1.0
    chances[:, signs * limits > best] = 0.0
    return np.asarray(chances.clip(0, 1))


def _of_levels(
    batch: Batch, chances: Floats, is_required: Bools, limits: Floats, signs: Floats
) -> None:
    """Give each discrete feature the sum of what `probabilities` gives the levels that will do."""
    data = batch.data
    sizes = np.array([len(each) for each in possible_levels(data)])
    # Of a feature with a single level, or too few values for any, only the given value tells.
    is_known = (data.columns.count >= 2) | data.is_given
    asked = np.tile(is_required & (sizes > 1) & is_known, (len(chances), 1))
    asked &= data.columns.varies | np.isnan(batch.observed)
    if not asked.any():
        return
    table = level_probabilities(data, batch.prediction, asked, pd.RangeIndex(len(chances)))
    columns = np.nonzero(asked)[1]
    cells = np.repeat(np.arange(len(columns)), sizes[columns])
    sign, limit = signs[columns[cells]], limits[columns[cells]]
    will_do = sign * table["level"].to_numpy() >= sign * limit
    chances[asked] = np.bincount(cells, table["probability"].to_numpy() * will_do)
