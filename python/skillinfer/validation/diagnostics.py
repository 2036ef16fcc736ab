"""Small diagnostics: what transfer gains, how far uncertainty has fallen, which rows are twins."""

from __future__ import annotations

import pandas as pd
from numpy.typing import ArrayLike

from skillinfer._fits import fits_of
from skillinfer._present.words import listed
from skillinfer._support.arrays import as_floats
from skillinfer._support.checks import check_number
from skillinfer._table.twins import TOLERANCE, find_twins
from skillinfer.metrics import MAPE, METRICS
from skillinfer.population import Population
from skillinfer.profile import Profile
from skillinfer.validation.verdicts import check_metric

__all__ = ["transfer_delta", "twins", "uncertainty_shrinkage"]


def transfer_delta(results: pd.DataFrame, metric: str = "cosine_similarity") -> pd.DataFrame:
    """Give the plain difference between `kalman` and `knn` in a frame from `held_out_evaluation`.

    There is a row for each `frac_observed`, with the metric's means `kalman` and `baseline` (which
    is knn's), and `delta`, the first minus the second. `compare` says whether it is noise.
    """
    metric = check_metric(metric, [*METRICS, *{MAPE}.intersection(results.columns)])
    if not {"frac_observed", "method", metric} <= set(results.columns):
        raise ValueError("results must come from held_out_evaluation")
    means = results.groupby(["frac_observed", "method"])[metric].mean().unstack("method")
    if missing := [name for name in ("kalman", "knn") if name not in means]:
        raise ValueError(f"results has no rows for the method {listed(missing)}")
    table = pd.DataFrame({"kalman": means["kalman"], "baseline": means["knn"]})
    return table.assign(delta=table["kalman"] - table["baseline"]).reset_index()


def uncertainty_shrinkage(
    state_or_Sigma: Profile | ArrayLike, Sigma_0: Profile | ArrayLike
) -> float:
    """Give the share of the total variance that is left after some observations: tr Σ / tr Σ₀.

    Each argument is a `Profile` or a covariance matrix: first the present one, and then the one at
    the start. Between two profiles no matrix is built, so that works for any number of features.
    """
    if isinstance(state_or_Sigma, Profile) and isinstance(Sigma_0, Profile):
        left, first = state_or_Sigma.std() ** 2, Sigma_0.std() ** 2
        if not left.index.equals(first.index) or not first.sum() > 0:
            raise ValueError("Sigma_0 must have the same features, and a positive trace")
        return float(left.sum() / first.sum())
    Sigma_0 = Sigma_0.Sigma if isinstance(Sigma_0, Profile) else Sigma_0
    given = state_or_Sigma.Sigma if isinstance(state_or_Sigma, Profile) else state_or_Sigma
    now, before = as_floats(given, "Sigma"), as_floats(Sigma_0, "Sigma_0")
    if now.shape != before.shape or now.ndim != 2 or len(now) != now.shape[1]:
        raise ValueError(f"both must be square and alike, not {now.shape} and {before.shape}")
    if not before.trace() > 0:
        raise ValueError("Sigma_0 must have a positive trace")
    return float(now.trace() / before.trace())


def twins(pop: Population, *, tolerance: float = TOLERANCE) -> pd.DataFrame:
    """Find entities that are copies or near copies of one another.

    Near twins have the same holes, and lie within `tolerance` times the usual distance between two
    entities, with every feature scaled to 0–1. The search is quadratic in the rows.

    Returns:
        A frame with a row for each entity. `nearest` is the closest other entity, and `distance` is
        how far that is, as a share of the usual distance. `exact` and `near` say whether the entity
        has such a twin. `group` is a number that a chain of twins shares: pass that column as
        `groups=` to keep twins on one side of every split.
    """
    data = fits_of(pop).data
    data.require_rows("twins")
    return find_twins(data, check_number(tolerance, "tolerance", least=0))
