"""Held-out evaluation, with that release's draws, metrics and columns."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from skillinfer.compat._model import Floats, context_of, cosine, gaussian, variance_left
from skillinfer.compat._split import Split
from skillinfer.compat.population import Population
from skillinfer.compat.state import Profile
from skillinfer.methods import Knn

__all__ = [
    "condition",
    "held_out_evaluation",
    "posterior_covariance",
    "transfer_delta",
    "uncertainty_shrinkage",
]

_METHODS = ["kalman", "knn", "prior"]
_TEST_SHARE, _Z_90, _TINY = 0.2, 1.6448536269514722, 1e-15


def held_out_evaluation(
    pop: Population,
    frac_observed: Any = 0.3,
    n_splits: int = 10,
    obs_noise: float = 0.02,
    seed: int = 42,
) -> pd.DataFrame:
    """Score kalman, knn and prior on the hidden features of a fifth of the entities.

    Args:
        pop: The population. Each split refits on its other four fifths.
        frac_observed: The share of its features that a held-out entity reveals, or several shares.
        n_splits: How many random splits to make.
        obs_noise: The standard deviation of the noise that is added to revealed values.
        seed: Fixes the splits, the revealed features and the noise.

    Returns:
        A frame with a row for each `split`, `entity`, `frac_observed` and `method`, and the scores
        `cosine_similarity`, `rmse`, `mae`, `mse` and `r_squared`. Only kalman has
        `calibration_coverage` (at 90%) and `mean_log_likelihood`.
    """
    fractions = list(frac_observed) if isinstance(frac_observed, Iterable) else [frac_observed]
    (n, size), rng, parts = pop.matrix.shape, np.random.default_rng(seed), []
    if not 0 <= obs_noise < math.inf:
        raise ValueError(f"obs_noise must be finite and not negative, not {obs_noise!r}")
    n_test, noise = max(1, int(n * _TEST_SHARE)), np.full(size, float(obs_noise))
    for number in range(n_splits):
        order = rng.permutation(n)
        split, entities = Split(pop, order, n_test), [pop.entity_names[i] for i in order[:n_test]]
        knn = Knn().fit(split.train, context=context_of(split.train))
        for fraction in fractions:
            if (count := max(1, int(fraction * size))) > size:
                raise ValueError(f"frac_observed must be at most 1, not {fraction!r}")
            observed = np.full((n_test, size), np.nan)
            for row, truth in zip(observed, split.test, strict=True):
                shown = rng.choice(size, count, replace=False)
                row[shown] = truth[shown] + rng.normal(0, obs_noise, count)
            if count < size:
                labels = {
                    "split": number,
                    "entity": [entity for entity in entities for _ in _METHODS],
                    "frac_observed": fraction,
                    "method": _METHODS * n_test,
                }
                parts.append(pd.DataFrame(labels | _scores(split, knn, observed, noise)))
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def _scores(split: Split, knn: Any, observed: Floats, noise: Floats) -> dict[str, Any]:
    def hidden(values: Floats) -> Floats:
        return np.broadcast_to(values, observed.shape)[is_hidden].reshape(len(observed), -1)

    is_hidden, kalman = np.isnan(observed), split.kalman.predict(observed, noise)
    means = kalman.mean, knn.predict(observed, noise).mean, split.mean
    # Entities × methods × hidden features.
    guesses = np.stack([hidden(split.unscaled(mean)) for mean in means], axis=1)
    truth = hidden(split.truth)[:, None]
    errors, spread = guesses - truth, truth.var(axis=2)
    mse = np.mean(errors**2, axis=2)
    variance = np.maximum(hidden(kalman.std * split.span) ** 2, _TINY)
    z_squared = errors[:, 0] ** 2 / variance
    coverage, likelihood = np.full((2, *mse.shape), np.nan)
    coverage[:, 0] = np.mean(z_squared <= _Z_90**2, axis=1)
    likelihood[:, 0] = -0.5 * np.mean(z_squared + np.log(2 * np.pi * variance), axis=1)
    scores = {
        "cosine_similarity": cosine(guesses, truth),
        "rmse": np.sqrt(mse),
        "mae": np.abs(errors).mean(axis=2),
        "mse": mse,
        "r_squared": np.where(spread > _TINY, 1 - mse / np.maximum(spread, _TINY), 0.0),
        "calibration_coverage": coverage,
        "mean_log_likelihood": likelihood,
    }
    return {name: values.ravel() for name, values in scores.items()}


def transfer_delta(results: pd.DataFrame, metric: str = "cosine_similarity") -> pd.DataFrame:
    """Give the means `kalman` and `baseline` (knn) at each `frac_observed`, and their `delta`."""
    means = results.groupby(["frac_observed", "method"])[metric].mean().unstack("method")
    table = pd.DataFrame({"kalman": means["kalman"], "baseline": means["knn"]})
    return table.assign(delta=table["kalman"] - table["baseline"]).reset_index()


def uncertainty_shrinkage(state_or_Sigma: Profile | ArrayLike, Sigma_0: ArrayLike) -> float:
    """Give the share of the variance of `Sigma_0` that is left in a profile or a covariance."""
    if isinstance(state_or_Sigma, Profile):
        return state_or_Sigma.uncertainty_ratio(Sigma_0)
    return variance_left(np.trace(state_or_Sigma), Sigma_0)


def condition(
    prior_mean: ArrayLike,
    pop_cov: ArrayLike,
    obs_indices: ArrayLike,
    obs_values: ArrayLike,
    obs_noise: float,
) -> Floats:
    """Give a Gaussian's posterior mean, after noisy values at the positions `obs_indices`."""
    return np.array(_given(prior_mean, pop_cov, obs_indices, obs_values, obs_noise).mean[0])


def posterior_covariance(pop_cov: ArrayLike, obs_indices: ArrayLike, obs_noise: float) -> Floats:
    """Give a Gaussian's posterior covariance, after noisy values at the positions `obs_indices`."""
    mean, values = np.zeros(np.shape(pop_cov)[0]), np.zeros(np.shape(obs_indices))
    return np.array(_given(mean, pop_cov, obs_indices, values, obs_noise).covariance(0))


def _given(mean: Any, covariance: Any, positions: Any, values: Any, noise: float) -> Any:
    """Values at one position are averaged, and their mean has less noise."""
    mean, covariance = (np.ascontiguousarray(a, dtype=np.float64) for a in (mean, covariance))
    given = np.asarray(positions)
    positions = np.arange(len(mean))[given if given.dtype == bool else given.astype(np.intp)]
    counts = np.bincount(positions, minlength=len(mean))
    row = np.bincount(positions, values, len(mean)) / np.where(counts, counts, np.nan)
    noises = abs(noise) / np.sqrt(np.maximum(counts, 1))
    return gaussian(mean, covariance).predict(row[None], noises)
