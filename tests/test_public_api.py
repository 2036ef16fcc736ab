"""Every release's names, signatures and flags are still there."""

import ast
import importlib
import json
import pkgutil
import subprocess
import sys

import pytest

import public_api
import skillinfer

RELEASES = {path.stem: json.loads(path.read_text()) for path in public_api.FOLDER.glob("*.json")}
#: Its constructor takes private types, so no program calls it.
MADE_BY_THE_PACKAGE = {"skillinfer.Population"}
MODULES = [
    module.name
    for module in pkgutil.walk_packages(skillinfer.__path__, "skillinfer.")
    if "._" not in module.name
]


def parameters(signature):
    """The positional ones in order and the others by name, each with its default or None."""
    arguments = ast.parse(f"def f{signature}: pass").body[0].args
    names = [each.arg for each in arguments.posonlyargs + arguments.args]
    defaults = [None] * (len(names) - len(arguments.defaults)) + arguments.defaults
    named = zip((each.arg for each in arguments.kwonlyargs), arguments.kw_defaults, strict=True)
    return (
        [(name, value and ast.unparse(value)) for name, value in zip(names, defaults, strict=True)],
        {name: value and ast.unparse(value) for name, value in named}
        | {star: "any" for star, has in (("*", arguments.vararg), ("**", arguments.kwarg)) if has},
    )


def takes_the_same_calls(old, new):
    (old_positional, old_named), (positional, named) = parameters(old), parameters(new)
    kept, appended = positional[: len(old_positional)], positional[len(old_positional) :]
    added = [value for name, value in (*appended, *named.items()) if name not in old_named]
    # A required option may gain a default.
    stays = [name in named and value in (None, named[name]) for name, value in old_named.items()]
    return kept == old_positional and all(stays) and all(added)


@pytest.mark.parametrize(
    ("new", "is_compatible"),
    [
        ("(a, b=1, *, c=2, d=None)", True),
        ("(a, b=1, *, c=2, d)", False),
        ("(a, b=2, *, c=2)", False),
        ("(b, a=1, *, c=2)", False),
        ("(a, *, b=1, c=2)", False),
        ("(a, b=1)", False),
        ("(a, b=1, *, c)", False),
        ("(a, b=1, *, c=3)", False),
        ("(a, d=0, b=1, *, c=2)", False),
    ],
)
def test_the_comparison_of_signatures(new, is_compatible):
    assert takes_the_same_calls("(a, b=1, *, c=2)", new) == is_compatible


@pytest.mark.parametrize("release", RELEASES)
def test_python_names_and_signatures(release):
    old, new = RELEASES[release]["python"], public_api.python_names()
    assert old.keys() - new.keys() == set()
    changed = {
        name: (signature, new[name])
        for name, signature in old.items()
        if signature and name not in MADE_BY_THE_PACKAGE
        if not (new[name] and takes_the_same_calls(signature, new[name]))
    }
    assert changed == {}


@pytest.mark.parametrize("release", RELEASES)
def test_flags_and_their_defaults(release):
    old, new = RELEASES[release]["flags"], public_api.flags()
    assert {flag: new.get(flag) for flag in old} == old
    commands = {flag.split()[0] for flag in old}
    added = [flag for flag in new.keys() - old.keys() if flag.split()[0] in commands]
    assert [flag for flag in added if "required=True" in new[flag]] == []


@pytest.mark.parametrize("name", MODULES)
def test_a_public_module_lists_its_names(name):
    module = importlib.import_module(name)
    assert all(hasattr(module, each) for each in module.__all__)


def test_the_command_imports_only_listed_names():
    assert public_api.unlisted_imports("cli", also=dir(skillinfer)) == []


def test_parts_load_on_first_use_and_a_star_hides_no_standard_module():
    code = (
        "import inspect, io, skillinfer; from skillinfer import *;"
        "skillinfer.io.read_table, skillinfer.report.draw, skillinfer.inspect;"
        "io.StringIO, inspect.signature"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
