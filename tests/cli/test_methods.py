"""Every command that fits takes any method, and the options of a fit."""

import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from skillinfer import DataWarning, Population
from skillinfer._native import core
from skillinfer.methods import Knn

MANUAL = (Path(__file__).parents[2] / "docs" / "how-it-works" / "methods.md").read_text("utf-8")
COMMANDS = {
    "evaluate": "evaluate holes.csv --n-splits 2 --by feature",
    "predict": "predict holes.csv a=60 --targets scales.csv",
    "complete": "complete holes.csv -o full.csv",
    "fit": "fit holes.csv -o saved",
    "select": "select holes.csv -k 2 --n-splits 2 --targets scales.csv",
    "interview": "interview holes.csv --until 0.3 --targets scales.csv",
}

pytestmark = pytest.mark.usefixtures("sparse", "side_files")


@pytest.mark.parametrize("method", ["knn", "knn(k=3)", "own_method:Level"])
@pytest.mark.parametrize("line", COMMANDS.values(), ids=COMMANDS)
def test_a_method_without_a_covariance(cli, line, method, monkeypatch):
    example = re.search(r"^class Level:.*?(?=^\S)", MANUAL, re.M | re.S)[0]
    imports = "import numpy as np\nfrom skillinfer.methods import GaussianPrediction\n"
    Path("own_method.py").write_text(imports + example)
    monkeypatch.setattr(sys, "path", list(sys.path))
    facts = cli.json(f"{line} --method '{method}'", "55\n" * 8)
    assert method == (facts.get("method") or facts["settings"]["methods"][0])
    assert all(row["mean"] is not None for row in facts.get("predictions") or [])


@pytest.mark.parametrize("line", COMMANDS.values(), ids=COMMANDS)
def test_groups_seed_and_threads_reach_the_fit(cli, line, monkeypatch):
    calls, learn = [], core.learn_adaptive

    def spy(*arguments):
        *_, groups, seed, _least, _most, threads = arguments
        calls.append((groups, seed, threads))
        return learn(*arguments)

    monkeypatch.setattr(core, "learn_adaptive", spy)
    cli(f"{line} --attributes meta.csv --groups family --seed 7 --threads 1")
    assert calls
    assert all(len(set(groups)) >= 8 and threads == 1 for groups, _, threads in calls)
    assert calls[0][1] == 7 or line.startswith("evaluate")


def test_a_saved_fit_is_the_librarys_and_stands_until_a_flag_asks(cli, table, side_files):
    def means(options):
        rows = cli.json(f"predict saved a=60 {options}")["predictions"]
        return [row["mean"] for row in rows]

    def expected(pop, method="adaptive"):
        return pop.predict(pd.DataFrame({"a": [60]}), method=method).to_frame()["mean"]

    pop = Population.from_dataframe(table, attributes=side_files)
    cli("fit t.csv --attributes meta.csv --groups family --seed 7 -o grouped")
    cli("fit grouped --method 'knn(k=2)' -o saved")
    np.testing.assert_allclose(means("--threads 1"), expected(pop.fit(groups="family", seed=7)))
    np.testing.assert_allclose(means("--seed 1"), expected(pop.fit(seed=1)))
    np.testing.assert_allclose(means("--method knn"), expected(pop, Knn(k=2)))


def test_a_method_may_have_several_settings(cli):
    own = "sklearn.impute:KNNImputer(n_neighbors=3,weights='distance')"
    facts = cli.json(f'evaluate t.csv --n-splits 2 --method "{own},knn(k=3)"')
    assert facts["settings"]["methods"] == [own, "knn(k=3)", "prior"]


def test_one_file_gives_one_plan(cli, table):
    table.assign(h=table["h"] * 100).to_csv("t.csv")
    with pytest.warns(DataWarning, match="Turned on"):
        plan = Population.from_file("t.csv", normalize="auto").select(3, method="adaptive")
    found = pd.DataFrame(cli.json("select t.csv -k 3 --plan-only")["plan"])
    assert found["feature"].tolist() == plan.features
    np.testing.assert_allclose(found["uncertainty_left"], plan.table["uncertainty_left"])


@pytest.mark.parametrize(
    ("method", "cause"),
    [
        ("knn(5)", "takes settings such as"),
        ("knn(k=open)", "takes settings such as"),
        ("knn(n=5)", "'n'"),
        ("knn(k=0)", "knn's k must be"),
        ("nothing:Here", "cannot be imported"),
    ],
)
def test_a_faulty_method_is_named(cli, method, cause, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    assert cause in cli.error(f"predict t.csv a=60 --method '{method}'")
