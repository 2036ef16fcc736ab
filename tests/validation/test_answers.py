"""The sentences that an evaluation opens with claim no more than was found."""

import warnings
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from skillinfer import Population
from skillinfer.validation import Conclusion, evaluate, evaluate_selection
from skillinfer.validation.answers import choice_lines, error_texts, interval_lines
from skillinfer.validation.coverage import Coverage

PAIRS = pd.DataFrame(combinations(["x", "y", "prior"], 2), columns=["a", "b"])
NO_EXTREMES = pd.DataFrame()


@pytest.mark.parametrize(
    ("leader", "tied", "last"),
    [
        ("x", [], "Use x: it beats y and prior by more than noise."),
        ("x", ["y"], "Use x or y; x beats prior by more than noise."),
        ("x", ["prior"], "x is not shown to beat guessing each feature's average."),
        ("prior", ["y"], "No method is shown to beat guessing each feature's average."),
        ("prior", [], "Guess each feature's average (prior): it beats x and y by more than noise."),
    ],
)
def test_a_method_is_advised_only_if_it_beats_the_average(leader, tied, last):
    lines = choice_lines(Conclusion(0.3, leader, tied, {}, ""), "rmse", PAIRS, 5)
    assert lines[-1] == last
    assert lines[0].startswith("No result") == bool(tied)


@pytest.mark.parametrize(
    ("share", "n", "words"),
    [
        (0.9, 500, "held"),
        (0.86, 500, "nearly held"),
        (0.8, 10, "may be too narrow"),
        (0.8, 500, "are too narrow"),
    ],
)
def test_low_coverage_is_never_said_to_hold(share, n, words):
    (line,) = interval_lines("x", [Coverage.of_rate("x", "cells", share, n)], NO_EXTREMES)
    assert line == f"The 90% intervals of x {words}: they contained {share:.0%} of the true values."


def test_another_methods_shortfall_is_said_too():
    found = [
        Coverage.of_rate(name, "cells", share, 500) for name, share in (("x", 0.9), ("y", 0.5))
    ]
    assert interval_lines("x", found, NO_EXTREMES)[1] == "Those of y are too narrow (50%)."


def test_errors_on_the_unit_scale_are_not_called_the_tables_units():
    assert error_texts(0.0712, 0.2, normalize=True) == (
        "7.1% of a feature's range in the table",
        "20.0%",
    )
    assert error_texts(6.44, 14.91, normalize=False) == ("6.4 in the table's units", "14.9")


def generated(shared):
    """Six features of unlike spread, with so much of one common factor."""
    rng = np.random.default_rng(0)
    values = (shared * rng.normal(size=(120, 1)) + rng.normal(size=(120, 6))) * np.arange(1, 7)
    return pd.DataFrame(100 + values, columns=list("abcdef"))


QUICK = {"method": "kalman", "extremes": False}


@pytest.mark.parametrize(("shared", "is_doubted"), [(0, True), (3, False)])
@pytest.mark.parametrize("targets", [None, ["a"]])
def test_a_plan_says_when_inferring_is_no_better_than_guessing(shared, is_doubted, targets):
    pop = Population.from_dataframe(generated(shared))
    found = evaluate_selection(pop, 2, targets=targets, candidates=list("bcdef"), **QUICK)
    assert ("inferring is not shown to beat that" in str(found)) == is_doubted


def test_a_plan_says_how_many_features_had_no_cost():
    pop = Population.from_dataframe(generated(3))
    found = evaluate_selection(pop, budget=2, costs={"a": 1, "b": 1}, **QUICK)
    assert "4 features without a cost could not be chosen." in str(found)


def test_one_split_shows_no_spread():
    pop = Population.from_dataframe(generated(3))
    assert "±" not in str(evaluate(pop, methods=["kalman"], n_splits=1, extremes=False))


@pytest.mark.filterwarnings("ignore:skipped:skillinfer.DataWarning")
def test_a_fifth_that_could_not_be_tested_is_named_and_coverage_has_one_figure():
    table = generated(3)
    table.loc[table.sum(axis=1).nlargest(40).index, "b":] = np.nan
    table.loc[table["b"].isna(), "a"] += 100
    found = evaluate(Population.from_dataframe(table), methods=["kalman"], n_splits=3)
    answer, scores = found.overview()[:2]
    assert any(line.startswith("The strongest fifth could not be tested") for line in answer)
    assert f"contained {scores.loc['kalman', 'inside 90% interval']} of" in " ".join(answer)


def test_a_restated_warning_points_at_the_caller():
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        evaluate_selection(Population.from_dataframe(generated(1)), 1, method="kalman", n_splits=2)
    assert {each.filename for each in heard if "too narrow" in str(each.message)} == {__file__}


def test_a_feature_that_is_named_as_an_attribute_gets_the_remedy():
    with pytest.raises(KeyError, match="is a feature, unless read with text="):
        evaluate(Population.from_dataframe(generated(1)), groups="a")


def test_small_folds_do_not_outvote_a_large_one_on_coverage():
    table = generated(3)
    table.iloc[:96] += np.random.default_rng(1).normal(size=(96, 6)) * np.arange(1, 7) * 3
    families = pd.Series([0] * 96 + [1, 2, 3, 4] * 6)
    pop = Population.from_dataframe(table)
    found = evaluate(pop, methods=["kalman"], groups=families, folds=5, extremes=False)
    share = found.results.query("method == 'kalman'")["calibration_coverage"].mean()
    answer, scores = found.overview()[:2]
    assert f"are too narrow: they contained {share:.0%} of" in " ".join(answer)
    assert scores.loc["kalman", "inside 90% interval"] == f"{share:.0%}"
