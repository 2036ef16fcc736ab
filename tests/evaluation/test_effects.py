import numpy as np
import pytest
from scipy import stats
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.tree import DecisionTreeRegressor

from skillinfer import DataWarning, Study

RNG = np.random.default_rng(0)
X = RNG.normal(size=(200, 2))
Y = X[:, 0] + 0.5 * RNG.normal(size=200)


class Network(RegressorMixin, BaseEstimator):
    """Its errors grow with its units, and with the distance of `rate` from 2. `dud` is idle."""

    def __init__(self, layers=(8,), rate=2, dud="a", kind="plain", random_state=0):
        self.layers, self.rate, self.dud, self.kind = layers, rate, dud, kind
        self.random_state = random_state

    def fit(self, X, y):
        return self

    def predict(self, X):
        rng = np.random.default_rng([self.random_state, ord(self.dud), sum(self.layers), len(X)])
        size = 0.2 * np.log2(sum(self.layers) / 8) + abs(self.rate - 2)
        return X[:, 0] + size * X[:, 1] + 0.1 * rng.normal(size=len(X))


GRID = {"layers": [(32, 32), (8,), (16,), (16, 16)], "dud": ["a", "b", "c"]}


@pytest.fixture(scope="module")
def search():
    return Study(X, Y).search(Network(), GRID)


def test_bigger_networks_are_found_to_be_worse_although_the_winner_is_noise(search):
    assert search.selected_noise
    assert search.effects["verdict"].to_dict() == {"dud": "no result", "layers": "worse"}
    assert "larger layers is worse than smaller" in search.verdict
    assert "No effect of dud can be shown" in search.verdict
    assert "pooled over the others" in str(search)


def test_the_trend_is_the_corrected_t_test_on_each_folds_slope(search):
    scores = search.scores.query("model != 'baseline'")
    units = scores["model"].map(lambda name: sum(search.settings[name]["layers"]))
    by_fold = scores.groupby([units, "fold"])["score"].mean().unstack()
    pooled = search.pooled.query("parameter == 'layers'")
    assert pooled["value"].tolist() == ["(8,)", "(16,)", "(16, 16)", "(32, 32)"]
    np.testing.assert_allclose(pooled["score"], by_fold.mean(axis=1))
    rises = 3 * np.polyfit(range(4), by_fold, 1)[0]
    t = rises.mean() / (rises.std(ddof=1) * np.sqrt(1 / 5 + 1 / 4))
    found = search.effects.loc["layers"]
    assert (found["gap"], found["p_value"]) == pytest.approx((rises.mean(), 2 * stats.t.sf(t, 4)))
    assert found["p_holm"] == pytest.approx(2 * 2 * found["p_value"])


def test_a_best_value_in_the_middle_is_no_trend():
    effects = Study(X, Y, metric="r2").search(Network(), {"rate": [1, 2, 3]}, seeds=1).effects
    assert effects.loc["rate", ["a", "verdict"]].tolist() == ["rate=2", "better"]


def test_a_value_is_not_blamed_for_the_settings_that_only_it_ran_with():
    grid = [{"kind": ["plain"], "rate": [2]}, {"kind": ["fancy"], "rate": [2, 5]}]
    effects = Study(X, Y).search(Network(), grid, seeds=1).effects
    assert effects.loc["kind", "gap"] == 0
    assert effects["verdict"].to_dict() == {"kind": "no result", "rate": "better"}


def test_one_validation_split_has_effects_too():
    with pytest.warns(DataWarning, match="use folds"):
        search = Study(X, Y).search(Network(), {"rate": [2, 3, 4]}, folds=None, seeds=1)
    assert search.effects.loc["rate", ["a", "verdict"]].tolist() == ["larger rate", "worse"]


def test_a_grid_of_one_setting_has_none():
    search = Study(X, Y).search(Network(), {"rate": [2]}, seeds=1)
    assert search.effects.empty
    assert "pooled" not in str(search)


def test_the_page_shows_them(tmp_path):
    study = Study(X, Y)
    study.search(Network(), {"rate": [2, 3, 4]}, seeds=1)
    study.report(tmp_path / "page.html")
    assert "larger rate against smaller</td>" in (tmp_path / "page.html").read_text()


def test_no_limit_is_the_largest_value():
    grid = {"max_depth": [None, 3, 6, 4]}
    search = Study(X, Y).search(DecisionTreeRegressor(), grid, seeds=1)
    assert search.pooled["value"].tolist() == ["3", "4", "6", "None"]
    assert search.effects.loc["max_depth", "a"] == "larger max_depth"
