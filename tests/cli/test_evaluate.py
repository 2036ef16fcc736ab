from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from skillinfer import Population, validation

QUICK = "evaluate t.csv --method kalman --n-splits 4"


def test_default_run_fits_one_screen_and_leads_with_the_answer(cli, table):
    lines = cli("evaluate t.csv --n-splits 4").stdout.splitlines()
    assert len(lines) <= 18
    assert max(map(len, lines)) <= 100
    assert lines[2].startswith(("Use ", "No result: "))
    rows = [line for line in lines[:-2] if "±" in line]
    assert [row.split()[0] for row in rows] == ["adaptive", "kalman", "knn", "prior"]
    assert all(len(row) <= 80 for row in rows)


def test_details_add_to_the_answer_and_change_no_json(cli, table):
    brief, whole = (cli(f"{QUICK} {flag}").stdout for flag in ("", "--details"))
    assert whole.split("\n\n")[:3] == brief.split("\n\n")[:3]
    for text in ("spearman_rho", "95% interval", "strongest fifth: kalman covers"):
        assert (text in brief, text in whole) == (False, True)
    assert cli.json(f"{QUICK} --details") == cli.json(QUICK)


def test_rows_and_figures_are_the_librarys(cli, table):
    facts = cli.json(f"{QUICK} --frac-observed 0.25,0.5 --seed 3 --obs-noise 0.5 -o rows.csv")
    expected = validation.held_out_evaluation(
        Population.from_dataframe(table), [0.25, 0.5], 4, 0.5, 3, methods=["kalman", "prior"]
    )
    np.testing.assert_allclose(pd.read_csv("rows.csv")["rmse"], expected["rmse"])
    rmse = expected.groupby(["frac_observed", "method"])["rmse"].mean().unstack()
    removed = [verdict["error_removed"]["kalman"] for verdict in facts["verdicts"]]
    np.testing.assert_allclose(removed, 1 - rmse["kalman"] / rmse["prior"])
    assert "kalman is better than prior" in facts["verdicts"][1]["sentence"]


def test_one_split_gives_no_result(cli, table):
    line = "evaluate t.csv --method kalman --n-splits 1"
    answer = cli(line).stdout.splitlines()[2]
    assert answer == "No result: kalman leads, but one split cannot tell a lead from noise."
    assert cli.json(line)["verdicts"][0]["sentence"].endswith("which may be noise.")


@pytest.mark.parametrize(
    ("options", "answer", "verdict"),
    [
        ("--metric pearson_r", "it beats prior on pearson_r", "than prior, with pearson_r"),
        ("--metric crps", "fewer than two of the methods have a score on crps", "has no rival"),
        ("--metric precision_at_5 --observe a,b,e,f", "No result", "precision_at_5 is undefined"),
    ],
)
def test_verdict_follows_the_metric(cli, table, options, answer, verdict):
    assert answer in cli(f"{QUICK} {options}").stdout.splitlines()[2]
    assert verdict in cli.json(f"{QUICK} {options}")["verdicts"][0]["sentence"]


def test_groups_and_slices_from_a_side_file(cli, side_files):
    facts = cli.json(
        "evaluate t.csv --method knn --attributes meta.csv --groups family --folds 4 --by family"
    )
    assert sorted(facts["settings"]["n_test"]) == [12, 12, 18, 18]
    assert [row["n_groups"] for row in facts["slices"]["family"]] == [6] * 10


def test_twins_and_skipped_entities_are_said(cli, table):
    frame = pd.concat([table, table.head(30).rename(index="copy of {}".format)])
    frame.loc["m59", "b":] = np.nan
    frame.to_csv("twins.csv")
    line = "evaluate twins.csv --method knn --folds 3"
    result = cli(line)
    assert "--group-twins keeps twins together" in result.stderr
    assert result.output.count("identical twin") == 1
    assert "1 case had to be skipped" in result.stdout
    assert cli.json(f"{line} --group-twins")["settings"]["n_twins"] == [0, 0, 0]


def test_a_value_in_other_units_is_blamed_for_wild_errors(cli, table):
    table.loc["m3", "h"] = 1e6
    table.to_csv("wild.csv")
    notes = cli.json("evaluate wild.csv --method kalman --folds 3 --frac-observed 0.1")["notes"]
    assert any(note.startswith("Errors exceed the 0–1 scale") for note in notes)


def test_checkpoint_resumes_only_the_same_run(cli, table):
    first = cli.json(f"{QUICK} --checkpoint run")
    Path("run/split-00002.parquet").unlink()
    assert cli.json(f"{QUICK} --checkpoint run --threads 1") == first
    assert "another run" in cli.error(f"{QUICK} --checkpoint run --seed 1")


def test_a_cluster_gives_the_local_result(cli, table):
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=1,
        processes=False,
        host="127.0.0.1",
        protocol="tcp",
        dashboard_address="127.0.0.1:0",
    ) as cluster:
        remote = cli.json(f"{QUICK} --scheduler {cluster.scheduler_address}")
        assert cluster.scheduler.n_tasks >= 4
    assert remote["summary"] == cli.json(QUICK)["summary"]


def test_report_opens_with_the_verdict_and_escapes_labels(cli, table):
    table.assign(flat=1).rename(index="<script>{}".format).to_csv("t.csv")
    cli(f"{QUICK} --report page.html")
    page = Path("page.html").read_text("utf-8")
    assert page.index("Use kalman: it beats prior") < page.index("Worst predictions of kalman")
    assert "Predicted as that constant" in page
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
