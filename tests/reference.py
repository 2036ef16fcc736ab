"""Plain NumPy versions of what the core computes, written from the definitions."""

import numpy as np
import pandas as pd


def table(n=80, k=12, seed=0, holes=0.0):
    """Correlated, positive features on different scales."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(n, 3)) @ rng.normal(0.5, 0.6, size=(3, k))
    values = (20 + values + 0.5 * rng.normal(size=(n, k))) * rng.uniform(0.7, 1.5, size=k)
    values[rng.random((n, k)) < holes] = np.nan
    return pd.DataFrame(values, [f"e{i}" for i in range(n)], [f"f{j}" for j in range(k)])


def hide(frame, share, seed=0):
    return frame.mask(np.random.default_rng(seed).random(frame.shape) < share)


def condition(mean, covariance, row, noise):
    seen = ~np.isnan(row)
    system = covariance[np.ix_(seen, seen)] + np.diag(np.broadcast_to(noise, row.shape)[seen] ** 2)
    gain = np.linalg.solve(system, covariance[seen]).T
    return mean + gain @ (row - mean)[seen], covariance - gain @ covariance[seen]


def knn(rows, query, k=10):
    seen = ~np.isnan(query)
    distances = np.linalg.norm(rows[:, seen] - query[seen], axis=1)
    nearest = np.argsort(distances, kind="stable")[:k]
    exact = distances[nearest] == 0
    weights = exact * 1.0 if exact.any() else 1 / distances[nearest]
    return np.where(seen, query, weights @ rows[nearest] / weights.sum())


def em(values, prior_rows, tolerance=1e-9):
    """Textbook EM, with a prior worth `prior_rows` rows on the pooled correlation."""
    centre, scale = np.nanmean(values, axis=0), np.nanstd(values, axis=0)
    z = (values - centre) / scale
    n, k = z.shape
    pairs = [
        (a, b) for row in z for r in [row[~np.isnan(row)]] for i, a in enumerate(r) for b in r[:i]
    ]
    first, second = np.transpose(pairs)
    rho = np.clip(2 * (first * second).sum() / (first**2 + second**2).sum(), 0, 0.9)
    target = rho + (1 - rho) * np.eye(k)
    mean, covariance, change = np.zeros(k), target, np.inf
    while change > tolerance:
        filled, spreads = zip(*(condition(mean, covariance, row, 0.0) for row in z), strict=True)
        mean = np.mean(filled, axis=0)
        scatter = (filled - mean).T @ (filled - mean) + np.sum(spreads, axis=0)
        updated = (scatter + prior_rows * target) / (n + prior_rows)
        covariance, change = updated, np.abs(updated - covariance).max()
    return centre + scale * mean, covariance * np.outer(scale, scale)


def precision_at_5(truth, prediction):
    cut = np.sort(prediction)[-5]
    above, tied = prediction > cut, prediction == cut
    slots = above + tied * (5 - above.sum()) / tied.sum()
    true_cut = np.sort(truth)[-5]
    sure = truth > true_cut
    return (slots[sure].sum() + min(5 - sure.sum(), slots[truth == true_cut].sum())) / 5


def variance_left(covariance, chosen, noise, weights):
    """The summed variance of the rows of `weights`, as a share of its start."""
    row = np.full(len(covariance), np.nan)
    row[list(chosen)] = 0
    after = condition(np.zeros(len(row)), covariance, row, noise)[1]
    return np.trace(weights @ after @ weights.T) / np.trace(weights @ covariance @ weights.T)


def greedy(covariance, k, noise, weights):
    chosen = []
    for _ in range(k):
        rest = [j for j in range(len(covariance)) if j not in chosen]
        chosen.append(
            min(rest, key=lambda j: variance_left(covariance, [*chosen, j], noise, weights))
        )
    return chosen
