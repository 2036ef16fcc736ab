"""Classical test theory, for one scale. `items` is entities × items, each times its weight."""

from __future__ import annotations

import numpy as np

from skillinfer._support.arrays import Bools, Floats

__all__: list[str] = []


def cronbach_alpha(items: Floats) -> tuple[float, int]:
    """m / (m − 1) · (1 − Σ item variances / the total's), and the complete rows that it is from."""
    whole = items[~np.isnan(items).any(axis=1)]
    n, m = whole.shape
    if m < 2 or n < 3:
        return np.nan, n
    whole = whole - whole[0]  # so that a constant has no variance, not even by rounding
    parts, total = whole.var(axis=0).sum(), whole.sum(axis=1).var()
    return (float(m / (m - 1) * (1 - parts / total)) if total > 1e-12 * parts else np.nan), n


def item_rest_correlations(items: Floats, weights: Floats) -> Floats:
    """Each item's correlation with the weighted mean of the others; NaN where there is none.

    With holes, that mean is of the others that were answered, each centred on its own mean.
    """
    known = ~np.isnan(items)

    def centred(values: Floats, counts: Bools) -> Floats:
        values = np.where(counts, values, 0.0)
        return np.where(counts, values - values.sum(axis=0) / counts.sum(axis=0), 0.0)

    with np.errstate(divide="ignore", invalid="ignore"):
        own, shares = centred(items, known), known * np.abs(weights)
        rest = (own.sum(axis=1)[:, None] - own) / (shares.sum(axis=1)[:, None] - shares)
        paired = known & (known.sum(axis=1) > 1)[:, None]
        own, rest = centred(own, paired), centred(rest, paired)
        found = (own * rest).sum(axis=0) / np.sqrt((own**2).sum(axis=0) * (rest**2).sum(axis=0))
    return np.where(paired.sum(axis=0) > 2, found, np.nan)
