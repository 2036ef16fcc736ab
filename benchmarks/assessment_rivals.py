"""Other ways to spend a budget on right-or-wrong items, in NumPy and SciPy.

An estimator takes the training rows, the tested rows, how many items it may see of each, and a
generator. It returns each tested row's estimate, and the half-width of its 90% interval.
"""

from __future__ import annotations

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special, stats

Floats = NDArray[np.float64]
Estimates = tuple[Floats, Floats]

Z = stats.norm.ppf(0.95)
PENALTIES = np.logspace(0, 3, 7)
ABILITIES = np.linspace(-6, 8, 281)


def sample_half_width(values: Floats, total: int) -> Floats:
    size = values.shape[-1]
    return Z * values.std(axis=-1, ddof=1) * np.sqrt((1 - size / total) / size)


def plain_mean(train: Floats, test: Floats, size: int, rng: np.random.Generator) -> Estimates:
    seen = rng.permuted(test, axis=1)[:, :size]
    return seen.mean(axis=1), sample_half_width(seen, train.shape[1])


def aipw(train: Floats, test: Floats, size: int, rng: np.random.Generator) -> Estimates:
    """A ridge regression on the training rows' answers, corrected by its left-out residuals.

    Its penalty is chosen for each tested row by those residuals.
    """
    items, found = train.T - train.mean(axis=1), []
    for row in test:
        seen = rng.permutation(len(row))[:size]
        x, y = items[seen] - items[seen].mean(axis=0), row[seen] - row[seen].mean()
        squares, axes = np.linalg.eigh(x @ x.T)
        kept = squares / (squares + PENALTIES[:, None])
        left_out = (y - (kept * (y @ axes)) @ axes.T) / (1 - 1 / size - kept @ axes.T**2)
        best = (left_out**2).sum(axis=1).argmin()
        slopes = x.T @ axes @ (y @ axes / (squares + PENALTIES[best]))
        mean = row[seen].mean() - items[seen].mean(axis=0) @ slopes
        correction = (1 - size / len(row)) * left_out[best].mean()
        found.append((mean + correction, sample_half_width(left_out[best], len(row))))
    estimates, halves = np.transpose(found)
    return estimates, halves


def fit_irt(train: Floats) -> Floats:
    """Abilities × items: the chance σ(a θ + b), from the joint posterior mode."""
    n, k = train.shape

    def loss(flat: Floats) -> tuple[float, Floats]:
        theta, a, b = np.split(flat, [n, n + k])
        logits = np.outer(theta, a) + b
        misses = special.expit(logits) - train
        prior = np.concatenate([theta * k / n, a - 1, b / 9])
        value = (np.logaddexp(0, logits) - train * logits).sum() + prior @ (flat - mode) / 2
        return value, prior + np.concatenate([misses @ a, theta @ misses, misses.sum(axis=0)])

    mode = np.concatenate([np.zeros(n), np.ones(k), np.zeros(k)])
    start = np.concatenate([stats.zscore(train.mean(axis=1)), mode[n:]])
    found = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 60})
    theta, a, b = np.split(found.x, [n, n + k])
    return special.expit(np.outer(theta.mean() + theta.std() * ABILITIES, a) + b).clip(
        1e-9, 1 - 1e-9
    )


def irt(
    chances: Floats, test: Floats, size: int, rng: np.random.Generator, *, adapts: bool
) -> Estimates:
    """Random items; or four rounds, the later three of the most informative at the ability."""
    information = np.gradient(chances, axis=0) ** 2 / (chances * (1 - chances))
    found = []
    for row in test:
        seen = rng.permutation(len(row))[: size // 4 if adapts else size]
        while True:
            likelihood = np.where(row[seen] == 1, chances[:, seen], 1 - chances[:, seen])
            posterior = special.softmax(np.log(likelihood).sum(axis=1) - ABILITIES**2 / 8)
            if len(seen) >= size:
                break
            merit = posterior @ information
            merit[seen] = -1
            seen = np.append(seen, np.argsort(-merit)[: size // 4])
        rest = np.delete(chances, seen, axis=1)
        totals = row[seen].sum() + rest.sum(axis=1)
        mean = posterior @ totals
        variance = posterior @ ((totals - mean) ** 2 + (rest * (1 - rest)).sum(axis=1))
        found.append((mean / len(row), Z * np.sqrt(variance) / len(row)))
    estimates, halves = np.transpose(found)
    return estimates, halves


def successive_halving(rows: Floats, budget: int, rng: np.random.Generator) -> int:
    """Equal rounds on common items; after each, the better half by plain means goes on."""
    items, alive, seen = rng.permutation(rows.shape[1]), rng.permutation(len(rows)), 0
    rounds = int(np.ceil(np.log2(len(rows))))
    for done in range(rounds):
        more = budget // (rounds - done) // len(alive)
        budget, seen = budget - more * len(alive), seen + more
        means = rows[alive][:, items[:seen]].mean(axis=1)
        alive = alive[np.argsort(-means, kind="stable")[: -(-len(alive) // 2)]]
    return int(alive[0])


@cache
def pocock_bound(looks: tuple[int, ...], total: int, level: float) -> float:
    """The one z that all looks together exceed with the chance 1 − level, by simulation."""
    information = np.array(looks) / (1 - np.minimum(np.array(looks) / total, 0.9999))
    steps = np.random.default_rng(0).normal(size=(200_000, len(looks)))
    paths = np.cumsum(steps * np.sqrt(np.diff(information, prepend=0)), axis=1)
    return float(np.quantile(np.abs(paths / np.sqrt(information)).max(axis=1), level))


def paired_test(
    differences: Floats,
    looks: tuple[int, ...],
    margin: float,
    level: float,
    rng: np.random.Generator,
) -> tuple[str, int]:
    """A group sequential test on random items, by the assessment's rule; and the items it saw.

    The variance has half an item added to each cell of the two-by-two table (Agresti and Min).
    """
    shuffled, total = rng.permutation(differences), len(differences)
    for size in looks:
        gap = shuffled[:size].mean()
        variance = ((shuffled[:size] ** 2).sum() + 1) / (size + 2) - (gap * size / (size + 2)) ** 2
        half = pocock_bound(looks, total, level) * np.sqrt(variance * (1 - size / total) / size)
        if abs(gap) + half <= margin:
            return "within margin", size
        if abs(gap) > max(half, margin):
            return ("better" if gap > 0 else "worse"), size
    return "no result", looks[-1]
