"""Names and attributes reach the methods that read them, and no others."""

import json
import pickle
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import reference
from skillinfer import DataWarning, Interview, OptionError, Population, Profile, validation
from skillinfer.methods import Informed, Kalman
from skillinfer.sklearn import ProfileImputer

SIZED = Informed(attributes="size")
NAMES = [f"m{i}" for i in range(40)]


@pytest.fixture
def about():
    columns = {
        "size": [str(i) for i in range(40)],
        "day": [f"2024-05-{1 + i % 20:02}" for i in range(40)],
        "open": ["yes", "no", None, "yes"] * 10,
        "family": [f"secret{i % 8}" for i in range(40)],
    }
    return pd.DataFrame(columns, NAMES)


@pytest.fixture
def pop(about):
    return Population.from_dataframe(reference.table(40, 6).set_axis(NAMES), attributes=about)


@pytest.fixture
def new(pop):
    return pop.matrix.iloc[:2, :2].set_axis(["a", "b"])


def sizes(values, index):
    return pd.DataFrame({"size": values}, index)


class Sized:
    """It predicts an entity's size, and scribbles on all that it is given."""

    def fit(self, rows, *, context):
        assert len(context.entities) == len(rows)
        assert list(context.features) == [f"f{j}" for j in range(6)]
        self.offset = context.entities["size"].mean()
        context.entities.iloc[:, 0] = -1.0
        context.entities.index.name = context.features.name = "scribbled"
        return self

    def predict(self, observed, noise, entities):
        told = entities["size"].to_numpy(copy=True)
        entities.iloc[:, 0] = -1.0
        return np.zeros_like(observed) + told[:, None] + self.offset


class Forwarding:
    def fit(self, rows, *, context):
        return self

    def predict(self, observed, noise, **options):
        return np.zeros_like(observed, **options)


@pytest.mark.parametrize(
    ("given", "names"),
    [("size", ("size",)), ([np.int64(3), ("a", 1)], (3, ("a", 1))), (None, ())],
)
def test_the_setting_survives_json(given, names):
    method = Informed(attributes=given)
    again = Informed(**json.loads(json.dumps(method.settings)))
    assert (method.attributes, again, hash(again)) == (names, method, hash(method))


@pytest.mark.parametrize("given", [["a", "a"], pd.DataFrame({"a": [1]}), [object()]])
def test_a_faulty_setting(given):
    with pytest.raises(ValueError, match="attribute"):
        Informed(attributes=given)


def test_a_fit_gets_only_the_named_attributes_each_in_its_kind(pop, new, calls):
    method = Informed(attributes=["open", "size", "day"])
    given = pd.DataFrame({"size": [7, "1.5"], "day": ["2024-05-22", "n/a"], "open": [True, None]})
    pop.predict(new, method=method, attributes=given.assign(family="x").set_axis(["b", "a"]))
    known, told = calls.fitted[0].entities, calls.told[-1]
    assert (list(known.index), list(calls.fitted[0].features)) == (NAMES, pop.feature_names)
    assert [dtype.kind for dtype in known.dtypes] == ["b", "f", "M"]
    assert told.dtypes.equals(known.dtypes)
    assert told.loc["b"].tolist() == [True, 7, pd.Timestamp("2024-05-22")]
    assert told.loc["a"].dropna().to_dict() == {"size": 1.5}


def test_categories_and_codes_stay_what_they_are(pop, calls):
    about = pd.DataFrame({"code": ["007", "12"] * 20, "kind": pd.Categorical([1, 2] * 20)}, NAMES)
    method = Informed(attributes=list(about))
    told = {"code": 12, "kind": "2"}
    pop.replace(attributes=about).profile(method=method, attributes=told).mean()
    pd.testing.assert_frame_equal(calls.fitted[0].entities, about)
    assert calls.told[-1].iloc[0].tolist() == ["12", 2]


def test_a_stray_word_among_numbers_is_reported(pop, about, calls):
    with pytest.warns(DataWarning, match="'size' is read as text.*'big'"):
        pop.replace(attributes=about.replace("7", "big")).fit(SIZED)


