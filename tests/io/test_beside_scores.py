"""Standard errors, averages and ranks: what stands beside the scores and is none."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from skillinfer.io import read_results, read_table

INPUTS = Path(__file__).parent / "inputs"
SCORES = pd.DataFrame(
    np.random.default_rng(0).uniform(20, 90, (12, 4)).round(1),
    pd.Index([f"m{i}" for i in range(12)], name="model"),
    list("abcd"),
)


def test_columns_of_errors_are_no_features():
    table, frame = (
        read_table(INPUTS / "stderr.csv"),
        pd.read_csv(INPUTS / "stderr.csv", index_col=0),
    )
    pd.testing.assert_frame_equal(table.values, frame.iloc[:, ::2])
    pd.testing.assert_frame_equal(
        table.standard_errors, frame.iloc[:, 1::2].set_axis(table.values.columns, axis=1)
    )


def test_options_that_name_columns_of_errors():
    path = INPUTS / "stderr.csv"
    assert read_table(path, columns="piqa_acc").standard_errors.iloc[0].tolist() == [0.01572]
    assert list(read_table(path, exclude="arc_acc").values) == ["piqa_acc", "boolq_acc", "sciq_acc"]
    for option in ("keep", "exclude"):
        table = read_table(path, **{option: "arc_acc_stderr"})
        assert table.standard_errors["arc_acc"].isna().all()
        assert ("arc_acc_stderr" in table.values) == (option == "keep")


@pytest.mark.parametrize(
    "header",
    [
        *["a,a_se,b,b_se", "a,a (SE),b,b (SE)", "a,se_a,b,se_b", "a,aStdErr,b,bStdErr"],
        *["a,a std,b,b std", "a,a ±,b,b ±", "a,±,b,±", "a,SE,b,SE", "a,a Std. Error,b,b S.E."],
        *["a_mean,a_sd,b_mean,b_sd", "a_acc,a_stderr,b_f1,b_stderr", "a,a,b,b\n,mean,sem,mean,sem"],
        '"acc,none","acc_stderr,none","acc_norm,none","acc_norm_stderr,none"',
    ],
)
def test_names_of_errors(saved, header):
    table = read_table(saved(f"model,{header}\nx,50,1.5,60,2.5\ny,55,N/A,65,0.5\nz,51,1,,2\n"))
    np.testing.assert_array_equal(table.values, [[50, 60], [55, 65], [51, np.nan]])
    np.testing.assert_array_equal(table.standard_errors, [[1.5, 2.5], [np.nan, 0.5], [1, np.nan]])


@pytest.mark.parametrize(
    "text",
    [
        "model,xnli,xnli_se\nx,50.5,48.5\ny,60,55\n",
        "model,maths,maths_std\nx,50,-0.7\ny,60,0.7\n",
        "person,grit,SE\nx,50,2\ny,60,4\n",
        "person,grit,CI\nx,50,2.5\ny,60,4\n",
        "model,top1,top1_err\nx,90.5,9.5\ny,80,20\n",
        "model,Latency Mean,Latency Standard Deviation\nx,9,1.5\ny,8,0.5\n",
    ],
)
def test_scores_with_such_names_stay(saved, text):
    table = read_table(saved(text))
    assert (table.values.shape, table.standard_errors, table.left_out) == ((2, 2), None, ())


def test_intervals_and_errors_of_no_score_are_left_out(saved):
    table = read_table(saved("model,elo,ci_lower,ci_upper,b,b_ci,c_stderr\nx,5,4,6,3,1,2\n"))
    assert (list(table.values), table.standard_errors) == (["elo", "b"], None)
    assert "'ci_lower', 'ci_upper', 'b_ci', 'c_stderr'" in table.left_out[0]


@pytest.mark.parametrize("name", ["paren_std", "plus_std"])
def test_errors_in_the_cells_of_a_paper(name):
    table = read_table(INPUTS / f"{name}.csv")
    assert table.values.shape == (14, 3)
    assert table.values.iloc[0].tolist() == [50.3, 52.8, 53.8]
    assert table.standard_errors.iloc[0].tolist() == [1.0, 1.1, 1.2]


@pytest.mark.parametrize(
    ("cell", "error"),
    [
        *((cell, 1.5) for cell in ["50.3 ± 1.5", "50.3±1.5", "50.3 +/- 1.5", "50.3% ± 1.5%"]),
        *(
            (cell, 1.5)
            for cell in ["**50.3** ± 1.5", "**50.3 ± 1.5**", "50.3 (±1.5)", "50.3 (1.5)"]
        ),
        *((cell, 1.5) for cell in [r"$50.3 \pm 1.5$", r"50.3$\pm$1.5", r"$50.3_{\pm 1.5}$"]),
        *((cell, 1.5) for cell in ["50,3 ± 1,5", "5.03e1 ± 15e-1", "50.3 ± 1.5 %"]),
        *((cell, None) for cell in ["50.3 [48.1, 52.0]", "50.3 (48.1–52.0)", "50.3 +2/-3"]),
        *((cell, None) for cell in ["50.3 (48.1)", "50.3 (+1.5)", "50.3 (12)", "50.3"]),
    ],
)
def test_spellings_of_an_error(saved, cell, error):
    table = read_table(saved(f'model,a,b\nx,"{cell}",1\ny,7,2\n'))
    assert table.values["a"].tolist() == [50.3, 7]
    if error is None:
        assert table.standard_errors is None
    else:
        np.testing.assert_array_equal(table.standard_errors, [[error, np.nan], [np.nan, np.nan]])


def test_a_marked_error_draws_no_note(saved):
    assert read_table(saved("model,a\nx,5 ± 1\ny,7 ± 2\n")).left_out == ()


@pytest.mark.parametrize("form", ["acc,stderr\n{},{}", "acc\n{} ± {}"])
def test_errors_of_a_long_table(saved, form):
    header, cells = form.split("\n")
    rows = [("x,a", 50, 3), ("x,a", 60, 4), ("x,b", 70, 1), ("y,b", 80, 2)]
    text = f"model,task,{header}\n" + "".join(f"{k},{cells.format(*n)}\n" for k, *n in rows)
    table = read_table(saved(text), long=("model", "task", "acc"), duplicates="mean")
    np.testing.assert_array_equal(table.values, [[55, 70], [np.nan, 80]])
    np.testing.assert_array_equal(table.standard_errors, [[2.5, 1], [np.nan, 2]])


def test_an_average_and_a_rank_under_longer_names():
    assert list(read_table(INPUTS / "avg_named.csv").values) == ["params (M)", *"abcd"]
    assert list(read_table(INPUTS / "rank_suffix.csv").values) == [*"abcd"]


def test_subtotals_and_the_total_over_them(saved):
    frame = SCORES.assign(price=np.arange(12) * 7)
    frame.insert(2, "Maths avg", SCORES[["a", "b"]].mean(axis=1).round(1))
    frame.insert(0, "Final grade", SCORES.sum(axis=1).round(1))
    assert list(read_table(saved(frame.to_csv())).values) == [*"abcd", "price"]
    assert "Maths avg" in read_table(saved(frame.to_csv()), keep="Maths avg").values


def test_an_average_over_the_cells_that_a_row_has(saved):
    frame = SCORES.mask(np.arange(12)[:, None] % 4 == np.arange(4))
    text = frame.assign(**{"Mean of tasks": frame.mean(axis=1).round(2)}).to_csv()
    assert list(read_table(saved(text)).values) == [*"abcd"]


def test_such_names_over_other_values_stay(saved):
    frame = SCORES.set_axis(["Average precision", "Total recall", "rank_1", "a score"], axis=1)
    frame = frame.round().assign(**{"Rank the fruit - fig": np.arange(12) % 4 + 1})
    frame["b score"] = frame["c score"] = frame["a score"]
    table = read_table(saved(frame.to_csv()))
    assert (list(table.values), table.left_out) == (list(frame), ())


def test_a_repeated_label_comes_with_the_columns_that_settle_it():
    with pytest.raises(ValueError, match=r"index_col=\['model', 'precision'\]"):
        read_table(INPUTS / "dup_label.csv")


def test_a_features_own_code_keeps_the_errors_of_a_long_table(saved):
    path = saved("model,task,score\nm,a,50 ± 1\nm,b,99\nn,a,40 ± 2\nn,b,30 ± 3\n")
    table = read_table(path, long=("model", "task", "score"), na_values={"b": 99})
    np.testing.assert_array_equal(table.standard_errors, [[1, np.nan], [2, 3]])


def test_errors_have_the_decimal_mark_of_the_scores(workbook):
    rows = [["model", "a", "a_stderr"], ["m", "71,5", "1,100"], ["n", "62,5", "1,200"]]
    assert read_table(workbook(scores=rows)).standard_errors["a"].tolist() == [1.1, 1.2]


def test_results_keep_the_errors_in_their_cells(saved):
    path = saved("entity,feature,value\nm,a,50 ± 2\nm,b,40\n")
    results = read_results(path, entities=["m"], features=["a", "b"])
    np.testing.assert_array_equal(results[["value", "stderr"]], [[50, 2], [40, np.nan]])


def test_a_fault_in_results_suggests_no_option_of_the_table(saved):
    path = saved("entity,feature,value\nm,a,50\nm,b,40\nm,c\n", "results.csv")
    with pytest.raises(ValueError, match=r"results\.csv: row 4 has 2 cells") as caught:
        read_results(path, entities=["m"], features=["a", "b", "c"])
    assert "skip_rows" not in str(caught.value)
    path = saved('entity,feature,value\nm,a,50.5\nm,b,40.5\nm,c,"1,5"\n')
    with pytest.raises(ValueError, match=r"that other cells show: correct it$"):
        read_results(path, entities=["m"], features=["a", "b", "c"])
