import numpy as np
import pandas as pd
import pytest

import skillinfer
from skillinfer.report import draw
from skillinfer.visualization import plot_profile


@pytest.fixture(scope="module")
def profile():
    return skillinfer.datasets.onet().profile().observe("Skill:Programming", 0.8)


def drawn(profile, **options):
    ax = draw(plot_profile, profile, **options).axes[0]
    labels = [label.get_text().replace("\n", " ") for label in ax.get_yticklabels()]
    return ax, labels, ax.lines[-1].get_xydata()


def test_the_widest_gaps_either_way_are_drawn(profile):
    ax, features, marks = drawn(profile, reference="Lawyers", most=6)
    required = skillinfer.datasets.onet().entity("Lawyers")
    gaps = (required - profile.mean()).sort_values(ascending=False)
    assert features == [*gaps.index[:3], *gaps.index[-3:]]
    np.testing.assert_allclose(marks, np.transpose([required[features], range(6)]))
    assert ax.get_title("left") == "The widest gaps: 6 of 120 features"
    assert ax.get_legend().get_texts()[-1].get_text() == "Lawyers"


def test_a_reference_may_have_only_some_features(profile):
    reference, both = {"Skill:Writing": 0.9}, ["Skill:Speaking", "Skill:Writing"]
    assert drawn(profile, reference=reference)[1] == ["Skill:Writing"]
    _, features, marks = drawn(profile, reference=reference, features=both)
    assert (features, marks.tolist()) == (both, [[0.9, 1]])


def test_features_of_unlike_size_get_their_own_scales():
    values = np.random.default_rng(0).normal([50, 60, 1400], [5, 5, 50], (60, 3))
    pop = skillinfer.Population.from_dataframe(
        pd.DataFrame(values, columns=["a", "b", "elo"]), "auto"
    )
    ax = plot_profile(pop.profile().observe("a", 50), reference={"a": 55, "b": 60, "elo": 1420})
    assert all(0 <= x <= 1 for line in ax.lines for x in line.get_xdata())
    assert max(ax.lines[-1].get_xdata()) == 1  # what is required of "a" ends its row
    ax = plot_profile(pop.profile(), reference={"a": 55, "elo": 1420}, features=["a", "a", "elo"])
    assert ax.get_xlabel() == "each feature on its own scale"