def test_what_each_call_tells(pop, new, calls):
    pop.predict(new.reset_index(drop=True), method="informed")
    pop.select(2, method=SIZED)
    assert all(each is None for each in calls.told)
    pop.predict(new.set_axis(["a", np.nan]), method="informed")
    assert list(calls.told[-1].index) == ["a", None]
    calls.told.clear()
    assert len(pop.complete(method=SIZED).mean) == 40
    assert pd.concat(calls.told)["size"].to_dict() == dict(zip(NAMES, range(40), strict=True))
    pop.predict(new.reset_index(drop=True), method=SIZED, attributes=sizes([1, 2], None))
    assert list(calls.told[-1]["size"].items()) == [(None, 1), (None, 2)]
    twice = new.set_axis(["a", "a"])
    for attributes, expected in ((sizes([1, 2], twice.index), [1, 2]), (sizes(3, ["a"]), [3, 3])):
        pop.predict(twice, method=SIZED, attributes=attributes)
        assert calls.told[-1]["size"].tolist() == expected


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({"size": 1}, "must be a DataFrame"),
        (sizes(1, ["a"]), "no row for 'b'"),
        (sizes(1, ["a", "b", "b"]), "several rows for 'b'"),
        (sizes("large", ["a", "b"]), "'size' must be a number.*'large'"),
        (pd.DataFrame({"sise": 1}, ["a", "b"]), "'sise'; nearest: 'size'"),
    ],
)
def test_faulty_attributes_are_refused_before_the_fit(pop, new, calls, attributes, message):
    with pytest.raises((ValueError, KeyError), match=message):
        pop.predict(new, method=SIZED, attributes=attributes)
    assert not calls.fitted


def test_an_attribute_that_the_table_lacks(pop, calls, tmp_path):
    method, folder = Informed(attributes="sise"), tmp_path / "run"
    for call in (
        lambda: pop.fit(method),
        lambda: validation.evaluate(pop, methods=[SIZED, method], checkpoint=folder),
        lambda: validation.selection_curve(pop, 2, method=method, checkpoint=folder),
    ):
        with pytest.raises(KeyError, match="nearest: 'size'"):
            call()
    assert not calls.fitted
    assert not folder.exists()


def test_attributes_that_are_lacking_or_ignored(pop, new, calls):
    with pytest.warns(DataWarning, match="No new entity has a value for 'size'") as notes:
        pop.predict(new, method=SIZED)
    assert len(notes) == 1
    for method in ("kalman", "informed", Forwarding()):
        with pytest.warns(DataWarning, match="ignores the given 'size'"):
            pop.predict(new, method=method, attributes=sizes(1, new.index))
        with pytest.warns(DataWarning, match="ignores the given 'size'"):
            pop.profile(method=method, attributes={"size": 1}).mean()


@pytest.mark.parametrize("method", ["kalman", "knn", "prior", "adaptive"])
def test_other_methods_carry_no_attributes(pop, new, method):
    assert b"secret" not in pickle.dumps(pop.predict(new, method=method))
    with pytest.raises(OptionError, match="no explanation"):
        pop.profile(method=method, name="a").explain()


def test_a_profile_keeps_its_name_and_attributes(pop, calls):
    given = {"size": 4, "day": "2024-05-22", "open": False, "family": "unseen"}
    profile = pop.profile(method=Informed(attributes=list(given)), name=("a", 1), attributes=given)
    assert_allclose(profile.mean() - pop.population_mean, 4 + np.arange(1, 7))
    expected, text = calls.told[-1], profile.to_json()
    for twin in (profile.copy(), pickle.loads(pickle.dumps(profile)), Profile.from_json(text)):
        calls.told.clear()
        twin.observe("f0", pop.population_mean[0]).mean()
        pd.testing.assert_frame_equal(calls.told[0], expected)


def test_replacing_attributes_refits_only_what_read_them(pop, about, calls, tmp_path):
    pop.fit(SIZED).save(tmp_path / "model")
    held = Population.load(tmp_path / "model")
    held.replace(attributes=about.assign(family="x")).profile(method="informed")
    assert len(calls.fitted) == 1
    held.replace(attributes=about.assign(size=2.0)).profile(method="informed")
    assert [each.entities["size"].max() for each in calls.fitted] == [39, 2]
    own = pop.fit(Sized()).replace(attributes=about.assign(size=2.0))
    assert own.profile(method=Sized(), attributes={"size": 1}).mean("f0") == 3


