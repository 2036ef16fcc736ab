"""`skillinfer complete`"""

from __future__ import annotations

import pandas as pd

from skillinfer._present.blocks import Block, has_row_labels
from skillinfer._present.words import counted
from skillinfer.cli.destinations import check_destinations
from skillinfer.cli.intervals import described, listing, rows_of
from skillinfer.cli.loading import fitted, load
from skillinfer.cli.options import Complete
from skillinfer.cli.output import Result, records
from skillinfer.io import write_table

__all__: list[str] = []


def run(options: Complete) -> Result:
    check_destinations(options, options.output, options.intervals)
    source = load(options)
    pop, method = fitted(source.pop, options, method=options.method, seed=options.seed)
    predictions = pop.complete(options.level, options.noise, method)
    cells = described(rows_of(predictions, options.method), pop)
    support = pop.support.reindex(cells["feature"]).to_numpy()
    cells.insert(list(cells).index("novelty"), "support", support)
    n_filled = int(cells["mean"].count())

    lines = [str(source), f"Filled {counted(n_filled, 'empty cell')} with {options.method}."]
    if n_filled < len(cells):
        lines.append(f"{len(cells) - n_filled:,} stay empty, in features that have no value.")
    if options.output is not None:
        table = pd.concat([pop.attributes, predictions.filled], axis=1)
        write_table(table, options.output, index=has_row_labels(table))
        lines.append(f"Wrote the table to {options.output}.")
    if options.intervals is not None:
        write_table(cells, options.intervals, index=False)
        lines.append(f"Wrote each filled cell and its interval to {options.intervals}.")
    elif options.output is not None and n_filled:
        lines.append("Filled cells are estimates: --intervals FILE lists them, with intervals.")
    blocks: list[Block] = [lines]
    if len(cells) and not (options.output or options.intervals or options.json):
        blocks += listing(cells, options.level, "--intervals")
    facts = {"method": options.method, "level": options.level, "n_filled": n_filled}
    return Result(
        blocks, source.facts | facts | {"cells": records(cells) if options.json else None}
    )
