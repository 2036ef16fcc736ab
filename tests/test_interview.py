import math

import pytest
from numpy.testing import assert_allclose

from skillinfer import Interview


def test_it_asks_what_a_profile_suggests_and_expects_what_that_predicts(pop):
    interview, profile = Interview(pop, k=3, level=0.8), pop.profile()
    while question := interview.next_question():
        assert [question.feature] == profile.suggest().features
        expected = profile.predict(question.feature, 0.8).iloc[0]
        assert_allclose([question.mean, question.ci_upper], expected[["mean", "ci_upper"]].tolist())
        interview.answer(question.ci_upper)
        profile.observe(question.feature, question.ci_upper)
    assert (len(interview.answers), interview.reason_to_stop) == (3, "Reached k=3.")
    assert_allclose(interview.profile().mean(), profile.mean())
    with pytest.raises(ValueError, match="no question"):
        interview.answer(20)


def test_skip_undo_stop_and_save(pop, tmp_path):
    interview = Interview(pop)
    first = interview.next_question()
    interview.skip()
    second = interview.next_question()
    interview.answer(21)
    assert (second.number, interview.skipped) == (1, [first.feature])
    interview.stop()
    assert (interview.next_question(), interview.reason_to_stop) == (None, "Stopped.")
    interview.save(tmp_path / "state.json")

    resumed = Interview(pop, state=tmp_path / "state.json")
    assert resumed.answers == {second.feature: 21}
    assert [resumed.undo(), resumed.undo()] == [second.feature, first.feature]
    assert Interview(pop, state=tmp_path / "state.json").next_question().feature == first.feature


def test_a_step_that_fails_changes_nothing(pop, tmp_path):
    (folder := tmp_path / "gone").mkdir()
    interview = Interview(pop.replace(bounds=(0, 99)), state=folder / "state.json")
    for value in (100, math.nan, "seven", None):
        with pytest.raises(ValueError, match=r"bounds|number"):
            interview.answer(value)
    folder.rmdir()
    with pytest.raises(FileNotFoundError):
        interview.answer(20)
    assert (interview.answers, interview.skipped) == ({}, [])


def test_an_answer_out_of_turn_counts_once(pop):
    interview = Interview(pop, candidates=["f0", "f1"])
    interview.skip(feature="f0")
    interview.answer(20, feature="f0")
    with pytest.raises(ValueError, match="has been answered"):
        interview.answer(21, feature="f0")
    interview.answer(19)
    assert (interview.answers, interview.skipped) == ({"f0": 20, "f1": 19}, [])
    assert interview.reason_to_stop == "Nothing is left to ask."