def test_an_own_method_gets_copies(pop, about):
    for _ in range(2):
        assert_allclose(pop.complete(method=Sized()).mean["f0"], np.arange(40) + 19.5)
    pd.testing.assert_frame_equal(pop.attributes, about)
    assert pop.matrix.index.name is pop.matrix.columns.name is None
    odd = pop.replace(attributes=about.assign(tags=[["a"], None] * 20))
    assert len(validation.held_out_evaluation(odd, n_splits=1, methods=[Forwarding()])) == 8


@pytest.mark.parametrize(
    "run",
    [
        lambda pop, **o: validation.held_out_evaluation(pop, methods=[SIZED, Kalman()], **o),
        lambda pop, **o: validation.held_out_predictions(pop, methods=[SIZED], **o),
        lambda pop, **o: validation.selection_curve(pop, 2, method=SIZED, **o),
        lambda pop, **o: validation.selection_curve(
            pop, 2, [lambda profile, open_: profile.std()[open_].idxmax()], method=SIZED, **o
        ),
    ],
)
def test_held_out_entities_reach_predict_alone(pop, calls, run):
    run(pop, test=["m3", "m7"])
    (context,) = calls.fitted
    assert list(context.entities.index) == [name for name in NAMES if name not in ("m3", "m7")]
    told = {pair for each in calls.told for pair in each["size"].items()}
    assert told == {("m3", 3), ("m7", 7)}


def test_a_worker_gets_the_attributes(pop):
    options = {"methods": [Informed(attributes=["size", "family"])], "n_splits": 1}
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        remote = validation.held_out_evaluation(pop, executor=executor, **options)
    pd.testing.assert_frame_equal(remote, validation.held_out_evaluation(pop, **options))


@pytest.mark.parametrize("method", [SIZED, Forwarding()])
def test_a_checkpoint_notices_other_attributes(pop, about, calls, tmp_path, method):
    def run(pop):
        validation.held_out_evaluation(pop, n_splits=1, methods=[method], checkpoint=tmp_path)

    run(pop)
    with pytest.raises(ValueError, match="differs in 'attributes'"):
        run(pop.replace(attributes=about.assign(size=1)))
    if method is SIZED:
        run(pop.replace(attributes=about.assign(family="x")))
        assert len(calls.fitted) == 1
    else:  # as the release wrote it
        manifest = json.loads((tmp_path / "_run.json").read_text())
        del manifest["run"]["attributes"], manifest["writer"]
        (tmp_path / "_run.json").write_text(json.dumps(manifest))
        (tmp_path / "split-00000.parquet").unlink()  # which names the run as it was
        run(pop)


def test_an_interview_tells_every_time(pop, calls):
    interview = Interview(pop, k=2, method=SIZED, name="a", attributes={"size": 3}, targets=["f1"])
    while question := interview.next_question():
        interview.answer(question.mean)
    assert interview.uncertainty_left == 1
    assert {pair for each in calls.told for pair in each["size"].items()} == {("a", 3)}


def test_the_imputer_takes_names_from_an_index(pop, calls):
    table = pop.matrix
    table.iloc[[2, 5], 0] = np.nan
    ProfileImputer(method="informed").fit_transform(table)
    assert list(calls.fitted[0].entities.index) == NAMES
    assert list(calls.told[-1].index) == ["m2", "m5"]
    ProfileImputer(method="informed").fit_transform(table.to_numpy())
    assert calls.told[-1] is None
    with pytest.warns(DataWarning, match="without names"):
        ProfileImputer(method="informed").fit(table.set_axis(["a"] * 40))


def test_a_batch_is_explained(pop, new, calls):
    options = {"method": SIZED, "attributes": sizes([10, 20], new.index)}
    found = pop.predict(new, **options).explain()
    assert found.sources.loc["b"].to_dict("list") == {"name": [3, 4, 5, 6], "size": [20] * 4}
    assert list(found.sources.loc["b"].index) == ["f2", "f3", "f4", "f5"]
    assert found.relatives.loc["a", "weight"].to_dict() == {"m3": 0.7, "m1": 0.3}
    assert all(word in repr(found) for word in ("size", "f5", "m3"))
    mixed = pop.predict(new, targets={"mix": {"f0": 1, "f3": -3}}, **options).explain(n_relatives=1)
    assert mixed.sources.loc["a", "mix"].tolist() == [-3, -7.5]
    assert list(mixed.relatives.index) == [("a", "m3"), ("b", "m3")]


