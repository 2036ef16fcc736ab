"""What the two whole evaluations check beyond their scores."""

import numpy as np
import pandas as pd
import pytest

import reference
from skillinfer import DataWarning, Population, validation
from skillinfer.methods import GaussianPrediction

pytestmark = pytest.mark.filterwarnings("error::skillinfer.DataWarning")
QUICK = {"methods": ["kalman"], "n_splits": 4}


class Sure:
    def fit(self, rows, *, context):
        self.columns = context.columns
        return self

    def predict(self, observed, noise):
        return GaussianPrediction(
            np.tile(self.columns.mean, (len(observed), 1)), self.columns.std / 3
        )


@pytest.fixture(scope="module")
def bending():
    """Half of the features take off in the top fifth."""
    rng = np.random.default_rng(0)
    ability = rng.uniform(0, 1, (200, 1))
    values = 1 + ability + np.maximum(ability - 0.8, 0) * 5 * (np.arange(12) % 2)
    return Population.from_dataframe(pd.DataFrame(values + rng.normal(0, 0.03, values.shape)))


def test_the_extremes_are_tested_on_the_rest(bending):
    with pytest.warns(DataWarning, match="too narrow for the strongest entities: kalman covers"):
        found = validation.evaluate(bending, **QUICK)
    direct = validation.held_out_evaluation(
        bending, n_splits=1, order_by="level", methods=["kalman"]
    )
    extremes = found.extremes.set_index("fifth")
    assert extremes["coverage"]["strongest"] == pytest.approx(direct["calibration_coverage"].mean())
    assert extremes["falls_short"].to_dict() == {"strongest": True, "weakest": False}
    assert "are too narrow for the strongest fifth" in repr(found)
    assert f"they contained {extremes['coverage']['strongest']:.0%} of the true" in repr(found)
    assert validation.evaluate(bending, extremes=False, **QUICK).extremes.empty


def test_a_plan_is_tested_on_the_extremes_average_too(bending):
    with pytest.warns(DataWarning, match="est entities: .* of averages"):
        found = validation.evaluate_selection(
            bending, 1, method="kalman", n_splits=2, candidates=[0]
        )
    table = bending.matrix
    ordered = table.iloc[((table - table.mean()) / table.std()).mean(axis=1).argsort()]
    with pytest.warns(DataWarning, match="too strong"):
        shown = Population.from_dataframe(ordered[:160]).predict(
            ordered.iloc[160:, :1], 0.9, noise=0.02, targets={"all": list(range(12))}
        )
    covered = ordered[160:].mean(axis=1).between(shown.ci_lower["all"], shown.ci_upper["all"])
    measured = found.extremes.set_index(["fifth", "of"])["coverage"]["strongest", "averages"]
    assert measured == pytest.approx(covered.mean(), abs=0.08)


def test_a_low_coverage_is_never_shown_without_comment(pop):
    with pytest.warns(DataWarning, match=r"held-out entities: sure covers \d\d% of cells\.$"):
        validation.evaluate(pop, methods={"sure": Sure(), "kalman": "kalman"}, extremes=False)
    with pytest.warns(DataWarning, match="Sure covers .* of the scores on 'f3'"):
        validation.evaluate_selection(pop, 1, method=Sure(), targets=["f3"], extremes=False)


def test_cells_that_rule_a_score_are_named_with_the_scores_without_them(frame):
    frame.loc["e5", "f2"] = np.nan
    expected = validation.evaluate(Population.from_dataframe(frame), extremes=False, **QUICK)
    assert expected.ruling_cells.empty
    frame.loc["e5", "f2"] = -999
    with pytest.warns(DataWarning) as notes:
        found = validation.evaluate(Population.from_dataframe(frame), extremes=False, **QUICK)
    assert found.ruling_cells.to_numpy().tolist() == [["e5", "f2", -999]]
    assert found.to_dict()["verdict_without_ruling_cells"] == expected.conclusions[0].sentence
    rmse = expected.results.query("method == 'kalman'")["rmse"].mean()
    assert any(f"kalman {rmse:.3g} (not" in str(note.message) for note in notes)


def test_near_twins_are_reported_unless_they_are_kept_together(frame):
    runs = pd.concat([frame] * 3, ignore_index=True)
    pop = Population.from_dataframe(runs + np.random.default_rng(0).normal(0, 0.01, runs.shape))
    with pytest.warns(DataWarning, match=r"9\d% of the held-out entities have a near twin"):
        validation.evaluate(pop, extremes=False, **QUICK)
    apart = validation.evaluate(pop, groups=validation.twins(pop)["group"], extremes=False, **QUICK)
    assert apart.to_dict()["n_near_twins"] == 0


def test_a_binary_target_is_scored_by_the_interval_that_users_see():
    table = reference.table(400, 6)
    table["f0"] = (table["f0"] > table["f0"].median()).astype(float)
    pop, test = Population.from_dataframe(table), table.index[:150]
    options = {"candidates": ["f1"], "method": "adaptive", "obs_noise": 0, "test": test}
    measured = validation.target_agreement(pop, ["f0"], 1, ["random"], **options)["coverage"][0]
    shown = pop.replace(entities=table.index[150:]).predict(
        table.loc[test, ["f1"]], 0.9, 0, "adaptive", targets=["f0"]
    )
    seen = table.loc[test, "f0"].between(shown.ci_lower["f0"], shown.ci_upper["f0"]).mean()
    assert seen > 0.95
    assert measured == pytest.approx(seen, abs=0.015)


@pytest.mark.parametrize("shape", [(200, 4), (50, 3), (300, 2)])
def test_rows_that_merely_lie_densely_are_no_twins(shape):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(9 + rng.normal(size=(shape[0], 1)) + rng.normal(0, 0.25, shape))
    found = validation.evaluate(Population.from_dataframe(table), extremes=False, methods=["knn"])
    assert found.to_dict()["n_near_twins"] < 0.1 * sum(found.results.attrs["n_test"])


def test_min_support_leaves_a_curve_its_candidates(pop):
    curve = validation.selection_curve(pop, [2], n_splits=2, min_support=80)
    assert curve["rmse"].notna().all()
