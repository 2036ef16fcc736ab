from dataclasses import fields, replace
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from skillinfer import Study
from skillinfer.evaluation import Checklist, audit
from skillinfer.report import draw, write_report

MARKUP = '"><script>alert(1)</script>{{ 7 * 7 }}'
CHECKLIST = Checklist(**{point.name: (True, MARKUP) for point in fields(Checklist)})


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.texts = [], [], []
        self.feed(path.read_text(encoding="utf-8").partition("</head>")[2])

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts += [data.strip()] if data.strip() else []


def write(path, *items):
    write_report(path, title=MARKUP, verdict=MARKUP, checklist=CHECKLIST, sections={MARKUP: items})


def test_text_stays_text_everywhere(tmp_path):
    table = pd.DataFrame({MARKUP: [MARKUP]}, index=pd.Index([MARKUP], name=MARKUP))
    write(tmp_path / "a.html", MARKUP, table, draw(lambda ax: ax.set_xlabel(MARKUP)))
    page = Page(tmp_path / "a.html")
    assert "script" not in page.tags
    assert page.texts.count(MARKUP) == 18
    assert [link.partition(",")[0] for link in page.links] == ["data:image/svg+xml;base64"]


def test_a_cut_table_says_so_and_a_failure_keeps_the_old_page(tmp_path):
    write(tmp_path / "a.html", pd.DataFrame({"x": range(1000)}))
    with pytest.raises(ValueError, match="holds a int"):
        write(tmp_path / "a.html", 3)
    assert "The first 200 of 1,000 rows are shown." in Page(tmp_path / "a.html").texts


def test_the_checklist_comes_last_without_the_points_that_cannot_apply(tmp_path):
    checklist = replace(CHECKLIST, real_units=(None, "No units."), several_seeds=(False, "One."))
    sections = {"Evidence": ["Because."]}
    write_report(
        tmp_path / "a.html", title="T", verdict="Yes.", sections=sections, checklist=checklist
    )
    texts = Page(tmp_path / "a.html").texts
    assert texts[:5] == ["T", "Yes.", "Evidence", "Because.", "Checklist"]
    assert (texts.count("met"), texts.count("unmet"), len(texts)) == (8, 1, 5 + 9 * 3)
    assert "No units." not in repr(checklist) + checklist._repr_html_()
    assert checklist["real units"] == "not applicable"


def test_a_wide_table_goes_on_below_with_its_labels_and_loses_no_column(tmp_path):
    table = pd.DataFrame([np.arange(30) + 1000], ["label"]).add_prefix("c")
    write(tmp_path / "a.html", table)
    page = Page(tmp_path / "a.html")
    assert page.texts.count("label") == page.tags.count("table") == 2
    assert [text for text in page.texts if text.isdigit()] == list(map(str, range(1000, 1030)))


def test_a_column_has_one_format(tmp_path):
    table = {"x": [0.5, 12.25, 3.0, -1e-17], "year": [2020.0] * 4, "p_holm": [1e-9, 0.5, 1, None]}
    write(tmp_path / "a.html", pd.DataFrame(table))
    texts = Page(tmp_path / "a.html").texts
    cells = texts[texts.index("p-value (Holm)") + 1 :][:12]
    assert cells[::3] == ["0.50", "12.25", "3.00", "0.00"]
    assert cells[1::3] == ["2020"] * 4
    assert cells[2::3] == ["< 0.001", "0.500", "1.000", "n/a"]


def test_no_result_has_its_reason_in_print_and_on_the_page(tmp_path):
    fold, y = np.arange(50) % 5, np.arange(50.0)
    worse = y + 1 + np.array([0.2, 0.5, 0.7, 0.9, 1.0])[fold]
    frame = pd.DataFrame({"y": y, "f": fold, "a": y + 1, "b": worse, "c": worse})
    found = audit(frame, truth="y", predictions=["a", "b", "c"], fold="f")
    gap, reason = found.gaps[0], "it may be chance among several comparisons"
    assert (gap.verdict, gap.ci_upper < 0) == ("no result", True)
    assert str(gap).endswith(f"after Holm's correction, but {reason}.")
    found.report(tmp_path / "a.html")
    # For b and for c, beside the scores and beside the gaps.
    assert Page(tmp_path / "a.html").texts.count(f"no result: {reason}") == 4
    assert str(found).count(f"no result: {reason}") == 4


def test_a_page_slices_by_the_audits_own_metric(tmp_path):
    y = np.arange(80.0)
    found = audit(pd.DataFrame({"y": y, "a": y + y % 3}), truth="y", predictions="a", metric="rmse")
    found.report(tmp_path / "a.html")
    texts = Page(tmp_path / "a.html").texts
    cells = texts[texts.index("too few to judge") - 6 :][:11]
    assert cells[:4] == ["rows", "rmse", "its 95% interval", "average error"]
    assert float(cells[9]) == pytest.approx(found.slices()["rmse"].iloc[0], abs=0.005)


def test_a_study_page_opens_with_the_answer_and_changes_nothing(tmp_path):
    X = np.random.default_rng(0).normal(size=(60, 2))
    study = Study(X, X.sum(axis=1))
    study.search(Ridge(), {"alpha": [1, 2]}, seeds=1)
    results = study.compare({MARKUP: Ridge()}, seeds=1)
    before = study.checklist()
    study.report(tmp_path / "a.html", by=0)
    page = Page(tmp_path / "a.html")
    answer = results.blocks()[0]
    assert answer[0] == f"{MARKUP} beats the trivial baseline by more than noise."
    assert page.texts[:5] == [
        "Study",
        *answer,
        "The test set is unspent.",
        "How well each model does",
    ]
    assert "Also tried: round 1" in page.texts
    assert page.tags.count("img") == 5
    assert (study.checklist(), study.spent) == (before, False)


def test_an_audit_page_is_the_same_every_time(tmp_path):
    frame = pd.DataFrame({"y": [MARKUP, "b"] * 10, "model": [MARKUP, "b", "b", "b"] * 5})
    for name in ("a.html", "b.html"):
        audit(frame, truth="y", predictions="model").report(tmp_path / name)
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "b.html").read_bytes()
    page = Page(tmp_path / "a.html")
    assert "Confusion matrix" in page.texts
    assert "script" not in page.tags
