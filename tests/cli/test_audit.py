from pathlib import Path

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def prices(cli):
    rng = np.random.default_rng(0)
    y = rng.normal(300, 50, 100)
    noises = {"ridge": 5, "forest": 25, "again": 25}
    frame = pd.DataFrame({name: y + rng.normal(0, std, 100) for name, std in noises.items()})
    frame = frame.assign(y=y, f=np.arange(100) % 5, bedrooms=rng.integers(1, 4, 100))
    frame.to_csv("p.csv", index=False)
    return frame


def test_scores_slices_and_verdict(cli, prices):
    line = "audit p.csv --truth y --prediction ridge --prediction forest --fold f --by bedrooms"
    facts, errors = cli.json(line), (prices["ridge"] - prices["y"]).abs()
    assert facts["scores"][0]["score"] == pytest.approx(errors.mean())
    assert facts["worst"][0]["row"] == errors.argmax() + 1
    assert len(facts["slices"]["bedrooms"]) == 3
    text = cli(f"{line} --report page.html").stdout
    assert text.splitlines()[0].startswith("ridge is better than forest")
    assert text.count("trivial baseline:") == 1
    assert "ridge is better than forest" in Path("page.html").read_text("utf-8")


def test_columns_as_the_seeds_of_one_model(cli, prices):
    facts = cli.json("audit p.csv --truth y --prediction trees=forest,again --fold f")
    assert facts["winner"] == "trees"
    assert facts["scores"][0]["seed_std"] > 0


def test_classes_get_a_confusion_matrix(cli):
    Path("c.csv").write_text("y,guess\n" + "cat,cat\n" * 6 + "cat,dog\n" + "dog,dog\n" * 3)
    line = "audit c.csv --truth y --prediction guess"
    assert cli.json(line)["confusion"]["table"] == [[6, 1], [0, 3]]
    assert ["cat", "6", "1"] in [row.split()[:3] for row in cli(line).stdout.splitlines()]
