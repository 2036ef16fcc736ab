"""The default evaluation in vectorised NumPy and SciPy, with no loop over entities."""

import numpy as np
import pandas as pd
from scipy.special import ndtr
from scipy.stats import rankdata

# Entities are conditioned in batches of about this many matrix entries, to stay near the cache.
BATCH_ENTRIES = 1_000_000


def ledoit_wolf(rows):
    n, k = rows.shape
    mean, std = rows.mean(axis=0), rows.std(axis=0)
    z = (rows - mean) / np.where(std > 0, std, 1)
    sample = z.T @ z / n
    squares = (sample**2).sum()
    shrinkage = min(1, (((z**2).sum(axis=1) ** 2).mean() - squares) / n / (squares - k))
    return mean, ((1 - shrinkage) * sample + shrinkage * np.eye(k)) * np.outer(std, std)


def kalman(mean, covariance, seen, hidden, values, noise):
    means, variances = [], []
    step = max(1, BATCH_ENTRIES // (seen.shape[1] * len(mean)))
    for start in range(0, len(seen), step):
        o, h, y = (array[start : start + step] for array in (seen, hidden, values))
        system = covariance[o[:, :, None], o[:, None, :]] + noise**2 * np.eye(o.shape[1])
        cross = covariance[o[:, :, None], h[:, None, :]]
        gain = np.linalg.inv(system) @ cross
        means.append(mean[h] + ((y - mean[o])[:, None] @ gain)[:, 0])
        variances.append(covariance.diagonal()[h] - np.einsum("nij,nij->nj", gain, cross))
    return np.concatenate(means), np.sqrt(np.maximum(np.concatenate(variances), 1e-300))


def knn(rows, seen, hidden, values):
    mask, query = np.zeros((2, len(seen), rows.shape[1]))
    np.put_along_axis(mask, seen, 1.0, axis=1)
    np.put_along_axis(query, seen, values, axis=1)
    squares = mask @ (rows**2).T - 2 * query @ rows.T + (values**2).sum(axis=1, keepdims=True)
    nearest = np.argpartition(squares, 10, axis=1)[:, :10]
    weights = 1 / np.sqrt(np.maximum(np.take_along_axis(squares, nearest, axis=1), 1e-20))
    average = (weights[:, None] @ rows[nearest])[:, 0] / weights.sum(axis=1, keepdims=True)
    return np.take_along_axis(average, hidden, axis=1)


def cosine(a, b):
    return (a * b).sum(axis=1) / np.sqrt((a * a).sum(axis=1) * (b * b).sum(axis=1))


def centred(values):
    return values - values.mean(axis=1, keepdims=True)


def ranked(values):
    """Centred ranks, and each cell's share of the top five places and of their discounts."""
    low, high = rankdata(-values, "min", axis=1) - 1, rankdata(-values, "max", axis=1)
    discounts = np.r_[0, np.cumsum(1 / np.log2(np.arange(2, 7)))]
    first, last = np.minimum(low, 5).astype(int), np.minimum(high, 5).astype(int)
    tied = high - low
    return centred(low + high), (last - first) / tied, (discounts[last] - discounts[first]) / tied


def scores(truth, true_ranks, prediction, std):
    error = prediction - truth
    mse = (error**2).mean(axis=1)
    (ranks, slots, discounts), (t_ranks, t_slots, t_discounts) = ranked(prediction), true_ranks
    sure, at_cut = t_slots == 1, (t_slots > 0) & (t_slots < 1)
    filled = np.minimum((slots * at_cut).sum(axis=1), 5 - sure.sum(axis=1))
    result = {
        "cosine_similarity": cosine(truth, prediction),
        "rmse": np.sqrt(mse),
        "mae": np.abs(error).mean(axis=1),
        "mse": mse,
        "pearson_r": cosine(centred(truth), centred(prediction)),
        "r_squared": 1 - mse / truth.var(axis=1),
        "spearman_rho": cosine(t_ranks, ranks),
        "precision_at_5": ((slots * sure).sum(axis=1) + filled) / 5,
        "ndcg_at_5": (truth * discounts).sum(axis=1) / (truth * t_discounts).sum(axis=1),
    }
    if std is not None:
        z = error / std
        log_bell = -0.5 * z**2 - 0.5 * np.log(2 * np.pi)
        crps = std * (z * (2 * ndtr(z) - 1) + 2 * np.exp(log_bell) - 1 / np.sqrt(np.pi))
        result["calibration_coverage"] = (np.abs(z) <= 1.6448536269514722).mean(axis=1)
        result["mean_log_likelihood"] = (log_bell - np.log(std)).mean(axis=1)
        result["crps"] = crps.mean(axis=1)
    return result


@np.errstate(all="ignore")
def held_out_evaluation(table, n_splits=10, fraction=0.3, noise=0.02):
    rng, cells, frames = np.random.default_rng(0), np.ascontiguousarray(table), []
    n, k = cells.shape
    for split in range(n_splits):
        test, train = np.split(rng.permutation(n), [n // 5])
        rows, held = cells[train], cells[test]
        seen, hidden = np.split(rng.random(held.shape).argsort(axis=1), [int(k * fraction)], axis=1)
        values = np.take_along_axis(held, seen, axis=1) + rng.normal(0, noise, seen.shape)
        truth = np.take_along_axis(held, hidden, axis=1)
        mean, covariance = ledoit_wolf(rows)
        predictions = {
            "kalman": kalman(mean, covariance, seen, hidden, values, noise),
            "knn": (knn(rows, seen, hidden, values), None),
            "prior": (mean[hidden], None),
        }
        true_ranks = ranked(truth)
        for method, predicted in predictions.items():
            keys = {"split": split, "entity": table.index[test], "frac_observed": fraction}
            frames.append(
                pd.DataFrame(keys | {"method": method} | scores(truth, true_ranks, *predicted))
            )
    return pd.concat(frames, ignore_index=True)
