import numpy as np
import pandas as pd
import pytest

import reference
from skillinfer import DataWarning, Population
from skillinfer.evaluation import pool
from skillinfer.methods import GaussianPrediction

pytestmark = pytest.mark.filterwarnings("ignore::skillinfer.DataWarning")
LEVELS = {"five": range(1, 6), "yes": [0, 1], "slider": range(-50, 51)}


def survey(n, seed=0):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(n, 1)) + rng.normal(size=(n, 6))
    columns = {
        "first": z[:, 0],
        "five": (4 - z[:, 1]).round().clip(1, 5),
        "yes": (z[:, 2] > 0.7) * 1.0,
        "slider": (5 * z[:, 3]).round().clip(-50, 50),
        "floor": np.maximum(z[:, 4], 0),
        "free": 1e6 + 1e3 * z[:, 5],
    }
    return pd.DataFrame(columns, [f"e{i}" for i in range(n)])


def population(table, **options):
    return Population.from_dataframe(table, levels=LEVELS, bounds={"floor": (0, None)}, **options)


class Marginal:
    """It has a spread but no covariance, and records the rows that it is fitted to."""

    seen: list  # of the class, since each fit gets a copy of the object

    def fit(self, rows, *, context):
        self.seen.append((rows, context.groups))
        self.columns = context.columns
        return self

    def predict(self, observed, noise):
        return GaussianPrediction(self.columns.mean + np.zeros_like(observed), self.columns.std)


@pytest.fixture(autouse=True)
def _no_rows_seen():
    Marginal.seen = []


@pytest.mark.parametrize("method", ["kalman", "adaptive", "informed", Marginal()])
def test_real_cells_stay_and_draws_are_possible(method):
    table = reference.hide(survey(150), 0.3)
    table.iloc[0] = np.nan
    tables = population(table).impute(2, method=method)
    assert len(tables) == 2
    assert not tables[0].equals(tables[1])
    for each in tables:
        pd.testing.assert_frame_equal(each.where(table.notna()), table, check_exact=True)
        assert each.notna().all(axis=None)
        assert all(each[name].isin(levels).all() for name, levels in LEVELS.items())
        assert each["floor"].min() == 0


def test_levels_that_were_only_found_are_kept_to():
    table = reference.hide(survey(150), 0.3)
    assert set(Population.from_dataframe(table).impute(1)[0]["five"]) == {1, 2, 3, 4, 5}


@pytest.mark.parametrize("method", ["kalman", "adaptive"])
def test_a_seed_fixes_each_table_on_any_threads(method):
    table = reference.hide(survey(400), 0.3)
    one = population(table, n_threads=1).impute(2, seed=3, method=method)
    pop = population(table, n_threads=3)
    assert all(map(pd.DataFrame.equals, one, pop.impute(3, seed=3, method=method)))
    assert not pop.impute(1, seed=4, method=method)[0].equals(one[1])


def test_a_short_forms_rows_get_the_means_and_covariances_of_full_ones():
    """That takes joint draws, and no bias from shrinkage, rounding or bounds."""
    whole = survey(8000)
    table = whole.copy()
    table.iloc[4000:, 1:] = np.nan
    drawn = pd.concat(each[4000:] for each in population(table).impute(4))
    real, std = whole[:4000], whole.std()
    np.testing.assert_allclose((drawn.mean() - real.mean()) / std, 0, atol=0.05)
    np.testing.assert_allclose(drawn.std() / real.std(), 1, atol=0.04)
    np.testing.assert_allclose(drawn.corr(), real.corr(), atol=0.06)


def test_another_methods_draws_are_joint_too():
    table = survey(600)
    table.iloc[300:] = np.nan
    drawn = pd.concat(each[300:] for each in population(table).impute(8, method=Marginal()))
    assert drawn["first"].corr(drawn["free"]) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("method", ["kalman", Marginal()])
def test_the_tables_differ_by_the_error_of_the_fit(method):
    """With nine rows in ten empty, draws from one fit would give a fifth of this variance."""
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 2)))
    table[100:] = np.nan
    tables = Population.from_dataframe(table).impute(60, method=method)
    pooled = pool([each[0].mean() for each in tables], [each[0].var() / 1000 for each in tables])
    assert pooled.std == pytest.approx(table[0].sem(), rel=0.25)


def test_holes_that_depend_on_the_outcome_do_not_bias_a_slope():
    whole = survey(4000)
    rng = np.random.default_rng(1)
    table = whole.assign(five=whole["five"].mask(whole["first"] > rng.logistic(size=4000)))
    slopes = [np.polyfit(t["five"], t["first"], 1)[0] for t in population(table).impute(5)]
    expected, rest = (np.polyfit(t["five"], t["first"], 1)[0] for t in (whole, table.dropna()))
    assert abs(np.mean(slopes) - expected) < 0.04 < abs(rest - expected)


