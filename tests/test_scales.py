"""An instrument's scales, against scores worked out by hand."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import percentileofscore

from skillinfer import DataWarning, Interview, Population, Profile

WORDS = {1: "Never", 2: "Seldom", 3: "At times", 4: "Often", 5: "Always"}
NAMES = [f"{scale}{n}" for scale in "AB" for n in range(1, 5)]
ITEMS = pd.DataFrame(
    {
        "feature": NAMES,
        "wording": [f"Question {name}" for name in NAMES],
        "labels": [WORDS | {9: "Refused"}] * 8,
        "scale": [name[0] for name in NAMES],
        "reversed": [name in ("A2", "B1", "B4") for name in NAMES],
    }
)
REVERSED = ITEMS["feature"][ITEMS["reversed"]].tolist()


def respondents(n, seed):
    rng = np.random.default_rng(seed)
    traits = rng.normal(size=(n, 2)).repeat(4, axis=1) * np.where(ITEMS["reversed"], -1, 1)
    raw = 3.2 + 0.8 * traits + rng.normal(0, 0.7, (n, 8))
    return pd.DataFrame(raw.round().clip(1, 5), columns=NAMES)


def by_hand(answers, score="mean"):
    keyed = answers.assign(**{name: 6 - answers[name] for name in REVERSED})
    return pd.DataFrame(
        {scale: keyed.filter(like=scale).agg(score, axis=1, skipna=False) for scale in "AB"}
    )


@pytest.fixture(scope="module")
def past():
    return respondents(400, 0)


@pytest.fixture(scope="module")
def pop(past):
    return Population.from_dataframe(past, instrument=ITEMS)


@pytest.mark.parametrize("method", ["kalman", "adaptive", "knn"])
@pytest.mark.parametrize("score", ["mean", "sum"])
def test_full_answers_get_exactly_the_usual_score(pop, method, score):
    new = respondents(20, 1)
    found = pop.predict(new, method=method, targets=pop.scales(score=score))
    pd.testing.assert_frame_equal(found.mean, by_hand(new, score), check_exact=True)
    if found.has_intervals:
        assert found.ci_lower.equals(found.mean)
        assert found.ci_upper.equals(found.mean)
        assert not found.std.to_numpy().any()


def test_a_short_form_is_scored_from_the_conditional_gaussian(pop):
    asked, rest = [0, 1], [2, 3]
    mean, sigma = pop.population_mean, pop.covariance
    gain = sigma[np.ix_(rest, asked)] @ np.linalg.inv(sigma[np.ix_(asked, asked)])
    others = mean[rest] + gain @ ([4, 2] - mean[asked])
    spread = np.sqrt((sigma[np.ix_(rest, rest)] - gain @ sigma[np.ix_(asked, rest)]).sum())
    profile = pop.profile(noise=0).observe_many({"A1": 4, "A2": 2})
    row = profile.predict(targets=pop.scales(["A"], score="sum")).iloc[0]
    assert row["mean"] == pytest.approx(4 + (6 - 2) + others.sum())
    assert row["std"] == pytest.approx(spread, rel=0.02)  # the fit's own error adds a little


@pytest.mark.parametrize("method", ["kalman", "adaptive"])
def test_intervals_cover_the_full_forms_scores(pop, method):
    new = respondents(1000, 2)
    found = pop.predict(new[["A1", "B1", "B2"]], 0.9, method=method, targets=pop.scales())
    truth = by_hand(new)
    covered = (found.ci_lower <= truth) & (truth <= found.ci_upper)
    assert covered.mean().between(0.86, 0.94).all()
    assert (found.mean - truth).mean().abs().max() < 0.05


@given(answers=st.dictionaries(st.sampled_from(NAMES), st.integers(1, 5), min_size=1))
@pytest.mark.filterwarnings("ignore::skillinfer.DataWarning")
def test_scores_stay_within_what_the_open_items_allow(pop, answers):
    profile = pop.profile().observe_many(answers)
    means, sums = (profile.predict(targets=pop.scales(score=s)) for s in ("mean", "sum"))
    worst = pd.DataFrame([{name: 5 if name in REVERSED else 1 for name in NAMES} | answers])
    best = pd.DataFrame([{name: 1 if name in REVERSED else 5 for name in NAMES} | answers])
    order = [by_hand(worst).iloc[0], *(means[c] for c in ("ci_lower", "mean", "ci_upper"))]
    assert (np.diff([*order, by_hand(best).iloc[0]], axis=0) >= 0).all()
    for column in ("mean", "std", "ci_lower", "ci_upper"):
        np.testing.assert_allclose(sums[column], 4 * means[column])
    np.testing.assert_allclose(sums["percentile"], means["percentile"], atol=1e-6)


def test_a_percentile_is_the_mid_rank_in_the_table(pop, past):
    found = pop.predict(past[:50], targets=pop.scales())
    known = by_hand(past)
    for scale in "AB":
        expected = percentileofscore(known[scale], known[scale][:50], kind="mean")
        np.testing.assert_allclose(found.percentile[scale], expected)
    rows = pop.predict(past[:50][["A1"]], targets=pop.scales()).to_frame()
    assert (rows["percentile_lower"] < rows["percentile"]).all()
    assert (rows["percentile"] < rows["percentile_upper"]).all()


def test_a_small_table_gives_no_percentile(past):
    small = Population.from_dataframe(past[:19], instrument=ITEMS)
    assert small.predict(past[:1], targets=small.scales()).percentile.isna().all(axis=None)


def test_plain_weighted_means_keep_their_meaning(pop):
    weights = {name: dict(keys) for name, keys in pop.scales().items()}
    assert weights["A"] == {"A1": 1, "A2": -1, "A3": 1, "A4": 1}
    nobody = pd.DataFrame(index=[0])
    plain = pop.predict(nobody, targets=weights)
    assert plain.mean.loc[0, "A"] == pytest.approx(pop.population_mean[:4] @ [1, -1, 1, 1] / 4)
    assert "percentile" not in plain.to_frame()
    with pytest.raises(ValueError, match="only scale scores"):
        _ = plain.percentile


def test_a_table_is_scored_without_inference(pop, past):
    holes = past.mask(np.random.default_rng(0).random(past.shape) < 0.1).assign(group="x")
    pd.testing.assert_frame_equal(pop.scales(score="sum").scores(holes), by_hand(holes, "sum"))
    with pytest.raises(ValueError, match="outside its bounds"):
        pop.scales().scores(past * 2)


def test_the_instrument_is_stored_and_can_be_passed_on(pop, past, tmp_path):
    pop.save(tmp_path / "model")
    others = [
        Population.load(tmp_path / "model"),
        pickle.loads(pickle.dumps(pop)),
        Population.from_dataframe(past, instrument=pop.instrument),
        Population.from_dataframe(past).replace(instrument=ITEMS.set_index("feature")),
    ]
    assert pop.instrument.loc["A2"].tolist() == [
        *("Question A2", 1, 5, [1, 2, 3, 4, 5], WORDS | {9: "Refused"}, "A", True)
    ]
    for other in others:
        pd.testing.assert_frame_equal(other.instrument, pop.instrument)
    profile = pop.profile().observe("A1", 4)
    resumed = Profile.from_json(profile.to_json())
    assert resumed.predict(targets=pop.scales()).equals(profile.predict(targets=pop.scales()))


def test_pickled_predictions_keep_percentiles_and_probabilities(past):
    pop = Population.from_dataframe(past, bounds=(1, 5), instrument=ITEMS.drop(columns="labels"))
    new = past[:2][["A1"]]
    scored, plain = pop.predict(new, targets=pop.scales()), pop.predict(new)
    assert pickle.loads(pickle.dumps(scored)).to_frame().equals(scored.to_frame())
    assert pickle.loads(pickle.dumps(plain)).probabilities().equals(plain.probabilities())


def test_features_may_be_numbers(past):
    items = ITEMS.assign(feature=range(8))
    pop = Population.from_dataframe(past.set_axis(range(8), axis=1), instrument=items)
    assert pop.scales()["A"] == {0: 1, 1: -1, 2: 1, 3: 1}


def test_a_wrong_key_is_found(past):
    done = past.assign(A2=6 - past["A2"])
    with pytest.warns(DataWarning, match="'A2' run against the rest of 'A'"):
        Population.from_dataframe(done, instrument=ITEMS).scales()


def test_an_undeclared_range_is_taken_from_the_table_with_a_warning(past):
    pop = Population.from_dataframe(past, instrument=ITEMS.drop(columns="labels"))
    with pytest.warns(DataWarning, match="1 to 5"):
        scales = pop.scales()
    pd.testing.assert_frame_equal(scales.scores(past), by_hand(past))


def test_a_scale_that_loses_items_says_so(pop, past):
    with pytest.warns(DataWarning, match="items of 'A' are left out"):
        assert list(pop.replace(features=NAMES[1:]).scales()["A"]) == NAMES[1:4]
    with pytest.warns(DataWarning, match="Scores of 'B' are of the other items"):
        Population.from_dataframe(past[NAMES[:-1]], instrument=ITEMS)
    assert list(pop.replace(features=NAMES[4:]).scales()) == ["B"]


def test_faulty_requests_name_their_cause(pop, past):
    with pytest.raises(ValueError, match="no item has a scale"):
        Population.from_dataframe(past).scales()
    with pytest.raises(KeyError, match="scale 'C'"):
        pop.scales(["C"])
    with pytest.raises(ValueError, match="'mean' or 'sum'"):
        pop.scales(score="total")
    with pytest.raises(ValueError, match="file or a DataFrame"):
        Population.from_dataframe(past, instrument=3)


def test_an_interview_gives_labels_and_takes_only_possible_answers(pop):
    interview = Interview(pop, targets=pop.scales(), required=["A1", "A2"])
    question = interview.next_question()
    assert (question.description, question.labels) == ("Question A1", WORDS)
    assert question.levels == (1, 2, 3, 4, 5)
    for wrong in (2.5, 6, "6", "Rarely", float("nan")):
        with pytest.raises(ValueError, match="one of"):
            interview.answer(wrong)
    interview.answer(" at TIMES ")
    interview.answer(3, feature="A1")
    with pytest.raises(ValueError, match="has been answered"):
        interview.answer(4, feature="A1")
    interview.answer("Refused")
    assert (interview.answers, interview.skipped) == ({"A1": 3}, ["A2"])


def test_a_respondent_is_told_nothing(past):
    pop = Population.from_dataframe(past)
    interview = Interview(pop, required=NAMES, respondent=True)
    with pytest.raises(ValueError, match="one of 1, 2, 3, 4, 5"):
        interview.answer(2.5)
    for answer in (5, 5, 1, 5, 1, 1, 5, 5):  # a warning would be an error here
        question = interview.next_question()
        assert np.isnan([question.mean, question.ci_lower, question.ci_upper]).all()
        interview.answer(answer)
    assert interview.profile().outside


def test_one_scale_keeps_its_scoring_or_is_refused(pop, past):
    scales, truth = pop.scales(), by_hand(past)
    assert pop.predict(past, targets=scales["B"]).mean.equals(truth[["B"]])
    assert pop.predict(past, targets={"x": scales["B"]}).mean["x"].equals(truth["B"])
    for weights in (scales, scales["B"]):
        with pytest.raises(ValueError, match="takes plain weights"):
            pop.profile().match_score(weights)
    with pytest.raises(ValueError, match=r"pop\.scales\(\)"):
        pop.predict(past, targets="scales")


def test_an_item_may_count_for_a_total_too(past):
    items = ITEMS.assign(scale=ITEMS["scale"] + "; All")
    scores = Population.from_dataframe(past, instrument=items).scales(score="sum").scores(past)
    assert scores["All"].equals(by_hand(past, "sum").sum(axis=1))


def test_a_code_is_no_answer_and_no_answer_at_all_is_said(pop):
    new = pd.DataFrame({"A1": [4, 9], "A2": [9, np.nan]}, ["some", "none"])
    with pytest.warns(DataWarning, match="no answer from 1 entity.*'none'"):
        rows = pop.predict(new, targets=pop.scales()).to_frame()
    assert rows["answered"].tolist() == [1, 0, 0, 0]
    assert new.loc["some", "A2"] == 9


def test_a_range_that_no_answer_reaches_is_doubted(past):
    items = ITEMS.assign(labels=[WORDS | {6: "Weiß nicht"}] * 8)
    with pytest.warns(DataWarning, match="reversed on the range 1 to 6"):
        Population.from_dataframe(past, instrument=items).scales()


def test_an_end_that_is_no_answer_is_found_in_any_language(past):
    unsure = past.mask(np.random.default_rng(0).random(past.shape) < 0.05, 6)
    items = ITEMS.assign(labels=[WORDS | {6: "Weiß nicht"}] * 8)
    with pytest.warns(DataWarning, match="If 6 stands for no answer"):
        Population.from_dataframe(unsure, instrument=items).scales()
    mended = Population.from_dataframe(unsure, instrument=items.assign(missing=6)).scales()
    pd.testing.assert_frame_equal(mended.scores(unsure), by_hand(unsure.mask(unsure == 6)))


def test_unlike_ranges_are_said_and_each_is_reversed_on_its_own(past):
    mixed = past.assign(A1=20 * past["A1"], A2=(past["A2"] > 3) * 1.0)
    pop = Population.from_dataframe(mixed, instrument=ITEMS.drop(columns="labels"))
    with pytest.warns(DataWarning) as said:
        scales = pop.scales(["A"], score="sum")
    assert "'A1' spans 80 and 'A2' only 1" in str(said[-1].message)
    assert scales.scores(mixed)["A"].equals(mixed[NAMES[:4]] @ [1, -1, 1, 1] + 1)


def test_a_respondent_cannot_go_on_after_the_end(pop):
    interview = Interview(pop, k=1, required=["A1"], respondent=True)
    assert interview.next_question().no_answer == {9: "Refused"}
    interview.answer(3)
    interview.answer(3, feature="A1")
    with pytest.raises(ValueError, match="there is no question"):
        interview.answer(3, feature="A2")
