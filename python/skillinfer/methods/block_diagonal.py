"""Transfer only within blocks of features."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._present.words import listed, scales_in
from skillinfer._support.arrays import Floats, Ints, frozen
from skillinfer._support.checks import repeated_in
from skillinfer._table.labels import category_of
from skillinfer._table.limits import MAX_FEATURES
from skillinfer.methods.covariance import Covariance, LowRank, as_matrix
from skillinfer.methods.from_kalman import Derived, FromKalman
from skillinfer.methods.kalman import Gaussian
from skillinfer.methods.protocol import Context

__all__ = ["BlockDiagonal"]


_LONGEST_LABEL = 72
_NO_BLOCKS = (
    "block-diagonal is the same as kalman here, since no categories or scales divide the features. "
    "Name them like 'category: feature', or give it blocks=[['a', 'b'], ['c', 'd']]."
)
_FORMS = (
    "block-diagonal's blocks must be lists of features, such as [['a', 'b'], ['c', 'd']], or a "
    "mapping from a block's name to its features, or from a feature to its block's name"
)


@dataclass(frozen=True, kw_only=True)
class BlockDiagonal(FromKalman):
    """The method "block-diagonal": kalman without the correlations between blocks of features.

    This baseline shows how much one kind of feature says of another.

    Attributes:
        blocks: Lists of features' labels; or a mapping or a Series from each block's name to its
            features, or from each feature to its block's name. A feature in no block stands alone.
            The default is the features' categories (what precedes a colon), or else their scales.

    Examples:
        >>> BlockDiagonal(blocks={"a": "verbal", "b": "verbal", "c": "spatial"})
        BlockDiagonal(blocks=(('a', 'b'), ('c',)))
    """

    blocks: Any = None

    name = "block-diagonal"
    reads_features = True

    def __post_init__(self) -> None:
        if self.blocks is not None:
            object.__setattr__(self, "blocks", _as_setting(self.blocks))

    @property
    def label(self) -> str:
        whole = super().label
        return whole if len(whole) <= _LONGEST_LABEL else f"{self.name}({len(self.blocks)} given)"

    def identity(self) -> object:
        return super().label

    @property
    def features_named(self) -> Sequence[Hashable]:
        return [label for block in self.blocks or () for label in block]

    def without(self, features: Iterable[Hashable]) -> BlockDiagonal:
        if self.blocks is None:
            return self
        gone = {str(_plain(label)) for label in features}
        return replace(
            self, blocks=[[x for x in each if str(x) not in gone] for each in self.blocks]
        )

    def check(self, context: Context) -> None:
        self._codes(context)

    def derive(self, gaussian: Gaussian, rows: Floats, context: Context) -> Derived:
        codes, whole = self._codes(context), gaussian.covariance
        if codes.any():
            return Derived.of(gaussian, _within(whole, codes), context)
        return Derived.of(gaussian, whole, context, *([] if self.blocks else [_NO_BLOCKS]))

    def _codes(self, context: Context) -> Ints:
        """The number of each feature's block, from 0."""
        labels = list(range(len(context.lower)) if context.features is None else context.features)
        if self.blocks is not None:
            keys = _given_codes(self.blocks, labels)
        else:
            keys = pd.factorize(pd.Series([category_of(label) for label in labels]))[0]
            if not keys.any() and any(context.scales):
                firsts = [(scales_in(cell) or [""])[0] for cell in context.scales]
                keys = pd.factorize(pd.Series(firsts))[0]
        return np.unique(keys, return_inverse=True)[1].astype(np.int64)


def _given_codes(blocks: Sequence[Sequence[Hashable]], labels: list[Hashable]) -> Ints:
    plain = [_plain(label) for label in labels]
    # A file's labels are text, though they may spell numbers.
    places = {str(x): j for j, x in enumerate(plain)} | {x: j for j, x in enumerate(plain)}
    codes = len(blocks) + np.arange(len(labels))
    for number, block in enumerate(blocks):
        if unknown := [x for x in block if x not in places and str(x) not in places]:
            raise ValueError(f"block-diagonal's blocks name {listed(unknown)}: no such feature")
        codes[[places[x if x in places else str(x)] for x in block]] = number
    return codes


def _within(covariance: Covariance, codes: Ints) -> Covariance:
    """With zeros between the blocks."""
    if isinstance(covariance, LowRank):
        # Each block of several features gets its own copy of the factors.
        (size, rank), sizes = covariance.factor.shape, np.bincount(codes)
        shared = np.flatnonzero(sizes > 1)
        if len(shared) * rank <= min(size / 3, MAX_FEATURES**2 / size):
            factor = np.zeros((size, max(len(shared), 1), rank))
            for place, code in enumerate(shared):
                factor[codes == code, place] = covariance.factor[codes == code]
            specific = np.where(sizes[codes] > 1, covariance.specific, covariance.diagonal())
            return LowRank(specific, factor.reshape(size, -1))
        if size > MAX_FEATURES:
            raise ValueError(
                f"block-diagonal cannot hold {len(shared):,} blocks of a table this large: use "
                f"fewer blocks, or at most {MAX_FEATURES:,} features"
            )
    return frozen(np.where(codes[:, None] == codes, as_matrix(covariance), 0.0))


def _as_setting(given: object) -> tuple[tuple[Hashable, ...], ...]:
    """The same after a trip through JSON."""
    if isinstance(given, Mapping | pd.Series):
        pairs = list(given.items())
        if any(_is_several(value) for _, value in pairs):
            given = [value for _, value in pairs]
        else:
            members: dict[Hashable, list[Hashable]] = {}
            for feature, block in pairs:
                if not pd.isna(block):
                    members.setdefault(block, []).append(feature)
            given = members.values()
    if not isinstance(given, Iterable) or isinstance(given, pd.DataFrame):
        raise ValueError(_FORMS)
    lists = _ordered(given)
    if not lists or not all(map(_is_several, lists)):
        raise ValueError(_FORMS)
    blocks = tuple(tuple(map(_plain, _ordered(block))) for block in lists)
    if repeated := repeated_in(label for block in blocks for label in block):
        raise ValueError(f"block-diagonal's blocks repeat {listed(repeated)}")
    return blocks


def _is_several(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _ordered(values: Iterable[Any]) -> list[Any]:
    return sorted(values, key=repr) if isinstance(values, set | frozenset) else list(values)


def _plain(label: object) -> Hashable:
    """A label that JSON cannot hold, such as a date, goes by its text."""
    if isinstance(label, list | tuple):
        return tuple(map(_plain, label))
    label = label.item() if isinstance(label, np.number | np.str_ | np.bool_) else label
    return label if isinstance(label, str | int) else str(label)
