import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from skillinfer.evaluation import pool

Q, U = [2.1, 2.6, 1.7, 2.4, 3.0], [0.30, 0.26, 0.35, 0.28, 0.33]


@pytest.mark.parametrize(
    ("df_complete", "expected"),
    [
        (None, [16.687617252, 0.541441161447, 0.729422232037, 3.99057776796]),
        (math.inf, [16.687617252, 0.541441161447, 0.729422232037, 3.99057776796]),
        (22, [6.38065949096, 0.598412032162, 0.498568324781, 4.22143167522]),
    ],
)
def test_against_r_mice(df_complete, expected):
    """The values are those of mice 3.19.0's pool.scalar(Q, U, n, k = 3), for n = Inf and 25."""
    pooled = pool(Q, U, df_complete=df_complete)
    assert (pooled.estimate, pooled.std**2) == pytest.approx((2.36, 0.5956))
    found = [pooled.df, pooled.missing_information, pooled.ci_lower, pooled.ci_upper]
    assert found[:2] == pytest.approx(expected[:2], rel=1e-9)
    assert found[2:] == pytest.approx(expected[2:], rel=5e-9)  # SciPy 1.11's t quantile is 2e-9 off
    assert pooled.p_value == pytest.approx(2 * stats.t.sf(2.36 / pooled.std, expected[0]))
    assert type(pooled.estimate) is float


def test_against_statsmodels():
    sm = pytest.importorskip("statsmodels.api")
    from statsmodels.imputation import mice

    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(60, 3)) + rng.normal(size=(60, 1)), columns=list("yab"))
    frame.loc[:20, "a"] = np.nan
    theirs = mice.MICE("y ~ a + b", sm.OLS, mice.MICEData(frame), n_skip=0)
    expected, fits = theirs.fit(n_burnin=1, n_imputations=4), theirs.results_list
    pooled = pool([fit.params for fit in fits], [fit.bse**2 for fit in fits])
    assert list(pooled.estimate.index) == ["Intercept", "a", "b"]
    np.testing.assert_allclose(pooled.estimate, expected.params)
    np.testing.assert_allclose(pooled.std, expected.bse)
    np.testing.assert_allclose(pooled.missing_variance, expected.frac_miss_info)


def test_every_layout_gives_the_same():
    q, u = pd.DataFrame({"a": Q, "b": Q[::-1]}), pd.DataFrame({"a": U, "b": np.multiply(U, 3)})
    expected = pool(q, u).to_frame()
    assert expected.loc["a", "ci_lower"] == pool(Q, U).ci_lower
    for given in (
        (q, u.iloc[::-1, ::-1]),
        ((row for _, row in q.iterrows()), [row[::-1] for _, row in u.iterrows()]),
        (q.to_dict("records"), u.to_numpy()),
        (q.to_numpy(), u),
    ):
        pd.testing.assert_frame_equal(pool(*given).to_frame(), expected)
    np.testing.assert_array_equal(pool(q.to_numpy(), u.to_numpy()).std, expected["std"])
    assert pool(q["a"], u["a"][::-1]).std == expected.loc["a", "std"]


def test_equal_estimates_leave_the_analysis_as_it_was():
    pooled = pool([0.1] * 3, [4.0] * 3, 0.9)
    assert (pooled.estimate, pooled.std, pooled.df) == (0.1, 2, math.inf)
    assert pooled.missing_information == 0
    assert pooled.ci_upper == pytest.approx(0.1 + 2 * stats.norm.ppf(0.95))
    assert pool([0.1] * 3, [4.0] * 3, df_complete=10).df == pytest.approx(10 * 11 / 13)


@pytest.mark.parametrize("df_complete", [None, 10])
def test_zero_variances(df_complete):
    pooled = pool([1, 2, 3], [0, 0, 0], df_complete=df_complete)
    assert (pooled.df, pooled.missing_information) == (2, 1)
    assert pooled.ci_upper == pytest.approx(2 + stats.t.ppf(0.975, 2) * math.sqrt(4 / 3))
    certain = pool([[1, 0], [1, 0]], np.zeros((2, 2)), df_complete=df_complete)
    assert certain.ci_lower.tolist() == certain.ci_upper.tolist() == [1, 0]
    assert certain.p_value.tolist() == [0, 1]
    assert "inf" in repr(certain)


def test_it_prints_a_table():
    pooled = pool(pd.DataFrame({"<b>": Q}), pd.DataFrame({"<b>": U}))
    assert "5 imputations, with 95% intervals" in repr(pooled)
    assert " ".join(repr(pooled).split()[-8:]) == "<b> 2.36 0.77 0.73 3.99 0.007 16.7 54%"
    assert "&lt;b&gt;" in pooled._repr_html_()


AB, AC = pd.Series({"a": 1.0, "b": 2.0}), pd.Series({"a": 1.0, "c": 2.0})


@pytest.mark.parametrize(
    ("estimates", "variances", "options", "message"),
    [
        ([1.0], [1.0], {}, "has 1 imputation; it takes at least 2"),
        ([], [], {}, "has 0 imputations"),
        (1.0, 1.0, {}, "must list an entry for each imputation"),
        (Q, U[1:], {}, r"variances has shape \(4,\)"),
        ([1, np.nan], [1, 1], {}, "estimates has nan in imputation 2"),
        ([AB, AB], [AB, AB * [1, np.inf]], {}, "variances has inf for 'b' in imputation 2"),
        ([1, 2], [1, -1], {}, "cannot be negative"),
        ([AB, AC], [AB, AB], {}, "estimates lacks 'b' in imputation 2"),
        ([AB, AB], [AC, AC], {}, "variances lacks 'b' in imputation 1"),
        ([AB[:1], AB], [AB, AB], {}, "has 'b' in imputation 2"),
        ([[1, 2], [1]], [[1, 2], [1]], {}, "differs in length"),
        ([AB, AB], [np.eye(2)] * 2, {}, "not a matrix"),
        (["x", "y"], [1, 1], {}, "must hold numbers"),
        (Q, U, {"level": 95}, "pass 0.95"),
        (Q, U, {"df_complete": 0}, "must be above 0"),
    ],
)
def test_bad_input(estimates, variances, options, message):
    with pytest.raises(ValueError, match=message):
        pool(estimates, variances, **options)
