"""Where adaptive does badly: the cases behind the manual's known limits.

python benchmarks/limits.py DATA [--seed 2026] [--release PYTHON] [--only PART ...]

With --release, the same figures are measured by that interpreter's skillinfer, and shown beside.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.datasets import load_digits

from beyond import LEADERBOARDS, Parts, across_blocks, last_fifth, level_of, run, table_of
from skillinfer import Population, validation
from tables import Row, load, pythia

ROWS, FEATURES = 400, 20
#: Each generated case is the mean over this many tables.
DRAWS = 5


def gaussian(rng: np.random.Generator, noise: float = 0.4) -> np.ndarray:
    """One strong factor and two weak ones."""
    loadings = np.vstack([rng.uniform(0.6, 1.2, FEATURES), rng.normal(0, 0.3, (2, FEATURES))])
    return rng.normal(size=(ROWS, 3)) @ loadings + rng.normal(0, noise, (ROWS, FEATURES))


def s_curves(rng: np.random.Generator) -> np.ndarray:
    """Each feature flattens out at both ends, about a middle of its own."""
    return expit(2 * gaussian(rng, 0.2) + rng.normal(0, 1.5, FEATURES))


def steep_curves(rng: np.random.Generator) -> np.ndarray:
    """Each feature rises within a short stretch of the level, and some only among the strongest."""
    return expit(4 * (gaussian(rng, 0.2) - np.linspace(-2, 2, FEATURES)))


def repeated(rng: np.random.Generator, noise: float, times: int = 2) -> np.ndarray:
    rows = gaussian(rng)[: ROWS // times].repeat(times, axis=0)
    return rows + rng.normal(0, noise, rows.shape)


GENERATED: dict[str, Callable[[np.random.Generator], np.ndarray]] = {
    "linear and Gaussian": gaussian,
    "S-curves": s_curves,
    "steep S-curves": steep_curves,
    "heavily skewed": lambda rng: np.exp(1.5 * gaussian(rng)),
    "nearly noiseless": partial(gaussian, noise=0.01),
    "a near twin of each row": partial(repeated, noise=0.05),
    "a copy of each row": partial(repeated, noise=0),
    "each row ten times": partial(repeated, noise=0, times=10),
}


def generated(name: str, seed: int) -> list[pd.DataFrame]:
    rng = np.random.default_rng(seed)
    return [pd.DataFrame(GENERATED[name](rng)).add_prefix("f") for _ in range(DRAWS)]


def strongest(folder: Path, seed: int) -> Iterator[Row]:
    rng, digits = np.random.default_rng(seed), load_digits(as_frame=True).data
    names = ("linear and Gaussian", "S-curves", "steep S-curves")
    cases = {name: generated(name, seed) for name in names}
    cases |= {"Pythia": [pythia(folder).matrix], "digits": [digits.loc[:, digits.std() > 0]]}
    cases["O*NET"] = [table_of(folder, "onet")]
    for name, tables in cases.items():
        figures = pd.DataFrame(last_fifth(table, level_of(table), rng) for table in tables)
        shown = figures[["coverage", "average's coverage", "missed unflagged"]]
        yield {"case": name, **shown.mean()}


def unrelated(table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """The second half of the features comes from other rows."""
    shuffled, half = table.copy(), table.shape[1] // 2
    shuffled.iloc[:, half:] = rng.permutation(table.to_numpy()[:, half:])
    return shuffled


def links(folder: Path, seed: int) -> Iterator[Row]:
    rng = np.random.default_rng(seed)
    real = [table_of(folder, name) for name in [*LEADERBOARDS, "bfi"]]
    cases = {"as they are": real, "unrelated": [unrelated(table, rng) for table in real]}
    for (blocks, tables), count in product(cases.items(), (2, 5, 10)):
        found = [np.mean([across_blocks(t, count, rng) for _ in range(DRAWS)]) for t in tables]
        yield {"blocks": blocks, "links": count, "coverage": np.mean(found), "least": min(found)}


def held_out(table: pd.DataFrame, normalize: bool, seed: int) -> Row:
    pop, methods = Population.from_dataframe(table, normalize), ["adaptive", "kalman", "knn"]
    results = validation.held_out_evaluation(pop, n_splits=3, seed=seed, methods=methods)
    means = results.groupby("method")[["rmse", "crps", "calibration_coverage"]].mean()
    ours = means.loc["adaptive"]
    return {
        "rmse / baseline's": ours["rmse"] / means["rmse"].drop("adaptive").min(),
        "coverage": ours["calibration_coverage"],
        "crps": ours["crps"],
    }


def random_splits(folder: Path, seed: int) -> Iterator[Row]:
    for name, normalize in [(name, True) for name in GENERATED] + [("heavily skewed", False)]:
        found = pd.DataFrame(held_out(table, normalize, seed) for table in generated(name, seed))
        case = name if normalize else f"{name}, not normalized"
        yield {"case": case, "at worst": found["rmse / baseline's"].max(), **found.mean()}


def careless(folder: Path, seed: int) -> Iterator[Row]:
    rng, answers = np.random.default_rng(seed), load(folder, "bfi").matrix
    for size in (20, 50, 100):
        shuffled = (answers.sample(frac=1, random_state=rng) for _ in range(2 * DRAWS))
        shares = [
            Population.from_dataframe(table[:size]).careless(table[-500:])["careless"].mean()
            for table in shuffled
        ]
        yield {"rows": size, "flagged": np.mean(shares), "most": max(shares)}


PARTS: Parts = {
    "strongest": ("The strongest fifth, from the rest", strongest),
    "links": ("Two blocks of features that few rows link; the least is a table's", links),
    "random_splits": ("Random splits of generated tables, 30% observed", random_splits),
    "careless": ("Real respondents of bfi who are called careless, by ten short tables", careless),
}

if __name__ == "__main__":
    run(__doc__, PARTS, not_in_release=["strongest", "links", "careless"])
