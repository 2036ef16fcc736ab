import numpy as np
import pandas as pd
import pytest
from scipy import stats

from skillinfer import Population
from skillinfer._fits import fits_of
from skillinfer.methods import GaussianPrediction, Prediction

pytestmark = pytest.mark.filterwarnings("ignore::skillinfer.DataWarning")


@pytest.fixture(scope="module")
def answers():
    rng = np.random.default_rng(0)
    z = rng.normal(size=(300, 1)) + rng.normal(size=(300, 5))
    return pd.DataFrame(
        {
            "given": z[:, 0],
            "five": (3 + z[:, 1]).round().clip(1, 5),
            "yes": (z[:, 2] > 0) * 1.0,
            "uneven": np.array([0, 0.5, 4])[np.digitize(z[:, 3], [-1, 1])],
            "free": z[:, 4],
        }
    )


def masses(table, feature):
    rows = table[table["feature"] == feature]
    return rows.pivot(index="entity", columns="level", values="probability")


def test_a_gaussians_mass_lies_between_the_midpoints(answers):
    shown = Population.from_dataframe(answers).predict(answers[["given"]][:7])
    table = shown.probabilities()
    assert list(table) == ["entity", "feature", "level", "probability"]
    assert list(table["feature"].unique()) == ["five", "yes", "uneven"]
    for feature, cuts in (("five", [1.5, 2.5, 3.5, 4.5]), ("yes", [0.5]), ("uneven", [0.25, 2.25])):
        normal = stats.norm(shown.mean[[feature]], shown.std[[feature]])
        expected = np.diff(normal.cdf([-np.inf, *cuts, np.inf]))
        np.testing.assert_allclose(masses(table, feature), expected, atol=1e-11)


@pytest.mark.parametrize("method", ["adaptive", "informed"])
@pytest.mark.parametrize("options", [{"bounds": {"five": (0, 6)}}, {"levels": {"five": range(7)}}])
def test_adaptives_are_the_masses_that_an_evaluation_scores(answers, method, options):
    pop, new = Population.from_dataframe(answers, **options), answers[:7].copy()
    new.iloc[:, 1:] = np.nan
    shown = pop.predict(new, method=method)
    found = masses(shown.probabilities(), "five")
    assert list(found) == list(range(7))
    assert (found > 0).all(axis=None)
    np.testing.assert_allclose(found.sum(axis=1), 1)
    # This fails if the core has other levels.
    np.testing.assert_allclose(found @ found.columns, shown.mean["five"], rtol=1e-6)
    if method == "adaptive":
        fits = fits_of(pop)
        forecast = fits.model(method).predict(new.to_numpy(), fits.noise(None, method))
        scored = forecast.cell_scores(answers[:7].to_numpy(), 1).log_likelihood[:, 1]
        ours = [found.loc[row, level] for row, level in answers["five"][:7].items()]
        # A score keeps half a row's chance for a value off the levels.
        np.testing.assert_allclose(np.log(ours), scored - np.log(1 - 0.5 / 302))


@pytest.mark.parametrize("method", ["kalman", "adaptive"])
def test_no_declared_level_is_impossible(answers, method):
    table = answers.assign(same=2.0, empty=np.nan)
    levels = {"five": [*range(1, 6), 90], "same": [1, 2, 3], "empty": [0, 1]}
    pop = Population.from_dataframe(table, levels=levels)
    found = pop.predict(table[["given"]][:3], method=method).probabilities()
    assert masses(found, "empty").isna().all(axis=None)
    found = found[found["feature"] != "empty"]
    assert (found["probability"] > 0).all()
    np.testing.assert_allclose(found.groupby(["entity", "feature"])["probability"].sum(), 1)
    assert masses(found, "same")[2].between(0.9, 0.9999).all()


class OnlyStd(Prediction):
    @property
    def std(self):
        return np.ones_like(self.mean)


class Own:
    def __init__(self, kind):
        self.kind = kind

    def fit(self, rows, *, context):
        return self

    def predict(self, observed, noise):
        mean = np.full(observed.shape, 0.5)
        return OnlyStd(mean) if self.kind == "std" else GaussianPrediction(mean, self.kind)


@pytest.mark.parametrize("kind", [1.0, 0.0, "std"])
def test_a_users_method(answers, kind):
    shown = Population.from_dataframe(answers).predict(answers[["given"]][:2], method=Own(kind))
    np.testing.assert_allclose(masses(shown.probabilities(), "yes"), 0.5)


def test_given_cells_have_none(answers):
    pop = Population.from_dataframe(answers)
    assert pop.predict(answers[:3]).probabilities().empty
    assert set(pop.predict(answers[["five"]][:3]).probabilities()["feature"]) == {"yes", "uneven"}


def test_what_has_no_probabilities_says_why(answers):
    new = answers[["given"]][:2]
    with pytest.raises(ValueError, match=r"no feature is discrete.*levels="):
        Population.from_dataframe(answers[["given", "free"]]).predict(new).probabilities()
    with pytest.raises(ValueError, match="a mean but no probabilities"):
        Population.from_dataframe(answers).predict(new, method="knn").probabilities()
