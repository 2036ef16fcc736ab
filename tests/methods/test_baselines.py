"""diagonal, block-diagonal, pmf and gmm-kalman, against NumPy, SciPy and scikit-learn."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture

import reference
from skillinfer import DataWarning, Population, Profile, datasets, validation
from skillinfer._fits import fits_of
from skillinfer.cli.parsing import methods_of
from skillinfer.methods import BlockDiagonal, GmmKalman, Pmf, gmm_kalman
from skillinfer.methods.mixture import log_densities
from skillinfer.sklearn import ProfileImputer

pytestmark = pytest.mark.filterwarnings("ignore::skillinfer.DataWarning")

NAMES = ["a: 1", "a: 2", "a: 3", "b: 1", "b: 2", "c: 1"]
METHODS = ["diagonal", "block-diagonal", Pmf(rank=2), "gmm-kalman"]
each_method = pytest.mark.parametrize("method", METHODS, ids=str)
GIVEN = {"a: 1": 0.4, "b: 2": -0.7}


def clusters(n=150, holes=0.0, seed=0, apart=3.0):
    rng = np.random.default_rng(seed)
    centres, roots = apart * rng.normal(size=(3, 6)), rng.normal(size=(3, 6, 6)) / 3 + np.eye(6)
    which = rng.choice(3, n, p=[0.5, 0.3, 0.2])
    values = centres[which] + np.einsum("nij,nj->ni", roots[which], rng.normal(size=(n, 6)))
    return pd.DataFrame(values, columns=NAMES).mask(rng.random((n, 6)) < holes)


def conditioned(mean, sigma, row, noise):
    seen = ~np.isnan(row)
    measured = sigma[np.ix_(seen, seen)] + noise**2 * np.eye(seen.sum())
    density = stats.multivariate_normal(mean[seen], measured).logpdf(row[seen])
    return *reference.condition(mean, sigma, row, noise), density


def assert_conditions_on(pop, method, sigma):
    row = np.full(len(sigma), np.nan)
    row[[0, 4]] = 0.4, -0.7
    mean, covariance, _ = conditioned(np.asarray(pop.population_mean), sigma, row, 0.3)
    found = fits_of(pop).model(method).predict(row[None], np.full(len(row), 0.3))
    np.testing.assert_allclose(found.mean[0], mean, atol=1e-9)
    np.testing.assert_allclose(found.std[0], np.sqrt(covariance.diagonal()), atol=1e-9)
    np.testing.assert_allclose(found.covariance(0), covariance, atol=1e-9)


def means(pop, method, given=GIVEN):
    return pop.profile(method=method).observe_many(given).mean().to_numpy()


@pytest.mark.parametrize("has_rows", [True, False])
def test_diagonal_and_blocks_are_kalman_with_zeros(has_rows):
    pop = Population.from_dataframe(clusters())
    sigma = np.asarray(pop.covariance)
    if not has_rows:
        pop = Population.from_covariance(sigma, NAMES, pop.population_mean)
    for method, codes in [
        ("diagonal", range(6)),
        ("block-diagonal", [0, 0, 0, 1, 1, 2]),
        (BlockDiagonal(blocks=[["a: 1", "c: 1"], ["a: 2", "b: 2"]]), [0, 1, 2, 3, 1, 0]),
    ]:
        assert_conditions_on(pop, method, sigma * np.equal.outer(codes, codes))


@pytest.mark.parametrize("rank", [1, 3, 5, 6, 50])
def test_pmf_has_the_correlations_of_probabilistic_pca(rank):
    table = clusters()
    pca = PCA(min(rank, 6)).fit(table / table.std())
    correlation = pca.get_covariance()
    np.fill_diagonal(correlation, 1)
    pop = Population.from_dataframe(table, covariance="sample")
    assert_conditions_on(pop, Pmf(rank=rank), correlation * np.outer(table.std(), table.std()))


def test_a_wide_table_gives_what_its_matrix_would():
    rng, size = np.random.default_rng(0), 1002
    values = rng.normal(size=(12, 3)) @ rng.normal(size=(3, size)) + rng.normal(size=(12, size))
    pop = Population.from_dataframe(pd.DataFrame(values))
    dense = Population.from_covariance(pop.covariance, range(size), pop.population_mean)
    few = BlockDiagonal(blocks=[range(3), range(3, 900)])
    many = BlockDiagonal(blocks=np.arange(size).reshape(-1, 3))
    for method in ("diagonal", few, many, Pmf(rank=2)):
        ours, theirs = (
            each.profile(method=method).observe_many({0: 1.0, 7: -1.0, 950: 2.0})
            for each in (pop, dense)
        )
        np.testing.assert_allclose(ours.mean(), theirs.mean(), atol=1e-8)
        np.testing.assert_allclose(ours.std(), theirs.std(), atol=1e-8)
        with pytest.warns(DataWarning, match="this method's interval"):
            ours.match_score(dict.fromkeys(range(size), 1))
    with pytest.raises(ValueError, match="at most 1,000 features"):
        pop.fit("gmm-kalman")


def test_blocks_in_any_form_are_one_setting():
    forms = [
        [["a", "b"], ["c"]],
        {"x": ["a", "b"], "y": {"c"}},
        {"a": 1, "b": 1, "c": 2, "d": None},
        pd.Series(["x", "x", "y"], ["a", "b", "c"]),
    ]
    assert len({BlockDiagonal(blocks=form) for form in forms}) == 1
    for faulty in ("ab", 3, [], ["a", "b"], [["a"], ["a"]], {"x": ["a"], "y": 1}):
        with pytest.raises(ValueError, match="blocks"):
            BlockDiagonal(blocks=faulty)
    with pytest.raises(ValueError, match="'z': no such feature"):
        Population.from_dataframe(clusters()).fit(BlockDiagonal(blocks=[["a: 1", "z"]]))


def test_default_blocks_are_scales_where_there_are_no_categories(tmp_path):
    pop, given = Population.from_dataframe(clusters().set_axis(list("uvwxyz"), axis=1)), {"u": 1}
    with pytest.warns(DataWarning, match="same as kalman"):
        pop = pop.fit("block-diagonal")
    np.testing.assert_array_equal(means(pop, "block-diagonal", given), means(pop, "kalman", given))
    items = pd.DataFrame({"feature": list("uvwxyz"), "scale": list("ppqqpq")})
    scaled = pop.replace(instrument=items)
    np.testing.assert_array_equal(
        means(scaled, "block-diagonal", given),
        means(pop, BlockDiagonal(blocks=[list("uvy"), list("wxz")]), given),
    )
    options = {"n_splits": 1, "methods": ["block-diagonal"], "checkpoint": tmp_path}
    validation.held_out_evaluation(pop, **options)
    with pytest.raises(ValueError, match="scales"):
        validation.held_out_evaluation(scaled, **options)


@pytest.mark.parametrize(
    "labels",
    [
        pd.Index([9, 8, 7, 6, 5, 4]),
        pd.Index([0.5, 1, 2, 3, 4, 5]),
        pd.date_range("2020", periods=6),
        pd.MultiIndex.from_product([["p", "q"], [1, 2, 3]]),
    ],
)
def test_given_blocks_survive_saving_and_narrowing(labels, tmp_path):
    method = BlockDiagonal(blocks=[labels[:2], labels[2:]])
    pop = Population.from_dataframe(clusters().set_axis(labels, axis=1)).fit(method)
    pop.save(tmp_path / "model")
    loaded = Population.load(tmp_path / "model")
    assert loaded.methods["block-diagonal"] == method
    for each in (loaded, loaded.replace(features=labels[:4])):
        moves = means(each, "block-diagonal", {labels[0]: 3.0}) - each.population_mean
        assert np.flatnonzero(moves).tolist() == [0, 1]


def test_densities_are_scipys_for_any_holes():
    rows = clusters(60, holes=0.45).to_numpy()
    sigma = clusters().cov().to_numpy()
    expected = [
        0.0 if np.isnan(row).all() else conditioned(np.zeros(6), sigma, row, 0.0)[2] for row in rows
    ]
    np.testing.assert_allclose(log_densities(rows, sigma), expected, atol=1e-9)


def components(table, count=3):
    model = fits_of(Population.from_dataframe(table)).model(GmmKalman(n_components=count))
    order = np.argsort(model.weights)
    return model.weights[order], model.means[order], model.covariances[order]


@pytest.mark.parametrize(("prior_rows", "tolerance"), [(0, 1e-3), (None, 0.1)])
def test_the_mixture_is_scikit_learns_but_for_its_prior(prior_rows, tolerance, monkeypatch):
    if prior_rows is not None:
        monkeypatch.setattr(gmm_kalman, "_PRIOR_ROWS", prior_rows)
        monkeypatch.setattr(gmm_kalman, "_TOLERANCE", 1e-10)
    table = clusters(3000, apart=1.5)
    theirs = GaussianMixture(3, tol=1e-10, reg_covar=0, n_init=2, random_state=0).fit(table)
    order = np.argsort(theirs.weights_)
    expected = theirs.weights_, theirs.means_, theirs.covariances_
    for ours, wanted in zip(components(table), expected, strict=True):
        np.testing.assert_allclose(ours, wanted[order], atol=tolerance)


def test_holes_leave_the_components_where_they_were():
    whole, holed = components(clusters(3000)), components(clusters(3000, holes=0.25))
    for ours, wanted, tolerance in zip(holed, whole, (0.01, 0.1, 0.25), strict=True):
        np.testing.assert_allclose(ours, wanted, atol=tolerance)


def test_the_prediction_is_the_reweighted_mixture():
    model = fits_of(Population.from_dataframe(clusters(600))).model("gmm-kalman")
    row = np.full(6, np.nan)
    row[0] = model.means[:2, 0].mean()
    parts = [
        conditioned(*each, row, 2.0) for each in zip(model.means, model.covariances, strict=True)
    ]
    centres, spreads, logs = map(np.array, zip(*parts, strict=True))
    spreads *= (600 + 2) / (600 - 2)  # for the two further means
    shares = model.weights * np.exp(logs) / (model.weights @ np.exp(logs))
    assert np.sort(shares)[-2] > 0.1
    mean = shares @ centres
    joint = np.einsum("k,kij->ij", shares, spreads) + np.cov(centres.T, aweights=shares, ddof=0)
    normals = stats.norm(centres, np.sqrt(np.einsum("kii->ki", spreads)))
    found, weights = model.predict(row[None], np.full(6, 2.0)), np.arange(6.0)
    np.testing.assert_allclose(found.mean[0], mean)
    np.testing.assert_allclose(found.covariance(0), joint)
    np.testing.assert_allclose(found.std[0] ** 2, joint.diagonal())
    np.testing.assert_allclose(found.combined_std(weights[None]) ** 2, weights @ joint @ weights)
    for p in (1e-12, 0.05, 0.3, 0.5, 0.95):
        np.testing.assert_allclose(shares @ normals.cdf(found.quantile(p)), p, rtol=1e-8)
    truth = mean + np.linspace(-3, 3, 6) * found.std[0]
    below, scores = shares @ normals.cdf(truth), found.cell_scores(truth[None], 1)
    np.testing.assert_allclose(found.cdf(truth[None])[0], below)
    np.testing.assert_allclose(scores.log_likelihood[0], np.log(shares @ normals.pdf(truth)))
    np.testing.assert_array_equal(scores.covered[0], (below > 0.05) & (below < 0.95))
    offsets = np.linspace(0, 60, 6001)[:, None, None]
    squares = (shares @ normals.cdf(truth - offsets)) ** 2
    squares += (shares @ normals.sf(truth + offsets)) ** 2
    np.testing.assert_allclose(scores.crps[0], integrate.simpson(squares, dx=0.01, axis=0), 1e-6)


def test_a_mixture_gains_on_clusters_and_covers():
    pop = Population.from_dataframe(clusters(900, holes=0.1))
    results = validation.held_out_evaluation(pop, 0.5, 2, methods=["gmm-kalman", "kalman"])
    scores = results.groupby("method")[["crps", "calibration_coverage"]].mean()
    assert scores["crps"]["gmm-kalman"] < 0.9 * scores["crps"]["kalman"]
    assert 0.87 < scores["calibration_coverage"]["gmm-kalman"] < 0.94


def test_a_sparse_table_without_clusters_is_still_covered():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(90, 1)) + rng.normal(size=(90, 30)) / 2
    # Weak entities take the first features and strong ones the last, as on a leaderboard.
    gaps = np.abs(values.mean(axis=1)[:, None] - np.linspace(-1.5, 1.5, 30))
    pop = Population.from_dataframe(pd.DataFrame(values).mask(gaps + rng.random((90, 30)) > 1.3))
    results = validation.held_out_evaluation(pop, n_splits=2, methods=["gmm-kalman"])
    assert 0.85 < results["calibration_coverage"].mean() < 0.97


def test_one_component_or_few_rows_are_kalman():
    pop = Population.from_dataframe(clusters(12))
    with pytest.warns(DataWarning, match="1 of its 3 components"):
        np.testing.assert_array_equal(means(pop, "gmm-kalman"), means(pop, "kalman"))
    np.testing.assert_array_equal(means(pop, GmmKalman(n_components=1)), means(pop, "kalman"))
    stored = pop.profile(method="gmm-kalman").observe_many(GIVEN).to_json()
    np.testing.assert_array_equal(Profile.from_json(stored).mean(), means(pop, "kalman"))


def test_a_mixture_has_the_same_bits_on_any_threads():
    code = """
