"""From a command's TABLE, which is a file, a saved model or a bundled name, to a population."""

from __future__ import annotations

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from skillinfer import datasets
from skillinfer._errors import listed, warn
from skillinfer.cli import files
from skillinfer.cli.messages import counted, entities, flag_of
from skillinfer.cli.output import percent
from skillinfer.cli.parsing import find, split_names
from skillinfer.cli.shared_options import Reading, Texts
from skillinfer.io import Table, read_table
from skillinfer.population import Population
from skillinfer.storage.container import is_model_file

Pair = tuple[float, float]
_OPEN = (-math.inf, math.inf)
_NARROWING = ("columns", "exclude")


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    pop: Population
    costs: dict[Hashable, float]
    left_out: tuple[str, ...]

    @property
    def missing_share(self) -> float:
        cells = self.pop.matrix.size
        return 1 - int(self.pop.support.sum()) / cells if cells else 0.0

    @property
    def facts(self) -> dict[str, object]:
        n_entities, n_features = self.pop.matrix.shape
        return {
            "table": self.name,
            "n_entities": n_entities,
            "n_features": n_features,
            "missing_share": self.missing_share,
            "normalize": self.pop.normalize,
        }

    def __str__(self) -> str:
        n_entities, n_features = self.pop.matrix.shape
        holes = f", {percent(self.missing_share)} missing" if self.missing_share else ""
        return f"{self.name}: {entities(n_entities)} × {counted(n_features, 'feature')}{holes}"


def load(options: Reading) -> Source:
    fitted = _already_fitted(options.table)
    if fitted is None:
        layout = files.layout_options(options)
        table = read_table(options.table, **layout, **files.cell_options(options))
    else:
        table = _table_of(fitted, options)
    for note in table.left_out:
        warn(note)
    features: list[Hashable] = list(table.values.columns)
    facts = files.read_facts(options.features, features)
    attributes = files.with_side_attributes(table.attributes, options.attributes)
    declared = _declared_bounds(fitted)
    bounds = {name: declared.get(name, _OPEN) for name in features}
    bounds |= _given_bounds(options.bounds, facts.bounds, features)
    usual = "ledoit-wolf" if fitted is None else fitted._data.estimator
    estimator = options.covariance or usual

    is_same_table = fitted is not None and not (options.columns or options.exclude)
    if fitted is not None and is_same_table and (bounds, estimator) == (declared, usual):
        pop = fitted
    else:
        pop = Population.from_dataframe(table.values, covariance=estimator, bounds=bounds)
    pop = _adjusted(pop, attributes, _wants_normalize(pop, fitted, options.normalize))
    pop.notes = (*table.left_out, *pop.notes)
    costs = {find(name, features, "feature"): cost for name, cost in facts.costs.items()}
    return Source(Path(options.table).name, pop, costs, table.left_out)


def _already_fitted(name: str) -> Population | None:
    if is_model_file(name):
        return Population.load(name)
    path = Path(name).expanduser()
    if name in datasets.__all__ and not path.is_file():
        bundled: Population = getattr(datasets, name)()
        return bundled
    if not path.exists():
        raise FileNotFoundError(
            f"there is no file {name!r}; the bundled tables are {listed(datasets.__all__)}"
        )
    return None


def _table_of(pop: Population, options: Reading) -> Table:
    if idle := [name for name in files.layout_options(options) if name not in _NARROWING]:
        raise ValueError(f"{flag_of(idle[0])} is for reading a file; {options.table} is ready-made")
    values = pop.matrix
    if wanted := split_names(options.columns, values.columns):
        values = values[[find(name, values.columns, "feature") for name in wanted]]
    if options.exclude:
        labels = [*pop.feature_names, *pop.entity_names]
        unwanted = [find(n, labels, "column or row") for n in split_names(options.exclude, labels)]
        values = values.loc[~values.index.isin(unwanted), ~values.columns.isin(unwanted)]
    return Table(values, pop.attributes.reindex(values.index), ())


def _declared_bounds(pop: Population | None) -> dict[Hashable, Pair]:
    if pop is None:
        return {}
    return {name: (lower, upper) for name, lower, upper in pop.bounds.itertuples(name=None)}


def _given_bounds(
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
    return general | {find(name, features, "feature"): pair for name, pair in named.items()}


def _pair(text: str) -> Pair:
    try:
        lower, upper = text.split(",")
        pair = float(lower or "-inf"), float(upper or "inf")
    except ValueError:
        raise ValueError(f"--bounds takes LOWER,UPPER such as 0,100, not {text!r}") from None
    if not pair[0] < pair[1]:
        raise ValueError(f"--bounds must have LOWER below UPPER, not {text!r}")
    return pair


def _wants_normalize(pop: Population, fitted: Population | None, asked: bool | None) -> bool:
    if asked is not None:
        return asked
    if fitted is not None:
        return fitted.normalize
    if wide := pop._data.features.where(pop._data.wide):
        warn(
            f"Turned on --normalize, because the scale of {listed(wide, 3)} would swamp the other "
            "features; --no-normalize keeps it off."
        )
    return bool(wide)


def _adjusted(pop: Population, attributes: pd.DataFrame, normalize: bool) -> Population:
    """Neither setting moves the Gaussian model, which is therefore not fitted again."""
    data = replace(pop._data, attributes=attributes, normalize=normalize)
    context = replace(pop._gaussian.context, normalize=normalize)
    adjusted = Population(data, replace(pop._gaussian, context=context), pop.notes)
    if normalize == pop.normalize:
        adjusted._models |= pop._models
    return adjusted
