"""informed on tables with planted families: what it gains, and where it must change nothing."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skillinfer import Population, Profile
from skillinfer.methods import Informed

pytestmark = pytest.mark.filterwarnings("ignore::skillinfer.DataWarning")

SEEN = 3


def words(rng, n):
    return np.array(["".join(row) for row in rng.choice(list("abcdefghijklmnopqrstuvw"), (n, 7))])


def families(seed=0, n=100, size=5, k=12):
    """Rows named by their family, in turns. A family explains most of what the level does not."""
    rng = np.random.default_rng(seed)
    family = np.tile(np.arange(n), size)
    values = rng.normal(size=(n, k))[family] + rng.normal(0, 0.4, (n * size, k))
    values += rng.normal(size=(n * size, 1))
    stems, ends = words(rng, n)[family], words(rng, n * size)
    names = [f"{stem}-{end[:4]}" for stem, end in zip(stems, ends, strict=True)]
    return pd.DataFrame(values, names), pd.Series(stems, names)


def predict(pop, new, method="informed", seen=SEEN, **options):
    return pop.predict(new.iloc[:, :seen], 0.9, noise=0.1, method=method, **options)


def rmse(shown, new, seen=SEEN):
    return np.sqrt(((shown.mean - new).iloc[:, seen:] ** 2).mean(axis=None))


def coverage(shown, new, seen=SEEN):
    return ((shown.ci_lower <= new) & (new <= shown.ci_upper)).iloc[:, seen:].mean(axis=None)


def assert_same(a, b):
    assert_array_equal(a.mean, b.mean)
    assert_array_equal(a.std, b.std)


@pytest.fixture(scope="module")
def table():
    return families()[0]


@pytest.fixture(scope="module")
def new(table):
    return table.iloc[400:]


@pytest.fixture(scope="module")
def pop(table):
    return Population.from_dataframe(table.iloc[:400])


def test_siblings_come_near_the_oracle_that_knows_the_families(pop, table, new):
    """That one takes the siblings' mean, and shifts it by the observed features' gap."""
    siblings = table.iloc[:400].to_numpy().reshape(4, 100, -1).mean(axis=0)
    misses = new - siblings
    oracle = np.sqrt(
        (misses.sub(misses.iloc[:, :SEEN].mean(axis=1), axis=0).iloc[:, SEEN:] ** 2).mean(axis=None)
    )
    shown = predict(pop, new)
    assert rmse(shown, new) < 1.5 * oracle
    assert rmse(shown, new) < 0.7 * rmse(predict(pop, new, "adaptive"), new)
    assert 0.86 < coverage(shown, new) < 0.95


def test_a_name_alone_predicts(pop, new):
    shown = predict(pop, new, seen=0)
    assert rmse(shown, new, 0) < 0.9 * rmse(predict(pop, new, "adaptive", 0), new, 0)
    assert 0.86 < coverage(shown, new, 0) < 0.96


@pytest.mark.parametrize("seen", [0, SEEN])
def test_strangers_get_no_false_confidence(pop, seen):
    strangers = families(seed=1, n=300, size=1)[0]
    shown, base = (predict(pop, strangers, method, seen) for method in ("informed", "adaptive"))
    assert rmse(shown, strangers, seen) < 1.02 * rmse(base, strangers, seen)
    assert coverage(shown, strangers, seen) > coverage(base, strangers, seen) - 0.02


def test_values_that_contradict_a_name_mostly_overrule_it(pop, new):
    """Taking the names at their word costs a quarter more error here."""
    misnamed = new.set_axis(np.roll(new.index, 1))
    shown, base = (predict(pop, misnamed, method, 8) for method in ("informed", "adaptive"))
    assert rmse(shown, misnamed, 8) < 1.12 * rmse(base, misnamed, 8)
    assert coverage(shown, misnamed, 8) > 0.84


def test_an_attribute_may_be_called_name(pop, new):
    about = pd.DataFrame({"name": "x"}, pop.matrix.index)
    method = Informed(attributes="name")
    sources = predict(pop.replace(attributes=about), new, method).explain().sources
    assert (sources != 0).any().to_dict() == {"name": True, "name (attribute)": False}


def test_without_a_name_it_is_adaptive(pop, new):
    nameless = new.reset_index(drop=True)
    assert_same(predict(pop, nameless), predict(pop, nameless, "adaptive"))


def test_beyond_the_table_it_is_adaptive(pop, new):
    assert_same(predict(pop, new + 12), predict(pop, new + 12, "adaptive"))


@pytest.mark.parametrize("kind", ["numbers", "ids", "codes", "shuffled"])
def test_labels_that_mean_nothing_get_no_weight(table, kind):
    """The rows are sorted by family, so an id does give the scores away."""
    ordered = table.sort_index()
    labels = {
        "numbers": np.arange(500) + 1000,
        "ids": [f"model_{i:03}" for i in range(500)],
        "codes": [f"{'AB'[i % 2]}{i:04x}" for i in range(500)],
        "shuffled": np.random.default_rng(0).permutation(table.index),
    }[kind]
    relabelled = ordered.set_axis(labels)
    new = relabelled.iloc[::5]
    pop = Population.from_dataframe(relabelled.drop(new.index))
    assert_same(predict(pop, new), predict(pop, new, "adaptive"))


def test_names_that_only_tell_the_group_get_no_weight_when_groups_are_kept_apart(pop, new):
    fitted = pop.fit("informed", groups=families()[1].iloc[:400])
    assert (predict(fitted, new).explain().sources == 0).all(axis=None)


@pytest.mark.parametrize("method", ["adaptive", "kalman", "knn", "prior"])
def test_no_other_method_reads_labels(pop, new, method):
    renamed = Population.from_dataframe(pop.matrix.set_axis(pop.matrix.index[::-1]))
    assert_array_equal(
        predict(pop, new, method).mean, predict(renamed, new.reset_index(drop=True), method).mean
    )


def test_case_and_width_of_letters_do_not_matter(pop, new):
    wide = {code: code + 0xFEE0 for code in range(ord("A"), ord("Z") + 1)}
    assert_same(
        predict(pop, new), predict(pop, new.rename(lambda name: name.upper().translate(wide)))
    )


def test_a_prediction_depends_on_neither_its_batch_nor_the_threads(table, pop, new):
    alone = Population.from_dataframe(table.iloc[:400], n_threads=1)
    assert_array_equal(predict(alone, new.iloc[:7]).mean, predict(pop, new).mean.iloc[:7])


def test_a_profile_agrees_with_its_row_of_a_batch_and_with_its_covariance(pop, new):
    profile = pop.profile(method="informed", name=new.index[0], noise=0.1)
    profile.observe_many(new.iloc[0, :SEEN])
    shown = predict(pop, new)
    assert_allclose(profile.mean(), shown.mean.iloc[0])
    assert_allclose(np.sqrt(np.diag(profile.Sigma)), shown.std.iloc[0])
    assert np.linalg.eigvalsh(profile.Sigma).min() > -1e-12
    assert_allclose(Profile.from_json(profile.to_json()).mean(), profile.mean())


def test_the_interval_of_a_mean_holds(pop, new):
    shown = predict(pop, new, targets={"mean": dict.fromkeys(new.columns, 1.0)})
    covered = new.mean(axis=1).between(shown.ci_lower["mean"], shown.ci_upper["mean"])
    assert 0.83 < covered.mean() < 0.99


def test_the_explanation_names_the_siblings_and_adds_up(pop, new):
    shown = predict(pop, new)
    explanation = shown.explain(n_relatives=1)
    moves = (shown.mean - predict(pop, new, "adaptive").mean).iloc[:, SEEN:]
    assert_allclose(explanation.sources["name"].unstack().loc[new.index], moves, atol=1e-12)
    pairs = explanation.relatives.index
    assert len(pairs) > 80
    assert np.mean([entity[:7] == relative[:7] for entity, relative in pairs]) > 0.95


@given(st.text(max_size=400) | st.binary(max_size=9).map(lambda raw: raw.decode("latin-1") * 99))
def test_any_name_gives_a_proper_prediction(pop, new, name):
    shown = predict(pop, new.iloc[:1].set_axis([name]))
    assert np.isfinite(shown.mean).all(axis=None)
    assert (shown.std > 0).all(axis=None)


def described(kind, seed=0):
    """Nameless rows whose later features follow an attribute, a tenth of which is missing."""
    rng = np.random.default_rng(seed)
    step = rng.integers(2 if kind == "truth" else 8, size=400)
    values = rng.normal(size=(400, 1)) + rng.normal(0, 0.4, (400, 9))
    values[:, SEEN:] += rng.normal(size=(8, 6))[step]
    attribute = {
        "text": words(rng, 8)[step],
        "number": 10.0**step + rng.random(400),
        "truth": step > 0,
        "date": pd.Timestamp("2020") + pd.to_timedelta(90 * step + rng.random(400), "D"),
    }[kind]
    about = pd.DataFrame({"cause": attribute, "idle": rng.random(400)}, range(1, 401))
    about["cause"] = about["cause"].where(rng.random(400) > 0.1)
    table = pd.DataFrame(values, about.index)
    return Population.from_dataframe(table[:300], attributes=about[:300]), table[300:], about[300:]


@pytest.mark.parametrize("kind", ["text", "number", "truth", "date"])
def test_an_attribute_of_each_kind_counts_only_if_asked_for(kind):
    pop, new, about = described(kind)
    base = predict(pop, new, "adaptive")
    assert_same(predict(pop, new, attributes=about), base)
    shown = predict(pop, new, Informed(attributes=["idle", "cause"]), attributes=about)
    assert rmse(shown, new) < 0.85 * rmse(base, new)
    assert 0.85 < coverage(shown, new) < 0.96
    assert (shown.explain().sources["idle"] == 0).all()
    lacking = about["cause"].isna()
    assert_array_equal(shown.mean[lacking], base.mean[lacking])


@pytest.mark.parametrize(("kind", "value"), [("text", "zzz"), ("number", 1e300)])
def test_a_value_unlike_any_known_changes_nothing(kind, value):
    pop, new, about = described(kind)
    shown = predict(pop, new, Informed(attributes=["cause"]), attributes=about.assign(cause=value))
    assert_same(shown, predict(pop, new, "adaptive"))


def test_a_saved_or_pickled_fit_predicts_the_same_without_fitting(tmp_path, monkeypatch):
    pop, new, about = described("date")
    pop = pop.fit(Informed(attributes=["cause"]))
    expected = predict(pop, new, attributes=about)
    pop.save(tmp_path / "model")
    monkeypatch.delattr(Informed, "fit")
    for opened in (Population.load(tmp_path / "model"), pickle.loads(pickle.dumps(pop))):
        assert_same(predict(opened, new, attributes=about), expected)


def completion_errors(table, is_hidden, methods):
    pop = Population.from_dataframe(table.mask(is_hidden))
    shown = [pop.predict(table.mask(is_hidden), method=method) for method in methods]
    errors = [np.sqrt(((each.mean - table) ** 2)[is_hidden].mean(axis=None)) for each in shown]
    return errors, shown


def test_a_sparse_table_learns_from_its_features_names():
    """Features of one stem share a factor that so few rows can hardly show."""
    rng = np.random.default_rng(0)
    stem = np.repeat(np.arange(15), 4)
    values = rng.normal(size=(60, 1)) + rng.normal(size=(60, 15))[:, stem]
    values += rng.normal(0, 0.3, values.shape)
    names = np.char.add(np.char.add(words(rng, 15)[stem], " "), list("abcd" * 15))
    is_hidden = rng.random(values.shape) < 0.7
    table = pd.DataFrame(values, columns=names)
    (ours, base), (shown, _) = completion_errors(table, is_hidden, ["informed", "adaptive"])
    assert ours < 0.95 * base
    assert shown.explain().sources["feature names"].abs().mean() > 0.05
    _, (shown,) = completion_errors(
        table.set_axis(rng.permutation(names), axis=1), is_hidden, ["informed"]
    )
    assert "feature names" not in shown.explain().sources


def test_a_sparse_table_learns_from_which_cells_are_present():
    """Each kind of entity reports six features of its own, and differs on the common ones."""
    rng = np.random.default_rng(0)
    kind = rng.integers(6, size=240)
    values = rng.normal(size=(240, 1)) + rng.normal(0, 0.5, (240, 42))
    values[:, :6] += rng.normal(size=(6, 6))[kind]
    owner = np.arange(42) // 6 - 1
    table = pd.DataFrame(values).where((owner < 0) | (owner == kind[:, None]))
    known, new = table[:180], table[180:]
    pop = Population.from_dataframe(known)
    ours, base = (pop.predict(new.iloc[:, 6:], method=name) for name in ("informed", "adaptive"))
    errors = [((each.mean - new).iloc[:, :6] ** 2).mean(axis=None) for each in (ours, base)]
    assert errors[0] < 0.9 * errors[1]
    assert "cells present" in ours.explain().sources


def test_random_holes_tell_nothing(table):
    is_hidden = np.random.default_rng(0).random((150, 12)) < 0.4
    _, (shown,) = completion_errors(table.iloc[:150], is_hidden, ["informed"])
    assert "cells present" not in shown.explain().sources


@pytest.mark.parametrize("seed", range(3))
def test_rare_binary_features_gain(seed):
    table = (families(seed, k=30)[0] > 2).astype(float)
    pop, new = Population.from_dataframe(table.iloc[:400]), table.iloc[400:]
    assert rmse(predict(pop, new), new) < 0.98 * rmse(predict(pop, new, "adaptive"), new)


def test_a_wide_table_gains_too():
    table = families(n=20, size=6, k=1500)[0]
    pop, new = Population.from_dataframe(table.iloc[:100]), table.iloc[100:]
    shown = predict(pop, new)
    assert rmse(shown, new) < 0.85 * rmse(predict(pop, new, "adaptive"), new)
    assert 0.84 < coverage(shown, new) < 0.97


@pytest.mark.parametrize("holes", [0, 0.3])
@pytest.mark.parametrize(("n", "k"), [(2, 2), (3, 4), (6, 2), (12, 5)])
def test_tiny_tables_and_constant_features(table, n, k, holes):
    known = table.sort_index().iloc[:n, :k].assign(constant=1.0)
    is_hole = np.random.default_rng(n).random(known.shape) < holes
    is_hole[:2] = False
    pop = Population.from_dataframe(known.mask(is_hole))
    shown = predict(pop, known, seen=1)
    assert np.isfinite(shown.mean + shown.std).all(axis=None)
    assert predict(pop, known.iloc[:0], seen=1).mean.shape == (0, k + 1)
