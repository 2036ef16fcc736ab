"""How well careless respondents are found on bfi, and how often a gap is found that is not there.

python benchmarks/careless.py DATA [--seed 2026]

Each of five folds is held out in turn. Its real respondents are ranked against as many made-up
ones of each kind, who get the same holes. Some real ones are careless too, and count against us.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

from skillinfer import Population, evaluation, validation
from tables import Row, arguments, load, show

LEVELS = np.arange(1.0, 7.0)
FOLDS, SHUFFLES = 5, 400


def made_up(train: pd.DataFrame, n: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    shape = n, train.shape[1]
    slips = rng.random(shape) < 0.1
    return {
        "random": rng.choice(LEVELS, shape),
        "from the marginals": np.transpose([rng.choice(train[j].dropna(), n) for j in train]),
        **{f"all {level:g}": np.full(shape, level) for level in LEVELS},
        "nearly constant": np.where(slips, rng.choice(LEVELS, shape), rng.choice(LEVELS, (n, 1))),
    }


def spoilt(train: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """A twentieth of the rows is made random, and as many constant."""
    table, n = train.copy(), len(train) // 20
    table.iloc[:n] = rng.choice(LEVELS, (n, table.shape[1]))
    table.iloc[n : 2 * n] = rng.choice(LEVELS, (n, 1)).repeat(table.shape[1], axis=1)
    return table


def mahalanobis(train: pd.DataFrame, rows: pd.DataFrame) -> np.ndarray:
    """Squared, over the answers given, and standardised as a χ²."""
    covariance, found = train[rows.columns].cov().to_numpy(), []
    for row in (rows - train[rows.columns].mean()).to_numpy():
        has = ~np.isnan(row)
        square = row[has] @ np.linalg.solve(covariance[np.ix_(has, has)], row[has])
        found.append((square - has.sum()) / np.sqrt(2 * has.sum()))
    return np.array(found)


def longstring(rows: pd.DataFrame) -> np.ndarray:
    """The longest run of one answer, as a share of the answers given."""
    given = (row[~np.isnan(row)] for row in rows.to_numpy())
    ends = (np.flatnonzero(np.diff(row, prepend=np.inf, append=np.inf)) for row in given)
    return np.array([np.diff(each).max() / each[-1] for each in ends])


def auc(real: pd.Series, careless: pd.Series) -> float:
    return mannwhitneyu(careless, real).statistic / len(real) / len(careless)


def fold_rows(
    train: pd.DataFrame, test: pd.DataFrame, k: int | None, rng: np.random.Generator
) -> Iterator[Row]:
    pop = Population.from_dataframe(train)
    asked = train.columns if k is None else train.columns.intersection(pop.select(k).features)
    test = test[test[asked].count(axis=1) >= 5]

    def scores(rows: pd.DataFrame) -> pd.DataFrame:
        return pop.careless(rows[asked]).assign(
            Mahalanobis=mahalanobis(train, rows[asked]), longstring=longstring(rows[asked])
        )

    real = scores(test)
    yield {"kind": "real", "flagged": real["careless"].mean()}
    for kind, values in made_up(train, len(test), rng).items():
        found = scores(test * 0 + values)
        own = "constant" if kind.startswith(("all", "nearly")) else "random"
        columns = {"AUC": "score", "own score": own, "Mahalanobis": None, "longstring": None}
        areas = {name: auc(real[c or name], found[c or name]) for name, c in columns.items()}
        yield {"kind": kind, "flagged": found["careless"].mean(), **areas}


def gaps(pop: Population, seed: int) -> None:
    rng, rows = np.random.default_rng(seed), []
    # The form is chosen on respondents who are then never tested.
    choosers, others = np.split(rng.permutation(pop.entity_names), [len(pop.entity_names) // 5])
    form, pop = pop.replace(entities=choosers).select(10).features, pop.replace(entities=others)
    for shown, observe in (("30% at random", None), ("ten items", form)):
        cells = validation.held_out_predictions(pop, seed=seed, methods=["kalman"], observe=observe)
        for name in ("gender", "education"):
            real, values = evaluation.group_gaps(cells, name), pop.attributes[name]
            shuffled = (values.set_axis(rng.permutation(values.index)) for _ in range(SHUFFLES))
            alarms = [evaluation.group_gaps(cells, by)["finding"].ne("").any() for by in shuffled]
            counts = {"gaps": len(real), "findings": real["finding"].ne("").sum()}
            rows.append({"given": shown, "by": name, **counts, "if shuffled": np.mean(alarms)})
    show(f"Distorted gaps, and the share of {SHUFFLES} shuffles with any finding", rows)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--no-gaps", action="store_true", help="leave out the shuffled attributes")
    options = parser.parse_args()
    pop, rng = load(options.data, "bfi", normalize=False), np.random.default_rng(options.seed)
    table = pop.matrix.iloc[rng.permutation(len(pop.matrix))]
    cases = {
        "All 25 items": (lambda train: train, None),
        "With 10% careless rows in the table": (lambda train: spoilt(train, rng), None),
        "From a table of 100 rows": (lambda train: train.sample(100, random_state=rng), None),
        "The ten items that select chooses": (lambda train: train, 10),
    }
    for title, (prepared, k) in cases.items():
        rows = []
        for fold in range(FOLDS):
            is_test = np.arange(len(table)) % FOLDS == fold
            rows += fold_rows(prepared(table[~is_test]), table[is_test], k, rng)
        means = pd.DataFrame(rows).groupby("kind", sort=False).mean().reset_index()
        show(title, means.to_dict("records"))
    if not options.no_gaps:
        gaps(pop, options.seed)


if __name__ == "__main__":
    main()
