"""Plots. Each draws on `ax`, or on a new figure, and returns the figure."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skillinfer._present.extras import require
from skillinfer._present.plot_text import full_legend, plain
from skillinfer.compat._features import features_of
from skillinfer.compat._model import principal_axes
from skillinfer.compat._split import Split
from skillinfer.compat.population import Population
from skillinfer.compat.state import Profile

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

__all__ = [
    "compare_profiles",
    "convergence_curve",
    "correlation_heatmap",
    "feature_distributions",
    "posterior_profile",
    "prediction_scatter",
    "scree_plot",
    "skill_embedding",
    "uncertainty_waterfall",
]

_MOST_LABELS, _MOST_CATEGORIES, _CURVE_NOISE = 40, 10, 0.02


def correlation_heatmap(
    pop: Population,
    cluster: bool = True,
    figsize: tuple[float, float] = (11, 9),
    ax: Axes | None = None,
) -> Figure:
    """The correlations; with `cluster`, ordered by average linkage on 1 − abs(r)."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    order = np.arange(size := len(pop.feature_names))
    if cluster and size > 2:
        distances = (1 - np.abs(pop.correlation[np.triu_indices(size, 1)])).clip(0)
        order = leaves_list(linkage(distances, "average")).astype(np.intp)
    ax = _axes(ax, figsize, title="Correlations")
    image = ax.imshow(pop.correlation[np.ix_(order, order)], cmap="RdBu_r", vmin=-1, vmax=1)
    ax.figure.colorbar(image, ax=ax, label="correlation")
    if size <= _MOST_LABELS:
        labels = _plain(pop.feature_names[j] for j in order)
        ax.set_xticks(range(size), labels, rotation=90)
        ax.set_yticks(range(size), labels)
    return _figure(ax)


def scree_plot(pop: Population, max_components: int = 30, ax: Axes | None = None) -> Figure:
    """Each principal component's share of the variance, and the running sum."""
    found = pop.pca(max_components)
    numbers = np.arange(1, len(found["cumulative"]) + 1)
    ax = _axes(ax, (9, 4.5), xlabel="principal component", ylabel="share of variance")
    ax.bar(numbers, found["explained_variance_ratio"])
    right = ax.twinx()
    right.plot(numbers, found["cumulative"], "o-", color="C1")
    right.set(ylabel="running sum", ylim=(0, 1.05))
    return _figure(ax)


def feature_distributions(pop: Population, top_k: int = 20, ax: Axes | None = None) -> Figure:
    """A box for each of the features that vary most."""
    rows = pop.matrix.to_numpy(dtype=np.float64)
    top = np.argsort(-rows.var(axis=0), kind="stable")[:top_k]
    ax = _axes(ax, (10, 6), xlabel="value")
    is_recent = "orientation" in inspect.signature(ax.boxplot).parameters  # matplotlib 3.10
    sideways: dict[str, Any] = {"orientation": "horizontal"} if is_recent else {"vert": False}
    ax.boxplot(rows[:, top], positions=range(len(top)), patch_artist=True, **sideways)
    _name_rows(ax, (pop.feature_names[j] for j in top))
    return _figure(ax)


def skill_embedding(pop: Population, ax: Axes | None = None) -> Figure:
    """The features on their first two principal axes, coloured by what precedes a colon."""
    if min(pop.matrix.shape) < 2:
        raise ValueError("an embedding needs at least two entities and two features")
    columns = pop.matrix.to_numpy(dtype=np.float64).T
    axes, shares = principal_axes(centred := columns - columns.mean(axis=0))
    points, names = centred @ axes[:2].T, _plain(pop.feature_names)
    ax = _axes(ax, (10, 8), xlabel=f"PC1 ({shares[0]:.1%})", ylabel=f"PC2 ({shares[1]:.1%})")
    kinds = np.array([name.partition(":")[0] if ":" in name else "other" for name in names])
    distinct = list(dict.fromkeys(kinds.tolist()))
    dots = [ax.scatter(points[kinds == kind, 0], points[kinds == kind, 1]) for kind in distinct]
    if 1 < len(distinct) <= _MOST_CATEGORIES:
        full_legend(ax, dots, distinct)
    for j in np.argsort(-np.hypot(points[:, 0], points[:, 1]))[:_MOST_LABELS].tolist():
        ax.annotate(names[j], (points[j, 0], points[j, 1]), fontsize="x-small")
    return _figure(ax)


