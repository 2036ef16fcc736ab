import pandas as pd

import reference


def test_very_many_features_are_not_all_printed(cli):
    reference.table(12, 10_200, holes=0.02).round(2).rename_axis("model").to_csv("wide.csv")
    cli("fit wide.csv --method kalman --bounds 0,99 -o wide.model")
    for line in ("predict wide.model f0=20", "complete wide.model", "interview wide.model"):
        shown = cli(f"{line} --method kalman", "q\n").stdout
        assert "the first 20 of" in shown
        assert len(shown.splitlines()) < 60
    cli("predict wide.model f0=20 --method kalman -o all.csv")
    assert len(pd.read_csv("all.csv")) == 10_199
