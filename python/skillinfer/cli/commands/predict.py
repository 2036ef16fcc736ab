"""`skillinfer predict`"""

from __future__ import annotations

import math
import sys
from collections.abc import Hashable

import pandas as pd

from skillinfer import Explanation, Population, Predictions
from skillinfer._present.blocks import Block
from skillinfer._present.words import counted, entities
from skillinfer.cli.destinations import check_destinations
from skillinfer.cli.intervals import described, listing, novelty_facts, rows_of
from skillinfer.cli.loading import chosen_method, fitted, load
from skillinfer.cli.new_entities import read_new
from skillinfer.cli.options import Predict
from skillinfer.cli.output import Result, records
from skillinfer.cli.parsing import targets_of
from skillinfer.cli.using import attributes_read, note_unread_name, reads_names, split_pairs
from skillinfer.io import find_labels, parse_number, write_table

__all__: list[str] = []


def run(options: Predict) -> Result:
    if options.name is not None and options.new is not None:
        raise ValueError("--name is for one entity; those of --new FILE are named by its labels")
    if bool(options.values or options.name) == (options.new is not None):
        raise ValueError("give the measured values either as NAME=VALUE or in --new FILE")
    if options.probabilities is not None and options.targets:
        raise ValueError("--probabilities are of features: leave out --targets")
    check_destinations(options, options.output, options.probabilities)
    source = load(options)
    targets = targets_of(options.targets, source.pop, options.score)
    facts = source.facts | {"method": options.method, "level": options.level}
    if options.new is None:
        told, pairs = split_pairs(options.values, source.pop)
        facts["observed"] = observed = _measured(pairs, source.pop)
        # This also refuses a faulty value before the long work.
        facts |= novelty_facts(source.pop.profile(noise=options.noise).observe_many(observed))
        columns = pd.Index(list(observed), tupleize_cols=False)
        index = None if options.name is None else [options.name]
        new = pd.DataFrame([list(observed.values())], index, columns)
        attributes = pd.DataFrame([told], new.index)
        parts = [f"{name} = {value:g}" for name, value in observed.items()]
        chosen = chosen_method(options.method, options, source.pop)
        if reads_names(chosen):
            parts += [f"{name} = {value}" for name, value in told.items() if value]
            parts += [f"the name {name}" for name in index or ()]
        given = ", ".join(parts) or "no values"
    else:
        chosen = chosen_method(options.method, options, source.pop)
        use = attributes_read(chosen, options, source.pop)
        table = read_new(options, source.pop, use)
        new, attributes = table.values, table.attributes
        given = f"{counted(int(new.count().sum()), 'value')} of {entities(len(new))}"
    pop, method = fitted(source.pop, options, method=options.method, seed=options.seed)
    note_unread_name(options.name, method)
    known = None if attributes.columns.empty else attributes
    predictions = pop.predict(
        new, options.level, options.noise, method, targets=targets, attributes=known
    )
    explanation = _explained(predictions, is_one=options.new is None) if options.explain else None
    cells = described(rows_of(predictions, options.method), pop)
    if pop.is_questionnaire:
        reasons = pop.careless(new, progress=sys.stderr.isatty())["reason"]
        cells["careless"] = reasons.reindex(cells["entity"]).to_numpy()
        facts |= {"careless": reasons.iloc[0]} if options.new is None else {}
    if options.new is None:
        cells = cells.drop(columns="entity")

    blocks: list[Block] = [[str(source), f"Predicted by {options.method} from {given}."]]
    if options.probabilities is not None:
        chances = predictions.probabilities()
        write_table(chances, options.probabilities, index=False)
        blocks.append(f"Wrote each level's probability to {options.probabilities}.")
    if options.output is not None:
        write_table(cells, options.output, index=False)
        blocks.append(f"Wrote {counted(len(cells), 'prediction')} to {options.output}.")
    elif not options.json:
        shown = listing(cells, options.level, "--output")
        blocks += shown if len(cells) else ["Every feature was given."]
    if explanation is not None and options.json:
        facts["explanation"] = explanation.to_dict()
    elif explanation is not None:
        blocks += explanation.blocks()
    if options.new is None:
        cells = cells.drop(columns=["novelty", "outside", "careless"], errors="ignore")
    return Result(blocks, facts | {"predictions": records(cells) if options.json else None})


def _explained(predictions: Predictions, *, is_one: bool) -> Explanation:
    found = predictions.explain()
    if not is_one:
        return found
    return Explanation(found.sources.droplevel("entity"), found.relatives.droplevel("entity"))


def _measured(pairs: list[str], pop: Population) -> dict[Hashable, float]:
    measured: dict[Hashable, float] = {}
    items = pop.instrument
    parts = [pair.rpartition("=") for pair in pairs]
    names = [name for name, _, _ in parts]
    find_labels(names, [*pop.feature_names, *pop.attributes.columns])  # to suggest either
    features = find_labels(names, pop.feature_names)
    for feature, (name, _, value) in zip(features, parts, strict=True):
        if feature in measured:
            raise ValueError(f"{name!r} is given twice")
        item = None if items is None else items.iloc[pop.feature_names.index(feature)]
        labels = None if item is None else item["labels"]
        number = parse_number(value, name=f"the value of {name!r}", labels=labels)
        is_code = item is not None and labels and not item["lower"] <= number <= item["upper"]
        measured[feature] = math.nan if is_code and number in (labels or ()) else number
    return {feature: number for feature, number in measured.items() if not math.isnan(number)}
