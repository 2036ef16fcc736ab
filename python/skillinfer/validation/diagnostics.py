"""Small diagnostics: what transfer gains, how far uncertainty has fallen, which rows are twins."""

from __future__ import annotations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from skillinfer._arrays import as_floats
from skillinfer._checks import check_number
from skillinfer._columns import Columns
from skillinfer._errors import listed
from skillinfer._native import core
from skillinfer._threads import count_threads
from skillinfer.metrics import METRICS
from skillinfer.population import Population
from skillinfer.profile import Profile
from skillinfer.validation.held_out import dataset_of

_TWINS_SOUGHT = 8


def transfer_delta(results: pd.DataFrame, metric: str = "cosine_similarity") -> pd.DataFrame:
    """The columns frac_observed, kalman, baseline (knn) and delta = kalman − baseline."""
    if metric in METRICS and not {"frac_observed", "method", metric} <= set(results.columns):
        raise ValueError("results must come from held_out_evaluation")
    if metric not in METRICS:
        raise ValueError(f"unknown metric {metric!r}; choose from {listed(METRICS, 20)}")
    means = results.groupby(["frac_observed", "method"])[metric].mean().unstack("method")
    if missing := [name for name in ("kalman", "knn") if name not in means]:
        raise ValueError(f"results has no rows for the method {listed(missing)}")
    table = pd.DataFrame({"kalman": means["kalman"], "baseline": means["knn"]})
    return table.assign(delta=table["kalman"] - table["baseline"]).reset_index()


def uncertainty_shrinkage(state_or_Sigma: Profile | ArrayLike, Sigma_0: ArrayLike) -> float:
    """The share of variance left, tr Σ / tr Σ₀, for a profile or a covariance matrix."""
    given = state_or_Sigma.Sigma if isinstance(state_or_Sigma, Profile) else state_or_Sigma
    now, before = as_floats(given, "Sigma"), as_floats(Sigma_0, "Sigma_0")
    if now.shape != before.shape or now.ndim != 2 or len(now) != now.shape[1]:
        raise ValueError(f"both must be square and alike, not {now.shape} and {before.shape}")
    if not before.trace() > 0:
        raise ValueError("Sigma_0 must have a positive trace")
    return float(now.trace() / before.trace())


def twins(pop: Population, *, tolerance: float = 0.1) -> pd.DataFrame:
    """Find entities that are copies or near copies of one another.

    Near twins have the same holes, and lie within `tolerance` times the usual distance between two
    entities, with every feature scaled to 0–1. The search is quadratic in the rows.

    Returns:
        For each entity: nearest (the closest other entity), distance (as a share of the usual one),
        exact and near (whether it has such a twin), and group, a number that chains of twins share.
        Pass that column as `groups=` to keep twins on one side of every split.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    data = dataset_of(pop)
    data.require_rows("twins")
    tolerance = check_number(tolerance, "tolerance", least=0)
    holes, threads, size = np.isnan(data.values), count_threads(), len(data.entities)
    filled = np.where(holes, np.nan_to_num(data.columns.mean), data.values)
    columns = Columns.of(filled, threads)
    others, squares = core.nearest(
        filled, columns.summary, 1 / columns.range, filled, min(size, _TWINS_SOUGHT + 1), threads
    )
    # Two random entities differ, in expectation, by twice each feature's variance.
    variance = np.nan_to_num(data.columns.std / columns.range) ** 2
    me = np.arange(size)[:, None]
    distance = np.sqrt(squares / np.maximum(2 * (~holes @ variance), 1e-300)[:, None])
    distance[others == me] = np.inf
    pattern = core.row_hashes(holes.astype(np.float64), threads)
    linked = (distance <= tolerance) & (pattern[others] == pattern[:, None])
    codes = data.twin_codes
    exact = np.bincount(codes)[codes] > 1
    first_copy = np.unique(codes, return_index=True)[1][codes]
    starts, ends = np.append(np.nonzero(linked)[0], me), np.append(others[linked], first_copy)
    # Older SciPy takes only 32-bit indices here.
    pairs = (starts.astype(np.int32), ends.astype(np.int32))
    links = coo_array((np.ones(len(starts)), pairs), (size, size))
    _, group = connected_components(links, directed=False)
    closest = (me[:, 0], distance.argmin(axis=1))
    return pd.DataFrame(
        {
            "nearest": data.entities.flat.take(others[closest]),
            "distance": distance[closest],
            "exact": exact,
            "near": exact | linked.any(axis=1),
            "group": group,
        },
        data.entities.index,
    )
