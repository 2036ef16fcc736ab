from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from skillinfer import Population, validation

SCALES = {s: [f"{s}{n}" for n in range(4)] for s in "ABC"}
OVERLAPPING = SCALES | {"mixed": ["A3", "B3", "C3"], "total": [*SCALES["A"], *SCALES["B"]]}
COSTS = pd.Series([3, 2, 1, 1] * 3, [item for items in SCALES.values() for item in items])


@pytest.fixture(scope="module")
def answers():
    """A varies most and hangs together least, so a free plan takes little else."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(120, 3)).repeat(4, axis=1) + rng.normal(size=(120, 12))
    values[:, :4] += 6 * rng.normal(size=(120, 4))
    return pd.DataFrame(values, columns=COSTS.index)


@pytest.fixture(scope="module")
def pop(answers):
    return Population.from_dataframe(answers)


def fewest(features, scales=SCALES):
    return min(len(set(features) & set(items)) for items in scales.values())


@pytest.mark.parametrize("overlap", [False, True])
@pytest.mark.parametrize("has_budget", [False, True])
def test_the_plan_is_that_of_brute_force_and_only_the_impossible_is_refused(overlap, has_budget):
    excess, refused = [], 0
    for seed in range(30):
        rng = np.random.default_rng(seed)
        members = np.r_[0, 0, 1, 1, 2, 2, rng.integers(-1, 3, 4)] == np.arange(3)[:, None]
        members |= overlap & (rng.random(members.shape) < 0.2)
        values = rng.normal(size=(80, 4)) @ rng.normal(size=(4, 10)) + rng.normal(size=(80, 10))
        pop = Population.from_dataframe(pd.DataFrame(values * np.where(members[0], 4, 1)))
        weights = members * rng.choice([-1, 1], 10) / members.sum(axis=1)[:, None]
        least, costs = int(rng.integers(1, 3)), rng.uniform(0.5, 3, 10)
        k, required = 3 * least + int(rng.integers(-2, 2)), [9] * (seed % 3 == 0)
        budget = 1.7 * k if has_budget else np.inf

        def left(chosen, cov=pop.covariance, weights=weights):
            reach = weights @ cov[:, chosen]
            inner = cov[np.ix_(chosen, chosen)] + 0.01 * np.eye(len(chosen))
            return 1 - np.trace(reach @ np.linalg.solve(inner, reach.T)) / np.trace(
                weights @ cov @ weights.T
            )

        possible = [
            each
            for size in range(1 if has_budget else k, k + 1)
            for each in combinations(range(9 if not required else 10), size)
            if set(required) <= set(each)
            and costs[list(each)].sum() <= budget
            and members[:, each].sum(axis=1).min() >= least
        ]
        options = {"targets": pd.DataFrame(weights), "required": required, "noise": 0.1}
        options |= {
            "candidates": range(9),
            "costs": costs,
            "budget": budget if has_budget else None,
        }
        if not possible:
            refused += 1
            with pytest.raises(ValueError, match=f"min_per_scale is {least}, but"):
                pop.select(k, min_per_scale=least, **options)
            continue
        plan, free = pop.select(k, min_per_scale=least, **options), pop.select(k, **options)
        assert tuple(sorted(plan.features)) in possible
        assert plan.features[: len(required)] == required
        assert plan.table["uncertainty_left"].iloc[-1] == pytest.approx(left(plan.features))
        if tuple(sorted(free.features)) in possible:
            assert plan.features == free.features
        else:
            excess.append(left(plan.features) / min(left(list(each)) for each in possible) - 1)
    assert min(refused, len(excess)) >= 3
    assert max(excess) < 1e-9


def test_a_cover_that_greed_misses_is_found(pop):
    # A0 is in most scales, but with it, it takes three.
    items = [["A0", "B0"], ["A0", "B0"], ["B0"], ["A0", "C0"], ["A0", "C0"], ["C0"]]
    scales = dict(enumerate(items))
    assert set(pop.select(2, targets=scales, min_per_scale=1).features) == {"B0", "C0"}
    with pytest.raises(ValueError, match="takes 2 features"):
        pop.select(1, targets=scales, min_per_scale=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 5}, r"takes 6 features \(2 of 'A', 2 of 'B', 2 of 'C'\), .* only 5"),
        ({"k": 6, "required": SCALES["A"]}, r"takes 8 features \(4 required, 2 of 'B', 2 of 'C'"),
        ({"k": 12, "min_per_scale": 5}, "the scale 'A' has only 4 features; .* 'B', 'C'"),
        ({"k": 6, "candidates": COSTS.index[:9]}, "only 1 of the 4 features of the scale 'C'"),
        ({"budget": 5, "costs": COSTS}, r"costs at least 6 \(2 of 'A'.*the budget of 5"),
        ({"budget": 50, "costs": COSTS[3:]}, "only 1 of the 4 .* 'A' .* have a cost"),
        ({"k": 6, "targets": None}, "needs scales"),
        ({"k": 6, "min_per_scale": 1.5}, "whole number"),
    ],
)
def test_what_cannot_be_met_is_named(pop, options, message):
    with pytest.raises(ValueError, match=message):
        pop.select(**{"targets": SCALES, "min_per_scale": 2} | options)


def test_thin_items_do_not_count(answers):
    thin = answers.assign(**{item: answers[item][:40] for item in SCALES["B"][1:]})
    pop, options = Population.from_dataframe(thin), {"targets": SCALES, "min_support": 50}
    assert "B0" in pop.select(3, min_per_scale=1, **options).features
    with pytest.raises(ValueError, match="only 1 of the 4 features of the scale 'B'"):
        pop.select(6, min_per_scale=2, **options)


def test_the_instruments_scales_and_what_is_observed_count(answers):
    items = pd.DataFrame({"feature": COSTS.index, "scale": COSTS.index.str[0]})
    pop = Population.from_dataframe(answers, instrument=items)
    assert fewest(pop.select(6).features) < 2 == fewest(pop.select(6, min_per_scale=2).features)
    profile = pop.profile().observe_many({"B0": 0, "B1": 0, "C0": 0})
    assert sorted(profile.suggest(3, min_per_scale=2).table["scale"]) == ["A", "A", "C"]
    with pytest.raises(ValueError, match=r"3 further features \(2 of 'A', 1 of 'C'\)"):
        profile.suggest(2, min_per_scale=2)


@pytest.mark.parametrize("scales", [SCALES, OVERLAPPING])
@pytest.mark.parametrize("budget", [None, 8])
def test_every_strategy_obeys_for_every_entity(answers, scales, budget):
    holes = answers.assign(B2=answers["B2"].where(answers.index % 4 > 0))
    asked = []

    class Spy:
        def fit(self, table):
            return self

        def transform(self, observed):
            asked.extend(list(COSTS.index[row]) for row in ~np.isnan(np.asarray(observed)))
            return np.nan_to_num(observed)

    validation.selection_curve(
        Population.from_dataframe(holes),
        [6],
        ["variance_reduction", "random"],
        targets=scales,
        min_per_scale=2,
        method=Spy(),
        n_splits=2,
        budget=budget,
        costs=COSTS,
    )
    assert len(asked) == 2 * 2 * 24
    assert {(len(each), fewest(each, scales)) for each in asked} == {(6, 2)}
    assert budget is None or max(COSTS[each].sum() for each in asked) <= budget
    assert len({tuple(each) for each in asked}) > 15


def test_a_curve_starts_where_the_quota_can_be_met(pop):
    options = {"min_per_scale": 2, "n_splits": 2}
    strategies = ["variance_reduction", "stepwise", "uncertainty", "random"]
    found = validation.target_agreement(pop, SCALES, 7, strategies, **options)
    assert set(found["step"]) == {6, 7}
    assert found["n_asked"].min() == 2
    with pytest.raises(ValueError, match="takes 6 features"):
        validation.target_agreement(pop, SCALES, [5, 7], **options)


def test_a_checkpoint_knows_the_quota(pop, tmp_path):
    pytest.importorskip("pyarrow")
    options = {"targets": SCALES, "n_splits": 2, "checkpoint": tmp_path}
    validation.selection_curve(pop, [6], min_per_scale=2, **options)
    with pytest.raises(ValueError, match="differs in 'min_per_scale'"):
        validation.selection_curve(pop, [6], **options)
