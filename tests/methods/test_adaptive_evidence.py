"""adaptive on thin evidence: few rows or values, unlinked features, near twins, a wild cell."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skillinfer import Population

pytestmark = pytest.mark.filterwarnings("ignore::skillinfer.DataWarning")


def factors(rng, n, k):
    """Two factors and noise, with standard deviations near 10."""
    loadings = rng.normal([[8], [0]], [[2], [4]], (2, k))
    return pd.DataFrame(60 + rng.normal(size=(n, 2)) @ loadings + rng.normal(0, 4, (n, k)))


def predict(known, new, n_observed):
    """The predictions from the first features, and which of the others' intervals cover."""
    shown = Population.from_dataframe(known).predict(
        new.iloc[:, :n_observed], 0.9, noise=0.5, method="adaptive"
    )
    return shown, ((shown.ci_lower <= new) & (new <= shown.ci_upper)).iloc[:, n_observed:]


@pytest.mark.parametrize("n", [3, 5, 8])
def test_intervals_hold_on_a_few_rows(n):
    rng = np.random.default_rng(n)
    tables = [factors(rng, n + 50, 12) for _ in range(10)]
    assert 0.85 < np.mean([predict(table[:n], table[n:], 4)[1] for table in tables]) < 0.98


def test_intervals_hold_on_features_with_few_values():
    rng, covered = np.random.default_rng(0), []
    for _ in range(3):
        table = factors(rng, 160, 24)
        known = table[:60].copy()
        known.iloc[:, 12:] = known.iloc[:, 12:].where(rng.random((60, 12)).argsort(axis=0) < 6)
        covered.append(predict(known, table[60:], 4)[1])
    by_feature = pd.concat(covered).mean()
    assert 0.85 < by_feature.loc[:11].mean() < 0.95
    assert 0.85 < by_feature.loc[12:].mean() < 0.97


def test_features_that_no_row_links_say_nothing_of_each_other():
    rng = np.random.default_rng(1)
    table = pd.concat([factors(rng, 400, 3), factors(rng, 400, 3)], axis=1, ignore_index=True)
    known = table[:80].copy()
    known.iloc[:40, 3:] = known.iloc[40:, :3] = np.nan
    shown, covered = predict(known, table[80:], 3)
    assert 0.85 < covered.to_numpy().mean() < 0.95
    assert_allclose(shown.mean.iloc[:, 3:] - known.mean()[3:], 0, atol=0.2)
    assert_allclose(shown.std.iloc[:, 3:] / known.std()[3:], 1, atol=0.1)


def test_repeated_runs_help_with_a_known_entity_and_do_not_flatter_a_new_one():
    rng = np.random.default_rng(2)
    table = factors(rng, 300, 30)
    runs = pd.concat([table[:100]] * 3, ignore_index=True) + rng.normal(0, 0.5, (300, 30))
    assert 0.87 < predict(runs, table[100:], 9)[1].to_numpy().mean() < 0.94
    again = table[:100] + rng.normal(0, 0.5, (100, 30))
    shown, covered = predict(runs, again, 9)
    assert (shown.mean - again).iloc[:, 9:].to_numpy().std() < 1.5  # a new entity's is over 4
    assert covered.to_numpy().mean() > 0.87
    assert shown.std.iloc[:, 9:].to_numpy().mean() < 2


@pytest.mark.parametrize("value", [-999, 1e6])
@pytest.mark.parametrize("column", [1, 7])
def test_one_wild_cell_leaves_the_fit_as_it_was(value, column):
    table = factors(np.random.default_rng(3), 200, 10)
    spoilt = table[:100].copy()
    spoilt.iloc[5, column] = value
    clean, wild = (predict(known, table[100:], 3)[0] for known in (table[:100], spoilt))
    assert (wild.mean - clean.mean).abs().mean().max() < 0.5
    assert_allclose(wild.std.mean(), clean.std.mean(), rtol=0.1)


@pytest.mark.parametrize("noise", [3.0, 1e3, 1e140])
@pytest.mark.parametrize("holes", [0, 0.4])
def test_intervals_cover_under_more_noise_than_the_trials_had(noise, holes):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.normal(size=(700, 2)) @ rng.normal(size=(2, 20)))
    known, truth = table[:400].mask(rng.random((400, 20)) < holes), table[400:]
    hidden = rng.random(truth.shape) < 0.5
    given = (truth + rng.normal(0, min(noise, 3.0), truth.shape)).mask(hidden)
    found = Population.from_dataframe(known).predict(given, 0.9, noise, "adaptive")
    covered = (found.ci_lower <= truth) & (truth <= found.ci_upper)
    assert covered.to_numpy()[hidden].mean() > 0.85
