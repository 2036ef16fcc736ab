import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import stats

import reference
from skillinfer import DataWarning, Population, validation
from skillinfer.metrics import METRICS, score
from skillinfer.validation import held_out_evaluation, held_out_job, held_out_predictions

KEYS = ["split", "entity", "frac_observed", "method"]
EVERY = ["kalman", "knn", "prior", "adaptive"]


def identical(a, b):
    assert_frame_equal(a.reset_index(drop=True), b.reset_index(drop=True), check_exact=True)


def test_the_default_run_on_onet(onet):
    results = held_out_evaluation(onet)
    assert list(results) == [*KEYS, *METRICS]
    assert len(results) == 10 * 178 * 3
    assert (results.attrs["n_train"], results.attrs["n_test"]) == ([716] * 10, [178] * 10)
    means = results.groupby("method")[list(METRICS)].mean()
    assert_allclose(means["rmse"], [0.094, 0.098, 0.183], atol=0.002)
    assert_allclose(
        means.loc["kalman", ["calibration_coverage", "crps"]], [0.897, 0.051], rtol=0.012
    )
    assert means.iloc[1:, -3:].isna().all(axis=None)
    delta = validation.transfer_delta(results, "rmse").iloc[0]
    assert_allclose(
        delta, [0.3, *means["rmse"][:2], means["rmse"]["kalman"] - means["rmse"]["knn"]]
    )


@pytest.mark.parametrize("fraction", [0.3, 0.8])
def test_predictions_come_from_the_training_rows_alone(frame, pop, fraction):
    cells = held_out_predictions(pop, fraction, n_splits=1, obs_noise=0.3)
    training = frame.drop(cells["entity"].unique())
    fitted = Population.from_dataframe(training)
    for (_, method), rows in cells.groupby(["entity", "method"]):
        row, hidden = rows["observed"].to_numpy(), rows["observed"].isna().to_numpy()
        mean, covariance = reference.condition(fitted.population_mean, fitted.covariance, row, 0.3)
        expected = {
            "kalman": mean,
            "knn": reference.knn(training.to_numpy(), row),
            "prior": training.mean(),
        }
        assert_allclose(rows["prediction"][hidden], np.asarray(expected[method])[hidden], rtol=1e-9)
        if method == "kalman":
            assert_allclose(rows["std"][hidden], np.sqrt(covariance.diagonal())[hidden], rtol=1e-9)


@pytest.mark.filterwarnings("ignore:ndcg_at_5")
@pytest.mark.parametrize("normalize", [False, True])
def test_every_figure_can_be_recomputed_from_the_cells(normalize):
    pop = Population.from_dataframe(reference.table(40, 16, holes=0.1), normalize)
    options = {"frac_observed": [0.2, 0.5], "n_splits": 2, "methods": EVERY}
    results = held_out_evaluation(pop, **options).set_index(KEYS)
    cells = held_out_predictions(pop, **options).query("observed != observed")
    for key, rows in cells.groupby(KEYS):
        offset, scale = rows.get("offset", 0), rows.get("scale", 1)
        expected = score((rows["truth"] - offset) / scale, (rows["prediction"] - offset) / scale)
        if rows["std"].notna().all():
            expected.iloc[-3:] = [
                rows["truth"].between(rows["ci_lower"], rows["ci_upper"]).mean(),
                (rows["log_likelihood"] + np.log(scale)).mean(),
                (rows["crps"] / scale).mean(),
            ]
        assert_allclose(results.loc[key].where(expected.notna()), expected, rtol=1e-9, atol=1e-12)
    assert results["ndcg_at_5"].notna().all()


def test_masks_are_uniform_and_noise_is_gaussian():
    pop = Population.from_dataframe(reference.table(2000, 10))
    noise = dict(zip(pop.feature_names, np.linspace(0.1, 1, 10), strict=True))
    seen = held_out_predictions(pop, obs_noise=noise, methods=["prior"]).dropna(subset="observed")
    assert stats.chisquare(seen["feature"].value_counts()).pvalue > 0.01
    z = (seen["observed"] - seen["truth"]) / seen["feature"].map(noise)
    assert stats.kstest(z, "norm").pvalue > 0.01


def test_a_larger_fraction_observes_a_superset():
    pop = Population.from_dataframe(reference.table(10, 100))
    cells = held_out_predictions(pop, [0.001, 0.29, 0.5], n_splits=1, methods=["prior"])
    seen = cells.pivot(index=["entity", "feature"], columns="frac_observed", values="observed")
    assert (seen.groupby("entity").count() == [1, 29, 50]).all(axis=None)
    assert seen[0.29].dropna().equals(seen[0.5][seen[0.29].notna()])


def test_added_methods_fractions_and_splits_change_no_row(holey):
    wide = held_out_evaluation(holey, [0.5, 0.3], n_splits=3, methods=EVERY)
    narrow = held_out_evaluation(holey, n_splits=2, methods=["knn", "adaptive"])
    identical(
        wide.query("frac_observed == 0.3 and split < 2 and method in ['knn', 'adaptive']"), narrow
    )


@pytest.mark.parametrize(
    ("shape", "holes"), [((3000, 130), 0), ((3000, 20), 0.3), ((300, 210), 0.02)]
)
@pytest.mark.parametrize("n_splits", [1, 2])
def test_the_thread_count_changes_no_bit(shape, holes, n_splits):
    pop = Population.from_dataframe(reference.table(*shape, holes=holes))
    methods = EVERY if n_splits == 1 else EVERY[:3]
    identical(
        *(held_out_evaluation(pop, 0.5, n_splits, methods=methods, n_threads=n) for n in (1, 3))
    )


