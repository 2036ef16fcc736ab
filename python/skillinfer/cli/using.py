"""The attributes that --use names, the method that reads them, and one entity's own."""

from __future__ import annotations

import inspect
from collections.abc import Hashable, Iterable
from typing import Any

from skillinfer import Population
from skillinfer._present.words import listed
from skillinfer.cli.notes import note
from skillinfer.cli.parsing import method_of, split_names
from skillinfer.cli.shared_options import INFORMED, Texts, Using
from skillinfer.io import find_labels
from skillinfer.methods import Informed

__all__: list[str] = []


def columns_to_use(use: Texts, methods: Iterable[str], known: Iterable[Hashable]) -> list[str]:
    """Those of --use, and of any informed(attributes=...) among the methods as typed."""
    spelt_out = [method_of(text) for text in methods if text.startswith(f"{INFORMED}(")]
    in_settings = [str(name) for method in spelt_out for name in method.attributes]
    return list(dict.fromkeys([*split_names(use, known), *in_settings]))


def used_attributes(options: Using, pop: Population) -> list[Hashable]:
    known = list[Hashable](pop.attributes.columns)
    names = split_names(options.use, [*known, *pop.feature_names])
    features = set(map(str, pop.feature_names))
    if taken := [name for name in names if name in features]:
        raise ValueError(
            f"--use takes attributes, but {options.table} has {listed(taken)} as a feature: "
            "read it from the table's file, without naming it in --columns or --keep"
        )
    if not known and names:
        raise ValueError(
            f"--use names {listed(names)}, which the table lacks: add it with --attributes FILE"
        )
    return find_labels(names, known, kind="attribute")


def told_to_use(methods: dict[str, Any], options: Using, pop: Population) -> dict[str, Any]:
    """These methods, with the attributes of --use given to informed."""
    if not options.use:
        return methods
    informed = Informed(attributes=used_attributes(options, pop))
    told = {
        title: informed if method in (INFORMED, Informed()) else method
        for title, method in methods.items()
    }
    if not any(method == informed or _takes_context(method) for method in told.values()):
        raise ValueError(
            f"--method {','.join(methods)} cannot take --use: give --method {INFORMED}, "
            "or leave --method out"
        )
    return told


def _takes_context(method: Any) -> bool:
    """Whether it is a method of one's own that is given the attributes."""
    if isinstance(method, str) or type(method).__module__.startswith("skillinfer."):
        return False
    return hasattr(method, "fit") and "context" in inspect.signature(method.fit).parameters


def attributes_read(method: Any, options: Using, pop: Population) -> list[Hashable]:
    """Those to look for in a file of new entities."""
    held = pop.methods.get(method) if isinstance(method, str) else method
    return list(held.attributes) if isinstance(held, Informed) else used_attributes(options, pop)


def split_pairs(pairs: Texts, pop: Population) -> tuple[dict[Hashable, str | None], list[str]]:
    """The ATTRIBUTE=VALUE pairs by attribute, and the other pairs as typed."""
    features, attributes = set(map(str, pop.feature_names)), pop.attributes.columns
    found: dict[Hashable, str | None] = {}
    others = []
    for pair in pairs or ():
        if "=" not in pair:
            raise ValueError(f"{pair!r} is not NAME=VALUE; put a name with spaces in quotes")
        # An attribute's value may hold an equals sign, and so may a feature's name.
        matches = [name for name in attributes if pair.startswith(f"{name}=")]
        if not matches or pair.rpartition("=")[0] in features:
            others.append(pair)
            continue
        name = max(matches, key=lambda each: len(str(each)))
        if name in found:
            raise ValueError(f"{name!r} is given twice")
        found[name] = pair.removeprefix(f"{name}=") or None
    return found, others


def reads_names(method: Any) -> bool:
    return method == INFORMED or isinstance(method, Informed) or _takes_context(method)


def note_unread_name(name: str | None, method: Any) -> None:
    if name is not None and not reads_names(method):
        note(f"This method does not read --name; --method {INFORMED} does.")
