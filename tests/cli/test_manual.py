import re
from pathlib import Path

from skillinfer.cli.options import COMMANDS

MANUAL = (Path(__file__).parents[2] / "docs" / "reference" / "commands.md").read_text("utf-8")


def test_the_manual_and_the_help_name_the_same_flags(cli):
    helps = "".join(cli(f"{command} --help").stdout for command in ["", *COMMANDS])
    offered, documented = (set(re.findall(r"--[a-z][a-z-]+", text)) for text in (helps, MANUAL))
    aliases = {"--methods", "--splits", "--n-threads"}
    assert offered - aliases == documented
