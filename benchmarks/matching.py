"""Does a held-out entity find itself from twelve noisy answers, and do the numbers shown hold?

    python benchmarks/matching.py DATA

A fifth of each table is held out, and nothing fitted or chosen sees it. To find itself, an entity
is matched against the whole table. For the rest it is a stranger, matched against the fitted rows.
"""

from __future__ import annotations

import time
import tracemalloc
import warnings

import numpy as np
import pandas as pd

import skillinfer
import tables

ANSWERS, TOP = 12, 10
METHODS = ("kalman", "adaptive")
NOISES = (0.02, 0.05, 0.1)
MOST_TESTED = 180
CHANCES = [0, 0.05, 0.2, 0.5, 0.8, 0.95, 1]


def answered(truth, features, noise, rng, count=ANSWERS):
    """The given `features`, or else each entity's own random ones."""
    if features is None:
        is_asked = rng.random(truth.shape).argsort(axis=1) < count
    else:
        is_asked = np.broadcast_to(truth.columns.isin(features), truth.shape)
    return (truth + noise * rng.standard_normal(truth.shape)).clip(0, 1).where(is_asked)


def rivals(pop, table, answers, told):
    """Entities × candidates for other rankings, by kalman; the least is the best."""
    rows, prior, scores = table.to_numpy(), pop.covariance, {}
    tolerance = 0.25 * prior.diagonal().mean() * np.eye(len(prior))

    def mahalanobis(gaps, covariance):
        return (gaps @ np.linalg.inv(covariance + tolerance) * gaps).sum(axis=1)

    oddness = mahalanobis(rows - pop.population_mean, prior)
    for _, given in answers.iterrows():
        profile = pop.profile(noise=told).observe_many(given.dropna())
        mean = profile.mean().to_numpy()
        posterior = mahalanobis(rows - mean, profile.Sigma)
        for name, score in {
            "weighted mean": -(rows @ mean) / np.maximum(rows.sum(axis=1), 1e-12),
            "answers alone": np.nansum((rows - given.to_numpy()) ** 2, axis=1),
            "posterior mean": ((rows - mean) ** 2).sum(axis=1),
            "Mahalanobis": posterior,
            "likelihood ratio": posterior - oddness,
        }.items():
            scores.setdefault(name, []).append(score)
    return {name: np.argsort(score, axis=1)[:, : TOP + 1] for name, score in scores.items()}


def true_distances(pop, truth, answers, told):
    """Entities × fitted rows, by the formula in docs/how-it-works/matching.md."""
    rows, variance = pop.matrix.to_numpy(), pop.matrix.var().to_numpy()
    noise = 0.05**2 * pop.covariance.diagonal() if told is None else told**2
    squares = []
    for x, y in zip(truth.to_numpy(), answers.to_numpy(), strict=True):
        shares = 3 * variance / (variance + noise) * ~np.isnan(y) / ANSWERS
        whole = ((rows - x) ** 2).mean(axis=1)
        squares.append((whole + np.nan_to_num(rows - y) ** 2 @ shares) / (1 + shares.sum()))
    return np.sqrt(squares)


def calibration(pop, predictions, truth, distances, among=None):
    """Each match's interval and chance, and each shortfall's chance, beside what is true."""
    found = predictions.nearest(TOP, among=among)
    places = truth.index.get_indexer(found["entity"]), pop.matrix.index.get_indexer(found["match"])
    true = distances[places]
    found["covered"] = (found["ci_lower"] <= true) & (true <= found["ci_upper"])
    whole = np.array([((pop.matrix.to_numpy() - x) ** 2).sum(axis=1) for x in truth.to_numpy()])
    found["happened"] = np.isclose(whole[places], whole.min(axis=1)[places[0]], rtol=1e-12)
    short = pd.concat(predictions.shortfalls(label) for label in pop.entity_names[:5])
    cells = truth.index.get_indexer(short["entity"]), truth.columns.get_indexer(short["feature"])
    short["happened"] = truth.to_numpy()[cells] >= short["required"]
    return found.rename(columns={"p_nearest": "said"}), short.rename(columns={"p_meets": "said"})


def reliability(cases, **labels):
    bins = cases.groupby(pd.cut(cases["said"], CHANCES, include_lowest=True), observed=True)
    return labels | {
        f"to {span.right:g}": f"{rows['said'].mean():.2f}/{rows['happened'].mean():.2f}"
        for span, rows in bins
    }


