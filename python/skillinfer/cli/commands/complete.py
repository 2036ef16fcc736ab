"""`skillinfer complete`"""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd

from skillinfer.cli.destinations import check_destinations
from skillinfer.cli.intervals import infer, readable
from skillinfer.cli.loading import load
from skillinfer.cli.messages import counted
from skillinfer.cli.options import Complete
from skillinfer.cli.output import Block, Result, records
from skillinfer.evaluation._display import has_row_labels
from skillinfer.io import write_table
from skillinfer.population import Population


def run(options: Complete) -> Result:
    check_destinations(options, options.output, options.intervals)
    source = load(options)
    pop = source.pop
    pop._data.require_rows("complete")
    cells = infer(pop, pop.matrix, options)
    cells["support"] = pop.support.reindex(cells["feature"]).to_numpy()
    n_filled = int(cells["mean"].count())

    lines = [str(source), f"Filled {counted(n_filled, 'empty cell')} with {options.method}."]
    if n_filled < len(cells):
        lines.append(f"{len(cells) - n_filled:,} stay empty, in features that have no value.")
    if options.output is not None:
        _write_filled(pop, cells, options.output)
        lines.append(f"Wrote the table to {options.output}.")
    if options.intervals is not None:
        write_table(cells, options.intervals, index=False)
        lines.append(f"Wrote each filled cell and its interval to {options.intervals}.")
    elif options.output is not None and n_filled:
        lines.append("Filled cells are estimates: --intervals FILE lists them, with intervals.")
    blocks: list[Block] = [lines]
    if len(cells) and not (options.output or options.intervals or options.json):
        blocks.append(readable(cells, options.level))
    facts = {"method": options.method, "level": options.level, "n_filled": n_filled}
    return Result(
        blocks, source.facts | facts | {"cells": records(cells) if options.json else None}
    )


def _write_filled(pop: Population, cells: pd.DataFrame, path: Path) -> None:
    """Only the holes are set: a real cell's posterior mean would differ from it by the noise."""
    real = pop.matrix
    values = real.to_numpy(copy=True)
    values[np.isnan(values)] = cells["mean"].to_numpy()
    table = pd.concat([pop.attributes, pd.DataFrame(values, real.index, real.columns)], axis=1)
    write_table(table, path, index=has_row_labels(table))
