import numpy as np
import pandas as pd
import pytest

import reference
from skillinfer import Population, evaluation, validation


def results_of(metric, copies=1, **scores):
    rows = [
        (split, entity, 0.3, method, value)
        for method, values in scores.items()
        for split, value in enumerate(values)
        for entity in range(copies)
    ]
    frame = pd.DataFrame(rows, columns=["split", "entity", "frac_observed", "method", metric])
    frame.attrs["test_fraction"] = 0.2
    return frame


@pytest.mark.parametrize("copies", [1, 500])
def test_the_unit_is_the_split(copies):
    results = results_of("rmse", copies, a=[1, 2, 0, 1, 1], b=[0] * 5)
    row = validation.compare(results).iloc[0]
    assert (row["verdict"], round(row["p_value"], 3)) == ("no result", 0.103)
    summary = validation.summarize(results).iloc[0]
    assert (summary["n_splits"], summary["std"]) == (5, pytest.approx(np.std([1, 2, 0, 1, 1])))


def test_each_metric_has_its_direction(pop):
    results = validation.held_out_evaluation(pop, [0.3, 0.6], methods=["kalman", "prior"])
    for metric in ("rmse", "mae", "pearson_r", "r_squared"):
        assert validation.compare(results, metric)["verdict"].tolist() == ["better", "better"]
    assert validation.compare(results, "crps").empty
    assert len(validation.summarize(results).query("metric == 'crps'")) == 2


def test_coverage_counts_both_ways_unless_features_are_discrete():
    wobble = np.linspace(-0.002, 0.002, 8)
    results = results_of("calibration_coverage", wide=0.98 + wobble, narrow=0.87 - wobble)
    assert validation.compare(results, "calibration_coverage")["verdict"][0] == "worse"
    results.attrs["discrete_share"] = 1.0
    assert validation.compare(results, "calibration_coverage")["verdict"][0] == "better"


def test_a_mass_is_never_ranked_against_a_density():
    pop = Population.from_dataframe((reference.table(200, 15).rank(pct=True) * 4.99).astype(int))
    results = validation.held_out_evaluation(pop, n_splits=5, methods=["adaptive", "kalman"])
    assert results.attrs["discrete_share"] == 1
    row = validation.compare(results, "mean_log_likelihood").iloc[0]
    assert row["verdict"] == "no result"
    assert "probability mass" in row["sentence"]


def test_one_split_gives_no_verdict(pop):
    verdicts = validation.compare(validation.held_out_evaluation(pop, n_splits=1))
    assert set(verdicts["verdict"]) == {"no result"}


def test_slices_and_worst_cases_work_on_the_cells(pop):
    cells = validation.held_out_predictions(pop, n_splits=3, methods=["kalman"])
    errors = (cells["prediction"] - cells["truth"]).abs()[cells["observed"].isna()]
    slices = evaluation.slice_errors(cells, by="feature")
    assert sorted(slices["mae"]) == pytest.approx(sorted(errors.groupby(cells["feature"]).mean()))
    assert evaluation.worst(cells, 1)["truth"].iloc[0] == cells["truth"][errors.idxmax()]


def test_bad_input():
    results = results_of("rmse", a=[1, 2], b=[2, 4])
    with pytest.raises(ValueError, match="unknown metric 'rsme'"):
        validation.compare(results, "rsme")
    with pytest.raises(ValueError, match="must come from"):
        validation.summarize(results.drop(columns="split"))
    results.attrs.clear()
    with pytest.raises(ValueError, match="pass test_fraction="):
        validation.compare(results)
