import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import reference
from skillinfer import DataWarning, Population, validation
from skillinfer.methods import kalman


@given(st.integers(0, 10**6), st.sampled_from([1, 2, 5, 11, 12, 13, 25, 50, 150]), st.floats(0, 1))
def test_conditioning_matches_the_reference(seed, size, hidden):
    pop = Population.from_dataframe(reference.table(60, size, seed))
    batch = reference.hide(reference.table(3, size, seed), hidden, seed)
    noise = np.random.default_rng(seed).uniform(0.01, 0.5, size)
    shown = pop.predict(batch, noise=noise)
    for entity, row in batch.iterrows():
        mean, covariance = reference.condition(
            pop.population_mean, pop.covariance, row.to_numpy(), noise
        )
        assert_allclose(shown.mean.loc[entity], mean, rtol=1e-9)
        assert_allclose(shown.std.loc[entity], np.sqrt(covariance.diagonal()), rtol=1e-9)


@pytest.mark.parametrize("rows", [2, 30, 1100])
@pytest.mark.parametrize("n_observed", [0, 5, 17])
def test_sharing_a_factorisation_changes_no_bit(rows, n_observed):
    pop = Population.from_dataframe(reference.table(60, 29))
    batch = reference.table(rows, 29).iloc[:, :n_observed]
    together, alone = pop.predict(batch), pop.predict(batch.tail(1))
    assert_array_equal(together.mean.tail(1), alone.mean)
    assert_array_equal(together.std.tail(1), alone.std)


@pytest.mark.parametrize("method", ["kalman", "adaptive"])
@pytest.mark.parametrize("holes", [0, 0.2])
@pytest.mark.parametrize("factor", [1000, 1e-12])
def test_units_and_column_order_do_not_matter(method, holes, factor):
    frame, batch = reference.table(holes=holes), reference.hide(reference.table(8, seed=1), 0.5)
    units = pd.Series(1.0, frame.columns).mask(frame.columns == "f3", factor)
    plain = Population.from_dataframe(frame).predict(batch, method=method)
    moved = Population.from_dataframe((frame * units).iloc[:, ::-1]).predict(
        batch * units, method=method
    )
    rounding = 5e-5 * frame.std().min() if method == "adaptive" else 0  # of single precision
    for name in ("mean", "ci_lower"):
        found = getattr(moved, name)[frame.columns] / units
        assert_allclose(found, getattr(plain, name), rtol=1e-7, atol=rounding)


@pytest.mark.parametrize("method", ["kalman", "adaptive"])
@pytest.mark.parametrize("estimator", ["sample", "ledoit-wolf"])
@pytest.mark.parametrize("shape", [(50, 6), (6, 40), (2, 5)])
def test_no_noise_on_a_singular_table(method, estimator, shape):
    frame = reference.table(*shape).assign(copy=lambda t: t["f0"])
    pop = Population.from_dataframe(frame, covariance=estimator)
    profile = pop.profile(noise=0, method=method).observe_many(frame.iloc[0].drop("f2") + 0.1)
    assert np.isfinite(profile.predict().iloc[:, 1:]).all(axis=None)
    assert (profile.Sigma.diagonal() >= 0).all()
    assert profile.mean("copy") == frame["copy"].iloc[0] + 0.1


@pytest.mark.parametrize(("size", "holes"), [(5, 0.05), (6, 0.4), (14, 0.55)])
def test_em_matches_textbook_em(size, holes):
    frame = reference.table(50, size, holes=holes).dropna(how="all")
    pop = Population.from_dataframe(frame)
    mean, covariance = reference.em(
        frame.to_numpy(), len(frame) * pop.shrinkage / (1 - pop.shrinkage)
    )
    assert_allclose(pop.population_mean, mean, atol=1e-3)
    assert_allclose(pop.covariance, covariance, atol=2e-3)


def test_em_recovers_a_known_covariance_where_deletion_is_biased():
    rng = np.random.default_rng(0)
    factors = rng.normal(0.5, 1, size=(8, 3))
    covariance = factors @ factors.T + np.eye(8)
    values = rng.multivariate_normal(np.zeros(8), covariance, 20_000)
    # Missing at random, but not completely: the first feature decides.
    values[:, 1:][rng.random((20_000, 7)) < np.where(values[:, :1] > 0, 0.7, 0.1)] = np.nan
    pop = Population.from_dataframe(pd.DataFrame(values))
    scale = np.sqrt(covariance.diagonal())
    assert np.abs((pop.covariance - covariance) / np.outer(scale, scale)).max() < 0.04
    assert (
        np.abs(pop.population_mean / scale).max()
        < 0.03
        < np.abs(np.nanmean(values, 0) / scale).max() / 4
    )


def test_em_stays_definite_where_pairwise_estimates_do_not():
    n = np.nan
    rows = [row for t in (1, 2, 3) for row in ((t, t, n), (n, t, t), (t, n, 4 - t))]
    frame = pd.DataFrame(rows)
    assert np.linalg.eigvalsh(frame.cov()).min() == pytest.approx(-1.2)
    assert np.linalg.eigvalsh(Population.from_dataframe(frame).covariance).min() > 0


def test_em_warns_if_it_does_not_converge(monkeypatch):
    monkeypatch.setattr(kalman, "MAX_EM_ITERATIONS", 2)
    with pytest.warns(DataWarning, match="did not converge in 2"):
        pop = Population.from_dataframe(reference.table(holes=0.3))
    with pytest.warns(DataWarning, match="did not converge") as caught:
        validation.held_out_evaluation(pop, n_splits=3)
    assert len(caught) == 1


@pytest.mark.parametrize("method", ["kalman", "adaptive"])
def test_completing_a_sparse_table_gives_intervals_that_hold(method):
    truth = reference.table(150, 30)
    sparse = reference.hide(truth, 0.7, seed=1)
    pop, holes = Population.from_dataframe(sparse), sparse.isna().to_numpy()
    filled = pop.complete(0.9, method=method)
    covered = ((filled.ci_lower <= truth) & (truth <= filled.ci_upper)).to_numpy()[holes]
    assert 0.87 < covered.mean() < 0.95
    errors = [
        (guess - truth).abs().to_numpy()[holes].mean() for guess in (filled.mean, sparse.mean())
    ]
    assert errors[0] < 0.7 * errors[1]
    assert pop.support.tolist() == sparse.count().tolist()
