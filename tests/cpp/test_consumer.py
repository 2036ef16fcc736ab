"""The example program agrees with Python. SKILLINFER_CONSUMER names its built executable."""

import os
import subprocess

import pytest
from numpy.testing import assert_allclose

import reference
from skillinfer import Population

CONSUMER = os.environ.get("SKILLINFER_CONSUMER")


@pytest.fixture
def wide():
    """Above the size at which the reader builds the matrix."""
    frame = reference.table(8, 10_010)
    frame.iloc[1:3, ::7] = float("nan")
    return Population.from_dataframe(frame)


@pytest.mark.filterwarnings("ignore::skillinfer.DataWarning")
@pytest.mark.skipif(not CONSUMER, reason="needs the built example; .ci/run builds it")
@pytest.mark.parametrize("table", ["onet", "holey", "wide"])
@pytest.mark.parametrize("normalize", [False, True])
def test_the_example_agrees_with_python(request, table, normalize, tmp_path):
    pop = Population.from_dataframe(
        request.getfixturevalue(table).matrix, normalize, bounds=(0, 99)
    )
    pop.save(tmp_path / "model")
    values = pop.matrix.dropna().iloc[0, :120:5]
    arguments = [str(part) for pair in values.items() for part in pair]
    output = subprocess.check_output([CONSUMER, tmp_path / "model", *arguments], encoding="utf-8")
    suggested, *rows = (line.split("\t") for line in output.splitlines())
    profile = pop.profile().observe_many(values)
    assert suggested == profile.suggest().features
    assert [row[0] for row in rows] == pop.feature_names
    numbers = [[float(cell) for cell in row[1:]] for row in rows]
    assert_allclose(numbers, profile.predict()[["mean", "std"]], rtol=1e-9, atol=1e-12)