def measure(name, table, seed):
    rng = np.random.default_rng(seed)
    order, cut = rng.permutation(len(table)), len(table) // 5
    tested, fitted = order[:cut][:MOST_TESTED], table.iloc[order[cut:]]
    pop = skillinfer.Population.from_dataframe(fitted, bounds=(0, 1))
    truth, rows = table.iloc[tested], table.to_numpy()
    apart = np.array([np.sqrt(((rows - x) ** 2).mean(axis=1)) for x in truth.to_numpy()])
    holed = fitted.mask(rng.random(fitted.shape) < 0.3)
    finds, neighbours, checks = [], [], {}
    for how in ("random", "chosen"):
        for noise in NOISES:
            features = pop.select(ANSWERS, noise=noise).features if how == "chosen" else None
            answers = answered(truth, features, noise, rng)
            for told in (noise, None):
                tops, distances = {}, true_distances(pop, truth, answers, told)
                for method in METHODS:
                    predictions = pop.predict(answers, noise=told, method=method)
                    matches = predictions.nearest(TOP + 1, among=table)["match"]
                    tops[method] = table.index.get_indexer(matches).reshape(len(truth), -1)
                    kinds = {"told" if told else "not told": None}
                    if told == 0.05:
                        kinds["told, 30% holes"] = holed
                    for kind, among in kinds.items():
                        cases = calibration(pop, predictions, truth, distances, among)
                        checks.setdefault((method, kind), []).append(cases)
                tops |= rivals(pop, table, answers, told)
                case = {"answers": how, "noise": noise, "told": told is not None}
                finds.append(dict(case))
                neighbours.append(dict(case))
                for way, top in tops.items():
                    is_self = top == tested[:, None]
                    finds[-1][way] = is_self[:, :TOP].any(axis=1).mean()
                    others = np.take_along_axis(top, is_self.argsort(axis=1, kind="stable"), 1)
                    neighbours[-1][way] = np.take_along_axis(apart, others[:, :TOP], 1).mean()
    title = f"{name}, {len(truth)} held out of {len(table)}"
    tables.show(f"{title}: the share that find themselves in the top ten", finds)
    tables.show(f"{title}: the true RMS gap to the ten other matches", neighbours)
    nearest, meets = [], []
    for (method, kind), cases in checks.items():
        found, short = map(pd.concat, zip(*cases, strict=True))
        shares = {
            "covered": found["covered"].mean(),
            "far": found["far"][found["rank"] == 1].mean(),
        }
        nearest.append(reliability(found, method=method, noise=kind, **shares))
        if "holes" not in kind:
            meets.append(reliability(short, method=method, noise=kind))
    tables.show(f"{title}: 95% intervals of distances, and p_nearest, said/happened", nearest)
    tables.show(f"{title}: p_meets, said/happened", meets)
    doubts(title, pop, truth, rng)
    understated_noise(title, pop, truth, rng)


def understated_noise(name, pop, truth, rng):
    """Random answers with a noise of 0.1, of which the method is told all or a part."""
    batches, shown = [answered(truth, None, 0.1, rng) for _ in range(3)], []
    for method in METHODS:
        for told in (0.1, 0.05, 0.02):
            cases = []
            for answers in batches:
                predictions = pop.predict(answers, noise=told, method=method)
                distances = true_distances(pop, truth, answers, told)
                cases.append(calibration(pop, predictions, truth, distances)[0])
            found = pd.concat(cases)
            first = found.loc[found["rank"] == 1, ["said", "happened"]].mean()
            shown.append(
                {"method": method, "told": told, **first, "covered": found["covered"].mean()}
            )
    tables.show(f"{name}: noise of 0.1; the first match's p_nearest, and 95% intervals", shown)


def doubts(name, pop, truth, rng):
    """How often "too few" is said, and how often the truly nearest is then among the ten."""
    rows, shown = pop.matrix.to_numpy(), []
    best = pop.matrix.index[[((rows - x) ** 2).sum(axis=1).argmin() for x in truth.to_numpy()]]
    for method in METHODS:
        for count in (1, 3, ANSWERS):
            is_warned, is_held = [], []
            answers = answered(truth, None, 0.05, rng, count)
            for (_, given), label in zip(answers.iterrows(), best, strict=True):
                profile = pop.profile(noise=0.05, method=method).observe_many(given.dropna())
                with warnings.catch_warnings(record=True, action="always") as caught:
                    is_held.append(label in profile.nearest()["match"].tolist())
                is_warned.append(any("too few" in str(each.message) for each in caught))
            held = pd.Series(is_held).groupby(is_warned).mean()
            shares = {"held if so": held.get(True, np.nan), "held if not": held.get(False, np.nan)}
            shown.append(
                {"method": method, "answers": count, "warned": np.mean(is_warned)} | shares
            )
    tables.show(f"{name}: the warning of too few answers", shown)


def costs(seed):
    rng, pop, rows = np.random.default_rng(seed), skillinfer.datasets.onet(), []
    for count, candidates in ((2000, 894), (20, 100_000)):
        among = pop.profile().sample(candidates, seed=seed)
        predictions = pop.predict(
            answered(pop.profile().sample(count, seed=seed + 1), None, 0, rng)
        )
        tracemalloc.start()
        start = time.process_time()
        predictions.nearest(among=among)
        seconds, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        rows.append(
            {"entities": count, "candidates": candidates, "CPU s": seconds, "peak MB": peak / 1e6}
        )
    tables.show("Time and memory, with 120 features", rows)


def main():
    parser = tables.arguments(__doc__)
    parser.add_argument("--only", nargs="+", default=["onet", "llm_mmlu_subjects", "bfi", "costs"])
    options = parser.parse_args()
    for name in options.only:
        if name == "costs":
            costs(options.seed)
            continue
        table = tables.load(options.data, name).matrix.dropna()
        # Each table's own scale as 0-1: percent, or answers from 1 to 6.
        low, high = (1, 6) if name == "bfi" else (0, 100 if table.max(axis=None) > 1 else 1)
        measure(name, (table - low) / (high - low), options.seed)


if __name__ == "__main__":
    main()
