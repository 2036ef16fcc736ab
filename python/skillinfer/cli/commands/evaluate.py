"""`skillinfer evaluate`"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import pandas as pd

from skillinfer import validation
from skillinfer._errors import listed, unknown_label
from skillinfer.cli.destinations import check_destinations
from skillinfer.cli.holding_out import (
    split_settings,
    splits_text,
    spreads,
    twins_text,
    warn_if_outliers_rule,
)
from skillinfer.cli.loading import load
from skillinfer.cli.messages import counted
from skillinfer.cli.options import Evaluate
from skillinfer.cli.output import Block, Result, records
from skillinfer.cli.pages import write_evaluation_page
from skillinfer.cli.parsing import features_of, split_names
from skillinfer.cli.shared_options import DEFAULT_METHOD
from skillinfer.cli.verdicts import TRIVIAL, conclude
from skillinfer.evaluation import slice_errors
from skillinfer.io import write_table
from skillinfer.metrics import METRICS, NOMINAL_COVERAGE
from skillinfer.population import Population
from skillinfer.validation.held_out import BASELINES

_METRICS_IN_80_COLUMNS = 3
_CELL_KEYS = ("feature", "category", "truth")
_MOST_PRINTED_SLICES = 15


def run(options: Evaluate) -> Result:
    if options.metric not in METRICS:
        raise ValueError(f"unknown --metric {options.metric!r}; choose from {listed(METRICS, 20)}")
    check_destinations(options, options.output)
    source = load(options)
    pop = source.pop
    revealed, keys = _revealed(options, pop), _slice_keys(options, pop)
    methods = split_names(options.methods) or [DEFAULT_METHOD, *BASELINES]
    with split_settings(options, pop) as settings:
        results = validation.held_out_evaluation(
            pop,
            methods=list(dict.fromkeys([*methods, TRIVIAL])),
            checkpoint=options.checkpoint,
            **revealed,
            **settings,
        )
        warn_if_outliers_rule(results)
        if options.output is not None:
            write_table(results, options.output, index=False)
        conclusions = conclude(results, options.metric)
        leader = conclusions[0].leader
        cells = None
        if keys:
            cells = validation.held_out_predictions(pop, methods=[leader], **revealed, **settings)

    slices = {} if cells is None else {name: slice_errors(cells, by) for name, by in keys.items()}
    summary = validation.summarize(results)
    procedure = [str(source), *_procedure(results.attrs, options)]
    blocks: list[Block] = [procedure, *_score_tables(summary)]
    for name in slices if options.by else ():
        blocks += _slice_blocks(slices[name], f"Errors of {leader} by {name}")
    if options.report is not None and cells is not None:
        write_evaluation_page(
            options.report,
            title=f"Evaluation of {source.name}",
            procedure=procedure,
            results=results,
            metric=options.metric,
            conclusions=conclusions,
            cells=cells,
            slices=slices,
        )
    if written := [f"Wrote {path}." for path in (options.output, options.report) if path]:
        blocks.append(written)
    facts = {
        "settings": results.attrs,
        "summary": records(summary),
        "comparisons": records(validation.compare(results, options.metric)),
        "slices": {
            name: records(table.reset_index(allow_duplicates=True))
            for name, table in slices.items()
        },
        "verdicts": [asdict(conclusion) for conclusion in conclusions],
    }
    return Result([*blocks, *(each.sentence for each in conclusions)], source.facts | facts)


def _revealed(options: Evaluate, pop: Population) -> dict[str, Any]:
    if not options.frac_observed:
        return {"observe": features_of(options.observe, pop)}
    if options.observe:
        raise ValueError("give --observe or --frac-observed, not both")
    try:
        return {"frac_observed": [float(text) for text in split_names(options.frac_observed)]}
    except ValueError:
        given = listed(options.frac_observed)
        raise ValueError(f"--frac-observed takes shares such as 0.1,0.3, not {given}") from None


def _slice_keys(options: Evaluate, pop: Population) -> dict[str, Any]:
    """What `slice_errors` takes for each name in --by. A page without --by gets the usual ones."""
    attributes = {str(name): values for name, values in pop.attributes.items()}
    names = split_names(options.by, attributes)
    if options.report is not None and not names:
        names = ["truth", "feature", *([options.groups] if options.groups in attributes else [])]
    known: dict[str, Any] = attributes | {key: key for key in _CELL_KEYS}
    if unknown := [name for name in names if name not in known]:
        raise unknown_label("--by", unknown[0], known)
    return {name: known[name] for name in names}


def _procedure(attrs: Mapping[Any, Any], options: Evaluate) -> list[str]:
    shares = ", ".join(f"{100 * share:g}%" for share in attrs["frac_observed"])
    revealed = listed(attrs["observe"]) if attrs["observe"] else f"{shares} of its features"
    units = "on a 0–1 scale" if attrs["normalize"] else "in the table's units"
    return [
        f"{splits_text(attrs, options)}. A held-out entity reveals {revealed}, with noise "
        f"{attrs['obs_noise']:g}, and is scored on the rest.",
        f"{twins_text(attrs)} {counted(sum(attrs['n_skipped']), 'case')} had to be skipped.",
        f"Scores are mean ± std over splits, {units}. Coverage should be {NOMINAL_COVERAGE:g}.",
    ]


def _score_tables(summary: pd.DataFrame) -> list[Block]:
    blocks: list[Block] = []
    metrics = list(METRICS)
    for _, rows in (by_fraction := summary.groupby("frac_observed", sort=False)):
        if by_fraction.ngroups > 1:
            blocks.append(f"With {100 * rows['frac_observed'].iloc[0]:g}% observed:")
        for start in range(0, len(metrics), _METRICS_IN_80_COLUMNS):
            table = spreads(rows, "method", metrics[start : start + _METRICS_IN_80_COLUMNS])
            blocks += [] if table.empty else [table]
    return blocks


def _slice_blocks(table: pd.DataFrame, title: str) -> list[Block]:
    fractions = table.index.get_level_values("frac_observed").nunique()
    table = table.droplevel([0] if fractions > 1 else [0, 1])
    if len(table) > _MOST_PRINTED_SLICES:
        title += f", the worst {_MOST_PRINTED_SLICES} of {len(table):,}"
        table = table.nlargest(_MOST_PRINTED_SLICES, "mae")
    columns = ["n", "mae", "ci_lower", "ci_upper", "coverage", "small"]
    return [f"{title}, in the table's units:", table[columns]]
