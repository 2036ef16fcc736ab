"""A questionnaire's items: the words for their answers, their scales and their keys."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._present.words import listed, no_answer_codes, scales_in
from skillinfer._support.arrays import Floats, Ints, frozen
from skillinfer._support.errors import warn
from skillinfer._table.bounds import Bounds
from skillinfer._table.feature_facts import FeatureFacts
from skillinfer._table.labels import Labels

_CELLS_TO_TELL, _MOST_LEVELS = 20, 11


@dataclass(frozen=True)
class Instrument:
    """Each field has an entry for every feature."""

    #: The words for each answer. One outside the feature's bounds is a code for no answer.
    labels: tuple[dict[float, str], ...]
    #: Empty for a feature that is in no scale; with semicolons between several.
    scales: tuple[str, ...]
    is_reversed: tuple[bool, ...]

    @classmethod
    def of(cls, facts: FeatureFacts, features: Labels, old: Instrument | None) -> Instrument | None:
        """Features that `facts` say nothing of keep what `old` has."""
        names = list(map(str, features.names))
        old = old or cls(({},) * len(names), ("",) * len(names), (False,) * len(names))
        new = cls(
            tuple(map(facts.labels.get, names, old.labels)),
            tuple(map(facts.scales.get, names, old.scales)),
            tuple(
                facts.keys[name] < 0 if name in facts.keys else was
                for name, was in zip(names, old.is_reversed, strict=True)
            ),
        )
        return _unless_empty(new)

    @cached_property
    def scale_names(self) -> tuple[str, ...]:
        return tuple(scales_in(*self.scales))

    @cached_property
    def keys(self) -> Floats:
        """Scales × features, with 1 for a scale's item, −1 for a reversed one, and otherwise 0."""
        rows = {name: row for row, name in enumerate(self.scale_names)}
        keys = np.zeros((len(rows), len(self.scales)))
        for position, cell in enumerate(self.scales):
            for name in scales_in(cell):
                keys[rows[name], position] = -1 if self.is_reversed[position] else 1
        return frozen(keys)

    def frame(
        self, features: Labels, bounds: Bounds, wording: tuple[str, ...] | None
    ) -> pd.DataFrame:
        """With the columns of a features file."""
        columns = {
            "wording": [text or None for text in wording or [""] * len(features)],
            "lower": bounds.lower,
            "upper": bounds.upper,
            "levels": [each.tolist() or None for each in bounds.every_levels],
            "labels": [dict(each) or None for each in self.labels],
            "scale": [name or None for name in self.scales],
            "reversed": self.is_reversed,
        }
        return pd.DataFrame(columns, features.flat.rename("feature"))

    def with_levels(self, bounds: Bounds, values: Floats, features: Labels) -> Bounds:
        """Labels for only some numbers may be all the answers, or anchors: the table tells."""
        levels = {}
        for j, labels in enumerate(self.labels):
            if not labels or bounds.has_levels[j]:
                continue
            (lower, upper), cells = bounds.pairs[j], values[~np.isnan(values[:, j]), j]
            named = [number for number in labels if lower <= number <= upper]
            if not len(cells) or not {lower, upper} <= set(named):
                continue
            if len(cells) >= _CELLS_TO_TELL and np.isin(cells, named).all():
                levels[features.names[j]] = named
            elif upper - lower < _MOST_LEVELS and not (np.append(cells, named) % 1).any():
                levels[features.names[j]] = np.arange(lower, upper + 1).tolist()
        return bounds.updated(None, features, levels) if levels else bounds

    def no_answer_codes(self, bounds: Bounds) -> dict[int, list[float]]:
        """By the feature's position, for those that have any."""
        found = (
            no_answer_codes(labels, lower, upper)
            for labels, (lower, upper) in zip(self.labels, bounds.pairs, strict=True)
        )
        return {position: codes for position, codes in enumerate(found) if codes}

    def take(self, features: Ints) -> Instrument | None:
        kinds: tuple[tuple[Any, ...], ...] = self.labels, self.scales, self.is_reversed
        return _unless_empty(Instrument(*(tuple(kind[j] for j in features) for kind in kinds)))

    def warn_of_shortened_scales(self, features: Ints) -> None:
        whole, left = (
            np.count_nonzero(keys, axis=1) for keys in (self.keys, self.keys[:, features])
        )
        if short := list(compress(self.scale_names, (left > 0) & (left < whole))):
            warn(f"Some items of {listed(short)} are left out, so scores are of the others alone.")


def _unless_empty(items: Instrument) -> Instrument | None:
    return items if any(items.labels) or any(items.scales) or any(items.is_reversed) else None
