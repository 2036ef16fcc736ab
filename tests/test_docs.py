"""The examples in the README, the docs and the docstrings."""

import doctest
import importlib
import pkgutil
import re
import sys
from decimal import Decimal

import pytest

import skillinfer
from refresh import PAGES, PICTURES, pictures_of, source_of, with_fresh_output

ROUNDED = re.compile(r"(-?\d+\.\d+(?:e[-+]\d+)?|\d+(?=%))")


def same_line(shown, fresh):
    """Instruction sets round differently, which may move a last digit and the padding beside it."""
    ours, theirs = (ROUNDED.split(" ".join(line.split())) for line in (shown, fresh))
    if ours[::2] != theirs[::2]:
        return False
    pairs = [(Decimal(a), Decimal(b)) for a, b in zip(ours[1::2], theirs[1::2], strict=True)]
    return all(abs(a - b) <= Decimal(1).scaleb(a.as_tuple().exponent) for a, b in pairs)


@pytest.mark.parametrize(
    ("fresh", "same"),
    [
        ("rmse  0.0865, 54% of 894", True),
        ("rmse 0.0866, 53% of 894", False),
        ("rmse 0.0864, 55% of 894", False),
        ("rmse 0.0864, 53% of 893", False),
        ("rmse -0.0864, 53% of 894", False),
        ("mae 0.0864, 53% of 894", False),
    ],
)
def test_only_a_last_digit_may_differ(fresh, same):
    assert same_line("rmse 0.0864, 53% of 894", fresh) == same


def test_stale_output_is_replaced(tmp_path):
    page = "```python\nprint(6 * 7)\n```\n\n```output\n{}\n```\n"
    assert with_fresh_output(page.format(41), tmp_path) == page.format(42)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: f"{page.parent.name}/{page.name}")
def test_a_page_shows_what_its_examples_give(page, tmp_path):
    text = page.read_text("utf-8")
    if "```console" in text and sys.platform == "win32":
        pytest.skip("the commands are written for bash")
    shown, fresh = text.splitlines(), with_fresh_output(text, tmp_path).splitlines()
    settled = [a if same_line(a, b) else b for a, b in zip(shown, fresh, strict=False)]
    assert shown == settled + fresh[len(settled) :], "run python docs/refresh.py"
    for picture in pictures_of(text):
        assert source_of(picture, tmp_path).stat().st_size


def test_the_pictures_are_those_that_the_pages_show():
    shown = {picture for page in PAGES for picture in pictures_of(page.read_text("utf-8"))}
    assert shown == {path.name for path in PICTURES.glob("*")}


def test_links_lead_somewhere():
    """The site's build checks its own pages and their headings, but not the files beside it."""
    pages = [*PAGES, *PAGES[0].parent.glob("C*.md")]
    links = [
        page.parent / link
        for page in pages
        for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    ]
    assert links
    assert [link for link in links if not link.exists()] == []


def test_docstring_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = [module.name for module in pkgutil.walk_packages(skillinfer.__path__, "skillinfer.")]
    sources = [name for name in names if "_core_" not in name and "__main__" not in name]
    results = [
        doctest.testmod(importlib.import_module(name), optionflags=doctest.NORMALIZE_WHITESPACE)
        for name in sources
    ]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0
