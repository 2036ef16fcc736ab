import contextlib
import pickle
import signal

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import metrics
from sklearn.base import BaseEstimator
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV
from sklearn.model_selection import KFold, PredefinedSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.tree import ExtraTreeRegressor

from skillinfer import DataWarning, Study, TestSetSpent
from skillinfer.evaluation import Final, compare_scores, holm

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(121, 3)), columns=list("abc")).rename(index="row {}".format)
Y = (20 + 3 * X["a"] + RNG.normal(size=121)).rename("price")
MODELS = {"ridge": Ridge(), "tree": make_pipeline(ExtraTreeRegressor(max_depth=2))}


def spy(seen):
    """A model whose only input is the row's number, and that records the rows it meets."""

    class Spy(BaseEstimator):
        def fit(self, X, y):
            self.rows_, self.answer_ = set(X[:, 0]), y[0]
            return self

        def predict(self, X):
            seen.append((self.rows_, set(X[:, 0])))
            return np.full(len(X), self.answer_)

    return Spy()


@pytest.mark.parametrize("classes", [False, True])
@pytest.mark.parametrize("grouped", [False, True])
def test_each_row_is_tested_once_and_test_rows_never(classes, grouped):
    rows, seen = np.arange(121), []
    y, groups = rows % 4 == 0 if classes else Y.to_numpy(), rows // 3 if grouped else rows
    study = Study(rows[:, None], y, groups=groups if grouped else None)
    study.compare({"spy": spy(seen)}, folds=4, seeds=2)
    others = set(rows) - set(study.test_rows)
    assert seen[:4] == seen[4:]
    assert sorted(row for _, test in seen[:4] for row in test) == sorted(others)
    assert all(train | test == others for train, test in seen)
    study.final()
    assert seen[-1] == (others, set(study.test_rows))
    for train, test in seen:
        assert not set(groups[list(train)]) & set(groups[list(test)])
        assert not classes or y[list(test)].mean() == pytest.approx(0.25, abs=0.05)


@pytest.mark.parametrize(
    ("metric", "scoring", "model"),
    [
        (
            None,
            "neg_mean_absolute_error",
            TransformedTargetRegressor(func=np.log, inverse_func=np.exp),
        ),
        ("rmse", "neg_root_mean_squared_error", Ridge()),
        ("r2", "r2", Ridge()),
        ("neg_median_absolute_error", "neg_median_absolute_error", Ridge()),
        (metrics.make_scorer(metrics.max_error, greater_is_better=False), "neg_max_error", Ridge()),
        (None, "accuracy", LogisticRegression()),
        ("balanced_accuracy", "balanced_accuracy", LogisticRegression()),
        ("log_loss", "neg_log_loss", LogisticRegression()),
        ("roc_auc", "roc_auc", LinearSVC()),
    ],
)
def test_scores_match_scikit_learn_and_are_never_negated(metric, scoring, model):
    classes = isinstance(model, LogisticRegression | LinearSVC)
    y = (Y > 21).map({True: "high", False: "low"}) if classes else Y
    results = Study(X, y, metric=metric).compare({"m": model}, folds=3, seeds=1)
    held = results.predictions()
    folds = PredefinedSplit(held["fold"])
    expected = cross_val_score(model, X.loc[held.index], y[held.index], cv=folds, scoring=scoring)
    np.testing.assert_allclose(results.scores.query("model == 'm'")["score"], abs(expected))
    assert results.higher_is_better != scoring.startswith("neg_")
    assert pickle.loads(pickle.dumps(results)).table.index[0] == "m"


def test_seeds_are_averaged_and_both_noises_are_shown():
    results = Study(X, Y).compare(MODELS)
    assert results.seed_noise("ridge").std == 0 < results.fold_noise("ridge").std
    assert results.seed_noise("tree").std > 0
    means = results.scores.groupby(["model", "fold"])["score"].mean()
    p = [
        compare_scores(*(means[n] for n in g.names), test_fraction=0.2).p_value
        for g in results.gaps
    ]
    assert len(p) == 3
    np.testing.assert_allclose(results.verdicts["p_holm"], holm(p))
    assert results.beats_baseline
    assert MODELS["tree"][0].random_state is None


