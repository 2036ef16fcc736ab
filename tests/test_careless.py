"""Random and constant respondents, and where one answer throughout is ordinary."""

import itertools
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu, multivariate_normal, norm

from skillinfer import DataWarning, Population
from skillinfer._fits import fits_of
from skillinfer._screening import attentive
from skillinfer._screening.items import Items
from skillinfer._support.errors import recording


def survey(n, levels=5, *, scales=4, per=6, flipped=2, shift=0.0, loading=0.75, holes=0.0, seed=0):
    rng, width = np.random.default_rng(seed), scales * per
    traits = (0.9 * rng.normal(size=(n, scales)) + 0.4 * rng.normal(size=(n, 1))).repeat(per, 1)
    raw = loading * traits + np.sqrt(1 - loading**2) * rng.normal(size=(n, width))
    raw = (raw + shift + rng.normal(0, 0.4, width)) * np.where(
        np.arange(width) % per < flipped, -1, 1
    )
    answers = np.digitize(raw, 1.3 * norm.ppf(np.arange(1, levels) / levels)) + 1.0
    answers[rng.random(answers.shape) < holes] = np.nan
    return pd.DataFrame(answers, columns=[f"q{j}" for j in range(width)])


def fitted(table, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)
        return Population.from_dataframe(table, **options)


def at_random(like, n, levels=5, seed=1):
    drawn = np.random.default_rng(seed).integers(1, levels + 1, (n, like.shape[1]))
    return pd.DataFrame(drawn, columns=like.columns, dtype=float)


def constant(like, values):
    return pd.DataFrame({name: list(values) for name in like.columns}, dtype=float)


def auc(real, careless):
    return mannwhitneyu(careless, real).statistic / len(real) / len(careless)


def said(pop, frame):
    with recording(instead_of_raising=True) as notes:
        pop.predict(frame)
    return notes


@pytest.fixture(scope="module")
def table():
    return survey(1000)


@pytest.fixture(scope="module")
def past(table):
    return fitted(table[:500])


@pytest.mark.parametrize(
    ("levels", "options"),
    [(2, {"per": 12, "flipped": 5}), (4, {"holes": 0.15}), (7, {"flipped": 0}), (11, {})],
)
def test_both_kinds_are_found_and_few_others(levels, options):
    table = survey(1000, levels, **options)
    pop = fitted(table[:500])
    real, random = pop.careless(table[500:]), pop.careless(at_random(table, 200, levels))
    same = pop.careless(constant(table, range(1, levels + 1)))
    assert real["careless"].mean() <= 0.025
    assert auc(real["score"], random["score"]) > 0.97
    assert auc(real["score"], same["score"]) > 0.97
    assert (random["reason"] == "random").mean() > 0.6
    assert list(same["reason"]) == ["constant"] * levels


@pytest.mark.parametrize("flipped", [0, 2])
def test_a_tenth_of_the_table_may_be_careless(flipped):
    clean = survey(450, flipped=flipped)
    parts = [clean, at_random(clean, 25), constant(clean, [1, 2, 3, 4, 5] * 5)]
    reasons = fitted(pd.concat(parts, ignore_index=True)).careless()["reason"]
    assert (reasons[:450] != "").mean() <= 0.02
    assert (reasons[450:475] == "random").mean() > 0.6
    assert (reasons[475:] == "constant").mean() >= 0.8


def test_no_row_is_judged_by_a_fit_to_itself():
    """With more items than rows, a row that the fit had seen would look far more attentive."""
    table = survey(240, scales=10, per=8)
    pop = fitted(table[:40])
    own, new = pop.careless(), pop.careless(table[40:])
    assert abs(auc(own["random"], new["random"]) - 0.5) < 0.15
    pd.testing.assert_frame_equal(pop.careless(table[:40]), own)


def test_neither_order_nor_company_matters(table, past):
    found = past.careless(table[500:520])
    turned = fitted(table[:500].iloc[::-1, ::-1]).careless(table[500:520].iloc[:, ::-1])
    pd.testing.assert_frame_equal(turned, found)
    holey = table[500:520].mask(np.tri(20, 24, dtype=bool))
    pd.testing.assert_frame_equal(past.careless(holey)[3:4], past.careless(holey[3:4]))


def test_a_few_equal_answers_are_no_evidence(table, past):
    same = constant(table, [1, 3, 5])
    few = past.careless(same.iloc[:, :3])
    assert list(few.columns) == ["answered", "random", "constant", "score", "careless", "reason"]
    assert (few["answered"] == 3).all()
    assert few["score"].isna().all()
    assert not few["careless"].any()
    scores = [past.careless(same.iloc[:, :k])["constant"] for k in (6, 12, 24)]
    assert (np.diff(scores, axis=0) > 0).all()
    assert past.careless(table[500:].iloc[:, ::4])["careless"].mean() <= 0.025
    assert past.careless(table[:0]).empty


@pytest.mark.parametrize(
    ("levels", "options", "usual"),
    [
        (4, {"per": 30, "shift": -2.0}, 1),  # symptoms
        (2, {"per": 30, "shift": 0.9, "loading": 0.6}, 2),  # an exam
        (5, {"per": 6, "loading": 0.999}, 3),  # one question in six wordings
        (5, {"per": 10, "shift": 0.5, "loading": 0.95}, 4),  # satisfaction
    ],
)
def test_one_answer_is_ordinary_where_items_agree_and_many_give_it(levels, options, usual):
    table = survey(500, levels, scales=1, flipped=0, **options)
    pop, same = fitted(table), constant(table, [usual] * 3)
    assert not pop.careless(same)["careless"].any()
    assert (pop.careless()["reason"] == "constant").mean() < 0.005
    assert not any("careless" in note for note in said(pop, same) + said(pop, same[:1]))


