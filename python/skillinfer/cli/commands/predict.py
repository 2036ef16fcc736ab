"""`skillinfer predict`"""

from __future__ import annotations

import sys

from skillinfer import Explanation, Predictions
from skillinfer._present.blocks import Block
from skillinfer._present.words import counted
from skillinfer.cli.destinations import check_destinations
from skillinfer.cli.intervals import described, listing, rows_of
from skillinfer.cli.loading import fitted, load
from skillinfer.cli.messages import with_flags
from skillinfer.cli.new_entities import check_one_way, given_entities
from skillinfer.cli.notes import notes_so_far
from skillinfer.cli.options import Predict
from skillinfer.cli.output import Result, records
from skillinfer.cli.parsing import targets_of
from skillinfer.cli.using import note_unread_name
from skillinfer.io import write_table

__all__: list[str] = []


def run(options: Predict) -> Result:
    check_one_way(options)
    if options.probabilities is not None and options.targets:
        raise ValueError("--probabilities are of features: leave out --targets")
    check_destinations(options, options.output, options.probabilities)
    source = load(options)
    targets = targets_of(options.targets, source.pop, options.score)
    facts = source.facts | {"method": options.method, "level": options.level}
    given = given_entities(options, source.pop)
    new, facts = given.values, facts | given.facts
    pop, method = fitted(source.pop, options, method=options.method, seed=options.seed)
    note_unread_name(options.name, method)
    predictions = pop.predict(
        new, options.level, options.noise, method, targets=targets, attributes=given.attributes
    )
    explanation = _explained(predictions, is_one=options.new is None) if options.explain else None
    cells = described(rows_of(predictions, options.method), pop)
    if pop.is_questionnaire:
        reasons = pop.careless(new, progress=sys.stderr.isatty())["reason"]
        cells["careless"] = reasons.reindex(cells["entity"]).to_numpy()
        facts |= {"careless": reasons.iloc[0]} if options.new is None else {}
    if options.new is None:
        cells = cells.drop(columns="entity")

    blocks: list[Block] = [[str(source), f"Predicted by {options.method} from {given.text}."]]
    if options.probabilities is not None:
        chances = predictions.probabilities()
        write_table(chances, options.probabilities, index=False)
        blocks.append(f"Wrote each level's probability to {options.probabilities}.")
    if options.output is not None:
        write_table(cells, options.output, index=False)
        wrote = f"Wrote {counted(len(cells), 'prediction')} to {options.output}."
        level = f" The intervals are at {100 * options.level:g}%." * predictions.has_intervals
        blocks.append(wrote + level)
    elif not options.json:
        shown = listing(cells, options.level, "--output")
        blocks += shown if len(cells) else ["Every feature was given."]
    if explanation is not None and options.json:
        facts["explanation"] = explanation.to_dict()
    elif explanation is not None:
        blocks += explanation.blocks()
    if options.report is not None:
        notes = dict.fromkeys([*(with_flags(n, vars(options)) for n in pop.notes), *notes_so_far()])
        predictions.report(options.report, title=f"Predictions from {source.name}", notes=[*notes])
        blocks.append(f"Wrote {options.report}.")
    if options.new is None:
        cells = cells.drop(columns=["novelty", "outside", "careless"], errors="ignore")
    return Result(blocks, facts | {"predictions": records(cells) if options.json else None})


def _explained(predictions: Predictions, *, is_one: bool) -> Explanation:
    found = predictions.explain()
    if not is_one:
        return found
    return Explanation(found.sources.droplevel("entity"), found.relatives.droplevel("entity"))
