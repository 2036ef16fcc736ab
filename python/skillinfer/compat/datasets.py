"""The bundled tables. Both lie within 0–1 as they are."""

from __future__ import annotations

import skillinfer
from skillinfer.compat.population import Population

__all__ = ["esco", "onet"]


def onet(normalize: bool = False) -> Population:
    """The table of `skillinfer.datasets.onet`, which gives its origin and licence."""
    return _of(skillinfer.datasets.onet(), normalize)


def esco(normalize: bool = False) -> Population:
    """The table of `skillinfer.datasets.esco`, which gives its origin and licence."""
    return _of(skillinfer.datasets.esco(), normalize)


def _of(source: skillinfer.Population, normalize: bool) -> Population:
    return Population.from_dataframe(source.matrix.rename_axis(None), normalize)
