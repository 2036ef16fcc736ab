"""The examples in the README, the docs and the docstrings."""

import doctest
import importlib
import pkgutil
import re
import warnings
from pathlib import Path

import matplotlib
import pytest

import skillinfer

matplotlib.use("Agg")
ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name
)
def test_a_pages_examples_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    if page.name == "guide-questionnaire.md":  # its short form has the faults that real ones have
        warnings.filterwarnings("ignore", "The (90% intervals|short form)", skillinfer.DataWarning)
    for number, block in enumerate(blocks(page), 1):
        exec(compile(block, f"{page.name}, example {number}", "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_docstring_examples():
    names = [module.name for module in pkgutil.walk_packages(skillinfer.__path__, "skillinfer.")]
    sources = [name for name in names if "_core_" not in name and "__main__" not in name]
    results = [doctest.testmod(importlib.import_module(name)) for name in sources]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0
