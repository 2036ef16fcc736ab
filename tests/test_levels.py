import pickle

import numpy as np
import pandas as pd
import pytest

import reference
from skillinfer import Population, validation
from skillinfer.io import read_features
from skillinfer.sklearn import ProfileImputer


@pytest.fixture
def ratings():
    """On 1 to 5, though nobody has answered 1."""
    return (reference.table(200, 4).rank(pct=True) * 3.99 + 2).astype(int)


def test_levels_set_the_bounds_and_are_kept(ratings, tmp_path):
    pop = Population.from_dataframe(ratings, levels={"f0": range(5, 0, -1)}, bounds=(0, 9))
    pop.save(tmp_path / "model")
    others = Population.load(tmp_path / "model"), pickle.loads(pickle.dumps(pop))
    for each in (pop, *others, pop.replace(features=["f1", "f0"])):
        assert each.levels == {"f0": [1, 2, 3, 4, 5]}
        assert each.bounds.loc[["f0", "f1"]].to_numpy().tolist() == [[1, 5], [0, 9]]
    assert pop.replace(levels=range(8)).bounds["upper"].tolist() == [7] * 4


def test_every_constructor_takes_them(ratings, tmp_path):
    ratings.to_csv(tmp_path / "t.csv")
    levels = [1, 2, 3, 4, 5]
    for pop in (
        Population.from_file(tmp_path / "t.csv", levels=levels),
        Population.from_covariance(ratings.cov(), ratings.columns, ratings.mean(), levels=levels),
        ProfileImputer(levels=levels).fit(ratings).population_,
    ):
        assert pop.levels == dict.fromkeys(ratings.columns, levels)


def test_a_value_that_is_no_level_is_refused(ratings):
    pop = Population.from_dataframe(ratings, levels=range(1, 6))
    for call, message in (
        (lambda: pop.profile().observe("f1", 2.5), "'f1' is 2.5, none of its levels"),
        (lambda: pop.predict(pd.DataFrame({"f1": [np.nan, 2.5]})), "2.5 in row 1, none"),
        (lambda: pop.replace(levels=[1, 2, 4, 5]), "is 3.0 in row"),
        (lambda: pop.replace(bounds=(2, 5)), "is 1 in its levels, outside its bounds"),
        (lambda: pop.replace(levels=5), "levels must list two or more"),
        (lambda: pop.replace(levels={"f0": [1, 1]}), "levels of 'f0' must list"),
    ):
        with pytest.raises(ValueError, match=message):
            call()
    assert pop.profile(prior_mean={"f1": 2.5}).mean("f1") == 2.5


def test_levels_that_were_computed_match_those_that_were_typed():
    table = pd.DataFrame({"a": [0.1, 0.3] * 6, "b": [1 / 3, 2 / 3] * 6})
    levels = {"a": np.arange(0.1, 0.35, 0.1), "b": np.arange(4) / 3}
    assert Population.from_dataframe(table, levels=levels).levels["a"] == [0.1, 0.2, 0.3]


def test_a_checkpoint_knows_its_levels(ratings, tmp_path):
    pop = Population.from_dataframe(
        ratings + reference.table(200, 4).rank() // 101 * 4, bounds=(1, 9)
    )
    options = {"n_splits": 1, "checkpoint": tmp_path, "groups": validation.twins(pop)["group"]}
    validation.held_out_evaluation(pop, **options)
    with pytest.raises(ValueError, match="differs in 'levels'"):
        validation.held_out_evaluation(pop.replace(levels=range(1, 10)), **options)


@pytest.mark.parametrize(
    ("text", "levels"),
    [
        *(
            (t, [1, 2, 3])
            for t in ("1 2 3", "1;2;3", "1 | 2 | 3", "1,2,3", "1, 2, 3", "1..3", "1 to 3")
        ),
        *((t, [-1, 0.5, 1]) for t in ("-1 0.5 1", "-1; 0,5; 1", "-1,0.5,1")),
    ],
)
def test_levels_in_a_features_file(text, levels, tmp_path):
    pd.DataFrame({"feature": ["a", "b"], "levels": [text, None]}).to_csv(tmp_path / "f.csv")
    assert read_features(tmp_path / "f.csv").levels == {"a": levels}


@pytest.mark.parametrize("text", ["5", "low high", "1-5"])
def test_unclear_levels_in_a_file(text, tmp_path):
    (tmp_path / "f.csv").write_text(f"feature,levels\na,{text}\n")
    with pytest.raises(ValueError, match="row 2, column 'levels' must list"):
        read_features(tmp_path / "f.csv")
