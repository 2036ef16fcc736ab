"""How fast one known profile is recovered, an observation at a time."""

from __future__ import annotations

import numpy as np
import pandas as pd

from skillinfer._fits import fits_of
from skillinfer._native import core
from skillinfer._support.arrays import Floats
from skillinfer._support.checks import check_count, check_seed
from skillinfer._table.dataset import Dataset
from skillinfer._table.labels import PerFeature
from skillinfer._table.suspicions import warn_if_noise_drowns
from skillinfer.methods.registry import MethodLike
from skillinfer.population import Population
from skillinfer.selection import SelectionProblem
from skillinfer.validation.splits import Purpose
from skillinfer.validation.strategies import Simulation, Strategies, check_strategies, start

__all__ = ["active_learning_curve"]


def active_learning_curve(
    pop: Population,
    true_vector: PerFeature,
    n_steps: int = 20,
    strategies: Strategies = ("uncertainty", "random"),
    obs_noise: PerFeature = 0.05,
    n_trials: int = 10,
    seed: int = 42,
    *,
    method: MethodLike = "kalman",
) -> pd.DataFrame:
    """Follow how fast one known profile is recovered, as its features are observed one by one.

    The population is not refitted, so one of its own rows is recovered too well. To judge
    strategies on unseen entities, use `selection_curve`.

    Args:
        pop: The population that the predictions come from.
        true_vector: The profile to recover: a value for each feature, or NaN where it is unknown.
        n_steps: How many features to observe, at most.
        strategies: The ways to choose the next feature: "uncertainty" (the least certain one),
            "variance_reduction" (what `Profile.suggest` gives), "random", or a function
            `(profile, candidates)` that returns a feature.
        obs_noise: The standard deviation of the noise that is added to each observed value, as in
            `held_out_evaluation`.
        n_trials: How often to start again from nothing, with fresh noise.
        seed: Fixes the noise and the random choices.
        method: The method that predicts.

    Returns:
        A frame with a row for each `trial`, `strategy` and `step`. `mae` and `rmse` are the errors
        over all known features, the observed ones too. `recovery` is the share of the squared error
        of the population's mean that is gone: 1 − ‖μ − true‖² / ‖prior − true‖².

    Examples:
        >>> from skillinfer import datasets
        >>> pop = datasets.onet()
        >>> curve = active_learning_curve(pop, pop.matrix.iloc[0], n_steps=10)
        >>> curve.query("step == 10").groupby("strategy")["recovery"].mean().round(2).to_dict()
        {'random': 0.71, 'uncertainty': 0.59}
    """
    fits, named = fits_of(pop), check_strategies(strategies)
    data = fits.data
    truth = _checked_truth(data, true_vector)
    n_trials, seed = check_count(n_trials, "n_trials"), check_seed(seed)
    steps = min(check_count(n_steps, "n_steps"), int(np.count_nonzero(~np.isnan(truth))))
    scale = data.scale
    noise = data.features.align_noise(obs_noise, "obs_noise")
    warn_if_noise_drowns(data, noise)
    noise = noise * scale
    data.warn_if_scales_differ()
    answers, priorities = draw_answers(data, np.tile(truth, (n_trials, 1)), noise, seed, 0)
    simulation = Simulation(
        fits, fits.resolve(method), SelectionProblem.of(data.features), noise, answers, priorities
    )

    scored = np.where(data.columns.varies, truth, np.nan)
    if np.isnan(scored).all():
        raise ValueError("true_vector has no value in a feature that varies")
    errors = np.empty((n_trials, len(named), steps, 2))
    for index, strategy in enumerate(named.values()):
        policy = start(strategy, simulation, may_plan=False)
        for step in range(steps):
            errors[:, index, step] = core.mean_errors(
                scored[None], policy.ask(step + 1)[1].mean, scale
            )
    prior_error = core.mean_errors(scored[None], pop.population_mean[None], scale)[0, 0]
    rmse, mae = errors.reshape(-1, 2).T
    trial, strategy_index, step_index = np.indices(errors.shape[:3]).reshape(3, -1)
    frame = pd.DataFrame(
        {
            "trial": trial,
            "strategy": pd.Index(list(named)).take(strategy_index),
            "step": step_index + 1,
            "mae": mae,
            "rmse": rmse,
            "recovery": 1 - (rmse / prior_error) ** 2 if prior_error > 0 else np.nan,
        },
        copy=False,
    )
    frame.attrs = {"n_trials": n_trials, "seed": seed, "normalize": data.normalize}
    return frame


def draw_answers(
    data: Dataset, truth: Floats, noise: Floats, seed: int, split: int
) -> tuple[Floats, Floats]:
    """Every cell's noisy answer and a lot for random asking, shared by all strategies."""
    rows, order = np.arange(len(truth)), data.features.sorted_positions
    every = np.full(len(truth), len(order))
    answers, _ = core.reveal(truth, seed, Purpose.NOISE, split, rows, order, every, noise, 1)
    zeros, ones = np.zeros_like(truth), np.ones_like(noise)
    normal, _ = core.reveal(zeros, seed, Purpose.ORDER, split, rows, order, every, ones, 1)
    return answers, np.abs(normal)


def _checked_truth(data: Dataset, true_vector: PerFeature) -> Floats:
    if isinstance(true_vector, int | float):
        raise ValueError("true_vector needs a value for each feature")
    truth = data.features.align(true_vector, "true_vector")
    outside = np.isinf(truth) | (truth < data.bounds.lower) | (truth > data.bounds.upper)
    for position in np.flatnonzero(outside)[:1].tolist():
        data.bounds.check(
            truth[position], position, data.features.names[position], " in true_vector"
        )
    return truth
