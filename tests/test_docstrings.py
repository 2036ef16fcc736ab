"""The API reference is generated, so a public name without a docstring would be a blank in it."""

import functools
import importlib
import inspect
import re

import pytest

from public_api import MODULES, is_ours


def has_own_docstring(thing):
    text = inspect.getdoc(thing) or ""
    # A dataclass or a named tuple is given its signature, and a field its position.
    return bool(text) and not re.match(rf"{getattr(thing, '__name__', '')}\(|Alias for", text)


def undocumented_members(cls):
    for base in filter(is_ours, cls.__mro__):
        source = inspect.getsource(base)
        assigned = re.findall(r"^ +self\.([a-z]\w*)(?:: [^=\n]+)? = ", source, re.MULTILINE)
        for name in {*vars(base), *inspect.get_annotations(base), *assigned}:
            member = getattr(cls, name, None)
            if name.startswith("_"):
                continue
            if inspect.isroutine(member) or isinstance(
                member, property | functools.cached_property
            ):
                if not has_own_docstring(member):
                    yield name
            elif not any(explains(each, name) for each in filter(is_ours, cls.__mro__)):
                yield name


def explains(cls, attribute):
    """By a `#:` comment above it, or an entry in the class's docstring."""
    commented = re.search(rf"#:.*\n +(self\.)?{attribute}\b", inspect.getsource(cls))
    return commented or re.search(rf"^ +{attribute}: ", cls.__doc__ or "", re.MULTILINE)


@pytest.mark.parametrize("suffix", MODULES)
def test_every_public_name_has_a_docstring(suffix):
    module = importlib.import_module(f"skillinfer{suffix}")
    missing = [] if module.__doc__ else [module.__name__]
    for name in module.__all__:
        thing = getattr(module, name)
        if (inspect.isclass(thing) or inspect.isroutine(thing)) and not has_own_docstring(thing):
            missing.append(name)
        if inspect.isclass(thing):
            missing += sorted({f"{name}.{member}" for member in undocumented_members(thing)})
    assert missing == []
