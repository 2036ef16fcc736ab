"""The commands on a bundled population that has only a covariance."""

import pytest


def test_it_predicts_and_plans_by_kalman(cli):
    assert cli.json("predict piaac_prior literacy=0.9")["method"] == "kalman"
    assert "untested" in cli("select piaac_prior -k 2").stderr
    cli("fit piaac_prior --method 'pmf(rank=2)' -o m.skillinfer")
    assert len(cli.json("predict m.skillinfer literacy=0.9 --method pmf")["predictions"]) == 8


@pytest.mark.parametrize(
    "line",
    [
        "evaluate piaac_prior",
        "inspect piaac_prior",
        "complete piaac_prior",
        "select piaac_prior -k 2 --report r.html",
        "predict piaac_prior literacy=0.9 --method adaptive",
    ],
)
def test_what_needs_rows_refuses_it(cli, line):
    assert "needs a table, and this population has only a covariance" in cli.error(line)
