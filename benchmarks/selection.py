"""How good the chosen features are on held-out entities, and how long choosing takes.

python benchmarks/selection.py DATA [--seed 2026]
"""

import numpy as np
import pandas as pd

from skillinfer import Population, validation
from tables import arguments, benchpress, load, show
from timing import factor_table, seconds

STRATEGIES = ("variance_reduction", "stepwise", "uncertainty", "random")


def ten_features(folder, seed):
    rows = []
    for name in ("onet", "llm_mmlu_subjects"):
        pop = load(folder, name, normalize=False)
        for method in ("kalman", "adaptive"):
            curve = validation.selection_curve(pop, [10], STRATEGIES, method=method, seed=seed)
            rmse = curve.groupby("strategy", sort=False)["rmse"].mean()
            rows.append(
                {"table": name, "method": method, **rmse / rmse["random"], "random": rmse["random"]}
            )
    show("Ten features: RMSE on the unasked, as a share of a random ten's (and that RMSE)", rows)


def alpha(items):
    return items.shape[1] / (items.shape[1] - 1) * (1 - items.var().sum() / items.sum(axis=1).var())


def short_form(folder, seed):
    pop, keys = (
        load(folder, "bfi", normalize=False),
        pd.read_csv(folder / "bfi_items.csv", index_col=0)["Keying"],
    )
    keys = keys[pop.feature_names]
    scales = {letter: items.to_dict() for letter, items in keys.groupby(lambda item: item[0])}
    agreement = validation.target_agreement(pop, scales, [10], ["variance_reduction"], seed=seed)
    means = agreement.drop(columns=["split", "strategy", "step"]).groupby("target").mean()
    means.loc["mean"] = means.mean()
    show("bfi from ten items", means.reset_index().to_dict("records"))

    full = pop.matrix.dropna()
    fitted, new = Population.from_dataframe(full[::2], bounds=(1, 6)), full[1::2]
    asked = new[fitted.select(10, targets=scales).features]
    profiles = (fitted.profile().observe_many(row) for _, row in asked.iterrows())
    versions = {
        "real answers": new,
        "filled with means": fitted.predict(asked).mean,
        "filled with samples": pd.concat([p.sample(1, seed + i) for i, p in enumerate(profiles)]),
    }
    for name, answers in versions.items():
        alphas = [alpha((answers * keys)[list(items)]) for items in scales.values()]
        print(f"Cronbach's alpha, {name}: {np.mean(alphas):.3f}")


def times(folder):
    wide = Population.from_dataframe(factor_table(3000, 2000))
    print(f"\n20 of 2,000 features: {seconds(lambda: wide.select(20), 2):.2f} s")
    scores, bounds = benchpress(folder)

    def probes():
        pop = Population.from_dataframe(scores, True, bounds=bounds)
        return pop.select(5), validation.selection_curve(pop, 5)

    print(f"Five BenchPress probes, with their held-out curve: {seconds(probes):.1f} s")


if __name__ == "__main__":
    options = arguments(__doc__).parse_args()
    ten_features(options.data, options.seed)
    short_form(options.data, options.seed)
    times(options.data)
