"""From a command's TABLE, which is a file, a saved model or a bundled name, to a population."""

from __future__ import annotations

import os
import sys
from collections.abc import Hashable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

import pandas as pd

from skillinfer import Population, datasets, io
from skillinfer._present.messages import OF_LONG_TABLES, Message
from skillinfer._present.words import listed, table_size
from skillinfer.cli.messages import flag_of
from skillinfer.cli.notes import note
from skillinfer.cli.parsing import by_feature, method_of, method_texts, split_names, targets_file
from skillinfer.cli.reading import cell_options, grid_options, layout_options
from skillinfer.cli.shared_options import DEFAULT_METHOD, INFORMED, Fitting, Reading, Texts, Using
from skillinfer.cli.using import columns_to_use, told_to_use

__all__: list[str] = []


Pair = tuple[float, float]
_NARROWING = ("columns", "exclude")


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    pop: Population
    costs: dict[Hashable, float]

    @property
    def facts(self) -> dict[str, Any]:
        pop = self.pop
        return table_facts(self.name, len(pop.entity_names), pop.support, pop.normalize)

    def __str__(self) -> str:
        facts = self.facts
        size = table_size(facts["n_entities"], facts["n_features"], facts["missing_share"])
        return f"{self.name}: {size}"


def name_of(table: str) -> str:
    """Without the path before it. A folder may be given as "."."""
    return Path(os.path.abspath(table)).name  # noqa: PTH100 (resolve would follow links)


def table_facts(
    name: str, n_entities: int, support: pd.Series[int], normalize: bool
) -> dict[str, Any]:
    cells = n_entities * len(support)
    return {
        "table": name,
        "n_entities": n_entities,
        "n_features": len(support),
        "missing_share": 1 - int(support.sum()) / cells if cells else 0.0,
        "normalize": normalize,
    }


def load(options: Fitting, *, repeats_notes: bool = False) -> Source:
    """`repeats_notes` shows a saved model's notes again, for a verdict that they bear on."""
    table, declared, costs = read(options, n_threads=options.n_threads)
    if isinstance(table, Population):
        for text in table.notes if repeats_notes else ():
            note(Message("When this model's table was read: ", text))
        return Source(name_of(options.table), table, costs)
    pop = Population.from_table(
        table,
        normalize="auto" if options.normalize is None else options.normalize,
        covariance=options.covariance or "ledoit-wolf",
        **declared,
        n_threads=options.n_threads,
    )
    return Source(name_of(options.table), pop, costs)


def read(
    options: Reading, *, n_threads: int | None = None
) -> tuple[io.Table | Population, dict[str, Any], dict[Hashable, float]]:
    """A file's table or a ready-made population, as asked; `bounds` and `instrument`; costs."""
    pop = _ready_made(options.table)
    facts = None if options.features is None else io.read_features(options.features)
    if pop is None:
        reading = _layout(options) | cell_options(options)
        table = io.read_table(options.table, instrument=facts, **reading)
        features, attributes = list[Hashable](table.values.columns), table.attributes
    else:
        features, entities = _narrowed(pop, options)
        attributes = pop.attributes[pop.attributes.index.isin(entities)]
    if facts is not None:
        facts = io.read_features(facts, features=features)
    if options.attributes is not None:
        attributes = io.read_attributes(options.attributes, attributes)
    declared: dict[str, Any] = {
        "bounds": _bounds(options.bounds, facts.bounds if facts else {}, features),
        "instrument": facts,
    }
    costs = by_feature(facts.costs if facts else {}, features)
    if pop is None:
        return replace(table, attributes=attributes), declared, costs
    pop = pop.replace(
        features=features,
        entities=entities,
        **declared,
        attributes=attributes,
        normalize=options.normalize,
        covariance=options.covariance,
        n_threads=n_threads,
    )
    return pop, declared, costs


def _layout(options: Reading) -> dict[str, Any]:
    """The columns that a method is to use are attributes, though they may hold numbers."""
    typed = vars(options)
    has_results = typed.get("new") or typed.get("results")
    if options.task_metric and has_results and not io.is_harness_output(options.table):
        options = replace(options, task_metric=None)  # it is for those results alone
    layout = layout_options(options)
    if typed.get("new") and "long" in layout:
        present = io.read_column_names(options.table, **grid_options(options))
        if not set(layout["long"]) <= set(present):  # so it describes the new entities' file
            layout = {name: value for name, value in layout.items() if name not in OF_LONG_TABLES}
    if not isinstance(options, Using):
        return layout
    methods = [typed["method"]] if "method" in typed else method_texts(typed["methods"])
    if not columns_to_use(options.use, methods, ()):
        return layout
    present = io.read_column_names(options.table, **grid_options(options))
    used = columns_to_use(options.use, methods, present)
    if options.attributes is None:
        io.find_labels(used, present, kind="column")
    return layout | {"text": [*layout.get("text", ()), *(n for n in used if n in present)]}


