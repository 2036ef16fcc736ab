from types import SimpleNamespace

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

from skillinfer import evaluation
from skillinfer import visualization as plots
from skillinfer.report import draw
from skillinfer.visualization._canvas import GREY, NEUTRAL

# Invalid as a formula, so drawing it fails unless it stays text.
MONEY = r"_$5 \or$"


@pytest.fixture
def ax():
    return Figure(figsize=(7, 5), dpi=30).add_subplot()


def drawn(ax):
    ax.figure.draw_without_rendering()
    assert ax.figure.get_size_inches().tolist() == [7, 5]
    return ax


def ticks(ax):
    return [label.get_text().replace(r"\$", "$") for label in ax.get_yticklabels()]


@pytest.fixture
def cells():
    truth = np.random.default_rng(0).normal(size=6000)
    frame = pd.DataFrame({"truth": truth, "prediction": 0.0, "frac_observed": 0.3})
    frame["entity"], frame["feature"] = frame.index // 10, np.where(frame.index % 2, MONEY, "b")
    frame["method"] = np.repeat([MONEY, "knn"], 3000)
    frame["observed"] = frame["truth"].where(frame.index % 3 == 0)
    pit = np.where(frame["observed"].isna(), stats.norm.cdf(truth, scale=0.5), 0.5)
    return frame.assign(pit=np.where(frame["method"] == "knn", np.nan, pit))


@pytest.mark.parametrize(
    ("plot", "columns"),
    [
        (plots.plot_error_by_fraction, ["split", "method", "frac_observed", "rmse"]),
        (plots.plot_learning_curve, ["trial", "strategy", "step", "rmse"]),
        (plots.plot_learning_curve, ["split", "strategy", "step", "rmse"]),
    ],
)
def test_bands_are_over_splits_not_rows(ax, plot, columns):
    rows = [(s, MONEY, x, 10 * x + 2 * s + row) for s in (0, 1) for x in (1, 2) for row in (-5, 5)]
    assert drawn(plot(pd.DataFrame(rows, columns=columns), ax=ax)) is ax
    assert ax.lines[0].get_ydata().tolist() == [11, 21]
    assert set(ax.collections[0].get_paths()[0].vertices[:, 1]) == {10, 12, 20, 22}
    assert len(ax.get_legend().get_texts()) == 1


def test_calibration_of_intervals_half_as_wide_as_they_should_be(ax, cells):
    _, curve = drawn(plots.plot_calibration(cells, ax=ax)).lines
    levels, covered = curve.get_data()
    expected = 2 * stats.norm.cdf(stats.norm.ppf((1 + levels) / 2) / 2) - 1
    np.testing.assert_allclose(covered, expected, atol=0.03)
    assert not ax.texts  # a word inside the plot would read as a verdict
    with pytest.raises(ValueError, match="no method"):
        plots.plot_calibration(cells.assign(pit=np.nan), ax=ax)


def test_predictions_show_hidden_cells_only(ax, cells):
    drawn(plots.plot_predictions(cells, ax=ax))
    assert [len(line.get_xdata()) for line in ax.lines].count(2000) == 2
    assert ax.get_xlim() == ax.get_ylim()


def test_slices_keep_methods_apart(ax, cells):
    table = evaluation.slice_errors(cells, "feature")
    assert ticks(drawn(plots.plot_slices(table, ax=ax))) == [MONEY, "b"]
    assert np.concatenate([line.get_xdata() for line in ax.lines]).tolist() == table["mae"].tolist()


@pytest.mark.parametrize("errors", [(1.0, 2.0), (1.0, 999.0)])
def test_a_slice_of_two_rows_does_not_set_the_axis(ax, errors):
    frame = pd.DataFrame({"kind": ["usual"] * 100 + ["rare"] * 2, "truth": 0.5})
    frame["prediction"] = 0.5 + np.append(np.linspace(1, 3, 100), errors)
    table = evaluation.slice_errors(frame, "kind")
    drawn(plots.plot_slices(table, ax=ax))
    assert table["ci_upper"]["usual"] < ax.get_xlim()[1] < 3 < table["ci_upper"]["rare"]
    assert [text.get_text() for text in ax.texts] == (["500 →"] if errors[1] > 2 else [])
    ax.clear()
    assert ticks(plots.plot_slices(table, most=1, ax=ax)) == ["usual  (n = 100)"]