def test_seeds_reach_nested_splitters_and_workers():
    model = RidgeCV(np.logspace(-1, 1.5, 6), cv=KFold(2, shuffle=True))
    one, two = (Study(X, Y).compare({"m": model}, folds=3, seeds=2, n_jobs=n) for n in (1, 2))
    pd.testing.assert_frame_equal(one.scores, two.scores)
    assert one.seed_noise().std > 0


def test_a_seed_that_is_lucky_in_every_fold_gives_no_verdict():
    class Offset(BaseEstimator):
        def __init__(self, offsets=(), random_state=None):
            self.offsets, self.random_state = offsets, random_state

        def fit(self, X, y):
            return self

        def predict(self, X):
            return X[:, 0] + self.offsets[self.random_state]

    with pytest.warns(DataWarning, match="gives the target away"):
        study = Study(Y.to_numpy()[:, None], Y)
    gap = study.compare({"lucky": Offset([0, 1, 1]), "steady": Offset([1, 1, 1])}).gaps[0]
    assert (gap.p_holm < 0.001, gap.verdict) == (True, "no result")


def test_search_names_the_ties():
    results = Study(X, Y).search(make_pipeline(Ridge()), {"ridge__alpha": [0.1, 0.2, 1e4]}, seeds=2)
    assert {results.winner, *results.tied} == {"alpha=0.1", "alpha=0.2"}
    assert results.best_params == {"ridge__alpha": float(results.winner.removeprefix("alpha="))}
    assert results.lead == pytest.approx(results.table["score"].diff().iloc[1])
    assert "selected noise" in results.verdict
    assert not Study(X, Y).search(Ridge(), {"alpha": [1, 1e4]}, seeds=1).selected_noise


def test_one_validation_split_is_advised_against():
    study = Study(X, Y)
    with pytest.warns(DataWarning, match="use folds"):
        results = study.search(Ridge(), {"alpha": [1, 1e4]}, folds=None, seeds=2)
    assert results.beats_baseline
    assert (
        results.table["score"].between(results.table["ci_lower"], results.table["ci_upper"]).all()
    )
    assert study.checklist()["k-fold on small data"] == "unmet"


def test_error_analysis_leaves_the_test_set_unspent():
    study = Study(X, Y[::-1])
    results = study.compare({"ridge": Ridge()}, seeds=1)
    assert study.checklist()["errors sliced"] == "unmet"
    assert study.checklist()["several seeds"] == "unmet"
    pd.testing.assert_frame_equal(results.slices("price"), results.slices())
    assert results.slices(np.arange(121) < 200)["n"].tolist() == [121 - len(study.test_rows)]
    rows = results.worst(200)
    assert set(X.index) - set(rows.index) == set(X.index[study.test_rows])
    np.testing.assert_array_equal(rows["truth"], Y[rows.index])
    assert (
        study.checklist()["errors sliced"] == study.checklist()["worst predictions read"] == "met"
    )
    assert not study.spent
    with pytest.raises(ValueError, match="regression"):
        results.confusion()


def test_final_spends_the_test_set():
    study = Study(X, Y)
    results = study.compare(MODELS, seeds=1)
    final = study.final()
    test = X.index[study.test_rows]
    expected = Ridge().fit(X.drop(test), Y.drop(test)).predict(X.loc[test])
    assert final.score == pytest.approx(metrics.mean_absolute_error(Y[test], expected))
    assert final.ci_lower < final.score < final.ci_upper
    assert final.optimism == pytest.approx(final.score - results.table.loc["ridge", "score"])
    assert study.final("ridge") is final
    for more in (
        lambda: study.final("tree"),
        lambda: study.compare(MODELS),
        lambda: study.search(Ridge(), {"alpha": [1]}),
    ):
        with pytest.raises(TestSetSpent):
            more()
    assert study.checklist()["test set untouched until the end"] == "met"
    assert "already spent" in str(study.compare({"ridge": Ridge(50)}, seeds=1, override=True))
    assert study.checklist()["test set untouched until the end"] == "unmet"
    with pytest.raises(TestSetSpent):
        study.final("ridge")
    assert "already spent" in str(study.final("ridge", override=True))


