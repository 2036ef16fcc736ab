"""That release's estimates of a table, handed to the library's `kalman`."""

from __future__ import annotations

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skillinfer.methods import Columns, Context, Kalman

Floats: TypeAlias = NDArray[np.float64]

_RIDGE = 1e-6


def context_of(rows: Floats) -> Context:
    """No bounds, and one thread."""
    unbounded = np.full(rows.shape[1], np.inf)
    return Context(columns=Columns.of(rows, 1), lower=-unbounded, upper=unbounded)


_KALMAN, _NO_ROWS, _NO_FIT = Kalman(), np.zeros((1, 1)), np.array([0.0, 0.0, 1.0])
_CONTEXT = context_of(_NO_ROWS)


def gaussian(mean: Floats, covariance: Floats) -> Any:
    """`kalman` with this mean and covariance, restored as from a model file.

    `Population.from_covariance` gives the same numbers, but its profiles check each observation
    for novelty, which costs more than that release takes for the whole answer.
    """
    inflation = np.empty(len(mean))
    inflation.fill(1.0)
    # Views, because the library makes what it is given read-only.
    state = {
        "mean": mean.view(),
        "covariance": covariance.view(),
        "inflation": inflation,
        "fit": _NO_FIT,
    }
    return _KALMAN.restore(_NO_ROWS, state, context=_CONTEXT)


def estimate(rows: Floats, estimator: str) -> tuple[Floats, float | None]:
    """The covariance and its shrinkage."""
    if estimator not in ("ledoit-wolf", "sample"):
        raise ValueError(f"covariance must be 'ledoit-wolf' or 'sample', not {estimator!r}")
    n, size = rows.shape
    if not size or n < (2 if estimator == "sample" else 1):
        raise ValueError(f"a table of {n} × {size} is too small to estimate a covariance from")
    centred = rows - rows.mean(axis=0)
    scatter = centred.T @ centred
    if estimator == "sample":
        return scatter / (n - 1) + _RIDGE * np.eye(size), None
    if size == 1:
        return scatter / n, 0.0
    # Ledoit and Wolf (2004): towards tr(S)/K × I. The library's own standardises the columns first.
    sample = scatter / n
    target, norm = sample.trace() / size, np.vdot(sample, sample)
    distance = norm - size * target**2
    error = (np.mean(np.einsum("ij,ij->i", centred, centred) ** 2) - norm) / n
    shrinkage = np.float64(min(error / distance, 1) if min(error, distance) > 0 else 0)
    sample *= 1 - shrinkage
    sample.flat[:: size + 1] += shrinkage * target
    return sample, shrinkage


def principal_axes(rows: Floats) -> tuple[Floats, Floats]:
    """Each axis, with its largest entry positive, and its share of the rows' sum of squares."""
    _, singular, axes = np.linalg.svd(rows, full_matrices=False)
    axes *= np.sign(np.take_along_axis(axes, np.abs(axes).argmax(axis=1)[:, None], axis=1))
    return axes, singular**2 / (np.sum(singular**2) or math.nan)


def cosine(a: Floats, b: Floats) -> Floats:
    """Along the last axis; 0 where either has no length."""
    lengths = np.linalg.norm(a, axis=-1) * np.linalg.norm(b, axis=-1)
    return np.asarray((a * b).sum(axis=-1) / np.where(lengths < 1e-15, np.inf, lengths))


def variance_left(trace: float, prior: ArrayLike) -> float:
    """As a share of the prior's; 0 if that has none."""
    before = np.trace(prior)
    return float(trace / before) if before > 0 else 0.0