def test_chunks_change_no_bit(holey, monkeypatch):
    whole = held_out_evaluation(holey, [0.3, 0.6], 2, methods=EVERY)
    monkeypatch.setattr(held_out_job, "_CHUNK_CELLS", 60)
    identical(held_out_evaluation(holey, [0.3, 0.6], 2, methods=EVERY), whole)


@given(st.integers(0, 10**6))
def test_column_order_and_with_normalize_units_change_nothing(seed):
    frame, rng = reference.table(30, 9, seed), np.random.default_rng(seed)
    moved = (frame * 10.0 ** rng.integers(-9, 9, 9)).iloc[:, rng.permutation(9)]
    a, b = (
        held_out_evaluation(Population.from_dataframe(t, True), n_splits=1, seed=seed)
        for t in (frame, moved)
    )
    assert_frame_equal(a, b, rtol=1e-7, atol=1e-9)


@pytest.mark.filterwarnings("ignore:Far from all other values")
@pytest.mark.parametrize("normalize", [False, True])
def test_one_test_row_changes_no_other(frame, normalize):
    def run():
        return held_out_evaluation(
            Population.from_dataframe(frame, normalize), n_splits=1, methods=EVERY
        )

    before = run()
    changed = before["entity"][0]
    frame.loc[changed] *= 3
    after, others = run(), before["entity"] != changed
    identical(after[others], before[others])
    assert (after["rmse"] != before["rmse"])[~others].all()


def test_two_processes_give_identical_frames():
    code = (
        "import pandas, skillinfer as s; r = s.validation.held_out_evaluation(s.datasets.onet(), "
        "n_splits=1, methods=['adaptive', 'knn']); print(pandas.util.hash_pandas_object(r).sum())"
    )
    first, second = (subprocess.check_output([sys.executable, "-c", code]) for _ in range(2))
    assert first == second


def test_holes_are_neither_revealed_nor_scored():
    frame = reference.table(50, 10, holes=0.3)
    frame.iloc[:4, 1:] = np.nan
    with pytest.warns(DataWarning, match="skipped 4 of 50"):
        cells = held_out_predictions(
            Population.from_dataframe(frame), 0.5, folds=5, methods=["knn"]
        )
    assert sum(cells.attrs["n_skipped"]) == 4
    counts, real = cells.groupby("entity")[["truth", "observed"]].count(), frame.count(axis=1)
    assert (counts["truth"] == real[counts.index]).all()
    assert (counts["observed"] == real[counts.index] // 2).all()


def test_a_column_without_spread_in_training_is_reported_and_not_scored(frame):
    frame["rare"] = [2.0] + [1.0] * 79
    with pytest.warns(DataWarning, match="'rare': constant or empty in some splits"):
        cells = held_out_predictions(Population.from_dataframe(frame), folds=4)
    scored = cells[cells["observed"].isna() & (cells["feature"] == "rare")]
    assert set(scored["split"]) == {0, 1, 2, 3} - set(cells["split"][cells["entity"] == "e0"])
    assert cells.attrs["unscored_features"] == ["rare"]


def test_a_fixed_set(pop):
    cells = held_out_predictions(pop, observe=["f7", "f2", "f3"], n_splits=2)
    assert (cells["observed"].notna() == cells["feature"].isin(["f2", "f3", "f7"])).all()
    assert set(cells["frac_observed"]) == {0.25}


def test_small_tables():
    results = held_out_evaluation(Population.from_dataframe(reference.table(12, 2)), methods=EVERY)
    assert results["rmse"].notna().all()
    assert results[["pearson_r", "precision_at_5"]].isna().all(axis=None)
    for shape, reason in (((12, 1), "at least 2 features"), ((2, 5), "at least 3 entities")):
        with pytest.raises(ValueError, match=reason):
            held_out_evaluation(Population.from_dataframe(reference.table(*shape)))


def test_warnings_come_once(frame):
    for table, message in (
        (frame - 20, "negative"),
        (frame.assign(f1=frame["f1"] * 99), "normalize=True"),
    ):
        with pytest.warns(DataWarning, match=message) as caught:
            held_out_evaluation(Population.from_dataframe(table))
        assert [warning.filename for warning in caught] == [__file__]


def test_categories_and_progress(frame, capsys):
    pop = Population.from_dataframe(frame.rename(columns={"f0": "Skill:Writing"}))
    cells = held_out_predictions(pop, n_splits=2, progress=True)
    assert set(cells["category"]) == {"Skill", "other"}
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(
            ({"frac_observed": bad}, "frac_observed must")
            for bad in (0, 1, -0.5, [], [0.3, 0.3], "0.3")
        ),
        ({"n_splits": 0}, "n_splits"),
        ({"obs_noise": -1}, "obs_noise"),
        ({"obs_noise": pd.Series({"f0": 1.0})}, "obs_noise has no value for 'f1'"),
        ({"seed": -1}, "seed"),
        ({"methods": []}, "methods is empty"),
        ({"methods": ["knn", "knn"]}, "repeats 'knn'"),
        ({"n_threads": 0}, "n_threads"),
        ({"folds": 81}, "only 80 entities"),
        ({"observe": []}, "at least one feature"),
        ({"executor": 3}, "executor must be"),
    ],
)
def test_bad_arguments(pop, options, message):
    with pytest.raises(ValueError, match=message):
        held_out_evaluation(pop, **options)
