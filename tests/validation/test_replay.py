import numpy as np
import pandas as pd
import pytest

from answers import answers, population
from skillinfer import Assessment, DataWarning
from skillinfer.validation import replay_assessment, replay_cases


@pytest.fixture(scope="module")
def table():
    return answers(np.random.default_rng(0).permutation(np.linspace(-1.5, 1.5, 60)), 200)


@pytest.fixture(scope="module")
def items(table):
    runs = pd.DataFrame({"run": np.arange(60) // 6, "step": np.arange(60) % 6}, table.index)
    return population(table, attributes=runs)


def test_scores_are_judged_against_true_means_beside_the_plain_mean(items, table, tmp_path):
    found = replay_assessment(items, budget=60, n_entities=2, folds=5, level=0.9)
    rows = found.results
    assert rows.groupby("method")["entity"].nunique().tolist() == [60, 60]
    np.testing.assert_allclose(rows["truth"], table.mean(axis=1)[rows["entity"]])
    assert (rows["cost"] == 30).all()
    errors = (rows["estimate"] - rows["truth"]).abs().groupby(rows["method"]).mean()
    assert found.summary["mae"].to_dict() == pytest.approx(errors.to_dict())
    assert errors["assessment"] < errors["plain mean"]
    plain = rows[rows["method"] == "plain mean"]
    np.testing.assert_allclose(plain["estimate"] * 30, (plain["estimate"] * 30).round(), atol=1e-9)
    found.report(tmp_path / "page.html")
    assert "the plain mean of random features (" in (tmp_path / "page.html").read_text(
        encoding="utf-8"
    )


@pytest.mark.parametrize("options", [{}, {"goal": "best"}, {"goal": "gap", "run_baseline": True}])
def test_no_assessment_sees_a_row_that_it_is_asked_about(items, table, monkeypatch, options):
    seen = []

    def spy(pop, entities, **given):
        seen.append((pop.entity_names, entities))
        return Assessment(pop, entities, **given)

    monkeypatch.setattr(replay_cases, "Assessment", spy)
    found = replay_assessment(items, budget=100, order_by="level", n_splits=1, **options)
    z = ((table - table.mean()) / table.std()).mean(axis=1)
    strongest = set(z.nlargest(12).index)
    assert set(found.results["entity"]) <= strongest
    assert seen
    for known, asked in seen:
        assert not set(known) & (strongest | set(asked))


def test_the_loss_is_the_picks_distance_from_the_best(items):
    found = replay_assessment(items, budget=240, n_entities=6, goal="best", n_splits=3)
    cases = found.results.groupby(["method", "split", "case"])
    losses = cases.apply(
        lambda rows: rows["truth"].max() - rows.loc[rows["picked"], "truth"].item()
    )
    assert found.summary["loss"].to_dict() == pytest.approx(
        losses.groupby("method").mean().to_dict()
    )
    assert cases["cost"].sum().max() <= 240


def test_a_gap_is_to_the_checkpoint_before_and_is_shown_beside_a_copy(items, table):
    found = replay_assessment(items, budget=60, goal="gap", margin=0.02, groups="run", n_splits=1)
    copies, means = found.results.query("method == 'copy of baseline'"), table.mean(axis=1)
    places = table.index.get_indexer(copies["entity"])
    assert (places % 6 > 0).all()
    assert copies["baseline"].tolist() == table.index[places - 1].tolist()
    error = means.diff()[copies["entity"]].abs().mean()
    assert found.summary.loc["copy of baseline", "mae"] == pytest.approx(error)
    assert "the copy of baseline" in found.verdict
    first, second = found.blocks()[0][:2]
    assert "of pairs got a verdict" in first
    usual = float(second.partition(";")[0].split()[-1])
    assert usual == pytest.approx(means.diff()[copies["entity"]].abs().median(), rel=0.05)


def test_entities_without_a_true_score_are_not_tested(table):
    holey = table.copy()
    holey.iloc[:10, :50] = np.nan
    with pytest.warns(DataWarning, match="under 95% of the target: 10 entities"):
        found = replay_assessment(population(holey[:22]), budget=20, folds=2)
    assert set(found.results["entity"]) == set(table.index[10:22])
    sparse = population(table.mask(np.random.default_rng(0).random(table.shape) < 0.3))
    with pytest.raises(ValueError, match="no entity has 95% of the target"):
        replay_assessment(sparse, budget=20)
