import numpy as np
import pandas as pd
import pytest

import reference
from skillinfer import DataWarning, Population, validation


def held_out(pop, **options):
    return validation.held_out_evaluation(pop, methods=["prior"], **options)


@pytest.fixture
def families():
    frame = reference.table(83)
    family = pd.Series(np.random.default_rng(0).geometric(0.15, 83).astype(str), frame.index)
    return Population.from_dataframe(frame, attributes=pd.DataFrame({"family": family[::-1]}))


@pytest.mark.parametrize("groups", [None, "family"])
def test_folds_test_every_entity_exactly_once(families, groups):
    results = held_out(families, folds=5, groups=groups)
    assert sorted(results["entity"]) == sorted(families.entity_names)
    assert np.ptp(results.attrs["n_test"]) <= (1 if groups is None else 4)


@pytest.mark.parametrize("folds", [None, 4])
def test_a_group_stays_on_one_side(families, folds):
    family = families.attributes["family"]
    results = held_out(families, groups="family", folds=folds)
    for _, held in results.groupby("split")["entity"]:
        assert set(family[held]).isdisjoint(family.drop(held))
    assert 0.15 < results.attrs["test_fraction"] < 0.26
    pd.testing.assert_frame_equal(held_out(families, groups=family[::-1], folds=folds), results)


def test_an_entity_without_a_group_stands_alone(pop):
    groups = pd.Series(["a"] * 4 + [None] * 76, pop.entity_names)
    with pytest.warns(DataWarning, match="No group is given for 76 of 80 entities"):
        assert held_out(pop, groups=groups, folds=5).attrs["n_test"] == [16] * 5


def test_bad_groups(families):
    family = families.attributes["family"]
    with pytest.raises(KeyError, match="nearest: 'family'"):
        held_out(families, groups="famly")
    with pytest.raises(ValueError, match="no entry for 'e0'"):
        held_out(families, groups=family[1:])
    with pytest.raises(ValueError, match="one group"):
        held_out(families, groups=family.str[:0])
    with pytest.raises(ValueError, match="Series"):
        held_out(families, groups=list(family))


def test_twins_across_a_split_are_reported_and_can_be_kept_together():
    frame = reference.table(60, 20, holes=0.05)
    copies = frame.head(10).rename(index="copy of {}".format)
    near = (frame.tail(5) + 0.01).rename(index="near {}".format)
    pop = Population.from_dataframe(pd.concat([frame, copies, near]))
    with pytest.warns(DataWarning, match="identical twin"):
        results = held_out(pop, folds=5)
    fold = results.set_index("entity")["split"]
    apart = sum(fold[name] != fold[f"copy of {name}"] for name in frame.index[:10])
    assert sum(results.attrs["n_twins"]) == 2 * apart
    twins = validation.twins(pop)
    assert twins[["exact", "near"]].sum().tolist() == [20, 30]
    assert (twins["nearest"]["near e59"], twins["group"].nunique()) == ("e59", 60)
    assert sum(held_out(pop, folds=5, groups=twins["group"]).attrs["n_twins"]) == 0
