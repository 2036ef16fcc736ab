"""A profile takes short cuts for one entity. A batch takes none, so it is the reference."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import reference
from skillinfer import DataWarning, Population

pytestmark = pytest.mark.filterwarnings("ignore::skillinfer.DataWarning")
COLUMNS = ["mean", "std", "ci_lower", "ci_upper"]


def population(kind, seed):
    table = reference.table(*((20, 1100) if kind == "wide" else (60, 90)), seed=seed)
    if kind == "given":
        return Population.from_covariance(table.cov(), table.columns, table.mean())
    if kind == "odd":  # holes; a constant, a single value, and no value
        table = reference.hide(table.iloc[:, :9], 0.2, seed).assign(f0=20.0, f1=np.nan, f2=np.nan)
        table.iloc[0, 1] = 21.0
    if kind == "bounded":
        return Population.from_dataframe(table.iloc[:, :9].clip(17, 24), bounds=(17, 24))
    if kind == "numbered":
        table = table.iloc[:, :9].set_axis(range(10, 19), axis=1)
    return Population.from_dataframe(table)


def steps(pop, rng, method):
    """A profile after each of some changes, with the same entity as a batch, and its noise."""
    names, spread = pop.feature_names, np.nan_to_num(np.sqrt(pop.covariance.diagonal()))
    centre, bounds = np.nan_to_num(pop.population_mean, nan=20), pop.bounds.to_numpy()
    profile, taken = pop.profile(noise=0.1, method=method), {}
    level, scatter = rng.normal(0, 1.5), rng.choice([0.2, 1.5])
    for step in range(7):
        values = (centre + (spread + 0.1) * rng.normal(level, scatter, len(names))).clip(*bounds.T)
        j, noise = rng.integers(9), rng.choice([0.1, 0.02, 0.5])
        if step == 4:
            profile, _ = profile.forget(names[j]), taken.pop(j, None)
        elif step == 6:
            some = rng.permutation(len(names))[: rng.choice([3, 80])]
            profile.observe_many({names[j]: values[j] for j in some})
            taken |= {j: [*taken.get(j, []), (values[j], 0.1)] for j in some}
        else:
            profile.copy().observe(names[-1], values[-1])  # which must leave no trace
            profile.observe(names[j], values[j], None if noise == 0.1 else noise)
            taken.setdefault(j, []).append((values[j], noise))
        row, noises = np.full(len(names), np.nan), np.full(len(names), 0.1)
        for j, repeats in taken.items():
            given, stds = np.transpose(repeats)
            row[j], noises[j] = np.average(given, weights=stds**-2), (stds**-2).sum() ** -0.5
        yield profile, pd.DataFrame([row.clip(*bounds.T)] * 2, columns=names), noises


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("kind", "method"),
    [(kind, "kalman") for kind in ("plain", "odd", "bounded", "numbered", "wide", "given")]
    + [("odd", "adaptive"), ("bounded", "adaptive")],
)
def test_each_step_agrees_with_a_batch(kind, method, seed):
    pop, rng = population(kind, seed), np.random.default_rng(seed)
    for profile, frame, noise in steps(pop, rng, method):
        batch = pop.predict(frame, 0.8, noise, method)
        expected = pd.DataFrame({name: getattr(batch, name).iloc[0] for name in COLUMNS})
        table = expected.rename_axis("feature").reset_index()
        pd.testing.assert_frame_equal(profile.predict(level=0.8), table, rtol=1e-6)
        pd.testing.assert_series_equal(profile.mean(), expected["mean"], rtol=1e-6)
        pd.testing.assert_series_equal(profile.std(), expected["std"], rtol=1e-6)
        for name in pop.feature_names[:9]:
            one = [profile.mean(name), profile.std(name)]
            assert_allclose(one, expected.loc[name, ["mean", "std"]], rtol=1e-6)
        assert profile.novelty == pytest.approx(batch.novelty[0], rel=1e-6)
        assert profile.outside_reason == batch.outside_reason[0]
        assert profile.outside == batch.outside[0]

        some = rng.permutation(9)[: rng.integers(1, 4)]
        weights = {pop.feature_names[j]: rng.normal() for j in some}
        target = pop.predict(frame, 0.8, noise, method, targets=weights)
        match = profile.match_score(weights, level=0.8)
        found = [match.score, match.std, match.ci_lower, match.ci_upper]
        assert_allclose(found, [getattr(target, name).iloc[0, 0] for name in COLUMNS], rtol=1e-6)
        if kind == "plain":
            chance = profile.match_score(weights, match.score + match.std).p_above_threshold
            assert chance == pytest.approx(stats.norm.sf(1))


def test_a_step_warns_exactly_if_a_batch_is_outside():
    pop, rng, reasons = population("odd", 0), np.random.default_rng(0), set()
    for _ in range(60):
        profile, row = pop.profile(), {}
        level, scatter = rng.normal(0, 3), rng.choice([0.3, 4])
        for j in rng.permutation(9)[:4]:
            row[f"f{j}"] = np.nan_to_num(pop.population_mean[j], nan=20) + rng.normal(
                level, scatter
            )
            with warnings.catch_warnings(record=True) as heard:
                warnings.simplefilter("always")
                profile.observe(f"f{j}", row[f"f{j}"])
            reason = pop.predict(pd.DataFrame([row] * 2)).outside_reason[0]
            assert len(heard) == bool(reason)
            assert all(reason[:10] in str(w.message) and w.filename == __file__ for w in heard)
            reasons.add(reason)
    assert reasons == {"", "too strong", "too weak", "contradictory"}


def test_a_warning_that_is_raised_leaves_the_profile_as_it_was(pop):
    profile = pop.profile().observe("f0", pop.population_mean[0])
    before = profile.predict(), profile.novelty
    with warnings.catch_warnings():
        warnings.simplefilter("error", DataWarning)
        with pytest.raises(DataWarning, match="outside"):
            profile.observe("f1", 500.0)
    assert profile.predict().equals(before[0])
    assert (profile.novelty, list(profile.observed.index)) == (before[1], ["f0"])


def test_editing_a_result_changes_no_later_one(pop):
    profile = pop.profile().observe("f0", pop.population_mean[0])
    table, means, stds = profile.predict(), profile.mean(), profile.std()
    before = table.copy(deep=True).rename_axis(columns=None)
    table.iloc[0] = ["other", 0.0, 0.0, 0.0, 0.0]
    means.iloc[0] = stds.iloc[0] = 0.0
    table.columns.name = means.index.name = "edited"
    pd.testing.assert_frame_equal(profile.predict(), before)
    assert profile.predict().columns.name is profile.mean().index.name is None
