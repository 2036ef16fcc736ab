"""How well entities match a weighted requirement, and which one matches best."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._present.words import listed
from skillinfer._support.arrays import Floats
from skillinfer._table.labels import PerFeature
from skillinfer.profile import MatchScore, Profile

__all__ = ["MatchScore", "rank_agents"]

_GRID_POINTS = 8192


def rank_agents(
    weights: PerFeature,
    profiles: Mapping[Any, Profile] | Iterable[Profile],
    threshold: float | None = None,
    *,
    level: float = 0.95,
) -> pd.DataFrame:
    """Rank several entities for one task, by a weighted mean of their features.

    To compare tasks for one entity, use `Profile.nearest` instead.

    Args:
        weights: The task, as in `Profile.match_score`.
        profiles: A mapping from names to profiles, or a list, whose positions are the names.
        threshold: A value that the weighted mean should be above.
        level: The chance that an interval is meant to hold the true value.

    Returns:
        A frame with the best entity first. `agent` is its name, and `score`, `std`, `ci_lower`,
        `ci_upper` and `p_above_threshold` are its `MatchScore`. `p_best` is the chance that its
        true score is the highest, if the profiles' errors are independent.

    Examples:
        >>> from skillinfer import datasets
        >>> pop = datasets.onet()
        >>> people = {"ada": pop.profile().observe("Skill:Writing", 0.7), "bo": pop.profile()}
        >>> rank_agents({"Skill:Speaking": 1}, people)[["agent", "score", "p_best"]].round(2)
          agent  score  p_best
        0   ada   0.68     0.8
        1    bo   0.51     0.2
    """
    several = profiles if isinstance(profiles, Iterable) else []
    named = dict(several) if isinstance(several, Mapping) else dict(enumerate(several))
    if not named or not all(hasattr(profile, "match_score") for profile in named.values()):
        raise ValueError("profiles must be a list of Profiles, or a mapping from names to Profiles")
    matches = [asdict(p.match_score(weights, threshold, level)) for p in named.values()]
    table = pd.DataFrame(matches, dtype=np.float64)
    table.insert(0, "agent", pd.Index(list(named), tupleize_cols=False))
    if len(unknown := table["agent"][table["std"].isna() | table["score"].isna()]):
        raise ValueError(
            f"the weights rest on features too empty to predict, for {listed(unknown)}"
        )
    table["p_best"] = _chance_of_best(table["score"].to_numpy(), table["std"].to_numpy())
    return table.sort_values("score", ascending=False, kind="stable", ignore_index=True)


def _chance_of_best(means: Floats, stds: Floats) -> Floats:
    """P(i is best) = ∫ H d(log Fᵢ), where H = Π Fⱼ is the distribution of the maximum."""
    from scipy.special import log_ndtr

    means = means - means.max()
    # A trace of spread lets exactly known, equal scores share their chance.
    stds = np.maximum(stds, 1e-9 * (max(stds.max(), -means.min()) or 1.0))
    steps = np.linspace(-8, 8, max(33, _GRID_POINTS // len(means)))
    grid = np.unique(means[:, None] + stds[:, None] * steps)
    grid = grid[grid >= (means - 8 * stds).max()]
    grid = grid[:: 1 + len(grid) // _GRID_POINTS]
    log_cdf = log_ndtr((grid - means[:, None]) / stds[:, None])
    rises = np.diff(log_cdf)
    mass = np.diff(np.exp(log_cdf.sum(axis=0)))
    chances = (rises / np.maximum(rises.sum(axis=0), 1e-300)) @ mass
    return np.asarray(chances / chances.sum())
