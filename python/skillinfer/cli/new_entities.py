"""New entities, as pairs or in the file of `--new`, and which reading flags describe that."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from skillinfer import OptionError, Population, io
from skillinfer._present.words import counted, entities, no_answer_codes, unknown_label
from skillinfer.cli.intervals import novelty_facts
from skillinfer.cli.loading import chosen_method, is_ready_made
from skillinfer.cli.reading import cell_options, layout_options
from skillinfer.cli.shared_options import NewEntities
from skillinfer.cli.using import attributes_read, reads_names, split_pairs

__all__: list[str] = []


_OF_THE_TABLE = {"sheet", "header_row", "skip_rows", "index_col", "keep", "text"}


@dataclass(frozen=True, eq=False)
class Given:
    values: pd.DataFrame
    attributes: pd.DataFrame | None
    #: What was given, in words.
    text: str
    #: What `--json` says of a single entity.
    facts: dict[str, Any]


def check_one_way(options: NewEntities) -> None:
    if options.name is not None and options.new is not None:
        raise ValueError("--name is for one entity; those of --new FILE are named by its labels")
    if bool(options.values or options.name) == (options.new is not None):
        raise ValueError("give the measured values either as NAME=VALUE or in --new FILE")


def given_entities(options: NewEntities, pop: Population) -> Given:
    if options.new is not None:
        chosen = chosen_method(options.method, options, pop)
        table = read_new(options, pop, attributes_read(chosen, options, pop))
        new, known = table.values, None if table.attributes.columns.empty else table.attributes
        text = f"{counted(int(new.count().sum()), 'value')} of {entities(len(new))}"
        return Given(new, known, text, {})
    told, pairs = split_pairs(options.values, pop)
    observed = measured(pairs, pop)
    # This also refuses a faulty value before the long work.
    facts = novelty_facts(pop.profile(noise=options.noise).observe_many(observed))
    columns = pd.Index(list(observed), tupleize_cols=False)
    index = None if options.name is None else [options.name]
    new = pd.DataFrame([list(observed.values())], index, columns)
    parts = [f"{name} = {value:g}" for name, value in observed.items()]
    if reads_names(chosen_method(options.method, options, pop)):
        parts += [f"{name} = {value}" for name, value in told.items() if value]
        parts += [f"the name {name}" for name in index or ()]
    known = pd.DataFrame([told], new.index) if told else None
    return Given(new, known, ", ".join(parts) or "no values", {"observed": observed} | facts)


def measured(pairs: list[str], pop: Population) -> dict[Hashable, float]:
    found: dict[Hashable, float] = {}
    items = pop.instrument
    parts = [pair.rpartition("=") for pair in pairs]
    names = [name for name, _, _ in parts]
    io.find_labels(names, [*pop.feature_names, *pop.attributes.columns])  # to suggest either
    features = io.find_labels(names, pop.feature_names)
    for feature, (name, _, value) in zip(features, parts, strict=True):
        if feature in found:
            raise ValueError(f"{name!r} is given twice")
        item = {} if items is None else items.iloc[pop.feature_names.index(feature)].to_dict()
        labels = item.get("labels")
        number = io.parse_number(value, name=f"the value of {name!r}", labels=labels)
        is_code = labels and number in no_answer_codes(labels, item["lower"], item["upper"])
        found[feature] = math.nan if is_code else number
    return {feature: number for feature, number in found.items() if not math.isnan(number)}


def read_others(path: Path, options: NewEntities, pop: Population) -> pd.DataFrame:
    """A further file of entities, whose cells are spelt as the table's are."""
    reading = layout_options(options) | cell_options(options)
    reading["exclude"] = [*reading.get("exclude", ()), *reading.get("text", ())]
    values = io.read_new_entities(path, pop, **reading)
    if unknown := [name for name in values if name not in pop.feature_names]:
        error = unknown_label("feature", unknown[0], pop.feature_names)
        remedy = "name it in --exclude" if is_ready_made(options.table) else "delete that column"
        raise ValueError(f"{path}: {error.args[0]}. If it is no feature, {remedy}")
    return values


def read_new(options: NewEntities, pop: Population, attributes: Iterable[Hashable]) -> io.Table:
    """Beside a saved model it is the only file, so every flag is about it."""
    assert options.new is not None
    is_alone = is_ready_made(options.table)
    reading = layout_options(options) | cell_options(options)
    try:
        return io.read_new_table(
            options.new, pop, attributes=attributes, own_layout=is_alone, **reading
        )
    except OptionError as error:
        if is_alone or _OF_THE_TABLE.isdisjoint(error.options):
            raise
        raise OptionError(
            f"{options.new}: ",
            error.args[0],
            f". Here such flags describe {options.table}; they describe this file beside a model "
            "that `skillinfer fit` has saved",
        ) from None
