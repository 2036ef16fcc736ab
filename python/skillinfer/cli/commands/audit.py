"""`skillinfer audit`"""

from __future__ import annotations

from collections.abc import Hashable, Sequence

import pandas as pd

from skillinfer._present.words import listed
from skillinfer.cli.destinations import check_destinations
from skillinfer.cli.options import Audit
from skillinfer.cli.output import Result
from skillinfer.cli.parsing import split_names
from skillinfer.cli.reading import cell_options, sheet_options
from skillinfer.evaluation import audit
from skillinfer.io import find_label, read_records

__all__: list[str] = []


def run(options: Audit) -> Result:
    check_destinations(options)
    frame = _read(options)
    findings = audit(
        frame,
        truth=options.truth,
        predictions=_models(options.predictions, frame),
        fold=options.fold,
        by=split_names(options.by, frame.columns),
        groups=options.groups,
        task=options.task,
        metric=options.metric,
        test_fraction=options.test_fraction,
        seed=options.seed,
    )
    blocks = findings.blocks()
    if options.report is not None:
        findings.report(options.report, title=f"Audit of {options.file.name}")
        blocks.append(f"Wrote {options.report}.")
    return Result(blocks, findings.to_dict())


def _read(options: Audit) -> pd.DataFrame:
    reading = cell_options(options) | sheet_options(options)
    if options.index_col is None:
        frame = read_records(options.file, **reading)
        return frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="row"))
    reading["text"] = [*(reading["text"] or ()), options.index_col]
    frame = read_records(options.file, **reading)
    return frame.set_index(find_label(options.index_col, frame.columns, kind="column"))


def _models(given: list[str], frame: pd.DataFrame) -> dict[str, Sequence[Hashable]]:
    """Each model's columns, one for each seed."""
    models: list[tuple[str, Sequence[Hashable]]] = []
    for text in given:
        name, equals, columns = text.partition("=")
        if equals and text not in frame.columns:
            models.append((name, split_names([columns], frame.columns)))
        else:
            models += [(column, [column]) for column in split_names([text], frame.columns)]
    names = [name for name, _ in models]
    if repeated := [name for name in dict.fromkeys(names) if names.count(name) > 1]:
        raise ValueError(f"--prediction repeats {listed(repeated)}")
    if empty := [name for name, columns in models if not columns]:
        raise ValueError(f"--prediction gives no column for {listed(empty)}")
    return dict(models)
