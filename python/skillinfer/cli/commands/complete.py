"""`skillinfer complete`"""

from __future__ import annotations

import sys
from collections.abc import Hashable
from typing import Any

import pandas as pd

from skillinfer import Population
from skillinfer._present.blocks import Block, has_row_labels
from skillinfer._present.words import counted
from skillinfer.cli.destinations import check_destinations
from skillinfer.cli.intervals import described, listing, rows_of
from skillinfer.cli.loading import fitted, groups_of, load
from skillinfer.cli.notes import note
from skillinfer.cli.options import Complete
from skillinfer.cli.output import Result, records
from skillinfer.io import write_table

__all__: list[str] = []


def run(options: Complete) -> Result:
    if options.imputations is not None:
        _check_imputing(options, options.imputations)
    check_destinations(options, options.output, options.intervals, options.probabilities)
    source = load(options)
    pop, method = fitted(source.pop, options, method=options.method, seed=options.seed)
    lines, facts = [str(source)], source.facts | {"method": options.method}
    if options.imputations is not None:
        said, found = _impute(options, options.imputations, pop, method)
        return Result([lines + said], facts | found)

    predictions = pop.complete(options.level, options.noise, method)
    cells = described(rows_of(predictions, options.method), pop)
    support = pop.support.reindex(cells["feature"]).to_numpy()
    cells.insert(list(cells).index("novelty"), "support", support)
    n_filled = int(cells["mean"].count())

    filled = f"Filled {counted(n_filled, 'empty cell')} with {options.method}."
    lines.append(filled if len(cells) else "The table has no empty cells.")
    if n_filled < len(cells):
        lines.append(f"{len(cells) - n_filled:,} stay empty, in features that have no value.")
    # First, since it alone can still be refused.
    if options.probabilities is not None:
        write_table(predictions.probabilities(), options.probabilities, index=False)
        lines.append(f"Wrote each level's probability to {options.probabilities}.")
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
    if len(cells) and not (
        options.output or options.intervals or options.probabilities or options.json
    ):
        blocks += listing(cells, options.level, "--intervals")
        blocks.append("-o FILE writes the filled table, and --intervals FILE these rows.")
    facts |= {"level": options.level, "n_filled": n_filled}
    return Result(blocks, facts | {"cells": records(cells) if options.json else None})


def _check_imputing(options: Complete, m: int) -> None:
    if m < 1:
        raise ValueError(f"--imputations must be at least 1, not {m}; 20 is usual")
    if options.output is None:
        raise ValueError("--imputations needs -o FILE, to write the tables to")
    for name in ("intervals", "probabilities", "noise"):
        if getattr(options, name) is not None:
            raise ValueError(f"--{name} is for filling cells with means, not for --imputations")


def _impute(
    options: Complete, m: int, pop: Population, method: Any
) -> tuple[list[str], dict[str, Any]]:
    """One long table with the original as imputation 0, which both mice and Stata require."""
    assert options.output is not None
    seed, groups = options.seed or 0, groups_of(options, pop)
    tables = pop.impute(m, seed=seed, method=method, groups=groups, progress=sys.stderr.isatty())
    original, attributes = pop.matrix, pop.attributes
    long = pd.concat([pd.concat([attributes, each], axis=1) for each in (original, *tables)])
    label = _unused(original.index.name or "entity", long.columns)
    long.insert(0, label, long.index.to_flat_index())
    number = _unused("imputation", long.columns)
    long.insert(0, number, pd.RangeIndex(m + 1).repeat(len(original)))
    write_table(long, options.output, index=False)

    n_filled = int(tables[0].count().sum() - original.count().sum())
    if m == 1:
        note("One imputation cannot show what the holes cost: pooling takes at least 2.")
    lines = [
        f"Drew {counted(n_filled, 'empty cell')} {counted(m, 'time')} with {options.method}.",
        f"Wrote {counted(m, 'imputed table')} to {options.output}, numbered in the column "
        f"{number!r}, under the original as 0.",
        "Analyse each table by itself, and pool the results.",
    ]
    facts = {"n_filled": n_filled, "imputations": m, "seed": seed}
    return lines, facts | {"imputation_column": number, "entity_column": label}


def _unused(name: Hashable, columns: pd.Index[Any]) -> str:
    title, taken = str(name), set(map(str, columns))
    while title in taken:
        title += "_"
    return title