def test_the_lowest_answer_is_careless_on_a_checklist_with_reversed_items():
    table = survey(500, 4, scales=1, per=20, flipped=3, shift=-2.0)
    pop = fitted(table)
    healthy = constant(table, [1]).assign(q0=4.0, q1=4.0, q2=4.0)
    assert list(pop.careless(pd.concat([constant(table, [1]), healthy]))["reason"]) == [
        "constant",
        "",
    ]


def test_only_items_are_read(table):
    rng = np.random.default_rng(0)
    extras = {"age": rng.integers(18, 80, 1000), "sex": rng.integers(1, 3, 1000), "fixed": 3}
    mixed = table.assign(**extras, weight=rng.normal(70, 9, 1000))
    assert (fitted(mixed).careless()["answered"] == 24).all()


def test_items_may_differ_in_their_levels():
    table = survey(400, 5).join(survey(400, 7, seed=1).add_prefix("seven "))
    pop = fitted(table)
    assert pop.careless()["careless"].mean() <= 0.02
    assert pop.careless(constant(table, [1, 3]))["careless"].all()


def test_a_long_questionnaire_is_read_in_part():
    table = survey(150, scales=10, per=12, flipped=5)
    found = fitted(table).careless(
        pd.concat([table[:1], constant(table, [3]), at_random(table, 1)])
    )
    assert list(found["reason"]) == ["", "constant", "random"]
    assert (found["answered"] == 120).all()


def test_what_cannot_be_screened_is_refused(onet, table):
    with pytest.raises(ValueError, match="discrete features that share their levels"):
        onet.careless()
    with pytest.raises(ValueError, match="20 or more entities"):
        fitted(table[:12]).careless()
    with pytest.raises(ValueError, match="needs a table"):
        Population.from_covariance(np.eye(6), list("abcdef"), 3.0).careless()


def test_the_chances_of_all_answers_sum_to_one():
    data = fits_of(fitted(survey(300, 3, scales=1, per=5))).data
    items = Items.of(data)
    model = attentive.Attentive.fit(items, items.codes(items.answers(data.values)))
    every = np.array(list(itertools.product(range(3), [-1], range(3), range(3), range(3))))
    chances = np.exp(model.log_chances(items, every, np.zeros(len(every), dtype=int)))
    np.testing.assert_allclose(chances.sum(axis=1), 1.0)


def test_the_normals_correlation_is_recovered_from_skewed_answers():
    cuts, rho = np.array([[0.8], [-0.3]]), 0.6
    p = norm.cdf(cuts[:, 0])
    both = multivariate_normal(cov=[[1, rho], [rho, 1]]).cdf(cuts[:, 0])
    r = (both - p.prod()) / np.sqrt((p * (1 - p)).prod())
    found = attentive._of_normals(r * (1 - np.eye(2)), cuts, np.transpose([p, 1 - p]))
    np.testing.assert_allclose(found, rho * (1 - np.eye(2)), atol=0.005)


def test_predict_tells_of_them_once(table, past):
    for value in (1, 3):
        assert " ".join(said(past, constant(table, [value]))).count("one answer nearly") == 1
    new = table[500:].rename(index=str)
    assert said(past, new) == []
    (note,) = said(past, pd.concat([new, constant(table, [3]).rename(index={0: "idle"})]))
    assert "Of 501 respondents, 1 gave one answer" in note
    assert "'idle'" in note
    for count in (30, 200):
        notes = said(past, pd.concat([new, at_random(table, count)]))
        assert " ".join(notes).count("answers that contradict each other") == 1
    notes = [said(past, at_random(table, 1, seed=seed)) for seed in range(10)]
    assert any(notes)
    assert all(" ".join(each).count("contradict") <= 1 for each in notes)


def test_other_tables_get_no_such_warning():
    marks = survey(300, 2, per=12, flipped=5) - 1
    wide = survey(30, 5, per=12, flipped=5)
    for table, value in ((marks, 1), (survey(300) / 5, 0.6), (wide, 3)):
        pop, same = fitted(table), constant(table, [value] * 2)
        assert not any("careless" in note for note in said(pop, same))
        assert pop.careless(same)["careless"].all()
    keyed = pd.DataFrame({"feature": marks.columns, "labels": "0=No; 1=Yes"})
    assert "careless" in said(fitted(marks, instrument=keyed), constant(marks, [1]))[-1]


def test_a_gradebook_is_no_questionnaire():
    marks = survey(120, 11, scales=1, per=10, flipped=0) - 1
    pop = fitted(marks)
    assert not pop.is_questionnaire
    assert not any("careless" in note for note in said(pop, constant(marks, [8])))
    assert fitted(survey(120, 11, scales=1, per=10, flipped=2)).is_questionnaire


def test_the_worst_case_of_a_checklist_ranks_high_but_is_not_flagged():
    table = survey(400, 4, scales=1, per=12, flipped=0, shift=-1.0)
    pop = fitted(table)
    worst = pop.careless(constant(table, [4])).iloc[0]
    assert not worst["careless"]
    assert worst["score"] > pop.careless()["score"].quantile(0.9)
