import html
import pickle
import re
import warnings

import numpy as np
import pandas as pd
import pytest

import skillinfer


@pytest.fixture
def page(tmp_path):
    """The page's opening as one text, and the cells of its first table."""

    def read(predictions, **options):
        predictions.report(tmp_path / "a.html", **options)
        text = (tmp_path / "a.html").read_text(encoding="utf-8")
        opening = text.partition("</h1>")[2].partition("<h2>")[0]
        rows = re.findall(r"<tr>(.*?)</tr>", text.partition("</table>")[0], re.DOTALL)
        cells = [re.findall(r">([^<>\n]+)</t[dh]>", row) for row in rows]
        return html.unescape(" ".join(re.findall(r"<p>(.*?)</p>", opening))), cells, text

    return read


def test_one_entity(pop, page):
    shown = pop.predict(pop.matrix[["f0", "f1"]].head(1).set_axis(["new"]), 0.9)
    opening, cells, text = page(shown, notes=["A caveat."])
    rows = shown.to_frame()
    assert opening.startswith(
        f"{len(rows)} features are inferred for new, from 2 given values (f0 and f1)."
    )
    width = float(re.search(r"A typical 90% interval is (\S+) wide", opening)[1])
    assert width == pytest.approx((rows["ci_upper"] - rows["ci_lower"]).median(), rel=0.05)
    assert "the model's claim" in opening
    assert cells[0] == ["feature", "estimate", "90% interval"]
    numbers = np.array([[row[1], *row[2].split(" to ")] for row in cells[1:]], dtype=float)
    np.testing.assert_allclose(numbers, rows[["mean", "ci_lower", "ci_upper"]], atol=0.05)
    assert (text.count("<img"), "A caveat." in text) == (1, True)


def test_thousands_of_entities_with_one_outside(pop, page):
    given = pd.DataFrame({"f0": np.full(3000, pop.matrix["f0"].median())})
    given.loc[7, "f0"] = 1e3
    with pytest.warns(skillinfer.DataWarning, match="outside"):
        shown = pop.predict(given)
    opening, cells, text = page(shown)
    assert "for 3,000 entities, from 1 given value each (f0)." in opening
    assert re.search(r"1 of 3,000 entities lies outside .* \(1 too \w+\): 7\.", opening)
    assert (len(cells), text.count("<img")) == (201, 4)


def test_targets_without_intervals_after_pickling(pop, page):
    shown = pop.predict(pop.matrix[["f0"]].head(1), method="knn", targets={"both": ["f1", "f2"]})
    opening, cells, _ = page(pickle.loads(pickle.dumps(shown)))
    assert opening.startswith("1 target is inferred for ")
    assert f"both is estimated at {shown.mean.iloc[0, 0]:.4g} (no interval)." in opening
    assert "gives no intervals" in opening
    assert cells[0] == ["target", "estimate"]


def test_holes_and_nothing_to_infer(holey, pop, page):
    with warnings.catch_warnings(action="ignore"):
        filled, whole = holey.complete(), pop.predict(pop.matrix.head(2))
    holes = holey.matrix.isna().to_numpy().sum()
    assert page(filled)[0].startswith(f"{holes} missing values of 12 features are inferred for 120")
    assert page(whole)[0].startswith("Nothing was left to infer for 2 entities.")


def test_labels_that_are_not_text(frame, page):
    frame = frame.set_axis(pd.MultiIndex.from_product([["x", "y"], range(6)]), axis=1)
    frame.index = pd.MultiIndex.from_product([range(40), ["a", "b"]])
    shown = skillinfer.Population.from_dataframe(frame).predict(frame.iloc[:2, :2])
    opening, cells, _ = page(shown)
    assert opening.startswith("10 features are inferred for 2 entities, from 2 given values each")
    assert [html.unescape(cell) for cell in cells[1][:2]] == ["(0, 'a')", "('x', 2)"]


def test_scale_scores_have_their_percentiles(frame, page):
    items = pd.DataFrame({"feature": frame.columns, "scale": ["A", "B"] * 6})
    answers = frame.add(5 * frame["f0"], axis=0).rank(pct=True).mul(5).round()
    pop = skillinfer.Population.from_dataframe(answers, bounds=(0, 5), instrument=items)
    shown = pop.predict(answers.iloc[:1, :3], targets=pop.scales())
    cells = page(shown)[1]
    assert cells[0] == ["target", "estimate", "95% interval", "items answered", "percentile"]
    ranks = shown.to_frame().filter(like="percentile").iloc[0]
    assert cells[1][3:] == ["2", "{:.0f} ({:.0f} to {:.0f})".format(*ranks)]


def test_answered_scales_do_not_narrow_the_typical_interval(page):
    rng = np.random.default_rng(0)
    items = [scale + item for scale in "abc" for item in "123"]
    answers = pd.DataFrame(rng.normal(size=(200, 1)) + rng.normal(size=(200, 9)), columns=items)
    facts = pd.DataFrame({"feature": items, "scale": [name[0] for name in items]})
    pop = skillinfer.Population.from_dataframe(answers, instrument=facts)
    shown = pop.predict(answers[items[:6]].head(1) * 0, targets=pop.scales())
    opening = page(shown)[0]
    inferred = shown.to_frame().iloc[-1]
    width = float(re.search(r"not known is (\S+) wide", opening)[1])
    assert width == pytest.approx(inferred["ci_upper"] - inferred["ci_lower"], rel=0.05)


def test_widths_in_unlike_units_are_not_pooled(pop, page):
    mixed = skillinfer.Population.from_dataframe(pop.matrix.assign(f2=pop.matrix["f2"] * 1e3), True)
    opening = page(mixed.predict(mixed.matrix[["f0"]].head(1)))[0]
    assert "typical" not in opening
    assert "widest for f2" in opening
