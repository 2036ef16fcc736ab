"""Reading options as the readers take them, and the side files of a table."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from pathlib import Path
from typing import Any

import pandas as pd

from skillinfer._errors import listed, warn
from skillinfer.cli.messages import entities
from skillinfer.cli.parsing import split_names
from skillinfer.cli.shared_options import Dialect, Reading, Texts
from skillinfer.io import FeatureFacts, read_features, read_records, read_table
from skillinfer.io.sources import read_grid
from skillinfer.population import Population


def text_options(options: Dialect) -> dict[str, Any]:
    """How text is split into cells. These hold for new entities as for the table."""
    sep = "\t" if options.sep in ("tab", r"\t") else options.sep
    return {"sep": sep, "decimal": options.decimal, "encoding": options.encoding}


def cell_options(options: Dialect) -> dict[str, Any]:
    return text_options(options) | {"na_values": options.na_values or None}


def sheet_options(options: Dialect) -> dict[str, Any]:
    return {
        "sheet": options.sheet,
        "header_row": options.header_row,
        "text": split_names(options.text) or None,
    }


def layout_options(options: Reading) -> dict[str, Any]:
    """Those that were given, of the options that say where a file keeps its scores."""
    every = sheet_options(options) | {
        "index_col": _index_col(split_names(options.index_col)),
        "columns": split_names(options.columns) or None,
        "exclude": split_names(options.exclude) or None,
        "keep": split_names(options.keep) or None,
        "long": split_names(options.long) or None,
        "where": _where(options.where) or None,
        "duplicates": options.duplicates,
    }
    return {name: value for name, value in every.items() if value is not None}


def _index_col(names: list[str]) -> str | list[str] | bool | None:
    if len(names) != 1:
        return names or None
    return False if names[0] == "none" else names[0]


def _where(conditions: Texts) -> dict[str, list[str]]:
    wanted: dict[str, list[str]] = {}
    for condition in conditions or ():
        column, equals, value = condition.partition("=")
        if not equals:
            raise ValueError(f"--where takes COLUMN=VALUE, not {condition!r}")
        wanted.setdefault(column, []).append(value)
    return wanted


def read_facts(path: Path | None, features: Collection[Hashable]) -> FeatureFacts:
    """The bounds and costs of those features that the table has."""
    if path is None:
        return FeatureFacts({}, {})
    facts, known = read_features(path), set(map(str, features))
    described = list(facts.bounds | facts.costs)
    strangers = [name for name in described if name not in known]
    if len(strangers) == len(described):
        raise ValueError(f"{path} gives no bound or cost for any feature of the table")
    if strangers:
        warn(f"{path} describes {listed(strangers)}, which the table does not have.")
    return FeatureFacts(
        {name: pair for name, pair in facts.bounds.items() if name in known},
        {name: cost for name, cost in facts.costs.items() if name in known},
    )


def with_side_attributes(attributes: pd.DataFrame, path: Path | None) -> pd.DataFrame:
    """Add a file's columns, matched by label. They replace attributes of the same name."""
    if path is None:
        return attributes
    columns, index = list(read_grid(path).columns), attributes.index
    key = str(index.name) if index.name in columns else columns[0]
    side = read_records(path, text=columns)
    # As a cell, the label `NA` would be missing.
    side.index = pd.Index(list(read_grid(path).text(key)))
    if side.index.has_duplicates:
        raise ValueError(f"{path} repeats {listed(side.index[side.index.duplicated()].unique())}")
    labels = pd.Index([str(label) for label in index])
    absent = labels[~labels.isin(side.index)]
    if len(absent) == len(labels):
        raise ValueError(f"the column {key!r} of {path} holds none of {listed(labels, 3)}")
    if len(absent):
        warn(f"{path} has no row for {entities(len(absent))}: {listed(absent, 3)}.")
    added = side.drop(columns=key).reindex(labels).set_axis(index)
    return attributes.drop(columns=added.columns, errors="ignore").join(added)


def read_new_entities(path: Path, pop: Population, options: Reading) -> pd.DataFrame:
    """A table with some of the population's features. Columns that the table left out are too."""
    present = list(read_grid(path, **text_options(options)).columns)
    features = {str(name): name for name in pop.feature_names}
    layout, table_layout = {}, layout_options(options)
    if "long" in table_layout and set(table_layout["long"]) <= set(present):
        layout = {k: v for k, v in table_layout.items() if k in ("long", "where", "duplicates")}
    else:
        others = [*table_layout.get("exclude", ()), *pop.attributes.columns]
        layout["keep"] = [name for name in present if name in features]
        layout["text"] = [name for name in present if name in others and name not in features]
        if pop.matrix.index.name in present:
            layout["index_col"] = pop.matrix.index.name
    new = read_table(path, **layout, **cell_options(options))
    for note in new.left_out:
        warn(f"{path}: {note}")
    if words := [name for name in new.attributes.columns if name in features]:
        raise ValueError(f"{listed(words)} in {path} must hold numbers")
    values = new.values
    if "columns" in table_layout:
        values = values[[name for name in values.columns if name in features]]
    return values.rename(columns=features)