def test_a_profile_is_explained(pop, calls):
    told = {"method": SIZED, "name": "a", "attributes": {"size": 2}}
    found = pop.profile(**told).explain(targets=["f2"])
    assert found.sources.loc["f2"].to_dict() == {"name": 3, "size": 2}
    # A start that is given is where it starts, so that the name adds nothing to it.
    started = pop.profile(prior_entity="m4", **told)
    assert_allclose(started.mean(), pop.entity("m4"))
    assert_allclose(started.explain().sources, np.zeros((6, 2)), atol=1e-12)
    assert list(started.explain().relatives.index) == ["m3", "m1"]


@pytest.mark.filterwarnings("ignore::skillinfer.DataWarning")
@pytest.mark.parametrize("groups", [None, "family"])
def test_an_evaluation_speaks_of_siblings_and_of_derived_attributes(pop, about, calls, groups):
    pop = pop.replace(attributes=about.assign(total=pop.matrix.sum(axis=1)))
    method, options = Informed(attributes="total"), {"n_splits": 2, "groups": groups}
    with pytest.warns(DataWarning) as raised:
        scored = validation.evaluate(pop, methods=[method], **options)
    assert sum("looks derived" in str(each.message) for each in raised) == 1
    for found in (scored, validation.evaluate_selection(pop, 2, method=method, **options)):
        assert sum("siblings" in note and "groups=" in note for note in found.notes) == (not groups)
        assert sum("'total' looks derived" in note for note in found.notes) == 1
    with pytest.warns(DataWarning, match="looks derived"):
        pop.fit(method)


@pytest.mark.filterwarnings("ignore::skillinfer.DataWarning")
def test_groups_that_leave_most_rows_alone_are_no_families(pop, calls):
    groups = pd.Series([0, *range(39)], NAMES)
    scored = validation.evaluate(pop, methods=["informed"], n_splits=2, groups=groups)
    assert any("siblings" in note for note in scored.notes)


def test_an_attribute_outside_the_tables_range(pop, new, calls):
    with pytest.warns(DataWarning, match="'size' is outside the table's 0 to 39 for 1 entity"):
        pop.predict(new, method=SIZED, attributes=sizes([7, 7e9], new.index))
    dated = Informed(attributes="day")
    with pytest.warns(DataWarning, match="2024-05-01 to 2024-05-20 .* 2042-05-01"):
        pop.profile(method=dated, attributes={"day": "2042-05-01"})
    with warnings.catch_warnings(action="error"):
        pop.profile(method=dated, attributes={"day": "2024-05-25"})
        pop.predict(new.iloc[:0], method=SIZED)
    with pytest.raises(ValueError, match="must be a number"):
        pop.profile(method=SIZED, attributes={"size": 10**400})


def test_durations_periods_and_ambiguous_dates(pop, calls):
    columns = {
        "took": pd.to_timedelta(np.arange(40), "min"),
        "month": pd.period_range("2020-01", periods=40, freq="M"),
        "day": [f"{1 + i % 12}/05/2024" for i in range(40)],
    }
    with pytest.warns(DataWarning, match="'day' is read as text, not as dates"):
        pop.replace(attributes=pd.DataFrame(columns, NAMES)).fit(Informed(attributes=list(columns)))
    assert calls.fitted[-1].entities.iloc[2, :2].tolist() == [120, pd.Timestamp("2020-03-01")]


def test_an_interview_does_not_resume_anothers_answers(pop, calls, tmp_path):
    start = partial(Interview, pop, method="informed", state=tmp_path / "state.json")
    start(name="a").answer(0.1)
    assert len(start(name="a").answers) == 1
    with pytest.raises(ValueError, match="belongs to 'a', not to 'b'"):
        start(name="b")


def test_the_imputer_refuses_attributes(pop):
    with pytest.raises(ValueError, match="takes no attributes"):
        ProfileImputer(method=SIZED).fit(pop.matrix)
