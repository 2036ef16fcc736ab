"""The code in the guide to embedding is the example's own, so that it is known to compile."""

import re
import textwrap
from pathlib import Path

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "cpp" / "examples" / "consumer"
GUIDE = (ROOT / "docs" / "guides" / "embedding.md").read_text("utf-8")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```$", GUIDE, re.MULTILINE | re.DOTALL)


def source(name):
    return (EXAMPLE / name).read_text("utf-8")


def test_the_program_is_shown_whole_and_the_rest_are_excerpts():
    program, *excerpts = blocks("cpp")
    assert program == source("main.cpp")
    for excerpt in excerpts:
        assert textwrap.indent(excerpt, "  ") in source("predict_all.cpp")


def test_the_cmake_project_lacks_only_the_second_example():
    (project,) = blocks("cmake")
    assert project == source("CMakeLists.txt").partition("\nadd_executable(predict_all")[0]