@pytest.mark.parametrize("name", ["kalman", "prior", "my own"])
def test_a_method_keeps_its_colour_in_every_plot_subset_and_order(cells, name):
    def colours(methods):
        rows = pd.concat(
            [cells.head(60).assign(method=each) for each in methods], ignore_index=True
        )
        rows = rows.assign(split=rows.index % 2, rmse=1.0)
        slices = evaluation.slice_errors(rows, "feature")
        for plot in (plots.plot_calibration, plots.plot_predictions, plots.plot_error_by_fraction):
            legend = plot(rows, ax=Figure().add_subplot()).get_legend()
            names = [text.get_text() for text in legend.get_texts()]
            assert len({line.get_color() for line in legend.get_lines()}) == len(methods)
            yield legend.get_lines()[names.index(name)].get_color()
        yield (
            plots.plot_spread(rows, ax=Figure().add_subplot())
            .lines[methods.index(name)]
            .get_color()
        )
        lines = plots.plot_slices(slices, ax=Figure().add_subplot()).lines
        yield lines[2 * sorted(methods).index(name)].get_color()

    assert len({*colours([name]), *colours(["adaptive", name]), *colours([name, "knn"])}) == 1


def test_series_that_share_a_colour_can_be_told_apart(ax):
    results = pd.DataFrame({"method": [f"own {n}" for n in range(12)], "split": 0, "rmse": 1.0})
    lines = plots.plot_error_by_fraction(results.assign(frac_observed=0.3), ax=ax).lines
    assert len({(line.get_color(), line.get_marker()) for line in lines}) == 12


def test_long_names_neither_overlap_nor_hide_the_data(cells):
    long = "a name that is long enough to take several lines, number "
    rows = cells.assign(method=long + cells["method"], feature=long + cells["feature"])
    slices = draw(plots.plot_slices, evaluation.slice_errors(rows, "feature")).axes[0]
    dots = draw(plots.plot_predictions, rows).axes[0]
    for ax in (slices, dots):
        ax.figure.draw_without_rendering()
        assert not ax.get_legend().get_window_extent().overlaps(ax.get_window_extent())
    first, second = (label.get_window_extent() for label in slices.get_yticklabels())
    assert not first.overlaps(second)


GAP_COLUMNS = ["a", "b", "gap", "ci_lower", "ci_upper", "verdict"]


def test_a_gap_is_labelled_so_that_its_verdict_is_not_taken_for_the_rivals(ax):
    rows = [("x", MONEY, -2, -3, -1, "better"), ("x", "y", 1, -1, 3, "no result")]
    drawn(plots.plot_gaps(pd.DataFrame(rows, columns=GAP_COLUMNS), ax=ax))
    assert ticks(ax) == [f"better than {MONEY}", "no result against y"]
    assert (ax.get_title("left"), ax.get_legend()) == ("How x compares", None)
    spans = [bars.get_segments()[0][:, 0].tolist() for bars in ax.collections]
    assert spans == [[-3, -1], [-1, 3]]
    assert [line.get_color() for line in ax.lines[1:]] == [NEUTRAL, GREY]


def test_settings_that_differ_in_the_middle_of_their_names_keep_their_labels(ax):
    names = [f"criterion=squared_error, max_depth={n}, min_impurity_decrease=0.001" for n in (1, 3)]
    rows = [("x", name, 1, -1, 3, "no result") for name in names]
    plots.plot_gaps(pd.DataFrame(rows, columns=GAP_COLUMNS), ax=ax)
    assert ticks(ax) == [f"no result against {name}" for name in names]


def test_no_result_has_its_reason_where_the_interval_misses_zero(ax):
    rows = [("x", "y", 1, -1, 3, "no result"), *[("y", "z", 2, 1, 3, "no result")] * 2]
    gaps = pd.DataFrame(rows, columns=GAP_COLUMNS).assign(p_holm=0.1, doubt=["", "", "a seed"])
    drawn(plots.plot_gaps(gaps, ax=ax))
    assert ticks(ax)[:2] == ["x: no result against y", "y: no result against z"]
    reasons = {text.xy[1]: text.get_text() for text in ax.texts}
    assert reasons == {1: "it may be chance among several comparisons", 2: "a seed"}


