"""The public Python names, their signatures, and the command's flags, as plain data.

    python tests/public_api.py

records those of the installed release in api/VERSION.json.
"""

import ast
import importlib
import inspect
import json
from pathlib import Path

import typer

import skillinfer
from skillinfer.cli.app import app

FOLDER = Path(__file__).parent / "api"
MODULES = ["", ".datasets", ".evaluation", ".io", ".methods", ".metrics", ".report", ".sklearn"]
MODULES += [".validation", ".visualization"]
MODULES += [".compat", ".compat.datasets", ".compat.validation", ".compat.visualization"]
#: Types that users receive, by the modules that define them.
RECEIVED = [
    "matching.MatchScore",
    "metrics.Metric",
    "predictions.Predictions",
    "selection.Plan",
    "validation.selection_curve.CurveOptions",
]


def signature_of(function):
    """The signature without its annotations, such as "(k=None, *, budget=None)"."""
    signature = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    text = str(inspect.Signature([each for each in bare if each.name != "self"]))
    return text.replace("<factory>", "...")


def is_ours(thing):
    return getattr(thing, "__module__", "").startswith("skillinfer")


def describe(path, thing):
    """Pairs of a dotted name and its signature, or None for what is not called."""
    if not inspect.isclass(thing):
        yield path, signature_of(thing) if inspect.isroutine(thing) else None
        return
    has_constructor = any("__init__" in vars(base) for base in thing.__mro__ if is_ours(base))
    is_protocol = getattr(thing, "_is_protocol", False)
    takes_arguments = has_constructor and not is_protocol and not issubclass(thing, BaseException)
    yield path, signature_of(thing) if takes_arguments else None
    for base in filter(is_ours, thing.__mro__):
        for name in {*vars(base), *inspect.get_annotations(base)}:
            if not name.startswith("_"):
                member = getattr(thing, name, None)
                yield f"{path}.{name}", signature_of(member) if _is_method(member) else None


def _is_method(member):
    return (inspect.isfunction(member) or inspect.ismethod(member)) and is_ours(member)


def python_names():
    found = {}
    for module in (importlib.import_module(f"skillinfer{suffix}") for suffix in MODULES):
        for name in module.__all__:
            found.update(describe(f"{module.__name__}.{name}", getattr(module, name)))
    for module, _, name in (f"skillinfer.{path}".rpartition(".") for path in RECEIVED):
        found.update(describe(f"{module}.{name}", getattr(importlib.import_module(module), name)))
    return found


def flags():
    """For each command and flag: whether it repeats or is required, and its default."""
    root = typer.main.get_command(app)
    return {
        f"{name} {flag}".strip(): f"multiple={p.multiple} required={p.required} default={p.default}"
        for name, command in {"": root, **root.commands}.items()
        for p in command.params
        for flag in (*p.opts, *p.secondary_opts)
    }


def unlisted_imports(package, *, also=()):
    """What a subpackage imports from the rest of the library that no `__all__` lists."""
    return [
        f"{node.module}.{alias.name}"
        for path in Path(skillinfer.__path__[0], package).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("skillinfer")
        if not node.module.startswith((f"skillinfer.{package}", "skillinfer._present"))
        for alias in node.names
        if alias.name not in (*importlib.import_module(node.module).__all__, *also)
    ]


if __name__ == "__main__":
    text = json.dumps({"python": python_names(), "flags": flags()}, indent=1, sort_keys=True)
    (FOLDER / f"{skillinfer.__version__}.json").write_text(text + "\n")
