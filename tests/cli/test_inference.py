from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from skillinfer import Population
from skillinfer.io import read_table
from skillinfer.methods.registry import BUILT_IN


def test_pairs_give_the_rest_of_the_librarys_profile(cli, table):
    found = pd.DataFrame(cli.json("predict t.csv a=60% e=41.5 --level 0.8")["predictions"])
    profile = Population.from_dataframe(table).profile(method="adaptive")
    expected = profile.observe_many({"a": 60, "e": 41.5}).predict(level=0.8).drop(index=[0, 4])
    assert found["feature"].tolist() == list("bcdfgh")
    np.testing.assert_allclose(found.iloc[:, 1:], expected.iloc[:, 1:], rtol=1e-6)


def test_a_batch_is_scored_on_targets(cli, side_files):
    Path("new.csv").write_text("e,model,a\n40,007,65\n,NA,35\n")
    cli("predict t.csv --new new.csv --targets scales.csv -o out.csv")
    out = pd.read_csv("out.csv", dtype={"entity": str}, keep_default_na=False)
    mean = out.set_index(["entity", "target"])["mean"]
    assert mean["NA", "x"] < 50 < mean["007", "x"]
    assert mean["007", "y"] < mean["NA", "y"]


def test_a_misspelt_column_of_a_batch_is_refused(cli, table):
    Path("new.csv").write_text("model,a,bb\nx,65,50\n")
    assert "unknown feature 'bb'; nearest: 'b'" in cli.error("predict t.csv --new new.csv")


def test_a_method_without_intervals_gives_means(cli, table):
    facts = cli.json("predict t.csv a=60 --method knn")
    assert facts["predictions"][0]["mean"] > 50
    assert facts["predictions"][0]["ci_lower"] is None
    assert facts["notes"] == ["--method knn gives means without intervals."]


@pytest.mark.parametrize("name", ["full.csv", "full.xlsx", "full.parquet"])
def test_complete_keeps_real_cells_and_lists_the_filled_ones(cli, sparse, name):
    sparse = sparse.rename(index={"m0": "=1+1"})
    sparse.assign(maker="acme").to_csv("holes.csv")
    cli(f"complete holes.csv --method kalman -o {name} --intervals cells.csv")
    written, cells = read_table(name), pd.read_csv("cells.csv")
    pd.testing.assert_frame_equal(written.values.where(sparse.notna()), sparse, check_exact=True)
    assert set(written.attributes["maker"]) == {"acme"}
    filled = written.values.to_numpy()[sparse.isna().to_numpy()]
    np.testing.assert_allclose(filled, cells["mean"])
    assert ((cells["ci_lower"] < filled) & (filled < cells["ci_upper"])).all()


def test_a_model_stands_in_for_its_table_without_a_refit(cli, sparse, side_files, monkeypatch):
    expected = cli.json("predict holes.csv --features costs.csv a=60")["predictions"]
    cli("fit holes.csv --features costs.csv -o saved")
    for method in BUILT_IN.values():
        monkeypatch.setattr(method, "fit", lambda *_, **__: pytest.fail("fitted again"))
    found = cli.json("predict saved a=60 --features costs.csv --attributes meta.csv")
    assert found["predictions"] == expected
    assert "outside its bounds 0 to 100" in cli.error("predict saved a=700")


def test_a_model_with_integer_labels(cli, table):
    Population.from_dataframe(table.set_axis(range(1, 9), axis=1)).save("saved")
    assert cli.json("predict saved 1=60 --targets 2")["predictions"][0]["target"] == 2


def test_predict_writes_a_page_with_the_notes_and_checks_its_path_first(cli, table):
    table.assign(flat=1).to_csv("t.csv")
    line = "predict t.csv a=50 --method kalman"
    assert cli(f"{line} --report page.html").stdout.endswith("Wrote page.html.\n")
    page = Path("page.html").read_text("utf-8")
    assert ("Predictions from t.csv" in page, page.count("as that constant")) == (True, 1)
    assert cli.json(f"{line} --report page.html") == cli.json(line)
    assert "there is no folder" in cli.error("predict absent.csv a=50 --report no/page.html")
