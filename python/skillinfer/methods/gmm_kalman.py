"""A mixture of Gaussians, each conditioned as kalman's is and reweighted by what is observed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from skillinfer._native import core
from skillinfer._support.arrays import Floats, Ints, frozen
from skillinfer._support.checks import check_count
from skillinfer._support.threads import raise_if_cancelled
from skillinfer.methods.estimator import Fitted
from skillinfer.methods.from_kalman import Derived, FromKalman
from skillinfer.methods.kalman import Gaussian
from skillinfer.methods.mixture import Mixture, log_densities, shares_of
from skillinfer.methods.prediction import Prediction
from skillinfer.methods.protocol import Context

__all__ = ["GmmKalman"]


_MOST_FEATURES, _MOST_COMPONENTS = 1000, 100
#: Of the median feature. With fewer, the means fit the noise and the intervals are far too narrow.
_VALUES_A_COMPONENT = 10
#: The pooled covariance is worth this many rows for each feature.
_PRIOR_ROWS = 3
_STARTS, _MOST_STEPS = 5, 200
#: The change in a row's mean log likelihood at which EM stops.
_TOLERANCE = 1e-3
#: Below this share, a row's holes add nothing to a component's covariance that is worth the time.
_LEAST_SHARE = 1e-4
_STATE = ("weights", "means", "covariances", "inflation")


@dataclass(frozen=True, kw_only=True)
class GmmKalman(FromKalman):
    """The method "gmm-kalman": a mixture of Gaussians, for a table whose rows form clusters.

    Each component is conditioned as kalman is, and weighted by how well it explains the observed
    values. It takes up to 1,000 features. The fit is that of Dempster, Laird and Rubin (1977),
    "Maximum likelihood from incomplete data via the EM algorithm", with shrunk covariances.

    Attributes:
        n_components: The most Gaussians, up to 100. A small table gets fewer, and one is kalman.
    """

    n_components: int = 3

    name = "gmm-kalman"
    cross_validates = True  # for its seed

    def __post_init__(self) -> None:
        count = check_count(self.n_components, "gmm-kalman's n_components")
        if count > _MOST_COMPONENTS:
            raise ValueError(f"gmm-kalman takes at most {_MOST_COMPONENTS} components, not {count}")
        object.__setattr__(self, "n_components", count)

    def check(self, context: Context) -> None:
        if self.n_components > 1 and len(context.lower) > _MOST_FEATURES:
            raise ValueError(
                f"gmm-kalman fits a full covariance for each component, and takes at most "
                f"{_MOST_FEATURES:,} features, not {len(context.lower):,}: use adaptive or kalman"
            )

    def derive(self, gaussian: Gaussian, rows: Floats, context: Context) -> Fitted:
        if self.n_components == 1:
            return Derived.of(gaussian, gaussian.covariance, context)
        # A profile of a table too small for a mixture is stored without rows, and passes.
        if not context.columns.count.any():
            raise ValueError(
                f"method {self.label!r} needs a table, and this population has only a covariance"
            )
        varies, std = context.columns.varies, context.columns.std
        support = context.columns.count
        typical = int(np.median(support[varies])) if varies.any() else 0
        count = min(self.n_components, typical // _VALUES_A_COMPONENT)
        if count < 2:
            return Derived.of(gaussian, gaussian.covariance, context, self._too_few(1))
        table = ((rows - gaussian.mean) / np.where(varies, std, 1))[:, varies]
        table = np.ascontiguousarray(table[~np.isnan(table).all(axis=1)])
        block, scale = np.ix_(varies, varies), np.outer(std[varies], std[varies])
        start = np.asarray(gaussian.covariance)[block] / scale
        weights, centres, spreads, converged = _em(table, start, gaussian.shrinkage, count, context)
        means = np.tile(gaussian.mean, (len(weights), 1))
        means[:, varies] += centres * std[varies]
        covariances = np.zeros((len(weights), len(std), len(std)))
        covariances[:, block[0], block[1]] = spreads * scale
        notes = [self._too_few(len(weights))] if len(weights) < self.n_components else []
        if not converged:
            notes.append(f"gmm-kalman's EM did not converge in {_MOST_STEPS} steps.")
        # Each further mean narrows a feature's residuals, and adds an error of its own.
        further = len(weights) - 1
        inflation = gaussian.inflation * (support + further) / np.maximum(support - further, 1)
        return _Components(weights, means, covariances, inflation, context, notes)

    def restore(self, rows: Floats, state: Mapping[str, Floats], *, context: Context) -> Fitted:
        weights, means, covariances, inflation = (frozen(state[name]) for name in _STATE)
        return _Components(weights, means, covariances, inflation, context)

    def _too_few(self, count: int) -> str:
        return (
            f"gmm-kalman has {count} of its {self.n_components} components"
            f"{', and so is kalman' if count == 1 else ''}: "
            "the table has too few values, or distinct rows, for more."
        )


@dataclass(frozen=True, eq=False)
class _Components(Fitted):
    weights: Floats
    means: Floats
    covariances: Floats
    inflation: Floats
    context: Context
    notes: Sequence[str] = ()

    def state(self) -> dict[str, Floats]:
        return {name: getattr(self, name) for name in _STATE}

    @property
    def warnings(self) -> Sequence[str]:
        return self.notes

    @cached_property
    def _gaussians(self) -> list[Gaussian]:
        return [
            Gaussian(mean, covariance, self.inflation, 0.0, 0, True, self.context)
            for mean, covariance in zip(self.means, self.covariances, strict=True)
        ]

    def predict(
        self, observed: Floats, noise: Floats, entities: pd.DataFrame | None = None
    ) -> Prediction:
        varies, logs = self.context.columns.varies, []
        block = np.ix_(varies, varies)
        with np.errstate(over="ignore", invalid="ignore"):
            for mean, covariance in zip(self.means, self.covariances, strict=True):
                measured = (covariance + np.diag(noise**2))[block]
                logs.append(log_densities((observed - mean)[:, varies], measured))
            shares, _ = shares_of(np.log(self.weights)[:, None] + logs)
        return Mixture([each.predict(observed, noise) for each in self._gaussians], shares)


def _em(
    table: Floats, start: Floats, shrinkage: float, count: int, context: Context
) -> tuple[Floats, Floats, Floats, bool]:
    """Weights, means and covariances for a standardised table whose one Gaussian is N(0, start).

    Each covariance is shrunk toward the pooled one, and that as kalman's is. Holes let the
    components part further than the values bear out, so their share of it is kalman's own.
    """
    (n, size), holes = table.shape, np.isnan(table)
    expected = _Expectation(table, context.threads)
    # Kalman's target has no correlation for a complete table, and else one for all pairs.
    common = np.clip((start.sum() - start.trace()) / max(size**2 - size, 1), 0, 0.9) * holes.any()
    target = common + (1 - common) * np.eye(size)
    shrinkage, prior_rows = max(shrinkage, 1 / n), _PRIOR_ROWS * size
    labels = _k_means(expected.filled(np.zeros(size), start), count, context.seed)
    shares = (labels == np.arange(count)[:, None]).astype(np.float64)
    means, covariances = np.zeros((count, size)), np.array([start] * count)
    last, converged = -np.inf, False
    for _ in range(_MOST_STEPS):
        alive = shares.sum(axis=1) > 0.5
        parts = zip(shares[alive], means[alive], covariances[alive], strict=True)
        means, scatters = map(np.array, zip(*(expected.moments(*p) for p in parts), strict=True))
        sizes = shares[alive].sum(axis=1)
        pooled = (1 - shrinkage) * scatters.sum(axis=0) / n + shrinkage * target
        pooled += holes.mean() * (start - pooled)
        covariances = (scatters + prior_rows * pooled) / (sizes + prior_rows)[:, None, None]
        weights = sizes / sizes.sum()
        logs = [log_densities(table - m, c) for m, c in zip(means, covariances, strict=True)]
        shares, totals = shares_of(np.log(weights)[:, None] + logs)
        if converged := bool(abs(totals.mean() - last) < _TOLERANCE):
            break
        last = totals.mean()
    return weights, means, covariances, converged


class _Expectation:
    """A table's moments under one component, with its holes conditioned on the rest."""

    def __init__(self, table: Floats, threads: int) -> None:
        self._table, self._threads, size = table, threads, table.shape[1]
        self._ones, self._exact = np.ones(size), np.zeros(size)
        self._holed = np.flatnonzero(np.isnan(table).any(axis=1))
        _, firsts, patterns = np.unique(
            np.isnan(table[self._holed]), axis=0, return_index=True, return_inverse=True
        )
        self._examples, self._patterns = table[self._holed[firsts]], patterns.ravel()

    def filled(self, mean: Floats, covariance: Floats) -> Floats:
        rows = self._table.copy()
        if len(self._holed):
            given = (rows[self._holed], self._exact, True, self._threads)
            rows[self._holed] = core.condition(mean, covariance, self._ones, *given)[0]
        return rows

    def moments(self, shares: Floats, mean: Floats, covariance: Floats) -> tuple[Floats, Floats]:
        """The weighted mean, and the weighted sum of squares about it."""
        rows = self.filled(mean, covariance)
        centre = np.einsum("n,nj->j", shares, rows) / shares.sum()
        weighted = np.ascontiguousarray(((rows - centre) * np.sqrt(shares)[:, None]).T)
        scatter = np.einsum("in,jn->ij", weighted, weighted)
        totals = np.bincount(self._patterns, shares[self._holed])
        for pattern in np.flatnonzero(totals > _LEAST_SHARE):
            given = (self._examples[pattern], self._exact, 1)
            scatter += totals[pattern] * core.posterior_covariance(
                mean, covariance, self._ones, *given
            )
        return centre, scatter


def _k_means(rows: Floats, count: int, seed: int) -> Ints:
    """The tightest of a few partitions, each by Lloyd's steps from k-means++."""
    rng, found = np.random.default_rng(seed), []
    # Rounded, so that a change of unit breaks no tie another way.
    rows = rows.round(6)

    def distances(centre: Floats) -> Floats:
        gaps = rows - centre
        return np.asarray(np.einsum("nj,nj->n", gaps, gaps))

    for _ in range(_STARTS):
        table = [distances(rows[rng.integers(len(rows))])]
        while len(table) < count and (nearest := np.min(table, axis=0)).any():
            table.append(distances(rows[rng.choice(len(rows), p=nearest / nearest.sum())]))
        labels = np.argmin(table, axis=0)
        for _ in range(20):
            raise_if_cancelled()
            table = [distances(rows[labels == k].mean(axis=0)) for k in np.unique(labels)]
            before, labels = labels, np.argmin(table, axis=0)
            if np.array_equal(before, labels):
                break
        found.append((np.min(table, axis=0).sum(), labels))
    return np.asarray(min(found, key=lambda each: each[0])[1])
