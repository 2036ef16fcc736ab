import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import trapezoid

import reference
from skillinfer import DataWarning, Population, validation

METHODS = ["adaptive", "kalman", "knn"]


def curved(n=400, k=12):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        3 + np.sin(rng.uniform(0, 6, (n, 1)) * rng.uniform(1, 3, k)) + rng.normal(0, 0.1, (n, k))
    )


def ratings(levels):
    frame = reference.table(400, 14)
    return (frame.rank(pct=True) ** 2 * (levels - 0.001)).astype(int)


def forecast(frame):
    """The distribution of one row that has seen its first four features."""
    row = frame.to_numpy(dtype=float)[:1].copy()
    row[0, 4:] = np.nan
    pop = Population.from_dataframe(frame)
    return pop._fits.model("adaptive").predict(row, np.full(row.size, 0.01))


@pytest.mark.parametrize("frame", [reference.table(400), curved(), reference.table(300, holes=0.2)])
def test_it_keeps_up_with_the_better_baseline_and_its_intervals_hold(frame):
    results = validation.held_out_evaluation(
        Population.from_dataframe(frame), methods=METHODS, folds=5
    )
    means = results.groupby("method").mean(numeric_only=True)
    assert means["rmse"]["adaptive"] < 1.01 * means["rmse"][["kalman", "knn"]].min()
    assert means["crps"]["adaptive"] < 1.01 * means["crps"]["kalman"]
    assert 0.87 < means["calibration_coverage"]["adaptive"] < 0.93


def test_it_beats_both_baselines_on_onet(onet):
    verdicts = validation.compare(validation.held_out_evaluation(onet, n_splits=4, methods=METHODS))
    assert verdicts.query("a == 'adaptive'")["verdict"].tolist() == ["better", "better"]


def test_a_continuous_cell_is_scored_as_the_distribution_that_it_is():
    prediction = forecast(curved())
    mean, std = prediction.mean[0, 7], prediction.std[0, 7]
    grid = mean + std * np.linspace(-40, 40, 16001)
    values = np.full((len(grid), 12), np.nan)
    values[:, 7] = grid
    scores, cdf = prediction.cell_scores(values, 1), prediction.cdf(values)[:, 7]
    density = np.exp(scores.log_likelihood[:, 7])
    moments = [trapezoid(density * f, grid) for f in (1, grid, (grid - mean) ** 2)]
    assert_allclose(moments, [1, mean, std**2], rtol=1e-6)
    assert_allclose(np.gradient(cdf, grid), density, atol=1e-3 * density.max())
    at = 8300
    crps = trapezoid(cdf[: at + 1] ** 2, grid[: at + 1]) + trapezoid((1 - cdf[at:]) ** 2, grid[at:])
    assert scores.crps[at, 7] == pytest.approx(crps, rel=1e-4)
    assert trapezoid(density * scores.covered[:, 7], grid) == pytest.approx(0.9, abs=0.002)
    for p in (1e-6, 0.05, 0.5, 0.975):
        assert prediction.cdf(prediction.quantile(p))[0, 7] == pytest.approx(p)


@pytest.mark.parametrize("levels", [2, 6])
def test_a_discrete_cell_gets_masses_on_its_levels(levels):
    prediction, scale = forecast(ratings(levels)), np.arange(levels, dtype=float)
    scores = prediction.cell_scores(np.tile(scale[:, None], 14), 1)
    masses = np.exp(scores.log_likelihood[:, 4:])
    unseen = np.exp(prediction.cell_scores(np.full((1, 14), 0.5), 1).log_likelihood[0, 4:])
    assert_allclose(masses.sum(axis=0) + unseen, 1)
    masses /= masses.sum(axis=0)
    assert_allclose(scale @ masses, prediction.mean[0, 4:])
    assert_allclose(scale**2 @ masses - (scale @ masses) ** 2, prediction.std[0, 4:] ** 2)
    steps = masses.cumsum(axis=0)[None] - (scale[None] >= scale[:, None])[:, :, None]
    assert_allclose(scores.crps[:, 4:], (steps**2).sum(axis=1))
    assert np.isin(prediction.quantile(0.05)[0, 4:], scale).all()
    assert prediction.is_mass.all()


def test_the_joint_covariance_is_valid_and_agrees_with_the_margins():
    profile = (
        Population.from_dataframe(curved())
        .profile(method="adaptive")
        .observe_many({0: 3.5, 5: 2.4})
    )
    assert_allclose(profile.Sigma.diagonal(), profile.std() ** 2)
    assert np.linalg.eigvalsh(profile.Sigma).min() > -1e-12


def test_noisy_values_beyond_the_bounds_are_accepted():
    frame = ((curved() - 2) / 2).clip(0, 1)
    pop = Population.from_dataframe(frame, bounds=(0, 1))
    cells = validation.held_out_predictions(pop, n_splits=1, obs_noise=0.2, methods=METHODS)
    assert cells["observed"].min() < 0
    hidden = cells[cells["observed"].isna()].groupby("method")
    assert (
        hidden.get_group("adaptive")[["prediction", "ci_lower", "ci_upper"]]
        .stack()
        .between(0, 1)
        .all()
    )
    assert hidden.get_group("kalman")["prediction"].min() < 0


@pytest.mark.parametrize("shape", [(2, 1), (2, 3), (3, 2), (5, 30), (40, 1)])
def test_tiny_tables(shape):
    frame = reference.table(*shape)
    shown = Population.from_dataframe(frame).predict(reference.hide(frame, 0.5), method="adaptive")
    assert np.isfinite([shown.mean, shown.ci_lower, shown.ci_upper]).all()


def test_a_table_in_which_nothing_varies():
    with pytest.warns(DataWarning, match="Constant"):
        pop = Population.from_dataframe(pd.DataFrame(np.ones((9, 3))))
    assert pop.profile(method="adaptive").observe(0, 1).mean().tolist() == [1, 1, 1]


def test_a_target_of_one_feature_keeps_its_distribution():
    pop = Population.from_dataframe(ratings(2), bounds=(0, 1))
    profile = pop.profile(method="adaptive").observe("f0", 1)
    chance = profile.mean("f1")
    for weight, threshold, expected in ((1, 0, chance), (2, 0.5, chance), (-1, -1, 1 - chance)):
        assert profile.match_score({"f1": weight}, threshold).p_above_threshold == pytest.approx(
            expected
        )
    batch = pd.DataFrame({"f0": [0, 1]})
    whole = pop.predict(batch, 0.6, method="adaptive")
    one = pop.predict(batch, 0.6, method="adaptive", targets={"up": {"f1": 1}, "down": {"f1": -1}})
    assert_allclose(one.ci_lower, np.c_[whole.ci_lower["f1"], -whole.ci_upper["f1"]])
    assert_allclose(pickle.loads(pickle.dumps(one)).ci_upper, one.ci_upper)


@pytest.mark.filterwarnings("ignore::skillinfer.DataWarning")
@pytest.mark.parametrize("method", METHODS)
def test_a_target_is_the_same_to_the_bit_in_any_batch(method):
    table = curved()
    pop, new = Population.from_dataframe(table[:360]), table.iloc[360:, :3]
    options = {"method": method, "targets": {"a": {3: 1, 4: 2, 5: 1, 8: 3}, "b": {6: 1, 7: -1}}}
    alone = pd.concat(pop.predict(new.loc[[row]], **options).mean for row in new.index)
    pd.testing.assert_frame_equal(alone, pop.predict(new, **options).mean, check_exact=True)
