"""How a population's features move together."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skillinfer._fits import HasFits, fits_of
from skillinfer.methods.covariance import LowRank, as_matrix
from skillinfer.visualization import _canvas

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["plot_correlation", "plot_scree"]


_MOST_NAMED_FEATURES = 60
_MOST_DRAWN_FEATURES = 1000
_NONE_VARIES = "no feature varies, so there are no correlations to plot"


class Correlated(Protocol):
    """What the plots need of a population."""

    @property
    def correlation(self) -> ArrayLike: ...

    @property
    def feature_names(self) -> Iterable[Hashable]: ...


def _varying(population: Correlated) -> tuple[NDArray[np.float64], list[Hashable], str]:
    """The correlations and names of the features that vary, and a note on those that do not."""
    correlation = np.asarray(population.correlation, dtype=np.float64)
    names = list(population.feature_names)
    kept = np.flatnonzero(np.diag(correlation) > 0)
    if not len(kept):
        raise ValueError(_NONE_VARIES)
    note = f"; {len(names) - len(kept)} constant left out" if len(kept) < len(names) else ""
    return correlation[np.ix_(kept, kept)], [names[i] for i in kept], note


def _low_rank(population: Correlated) -> LowRank | None:
    """A wide table's covariance."""
    covariance = (
        fits_of(population).gaussian.covariance if isinstance(population, HasFits) else None
    )
    return covariance if isinstance(covariance, LowRank) else None


def _leading_eigenvalues(correlation: LowRank, count: int) -> NDArray[np.float64]:
    """By subspace iteration. The diagonal is nearly even, so the factor is a close start."""
    spare = np.random.default_rng(0).standard_normal((len(correlation), count))
    leading = np.linalg.eigh(correlation.factor.T @ correlation.factor)[1][:, -2 * count :]
    basis = np.linalg.qr(np.hstack([correlation.factor @ leading, spare]))[0]
    for _ in range(2):
        basis = np.linalg.qr(correlation @ basis)[0]
    return np.linalg.eigvalsh(basis.T @ (correlation @ basis))[::-1][:count]


def plot_correlation(population: Correlated, *, ax: Axes | None = None) -> Axes:
    """Draw a population's correlations, ordered by average-linkage clustering on 1 − r.

    Of a wide table, 1,000 features are shown.
    """
    from scipy.cluster.hierarchy import leaves_list, linkage

    if (wide := _low_rank(population)) is None:
        correlation, names, note = _varying(population)
    else:
        data = fits_of(population).data
        some = data.some_features(_MOST_DRAWN_FEATURES)
        if not len(some):
            raise ValueError(_NONE_VARIES)
        correlation, names = as_matrix(wide.among(some).correlation()), data.features.at(some)
        note = f"; drawn at random from {len(data.features):,}"
    order = list(range(len(names)))
    if len(names) > 2:
        distances = np.maximum(1 - correlation[np.triu_indices(len(names), 1)], 0)
        tree = linkage(distances, "average", optimal_ordering=len(names) <= 500)
        order = leaves_list(tree).tolist()
    ax = _canvas.canvas(ax, width=8.4, height=7.4)
    image = ax.imshow(correlation[np.ix_(order, order)], cmap="RdBu_r", vmin=-1, vmax=1)
    ax.figure.colorbar(image, ax=ax, shrink=0.6, label="correlation")
    step = -(-len(names) // _MOST_NAMED_FEATURES)
    labels = [_canvas.tick_label(names[i]) for i in order[::step]]
    size = min(9.0, 330 / len(labels))
    ax.set_yticks(range(0, len(names), step), labels, fontsize=size)
    ax.set_xticks(range(0, len(names), step), labels, fontsize=size, rotation=90)
    ax.tick_params(length=2)
    named = f"; one in {step} is named" if step > 1 else ""
    _canvas.caption(ax, f"{len(names)} features, clustered{named}{note}")
    return ax


def plot_scree(population: Correlated, *, most: int = 30, ax: Axes | None = None) -> Axes:
    """Draw the share of standardised variance in the first `most` principal components."""
    if (wide := _low_rank(population)) is None:
        correlation, names, note = _varying(population)
        variances = np.maximum(np.linalg.eigvalsh(correlation)[::-1], 0)
        shares = (variances / variances.sum())[:most]
    else:
        names, note = list(population.feature_names), ""
        shares = np.maximum(_leading_eigenvalues(wide.correlation(), most), 0) / len(names)
    components = np.arange(1, len(shares) + 1)
    ax = _canvas.canvas(ax)
    bars = ax.bar(components, shares, color=_canvas.BLUE)
    line = ax.plot(components, np.cumsum(shares), color=_canvas.RED, marker="o", markersize=4)[0]
    _canvas.legend(ax, [line, bars], ["running sum", "each component"], loc="center right")
    _canvas.caption(ax, f"{len(shares)} of {len(names)} components{note}")
    ax.set(xlabel="principal component", ylabel="share of variance")
    ax.set(xlim=(0.4, len(shares) + 0.6), ylim=(0, 1.03))
    ax.locator_params(axis="x", integer=True)
    ax.grid(axis="y", alpha=0.25)
    return ax
