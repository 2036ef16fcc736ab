"""Names, methods and targets as they are typed on a command line."""

from __future__ import annotations

import ast
import csv
import inspect
import pkgutil
import sys
from collections.abc import Hashable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from skillinfer import Population, Scales, methods
from skillinfer._present.words import scales_in
from skillinfer.cli.shared_options import Choosing, Texts
from skillinfer.io import find_labels, read_targets

__all__: list[str] = []


_FILE_SUFFIXES = (".csv", ".tsv", ".json", ".xlsx", ".parquet", ".gz")
_ALL_SCALES = "scales"
_Value = TypeVar("_Value")


def split_names(given: Texts, known: Iterable[Hashable] = ()) -> list[str]:
    """Names between commas. One that holds a comma is `known`, or stands in double quotes."""
    whole = set(map(str, known))
    names: list[str] = []
    for text in given or ():
        is_one = text in whole or "," not in text or not text.isprintable()
        names += [text] if is_one else next(csv.reader([text], skipinitialspace=True))
    return names


def by_feature(named: Mapping[str, _Value], features: list[Hashable]) -> dict[Hashable, _Value]:
    return dict(zip(find_labels(named, features), named.values(), strict=True))


def features_of(given: Texts, pop: Population) -> list[Hashable] | None:
    return find_labels(split_names(given, pop.feature_names), pop.feature_names) or None


def attribute_names(given: Texts, pop: Population) -> list[Hashable]:
    """A name that is no attribute's stays as it was typed, for the library to take or refuse."""
    known = {str(name): name for name in pop.attributes.columns}
    return [known.get(name, name) for name in split_names(given, known)]


def targets_file(given: Texts) -> Path | None:
    if given and len(given) == 1:
        path = Path(given[0]).expanduser()
        # A long list of features is too long for the system to look up as a file's name.
        if path.suffix.lower() in _FILE_SUFFIXES or ("," not in given[0] and path.is_file()):
            return path
    return None


def targets_of(
    given: Texts, pop: Population, score: str | None = None
) -> list[Hashable] | dict[str, dict[Hashable, float]] | Scales | None:
    """The weighted means in a file, the features that are named, or else the scales."""
    path = targets_file(given)
    if path is None and (names := _scales_named(given, pop)) is not None:
        return pop.scales(names or None, score=score or "mean")
    if score is not None:
        raise ValueError(f"--score is for an instrument's scales: give --targets {_ALL_SCALES}")
    if path is None:
        return features_of(given, pop)
    return {
        target: by_feature(weights, pop.feature_names)
        for target, weights in read_targets(path).items()
    }


def _scales_named(given: Texts, pop: Population) -> list[str] | None:
    """Empty for all of them, and None if it is features that are named."""
    items = pop.instrument if given else None
    scales = [] if items is None else scales_in(*items["scale"].dropna())
    names = split_names(given, [*pop.feature_names, *scales])
    if set(names) <= set(map(str, pop.feature_names)):
        return None
    if set(names).isdisjoint(scales):
        if names == [_ALL_SCALES]:
            return []
        find_labels(
            names, [*pop.feature_names, *scales], kind="feature or scale" if scales else "feature"
        )
        return None
    if features := set(names).difference(scales).intersection(map(str, pop.feature_names)):
        raise ValueError(f"--targets takes scales or features, but {min(features)!r} is no scale")
    return list(map(str, find_labels(names, scales, kind="scale")))


def choosing_options(
    options: Choosing, pop: Population, costs: dict[Hashable, float]
) -> dict[str, Any]:
    """What `select` and `interview` share, as the library takes it."""
    if options.budget is not None and not costs:
        raise ValueError("--budget needs costs: pass --features FILE, with feature and cost")
    return {
        "budget": options.budget,
        "costs": costs or None,
        "candidates": features_of(options.candidates, pop),
        "required": features_of(options.required, pop),
        "min_support": options.min_support,
        "targets": targets_of(options.targets, pop, options.score),
    }


def methods_of(given: Texts) -> dict[str, Any]:
    return {text: method_of(text) for text in method_texts(given)}


def method_texts(given: Texts) -> list[str]:
    """Between the commas that no brackets enclose."""
    texts: list[str] = []
    for part in (part for text in given or () for part in text.split(",")):
        if texts and texts[-1].count("(") > texts[-1].count(")"):
            texts[-1] += f",{part}"
        else:
            texts.append(part.strip())
    return texts


def method_of(text: str) -> Any:
    """A name, such as knn; one with settings, knn(k=5); or one's own, module:Name(settings)."""
    name, bracket, rest = text.partition("(")
    if ":" not in name and not bracket:
        return text
    make = _imported(name) if ":" in name else methods.named(name)
    try:
        call = ast.parse(f"f({rest or ')'}", mode="eval").body
        if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name) or call.args:
            raise ValueError("settings need names")
        settings = {str(each.arg): ast.literal_eval(each.value) for each in call.keywords}
    except (SyntaxError, ValueError):
        raise ValueError(f"--method takes settings such as knn(k=5), not {text!r}") from None
    try:
        return make(**settings) if bracket or isinstance(make, type) else make
    except TypeError as error:
        known = ", ".join(inspect.signature(make).parameters) or "none"
        raise ValueError(f"--method {text}: {error}; its settings are: {known}") from None


def _imported(name: str) -> Any:
    # Last, so that a file in the current folder cannot stand in for an installed module.
    sys.path.append(str(Path.cwd()))
    try:
        return pkgutil.resolve_name(name)
    except (AttributeError, ImportError, ValueError) as error:
        raise ValueError(f"--method {name} cannot be imported: {error}") from None