def convergence_curve(
    pop: Population,
    n_entities: int = 20,
    max_observations: int | None = None,
    seed: int = 42,
    ax: Axes | None = None,
) -> Figure:
    """The error on hidden features as more are observed, with transfer and without, ± 1 std.

    The entities, at most half of the table, are left out of the fit.
    """
    (n, size), rng = pop.matrix.shape, np.random.default_rng(seed)
    if n_entities < 1:
        raise ValueError(f"n_entities must be at least 1, not {n_entities!r}")
    split = Split(pop, rng.permutation(n), min(n_entities, max(1, n // 2)))
    counts = np.arange(1, size if max_observations is None else min(max_observations + 1, size))
    turns = rng.random(split.test.shape).argsort(axis=1)
    errors = np.empty((2, len(counts), len(turns)))
    for step, count in enumerate(counts):
        observed = np.where(turns < count, split.test, np.nan)
        kalman = split.kalman.predict(observed, np.full(size, _CURVE_NOISE)).mean
        for method, mean in enumerate((kalman, split.mean)):
            gaps = np.abs(split.unscaled(mean) - split.truth)
            errors[method, step] = gaps.mean(axis=1, where=turns >= count)
    ax = _axes(ax, (8, 5), xlabel="features observed", ylabel="mean absolute error of the rest")
    for label, each in zip(("kalman", "diagonal"), errors, strict=True):
        middle, spread = each.mean(axis=1), each.std(axis=1)
        ax.plot(counts, middle, label=label)
        ax.fill_between(counts, middle - spread, middle + spread, alpha=0.2)
    ax.legend()
    return _figure(ax)


def posterior_profile(
    profile: Profile, reference: ArrayLike | None = None, top_k: int = 20, ax: Axes | None = None
) -> Figure:
    """The features with the highest means, ± 1 std. A dot after a name marks it as observed."""
    truth = None if reference is None else features_of(profile).vector(reference, "reference")
    means, is_observed = profile.mu, _is_observed(profile)
    top, names = np.argsort(-means, kind="stable")[:top_k], profile.feature_names
    ax = _axes(ax, (9, 7), xlabel="predicted value ± 1 std")
    ax.barh(range(len(top)), means[top], xerr=profile.std()[top])
    if truth is not None:
        ax.scatter(truth[top], range(len(top)), color="C1", zorder=3, label="reference")
        ax.legend()
    _name_rows(ax, (f"{names[j]} ●" if is_observed[j] else names[j] for j in top))
    return _figure(ax)


def prediction_scatter(profile: Profile, true_vector: ArrayLike, ax: Axes | None = None) -> Figure:
    """Each feature's mean, ± 1 std, against its true value."""
    truth = features_of(profile).vector(true_vector, "true_vector")
    means, stds, is_observed = profile.mu, profile.std(), _is_observed(profile)
    ax = _axes(ax, (6, 6), xlabel="true value", ylabel="predicted value ± 1 std")
    ends = [min(truth.min(), means.min()), max(truth.max(), means.max())]
    ax.plot(ends, ends, "--", color="grey")
    for label, which in (("predicted", ~is_observed), ("observed", is_observed)):
        if which.any():
            ax.errorbar(truth[which], means[which], stds[which], fmt="o", alpha=0.6, label=label)
    ax.legend()
    return _figure(ax)


def uncertainty_waterfall(
    pop: Population, observations: Mapping[Any, float], ax: Axes | None = None
) -> Figure:
    """The mean std before any observation, and after each."""
    profile = pop.profile()
    stds = [profile.std().mean()]
    stds += [profile.observe(*observation).std().mean() for observation in observations.items()]
    ax = _axes(ax, (max(6, 0.6 * len(stds)), 4.5), ylabel="mean posterior std")
    ax.bar(range(len(stds)), stds)
    ax.set_xticks(range(len(stds)), _plain(["prior", *observations]), rotation=45, ha="right")
    return _figure(ax)


def compare_profiles(
    profiles: Mapping[Any, Profile],
    features: Iterable[Any] | None = None,
    top_k: int = 10,
    ax: Axes | None = None,
) -> Figure:
    """The profiles' means, ± 1 std, on `features` or on those where they differ most."""
    if not profiles:
        raise ValueError("there are no profiles to compare")
    first = next(iter(profiles.values()))
    if features is None:
        spread = np.var([each.mean() for each in profiles.values()], axis=0)
        top = np.argsort(-spread, kind="stable")[:top_k].tolist()
    else:
        top = [features_of(first).position(feature) for feature in features]
    names = [first.feature_names[j] for j in top]
    keys = [name if isinstance(name, str) else j for j, name in zip(top, names, strict=True)]
    ax = _axes(ax, (10, max(4, 0.5 * len(top))), xlabel="predicted value ± 1 std")
    height, bars = 0.8 / len(profiles), []
    for i, each in enumerate(profiles.values()):
        places = np.arange(len(top)) - 0.4 + (i + 0.5) * height
        means, stds = [each.mean(key) for key in keys], [each.std(key) for key in keys]
        bars.append(ax.barh(places, means, height, xerr=stds))
    full_legend(ax, bars, _plain(profiles))
    _name_rows(ax, names)
    return _figure(ax)


def _axes(ax: Axes | None, size: tuple[float, float], **labels: str) -> Axes:
    if ax is None:
        ax = require("matplotlib.pyplot", "plot").subplots(figsize=size, layout="constrained")[1]
    ax.set(**labels)
    return ax


def _figure(ax: Axes) -> Figure:
    return cast("Figure", ax.figure)


def _plain(labels: Iterable[Any]) -> list[str]:
    return [plain(label) for label in labels]


def _name_rows(ax: Axes, names: Iterable[Any]) -> None:
    labels = _plain(names)
    ax.set_yticks(range(len(labels)), labels)
    ax.invert_yaxis()


def _is_observed(profile: Profile) -> NDArray[np.bool_]:
    return np.asarray(profile.to_dataframe(detail=True)["source"] == "observed")