import hashlib, warnings, skillinfer
warnings.simplefilter("ignore")
table = skillinfer.datasets.onet().matrix[:200]
table = table.mask(table > 0.9)
pop = skillinfer.Population.from_dataframe(table).fit("gmm-kalman", seed=3)
upper = pop.predict(table, method="gmm-kalman").ci_upper
print(hashlib.sha256(upper.to_numpy().tobytes()).digest())
"""
    digests = {
        subprocess.check_output(
            [sys.executable, "-c", code],
            env=os.environ | {"OMP_NUM_THREADS": count, "OPENBLAS_NUM_THREADS": count},
        )
        for count in "12"
    }
    assert len(digests) == 1


@each_method
def test_units_and_idle_columns_change_nothing(method):
    table, units = clusters(holes=0.2), pd.Series([1e6, 1, 1e-5, 3, 40, 1], NAMES)
    plain = Population.from_dataframe(table).profile(method=method).observe_many(GIVEN)
    other = Population.from_dataframe((table * units + 7).assign(constant=2.0, empty=np.nan))
    given = {name: value * units[name] + 7 for name, value in GIVEN.items()}
    found = other.profile(method=method).observe_many(given | {"constant": 2.0})
    np.testing.assert_allclose((found.mean()[NAMES] - 7) / units, plain.mean(), atol=1e-6)
    np.testing.assert_allclose(found.std()[NAMES] / units, plain.std(), atol=1e-6)
    assert found.mean()["constant"] == 2.0
    assert np.isnan(found.mean()["empty"])


@each_method
def test_it_is_stored_and_pickled_whole(method, tmp_path):
    pop = Population.from_dataframe(clusters(holes=0.1)).fit(method, seed=5)
    name = getattr(method, "name", method)
    pop.save(tmp_path / "model")
    profile = pop.profile(method=name).observe_many(GIVEN)
    for other in (Population.load(tmp_path / "model"), pickle.loads(pickle.dumps(pop))):
        np.testing.assert_array_equal(means(other, name), profile.mean())
    for other in (Profile.from_json(profile.to_json()), pickle.loads(pickle.dumps(profile))):
        pd.testing.assert_frame_equal(other.predict(), profile.predict())


@each_method
def test_it_works_wherever_a_method_does(method):
    table = clusters(60, holes=0.1).assign(**{"c: 2": np.arange(60) % 2, "c: 3": 1.0})
    pop = Population.from_dataframe(table)
    profile = pop.profile(prior_entity=0, method=method).observe("a: 1", 1.0, noise=0)
    assert profile.mean()["a: 1"] == pytest.approx(1.0)
    assert profile.std()["a: 1"] == 0
    assert np.isfinite(profile.sample(3, seed=0)).all(axis=None)
    assert profile.match_score({"a: 2": 1, "b: 1": 1}).std > 0
    assert "a: 1" not in profile.suggest(2).features
    assert len(pop.select(2, method=method).features) == 2
    completed = pop.complete(method=method)
    assert (completed.ci_lower <= completed.ci_upper).all(axis=None)
    chances = pop.predict(table.iloc[:2, :3], method=method).probabilities()
    np.testing.assert_allclose(chances.groupby(["entity", "feature"])["probability"].sum(), 1)
    assert np.isfinite(ProfileImputer(method=method).fit_transform(table)).all()
    cells = validation.held_out_predictions(pop, n_splits=1, methods=[method])
    assert cells["pit"].dropna().between(0, 1).all()
    assert len(validation.selection_curve(pop, n_splits=1, method=method))


def test_the_imputer_finds_blocks_by_integer_labels():
    table = clusters(holes=0.1).set_axis(range(10, 16), axis=1)
    filled = ProfileImputer(method=BlockDiagonal(blocks=[[10, 11]])).fit_transform(table)
    assert len(set(filled[table[10].isna(), 0])) > 1
    assert len(set(filled[table[12].isna(), 2])) == 1


def test_the_commands_parse_them():
    typed = "block-diagonal,gmm-kalman(n_components=5),block-diagonal(blocks=[['a','b'],['c']])"
    assert list(methods_of([typed]).values()) == [
        "block-diagonal",
        GmmKalman(n_components=5),
        BlockDiagonal(blocks=[["a", "b"], ["c"]]),
    ]


def test_piaac_is_a_prior_without_rows():
    pop = datasets.piaac_prior()
    assert (len(pop.entity_names), len(pop.feature_names)) == (0, 9)
    assert pop.profile().observe("literacy", 0.9).mean()["numeracy"] == pytest.approx(0.845, 1e-2)
    with pytest.raises(ValueError, match="numeracy"):
        pop.profile().observe("numeracy", 1.5)
    with pytest.raises(ValueError, match="needs a table"):
        pop.fit("gmm-kalman")
