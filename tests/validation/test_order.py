"""Ordered blocks, and a named test set."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reference
from skillinfer import DataWarning, Population, validation


def dated(dates, frame=None, **more):
    frame = reference.table(len(dates), 4) if frame is None else frame
    attributes = pd.DataFrame({"date": list(dates), **more}, frame.index)
    return Population.from_dataframe(frame, attributes=attributes)


def blocks(pop, **options):
    """Each split's training and test entities, as the method really meets them."""
    seen = []

    class Spy:
        def fit(self, rows, *, context):
            seen.append(pop.matrix.index[pop.matrix["f0"].isin(rows[:, 0])])
            return self

        def predict(self, observed, noise):
            return np.zeros_like(observed)

    results = validation.held_out_evaluation(pop, methods=[Spy()], **options)
    tests = [pd.Index(rows) for _, rows in results.groupby("split")["entity"]]
    return list(zip(seen, tests, strict=True))


@pytest.mark.filterwarnings("ignore:The order has room")
@given(st.integers(0, 10**6), st.integers(1, 12), st.sampled_from([8, 1000]), st.booleans())
def test_nothing_later_is_trained_on_and_blocks_do_not_overlap(seed, n_splits, days, grouped):
    rng = np.random.default_rng(seed)
    pop = dated(rng.integers(days, size=60), family=rng.integers(45, size=60))
    date, family = pop.attributes["date"], pop.attributes["family"]
    if grouped:
        date = date.groupby(family).transform("max")
    splits = blocks(pop, order_by="date", n_splits=n_splits, groups="family" if grouped else None)
    assert 1 <= len(splits) <= n_splits
    for train, test in splits:
        assert set(train) == set(date.index[date < date[test].min()])
        assert not grouped or set(family[train]).isdisjoint(family[test])
    tested = [name for _, test in splits for name in test]
    assert sorted([*splits[0][0], *tested]) == sorted(pop.entity_names)


@pytest.mark.parametrize(("n_splits", "sizes"), [(1, [16]), (2, [16, 16]), (5, [8] * 5)])
def test_level_is_the_mean_z_score_of_the_real_cells(frame, n_splits, sizes):
    frame.iloc[::2, 5:] = np.nan
    level = ((frame - frame.mean()) / frame.std()).mean(axis=1)
    pop = Population.from_dataframe(frame)
    splits = blocks(pop, order_by="level", n_splits=n_splits)
    assert [len(test) for _, test in splits] == sizes
    assert set(splits[-1][1]) == set(level.nlargest(sizes[-1]).index)
    assert set(blocks(pop, order_by=-level[::-1], n_splits=1)[0][1]) == set(
        level.nsmallest(16).index
    )


DAYS = pd.date_range("2023-12-20", periods=20)


@pytest.mark.parametrize(
    "dates",
    [
        DAYS,
        DAYS.date,
        DAYS.strftime("%Y-%m-%d"),
        [f"{day.year}/{day.month}/{day.day}" for day in DAYS],
        [str(step) for step in range(-8, 12)],
    ],
)
def test_dates_and_numbers_in_any_form(dates):
    assert list(blocks(dated(dates), order_by="date", n_splits=1)[0][1]) == [
        "e16",
        "e17",
        "e18",
        "e19",
    ]


def test_entities_without_a_place_are_left_out_and_said():
    with pytest.warns(DataWarning, match="Left out 5 entities with no value for order_by"):
        ((train, test),) = blocks(dated([None] * 5 + [*range(20)]), order_by="date", n_splits=1)
    assert (len(train), len(test)) == (16, 4)


def test_a_named_set_and_its_relatives():
    pop = dated(range(20), family=np.arange(20) // 4)
    with pytest.warns(DataWarning, match="Left out 6 entities in the same groups"):
        ((train, test),) = blocks(pop, test=["e9", "e0"], groups="family")
    assert (list(test), len(train)) == (["e0", "e9"], 12)
    verdicts = validation.compare(validation.held_out_evaluation(pop, test=["e9", "e0"]))
    assert set(verdicts["verdict"]) == {"no result"}


@pytest.mark.parametrize("design", [{"order_by": "level", "n_splits": 2}, {"test": ["e1", "e2"]}])
def test_every_evaluation_takes_the_design_and_its_checkpoint_knows_it(pop, design, tmp_path):
    sizes = validation.held_out_evaluation(pop, checkpoint=tmp_path, **design).attrs["n_test"]
    for results in (
        validation.held_out_predictions(pop, **design),
        validation.selection_curve(pop, 2, **design),
        validation.target_agreement(pop, ["f0"], 2, **design),
    ):
        assert results.attrs["n_test"] == sizes
    with pytest.raises(ValueError, match="differs in 'order_by or test'"):
        validation.held_out_evaluation(pop, n_splits=len(sizes), checkpoint=tmp_path)


@pytest.mark.parametrize(
    ("dates", "options", "message"),
    [
        (["01/02/2024"] * 12, {}, "dates such as 2024-05-16, not '01/02/2024'"),
        ([*range(11), "soon"], {}, "not 'soon'"),
        ([7] * 12, {}, "leaves nothing to test"),
        (range(12), {"folds": 3}, "folds or order_by, not both"),
        (range(12), {"test": ["e1"]}, "order_by or test, not both"),
    ],
)
def test_a_faulty_order(dates, options, message):
    with pytest.raises(ValueError, match=message):
        validation.held_out_evaluation(dated(dates), order_by="date", **options)


def test_a_gap_that_drifts_gets_no_verdict_on_ordered_blocks(pop):
    results = validation.held_out_evaluation(pop, order_by="level", methods=["kalman", "knn"])
    gaps = np.linspace(0, 0.2, 10)

    def verdict(gaps):
        results["rmse"] = 1 + (results["method"] == "kalman") * gaps[results["split"]]
        return validation.compare(results)["verdict"][0]

    assert verdict(gaps) == "no result"
    assert verdict(gaps[[0, 9, 1, 8, 2, 7, 3, 6, 4, 5]]) == "worse"
