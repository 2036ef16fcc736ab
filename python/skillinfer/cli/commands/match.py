"""`skillinfer match`"""

from __future__ import annotations

import sys
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import pandas as pd

from skillinfer import Population, Profile, io
from skillinfer._present.blocks import Block
from skillinfer._present.rounding import chance, interval_columns
from skillinfer._present.words import counted, listed, shortened
from skillinfer.cli.destinations import check_destinations
from skillinfer.cli.intervals import described
from skillinfer.cli.loading import fitted, load
from skillinfer.cli.new_entities import check_one_way, given_entities, measured, read_others
from skillinfer.cli.notes import note
from skillinfer.cli.options import Match
from skillinfer.cli.output import Result, records
from skillinfer.cli.parsing import by_feature, features_of, split_names, targets_file
from skillinfer.cli.using import note_unread_name

__all__: list[str] = []


def run(options: Match) -> Result:
    _check(options)
    check_destinations(options, options.output)
    source = load(options)
    among = _among(options, source.pop)
    required = _required(options, source.pop, among)
    lower = features_of(options.lower_is_better, source.pop)
    new = given_entities(options, source.pop)
    pop, method = fitted(source.pop, options, method=options.method, seed=options.seed)
    note_unread_name(options.name, method)
    batch = pop.predict(new.values, options.level, options.noise, method, attributes=new.attributes)
    if required is None:
        table = batch.nearest(options.k, among=among, progress=sys.stderr.isatty())
        key, row, odds = "nearest", counted(len(table), "match", "matches"), "p_nearest"
    else:
        table = described(batch.shortfalls(required, lower_is_better=lower), pop)
        key, row, odds = "shortfalls", counted(len(table), "row"), "p_meets"
    if table[odds].isna().all():
        note(f"--method {options.method} gives no intervals or chances here.")
    is_shown = pd.RangeIndex(len(table)) % (len(table) // len(new.values)) < options.k
    if options.new is None:
        table = table.drop(columns="entity")

    blocks: list[Block] = [[str(source), f"Matched by {options.method} from {new.text}."]]
    if options.output is not None:
        io.write_table(table, options.output, index=False)
        blocks.append(f"Wrote {row} to {options.output}.")
    elif not options.json:
        blocks.append(_readable(table[is_shown], options.level))
        if required is None:
            unit = "on a scale of 0–1" if pop.normalize else "in the table's units"
            blocks.append(
                f"The distance is {unit}, and rests most on the given values. The chance is that "
                "of being nearest, were every feature measured; above 20% it tends to be too high."
            )
        if not is_shown.all():
            blocks.append("These are the widest gaps: -k, --output FILE or --json gives more.")
    if options.plot is not None:
        own = None if new.attributes is None else new.attributes.iloc[0]
        profile = pop.profile(noise=options.noise, method=method, name=options.name, attributes=own)
        reference = table["match"].tolist()[0] if required is None else required
        if required is None and isinstance(among, pd.DataFrame):
            reference = among.iloc[among.index.tolist().index(reference)]
        _plot(profile.observe_many(new.values.iloc[0]), reference, options.level, options.plot)
        blocks.append(f"Wrote the plot to {options.plot}.")
    facts = source.facts | {"method": options.method, "level": options.level} | new.facts
    return Result(blocks, facts | {key: records(table) if options.json else None})


def _check(options: Match) -> None:
    check_one_way(options)
    if options.k < 1:
        raise ValueError(f"-k must be at least 1, not {options.k}")
    if options.lower_is_better and not options.required:
        raise ValueError("--lower-is-better is for shortfalls: give --required too")
    if options.plot is not None and options.new is not None:
        raise ValueError("--plot is of one entity: give its values as NAME=VALUE")


def _among(options: Match, pop: Population) -> list[Hashable] | pd.DataFrame | None:
    if not options.among:
        return None
    known = pop.entity_names
    names = split_names(options.among, known)
    if (path := targets_file(options.among)) and not set(names) <= set(map(str, known)):
        return read_others(path, options, pop)
    return io.find_labels(names, known, kind="entity")


def _required(options: Match, pop: Population, among: list[Hashable] | pd.DataFrame | None) -> Any:
    """A known entity's label wins over a file's name, and that over a pair."""
    if not (texts := options.required):
        return None
    if among is not None:
        if not isinstance(among, pd.DataFrame) or len(texts) > 1:
            raise ValueError(
                "beside --among FILE, --required names one of its rows; else give one of the two"
            )
        label = io.find_label(texts[0], among.index, kind="candidate")
        return among.iloc[among.index.tolist().index(label)]
    if len(texts) == 1 and texts[0] not in map(str, pop.entity_names):
        if path := targets_file(texts):
            return _read_required(path, options, pop)
        if "=" in texts[0]:
            return measured(texts, pop)
    if len(texts) == 1:
        return io.find_label(texts[0], pop.entity_names, kind="entity")
    if others := [text for text in texts if "=" not in text]:
        raise ValueError(
            f"--required takes one entity, one file or NAME=VALUE pairs, but {listed(others)} "
            "came with others"
        )
    return measured(texts, pop)


def _read_required(path: Path, options: Match, pop: Population) -> pd.Series[Any]:
    reading: dict[str, Any] = {"sep": options.sep, "encoding": options.encoding}
    titles = {name.casefold(): name for name in io.read_column_names(path, **reading)}
    value = titles.get("required", titles.get("value"))
    if "feature" not in titles or value is None:
        rows = read_others(path, options, pop)
        if len(rows) != 1:
            raise ValueError(
                f"{path} must have the columns feature and required, or one row of features; "
                f"it has {counted(len(rows), 'row')}"
            )
        return rows.iloc[0]
    rows = io.read_records(path, text=[titles["feature"]], decimal=options.decimal, **reading)
    names = rows[titles["feature"]]
    if names.isna().any() or names.duplicated().any():
        raise ValueError(f"each row of {path} must name another feature")
    if rows[value].dtype != float:
        raise ValueError(f"the column {value!r} of {path} must hold numbers")
    values = by_feature(dict(zip(names, rows[value], strict=True)), pop.feature_names)
    return pd.Series(list(values.values()), pd.Index(list(values), tupleize_cols=False))


def _readable(table: pd.DataFrame, level: float) -> pd.DataFrame:
    table = table.reset_index(drop=True)
    estimate = "distance" if "distance" in table else "mean"
    ends = table["ci_lower"], table["ci_upper"]
    shown = table.filter(["entity", "rank", "match", "feature"])
    if "required" in table:
        typed = table["required"].map("{:g}".format)
        was_typed = typed.astype(float).equals(table["required"])
        as_others = interval_columns(table["required"], *ends)[0]
        shown = shown.assign(required=typed if was_typed else as_others)
    values, intervals = interval_columns(table[estimate], *ends)
    title = "predicted" if estimate == "mean" else estimate
    shown = shown.assign(**{title: values, f"{100 * level:g}% interval": intervals})
    if "gap" in table:
        shown["short by"] = interval_columns(table["gap"], *ends)[0]
        shown["chance of meeting"] = table["p_meets"].map(chance)
    else:
        shown["chance of nearest"] = table["p_nearest"].map(chance)
    if "far" in table and table["far"].any():
        shown["note"] = table["far"].map({True: "far", False: ""})
    if "description" in table:
        shown["description"] = table["description"].map(shortened)
    return shown


def _plot(profile: Profile, reference: Any, level: float, path: Path) -> None:
    from skillinfer.report import draw
    from skillinfer.visualization import plot_profile

    figure = draw(plot_profile, profile, reference=reference, level=level)
    with io.atomic_write(path) as temporary:
        figure.savefig(temporary, format=path.suffix[1:].lower(), dpi=150)
