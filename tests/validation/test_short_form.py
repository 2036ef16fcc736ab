import numpy as np
import pandas as pd
import pytest

from skillinfer import DataWarning, Population, validation
from skillinfer._present.blocks import blocks_text
from skillinfer.validation.item_statistics import cronbach_alpha, item_rest_correlations

pytestmark = pytest.mark.filterwarnings("ignore:The 90% intervals are too narrow")

KEYS = pd.Series({f"{s}{n}": -1 if n % 3 == 0 else 1 for s in "ABC" for n in range(5)})
SCALES = {s: KEYS[KEYS.index.str[0] == s].to_dict() for s in "ABC"}
QUICK = {"method": "kalman", "extremes": False, "n_splits": 4}
N = 600


@pytest.fixture(scope="module")
def pop():
    """Group y is higher on A."""
    rng = np.random.default_rng(0)
    people = pd.DataFrame({"group": rng.choice(["x", "y"], N), "age": rng.integers(18, 80, N)})
    traits = rng.normal(size=(N, 3)) + np.outer(people["group"] == "y", [1.2, 0, 0])
    loadings = KEYS.to_numpy() * np.tile([0.9, 0.3, 0.7, 0.5, 0.4], 3)
    raw = 3.5 + traits.repeat(5, axis=1) * loadings + rng.normal(size=(N, 15))
    answers = pd.DataFrame(raw.round().clip(1, 6), columns=KEYS.index)
    items = pd.DataFrame({"feature": KEYS.index, "scale": KEYS.index.str[0]})
    items["reversed"] = KEYS.to_numpy() < 0
    items["wording"] = [f"<b>{item}</b> & {'so on ' * 15}to its end" for item in KEYS.index]
    return Population.from_dataframe(answers, bounds=(1, 6), attributes=people, instrument=items)


def keyed(table):
    return table * KEYS + 7 * (KEYS < 0)


def alpha(items):
    """From the mean covariance and the mean variance."""
    cov, m = items.dropna().cov().to_numpy(), items.shape[1]
    shared = cov[np.triu_indices(m, 1)].mean()
    return m * shared / (cov.diagonal().mean() + (m - 1) * shared)


def item_rest(items):
    return pd.Series({j: items[j].corr(items.drop(columns=j).sum(axis=1)) for j in items})


def test_alpha_and_item_rest_are_the_textbooks(pop):
    items = keyed(pop.matrix)[list(SCALES["A"])]
    assert cronbach_alpha(items.to_numpy()) == (pytest.approx(alpha(items)), N)
    found = item_rest_correlations(items.to_numpy(), np.ones(5))
    np.testing.assert_allclose(found, item_rest(items))

    holes = items.mask(np.random.default_rng(1).random(items.shape) < 0.3)
    assert cronbach_alpha(holes.to_numpy()) == (pytest.approx(alpha(holes)), len(holes.dropna()))
    centred = holes - holes.mean()
    expected = [holes[j].corr(centred.drop(columns=j).mean(axis=1)) for j in holes]
    np.testing.assert_allclose(item_rest_correlations(holes.to_numpy(), np.ones(5)), expected)
    for undefined in (items.to_numpy()[:, :1], items.to_numpy()[:2], np.full((9, 3), 0.1)):
        assert np.isnan(cronbach_alpha(undefined)[0])


@pytest.mark.parametrize(("score", "factor"), [("mean", 1), ("sum", 5)])
def test_one_split_by_hand(pop, score, factor):
    """Few training rows, so that the rival differs from that of the whole table."""
    train, test = pop.matrix[:25], pop.matrix[25:]
    options = {"method": "kalman", "extremes": False, "test": test.index, "obs_noise": 0}
    with pytest.warns(DataWarning, match="shrinks"):
        found = validation.evaluate_selection(
            pop, 6, targets=pop.scales(score=score), by="group", **options
        )
    fitted = Population.from_dataframe(train, bounds=(1, 6))
    asked = fitted.select(6, targets=SCALES, noise=0).features
    inferred = keyed(fitted.predict(test[asked], noise=0).mean)
    groups, rival = pop.attributes["group"][25:], []
    for name, keys in SCALES.items():
        items = list(keys)
        best = item_rest(keyed(train)[items]).nlargest(2).index
        rival += list(best)
        true, ours = (factor * each[items].mean(axis=1) for each in (keyed(test), inferred))
        shift = keyed(train)[items].mean().mean() - keyed(train)[best].mean().mean()
        plain = factor * (keyed(test)[best].mean(axis=1) + shift)
        line = np.polyfit(*(keyed(train)[each].mean(axis=1) for each in (best, items)), 1)
        rescaled = factor * np.polyval(line, keyed(test)[best].mean(axis=1))
        rmse, *theirs = (np.sqrt(((x - true) ** 2).mean()) for x in (ours, plain, rescaled))
        expected = [rmse, ours.corr(true), 2, *theirs, plain.corr(true)]
        np.testing.assert_allclose(found.rival.targets.loc[name], expected, rtol=1e-6)
        bias = (ours - true).groupby(groups).mean()
        np.testing.assert_allclose(found.slices["group"].loc[name, "bias"], bias, atol=1e-6)
        gaps = [each.groupby(groups).mean().diff().iloc[1] for each in (true, ours)]
        shown = found.group_gaps["group"].loc[(name, "y"), ["true_gap", "predicted_gap"]]
        np.testing.assert_allclose(shown.astype(float), gaps, atol=1e-6)
        covered = np.average(
            found.slices["group"].loc[name, "coverage"],
            weights=groups.value_counts(sort=False).sort_index(),
        )
        assert 0.6 < covered == pytest.approx(found.agreement.loc[name, "coverage"])
    assert set(rival) != set(found.rival.features)
    assert "no interval" in found.rival.verdict


