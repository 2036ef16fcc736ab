"""`skillinfer select`"""

from __future__ import annotations

from typing import Any

from skillinfer import Plan, validation
from skillinfer._present.plans import plan_lines
from skillinfer._present.words import listed
from skillinfer.cli.destinations import check_destinations
from skillinfer.cli.holding_out import given_seed, split_settings
from skillinfer.cli.loading import fitted, load
from skillinfer.cli.notes import note, notes_so_far
from skillinfer.cli.options import Select
from skillinfer.cli.output import Result, answered, records
from skillinfer.cli.parsing import attribute_names, choosing_options

__all__: list[str] = []


def run(options: Select) -> Result:
    if options.k is None and options.budget is None:
        raise ValueError("say how much may be measured, with -k or --budget")
    if options.plan_only and options.report is not None:
        raise ValueError("--report shows the held-out test, which --plan-only skips")
    if options.plan_only and options.by:
        raise ValueError("--by slices the held-out test, which --plan-only skips")
    check_destinations(options)
    source = load(options, repeats_notes=True)
    wanted = choosing_options(options, source.pop, source.costs)
    wanted |= {"noise": options.noise, "min_per_scale": options.min_per_scale}
    pop, wanted["method"] = fitted(
        source.pop, options, method=options.method, seed=given_seed(options)
    )
    facts = source.facts | {"method": options.method}
    can_only_plan = not pop.entity_names and options.report is None and not options.by
    if options.plan_only or can_only_plan:
        plan = pop.select(options.k, **wanted)
        if not options.plan_only:
            note(f"The plan is untested: {source.name} has only a covariance, and no rows.")
        facts |= _plan_facts(plan)
        answer = plan_lines(plan.table, len(pop.feature_names), source.costs.values())
        return Result([str(source), answer, *plan.blocks()], facts)

    has_report = options.report is not None
    by = attribute_names(options.by, pop)
    with split_settings(options, pop) as settings:
        found = validation.evaluate_selection(
            pop, options.k, by=by, every_step=has_report, **wanted, **settings
        )
    facts |= _plan_facts(found.plan) | found.to_dict()
    if options.report is not None:
        title = f"What to measure in {source.name}"
        found.report(options.report, title=title, notes=notes_so_far())
    more, files = "the whole test", [options.report]
    blocks = answered(str(source), found, details=options.details, more=more, files=files)
    return Result(blocks, facts)


def _plan_facts(plan: Plan) -> dict[str, Any]:
    if not plan.features:
        raise ValueError("nothing is worth measuring: no candidate varies")
    if plan.unpriced:
        note(f"Passed over for want of a cost: {listed(plan.unpriced, 3)}.")
    return {"features": plan.features, "plan": records(plan.table), "unpriced": plan.unpriced}
