"""`skillinfer evaluate`"""

from __future__ import annotations

from typing import Any

from skillinfer import Population, io, validation
from skillinfer._present.words import listed
from skillinfer.cli.destinations import check_destinations
from skillinfer.cli.holding_out import split_settings
from skillinfer.cli.loading import load
from skillinfer.cli.notes import notes_so_far
from skillinfer.cli.options import Evaluate
from skillinfer.cli.output import Result, answered
from skillinfer.cli.parsing import attribute_names, features_of, methods_of, split_names
from skillinfer.cli.shared_options import INFORMED
from skillinfer.cli.using import told_to_use

__all__: list[str] = []


_WITH_USE = [INFORMED, "adaptive", "kalman", "knn"]


def run(options: Evaluate) -> Result:
    check_destinations(options, options.output)
    source = load(options, repeats_notes=True)
    pop = source.pop
    wanted = _revealed(options, pop)
    if methods := methods_of(options.methods or (_WITH_USE if options.use else None)):
        wanted["methods"] = told_to_use(methods, options, pop)
    by = attribute_names(options.by, pop)
    with split_settings(options, pop) as settings:
        found = validation.evaluate(pop, metric=options.metric, by=by, **wanted, **settings)
        if options.output is not None:
            io.write_table(found.results, options.output, index=False)
        blocks = answered(
            str(source),
            found,
            details=options.details,
            more="every metric, and each gap with its interval",
            files=(options.output, options.report),
        )
        if options.report is not None:
            found.report(options.report, title=f"Evaluation of {source.name}", notes=notes_so_far())
    return Result(blocks, source.facts | found.to_dict())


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
