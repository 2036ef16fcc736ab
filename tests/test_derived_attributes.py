import numpy as np
import pandas as pd
import pytest

from skillinfer._table.derived import derived_notes

DERIVED = {
    "mean": lambda t: t.mean(axis=1).round(1),
    "total": lambda t: t.sum(axis=1),
    "rank": lambda t: t.mean(axis=1).rank(ascending=False),
    "copy": lambda t: np.exp(t[3] / 10),
    "subset": lambda t: t[[0, 1, 2]].mean(axis=1),
    "tier": lambda t: pd.qcut(t.mean(axis=1), 3, labels=["low", "fair", "top"]).astype(str),
    "passed": lambda t: t.mean(axis=1) > 52,
}


def scores(rng, n, k):
    level = rng.normal(size=n)
    return level, pd.DataFrame(50 + 5 * level[:, None] + 5 * rng.normal(size=(n, k)))


@pytest.mark.parametrize("holes", [0, 0.02])
@pytest.mark.parametrize("kind", DERIVED)
def test_what_is_derived_is_found(kind, holes):
    rng = np.random.default_rng(0)
    table = scores(rng, 800, 12)[1]
    table = table.mask(rng.random(table.shape) < holes)
    (note,) = derived_notes(table.to_numpy(), pd.DataFrame({kind: DERIVED[kind](table)}))
    assert repr(kind) in note


@pytest.mark.parametrize("shape", [(3, 4), (12, 5), (15, 2000), (40, 60), (600, 8)])
@pytest.mark.parametrize("seed", range(3))
def test_a_cause_or_a_chance_is_not(shape, seed):
    rng, n = np.random.default_rng(seed), shape[0]
    level, table = scores(rng, *shape)
    attributes = {
        "size": np.exp(level + 0.7 * rng.normal(size=n)),
        "noise": rng.normal(size=n),
        "tuned": level + rng.normal(size=n) > 0,
        "maker": rng.choice(list("abcdefg"), n),
        "id": [f"m{i}" for i in range(n)],
        "constant": 1.0,
        "empty": np.nan,
    }
    assert derived_notes(table.to_numpy(), pd.DataFrame(attributes)) == []
