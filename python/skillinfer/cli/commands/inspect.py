"""`skillinfer inspect`"""

from __future__ import annotations

from skillinfer import inspect
from skillinfer._present.blocks import Block
from skillinfer.cli.loading import name_of, read, table_facts
from skillinfer.cli.messages import with_flags
from skillinfer.cli.notes import held_back, note
from skillinfer.cli.options import Inspect
from skillinfer.cli.output import Result, records

__all__: list[str] = []


def run(options: Inspect) -> Result:
    # What other commands note in passing is this command's subject, so it goes to stdout.
    with held_back() as in_reading:
        table, declared, _ = read(options)
    found = inspect(table, **declared, normalize=options.normalize, top=options.top)
    found.notes = tuple(dict.fromkeys([*found.notes, *in_reading]))
    for text in (*found.left_out, *found.notes) if options.json else ():
        note(text)
    name, support = name_of(options.table), found.features["support"]
    size, *findings = found.blocks()
    blocks: list[Block] = [f"{name}: {size}", *findings]
    facts = {
        "label_column": found.entities.index.name,
        "attributes": found.attributes.columns.tolist(),
        "left_out": [with_flags(text, vars(options)) for text in found.left_out],
        "features": records(found.features),
        "twins": found.twins(),
        "correlations": records(found.correlations),
    }
    if "careless" in found.entities:
        reasons = found.entities["careless"].dropna()
        facts["careless"] = records(
            reasons[reasons != ""].rename_axis("entity").reset_index(name="reason")
        )
    return Result(blocks, table_facts(name, len(found.entities), support, found.normalize) | facts)
