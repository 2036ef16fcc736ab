"""`skillinfer predict`"""

from __future__ import annotations

from collections.abc import Hashable

from skillinfer.cli.destinations import check_destinations
from skillinfer.cli.files import read_new_entities
from skillinfer.cli.intervals import infer, infer_one, readable
from skillinfer.cli.loading import load
from skillinfer.cli.messages import counted, entities
from skillinfer.cli.options import Predict
from skillinfer.cli.output import Block, Result, records
from skillinfer.cli.parsing import feature_of, number_of, targets_of
from skillinfer.io import write_table
from skillinfer.population import Population


def run(options: Predict) -> Result:
    if bool(options.values) == (options.new is not None):
        raise ValueError("give the measured values either as NAME=VALUE or in --new FILE")
    check_destinations(options, options.output)
    source = load(options)
    targets = targets_of(options.targets, source.pop)
    facts = source.facts | {"method": options.method, "level": options.level}
    if options.new is None:
        facts["observed"] = observed = _measured(options.values or [], source.pop)
        cells = infer_one(source.pop, observed, options, targets)
        given = ", ".join(f"{name} = {value:g}" for name, value in observed.items())
    else:
        new = read_new_entities(options.new, source.pop, options)
        cells = infer(source.pop, new, options, targets)
        given = f"{counted(int(new.count().sum()), 'value')} of {entities(len(new))}"

    blocks: list[Block] = [[str(source), f"Predicted by {options.method} from {given}."]]
    if options.output is not None:
        write_table(cells, options.output, index=False)
        blocks.append(f"Wrote {counted(len(cells), 'prediction')} to {options.output}.")
    elif not options.json:
        blocks.append(readable(cells, options.level) if len(cells) else "Every feature was given.")
    return Result(blocks, facts | {"predictions": records(cells) if options.json else None})


def _measured(pairs: list[str], pop: Population) -> dict[Hashable, float]:
    measured: dict[Hashable, float] = {}
    for pair in pairs:
        name, equals, value = pair.rpartition("=")
        if not equals:
            raise ValueError(f"{pair!r} is not NAME=VALUE; put a name with spaces in quotes")
        feature = feature_of(name, pop)
        if feature in measured:
            raise ValueError(f"{name!r} is given twice")
        measured[feature] = number = number_of(value, f"the value of {name!r}")
        pop._data.bounds.check(number, pop._data.features.position(feature), feature)
    return measured
