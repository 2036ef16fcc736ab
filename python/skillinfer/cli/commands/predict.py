"""`skillinfer predict`"""

from __future__ import annotations

from collections.abc import Hashable

import pandas as pd

from skillinfer import Population
from skillinfer._present.blocks import Block
from skillinfer._present.words import counted, entities
from skillinfer.cli.destinations import check_destinations
from skillinfer.cli.intervals import listing, novelty_facts, rows_of
from skillinfer.cli.loading import fitted, load
from skillinfer.cli.options import Predict
from skillinfer.cli.output import Result, records
from skillinfer.cli.parsing import targets_of
from skillinfer.cli.reading import cell_options, layout_options
from skillinfer.io import find_labels, parse_number, read_new_entities, write_table

__all__: list[str] = []


def run(options: Predict) -> Result:
    if bool(options.values) == (options.new is not None):
        raise ValueError("give the measured values either as NAME=VALUE or in --new FILE")
    check_destinations(options, options.output)
    source = load(options)
    targets = targets_of(options.targets, source.pop)
    facts = source.facts | {"method": options.method, "level": options.level}
    if options.new is None:
        facts["observed"] = observed = _measured(options.values or [], source.pop)
        # This also refuses a faulty value before the long work.
        facts |= novelty_facts(source.pop.profile(noise=options.noise).observe_many(observed))
        columns = pd.Index(list(observed), tupleize_cols=False)
        new = pd.DataFrame([list(observed.values())], columns=columns)
        given = ", ".join(f"{name} = {value:g}" for name, value in observed.items())
    else:
        reading = layout_options(options) | cell_options(options)
        new = read_new_entities(options.new, source.pop, **reading)
        given = f"{counted(int(new.count().sum()), 'value')} of {entities(len(new))}"
    pop, method = fitted(source.pop, options, method=options.method, seed=options.seed)
    predictions = pop.predict(new, options.level, options.noise, method, targets=targets)
    cells = rows_of(predictions, options.method)
    if options.new is None:
        cells = cells.drop(columns="entity")

    blocks: list[Block] = [[str(source), f"Predicted by {options.method} from {given}."]]
    if options.output is not None:
        write_table(cells, options.output, index=False)
        blocks.append(f"Wrote {counted(len(cells), 'prediction')} to {options.output}.")
    elif not options.json:
        shown = listing(cells, options.level, "--output")
        blocks += shown if len(cells) else ["Every feature was given."]
    if options.new is None:
        cells = cells.drop(columns=["novelty", "outside"])
    return Result(blocks, facts | {"predictions": records(cells) if options.json else None})


def _measured(pairs: list[str], pop: Population) -> dict[Hashable, float]:
    measured: dict[Hashable, float] = {}
    for pair in pairs:
        if "=" not in pair:
            raise ValueError(f"{pair!r} is not NAME=VALUE; put a name with spaces in quotes")
    parts = [pair.rpartition("=") for pair in pairs]
    features = find_labels((name for name, _, _ in parts), pop.feature_names)
    for feature, (name, _, value) in zip(features, parts, strict=True):
        if feature in measured:
            raise ValueError(f"{name!r} is given twice")
        measured[feature] = parse_number(value, name=f"the value of {name!r}")
    return measured
