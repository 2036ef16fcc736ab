"""Lists, numbers and pairs as they are typed on a command line."""

from __future__ import annotations

import csv
import math
from collections.abc import Hashable, Iterable
from pathlib import Path

from skillinfer._errors import unknown_label
from skillinfer.cli.shared_options import Texts
from skillinfer.io import read_targets
from skillinfer.io.cells import tidy, to_number
from skillinfer.population import Population
from skillinfer.targets import TargetsLike

_FILE_SUFFIXES = (".csv", ".tsv", ".json", ".xlsx", ".parquet", ".gz")


def split_names(given: Texts, known: Iterable[Hashable] = ()) -> list[str]:
    """Names between commas. One that holds a comma is `known`, or stands in double quotes."""
    whole = set(map(str, known))
    names: list[str] = []
    for text in given or ():
        is_one = text in whole or "," not in text or not text.isprintable()
        names += [text] if is_one else next(csv.reader([text], skipinitialspace=True))
    return names


def find(name: str, labels: Iterable[Hashable], kind: str) -> Hashable:
    """The label that is typed as `name`. A model saved from Python may have other than text."""
    by_text = {str(label): label for label in labels}
    for spelling in (name, tidy(name)):
        if spelling in by_text:
            return by_text[spelling]
    raise unknown_label(kind, name, by_text)


def feature_of(name: str, pop: Population) -> Hashable:
    return find(name, pop.feature_names, "feature")


def features_of(given: Texts, pop: Population) -> list[Hashable] | None:
    return [feature_of(name, pop) for name in split_names(given, pop.feature_names)] or None


def number_of(text: str, what: str) -> float:
    """A finite number, also as a table would show it: 71.5% is 71.5."""
    # A comma could be a decimal mark or group thousands.
    number = None if "," in text else to_number(text.strip(), ".")
    if number is None or not math.isfinite(number):
        raise ValueError(f"{what} must be a number such as 71.5, not {text!r}")
    return number


def targets_file(given: Texts) -> Path | None:
    if given and len(given) == 1:
        path = Path(given[0]).expanduser()
        # A long list of features is too long for the system to look up as a file's name.
        if path.suffix.lower() in _FILE_SUFFIXES or ("," not in given[0] and path.is_file()):
            return path
    return None


def targets_of(given: Texts, pop: Population) -> TargetsLike | None:
    """The weighted means in a file, or the features that are named."""
    if (path := targets_file(given)) is None:
        return features_of(given, pop)
    return {
        target: {feature_of(name, pop): weight for name, weight in weights.items()}
        for target, weights in read_targets(path).items()
    }
