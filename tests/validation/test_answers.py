"""The sentences that an evaluation opens with claim no more than was found."""

from itertools import combinations

import pandas as pd
import pytest

from skillinfer.validation import Conclusion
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
    assert error_texts(0.0712, 0.2, normalize=True) == ("7.1% of a feature's range", "20.0%")
    assert error_texts(6.44, 14.91, normalize=False) == ("6.4 in the table's units", "14.9")
