"""Labels of features and entities. A label is never taken for a position."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from itertools import compress
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from skillinfer._present.words import listed, unknown_label
from skillinfer._support.arrays import Floats, Ints, as_floats
from skillinfer._support.checks import fault

PerFeature: TypeAlias = "float | Mapping[Any, float] | pd.Series[Any] | ArrayLike"

#: As a `noise`, it stands for the table's standard errors.
STDERR = "stderr"


def is_stderr(noise: object) -> bool:
    return isinstance(noise, str) and noise == STDERR


class Labels:
    """Distinct labels in a fixed order."""

    def __init__(self, labels: Iterable[Hashable], kind: str) -> None:
        self.kind = kind
        self.index: pd.Index[Any] = (
            labels if isinstance(labels, pd.Index) else pd.Index(list(labels), tupleize_cols=False)
        )
        if not self.index.is_unique:
            repeated = self.index[self.index.duplicated()].unique().tolist()
            raise ValueError(f"duplicate {kind} labels: {listed(repeated)}")

    def __len__(self) -> int:
        return len(self.index)

    @cached_property
    def names(self) -> list[Hashable]:
        return self.index.tolist()

    @cached_property
    def flat(self) -> pd.Index[Any]:
        """One label a cell, for a column of a result."""
        return self.index.to_flat_index().rename(None)

    @cached_property
    def sorted_positions(self) -> Ints:
        """An order that does not depend on the table's own, for random draws to follow."""
        keys = [repr(name) for name in self.names]
        return np.array(sorted(range(len(keys)), key=keys.__getitem__), dtype=np.int64)

    @cached_property
    def _positions(self) -> dict[Hashable, int]:
        return {name: position for position, name in enumerate(self.names)}

    def position(self, label: object) -> int:
        try:
            return self._positions[label]
        except (KeyError, TypeError):
            raise unknown_label(self.kind, label, self.names) from None

    def positions(self, labels: object, name: str) -> Ints:
        """The positions of several distinct labels, or of a single one."""
        is_one = isinstance(labels, str) or (isinstance(labels, tuple) and self._has(labels))
        several = list(labels) if isinstance(labels, Iterable) and not is_one else [labels]
        found = [self.position(label) for label in several]
        if len(set(found)) < len(found):
            repeated = compress(found, pd.Index(found).duplicated())
            raise fault(name, f"repeats {listed(self.at(repeated))}")
        return np.array(found, dtype=np.int64)

    def at(self, positions: Iterable[int]) -> list[Hashable]:
        return [self.names[position] for position in positions]

    def where(self, mask: ArrayLike) -> list[Hashable]:
        return self.at(np.flatnonzero(mask))

    def lacking_in(self, index: pd.Index[Any]) -> list[Hashable]:
        """Those that another index does not have. It must not repeat a label."""
        if index.equals(self.index):
            return []
        return self.where(~self.index.isin(Labels(index, self.kind).index))

    def align(
        self, values: PerFeature, name: str, *, absent: Floats | float | None = None
    ) -> Floats:
        """One number for each label, from a number, a mapping, a Series or a list in order.

        Labels that a mapping leaves out get `absent`, or are an error without it.
        """
        if not isinstance(values, (dict, Mapping, pd.Series)):
            numbers = as_floats(values, name)
            if numbers.ndim and numbers.shape != (len(self),):
                raise ValueError(
                    f"{name} needs one value for each of the {len(self)} {self.kind}s, "
                    f"not shape {numbers.shape}"
                )
            return np.full(len(self), numbers)
        given = self.positions(list(values.keys()), name)
        if absent is None and len(given) < len(self):
            missing = np.setdiff1d(np.arange(len(self)), given)
            raise ValueError(f"{name} has no value for {listed(self.at(missing))}")
        aligned = np.full(len(self), np.nan if absent is None else absent, dtype=np.float64)
        if isinstance(values, pd.Series):
            aligned[given] = as_floats(values, name)
        elif set(map(type, cells := list(values.values()))) <= {int, float}:
            aligned[given] = cells
        else:
            aligned[given] = as_floats(pd.Series(cells), name)
        return aligned

    def align_noise(self, noise: PerFeature, name: str, *, absent: Floats | None = None) -> Floats:
        """A standard deviation for each label."""
        if is_stderr(noise):
            raise fault(
                name,
                "must be numbers here. 'stderr' is taken as obs_noise by evaluate_selection and "
                "selection_curve, and as noise by select, predict, profile and Interview",
            )
        aligned = self.align(noise, name, absent=absent)
        bad = ~((aligned >= 0) & (aligned < np.inf))
        if bad.any():
            where = "" if bad.all() else f" for {listed(self.where(bad))}"
            raise fault(name, f"must be finite and not negative, but is {aligned[bad][0]:g}{where}")
        return aligned

    def align_costs(self, costs: PerFeature) -> Floats:
        """A cost for each label, and NaN where it is unknown."""
        prices = self.align(costs, "costs", absent=np.nan)
        if (bad := (prices < 0) | np.isinf(prices)).any():
            raise fault("costs", f"must be finite and not negative: see {listed(self.where(bad))}")
        return prices

    def _has(self, label: tuple[object, ...]) -> bool:
        return all(isinstance(part, Hashable) for part in label) and label in self._positions


def category_of(feature: object) -> str:
    """What precedes a colon in its name, or its first level."""
    if isinstance(feature, tuple) and feature:
        return str(feature[0])
    prefix, colon, _ = str(feature).partition(":")
    return prefix.strip() if colon else "other"
