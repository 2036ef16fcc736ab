from dataclasses import fields
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from skillinfer import Study
from skillinfer.evaluation import Checklist, audit
from skillinfer.report import draw, write_report

MARKUP = '"><script>alert(1)</script>{{ 7 * 7 }}'
CHECKLIST = Checklist(**{point.name: (None, MARKUP) for point in fields(Checklist)})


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
    assert Page(tmp_path / "a.html").texts[-1] == "The first 200 of 1,000 rows are shown."


def test_a_study_page_opens_with_the_verdict_and_changes_nothing(tmp_path):
    X = np.random.default_rng(0).normal(size=(60, 2))
    study = Study(X, X.sum(axis=1))
    study.search(Ridge(), {"alpha": [1, 2]}, seeds=1)
    results = study.compare({MARKUP: Ridge()}, seeds=1)
    before = study.checklist()
    study.report(tmp_path / "a.html", by=0)
    page = Page(tmp_path / "a.html")
    assert page.texts[:4] == ["Study", results.verdict, "The test set is unspent.", "Checklist"]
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
