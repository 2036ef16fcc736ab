import json
import shlex

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from skillinfer.cli.app import app


class Command:
    """Runs `skillinfer` in this process."""

    def run(self, line, replies=None):
        return CliRunner().invoke(app, shlex.split(line), input=replies, catch_exceptions=False)

    def __call__(self, line, replies=None):
        result = self.run(line, replies)
        assert result.exit_code == 0, result.stderr
        return result

    def json(self, line, replies=None):
        return json.loads(self(f"{line} --json", replies).stdout, parse_constant=pytest.fail)

    def error(self, line):
        result = self.run(line)
        assert (result.exit_code, result.stdout) == (1, "")
        return result.stderr.splitlines()[-1]


@pytest.fixture
def cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Command()


@pytest.fixture
def table(cli):
    """60 models × the scores a to h, driven by two abilities, and saved as t.csv."""
    rng = np.random.default_rng(0)
    loadings = np.kron(np.eye(2), np.linspace(9, 4, 4))
    values = 50 + rng.normal(size=(60, 2)) @ loadings + rng.normal(size=(60, 8))
    index = pd.Index([f"m{i}" for i in range(60)], name="model")
    frame = pd.DataFrame(values, index, list("abcdefgh"))
    frame.to_csv("t.csv")
    return frame


@pytest.fixture
def sparse(table):
    """The same with a fifth of the cells empty, saved as holes.csv."""
    frame = table.mask(np.random.default_rng(1).random(table.shape) < 0.2)
    frame.to_csv("holes.csv")
    return frame


@pytest.fixture
def side_files(table):
    families = pd.DataFrame({"family": [f"f{i // 6}" for i in range(60)]}, table.index)
    families.iloc[::-1].to_csv("meta.csv")
    costs = {"feature": list("abcdefg"), "cost": [9, 1, 1, 1, 9, 1, 1], "lower": 0, "upper": 100}
    pd.DataFrame(costs).to_csv("costs.csv", index=False)
    scales = {"target": list("xxxxyyyy"), "feature": list("abcdefgh")}
    pd.DataFrame(scales).to_csv("scales.csv", index=False)
    return families
