from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from skillinfer import Population


def test_the_long_file_has_the_original_and_then_each_table(cli, sparse):
    facts = cli.json("complete holes.csv --imputations 3 --seed 5 -o long.csv")
    assert (facts["method"], facts["imputations"], facts["seed"]) == ("kalman", 3, 5)
    assert facts["n_filled"] == sparse.isna().sum().sum()
    long = pd.read_csv("long.csv")
    assert list(long) == [facts["imputation_column"], facts["entity_column"], *sparse]
    assert list(long)[:2] == ["imputation", "model"]
    assert long["imputation"].tolist() == np.repeat(range(4), 60).tolist()
    expected = [sparse, *Population.from_dataframe(sparse).impute(3, seed=5)]
    pd.testing.assert_frame_equal(long.set_index("model").iloc[:, 1:], pd.concat(expected))


def test_attributes_are_copied_and_named_if_outside_the_model(cli, sparse, side_files):
    line = "complete holes.csv --attributes meta.csv --imputations 2 -o"
    assert "Nothing is imputed from 'family'" in cli(f"{line} rows.csv").stderr
    assert pd.read_csv("rows.csv")["family"].tolist() == side_files["family"].tolist() * 3
    cli(f"{line} groups.csv --groups family")
    assert not pd.read_csv("groups.csv").equals(pd.read_csv("rows.csv"))


def test_the_added_columns_take_no_features_name(cli, sparse):
    sparse.rename(columns={"a": "imputation"}).to_csv("named.csv")
    facts = cli.json("complete named.csv --imputations 1 --method adaptive -o long.csv")
    assert (facts["method"], facts["imputation_column"]) == ("adaptive", "imputation_")
    assert list(pd.read_csv("long.csv"))[:3] == ["imputation_", "model", "imputation"]
    assert any("pooling takes at least 2" in note for note in facts["notes"])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--imputations 5", "needs -o FILE"),
        ("--imputations 0 -o x.csv", "must be at least 1, not 0"),
        ("--imputations 999999999 -o x.csv", "ask for fewer imputations"),
        ("--imputations 2 -o holes.csv", "would overwrite an input"),
        ("--imputations 2 -o x.csv --intervals y.csv", "--intervals is for filling"),
        ("--imputations 2 -o x.csv --method knn", "no spread to draw from"),
        ("--probabilities x.csv -o x.csv", "would overwrite the file of --output"),
        ("--probabilities p.csv -o x.csv --method kalman", "no feature is discrete"),
    ],
)
def test_refusals_write_nothing(cli, sparse, flags, message):
    assert message in cli.error(f"complete holes.csv {flags}")
    assert not Path("x.csv").exists()


def test_probabilities_of_the_empty_cells(cli, sparse):
    (sparse > 50).astype(float).where(sparse.notna()).to_csv("yes.csv")
    cli("complete yes.csv --probabilities p.csv")
    sums = pd.read_csv("p.csv").groupby(["entity", "feature"])["probability"].sum()
    assert len(sums) == sparse.isna().sum().sum()
    np.testing.assert_allclose(sums, 1)
