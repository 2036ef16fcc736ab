"""`skillinfer inspect`"""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
import pandas as pd

from skillinfer import validation
from skillinfer._checks import check_count
from skillinfer._errors import listed, warn
from skillinfer.cli.loading import load
from skillinfer.cli.messages import counted, entities, with_flags
from skillinfer.cli.options import Inspect
from skillinfer.cli.output import Block, Result, records
from skillinfer.population import Population

# The search for near twins is quadratic in the rows.
_MOST_ROWS_SEARCHED = 50_000
_FEWEST_SHARED_ROWS = 10


def run(options: Inspect) -> Result:
    top = check_count(options.top, "top")
    # What other commands note in passing is this command's subject, so it goes to stdout.
    with warnings.catch_warnings(record=True) as caught:
        source = load(options)
    pop = source.pop
    pop._data.require_rows("inspect")
    found = dict.fromkeys([*pop.notes, *(str(each.message) for each in caught)])
    if options.json:
        for note in found:
            warn(note)
    left_out = [with_flags(note, vars(options)) for note in source.left_out]
    doubts = [with_flags(note, vars(options)) for note in found if note not in source.left_out]
    features, twins, pairs = _features(pop), _twins(pop), _correlations(pop, top)

    blocks: list[Block] = [
        [str(source), *_contents(pop, features)],
        _section("Left out", left_out),
        _section("Constant, suspicious or worth knowing", doubts),
        *_holes(pop, features, top),
        _twins_text(twins),
    ]
    if len(pairs):
        shown = pairs.assign(r=pairs["r"].map("{:.3f}".format))
        blocks += ["The strongest correlations, over the n entities that have both:", shown]
    facts = {
        "label_column": pop.matrix.index.name,
        "attributes": pop.attributes.columns.tolist(),
        "left_out": left_out,
        "features": records(features),
        "twins": twins,
        "correlations": records(pairs),
    }
    return Result(blocks, source.facts | facts)


def _section(title: str, notes: list[str]) -> Block:
    return [f"{title}:", *(f"- {note}" for note in notes)] if notes else f"{title}: nothing."


def _features(pop: Population) -> pd.DataFrame:
    data = pop._data
    return pd.DataFrame(
        {
            "feature": data.features.flat,
            "support": pop.support.to_numpy(),
            **{name: getattr(data.columns, name) for name in ("mean", "std", "min", "max")},
            "lower": data.bounds.lower,
            "upper": data.bounds.upper,
            "constant": ~data.columns.varies,
        }
    )


def _contents(pop: Population, features: pd.DataFrame) -> list[str]:
    label = pop.matrix.index.name
    bounded = int(np.isfinite(features[["lower", "upper"]]).any(axis=1).sum())
    return [
        f"Entities{f' (column {label!r})' if label else ''}: {listed(pop.entity_names, 3)}",
        f"Features: {listed(pop.feature_names)}",
        f"Attributes: {listed(pop.attributes.columns, 20) or 'none'}",
        f"Values run from {features['min'].min():g} to {features['max'].max():g}. "
        f"Bounds are declared for {counted(bounded, 'feature')}.",
    ]


def _holes(pop: Population, features: pd.DataFrame, top: int) -> list[Block]:
    counts = pop._data.real_counts
    incomplete = features[features["support"] < len(counts)]
    if incomplete.empty:
        return ["Holes: none."]
    thinnest = incomplete.sort_values("support", kind="stable").head(top)
    return [
        f"Holes: {int((counts < len(features)).sum()):,} of {entities(len(counts))} have some. "
        f"An entity has {counts.min():,} to {counts.max():,} features, and the median one "
        f"{np.median(counts):g}. The features that the fewest entities have:",
        thinnest[["feature", "support", "min", "max"]].reset_index(drop=True),
    ]


def _twins(pop: Population) -> dict[str, Any]:
    codes = pop._data.twin_codes
    exact = np.bincount(codes)[codes] > 1
    near = None
    if len(codes) <= _MOST_ROWS_SEARCHED:
        near = int((validation.twins(pop)["near"] & ~exact).sum())
    example = pop._data.entities.where(codes == codes[exact.argmax()]) if exact.any() else []
    return {"exact": int(exact.sum()), "near": near, "example": example}


def _twins_text(twins: dict[str, Any]) -> str:
    example = f" (such as {listed(twins['example'], 2)})" if twins["example"] else ""
    text = f"Twins: {entities(twins['exact'])} with an identical row{example}"
    if twins["near"] is None:
        text += "; the table is too long to search for near twins."
    else:
        text += f", and {twins['near']:,} more with a nearly identical one."
    if twins["exact"] or twins["near"]:
        text += " Across a split they flatter an evaluation: see --group-twins."
    return text


def _correlations(pop: Population, top: int) -> pd.DataFrame:
    """Pearson's r of each pair over the rows that have both, by products so as to be quick."""
    data = pop._data
    real = (~np.isnan(data.values) & data.columns.varies).astype(np.float64)
    z = np.where(real, (data.values - data.columns.mean) / data.columns.range, 0.0)
    n, sums = real.T @ real, z.T @ real
    with np.errstate(divide="ignore", invalid="ignore"):
        squares = (z**2).T @ real
        spread = squares - sums**2 / n
        r = ((z.T @ z - sums * sums.T / n) / np.sqrt(spread * spread.T)).clip(-1, 1)
    # A feature can be constant on the shared rows, where only rounding would be left of it.
    varies = spread > 1e-12 * squares
    usable = varies & varies.T & (n >= min(_FEWEST_SHARED_ROWS, len(real)))
    a, b = np.nonzero(np.triu(usable, 1))
    best = np.argsort(-np.abs(r[a, b]), kind="stable")[:top]
    a, b, names = a[best], b[best], data.features.flat
    return pd.DataFrame({"a": names[a], "b": names[b], "r": r[a, b], "n": n[a, b].astype(int)})
