"""The two whole evaluations."""

import json

import pandas as pd
import pytest

from skillinfer import DataWarning, Population, validation

QUICK = {"methods": ["kalman"], "n_splits": 4}


def test_evaluate_is_the_held_out_evaluation_with_its_conclusion(pop):
    found = validation.evaluate(pop, **QUICK)
    results = validation.held_out_evaluation(pop, n_splits=4, methods=["kalman", "prior"])
    pd.testing.assert_frame_equal(found.results, results)
    assert found.conclusions == validation.conclude(results)
    rmse = results.groupby("method")["rmse"].mean()
    removed = found.conclusions[0].error_removed["kalman"]
    assert removed == pytest.approx(1 - rmse["kalman"] / rmse["prior"])
    assert "kalman is better than prior" in found.blocks()[-1][0]
    mae = results.groupby("method")["mae"].mean()
    choice, error, guess = repr(found).splitlines()[:3]
    assert choice == "Use kalman: it beats prior by more than noise."
    for line, method in ((error, "kalman"), (guess, "prior")):
        shown = float(line.partition("off by ")[2].split()[0].rstrip("."))
        assert shown == pytest.approx(mae[method], rel=0.02)
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["slices"] == {}


def test_a_conclusion_needs_no_prior(pop):
    (found,) = validation.conclude(validation.held_out_evaluation(pop, methods=["kalman", "knn"]))
    assert (found.leader, found.error_removed) == ("kalman", {})


def test_a_page_carries_the_tables_notes_and_the_runs(frame, tmp_path):
    twins = pd.concat([frame, frame.rename(index="copy of {}".format)]).assign(flat=1.0)
    with pytest.warns(DataWarning):
        found = validation.evaluate(Population.from_dataframe(twins), by="feature", **QUICK)
    assert found.checklist()["worst predictions read"] == "unmet"
    with pytest.warns(DataWarning):
        found.report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    for text in ("Predicted as that constant", "identical twin among", "kalman by feature"):
        assert text in page


def test_a_faulty_name_is_refused_before_the_work(pop):
    with pytest.raises(KeyError, match="nearest: 'feature'"):
        validation.evaluate(pop, by="featur", methods=["no such method"])


def test_an_iterator_serves_every_run(pop):
    found = validation.evaluate_selection(
        pop, 1, required=iter(["f7"]), method="kalman", n_splits=2
    )
    assert set(found.curve["features"]) == {("f7",)}
    cells = validation.evaluate(pop, observe=iter(["f7"]), **QUICK).cells
    assert set(cells.dropna(subset="observed")["feature"]) == {"f7"}


def test_evaluate_selection(holey, tmp_path):
    targets = {"scale": ["f0", "f1", "f2", "f3"]}
    found = validation.evaluate_selection(
        holey, 2, targets=targets, method="kalman", n_splits=3, every_step=True
    )
    assert found.plan.features == holey.select(2, targets=targets).features
    assert (sorted(set(found.curve["step"])), list(found.agreement.index)) == ([1, 2], ["scale"])
    assert "a random one" in found.verdict
    found.report(tmp_path / "page.html")
    assert "What each further feature buys" in (tmp_path / "page.html").read_text("utf-8")