def groups_of(options: Fitting, pop: Population) -> str | pd.Series[int] | None:
    if options.groups is not None and options.group_twins:
        raise ValueError("give --groups or --group-twins, not both")
    if options.groups is not None and pop.attributes.columns.empty:
        raise ValueError(
            "--groups names a text column, and the table has none: "
            "add some with --attributes FILE, or read one with --text"
        )
    if options.group_twins:
        from skillinfer.validation import twins

        return twins(pop)["group"].rename("set of twins")
    return options.groups


def chosen_method(text: str, options: Using, pop: Population) -> Any:
    return told_to_use({text: method_of(text)}, options, pop)[text]


def fitted(
    pop: Population, options: Using, *, method: str, seed: int | None
) -> tuple[Population, Any]:
    """The population, and the method to call it with. A saved fit stands unless a flag asks."""
    chosen, groups = chosen_method(method, options, pop), groups_of(options, pop)
    if options.use and chosen == pop.methods.get(INFORMED):
        chosen = INFORMED
    if chosen == DEFAULT_METHOD and INFORMED in pop.methods and chosen not in pop.methods:
        note(f"This model holds {INFORMED}, which only --method {INFORMED} uses.")
    if isinstance(chosen, str) and (held := pop.methods.get(chosen)) and held.settings:
        note(f"This model's {chosen} is {held.label}.")
    may_be_saved = isinstance(chosen, str) and io.is_model_file(options.table)
    if groups is not None or seed is not None or not may_be_saved:
        pop = pop.fit(chosen, groups=groups, seed=seed or 0, progress=sys.stderr.isatty())
    return pop, chosen


def is_ready_made(name: str) -> bool:
    """A saved model or a bundled table, as against a file to read."""
    return _is_bundled(name) or io.is_model_file(name)


def _is_bundled(name: str) -> bool:
    return name in datasets.__all__ and not Path(name).is_file()


def _ready_made(name: str) -> Population | None:
    if _is_bundled(name):
        return cast("Population", getattr(datasets, name)())
    if io.is_model_file(name):
        return Population.load(name)
    if not Path(name).expanduser().exists():
        raise FileNotFoundError(
            f"there is no file {name!r}; the bundled tables are {listed(datasets.__all__)}"
        )
    return None


def _narrowed(pop: Population, options: Reading) -> tuple[list[Hashable], list[Hashable]]:
    """The features and the entities that --columns and --exclude leave."""
    typed = vars(options)
    usable: tuple[str, ...] = (*_NARROWING, "task_metric") if typed.get("results") else _NARROWING
    others = [targets_file(typed.get(name)) for name in ("among", "required") if "among" in typed]
    if any(others):
        usable += ("text",)
    idle = [name for name in layout_options(options) if name not in usable]
    if idle and not typed.get("new"):
        raise ValueError(f"{flag_of(idle[0])} is for reading a file; {options.table} is ready-made")
    if (options.na_values or options.recode) and not (typed.get("new") or typed.get("results")):
        flag = flag_of("na_values" if options.na_values else "recode")
        note(f"{flag} changes nothing in {options.table}, which is ready-made: give the file.")
    features, entities = pop.feature_names, pop.entity_names
    labels = [*features, *entities]
    excluded = split_names(options.exclude, labels)
    for path in filter(None, (typed.get("new"), *others)) if excluded else ():
        present = io.read_column_names(path, **grid_options(options))
        only_new = set(present).difference(map(str, labels))
        excluded = [name for name in excluded if name not in only_new]
    unwanted = set(io.find_labels(excluded, labels, kind="column or row"))
    wanted = io.find_labels(split_names(options.columns, features), features)
    return (
        [name for name in wanted or features if name not in unwanted],
        [name for name in entities if name not in unwanted],
    )


def _bounds(
    typed: Texts, from_file: dict[str, Pair], features: list[Hashable]
) -> dict[Hashable, Pair]:
    """The more particular wins: a named --bounds, then --features, then --bounds for all."""
    general: dict[Hashable, Pair] = {}
    named = dict(from_file)
    for text in typed or ():
        name, equals, pair = text.rpartition("=")
        if equals:
            named[name] = _pair(pair)
        else:
            general = dict.fromkeys(features, _pair(pair))
    return general | by_feature(named, features)


def _pair(text: str) -> Pair:
    try:
        lower, upper = text.split(",")
        pair = float(lower or "-inf"), float(upper or "inf")
    except ValueError:
        raise ValueError(f"--bounds takes LOWER,UPPER such as 0,100, not {text!r}") from None
    if not pair[0] < pair[1]:
        raise ValueError(f"--bounds must have LOWER below UPPER, not {text!r}")
    return pair