def test_the_spread_of_methods_has_a_dot_for_each_split(ax):
    means = {MONEY: 0, "knn": 1}
    rows = [(s, m, 0.3, s + means[m] + row) for m in means for s in (0, 2) for row in (-5, 5)]
    results = pd.DataFrame(rows, columns=["split", "method", "frac_observed", "mae"])
    assert ticks(drawn(plots.plot_spread(results, metric="mae", ax=ax))) == [MONEY, "knn"]
    assert [line.get_xydata().tolist() for line in ax.lines] == [[[0, 0], [2, 0]], [[1, 1], [3, 1]]]
    assert [bars.get_segments()[0][0, 0] for bars in ax.collections] == [1, 2]
    with pytest.raises(KeyError, match="unknown column 'rmse'"):
        plots.plot_spread(results, ax=ax)


def test_the_spread_of_a_study_has_a_line_for_each_seed(ax):
    rows = [("b", seed, fold, 10 * seed + fold) for seed in (1, 2) for fold in (0, 1)]
    scores = pd.DataFrame([*rows, ("a", 1, 0, 5)], columns=["model", "seed", "fold", "score"])
    drawn(plots.plot_spread(scores, metric="mae", ax=ax))
    assert (ticks(ax), ax.get_xlabel()) == (["b", "a"], "mae")
    expected = [[10, -0.15], [11, -0.15], [20, 0.15], [21, 0.15]]
    np.testing.assert_allclose(ax.lines[0].get_xydata(), expected)


@pytest.mark.parametrize("is_gap", [False, True])
def test_an_assessment_shows_the_highest_scores_or_the_lowest_gaps(ax, is_gap):
    rows = {"low": (1, 0, 2), MONEY: (5, 4, 7), "high": (8, 6, 9), "failed": (np.nan,) * 3}
    results = pd.DataFrame(rows, ["estimate", "ci_lower", "ci_upper"]).T.assign(outside=False)
    if is_gap:
        results[["gap", "gap_lower", "gap_upper"]] = results.iloc[:, :3] - 10
        results["verdict"] = "worse"
    drawn(plots.plot_assessment(results, most=2, ax=ax))
    assert ticks(ax) == ["low" if is_gap else "high", MONEY]
    spans = [segment[:, 0].tolist() for segment in ax.collections[0].get_segments()]
    assert spans == ([[-10, -8], [-6, -3]] if is_gap else [[6, 9], [4, 7]])


def test_confusion_has_true_classes_in_rows(ax):
    table = evaluation.confusion_matrix([MONEY] * 3, [MONEY, "b", "b"]).table
    drawn(plots.plot_confusion(table, ax=ax))
    assert {text.get_position(): text.get_text() for text in ax.texts}[1, 0] == "2"


def test_profile_keeps_observed_features_when_cut(ax):
    mean = np.arange(100.0)
    table = pd.DataFrame({"feature": [MONEY, *range(1, 100)], "mean": mean})
    profile = SimpleNamespace(
        observed=pd.Series({37: 36.5}),
        predict=lambda level: table.assign(ci_lower=mean - level, ci_upper=mean + level),
    )
    assert ticks(drawn(plots.plot_profile(profile, most=3, ax=ax))) == ["99", "37", MONEY]
    assert ax.lines[-1].get_xydata().tolist() == [[36.5, 1]]
    with pytest.raises(KeyError, match="unknown feature"):
        plots.plot_profile(profile, features=["other"], ax=ax)


@pytest.fixture
def population():
    correlation = np.diag([1.0, 1, 1, 1, 0])
    correlation[[0, 2, 1, 3], [2, 0, 3, 1]] = 0.8
    return SimpleNamespace(correlation=correlation, feature_names=[MONEY, "b", "c", "d", "flat"])


def test_correlated_features_are_neighbours(ax, population):
    order = ticks(drawn(plots.plot_correlation(population, ax=ax)))
    assert {frozenset(order[:2]), frozenset(order[2:])} == {
        frozenset([MONEY, "c"]),
        frozenset("bd"),
    }


def test_scree_on_a_new_figure(population):
    matplotlib.use("agg")
    from matplotlib import pyplot

    ax = plots.plot_scree(population)
    pyplot.close(ax.figure)
    assert [bar.get_height() for bar in ax.patches] == pytest.approx([0.45, 0.45, 0.05, 0.05])
    assert "1 constant" in ax.get_title("left")