def test_groups_are_resampled_whole():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(10, 2)).repeat(40, 0) + 0.1 * rng.normal(size=(400, 2)))
    table[::2] = np.nan
    pop = Population.from_dataframe(table, attributes=pd.DataFrame({"g": np.arange(400) // 40}))
    plain, grouped = (pop.impute(30, groups=groups) for groups in (None, "g"))
    assert np.std([t[0].mean() for t in grouped]) > 2 * np.std([t[0].mean() for t in plain])
    (held,) = pop.impute(1, groups=pop.attributes["g"].rename(None))
    assert pop.fit(Marginal(), groups="g").impute(1)[0].equals(held)
    pop.impute(1, method=Marginal(), groups="g")
    assert np.bincount(Marginal.seen[-1][1]).tolist() == [40] * 5


def test_a_refit_sees_no_twins_and_every_feature_vary():
    table = reference.hide(survey(80), 0.2).assign(rare=0.0, thin=np.nan, same=1.0)
    table.iloc[0, -3:], table.iloc[1, -2] = (1, 5, np.nan), 6
    for method in ("kalman", Marginal()):
        for each in population(table).impute(8, method=method):
            assert each.notna().all(axis=None)
            assert each["thin"].nunique() > 2
    for rows, _ in Marginal.seen:
        assert len(pd.DataFrame(rows).drop_duplicates()) == len(rows) < 50
        assert (pd.DataFrame(rows).nunique()[:-1] > 1).all()


def test_a_table_without_holes_is_copied(pop, frame):
    first, second = pop.impute(2)
    first.iloc[0, 0] = -1
    assert second.equals(frame)
    assert pop.matrix.equals(frame)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([], "no value of 'x' to impute from, so it stays empty"),
        ([2, 2], "Only one value of 'x'"),
        ([1, 2, 3], "Under 10 values of 'x'"),
        (range(12), "about 12 values each, which is few for a model of 7"),
    ],
)
def test_thin_evidence_is_named(values, message):
    table = survey(60).assign(x=[*values, *[np.nan] * (60 - len(values))])
    pop = population(table)
    with pytest.warns(DataWarning) as caught:
        (drawn,) = pop.impute(1)
    assert any(message in str(each.message) for each in caught)
    assert drawn["x"].count() == (60 if len(values) else 0)


def test_another_method_comes_with_a_warning(holey):
    with pytest.warns(DataWarning, match="Draws from Marginal keep its shrinkage"):
        holey.impute(1, method=Marginal())


@pytest.mark.filterwarnings("error")
def test_an_ordinary_table_gets_no_warning(holey):
    assert holey.impute(1)[0].notna().all(axis=None)


def test_features_that_never_meet_are_named():
    table = survey(200)
    table.iloc[:100, 0] = table.iloc[100:, 1] = np.nan
    pop = population(table)
    with pytest.warns(DataWarning, match="No entity has both 'first' and 'five'"):
        pop.impute(1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"m": 0}, "m must be a whole number of at least 1"),
        ({"m": 2.5}, "m must be a whole number"),
        ({"m": 10**9}, "above the limit"),
        ({"m": 2, "seed": -1}, "seed must be"),
        ({"m": 2, "method": "knn"}, "no spread to draw from"),
        ({"m": 2, "method": "mice"}, "unknown method"),
    ],
)
def test_bad_options(holey, options, message):
    with pytest.raises(ValueError, match=message):
        holey.impute(**options)


def test_what_cannot_be_imputed_is_refused():
    with pytest.raises(ValueError, match="too few to impute 1,100 features"):
        Population.from_dataframe(reference.table(8, 1100, holes=0.01)).impute(2)
    with pytest.raises(ValueError, match="needs a table"):
        Population.from_covariance(np.eye(2), ["a", "b"], 0).impute(2)


def two_waves(n=3000):
    """The groups differ in "b" in a way that "a" does not show, and half were not asked "b"."""
    rng = np.random.default_rng(0)
    kind, age, trait = rng.choice(list("xyz"), n), rng.uniform(20, 70, n), rng.normal(size=n)
    b = trait + (kind == "y") + 0.02 * age + rng.normal(0, 0.5, n)
    is_late = np.arange(n) >= n // 2
    table = pd.DataFrame({"a": trait + rng.normal(0, 0.5, n), "b": np.where(is_late, np.nan, b)})
    return table, pd.DataFrame({"kind": kind, "age": age.round(1).astype(str)}), is_late


def test_attributes_keep_their_effects():
    table, people, is_late = two_waves()
    people["comment"] = [f"text {i}" for i in range(len(table))]
    tables = Population.from_dataframe(table, attributes=people).impute(5)
    assert list(tables[0]) == ["a", "b"]
    design = np.column_stack([is_late, people["kind"] == "y", people["age"].astype(float)])[is_late]
    effects = np.mean([np.linalg.lstsq(design, t["b"][is_late], None)[0] for t in tables], axis=0)
    np.testing.assert_allclose(effects[1:], [1, 0.02], rtol=0.3)  # 0 without the attributes


def test_attributes_that_cannot_be_used_are_named():
    table, _, is_late = two_waves(300)
    people = pd.DataFrame({"wave": is_late, "town": [f"t{i % 40}" for i in range(300)]})
    with pytest.warns(DataWarning, match="Nothing is imputed from 'wave', 'town'"):
        (drawn,) = Population.from_dataframe(table, attributes=people).impute(1)
    assert drawn.equals(Population.from_dataframe(table).impute(1)[0])
