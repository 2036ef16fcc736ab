"""adaptive beyond its table, on weighted means, and with given values that it has never seen."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skillinfer import Population

pytestmark = pytest.mark.filterwarnings("ignore::skillinfer.DataWarning")


def leaderboard(n=300, k=15, seed=0):
    """Scores that rise along S-curves of one ability, from the weakest row to the strongest."""
    rng = np.random.default_rng(seed)
    logits = (np.sort(rng.normal(size=n))[:, None] - rng.normal(size=k)) * rng.uniform(1, 2, k)
    return pd.DataFrame(1 / (1 + np.exp(-logits)) + rng.normal(0, 0.03, (n, k)))


def predict(pop, frame, **options):
    return pop.predict(frame, 0.9, method="adaptive", **options)


def coverage(shown, truth):
    covered = (shown.ci_lower <= truth) & (truth <= shown.ci_upper)
    return covered.to_numpy()[truth.notna()].mean()


def mean_of(columns):
    return {"mean": dict.fromkeys(columns, 1)}


@pytest.fixture(scope="module")
def pop():
    return Population.from_dataframe(leaderboard())


# Without normalize, select picks the steepest curves, which flatten just where the table ends.
@pytest.mark.parametrize(("normalize", "least"), [(True, 0.85), (False, 0.7)])
@pytest.mark.parametrize("end", [1, -1])
def test_it_follows_the_trend_beyond_either_end_of_a_table_keyed_both_ways(end, normalize, least):
    signs, figures = (-1) ** np.arange(15), []
    for seed in range(4):
        table = leaderboard(seed=seed)[::end] * signs
        pop, new = Population.from_dataframe(table[:240], normalize), table[240:]
        seen = np.random.default_rng(seed).random(new.shape).argsort(axis=1) < 5
        shown, truth = predict(pop, new.where(seen)), new.mask(seen)
        nearest = pop.predict(new.where(seen), method="knn").mean
        errors = [np.nanmean((mean - truth) ** 2) for mean in (shown.mean, nearest)]
        assert errors[0] < 0.7 * errors[1]
        widths = shown.std.mask(seen).mean(axis=1)
        assert widths[-10:].mean() > 1.3 * widths[:10].mean()
        targets = {"mean": dict(enumerate(signs))}
        average = predict(pop, new[pop.select(5).features], targets=targets)
        figures.append(
            [coverage(shown, truth), coverage(average, (new * signs).mean(axis=1).to_frame("mean"))]
        )
    cells, averages = np.mean(figures, axis=0)
    assert 0.85 < cells < 0.97
    assert averages > least


@pytest.mark.parametrize("holes", [0, 0.3])
def test_negating_columns_mirrors_the_result(holes):
    rng = np.random.default_rng(1)
    table, signs = leaderboard(100, 8), rng.choice([-1, 1], 8)
    known, new = table[:80].mask(rng.random((80, 8)) < holes), table[70:].iloc[:, :3]
    plain, mirrored = (
        predict(Population.from_dataframe(known * s), new * s[:3], noise=0.01)
        for s in (np.ones(8), signs)
    )
    assert_allclose(mirrored.mean * signs, plain.mean, rtol=1e-9)
    assert_allclose(mirrored.std, plain.std, rtol=1e-9)


@pytest.mark.parametrize("value", [3, 1e6, -5])
def test_a_wild_value_gets_an_interval_that_spans_it_and_the_table(pop, value):
    new = pd.DataFrame({0: [value]})
    for shown in (predict(pop, new), predict(pop, new, targets=mean_of(range(1, 15)))):
        assert shown.ci_lower.iloc[0, -1] < min(value, 0.5)
        assert shown.ci_upper.iloc[0, -1] > max(value, 0.5)
    assert predict(pop, new).mean.loc[0, 0] == pytest.approx(value, abs=0.02)


def test_values_that_contradict_each_other_widen_the_intervals(pop):
    weak, middling, strong = pop.matrix.iloc[[20, 150, 280], :6].to_numpy()
    shown = predict(pop, pd.DataFrame([middling, np.r_[weak[:3], strong[3:]]]))
    assert (shown.std.iloc[1, 6:] > 3 * shown.std.iloc[0, 6:]).all()
    assert_allclose(shown.mean.iloc[1, :6], np.r_[weak[:3], strong[3:]], atol=0.02)


def test_means_are_calibrated_inside_the_table_from_chosen_features():
    rng = np.random.default_rng(2)
    table = pd.DataFrame(
        rng.normal(size=(900, 4)) @ rng.normal(0.5, 1, (4, 40)) + rng.normal(0, 1.5, (900, 40))
    )
    pop, new = Population.from_dataframe(table[:150]), table[150:]
    for columns in (table.columns, table.columns[:8]):
        shown = predict(pop, new[pop.select(5).features], targets=mean_of(columns))
        assert 0.85 < coverage(shown, new[columns].mean(axis=1).to_frame("mean")) < 0.96


@pytest.mark.parametrize("given", [{}, {0: 0.5, 3: 0.4}, {0: 1.4, 3: 1.3}, {0: 50}])
def test_weighted_means_agree_with_a_valid_joint_covariance(given):
    table = leaderboard(80, 6) * [1, -1, 1, 1, -1, 1]
    table[6], table[7] = 2.0, (table[0] > 0.5) * 1.0
    profile = Population.from_dataframe(table).profile(method="adaptive").observe_many(given)
    covariance = profile.Sigma
    assert_allclose(covariance.diagonal(), profile.std() ** 2)
    assert np.linalg.eigvalsh(covariance).min() > -1e-12 * covariance.max()
    for weights in np.random.default_rng(3).normal(size=(3, 8)):
        unit = weights / np.abs(weights).sum()
        assert profile.match_score(weights).std == pytest.approx(np.sqrt(unit @ covariance @ unit))


def test_a_level_that_no_row_has_is_kept_if_given_and_is_possible_if_not():
    rng = np.random.default_rng(4)
    scores = 3.5 + 0.6 * rng.normal(size=(60, 1)) + 0.6 * rng.normal(size=(60, 4))
    table = pd.DataFrame(scores).round().clip(2, 5)
    pop, ones = Population.from_dataframe(table, bounds=(1, 5)), pd.DataFrame(np.ones((1, 4)))
    assert_allclose(predict(pop, ones).mean, 1)
    assert_allclose(predict(pop, ones, targets=mean_of(range(4))).mean, 1)
    assert predict(pop, ones.iloc[:, :3]).ci_lower.loc[0, 3] == 1
    assert predict(pop, 4 * ones.iloc[:, :3]).ci_lower.loc[0, 3] > 1
    assert_allclose(predict(Population.from_dataframe(table), ones).mean, 1, atol=0.04)


def test_declared_levels_make_a_feature_discrete_however_few_its_rows():
    table = pd.DataFrame({"a": [1, 2, 2, 3, 3, 3], "b": [0.5, 2, 0.5, 2, 2, 2], "c": 0})
    pop = Population.from_dataframe(table, levels={"b": [0, 0.5, 2, 10], "c": [0, 1]})
    shown = predict(pop, pd.DataFrame({"a": [1, 3], "b": [np.nan, 10]}))
    assert {shown.ci_lower.loc[0, "b"], shown.ci_upper.loc[0, "b"]} < {0, 0.5, 2, 10}
    assert shown.mean.loc[1, "b"] == 10
    assert 0 < shown.mean.loc[0, "c"] < 0.1
