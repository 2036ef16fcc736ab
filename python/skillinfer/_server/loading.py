"""The tool `load_table`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from skillinfer import Population, datasets, io
from skillinfer._present.words import listed
from skillinfer._server.answers import Answer, Row, rows_of
from skillinfer._server.held import Held, HeldTable
from skillinfer._server.labels import Labels, argument, shown
from skillinfer._server.searching import feature_rows

_EXAMPLES = 5

Names = list[str] | str | None
Pair = Annotated[list[float | None], Field(min_length=2, max_length=2)]
_Code = str | int | float
_CodesByColumn = dict[str, _Code | list[_Code]]


class Loaded(Answer):
    table: str = Field(description="Its name in other calls.")
    source: str = Field(description="What was read.")
    n_entities: int
    n_features: int
    missing_share: float
    normalize: bool = Field(description="Whether features are rescaled where they are pooled.")
    label_column: str | None
    first_entities: list[Row]
    first_features: list[Row]
    attributes: list[Row] = Field(description="Columns of text, which are not features.")
    scales: list[Row] = Field(description="The instrument's.")
    methods: list[str] = Field(description="Those that it holds already, as a saved model may.")
    left_out: list[str] = Field(default=[], description="What was not read, and why.")


def load_table(
    held: Held,
    source: Annotated[
        str,
        Field(
            description="A bundled table's name, or a path, absolute or within one of the server's "
            "folders: CSV, TSV, xlsx, Parquet, JSON, Markdown, a saved model, or a folder of "
            "Parquet parts or of lm-evaluation-harness results."
        ),
    ],
    *,
    bounds: Annotated[
        Pair | dict[str, Pair] | None,
        Field(description="[lower, upper] for all features, or by feature. null is no bound."),
    ] = None,
    levels: Annotated[
        list[float] | dict[str, list[float]] | None,
        Field(description="The possible values, such as [1,2,3,4,5], of all or by feature."),
    ] = None,
    instrument: Annotated[
        str | None,
        Field(description="A file of features' wording, bounds, answer labels, scales and costs."),
    ] = None,
    attributes: Annotated[
        str | None, Field(description="A file with more columns of text about the entities.")
    ] = None,
    normalize: Annotated[
        bool | None,
        Field(description="Rescale features where they are pooled; by default if units differ."),
    ] = None,
    columns: Annotated[Names, Field(description="The only features to read.")] = None,
    exclude: Annotated[Names, Field(description="Columns or rows to leave out.")] = None,
    keep: Annotated[Names, Field(description="Ranks, averages or totals to read anyway.")] = None,
    text: Annotated[Names, Field(description="Columns of numbers to read as attributes.")] = None,
    index_col: Annotated[
        Literal[False] | int | str | list[str] | None,
        Field(description="The label column by name or position from 0, or false for none."),
    ] = None,
    sheet: Annotated[
        str | int | None, Field(description="A sheet or a page's table, by name or position.")
    ] = None,
    long: Annotated[
        list[str] | None,
        Field(description="The entity, feature and value columns, if each row has one score."),
    ] = None,
    where: Annotated[
        _CodesByColumn | None, Field(description="Read only rows with these values, by column.")
    ] = None,
    duplicates: Annotated[
        Literal["error", "mean"] | None, Field(description="For a long table's repeated scores.")
    ] = None,
    na_values: Annotated[
        _Code | _CodesByColumn | list[_Code | _CodesByColumn] | None,
        Field(description='More spellings of a missing cell: [-99], or by column {"q*": [99]}.'),
    ] = None,
    recode: Annotated[
        dict[str, float | dict[str, float | None] | None] | None,
        Field(description='Numbers for words: {"Agree": 4}, or by column {"q1": {"Agree": 4}}.'),
    ] = None,
    header_row: Annotated[
        int | None, Field(description="The row with the names, from 1; 0 if there is none.")
    ] = None,
    skip_rows: Annotated[
        int | list[int] | None, Field(description="The numbers of rows to pass over, from 1.")
    ] = None,
    sep: Annotated[str | None, Field(description="The character between cells.")] = None,
    decimal: Annotated[Literal[".", ","] | None, Field(description="The decimal mark.")] = None,
    encoding: Annotated[str | None, Field(description="Of the text, such as cp1252.")] = None,
    task_metric: Annotated[
        Names, Field(description="For harness results, the metric in place of a task's main one.")
    ] = None,
) -> Loaded:
    """Read a table of known entities × features, and say what was read and left out.

    Start with `source` alone: the layout is detected, and an error names the argument that
    settles a doubt. Give `bounds` if you know them. The server holds a few tables; beyond that it
    drops the least recently used one, with its profiles.
    """
    options = {
        name: value
        for name, value in locals().items()
        if name in io.ReadOptions.__annotations__ and value is not None
    }
    # Every path is checked before any file is opened.
    with argument("source"):
        path = None if source in datasets.__all__ else _found(held, source)
    with argument("instrument"):
        instrument_path = None if instrument is None else held.folders.find(instrument)
    with argument("attributes"):
        attributes_path = None if attributes is None else held.folders.find(attributes)
    with argument("instrument"):
        facts = None if instrument_path is None else io.read_features(instrument_path)

    left_out: tuple[str, ...] = ()
    if path is None or io.is_model_file(path):
        pop = getattr(datasets, source)() if path is None else Population.load(path)
        changes = _narrowing(pop, source, options)
        changes |= _declared(Labels(pop.feature_names, "feature"), bounds, levels)
        if attributes_path is not None:
            with argument("attributes"):
                changes["attributes"] = io.read_attributes(attributes_path, pop.attributes)
        if changes or facts is not None or normalize is not None:
            pop = pop.replace(instrument=facts, normalize=normalize, **changes)
    else:
        read = io.read_table(path, instrument=facts, **options)
        if attributes_path is not None:
            with argument("attributes"):
                read = replace(
                    read, attributes=io.read_attributes(attributes_path, read.attributes)
                )
        left_out = read.left_out
        pop = Population.from_table(
            read,
            normalize="auto" if normalize is None else normalize,
            instrument=facts,
            **_declared(Labels(read.values.columns, "feature"), bounds, levels),
        )
    costs = facts.costs if facts else {}
    table = HeldTable(pop, {f: costs[str(f)] for f in pop.feature_names if str(f) in costs})
    found = _described(table)
    answer = Loaded(
        table=held.add_table(path.name if path else source, table),
        source=str(path or source),
        **found,
    )
    answer.left_out = list(left_out)
    return answer.with_warnings(pop.notes)


def _found(held: Held, source: str) -> Path:
    try:
        return held.folders.find(source)
    except (FileNotFoundError, PermissionError) as error:
        raise OSError(f"{error}. The bundled tables are {listed(datasets.__all__, 20)}") from None


def _declared(features: Labels, bounds: Any, levels: Any) -> dict[str, Any]:
    return {
        name: features.keyed(given, name) if isinstance(given, dict) else given
        for name, given in (("bounds", bounds), ("levels", levels))
        if given is not None
    }


def _narrowing(pop: Population, source: str, options: dict[str, Any]) -> dict[str, Any]:
    """What `columns` and `exclude` leave of a ready-made table."""
    if idle := [name for name in options if name not in ("columns", "exclude")]:
        raise ValueError(f"{idle[0]} is for reading a file, and {source!r} is ready-made")
    names = {key: [given] if isinstance(given, str) else given for key, given in options.items()}
    features, entities = pop.feature_names, pop.entity_names
    either = Labels([*features, *entities], "column or row")
    unwanted = set(map(shown, either.all(names.get("exclude", ()), "exclude")))
    wanted = Labels(features, "feature").all(names.get("columns", ()), "columns") or features
    left = {
        "features": ([name for name in wanted if shown(name) not in unwanted], features),
        "entities": ([name for name in entities if shown(name) not in unwanted], entities),
    }
    return {key: some for key, (some, every) in left.items() if some != every}


def _described(table: HeldTable) -> dict[str, Any]:
    pop = table.pop
    entities, features, attributes = pop.entity_names, pop.feature_names, pop.attributes
    cells = len(entities) * len(features)
    return {
        "n_entities": len(entities),
        "n_features": len(features),
        "missing_share": 1 - int(pop.support.sum()) / cells if cells else 0.0,
        "normalize": pop.normalize,
        "label_column": None if attributes.index.name is None else str(attributes.index.name),
        "first_entities": [{"entity": name} for name in entities[:_EXAMPLES]],
        "first_features": rows_of(feature_rows(pop, range(min(_EXAMPLES, len(features))))),
        "attributes": [{"name": name} for name in attributes.columns],
        "scales": [{"name": name} for name in table.scales],
        "methods": [method.label for method in pop.methods.values()],
        "cut": ["Only the first features and entities are shown; search has the others."]
        if max(len(entities), len(features)) > _EXAMPLES
        else [],
    }