@pytest.mark.parametrize(("higher", "sign"), [(False, -1), (True, 1)])
def test_optimism_is_how_much_worse_the_test_is(higher, sign):
    figures = {"score": 14.2, "validation_score": 15.646, "ci_lower": 13, "ci_upper": 15}
    final = Final(name="m", metric="m", higher_is_better=higher, n=9, baseline_score=1, **figures)
    assert final.optimism == pytest.approx(sign * 1.446)
    assert f"came out {abs(final.optimism_share):.1%} {'worse' if sign > 0 else 'better'}" in str(
        final
    )


def test_the_ledger_survives_a_restart(tmp_path):
    path = tmp_path / "ledger.json"
    study, parallel = Study(X, Y, ledger=path), Study(X, Y, ledger=path)
    study.compare(MODELS, seeds=1)
    final = study.final()
    restarted = Study(X.copy(), Y.copy(), ledger=path)
    assert restarted.final() == final
    assert restarted.checklist() == study.checklist()
    for other in (restarted, parallel):
        with pytest.raises(TestSetSpent):
            other.compare(MODELS)
    with pytest.raises(ValueError, match="other data"):
        Study(X, Y + 1, ledger=path)
    with pytest.raises(ValueError, match="same seed"):
        Study(X, Y, seed=1, ledger=path)
    path.write_text("[1]")
    with pytest.raises(ValueError, match="damaged"):
        Study(X, Y, ledger=path)


def test_sparse_input_and_a_perfect_test_score(tmp_path):
    inputs, y = make_classification(240, class_sep=9, flip_y=0, random_state=0)
    study = Study(sparse.coo_matrix(inputs), y, ledger=tmp_path / "ledger.json")
    results = study.compare({"logistic": LogisticRegression()}, seeds=1)
    assert results.confusion().table.to_numpy().sum() == 204
    final = study.final()
    assert (final.n, final.score, final.ci_lower) == pytest.approx((36, 1, 0.904), abs=5e-4)


def test_ctrl_c_stops_an_estimator_that_catches_it():
    fits = []

    class Stubborn(Ridge):
        def fit(self, X, y):
            fits.append(len(y))
            with contextlib.suppress(KeyboardInterrupt):
                signal.raise_signal(signal.SIGINT)
            return super().fit(X, y)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            Study(X, Y).compare({"stubborn": Stubborn()})
    finally:
        after = signal.signal(signal.SIGINT, before)
    assert len(fits) == 1
    assert after is signal.default_int_handler


def test_progress_goes_to_stderr(capsys):
    Study(X, Y).compare({"ridge": Ridge()}, folds=3, seeds=1, progress=True)
    output = capsys.readouterr()
    assert ("Fitting" in output.err, output.out) == (True, "")


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: Study(X, Y[:5]), "121 rows, but y has 5"),
        (lambda: Study(X, Y.mask(Y.index == "row 3")), "row 3"),
        (lambda: Study(X, Y, test_size=15), "test_size"),
        (lambda: Study(X, Y, metric="rsme"), "nearest: 'rmse'"),
        (lambda: Study(X, Y, metric="mae", task="classification"), "scores a regression"),
        (lambda: Study(X, ["a"] * 120 + ["b"]), "one row.*'b'"),
        (lambda: Study(X, Y).final(), "compare or search first"),
        (lambda: Study(X, Y).compare(MODELS, folds=1), "folds"),
        (lambda: Study(X, Y).compare(MODELS, seeds=0), "seeds"),
        (lambda: Study(X, Y).compare({"m": Ridge}), "estimator object"),
        (lambda: Study(X, Y).compare({"m": LogisticRegression()}), "task='classification'"),
        (lambda: Study(X, Y).search(Ridge(), {"random_state": [0, 1]}), "select noise"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(ValueError, match=words):
        call()