def test_the_text_the_json_and_the_page(pop, tmp_path):
    with pytest.warns(DataWarning, match="shrinks the gap in A between group y and group x from"):
        found = validation.evaluate_selection(pop, 4, targets=pop.scales(), by="group", **QUICK)
    facts, text = found.to_dict(), blocks_text(found.overview(details=True))
    found.report(tmp_path / "form.html")
    page = (tmp_path / "form.html").read_text("utf-8")
    assert facts["group_verdicts"]["group"] in " ".join(repr(found).splitlines())
    for sentence in (*facts["group_verdicts"]["group"].split(". "), facts["rival"]["verdict"]):
        assert sentence in text
        assert sentence in page
    assert "On error, the chosen set beats the item–rest form" in text
    assert facts["rival"]["comparisons"][2]["mean_a"] == pytest.approx(found.agreement["r"].mean())
    gap = facts["group_gaps"]["group"][0]
    assert gap["kept_lower"] < gap["kept"] < gap["kept_upper"] < 1
    assert f"&lt;b&gt;{found.plan.features[0]}&lt;/b&gt; &amp; {'so on ' * 15}to its end" in page
    assert list(found.plan.table["scale"]) == [item[0] for item in found.plan.features]
    assert sorted(row["n_asked"] for row in facts["reliability"]) == [1, 1, 2]
    for row in facts["reliability"]:
        items = keyed(pop.matrix)[list(SCALES[row["scale"]])]
        asked = items.loc[:, items.columns.isin(found.plan.features)]
        assert row["alpha"] == pytest.approx(alpha(items))
        assert row["alpha_asked"] == (pytest.approx(alpha(asked)) if row["n_asked"] > 1 else None)
        assert row["r"] == found.agreement.loc[row["scale"], "r"]


def test_the_rival_can_win(pop):
    class Agreeable:
        def fit(self, table):
            return self

        def transform(self, observed):
            return np.where(np.isnan(observed), 3.5 + 2.5 * KEYS.to_numpy(), observed)

    found = validation.evaluate_selection(pop, 6, targets=SCALES, **QUICK | {"method": Agreeable()})
    assert "On error, the chosen set loses to the item–rest form" in found.rival.verdict
    assert "(item–rest), it loses on error" in repr(found)


def test_the_rival_keeps_to_the_same_items_and_says_where_it_is_not_on_a_par(pop):
    costs = pd.Series(1.0, KEYS.index).mask(KEYS.index.str[1] == "0", 9)
    wishes = {"required": ["A1"], "candidates": KEYS.index[:10], "costs": costs, "budget": 4}
    rival = validation.evaluate_selection(pop, targets=SCALES, **wishes, **QUICK).rival
    assert (rival.features[0], sorted(item[0] for item in rival.features)) == ("A1", [*"AABB"])
    assert list(rival.targets.index) == ["A", "B"]
    assert "no item of 'C'" in rival.caveats[0]
    assert "costs 20" in rival.caveats[1]
    rival = validation.evaluate_selection(pop, 2, targets=SCALES, **QUICK).rival
    assert "too few items for every scale" in rival.caveats[0]


def test_single_features_have_no_rival_and_no_alpha(pop):
    found = validation.evaluate_selection(pop, 2, targets=["A0", "B0"], **QUICK)
    assert (found.rival, found.reliability) == (None, None)


@pytest.mark.filterwarnings("ignore:The short form")
def test_shuffled_groups_seldom_raise_an_alarm_though_splits_reuse_entities(pop):
    rng = np.random.default_rng(0)
    by = [pd.Series(rng.permutation(pop.attributes["group"]), name=i) for i in range(60)]
    found = validation.evaluate_selection(pop, 3, targets=SCALES, by=by, **QUICK | {"n_splits": 20})
    assert sum((each["finding"] != "").any() for each in found.group_gaps.values()) <= 6
    assert found.slices["0"].loc["A", "n"].sum() <= N


@pytest.mark.filterwarnings("ignore:The short form")
def test_bands_missing_values_and_tiny_groups(pop):
    index = pop.attributes.index
    codes = pd.Series(np.where(index < 3, 7, index % 2), name="code").where(index < 500)
    by = ["age", codes, pd.Series(index.astype(str), name="id"), pd.Series(1, index, name="same")]
    found = validation.evaluate_selection(pop, 3, targets=SCALES, by=by, folds=3, **QUICK)
    assert len(found.group_gaps["age"]) == len(found.slices["age"]) == 3 * 4
    slices = found.slices["code"].loc["A"]
    assert slices["n"].to_dict() == {0: 248, 1: 249, 7: 3, "(missing)": 100}
    assert list(slices.index[slices["small"]]) == [7]
    assert set(found.group_gaps["code"].index.get_level_values("group")) <= {0, 1}
    for name in ("id", "same"):
        assert found.group_verdicts[name].startswith(f"No gap by {name} can be tested")
    assert "40 clearest biases of 1,800" in blocks_text(found.overview(details=True))


def test_relatives_are_one_witness(pop):
    families = pop.attributes["group"] + (pop.attributes.index % 4).astype(str)
    found = validation.evaluate_selection(
        pop, 3, targets=SCALES, by="group", groups=families, **QUICK
    )
    assert found.group_gaps["group"].empty


def test_bad_attributes(pop):
    with pytest.raises(ValueError, match="needs targets"):
        validation.evaluate_selection(pop, 3, by="group")
    with pytest.raises(KeyError, match="nearest: 'group'"):
        validation.evaluate_selection(pop, 3, targets=SCALES, by="grup")
    with pytest.raises(ValueError, match="no entity has"):
        validation.evaluate_selection(pop, 3, targets=SCALES, by=pop.attributes["age"] * np.nan)
